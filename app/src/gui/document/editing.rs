//! The edits that the frame is replayed with, and what the Edit panel asks.

use super::query::{AnyQuery, Query, WhileShown};
use super::{Document, Selection, TIMED_REPLAYS};
use crate::gui::notices::{Level, Notices};
use framelight_protocol::{
    Adjustables, At, EditReport, EventKind, FrameEdit, Image, ImageForm, ImageRef, Problem, Request, ShaderId, Timeline,
};
use std::cell::Cell;
use std::collections::VecDeque;

pub enum Change {
    /// It replaces an earlier edit of the same thing.
    Make(FrameEdit),
    Revert(FrameEdit),
    RevertAll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Subject {
    #[default]
    Shader,
    Draw,
}

#[derive(Default)]
pub struct Editing {
    pub subject: Subject,
    /// A line for the editor to open at, with its shader and its file's name.
    pub wanted_line: Cell<Option<(ShaderId, String, u32)>>,
    /// Those that the worker has.
    pub applied: Vec<FrameEdit>,
    /// Of the last change to the shaders.
    pub problems: Vec<Problem>,
    pub adjustables: WhileShown<Adjustables>,
    /// Whether the pictures show the selected event's image, and not the frame's result.
    pub follows_selection: Cell<bool>,
    pub before: WhileShown<Image>,
    pub after: WhileShown<Image>,
    pub timeline_before: WhileShown<Timeline>,
    /// One change goes at a time and none is cancelled, or the worker's list could differ from `applied`.
    waiting: VecDeque<Change>,
    sent: Option<Vec<FrameEdit>>,
    report: Query<EditReport>,
}

impl Editing {
    pub fn wish(&mut self, change: Change) {
        self.waiting.push_back(change);
    }

    pub fn is_pending(&self) -> bool {
        self.sent.is_some() || !self.waiting.is_empty()
    }

    /// The edit in force that changes the same thing as this one.
    pub fn like(&self, edit: &FrameEdit) -> Option<&FrameEdit> {
        self.applied.iter().find(|other| other.has_target_of(edit))
    }

    pub(super) fn queries(&mut self) -> [&mut dyn AnyQuery; 5] {
        let Self { report, adjustables, before, after, timeline_before, .. } = self;
        [report, &mut adjustables.query, &mut before.query, &mut after.query, &mut timeline_before.query]
    }

    fn with(&self, change: Change) -> Vec<FrameEdit> {
        let mut edits = self.applied.clone();
        match change {
            Change::Make(edit) => match edits.iter_mut().find(|other| other.has_target_of(&edit)) {
                Some(earlier) => *earlier = edit,
                None => edits.push(edit),
            },
            Change::Revert(edit) => edits.retain(|other| !other.has_target_of(&edit)),
            Change::RevertAll => edits.clear(),
        }
        edits
    }
}

impl Document {
    /// The image that is shown before and after the edits, and when.
    pub fn compared_image(&self) -> Option<(ImageRef, At)> {
        if self.editing.follows_selection.get() {
            return Some((self.selection.image.clone()?, self.selection.at()));
        }
        let end = Selection::end_of(self.selection.frame, &self.info);
        Some((end.image.clone()?, end.at()))
    }

    pub(super) fn carry_out_edits(&mut self, notices: &mut Notices) {
        let editing = &mut self.editing;
        let mut is_changed = false;
        if let Some(edits) = editing.sent.take_if(|_| !editing.report.is_pending()) {
            if let Some(report) = editing.report.current() {
                editing.problems = report.problems.clone();
                is_changed = report.is_applied;
                // The editor shows the problems of the shader that was just applied.
                let is_unseen =
                    |problem: &&Problem| editing.subject != Subject::Shader || problem.shader != self.selection.shader;
                let unseen = report.problems.iter().filter(is_unseen).find(|problem| !problem.is_warning);
                unseen.into_iter().for_each(|it| notices.add(Level::Error, format!("The change is refused, for {it}")));
            }
            editing
                .report
                .error()
                .into_iter()
                .for_each(|it| notices.add(Level::Error, format!("The change is refused. {it}")));
            editing.report.want(&mut self.client, None);
            if is_changed {
                editing.applied = edits;
            }
        }
        if editing.sent.is_none()
            && let Some(change) = editing.waiting.pop_front()
        {
            let edits = editing.with(change);
            editing.report.want(&mut self.client, Some(Request::Edit { edits: edits.clone() }));
            editing.sent = Some(edits);
        }
        if is_changed {
            self.queries().into_iter().for_each(AnyQuery::outdate);
            self.film.forget_thumbnails(&mut self.client);
        }
    }

    pub(super) fn ask_about_edits(&mut self) {
        let is_work = matches!(self.selected_kind(), Some(EventKind::Draw | EventKind::Dispatch));
        let is_edited = !self.editing.applied.is_empty();
        let image = self.compared_image().filter(|_| is_edited).map(|(shown, at)| Request::Image {
            image: shown.image.id,
            at,
            subresource: shown.subresource,
            form: ImageForm::Decoded,
        });
        let timeline =
            is_edited.then_some(Request::Timeline { frame: Some(self.selection.frame), samples: TIMED_REPLAYS });
        let unedited = |request: Option<Request>| request.map(|request| Request::Unedited(request.into()));
        let Self { editing, client, selection, .. } = self;
        editing.adjustables.want(client, is_work.then_some(Request::Adjustables { at: selection.at() }));
        editing.after.want(client, image.clone());
        editing.before.want(client, unedited(image));
        editing.timeline_before.want(client, unedited(timeline));
    }
}
