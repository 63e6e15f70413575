//! The handle by which the GUI and the command line follow and steer a run.

use crate::ending::Record;
use crate::program::Program;
use crate::server::{self, Server};
use crate::supervisor::{Input, Plan, Supervisor};
use crate::{
    CaptureOptions, Destination, Error, Event, Key, Launch, Obstacle, Reason, Streams, environment, folders, os, output,
};
use framelight_link as link;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

/// Beyond this many unread events, frames and output are dropped.
const LONGEST_BACKLOG: usize = 100_000;

/// A running program, or a listener. Dropping it leaves the program running, and lets a stop finish.
pub struct Session {
    controls: Controls,
    events: Receiver<Event>,
    backlog: Arc<AtomicUsize>,
}

/// Steers a session from any thread.
#[derive(Clone)]
pub struct Controls(Sender<Input>);

/// What [`Controls`] tell a session.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    Capture(Reason),
    Stop,
    Options(CaptureOptions),
}

/// The sending end of a session's events.
pub struct Reporter {
    events: Sender<Event>,
    backlog: Arc<AtomicUsize>,
    wake: Box<dyn Fn() + Send>,
}

impl Session {
    /// Starts the program. `wake` is called, on another thread, after each event.
    pub fn start(launch: &Launch, wake: impl Fn() + Send + 'static) -> Result<Self, Error> {
        let program = Program::find(launch)?;
        let mut command = program.command();
        let (inputs, received) = mpsc::channel();
        let mark = os::unique_name();
        let mut destination = launch.destination.clone();
        let mut server = None;
        command.env_remove(link::DISABLE_VARIABLE).env_remove(link::ENABLE_VARIABLE).env_remove(link::SOCKET_VARIABLE);
        if let Some(layer) = launch.layer {
            destination = destination.prepare()?;
            let listening =
                server.insert(Server::start(folders::runtime().join(format!("{mark}.sock")), inputs.clone())?);
            let renderdoc_api = launch.capture.renderdoc_api && !program.uses_wine();
            let options = CaptureOptions { renderdoc_api, ..launch.capture.clone() };
            command.envs(environment::with_layer(layer, listening.path(), &options, launch.variables())?);
        } else {
            command.envs(environment::without_layer(launch.variables()));
        }
        let terminal = match launch.streams {
            Streams::Captured => Some(os::capture_streams(&mut command).map_err(|cause| program.start_error(cause))?),
            Streams::Inherited => None,
        };
        let record = Record {
            program: launch.name(),
            obstacles: [program.obstacles(), Obstacle::of_environment(launch.variables())].concat(),
            is_on_zink: launch.capture.gl,
            wanted_frame: launch.capture.frame,
            conditions: launch.capture.conditions,
            watches_for_crash: launch.capture.crash_dump.is_some(),
            ..Record::default()
        };
        let exits = inputs.clone();
        let tree = os::ProcessTree::start(command, &mark, move |exit| _ = exits.send(Input::Exited(exit)))
            .map_err(|cause| program.start_error(cause))?;
        if let Some(terminal) = terminal {
            let lines = inputs.clone();
            let _ = lines.send(Input::HasOutput(true));
            thread::spawn(move || {
                output::read_lines(terminal, |line| _ = lines.send(Input::Output(line)));
                let _ = lines.send(Input::HasOutput(false));
            });
        }
        let plan = Plan {
            options: launch.capture.clone(),
            environment: launch.environment.clone(),
            key: launch.key.clone(),
            destination,
        };
        Ok(Self::supervise(plan, record, server, Some(tree), (inputs, received), Box::new(wake)))
    }

    /// Waits for programs started with [`crate::environment`], and saves their captures in `folder`.
    /// It never ends, and never stops a program.
    pub fn listen(
        options: CaptureOptions,
        key: Option<Key>,
        folder: PathBuf,
        wake: impl Fn() + Send + 'static,
    ) -> Result<Self, Error> {
        Self::listen_at(server::well_known_socket(), options, key, folder, Box::new(wake))
    }

    /// A session whose run is somewhere else. The caller reports its events and passes on its orders, which end
    /// when it is dropped.
    pub fn relayed(wake: impl Fn() + Send + 'static) -> (Self, Reporter, impl Iterator<Item = Order> + Send + 'static) {
        let ((inputs, received), (sender, events)) = (mpsc::channel(), mpsc::channel());
        let backlog = Arc::new(AtomicUsize::new(0));
        let reporter = Reporter { events: sender, backlog: backlog.clone(), wake: Box::new(wake) };
        let orders = received.into_iter().map_while(|input| match input {
            Input::Capture(reason) => Some(Order::Capture(reason)),
            Input::Stop => Some(Order::Stop),
            Input::Options(options) => Some(Order::Options(options)),
            _ => None,
        });
        (Self { controls: Controls(inputs), events, backlog }, reporter, orders)
    }

