//! An open capture: the selection, and the worker's answers about it.

mod bookmarks;
mod buffers;
mod compare;
mod costs;
mod crash;
mod debugging;
mod draws;
mod editing;
mod explained;
mod film;
mod findings;
mod notebook;
mod opening;
mod query;
mod selection;
mod shown;
mod sources;
mod stacks;
mod trace;
mod uses;
mod viewer;

pub use buffers::WantedOfBuffer;
pub use compare::{Choice, Comparison};
pub use costs::Costs;
pub use debugging::{Conditions, Debugging};
pub use draws::{Draws, Mark};
pub use editing::{Change, Editing, Subject};
pub use explained::Explained;
pub use film::Film;
pub use notebook::Notebook;
pub use opening::Opening;
pub use query::Query;
pub use selection::{Navigation, Pick, Selection, extent};
pub use uses::Uses;
pub use viewer::{ImageExport, Viewer};

use super::dock::Pane;
use super::notices::{Level, Notices};
use crate::remote::{Address, Host};
use framelight_protocol::{
    AsRan, At, Client, Counters, Event, Events, Explanation, Fragment, Hint, History, HistoryEntry, Image, ImageForm,
    Info, Inspection, Outcome, Progress, Request, Resource, ResourceDetails, Shader, ShaderId, Sibling, Source,
    SourceForm, Ticket, Timeline, Update, Verification,
};
use query::AnyQuery;
use selection::{Awaiting, Trail};
use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

const TIMED_REPLAYS: u32 = 5;

/// A text field that a command can lead to.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    EventFilter,
    CaptureNote,
    BookmarkNote,
}

/// A panel's button for exporting, which a command can press.
#[derive(Clone, Copy, PartialEq)]
pub enum Export {
    Image,
    Mesh,
    Buffer,
    Costs,
}

impl Export {
    pub fn pane(self) -> Pane {
        match self {
            Self::Image => Pane::Image,
            Self::Mesh => Pane::Mesh,
            Self::Buffer => Pane::Buffer,
            Self::Costs => Pane::Costs,
        }
    }
}

pub struct Document {
    /// An address, if the file is on another machine.
    pub path: PathBuf,
    /// The machine that replays, unless it is this one.
    pub host: Option<Host>,
    /// The GPU that was chosen there. The one in the settings is this machine's.
    pub far_gpu: Option<String>,
    /// Some answer is missing because the link to the host was lost.
    pub is_cut_off: bool,
    pub info: Arc<Info>,
    pub selection: Selection,
    pub trail: Trail,
    /// Whether the image stays when another event is selected.
    pub is_pinned: bool,
    /// Whether to show decompiled GLSL even where there is source.
    pub is_decompiled: bool,
    pub costs: Option<Costs>,
    /// Those in the latest `details`.
    pub uses: Option<Uses>,
    pub comparison: Comparison,
    pub film: Film,
    pub suspects: crash::Suspects,
    pub debugging: Debugging,
    pub draws: Draws,
    pub editing: Editing,
    pub notebook: Notebook,
    pub wanted_field: Cell<Option<Field>>,
    /// It waits for its panel to have something to export, until the user goes elsewhere.
    pub asked_export: Cell<Option<Export>>,
    /// These take replays of their own, so they are asked for only once a panel has set its flag.
    pub wants_counters: Cell<bool>,
    pub wants_hints: Cell<bool>,
    pub counters: Query<Counters>,
    pub hints: Query<Vec<Hint>>,
    pub mesh: shown::Shown<framelight_protocol::Mesh>,
    pub buffers: buffers::Buffers,
    pub findings: findings::Findings,
    /// `None` until the explanation is looked at.
    pub explained: Option<Explained>,

    pub as_ran: Query<AsRan>,
    pub siblings: Query<Vec<Sibling>>,
    pub explanation: Query<Explanation>,
    pub events: Query<Events>,
    pub inspection: Query<Inspection>,
    pub image: Query<Image>,
    pub viewer: Viewer,
    pub history: Query<History>,
    pub trace: trace::Trace,
    pub shaders: Query<Vec<Shader>>,
    pub source: Query<Source>,
    pub sources: sources::Sources,
    pub stacks: stacks::Stacks,
    pub resources: Query<Vec<Resource>>,
    pub details: Query<ResourceDetails>,
    pub verification: Query<Verification>,
    pub timeline: Query<Timeline>,

    counterpart: Query<framelight_protocol::Counterpart>,
    client: Client,
    progress: Option<(Ticket, Progress)>,
}

impl Document {
    pub fn event(&self, event: u32) -> Option<(&Events, &Event)> {
        let events = self.events.current()?;
        Some((events, events.events.get(event as usize)?))
    }

