//! Finds the events that cost more in one frame than in the other, by replaying both.

use super::side::Side;
use super::submits::Submit;
use super::{Account, Finding, Timer, Which};
use crate::EventKind;
use ash::vk;
use framelight_protocol::{CauseKind, Error, Timeline, milliseconds};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A change must be this share of what the GPU's time changed by to be named.
const LEAST_SHARE: f64 = 0.05;
/// How many times dearer one event, and the small events of a pass together, must be to stand out of the noise.
const LEAST_RATIO: f64 = 1.15;
const LEAST_RATIO_TOGETHER: f64 = 1.3;

/// Milliseconds, over several replays.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cost {
    least: f64,
    median: f64,
}

/// One frame's costs, by the index of the event. A pass's loads and stores go by the event that begins it.
struct Costs {
    events: FxHashMap<usize, Cost>,
    total: f64,
    device: String,
}

/// One event, or several small ones, in the frame and in the one that it is compared against.
#[derive(Clone, Copy, Default)]
struct Change {
    /// Of several, the one that changed most.
    events: [Option<usize>; 2],
    costs: [Cost; 2],
    count: usize,
}

pub(super) struct Replayed {
    changes: Vec<Change>,
    /// What a millisecond of the replay's device is worth on the program's.
    speed: f64,
    /// The share of a difference that a replay must show, for the rest to be put down to how timings vary.
    enough: f64,
    other_device: Option<String>,
}

impl Costs {
    fn of(side: &Side, timeline: Timeline, only_shading: bool) -> Self {
        let first = side.events.events.start;
        let cost =
            |least_us: f64, median_us: f64| Cost { least: least_us.max(0.0) / 1e3, median: median_us.max(0.0) / 1e3 };
        let timed =
            timeline.events.iter().map(|it| (first + it.event as usize, cost(it.time.low_us, it.time.median_us)));
        let mut events: FxHashMap<_, _> = timed.collect();
        for pass in &timeline.passes {
            let before = |end: u32| timeline.events.partition_point(|timed| timed.event < end);
            let timed = &timeline.events[before(pass.events.start)..before(pass.events.end)];
            let inside: f64 = timed.iter().map(|timed| timed.place.median_us).sum();
            // Beside dear draws, what is left of a pass is mostly their spread.
            let left = if pass.time.low_us > 2.0 * inside { pass.time.low_us - inside } else { 0.0 };
            events.insert(first + pass.events.start as usize, cost(left, pass.time.median_us - inside));
        }
        for submit in side.submits.iter().filter(|submit| only_shading && !submit.runs_shaders) {
            submit.commands.clone().for_each(|command| _ = events.remove(&command));
        }
        Self { total: events.values().map(|cost| cost.median).sum(), events, device: timeline.gpu }
    }

    /// Noise only ever adds time, so the quicker of two measurements is the truer.
    fn improve(&mut self, again: &Self) {
        for (event, cost) in &mut self.events {
            let other = again.events.get(event).unwrap_or(cost);
            *cost = Cost { least: cost.least.min(other.least), median: cost.median.min(other.median) };
        }
    }
}

impl Change {
    fn ms(&self) -> f64 {
        self.costs[0].median - self.costs[1].median
    }

    /// Whether the dearer side was so even in its quickest replay.
    fn stands_out(&self, least_ms: f64, ratio: f64) -> bool {
        let [dear, cheap] = if self.ms() < 0.0 { [self.costs[1], self.costs[0]] } else { self.costs };
        dear.least - cheap.median >= least_ms && dear.least >= cheap.median * ratio
    }

    fn together(changes: &[Self]) -> Self {
        let mut sum = Self { count: changes.len(), ..Self::default() };
        for (side, total) in sum.costs.iter_mut().enumerate() {
            total.least = changes.iter().map(|change| change.costs[side].least).sum();
            total.median = changes.iter().map(|change| change.costs[side].median).sum();
        }
        let weight = |change: &Self| change.ms() * sum.ms();
        let largest = changes.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)));
        Self { events: largest.map(|change| change.events).unwrap_or_default(), ..sum }
    }
}

/// The changes that stand out alone, and then those that do together with their like in a pass.
fn significant(changes: impl Iterator<Item = (Change, Option<u32>)>, least_ms: f64) -> Vec<Change> {
    let (mut found, mut small) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (change, pass) in changes {
        if change.stands_out(least_ms, LEAST_RATIO) {
            found.push(change);
        } else {
            small.entry((pass, change.events.map(|event| event.is_some()))).or_default().push(change);
        }
    }
    let groups = small.values().map(|changes| Change::together(changes));
    found.extend(groups.filter(|group| group.stands_out(least_ms, LEAST_RATIO_TOGETHER)));
    found
}

