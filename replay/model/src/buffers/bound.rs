//! The buffers that an event uses, each with the layout that it reads it by.

use super::columns::{self, numbers};
use crate::access::is_indexed;
use crate::bound::{BufferRange, attribute_name};
use crate::texel::format_name;
use crate::{Capture, Cursor, EventKind};
use ash::vk;
use framelight_protocol::{At, BoundBuffer, BufferColumn, BufferLayout, Error, Storage};
use framelight_schema::format::Format;
use framelight_schema::{Call, Handle, f};
use framelight_shader::{Scalar, ScalarKind};

/// How many buffers of one array of descriptors are listed.
const MOST_ELEMENTS: usize = 256;

struct List<'a> {
    capture: &'a Capture,
    buffers: Vec<BoundBuffer>,
}

impl Capture {
    pub fn bound_buffers(&self, at: At, source: &mut dyn crate::BufferSource) -> Result<Vec<BoundBuffer>, Error> {
        let event = self.resolve(at)?;
        let mut list = List { capture: self, buffers: Vec::new() };
        self.event_call(event).into_iter().for_each(|call| list.transfer(call));
        let Some(call) =
            self.event_call(event).filter(|_| matches!(self.events[event].kind, EventKind::Draw | EventKind::Dispatch))
        else {
            return Ok(list.buffers);
        };
        let mut cursor = self.cursor();
        cursor.seek(event).read_stored_sets(source)?;
        list.descriptors(&cursor);
        if self.events[event].kind == EventKind::Draw {
            list.vertices(&cursor);
            list.indices(&cursor, call);
        }
        list.indirect(call);
        Ok(list.buffers)
    }
}

