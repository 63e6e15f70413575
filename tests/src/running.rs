//! A child process whose output can be waited for.

use crate::os::{self, Signal};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(180);
const COMPLAINTS: [&str; 3] = ["Validation Error", "Validation Warning", "panicked at"];

/// Ended when it is dropped.
pub struct Running {
    child: Child,
    /// With whether each came from standard error.
    incoming: Receiver<(bool, String)>,
    lines: Vec<(bool, String)>,
    command: String,
}

#[derive(Debug)]
pub struct Finished {
    /// None after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub command: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {line} ({error}); scripts/test installs it"));
        let (sender, incoming) = mpsc::channel();
        forward(child.stdout.take().unwrap(), false, sender.clone());
        forward(child.stderr.take().unwrap(), true, sender);
        Self { child, incoming, lines: Vec::new(), command: line }
    }

    /// The first line of either stream that holds this text, however long ago it came.
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_until(|line| line.contains(text))
    }

    pub fn wait_until(&mut self, wanted: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some((_, line)) = self.lines.iter().find(|(_, line)| wanted(line)) {
                return line.clone();
            }
            assert!(self.receive(deadline), "{} ended without the line: {:#?}", self.command, self.lines);
        }
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        os::signal(self.child.id(), signal);
    }

    /// Closes its input, and waits until it and all that share its output have ended.
    pub fn finish(mut self) -> Finished {
        self.child.stdin.take();
        let deadline = Instant::now() + PATIENCE;
        while self.receive(deadline) {}
        let text =
            |stream| self.lines.iter().filter(|line| line.0 == stream).map(|line| format!("{}\n", line.1)).collect();
        let (stdout, stderr) = (text(false), text(true));
        Finished { status: self.child.wait().unwrap().code(), stdout, stderr, command: self.command.clone() }
    }

    /// False once both streams have closed.
    fn receive(&mut self, deadline: Instant) -> bool {
        match self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => self.lines.push(line),
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => panic!("{} hangs: {:#?}", self.command, self.lines),
        }
        true
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Asked politely, framelight takes its program with it, and Xvfb removes its socket.
        for signal in [Signal::TERM, Signal::TERM, Signal::KILL] {
            if matches!(self.child.try_wait(), Ok(None)) {
                self.signal(signal);
            }
            let deadline = Instant::now() + Duration::from_secs(5);
            while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(5));
            }
        }
    }
}

fn forward(stream: impl Read + Send + 'static, is_stderr: bool, lines: Sender<(bool, String)>) {
    thread::spawn(move || {
        for line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
            _ = lines.send((is_stderr, String::from_utf8_lossy(&line).into_owned()));
        }
    });
}

impl Finished {
    /// Asserts the exit status, and that neither the validation layer nor a panic had anything to say.
    #[track_caller]
    pub fn expect_status(self, status: i32) -> Self {
        // Validation 1.3.239 now and then loses a signal from the host, and reports a timeout in its own bookkeeping.
        let is_about_itself = |line: &str| line.contains("-state-timeout") && line.contains("a validation bug");
        let is_complaint = |line: &str| COMPLAINTS.iter().any(|complaint| line.contains(complaint));
        let complains = |text: &str| text.lines().any(|line| is_complaint(line) && !is_about_itself(line));
        let Self { command, stdout, stderr, .. } = &self;
        let good = self.status == Some(status) && !complains(stdout) && !complains(stderr);
        assert!(good, "{command}\ngave {:?}, and {status} with no error was expected\n{stdout}{stderr}", self.status);
        self
    }

    /// Leaves out what validation layers older than WGSL's number in SPIR-V say of the demo's own shaders.
    pub fn of_the_demo(self) -> Self {
        let others = self.stderr.lines().filter(|line| !line.ends_with("Invalid source language operand: 10"));
        Self { stderr: others.flat_map(|line| [line, "\n"]).collect(), ..self }
    }

    /// Asserts that standard error holds this text.
    #[track_caller]
    pub fn expect_message(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{}\ndid not say {text:?}, but:\n{}", self.command, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        let parsed = serde_json::from_str(&self.stdout);
        parsed.unwrap_or_else(|error| panic!("{}\ndid not print JSON ({error}):\n{}", self.command, self.stdout))
    }
}
