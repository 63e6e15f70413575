//! Orders that get one reply or one file. After [`Error::Cancelled`], a link is out of step and has to be dropped.

use super::link::Watch;
use super::transfer::{self, Copied, Piece, Target};
use super::wire::{FarFile, Order, Reply};
use super::{Address, Error, Link};
use crate::doctor::{Subject, Written};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Where the other machine has a file that the user named.
#[derive(Clone)]
pub struct Located {
    pub path: PathBuf,
    /// It is a copy of a file on this machine.
    pub is_copy: bool,
}

impl Link {
    /// A relative path is looked for in the home folder, and then in the captures folder.
    pub fn find(&mut self, path: &Path, watch: Watch) -> Result<FarFile, Error> {
        self.send(&Order::Find(path.into()))?;
        self.file(watch)
    }

    /// Lets the file be replayed without asking.
    pub fn trust(&mut self, path: &Path, watch: Watch) -> Result<FarFile, Error> {
        self.send(&Order::Trust(path.into()))?;
        self.file(watch)
    }

    /// The captures folder, newest first.
    pub fn list(&mut self, watch: Watch) -> Result<Vec<FarFile>, Error> {
        self.send(&Order::List)?;
        self.expect(watch, |reply| if let Reply::Files(files) = reply { Some(files) } else { None })
    }

    pub fn gpu_names(&mut self, environment: &[(String, String)], watch: Watch) -> Result<Vec<String>, Error> {
        self.send(&Order::NameGpus(environment.to_vec()))?;
        let names = self.expect(watch, |reply| if let Reply::Gpus(names) = reply { Some(names) } else { None })?;
        names.map_err(Error::File)
    }

    /// Runs the doctor there.
    pub fn examine(&mut self, mut subject: Subject, limit: Duration, watch: Watch) -> Result<Written, Error> {
        if let Some(capture) = &mut subject.capture {
            *capture = self.locate(capture, watch)?.path;
        }
        self.send(&Order::Examine(Box::new(subject), limit))?;
        self.expect(watch, |reply| if let Reply::Report(report) = reply { Some(*report) } else { None })
    }

    pub fn fetch(&mut self, path: &Path, target: &Target, watch: Watch) -> Result<Copied, Error> {
        self.send(&Order::Send(path.into()))?;
        self.take_file(path, target, watch)
    }

    pub fn put(&mut self, path: &Path, target: Target, watch: Watch) -> Result<FarFile, Error> {
        let cannot_read =
            |cause: &dyn std::fmt::Display| Error::File(format!("cannot read {}: {cause}", path.display()));
        if !std::fs::File::open(path).and_then(|file| file.metadata()).map_err(|it| cannot_read(&it))?.is_file() {
            return Err(cannot_read(&"it is not a file"));
        }
        self.send(&Order::Receive(target))?;
        let doing = format!("Copying {} to {}", name_of(path), self.host);
        transfer::send(path, |piece, fraction| match watch(&doing, Some(fraction)) {
            true => self.send(&Order::Piece(piece)),
            false => Err(Error::Cancelled),
        })?;
        self.file(watch)
    }

    /// A name is an address, or a file here, which is copied there unless it is there already, or a path there.
    pub(super) fn locate(&mut self, name: &Path, watch: Watch) -> Result<Located, Error> {
        let found = |file: FarFile| Located { path: file.path, is_copy: false };
        match Address::parse(name) {
            Some(address) if address.host == self.host.name() => self.find(&address.path, watch).map(found),
            Some(_) => Err(Error::File(format!("{} is not on {}; copy it here first", name.display(), self.host))),
            None if name.exists() => Ok(Located { path: self.ensure_copy(name, watch)?, is_copy: true }),
            None => self.find(name, watch).map(found).map_err(|error| match error {
                Error::There { .. } => Error::File(format!("{} is not on this machine, and {error}", name.display())),
                other => other,
            }),
        }
    }

    fn ensure_copy(&mut self, path: &Path, watch: Watch) -> Result<PathBuf, Error> {
        let cannot_read = |cause| Error::File(format!("cannot read {}: {cause}", path.display()));
        if !path.is_file() {
            return Err(cannot_read(std::io::Error::other("it is not a file")));
        }
        self.send(&Order::FindCopy(transfer::hash_of(path).map_err(cannot_read)?))?;
        match self.expect(watch, |reply| if let Reply::Copy(copy) = reply { Some(copy) } else { None })? {
            Ok(copy) => Ok(copy),
            Err(place) => Ok(self.put(path, Target::file(&place), watch)?.path),
        }
    }

    /// Takes the file that the other end is about to send.
    pub(super) fn take_file(&mut self, path: &Path, target: &Target, watch: Watch) -> Result<Copied, Error> {
        let doing = format!("Copying {} from {}", name_of(path), self.host);
        transfer::receive(target, |fraction| {
            let pick = |reply| if let Reply::Piece(piece) = reply { Some(piece) } else { None };
            match self.expect(&mut |_, _| watch(&doing, Some(fraction)), pick)? {
                Piece::Failed(what) => Err(Error::There { host: self.host.to_string(), what }),
                piece => Ok(piece),
            }
        })
    }

    fn file(&mut self, watch: Watch) -> Result<FarFile, Error> {
        self.expect(watch, |reply| if let Reply::File(file) = reply { Some(file) } else { None })
    }

    /// Passes over what is left of a request that was cancelled.
    fn expect<T>(&mut self, watch: Watch, pick: impl Fn(Reply) -> Option<T>) -> Result<T, Error> {
        let doing = format!("Waiting for {}", self.host);
        loop {
            if let Some(picked) = pick(self.receive(|| watch(&doing, None))?) {
                return Ok(picked);
            }
        }
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