impl List<'_> {
    fn add(&mut self, name: String, set_and_binding: Option<[u32; 2]>, range: BufferRange, layout: BufferLayout) {
        let Some(whole) = self.capture.buffer_size(range.buffer).filter(|size| range.offset <= *size) else { return };
        let mut names = (2..).map(|number| format!("{name}_{number}"));
        let is_free = |name: &String| self.buffers.iter().all(|other| other.name != *name);
        let name = if is_free(&name) { name.clone() } else { names.find(is_free).unwrap_or_default() };
        let (buffer, size) = (self.capture.link(Handle::Buffer, range.buffer), range.size.min(whole - range.offset));
        self.buffers.push(BoundBuffer { name, set_and_binding, buffer, offset: range.offset, size, layout });
    }

    fn descriptors(&mut self, cursor: &Cursor) {
        for binding in cursor.bindings() {
            for (index, descriptor) in binding.descriptors().take(MOST_ELEMENTS) {
                let view = self.capture.create_info_of(Handle::BufferView, descriptor.resource);
                let (range, format) = match view.present() {
                    Some(view) => {
                        ([f::buffer, f::offset, f::range].map(|it| view.get(it).u64()), view.get(f::format).u32())
                    }
                    None if self.capture.buffer_size(descriptor.resource).is_none() => continue,
                    None => ([descriptor.resource, descriptor.offset, descriptor.range], descriptor.format),
                };
                let layout = match Format::of(format).filter(|_| format != 0) {
                    Some(format) => rows(vec![of_format("texel".into(), format, 0)], format.block_size.into()),
                    None => columns::of_block(binding.variable.ty.innermost()),
                };
                let name = if binding.is_array() { format!("{}[{index}]", binding.name()) } else { binding.name() };
                let [buffer, offset, size] = range;
                let place = [binding.variable.set, binding.variable.binding];
                self.add(name, Some(place), BufferRange { buffer, offset, size }, layout);
            }
        }
    }

    fn vertices(&mut self, cursor: &Cursor) {
        let (bound, fixed) = (cursor.bound(), cursor.fixed());
        for binding in fixed.vertex_input().get(f::pVertexBindingDescriptions).iter() {
            let number = binding.get(f::binding).u32();
            let Some(range) = bound.vertex_buffers.get(number as usize).copied().flatten() else { continue };
            let attributes = fixed.vertex_input().get(f::pVertexAttributeDescriptions).iter();
            let attributes =
                attributes.filter(|attribute| attribute.get(f::binding).u32() == number).filter_map(|attribute| {
                    let location = attribute.get(f::location).u32();
                    let name = attribute_name(cursor.vertex_variable(location), location);
                    Some(of_format(name, Format::of(attribute.get(f::format).u32())?, attribute.get(f::offset).u64()))
                });
            let mut columns: Vec<_> = attributes.collect();
            columns.sort_by_key(|column| column.offset);
            // With no stride, every vertex reads the same values.
            let layout = match cursor.dynamic_stride(number).unwrap_or(binding.get(f::stride).u64()) {
                0 => BufferLayout { members: columns, ..BufferLayout::default() },
                stride => rows(columns, stride),
            };
            if !layout.columns.is_empty() || !layout.members.is_empty() {
                self.add(format!("vertices{number}"), None, range, layout);
            }
        }
    }

    fn indices(&mut self, cursor: &Cursor, call: Call) {
        let Some(indices) = cursor.bound().index_buffer.filter(|_| is_indexed(call)) else { return };
        let bytes = indices.width();
        let column = numbers("index", Scalar { kind: ScalarKind::Uint, bytes }, 1, 0);
        self.add("indices".into(), None, indices.range, rows(vec![column], bytes.into()));
    }

    /// A copy, a fill or an update, from where it begins.
    fn transfer(&mut self, call: Call) {
        let arguments = framelight_state::effects::transfer_arguments(call);
        let region = arguments.get(f::pRegions).or(arguments);
        for (name, buffer, offset) in
            [("destination", f::dstBuffer, f::dstOffset), ("source", f::srcBuffer, f::srcOffset)]
        {
            let offset = region.get(f::bufferOffset).or(region.get(offset)).u64();
            let range = BufferRange { buffer: arguments.get(buffer).handle(), offset, size: vk::WHOLE_SIZE };
            self.add(name.into(), None, range, rows(Vec::new(), framelight_protocol::HEX_ROW));
        }
    }

    fn indirect(&mut self, call: Call) {
        let word = |(index, name): (u64, &&str)| {
            let kind = if *name == "vertexOffset" { ScalarKind::Int } else { ScalarKind::Uint };
            numbers(name, Scalar { kind, bytes: 4 }, 1, 4 * index)
        };
        let range = |buffer, offset| BufferRange {
            buffer: call.get(buffer).handle(),
            offset: call.get(offset).u64(),
            size: vk::WHOLE_SIZE,
        };
        if let Some(names) = crate::answer::indirect_arguments(call.command()) {
            let count = call.get(f::drawCount).or(call.get(f::maxDrawCount)).present().map_or(1, |count| count.u64());
            let stride = if count > 1 { call.get(f::stride).u64() } else { 0 }.max(4 * names.len() as u64);
            let layout = BufferLayout { length: Some(count), ..rows((0..).zip(names).map(word).collect(), stride) };
            self.add("indirect".into(), None, range(f::buffer, f::offset), layout);
        }
        let layout = BufferLayout { members: vec![word((0, &"drawCount"))], ..BufferLayout::default() };
        self.add("count".into(), None, range(f::countBuffer, f::countBufferOffset), layout);
    }
}

fn rows(columns: Vec<BufferColumn>, stride: u64) -> BufferLayout {
    BufferLayout { columns, stride, ..BufferLayout::default() }
}

fn of_format(name: String, format: &Format, offset: u64) -> BufferColumn {
    let (type_name, components) = (format_name(format.value), format.components.len() as u32);
    // The decoder of texels keeps 32 bits of each.
    match format.components.first().filter(|component| component.bits == 64).map(|component| component.numeric) {
        Some(numeric) => {
            use framelight_schema::format::Numeric;
            let kinds = [(Numeric::Uint, ScalarKind::Uint), (Numeric::Sint, ScalarKind::Int)];
            let kind = kinds.into_iter().find(|(it, _)| *it == numeric).map_or(ScalarKind::Float, |(_, kind)| kind);
            BufferColumn { type_name, ..numbers(&name, Scalar { kind, bytes: 8 }, components, offset) }
        }
        None => BufferColumn { name, type_name, offset, components, storage: Storage::Format(format.value) },
    }
}
