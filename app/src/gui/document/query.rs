//! One question to the worker, and its latest answer.

use crate::gui::words;
use framelight_protocol::{Client, Error, Request, Response, Ticket};
use std::cell::Cell;
use std::sync::Arc;

pub struct Query<T> {
    request: Option<Request>,
    ticket: Option<Ticket>,
    is_outdated: bool,
    is_not_in_dump: bool,
    answer: Option<Result<Arc<T>, String>>,
}

impl<T> Default for Query<T> {
    fn default() -> Self {
        Self { request: None, ticket: None, is_outdated: false, is_not_in_dump: false, answer: None }
    }
}

impl<T> Query<T> {
    /// The last answer. It stays while the next is on its way, so that panels do not flicker.
    pub fn latest(&self) -> Option<&Arc<T>> {
        self.answer.as_ref()?.as_ref().ok()
    }

    /// The answer to what was last asked.
    pub fn current(&self) -> Option<&Arc<T>> {
        self.latest().filter(|_| !self.is_pending())
    }

    pub fn error(&self) -> Option<&str> {
        self.answer.as_ref()?.as_ref().err().map(String::as_str).filter(|_| !self.is_pending())
    }

    /// The error, if it is no failure but only what a crash dump lacks.
    pub fn not_in_dump(&self) -> Option<&str> {
        self.error().filter(|_| self.is_not_in_dump)
    }

    pub fn is_pending(&self) -> bool {
        self.ticket.is_some()
    }

    /// Takes the answer as that of another question, which comes to the same.
    pub fn restate(&mut self, request: Option<Request>) {
        self.request = request;
    }

    /// Spares the worker a question that is about to be replaced. The last answer stays.
    pub fn withdraw(&mut self, client: &mut Client) {
        if let Some(ticket) = self.ticket.take() {
            client.cancel(ticket);
            self.is_outdated = true;
        }
    }

    /// Asks, unless that is what was last asked. `None` forgets the question and its answer.
    pub fn want(&mut self, client: &mut Client, request: Option<Request>) {
        if !std::mem::take(&mut self.is_outdated) && request == self.request {
            return;
        }
        if let Some(ticket) = self.ticket.take() {
            client.cancel(ticket);
        }
        match &request {
            Some(request) => self.ticket = Some(client.enqueue(request.clone())),
            None => self.answer = None,
        }
        self.request = request;
    }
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

/// What can be done with a query of any type.
pub trait AnyQuery {
    fn ticket(&self) -> Option<Ticket>;
    fn accept(&mut self, result: Result<Response, Error>);
    fn forget_failure(&mut self);
    /// Asks again on the next [`Query::want`], if an edit can change the answer.
    fn outdate(&mut self);
    /// The same, if another GPU can change it.
    fn outdate_replay(&mut self);
}

impl<T: TryFrom<Response, Error = Error>> AnyQuery for Query<T> {
    fn ticket(&self) -> Option<Ticket> {
        self.ticket
    }

    fn accept(&mut self, result: Result<Response, Error>) {
        self.ticket = None;
        self.is_not_in_dump = matches!(result, Err(Error::NotInDump(_)));
        self.answer = Some(result.and_then(T::try_from).map(Arc::new).map_err(words::sentence));
    }

    fn outdate(&mut self) {
        use Request::*;
        let is_of_the_file = matches!(
            self.request,
            Some(
                Edit { .. }
                    | SourcePaths(_)
                    | Stack { .. }
                    | FrameStacks { .. }
                    | SaveNames { .. }
                    | Unedited(_)
                    | OfOther { .. }
                    | Validate
                    | AsRan
                    | Siblings { .. }
                    | WriteBuffer { .. }
            )
        );
        self.is_outdated = !is_of_the_file;
    }

    fn outdate_replay(&mut self) {
        self.outdate();
        self.is_outdated |=
            matches!(self.request, Some(Request::Unedited(_) | Request::OfOther { .. } | Request::Validate));
    }

    fn forget_failure(&mut self) {
        if self.error().is_some() {
            *self = Self::default();
        }
    }
}
