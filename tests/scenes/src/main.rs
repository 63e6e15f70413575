//! Vulkan programs whose answers are known from how they are drawn. Internal to Framelight.
//!
//! `scenes NAME [FLAG...]` runs one, `scenes --list`, `--list-recent` and `--list-hardware` name them, and
//! [`Options`] has the flags. To add a scene, write its file under `scenes/`, say in its first comment what it draws,
//! and add it to a list in [`scenes`].
//! A scene panics on any failure.

#[macro_use]
mod harness;
mod options;
mod requests;
mod scenes;

use options::Options;
use std::process::ExitCode;

fn main() -> ExitCode {
    requests::make_first();
    let mut arguments = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).skip(1);
    let name = arguments.next().unwrap_or_default();
    match [scenes::COMMON, scenes::RECENT, scenes::HARDWARE, scenes::SPECIAL]
        .into_iter()
        .flatten()
        .find(|(known, _)| *known == name)
    {
        Some((_, run)) => run(&Options::parse(arguments)),
        None if name == "--list" => scenes::COMMON.iter().for_each(|(name, _)| println!("{name}")),
        None if name == "--list-recent" => scenes::RECENT.iter().for_each(|(name, _)| println!("{name}")),
        None if name == "--list-hardware" => scenes::HARDWARE.iter().for_each(|(name, _)| println!("{name}")),
        None => {
            eprintln!("there is no scene {name:?}; `scenes --list` names them");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
