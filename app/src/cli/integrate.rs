//! `framelight integrate` and `framelight completions`.

use super::{Status, console};
use crate::integration::{self, Files};
use anyhow::Context;
use clap_complete::Shell;
use framelight_launch::folders;
use std::env;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write to this `share` folder, as for a package, and not to your own; the entry then finds Framelight in PATH
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
    /// Take the files away again
    #[arg(long)]
    remove: bool,
}

pub fn run(arguments: &Arguments, grammar: &clap::Command) -> anyhow::Result<Status> {
    let (share, executable) = match &arguments.into {
        Some(folder) => (folder.clone(), None),
        None => (
            folders::share().context("there is no home folder; set XDG_DATA_HOME, or give --into")?,
            Some(env::current_exe().context("cannot find Framelight's own path")?),
        ),
    };
    // An entry is UTF-8, so it can only leave any other path to PATH.
    let files = Files::new(grammar, executable.as_deref().and_then(|path| path.to_str()))?;
    let done = match arguments.remove {
        true => files.remove(&share).map(|()| "are gone from")?,
        false => files.write(&share).map(|()| "are in")?,
    };
    console::say(format_args!("the menu entry, icon, file type, man pages and completions {done} {}", share.display()));
    for program in executable.iter().flat_map(|_| integration::refresh_desktop(&share)) {
        console::say(format_args!(
            "{program} is missing or failed, so the desktop may not know yet what opens a capture"
        ));
    }
    Ok(Status::Done)
}

pub fn print_completions(shell: Shell, grammar: &clap::Command) -> anyhow::Result<Status> {
    let script = integration::completions(grammar, shell);
    let text = String::from_utf8_lossy(&script);
    console::answer(text.strip_suffix('\n').unwrap_or(&text))?;
    Ok(Status::Done)
}
