//! `framelight capture`.

use super::Status;
use super::console::{answer, say, size_in_words};
use super::os::{Order, Orders};
use super::remote::{self, HostChoice};
use super::stalls::Stalls;
use crate::remote::Address;
use crate::typed::Unit;
use anyhow::Context;
use framelight_launch::{
    CaptureOptions, Conditions, CrashOptions, Destination, Event, Exit, FrameEnd, HostWriteMethod, Key, KeyState,
    Launch, Reason, Saved, Session, State, Streams, parse_frame_end,
};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "The capture key in the program's window, SIGUSR1 to framelight and the program's own request each take a capture too."
)]
pub struct Arguments {
    /// The first capture's file; later ones go beside it as NAME-fN.flcap
    #[arg(short, long, value_name = "FILE", value_parser = super::words::path())]
    output: PathBuf,
    /// Capture from this frame, counting from 0
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    /// How many frames each capture holds
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Keep the first frame that takes longer than this, with the one before it
    #[arg(long, value_name = "MS", value_parser = |text: &str| Unit::Milliseconds.parse(text))]
    slower_than: Option<f64>,
    /// Keep the first frame that takes less than this, with the one before it
    #[arg(long, value_name = "MS", value_parser = |text: &str| Unit::Milliseconds.parse(text))]
    faster_than: Option<f64>,
    /// Keep the first frame that takes this many times the median of the frames just before it
    #[arg(long, value_name = "TIMES", value_parser = |text: &str| Unit::Times.parse(text))]
    slower_than_median: Option<f64>,
    /// Keep this many of the run's longest frames, the longest in FILE
    #[arg(long, value_name = "N", conflicts_with = "stop", value_parser = clap::value_parser!(u32).range(1..))]
    keep_worst: Option<u32>,
    /// Conditions ignore frames before this one
    #[arg(long, value_name = "N", default_value_t = Conditions::default().after)]
    after: u64,
    /// A capture that is asked for holds this much of the past
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| Unit::Seconds.parse(text))]
    keep_last: Option<f64>,
    /// How much memory keeping the past may take
    #[arg(long, value_name = "MIB", default_value_t = CaptureOptions::default().budget_mib)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    budget: u64,
    /// Show frame times in the program's window; the default unless --frame or --crash-dump is given
    #[arg(long, overrides_with = "no_overlay")]
    overlay: bool,
    /// Draw nothing in the program's window
    #[arg(long)]
    no_overlay: bool,
    /// Run an OpenGL program on Vulkan, and record its GL calls
    #[arg(long)]
    gl: bool,
    /// Record a CPU call stack for each call
    #[arg(long)]
    stacks: bool,
    /// Save when the device is lost, a submit hangs or the program crashes; turns --stacks on
    #[arg(long)]
    crash_dump: bool,
    /// How long a submit may make no progress
    #[arg(long, value_name = "SECONDS", requires = "crash_dump", value_parser = |text: &str| Unit::Seconds.parse(text))]
    #[arg(default_value_t = CrashOptions::default().hang_after_seconds)]
    hang_after: f64,
    /// How the GPU's progress is followed
    #[arg(long, value_name = "WAY", requires = "crash_dump", default_value = "auto")]
    checkpoints: Checkpoints,
    /// The only GPU that the program is offered: its number or name in `framelight doctor`, or a part of the name
    #[arg(long, value_name = "GPU")]
    gpu: Option<String>,
    /// When the program stops making frames or ends, write its threads' last calls and the doctor's text, with no names
    #[arg(long, value_name = "FILE", value_parser = super::words::path())]
    report: Option<PathBuf>,
    /// End the program once the capture is saved
    #[arg(long)]
    stop: bool,
    /// What ends a frame: auto, present, submit, window:K or label:NAME
    #[arg(long, value_name = "WHAT", default_value = "auto", value_parser = parse_frame_end)]
    frame_end: FrameEnd,
    /// The capture key, such as F11 or Ctrl+Print
    #[arg(long, default_value_t)]
    key: Key,
    /// How writes to mapped memory are found
    #[arg(long, value_name = "METHOD", default_value = "auto")]
    host_writes: HostWrites,
    #[command(flatten)]
    host: HostChoice,
    /// Set a variable for the program, such as DISPLAY=:0 on another machine
    #[arg(long = "env", value_name = "NAME=VALUE", value_parser = parse_variable)]
    environment: Vec<(String, String)>,
    /// The program's working folder
    #[arg(long, value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// Do not answer a program that looks for RenderDoc's in-application API, and preload nothing for that
    #[arg(long)]
    no_renderdoc_api: bool,
    /// The program and its arguments; an .exe runs under Wine
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum HostWrites {
    /// The cheapest method that works for each mapping
    Auto,
    /// Compare each mapping with a copy
    Compare,
    /// Compare only what each submit can reach
    Reach,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Checkpoints {
    /// The driver's own markers, where it has them
    Auto,
    /// Run one command at a time, which is slower and names the very one
    Portable,
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl Arguments {
    fn into_launch(self) -> Launch {
        let mut command = self.command.into_iter();
        Launch {
            program: self.host.path(command.next().unwrap_or_default().as_ref()),
            arguments: command.collect(),
            folder: self.folder.map(|folder| self.host.path(&folder)),
            environment: self.environment,
            layer: Some(crate::LAYER),
            capture: CaptureOptions {
                frame: self.frame,
                frame_count: self.frames,
                conditions: Conditions {
                    slower_than_ms: self.slower_than,
                    faster_than_ms: self.faster_than,
                    times_median: self.slower_than_median,
                    worst: self.keep_worst,
                    after: self.after,
                },
                keep_last_seconds: self.keep_last,
                budget_mib: self.budget,
                overlay: !self.no_overlay && (self.overlay || self.frame.is_none() && !self.crash_dump),
                frame_end: self.frame_end,
                host_writes: match self.host_writes {
                    HostWrites::Auto => HostWriteMethod::Auto,
                    HostWrites::Compare => HostWriteMethod::Compare,
                    HostWrites::Reach => HostWriteMethod::Reach,
                },
                gl: self.gl,
                stacks: self.stacks,
                crash_dump: self.crash_dump.then_some(CrashOptions {
                    hang_after_seconds: self.hang_after,
                    is_portable: self.checkpoints == Checkpoints::Portable,
                }),
                gpu: self.gpu,
                stop: self.stop,
                renderdoc_api: !self.no_renderdoc_api,
            },
            key: Some(self.key),
            destination: Destination::File(self.output),
            streams: Streams::Inherited,
        }
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let (host, output) = (arguments.host.chosen()?, arguments.output.clone());
    let (report, launch) = (arguments.report.clone(), arguments.into_launch());
    let mut stalls = Stalls::new(&launch, host.clone(), report);
    let orders = Orders::hold().context("cannot handle signals")?;
    let session = match &host {
        Some(host) => remote::start(host, &launch, &output)?,
        None => Session::start(&launch, || {})?,
    };
    let is_there = |path: &std::path::Path| host.is_some() && Address::parse(path).is_some();
    let mut copy_failed = false;
    let controls = session.controls().clone();
    orders.deliver(move |order| match order {
        Order::Capture => controls.capture(Reason::Signal),
        Order::Stop => controls.stop(),
    });

    let signal = format!("kill -USR1 {}", std::process::id());
    let options = &launch.capture;
    let is_by_hand =
        options.frame.is_none() && options.crash_dump.is_none() && options.conditions.armed().next().is_none();
    let mut needs_hint = is_by_hand;
    let mut capture_failed = false;
    while let Some(event) = session.wait() {
        stalls.note(&event);
        if let Event::Saved(saved) = &event {
            copy_failed |= !saved.is_provisional && is_there(&saved.path) && !is_there(&output);
        }
        match event {
            Event::Output(line) => _ = answer(line),
            Event::State(State::Ended(ending)) if matches!(ending.exit, Exit::NotStarted | Exit::OutOfReach) => {
                anyhow::bail!("{ending}")
            }
            Event::State(State::Ended(_)) if copy_failed => {
                anyhow::bail!("a capture is only on the other machine; `framelight copy` fetches it")
            }
            Event::Key(state) if is_by_hand => {
                needs_hint = false;
                match state {
                    KeyState::Watching(key) => say(format_args!("to capture, press {key} in the window or: {signal}")),
                    KeyState::Unavailable(why) => say(format_args!("{why}; to capture, use --frame or: {signal}")),
                }
            }
            Event::Frame(frame) if needs_hint && frame.presents.is_empty() => {
                needs_hint = false;
                say(format_args!("the program has no window; to capture, use --frame or: {signal}"));
            }
            Event::Worst(frames) => {
                for (saved, duration_ms) in frames {
                    say(format_args!(
                        "kept frame {}, of {duration_ms:.2} ms, in {}",
                        saved.frame,
                        saved.path.display()
                    ));
                }
            }
            Event::Saved(Saved { crash: Some(what), path, bytes, .. }) => {
                say(what);
                say(format_args!("saved a crash dump to {} ({})", path.display(), size_in_words(bytes)));
            }
            Event::Saved(saved) if !saved.is_provisional => {
                let size = size_in_words(saved.bytes);
                say(format_args!("saved frame {} to {} ({size})", saved.frame, saved.path.display()));
            }
            Event::Failed { frame, message } => {
                capture_failed = true;
                say(format_args!("frame {frame} was not captured: {message}"));
            }
            Event::Notice(text) => say(text),
            Event::State(State::UsesGl) => say("the program uses OpenGL; to capture it, run this again with --gl"),
            Event::State(State::Ended(ending)) if ending.has_crash_dump => return Ok(Status::CrashDumped),
            Event::State(State::Ended(ending)) => {
                if options.crash_dump.is_some() && ending.why_nothing.is_none() {
                    let unwatched = if ending.watched.is_none() { "; it made no Vulkan device to watch" } else { "" };
                    say(format_args!("{ending}{unwatched}"));
                }
                let Some(why) = ending.why_nothing else { return Ok(Status::Done) };
                say(format_args!("nothing was captured: {why}"));
                let stopped_by_failure = capture_failed && ending.exit == Exit::Stopped;
                return Ok(if stopped_by_failure { Status::Failed } else { Status::NothingCaptured });
            }
            Event::Key(_) | Event::Frame(_) | Event::State(_) => {}
            Event::Capturing { .. } | Event::Saved(_) | Event::Withdrawn { .. } => {}
        }
    }
    anyhow::bail!("the link to the program broke")
}
