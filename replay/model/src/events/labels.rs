//! The debug labels that are open on each queue.

use crate::limits::MAX_LABEL_BYTES;
use framelight_protocol::{Group, GroupKind};
use framelight_schema::{Call, Command, f};
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// A program that never ends its labels nests them without limit. Deeper ones are counted and not shown.
pub(crate) const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(crate) struct Labels {
    /// Each distinct list of open labels, outermost first. The first is the empty one.
    pub paths: Vec<Vec<String>>,
    /// Each label with the indices of its events, in the order in which they began.
    pub spans: Vec<Group>,
}

struct Open {
    span: usize,
    /// Whether the queue began it, not a command buffer. That is unknown for one from before the keyframe.
    by_queue: Option<bool>,
    /// Of the labels up to this one.
    path: u32,
}

#[derive(Default)]
struct Stack {
    open: Vec<Open>,
    too_deep: usize,
}

impl Stack {
    fn path(&self) -> u32 {
        self.open.last().map_or(0, |open| open.path)
    }
}

pub(super) struct Tracker {
    labels: Labels,
    /// By the path without its last label, and that label.
    path_ids: FxHashMap<(u32, String), u32>,
    path_bytes: usize,
    stacks: FxHashMap<Id, Stack>,
}

impl Tracker {
    pub fn new(open_at_keyframe: &[(Id, Vec<String>)]) -> Self {
        let mut this = Self {
            labels: Labels { paths: vec![Vec::new()], spans: Vec::new() },
            path_ids: FxHashMap::default(),
            path_bytes: 0,
            stacks: FxHashMap::default(),
        };
        for (queue, names) in open_at_keyframe {
            names.iter().for_each(|name| this.begin(*queue, 0, name.clone(), None, None));
        }
        this
    }

    /// Follows one call on a queue, and returns the labels of its event. A label holds its own beginning and end.
    pub fn follow(&mut self, queue: Id, event: u32, call: Call<'_>) -> u32 {
        use Command::*;
        let by_queue = matches!(call.command(), vkQueueBeginDebugUtilsLabelEXT | vkQueueEndDebugUtilsLabelEXT);
        if matches!(
            call.command(),
            vkCmdBeginDebugUtilsLabelEXT | vkQueueBeginDebugUtilsLabelEXT | vkCmdDebugMarkerBeginEXT
        ) {
            let color = call.get(f::pLabelInfo).or(call.get(f::pMarkerInfo)).get(f::color);
            let color = [0, 1, 2, 3].map(|channel| color.at(channel).f32());
            self.begin(queue, event, label_name(call), Some(color).filter(|color| *color != [0.0; 4]), Some(by_queue));
        }
        let path = self.stacks.get(&queue).map_or(0, Stack::path);
        if matches!(call.command(), vkCmdEndDebugUtilsLabelEXT | vkQueueEndDebugUtilsLabelEXT | vkCmdDebugMarkerEndEXT)
        {
            self.end(queue, event, by_queue);
        }
        path
    }

    pub fn finish(self) -> Labels {
        self.labels
    }

    fn begin(&mut self, queue: Id, event: u32, name: String, color: Option<[f32; 4]>, by_queue: Option<bool>) {
        let stack = self.stacks.entry(queue).or_default();
        if stack.open.len() == MAX_DEPTH {
            stack.too_deep += 1;
            return;
        }
        let position = stack.open.len();
        stack.open.push(Open { span: self.labels.spans.len(), by_queue, path: 0 });
        self.labels.spans.push(Group { kind: GroupKind::Label, name, parent: None, events: event..u32::MAX, color });
        self.update_paths(queue, position);
    }

    fn end(&mut self, queue: Id, event: u32, by_queue: bool) {
        let stack = self.stacks.entry(queue).or_default();
        if stack.too_deep > 0 {
            stack.too_deep -= 1;
        } else if let Some(position) = stack.open.iter().rposition(|open| open.by_queue != Some(!by_queue)) {
            self.labels.spans[stack.open.remove(position).span].events.end = event + 1;
            self.update_paths(queue, position);
        }
    }

    /// Of the open labels from this position inwards.
    fn update_paths(&mut self, queue: Id, from: usize) {
        let Self { labels: Labels { paths, spans }, path_ids, path_bytes, stacks } = self;
        let (outer, inner) = stacks.entry(queue).or_default().open.split_at_mut(from);
        let mut path = outer.last().map_or(0, |open| open.path);
        for open in inner {
            match path_ids.entry((path, spans[open.span].name.clone())) {
                Entry::Occupied(known) => path = *known.get(),
                // A long run with a label for each frame gets this far. Its events keep the labels around this one.
                Entry::Vacant(_) if *path_bytes > MAX_LABEL_BYTES => {}
                Entry::Vacant(new) => {
                    let names: Vec<_> = paths[path as usize].iter().chain([&new.key().1]).cloned().collect();
                    *path_bytes += names.iter().map(|name| size_of::<String>() + name.len()).sum::<usize>();
                    paths.push(names);
                    path = *new.insert(paths.len() as u32 - 1);
                }
            }
            open.path = path;
        }
    }
}

pub(crate) fn label_name(call: Call<'_>) -> String {
    call.get(f::pLabelInfo).get(f::pLabelName).or(call.get(f::pMarkerInfo).get(f::pMarkerName)).str().into_owned()
}
