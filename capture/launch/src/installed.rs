//! The drivers and layers that the Vulkan loader would find, read from their manifests as its documentation says.

use serde_json::Value;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// This process's environment, with what a launch adds.
#[derive(Clone, Copy)]
pub struct Variables<'a>(pub &'a [(String, String)]);

#[derive(Clone, Debug)]
pub struct DriverManifest {
    pub path: PathBuf,
    /// What the loader passes to `dlopen`, or why the manifest gives nothing.
    pub library: Result<String, &'static str>,
}

#[derive(Clone, Debug)]
pub struct LayerManifest {
    pub path: PathBuf,
    pub name: String,
    pub is_implicit: bool,
    /// It is loaded into a program that does not ask for it.
    pub is_on: bool,
    /// It is on because a variable of the loader's names it.
    pub is_forced: bool,
    /// Set to anything, this variable keeps an implicit layer out.
    pub off_switch: Option<String>,
}

impl Variables<'_> {
    /// An empty value is none.
    pub fn get(self, name: &str) -> Option<OsString> {
        self.exact(name).filter(|value| !value.is_empty())
    }

    fn exact(self, name: &str) -> Option<OsString> {
        self.0.iter().rfind(|(other, _)| other == name).map(|(_, value)| value.into()).or_else(|| env::var_os(name))
    }

    fn paths(self, name: &str) -> Option<Vec<PathBuf>> {
        Some(env::split_paths(&self.get(name)?).filter(|path| !path.as_os_str().is_empty()).collect())
    }

    /// The loader's usual places for this folder under `vulkan`, in its order.
    pub(crate) fn usual(self, folder: &str) -> Vec<PathBuf> {
        let in_home = |path: &str| self.get("HOME").iter().map(|home| Path::new(home).join(path)).collect();
        let roots = [
            self.paths("XDG_CONFIG_HOME").unwrap_or_else(|| in_home(".config")),
            self.paths("XDG_CONFIG_DIRS").unwrap_or_else(|| vec!["/etc/xdg".into()]),
            vec!["/etc".into()],
            self.paths("XDG_DATA_HOME").unwrap_or_else(|| in_home(".local/share")),
            self.paths("XDG_DATA_DIRS").unwrap_or_else(|| vec!["/usr/local/share".into(), "/usr/share".into()]),
        ];
        roots.concat().iter().map(|root| root.join("vulkan").join(folder)).collect()
    }

    /// The manifests in the places that replace the usual ones, or else in those that are added and the usual.
    fn manifests(self, replacing: &[&str], adding: &str, folder: &str) -> Vec<PathBuf> {
        let replaced = replacing.iter().find_map(|name| self.paths(name));
        let places = replaced.unwrap_or_else(|| [self.paths(adding).unwrap_or_default(), self.usual(folder)].concat());
        let mut found = Vec::new();
        for place in places {
            let inside = fs::read_dir(&place).into_iter().flatten().flatten().map(|entry| entry.path());
            let mut files: Vec<_> = if place.is_dir() { inside.collect() } else { vec![place] };
            files.retain(|path| path.extension().is_some_and(|it| it == "json") && !found.contains(path));
            files.sort();
            found.append(&mut files);
        }
        found
    }

    /// Whether a list of the loader's patterns, such as `*overlay*,VK_LAYER_MESA_*`, takes in this name.
    fn selects(self, list: &str, name: &str) -> bool {
        let (patterns, name) =
            (self.get(list).unwrap_or_default().to_string_lossy().to_lowercase(), name.to_lowercase());
        patterns.split(',').any(|pattern| match (pattern.starts_with('*'), pattern.ends_with('*')) {
            _ if pattern == "~all~" => true,
            (true, true) => name.contains(pattern.trim_matches('*')),
            (true, false) => name.ends_with(pattern.trim_matches('*')),
            (false, true) => name.starts_with(pattern.trim_matches('*')),
            (false, false) => name == pattern,
        })
    }

    /// Whether `VK_LOADER_LAYERS_DISABLE` keeps this layer out.
    pub(crate) fn filters_out(self, layer: &str, is_implicit: bool) -> bool {
        let patterns = self.get("VK_LOADER_LAYERS_DISABLE").unwrap_or_default();
        let is_of_kind = patterns.to_string_lossy().contains(if is_implicit { "~implicit~" } else { "~explicit~" });
        (is_of_kind || self.selects("VK_LOADER_LAYERS_DISABLE", layer))
            && !self.selects("VK_LOADER_LAYERS_ALLOW", layer)
            && !self.selects("VK_LOADER_LAYERS_ENABLE", layer)
    }

    pub fn drivers(self) -> Vec<DriverManifest> {
        let read = |path: PathBuf| {
            let library = read_json(&path).and_then(|manifest| {
                let library = manifest["ICD"]["library_path"].as_str().ok_or("names no library")?;
                let beside = path.parent().filter(|_| library.contains('/')).map(|folder| folder.join(library));
                Ok(beside.map_or_else(|| library.into(), |path| path.display().to_string()))
            });
            DriverManifest { path, library }
        };
        let paths = self.manifests(&["VK_DRIVER_FILES", "VK_ICD_FILENAMES"], "VK_ADD_DRIVER_FILES", "icd.d");
        paths.into_iter().map(read).collect()
    }

    /// The first of each name, other than Framelight's own.
    pub fn layers(self) -> Vec<LayerManifest> {
        let implicit = self.manifests(&["VK_IMPLICIT_LAYER_PATH"], "VK_ADD_IMPLICIT_LAYER_PATH", "implicit_layer.d");
        let explicit = self.manifests(&["VK_LAYER_PATH"], "VK_ADD_LAYER_PATH", "explicit_layer.d");
        let mut found: Vec<LayerManifest> = Vec::new();
        for (paths, is_implicit) in [(implicit, true), (explicit, false)] {
            for (path, manifest) in paths.iter().filter_map(|path| Some((path, read_json(path).ok()?))) {
                let entries = manifest["layers"].as_array().into_iter().flatten().chain([&manifest["layer"]]);
                for layer in entries.filter_map(|entry| self.layer(path, entry, is_implicit)) {
                    if layer.name != framelight_link::LAYER_NAME && found.iter().all(|it| it.name != layer.name) {
                        found.push(layer);
                    }
                }
            }
        }
        found
    }

    fn layer(self, path: &Path, entry: &Value, is_implicit: bool) -> Option<LayerManifest> {
        let name = entry["name"].as_str()?.to_owned();
        let switch = |field: &str| entry[field].as_object()?.iter().next();
        let off_switch = switch("disable_environment").map(|(variable, _)| variable.clone());
        let is_switched_on = switch("enable_environment")
            .is_none_or(|(variable, value)| self.get(variable).is_some_and(|it| it.to_str() == value.as_str()));
        let is_switched_off = off_switch.as_ref().is_some_and(|variable| self.exact(variable).is_some());
        let listed = self.get("VK_INSTANCE_LAYERS").unwrap_or_default();
        let is_forced = listed.to_string_lossy().split(':').any(|other| other == name)
            || self.selects("VK_LOADER_LAYERS_ENABLE", &name);
        let is_on =
            is_forced || is_implicit && is_switched_on && !is_switched_off && !self.filters_out(&name, is_implicit);
        Some(LayerManifest { path: path.into(), name, is_implicit, is_on, is_forced, off_switch })
    }
}

fn read_json(path: &Path) -> Result<Value, &'static str> {
    // Reading a pipe would never end.
    let bytes = path.is_file().then(|| fs::read(path)).ok_or("does not exist")?.map_err(|_| "cannot be read")?;
    serde_json::from_slice(&bytes).map_err(|_| "is not valid JSON")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loaders_patterns_are_understood() {
        let is_out = |pairs: &[(&str, &str)]| {
            let pairs: Vec<_> =
                pairs.iter().map(|(name, it)| (format!("VK_LOADER_LAYERS_{name}"), (*it).into())).collect();
            Variables(&pairs).filters_out("VK_LAYER_A_b", true)
        };
        for pattern in ["~all~", "~implicit~", "*", "x,*_B", "vk_layer_a*", "*_a_*", "VK_LAYER_A_b"] {
            assert!(is_out(&[("DISABLE", pattern)]), "{pattern}");
            assert!(!is_out(&[("DISABLE", pattern), ("ENABLE", "*_b")]), "{pattern}");
        }
        for pattern in ["", "~explicit~", "VK_LAYER_A", "*_a", "a_b*"] {
            assert!(!is_out(&[("DISABLE", pattern)]), "{pattern}");
        }
    }
}
