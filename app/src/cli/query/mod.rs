//! The questions that can be asked of a capture. Each has a module with its flags, its JSON and its table.

mod answer;
mod as_ran;
mod bookmarks;
mod buffer;
mod compare;
mod crash;
mod debug;
mod diff;
mod editable;
mod events;
mod explain;
mod export;
mod frames;
mod hints;
mod history;
mod image;
mod info;
mod inputs;
mod inspect;
mod mesh;
mod place;
mod resources;
mod shaders;
mod sites;
mod stack;
mod symbols;
mod timeline;
mod validate;
mod verify;
mod visibility;

use super::edits::Edits;
use super::open::OpenCapture;
use super::remote::HostChoice;
use super::{Status, console};
use answer::Answer;
pub use answer::Format;
use place::{FrameChoice, Moment, Part};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Query {
    /// Say what a capture holds and where it came from
    Info(Common),
    /// Say which command a crash dump suspects, where it was issued and what it had bound
    Crash(With<crash::Arguments>),
    /// List a frame's events in the order in which they ran
    Events(With<events::Arguments>),
    /// Show one call with its arguments, the state that it ran with, and its call stack
    Inspect(With<inspect::Arguments>),
    /// Group a frame's events by the line of the program that made them, with their GPU time
    Sites(With<sites::Arguments>),
    /// Say which of the stacks' names were found and why others were not, or save them into the capture
    Symbols(With<symbols::Arguments>),
    /// List the bookmarks and notes that are kept in a capture, or add or remove one
    Bookmarks(With<bookmarks::Arguments>),
    /// List the objects, or show one
    Resources(With<resources::Arguments>),
    /// Show how an object was created, its memory, and the events that use it
    Resource(resources::One),
    /// Show what differs between two draws, or two dispatches
    Compare(With<compare::Arguments>),
    /// Say why a draw is invisible, or how many pixels show it
    Visibility(With<visibility::Arguments>),
    /// Write an image or a buffer, as it is after an event, to a file; or with neither, a trace of the timelines
    Export(With<export::Arguments>),
    /// Give an image's least and greatest values, histogram, NaNs and infinities, one pixel, or an overlay's counts
    Image(With<image::Arguments>),
    /// Show a buffer in hexadecimal, by the layout that an event reads it with, or by a struct
    Buffer(With<buffer::Arguments>),
    /// Replay the capture and compare it with what the program produced
    Verify(Common),
    /// Find missing barriers and invalid calls, with the Khronos validation layer
    Validate(With<validate::Arguments>),
    /// List the clears, copies and draws that touched a pixel
    History(With<history::Arguments>),
    /// List a draw's vertices before or after a shader, or write them as OBJ or CSV
    Mesh(With<mesh::Arguments>),
    /// Show what differs between two frames, or two captures, with the likeliest cause first
    Diff(With<diff::Arguments>),
    /// Score how unlike its neighbours each frame looks, and name the odd one
    Frames(Common),
    /// List a frame's shaders, or print one's source
    Shaders(With<shaders::Arguments>),
    /// Run one invocation of a shader, show its variables at breakpoints, and compare its outputs with the replay's
    Debug(With<Box<debug::Arguments>>),
    /// List the state and the values of a draw or a dispatch that --set can change
    Editable(With<editable::Arguments>),
    /// Say why a frame took longer than another, largest cause first
    Explain(explain::Arguments),
    /// Measure the GPU time and the counters of each draw, dispatch and copy
    Timeline(With<timeline::Arguments>),
    /// Look for wasted fill rate, missing mipmaps, overdraw and redundant binds
    Hints(With<FrameChoice>),
}

#[derive(clap::Args)]
pub struct Common {
    /// The capture
    file: PathBuf,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    /// The GPU that replays: its number, name or a part of that [default: the one that the program ran on]
    #[arg(long, value_name = "GPU")]
    gpu: Option<String>,
    #[command(flatten)]
    host: HostChoice,
    #[command(flatten)]
    edits: Edits,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct With<T: clap::Args> {
    #[command(flatten)]
    own: T,
    #[command(flatten)]
    common: Common,
}

impl Query {
    /// Opens the file, prints the answer, and gives the exit status.
    pub fn run_once(&self) -> anyhow::Result<Status> {
        let common = self.common();
        let format = if common.json { Format::Json } else { Format::Text };
        let mut capture = OpenCapture::new(&common.file, common.gpu.clone(), &common.host)?;
        let answer = self.run(&mut capture, format)?;
        console::answer(answer.text)?;
        Ok(answer.status)
    }

    pub fn run(&self, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
        capture.replay_on(self.common().gpu.as_ref());
        self.common().edits.apply(capture)?;
        match self {
            Self::Editable(with) => editable::run(&with.own, capture, format),
            Self::Info(_) => info::run(capture, format),
            Self::Crash(with) => crash::run(&with.own, capture, format),
            Self::Events(with) => events::run(&with.own, capture, format),
            Self::Inspect(with) => inspect::run(&with.own, capture, format),
            Self::Sites(with) => sites::run(&with.own, capture, format),
            Self::Symbols(with) => symbols::run(&with.own, capture, format),
            Self::Bookmarks(with) => bookmarks::run(&with.own, capture, format),
            Self::Resources(with) => resources::run(&with.own, capture, format),
            Self::Resource(one) => resources::run_one(one, capture, format),
            Self::Visibility(with) => visibility::run(&with.own, capture, format),
            Self::Compare(with) => compare::run(&with.own, capture, format),
            Self::Export(with) => export::run(&with.own, capture, format),
            Self::Image(with) => image::run(&with.own, capture, format),
            Self::Explain(arguments) => explain::run(arguments, capture, format),
            Self::Buffer(with) => buffer::run(&with.own, capture, format),
            Self::Validate(with) => validate::run(&with.own, capture, format),
            Self::Verify(_) => verify::run(capture, format),
            Self::History(with) => history::run(&with.own, capture, format),
            Self::Mesh(with) => mesh::run(&with.own, capture, format),
            Self::Diff(with) => diff::run(&with.own, capture, format),
            Self::Frames(_) => frames::run(capture, format),
            Self::Shaders(with) => shaders::run(&with.own, capture, format),
            Self::Debug(with) => debug::run(&with.own, capture, format),
            Self::Hints(with) => hints::run(&with.own, capture, format),
            Self::Timeline(with) => timeline::run(&with.own, capture, format),
        }
    }

    fn common(&self) -> &Common {
        match self {
            Self::Info(common)
            | Self::Frames(common)
            | Self::Crash(With { common, .. })
            | Self::Editable(With { common, .. })
            | Self::Diff(With { common, .. })
            | Self::Explain(explain::Arguments { common, .. })
            | Self::Buffer(With { common, .. })
            | Self::Verify(common)
            | Self::Validate(With { common, .. })
            | Self::Events(With { common, .. })
            | Self::Inspect(With { common, .. })
            | Self::Sites(With { common, .. })
            | Self::Symbols(With { common, .. })
            | Self::Bookmarks(With { common, .. })
            | Self::Resources(With { common, .. })
            | Self::Resource(resources::One { common, .. })
            | Self::Visibility(With { common, .. })
            | Self::Compare(With { common, .. })
            | Self::Export(With { common, .. })
            | Self::Image(With { common, .. })
            | Self::Hints(With { common, .. })
            | Self::History(With { common, .. })
            | Self::Debug(With { common, .. })
            | Self::Mesh(With { common, .. })
            | Self::Shaders(With { common, .. })
            | Self::Timeline(With { common, .. }) => common,
        }
    }
}

fn label_path(labels: &[String]) -> String {
    labels.join(" / ")
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
