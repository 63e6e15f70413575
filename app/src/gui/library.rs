//! The captures in the captures folder, and the recent ones from elsewhere.

use super::link_job::LinkJob;
use super::{EXTENSION, Options, words};
use crate::remote::{Address, Copied, FarFile, Host};
use framelight_launch::typed_path::names_a_capture;
use framelight_protocol::{Client, Request, Summary, Ticket, Update};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::SystemTime;
use std::{fs, io};

const THUMBNAIL_SIDE: u32 = 224;

pub struct Entry {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: SystemTime,
    /// Whether it is listed only because it was opened lately.
    pub is_elsewhere: bool,
    pub summary: Option<Result<Summary, String>>,
    pub thumbnail: Option<egui::TextureHandle>,
    ticket: Option<Ticket>,
}

/// A capture on another machine.
pub struct FarEntry {
    pub address: PathBuf,
    pub host: String,
    pub bytes: u64,
    pub modified: SystemTime,
}

/// What is known of other machines. None is asked unless the user says so.
#[derive(Default)]
pub struct Far {
    pub entries: Vec<FarEntry>,
    pub listing: Option<LinkJob<Vec<FarFile>>>,
    /// By the capture that is being copied.
    pub copies: Vec<(PathBuf, LinkJob<Copied>)>,
}

impl Far {
    /// Lists a capture, if it is on another machine.
    pub fn note(&mut self, address: &Path, bytes: u64) {
        if let Some(Address { host, .. }) = Address::parse(address)
            && self.entries.iter().all(|entry| entry.address != address)
        {
            self.entries.insert(0, FarEntry { address: address.into(), host, bytes, modified: SystemTime::now() });
        }
    }

    pub fn replace(&mut self, host: &Host, files: &[FarFile]) {
        let entry = |file: &FarFile| FarEntry {
            address: host.address(&file.path),
            host: host.to_string(),
            bytes: file.bytes,
            modified: file.modified,
        };
        self.entries = files.iter().map(entry).collect();
    }
}

pub struct Library {
    pub far: Far,
    /// The folder's captures, newest first, and then the others.
    pub entries: Vec<Entry>,
    options: Options,
    scan: Option<Receiver<Vec<Entry>>>,
    /// Lives only while there are summaries to read.
    client: Option<Client>,
}

impl Library {
    pub fn new(options: Options) -> Self {
        Self { far: Far::default(), entries: Vec::new(), options, scan: None, client: None }
    }

    pub fn folder(&self) -> &Path {
        &self.options.captures_folder
    }

    /// Looks at the disk again, on another thread, as a recent file may be on a slow mount.
    pub fn rescan(&mut self, ctx: &egui::Context, recent: &[PathBuf]) {
        let (sender, receiver) = mpsc::channel();
        self.scan = Some(receiver);
        let (ctx, folder, recent) = (ctx.clone(), self.folder().to_owned(), recent.to_vec());
        std::thread::spawn(move || {
            _ = sender.send(scan(&folder, recent));
            ctx.request_repaint();
        });
    }

    pub fn poll(&mut self, ctx: &egui::Context) {
        if let Some(found) = self.scan.as_ref().and_then(|scan| scan.try_recv().ok()) {
            self.scan = None;
            self.merge(ctx, found);
        }
        for update in self.client.iter_mut().flat_map(Client::poll) {
            let Update::Done(ticket, result) = update else { continue };
            let Some(entry) = self.entries.iter_mut().find(|entry| entry.ticket == Some(ticket)) else { continue };
            let mut summary = result.and_then(Summary::try_from).map_err(words::sentence);
            entry.ticket = None;
            entry.thumbnail = summary.as_mut().ok().and_then(|summary| summary.thumbnail.take()).and_then(|picture| {
                let size = [picture.width as usize, picture.height as usize];
                let is_whole = !picture.rgba.is_empty() && picture.rgba.len() == size[0] * size[1] * 4;
                let image = is_whole.then(|| egui::ColorImage::from_rgba_premultiplied(size, &picture.rgba))?;
                Some(ctx.load_texture("thumbnail", image, egui::TextureOptions::LINEAR))
            });
            entry.summary = Some(summary);
        }
        self.client.take_if(|client| client.is_idle());
    }

    fn merge(&mut self, ctx: &egui::Context, found: Vec<Entry>) {
        let mut known = std::mem::take(&mut self.entries);
        for mut entry in found {
            let is_same = |old: &Entry| old.path == entry.path && old.modified == entry.modified;
            if let Some(position) = known.iter().position(is_same) {
                entry = known.swap_remove(position);
            } else {
                let ctx = ctx.clone();
                let start = || Client::new(&self.options.executable).with_wake(move || ctx.request_repaint());
                let request = Request::Summary { path: entry.path.clone().into(), thumbnail: THUMBNAIL_SIDE };
                entry.ticket = Some(self.client.get_or_insert_with(start).enqueue(request));
            }
            self.entries.push(entry);
        }
    }
}

fn scan(folder: &Path, recent: Vec<PathBuf>) -> Vec<Entry> {
    let entry = |path: PathBuf| {
        let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        Some(Entry {
            is_elsewhere: path.parent() != Some(folder),
            bytes: metadata.len(),
            modified: metadata.modified().ok()?,
            path,
            summary: None,
            thumbnail: None,
            ticket: None,
        })
    };
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let captures = files.filter(|path| names_a_capture(path));
    let mut entries: Vec<Entry> = captures.filter_map(entry).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.modified));
    entries.extend(recent.into_iter().filter_map(entry).filter(|entry| entry.is_elsewhere));
    entries
}

/// Gives a capture another name in its folder, never that of another file, and returns its new path.
pub fn rename(path: &Path, name: &str) -> io::Result<PathBuf> {
    if name.contains('/') {
        return Err(io::Error::other("a name cannot hold a slash"));
    }
    let has_extension = names_a_capture(name.as_ref());
    let renamed = path.with_file_name(if has_extension { name.into() } else { format!("{name}.{EXTENSION}") });
    if renamed != path && renamed.symlink_metadata().is_ok() {
        return Err(io::Error::other(format!("there is already a capture called {name}; choose another name")));
    }
    fs::rename(path, &renamed).map(|()| renamed)
}
