//! The debug labels that are open on each queue.

use framelight_protocol::{Group, GroupKind};
use framelight_schema::{Call, Command, f};
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;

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
}

#[derive(Default)]
struct Stack {
    open: Vec<Open>,
    too_deep: usize,
    path: u32,
}

pub(super) struct Tracker {
    labels: Labels,
    path_ids: FxHashMap<Vec<String>, u32>,
    stacks: FxHashMap<Id, Stack>,
}

impl Tracker {
    pub fn new(open_at_keyframe: &[(Id, Vec<String>)]) -> Self {
        let mut this = Self {
            labels: Labels { paths: vec![Vec::new()], spans: Vec::new() },
            path_ids: FxHashMap::from_iter([(Vec::new(), 0)]),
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
        let path = self.stacks.get(&queue).map_or(0, |stack| stack.path);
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
        stack.open.push(Open { span: self.labels.spans.len(), by_queue });
        self.labels.spans.push(Group { kind: GroupKind::Label, name, parent: None, events: event..u32::MAX, color });
        self.update_path(queue);
    }

    fn end(&mut self, queue: Id, event: u32, by_queue: bool) {
        let stack = self.stacks.entry(queue).or_default();
        if stack.too_deep > 0 {
            stack.too_deep -= 1;
        } else if let Some(position) = stack.open.iter().rposition(|open| open.by_queue != Some(!by_queue)) {
            self.labels.spans[stack.open.remove(position).span].events.end = event + 1;
            self.update_path(queue);
        }
    }

    fn update_path(&mut self, queue: Id) {
        let stack = self.stacks.entry(queue).or_default();
        let names = stack.open.iter().map(|open| self.labels.spans[open.span].name.clone()).collect();
        stack.path = *self.path_ids.entry(names).or_insert_with_key(|names| {
            self.labels.paths.push(names.clone());
            self.labels.paths.len() as u32 - 1
        });
    }
}

pub(crate) fn label_name(call: Call<'_>) -> String {
    call.get(f::pLabelInfo).get(f::pLabelName).or(call.get(f::pMarkerInfo).get(f::pMarkerName)).str().into_owned()
}
