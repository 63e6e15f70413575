//! `framelight doctor`.

use super::remote::HostChoice;
use super::{Status, console};
use crate::doctor::{self, Audience, Probe, Subject};
use crate::remote::Host;
use crate::typed::Unit;
use anyhow::Context;
use framelight_launch::{CaptureOptions, Destination, Launch, Streams, typed_path};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 when something keeps capture from working, and 0 with warnings alone.")]
pub struct Arguments {
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    /// Leave out every name and path, for when the work may not be shared
    #[arg(long)]
    anonymous: bool,
    /// The GPU that has to work, or with a capture, that is to replay it: its number, name or a part of that
    #[arg(long, value_name = "GPU")]
    gpu: Option<String>,
    /// How long each step may take before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = doctor::TIME_LIMIT.as_secs_f64(), value_parser = parse_limit)]
    time_limit: f64,
    #[command(flatten)]
    host: HostChoice,
    /// A capture, or a program with its arguments (after --), to ask about as well; neither is run
    #[arg(value_name = "FILE.flcap | PROGRAM")]
    subject: Vec<OsString>,
}

fn parse_limit(text: &str) -> Result<f64, &'static str> {
    Some(Unit::Seconds.parse(text)?).filter(|it| (1.0..=3600.0).contains(it)).ok_or("write from 1 to 3600 seconds")
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let mut words = arguments.subject.into_iter();
    let subject = match words.next().map(|word| arguments.host.path(word.as_ref())) {
        Some(path) if typed_path::is_capture(&path) => {
            Subject { capture: Some(path), replay_gpu: arguments.gpu, ..Subject::default() }
        }
        program => {
            let launch = program.map(|program| Launch {
                program,
                arguments: words.collect(),
                folder: None,
                environment: Vec::new(),
                layer: None,
                capture: CaptureOptions::default(),
                key: None,
                destination: Destination::Folder(PathBuf::new()),
                streams: Streams::Inherited,
            });
            Subject { launch, program_gpu: arguments.gpu, ..Subject::default() }
        }
    };
    let host = arguments.host.for_file(subject.capture.as_deref().unwrap_or("".as_ref()))?;
    let report = doctor::examine_on(host.as_ref(), &probe(Duration::from_secs_f64(arguments.time_limit))?, &subject)?;
    let audience = if arguments.anonymous { Audience::Anyone } else { Audience::Owner };
    console::answer(if arguments.json { report.json(audience) } else { report.text(audience) })?;
    Ok(if report.works { Status::Done } else { Status::Failed })
}

/// The doctor's part of a report with no names.
pub fn anonymous_text(launch: &Launch, host: Option<&Host>) -> String {
    let subject =
        Subject { launch: Some(launch.clone()), program_gpu: launch.capture.gpu.clone(), ..Subject::default() };
    let examine = |probe| doctor::examine_on(host, &probe, &subject).unwrap_or_else(doctor::Written::unreached);
    let text = probe(doctor::TIME_LIMIT).map(|probe| examine(probe).text(Audience::Anyone).to_owned());
    text.unwrap_or_else(|error| format!("The doctor did not run: {error}."))
}

fn probe(limit: Duration) -> anyhow::Result<Probe> {
    Ok(Probe { executable: std::env::current_exe().context("cannot find Framelight's own executable")?, limit })
}
