//! A frame's events, grouped by the line of the program that made them.

use framelight_protocol::{Events, FrameStacks, StackFrame, Timeline};
use std::collections::HashMap;

/// Which frame of a stack stands for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grouping {
    /// How many callers to go up by, after the wrappers.
    pub up: usize,
    /// Frames to pass over, each named by its function, a class or namespace around that, its file or its library.
    pub wrappers: Vec<String>,
    /// Whether to keep other events than draws, dispatches, clears and copies.
    pub has_all_calls: bool,
}

#[derive(Default)]
pub struct Site {
    /// `None` for the events that have no stack.
    pub frame: Option<StackFrame>,
    /// Ascending.
    pub events: Vec<u32>,
    /// The Vulkan names of the events, in order of first appearance.
    pub calls: Vec<String>,
    /// Some of its stacks go further up.
    pub has_callers: bool,
    /// `None` unless some of its events were timed.
    pub time: Option<Time>,
}

/// The sums of its events' medians.
#[derive(Clone, Copy, Default)]
pub struct Time {
    pub in_frame_us: f64,
    pub isolated_us: f64,
}

impl Grouping {
    /// The dearest first, and then those with most events.
    pub fn sites(&self, stacks: &FrameStacks, events: &Events, timeline: Option<&Timeline>) -> Vec<Site> {
        let (mut sites, mut positions) = (Vec::<Site>::new(), HashMap::new());
        let is_kept = |number: &&u32| {
            events.events.get(**number as usize).is_some_and(|event| self.has_all_calls || event.kind.is_action())
        };
        for stack in &stacks.stacks {
            let frames: Vec<_> = stack.frames.iter().filter_map(|at| stacks.frames.get(*at as usize)).collect();
            let own: Vec<_> = frames.iter().filter(|frame| !frame.is_binding && !self.is_wrapper(frame)).collect();
            let frame = own.get(self.up).or(own.last()).copied().or(frames.first()).copied();
            // An optimiser makes several calls of one line.
            let key = frame.map(|it| (&it.module, &it.function, &it.file, it.line.ok_or(it.address)));
            let position = *positions.entry(key).or_insert_with(|| {
                sites.push(Site { frame: frame.cloned(), ..Site::default() });
                sites.len() - 1
            });
            sites[position].events.extend(stack.events.iter().filter(is_kept));
            sites[position].has_callers |= own.len() > self.up.saturating_add(1);
        }
        sites.retain(|site| !site.events.is_empty());
        sites.iter_mut().for_each(|site| site.sum_up(events, timeline));
        let weight = |site: &Site| site.time.map_or(-1.0, |time| time.in_frame_us);
        sites.sort_by(|a, b| weight(b).total_cmp(&weight(a)).then(b.events.len().cmp(&a.events.len())));
        sites
    }

    fn is_wrapper(&self, frame: &StackFrame) -> bool {
        let title = frame.title();
        self.wrappers.iter().any(|name| {
            let is_around = title.trim_start_matches('<').strip_prefix(name).is_some_and(|it| it.starts_with("::"));
            is_around || [Some(title.as_str()), frame.file_name(), frame.module_name()].contains(&Some(name))
        })
    }
}

impl Site {
    fn sum_up(&mut self, events: &Events, timeline: Option<&Timeline>) {
        self.events.sort_unstable();
        let timed = timeline.map_or(&[][..], |timeline| &timeline.events);
        for &number in &self.events {
            let call = events.authors_call(&events.events[number as usize]);
            if !self.calls.iter().any(|known| known == call) {
                self.calls.push(call.into());
            }
            if let Ok(position) = timed.binary_search_by_key(&number, |it| it.event) {
                let time = self.time.get_or_insert_default();
                time.in_frame_us += timed[position].place.median_us;
                time.isolated_us += timed[position].time.median_us;
            }
        }
    }
}
