//! The command line.

mod capture;
mod console;
mod doctor;
mod edits;
mod env;
mod integrate;
mod json;
mod open;
mod os;
mod progress;
mod query;
mod remote;
mod shell;
mod table;
mod words;

use crate::remote::replay::Relay;
use crate::remote::{Address, Ssh};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// A frame debugger for Vulkan, OpenGL and Direct3D programs. With no command, it opens the GUI.
#[derive(Parser)]
#[command(name = "framelight", version, args_conflicts_with_subcommands = true, after_help = EXIT_STATUS_HELP)]
struct Arguments {
    /// A capture to open in the GUI
    file: Option<PathBuf>,
    #[command(flatten)]
    host: remote::HostChoice,
    #[command(subcommand)]
    command: Option<Command>,
}

const EXIT_STATUS_HELP: &str = "Exit status: 0 done, 1 failed or differs, 2 wrong usage, 3 the program ended and nothing was captured, \
     4 a crash dump was written.";

#[derive(Subcommand)]
enum Command {
    /// Run a program and capture frames of it
    Capture(capture::Arguments),
    #[command(flatten)]
    Query(query::Query),
    /// Keep a capture open, and answer each line of input, a query without FILE, with one line of JSON
    Shell {
        /// The capture
        file: PathBuf,
        /// The GPU that replays: its number, name or a part of that [default: the one that the program ran on]
        #[arg(long, value_name = "GPU")]
        gpu: Option<String>,
        #[command(flatten)]
        host: remote::HostChoice,
    },
    /// Copy a capture from or to another machine
    Copy(remote::CopyArguments),
    /// List the captures folder of another machine
    Captures(remote::ListArguments),
    /// List the system, GPUs, drivers and layers, try a capture on each GPU, and name what is in the way
    Doctor(doctor::Arguments),
    /// Print the variables that make a program started some other way appear in the GUI
    Env(env::Arguments),
    /// Run a small program to practise on, with one wrongly drawn object and one slow frame
    Demo {
        /// End after this many frames
        #[arg(long, value_name = "N")]
        frames: Option<u64>,
    },
    /// Add a menu entry, an icon, the file type, man pages and shell completions for this user
    Integrate(integrate::Arguments),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Answer the requests of another Framelight process over standard input and output
    #[command(hide = true)]
    Worker {
        #[arg(long)]
        host: Option<String>,
        #[arg(long)]
        for_terminal: bool,
    },
    /// Take the orders of a Framelight on another machine, which starts this through ssh
    #[command(hide = true)]
    Serve,
    /// Draw the frames that the doctor captures
    #[command(hide = true, name = crate::doctor::sample::COMMAND)]
    Sample,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Done = 0,
    Failed = 1,
    WrongUsage = 2,
    NothingCaptured = 3,
    CrashDumped = 4,
}

/// A mistake on the command line that its grammar does not catch.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct WrongUsage(String);

pub fn run() -> ExitCode {
    let status = parse().and_then(dispatch).unwrap_or_else(|error| {
        console::say(format_args!("error: {error:#}"));
        let in_query = error.downcast_ref().is_some_and(framelight_protocol::Error::is_wrong_usage);
        let is_bad_host = matches!(error.downcast_ref(), Some(crate::remote::Error::BadHost(_)));
        if in_query || is_bad_host || error.is::<WrongUsage>() { Status::WrongUsage } else { Status::Failed }
    });
    ExitCode::from(status as u8)
}

fn parse() -> anyhow::Result<Arguments> {
    let words = words::rejoined(std::env::args_os());
    let error = match Arguments::try_parse_from(&words) {
        Ok(arguments) => return Ok(arguments),
        Err(error) => error,
    };
    // The grammar takes a word that it does not know for FILE, and then blames the next one.
    let Some(first) = words.get(1).filter(|_| error.kind() == ErrorKind::ArgumentConflict) else { error.exit() };
    let grammar = Arguments::command();
    let is_command = |word: &OsString| grammar.find_subcommand(word).is_some();
    let message = match first.display().to_string() {
        _ if is_command(first) => error.exit(),
        flag if flag.starts_with("--host") && words.iter().any(is_command) => "put --host after the command".into(),
        flag if flag.starts_with('-') => error.exit(),
        word => format!("{word} is not a command, and the GUI opens one file; `framelight --help` lists the commands"),
    };
    Err(WrongUsage(message).into())
}

fn dispatch(arguments: Arguments) -> anyhow::Result<Status> {
    if !matches!(arguments.command, Some(Command::Demo { .. } | Command::Sample)) {
        os::keep_layer_out();
        os::survive_size_limit();
    }
    match arguments.command {
        None => open_gui(arguments.file, &arguments.host),
        Some(Command::Capture(arguments)) => capture::run(arguments),
        Some(Command::Query(query)) => query.run_once(),
        Some(Command::Shell { file, gpu, host }) => shell::run(&file, gpu, &host),
        Some(Command::Copy(arguments)) => remote::copy(&arguments),
        Some(Command::Captures(arguments)) => remote::list(&arguments),
        Some(Command::Serve) => Ok(crate::remote::far::serve().map(|()| Status::Done)?),
        Some(Command::Doctor(arguments)) => doctor::run(arguments),
        Some(Command::Sample) => crate::doctor::sample::run().map(|()| Status::Done),
        Some(Command::Env(arguments)) => env::run(&arguments),
        Some(Command::Integrate(arguments)) => integrate::run(&arguments, &Arguments::command()),
        Some(Command::Completions { shell }) => integrate::print_completions(shell, &Arguments::command()),
        Some(Command::Worker { host, for_terminal }) => {
            let host = host.map(|name| Ssh::from_environment(for_terminal).host(&name)).transpose()?;
            crate::worker::run(host.map(|host| Relay::new(host, for_terminal))).map(|()| Status::Done)
        }
        Some(Command::Demo { frames }) => crate::demo::run(frames).map(|()| Status::Done),
    }
}

fn open_gui(file: Option<PathBuf>, host: &remote::HostChoice) -> anyhow::Result<Status> {
    let file = file.map(|file| host.path(&file));
    let host = host.for_file(file.as_deref().unwrap_or("".as_ref()))?;
    let is_missing = |file: &PathBuf| !file.exists() && Address::parse(file).is_none();
    let file =
        file.map(|file| host.as_ref().filter(|_| is_missing(&file)).map_or(file.clone(), |it| it.address(&file)));
    // A mistyped command must not open a window.
    if let Some(file) = file.as_ref().filter(|file| is_missing(file)) {
        let message = format!("{} is neither a file nor a command; `framelight --help` lists them", file.display());
        return Err(WrongUsage(message).into());
    }
    crate::gui::run(file, host.map(|host| host.to_string())).map(|()| Status::Done)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_grammar_is_consistent() {
        <super::Arguments as clap::CommandFactory>::command().debug_assert();
    }
}
