//! Watching the traced lane.

use super::machine::Machine;
use super::program::Ty;
use super::value::{Pointer, Value};
use super::{ImageArguments, ImageOperation, ImageResult};
use crate::Scalar;
use spirv::StorageClass;

/// Of one array.
pub(super) const MOST_SHOWN: u32 = 256;

/// A value for a person to read.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    /// With no bits if it is undefined.
    Number(Scalar, Option<u64>),
    Text(String),
    List(Vec<Shown>),
    Struct(Vec<(String, Shown)>),
}

/// What an id holds or, if it is a pointer, what that leads to.
pub struct Seen {
    pub value: Shown,
    pub type_name: String,
    /// For a pointer: the variable, its class, and the path in it.
    pub home: Option<(u32, StorageClass, Vec<u32>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    Nan,
    Infinite,
    OutOfBounds,
    Undefined,
}

pub trait Inspect {
    fn look(&mut self, id: u32) -> Option<Seen>;
}

/// Instructions are named by [`crate::Instruction::offset`].
#[allow(unused_variables, reason = "they name the parameters")]
pub trait Observer {
    /// If not, [`Self::stored`] is not called.
    fn wants_values(&self) -> bool {
        false
    }

    fn began(&mut self, lane: &mut dyn Inspect) {}

    /// Returning false ends the run.
    fn before(&mut self, instruction: usize) -> bool {
        true
    }

    fn after(&mut self, instruction: usize, lane: &mut dyn Inspect) {}

    fn called(&mut self) {}

    fn returned(&mut self) {}

    fn stored(&mut self, variable: u32, path: &[u32], value: Shown) {}

    fn read_image(&mut self, operation: &ImageOperation, arguments: &ImageArguments, result: &ImageResult) {}

    fn concern(&mut self, kind: Concern, text: String) {}
}

impl Observer for () {}

impl Inspect for Machine<'_> {
    fn look(&mut self, id: u32) -> Option<Seen> {
        let (program, ty) = (self.program, self.program.type_of(id));
        let (value, ty, home) = match self.get(self.launch.traced, id).ok()? {
            Value::Pointer(pointer) if pointer.root != 0 => {
                let class = program.variable(pointer.root).ok()?.1.class;
                (self.show_behind(&pointer)?, pointer.ty, Some((pointer.root, class, pointer.path)))
            }
            value => (self.show(&value, ty), ty, None),
        };
        Some(Seen { value, type_name: program.declared.ty(ty).to_string(), home })
    }
}

impl Machine<'_> {
    pub(super) fn show(&mut self, value: &Value, ty: u32) -> Shown {
        let program = self.program;
        match value {
            Value::Number(number) => Shown::Number(number.scalar, number.known_bits()),
            Value::Composite(parts) => self.show_parts(ty, parts.len() as u32, |this, index| {
                Some(this.show(&parts[index as usize], program.part(ty, index).unwrap_or(0)))
            }),
            Value::Ray(_) => Shown::Text("a ray query".into()),
            Value::Handle(handle) => Shown::Text(self.resources.describe(handle.0)),
            Value::Pointer(pointer) => {
                Shown::Text(pointer.span.map_or("a pointer".into(), |it| format!("{:#x}", it.offset)))
            }
            _ => Shown::Text("undefined".into()),
        }
    }

    fn show_parts(&mut self, ty: u32, count: u32, mut part: impl FnMut(&mut Self, u32) -> Option<Shown>) -> Shown {
        let program = self.program;
        if let Ty::Struct(_) = program.ty(ty) {
            let member = |index| Some((program.member_name(ty, index), part(self, index)?));
            return Shown::Struct((0..count).map_while(member).collect());
        }
        // Arrays in arrays would multiply.
        let each = program.part(ty, 0).map_or(1, |element| program.scalars(element)).max(1);
        let room = (u64::from(MOST_SHOWN) * 16 / each).clamp(1, MOST_SHOWN.into()) as u32;
        let mut parts: Vec<_> = (0..count.min(room)).map_while(|index| part(self, index)).collect();
        let left_out = count - parts.len() as u32;
        parts.extend((left_out > 0).then(|| Shown::Text(format!("{left_out} more"))));
        Shown::List(parts)
    }

    /// It reads only as much of a buffer as it shows.
    fn show_behind(&mut self, pointer: &Pointer) -> Option<Shown> {
        let (ty, lane) = (pointer.ty, self.launch.traced);
        let class = self.program.variable(pointer.root).ok()?.1.class;
        let is_in_cell = !super::memory::is_outside(class);
        if is_in_cell || !matches!(self.program.ty(ty), Ty::Array(..) | Ty::Struct(_)) {
            let was_quiet = std::mem::replace(&mut self.is_quiet, true);
            let value = self.load(lane, pointer);
            self.is_quiet = was_quiet;
            return Some(self.show(&value.ok()?, ty));
        }
        let is_descriptors =
            self.launch.linkage.is_none() && pointer.path.is_empty() && matches!(self.program.ty(ty), Ty::Array(..));
        let count = match self.program.length(ty) {
            Some(length) if !is_descriptors || length <= 16 => length,
            _ if is_descriptors => return Some(Shown::Text("an array of descriptors".into())),
            _ => self.runtime_length(pointer).ok()?,
        };
        Some(self.show_parts(ty, count, |this, index| {
            let mut part = pointer.clone();
            this.descend(&mut part, index.into()).ok()?;
            this.show_behind(&part)
        }))
    }
}