impl Replayed {
    /// `ran` is the difference that is to be found.
    pub fn compare(account: &Account, ran: f64, timer: &mut Timer<'_>) -> Result<Self, Error> {
        let sides = [account.frame, account.against];
        let mut measure = || -> Result<[Costs; 2], Error> {
            let timelines = [timer(Which::Frame)?, timer(Which::Against)?];
            let [frame, against] = timelines;
            Ok([(sides[0], frame), (sides[1], against)].map(|(side, it)| Costs::of(side, it, account.has_gpu_times())))
        };
        let mut costs = measure()?;
        let quicker = usize::from(ran > 0.0);
        let system = &sides[quicker].capture.summary.system;
        let other_device = Some(costs[quicker].device.clone()).filter(|device| *device != system.gpu);
        let as_ran: f64 = sides[quicker].submits.iter().filter(|it| it.runs_shaders).map(Submit::working_ms).sum();
        let speed =
            Some(as_ran / costs[quicker].total).filter(|it| other_device.is_some() && it.is_normal()).unwrap_or(1.0);
        let enough = match other_device {
            Some(_) => 0.2,
            // A driver that draws on the CPU shared it with the program, and with whatever else ran.
            None if system.vendor_id == vk::VendorId::MESA.as_raw() as u32 => 0.3,
            None => 0.6,
        };

        let pairs = crate::diff::align((sides[0].capture, sides[0].events), (sides[1].capture, sides[1].events));
        let find = |costs: &[Costs; 2]| {
            let changes = pairs.iter().filter_map(|&(own, other)| {
                let events = [own, other];
                let costs = [0, 1].map(|side| costs[side].events.get(&events[side]?).copied());
                let side = usize::from(own.is_none());
                let pass = sides[side].capture.events[events[side]?].pass;
                let change = Change { events, costs: costs.map(Option::unwrap_or_default), count: 1 };
                costs.iter().any(Option::is_some).then_some((change, pass))
            });
            significant(changes, ran.abs() * LEAST_SHARE / speed)
        };
        let mut changes = find(&costs);
        // A machine that is busy during one frame's replays makes all its draws dearer.
        if changes.iter().any(|change| change.count > 1 && change.events.iter().all(Option::is_some)) {
            costs.iter_mut().zip(measure()?).for_each(|(costs, again)| costs.improve(&again));
            changes = find(&costs);
        }
        Ok(Self { changes, speed, enough, other_device })
    }

    fn ms(&self) -> f64 {
        self.changes.iter().map(Change::ms).sum::<f64>() * self.speed
    }

    /// Words for the part of `ran` that the replay does not show.
    pub fn shortfall(&self, ran: f64) -> String {
        let shown = match self.ms() * ran.signum() {
            ms if ms > 0.0 => format!("reproduces only {} of the difference", milliseconds(ms)),
            _ => "does not reproduce the difference".into(),
        };
        format!("The replay {shown}. Another process, the GPU's clocks or paging may have slowed it.")
    }
}

impl Account<'_> {
    /// Adds the changes as causes, fitted to `ran`, of which the program waited for `share`. Returns their sum.
    pub(super) fn add_replayed(&mut self, replayed: Replayed, ran: f64, share: f64, has_new_pipeline: bool) -> f64 {
        let shown = replayed.ms() / ran;
        if shown <= 0.0 {
            return 0.0;
        }
        let is_whole = shown >= 1.0 || (shown >= replayed.enough && !has_new_pipeline);
        let scale = replayed.speed * if is_whole { 1.0 / shown } else { 1.0 };
        if let Some(device) = &replayed.other_device {
            self.notes
                .push(format!("The replay ran on another device, {device}; its times were scaled by {scale:.3}."));
        } else if !(0.8..1.25).contains(&scale) {
            self.notes.push(format!("Replayed times were scaled by {scale:.2}, to fit the GPU's time as it ran."));
        }
        for change in &replayed.changes {
            let (ms, index) = (change.ms() * scale * share, usize::from(change.events[0].is_none()));
            let (side, Some(event)) = ([self.frame, self.against][index], change.events[index]) else { continue };
            if side.uploads.is_carried_by(event) && self.uploading.is_marked() {
                self.uploading.copying += ms;
            } else {
                let text = self.change_in_words(change, side, event);
                self.add_in(side, CauseKind::Gpu, ms, Finding { event: Some(event), text });
            }
        }
        replayed.ms() / replayed.speed * scale * share
    }

    fn change_in_words(&self, change: &Change, side: &Side, event: usize) -> String {
        let (title, arguments) = (side.title(event), side.capture.event_text(event));
        let what = match (change.count, side.capture.events[event].kind) {
            (1, EventKind::BeginPass) => format!("The loads and stores of {title}"),
            (1, _) if arguments.is_empty() => title,
            (1, _) => format!("{title}, {arguments},"),
            (count, _) => format!("{count} commands, led by {title},"),
        };
        let [own, usual] = change.costs.map(|cost| milliseconds(cost.median));
        let (frame, against) = (self.frame.number(), self.against.number());
        match change.events {
            [Some(_), Some(_)] => format!("{what} took {own} as replayed, against {usual} in frame {against}."),
            [Some(_), None] => format!("{what} took {own} as replayed, and frame {against} has no such work."),
            _ => format!("{what} took {usual} in frame {against} as replayed, and frame {frame} has no such work."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ten thousand paired draws of one pass, whose least and median costs in the frame are `cost`'s.
    fn crowd(cost: impl Fn(usize) -> (f64, f64)) -> Vec<(usize, Option<usize>)> {
        let changes = (0..10_000).map(|event| {
            let ((least, median), usual) = (cost(event), Cost { least: 0.09, median: 0.1 });
            (Change { events: [Some(event); 2], costs: [Cost { least, median }, usual], count: 1 }, Some(0))
        });
        significant(changes, 20.0).iter().map(|change| (change.count, change.events[0])).collect()
    }

    #[test]
    fn one_dear_draw_stands_out_of_jitter_and_of_slow_replays() {
        let cost = |event| match event {
            5000 => (400.0, 410.0),
            17 => (0.1, 90.0),
            _ => (0.09, 0.1 + (event % 3) as f64 * 0.02),
        };
        assert_eq!(crowd(cost), [(1, Some(5000))]);
    }

    #[test]
    fn draws_that_all_got_a_little_dearer_are_one_change() {
        assert_eq!(crowd(|event| if event == 8 { (0.3, 0.3) } else { (0.19, 0.2) }), [(10_000, Some(8))]);
    }
}
