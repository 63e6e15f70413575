//! Pointers, and loads and stores through them.

use super::machine::{Machine, RECORD_PARTS};
use super::program::Ty;
use super::value::{Number, Pointer, Raw, Span, State, Value};
use super::{Concern, Linkage, Memory, Result, Store, malformed};
use crate::patch::Slot;
use crate::{Scalar, ScalarKind, little_endian};
use spirv::{Decoration, StorageClass};

/// Whether the host holds a variable of this class.
pub fn is_outside(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, Uniform | StorageBuffer | PushConstant | UniformConstant)
}

impl Machine<'_> {
    fn slot(&self, pointer: &Pointer) -> Slot {
        if let Some(linkage) = self.launch.linkage {
            let mut prefixes = (0..=pointer.path.len()).map(|length| (pointer.root, pointer.path[..length].to_vec()));
            let nowhere = Slot { set: u32::MAX, binding: pointer.root, element: 0 };
            return prefixes.find_map(|place| linkage.slots.get(&place).copied()).unwrap_or(nowhere);
        }
        let number = |decoration| self.program.declared.decoration(pointer.root, decoration).unwrap_or(0);
        let is_array =
            self.program.variable(pointer.root).is_ok_and(|(_, it)| matches!(self.program.ty(it.ty), Ty::Array(..)));
        let element = pointer.path.first().filter(|_| is_array).copied().unwrap_or(0);
        Slot { set: number(Decoration::DescriptorSet), binding: number(Decoration::Binding), element }
    }

    /// `None` unless it leads into one buffer.
    pub(super) fn span(&self, pointer: &Pointer) -> Option<Span> {
        pointer.span.or_else(|| {
            let memory = match self.program.variable(pointer.root).ok()?.1.class {
                _ if matches!(self.program.ty(pointer.ty), Ty::Array(..)) => return None,
                StorageClass::PushConstant => Memory::PushConstants,
                StorageClass::Uniform | StorageClass::StorageBuffer => Memory::Bound(self.slot(pointer)),
                StorageClass::Workgroup if self.program.has_overlays => Memory::Shared,
                _ => return None,
            };
            Some(Span { memory, offset: 0, matrix_stride: 0, is_row_major: false })
        })
    }

    /// Moves a pointer to one part of what it points to.
    pub(super) fn descend(&self, pointer: &mut Pointer, index: i64) -> Result<()> {
        let (program, ty) = (self.program, pointer.ty);
        let position = u32::try_from(index).unwrap_or(u32::MAX);
        let part = program.part(ty, position)?;
        pointer.span = self.span(pointer).map(|mut span| {
            let size = |ty| if let Ty::Scalar(scalar) = program.ty(ty) { scalar.bytes } else { 0 };
            let stride = match program.ty(ty) {
                Ty::Struct(_) => {
                    let of_member = |decoration| program.declared.member_decoration(ty, position, decoration);
                    span.offset = span.offset.wrapping_add(of_member(Decoration::Offset).unwrap_or(0).into());
                    span.matrix_stride = of_member(Decoration::MatrixStride).unwrap_or(0);
                    span.is_row_major = of_member(Decoration::RowMajor).is_some() && span.matrix_stride > 0;
                    0
                }
                Ty::Matrix(..) if span.is_row_major => program.part(part, 0).map_or(0, size),
                Ty::Matrix(..) => span.matrix_stride,
                Ty::Vector(..) if span.is_row_major => span.matrix_stride,
                Ty::Vector(..) => size(part),
                _ => program.declared.decoration(ty, Decoration::ArrayStride).unwrap_or(0),
            };
            Span { offset: span.offset.wrapping_add_signed(index.wrapping_mul(stride.into())), ..span }
        });
        pointer.path.push(position);
        pointer.ty = part;
        Ok(())
    }

    pub(super) fn access(&mut self, lane: usize, mut pointer: Pointer, indices: &[u32]) -> Result<Value> {
        for &id in indices {
            let index = self.used_number(lane, id, "an index")?.signed();
            if let Some(length) =
                self.program.length(pointer.ty).filter(|length| !(0..i64::from(*length)).contains(&index))
            {
                let name = self.name_of(&pointer);
                self.concern(lane, Concern::OutOfBounds, || {
                    format!("index {index} is outside {name}, which has {length}")
                });
            } else if index < 0 {
                let name = self.name_of(&pointer);
                self.concern(lane, Concern::OutOfBounds, || format!("index {index} is outside {name}"));
            }
            self.descend(&mut pointer, index)?;
        }
        Ok(Value::Pointer(Box::new(pointer)))
    }

    pub(super) fn name_of(&self, pointer: &Pointer) -> String {
        match pointer.span {
            Some(span) if pointer.root == 0 => format!("the memory at {:#x}", span.offset),
            Some(span) if pointer.is_raw => {
                let name = self.program.name_of(pointer.root, &[]);
                format!("byte {} of {name}", span.offset)
            }
            _ => self.program.name_of(pointer.root, &pointer.path),
        }
    }

    pub(super) fn runtime_length(&mut self, array: &Pointer) -> Result<u32> {
        let Some(Span { memory: Memory::Bound(slot), offset, .. }) = array.span else { return Err(malformed()) };
        let stride = self.program.declared.decoration(array.ty, Decoration::ArrayStride).unwrap_or(0);
        Ok(self.resources.size(slot)?.saturating_sub(offset).checked_div(stride.into()).unwrap_or(0) as u32)
    }

    pub(super) fn cell(&mut self, lane: usize, variable: u32) -> Result<&mut Value> {
        let (cell, variable) = self.program.variable(variable)?;
        Ok(if variable.is_shared { &mut self.shared[cell] } else { &mut self.lanes[lane].cells[cell] })
    }

    /// Each scalar's place in a buffer, in order.
    fn scalars_behind(&self, pointer: &Pointer, found: &mut Vec<(Pointer, Span, Scalar)>) -> Result<()> {
        let scalar = match (self.program.ty(pointer.ty), self.program.length(pointer.ty)) {
            (Ty::Scalar(scalar), _) => *scalar,
            (Ty::Pointer(..), _) => Scalar { kind: ScalarKind::Uint, bytes: 8 },
            (_, length) => {
                self.program.check_size(pointer.ty)?;
                return (0..length.unwrap_or(0)).try_for_each(|index| {
                    let mut part = pointer.clone();
                    self.descend(&mut part, index.into())?;
                    self.scalars_behind(&part, found)
                });
            }
        };
        found.push((pointer.clone(), self.span(pointer).ok_or_else(malformed)?, scalar));
        Ok(())
    }

    pub(super) fn load(&mut self, lane: usize, pointer: &Pointer) -> Result<Value> {
        let program = self.program;
        if self.span(pointer).is_some() {
            let mut places = Vec::new();
            self.scalars_behind(pointer, &mut places)?;
            let mut places = places.iter();
            let value = program.build(pointer.ty, &mut |_| {
                let (place, span, scalar) = places.next().ok_or_else(malformed)?;
                self.read(lane, place, *span, *scalar)
            })?;
            if self.is_watched(lane) && value.numbers().iter().any(|it| it.is_float_that(|it| !it.is_finite())) {
                let name = self.name_of(pointer);
                self.check_result(lane, &value, &[], || format!("{name} holds"));
            }
            return Ok(value);
        }
        if program.variable(pointer.root)?.1.class == StorageClass::UniformConstant {
            if let Some(length) = program.length(pointer.ty) {
                program.check_size(pointer.ty)?;
                let element = |index: u32| {
                    let mut part = pointer.clone();
                    self.descend(&mut part, index.into()).and_then(|()| self.load(lane, &part))
                };
                return Ok(Value::Composite((0..length).map(element).collect::<Result<_>>()?));
            }
            if let (Ty::Scalar(_), Some(linkage)) = (program.ty(pointer.ty), self.launch.linkage) {
                return self.loose_uniform(lane, pointer, linkage);
            }
            let (slot, has_sampler) =
                (self.slot(pointer), matches!(program.ty(pointer.ty), Ty::Image(it) if it.has_sampler));
            return Ok(Value::Handle(Box::new((slot, has_sampler.then_some(slot)))));
        }
        match self.cell(lane, pointer.root)?.at(&pointer.path) {
            Some(value) => Ok(value.clone()),
            None => program.zeros(pointer.ty, State::Tainted),
        }
    }

    fn loose_uniform(&mut self, lane: usize, pointer: &Pointer, linkage: &Linkage) -> Result<Value> {
        let program = self.program;
        let initializer = program.variable(pointer.root)?.1.initializer.and_then(|id| program.constant(id));
        let value = match linkage.values.get(&(pointer.root, pointer.path.clone())) {
            Some(bits) => program.build_from(pointer.ty, [Raw::Bits(*bits)], State::Defined)?,
            None => match initializer.and_then(|whole| whole.at(&pointer.path)) {
                Some(value) => value.clone(),
                None => program.zeros(pointer.ty, State::Defined)?,
            },
        };
        self.check_result(lane, &value, &[], || program.name_of(pointer.root, &pointer.path) + " holds");
        Ok(value)
    }

    fn read(&mut self, lane: usize, place: &Pointer, span: Span, scalar: Scalar) -> Result<(Raw, State)> {
        let mut bytes = [0; 8];
        let bytes = &mut bytes[..scalar.bytes as usize];
        if span.memory != Memory::Shared && !self.resources.read(span.memory, span.offset, bytes)? {
            let name = self.name_of(place);
            self.concern(lane, Concern::OutOfBounds, || format!("{name} lies outside its buffer, and is taken as 0"));
            return Ok((Raw::Bits(0), State::Defined));
        }
        let is_unset = span.memory == Memory::Shared
            && self.program.variables.iter().all(|it| it.class != StorageClass::Workgroup || it.initializer.is_none());
        let (before, mut state) = (if is_unset { State::Unset } else { State::Defined }, State::Defined);
        if is_unset || !self.written.is_empty() {
            for (byte, step) in bytes.iter_mut().zip(0..) {
                let known = self.written.get(&(span.memory, span.offset.wrapping_add(step))).copied();
                let (own, own_state) = known.unwrap_or((*byte, before));
                (*byte, state) = (own, state.max(own_state));
            }
        }
        Ok((Raw::Bits(little_endian(bytes)), state))
    }

    pub(super) fn store(&mut self, lane: usize, pointer: &Pointer, value: Value, is_atomic: bool) -> Result<()> {
        self.program.check_fit(pointer.ty, &value)?;
        let is_in_buffer = self.span(pointer).is_some();
        if self.lanes[lane].is_helper && (is_in_buffer || self.program.variable(pointer.root)?.1.is_shared) {
            return Ok(());
        }
        if self.is_watched(lane) && self.wants_values && pointer.root != 0 && !pointer.is_raw {
            let shown = self.show(&value, pointer.ty);
            self.observe(|observer, _| observer.stored(pointer.root, &pointer.path, shown));
        }
        if !is_in_buffer {
            self.cell(lane, pointer.root)?.at_mut(&pointer.path).into_iter().for_each(|place| *place = value.clone());
            return Ok(());
        }
        let mut places = Vec::new();
        self.scalars_behind(pointer, &mut places)?;
        places
            .iter()
            .zip(value.numbers())
            .try_for_each(|((place, span, _), it)| self.write(lane, place, *span, it, is_atomic))
    }

    fn write(&mut self, lane: usize, place: &Pointer, span: Span, number: Number, is_atomic: bool) -> Result<()> {
        let (Span { memory, offset, .. }, size) = (span, number.scalar.bytes as usize);
        if memory != Memory::Shared && !self.resources.read(memory, offset, &mut [0; 8][..size])? {
            let name = self.name_of(place);
            self.concern(lane, Concern::OutOfBounds, || {
                format!("{name} lies outside its buffer, so the store is lost")
            });
            return Ok(());
        }
        if !self.written.contains_key(&(memory, offset)) {
            self.hold(size as u64 + RECORD_PARTS)?;
        }
        let bytes = number.bits.to_le_bytes().into_iter().take(size);
        self.written
            .extend(bytes.zip(0..).map(|(byte, step)| ((memory, offset.wrapping_add(step)), (byte, number.state))));
        if lane == self.launch.traced && memory != Memory::Shared {
            let (name, scalar, bits) = (self.name_of(place), number.scalar, number.known_bits());
            self.note_store((memory, vec![offset]), Store::Buffer { memory, offset, name, scalar, bits, is_atomic });
        }
        Ok(())
    }

    /// It takes the place of an earlier one to the same place.
    pub(super) fn note_store(&mut self, place: (Memory, Vec<u64>), store: Store) {
        match *self.store_places.entry(place).or_insert(self.stores.len()) {
            new if new == self.stores.len() => self.stores.push(store),
            known => self.stores[known] = store,
        }
    }
}
