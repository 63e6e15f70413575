//! Charges each wait to the frame that it waited for.
//!
//! With frames in flight, a frame that is slow on the GPU shows as a wait some frames later. So a frame's account stays
//! open until its work has run. It then takes, from its own waits and later frames', the time in which that work ran.

use super::usual::Usual;
use crate::gpu::Outcome;
use framelight_state::ranges::{Ranges, intersection};
use framelight_state::saved::WaitCause;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Work that is still running after this many frames is not what they wait for.
const MOST_OPEN: usize = 16;
/// Less than this is noise.
const NOTABLE_NS: u64 = 1_000_000;

/// A call in which the program waited. All times are in nanoseconds.
#[derive(Clone)]
pub struct Wait {
    pub call: &'static str,
    pub thread: u32,
    pub span: Range<u64>,
    pub is_for_display: bool,
    /// The latest frame whose work it names.
    pub awaited: Option<u64>,
}

#[derive(Clone)]
pub struct Charge {
    pub cause: WaitCause,
    pub ns: u64,
    /// The frame in which the program waited.
    pub frame: u64,
    pub wait: Option<Wait>,
}

#[derive(Clone, Default)]
pub struct Timing {
    pub frame: u64,
    pub cpu_ns: u64,
    pub charges: Vec<Charge>,
    pub layer_ns: u64,
    pub layer_gpu_ns: u64,
    pub overlaps_save: bool,
    /// The least and the most that it might have taken without the layer, whose work has effects that cannot be measured.
    pub shortest_ns: u64,
    pub longest_ns: u64,
    /// The median duration of the frames before it.
    pub usual_ns: Option<u64>,
}

impl Timing {
    pub fn duration_ns(&self) -> u64 {
        self.cpu_ns + self.charged(|_| true)
    }

    fn charged(&self, picks: impl Fn(WaitCause) -> bool) -> u64 {
        self.charges.iter().filter(|charge| picks(charge.cause)).map(|charge| charge.ns).sum()
    }
}

#[derive(Clone, Default)]
struct Account {
    frame: u64,
    span: Range<u64>,
    layer_ns: u64,
    /// Known once it has ended.
    cpu_ns: u64,
    /// By how much it ran over the usual, less what earlier frames have taken for that. `None` if that is not known.
    overrun_ns: Option<u64>,
    has_presented: bool,
    overlaps_save: bool,
    /// Its timed submits, and the layer's own.
    runs: Vec<Outcome>,
    /// Each with the part that no frame has taken yet.
    waits: Vec<(Wait, Ranges)>,
    result: Arc<OnceLock<Timing>>,
}

#[derive(Clone, Default)]
pub struct Ledger {
    /// Oldest first.
    ended: VecDeque<Account>,
    under_way: Account,
    /// The thread that ended the last frame. Only its waits are sure to hold frames up.
    driving_thread: u32,
    durations: Usual,
    spans: Usual,
    /// The same, less the layer's time.
    own_spans: Usual,
    cpu_times: Usual,
    gpu_times: Usual,
    layer_times: Usual,
    /// Of the last frame that was closed: the layer's GPU time that no wait covered, and all its time above the usual.
    last_uncovered_ns: u64,
    last_unusual_ns: u64,
}

/// The first so many nanoseconds.
fn first_of(spans: &Ranges, mut ns: u64) -> Ranges {
    let part = |span: Range<u64>| {
        let length = ns.min(span.end - span.start);
        ns -= length;
        span.start..span.start + length
    };
    spans.iter().map(part).collect()
}

impl Ledger {
    pub fn new(frame: u64, now: u64) -> Self {
        Self { under_way: Account { frame, span: now..u64::MAX, ..Account::default() }, ..Self::default() }
    }

    pub fn add_run(&mut self, outcome: Outcome) {
        self.under_way.runs.push(outcome);
    }

    pub fn add_wait(&mut self, wait: Wait) {
        // A program that never ends a frame must not fill the memory.
        const MOST_WAITS: usize = 4096;
        let within = intersection(&wait.span, &self.under_way.span).filter(|_| self.under_way.waits.len() < MOST_WAITS);
        self.under_way.waits.extend(within.map(|within| (wait, within.into())));
    }

