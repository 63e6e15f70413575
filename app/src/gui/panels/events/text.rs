//! What a row of the event tree says, on the screen and on the clipboard.

use super::Panel;
use super::tree::{Node, Row};
use crate::gui::document::Document;
use crate::gui::words;
use framelight_protocol::{EventKind, Events, GlCall};

pub const HEADINGS: [&str; 4] = ["Event", "Name", "Details", "GPU time"];

pub struct Wording<'a> {
    pub title: &'a str,
    /// Where the title is a label's.
    pub call: Option<&'a str>,
    pub remark: String,
    pub microseconds: Option<f64>,
}

impl Wording<'_> {
    pub fn details(&self) -> String {
        self.call.map_or_else(|| self.remark.clone(), |call| format!("{call} {}", self.remark).trim_end().into())
    }
}

/// The GL call that a row is.
pub fn gl_call(events: &Events, node: Node) -> Option<&GlCall> {
    let Node::Event(number) = node else { return None };
    events.gl_call(Some(&events.events[number as usize]).filter(|event| event.kind == EventKind::Gl)?)
}

pub fn has_failed(call: &GlCall) -> bool {
    call.error.is_some() || (call.reason.is_some() && call.kind != EventKind::Clear)
}

impl Panel {
    pub(super) fn wording<'a>(&self, row: Row, events: &'a Events, document: &Document) -> Wording<'a> {
        let costs = document.costs.as_ref();
        let time_of = |event: u32| Some(costs?.of_event(event)?.time.median_us);
        match row.node {
            Node::Group(index) => {
                let group = &self.view.groups(events)[index as usize];
                let microseconds = costs.and_then(|costs| costs.of_group(group));
                Wording { title: &group.name, call: None, remark: String::new(), microseconds }
            }
            Node::Event(number) if let Some(call) = gl_call(events, row.node) => {
                let remark = match call.remark().filter(|_| has_failed(call)) {
                    Some(remark) => remark.to_owned(),
                    None if call.text.is_empty() => events.events[row.event as usize].text.clone(),
                    None => call.text.replace("GL_", ""),
                };
                let microseconds = self.beneath(number).iter().filter_map(|it| time_of(*it)).reduce(|sum, it| sum + it);
                Wording { title: &call.name, call: None, remark, microseconds }
            }
            Node::Event(number) => {
                let event = &events.events[number as usize];
                let call = events.call(event);
                let call = if self.view.gl(events).is_some() { call } else { words::short_call(call) };
                let label = row.label.map(|label| events.groups[label as usize].name.as_str());
                let (remark, microseconds) = (event.text.clone(), time_of(number));
                Wording { title: label.unwrap_or(call), call: label.map(|_| call), remark, microseconds }
            }
        }
    }

    /// Under [`HEADINGS`].
    pub(super) fn cells(&self, row: Row, events: &Events, document: &Document) -> Vec<String> {
        let wording = self.wording(row, events, document);
        let number = if let Node::Event(_) = row.node { row.event.to_string() } else { String::new() };
        vec![
            number,
            wording.title.into(),
            wording.details(),
            wording.microseconds.map(words::duration).unwrap_or_default(),
        ]
    }
}
