//! Draws whose cost is in their pixels.

use super::{Draw, Finding, Subject, count};
use crate::error::Result;
use crate::replay::Replay;
use framelight_model::{Capture, FrameEvents};
use framelight_protocol::{HintKind, Job, Link};
use framelight_schema::Handle;

/// A smaller target costs too little to matter.
const LEAST_AREA: f64 = 128.0 * 128.0;
/// A wide draw covers this share of its target, with this many fragments for each primitive.
const WIDE_SHARE: f64 = 0.25;
const WIDE_PRIMITIVE: f64 = 1000.0;
/// How often a target must be covered for that to be a finding.
const MANY_LAYERS: f64 = 3.95;
/// A wide draw is a finding by itself if it takes this long in all, and this long for each fragment.
const DEAR_US: f64 = 1000.0;
const DEAR_FRAGMENT_NS: f64 = 0.5;
const DEAR_FRAGMENT_NS_ON_CPU: f64 = 300.0;

/// The runs of draws to one target. Passes that take turns between two targets are each a run of their own.
fn runs(draws: &[Draw]) -> impl Iterator<Item = Vec<&Draw>> {
    let runs = draws.chunk_by(|a, b| a.target == b.target).map(|run| run.iter().collect::<Vec<_>>());
    runs.filter(|run| area(run) >= LEAST_AREA)
}

fn area(draws: &[&Draw]) -> f64 {
    draws.iter().map(|draw| draw.area).fold(1.0, f64::max)
}

fn fragments(draws: &[&Draw]) -> f64 {
    draws.iter().map(|draw| draw.fragments).sum()
}

fn target(capture: &Capture, draw: &Draw) -> (Option<Link>, String) {
    let link = capture.view_info(draw.target).map(|view| capture.link(Handle::Image, view.image));
    let name = link.as_ref().map_or("the target".into(), Link::to_string);
    (link, name)
}

fn is_wide(draw: &Draw, area: f64) -> bool {
    draw.fragments >= WIDE_SHARE * area && draw.primitives.is_some_and(|count| draw.fragments >= WIDE_PRIMITIVE * count)
}

pub(super) fn fill_rate(
    replay: &mut Replay,
    frame: &FrameEvents,
    draws: &[Draw],
    job: &dyn Job,
) -> Result<Vec<Finding>> {
    let capture = replay.capture.clone();
    let (mut findings, mut lone) = (Vec::new(), Vec::new());
    for run in runs(draws) {
        let area = area(&run);
        let wide: Vec<_> = run.into_iter().filter(|draw| is_wide(draw, area)).collect();
        if fragments(&wide) >= MANY_LAYERS * area {
            findings.push(bound_by_fill(&capture, &wide, None));
        } else {
            lone.extend(wide);
        }
    }
    let traits = &replay.gpu.traits;
    if !lone.is_empty() && traits.timestamp_bits != 0 {
        let dear_ns = if traits.is_cpu() { DEAR_FRAGMENT_NS_ON_CPU } else { DEAR_FRAGMENT_NS };
        let events: Vec<_> = lone.iter().map(|draw| draw.event).collect();
        let costs = crate::timeline::measure_some(replay, frame, &events, job)?;
        let timed = lone.into_iter().zip(costs.iter().map(|cost| cost.low_us));
        let dear = timed.filter(|(draw, us)| *us >= DEAR_US && us * 1e3 >= dear_ns * draw.fragments);
        findings.extend(dear.map(|(draw, us)| {
            let finding = bound_by_fill(&capture, &[draw], Some(us));
            Finding { weight: us * 1e3 / dear_ns, ..finding }
        }));
    }
    Ok(findings)
}

fn bound_by_fill(capture: &Capture, draws: &[&Draw], isolated_us: Option<f64>) -> Finding {
    let (fragments, (image, name)) = (fragments(draws), target(capture, draws[0]));
    let primitives = draws.iter().filter_map(|draw| draw.primitives).sum::<f64>().max(1.0);
    let (share, each) = (fragments / area(draws), fragments / primitives);
    let mut evidence = vec![
        ("draws", draws.len() as f64),
        ("fragments", fragments),
        ("primitives", primitives),
        ("fragments_per_primitive", each),
        ("screen_share", share),
    ];
    evidence.extend(isolated_us.map(|us| ("isolated_us", us)));
    let (subject, verb) = (count(draws.len(), "draw"), if draws.len() == 1 { "covers" } else { "cover" });
    let (cost, remedy) = match isolated_us {
        Some(us) => (format!(", and takes {:.1} ms alone", us / 1e3), "Make its fragment shader cheaper"),
        None => (String::new(), "Merge the layers into one shader, trim them to what shows"),
    };
    let text = format!(
        "Bound by fill rate: {subject} {verb} {:.0}% of {name} with {each:.0} fragments per primitive{cost}. \
         {remedy}, or draw at a lower resolution.",
        share * 100.0
    );
    Finding { hint: Subject::of(draws, image).hint(capture, HintKind::FillRate, text, &evidence), weight: fragments }
}

pub(super) fn overdraw(capture: &Capture, draws: &[Draw]) -> Vec<Finding> {
    let findings = runs(draws).filter(|run| fragments(run) >= MANY_LAYERS * area(run)).map(|run| {
        let (fragments, pixels, (image, name)) = (fragments(&run), area(&run), target(capture, run[0]));
        let text = format!(
            "Heavy overdraw: each pixel of {name} is written {:.1} times on average, by {}. Draw what is opaque from \
             front to back with a depth test, and blend fewer layers.",
            fragments / pixels,
            count(run.len(), "draw")
        );
        let evidence = [
            ("draws", run.len() as f64),
            ("fragments", fragments),
            ("pixels", pixels),
            ("writes_per_pixel", fragments / pixels),
        ];
        Finding { hint: Subject::of(&run, image).hint(capture, HintKind::Overdraw, text, &evidence), weight: fragments }
    });
    findings.collect()
}
