//! The names of all stacks at once: how many each module has, and saving them into the file.

use super::names::{saved_in, worth};
use super::{WERE_OFF, frames};
use crate::Capture;
use crate::sections::file_error;
use framelight_file::Held;
use framelight_protocol::{Error, Job, ModuleNames, NameCounts};
use framelight_state::saved::SUMMARY_SECTION;
use framelight_state::stacks::{NAMES_SECTION, Names, STACKS_SECTION};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

impl Capture {
    pub fn module_names(&self, job: &dyn Job) -> Result<Vec<ModuleNames>, Error> {
        Ok(self.all_names(job)?.0)
    }

    /// Adds the names that can be found to those that the file has. `path` is where it now is.
    pub fn save_names(&self, path: &Path, job: &dyn Job) -> Result<NameCounts, Error> {
        let (modules, found) = self.all_names(job)?;
        if found.is_empty() {
            let reason = modules.iter().find_map(|module| module.missing.as_deref()).unwrap_or_default();
            return Err(Error::Unsupported(format!("there are no names to save. {reason}")));
        }
        // A bookmark that was saved meanwhile would go to the file that is being replaced.
        let held = Held::open(path).map_err(file_error)?;
        let file = &held.reader;
        if [SUMMARY_SECTION, STACKS_SECTION].iter().any(|name| file.section(name).ok() != self.file.section(name).ok())
        {
            let path = path.display();
            return Err(Error::File(format!("{path} has been replaced since it was opened; open it again")));
        }
        let mut names = saved_in(file);
        for (address, places) in found {
            let saved = names.entry(address).or_default();
            if worth(&places) > worth(saved) {
                *saved = places;
            }
        }
        let bytes = postcard::to_stdvec(&names).map_err(|error| Error::Internal(error.to_string()))?;
        file.replace_section(NAMES_SECTION, &bytes).map_err(file_error)?;
        let sum = |count: fn(&NameCounts) -> u64| modules.iter().map(|module| count(&module.counts)).sum();
        let (addresses, named, with_lines) = (sum(|it| it.addresses), sum(|it| it.named), sum(|it| it.with_lines));
        let saved = names.len() as u64;
        self.with_resolver(|resolver| resolver.saved = names);
        Ok(NameCounts { addresses, named, with_lines, saved })
    }

    fn all_names(&self, job: &dyn Job) -> Result<(Vec<ModuleNames>, Names), Error> {
        let table = &self.stacks()?.ok_or_else(|| Error::Unsupported(WERE_OFF.into()))?.table;
        let mut addresses: BTreeMap<u32, BTreeSet<u64>> = BTreeMap::new();
        for frame in table.stacks.iter().flat_map(|stack| frames::trimmed(stack, table).frames) {
            frame.module.into_iter().for_each(|module| _ = addresses.entry(module).or_default().insert(frame.address));
        }
        let (mut modules, mut names) = (Vec::new(), Names::new());
        self.with_resolver(|resolver| {
            for (&number, addresses) in &addresses {
                let Some(module) = table.modules.get(number as usize) else { continue };
                let path = String::from_utf8_lossy(&module.path).into_owned();
                let (mut counts, mut lack) = (NameCounts::default(), None);
                for &address in addresses {
                    job.check_cancelled()?;
                    job.progress("Finding names", number as f32 / table.modules.len() as f32);
                    let resolved = resolver.resolve(number, module, address);
                    let first = resolved.places.first().cloned().unwrap_or_default();
                    counts.addresses += 1;
                    counts.named += u64::from(first.function.is_some());
                    counts.with_lines += u64::from(first.line.is_some());
                    counts.saved += u64::from(resolver.saved.contains_key(&(number, address)));
                    // Rust's compiler makes a `main` without lines.
                    let is_missed = first.function.as_deref() != Some("main") || addresses.len() == 1;
                    lack = lack.or(resolved.lack.filter(|_| is_missed));
                    names.extend((!resolved.places.is_empty()).then_some(((number, address), resolved.places)));
                }
                modules.push(ModuleNames {
                    path,
                    build_id: framelight_symbols::hexadecimal(&module.build_id),
                    symbol_file: resolver.symbol_file(number).map(|path| path.display().to_string()),
                    counts,
                    missing: lack.map(|lack| lack.to_string()),
                });
            }
            Ok((modules, names))
        })
    }
}
