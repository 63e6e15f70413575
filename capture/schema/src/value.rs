//! Safe reading of C data through the tables.

use crate::tables::{Field, Length, Shape, Type};
use crate::{Handle, Name, Struct, f};
use std::ffi::CStr;
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Single,
    Array,
    /// An array of pointers.
    Pointers,
}

/// A number, handle, string, struct or array within a call.
///
/// Nothing here fails: a null pointer or a field that a struct lacks gives [`Value::NULL`], which reads as zero
/// and as empty. An array reads as its first element wherever a single value is wanted.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(crate) element: Type,
    pub(crate) form: Form,
    pub(crate) start: *const u8,
    pub(crate) count: usize,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: a value is a shared borrow of plain data.
unsafe impl Send for Value<'_> {}
// SAFETY: as above.
unsafe impl Sync for Value<'_> {}

impl<'a> Value<'a> {
    pub const NULL: Self =
        Self { element: Type::Opaque, form: Form::Single, start: std::ptr::null(), count: 0, borrow: PhantomData };

    /// # Safety
    /// `start` is null or points to `count` valid elements, or pointers to elements, that outlive `'a`.
    #[inline]
    pub(crate) unsafe fn new(element: Type, form: Form, start: *const u8, count: usize) -> Self {
        if start.is_null() { Self::NULL } else { Self { element, form, start, count, borrow: PhantomData } }
    }

    /// # Safety
    /// As for [`Self::new`], with one element.
    #[inline]
    pub(crate) unsafe fn single(element: Type, start: *const u8) -> Self {
        // SAFETY: passed on to the caller.
        unsafe { Self::new(element, Form::Single, start, 1) }
    }

    /// Views a struct in C layout, such as one of ash's.
    ///
    /// # Safety
    /// `T` is that struct, and all that is read through its pointers is valid.
    pub unsafe fn from_struct<T>(name: Struct, value: &'a T) -> Self {
        assert_eq!(size_of::<T>(), name.size(), "not a {name:?}");
        // SAFETY: passed on to the caller.
        unsafe { Self::single(Type::Struct(name), std::ptr::from_ref(value).cast()) }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.start.is_null()
    }

    /// The value, unless it is null.
    pub fn present(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    /// The value, or `other` if it is null.
    pub fn or(self, other: Self) -> Self {
        self.present().unwrap_or(other)
    }

    /// How many elements it has: one, unless it is an array or null.
    #[inline]
    pub fn len(self) -> usize {
        self.count
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn at(self, index: usize) -> Self {
        if index >= self.count {
            return Self::NULL;
        }
        // SAFETY: the index is within the array, whose pointers are null or lead to elements of their own.
        unsafe {
            match self.form {
                Form::Single => self,
                Form::Array => Self::single(self.element, self.start.add(index * self.element.size())),
                Form::Pointers => {
                    let length = if self.element == Type::Char { Length::Text } else { Length::Ruled };
                    self.behind(self.element, self.start.cast::<*const u8>().add(index).read(), length)
                }
            }
        }
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<'a> {
        (0..self.count).map(move |index| self.at(index))
    }

    /// The address of the first element, if there is one in line.
    #[inline]
    fn first(self) -> Option<*const u8> {
        (self.count > 0 && self.form != Form::Pointers).then_some(self.start)
    }

    #[inline]
    pub(crate) fn field_table(self) -> &'static [Field] {
        self.first().and(self.element.record()).map_or(&[], |record| record.fields)
    }

    /// A field of a struct, or an argument of a call. A pointer gives what it points to, and a union with a
    /// selector gives the member that is selected.
    #[inline]
    pub fn get(self, name: Name) -> Self {
        self.field_table().iter().find(|field| field.name == name).map_or(Self::NULL, |field| self.read(field))
    }

    /// A struct's fields in order, with `sType` and `pNext`.
    pub fn fields(self) -> impl Iterator<Item = (Name, Self)> + use<'a> {
        self.field_table().iter().map(move |field| (field.name, self.read(field)))
    }

    /// Replaces a union with a selector by the member that is selected.
    #[inline]
    pub(crate) fn settle(self, field: &Field) -> Option<Field> {
        let (Shape::Selected(selector), Type::Struct(union)) = (field.shape, field.element) else {
            return Some(*field);
        };
        Some(Field { offset: field.offset, ..*union.selected(self.sibling(selector).u32())? })
    }

    fn sibling(self, position: u8) -> Self {
        self.read(&self.field_table()[usize::from(position)])
    }

    /// `field` is one of this struct's.
    pub(crate) fn read(self, field: &Field) -> Self {
        let Some(field) = self.settle(field) else { return Self::NULL };
        // SAFETY: the tables give the field's place and shape within this valid struct.
        unsafe {
            let place = self.start.add(field.offset.into());
            let pointer = || place.cast::<*const u8>().read();
            match field.shape {
                Shape::Inline => Self::single(field.element, place),
                Shape::Fixed(count) => Self::new(field.element, Form::Array, place, count.into()),
                Shape::Pointer(length) => self.behind(field.element, pointer(), length),
                Shape::Pointers(length) => Self::new(field.element, Form::Pointers, pointer(), self.stated(length)),
                Shape::Next => Self::first_known_link(pointer()),
                Shape::Selected(_) => Self::NULL,
            }
        }
    }

