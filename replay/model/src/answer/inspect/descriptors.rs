//! Each descriptor that the shaders use, with what is bound to it.

use super::Inspector;
use crate::BoundBinding;
use crate::answer::resources::image_text;
use crate::answer::values::{named, with_unique_names};
use crate::answer::variables::Block;
use crate::bound::SetSource;
use ash::vk;
use framelight_protocol::{Field, Value};
use framelight_schema::{Handle, Struct, f};
use framelight_shader::Type;
use framelight_state::descriptors::{Descriptor, SetLayout, kind};
use framelight_state::saved::Id;

/// How many elements of an array of descriptors are listed, and how many it may have to be shown in full.
const MAX_ELEMENTS: usize = 4096;
const MAX_DETAILED_ELEMENTS: usize = 16;
/// How much of a buffer is read for its values.
const MAX_BYTES: u64 = 64 << 10;

impl BoundBinding<'_> {
    pub(crate) fn name(&self) -> String {
        match self.variable.name.as_str() {
            "" => format!("set{}_binding{}", self.variable.set, self.variable.binding),
            name => name.into(),
        }
    }

    pub(crate) fn is_array(&self) -> bool {
        matches!(*self.variable.ty, Type::Array { .. })
    }
}

impl Inspector<'_, '_> {
    pub(super) fn descriptors(&mut self) -> Vec<Field> {
        let bindings = self.cursor.bindings();
        with_unique_names(bindings.iter().map(|binding| Field::new(binding.name(), self.binding(binding))).collect())
    }

    fn binding(&mut self, binding: &BoundBinding<'_>) -> Value {
        let variable = binding.variable;
        let layout =
            binding.set.and_then(|set| SetLayout::in_pipeline_layout(self.capture, set.pipeline_layout, variable.set));
        let declared =
            layout.iter().flat_map(|layout| &layout.bindings).find(|other| other.binding == variable.binding);
        let mut fields = vec![Field::new("set", variable.set), Field::new("binding", variable.binding)];
        fields.extend(declared.map(|declared| Field::new("type", named("VkDescriptorType", declared.kind))));
        fields.push(Field::new("stages", Value::Flags(binding.stages.iter().map(|it| it.name().into()).collect())));
        let missing = |reason: &str| Field::new("bound", Value::Missing(reason.into()));
        match binding.set.map(|set| &set.source) {
            source
                if self.capture.is_dump()
                    && (binding.mapped.is_some() || matches!(source, Some(SetSource::DescriptorBuffer { .. }))) =>
            {
                fields.push(missing("descriptor buffers and heaps are missing from a crash dump"));
            }
            _ if binding.mapped.is_some() => {
                fields.extend(binding.mapped.iter().flat_map(|it| self.mapped(binding, it)))
            }
            None | Some(SetSource::Allocated { set: 0, .. }) => fields.push(missing("no descriptor set is bound")),
            Some(_) if declared.is_none() => fields.push(missing("the bound set's layout lacks this binding")),
            Some(SetSource::DescriptorBuffer { .. }) if binding.contents.is_none() => {
                fields.push(missing(&match &self.failure {
                    Some(error) => format!("its descriptor buffer could not be read: {error}"),
                    None => "its set lies in no live descriptor buffer".into(),
                }));
            }
            Some(source) => {
                fields.push(match source {
                    SetSource::Allocated { set, .. } => {
                        Field::new("descriptor_set", self.capture.handle(Handle::DescriptorSet, *set))
                    }
                    SetSource::DescriptorBuffer { .. } => {
                        Field::new("descriptor_buffer", self.stored_set(variable.set))
                    }
                    SetSource::EmbeddedSamplers => Field::new("embedded", true),
                    SetSource::Pushed(_) => Field::new("pushed", true),
                });
                let contents = self.contents(binding, declared.map_or(&[], |declared| &declared.immutable_samplers));
                fields.extend(if contents.is_empty() { vec![missing("it has never been written")] } else { contents });
            }
        }
        let resource =
            fields.iter().find(|field| matches!(field.name.as_str(), "image" | "buffer" | "sampler" | "bound"));
        let resource = resource.map(|field| format!(": {}", field.value)).unwrap_or_default();
        Value::structure(
            format!("{} at set {}, binding {}{resource}", variable.ty, variable.set, variable.binding),
            fields,
        )
    }

