//! What a buffer's creation says.

use framelight_schema::{Struct, Value, f};

/// The usage flags of a `VkBufferCreateInfo`. Those in its chain replace its own.
pub fn usage(info: Value<'_>) -> Value<'_> {
    info.next(Struct::VkBufferUsageFlags2CreateInfo).or(info).get(f::usage)
}