    /// The length that this struct's other fields state.
    #[inline]
    pub(crate) fn stated(self, length: Length) -> usize {
        let count = match length {
            Length::One | Length::Text | Length::Ruled => 1,
            Length::Constant(count) => count.into(),
            Length::Counted(position) => self.sibling(position).u64(),
            Length::WordsInBytes(position) => self.sibling(position).u64() / 4,
            Length::WordsForBits(position) => self.sibling(position).u64().div_ceil(32),
            Length::Within(position, name) => self.sibling(position).get(name).u64(),
        };
        count as usize
    }

    /// # Safety
    /// `pointer` is null or points to as many elements as `length` says.
    unsafe fn behind(self, element: Type, pointer: *const u8, length: Length) -> Self {
        // SAFETY: passed on to the caller.
        unsafe {
            let count = match length {
                _ if pointer.is_null() => return Self::NULL,
                Length::One => return Self::single(element, pointer),
                Length::Text => CStr::from_ptr(pointer.cast()).count_bytes() + 1,
                Length::Ruled => pointer.cast::<usize>().sub(1).read(),
                _ => self.stated(length),
            };
            Self::new(element, Form::Array, pointer, count)
        }
    }

    /// # Safety
    /// `link` is null or begins a valid chain.
    pub(crate) unsafe fn first_known_link(mut link: *const u8) -> Self {
        while !link.is_null() {
            // SAFETY: every link begins with `sType`, then `pNext` at offset eight.
            unsafe {
                match Struct::from_structure_type(link.cast::<u32>().read()) {
                    Some(name) => return Self::single(Type::Struct(name), link),
                    None => link = link.cast::<*const u8>().add(1).read(),
                }
            }
        }
        Self::NULL
    }

    /// The structs in its `pNext` chain.
    pub fn chain(self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(self.get(f::pNext).present(), |link| link.get(f::pNext).present())
    }

    /// A struct from its `pNext` chain.
    pub fn next(self, name: Struct) -> Self {
        self.chain().find(|link| link.element == Type::Struct(name)).unwrap_or(Self::NULL)
    }

    /// Which struct it is, or holds.
    pub fn struct_name(self) -> Option<Struct> {
        if let Type::Struct(name) = self.element { Some(name) } else { None }
    }

    /// Which kind of handle it is, or holds.
    pub fn handle_kind(self) -> Option<Handle> {
        if let Type::Handle(kind) = self.element { Some(kind) } else { None }
    }

    /// The bits of any number, enum or handle.
    #[inline]
    pub fn u64(self) -> u64 {
        let Some(start) = self.first().filter(|_| self.element.record().is_none()) else { return 0 };
        // SAFETY: the element is a scalar of this size. Bytes that a program passed may be unaligned.
        unsafe {
            match self.element.size() {
                1 => start.read().into(),
                2 => start.cast::<u16>().read_unaligned().into(),
                4 => start.cast::<u32>().read_unaligned().into(),
                _ => start.cast::<u64>().read_unaligned(),
            }
        }
    }

    #[inline]
    pub fn u32(self) -> u32 {
        self.u64() as u32
    }

    pub fn i32(self) -> i32 {
        self.u64() as i32
    }

    pub fn f32(self) -> f32 {
        f32::from_bits(self.u32())
    }

    pub fn bool(self) -> bool {
        self.u64() != 0
    }

    /// A handle: an id in a capture, the driver's own value in a program.
    #[inline]
    pub fn handle(self) -> u64 {
        self.u64()
    }

    /// Whether any of these flags is set.
    pub fn has(self, flags: u64) -> bool {
        self.u64() & flags != 0
    }

    /// The bytes of a number, or of an array of numbers.
    pub fn bytes(self) -> &'a [u8] {
        match self.first().filter(|_| self.element.record().is_none()) {
            // SAFETY: these are `count` scalars, which have no padding.
            Some(start) => unsafe { std::slice::from_raw_parts(start, self.count * self.element.size()) },
            None => &[],
        }
    }

    /// A string, with what is not UTF-8 replaced.
    pub fn str(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.bytes().split(|byte| *byte == 0).next().unwrap_or_default())
    }

    /// The address of its elements, to hand to Vulkan.
    pub fn as_ptr<T>(self) -> *const T {
        self.start.cast()
    }

    /// Its elements as C structs, such as ash's.
    ///
    /// # Safety
    /// `T` has the elements' layout.
    ///
    /// # Panics
    /// If its size differs.
    pub unsafe fn as_slice<T>(self) -> &'a [T] {
        let Some(start) = self.first() else { return &[] };
        assert_eq!(size_of::<T>(), self.element.size(), "not a {:?}", self.element);
        // SAFETY: there are `count` elements; the caller vouches for their type.
        unsafe { std::slice::from_raw_parts(start.cast(), self.count) }
    }

    /// Calls `visit` with each handle within it that is neither null nor an output.
    pub fn visit_handles(self, visit: &mut impl FnMut(Handle, u64)) {
        if !self.element.has_handles() {
            return;
        }
        for item in self.iter() {
            if self.form == Form::Pointers {
                item.visit_handles(visit);
            } else if let Type::Handle(kind) = item.element {
                if item.handle() != 0 {
                    visit(kind, item.handle());
                }
            } else {
                let fields = item.field_table().iter().filter(|field| !field.is_output);
                for field in fields.filter(|field| field.shape == Shape::Next || field.element.has_handles()) {
                    item.read(field).visit_handles(visit);
                }
            }
        }
    }
}
