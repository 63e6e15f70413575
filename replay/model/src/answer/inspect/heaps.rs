//! The bound descriptor heaps, and the bindings that are mapped.

use super::Inspector;
use crate::BoundBinding;
use crate::answer::variables::Block;
use crate::heaps::{Mapped, Target};
use framelight_protocol::{Field, Value};
use framelight_schema::{Handle, f};
use framelight_state::descriptor_heaps::Heap;

impl Inspector<'_, '_> {
    pub(super) fn heaps(&self) -> Vec<Field> {
        let (capture, stages) = (self.capture, self.cursor.mapped_stages());
        let heap = |(name, heap)| {
            let heap = capture.bound_heap(heap, self.cursor.event()).filter(|_| !stages.is_empty())?;
            let buffer = capture.link(Handle::Buffer, heap.buffer);
            let (caption, size) = (buffer.to_string(), heap.range.end - heap.range.start);
            let fields =
                vec![Field::new("buffer", buffer), Field::new("offset", heap.range.start), Field::new("size", size)];
            Some(Field::new(name, Value::structure(caption, fields)))
        };
        let mut fields: Vec<_> =
            [("resources", Heap::Resources), ("samplers", Heap::Samplers)].into_iter().filter_map(heap).collect();
        if stages.iter().any(|(stage, _)| capture.shaders()[stage.shader as usize].stores().indexes_heaps) {
            let reason = "a shader indexes a heap itself, so which descriptors it takes from there is not known";
            fields.push(Field::new("direct_access", Value::Missing(reason.into())));
        }
        fields
    }

    pub(super) fn mapped(&mut self, binding: &BoundBinding<'_>, mapped: &Mapped<'_>) -> Vec<Field> {
        let (capture, info) = (self.capture, mapped.mapping.info);
        let source = capture.value(info.get(f::source)).to_string();
        let caption = source.trim_start_matches("VK_DESCRIPTOR_MAPPING_SOURCE_").trim_end_matches("_EXT");
        let caption = caption.to_lowercase().replace('_', " ");
        let mut fields = vec![Field::new("mapping", Value::structure(caption, capture.fields(info)))];
        let missing = |reason: String| Field::new("bound", Value::Missing(reason));
        match &mapped.target {
            Err(reason) => fields.push(missing(match &self.failure {
                Some(error) => format!("{reason}: {error}"),
                None => reason.to_string(),
            })),
            Ok(Target::PushData(bytes)) => {
                let ty = binding.variable.ty.innermost();
                fields.push(Field::new("values", Block::read(ty, bytes, bytes.len() as u64)));
            }
            Ok(Target::EmbeddedSampler) => {}
            Ok(target) => {
                if let Target::InHeap { buffer, offset, .. } = target {
                    fields.push(Field::new("heap", self.buffer_place(*buffer, *offset)));
                }
                let contents = self.contents(binding, &[]);
                let is_empty = contents.is_empty();
                fields.extend(contents);
                fields.extend(is_empty.then(|| missing("the heap holds no such descriptor there".into())));
            }
        }
        let embedded = mapped.mapping.embedded_sampler().present();
        fields.extend(embedded.map(|info| Field::new("embedded_sampler", self.sampler_settings(info))));
        fields
    }
}
