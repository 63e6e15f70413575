//! Which frame is the odd one, and the pictures of the frames that the strip shows.

use super::query::{AnyQuery, Query};
use framelight_protocol::{Client, Info, Oddness, Request, Thumbnail, Thumbnails};
use std::cell::RefCell;
use std::collections::HashMap;

/// So few are asked for at once that other questions need not wait long.
const THUMBNAILS_AT_ONCE: usize = 6;

#[derive(Default)]
pub struct Film {
    pub oddness: Query<Oddness>,
    /// By frame, as they come.
    pub thumbnails: HashMap<u64, Option<Thumbnail>>,
    /// The frames that the strip last drew.
    pub in_view: RefCell<Vec<u64>>,
    batch: Query<Thumbnails>,
}

impl Film {
    pub(super) fn forget_thumbnails(&mut self, client: &mut Client) {
        self.thumbnails.clear();
        self.batch.want(client, None);
    }

    pub fn odd_frame(&self) -> Option<u64> {
        self.oddness.current()?.odd
    }

    pub(super) fn ask(&mut self, client: &mut Client, info: &Info) {
        self.oddness.want(client, Some(Request::Oddness { must_be_quick: false }));
        if self.batch.is_pending() || self.batch.error().is_some() {
            return;
        }
        self.thumbnails.extend(self.batch.current().iter().flat_map(|batch| batch.0.iter().cloned()));
        // With no window each picture takes a replay, and scoring goes through them all in the cheapest order.
        let is_early = self.oddness.is_pending() && info.contents.iter().any(|frame| frame.presented.is_empty());
        let in_view = self.in_view.borrow();
        let missing = in_view.iter().copied().filter(|frame| !is_early && !self.thumbnails.contains_key(frame));
        let frames: Vec<_> = missing.take(THUMBNAILS_AT_ONCE).collect();
        self.batch.want(client, (!frames.is_empty()).then_some(Request::Thumbnails { frames }));
    }

    pub(super) fn queries(&mut self) -> [&mut dyn AnyQuery; 2] {
        [&mut self.oddness, &mut self.batch]
    }
}
