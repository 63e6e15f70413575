use super::is_raw;
use crate::tables::{Record, Shape, Type};
use crate::{Call, Command, Entry, Struct, Value, f};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Turns calls into bytes that [`crate::decode`] reads. The calls come from a [`crate::Calls`].
pub fn encode<'a>(calls: impl IntoIterator<Item = Call<'a>>) -> Vec<u8> {
    let mut body = Encoder::default();
    let mut kinds: Vec<(Entry, Command)> = Vec::new();
    let mut positions = FxHashMap::default();
    let mut count = 0;
    for call in calls {
        let kind = (call.entry(), call.command());
        let position = *positions.entry(kind).or_insert_with(|| {
            kinds.push(kind);
            kinds.len() - 1
        });
        body.number(position as u64);
        body.elements(call.arguments());
        count += 1;
    }

    let mut file = Encoder::default();
    file.number(kinds.len() as u64);
    for (entry, command) in kinds {
        file.text(entry.name());
        file.declare(command.record());
    }
    file.number(body.structs.len() as u64);
    body.structs.iter().for_each(|name| file.declare(name.record()));
    file.number(count);
    file.bytes.append(&mut body.bytes);
    file.bytes
}

#[derive(Default)]
struct Encoder {
    bytes: Vec<u8>,
    structs: BTreeSet<Struct>,
}

impl Encoder {
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes.extend(text.as_bytes());
    }

    fn declare(&mut self, record: &Record) {
        self.text(record.name);
        self.text(&record.fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(","));
    }

    fn elements(&mut self, value: Value) {
        if value.is_empty() || value.element == Type::Opaque {
            return;
        }
        if is_raw(value.element) {
            // SAFETY: the value has this many bytes.
            return self
                .bytes
                .extend(unsafe { std::slice::from_raw_parts(value.start, value.len() * value.element.size()) });
        }
        self.structs.extend(value.struct_name());
        for item in value.iter() {
            match value.element.record() {
                Some(_) => self.record(item),
                None => self.number(item.u64()),
            }
        }
    }

    /// What a pointer points to, after its length plus one, or zero if it is null.
    fn pointee(&mut self, value: Value) {
        self.number(if value.is_null() { 0 } else { value.len() as u64 + 1 });
        self.elements(value);
    }

    fn record(&mut self, owner: Value) {
        // A selector may follow its union, so unions come last.
        let is_union = |shape| matches!(shape, Shape::Selected(_));
        let fields = |unions| owner.field_table().iter().filter(move |field| is_union(field.shape) == unions);
        for field in fields(false).chain(fields(true)).filter_map(|field| owner.settle(field)) {
            let value = owner.read(&field);
            match field.shape {
                Shape::Inline | Shape::Fixed(_) | Shape::Selected(_) => self.elements(value),
                Shape::Pointer(_) => self.pointee(value),
                Shape::Pointers(_) => {
                    self.number(if value.is_null() { 0 } else { value.len() as u64 + 1 });
                    value.iter().for_each(|item| self.pointee(item));
                }
                Shape::Next => {
                    self.number(if value.is_null() { 0 } else { value.get(f::sType).u64() + 1 });
                    self.elements(value);
                }
            }
        }
    }
}
