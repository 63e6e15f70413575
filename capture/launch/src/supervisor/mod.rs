//! The thread that owns a run. Everything that happens reaches it as an [`Input`], so it needs no lock.

mod crashes;
mod files;
mod lifetime;
mod peers;

use crate::dumper::Outcome;
use crate::ending::Record;
use crate::os::{KeyWatcher, ProcessTree, Stream};
use crate::server::Server;
use crate::session::Reporter;
use crate::{CaptureOptions, Destination, Event, Exit, Key, Reason, State};
use framelight_link::{Descriptor, FromProgram};
use lifetime::{Lifetime, Situation};
use peers::Peer;
use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(50);
const STALL: Duration = Duration::from_secs(5);

/// A connection's number, in order of arrival.
pub(crate) type PeerId = u64;

pub(crate) enum Input {
    Connected {
        peer: PeerId,
        pid: u32,
        stream: Stream,
    },
    /// A process of another user was turned away.
    Stranger,
    Message(PeerId, FromProgram, Option<Descriptor>),
    Dumper(PeerId, Outcome),
    Disconnected {
        peer: PeerId,
        garbled: bool,
    },
    /// The process that was launched has ended. Others may live on.
    Exited(Exit),
    Output(String),
    /// Whether more output may come.
    HasOutput(bool),
    KeyPressed(PeerId),
    KeyState(crate::KeyState),
    Capture(Reason),
    Options(CaptureOptions),
    Stop,
    /// The session was dropped.
    Abandoned,
}

pub(crate) struct Plan {
    pub options: CaptureOptions,
    pub environment: Vec<(String, String)>,
    pub key: Option<Key>,
    pub destination: Destination,
}

pub(crate) struct Supervisor {
    plan: Plan,
    record: Record,
    /// None without Framelight.
    server: Option<Server>,
    /// None for a listener.
    lifetime: Option<Lifetime>,
    inputs: Sender<Input>,
    reporter: Reporter,
    peers: BTreeMap<PeerId, Peer>,
    /// The process whose frames are reported, and which a request captures.
    drawing: Option<PeerId>,
    waiting_request: Option<Reason>,
    /// The processes that are watched for a crash, until their end has been judged.
    watched: BTreeMap<PeerId, crashes::Watched>,
    /// How often the user has changed the conditions.
    arming: u32,
    /// Longest first.
    worst: Vec<files::Worst>,
    /// Whether a capture has taken the name that the user gave.
    has_first_file: bool,
    /// Where it was saved, and that name.
    moved: Option<[std::path::PathBuf; 2]>,
    /// By display.
    key_watchers: HashMap<Option<String>, KeyWatcher>,
    key_state: Option<crate::KeyState>,
    state: Option<State>,
    obstacles_due: Option<Instant>,
    has_output: bool,
    ticks: u32,
}

impl Supervisor {
    pub fn new(
        plan: Plan,
        record: Record,
        server: Option<Server>,
        tree: Option<ProcessTree>,
        inputs: Sender<Input>,
        reporter: Reporter,
    ) -> Self {
        Self {
            obstacles_due: server.as_ref().map(|_| Instant::now() + STALL),
            plan,
            record,
            server,
            lifetime: tree.map(Lifetime::new),
            inputs,
            reporter,
            peers: BTreeMap::new(),
            drawing: None,
            waiting_request: None,
            watched: BTreeMap::new(),
            arming: 0,
            worst: Vec::new(),
            has_first_file: false,
            moved: None,
            key_watchers: HashMap::new(),
            key_state: None,
            state: None,
            has_output: false,
            ticks: 0,
        }
    }

