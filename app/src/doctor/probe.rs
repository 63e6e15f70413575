//! The child processes that use Vulkan for the doctor.

use super::report::Text;
use framelight_launch::{CaptureOptions, Destination, Ending, Event, Exit, Launch, Session, State, Streams};
use framelight_protocol::{Client, Error, Info, Request, Response, Survey, Update, Verification};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

/// A GPU that is asleep, or a shader cache that is cold, takes seconds.
pub const TIME_LIMIT: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(5);
/// How much of what a failed trial printed is kept.
const LAST_LINES: usize = 4;

/// Variables added to Framelight's own. Of two with one name, the later holds.
pub type Environment = Vec<(String, String)>;

#[derive(Clone)]
pub struct Probe {
    /// The `framelight` binary.
    pub executable: PathBuf,
    /// For each child.
    pub limit: Duration,
}

#[derive(Clone, Debug)]
pub enum Fault {
    Hung(Duration),
    Failed(Error),
}

/// A worker whose every answer has a time limit.
pub struct Worker {
    client: Client,
    limit: Duration,
}

impl Fault {
    /// What became of `subject`, with no full stop.
    pub fn clause(&self, subject: &str) -> Text {
        match self {
            Self::Hung(limit) => format!("{subject} hung, and was ended after {} s", limit.as_secs_f64()).into(),
            Self::Failed(Error::WorkerDied { how, last_words }) => {
                Text::from(format!("{subject} crashed with {}", how.replace(':', ""))).with_detail(last_words)
            }
            Self::Failed(error) => Text::from(format!("{subject} failed")).with_detail(&error.to_string()),
        }
    }

    pub fn of(&self, subject: &str) -> Text {
        self.clause(subject).then(".".into())
    }
}

impl Worker {
    pub fn ask<T: TryFrom<Response, Error = Error>>(&mut self, request: Request) -> Result<T, Fault> {
        let (ticket, started) = (self.client.enqueue(request), Instant::now());
        while started.elapsed() < self.limit {
            for update in self.client.poll() {
                match update {
                    Update::Done(done, result) if done == ticket => {
                        return result.and_then(T::try_from).map_err(Fault::Failed);
                    }
                    _ => {}
                }
            }
            thread::sleep(PAUSE);
        }
        Err(Fault::Hung(self.limit))
    }
}

impl Probe {
    /// An empty `gpu` makes no choice, and `None` leaves it to the environment.
    pub(super) fn worker(&self, environment: &[(String, String)], gpu: Option<&str>) -> Worker {
        let mut command = Command::new(&self.executable);
        command.arg("worker").envs(environment.iter().cloned());
        let mut client = Client::with_command(command).quiet().with_patience(Duration::ZERO);
        client.replay_on(gpu);
        Worker { client, limit: self.limit }
    }

    /// The names of the GPUs that a program with these variables finds, or why there are none.
    pub fn gpu_names(&self, environment: &[(String, String)]) -> Result<Vec<String>, String> {
        let survey = self.survey(environment, "", None);
        let survey = survey.map_err(|fault| fault.of("Listing them").shown_to(super::Audience::Anyone).to_owned())?;
        let names: Vec<_> = survey.gpus.into_iter().map(|gpu| gpu.name).collect();
        if names.is_empty() { Err("There is no GPU.".into()) } else { Ok(names) }
    }

    pub(super) fn survey(
        &self,
        environment: &[(String, String)],
        gpu: &str,
        library: Option<&str>,
    ) -> Result<Survey, Fault> {
        self.worker(environment, Some(gpu)).ask(Request::Survey { library: library.map(Into::into) })
    }

    /// Captures a frame of the sample on this GPU, replays it there, and compares the two.
    pub(super) fn try_capture(&self, environment: &Environment, gpu: &str) -> Result<(), Text> {
        let folder = framelight_launch::folders::temporary()
            .map_err(|cause| Text::from("no folder could be made in TMPDIR").with_detail(&cause.to_string()))?;
        let path = folder.path().join("trial.flcap");
        self.capture(environment, gpu, &path)?;
        let mut worker = self.worker(environment, Some(gpu));
        let info: Info =
            worker.ask(Request::Open { path: path.into() }).map_err(|fault| fault.clause("opening the capture"))?;
        if info.summary.system.gpu != gpu {
            return Err(format!("the test program ran on {} instead", info.summary.system.gpu).into());
        }
        let result: Verification = worker.ask(Request::Verify).map_err(|fault| fault.clause("the replay"))?;
        match (result.matches, result.differing_pixels, result.differing_bytes) {
            (true, ..) => Ok(()),
            (_, 0, 0) => Err("the capture held nothing to compare the replay with".into()),
            (_, pixels, bytes) => Err(format!("the replay differs in {pixels} pixels and {bytes} bytes").into()),
        }
    }

    fn capture(&self, environment: &Environment, gpu: &str, path: &Path) -> Result<(), Text> {
        let launch = Launch {
            program: self.executable.clone(),
            arguments: vec![super::sample::COMMAND.into()],
            folder: None,
            environment: environment.clone(),
            layer: Some(crate::LAYER),
            capture: CaptureOptions { frame: Some(1), gpu: Some(gpu.into()), overlay: false, ..Default::default() },
            key: None,
            destination: Destination::File(path.into()),
            streams: Streams::Captured,
        };
        let session = Session::start(&launch, || {})
            .map_err(|error| Text::from("the test program could not be started").with_detail(&error.to_string()))?;
        let (started, mut said, mut has_connected) = (Instant::now(), Vec::new(), false);
        let mut hang = None;
        loop {
            match session.poll() {
                Some(Event::State(State::Ended(ending))) => {
                    let last_words = said[said.len().saturating_sub(LAST_LINES)..].join(" / ");
                    let fault = hang.or_else(|| judge(&ending, has_connected));
                    return fault.map_or(Ok(()), |fault| Err(fault.with_detail(&last_words)));
                }
                Some(Event::State(State::Connected { .. })) => has_connected = true,
                Some(Event::Output(line) | Event::Notice(line) | Event::Failed { message: line, .. }) => {
                    said.push(line)
                }
                Some(_) => {}
                None => thread::sleep(PAUSE),
            }
            if hang.is_none() && started.elapsed() > self.limit {
                hang = Some(Fault::Hung(self.limit).clause("the test program"));
                // The second does not wait.
                session.controls().stop();
                session.controls().stop();
            }
        }
    }
}

fn judge(ending: &Ending, has_connected: bool) -> Option<Text> {
    match ending.exit {
        Exit::Status(0) if ending.saved > 0 => None,
        Exit::Status(0) if has_connected => Some("the test program ran, but its frame was not saved".into()),
        Exit::Status(0) => Some("the test program ran, but Framelight's layer was not loaded into it".into()),
        exit => Some(format!("the test program {exit}").into()),
    }
}

/// So that what hangs costs one time limit in all.
pub fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
