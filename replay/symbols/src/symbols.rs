//! All that can be found out about one module.

use crate::demangle::{demangle, is_fuller_name, without_suffix};
use crate::dwarf::Dwarf;
use crate::elf::Elf;
use crate::lack::{Cause, Lack};
use crate::os::path_of;
use crate::search::Search;
use crate::table::Table;
use framelight_state::stacks::{Module, Place};
use std::path::{Path, PathBuf};

pub struct Symbols {
    module: Module,
    dwarf: Result<Dwarf, Cause>,
    table: Option<Table>,
}

#[derive(Clone, Debug, Default)]
pub struct Resolved {
    /// Innermost first: all but the last were inlined. It is empty if nothing is known.
    pub places: Vec<Place>,
    pub lack: Option<Lack>,
}

/// The files of one build that have been come upon.
struct Finds<'a> {
    module: &'a Module,
    files: Vec<Elf>,
    sought: Vec<PathBuf>,
    /// Those that are where they should be, but of another build.
    others: Vec<PathBuf>,
    link: Option<(PathBuf, u32)>,
}

impl Symbols {
    pub fn find(module: &Module, search: &Search) -> Self {
        let path = path_of(&module.path);
        let mut finds = Finds { module, files: Vec::new(), sought: Vec::new(), others: Vec::new(), link: None };
        finds.try_all(search.by_name(path));
        finds.try_all(search.by_build_id(&module.build_id));
        let binary = finds.files.first().map_or(path, |elf| &elf.path).to_owned();
        let usual_name = || path.with_added_extension("debug").file_name().unwrap_or_default().into();
        let name = finds.link.clone().map_or_else(usual_name, |(name, _)| name);
        finds.try_all(search.by_link(&binary, &name));
        if !finds.has_dwarf() {
            let named = std::mem::take(&mut finds.sought);
            // Without a build id, the binary has to be found before its debug file can be told.
            for _ in 0..2 {
                finds.sought.clear();
                finds.try_all(search.below_folders(&module.build_id).collect());
            }
            finds.others.retain(|other| named.contains(other));
            finds.sought = named.into_iter().chain(search.folders().iter().map(|it| it.join("**"))).collect();
        }
        let tables = || finds.files.iter();
        let table = tables().find(|elf| elf.has_symbol_table()).or(tables().next()).cloned().and_then(Table::of);
        let dwarf = match finds.files.iter().find(|elf| elf.has_dwarf()) {
            Some(elf) => Dwarf::load(elf.clone(), path, search),
            None => Err(finds.into_cause()),
        };
        Self { module: module.clone(), dwarf, table }
    }

    /// The one that names come from.
    pub fn file(&self) -> Option<&Path> {
        self.files().next().map(|elf| elf.path.as_path())
    }

    /// If so, it must be dropped.
    pub fn was_written_over(&self) -> bool {
        self.files().any(Elf::was_written_over)
    }

    fn files(&self) -> impl Iterator<Item = &Elf> {
        self.dwarf.iter().flat_map(|dwarf| &dwarf.files).chain(self.table.iter().map(|table| &table.elf))
    }

    /// The call that returns to this address.
    pub fn resolve(&mut self, return_address: u64, search: &Search) -> Resolved {
        let address = return_address.saturating_sub(1);
        let (mut places, cause) = match &mut self.dwarf {
            Ok(dwarf) => dwarf.places(address, search),
            Err(cause) => (Vec::new(), Some(cause.clone())),
        };
        for name in places.iter_mut().filter_map(|place| place.function.as_mut()) {
            *name = demangle(name).unwrap_or_else(|| std::mem::take(name));
        }
        if let Some(symbol) = self.table.as_ref().and_then(|table| table.name_at(address)) {
            let symbol = demangle(&symbol).unwrap_or_else(|| without_suffix(&symbol).into());
            match places.last_mut().map(|place| &mut place.function) {
                Some(Some(name)) if !is_fuller_name(&symbol, name) => {}
                Some(function) => *function = Some(symbol),
                None => places.push(Place { function: Some(symbol), ..Place::default() }),
            }
        }
        let is_whole = !places.is_empty() && places.iter().all(|it| it.function.is_some() && it.line.is_some());
        let cause = cause.or((!is_whole).then_some(Cause::NotDescribed));
        Resolved { places, lack: cause.map(|cause| Lack::new(&self.module, cause)) }
    }
}

impl Finds<'_> {
    fn has_dwarf(&self) -> bool {
        self.files.iter().any(Elf::has_dwarf)
    }

    fn try_all(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            if self.has_dwarf() || self.sought.contains(&path) {
                continue;
            }
            match Elf::open(&path) {
                Some(elf) if self.is_of_the_build(&elf) => {
                    self.link = self.link.take().or_else(|| elf.debug_link());
                    self.files.push(elf);
                }
                Some(_) => self.others.push(path.clone()),
                None => {}
            }
            self.sought.push(path);
        }
    }

    fn is_of_the_build(&self, elf: &Elf) -> bool {
        let is_linked = |(name, checksum): &(PathBuf, u32)| elf.path.ends_with(name) && elf.checksum() == *checksum;
        elf.build_id == self.module.build_id
            && (!elf.build_id.is_empty() || Some(elf.stamp) == self.module.stamp || self.link.iter().any(is_linked))
    }

    fn into_cause(self) -> Cause {
        let Self { module, files, sought, others, link } = self;
        let path = path_of(&module.path);
        match link {
            _ if files.is_empty() && others.iter().any(|other| other == path) => Cause::Rebuilt,
            _ if files.is_empty() => Cause::NotFound { sought, others },
            Some((name, _)) => {
                let is_own = |place: &PathBuf| place.file_name() != path.file_name();
                let [sought, others] = [sought, others].map(|all| all.into_iter().filter(is_own).collect());
                Cause::DebugFileNotFound { name, sought, others }
            }
            None => {
                let sought = sought.into_iter().filter(|place| files.iter().all(|elf| elf.path != *place)).collect();
                if files.iter().any(Elf::has_symbol_table) {
                    Cause::NoLines { sought }
                } else {
                    Cause::Stripped { sought }
                }
            }
        }
    }
}
