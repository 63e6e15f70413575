//! A question that is asked only while its panel is in view.

use super::Query;
use framelight_protocol::{Client, Request};
use std::cell::RefCell;

pub struct Shown<T> {
    pub query: Query<T>,
    wanted: RefCell<Option<Request>>,
}

impl<T> Default for Shown<T> {
    fn default() -> Self {
        Self { query: Query::default(), wanted: RefCell::default() }
    }
}

impl<T> Shown<T> {
    pub fn want(&self, ctx: &egui::Context, request: Request) {
        if self.wanted.replace(Some(request.clone())) != Some(request) {
            ctx.request_repaint();
        }
    }

    pub(super) fn ask(&mut self, client: &mut Client) {
        self.query.want(client, self.wanted.get_mut().clone());
    }
}