    fn stored_set(&self, number: u32) -> Value {
        let Some(set) = self.cursor.stored_set(number as usize) else { return Value::Missing("none".into()) };
        self.buffer_place(set.buffer, set.offset)
    }

    pub(super) fn buffer_place(&self, buffer: Id, offset: u64) -> Value {
        let buffer = self.capture.link(Handle::Buffer, buffer);
        let caption = format!("{buffer} at offset {offset}");
        Value::structure(caption, vec![Field::new("buffer", buffer), Field::new("offset", offset)])
    }

    pub(super) fn contents(&mut self, binding: &BoundBinding<'_>, immutable_samplers: &[Id]) -> Vec<Field> {
        let ty = binding.variable.ty.innermost();
        if let Some(block) = binding.contents.filter(|contents| contents.kind == kind::INLINE_UNIFORM_BLOCK) {
            return vec![Field::new("values", Block::read(ty, &block.inline, block.inline.len() as u64))];
        }
        let mut descriptors: Vec<_> = binding.descriptors().collect();
        if *ty == Type::Sampler && !immutable_samplers.is_empty() {
            descriptors = (0..immutable_samplers.len()).map(|index| (index, Descriptor::default())).collect();
        }
        for (index, descriptor) in &mut descriptors {
            descriptor.sampler = immutable_samplers.get(*index).copied().unwrap_or(descriptor.sampler);
        }
        match descriptors.first() {
            None => Vec::new(),
            Some(_) if binding.is_array() => vec![Field::new("elements", self.elements(&descriptors, ty))],
            Some((_, descriptor)) => self.descriptor(descriptor, Some(ty)),
        }
    }

