//! `--host`, `framelight copy` and `framelight captures`.

use super::console::{self, say};
use super::os::StopRequest;
use super::progress::ProgressLine;
use super::table::Table;
use super::{Status, WrongUsage, words};
use crate::byte_size::size_in_words;
use crate::remote::run::Copies;
use crate::remote::{self, Address, Error, FarFile, Host, Link, Plan, Ssh, Target};
use anyhow::Context;
use framelight_launch::{Destination, Launch, Session, typed_path};
use serde_json::{Value, json};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

#[derive(clap::Args)]
pub struct HostChoice {
    /// Work on this machine, through ssh: NAME, USER@NAME or an alias from ~/.ssh/config
    #[arg(long, value_name = "HOST", allow_hyphen_values = true)]
    host: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = "One of the two is HOST:PATH. A relative PATH starts in the home folder there.")]
pub struct CopyArguments {
    /// The capture
    #[arg(value_parser = words::path())]
    from: PathBuf,
    /// A file, which is replaced, or a folder; HOST: alone is the captures folder there
    #[arg(default_value = ".", value_parser = words::path())]
    to: PathBuf,
}

#[derive(clap::Args)]
pub struct ListArguments {
    /// The machine, as ssh names it
    #[arg(long, value_name = "HOST", allow_hyphen_values = true)]
    host: String,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

/// A line that is written over on a terminal, and in a log, a line now and then.
#[derive(Default)]
struct CopyProgress {
    line: ProgressLine,
    shown: Option<Instant>,
}

impl CopyProgress {
    fn show(&mut self, doing: &str, fraction: f32) {
        let is_terminal = std::io::stderr().is_terminal();
        let pause = Duration::from_millis(if is_terminal { 100 } else { 2000 });
        if self.shown.is_some_and(|shown| shown.elapsed() < pause) {
            return;
        }
        self.shown = Some(Instant::now());
        if is_terminal {
            self.line.show(doing, fraction);
        } else {
            say(format_args!("{doing}: {:.0}%", fraction * 100.0));
        }
    }

    fn clear(&mut self) {
        self.line.clear();
    }
}

fn ssh() -> Ssh {
    Ssh::from_environment(true)
}

impl HostChoice {
    pub fn chosen(&self) -> Result<Option<Host>, Error> {
        self.for_file("".as_ref())
    }

    /// With a host, a `~` is for that machine to expand.
    pub fn path(&self, given: &Path) -> PathBuf {
        if self.host.is_some() { given.into() } else { typed_path::from_argument(given) }
    }

    pub fn for_file(&self, file: &Path) -> Result<Option<Host>, Error> {
        ssh().host_for(file, self.host.as_deref())
    }
}

/// `output` is a file here, which each capture is copied to or beside, unless it is an address.
pub fn start(host: &Host, launch: &Launch, output: &Path) -> anyhow::Result<Session> {
    let (there, copies) = match Address::parse(output) {
        Some(address) if address.host == host.name() => (address.path, None),
        Some(address) => {
            let message = format!("-o names a file on {}, and the program runs on {host}", address.host);
            return Err(WrongUsage(format!("{message}; for a file here, write ./{}", output.display())).into());
        }
        None => {
            let to_keep = || format!("-o names a file on this machine; for one there, write {host}:PATH");
            let (Destination::File(file) | Destination::Folder(file)) =
                launch.destination.prepare().map_err(|error| anyhow::anyhow!("{error}. With --host, {}", to_keep()))?;
            let mut line = CopyProgress::default();
            let progress = move |step: Option<(&str, f32)>| match step {
                Some((doing, fraction)) => line.show(doing, fraction),
                None => line.clear(),
            };
            (PathBuf::new(), Some(Copies { file, progress: Box::new(progress) }))
        }
    };
    let launch = Launch { destination: Destination::File(there), ..launch.clone() };
    let typed_in = std::env::current_dir().ok().filter(|folder| folder.to_str().is_some()).unwrap_or_default();
    Ok(remote::run::start(host.clone(), Plan::Command { launch, typed_in }, true, copies, || {}))
}

pub fn copy(CopyArguments { from, to }: &CopyArguments) -> anyhow::Result<Status> {
    // A copy that is interrupted has a half file to remove.
    let stop = StopRequest::hold().context("cannot handle signals")?;
    let mut line = CopyProgress::default();
    let mut watch = |doing: &str, fraction: Option<f32>| {
        fraction.into_iter().for_each(|fraction| line.show(doing, fraction));
        !stop.has_come()
    };
    let name_of = |path: &Path| PathBuf::from(path.file_name().unwrap_or_default());
    let mut copy = || -> anyhow::Result<_> {
        match (Address::parse(from), Address::parse(to)) {
            (Some(Address { host, path }), None) => {
                let mut link = Link::connect(&ssh().host(&host)?, &mut watch)?;
                let copied = link.fetch(&path, &Target::Path { path: to.clone(), name: name_of(&path) }, &mut watch)?;
                Ok((copied.path, copied.bytes))
            }
            (None, Some(Address { host, path })) => {
                let (mut link, name) = (Link::connect(&ssh().host(&host)?, &mut watch)?, name_of(from));
                let is_unnamed = path.as_os_str().is_empty();
                let target =
                    if is_unnamed { Target::Beside { folder: path, name } } else { Target::Path { path, name } };
                let file = link.put(from, target, &mut watch)?;
                Ok((link.host.address(&file.path), file.bytes))
            }
            _ => Err(WrongUsage("write one of the two as HOST:PATH, and the other as a path here".into()).into()),
        }
    };
    let copied = copy().with_context(|| format!("{} was not copied, and is as it was", from.display()));
    line.clear();
    let (path, bytes) = copied.inspect_err(|_| stop.obey())?;
    say(format_args!("copied {} to {} ({})", from.display(), path.display(), size_in_words(bytes)));
    Ok(Status::Done)
}

pub fn list(arguments: &ListArguments) -> anyhow::Result<Status> {
    let host = ssh().host(&arguments.host)?;
    let files = Link::connect(&host, &mut |_, _| true)?.list(&mut |_, _| true)?;
    let address = |file: &FarFile| host.address(&file.path).display().to_string();
    if arguments.json {
        let object = |file: &FarFile| {
            let modified = file.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            json!({ "file": address(file), "bytes": file.bytes, "modified": modified })
        };
        console::answer(format!("{:#}", files.iter().map(object).collect::<Value>()))?;
    } else if files.is_empty() {
        say(format_args!("the captures folder on {host} is empty"));
    } else {
        let rows = files.iter().map(|file| [size_in_words(file.bytes), address(file)]);
        console::answer(Table::new([">Size", "File, newest first"], rows))?;
    }
    Ok(Status::Done)
}
