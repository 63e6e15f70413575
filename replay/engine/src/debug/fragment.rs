//! A fragment, with the inputs that the GPU gave to its quad.

use super::compare::{self, Verdict};
use super::given::{Given, Value, Values};
use super::session::{Check, Invocation, Session};
use crate::error::{Error, Result};
use crate::history::{Quads, Site, sample_offset};
use crate::image::Slice;
use crate::replay::Replay;
use crate::variant::Variants;
use crate::view::ViewStart;
use framelight_protocol::{Data, Id, Job, Start, Subresource, TracedOutput};
use framelight_schema::format::Format;
use framelight_shader::Stage;
use framelight_shader::patch::{LoggedFragment, LoggedQuad, Variation};
use framelight_shader::run::{Coarse, Ending, Interpolation, Outcome, Output, Port, PortKind};
use framelight_shader::spirv::BuiltIn;

pub type Target = (Id, Subresource);

/// What the GPU's own run of the fragment put out.
pub struct Expected {
    values: Values,
    was_discarded: bool,
    /// By location.
    colors: Vec<(u32, &'static Format)>,
    depth: Option<&'static Format>,
}

/// The fragments at a pixel.
pub struct Pixel {
    target: Target,
    site: Site,
    height: u32,
    pub quads: Quads,
}

/// A layer of the draw's first attachment.
pub fn first_target(session: &Session, layer: u32) -> Result<Target> {
    let capture = session.capture;
    let view = capture.subpass_at(session.cursor.event()).and_then(|(pass, subpass)| {
        let first = subpass.colors.iter().chain([&subpass.depth_stencil]).flatten();
        first.map(|it| pass.attachments[it.attachment].view).find(|view| capture.view_info(*view).is_some())
    });
    let none = || Error::Unsupported(format!("event {} draws to no attachment, so it has no pixels", session.number()));
    let start = ViewStart::of(capture, view.ok_or_else(none)?);
    Ok((start.image, start.layer(layer)))
}

/// Its width and height.
pub fn size_of(session: &Session, (image, part): Target) -> [u32; 2] {
    let [width, height, _] = session.capture.image_info(image).map_or([1; 3], |info| info.mip_extent(part.mip));
    [width, height]
}

/// Of generated draws, the last sequence that has a fragment at the pixel.
pub fn covering_sequence(
    replay: &mut Replay,
    variants: &mut Variants,
    event: usize,
    target: Option<Target>,
    pixel: [u32; 2],
    job: &dyn Job,
) -> Result<Option<u32>> {
    if replay.capture.generated(event).is_none() {
        return Ok(None);
    }
    replay.seek(event, job)?;
    replay.load_for(event)?;
    for sequence in replay.lowered(event).iter().flat_map(|it| it.sequences.iter().rev()) {
        job.check_cancelled()?;
        let covers = |session: &mut Session| Ok(!Pixel::read(session, target, pixel)?.quads.shaded().is_empty());
        if Session::open(replay, variants, event, Some(sequence.index), job, covers)? {
            return Ok(Some(sequence.index));
        }
    }
    Ok(None)
}

pub fn invocation<'a>(
    session: &mut Session<'a>,
    target: Option<Target>,
    place: [u32; 2],
    index: Option<u32>,
) -> Result<Invocation<'a>> {
    let mut pixel = Pixel::read(session, target, place)?;
    let index = if index.is_some() { index } else { pixel.quads.last(session.replay)? };
    pixel.invocation(session, index.unwrap_or(0))
}

/// Vulkan does not say which derivatives a device takes once for a whole quad. If the outputs differ with fine ones,
/// and match with coarse ones, this makes the invocation take those.
pub fn adopt_coarse_derivatives(session: &mut Session, invocation: &mut Invocation, fine: &Outcome) -> Result<bool> {
    let verdict = |check: &Check, outcome: &Outcome| match (check, &outcome.ending) {
        (Check::Fragment(expected), Ending::Returned | Ending::Discarded) => expected.compare(outcome).matches,
        _ => None,
    };
    if fine.has_open_derivatives && verdict(&invocation.check, fine) == Some(false) {
        for coarse in [Coarse::Asked, Coarse::Unasked] {
            invocation.shape.coarse = coarse;
            let outcome = session.run(invocation)?;
            if verdict(&invocation.check, &outcome) == Some(true) {
                invocation.notes.push("derivatives are coarse, one for the whole quad, as this GPU takes them".into());
                return Ok(true);
            }
        }
        invocation.shape.coarse = Coarse::None;
    }
    Ok(false)
}

impl Pixel {
    pub fn read(session: &mut Session, target: Option<Target>, [x, y]: [u32; 2]) -> Result<Self> {
        session.stage(Stage::Fragment)?;
        let first_view = session.capture.subpass_at(session.cursor.event()).map_or(0, |(_, it)| it.view_mask);
        let target = target.map_or_else(|| first_target(session, first_view.trailing_zeros() % 32), Ok)?;
        let site = Site::find(&Slice::find(session.capture, target.0, target.1)?, x, y)?;
        let height = size_of(session, target)[1];
        Ok(Self { target, site, height, quads: Quads::read(session.replay, session.variants, session.cursor, site)? })
    }

