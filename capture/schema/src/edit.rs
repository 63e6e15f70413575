//! Safe changes to a copied call.

use crate::arena::Arena;
use crate::tables::{Field, Length, Shape, Type};
use crate::value::Form;
use crate::{Name, Struct, Value, f};

/// A value within a call that may be changed. As with [`Value`], what is null or missing is passed over.
pub struct ValueMut<'a> {
    value: Value<'a>,
    /// The struct and the field that hold the value, which say whether other fields depend on it.
    origin: Option<(&'static [Field], usize)>,
    arena: &'a mut Arena,
}

impl<'a> ValueMut<'a> {
    /// # Safety
    /// The value lies in the arena.
    pub(crate) unsafe fn new(value: Value<'a>, arena: &'a mut Arena) -> Self {
        Self { value, origin: None, arena }
    }

    pub fn read(&self) -> Value<'_> {
        self.value
    }

    /// Lends it out, so that it can be used again after a chain of calls.
    pub fn by_ref(&mut self) -> ValueMut<'_> {
        ValueMut { value: self.value, origin: self.origin, arena: self.arena }
    }

    pub fn get(self, name: Name) -> Self {
        let fields = self.value.field_table();
        let origin = fields.iter().position(|field| field.name == name).map(|position| (fields, position));
        Self { value: self.value.get(name), origin, arena: self.arena }
    }

    pub fn at(self, index: usize) -> Self {
        Self { value: self.value.at(index), ..self }
    }

    /// A struct from its `pNext` chain.
    pub fn next(self, name: Struct) -> Self {
        Self { value: self.value.next(name), origin: None, arena: self.arena }
    }

    pub fn for_each(mut self, mut change: impl FnMut(ValueMut)) {
        (0..self.value.len()).for_each(|index| change(self.by_ref().at(index)));
    }

    /// Sets a number, an enum or a handle to these bits.
    ///
    /// # Panics
    /// If that would make other fields wrong: it is a string, an `sType` or a union's selector, or a count that grows.
    pub fn set(self, bits: u64) {
        let size = self.value.element.size();
        if self.value.bytes().is_empty() {
            return;
        }
        assert!(!matches!(self.value.element, Type::Char | Type::Opaque), "only numbers can be set");
        if let Some((fields, position)) = self.origin {
            let name = fields[position].name;
            let shapes = || fields.iter().map(|field| field.shape);
            let is_count = shapes().any(|shape| is_counted_by(shape, position))
                || matches!(name, f::descriptorSetCount | f::commandBufferCount | f::geometryCount);
            let is_selector = name == f::sType || shapes().any(|shape| shape == Shape::Selected(position as u8));
            assert!(!is_selector && (!is_count || bits <= self.value.u64()), "{name:?} cannot be set to {bits}");
        }
        // SAFETY: the value is a scalar of this size in the arena, which is borrowed exclusively.
        unsafe { self.value.start.cast_mut().copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), size) };
    }

    pub fn update(self, change: impl FnOnce(u64) -> u64) {
        let bits = change(self.value.u64());
        self.set(bits);
    }

    /// Makes a pointer of this struct null. A count that goes with it stays.
    pub fn clear(&mut self, name: Name) {
        let is_pointer = |field: &&Field| matches!(field.shape, Shape::Pointer(_) | Shape::Pointers(_) | Shape::Next);
        if let Some(field) = self.value.field_table().iter().filter(is_pointer).find(|field| field.name == name) {
            self.write_pointer(self.value, field.offset, std::ptr::null());
        }
    }

    /// Takes the structs that `keep` refuses out of its `pNext` chain.
    pub fn retain_next(&mut self, mut keep: impl FnMut(Struct) -> bool) {
        let mut previous = self.value;
        while let Some(link) = previous.get(f::pNext).present() {
            if link.struct_name().is_some_and(&mut keep) {
                previous = link;
            } else {
                self.write_pointer(previous, NEXT_OFFSET, link.get(f::pNext).start);
            }
        }
    }

    pub fn remove_next(&mut self, name: Struct) {
        self.retain_next(|other| other != name);
    }

    /// Keeps the elements of an array that `keep` accepts, and with them those of the arrays that share its count.
    pub fn retain(&mut self, name: Name, mut keep: impl FnMut(usize, Value) -> bool) {
        let fields = self.value.field_table();
        let Some(Shape::Pointer(Length::Counted(count)) | Shape::Pointers(Length::Counted(count))) =
            fields.iter().find(|field| field.name == name).map(|field| field.shape)
        else {
            return;
        };
        let items = self.value.get(name).iter().enumerate();
        let kept: Vec<usize> = items.filter(|(index, item)| keep(*index, *item)).map(|(index, _)| index).collect();
        for field in fields.iter().filter(|field| is_counted_by(field.shape, count.into())) {
            let Some(array) = self.value.read(field).present() else { continue };
            let size = if array.form == Form::Pointers { 8 } else { array.element.size() };
            for (to, from) in kept.iter().enumerate() {
                // SAFETY: both are elements of an array in the arena, which has as many as the one that was filtered.
                unsafe { array.start.cast_mut().add(to * size).copy_from(array.start.add(from * size), size) };
            }
        }
        self.by_ref().get(fields[usize::from(count)].name).set(kept.len() as u64);
    }

    /// Points a field at a shallow copy of `items`, and sets the count that goes with it.
    ///
    /// # Safety
    /// `T` has the layout of the field's elements, all that they point to outlives the call, and other arrays with
    /// the same count are null or at least as long.
    pub unsafe fn set_array<T: Copy>(&mut self, name: Name, items: &[T]) {
        let fields = self.value.field_table();
        let Some(field) = fields.iter().find(|field| field.name == name) else { return };
        let copy = self.arena.allocate(size_of_val(items));
        // SAFETY: the copy has room for the items. The caller vouches for their type and for the count.
        unsafe {
            copy.copy_from_nonoverlapping(items.as_ptr().cast(), size_of_val(items));
            let (position, count) = match field.shape {
                Shape::Pointer(Length::Counted(position)) => (position, size_of_val(items) / field.element.size()),
                Shape::Pointer(Length::WordsInBytes(position)) => (position, size_of_val(items)),
                Shape::Pointer(Length::One) if items.len() == 1 => {
                    return self.write_pointer(self.value, field.offset, copy);
                }
                _ => panic!("{name:?} is not an array with a count"),
            };
            let place = self.value.read(&fields[usize::from(position)]);
            place.start.cast_mut().copy_from_nonoverlapping(count.to_le_bytes().as_ptr(), place.element.size());
        }
        self.write_pointer(self.value, field.offset, copy);
    }

    /// The address of its elements, for changes that nothing here offers.
    pub fn as_mut_ptr<T>(&mut self) -> *mut T {
        self.value.start.cast_mut().cast()
    }

    fn write_pointer(&mut self, owner: Value, offset: u16, pointer: *const u8) {
        // SAFETY: the owner is a struct in the arena with a pointer at this offset.
        unsafe { owner.start.cast_mut().add(offset.into()).cast::<*const u8>().write(pointer) };
    }
}

const NEXT_OFFSET: u16 = 8;

fn is_counted_by(shape: Shape, position: usize) -> bool {
    let (Shape::Pointer(length) | Shape::Pointers(length)) = shape else { return false };
    matches!(length, Length::Counted(other) | Length::WordsInBytes(other) | Length::WordsForBits(other)
        if usize::from(other) == position)
}
