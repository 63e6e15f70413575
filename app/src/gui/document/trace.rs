//! The inputs of the invocations that the history shows.

use super::{Document, Pick, Query};
use framelight_protocol::{At, HistoryEntry, Inputs, Invocation, Request};

#[derive(Default)]
pub struct Trace {
    /// Those of [`Document::last_write`].
    pub of_last_write: Query<Inputs>,
    /// Those of [`Document::chosen_invocation`], if that is another.
    pub(super) of_chosen: Query<Inputs>,
}

impl Document {
    /// The one whose inputs are shown under the selected entry.
    pub fn chosen_invocation(&self) -> Option<(u32, Invocation)> {
        let (event, pick) = (self.selection.event?, self.selection.pick.as_ref()?);
        let mut entries = self.history.current()?.entries.iter().filter(|entry| entry.event == event);
        let by_default = || Some((event, entries.next_back()?.last_invocation()?));
        pick.invocation.filter(|chosen| chosen.0 == event).or_else(by_default)
    }

    pub fn chosen_inputs(&self) -> &Query<Inputs> {
        let is_last = self.chosen_invocation() == self.last_invocation();
        if is_last { &self.trace.of_last_write } else { &self.trace.of_chosen }
    }

    fn last_invocation(&self) -> Option<(u32, Invocation)> {
        self.last_write().and_then(|entry: &HistoryEntry| Some((entry.event, entry.last_invocation()?)))
    }

    pub(super) fn ask_about_inputs(&mut self) {
        let (last, chosen) = (self.last_invocation(), self.chosen_invocation());
        let request = |(event, invocation)| {
            let Pick { image, pixel: [x, y], .. } = self.selection.pick.as_ref()?;
            let (at, subresource) = (At::event(self.selection.frame, event), image.subresource);
            Some(Request::Inputs { image: image.image.id, at, subresource, x: *x, y: *y, invocation })
        };
        self.trace.of_last_write.want(&mut self.client, last.and_then(request));
        self.trace.of_chosen.want(&mut self.client, chosen.filter(|_| chosen != last).and_then(request));
    }
}
