use super::stack::{self, SymbolChoice};
use super::{Answer, Format};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_launch::trust;
use framelight_protocol::{ModuleNames, NameCounts, Request};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the names into the capture, so that it shows them without the program's files
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    paths: SymbolChoice,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    arguments.paths.apply(capture)?;
    let mut saved = None;
    if arguments.save {
        let was_trusted = trust::is_trusted(&capture.path);
        saved = Some(capture.ask::<NameCounts>(Request::SaveNames { path: capture.path.clone().into() })?);
        if was_trusted {
            trust::remember(&capture.path);
        }
    }
    let modules: Vec<ModuleNames> = capture.ask(Request::Modules)?;
    let to_text = || {
        let mut lines = table_and_reasons(&modules);
        lines.extend(saved.map(|NameCounts { saved, addresses, .. }| {
            format!("\nSaved the names of {saved} of {addresses} addresses into {}.", capture.path.display())
        }));
        lines.join("\n")
    };
    Ok(format.choose(|| modules.iter().map(to_json).collect(), to_text))
}

fn to_json(module: &ModuleNames) -> Value {
    let NameCounts { addresses, named, with_lines, saved } = module.counts;
    json!({
        "path": module.path,
        "build_id": module.build_id,
        "symbol_file": module.symbol_file,
        "addresses": addresses,
        "named": named,
        "with_lines": with_lines,
        "saved": saved,
        "missing": module.missing,
    })
}

fn table_and_reasons(modules: &[ModuleNames]) -> Vec<String> {
    let rows = modules.iter().map(|ModuleNames { path, symbol_file, counts, .. }| {
        let [addresses, named, with_lines, saved] =
            [counts.addresses, counts.named, counts.with_lines, counts.saved].map(|count| count.to_string());
        let file = symbol_file.clone().filter(|file| file != path).unwrap_or_default();
        [addresses, named, with_lines, saved, path.clone(), file]
    });
    let headings = [">Addresses", ">Named", ">With lines", ">Saved", "Module", "Debug file"];
    let mut lines = vec![Table::new(headings, rows).to_string()];
    for reason in modules.iter().filter_map(|module| module.missing.as_ref()) {
        lines.push(String::new());
        stack::push_note(&mut lines, reason);
    }
    lines
}
