//! The flags of `framelight capture`, and the launch that they stand for.

use crate::cli::remote::HostChoice;
use crate::cli::words;
use crate::typed::Unit;
use framelight_launch::{
    CaptureOptions, Conditions, CrashOptions, Destination, FrameEnd, HostWriteMethod, Key, Launch, Streams,
    parse_frame_end,
};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "The capture key in the program's window, SIGUSR1 to framelight and the program's own request each take a capture too."
)]
pub struct Arguments {
    /// The first capture's file; later ones go beside it as NAME-fN.flcap
    #[arg(short, long, value_name = "FILE", value_parser = words::path())]
    pub(super) output: PathBuf,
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
    #[arg(long, value_name = "FILE", value_parser = words::text_output())]
    pub(super) report: Option<PathBuf>,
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
    pub(super) host: HostChoice,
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
    pub(super) fn into_launch(self) -> Launch {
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