    fn listen_at(
        socket: PathBuf,
        options: CaptureOptions,
        key: Option<Key>,
        folder: PathBuf,
        wake: Box<dyn Fn() + Send>,
    ) -> Result<Self, Error> {
        let (inputs, received) = mpsc::channel();
        let destination = Destination::Folder(folder).prepare()?;
        let server = Server::start(socket, inputs.clone())?;
        let plan = Plan { options, environment: Vec::new(), key, destination };
        Ok(Self::supervise(plan, Record::default(), Some(server), None, (inputs, received), wake))
    }

    fn supervise(
        plan: Plan,
        record: Record,
        server: Option<Server>,
        tree: Option<os::ProcessTree>,
        (inputs, received): (Sender<Input>, Receiver<Input>),
        wake: Box<dyn Fn() + Send>,
    ) -> Self {
        let (sender, events) = mpsc::channel();
        let backlog = Arc::new(AtomicUsize::new(0));
        let reporter = Reporter { events: sender, backlog: backlog.clone(), wake };
        let supervisor = Supervisor::new(plan, record, server, tree, inputs.clone(), reporter);
        thread::spawn(move || supervisor.run(&received));
        Self { controls: Controls(inputs), events, backlog }
    }

    /// The next event, if one is waiting.
    pub fn poll(&self) -> Option<Event> {
        self.taken(self.events.try_recv().ok())
    }

    /// Blocks for the next event. None follows the last.
    pub fn wait(&self) -> Option<Event> {
        self.taken(self.events.recv().ok())
    }

    pub fn controls(&self) -> &Controls {
        &self.controls
    }

    fn taken(&self, event: Option<Event>) -> Option<Event> {
        event.inspect(|_| _ = self.backlog.fetch_sub(1, Ordering::Relaxed))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.controls.0.send(Input::Abandoned);
    }
}

impl Controls {
    /// Captures the next frame of the process that draws. Before any does, the request waits.
    pub fn capture(&self, reason: Reason) {
        _ = self.0.send(Input::Capture(reason));
    }

    /// Ends every process of the run: lets a save finish, asks, and after three seconds kills.
    /// A second call does not wait.
    pub fn stop(&self) {
        _ = self.0.send(Input::Stop);
    }

    /// Replaces the options, in the processes that are connected too.
    pub fn set_options(&self, options: CaptureOptions) {
        _ = self.0.send(Input::Options(options));
    }
}

impl Reporter {
    pub fn send(&self, event: Event) {
        let expendable = matches!(event, Event::Frame(_) | Event::Output(_));
        if expendable && self.backlog.load(Ordering::Relaxed) > LONGEST_BACKLOG {
            return;
        }
        self.backlog.fetch_add(1, Ordering::Relaxed);
        if self.events.send(event).is_ok() {
            (self.wake)();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{KeyState, State};
    use link::{FromProgram, ToProgram};
    use std::time::Duration;

    #[test]
    fn a_listener_serves_a_program_started_elsewhere() {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("sockets/listen");
        let listen = || {
            let (options, key) = (CaptureOptions::default(), Some(Key::default()));
            Session::listen_at(socket.clone(), options, key, folder.path().into(), Box::new(|| {}))
        };
        let session = listen().unwrap();
        assert!(matches!(listen(), Err(Error::AlreadyListening)));
        let next = || session.events.recv_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!(next(), Event::State(State::NoVulkan));

        let program = os::Stream::connect(&socket).unwrap();
        program.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let say = |message: FromProgram| link::send(&mut &program, &message).unwrap();
        let hear = || link::receive::<ToProgram>(&mut &program).unwrap();
        say(FromProgram::Hello { pid: 1, program: "/opt/game.x86_64".into() });
        let output = folder.path().join("game.x86_64.flcap");
        assert!(matches!(hear(), ToProgram::Settings(settings) if settings.output == output));
        assert!(matches!(next(), Event::State(State::Connected { pid, .. }) if pid == std::process::id()));

        say(FromProgram::Window(link::Window::Wayland));
        assert!(matches!(next(), Event::Key(KeyState::Unavailable(why)) if why.contains("Wayland")));

        // A request that comes before any frame is held until there is one.
        session.controls().capture(Reason::Button);
        assert!(matches!(next(), Event::Notice(_)));
        say(FromProgram::Frame(link::Frame::default()));
        assert_eq!(hear(), ToProgram::Capture(Reason::Button));
        assert!(matches!(next(), Event::Frame(_)));

        say(FromProgram::Capturing { frame: 1, reasons: vec![Reason::Button], duration_ms: None });
        drop(program);
        assert_eq!(next(), Event::Capturing { frame: 1, reasons: vec![Reason::Button] });
        assert!(matches!(next(), Event::Failed { frame: 1, .. }));
        assert_eq!(next(), Event::State(State::NoVulkan));
    }
}