    /// Returns its span, and where its times will be once it is closed.
    pub fn end_frame(
        &mut self,
        now: u64,
        thread: u32,
        layer_ns: u64,
        overlaps_save: bool,
    ) -> (Range<u64>, Arc<OnceLock<Timing>>) {
        let next = Account { frame: self.under_way.frame + 1, span: now..u64::MAX, ..Account::default() };
        let mut account = std::mem::replace(&mut self.under_way, next);
        account.has_presented = account.waits.iter().any(|(wait, _)| wait.is_for_display);
        account.waits.retain(|(wait, _)| wait.thread == thread);
        let span = account.span.start..now;
        let waited: u64 = account
            .waits
            .iter()
            .filter_map(|(wait, _)| intersection(&wait.span, &span))
            .map(|it| it.end - it.start)
            .sum();
        let busy = (span.end - span.start).saturating_sub(waited);
        let layer_ns = layer_ns.min(busy);
        let own_span = span.end - span.start - layer_ns;
        account.overrun_ns = self.own_spans.median().map(|usual| own_span.saturating_sub(usual));
        self.own_spans.add(own_span);
        self.driving_thread = thread;
        let result = account.result.clone();
        self.ended.push_back(Account {
            span: span.clone(),
            layer_ns,
            cpu_ns: busy - layer_ns,
            overlaps_save,
            ..account
        });
        (span, result)
    }

    /// When the frame under way began.
    pub fn start_of_frame(&self) -> u64 {
        self.under_way.span.start
    }

    /// The oldest frame whose time is not known yet.
    pub fn first_open(&self) -> u64 {
        self.ended.front().unwrap_or(&self.under_way).frame
    }

    /// The timed work of open frames that has not finished.
    pub fn unfinished(&self) -> Vec<Outcome> {
        self.ended.iter().flat_map(|account| &account.runs).filter(|run| run.get().is_none()).cloned().collect()
    }

    /// Closes the oldest frame, if its work had finished by `horizon`, up to which all waits are known. Work with no
    /// timestamps has finished once it is not in flight.
    pub fn close_next(&mut self, horizon: u64, first_in_flight: Option<u64>) -> Option<Timing> {
        let account = self.ended.front()?;
        let has_run =
            |run: &Outcome| run.get().is_some_and(|it| it.iter().flatten().all(|it| it.span_ns.end <= horizon));
        let is_ready = match account.runs.is_empty() {
            true => first_in_flight.is_none_or(|first| first > account.frame),
            false => account.runs.iter().all(has_run),
        };
        if is_ready || self.ended.len() > MOST_OPEN { self.close_oldest() } else { None }
    }

    /// Closes the oldest frame with what is known so far.
    pub fn close_oldest(&mut self) -> Option<Timing> {
        let account = self.ended.front()?;
        let times: Vec<_> = account.runs.iter().filter_map(|run| run.get()?.as_ref().ok()?.clone()).collect();
        let running: Ranges =
            times.iter().map(|it| it.span_ns.start.saturating_sub(it.layer_ns)..it.span_ns.end).collect();
        let gpu_ns: u64 = times.iter().map(|it| it.span_ns.end - it.span_ns.start).sum();
        let layer_gpu_ns: u64 = times.iter().map(|it| it.layer_ns).sum();

        let mut charges = self.take_waits(account.frame, &running);
        let lateness = Some(self.gpu_times.excess(gpu_ns)).filter(|excess| *excess > gpu_ns / 3).unwrap_or(0);
        let unexplained = (lateness + layer_gpu_ns).saturating_sub(charges.iter().map(|charge| charge.ns).sum());
        charges.extend(self.take_stalls(&running, unexplained));
        let mut uncovered_ns = layer_gpu_ns;
        for charge in charges.iter_mut().filter(|charge| charge.cause == WaitCause::Gpu) {
            let own = charge.ns.min(uncovered_ns);
            (charge.ns, uncovered_ns) = (charge.ns - own, uncovered_ns - own);
        }
        charges.retain(|charge| charge.ns > 0);

        let account = self.ended.pop_front()?;
        let Account { frame, cpu_ns, layer_ns, overlaps_save, .. } = account;
        let usual_ns = self.durations.median();
        let mut timing =
            Timing { frame, cpu_ns, charges, layer_ns, layer_gpu_ns, overlaps_save, usual_ns, ..Timing::default() };
        self.allow_for_layer(&mut timing, &account, gpu_ns, uncovered_ns);
        self.spans.add(account.span.end - account.span.start);
        self.durations.add(timing.duration_ns());
        self.cpu_times.add(cpu_ns);
        self.layer_times.add(layer_ns + layer_gpu_ns);
        if !times.is_empty() {
            self.gpu_times.add(gpu_ns);
        }
        let _ = account.result.set(timing.clone());
        Some(timing)
    }

