//! A call's arguments as the inspector's tree.

use super::text::geometry;
use crate::Capture;
use framelight_protocol::{Field, Value};
use framelight_schema::{self as schema, Enumeration, Handle, View, f};
use framelight_state::saved::Id;
use rustc_hash::FxHashSet;

const MAX_ELEMENTS: usize = 4096;
const MAX_BYTES: usize = 4096;

impl Capture {
    /// The fields of a struct. Its chain becomes one list, and `sType` is left to the struct's name.
    pub(crate) fn fields(&self, value: schema::Value<'_>) -> Vec<Field> {
        let mut fields = self.own_fields(value);
        let chain: Vec<_> =
            value.chain().map(|link| Value::structure(type_name(link), self.own_fields(link))).collect();
        fields.extend((!chain.is_empty()).then(|| Field::new("pNext", chain)));
        fields
    }

    fn own_fields(&self, value: schema::Value<'_>) -> Vec<Field> {
        let fields = value.fields().filter(|(name, _)| !matches!(*name, f::sType | f::pNext));
        let field = |(name, value): (f, schema::Value<'_>)| {
            Field::new(
                name.as_str(),
                if name == f::pCode { bytes(value.bytes(), value.bytes().len() as u64) } else { self.value(value) },
            )
        };
        fields.map(field).collect()
    }

    pub(crate) fn value(&self, value: schema::Value<'_>) -> Value {
        match value.view() {
            View::Null => Value::Null,
            View::Unsigned(number) => Value::Uint(number),
            View::Signed(number) => Value::Int(number),
            View::Float(number) if value.bytes().len() == 8 => Value::Double(number),
            View::Float(number) => Value::Float(number as f32),
            View::Bool(flag) => Value::Bool(flag),
            View::Address(address) => Value::Text(format!("{address:#x}")),
            View::Enum(enumeration, number) => enum_value(enumeration, number),
            View::Handle(kind, id) => self.handle(kind, id),
            View::Text(text) => Value::Text(text.into_owned()),
            View::Bytes(all) => bytes(all, all.len() as u64),
            View::Array => {
                let mut items: Vec<_> = value.iter().take(MAX_ELEMENTS).map(|item| self.value(item)).collect();
                let rest = value.len() - items.len();
                items.extend((rest > 0).then(|| Value::Missing(format!("{rest} more"))));
                Value::Array(items)
            }
            View::Struct(name) => Value::structure(geometry(value).unwrap_or_else(|| name.into()), self.fields(value)),
        }
    }

    pub(crate) fn handle(&self, kind: Handle, id: Id) -> Value {
        if id == 0 { Value::Null } else { self.link(kind, id).into() }
    }
}

fn type_name(value: schema::Value<'_>) -> &'static str {
    if let View::Struct(name) = value.view() { name } else { "" }
}

/// `start` begins an array that is `length` long.
pub(crate) fn bytes(start: &[u8], length: u64) -> Value {
    Value::Bytes { start: start[..start.len().min(MAX_BYTES)].to_vec().into(), length }
}

fn enum_value(enumeration: &Enumeration, number: u64) -> Value {
    match enumeration.name_of(number) {
        None if enumeration.is_flags && number == 0 => Value::Flags(Vec::new()),
        _ if enumeration.is_flags => Value::Flags(enumeration.text(number).split(" | ").map(String::from).collect()),
        _ => Value::Enum(enumeration.text(number)),
    }
}

/// A number as a value of an enum such as `VkImageLayout`.
pub(crate) fn named(enumeration: &str, number: u32) -> Value {
    Enumeration::named(enumeration).map_or(Value::from(number), |enumeration| enum_value(enumeration, number.into()))
}

/// Numbers the names that repeat, as JSON would lose all but one of them.
pub(crate) fn with_unique_names(mut fields: Vec<Field>) -> Vec<Field> {
    let mut seen = FxHashSet::default();
    for (index, field) in fields.iter_mut().enumerate() {
        if !seen.insert(field.name.clone()) {
            field.name = format!("{} ({index})", field.name);
        }
    }
    fields
}
