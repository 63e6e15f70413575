//! Whether the interpreter's results are the GPU's.

use super::given::{Value, Values};
use framelight_protocol::{Data, TracedOutput};
use framelight_schema::format::{Component, Numeric};
use framelight_shader::run::{Outcome, Output};

const RELATIVE_ERROR: f64 = 1e-4;

#[derive(Default)]
pub struct Verdict {
    pub outputs: Vec<TracedOutput>,
    pub matches: Option<bool>,
    pub notes: Vec<String>,
}

impl Verdict {
    pub fn of(outputs: Vec<TracedOutput>) -> Self {
        let matches = outputs.iter().filter_map(|it| it.matches).reduce(|all, one| all && one);
        let note = matches.is_none().then(|| "nothing is compared, as the shader puts out no defined value".into());
        Self { outputs, matches, notes: note.into_iter().collect() }
    }

    pub fn uncompared(outcome: &Outcome, reason: &str) -> Self {
        let mut outputs = with_best(&outcome.outputs, &[]);
        outputs.extend(super::stores::listed(&outcome.stores));
        Self { outputs, matches: None, notes: vec![format!("nothing is compared with the GPU: {reason}")] }
    }
}

/// One scalar of a result.
#[derive(Clone, Copy)]
pub struct Pair {
    pub own: Option<Value>,
    pub replayed: Option<Value>,
    /// The channel of a format that it ends up in.
    pub channel: Option<&'static Component>,
}

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    Close,
    /// Beyond the tolerance, for this reason.
    Explained(&'static str),
    Apart,
}

impl Pair {
    /// `largest` is the greatest magnitude in its vector, whose rounding the others have a share in.
    fn agreement(self, largest: f64) -> Option<Agreement> {
        let exactly = |is_equal| Some(if is_equal { Agreement::Close } else { Agreement::Apart });
        let own = self.own?;
        let replayed = self.replayed?;
        let (Some(a), Some(b)) = (own.as_float(), replayed.as_float()) else {
            return exactly(own.bits == replayed.to(own.scalar).bits);
        };
        if !a.is_finite() || !b.is_finite() {
            return exactly(a == b || a.is_nan() && b.is_nan());
        }
        let rounding = if own.scalar.bytes == 2 { half::f16::EPSILON.to_f64() } else { f32::EPSILON.into() };
        let (difference, size) = ((a - b).abs(), a.abs().max(b.abs()));
        Some(match difference <= RELATIVE_ERROR * size || self.channel.is_some_and(|it| is_within_a_step(it, a, b)) {
            true => Agreement::Close,
            _ if difference <= rounding * size => Agreement::Explained("rounding: within one step of a 16-bit float"),
            _ if difference <= rounding * largest => {
                Agreement::Explained("cancellation: within one float step of the largest component")
            }
            _ if size < f32::MIN_POSITIVE.into() => Agreement::Explained("denormals: a device may take them as zero"),
            _ => Agreement::Apart,
        })
    }
}

fn to_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn is_within_a_step(channel: &Component, a: f64, b: f64) -> bool {
    /// The least exponent of floats of 10, 11 and 16 bits.
    const LEAST_EXPONENT: f64 = -14.0;
    let levels = |bits: u32| 2f64.powi(bits as i32) - 1.0;
    let float_step =
        |mantissa: u32| (a.abs().max(b.abs()).log2().floor().max(LEAST_EXPONENT) - f64::from(mantissa)).exp2();
    let (difference, step) = match (channel.numeric, channel.bits) {
        (Numeric::Srgb, bits) if channel.channel != 'A' => (to_srgb(a) - to_srgb(b), 1.0 / levels(bits)),
        (Numeric::Unorm | Numeric::Srgb, bits) => (a - b, 1.0 / levels(bits)),
        (Numeric::Snorm, bits @ 2..) => (a - b, 1.0 / levels(bits - 1)),
        (Numeric::Sfloat, 16) => (a - b, float_step(10)),
        (Numeric::Ufloat, bits @ 6..) => (a - b, float_step(bits - 5)),
        _ => return false,
    };
    difference.abs() <= step
}

