//! The names of addresses: those saved in the capture, or those in the modules' files where these say more.

use framelight_file::Reader;
use framelight_protocol::SourcePaths;
use framelight_state::stacks::{Module, NAMES_SECTION, Names, Place};
use framelight_symbols::{Resolved, Search, Symbols};
use rustc_hash::FxHashMap;
use std::path::Path;

/// No compiler inlines so deep.
const MOST_PLACES: usize = 256;

pub(super) struct Resolver {
    search: Search,
    pub saved: Names,
    modules: FxHashMap<u32, Symbols>,
}

impl Resolver {
    pub fn new(saved: Names, capture: &Path, paths: &SourcePaths) -> Self {
        let folders = paths.symbols.iter().map(Into::into).collect();
        let prefixes = paths.prefixes.iter().map(|(from, to)| (from.into(), to.into())).collect();
        Self { search: Search::new(folders, prefixes, capture), saved, modules: Default::default() }
    }

    pub fn drop_changed_files(&mut self) {
        self.modules.retain(|_, symbols| !symbols.was_written_over());
    }

    /// `number` is the module's position in the table.
    pub fn resolve(&mut self, number: u32, module: &Module, address: u64) -> Resolved {
        let saved = self.saved.get(&(number, address)).map_or(&[][..], |places| places);
        let saved = &saved[..saved.len().min(MOST_PLACES)];
        if !saved.is_empty() && worth(saved) == 2 * saved.len() {
            return Resolved { places: saved.into(), lack: None };
        }
        let symbols = self.modules.entry(number).or_insert_with(|| Symbols::find(module, &self.search));
        let found = symbols.resolve(address, &self.search);
        if worth(saved) > worth(&found.places) { Resolved { places: saved.into(), ..found } } else { found }
    }

    pub fn symbol_file(&self, module: u32) -> Option<&Path> {
        self.modules.get(&module)?.file()
    }
}

/// Names that cannot be read are as good as none: the modules' files have them too.
pub(super) fn saved_in(file: &Reader) -> Names {
    crate::sections::read(file, NAMES_SECTION).unwrap_or_default()
}

/// How many names and lines are known.
pub(super) fn worth(places: &[Place]) -> usize {
    places.iter().map(|place| usize::from(place.function.is_some()) + usize::from(place.line.is_some())).sum()
}
