//! The rows for an OpenGL program: its calls under their debug groups, each with the Vulkan calls that it caused.

use super::tree::{Node, Row, View};
use framelight_protocol::{Event, EventKind, Events, GlFrame};

/// The debug groups around an event, the innermost first.
pub fn ancestry(gl: &GlFrame, event: u32) -> impl Iterator<Item = u32> {
    let parent = |&group: &u32| gl.groups[group as usize].parent;
    std::iter::successors(gl.innermost.get(event as usize).copied().flatten(), parent)
}

/// The event whose row holds this one's: its GL call's, if that is in the frame.
pub fn owner(events: &Events, number: u32) -> u32 {
    events.events.get(number as usize).and_then(|event| events.gl_call(event)?.event).unwrap_or(number)
}

/// For each event that is a GL call, the Vulkan events that it caused.
pub fn caused(events: &Events) -> Vec<Vec<u32>> {
    let mut caused = vec![Vec::new(); events.events.len()];
    for number in (0..events.events.len() as u32).filter(|number| owner(events, *number) != *number) {
        caused[owner(events, number) as usize].push(number);
    }
    caused
}

/// The event that a click on an event's row selects.
fn target(events: &Events, number: u32) -> u32 {
    let event = &events.events[number as usize];
    events.gl_call(event).filter(|_| event.kind == EventKind::Gl).and_then(|call| call.work).unwrap_or(number)
}

pub fn rows(events: &Events, gl: &GlFrame, caused: &[Vec<u32>], view: &View) -> Vec<Row> {
    let filter = view.filter.trim().to_lowercase();
    let is_forced = |number: &u32| view.guest == Some(*number) || filter.parse() == Ok(*number);
    let is_listed = |&number: &u32| {
        let event = &events.events[number as usize];
        let family = || caused[number as usize].iter().chain([&number]);
        let is_wanted = view.shows_every_call || is_main(events, event) || family().any(|it| view.marked.contains(it));
        let matches = || {
            let groups = ancestry(gl, number).map(|group| &*gl.groups[group as usize].name);
            let remark = events.gl_call(event).and_then(|call| call.remark());
            let texts: Vec<&str> = [events.call(event), &event.text].into_iter().chain(remark).chain(groups).collect();
            super::super::matches(&filter, texts.into_iter())
        };
        owner(events, number) == number && (family().any(is_forced) || is_wanted && (filter.is_empty() || matches()))
    };
    let listed: Vec<u32> = (0..events.events.len() as u32).filter(is_listed).collect();
    let mut lasts = vec![None; gl.groups.len()];
    for &number in &listed {
        ancestry(gl, number).for_each(|group| lasts[group as usize] = Some(target(events, number)));
    }
    let mut rows = Vec::new();
    let row = |node, depth: usize, event| Row { node, depth: depth as u16, event, label: None };
    'events: for number in listed {
        let path: Vec<u32> = ancestry(gl, number).collect();
        for (depth, &group) in path.iter().rev().enumerate() {
            rows.extend(lasts[group as usize].take().map(|last| row(Node::Group(group), depth, last)));
            if view.folded.contains(&group) {
                continue 'events;
            }
        }
        rows.push(row(Node::Event(number), path.len(), target(events, number)));
        // A draw may set fifty pieces of state first.
        let is_work = |it: &u32| !matches!(events.events[*it as usize].kind, EventKind::State | EventKind::Barrier);
        let shows_all = view.shows_every_call || !caused[number as usize].iter().any(is_work);
        let is_wanted = |it: &u32| shows_all || is_work(it) || view.marked.contains(it);
        let is_shown = |it: &&u32| {
            (view.unfolded.contains(&number) && is_wanted(it)) || (is_forced(it) && **it != target(events, number))
        };
        let shown = caused[number as usize].iter().filter(is_shown);
        rows.extend(shown.map(|&child| row(Node::Event(child), path.len() + 1, child)));
    }
    rows
}

/// Whether it draws, dispatches, clears, copies or presents, or failed.
fn is_main(events: &Events, event: &Event) -> bool {
    match events.gl_call(event).filter(|_| event.kind == EventKind::Gl) {
        Some(call) => call.kind.is_action() || call.kind == EventKind::Present || call.error.is_some(),
        None => event.kind.is_action() || event.kind == EventKind::Present,
    }
}
