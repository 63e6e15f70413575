//! Lines and inlined functions, from DWARF that may be spread over several files.

use crate::elf::{Elf, Reader};
use crate::lack::Cause;
use crate::os::path_of;
use crate::search::Search;
use addr2line::{Context, LookupContinuation, LookupResult, SplitDwarfLoad};
use framelight_state::stacks::Place;
use gimli::DwarfPackage;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Dwarf {
    /// The main one, and then those that it has led to.
    pub files: Vec<Elf>,
    context: Context<Reader>,
    /// The `.dwp` of a build with split DWARF.
    package: Option<DwarfPackage<Reader>>,
    /// The `.dwo` files that were not found, by the offsets of their units.
    lost: Vec<(Option<gimli::DebugInfoOffset>, Cause)>,
}

impl Dwarf {
    /// `binary` is where the program had the module.
    pub fn load(elf: Elf, binary: &Path, search: &Search) -> Result<Self, Cause> {
        let damaged = |cause: String| Cause::Damaged { file: elf.path.clone(), cause };
        let mut dwarf = gimli::Dwarf::load(|id| elf.section(Some(id.name()))).map_err(damaged)?;
        let mut files = vec![elf.clone()];
        if let Some((name, build_id)) = elf.shared_link() {
            // The link is relative to the file itself, and `.build-id` holds symbolic links.
            let named = elf.path.canonicalize().unwrap_or_default().with_file_name(&name);
            let places = [search.by_build_id(&build_id), search.by_name(&named)].concat();
            let shared = places.iter().filter_map(|path| Elf::open(path)).find(|it| it.build_id == build_id);
            let shared = shared.ok_or(Cause::PartNotFound { name, sought: places })?;
            dwarf.load_sup(|id| shared.section(Some(id.name()))).map_err(damaged)?;
            files.push(shared);
        }
        let names = [binary, &elf.path].map(|path| search.by_name(&path.with_added_extension("dwp"))).concat();
        let packed = names.iter().find_map(|path| Elf::open(path));
        let package = packed.as_ref().and_then(|file| {
            let section = |name| file.section(name).map_err(|_| gimli::Error::Io);
            DwarfPackage::load(|id| section(id.dwo_name()), section(None).ok()?).ok()
        });
        files.extend(packed);
        // The context passes over units that it cannot read, as if their code had been built without `-g`.
        if let Ok(Some(first)) = dwarf.units().next() {
            dwarf.unit(first).map_err(|error| damaged(error.to_string()))?;
        }
        let context = Context::from_dwarf(dwarf).map_err(|error| damaged(error.to_string()))?;
        Ok(Self { files, context, package, lost: Vec::new() })
    }

    /// Innermost first, with their names still mangled; and what keeps them from being whole.
    pub fn places(&mut self, address: u64, search: &Search) -> (Vec<Place>, Option<Cause>) {
        let Self { files, context, package, lost } = self;
        let (mut lookup, mut newly_lost) = (context.find_frames(address), None);
        let frames = loop {
            match lookup {
                LookupResult::Output(frames) => break frames,
                LookupResult::Load { load, continuation } => {
                    let unit = split_unit(&load, package.as_ref(), files, search);
                    lookup = continuation.resume(unit.map_err(|cause| newly_lost = Some(cause)).ok().map(Arc::new));
                }
            }
        };
        let mut places = Vec::new();
        let read = frames.and_then(|mut frames| {
            while let Some(frame) = frames.next()? {
                let (file, line) = frame.location.map_or((None, None), |it| (it.file, it.line));
                places.push(Place {
                    function: frame.function.map(|it| String::from_utf8_lossy(it.name.bytes()).into()),
                    file: file.map(|file| file.replace("/./", "/")),
                    line: line.filter(|line| *line != 0),
                });
            }
            Ok(())
        });
        if let Err(error) = read {
            return (Vec::new(), Some(Cause::Damaged { file: files[0].path.clone(), cause: error.to_string() }));
        }
        // The context asks for a split unit only once, but each of its addresses needs the reason.
        let unit = context.find_dwarf_and_unit(address).skip_all_loads();
        let unit = unit.filter(|it| it.dwarf.file_type == gimli::DwarfFileType::Main);
        let unit = unit.and_then(|it| it.unit.header.debug_info_offset());
        lost.extend(newly_lost.map(|cause| (unit, cause)));
        (places, lost.iter().find(|(known, _)| unit.is_some() && *known == unit).map(|(_, cause)| cause.clone()))
    }
}

fn split_unit(
    load: &SplitDwarfLoad<Reader>,
    package: Option<&DwarfPackage<Reader>>,
    files: &mut Vec<Elf>,
    search: &Search,
) -> Result<gimli::Dwarf<Reader>, Cause> {
    if let Some(unit) = package.and_then(|package| package.find_cu(load.dwo_id, &load.parent).ok()?) {
        return Ok(unit);
    }
    let name: PathBuf = [&load.comp_dir, &load.path].into_iter().flatten().map(|part| path_of(part.bytes())).collect();
    let sought = search.by_name(&name);
    let found = sought.iter().filter_map(|path| Elf::open(path)).find_map(|elf| {
        let mut dwarf = gimli::Dwarf::load(|id| elf.section(id.dwo_name())).ok()?;
        let mut headers = dwarf.units();
        std::iter::from_fn(|| headers.next().ok()?)
            .find(|header| dwarf.unit(header.clone()).is_ok_and(|unit| unit.dwo_id == Some(load.dwo_id)))?;
        dwarf.make_dwo(&load.parent);
        files.push(elf);
        Some(dwarf)
    });
    found.ok_or(Cause::PartNotFound { name, sought })
}
