//! Writes the schema's tables from vk.xml. Internal to Framelight.
//!
//! `cargo run -p framelight-schema-generator` rewrites `capture/schema/src/generated`.

mod api;
mod commands;
mod declaration;
mod enums;
mod formats;
mod records;

use std::path::PathBuf;

/// The folder that holds the generated files.
pub fn output_folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../src/generated")
}

/// Each generated file's name and text.
pub fn generate() -> Vec<(&'static str, String)> {
    let registry = vulkan_registry::Registry::vk();
    let api = api::Api::read(&registry);
    let files = [
        ("commands.rs", commands::commands(&api)),
        ("enums.rs", enums::enums(&api)),
        ("extensions.rs", enums::extensions(&api)),
        ("formats.rs", formats::formats(&api, &registry)),
        ("handles.rs", enums::handles(&api)),
        ("names.rs", records::names(&api)),
        ("signatures.rs", commands::signatures(&api)),
        ("structs.rs", records::structs(&api)),
    ];
    let header = "// Written from vk.xml by framelight-schema-generator. Do not edit.\n\n";
    files.into_iter().map(|(name, text)| (name, format!("{header}{text}"))).collect()
}

/// Joins one line for each item.
fn lines<T>(items: impl IntoIterator<Item = T>, line: impl FnMut(T) -> String) -> String {
    items.into_iter().map(line).map(|line| format!("    {line}\n")).collect()
}

#[test]
fn the_committed_tables_are_current() {
    for (name, text) in generate() {
        let committed = std::fs::read_to_string(output_folder().join(name)).unwrap();
        assert!(committed == text, "{name} is out of date; run: cargo run -p framelight-schema-generator");
    }
}
