//! Call stacks. Each is asked for while a panel shows it.

use super::query::AnyQuery;
use super::shown::Shown;
use super::{Document, Query};
use crate::gui::notices::{Level, Notices};
use framelight_launch::trust;
use framelight_protocol::{CallStack, EventRef, FrameStacks, NameCounts, Request, StackOf};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Default)]
pub struct Stacks {
    /// As in the settings.
    pub symbol_folders: Vec<String>,
    pub editor: String,
    pub of_frame: Shown<FrameStacks>,
    /// It has a query of its own, so that the last answer stays while the user steps through events.
    selected: Query<CallStack>,
    others: HashMap<StackOf, Query<CallStack>>,
    wanted: RefCell<HashSet<StackOf>>,
    saving: Query<NameCounts>,
    /// Whether the file was trusted before it was saved, which gives it a new identity.
    was_trusted: bool,
}

impl Stacks {
    pub(super) fn queries(&mut self) -> impl Iterator<Item = &mut dyn AnyQuery> {
        let own: [&mut dyn AnyQuery; 3] = [&mut self.of_frame.query, &mut self.selected, &mut self.saving];
        own.into_iter().chain(self.others.values_mut().map(|query| query as &mut dyn AnyQuery))
    }

    pub fn is_saving(&self) -> bool {
        self.saving.is_pending()
    }
}

impl Document {
    /// Asks for it if need be.
    pub fn stack(&self, of: StackOf) -> Option<&Arc<CallStack>> {
        self.stack_query(of)?.latest()
    }

    /// `None` until the next update has asked for it.
    pub fn stack_query(&self, of: StackOf) -> Option<&Query<CallStack>> {
        if Some(of) == self.selected_stack() {
            return Some(&self.stacks.selected);
        }
        self.stacks.wanted.borrow_mut().insert(of);
        self.stacks.others.get(&of)
    }

    pub fn selected_stack(&self) -> Option<StackOf> {
        self.selection.event.map(|event| StackOf::Event(EventRef { frame: self.selection.frame, event }))
    }

    pub fn save_names(&mut self) {
        self.stacks.was_trusted = trust::is_trusted(&self.path);
        self.stacks.saving.want(&mut self.client, Some(Request::SaveNames { path: self.path.clone().into() }));
    }

    pub(super) fn forget_stacks(&mut self) {
        let Self { client, stacks, .. } = self;
        stacks.of_frame.query.want(client, None);
        stacks.selected.want(client, None);
        stacks.others.drain().for_each(|(_, mut query)| query.want(client, None));
    }

    pub(super) fn ask_about_stacks(&mut self) {
        let request = self.selected_stack().map(|of| Request::Stack { of });
        let Self { client, stacks, .. } = self;
        stacks.selected.want(client, request);
        for of in stacks.wanted.take() {
            stacks.others.entry(of).or_default().want(client, Some(Request::Stack { of }));
        }
        stacks.of_frame.ask(client);
    }

    pub(super) fn report_saved_names(&mut self, notices: &mut Notices) {
        let saving = &mut self.stacks.saving;
        if let Some(NameCounts { saved, addresses, .. }) = saving.current().map(Arc::as_ref) {
            if self.stacks.was_trusted {
                trust::remember(&self.path);
            }
            let path = self.path.display();
            notices.add(Level::Info, format!("Saved the names of {saved} of {addresses} addresses into {path}"));
        } else if let Some(error) = saving.error() {
            notices.add(Level::Error, format!("The names were not saved. {error}"));
        } else {
            return;
        }
        saving.want(&mut self.client, None);
    }
}
