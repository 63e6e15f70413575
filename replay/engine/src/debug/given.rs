//! The inputs of the invocations that run together.

use framelight_model::recorder;
use framelight_protocol::Data;
use framelight_shader::run::{Inputs, Interpolation, Output, Port, PortKind};
use framelight_shader::spirv::BuiltIn;
use framelight_shader::{Scalar, ScalarKind};
use rustc_hash::FxHashMap;

pub const UINT: Scalar = Scalar { kind: ScalarKind::Uint, bytes: 4 };
pub const FLOAT: Scalar = Scalar { kind: ScalarKind::Float, bytes: 4 };

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub scalar: Scalar,
    pub bits: u64,
}

/// Those of one vertex, primitive or fragment.
pub type Values = FxHashMap<PortKind, Value>;

impl Value {
    pub fn uint(value: u32) -> Self {
        Self { scalar: UINT, bits: value.into() }
    }

    pub fn float(value: f32) -> Self {
        Self { scalar: FLOAT, bits: value.to_bits().into() }
    }

    pub fn as_float(self) -> Option<f64> {
        (self.scalar.kind == ScalarKind::Float).then(|| match self.scalar.bytes {
            2 => half::f16::from_bits(self.bits as u16).to_f64(),
            4 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        })
    }

    /// The same number, in the width of `scalar`.
    pub fn to(self, scalar: Scalar) -> Self {
        let unused = |scalar: Scalar| 64 - 8 * scalar.bytes.clamp(1, 8);
        let bits = match self.as_float().filter(|_| scalar.kind == ScalarKind::Float) {
            _ if scalar.bytes == self.scalar.bytes => self.bits,
            Some(value) if scalar.bytes == 2 => half::f16::from_f64(value).to_bits().into(),
            Some(value) if scalar.bytes == 4 => (value as f32).to_bits().into(),
            Some(value) => value.to_bits(),
            None if self.scalar.kind == ScalarKind::Int => {
                ((self.bits << unused(self.scalar)).cast_signed() >> unused(self.scalar)).cast_unsigned()
            }
            None => self.bits,
        };
        Self { scalar, bits: bits & u64::MAX >> unused(scalar) }
    }

    pub fn data(self) -> Data {
        recorder::data(self.scalar, Some(self.bits))
    }
}

pub fn built_in(which: BuiltIn, element: u32) -> Port {
    Port { kind: PortKind::BuiltIn { which, element }, vertex: None }
}

#[derive(Clone, Default)]
pub struct Given {
    shared: FxHashMap<Port, Value>,
    own: Vec<FxHashMap<Port, Value>>,
    pub quad: Option<super::fragment::Interpolator>,
    pub notes: Vec<String>,
}

impl Given {
    pub fn new(lanes: usize) -> Self {
        let mut given = Self { own: vec![FxHashMap::default(); lanes], ..Self::default() };
        given.set_built_in(None, BuiltIn::DeviceIndex, &[0]);
        given
    }

    pub fn lanes(&self) -> usize {
        self.own.len()
    }

    /// For one lane, or for all.
    pub fn set(&mut self, lane: Option<usize>, port: Port, value: Value) {
        lane.map_or(&mut self.shared, |lane| &mut self.own[lane]).insert(port, value);
    }

    pub fn set_built_in(&mut self, lane: Option<usize>, which: BuiltIn, numbers: &[u32]) {
        (0..).zip(numbers).for_each(|(element, number)| self.set(lane, built_in(which, element), Value::uint(*number)));
    }

    pub fn set_vertex(&mut self, vertex: u32, values: Values) {
        self.shared.extend(values.into_iter().map(|(kind, value)| (Port { kind, vertex: Some(vertex) }, value)));
    }

    /// Hands on what the stage before put out.
    pub fn take_over(&mut self, outputs: &[Output]) {
        let values = outputs.iter().filter_map(|it| Some((it.port, Value { scalar: it.scalar, bits: it.bits? })));
        self.shared.extend(values);
    }

    /// Those of the input vertices go too.
    pub fn keep_only_built_ins(&mut self) {
        for values in self.own.iter_mut().chain([&mut self.shared]) {
            values.retain(|port, _| port.vertex.is_none() && matches!(port.kind, PortKind::BuiltIn { .. }));
        }
    }

    pub fn get(&self, lane: usize, port: Port) -> Option<Value> {
        self.own.get(lane).and_then(|own| own.get(&port)).or(self.shared.get(&port)).copied()
    }
}

impl Inputs for Given {
    fn input(&mut self, lane: usize, port: Port, scalar: Scalar) -> Result<Option<u64>, String> {
        Ok(self.get(lane, port).map(|value| value.to(scalar).bits))
    }

    fn interpolated(&mut self, lane: usize, port: Port, scalar: Scalar, at: Interpolation) -> Result<u64, String> {
        let quad = self.quad.as_ref().ok_or("only a fragment shader can interpolate")?;
        let own = self.get(lane, port).ok_or("the input that is interpolated is not known")?;
        let (value, note) = quad.interpolate(lane, port, at);
        self.notes.extend(note.map(String::from).filter(|note| !self.notes.contains(note)));
        Ok(value.unwrap_or(own).to(scalar).bits)
    }
}

#[test]
fn a_number_keeps_its_value_in_another_width() {
    let [short, int] = [2, 4].map(|bytes| Scalar { kind: ScalarKind::Int, bytes });
    assert_eq!(Value { scalar: short, bits: 0xfffe }.to(int).bits, 0xffff_fffe);
    assert_eq!(Value { scalar: int, bits: 0xffff_fffe }.to(short).bits, 0xfffe);
    assert_eq!(Value::float(1.5).to(Scalar { bytes: 2, ..FLOAT }).bits, 0x3e00);
    assert_eq!(Value::float(1.5).to(Scalar { bytes: 8, ..FLOAT }).bits, 1.5f64.to_bits());
}
