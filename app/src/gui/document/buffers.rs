//! The Buffer panel's questions. It alone knows which rows are in view, so it says what it wants.

use super::query::AnyQuery;
use super::{Query, Selection};
use framelight_protocol::{BoundBuffer, BufferRows, Client, Id, Request, WrittenBuffer};
use std::cell::{Cell, RefCell};

#[derive(Clone, Default, PartialEq)]
pub struct WantedOfBuffer {
    pub rows: Option<Request>,
    pub copied: Option<Request>,
    pub written: Option<Request>,
}

#[derive(Default)]
pub struct Buffers {
    /// A buffer that a link has led to, with the offset at which it is bound, until the panel takes it.
    pub opened: Cell<Option<(Id, Option<u64>)>>,
    /// Set by each pass that shows the panel, so that a hidden one asks nothing.
    pub is_in_view: Cell<bool>,
    pub wanted: RefCell<WantedOfBuffer>,
    /// The event that `bound` was last asked about.
    pub bound_at: Option<framelight_protocol::At>,
    pub bound: Query<Vec<BoundBuffer>>,
    pub rows: Query<BufferRows>,
    pub copied: Query<BufferRows>,
    pub written: Query<WrittenBuffer>,
}

impl Buffers {
    pub(super) fn ask(&mut self, client: &mut Client, selection: &Selection) {
        if self.is_in_view.take() {
            self.bound_at = Some(selection.at());
        }
        self.bound.want(client, self.bound_at.map(|at| Request::BoundBuffers { at }));
        let WantedOfBuffer { rows, copied, written } = self.wanted.borrow().clone();
        // Cancelling for each step of a drag would let no answer through.
        if !self.rows.is_pending() {
            self.rows.want(client, rows);
        }
        self.copied.want(client, copied);
        self.written.want(client, written);
    }

    pub(super) fn queries(&mut self) -> [&mut dyn AnyQuery; 4] {
        [&mut self.bound, &mut self.rows, &mut self.copied, &mut self.written]
    }
}
