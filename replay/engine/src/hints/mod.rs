//! Likely wastes of time, each with its evidence.

mod binds;
mod fill;
mod footprints;
mod mipmaps;

use crate::counters::{FRAGMENT_INVOCATIONS, PRIMITIVES, SAMPLES_PASSED};
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::Variants;
use framelight_model::{Capture, EventKind, FrameEvents};
use framelight_protocol::{Counters, Hint, HintKind, Job, Link};
use framelight_state::Id;

/// Beyond this many of a kind, the lesser hints become one.
const MOST_OF_A_KIND: usize = 5;

/// A draw that made fragments.
struct Draw {
    event: usize,
    /// Those that passed every test, in pixels.
    fragments: f64,
    primitives: Option<f64>,
    /// The view of its first attachment, or 0.
    target: Id,
    /// The pixels that its pass draws to, over all views.
    area: f64,
}

pub fn find(
    replay: &mut Replay,
    variants: &mut Variants,
    frame: &FrameEvents,
    counters: &Counters,
    job: &dyn Job,
) -> Result<Vec<Hint>> {
    let capture = replay.capture.clone();
    let draws: Vec<_> = frame.events.clone().filter_map(|event| Draw::at(&capture, frame, counters, event)).collect();
    let kinds = [
        fill::fill_rate(replay, frame, &draws, job)?,
        mipmaps::find(replay, variants, frame, &draws, job)?,
        fill::overdraw(&capture, &draws),
        binds::find(&capture, frame),
    ];
    Ok(kinds.into_iter().flat_map(shorten).collect())
}

impl Draw {
    fn at(capture: &Capture, frame: &FrameEvents, counters: &Counters, event: usize) -> Option<Self> {
        let (pass, subpass) = capture.subpass_at(event).filter(|_| capture.events[event].kind == EventKind::Draw)?;
        let target = subpass.colors.iter().chain([&subpass.depth_stencil]).flatten().next();
        let target = target.map_or(0, |it| pass.attachments[it.attachment].view);
        let samples = capture.view_info(target).map_or(1, |view| view.image_info.samples);
        let layers = if subpass.view_mask == 0 { pass.layers.max(1) } else { subpass.view_mask.count_ones() };
        let counted = |name| counters.value((event - frame.events.start) as u32, name);
        // Invocations are the second choice: some drivers count whole blocks of pixels, and hidden ones.
        let fragments = counted(SAMPLES_PASSED).map(|passed| passed / f64::from(samples));
        Some(Self {
            event,
            fragments: fragments.or_else(|| counted(FRAGMENT_INVOCATIONS)).filter(|count| *count > 0.0)?,
            primitives: counted(PRIMITIVES),
            target,
            area: [pass.extent[0], pass.extent[1], layers].map(f64::from).iter().product::<f64>().max(1.0),
        })
    }
}

/// A hint, and how much it matters among those of its kind.
struct Finding {
    hint: Hint,
    weight: f64,
}

/// What a hint is about. Events are indices.
struct Subject {
    lead: usize,
    events: Vec<usize>,
    image: Option<Link>,
}

impl Subject {
    /// `draws` is not empty. The one with the most fragments leads.
    fn of(draws: &[&Draw], image: Option<Link>) -> Self {
        let lead = draws.iter().min_by(|a, b| b.fragments.total_cmp(&a.fragments)).map_or(0, |draw| draw.event);
        Self { lead, events: draws.iter().map(|draw| draw.event).collect(), image }
    }

    fn hint(self, capture: &Capture, kind: HintKind, text: String, evidence: &[(&str, f64)]) -> Hint {
        let number = |event| capture.event_ref(event).event;
        Hint {
            kind,
            event: number(self.lead),
            events: self.events.into_iter().map(number).collect(),
            image: self.image,
            text,
            evidence: evidence.iter().map(|&(name, value)| (name.into(), (value * 100.0).round() / 100.0)).collect(),
        }
    }
}

fn shorten(mut findings: Vec<Finding>) -> Vec<Hint> {
    findings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut hints: Vec<_> = findings.into_iter().map(|finding| finding.hint).collect();
    if hints.len() > MOST_OF_A_KIND {
        let rest = hints.split_off(MOST_OF_A_KIND - 1);
        let mut events: Vec<_> = rest.iter().flat_map(|hint| hint.events.iter().copied()).collect();
        events.sort_unstable();
        events.dedup();
        let text = format!("There are {} lesser cases, such as this. {}", rest.len(), rest[0].text);
        hints.push(Hint { events, text, ..rest[0].clone() });
    }
    hints
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
