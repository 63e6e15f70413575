//! The captures of other machines: listing them, and copying them either way.

use super::App;
use crate::gui::link_job::LinkJob;
use crate::gui::notices::Level;
use crate::gui::words;
use crate::remote::{Address, Host, Target};
use std::path::{Path, PathBuf};

impl App {
    /// As `--host` asks.
    pub fn start_on(&mut self, host: String, file: Option<PathBuf>) {
        self.form.profile.host.clone_from(&host);
        match file {
            Some(file) => self.start_opening_on(file, Some(&host)),
            None => self.list_captures_on(&host),
        }
    }

    /// `Err` has been shown to the user. An empty name is this machine.
    pub(super) fn host_named(&mut self, name: &str) -> Result<Option<Host>, ()> {
        let host = Some(name.trim()).filter(|name| !name.is_empty()).map(|name| self.options.ssh.host(name));
        self.notices.check(host.transpose()).ok_or(())
    }

    pub(super) fn list_captures_on(&mut self, name: &str) {
        if let Ok(Some(host)) = self.host_named(name) {
            self.library.far.listing = Some(LinkJob::start(&self.ctx, &host, |link, watch| link.list(watch)));
        }
    }

    /// Into the captures folder here.
    pub(super) fn copy_here(&mut self, address: &Path) {
        let Some(Address { host, path }) = Address::parse(address) else { return };
        let Ok(Some(host)) = self.host_named(&host) else { return };
        let target = Target::Beside { folder: self.options.captures_folder.clone(), name: name_of(&path) };
        let job = LinkJob::start(&self.ctx, &host, move |link, watch| link.fetch(&path, &target, watch));
        self.library.far.copies.push((address.into(), job));
    }

    /// Into the captures folder there.
    pub(super) fn copy_to(&mut self, path: PathBuf, host: &str) {
        let Ok(Some(host)) = self.host_named(host) else { return };
        let (target, source) = (Target::Beside { folder: PathBuf::new(), name: name_of(&path) }, path.clone());
        let job = LinkJob::start(&self.ctx, &host, move |link, watch| {
            let file = link.put(&source, target, watch)?;
            Ok(crate::remote::Copied { path: link.host.address(&file.path), bytes: file.bytes })
        });
        self.library.far.copies.push((path, job));
    }

    pub(super) fn poll_hosts(&mut self) {
        if let Some(listing) = self.library.far.listing.take_if(|listing| listing.result().is_some()) {
            match listing.result() {
                Some(Ok(files)) if files.is_empty() => {
                    self.notices.add(Level::Info, format!("The captures folder on {} is empty", listing.host));
                    self.library.far.replace(&listing.host, files);
                }
                Some(Ok(files)) => self.library.far.replace(&listing.host, files),
                Some(Err(error)) => self.notices.add(Level::Error, error),
                None => {}
            }
        }
        let done: Vec<_> = self.library.far.copies.extract_if(.., |(_, job)| job.result().is_some()).collect();
        for (source, job) in done {
            match job.result() {
                Some(Ok(copied)) => {
                    let (name, size) = (words::stem(&source), words::size(copied.bytes));
                    self.notices.add(Level::Info, format!("Copied {name} to {} ({size})", copied.path.display()));
                    self.library.far.note(&copied.path, copied.bytes);
                    self.rescan();
                }
                Some(Err(error)) => {
                    let message = format!("The capture {} was not copied, and is as it was: {error}", source.display());
                    self.notices.add(Level::Error, message);
                }
                None => {}
            }
        }
    }
}

fn name_of(path: &Path) -> PathBuf {
    path.file_name().unwrap_or_default().into()
}