    pub fn invocation<'a>(&self, session: &Session<'a>, index: u32) -> Result<Invocation<'a>> {
        let (Site { x, y, .. }, event) = (self.site, session.number());
        let quad = self.quads.get(index).ok_or_else(|| {
            Error::OutOfRange(match self.quads.count() {
                0 => format!("event {event} has no fragment at {x},{y}; the pixel's history lists the events that do"),
                count => format!("event {event} has no fragment {index} at {x},{y}: it has {count}, counting from 0"),
            })
        })?;
        let mut given = Given::new(4);
        for input in &quad.logged.inputs {
            let lanes = input.lanes.into_iter().enumerate();
            lanes.for_each(|(lane, bits)| given.set(Some(lane), input.port, Value { scalar: input.scalar, bits }));
        }
        let values = quad.logged.outputs.iter().map(|&(port, scalar, bits)| (port.kind, Value { scalar, bits }));
        let check = Check::Fragment(Expected::new(session, values.collect(), quad.fragment.discarded));
        let lane = quad.logged.lane;
        given.quad = Some(Interpolator {
            quad: quad.logged,
            samples: self.site.shape.samples,
            fragment: quad.fragment,
            height: self.height,
            flips_y: false,
        });
        let start = Start::Fragment {
            target: Some(self.target),
            pixel: [x, y],
            index: Some(index),
            sequence: session.sequence,
        };
        let mut invocation = Invocation::new(start, session.stage(Stage::Fragment)?, given, lane, check);
        (invocation.shape.helpers, invocation.pixel) = (quad.helpers, Some([x, y, self.quads.layer()]));
        invocation
            .notes
            .extend(quad.rejection.map(|reason| format!("the real draw does not shade this fragment: {reason}")));
        Ok(invocation)
    }
}

impl Expected {
    fn new(session: &Session, values: Values, was_discarded: bool) -> Self {
        let mut expected = Self { values, was_discarded, colors: Vec::new(), depth: None };
        if let Some((pass, subpass)) = session.capture.subpass_at(session.cursor.event()) {
            let format = |index: usize| Format::of(session.capture.view_info(pass.attachments[index].view)?.format);
            let colors = (0..).zip(&subpass.colors).filter_map(|(number, reference)| {
                Some((session.cursor.output_location(number)?, format((*reference)?.attachment)?))
            });
            expected.colors = colors.collect();
            expected.depth = subpass.depth_stencil.and_then(|it| format(it.attachment));
        }
        expected
    }

    pub fn compare(&self, outcome: &Outcome) -> Verdict {
        let discards = outcome.ending == Ending::Discarded;
        if discards || self.was_discarded {
            return Verdict::of(vec![TracedOutput {
                name: "discarded".into(),
                value: Data::Bool(discards),
                replayed: Some(Data::Bool(self.was_discarded)),
                matches: Some(discards == self.was_discarded),
                leeway: None,
            }]);
        }
        let channel = |output: &Output| match output.port.kind {
            PortKind::Location { location, component, .. } => {
                let (_, format) = self.colors.iter().find(|it| it.0 == location)?;
                format.component("RGBA".chars().nth(component as usize)?)
            }
            PortKind::BuiltIn { which: BuiltIn::FragDepth, .. } => self.depth?.component('D'),
            _ => None,
        };
        let verdict = Verdict::of(compare::with(&outcome.outputs, &self.values, channel));
        // Keeping the fragment is all that such a shader does.
        if verdict.outputs.is_empty() { Verdict { matches: Some(true), ..Verdict::default() } } else { verdict }
    }
}

/// Gives inputs at other places in a pixel. Divided by w they are linear on the screen, so the quad has all it takes.
#[derive(Clone)]
pub struct Interpolator {
    pub quad: LoggedQuad,
    pub fragment: LoggedFragment,
    samples: u32,
    /// Of the target.
    pub height: u32,
    /// The shader's offsets count upwards.
    pub flips_y: bool,
}

impl Interpolator {
    /// No value if the input is flat. The text says what had to be assumed.
    pub fn interpolate(&self, lane: usize, port: Port, at: Interpolation) -> (Option<Value>, Option<&'static str>) {
        let is_partial = self.samples > 1 && self.fragment.coverage.count_ones() < self.samples;
        let (offset, note) = match at {
            Interpolation::Offset([x, y]) => ([x, if self.flips_y { -y } else { y }], None),
            Interpolation::Sample(sample) => (sample_offset(self.samples, sample), None),
            Interpolation::Centroid if is_partial => (
                sample_offset(self.samples, self.fragment.coverage.trailing_zeros()),
                Some("a GPU chooses the centroid of a partly covered pixel itself; the first covered sample is taken"),
            ),
            Interpolation::Centroid => ([0.0; 2], None),
        };
        let input = self.quad.inputs.iter().find(|it| it.port == port && it.variation != Variation::Flat);
        let value = input.map(|input| {
            let weights = if input.variation == Variation::Linear { [1.0; 4] } else { self.quad.reciprocal_w };
            let [dx, dy] = [0, 1].map(|axis| f64::from(offset[axis] - self.quad.offset[axis]));
            let moved = |it: [f64; 4]| it[lane % 4] + dx * (it[1] - it[0]) + dy * (it[2] - it[0]);
            let weighted = |it: usize| f64::from(f32::from_bits(input.lanes[it] as u32)) * f64::from(weights[it]);
            Value::float((moved(std::array::from_fn(weighted)) / moved(weights.map(f64::from))) as f32)
        });
        (value, note)
    }
}
