//! The processes that are watched for a crash, and what their ends mean.

use super::{Input, PeerId, Supervisor};
use crate::dumper::{self, Order, Outcome};
use crate::os::{ExitWatch, SIGINT};
use crate::{Event, Exit};
use framelight_link::{Board, Descriptor, ThreadTable};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

/// A process closes its link a moment before it ends. One that is still there after this has become another program.
const DYING: Duration = Duration::from_secs(2);

pub(super) struct Watched {
    program: String,
    pid: u32,
    exit: ExitWatch,
    threads: Option<Arc<ThreadTable>>,
    /// None once its end has been judged.
    dumper: Option<Sender<Order>>,
    disconnected: Option<Instant>,
    last_dump: Option<PathBuf>,
}

impl Watched {
    /// How it crashed, if that is what this end means. With no `exit`, the system no longer knows.
    fn crash(&self, exit: Option<Exit>) -> Option<String> {
        let (program, has_called_exit) = (&self.program, self.threads.as_ref().is_none_or(|it| it.has_called_exit()));
        match exit {
            Some(Exit::Signal(SIGINT) | Exit::Stopped | Exit::Status(0)) => None,
            Some(exit @ Exit::Signal(_)) => Some(format!("{program} {exit}.")),
            _ if has_called_exit => None,
            Some(exit) => Some(format!("{program} {exit} from a handler of signals, or by _exit as those do.")),
            None => Some(format!("{program} ended without calling exit. This system does not say by which signal.")),
        }
    }
}

impl Supervisor {
    pub(super) fn watch_for_crash(&mut self, id: PeerId, descriptor: Option<Descriptor>) {
        let Some((peer, descriptor)) = self.peers.get(&id).zip(descriptor) else { return };
        let board = match Board::open(descriptor) {
            Ok(board) => board,
            Err(error) => return self.notice(format!("a crash will leave no dump: {error}")),
        };
        let watched = self.watched.entry(id).or_insert_with(|| {
            let (program, threads) = (peer.program.clone().unwrap_or_default(), peer.threads.table.clone());
            let (base, inputs) = (self.plan.destination.base_for(&program), self.inputs.clone());
            let dumper = Some(dumper::start(base, threads.clone(), move |it| _ = inputs.send(Input::Dumper(id, it))));
            let (pid, exit) = (peer.pid, ExitWatch::new(peer.pid));
            Watched { program, pid, exit, threads, dumper, disconnected: None, last_dump: None }
        });
        watched.dumper.iter().zip([board]).for_each(|(dumper, board)| _ = dumper.send(Order::Watch(board)));
    }

    pub(super) fn note_disconnection(&mut self, id: PeerId) {
        self.watched.get_mut(&id).into_iter().for_each(|watched| watched.disconnected = Some(Instant::now()));
        self.judge_endings();
    }

    pub(super) fn judge_endings(&mut self) {
        let is_stopping = self.lifetime.as_ref().is_some_and(|lifetime| lifetime.is_stopping());
        for watched in self.watched.values_mut().filter(|watched| watched.dumper.is_some()) {
            let Some(since) = watched.disconnected.map(|time| time.elapsed()) else { continue };
            let root = self.lifetime.as_ref().filter(|lifetime| lifetime.tree.root == watched.pid);
            let is_there = watched.exit.is_there();
            let crash = match root.and_then(|root| root.root_exit).or_else(|| watched.exit.exit()) {
                _ if is_stopping => None,
                None if since < DYING && (is_there || root.is_some()) => continue,
                None if is_there => None,
                exit => watched.crash(exit),
            };
            watched.dumper.take().into_iter().for_each(|dumper| _ = dumper.send(Order::End(crash.clone())));
        }
    }

    fn stop_after_crash(&mut self) {
        let stops = self.plan.options.stop;
        self.lifetime.iter_mut().filter(|run| stops && !run.is_stopping()).for_each(|run| run.stop());
    }

    pub(super) fn take_outcome(&mut self, id: PeerId, outcome: Outcome) {
        match outcome {
            Outcome::Dumped { mut saved, replaces } => {
                let last = self.watched.get(&id).and_then(|watched| watched.last_dump.clone()).filter(|_| replaces);
                match last.filter(|last| !has_bookmarks(last) && std::fs::rename(&saved.path, last).is_ok()) {
                    Some(last) => saved.path = last,
                    None => {
                        self.move_if_first(&mut saved);
                        self.record.saved += 1;
                    }
                }
                self.watched.get_mut(&id).into_iter().for_each(|it| it.last_dump = Some(saved.path.clone()));
                self.record.has_crash_dump = true;
                crate::trust::remember(&saved.path);
                self.reporter.send(Event::Saved(saved));
                self.stop_after_crash();
            }
            Outcome::Failed(why) => {
                self.failed(
                    self.record.last_frame.map_or(0, |last| last + 1),
                    format!("no crash dump was written: {why}"),
                );
                self.stop_after_crash();
            }
            Outcome::Done(tally) => {
                self.watched.remove(&id);
                *self.record.watched.get_or_insert_default() += tally;
            }
        }
    }
}

/// Someone has written in it, so it must not be replaced.
fn has_bookmarks(dump: &std::path::Path) -> bool {
    framelight_file::Reader::open(dump).is_ok_and(|file| file.has_section(framelight_file::BOOKMARKS_SECTION))
}
