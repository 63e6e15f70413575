//! Which rows the event tree has, given its filter and what is folded.

use framelight_protocol::{EventKind, Events, GlFrame, Group, GroupKind};
use std::collections::HashSet;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    Group(u32),
    Event(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub node: Node,
    pub depth: u16,
    /// The event that a click selects: for a group, the last that is listed in it.
    pub event: u32,
    /// A label around this event alone, which shares its row.
    pub label: Option<u32>,
}

/// The sets that may be large are shared, which makes a view that has not changed quick to compare with its clone.
#[derive(Clone, Default, PartialEq)]
pub struct View {
    pub filter: String,
    pub shows_every_call: bool,
    /// An OpenGL program is listed as the Vulkan that it became.
    pub shows_vulkan: bool,
    pub folded: Arc<HashSet<u32>>,
    /// The GL calls whose Vulkan calls are listed, by event.
    pub unfolded: HashSet<u32>,
    /// Listed whatever the filter says, because another panel selected it.
    pub guest: Option<u32>,
    /// Those that validation has findings on, a crash dump suspects or a bookmark is on, which are listed like draws.
    pub marked: Arc<HashSet<u32>>,
}

impl View {
    pub fn folded_mut(&mut self) -> &mut HashSet<u32> {
        Arc::make_mut(&mut self.folded)
    }

    /// The GL calls, if the tree is of them.
    pub fn gl<'a>(&self, events: &'a Events) -> Option<&'a GlFrame> {
        events.gl.as_ref().filter(|_| !self.shows_vulkan)
    }

    /// What [`Node::Group`] refers to.
    pub fn groups<'a>(&self, events: &'a Events) -> &'a [Group] {
        self.gl(events).map_or(&events.groups, |gl| &gl.groups)
    }
}

/// The row of each group and event that has one.
#[derive(Default)]
pub struct Places {
    groups: Vec<Option<u32>>,
    events: Vec<Option<u32>>,
}

impl Places {
    pub fn of(rows: &[Row]) -> Self {
        let mut places = Self::default();
        for (index, row) in (0..).zip(rows) {
            let (list, number) = match row.node {
                Node::Group(group) => (&mut places.groups, group as usize),
                Node::Event(event) => (&mut places.events, event as usize),
            };
            list.resize(list.len().max(number + 1), None);
            list[number].get_or_insert(index);
        }
        places
    }

    pub fn get(&self, node: Node) -> Option<usize> {
        let place = match node {
            Node::Group(group) => self.groups.get(group as usize),
            Node::Event(event) => self.events.get(event as usize),
        };
        place?.map(|index| index as usize)
    }
}

/// The groups around `group`, itself first.
pub fn ancestry(events: &Events, group: Option<u32>) -> impl Iterator<Item = u32> + Clone {
    let parent = |&group: &u32| events.groups.get(group as usize)?.parent.filter(|&parent| parent < group);
    std::iter::successors(group.filter(|&group| (group as usize) < events.groups.len()), parent)
}

pub fn rows(events: &Events, view: &View) -> Vec<Row> {
    let listed = listed_events(events, view);
    // For each group, how many listed events it holds, and the last of them.
    let mut contents = vec![(0, 0); events.groups.len()];
    for &number in &listed {
        for group in ancestry(events, events.events[number as usize].group) {
            contents[group as usize] = (contents[group as usize].0 + 1, number);
        }
    }
    let mut is_listed = vec![false; events.groups.len()];
    let (mut rows, mut path) = (Vec::new(), Vec::new());
    'events: for number in listed {
        path.clear();
        path.extend(ancestry(events, events.events[number as usize].group));
        path.reverse();
        let label = path.pop_if(|&mut group| {
            events.groups[group as usize].kind == GroupKind::Label && contents[group as usize].0 == 1
        });
        for (depth, &group) in (0..).zip(&path) {
            if !std::mem::replace(&mut is_listed[group as usize], true) {
                rows.push(Row { node: Node::Group(group), depth, event: contents[group as usize].1, label: None });
            }
            if view.folded.contains(&group) {
                continue 'events;
            }
        }
        rows.push(Row { node: Node::Event(number), depth: path.len() as u16, event: number, label });
    }
    rows
}

fn listed_events(events: &Events, view: &View) -> Vec<u32> {
    let filter = view.filter.trim().to_lowercase();
    let typed_number = filter.parse().ok();
    let is_listed = |&number: &u32| {
        let event = &events.events[number as usize];
        // A pass that only clears would otherwise vanish.
        let is_lone_pass = || {
            let pass = event.group.and_then(|group| events.groups.get(group as usize));
            let inside = pass.and_then(|pass| events.events.get(pass.events.start as usize..pass.events.end as usize));
            inside.is_some_and(|inside| !inside.iter().any(|event| event.kind.is_action()))
        };
        let is_wanted = view.shows_every_call
            || event.kind.is_action()
            || events.is_draw(event)
            || event.kind == EventKind::Present
            || view.marked.contains(&number)
            || (event.kind == EventKind::BeginPass && is_lone_pass());
        let matches = || {
            let groups = ancestry(events, event.group).map(|group| &*events.groups[group as usize].name);
            super::super::matches(&filter, [events.call(event), &event.text].into_iter().chain(groups))
        };
        view.guest == Some(number) || typed_number == Some(number) || (is_wanted && (filter.is_empty() || matches()))
    };
    (0..events.events.len() as u32).filter(is_listed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use framelight_protocol::Event;

    /// A pass that holds a bind, a draw labelled "Sky", and a draw with no label.
    fn frame() -> Events {
        let event = |kind, group| Event {
            kind,
            call: 0,
            text: String::new(),
            labels: 0,
            group: Some(group),
            progress: None,
            gl: None,
        };
        let group = |kind, name: &str, parent, events| Group { kind, name: name.into(), parent, events, color: None };
        Events {
            events: vec![event(EventKind::State, 0), event(EventKind::Draw, 1), event(EventKind::Draw, 0)],
            groups: vec![group(GroupKind::Pass, "Scene", None, 0..3), group(GroupKind::Label, "Sky", Some(0), 1..2)],
            ..Default::default()
        }
    }

    fn nodes(view: View) -> Vec<Node> {
        rows(&frame(), &view).iter().map(|row| row.node).collect()
    }

    #[test]
    fn a_label_around_one_draw_shares_its_row() {
        let expected = [
            Row { node: Node::Group(0), depth: 0, event: 2, label: None },
            Row { node: Node::Event(1), depth: 1, event: 1, label: Some(1) },
            Row { node: Node::Event(2), depth: 1, event: 2, label: None },
        ];
        assert_eq!(rows(&frame(), &View::default()), expected);
    }

    #[test]
    fn filters_and_folds_hide_rows_but_a_guest_shows() {
        assert_eq!(nodes(View { filter: "SKY".into(), ..Default::default() }), [Node::Group(0), Node::Event(1)]);
        assert_eq!(nodes(View { folded: Arc::new([0].into()), ..Default::default() }), [Node::Group(0)]);
        let guest = View { filter: "nothing".into(), guest: Some(0), ..Default::default() };
        assert_eq!(nodes(guest), [Node::Group(0), Node::Event(0)]);
    }
}
