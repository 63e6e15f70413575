//! `framelight env`.

use super::{Status, console};
use framelight_launch::CaptureOptions;

#[derive(clap::Args)]
#[command(after_help = "In a shell: eval \"$(framelight env)\", then start the program while the GUI is open.")]
pub struct Arguments {
    /// Print one JSON object, as an IDE's launch settings take
    #[arg(long)]
    json: bool,
    /// For an OpenGL program
    #[arg(long)]
    gl: bool,
    /// Do not answer a program that looks for RenderDoc's in-application API, and preload nothing for that
    #[arg(long)]
    no_renderdoc_api: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let options = CaptureOptions { gl: arguments.gl, renderdoc_api: !arguments.no_renderdoc_api, ..Default::default() };
    let variables = framelight_launch::environment(crate::LAYER, &options)?;
    let variables = variables.iter().map(|(name, value)| (name, value.to_string_lossy()));
    if arguments.json {
        console::answer(variables.map(|(name, value)| (*name, value)).collect::<serde_json::Value>())?;
    } else {
        let lines = variables.map(|(name, value)| format!("export {name}={}", shell_words::quote(&value)));
        console::answer(lines.collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Status::Done)
}