    /// Takes the parts of waits in which a frame's work ran, the rest of those that named it, and the rest of its own.
    fn take_waits(&mut self, frame: u64, running: &Ranges) -> Vec<Charge> {
        let (mut charges, driving_thread, under_way) = (Vec::new(), self.driving_thread, self.under_way.frame);
        for account in self.ended.iter_mut().chain([&mut self.under_way]) {
            let made_in = account.frame;
            let waits = account.waits.iter_mut().filter(|(it, _)| made_in < under_way || it.thread == driving_thread);
            for (wait, left) in waits {
                let mut charge = |cause, ns| {
                    charges.extend((ns > 0).then(|| Charge { cause, ns, frame: made_in, wait: Some(wait.clone()) }))
                };
                let is_its_own = made_in == frame || wait.awaited == Some(frame);
                // Work may also run beside a wait that it does not lengthen, such as one for a vertical blank.
                let taken =
                    first_of(&left.and(running), account.overrun_ns.filter(|_| !is_its_own).unwrap_or(u64::MAX));
                account.overrun_ns = account.overrun_ns.map(|overrun| overrun.saturating_sub(taken.size()));
                charge(WaitCause::Gpu, taken.size());
                *left = left.without(&taken);
                if is_its_own {
                    let cause = if wait.is_for_display { WaitCause::Display } else { WaitCause::Other };
                    charge(cause, std::mem::take(left).size());
                }
            }
        }
        charges
    }

    /// A program may also wait by polling, or for a thread that waits. Where a frame's work ran late while another
    /// frame took longer than usual for no known reason, this takes that time, up to a limit.
    fn take_stalls(&mut self, running: &Ranges, mut limit: u64) -> Vec<Charge> {
        let mut charges = Vec::new();
        for account in &mut self.ended {
            let overlap = running.and(&account.span.clone().into()).size();
            let ns = self.cpu_times.excess(account.cpu_ns).min(overlap).min(limit);
            if ns >= NOTABLE_NS {
                (account.cpu_ns, limit) = (account.cpu_ns - ns, limit - ns);
                charges.push(Charge { cause: WaitCause::Gpu, ns, frame: account.frame, wait: None });
            }
        }
        charges
    }

    /// Works out how far the layer's unusual work, such as a keyframe's copies, may have moved a frame's duration.
    fn allow_for_layer(&mut self, timing: &mut Timing, account: &Account, gpu_ns: u64, uncovered_ns: u64) {
        let unusual = |ns| Some(self.layer_times.excess(ns)).filter(|excess| *excess >= NOTABLE_NS).unwrap_or(0);
        let own = unusual(timing.layer_ns + timing.layer_gpu_ns);
        let earlier = std::mem::replace(&mut self.last_unusual_ns, own);
        let later = self.ended.iter().map(|account| unusual(account.layer_ns)).max().unwrap_or(0);
        // A wait for the display may show at any call, as work waits for its image.
        let (duration, idle) = (timing.duration_ns(), timing.charged(|cause| cause != WaitCause::Gpu));

        // It may have missed a vertical blank, or queued behind copies.
        let usual = timing.usual_ns.unwrap_or(duration);
        let missed = if account.has_presented { idle.min(usual) } else { 0 };
        let queued = uncovered_ns + std::mem::replace(&mut self.last_uncovered_ns, uncovered_ns);
        let added = if own + earlier > 0 { missed + queued.min(timing.charged(|it| it == WaitCause::Gpu)) } else { 0 };
        // A save takes one processor, so at worst half of the program's share.
        timing.shortest_ns = duration - if timing.overlaps_save { added.max(duration / 2) } else { added };
        // The GPU and the display go on while the layer works, which leaves less to wait for.
        let hidden = if idle >= NOTABLE_NS { u64::MAX } else { (timing.cpu_ns + gpu_ns).saturating_sub(duration) };
        // So does a program that paces itself, whose frame then ends no sooner than the others.
        let is_on_time =
            self.spans.median().is_some_and(|usual| account.span.end - account.span.start >= usual - usual / 10);
        let paced = if is_on_time { usual.saturating_sub(duration).min(timing.layer_ns) } else { 0 };
        timing.longest_ns = duration + hidden.min(own.max(earlier).max(later)).max(paced);
    }
}

#[cfg(test)]
mod tests;