    pub fn run(mut self, inputs: &Receiver<Input>) {
        let mut next_tick = Instant::now();
        loop {
            self.report_state();
            match inputs.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                Ok(Input::Abandoned) if self.lifetime.is_none() => return,
                Ok(input) => self.handle(input),
                Err(_) => {}
            }
            if Instant::now() < next_tick {
                continue;
            }
            next_tick = Instant::now() + TICK;
            self.judge_endings();
            self.peers.values_mut().for_each(Peer::look_at_threads);
            self.warn_of_obstacles();
            self.look_for_gl();
            if self.advance().is_none() {
                continue;
            }
            self.take_late_inputs(inputs);
            if let Some(exit) = self.advance() {
                self.confirm_worst();
                let ending = self.record.ending(exit, self.server.take().is_some());
                return self.reporter.send(Event::State(State::Ended(ending)));
            }
        }
    }

    /// A short program's last words, or its whole connection, may still be on their way. A process that it left behind
    /// may keep its output open for ever.
    fn take_late_inputs(&mut self, inputs: &Receiver<Input>) {
        let deadline = Instant::now() + 20 * TICK;
        while Instant::now() < deadline {
            match inputs.recv_timeout(TICK) {
                Ok(input) => self.handle(input),
                Err(_) if self.has_output => {}
                Err(_) => return,
            }
        }
    }

    /// Often at first, as the program may be a short one.
    fn look_for_gl(&mut self) {
        self.ticks += 1;
        let Record { used_vulkan, is_on_zink, gl, .. } = &mut self.record;
        let is_open = self.server.is_some() && !*used_vulkan && !*is_on_zink && !gl.is_sure();
        if let Some(run) =
            self.lifetime.as_mut().filter(|_| is_open && (self.ticks < 40 || self.ticks.is_multiple_of(10)))
        {
            run.tree.mapped_files().for_each(|mapped| gl.note(&mapped));
        }
    }

    /// Gives how the run ended, once it has.
    fn advance(&mut self) -> Option<Exit> {
        let situation = Situation {
            connected: !self.peers.is_empty() || !self.watched.is_empty(),
            saving: self.peers.values().any(Peer::is_capturing),
            with_layer: self.server.is_some(),
            has_drawn: self.record.last_frame.is_some(),
            has_saved: self.record.saved > 0,
        };
        let program = &self.record.program;
        self.lifetime.as_mut()?.advance(situation, |survivors| {
            let notice = format!("{program} has ended; waiting for what it started ({survivors}) to use Vulkan");
            self.reporter.send(Event::Notice(notice));
        })
    }

    fn handle(&mut self, input: Input) {
        match input {
            Input::Connected { peer, pid, stream } => self.connect(peer, pid, stream),
            Input::Stranger => self
                .notice("a process of another user was turned away; to capture it, run Framelight as that user".into()),
            Input::Message(id, message, descriptor) => self.receive(id, message, descriptor),
            Input::Dumper(id, outcome) => self.take_outcome(id, outcome),
            Input::Disconnected { peer, garbled } => self.disconnect(peer, garbled),
            Input::Exited(exit) => self.lifetime.iter_mut().for_each(|lifetime| lifetime.root_exited(exit)),
            Input::Output(line) => self.reporter.send(Event::Output(line)),
            Input::HasOutput(has_output) => self.has_output = has_output,
            Input::KeyPressed(id) => self.request_capture(Some(id), Reason::Key),
            Input::KeyState(state) => self.report_key(state),
            Input::Capture(reason) => self.request_capture(self.drawing, reason),
            Input::Options(options) => self.set_options(options),
            Input::Stop => self.lifetime.iter_mut().for_each(Lifetime::stop),
            Input::Abandoned => {}
        }
    }

    fn report_key(&mut self, state: crate::KeyState) {
        if self.key_state.as_ref() != Some(&state) {
            self.key_state = Some(state.clone());
            self.reporter.send(Event::Key(state));
        }
    }

    fn report_state(&mut self) {
        let newest = || self.peers.values().rfind(|peer| peer.program.is_some());
        let shown = self.drawing.and_then(|id| self.peers.get(&id)).or_else(newest);
        let state = match shown {
            _ if self.lifetime.as_ref().is_some_and(Lifetime::is_stopping) => State::Stopping,
            _ if self.server.is_none() => State::Bare,
            // Between a program's last message and its end, there is nothing new to say.
            None if self.lifetime.is_some() && self.record.last_frame.is_some() => return,
            None if self.record.needs_gl() && self.record.gl.is_sure() => State::UsesGl,
            None => State::NoVulkan,
            Some(peer) => {
                let program = peer.program.clone().unwrap_or_default();
                if peer.last_progress.elapsed() > STALL {
                    State::Stalled { program, last_frame: peer.last_frame, threads: peer.threads.reports.clone() }
                } else {
                    State::Connected { program, pid: peer.pid, gpu: peer.gpu.clone() }
                }
            }
        };
        if self.state.as_ref() != Some(&state) {
            self.state = Some(state.clone());
            self.reporter.send(Event::State(state));
        }
    }
}