    pub fn shader(&self, id: ShaderId) -> Option<&Shader> {
        self.shaders.latest()?.iter().find(|shader| shader.id == id)
    }

    /// The event that gave the picked pixel the value that it had when it was picked.
    pub fn last_write(&self) -> Option<&HistoryEntry> {
        let until = self.selection.pick.as_ref()?.seen_at.unwrap_or(u32::MAX);
        self.history.current()?.entries.iter().rfind(|entry| entry.event <= until && has_written(entry))
    }

    /// Whether the last image that came is of an earlier selection.
    pub fn is_image_behind(&self) -> bool {
        self.image.is_pending() || self.selection.awaiting.is_some_and(|awaiting| awaiting != Awaiting::Shaders)
    }

    /// Where an export goes unless the user says otherwise.
    pub fn beside(&self, name: String) -> PathBuf {
        match Address::parse(&self.path) {
            Some(_) => std::env::home_dir().unwrap_or_default().join(name),
            None => self.path.with_file_name(name),
        }
    }

    /// Does so if a command led to this field.
    pub fn give_keyboard(&self, field: Field, response: &egui::Response) {
        if self.wanted_field.get() == Some(field) && response.enabled() {
            self.wanted_field.set(None);
            response.request_focus();
        }
    }

    /// Whether the button was clicked, or a command led to it.
    pub fn is_pressed(&self, export: Export, button: &egui::Response) -> bool {
        let is_asked = self.asked_export.get() == Some(export) && button.enabled();
        button.clicked() || (is_asked && self.asked_export.take().is_some())
    }

    pub fn is_dump(&self) -> bool {
        self.info.crash.is_some()
    }

    pub fn is_busy(&self) -> bool {
        !self.client.is_idle()
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.progress.as_ref().filter(|(ticket, _)| self.client.is_pending(*ticket)).map(|(_, progress)| progress)
    }

    /// Takes in the worker's answers, and asks what the selection calls for. Names a panel that should come forward.
    pub fn update(&mut self, notices: &mut Notices) -> Option<Pane> {
        for update in self.client.poll() {
            match update {
                Update::Progress(ticket, progress) => self.progress = Some((ticket, progress)),
                Update::Notice(message) => notices.add(Level::Warning, message),
                Update::Done(ticket, result) => {
                    if let Err(error @ framelight_protocol::Error::Link(_)) = &result {
                        self.is_cut_off = true;
                        notices.add(Level::Error, error);
                    }
                    if let Some(query) = self.queries().into_iter().find(|query| query.ticket() == Some(ticket)) {
                        query.accept(result);
                    }
                }
            }
        }
        let has_new_note = self.notebook.read(&mut self.client) && !self.notebook.bookmarks.note.is_empty();
        self.carry_out_edits(notices);
        self.ask_about_debugging();
        self.ask_about_selection();
        self.settle();
        // Settling may have chosen an event.
        self.ask_about_selection();
        self.ask_about_image();
        self.ask_about_stacks();
        self.report_saved_names(notices);
        self.ask_what_follows();
        self.viewer.go_on_exporting(&mut self.client, notices);
        let timeline = self.timeline.current();
        if timeline.map(Arc::as_ptr) != self.costs.as_ref().map(|costs| Arc::as_ptr(&costs.timeline)) {
            self.costs = timeline.cloned().map(Costs::new);
        }
        let details = self.details.latest();
        if details.map(Arc::as_ptr) != self.uses.as_ref().map(|uses| Arc::as_ptr(&uses.details)) {
            self.uses = details.cloned().map(Uses::new);
        }
        has_new_note.then_some(Pane::Bookmarks)
    }

    /// Asks again what failed, and measures the frame again.
    pub fn replay(&mut self) {
        self.is_cut_off = false;
        self.queries().into_iter().for_each(AnyQuery::forget_failure);
        self.timeline.want(&mut self.client, None);
    }

    /// Asks everything again, of another GPU. The selection and the edits stay.
    pub fn replay_on(&mut self, gpu: Option<&str>) {
        self.client.replay_on(gpu);
        self.queries().into_iter().for_each(AnyQuery::outdate_replay);
        self.film.forget_thumbnails(&mut self.client);
    }

    /// Follows a file that was renamed. A worker that has to start again needs its new path.
    pub fn moved_to(&mut self, path: PathBuf) {
        self.client.file_moved(path.clone().into());
        self.notebook.path.clone_from(&path);
        self.path = path;
    }

