//! From a path to a [`Document`].

use super::query::AnyQuery;
use super::selection::Trail;
use super::{Document, Explained, Navigation, Notebook, Query, Selection};
use crate::gui::link_job::LinkJob;
use crate::gui::notices::{Level, Notices};
use crate::remote::{FarFile, Host};
use framelight_protocol::{Client, EventRef, Info, Progress, Request, Update};
use std::cell::Cell;
use std::path::{Path, PathBuf};

/// A file on its way to being a [`Document`]. Nothing in it has run on a GPU.
pub struct Opening {
    pub path: PathBuf,
    pub info: Query<Info>,
    /// The event to open on.
    pub at: Option<EventRef>,
    pub host: Option<Host>,
    /// What the host knows of a file of its own.
    pub far_file: Option<LinkJob<FarFile>>,
    pub progress: Option<Progress>,
    client: Client,
    notebook: Notebook,
}

impl Opening {
    pub fn start(ctx: &egui::Context, executable: &Path, path: PathBuf, host: Option<Host>, gpu: Option<&str>) -> Self {
        let (notebook, ctx) = (Notebook::new(ctx, executable, &path, host.as_ref()), ctx.clone());
        let mut client = crate::worker::client(executable, host.as_ref()).with_wake(move || ctx.request_repaint());
        client.replay_on(gpu);
        let mut info = Query::default();
        info.want(&mut client, Some(Request::Open { path: path.clone().into() }));
        Self { path, info, at: None, host, far_file: None, progress: None, client, notebook }
    }

    pub fn poll(&mut self, notices: &mut Notices) {
        for update in self.client.poll() {
            match update {
                Update::Done(_, result) => self.info.accept(result),
                Update::Notice(message) => notices.add(Level::Warning, message),
                Update::Progress(_, progress) => self.progress = Some(progress),
            }
        }
    }

    pub fn finish(self) -> Option<Document> {
        let info = self.info.current()?.clone();
        let suspect = info.crash.as_ref().and_then(|crash| crash.suspects.first()).map(|suspect| suspect.at);
        let mut document = Document {
            explained: Explained::on_opening(&info).filter(|_| self.at.is_none()),
            as_ran: Query::default(),
            siblings: Query::default(),
            explanation: Query::default(),
            path: self.path,
            host: self.host,
            far_gpu: None,
            is_cut_off: false,
            selection: Selection::end_of(info.summary.trigger.frame, &info),
            info,
            client: self.client,
            notebook: self.notebook,
            wanted_field: Cell::new(None),
            asked_export: Cell::new(None),
            trail: Trail::default(),
            is_pinned: false,
            is_decompiled: false,
            progress: None,
            costs: None,
            uses: None,
            comparison: Default::default(),
            film: Default::default(),
            suspects: Default::default(),
            debugging: Default::default(),
            draws: Default::default(),
            editing: Default::default(),
            counterpart: Query::default(),
            wants_counters: Cell::new(false),
            wants_hints: Cell::new(false),
            buffers: Default::default(),
            findings: Default::default(),
            counters: Query::default(),
            hints: Query::default(),
            mesh: Default::default(),
            events: Query::default(),
            inspection: Query::default(),
            image: Query::default(),
            viewer: Default::default(),
            history: Query::default(),
            trace: Default::default(),
            shaders: Query::default(),
            source: Query::default(),
            sources: Default::default(),
            stacks: Default::default(),
            resources: Query::default(),
            details: Query::default(),
            verification: Query::default(),
            timeline: Query::default(),
        };
        if let Some(EventRef { frame, event }) = self.at.or(suspect) {
            document.navigate(Navigation::EventOf { frame, event });
            document.trail = Trail::default();
        }
        Some(document)
    }
}
