//! Reads postcard within a budget of memory. One byte of a list can stand for an element of a hundred.

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess};
use serde::de::{VariantAccess, Visitor};
use std::cell::Cell;
use std::fmt;

pub(super) enum Failure {
    OverBudget,
    Malformed(postcard::Error),
}

pub(super) fn from_bytes<T: DeserializeOwned>(bytes: &[u8], budget: usize) -> Result<T, Failure> {
    let left = Cell::new(Some(budget));
    let mut postcard = postcard::Deserializer::from_bytes(bytes);
    let value = T::deserialize(Counting { inner: &mut postcard, left: &left, is_list: false });
    value.map_err(|error| if left.get().is_none() { Failure::OverBudget } else { Failure::Malformed(error) })
}

/// Stands round each of serde's parties, and passes everything on. Only a list or a map is charged for.
struct Counting<'a, T> {
    inner: T,
    left: &'a Cell<Option<usize>>,
    /// The elements that are to come go on the heap, and have not been charged for.
    is_list: bool,
}

impl<'a, T> Counting<'a, T> {
    fn round<U>(&self, inner: U) -> Counting<'a, U> {
        Counting { inner, left: self.left, is_list: false }
    }

    fn charge<E: de::Error>(&self, count: usize, size: usize) -> Result<(), E> {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(count.checked_mul(size)?)));
        self.left.get().map(drop).ok_or_else(|| E::custom("over the budget"))
    }
}

macro_rules! pass_on_requests {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            let is_list = stringify!($method) == "deserialize_seq";
            let visitor = Counting { is_list, ..self.round(visitor) };
            self.inner.$method($($argument,)* visitor)
        }
    )*};
}

macro_rules! pass_on_leaves {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$method(visitor)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Counting<'_, D> {
    type Error = D::Error;

    pass_on_requests! {
        deserialize_option() deserialize_seq() deserialize_map() deserialize_tuple(length: usize)
        deserialize_newtype_struct(name: &'static str) deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: Names) deserialize_enum(name: &'static str, variants: Names)
    }

    pass_on_leaves! {
        deserialize_any deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_i128 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64 deserialize_char deserialize_str deserialize_string deserialize_bytes
        deserialize_byte_buf deserialize_unit deserialize_identifier deserialize_ignored_any
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_unit_struct(name, visitor)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Counting<'_, V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.inner.expecting(formatter)
    }

    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        let deserializer = self.round(deserializer);
        self.inner.visit_some(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        let deserializer = self.round(deserializer);
        self.inner.visit_newtype_struct(deserializer)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        self.inner.visit_seq(Counting { inner, left: self.left, is_list: self.is_list })
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let access = self.round(access);
        self.inner.visit_map(access)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        let access = self.round(access);
        self.inner.visit_enum(access)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Counting<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        let deserializer = self.round(deserializer);
        self.inner.deserialize(deserializer)
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Counting<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        if std::mem::take(&mut self.is_list) {
            // Postcard gives no count if there are fewer bytes left than that.
            let count = self.inner.size_hint().ok_or_else(|| de::Error::custom("cut short"))?;
            self.charge(count, size_of::<S::Value>())?;
        }
        self.inner.next_element_seed(self.round(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Counting<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_key_seed(self.round(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        /// A key, and the slack in a tree's nodes.
        const ENTRY: usize = 32;
        self.charge(1, ENTRY + size_of::<S::Value>())?;
        self.inner.next_value_seed(self.round(seed))
    }
}

impl<'de, 'a, A: EnumAccess<'de>> EnumAccess<'de> for Counting<'a, A> {
    type Error = A::Error;
    type Variant = Counting<'a, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let (value, inner) = self.inner.variant_seed(seed)?;
        Ok((value, Counting { inner, left: self.left, is_list: false }))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Counting<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        let seed = self.round(seed);
        self.inner.newtype_variant_seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, A::Error> {
        let visitor = self.round(visitor);
        self.inner.tuple_variant(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, A::Error> {
        let visitor = self.round(visitor);
        self.inner.struct_variant(fields, visitor)
    }
}

#[test]
fn lists_are_charged_at_any_depth_and_nothing_else_is() {
    type Nested = (u64, Option<Result<Vec<Vec<Option<u64>>>, ()>>);
    let value: Nested = (7, Some(Ok(vec![vec![None; 10]; 3])));
    let (bytes, needed) = (postcard::to_stdvec(&value).unwrap(), 3 * 24 + 30 * 16);
    assert!(from_bytes::<Nested>(&bytes, needed).is_ok_and(|read| read == value));
    assert!(matches!(from_bytes::<Nested>(&bytes, needed - 1), Err(Failure::OverBudget)));
    assert!(matches!(from_bytes::<Nested>(&bytes[..9], needed), Err(Failure::Malformed(_))));
}
