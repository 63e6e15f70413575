//! Decides when a run is over, and stops one in steps.

use crate::Exit;
use crate::os::ProcessTree;
use std::time::{Duration, Instant};

/// How long a stop lets a capture that is under way finish.
const SAVE_GRACE: Duration = Duration::from_secs(20);
/// How long processes have between being asked to end and being killed.
const TERMINATE_GRACE: Duration = Duration::from_secs(3);
/// How long what a launcher script leaves behind has to start Vulkan. There is a limit, as it may be only a daemon.
const START_GRACE: Duration = Duration::from_secs(60);
/// The same, after a process has drawn: a game may restart itself.
const RESTART_GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub(super) struct Situation {
    pub connected: bool,
    pub saving: bool,
    pub with_layer: bool,
    pub has_drawn: bool,
    pub has_saved: bool,
}

#[derive(Clone, Copy)]
enum Stop {
    Wanted(Instant),
    Asked(Instant),
    Killing(Instant),
}

pub(super) struct Lifetime {
    pub tree: ProcessTree,
    pub root_exit: Option<Exit>,
    stop: Option<Stop>,
    /// Since when only unconnected survivors have been left.
    orphaned: Option<Instant>,
    told_of_survivors: bool,
}

impl Lifetime {
    pub fn new(tree: ProcessTree) -> Self {
        Self { tree, root_exit: None, stop: None, orphaned: None, told_of_survivors: false }
    }

    pub fn root_exited(&mut self, exit: Exit) {
        let signalled = matches!(self.stop, Some(Stop::Asked(_) | Stop::Killing(_)));
        self.root_exit = Some(if signalled { Exit::Stopped } else { exit });
    }

    pub fn stop(&mut self) {
        let now = Instant::now();
        self.stop = Some(if self.stop.is_some() { Stop::Killing(now) } else { Stop::Wanted(now) });
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.is_some()
    }

    /// Gives how the run ended, once it has. `waiting_for` is told, once, the survivors that keep it going.
    pub fn advance(&mut self, situation: Situation, waiting_for: impl FnOnce(String)) -> Option<Exit> {
        if let Some(stop) = self.stop {
            return self.advance_stop(stop, situation);
        }
        let exit = self.root_exit?;
        if situation.connected {
            self.orphaned = None;
            return None;
        }
        let survivors = self.tree.survivors();
        let grace = match situation {
            Situation { with_layer: false, .. } => Duration::MAX,
            Situation { has_saved: true, .. } => Duration::ZERO,
            Situation { has_drawn: true, .. } => RESTART_GRACE,
            _ => START_GRACE,
        };
        let waited = self.orphaned.get_or_insert_with(Instant::now).elapsed();
        if survivors.is_empty() || waited >= grace {
            return Some(exit);
        }
        if situation.with_layer && waited > RESTART_GRACE && !std::mem::replace(&mut self.told_of_survivors, true) {
            waiting_for(survivors.join(", "));
        }
        None
    }

    fn advance_stop(&mut self, stop: Stop, situation: Situation) -> Option<Exit> {
        let now = Instant::now();
        match stop {
            Stop::Wanted(since) if situation.saving && now - since < SAVE_GRACE => return None,
            Stop::Wanted(_) => {
                self.tree.terminate();
                self.stop = Some(Stop::Asked(now));
            }
            Stop::Asked(since) if now - since > TERMINATE_GRACE => self.stop = Some(Stop::Killing(now)),
            Stop::Asked(_) => {}
            // What outlives SIGKILL is stuck in the kernel, or is not ours to end.
            Stop::Killing(since) if now - since > TERMINATE_GRACE => return Some(Exit::Stopped),
            Stop::Killing(_) => self.tree.kill(),
        }
        self.root_exit.filter(|_| !situation.connected && self.tree.survivors().is_empty())
    }
}
