//! `framelight env`.

use super::{Status, console};

#[derive(clap::Args)]
#[command(after_help = "In a shell: eval \"$(framelight env)\", then start the program while the GUI is open.")]
pub struct Arguments {
    /// Print one JSON object, as an IDE's launch settings take
    #[arg(long)]
    json: bool,
    /// For an OpenGL program
    #[arg(long)]
    gl: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Status> {
    let mut variables = framelight_launch::environment(crate::LAYER)?;
    if arguments.gl {
        variables.extend(framelight_launch::gl_environment(crate::LAYER, &[], None)?);
    }
    let variables = variables.iter().map(|(name, value)| (name, value.to_string_lossy()));
    if arguments.json {
        console::answer(variables.map(|(name, value)| (*name, value)).collect::<serde_json::Value>())?;
    } else {
        let lines = variables.map(|(name, value)| format!("export {name}={}", shell_words::quote(&value)));
        console::answer(lines.collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Status::Done)
}