    fn ask_about_selection(&mut self) {
        let Self { client, selection, .. } = self;
        let frame = Some(selection.frame);
        self.info.crash.iter().for_each(|crash| self.suspects.ask(client, crash, selection));
        self.events.want(client, Some(Request::Events { frame }));
        self.shaders.want(client, Some(Request::Shaders { frame }));
        self.as_ran.want(client, Some(Request::AsRan));
        self.siblings
            .want(client, self.explained.as_ref().map(|_| Request::Siblings { path: self.path.clone().into() }));
        self.explanation.want(client, self.explained.as_ref().map(Explained::request));
        self.resources.want(client, Some(Request::Resources));
        self.inspection.want(client, selection.event.map(|_| Request::Inspect { at: selection.at() }));
        let counterpart = match selection.awaiting {
            Some(Awaiting::Counterpart { at, image }) => {
                Some(Request::Counterpart { at, image, frame: selection.frame })
            }
            _ => None,
        };
        self.counterpart.want(client, counterpart);
        self.details.want(client, selection.resource.map(|id| Request::Resource { id }));
    }

    fn ask_about_image(&mut self) {
        if self.is_dump() {
            return;
        }
        let is_known = self.is_image_known();
        let Self { client, selection, .. } = self;
        if is_known {
            let request = selection.image.as_ref().map(|shown| Request::Image {
                image: shown.image.id,
                at: selection.at(),
                subresource: shown.subresource,
                form: ImageForm::Decoded,
            });
            self.viewer.ask_overlay(client, selection);
            self.image.want(client, request);
        } else {
            // Until the target is known, this would replay for an image that is about to be replaced.
            self.image.withdraw(client);
        }
        self.viewer.ask_previews(client, selection);
    }

    fn ask_what_follows(&mut self) {
        let replays = !self.is_dump();
        let Self { client, selection, .. } = self;
        let frame = selection.frame;
        let history = selection.pick.as_ref().map(|Pick { image, pixel: [x, y], .. }| Request::History {
            image: image.image.id,
            at: At::end_of(frame),
            subresource: image.subresource,
            x: *x,
            y: *y,
        });
        self.history.want(client, history);
        let form = if self.is_decompiled { SourceForm::Decompiled } else { SourceForm::Best };
        self.source.want(client, selection.shader.map(|shader| Request::Source { shader, form }));
        self.counters.want(client, self.wants_counters.get().then_some(Request::Counters { frame: Some(frame) }));
        self.hints.want(client, self.wants_hints.get().then_some(Request::Hints { frame: Some(frame) }));
        self.mesh.ask(client);
        self.buffers.ask(client, selection);
        self.findings.ask(client);
        self.comparison.ask(client);
        if replays {
            self.film.ask(client, &self.info);
            self.verification.want(client, Some(Request::Verify));
            self.timeline.want(client, Some(Request::Timeline { frame: Some(frame), samples: TIMED_REPLAYS }));
        }
        self.ask_about_sources(form);
        self.ask_about_inputs();
        let kind = self.selected_kind();
        self.ask_about_edits();
        self.draws.ask(&mut self.client, &self.selection, kind);
    }

    fn queries(&mut self) -> Vec<&mut dyn AnyQuery> {
        let ([diff, old_image, new_image], [oddness, thumbnails]) = (self.comparison.queries(), self.film.queries());
        let mut queries: Vec<&mut dyn AnyQuery> = vec![
            diff,
            old_image,
            new_image,
            oddness,
            thumbnails,
            &mut self.counterpart,
            &mut self.notebook.reading,
            &mut self.as_ran,
            &mut self.siblings,
            &mut self.explanation,
            &mut self.events,
            &mut self.inspection,
            &mut self.image,
            &mut self.viewer.overlay,
            &mut self.viewer.previews,
            &mut self.viewer.exported,
            &mut self.history,
            &mut self.debugging.trace,
            &mut self.counters,
            &mut self.hints,
            &mut self.mesh.query,
            &mut self.findings.query,
            &mut self.trace.of_last_write,
            &mut self.trace.of_chosen,
            &mut self.shaders,
            &mut self.source,
            &mut self.resources,
            &mut self.details,
            &mut self.verification,
            &mut self.timeline,
        ];
        queries.extend(self.sources.queries());
        queries.extend(self.stacks.queries());
        queries.extend(self.buffers.queries());
        queries.extend(self.suspects.queries());
        queries.extend(self.draws.queries());
        queries.extend(self.editing.queries());
        queries
    }
}

/// A wholly transparent fragment passes every test, but is not what coloured the pixel.
fn has_written(entry: &HistoryEntry) -> bool {
    let is_unseen = |fragment: &Fragment| {
        fragment.outcome != Outcome::Passed || fragment.output.color.is_some_and(|color| color.to_f32()[3] == 0.0)
    };
    let is_unchanged = entry.after.color.is_some() && entry.after.color == entry.before.color;
    entry.outcome == Outcome::Passed
        && !(is_unchanged && !entry.fragments.is_empty() && entry.fragments.iter().all(is_unseen))
}
