//! What is laid over an image: where a draw lands and what becomes of it there, and which values are not numbers.

mod bounds;
mod counter;
mod fates;
mod overdraw;
mod place;

use crate::error::{Error, Result};
use crate::image::{self, Slice};
use crate::replay::Replay;
use crate::variant::Variants;
use counter::Counter;
use framelight_model::bound::Setting;
use framelight_model::{Capture, Cursor, EventKind};
use framelight_protocol::{Job, Mark, Overlay, OverlayKind, Texels};
use place::Place;

/// Some overlays are drawn without a GPU, so no driver has refused the image's size.
const MOST_PIXELS: u64 = 1 << 28;

/// A question that has been found to make sense.
pub struct Wanted {
    kind: OverlayKind,
    slice: Slice,
    event: usize,
    /// `None` for an overlay that is about the image alone.
    place: Option<Place>,
}

impl Wanted {
    pub fn find(capture: &Capture, kind: OverlayKind, slice: Slice, event: usize) -> Result<Self> {
        let [width, height, _] = slice.parts[0].extent;
        if u64::from(width) * u64::from(height) > MOST_PIXELS {
            return Err(Error::Unsupported(format!(
                "{} has {width} by {height} pixels, too many for an overlay; choose a smaller mip",
                slice.image
            )));
        }
        let number = capture.event_ref(event).event;
        let is_draw = capture.events[event].kind == EventKind::Draw;
        let place = match (kind, capture.pass_at(event)) {
            (OverlayKind::Nan, _) => None,
            (_, Some(pass)) if is_draw || kind == OverlayKind::PassOverdraw => {
                Some(Place::find(capture, pass, &slice)?)
            }
            (OverlayKind::PassOverdraw, None) => {
                return Err(Error::OutOfRange(format!("event {number} is in no pass; this overlay needs one that is")));
            }
            _ => return Err(Error::OutOfRange(format!("event {number} is not a draw; this overlay needs one"))),
        };
        Ok(Self { kind, slice, event, place })
    }

    /// The answer, if it takes no replay.
    pub fn answer_from(&self, capture: &Capture) -> Option<Overlay> {
        match self.kind {
            OverlayKind::Viewport => Some(bounds::of_draw(capture, self)),
            OverlayKind::Nan | OverlayKind::PassOverdraw => None,
            _ => is_discarded(capture.cursor().seek(self.event)).then(|| {
                let ([width, height], note) = (self.size(), "rasteriser discard is on, so this draw has no fragments");
                let blank = std::iter::repeat_n(0, width as usize * height as usize);
                Overlay { notes: vec![note.into()], ..self.overlay(blank) }
            }),
        }
    }

    pub fn answer(&self, replay: &mut Replay, variants: &mut Variants, job: &dyn Job) -> Result<Overlay> {
        let (capture, end) = (replay.capture.clone(), self.event + 1);
        let Some(place) = self.place else {
            replay.seek(end, job)?;
            return Ok(self.overlay(odd_values(&image::decode(replay, &self.slice)?)));
        };
        let mut counter = Counter { variants, place, size: self.size() };
        let fates = match self.kind {
            OverlayKind::Draw => fates::coverage,
            OverlayKind::Wireframe => fates::wireframe,
            OverlayKind::Depth => fates::depth_test,
            OverlayKind::Stencil => fates::stencil_test,
            kind => {
                let is_of_pass = kind == OverlayKind::PassOverdraw;
                let start = if is_of_pass { overdraw::start_of_pass(&capture, self.event) } else { self.event };
                let (counts, notes) = overdraw::count(&mut counter, replay, start..end, job)?;
                return Ok(Overlay { notes, ..self.overlay(counts.into_iter()) });
            }
        };
        let (mut cursor, mut marks) = (capture.cursor(), Vec::new());
        cursor.seek(self.event);
        replay.seek_to_run(self.event, job)?;
        replay.run_to(end, job, |replay, event| {
            marks = fates(&mut counter, replay, &cursor)?;
            replay.play(event)
        })?;
        let notes = self.note(&capture, &cursor).map(String::from).into_iter().collect();
        Ok(Overlay { notes, ..self.overlay(marks.into_iter()) })
    }

    /// Why a test passes everywhere.
    fn note(&self, capture: &Capture, cursor: &Cursor) -> Option<&'static str> {
        let is_attached = capture.subpass_at(self.event)?.1.depth_stencil.is_some();
        let is_on = |setting| is_attached && cursor.fixed().get(setting).bool();
        match self.kind {
            OverlayKind::Depth if !is_on(Setting::DepthTestEnable) => Some("this draw has no depth test"),
            OverlayKind::Stencil if !is_on(Setting::StencilTestEnable) => Some("this draw has no stencil test"),
            _ => None,
        }
    }

    fn size(&self) -> [u32; 2] {
        let [width, height, _] = self.slice.parts[0].extent;
        [width, height]
    }

    fn overlay(&self, values: impl Iterator<Item = u32>) -> Overlay {
        let ([width, height], values) = (self.size(), values.map(u32::to_le_bytes).collect::<Vec<_>>());
        let (viewports, scissors, notes) = Default::default();
        Overlay { kind: self.kind, width, height, words: values.into_flattened().into(), viewports, scissors, notes }
    }
}

/// The pipeline of such a draw may lack all that a fragment shader needs.
fn is_discarded(cursor: &Cursor) -> bool {
    cursor.fixed().get(Setting::RasterizerDiscardEnable).bool()
}

/// The first mark whose condition holds, or none.
fn first_of<const N: usize>(marks: [(bool, Mark); N]) -> u32 {
    marks.into_iter().find(|(holds, _)| *holds).map_or(0, |(_, mark)| mark as u32)
}

fn odd_values(texels: &Texels) -> impl Iterator<Item = u32> {
    (0..texels.height).flat_map(|y| (0..texels.width).map(move |x| (x, y))).map(|(x, y)| {
        let values = texels.get(x, y).map_or([0.0; 4], |color| color.to_f32());
        first_of([
            (values.iter().any(|value| value.is_nan()), Mark::Nan),
            (values.iter().any(|value| value.is_infinite()), Mark::Infinite),
            (values.iter().any(|value| *value < 0.0), Mark::Negative),
        ])
    })
}
