//! A frame's events, and the tree over them.

use crate::{EventProgress, GlCall, GlFrame};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// An event's number is its position in `events`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Events {
    pub frame: u64,
    pub events: Vec<Event>,
    /// In order of their first events, parents before children.
    pub groups: Vec<Group>,
    /// The names that [`Event::call`] refers to.
    pub calls: Vec<String>,
    /// The lists of open labels, outermost first, that [`Event::labels`] refers to.
    pub label_paths: Vec<Vec<String>>,
    pub gl: Option<GlFrame>,
}

impl Events {
    pub fn call(&self, event: &Event) -> &str {
        self.calls.get(event.call as usize).map_or("", String::as_str)
    }

    /// The GL call that an event is, or that caused it.
    pub fn gl_call(&self, event: &Event) -> Option<&GlCall> {
        self.gl.as_ref()?.calls.get(event.gl? as usize)
    }

    /// The call that the program's author wrote: the GL call if there is one, else the Vulkan call.
    pub fn authors_call(&self, event: &Event) -> &str {
        self.gl_call(event).map_or_else(|| self.call(event), |call| &call.name)
    }

    /// Whether it is a Vulkan draw, or a GL draw that gave none.
    pub fn is_draw(&self, event: &Event) -> bool {
        let gave_none = |call: &GlCall| {
            let work = call.work.and_then(|work| self.events.get(work as usize));
            call.kind == EventKind::Draw && work.is_none_or(|work| work.kind != EventKind::Draw)
        };
        event.kind == EventKind::Draw || (event.kind == EventKind::Gl && self.gl_call(event).is_some_and(gave_none))
    }

    /// As [`event_title`].
    pub fn title(&self, number: u32) -> Option<String> {
        self.events.get(number as usize).map(|event| event_title(self.labels(event), self.authors_call(event)))
    }

    pub fn labels(&self, event: &Event) -> &[String] {
        self.label_paths.get(event.labels as usize).map_or(&[], Vec::as_slice)
    }
}

/// An event by its innermost label and its call, as `Gold orb · DrawIndexed`.
pub fn event_title(labels: &[String], call: &str) -> String {
    let call = short_call(call);
    labels.last().map_or_else(|| call.to_owned(), |label| format!("{label} · {call}"))
}

/// `vkCmdDrawIndexed` as `DrawIndexed`.
pub fn short_call(call: &str) -> &str {
    call.strip_prefix("vkCmd").or_else(|| call.strip_prefix("vk")).unwrap_or(call)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    pub call: u32,
    /// Its main arguments in a few words, such as `36 indices, 4 instances`. It may be empty.
    pub text: String,
    pub labels: u32,
    /// The innermost group that holds it.
    pub group: Option<u32>,
    /// In a crash dump.
    pub progress: Option<EventProgress>,
    /// A position in [`GlFrame::calls`]: the GL call that it is, or that caused it.
    pub gl: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EventKind {
    Draw,
    /// A dispatch, or a trace of rays.
    Dispatch,
    /// A clear or a fill.
    Clear,
    /// A copy, blit, resolve or buffer update.
    Copy,
    BeginPass,
    NextSubpass,
    EndPass,
    /// A barrier, or a command on a `VkEvent`.
    Barrier,
    /// A bind, dynamic state, or push constants.
    State,
    /// A debug label's beginning, end or insertion.
    Label,
    /// Any other command in a command buffer.
    Command,
    Submit,
    Present,
    /// A write to mapped memory.
    HostWrite,
    /// Any other call outside a command buffer: a creation, a descriptor update, a wait.
    Host,
    /// An OpenGL call. The Vulkan events that it caused do its work.
    Gl,
}

impl EventKind {
    /// Whether it is a draw, dispatch, clear or copy.
    pub fn is_action(self) -> bool {
        matches!(self, Self::Draw | Self::Dispatch | Self::Clear | Self::Copy)
    }
}

/// A run of events. Groups nest properly: a label that outlives the pass or submit that it began in is cut in two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub kind: GroupKind,
    pub name: String,
    pub parent: Option<u32>,
    /// Never empty. It includes the events that begin and end the group.
    pub events: Range<u32>,
    /// A label's own colour, if it has one.
    pub color: Option<[f32; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GroupKind {
    Submit,
    Pass,
    /// Only in a pass that has several.
    Subpass,
    Label,
}
