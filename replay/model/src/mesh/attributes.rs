//! A vertex's attributes, as the vertex shader is given them.

use super::read;
use crate::bound::BufferRange;
use crate::texel::{Decoder, format_name};
use crate::{BufferSource, Cursor};
use framelight_protocol::{Aspect, Color, Error, MeshColumn, NumberKind};
use framelight_schema::format::{Format, Numeric};
use framelight_schema::{Struct, Value, f};
use std::ops::RangeInclusive;

/// No device has more.
const MOST_ATTRIBUTES: usize = 128;

pub struct Attribute {
    pub column: MeshColumn,
    /// Whether the vertex shader declares it.
    pub is_read: bool,
    /// For one that steps by instance, how many instances share an element; 0 is all.
    pub divisor: Option<u32>,
    buffer: Option<BufferRange>,
    offset: u64,
    stride: u64,
    size: usize,
    /// None where the bytes are the values.
    decoder: Option<Decoder>,
}

/// Those of the draw that the cursor is at, by location.
pub fn attributes(cursor: &Cursor) -> Result<Vec<Attribute>, Error> {
    let input = cursor.fixed().vertex_input();
    let described = input.get(f::pVertexAttributeDescriptions).iter().take(MOST_ATTRIBUTES);
    let mut attributes = described.map(|it| Attribute::new(cursor, input, it)).collect::<Result<Vec<_>, _>>()?;
    attributes.sort_by_key(|attribute| attribute.column.location);
    Ok(attributes)
}

impl Attribute {
    fn new(cursor: &Cursor, input: Value, description: Value) -> Result<Self, Error> {
        let [location, number, format] = [f::location, f::binding, f::format].map(|it| description.get(it).u32());
        let of_binding = |list: Value<'_>, name| {
            let found = list.iter().find(|it| it.get(f::binding).u32() == number);
            found.and_then(|it| it.get(name).present()).map(Value::u32)
        };
        let bindings = input.get(f::pVertexBindingDescriptions);
        let divisors = input.next(Struct::VkPipelineVertexInputDivisorStateCreateInfo).get(f::pVertexBindingDivisors);
        let divisor = of_binding(bindings, f::divisor).or(of_binding(divisors, f::divisor)).unwrap_or(1);

        let variable = cursor.vertex_variable(location);
        let name = match variable.filter(|variable| !variable.name.is_empty()) {
            Some(it) if matches!(*it.ty, framelight_shader::Type::Vector { .. }) || it.ty.locations() == 1 => {
                it.name.clone()
            }
            Some(it) => format!("{}[{}]", it.name, location - it.location),
            None => format!("location_{location}"),
        };

        let unknown = || Error::Unsupported(format!("{name} has {}, which is no vertex format", format_name(format)));
        let layout = Format::of(format).ok_or_else(unknown)?;
        let first = layout.components.first().ok_or_else(unknown)?;
        let kind = match (first.numeric, first.bits == 64) {
            (Numeric::Uint, false) => NumberKind::U32,
            (Numeric::Uint, true) => NumberKind::U64,
            (Numeric::Sint, false) => NumberKind::I32,
            (Numeric::Sint, true) => NumberKind::I64,
            (_, false) => NumberKind::F32,
            (_, true) => NumberKind::F64,
        };
        let decoder = (first.bits < 32).then(|| Decoder::new(format, Aspect::Color).map_err(|_| unknown()));
        let channels = layout.components.iter().filter_map(|component| "RGBA".find(component.channel));
        let components = channels.max().ok_or_else(unknown)? + 1;
        Ok(Self {
            decoder: decoder.transpose()?,
            column: MeshColumn {
                name,
                format: format_name(format),
                location: Some(location),
                kind,
                components,
                offset: 0,
            },
            is_read: variable.is_some(),
            divisor: (of_binding(bindings, f::inputRate).unwrap_or(0) != 0).then_some(divisor),
            buffer: cursor.bound().vertex_buffers.get(number as usize).copied().flatten(),
            offset: description.get(f::offset).u64(),
            stride: cursor.dynamic_stride(number).unwrap_or(of_binding(bindings, f::stride).unwrap_or(0).into()),
            size: layout.block_size as usize,
        })
    }

    /// Which of the buffer's elements a vertex takes.
    pub fn element(&self, vertex: u32, instance: u32, first_instance: u32) -> u32 {
        match self.divisor {
            None => vertex,
            Some(divisor) => first_instance + instance.saturating_sub(first_instance).checked_div(divisor).unwrap_or(0),
        }
    }

    /// Reads these elements, as far as the buffer has them.
    pub fn fetcher(
        &self,
        cursor: &Cursor,
        elements: RangeInclusive<u32>,
        buffers: &mut dyn BufferSource,
    ) -> Result<Fetcher<'_>, Error> {
        let at = |element: u32| u64::from(element).saturating_mul(self.stride).saturating_add(self.offset);
        let wanted = at(*elements.start())..at(*elements.end()).saturating_add(self.size as u64);
        let bytes = self.buffer.map(|buffer| read(cursor, buffer, wanted, buffers)).transpose()?;
        Ok(Fetcher { attribute: self, first: *elements.start(), bytes: bytes.unwrap_or_default() })
    }
}

/// An attribute with some of its buffer.
pub struct Fetcher<'a> {
    attribute: &'a Attribute,
    first: u32,
    bytes: Vec<u8>,
}

impl Fetcher<'_> {
    /// Fills `value`, which has the size of the attribute's column. False for an element outside the buffer.
    pub fn fetch(&self, element: u32, value: &mut [u8]) -> bool {
        let Attribute { stride, size, decoder, .. } = self.attribute;
        let start = u64::from(element.wrapping_sub(self.first)).saturating_mul(*stride) as usize;
        let Some(stored) = self.bytes.get(start..start.saturating_add(*size)) else { return false };
        let words = match decoder.as_ref().and_then(|decoder| decoder.decode(stored)) {
            Some(Color::Float(channels)) => channels.map(f32::to_bits),
            Some(Color::Sint(channels)) => channels.map(i32::cast_unsigned),
            Some(Color::Uint(channels)) => channels,
            None => return stored.get(..value.len()).map(|stored| value.copy_from_slice(stored)).is_some(),
        };
        value.copy_from_slice(&bytemuck::bytes_of(&words)[..value.len()]);
        true
    }
}
