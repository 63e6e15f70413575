//! Deep copies of calls.

use crate::arena::Arena;
use crate::rules::{self, PipelineParts};
use crate::tables::{Field, Length, Shape, Type};
use crate::{Call, Handle, Struct, Value, f};

/// What copying needs to know beyond the call itself.
pub trait Context {
    /// Whether [`Self::map`] changes anything.
    const MAPS_HANDLES: bool = false;
    /// Whether the call is a program's own, where the [`rules`] apply, and not an earlier copy.
    const FROM_PROGRAM: bool = true;

    /// The value that the copy holds for a handle that is neither null nor an output.
    fn map(&mut self, _kind: Handle, handle: u64) -> u64 {
        handle
    }

    /// Whether the command buffer being begun is a secondary one.
    fn is_secondary(&self) -> bool {
        false
    }

    /// Whether a subpass has colour attachments, and whether it has a depth or stencil attachment.
    fn subpass_attachments(&self, _render_pass: u64, _subpass: u32) -> (bool, bool) {
        (false, false)
    }

    /// How many bytes a `VkMemoryToImageCopy` reads.
    fn host_copy_size(&self, _region: Value) -> usize {
        0
    }
}

/// Copies a program's call with its handles as they are.
pub struct Verbatim;

impl Context for Verbatim {}

pub(crate) struct Mapped<F>(pub F);

impl<F: FnMut(Handle, u64) -> u64> Context for Mapped<F> {
    const MAPS_HANDLES: bool = true;
    const FROM_PROGRAM: bool = false;

    fn map(&mut self, kind: Handle, handle: u64) -> u64 {
        self.0(kind, handle)
    }
}

pub(crate) struct Copier<'a, C> {
    arena: &'a mut Arena,
    context: &'a mut C,
    /// Of the graphics pipeline being copied.
    pipeline: PipelineParts,
}

impl<'a, C: Context> Copier<'a, C> {
    #[inline]
    pub fn new(arena: &'a mut Arena, context: &'a mut C) -> Self {
        Self { arena, context, pipeline: PipelineParts::default() }
    }

    pub fn call(mut self, call: Call) -> *const u64 {
        let slots = call.slots();
        let copy = self.arena.allocate(size_of_val(slots)).cast::<u64>();
        let record = call.command.record();
        // SAFETY: the copy has room for the slots, and once they are in it, it is a shallow copy.
        unsafe {
            for (index, slot) in slots.iter().enumerate() {
                copy.add(index).write(*slot);
            }
            if record.has_pointers || C::MAPS_HANDLES {
                self.deepen_record(call.arguments(), copy.cast());
            }
        }
        copy
    }

    /// Whether a shallow copy of this type is not yet a whole one.
    #[inline]
    fn needs_work(element: Type) -> bool {
        element.has_pointers() || C::MAPS_HANDLES && element.has_handles()
    }

    /// Turns a shallow copy of a struct into a deep one.
    ///
    /// # Safety
    /// `copy` is a shallow copy of `source`, in the arena.
    unsafe fn deepen_record(&mut self, source: Value, copy: *mut u8) {
        match source.element {
            _ if !C::FROM_PROGRAM => {}
            Type::Struct(Struct::VkGraphicsPipelineCreateInfo) => {
                self.pipeline = PipelineParts::of(source, self.context)
            }
            Type::Struct(Struct::VkCommandBufferBeginInfo) => {
                self.pipeline = PipelineParts::inherited(source, self.context)
            }
            _ => {}
        }
        for field in source.field_table() {
            if field.shape == Shape::Inline && !Self::needs_work(field.element) {
                continue;
            }
            let Some(field) = source.settle(field) else { continue };
            if C::FROM_PROGRAM
                && field.is_required
                && let Shape::Pointer(Length::Counted(count)) | Shape::Pointers(Length::Counted(count)) = field.shape
                && rules::is_ignored(source, field.name, self.pipeline, self.context)
                && let Some(count) = source.field_table().get(usize::from(count))
            {
                // An array that may not be null is left out by having no elements.
                // SAFETY: the count is a number at this offset in the copy.
                unsafe { copy.add(count.offset.into()).write_bytes(0, count.element.size()) };
            }
            // SAFETY: the field lies at this offset in the copy, with the shape that the tables give.
            unsafe {
                let place = copy.add(field.offset.into());
                match field.shape {
                    Shape::Inline | Shape::Fixed(_) => self.deepen(source.read(&field), place),
                    _ => {
                        place.cast::<*const u8>().write(self.pointee(source, &field, place.cast::<*const u8>().read()))
                    }
                }
            }
        }
        if C::FROM_PROGRAM && rules::strided_array(source.element).is_some() {
            // SAFETY: the copy is a valid struct in the arena. Its array is now tightly packed.
            unsafe {
                let copy = Value::single(source.element, copy);
                let size = rules::strided_array(source.element).map_or(0, |name| copy.get(name).element.size());
                copy.get(f::stride).start.cast_mut().cast::<u32>().write(size as u32);
            }
        }
    }

