//! The shapes of the generated tables.

use crate::generated::{enums::ENUMS, extensions::EXTENSIONS, handles::OBJECT_TYPES, structs};
use crate::{Command, Handle, Name, Struct};

/// The type of one element of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// What a `void` pointer with a length points to.
    Byte,
    Char,
    U8,
    U16,
    U32,
    U64,
    I32,
    I64,
    F32,
    F64,
    Bool,
    Address,
    /// A pointer that means nothing outside the program, such as a callback. Copies hold null.
    Opaque,
    /// An enum or a set of flags, by its position in `ENUMS`.
    Enum(u16),
    Handle(Handle),
    Struct(Struct),
    Arguments(Command),
}

impl Type {
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Byte | Self::Char | Self::U8 => 1,
            Self::U16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::Bool => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Address | Self::Opaque | Self::Handle(_) => 8,
            Self::Enum(index) => ENUMS[index as usize].size as usize,
            Self::Struct(name) => name.record().size as usize,
            Self::Arguments(command) => command.record().size as usize,
        }
    }

    #[inline]
    pub const fn record(self) -> Option<&'static Record> {
        match self {
            Self::Struct(name) => Some(name.record()),
            Self::Arguments(command) => Some(command.record()),
            _ => None,
        }
    }

    #[inline]
    pub const fn has_pointers(self) -> bool {
        matches!(self, Self::Opaque) || matches!(self.record(), Some(record) if record.has_pointers)
    }

    #[inline]
    pub fn has_handles(self) -> bool {
        matches!(self, Self::Handle(_)) || self.record().is_some_and(|record| record.has_handles)
    }
}

/// How a field holds its elements. A `u8` is the position of a sibling field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Inline,
    Fixed(u16),
    Pointer(Length),
    /// A pointer to pointers, each to a string or to an array of [`Length::Ruled`].
    Pointers(Length),
    /// `pNext`.
    Next,
    /// A union whose member a sibling picks.
    Selected(u8),
}

/// How many elements a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    One,
    /// Up to a zero byte.
    Text,
    Constant(u8),
    Counted(u8),
    WordsInBytes(u8),
    WordsForBits(u8),
    /// A field of the struct that a sibling points to.
    Within(u8, Name),
    /// `rules` works it out when copying from the program. A copy keeps it in the eight bytes before its elements.
    Ruled,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub name: Name,
    pub element: Type,
    pub offset: u16,
    pub shape: Shape,
    /// A pointer that vk.xml says is never null, unless its length is zero.
    pub is_required: bool,
    /// An argument that the call fills in.
    pub is_output: bool,
}

impl Field {
    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub const fn output(self) -> Self {
        Self { is_output: true, ..self }
    }
}

pub(crate) const fn field(name: Name, element: Type, offset: u16, shape: Shape) -> Field {
    Field { name, element, offset, shape, is_required: false, is_output: false }
}

/// A struct, a union, or a command's arguments.
#[derive(Debug)]
pub(crate) struct Record {
    pub name: &'static str,
    pub size: u16,
    pub has_pointers: bool,
    pub has_handles: bool,
    pub is_union: bool,
    pub fields: &'static [Field],
}

impl Record {
    pub const fn union(self) -> Self {
        Self { is_union: true, ..self }
    }
}

pub(crate) const fn record(
    name: &'static str,
    size: u16,
    has_pointers: bool,
    has_handles: bool,
    fields: &'static [Field],
) -> Record {
    Record { name, size, has_pointers, has_handles, is_union: false, fields }
}

impl Struct {
    #[inline]
    pub(crate) const fn record(self) -> &'static Record {
        &structs::STRUCTS[self as usize]
    }

    pub fn size(self) -> usize {
        self.record().size.into()
    }

    pub fn offset_of(self, name: Name) -> Option<usize> {
        self.record().fields.iter().find(|field| field.name == name).map(|field| field.offset.into())
    }

    pub fn from_structure_type(value: u32) -> Option<Self> {
        let table = &structs::BY_STRUCTURE_TYPE;
        table.binary_search_by_key(&value, |(value, _)| *value).ok().map(|index| table[index].1)
    }

    /// The member of this union that a selector's value picks.
    pub(crate) fn selected(self, selector: u32) -> Option<&'static Field> {
        let (_, _, member) =
            structs::SELECTIONS.iter().find(|(union, value, _)| (*union, *value) == (self, selector))?;
        self.record().fields.get(usize::from(*member))
    }
}

impl Handle {
    /// Its `VkObjectType`.
    pub fn object_type(self) -> u32 {
        OBJECT_TYPES[self as usize]
    }

    pub fn from_object_type(value: u32) -> Option<Self> {
        OBJECT_TYPES.iter().position(|other| *other == value).map(|index| Self::ALL[index])
    }
}

// Files hold the `VkObjectType`, which a newer vk.xml does not renumber.
impl serde::Serialize for Handle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(self.object_type())
    }
}

impl<'de> serde::Deserialize<'de> for Handle {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = u32::deserialize(deserializer)?;
        Self::from_object_type(value).ok_or_else(|| serde::de::Error::custom("unknown object type"))
    }
}

/// An enum, or the bits of a set of flags.
#[derive(Debug)]
pub struct Enumeration {
    pub name: &'static str,
    pub(crate) size: u8,
    pub is_flags: bool,
    pub values: &'static [(u64, &'static str)],
}

impl Enumeration {
    /// Finds one such as `VkImageLayout` or `VkImageUsageFlagBits`.
    pub fn named(name: &str) -> Option<&'static Self> {
        ENUMS.binary_search_by_key(&name, |enumeration| enumeration.name).ok().map(|index| &ENUMS[index])
    }

    pub fn name_of(&self, value: u64) -> Option<&'static str> {
        self.values.iter().find(|(other, _)| *other == value).map(|(_, name)| *name)
    }

    /// The value's name, or its flags' names joined by ` | `. What has no name shows as a number.
    pub fn text(&self, value: u64) -> String {
        if let Some(name) = self.name_of(value) {
            return name.into();
        }
        if !self.is_flags || value == 0 {
            return (value as i32).to_string();
        }
        let bits = (0..64).map(|bit| 1 << bit).filter(|bit| value & bit != 0);
        let names = bits.map(|bit| self.name_of(bit).map_or_else(|| format!("{bit:#x}"), str::to_owned));
        names.collect::<Vec<_>>().join(" | ")
    }
}

pub(crate) const fn enumeration(
    name: &'static str,
    size: u8,
    is_flags: bool,
    values: &'static [(u64, &'static str)],
) -> Enumeration {
    Enumeration { name, size, is_flags, values }
}

#[derive(Debug)]
pub struct Extension {
    pub name: &'static str,
    pub is_device: bool,
    /// The version, such as `VK_VERSION_1_3`, or the extension that took it over.
    pub promoted_to: Option<&'static str>,
}

impl Extension {
    pub fn named(name: &str) -> Option<&'static Self> {
        EXTENSIONS.binary_search_by_key(&name, |extension| extension.name).ok().map(|index| &EXTENSIONS[index])
    }
}

pub(crate) const fn extension(name: &'static str, is_device: bool, promoted_to: Option<&'static str>) -> Extension {
    Extension { name, is_device, promoted_to }
}
