//! Postcard stores no names, so a field that is added, moved or dropped would silently misread every older file. This
//! writes down what each section's types ask of a reader, and holds that to `layout.txt` of the current version.

use framelight_hostile::{FORMAT_VERSION, seeds};
use framelight_state::{crash, gl, saved, stacks};
use serde::de::value::{Error, U32Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};
use std::collections::{BTreeSet, HashMap};

/// More than the variants of any enum, times those of the enums round it.
const PASSES: usize = 200;

#[test]
fn the_sections_types_are_those_of_the_current_format_version() {
    let layout = [
        layout_of::<saved::Summary>(saved::SUMMARY_SECTION),
        layout_of::<saved::Manifest>(saved::MANIFEST_SECTION),
        layout_of::<Vec<saved::Note>>(saved::NOTES_SECTION),
        layout_of::<stacks::Stacks>(stacks::STACKS_SECTION),
        layout_of::<stacks::Names>(stacks::NAMES_SECTION),
        layout_of::<gl::Gl>(gl::GL_SECTION),
        layout_of::<crash::Crash>(crash::CRASH_SECTION),
        layout_of::<framelight_protocol::Bookmarks>("bookmarks"),
    ]
    .join("\n");
    let kept = seeds::folder_of_version(FORMAT_VERSION).join("layout.txt");
    let new = concat!(env!("CARGO_TARGET_TMPDIR"), "/layout.txt");
    std::fs::write(new, &layout).unwrap();
    assert!(
        std::fs::read_to_string(&kept).is_ok_and(|kept| kept == layout),
        "{new} differs from {kept:?}. Unless only names have changed, see \"Changing the format\" in docs/file-format.md"
    );
}

fn layout_of<T: DeserializeOwned>(section: &str) -> String {
    let mut tracer = Tracer::default();
    for _ in 0..PASSES {
        tracer.text.clear();
        T::deserialize(&mut tracer).unwrap();
    }
    format!("{section}: {}\n{}", tracer.text, String::from_iter(tracer.lines))
}

/// Gives one element of each list, and each enum's variants in turn.
#[derive(Default)]
struct Tracer {
    text: String,
    /// One for each struct and each variant.
    lines: BTreeSet<String>,
    turns: HashMap<&'static str, usize>,
}

impl Tracer {
    fn between<T>(&mut self, [open, close]: [&str; 2], read: impl FnOnce(&mut Self) -> T) -> T {
        self.text += open;
        let value = read(self);
        self.text += close;
        value
    }

    /// Gives what is read a line of its own, and leaves only its name here.
    fn named<T>(&mut self, name: &str, head: String, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.text, head);
        let value = read(self);
        let line = std::mem::replace(&mut self.text, outer + name);
        self.lines.insert(format!("  {line}\n"));
        value
    }

    fn parts<'a>(&'a mut self, names: Names, count: usize) -> Parts<'a> {
        Parts { tracer: self, names, indices: 0..count }
    }
}

type Names = &'static [&'static str];

macro_rules! leaves {
    ($($method:ident $visit:ident($value:expr))*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.text += stringify!($method).trim_start_matches("deserialize_");
            visitor.$visit($value)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for &mut Tracer {
    type Error = Error;

    leaves! {
        deserialize_bool visit_bool(true) deserialize_string visit_str("") deserialize_u8 visit_u8(1)
        deserialize_u32 visit_u32(1) deserialize_u64 visit_u64(1) deserialize_i32 visit_i32(1)
        deserialize_i64 visit_i64(1) deserialize_i128 visit_i128(1) deserialize_f32 visit_f32(1.0)
        deserialize_f64 visit_f64(1.0)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 u16 u128 char str bytes byte_buf unit unit_struct tuple_struct identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom("this test does not know that kind of type yet"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.between(["Option<", ">"], |this| visitor.visit_some(this))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.between(["[", "]"], |this| visitor.visit_seq(this.parts(&[], 1)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let map = |this: &mut Tracer| visitor.visit_map(this.parts(&[], 2));
        self.between(["[(", ")]"], map)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        self.between(["(", ")"], |this| visitor.visit_seq(this.parts(&[], count)))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, fields: Names, visitor: V) -> Result<V::Value, Error> {
        match name {
            // It is generic, so its name does not say what it holds.
            "Range" => self.deserialize_tuple(2, visitor),
            _ => self.named(name, name.into(), |this| de::VariantAccess::struct_variant(this, fields, visitor)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, name: &'static str, all: Names, visitor: V) -> Result<V::Value, Error> {
        let index = *self.turns.entry(name).and_modify(|turn| *turn += 1).or_default() % all.len();
        self.named(name, format!("{name} {index:2} {}", all[index]), |this| visitor.visit_enum(Variant(this, index)))
    }
}

struct Parts<'a> {
    tracer: &'a mut Tracer,
    names: Names,
    indices: std::ops::Range<usize>,
}

impl<'de> de::SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(index) = self.indices.next() else { return Ok(None) };
        self.tracer.text += if index == 0 { "" } else { ", " };
        self.tracer.text.extend(self.names.get(index).map(|name| format!("{name}: ")));
        seed.deserialize(&mut *self.tracer).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.next_key_seed(seed).map(Option::unwrap)
    }
}

struct Variant<'a>(&'a mut Tracer, usize);

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = &'a mut Tracer;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), Error> {
        Ok((seed.deserialize(U32Deserializer::new(self.1 as u32))?, self.0))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Tracer {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.between(["(", ")"], |this| seed.deserialize(this))
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        de::Deserializer::deserialize_tuple(self, count, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Error> {
        self.between([" { ", " }"], |this| visitor.visit_seq(this.parts(fields, fields.len())))
    }
}
