//! A model of a program and a GPU, in whole milliseconds.

use super::*;
use framelight_state::saved::GpuTimes;

const MS: u64 = 1_000_000;
const HITCH: u64 = 20;
const THREAD: u32 = 1;

#[derive(Clone, Copy)]
struct Cost {
    cpu: u64,
    gpu: u64,
    layer: u64,
    copies: u64,
}

const PLAIN: Cost = Cost { cpu: 2, gpu: 1, layer: 0, copies: 0 };

/// Each frame waits for the one `in_flight` before it, in a call that `describe` gives, then works and submits.
fn run(in_flight: usize, usual: Cost, odd: Cost, describe: impl Fn(Wait) -> Option<Wait>) -> Vec<Timing> {
    let (mut ledger, mut now, mut timings) = (Ledger::new(0, 0), 0, Vec::new());
    let mut runs: Vec<(GpuTimes, Outcome)> = Vec::new();
    for frame in 0..40usize {
        let cost = if frame as u64 == HITCH { odd } else { usual };
        if let Some(awaited) = frame.checked_sub(in_flight) {
            let span = now..now.max(runs[awaited].0.span_ns.end);
            now = span.end;
            let wait = Wait { call: "", thread: THREAD, span, is_for_display: false, awaited: Some(awaited as u64) };
            describe(wait).into_iter().for_each(|wait| ledger.add_wait(wait));
        }
        now += (cost.cpu + cost.layer) * MS;
        let start = runs.last().map_or(now, |(last, _)| last.span_ns.end.max(now)) + cost.copies * MS;
        let times = GpuTimes { span_ns: start..start + cost.gpu * MS, layer_ns: cost.copies * MS };
        runs.push((times, Arc::new(OnceLock::new())));
        ledger.add_run(runs[frame].1.clone());
        ledger.end_frame(now, THREAD, cost.layer * MS, false);
        for (times, outcome) in runs.iter().filter(|(times, _)| times.span_ns.end <= now) {
            let _ = outcome.set(Ok(Some(times.clone())));
        }
        timings.extend(std::iter::from_fn(|| ledger.close_next(now, None)));
    }
    timings
}

fn frames_over(timings: &[Timing], ms: u64) -> Vec<u64> {
    timings.iter().filter(|it| it.shortest_ns > ms * MS).map(|it| it.frame).collect()
}

#[test]
fn a_dear_frame_is_charged_the_wait_however_the_program_waits() {
    let ways: [fn(Wait) -> Option<Wait>; 4] = [
        Some,
        |wait| Some(Wait { is_for_display: true, awaited: None, ..wait }),
        |wait| Some(Wait { thread: 2, ..wait }),
        |_| None,
    ];
    for in_flight in 1..=3 {
        for way in ways {
            let timings = run(in_flight, PLAIN, Cost { gpu: 100, ..PLAIN }, way);
            assert_eq!(frames_over(&timings, 10), [HITCH]);
            assert!(timings[HITCH as usize].duration_ns() >= 95 * MS);
        }
    }
}

#[test]
fn the_programs_own_time_stays_in_its_frame() {
    let timings = run(3, PLAIN, Cost { cpu: 50, ..PLAIN }, Some);
    assert_eq!(frames_over(&timings, 10), [HITCH]);
    assert_eq!((timings[HITCH as usize].cpu_ns, timings[HITCH as usize].usual_ns), (50 * MS, Some(2 * MS)));
}

#[test]
fn the_layers_work_makes_no_frame_slow_or_quick() {
    for usual in [PLAIN, Cost { gpu: 10, ..PLAIN }] {
        for in_flight in 1..=3 {
            for odd in [Cost { layer: 60, ..usual }, Cost { copies: 60, ..usual }] {
                let (timings, without) = (run(in_flight, usual, odd, Some), run(in_flight, usual, usual, Some));
                let steady = without[HITCH as usize].duration_ns();
                for timing in &timings[10..] {
                    assert!(timing.shortest_ns <= steady + 2 * MS, "frame {} seems slow", timing.frame);
                    assert!(timing.longest_ns + 2 * MS >= steady, "frame {} seems quick", timing.frame);
                }
            }
        }
    }
}

#[test]
fn work_that_runs_beside_a_wait_for_the_display_is_not_charged_for_it() {
    let mut ledger = Ledger::new(0, 0);
    for frame in 0..30 {
        let [start, blank, end] = [0, 14, 16].map(|ms| (16 * frame + ms) * MS);
        ledger.add_wait(Wait { call: "", thread: THREAD, span: start..blank, is_for_display: true, awaited: None });
        let times = GpuTimes { span_ns: end..end + if frame == HITCH { 12 } else { 2 } * MS, layer_ns: 0 };
        ledger.add_run(Arc::new(Ok(Some(times)).into()));
        ledger.end_frame(end, THREAD, 0, false);
        for timing in std::iter::from_fn(|| ledger.close_next(end, None)).filter(|timing| timing.frame > 10) {
            assert_eq!(timing.duration_ns(), 16 * MS);
        }
    }
    assert_eq!(ledger.first_open(), 29);
}
