//! Questions about the selected draw. Each is worked out only while a panel shows it.

use super::query::{AnyQuery, Query};
use super::{Document, Selection};
use framelight_protocol::{At, Client, DrawComparison, EventKind, EventRef, Request, Visibility};
use std::cell::Cell;

/// The draw or dispatch that others are compared with.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub at: EventRef,
    pub kind: EventKind,
    pub title: String,
}

/// A query that its panel renews each time it is drawn. The answer outlasts the panel until the question changes.
pub struct WhileShown<T> {
    pub query: Query<T>,
    pub is_in_view: Cell<bool>,
    asked: Option<Request>,
}

impl<T> Default for WhileShown<T> {
    fn default() -> Self {
        Self { query: Query::default(), is_in_view: Cell::new(false), asked: None }
    }
}

impl<T> WhileShown<T> {
    pub(super) fn want(&mut self, client: &mut Client, request: Option<Request>) {
        if self.is_in_view.take() || self.asked == request {
            self.asked = request;
        } else {
            self.asked = None;
        }
        self.query.want(client, self.asked.clone());
    }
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
