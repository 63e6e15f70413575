//! The buffers that feed a draw, and those that it streams to.

use super::Inspector;
use crate::access::is_indexed;
use crate::answer::values::{named, with_unique_names};
use crate::bound::{BufferRange, attribute_name};
use crate::texel::format_name;
use ash::vk;
use framelight_protocol::{Field, Value};
use framelight_schema::{self as schema, Command, Handle, f};

/// How many of an indirect draw's commands are listed.
const MAX_COMMANDS: u64 = 256;

impl Inspector<'_, '_> {
    pub(super) fn vertex_input(&self) -> Vec<Field> {
        let mut fields = Vec::new();
        if self.capture.event_call(self.cursor.event()).is_some_and(is_indexed) {
            let value = self.cursor.bound().index_buffer.map_or(self.unbound(), |indices| {
                let mut fields = self.buffer_range(indices.range);
                fields.push(Field::new("index_type", named("VkIndexType", indices.index_type)));
                Value::structure("", fields)
            });
            fields.push(Field::new("index_buffer", value));
        }
        let input = self.cursor.fixed().vertex_input();
        let attributes = input.get(f::pVertexAttributeDescriptions);

        let mut listed = Vec::new();
        for attribute in attributes.iter() {
            let location = attribute.get(f::location).u32();
            let variable = self.cursor.vertex_variable(location);
            let name = attribute_name(variable, location);
            let reader = variable.map_or("not read by the shader".into(), |variable| variable.ty.to_string());
            let caption = format!("{}, {reader}", format_name(attribute.get(f::format).u32()));
            listed.push((location, Field::new(name, Value::structure(caption, self.attribute(input, attribute)))));
        }
        let is_fed = |location: u32| attributes.iter().any(|it| it.get(f::location).u32() == location);
        for variable in self.cursor.vertex_variables().filter(|it| !is_fed(it.location)) {
            let reason = format!("the shader reads location {}, and no attribute feeds it", variable.location);
            listed.push((
                variable.location,
                Field::new(format!("{} ({})", variable.name, variable.ty), Value::Missing(reason)),
            ));
        }
        listed.sort_by_key(|(location, _)| *location);
        let listed = with_unique_names(listed.into_iter().map(|(_, field)| field).collect());
        fields.extend((!listed.is_empty()).then(|| Field::new("attributes", Value::structure("", listed))));
        fields
    }

    fn attribute(&self, input: schema::Value<'_>, attribute: schema::Value<'_>) -> Vec<Field> {
        let (capture, bound) = (self.capture, self.cursor.bound());
        let number = attribute.get(f::binding).u32();
        let binding = input.get(f::pVertexBindingDescriptions).iter().find(|it| it.get(f::binding).u32() == number);
        let binding = binding.unwrap_or(schema::Value::NULL);
        let stride = self.cursor.dynamic_stride(number);
        let mut fields: Vec<_> = [f::location, f::format, f::binding, f::offset]
            .map(|it| Field::new(it.as_str(), capture.value(attribute.get(it))))
            .into();
        fields.push(Field::new("stride", stride.unwrap_or(binding.get(f::stride).u64())));
        fields.push(Field::new("input_rate", capture.value(binding.get(f::inputRate))));
        match bound.vertex_buffers.get(number as usize).copied().flatten() {
            Some(range) => fields.extend(self.buffer_range(range)),
            None => fields.push(Field::new("buffer", self.unbound())),
        }
        fields
    }

    fn unbound(&self) -> Value {
        let is_generated = self.capture.generated(self.cursor.event()).is_some();
        Value::Missing(if is_generated { "none is bound before the sequences" } else { "none is bound" }.into())
    }

    fn buffer_range(&self, range: BufferRange) -> Vec<Field> {
        let mut fields = vec![
            Field::new("buffer", self.capture.handle(Handle::Buffer, range.buffer)),
            Field::new("buffer_offset", range.offset),
        ];
        fields.extend((range.size != vk::WHOLE_SIZE).then(|| Field::new("size", range.size)));
        fields
    }

    pub(super) fn stream_out(&self) -> Vec<Field> {
        let bound = self.cursor.bound();
        let buffers = bound.stream_out_buffers.iter().enumerate().filter(|_| bound.is_streaming_out);
        let field = |(index, range): (usize, &Option<BufferRange>)| {
            Some(Field::new(format!("buffer_{index}"), Value::structure("", self.buffer_range((*range)?))))
        };
        buffers.filter_map(field).collect()
    }

    /// The arguments that an indirect draw or dispatch takes from its buffers.
    pub(super) fn indirect(&mut self) -> Vec<Field> {
        let Some(call) = self.capture.event_call(self.cursor.event()) else { return Vec::new() };
        let Some(names) = indirect_arguments(call.command()) else { return Vec::new() };
        self.indirect_commands(call, names).unwrap_or_else(|missing| vec![Field::new("commands", missing)])
    }

    fn indirect_commands(&mut self, call: schema::Call<'_>, names: &[&str]) -> Result<Vec<Field>, Value> {
        let mut count = call.get(f::drawCount).or(call.get(f::maxDrawCount)).present().map_or(1, schema::Value::u64);
        if let Some(buffer) = call.get(f::countBuffer).present() {
            let bytes = self.read(buffer.handle(), call.get(f::countBufferOffset).u64(), 4)?;
            count = count.min(crate::texel::little_endian(&bytes));
        }
        let (size, shown) = (names.len() as u64 * 4, count.min(MAX_COMMANDS));
        let stride = if shown > 1 { call.get(f::stride).u64().clamp(size, 1 << 16) } else { size };
        let bytes = self.read(call.get(f::buffer).handle(), call.get(f::offset).u64(), shown * stride)?;
        let command = |bytes: &[u8]| {
            let fields = names.iter().zip(bytes.as_chunks::<4>().0).map(|(name, word)| match *name {
                "vertexOffset" => Field::new(*name, i32::from_le_bytes(*word)),
                _ => Field::new(*name, u32::from_le_bytes(*word)),
            });
            let fields: Vec<_> = fields.collect();
            let caption: Vec<_> = fields.iter().map(|field| field.value.to_string()).collect();
            Value::structure(caption.join(", "), fields)
        };
        let mut commands: Vec<_> = bytes.chunks(stride as usize).map(command).collect();
        commands.extend((count > shown).then(|| Value::Missing(format!("{} more", count - shown))));
        Ok(vec![Field::new("count", count), Field::new("commands", commands)])
    }
}

/// The words that an indirect command takes from its buffer.
pub(crate) fn indirect_arguments(command: Command) -> Option<&'static [&'static str]> {
    use Command::*;
    Some(match command {
        vkCmdDrawIndirect | vkCmdDrawIndirectCount => &["vertexCount", "instanceCount", "firstVertex", "firstInstance"],
        vkCmdDrawIndexedIndirect | vkCmdDrawIndexedIndirectCount => {
            &["indexCount", "instanceCount", "firstIndex", "vertexOffset", "firstInstance"]
        }
        vkCmdDispatchIndirect | vkCmdDrawMeshTasksIndirectEXT | vkCmdDrawMeshTasksIndirectCountEXT => {
            &["groupCountX", "groupCountY", "groupCountZ"]
        }
        _ => return None,
    })
}
