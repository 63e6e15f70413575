//! A fragment's inputs, as OpenGL defines them.

use super::interpolation::{Homogeneous, Weights};
use super::linking::{LOCATIONS, Linked};
use super::vertices::{self, Corner};
use crate::debug::fragment::Interpolator;
use crate::debug::given::{Value, Values, built_in};
use crate::debug::session::{Invocation, Session, unreadable};
use crate::debug::vertex::Instance;
use crate::error::{Error, Result};
use ash::vk;
use framelight_model::bound::Setting;
use framelight_schema::f;
use framelight_shader::patch::{LoggedQuad, QuadInput, Variation};
use framelight_shader::run::{Port, PortKind};
use framelight_shader::spirv::{BuiltIn, ExecutionMode, Op};
use framelight_shader::{Scalar, ScalarKind};
use framelight_state::gl;

/// Two outputs are the same one if they are this close at each corner, in parts of the largest.
const SAME: f64 = 1e-5;
/// A worse fit than this, in parts of a value's size, is more than the rasteriser's rounding.
const DOUBTFUL: f64 = 0.05;

/// The quad in the framebuffer, with what the GPU gave to Zink's shader there.
struct Place<'q> {
    logged: &'q LoggedQuad,
    /// By lane.
    centres: [[f64; 2]; 4],
    /// x, y, width and height.
    viewport: [f64; 4],
}

pub fn give_inputs(session: &mut Session, linked: &Linked, invocation: &mut Invocation) -> Result<()> {
    let mut quad = invocation.given.quad.take().ok_or_else(|| Error::Internal("a fragment has no quad".into()))?;
    let (fragment, viewports) = (&quad.fragment, session.cursor.fixed().list(Setting::Viewports));
    let viewport = viewports.get(fragment.viewport as usize).ok_or_else(|| unreadable("its viewport is not known"))?;
    let centre = |lane: usize, axis: usize| {
        f64::from((fragment.pixel[axis] & !1) + (lane as u32 >> axis & 1)) + 0.5 + f64::from(quad.quad.offset[axis])
    };
    let place = Place {
        logged: &quad.quad,
        centres: std::array::from_fn(|lane| [0, 1].map(|axis| centre(lane, axis))),
        viewport: [f::x, f::y, f::width, f::height].map(|it| viewport.get(it).f32().into()),
    };
    let instance = Instance::find(session, fragment.draw, Some(fragment.instance), None)?;
    // lavapipe counts primitives on through the draws of one call, so the place decides between the two readings.
    let counted_on = match instance.draw.number {
        0 => None,
        _ => fragment.primitive.checked_sub(vertices::primitives_before(session, &instance)?),
    };
    let mut shapes_of = |primitive| vertices::rasterised(session, &instance, primitive, |it| place.misfit(it));
    let shapes = match (shapes_of(fragment.primitive), counted_on.map(shapes_of)) {
        (Ok(own), Some(Ok(other))) => [other, own].concat(),
        (Err(_), Some(Ok(other))) => other,
        (own, _) => own?,
    };
    let rated = shapes.iter().map(|corners| (place.misfit(&zinks(corners)), corners));
    let (misfit, corners) =
        rated.min_by(|a, b| a.0.total_cmp(&b.0)).ok_or_else(|| unreadable("its primitive is not known"))?;

    let mode = session.cursor.fixed().get(Setting::ProvokingVertexMode).i32();
    let last = corners.iter().max_by_key(|corner| corner.order);
    let provoking = last.filter(|_| mode == vk::ProvokingVertexModeEXT::LAST_VERTEX.as_raw()).unwrap_or(&corners[0]);
    let (mut inputs, mut is_all_from_gpu) = (Vec::new(), true);
    for (&kind, value) in &provoking.authors {
        let Some(variation) = variation_of(linked, kind, value.scalar) else { continue };
        let from_gpu = place.twin(corners, kind, variation);
        is_all_from_gpu &= from_gpu.is_some();
        let lanes = from_gpu.or_else(|| place.interpolate(corners, kind, variation)).unwrap_or([value.bits; 4]);
        inputs.push(QuadInput { port: Port { kind, vertex: None }, scalar: value.scalar, variation, lanes });
    }
    if misfit > DOUBTFUL && !is_all_from_gpu {
        invocation.notes.push(
            "interpolating the primitive's corners does not give what the GPU had here, so inputs may be off".into(),
        );
    }

    let centres = place.centres;
    invocation.given.keep_only_built_ins();
    for input in &inputs {
        let lanes = input.lanes.into_iter().enumerate();
        lanes.for_each(|(lane, bits)| {
            invocation.given.set(Some(lane), input.port, Value { scalar: input.scalar, bits })
        });
    }
    give_built_ins(session, linked, &quad, centres, invocation);
    (quad.quad.inputs, quad.flips_y) = (inputs, linked.linkage.flips_y);
    invocation.given.quad = Some(quad);
    Ok(())
}