/// A scalar or a vector.
pub fn traced(name: &str, pairs: &[Pair]) -> TracedOutput {
    let data = |of: fn(&Pair) -> Option<Value>| {
        let mut parts: Vec<_> = pairs.iter().map(|pair| of(pair).map_or(Data::Undefined, Value::data)).collect();
        if parts.len() == 1 { parts.remove(0) } else { Data::List(parts) }
    };
    let magnitudes = pairs.iter().filter_map(|pair| pair.own?.as_float()).filter(|it| it.is_finite());
    let largest = magnitudes.map(f64::abs).fold(0.0, f64::max);
    let worst = pairs.iter().filter_map(|pair| pair.agreement(largest)).max();
    TracedOutput {
        name: name.into(),
        value: data(|pair| pair.own),
        replayed: pairs.iter().any(|pair| pair.replayed.is_some()).then(|| data(|pair| pair.replayed)),
        matches: worst.map(|worst| worst != Agreement::Apart),
        leeway: if let Some(Agreement::Explained(why)) = worst { Some(why.into()) } else { None },
    }
}

/// Built-in outputs that were neither written nor put out are left out.
pub fn with(
    outputs: &[Output],
    replayed: &Values,
    channel: impl Fn(&Output) -> Option<&'static Component>,
) -> Vec<TracedOutput> {
    let pair = |output: &Output| Pair {
        own: output.bits.map(|bits| Value { scalar: output.scalar, bits }),
        replayed: replayed.get(&output.port.kind).copied(),
        channel: channel(output),
    };
    let vectors = outputs.chunk_by(|a, b| (&a.name, a.port.vertex) == (&b.name, b.port.vertex));
    let is_used =
        |vector: &&[Output]| vector.iter().any(|it| it.bits.is_some() || replayed.contains_key(&it.port.kind));
    vectors
        .filter(is_used)
        .map(|vector| traced(&vector[0].name, &vector.iter().map(&pair).collect::<Vec<_>>()))
        .collect()
}

/// Compares with the nearest of some vertices, where Vulkan leaves their order open.
pub fn with_best(outputs: &[Output], candidates: &[Values]) -> Vec<TracedOutput> {
    let compared = candidates.iter().map(|values| with(outputs, values, |_| None));
    let count = |all: &[TracedOutput], test: fn(&&TracedOutput) -> bool| all.iter().filter(test).count();
    let best =
        compared.min_by_key(|all| (count(all, |it| it.matches == Some(false)), count(all, |it| it.leeway.is_some())));
    best.unwrap_or_else(|| with(outputs, &Values::default(), |_| None))
}

#[test]
fn results_may_differ_by_a_ten_thousandth_or_by_a_step_of_their_format() {
    let matches = |own: f32, replayed: f32, format: ash::vk::Format| {
        let channel = framelight_schema::format::Format::of(format.as_raw() as u32).and_then(|it| it.component('R'));
        traced("", &[Pair { own: Some(Value::float(own)), replayed: Some(Value::float(replayed)), channel }]).matches
    };
    for (own, near, far, format) in [
        (100.0, 100.009, 100.02, ash::vk::Format::R32_SFLOAT),
        (0.5, 0.5039, 0.5041, ash::vk::Format::R8_UNORM),
        (0.0, 0.0003, 0.0004, ash::vk::Format::R8G8B8A8_SRGB),
        (2.0, 2.0019, 2.002, ash::vk::Format::R16_SFLOAT),
        (f32::NAN, f32::NAN, 0.0, ash::vk::Format::R8_UNORM),
    ] {
        assert_eq!([near, far].map(|it| matches(own, it, format)), [Some(true), Some(false)], "{format:?}");
    }
}

#[test]
fn a_small_component_of_a_large_vector_matches_with_its_reason() {
    let compared = |small: f32| {
        let pair = |own, replayed| Pair {
            own: Some(Value::float(own)),
            replayed: Some(Value::float(replayed)),
            channel: None,
        };
        let output = traced("", &[pair(1024.0, 1024.0), pair(0.001, small)]);
        (output.matches, output.leeway.is_some_and(|why| why.starts_with("cancellation")))
    };
    assert_eq!([0.001, 0.0011, 0.0012].map(compared), [(Some(true), false), (Some(true), true), (Some(false), false)]);
}
