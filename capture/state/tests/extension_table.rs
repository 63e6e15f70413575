//! docs/extensions.md is written from the code. `FRAMELIGHT_WRITE_DOCS=1 cargo test -p framelight-state` renews it.

use framelight_schema::EXTENSIONS;
use framelight_state::extensions::hidden_reason;

const INTRODUCTION: &str = "# Extensions

<!-- Written by capture/state/tests/extension_table.rs. Do not edit. -->

A program is offered the extensions that its driver has and that this table calls replayed. Most of those only add
structs and commands, which are recorded and replayed from Vulkan's own description, so not each has a test of its own.
Those that deal with windows, or with sharing between processes, are recorded, and the replay does without them.

Any extension that is not listed is hidden: those for video, for other platforms, provisional ones, and ones newer than
Vulkan 1.4.342. `framelight info` names what was hidden from a captured program.

| Extension | Status |
|---|---|
";

#[test]
fn the_table_of_extensions_is_current() {
    let mut rows: Vec<_> = EXTENSIONS.iter().map(|it| (hidden_reason(it.name), it.name)).collect();
    rows.sort_by_key(|(reason, name)| (reason.is_none(), *name));
    let rows = rows.into_iter().map(|(reason, name)| match reason {
        Some(reason) => format!("| `{name}` | **hidden**: {reason} |\n"),
        None => format!("| `{name}` | replayed |\n"),
    });
    let text = INTRODUCTION.to_owned() + &rows.collect::<String>();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/extensions.md");
    if std::env::var_os("FRAMELIGHT_WRITE_DOCS").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "docs/extensions.md is out of date; see {}", file!());
}