fn zinks(corners: &[Corner]) -> Vec<Values> {
    corners.iter().map(|corner| corner.zinks.clone()).collect()
}

/// `None` for an output that the fragment shader does not take.
fn variation_of(linked: &Linked, kind: PortKind, scalar: Scalar) -> Option<Variation> {
    let PortKind::Location { location, .. } = kind else { return None };
    let first = location - location % LOCATIONS;
    let mut inputs = linked.code.interface.inputs.iter();
    let declared = match inputs.find(|it| linked.linkage.locations.get(&it.variable) == Some(&first)) {
        Some(input) => *input.variations.get((location - first) as usize)?,
        // A member of a block that has a location of its own.
        None if first == 0 => Variation::Perspective,
        None => return None,
    };
    Some(if scalar == (Scalar { kind: ScalarKind::Float, bytes: 4 }) { declared } else { Variation::Flat })
}

fn floats<'v>(corners: impl Iterator<Item = &'v Values>, kind: PortKind) -> Option<Vec<f64>> {
    corners.map(|values| values.get(&kind)?.as_float()).collect()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().map(|it| it.abs()).fold(f32::MIN_POSITIVE.into(), f64::max)
}

impl Place<'_> {
    fn weights<'v>(&self, corners: impl Iterator<Item = &'v Values>, lane: usize) -> Option<Weights> {
        let [left, top, width, height] = self.viewport;
        let on_screen = |values: &Values| -> Option<Homogeneous> {
            let [x, y, w] = [0, 1, 3].map(|axis| values.get(&built_in(BuiltIn::Position, axis).kind)?.as_float());
            let (x, y, w) = (x?, y?, w?);
            Some([(x + w) * width / 2.0 + left * w, (y + w) * height / 2.0 + top * w, w])
        };
        Some(Weights::at(&corners.map(on_screen).collect::<Option<Vec<_>>>()?, self.centres[lane]))
    }

    /// How badly a primitive of Zink's vertices explains the fragment. It is about 0 for the one that made it.
    fn misfit(&self, corners: &[Values]) -> f64 {
        /// A wide line or a large point covers pixels that are far from it.
        const PER_PIXEL: f64 = 1e-4;
        let lane = self.logged.lane;
        let Some(weights) = self.weights(corners.iter(), lane) else { return f64::MAX };
        let error = |input: &QuadInput| {
            let values = floats(corners.iter(), input.port.kind)?;
            let logged = Value { scalar: input.scalar, bits: input.lanes[lane] }.as_float()?;
            let error = match input.variation {
                Variation::Flat => values.iter().map(|it| (it - logged).abs()).fold(f64::MAX, f64::min),
                variation => (weights.blend(&values, variation) - logged).abs(),
            };
            Some(error / largest(&values))
        };
        let outside = weights.outside * if corners.len() == 3 { 0.1 } else { PER_PIXEL };
        self.logged.inputs.iter().filter_map(error).fold(0.0, f64::max) + outside
    }

    /// If one of Zink's inputs has the same values at the corners, the GPU has interpolated this one to the last bit.
    fn twin(&self, corners: &[Corner], kind: PortKind, variation: Variation) -> Option<[u64; 4]> {
        let own = floats(corners.iter().map(|it| &it.authors), kind).filter(|_| variation != Variation::Flat)?;
        let distance = |input: &QuadInput| {
            let other = floats(corners.iter().map(|it| &it.zinks), input.port.kind)?;
            Some(own.iter().zip(other).map(|(own, other)| (own - other).abs()).sum::<f64>())
        };
        let alike = self.logged.inputs.iter().filter(|it| it.variation == variation && it.scalar.bytes == 4);
        let close = alike.filter_map(|it| Some((distance(it).filter(|it| *it <= SAME * largest(&own))?, it.lanes)));
        close.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    /// How far along a line the GPU took a lane to be. Each has its own way with a pixel that lies beside the line.
    fn share_of_line(&self, corners: &[Corner], variation: Variation, lane: usize) -> Option<f64> {
        /// Of an input between the ends, in parts of its size. Less would leave too few digits.
        const LEAST_CHANGE: f64 = 0.01;
        let share = |input: &QuadInput| {
            let ends: [f64; 2] = floats(corners.iter().map(|it| &it.zinks), input.port.kind)?.try_into().ok()?;
            let (change, logged) = (ends[1] - ends[0], Value { scalar: input.scalar, bits: input.lanes[lane] });
            Some((change.abs() / largest(&ends), (logged.as_float()? - ends[0]) / change))
        };
        let shares = self.logged.inputs.iter().filter(|it| it.variation == variation).filter_map(share);
        shares.filter(|it| it.0 >= LEAST_CHANGE).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
    }

    /// `None` for one that is the same all over the primitive.
    fn interpolate(&self, corners: &[Corner], kind: PortKind, variation: Variation) -> Option<[u64; 4]> {
        let values = floats(corners.iter().map(|it| &it.authors), kind).filter(|_| variation != Variation::Flat)?;
        let lanes = [0, 1, 2, 3].map(|lane| {
            if let Some(share) = self.share_of_line(corners, variation, lane) {
                return Some(Value::float((values[0] + share * (values[1] - values[0])) as f32).bits);
            }
            let weights = self.weights(corners.iter().map(|it| &it.zinks), lane)?;
            Some(Value::float(weights.blend(&values, variation) as f32).bits)
        });
        Some([lanes[0]?, lanes[1]?, lanes[2]?, lanes[3]?])
    }
}

