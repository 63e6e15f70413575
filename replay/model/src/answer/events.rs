//! A frame's events with their tree.

use crate::events::nest;
use crate::{Capture, EventKind, FrameEvents};
use framelight_protocol::{Error, Event, Events, GlFrame, Group, GroupKind};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::ops::Range;

const HOST_WRITE: &str = "(mapped memory write)";

impl Capture {
    /// The name of an event's own call, which is Vulkan's unless the event is a GL call.
    pub fn call_name(&self, event: usize) -> &str {
        match self.event_call(event) {
            Some(call) => call.name(),
            None => self.gl_call(event).map_or(HOST_WRITE, |call| &call.name),
        }
    }

    pub fn event_list(&self, frame: Option<u64>) -> Result<Events, Error> {
        let frame = self.frame(frame)?;
        let (groups, innermost) = nest(self.spans(frame), frame.events.len() as u32);
        let (mut calls, mut paths) = (Interner::default(), Interner::default());
        let mut texts = FxHashMap::<_, String>::default();
        let mut gl_calls = Vec::new();
        let mut gl_positions = FxHashMap::default();
        let events = frame.events.clone().zip(innermost).map(|(index, group)| Event {
            kind: self.events[index].kind,
            call: calls.number(self.call_name(index)),
            text: match self.text_key(index) {
                Some(key) => texts.entry(key).or_insert_with(|| self.event_text(index)).clone(),
                None => self.event_text(index),
            },
            labels: paths.number(self.events[index].labels),
            group,
            progress: self.progress(index),
            gl: self.events[index].gl.map(|call| {
                *gl_positions.entry(call).or_insert_with(|| {
                    gl_calls.extend(self.describe_gl(index));
                    gl_calls.len() as u32 - 1
                })
            }),
        });
        let events = events.collect();
        let gl = self.gl().map(|_| {
            let (groups, innermost) = nest(self.label_spans(frame).collect(), frame.events.len() as u32);
            GlFrame { calls: gl_calls, groups, innermost }
        });
        Ok(Events {
            frame: frame.number,
            events,
            gl,
            groups,
            calls: calls.list.into_iter().map(String::from).collect(),
            label_paths: paths.list.into_iter().map(|path| self.labels.paths[path as usize].clone()).collect(),
        })
    }

    fn spans(&self, frame: &FrameEvents) -> Vec<Group> {
        let span = |kind, name, events| Group { kind, name, parent: None, events: numbers(frame, events), color: None };
        let mut spans = Vec::new();
        let (mut submits, mut passes) = (0, 0);
        for (index, event) in frame.events.clone().zip(&self.events[frame.events.clone()]) {
            if event.kind == EventKind::Submit {
                let length = self.events[index..].iter().take_while(|later| later.entry == event.entry).count();
                spans.push(span(GroupKind::Submit, format!("Submit {submits}"), index..index + length));
                submits += 1;
            } else if let (EventKind::BeginPass, Some(pass)) = (event.kind, event.pass) {
                let events = self.passes[pass as usize].events.clone();
                let name = format!("Pass {passes}: {}", self.pass_targets(index));
                spans.push(span(GroupKind::Pass, name, events.clone()));
                passes += 1;
                let mut edges = vec![index + 1];
                edges.extend(events.clone().filter(|event| self.events[*event].kind == EventKind::NextSubpass));
                edges.push(events.end - 1);
                for (number, edge) in edges.windows(2).enumerate().filter(|_| edges.len() > 2) {
                    spans.push(span(GroupKind::Subpass, format!("Subpass {number}"), edge[0]..edge[1]));
                }
            }
        }
        spans.extend(self.label_spans(frame));
        spans
    }

    fn label_spans(&self, frame: &FrameEvents) -> impl Iterator<Item = Group> {
        let in_frame = |label: &Group| numbers(frame, label.events.start as usize..label.events.end as usize);
        self.labels.spans.iter().map(move |label| Group { events: in_frame(label), ..label.clone() })
    }
}

fn numbers(frame: &FrameEvents, events: Range<usize>) -> Range<u32> {
    let number = |index: usize| (index.clamp(frame.events.start, frame.events.end) - frame.events.start) as u32;
    number(events.start)..number(events.end)
}

#[derive(Default)]
struct Interner<T> {
    list: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T: Copy + Eq + Hash> Interner<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.list.push(item);
            self.list.len() as u32 - 1
        })
    }
}
