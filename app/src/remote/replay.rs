//! A worker that has its requests answered on another machine. It swaps the names of files for their paths there,
//! and after a lost link connects again and puts the replay back as it was.

use super::errands::Located;
use super::wire::{Order, Reply};
use super::{Address, Error, Host, Link, Target};
use framelight_protocol::{self as protocol, Job, Request, Response};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

/// Those of this machine that hold for the replay there.
const PASSED_ON: [&str; 4] =
    [protocol::GPU_VARIABLE, protocol::PATIENCE_VARIABLE, "FRAMELIGHT_VALIDATE", "FRAMELIGHT_IGNORE_MISSING"];
/// Requests that follow a failure to connect this closely were waiting behind it, and share it.
const REST: Duration = Duration::from_millis(200);

type Answer = Result<Response, protocol::Error>;

pub struct Relay {
    host: Host,
    says_where_files_are: bool,
    link: Option<Link>,
    failure: Option<(Instant, protocol::Error)>,
    files: HashMap<OsString, Located>,
    /// The requests that opened the file, and then gave it its source paths and its edits.
    setup: [Option<Request>; 3],
    last_number: u64,
}

impl Relay {
    pub fn new(host: Host, says_where_files_are: bool) -> Self {
        let (link, failure, files, setup, last_number) = Default::default();
        Self { host, says_where_files_are, link, failure, files, setup, last_number }
    }

    /// Whether the request is about a file on this machine, and not about the open one.
    pub fn is_for_this_machine(request: &Request) -> bool {
        use Request::{Bookmarks, ChangeBookmarks, Siblings, Summary};
        matches!(request, Siblings { path } | Summary { path, .. } | Bookmarks { path } | ChangeBookmarks { path, .. }
            if Path::new(path).exists())
    }

    pub fn answer(&mut self, request: &Request, job: &dyn Job) -> Answer {
        if let Some((_, error)) = self.failure.as_ref().filter(|(when, _)| when.elapsed() < REST) {
            return Err(error.clone());
        }
        if matches!(request, Request::Open { .. }) {
            (self.files, self.setup) = Default::default();
        }
        let answer = self.link.take().map_or_else(|| self.connect(job), Ok).and_then(|mut link| {
            let answer = self.relay(&mut link, request, job);
            self.link = matches!(answer, Ok(_) | Err(Error::File(_) | Error::There { .. })).then_some(link);
            answer
        });
        let answer = answer.map_err(|error| self.explain(error))??;
        let step = match (request, &answer) {
            (Request::Open { .. }, _) => 0,
            (Request::SourcePaths(_), _) => 1,
            (_, Response::Edit(report)) if report.is_applied => 2,
            _ => return Ok(answer),
        };
        self.setup[step] = Some(request.clone());
        Ok(answer)
    }

    fn explain(&mut self, error: Error) -> protocol::Error {
        let text = match (&error, &self.setup[0]) {
            (Error::Cancelled, _) => return protocol::Error::Cancelled,
            (Error::File(_) | Error::There { .. }, _) => return protocol::Error::File(error.to_string()),
            (Error::Lost { .. }, Some(Request::Open { path })) => {
                let there = self.files.get(path).filter(|file| !file.is_copy).map(|file| self.host.address(&file.path));
                let place = there.unwrap_or_else(|| path.into());
                format!("{error}. The capture is safe in {}, and the next request connects again.", place.display())
            }
            _ => error.to_string(),
        };
        let explained = protocol::Error::Link(text);
        self.failure = (!matches!(error, Error::Lost { .. })).then(|| (Instant::now(), explained.clone()));
        explained
    }

    fn connect(&mut self, job: &dyn Job) -> Result<Link, Error> {
        let mut link = Link::connect(&self.host, &mut watch(job))?;
        let variables = PASSED_ON.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?)));
        link.send(&Order::Replay(variables.filter(|(_, value)| !value.is_empty()).collect()))?;
        self.files.retain(|_, file| !file.is_copy);
        for request in self.setup.clone().iter().flatten() {
            match self.relay(&mut link, request, job)? {
                Ok(_) => {}
                Err(protocol::Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => return Err(Error::File(format!("the capture could not be opened again: {error}"))),
            }
        }
        Ok(link)
    }

    fn relay(&mut self, link: &mut Link, request: &Request, job: &dyn Job) -> Result<Answer, Error> {
        let mut sent = request.clone();
        // The copy comes back in place of the file, which may have gained bookmarks since it was sent.
        if let Request::SaveNames { path } = request {
            self.files.remove(path);
        }
        if let Some(name) = capture_in(&mut sent) {
            *name = self.locate(link, name, job)?.path.into();
        }
        let mut answer = self.ask(link, sent, job)?;
        match (request, &mut answer) {
            (Request::WriteBuffer { path, .. }, Ok(_)) => {
                link.send(&Order::SendWritten)?;
                link.take_file(Path::new(path), &Target::file(Path::new(path)), &mut watch(job))?;
            }
            (Request::SaveNames { path }, Ok(_)) => {
                if let Some(copy) = self.files.get(path).filter(|file| file.is_copy) {
                    link.fetch(&copy.path, &Target::file(Path::new(path)), &mut watch(job))?;
                }
            }
            (_, Ok(Response::Siblings(siblings))) => {
                siblings.iter_mut().for_each(|it| it.path = self.host.address(Path::new(&it.path)).into());
            }
            _ => {}
        }
        Ok(answer)
    }

    fn locate(&mut self, link: &mut Link, name: &OsString, job: &dyn Job) -> Result<Located, Error> {
        if let Some(known) = self.files.get(name) {
            return Ok(known.clone());
        }
        let file = link.locate(Path::new(name), &mut watch(job))?;
        if self.says_where_files_are && Address::parse(Path::new(name)).is_none() {
            let how = if file.is_copy { "is on this machine; using its copy" } else { "is not on this machine; using" };
            job.notice(&format!("{} {how} {}", name.display(), self.host.address(&file.path).display()));
        }
        self.files.insert(name.clone(), file.clone());
        Ok(file)
    }

    fn ask(&mut self, link: &mut Link, request: Request, job: &dyn Job) -> Result<Answer, Error> {
        self.last_number += 1;
        link.send(&Order::Ask(self.last_number, Box::new(request)))?;
        loop {
            match link.receive(|| !job.is_cancelled()) {
                Ok(Reply::Answer(number, answer)) if number == self.last_number => return Ok(answer),
                Ok(Reply::Progress(number, step)) if number == self.last_number => {
                    job.progress(&step.text, step.fraction)
                }
                Ok(Reply::Notice(text)) => job.notice(&text),
                Ok(_) => {}
                Err(Error::Cancelled) => return link.send(&Order::Cancel).map(|()| Err(protocol::Error::Cancelled)),
                Err(error) => return Err(error),
            }
        }
    }
}

fn watch(job: &dyn Job) -> impl FnMut(&str, Option<f32>) -> bool {
    move |doing, fraction| {
        fraction.into_iter().for_each(|fraction| job.progress(doing, fraction));
        !job.is_cancelled()
    }
}

/// The name of the capture that a request reads, besides the open one.
fn capture_in(request: &mut Request) -> Option<&mut OsString> {
    match request {
        Request::Open { path }
        | Request::Summary { path, .. }
        | Request::Siblings { path }
        | Request::SaveNames { path }
        | Request::Bookmarks { path }
        | Request::ChangeBookmarks { path, .. }
        | Request::OfOther { path, .. } => Some(path),
        Request::Explain { other, .. } | Request::Diff { other, .. } => other.as_mut(),
        Request::Unedited(request) => capture_in(request),
        _ => None,
    }
}
