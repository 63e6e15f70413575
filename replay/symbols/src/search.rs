//! The places where a module's files may be.

use crate::elf::Elf;
use crate::hexadecimal;
use std::cell::OnceCell;
use std::collections::VecDeque;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

const SYSTEM_FOLDER: &str = "/usr/lib/debug";
/// How many entries are looked at below each of the user's folders, nearest first.
const MOST_ENTRIES: usize = 20_000;

#[derive(Default)]
pub struct Search {
    /// The user's. Each may also be one file.
    folders: Vec<PathBuf>,
    /// The start of a path, and the folder that stands for it.
    prefixes: Vec<(PathBuf, PathBuf)>,
    /// The capture's, as a binary may have been sent with it.
    beside: Option<PathBuf>,
    /// The ELF files below the user's folders, with their build ids.
    below: OnceCell<Vec<(Vec<u8>, PathBuf)>>,
}

impl Search {
    pub fn new(folders: Vec<PathBuf>, prefixes: Vec<(PathBuf, PathBuf)>, capture: &Path) -> Self {
        let beside = std::path::absolute(capture).ok().and_then(|path| Some(path.parent()?.into()));
        Self { folders, prefixes, beside, below: OnceCell::new() }
    }

    pub(crate) fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// A file that was at this path: there, where that is mapped to, and by its name in the folders.
    pub(crate) fn by_name(&self, path: &Path) -> Vec<PathBuf> {
        let mapped = self.prefixes.iter().filter_map(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)));
        let name = path.file_name().unwrap_or_default();
        let named =
            self.folders.iter().chain(&self.beside).map(|it| if it.is_file() { it.clone() } else { it.join(name) });
        [path.into()].into_iter().chain(mapped).chain(named).collect()
    }

    /// The layouts of distributions' debug packages and of debuginfod's cache.
    pub(crate) fn by_build_id(&self, build_id: &[u8]) -> Vec<PathBuf> {
        let id = hexadecimal(build_id);
        let Some((first, rest)) = id.split_at_checked(2) else { return Vec::new() };
        let roots = self.folders.iter().map(PathBuf::as_path).chain([Path::new(SYSTEM_FOLDER)]);
        let packaged = roots.map(|root| root.join(format!(".build-id/{first}/{rest}.debug")));
        packaged.chain(debuginfod_cache().map(|cache| cache.join(&id).join("debuginfo"))).collect()
    }

    /// The debug file of a binary, where GDB's manual says that it is put.
    pub(crate) fn by_link(&self, binary: &Path, name: &Path) -> Vec<PathBuf> {
        let folder = binary.parent().unwrap_or(binary);
        let relative: PathBuf = folder.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let mut places = self.by_name(&folder.join(name));
        places.extend([folder.join(".debug").join(name), Path::new(SYSTEM_FOLDER).join(relative).join(name)]);
        places
    }

    /// The files of this build id, or of none, at any depth in the user's folders and under any name.
    pub(crate) fn below_folders<'a>(&'a self, build_id: &'a [u8]) -> impl Iterator<Item = PathBuf> + 'a {
        let files = self.below.get_or_init(|| self.folders.iter().flat_map(|folder| elf_files(folder)).collect());
        files.iter().filter(move |(id, _)| id == build_id).map(|(_, path)| path.clone())
    }
}

fn debuginfod_cache() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    variable("DEBUGINFOD_CACHE_PATH").or_else(|| Some(caches?.join("debuginfod_client")))
}

fn elf_files(root: &Path) -> Vec<(Vec<u8>, PathBuf)> {
    let (mut files, mut folders, mut left) = (Vec::new(), VecDeque::from([root.to_owned()]), MOST_ENTRIES);
    while let Some(folder) = folders.pop_front() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(left) {
            left -= 1;
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((entry.file_name() != ".git").then_some(path));
            } else if path.extension().is_none_or(|it| it != "o" && it != "dwo") {
                files.extend(Elf::open(&path).map(|elf| (elf.build_id, path)));
            }
        }
    }
    files
}
