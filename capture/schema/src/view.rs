//! What a value is, for display.

use crate::generated::enums::ENUMS;
use crate::tables::Type;
use crate::value::Form;
use crate::{Enumeration, Handle, Value};
use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Debug)]
pub enum View<'a> {
    /// A null pointer, or one that was not recorded.
    Null,
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Bool(bool),
    Address(u64),
    /// An enum or flags; see [`Enumeration::text`].
    Enum(&'static Enumeration, u64),
    Handle(Handle, u64),
    Text(Cow<'a, str>),
    Bytes(&'a [u8]),
    /// See [`Value::iter`].
    Array,
    /// A struct, a union or a call's arguments, by name; see [`Value::fields`].
    Struct(&'static str),
}

impl<'a> Value<'a> {
    pub fn view(self) -> View<'a> {
        match (self.form, self.element) {
            (Form::Array, Type::Char) => View::Text(self.str()),
            (Form::Array, Type::Byte | Type::U8) => View::Bytes(self.bytes()),
            (Form::Array | Form::Pointers, _) => View::Array,
            (_, Type::Opaque) => View::Null,
            (_, Type::Byte | Type::Char | Type::U8 | Type::U16 | Type::U32 | Type::U64) => View::Unsigned(self.u64()),
            (_, Type::I32) => View::Signed(self.i32().into()),
            (_, Type::I64) => View::Signed(self.u64() as i64),
            (_, Type::F32) => View::Float(self.f32().into()),
            (_, Type::F64) => View::Float(f64::from_bits(self.u64())),
            (_, Type::Bool) => View::Bool(self.bool()),
            (_, Type::Address) => View::Address(self.u64()),
            (_, Type::Enum(index)) => View::Enum(&ENUMS[usize::from(index)], self.u64()),
            (_, Type::Handle(kind)) => View::Handle(kind, self.handle()),
            (_, Type::Struct(name)) => View::Struct(name.record().name),
            (_, Type::Arguments(command)) => View::Struct(command.record().name),
        }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.view() {
            View::Null => formatter.write_str("null"),
            View::Unsigned(number) => number.fmt(formatter),
            View::Signed(number) => number.fmt(formatter),
            View::Float(number) => (number as f32).fmt(formatter),
            View::Bool(flag) => flag.fmt(formatter),
            View::Address(address) => write!(formatter, "{address:#x}"),
            View::Enum(enumeration, value) => formatter.write_str(&enumeration.text(value)),
            View::Handle(kind, handle) => write!(formatter, "{kind:?} {handle}"),
            View::Text(text) => text.fmt(formatter),
            View::Bytes(bytes) => bytes.fmt(formatter),
            View::Array => formatter.debug_list().entries(self.iter()).finish(),
            View::Struct(_) => formatter.debug_map().entries(self.fields()).finish(),
        }
    }
}
