//! A frame's events with their tree.

use crate::events::nest;
use crate::{Capture, EventKind, FrameEvents};
use framelight_protocol::{Error, Event, Events, Group, GroupKind};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::ops::Range;

const HOST_WRITE: &str = "(mapped memory write)";

impl Capture {
    /// The Vulkan name of an event's call.
    pub fn call_name(&self, event: usize) -> &'static str {
        self.event_call(event).map_or(HOST_WRITE, |call| call.name())
    }

    pub fn event_list(&self, frame: Option<u64>) -> Result<Events, Error> {
        let frame = self.frame(frame)?;
        let (groups, innermost) = nest(self.spans(frame), frame.events.len() as u32);
        let (mut calls, mut paths) = (Interner::default(), Interner::default());
        let events = frame.events.clone().zip(innermost).map(|(index, group)| Event {
            kind: self.events[index].kind,
            call: calls.number(self.call_name(index)),
            text: self.event_text(index),
            labels: paths.number(self.events[index].labels),
            group,
            progress: self.progress(index),
        });
        Ok(Events {
            frame: frame.number,
            events: events.collect(),
            groups,
            calls: calls.list.into_iter().map(String::from).collect(),
            label_paths: paths.list.into_iter().map(|path| self.labels.paths[path as usize].clone()).collect(),
        })
    }

    fn spans(&self, frame: &FrameEvents) -> Vec<Group> {
        let numbers = |events: Range<usize>| {
            let number = |index: usize| (index.clamp(frame.events.start, frame.events.end) - frame.events.start) as u32;
            number(events.start)..number(events.end)
        };
        let span = |kind, name, events| Group { kind, name, parent: None, events: numbers(events), color: None };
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
        let in_frame = |label: &Group| numbers(label.events.start as usize..label.events.end as usize);
        spans.extend(self.labels.spans.iter().map(|label| Group { events: in_frame(label), ..label.clone() }));
        spans
    }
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
