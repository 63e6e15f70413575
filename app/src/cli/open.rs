//! A capture that is open in a worker.

use super::progress::ProgressLine;
use super::remote::HostChoice;
use super::{console, os};
use crate::source_paths;
use anyhow::Context;
use framelight_protocol::{Client, Error, FrameEdit, Info, Request, Response, SourcePaths, Update};
use std::path::{Path, PathBuf};

pub struct OpenCapture {
    client: Client,
    pub path: PathBuf,
    /// The worker is on another machine, and so are the folders that it is told of.
    pub is_remote: bool,
    pub info: Info,
    /// Those that the worker has.
    pub edits: Vec<FrameEdit>,
    /// The GPU for a query that names none.
    usual_gpu: Option<String>,
    gpu: Option<String>,
}

impl OpenCapture {
    pub fn new(path: &Path, gpu: Option<String>, host: &HostChoice) -> anyhow::Result<Self> {
        os::stop_tidily();
        let executable = std::env::current_exe().context("cannot find Framelight's own executable")?;
        let path = &host.path(path);
        let host = host.for_file(path)?;
        let mut client = crate::worker::client(&executable, host.as_ref());
        client.replay_on(gpu.as_deref());
        let mut capture = Self {
            client,
            is_remote: host.is_some(),
            path: path.into(),
            info: Info::default(),
            edits: Vec::new(),
            usual_gpu: gpu.clone(),
            gpu,
        };
        capture.info = capture.ask(Request::Open { path: path.into() })?;
        let paths = source_paths::with_environment(SourcePaths::default());
        if paths != SourcePaths::default() {
            capture.ask::<SourcePaths>(Request::SourcePaths(paths))?;
        }
        Ok(capture)
    }

    /// The path of another capture that a query names.
    pub fn other(&self, given: &Path) -> PathBuf {
        if self.is_remote { given.into() } else { framelight_launch::typed_path::from_argument(given) }
    }

    pub fn replay_on(&mut self, gpu: Option<&String>) {
        let gpu = gpu.or(self.usual_gpu.as_ref()).cloned();
        if gpu != self.gpu {
            self.client.replay_on(gpu.as_deref());
            self.gpu = gpu;
        }
    }

    pub fn ask<T: TryFrom<Response, Error = Error>>(&mut self, request: Request) -> Result<T, Error> {
        let mut progress = ProgressLine::default();
        // Until the other machine says something, ssh may be asking for a password.
        if !self.is_remote {
            progress.tell(doing(&request));
        }
        self.client.call(request, |update| match update {
            Update::Progress(_, step) => progress.show(&step.text, step.fraction),
            Update::Notice(text) => console::say(text),
            Update::Done(..) => {}
        })
    }
}

/// Until the worker says more.
fn doing(request: &Request) -> &'static str {
    match request {
        Request::Open { .. } => "Opening the capture",
        Request::SaveNames { .. } => "Saving the names",
        Request::Verify => "Verifying",
        _ => "Working",
    }
}