    /// Turns a shallow copy of some elements into a deep one.
    ///
    /// # Safety
    /// `copy` is a shallow copy of `source`, in the arena.
    unsafe fn deepen(&mut self, source: Value, copy: *mut u8) {
        if !Self::needs_work(source.element) {
            return;
        }
        for (index, item) in source.iter().enumerate() {
            // SAFETY: the copy has the same elements as the source.
            unsafe {
                let place = copy.add(index * source.element.size());
                match source.element {
                    Type::Opaque => place.cast::<u64>().write(0),
                    Type::Handle(_) if item.handle() == 0 => {}
                    Type::Handle(kind) => place.cast::<u64>().write(self.context.map(kind, item.handle())),
                    _ => self.deepen_record(item, place),
                }
            }
        }
    }

    /// Copies what a pointer of `owner` points to.
    ///
    /// # Safety
    /// `pointer` is the value of that field.
    unsafe fn pointee(&mut self, owner: Value, field: &Field, pointer: *const u8) -> *const u8 {
        if pointer.is_null() || C::FROM_PROGRAM && rules::is_ignored(owner, field.name, self.pipeline, self.context) {
            return std::ptr::null();
        }
        // SAFETY: a pointer that the spec does not ignore is valid for as many elements as it or the rules say.
        unsafe {
            match field.shape {
                Shape::Pointer(Length::Ruled) => {
                    let count =
                        if C::FROM_PROGRAM { self.context.host_copy_size(owner) } else { owner.read(field).len() };
                    self.counted(field.element, pointer, count)
                }
                Shape::Pointers(_) => self.pointers(owner, field),
                _ if C::FROM_PROGRAM && rules::strided_array(owner.element) == Some(field.name) => {
                    self.strided(owner.read(field), owner.get(f::stride).u32() as usize)
                }
                _ => self.elements(owner.read(field), field.is_output),
            }
        }
    }

    #[inline]
    fn elements(&mut self, source: Value, is_output: bool) -> *const u8 {
        if source.is_empty() {
            return std::ptr::null();
        }
        let size = source.len() * source.element.size();
        let copy = self.arena.allocate(size);
        // SAFETY: the source has this many bytes, and the copy has room for them.
        unsafe {
            copy.copy_from_nonoverlapping(source.start, size);
            if !is_output || source.element.has_pointers() {
                self.deepen(source, copy);
            }
        }
        copy
    }

    /// # Safety
    /// `start` is null or points to `count` elements.
    unsafe fn counted(&mut self, element: Type, start: *const u8, count: usize) -> *const u8 {
        if start.is_null() {
            return start;
        }
        let copy = self.arena.allocate_counted(count, element.size());
        // SAFETY: the copy has room for the elements, which the caller vouches for.
        unsafe {
            copy.copy_from_nonoverlapping(start, count * element.size());
            self.deepen(Value::new(element, crate::value::Form::Array, start, count), copy);
        }
        copy
    }

    /// # Safety
    /// The field is a valid array of pointers.
    unsafe fn pointers(&mut self, owner: Value, field: &Field) -> *const u8 {
        let source = owner.read(field);
        let copy = self.arena.allocate(source.len() * 8).cast::<*const u8>();
        for index in 0..source.len() {
            // SAFETY: both arrays have this many pointers, and the rules give the length behind each.
            unsafe {
                let item = if field.element == Type::Char {
                    self.elements(source.at(index), false)
                } else {
                    let count =
                        if C::FROM_PROGRAM { rules::inner_length(owner, index) } else { source.at(index).len() };
                    self.counted(field.element, source.as_ptr::<*const u8>().add(index).read(), count)
                };
                copy.add(index).write(item);
            }
        }
        copy.cast()
    }

    /// # Safety
    /// The source's elements lie `stride` bytes apart, and hold neither pointers nor handles.
    unsafe fn strided(&mut self, source: Value, stride: usize) -> *const u8 {
        let size = source.element.size();
        let copy = self.arena.allocate(source.len() * size);
        for index in 0..source.len() {
            // SAFETY: passed on to the caller.
            unsafe { copy.add(index * size).copy_from_nonoverlapping(source.start.add(index * stride), size) };
        }
        copy
    }
}
