//! Questions about the selected draw. Each is worked out only while a panel shows it.

use super::query::{AnyQuery, WhileShown};
use super::{Document, Selection};
use framelight_protocol::{At, Client, DrawComparison, EventKind, EventRef, Request, Visibility};

/// The draw or dispatch that others are compared with.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub at: EventRef,
    pub kind: EventKind,
    pub title: String,
}

#[derive(Default)]
pub struct Draws {
    pub mark: Option<Mark>,
    pub comparison: WhileShown<DrawComparison>,
    pub visibility: WhileShown<Visibility>,
}

impl Draws {
    /// `kind` is that of the selected event.
    pub(super) fn ask(&mut self, client: &mut Client, selection: &Selection, kind: Option<EventKind>) {
        let (at, mark) = (selection.at(), self.mark.as_ref().filter(|mark| Some(mark.kind) == kind));
        let against = mark.map(|mark| At::event(mark.at.frame, mark.at.event)).filter(|against| *against != at);
        self.comparison.want(client, against.map(|against| Request::CompareDraws { at, against }));
        self.visibility.want(client, (kind == Some(EventKind::Draw)).then_some(Request::Visibility { at }));
    }

    pub(super) fn queries(&mut self) -> [&mut dyn AnyQuery; 2] {
        [&mut self.comparison.query, &mut self.visibility.query]
    }
}

impl Document {
    pub fn selected_kind(&self) -> Option<EventKind> {
        Some(self.event(self.selection.event?)?.1.kind)
    }
}
