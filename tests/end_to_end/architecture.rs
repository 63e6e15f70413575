//! The crates keep to the table and the rules of ARCHITECTURE.md.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PUBLISHED: [&str; 2] = ["app", "capture/api"];
const OF_LINUX: [&str; 6] = ["libc::", "rustix::", "std::os::", "signal_hook::", "x11rb::", "\"/proc/"];

struct Crate {
    /// The last part of the folder of each crate of the workspace that it needs to be built.
    uses: BTreeSet<String>,
    is_published: bool,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn last_part(folder: &str) -> String {
    folder.rsplit('/').next().unwrap().into()
}

/// By folder.
fn crates() -> BTreeMap<String, Crate> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(root()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let describe = |package: &Value| {
        let manifest = Path::new(package["manifest_path"].as_str().unwrap());
        let folder = manifest.parent().unwrap().strip_prefix(metadata["workspace_root"].as_str().unwrap()).unwrap();
        let needed = package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"] != "dev");
        let uses = needed.filter_map(|it| it["path"].as_str()).map(last_part).collect();
        let is_published = package["publish"].as_array().is_none_or(|registries| !registries.is_empty());
        (folder.to_str().unwrap().to_owned(), Crate { uses, is_published })
    };
    metadata["packages"].as_array().unwrap().iter().map(describe).collect()
}

/// Each row's folder, and what it says that the crate uses.
fn table() -> Vec<(String, BTreeSet<String>)> {
    let row = |line: &str| {
        let (folder, rest) = line.strip_prefix("| `")?.split_once('`')?;
        let uses = rest.rsplit('|').nth(1)?.split(',').map(str::trim).filter(|name| !name.is_empty());
        Some((folder.to_owned(), uses.map(String::from).collect()))
    };
    fs::read_to_string(root().join("ARCHITECTURE.md")).unwrap().lines().filter_map(row).collect()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The files of a crate whose code names any of these, outside the module `allowed`. Tests end a file, and may.
fn named_outside(folder: &str, allowed: &str, names: &[&str]) -> Vec<PathBuf> {
    let source = root().join(folder).join("src");
    let is_exempt = |path: &Path| {
        let module = path.strip_prefix(&source).unwrap().with_extension("");
        module.iter().any(|part| part == allowed || part == "tests")
    };
    let names_one = |path: &Path| {
        let text = fs::read_to_string(path).unwrap();
        let code = text.lines().take_while(|line| !matches!(*line, "#[test]" | "mod tests {"));
        code.filter(|line| !line.trim_start().starts_with("//")).any(|line| names.iter().any(|it| line.contains(it)))
    };
    rust_files(&source).into_iter().filter(|path| !is_exempt(path) && names_one(path)).collect()
}

#[test]
fn the_table_lists_each_crate_with_what_it_uses() {
    let (crates, table) = (crates(), BTreeMap::from_iter(table()));
    assert_eq!(Vec::from_iter(table.keys()), Vec::from_iter(crates.keys()), "each crate needs a row");
    for (folder, it) in &crates {
        assert_eq!(table[folder], it.uses, "the row of {folder}, and its Cargo.toml");
    }
}

#[test]
fn dependencies_run_one_way() {
    let (mut above, mut stage) = (BTreeSet::new(), 0);
    for (folder, uses) in table() {
        assert!(uses.is_subset(&above), "{folder} uses {:?}, which must stand above it", uses.difference(&above));
        let own = ["capture", "replay", "app", "tests"].iter().position(|top| folder.starts_with(top)).unwrap();
        assert!(own >= stage, "{folder} is out of order: capture knows nothing of replay, nor either of the app");
        stage = own;
        above.insert(last_part(&folder));
    }
}

#[test]
fn what_the_app_and_the_layer_rest_on_stays_small() {
    let crates = crates();
    for folder in ["capture/schema", "capture/file", "capture/link", "capture/api", "replay/protocol", "replay/shader"]
    {
        assert_eq!(crates[folder].uses, BTreeSet::new(), "{folder} stands alone");
    }
    assert_eq!(Vec::from_iter(&crates["app"].uses), ["engine", "launch", "protocol"]);
}

#[test]
fn only_the_worker_uses_the_engine() {
    assert_eq!(named_outside("app", "worker", &["framelight_engine"]), Vec::<PathBuf>::new());
    assert!(!named_outside("app", "none", &["framelight_engine"]).is_empty(), "the search finds the worker");
}

#[test]
fn internal_crates_are_not_published() {
    let published: Vec<_> = crates().into_iter().filter(|(_, it)| it.is_published).map(|(folder, _)| folder).collect();
    assert_eq!(published, PUBLISHED);
}

#[test]
fn what_only_linux_has_is_named_in_os_modules() {
    let of_product = crates().into_keys().filter(|folder| !folder.starts_with("tests"));
    let strays: Vec<_> = of_product.flat_map(|folder| named_outside(&folder, "os", &OF_LINUX)).collect();
    assert!(strays.is_empty(), "move what these use of {OF_LINUX:?} to an `os` module: {strays:#?}");
}