    /// Bindless arrays are mostly filler, so a run of equal elements is listed once, as `first-last`.
    fn elements(&mut self, descriptors: &[(usize, Descriptor)], ty: &Type) -> Value {
        let runs = descriptors.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1);
        let count = runs.clone().count();
        let mut elements = Vec::new();
        for run in runs.take(MAX_ELEMENTS) {
            let ((first, descriptor), (last, _)) = (&run[0], &run[run.len() - 1]);
            let fields = self.descriptor(descriptor, Some(ty).filter(|_| count <= MAX_DETAILED_ELEMENTS));
            let caption = fields.first().map(|field| field.value.to_string()).unwrap_or_default();
            let name = if first == last { first.to_string() } else { format!("{first}-{last}") };
            elements.push(Field::new(name, Value::structure(caption, fields)));
        }
        let rest = count - elements.len();
        elements.extend((rest > 0).then(|| Field::new("others", Value::Missing(format!("{rest} more")))));
        Value::structure(format!("{} written", descriptors.len()), elements)
    }

    /// With `ty` it is shown in full, with a buffer's values and a sampler's settings.
    fn descriptor(&mut self, descriptor: &Descriptor, ty: Option<&Type>) -> Vec<Field> {
        let capture = self.capture;
        let mut fields = match capture.object(descriptor.resource).map(|object| object.kind) {
            Some(Handle::ImageView) => {
                let layout = Field::new("layout", named("VkImageLayout", descriptor.image_layout));
                self.view(descriptor.resource).into_iter().chain([layout]).collect()
            }
            Some(Handle::Buffer) if descriptor.format != 0 => {
                let format = Field::new("format", named("VkFormat", descriptor.format));
                self.buffer(descriptor, None).into_iter().chain([format]).collect()
            }
            Some(Handle::Buffer) => self.buffer(descriptor, ty),
            Some(Handle::BufferView) => {
                let info = capture.create_info_of(Handle::BufferView, descriptor.resource);
                let fields = [f::buffer, f::format, f::offset, f::range]
                    .map(|it| Field::new(it.as_str(), capture.value(info.get(it))));
                fields
                    .into_iter()
                    .chain([Field::new("view", capture.link(Handle::BufferView, descriptor.resource))])
                    .collect()
            }
            Some(kind) => vec![Field::new("resource", capture.link(kind, descriptor.resource))],
            None if descriptor.kind == kind::SAMPLER => Vec::new(),
            None => {
                vec![Field::new("bound", Value::Missing("a null descriptor, or an object that was destroyed".into()))]
            }
        };
        if descriptor.kind <= kind::COMBINED_IMAGE_SAMPLER {
            fields.push(Field::new("sampler", capture.handle(Handle::Sampler, descriptor.sampler)));
            fields.extend(
                ty.and_then(|_| self.sampling(descriptor.sampler)).map(|sampling| Field::new("sampling", sampling)),
            );
        }
        fields
    }

    /// An image view, and what it shows of its image.
    pub(super) fn view(&self, view: Id) -> Vec<Field> {
        let capture = self.capture;
        let link = Field::new("view", capture.handle(Handle::ImageView, view));
        let Some(info) = capture.view_info(view) else { return vec![link] };
        let mut fields = vec![Field::new("image", capture.handle(Handle::Image, info.image)), link];
        fields.extend(capture.describe_image(info.image).map(|image| Field::new("description", image_text(&image))));
        if info.format != info.image_info.format.value {
            fields.push(Field::new("view_format", named("VkFormat", info.format)));
        }
        let (range, whole) = (&info.subresources, info.image_info.whole());
        for (first, count, part, all) in [
            ("first_mip", "mip_count", &range.mips, &whole.mips),
            ("first_layer", "layer_count", &range.layers, &whole.layers),
        ] {
            if part != all {
                fields.extend([Field::new(first, part.start), Field::new(count, part.len() as u64)]);
            }
        }
        if range.aspects != whole.aspects {
            fields.push(Field::new("aspects", named("VkImageAspectFlagBits", range.aspects)));
        }
        let components = capture.create_info_of(Handle::ImageView, view).get(f::components);
        let letter = |(own, (_, swizzle)): (char, (f, framelight_schema::Value<'_>))| {
            "01rgba".chars().nth((swizzle.u32() as usize).wrapping_sub(1)).unwrap_or(own)
        };
        let swizzle: String = "rgba".chars().zip(components.fields()).map(letter).collect();
        fields.extend((swizzle != "rgba").then(|| Field::new("swizzle", swizzle)));
        fields
    }

    fn sampling(&self, sampler: Id) -> Option<Value> {
        Some(self.sampler_settings(self.capture.create_info_of(Handle::Sampler, sampler).present()?))
    }

    pub(super) fn sampler_settings(&self, info: framelight_schema::Value<'_>) -> Value {
        let word = |name| self.capture.value(info.get(name)).to_string();
        let mut caption = [f::minFilter, f::addressModeU].map(word).join(", ");
        caption = caption.replace("VK_FILTER_", "").replace("VK_SAMPLER_ADDRESS_MODE_", "").to_lowercase();
        if info.get(f::compareEnable).bool() || !info.next(Struct::VkSamplerYcbcrConversionInfo).is_null() {
            caption += if info.get(f::compareEnable).bool() { ", compares" } else { ", converts YCbCr" };
        }
        Value::structure(caption, self.capture.fields(info))
    }

    fn buffer(&mut self, descriptor: &Descriptor, ty: Option<&Type>) -> Vec<Field> {
        let Descriptor { resource, offset, range, .. } = *descriptor;
        let left = self.capture.buffer_size(resource).unwrap_or(0).saturating_sub(offset);
        let size = if range == vk::WHOLE_SIZE { left } else { range };
        let mut fields = vec![
            Field::new("buffer", self.capture.handle(Handle::Buffer, resource)),
            Field::new("offset", offset),
            Field::new("size", size),
        ];
        if let Some(ty) = ty {
            let values =
                self.read(resource, offset, size.min(MAX_BYTES)).map(|bytes| Block::read(ty, &bytes, size.min(left)));
            fields.push(Field::new("values", values.unwrap_or_else(|missing| missing)));
        }
        fields
    }
}
