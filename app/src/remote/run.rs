//! A program that runs on another machine, as a [`Session`] on this one. Its captures are saved there, and the events
//! name them by their addresses, or by their copies here.

use super::link::Watch;
use super::wire::{Order, Plan, Reply};
use super::{Error, Host, Link, Target};
use framelight_launch::{self as launch, Ending, Event, Exit, Reporter, Saved, Session, State};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

/// The first asks, the second kills, and this one no longer waits for the other machine.
const LAST_STOP: usize = 3;

type Progress = dyn FnMut(Option<(&str, f32)>) + Send;

/// Has each capture copied here as soon as it is saved.
pub struct Copies {
    /// For the first. Later ones go beside it as `NAME-fN.flcap`.
    pub file: PathBuf,
    pub progress: Box<Progress>,
}

struct Run {
    host: Host,
    reporter: Reporter,
    copies: Option<Copies>,
    /// By their paths there.
    copied: HashMap<PathBuf, PathBuf>,
    saved: Vec<PathBuf>,
    has_started: bool,
}

/// Nothing here blocks: a failure to connect comes as the session's end.
pub fn start(
    host: Host,
    plan: Plan,
    with_layer: bool,
    copies: Option<Copies>,
    wake: impl Fn() + Send + 'static,
) -> Session {
    let (session, reporter, orders) = Session::relayed(wake);
    let (stops, (pass_on, waiting)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel());
    let counted = stops.clone();
    thread::spawn(move || {
        for order in orders {
            counted.fetch_add(matches!(order, launch::Order::Stop).into(), Ordering::Relaxed);
            _ = pass_on.send(Order::Steer(order));
        }
        counted.store(LAST_STOP, Ordering::Relaxed);
    });
    thread::spawn(move || {
        let program = match &plan {
            Plan::Profile(profile) => Path::new(&profile.program).file_name().unwrap_or_default().display().to_string(),
            Plan::Command { launch, .. } => launch.name(),
        };
        let order = Order::Launch { plan: Box::new(plan), with_layer, sends_files: copies.is_some() };
        let mut run = Run { host, reporter, copies, copied: HashMap::new(), saved: Vec::new(), has_started: false };
        let stops = || stops.load(Ordering::Relaxed);
        let ending = Link::connect(&run.host, &mut |_, _| stops() == 0).and_then(|mut link| {
            link.send(&order)?;
            let orders = link.orders();
            thread::spawn(move || waiting.iter().try_for_each(|order| orders.send(&order)));
            run.follow(&mut link, &mut |_, _| stops() < LAST_STOP)
        });
        run.reporter.send(Event::State(State::Ended(ending.unwrap_or_else(|error| run.cut_short(program, &error)))));
    });
    session
}

/// The captures that are there to stay as of this event.
pub(super) fn finished_files(event: &mut Event) -> Vec<&mut Saved> {
    match event {
        Event::Saved(saved) if !saved.is_provisional => vec![saved],
        Event::Worst(frames) => frames.iter_mut().map(|(saved, _)| saved).filter(|it| it.is_provisional).collect(),
        _ => Vec::new(),
    }
}

impl Run {
    fn follow(&mut self, link: &mut Link, watch: Watch) -> Result<Ending, Error> {
        loop {
            let Reply::Event(mut event) = link.receive(|| watch("", None))? else { continue };
            self.has_started = true;
            for saved in finished_files(&mut event) {
                self.saved.push(self.host.address(&saved.path));
                self.copy(link, saved, watch)?;
            }
            let rename = |saved: &mut Saved| {
                saved.path = self.copied.get(&saved.path).cloned().unwrap_or_else(|| self.host.address(&saved.path));
            };
            match &mut event {
                Event::State(State::Ended(ending)) => return Ok(ending.clone()),
                Event::Saved(saved) => rename(saved),
                Event::Worst(frames) => frames.iter_mut().for_each(|(saved, _)| rename(saved)),
                _ => {}
            }
            self.reporter.send(event);
        }
    }

    fn copy(&mut self, link: &mut Link, saved: &Saved, watch: Watch) -> Result<(), Error> {
        let Some(Copies { file, progress }) = &mut self.copies else { return Ok(()) };
        let target = match self.copied.get(&saved.path) {
            // A later dump of one crash replaces the first.
            Some(earlier) => Target::file(earlier),
            None if self.copied.is_empty() => Target::file(file),
            None => Target::Beside {
                folder: file.parent().unwrap_or(file).into(),
                name: format!("{}-f{}.flcap", file.file_stem().unwrap_or_default().display(), saved.frame).into(),
            },
        };
        let there = self.host.address(&saved.path);
        self.reporter.send(Event::Notice(format!("frame {} is saved in {}", saved.frame, there.display())));
        let copied = link.take_file(&saved.path, &target, &mut |doing, fraction| {
            progress(fraction.map(|fraction| (doing, fraction)));
            watch(doing, fraction)
        });
        progress(None);
        match copied {
            Ok(copied) => _ = self.copied.insert(saved.path.clone(), copied.path),
            Err(error @ (Error::File(_) | Error::There { .. })) => self.reporter.send(Event::Notice(error.to_string())),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn cut_short(&self, program: String, error: &Error) -> Ending {
        let host = &self.host;
        let mut why = match error {
            Error::Cancelled => format!("{host} is no longer waited for"),
            _ => error.to_string(),
        };
        if self.has_started {
            why += &format!(
                ". A save under way finishes there, and {program} is stopped once what was planned is captured. "
            );
            self.saved.iter().for_each(|path| why += &format!("Safe there: {}. ", path.display()));
            why += &format!("`framelight captures --host {host}` lists the captures folder there.");
        }
        let exit = if self.has_started { Exit::OutOfReach } else { Exit::NotStarted };
        let saved = self.saved.len();
        Ending {
            program,
            exit,
            saved,
            has_crash_dump: false,
            watched: None,
            why_nothing: Some(why),
            failed: true,
            needs_gl: false,
        }
    }
}
