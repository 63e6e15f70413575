//! What an id or a variable holds.

use super::{Memory, Result, malformed};
use crate::patch::{RayQuery, Slot};
use crate::{Scalar, ScalarKind};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Defined,
    /// It was computed from something undefined.
    Tainted,
    /// Nothing has written it.
    Unset,
}

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub bits: u64,
    pub scalar: Scalar,
    pub state: State,
}

/// A result that does not know its type yet.
#[derive(Clone, Copy, Debug)]
pub enum Raw {
    Bits(u64),
    Float(f64),
}

impl From<bool> for Raw {
    fn from(truth: bool) -> Self {
        Self::Bits(truth.into())
    }
}

impl From<u64> for Raw {
    fn from(bits: u64) -> Self {
        Self::Bits(bits)
    }
}

impl From<i64> for Raw {
    fn from(number: i64) -> Self {
        Self::Bits(number.cast_unsigned())
    }
}

impl From<f64> for Raw {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl Number {
    pub fn new(scalar: Scalar, raw: Raw, state: State) -> Self {
        let bits = match (raw, scalar.bytes) {
            (Raw::Bits(bits), _) if scalar.kind == ScalarKind::Bool => u64::from(bits != 0),
            (Raw::Bits(bits), bytes) => bits & u64::MAX >> (64 - 8 * bytes),
            (Raw::Float(number), 2) => half::f16::from_f64(number).to_bits().into(),
            (Raw::Float(number), 4) => (number as f32).to_bits().into(),
            (Raw::Float(number), _) => number.to_bits(),
        };
        Self { bits, scalar, state }
    }

    pub fn width(self) -> u32 {
        8 * self.scalar.bytes
    }

    pub fn signed(self) -> i64 {
        (self.bits << (64 - self.width())).cast_signed() >> (64 - self.width())
    }

    pub fn float(self) -> f64 {
        match self.scalar.bytes {
            2 => half::f16::from_bits(self.bits as u16).into(),
            4 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }

    /// As a number of this one's type would hold it.
    pub fn rounded(self, number: f64) -> f64 {
        Self::new(self.scalar, number.into(), self.state).float()
    }

    /// Makes a denormal float a zero of its sign.
    pub fn flush(&mut self) {
        let least = match self.scalar.bytes {
            2 => half::f16::MIN_POSITIVE.into(),
            4 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        if self.scalar.kind == ScalarKind::Float && self.float().abs() < least {
            self.bits &= 1 << (self.width() - 1);
        }
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    pub fn known_bits(self) -> Option<u64> {
        (self.state == State::Defined).then_some(self.bits)
    }

    pub fn is_float_that(self, test: fn(f64) -> bool) -> bool {
        self.scalar.kind == ScalarKind::Float && self.state == State::Defined && test(self.float())
    }
}

/// Where in a buffer a pointer leads, and how a matrix or one of its columns lies there.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub memory: Memory,
    pub offset: u64,
    pub matrix_stride: u32,
    pub is_row_major: bool,
}

#[derive(Clone, Debug)]
pub struct Pointer {
    /// The variable, or 0 for an address.
    pub root: u32,
    pub path: Vec<u32>,
    /// What it points to.
    pub ty: u32,
    pub span: Option<Span>,
    /// It counts bytes from where `path` leads, and so has no name of its own.
    pub is_raw: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Nothing,
    Number(Number),
    Composite(Vec<Value>),
    Pointer(Box<Pointer>),
    /// An image or a sampler, and the sampler that an image is joined with.
    Handle(Box<(Slot, Option<Slot>)>),
    /// An image, and a place in it.
    Texel(Box<(Slot, u32, Vec<u32>)>),
    /// With the state of its answers.
    Ray(Box<(RayQuery, State)>),
}

impl Value {
    pub fn address(ty: u32, offset: u64) -> Self {
        let span = Span { memory: Memory::Addressed, offset, matrix_stride: 0, is_row_major: false };
        Self::Pointer(Box::new(Pointer { root: 0, path: Vec::new(), ty, span: Some(span), is_raw: false }))
    }

    pub fn number(&self) -> Result<Number> {
        if let Self::Number(number) = self { Ok(*number) } else { Err(malformed()) }
    }

    pub fn pointer(&self) -> Result<&Pointer> {
        if let Self::Pointer(pointer) = self { Ok(pointer) } else { Err("the pointer is undefined".into()) }
    }

    /// A scalar is its own only part.
    pub fn parts(&self) -> &[Value] {
        if let Self::Composite(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// All its scalars, in order. A pointer into a buffer counts as its address.
    pub fn numbers(&self) -> Vec<Number> {
        match self {
            Self::Number(number) => vec![*number],
            Self::Composite(parts) => parts.iter().flat_map(Self::numbers).collect(),
            Self::Pointer(pointer) => {
                let scalar = Scalar { kind: ScalarKind::Uint, bytes: 8 };
                pointer.span.iter().map(|span| Number { bits: span.offset, scalar, state: State::Defined }).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn change_numbers(&mut self, change: &impl Fn(&mut Number)) {
        match self {
            Self::Number(number) => change(number),
            Self::Composite(parts) => parts.iter_mut().for_each(|part| part.change_numbers(change)),
            _ => {}
        }
    }

    /// As a result that this number has chosen.
    pub fn chosen_by(mut self, chooser: Number) -> Self {
        if chooser.state != State::Defined {
            self.change_numbers(&|number| number.state = number.state.max(State::Tainted));
        }
        self
    }

    pub fn at(&self, path: &[u32]) -> Option<&Value> {
        path.iter().try_fold(self, |value, &index| match value {
            Self::Composite(parts) => parts.get(index as usize),
            _ => None,
        })
    }

    pub fn at_mut(&mut self, path: &[u32]) -> Option<&mut Value> {
        path.iter().try_fold(self, |value, &index| match value {
            Self::Composite(parts) => parts.get_mut(index as usize),
            _ => None,
        })
    }
}

/// That of a result of these.
pub fn state_after<'a>(operands: impl IntoIterator<Item = &'a Number>) -> State {
    operands.into_iter().map(|number| number.state).max().unwrap_or(State::Defined).min(State::Tainted)
}
