//! `framelight capture`.

mod arguments;
mod stalls;

pub use arguments::Arguments;

use super::console::{answer, say};
use super::os::{Order, Orders};
use super::progress::ProgressLine;
use super::{Status, remote};
use crate::byte_size::size_in_words;
use crate::remote::Address;
use anyhow::Context;
use framelight_launch::{Event, Exit, KeyState, Reason, Saved, Session, State};
use stalls::Stalls;

/// Shows the captures that are under way.
#[derive(Default)]
struct Saves {
    frames: Vec<u64>,
    line: ProgressLine,
}

impl Saves {
    fn note(&mut self, event: &Event) {
        match event {
            // The worst frames so far come and go for the whole run.
            Event::Capturing { frame, reasons } if reasons != &[Reason::Worst] => self.frames.push(*frame),
            Event::Saved(Saved { frame, .. }) | Event::Failed { frame, .. } | Event::Withdrawn { frame } => {
                self.frames.retain(|other| other != frame);
            }
            _ => return,
        }
        match self.frames.first() {
            Some(frame) => self.line.tell(&format!("Capturing and saving frame {frame}")),
            None => self.line.clear(),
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
    let (mut failures, mut saves) = (Vec::new(), Saves::default());
    while let Some(event) = session.wait() {
        stalls.note(&event);
        // There, the copy that follows has the line.
        if host.is_none() {
            saves.note(&event);
        }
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
                say(format_args!("frame {frame} was not captured: {message}"));
                failures.push(message);
            }
            Event::Notice(text) => say(text),
            Event::State(State::UsesGl) => say("the program uses OpenGL; to capture it, run this again with --gl"),
            Event::State(State::Ended(ending)) if ending.has_crash_dump => return Ok(Status::CrashDumped),
            Event::State(State::Ended(ending)) => {
                if options.crash_dump.is_some() && ending.why_nothing.is_none() {
                    let unwatched = if ending.watched.is_none() { "; it made no Vulkan device to watch" } else { "" };
                    say(format_args!("{ending}{unwatched}"));
                }
                let Some(why) = ending.why_nothing_beyond(&failures) else { return Ok(Status::Done) };
                say(format_args!("nothing was captured: {why}"));
                let stopped_by_failure = !failures.is_empty() && ending.exit == Exit::Stopped;
                return Ok(if stopped_by_failure { Status::Failed } else { Status::NothingCaptured });
            }
            Event::Key(_) | Event::Frame(_) | Event::State(_) => {}
            Event::Capturing { .. } | Event::Saved(_) | Event::Withdrawn { .. } => {}
        }
    }
    anyhow::bail!("the link to the program broke")
}