/// Zink's shader turns Vulkan's into these with code of its own.
fn give_built_ins(
    session: &Session,
    linked: &Linked,
    quad: &Interpolator,
    centres: [[f64; 2]; 4],
    invocation: &mut Invocation,
) {
    let has_mode = |mode: ExecutionMode| {
        linked.code.module.globals().any(|it| it.op == Some(Op::ExecutionMode) && it.word(1) == mode as u32)
    };
    let (given, fragment, is_top_first) = (&mut invocation.given, &quad.fragment, linked.linkage.flips_y);
    let shift = if has_mode(ExecutionMode::PixelCenterInteger) { 0.5 } else { 0.0 };
    let settings = session.capture.gl_state(session.cursor.event()).map_or(&[][..], |state| &state.settings);
    let sprites_start_below = settings.iter().any(|(name, value)| {
        name == "GL_POINT_SPRITE_COORD_ORIGIN" && *value == gl::Value::Enum("GL_LOWER_LEFT".into())
    });
    for (lane, [x, y]) in centres.into_iter().enumerate() {
        let logged = |which, element| given.get(lane, built_in(which, element)).and_then(Value::as_float);
        let y = if is_top_first == has_mode(ExecutionMode::OriginUpperLeft) { y } else { f64::from(quad.height) - y };
        let z = logged(BuiltIn::FragCoord, 2).unwrap_or(fragment.depth.into());
        let coordinates = [x - shift, y - shift, z, quad.quad.reciprocal_w[lane].into()];
        let mut changed: Vec<_> = (0..).zip(coordinates).map(|(axis, it)| (BuiltIn::FragCoord, axis, it)).collect();
        for (which, is_mirrored) in
            [(BuiltIn::SamplePosition, is_top_first), (BuiltIn::PointCoord, is_top_first == sprites_start_below)]
        {
            changed.extend(logged(which, 1).filter(|_| is_mirrored).map(|y| (which, 1, 1.0 - y)));
        }
        for (which, element, value) in changed {
            given.set(Some(lane), built_in(which, element), Value::float(value as f32));
        }
        given.set_built_in(Some(lane), BuiltIn::FrontFacing, &[fragment.front_facing.into()]);
    }
}
