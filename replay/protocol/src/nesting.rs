//! A limit on how deep a message nests. Serde recurses for each level, so a short one could overflow the stack.

use serde::de::{Deserialize, Deserializer, Error};
use std::cell::Cell;

/// Twice the deepest type that a shader may have.
const DEEPEST: u32 = 128;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Reads a field by which a type holds itself.
pub(crate) fn limited<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    let depth = DEPTH.get();
    if depth == DEEPEST {
        return Err(D::Error::custom("it is nested too deeply"));
    }
    DEPTH.set(depth + 1);
    let value = T::deserialize(deserializer);
    DEPTH.set(depth);
    value
}
