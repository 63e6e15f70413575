//! The list of objects, and one object's details.

use super::text::counted;
use super::values::named;
use crate::Capture;
use crate::texel::format_name;
use framelight_protocol::{Error, Field, ImageDescription, Resource, ResourceDetails, Usage, Value};
use framelight_schema::{Handle, f};
use framelight_state::saved::{Detail, Id, ImageContents, Object};

/// How many objects one property lists.
const MAX_LINKS: usize = 1024;

impl Capture {
    pub fn resource_list(&self) -> Vec<Resource> {
        self.manifest.objects.iter().map(|object| self.resource(object)).collect()
    }

    fn resource(&self, object: &Object) -> Resource {
        let info = self.create_info(object);
        let image = self.describe_image(object.id);
        let bytes = match object.kind {
            Handle::Buffer => self.buffer_size(object.id),
            Handle::DeviceMemory => Some(info.get(f::allocationSize).u64()),
            Handle::Image => self.image_info(object.id).map(|info| info.packed_size()),
            Handle::ShaderModule | Handle::ShaderEXT => Some(info.get(f::codeSize).u64()),
            _ => None,
        };
        let text = match (object.kind, &object.detail) {
            (_, Detail::SwapchainImage { .. }) => {
                format!("{}, swapchain image {}", image.as_ref().map(image_text).unwrap_or_default(), object.index)
            }
            (_, Detail::Swapchain { window }) => format!("window {window}"),
            (_, Detail::Queue { family }) => format!("family {family}"),
            (Handle::Image, _) => image.as_ref().map(image_text).unwrap_or_default(),
            (Handle::ImageView, _) => {
                format!(
                    "{} as {}",
                    self.name(Handle::Image, info.get(f::image).handle()),
                    format_name(info.get(f::format).u32())
                )
            }
            (Handle::Buffer, _) => {
                let usage = self.value(info.get(f::usage)).to_string().replace("VK_BUFFER_USAGE_", "");
                usage.replace("_BIT", "").replace("_BUFFER", "").replace(" |", ",").to_lowercase()
            }
            (Handle::DeviceMemory, _) => format!("type {}", info.get(f::memoryTypeIndex).u32()),
            (Handle::Pipeline | Handle::ShaderEXT, _) => {
                self.stages(object.id).iter().map(|stage| stage.stage.name()).collect::<Vec<_>>().join(", ")
            }
            (Handle::Framebuffer, _) => format!("{}×{}", info.get(f::width).u32(), info.get(f::height).u32()),
            (Handle::RenderPass, _) => counted(info.get(f::pAttachments).len() as u64, "attachment"),
            (Handle::DescriptorSetLayout, _) => counted(info.get(f::pBindings).len() as u64, "binding"),
            _ => String::new(),
        };
        Resource { link: self.link(object.kind, object.id), text, bytes, image }
    }

    pub fn resource_details(&self, id: Id) -> Result<ResourceDetails, Error> {
        let object = self.object(id).ok_or_else(|| Error::NotFound {
            kind: "object".into(),
            name: id.to_string(),
            hint: "a capture holds only the objects that its frames depend on".into(),
        })?;
        let call = self.call(object.creation);
        let view = match self.view_info(id) {
            Some(view) => self.image_ref(view.image, Some(&view.subresources), "View".into()),
            None => self.image_ref(id, None, "Image".into()),
        };
        Ok(ResourceDetails {
            resource: self.resource(object),
            call: call.name().into(),
            arguments: self.fields(call.arguments()),
            properties: self.properties(object),
            view,
            usage: self.usage_in_words(object),
        })
    }

    fn properties(&self, object: &Object) -> Vec<Field> {
        let mut fields = Vec::new();
        // A sparse resource stands for its own memory.
        let binding = self.binding(object.id).filter(|binding| binding.memory != object.id);
        if let Some(binding) = binding {
            fields.push(Field::new("memory", self.handle(Handle::DeviceMemory, binding.memory)));
            fields.extend([Field::new("memory_offset", binding.offset), Field::new("memory_size", binding.size)]);
        }
        let memory = self.create_info_of(Handle::DeviceMemory, binding.map_or(object.id, |binding| binding.memory));
        let memory_type = memory.get(f::memoryTypeIndex).present().map(|index| index.u32() as usize);
        if let Some(flags) = memory_type.and_then(|index| self.summary.system.memory_types.get(index)) {
            fields.push(Field::new("memory_properties", named("VkMemoryPropertyFlagBits", *flags)));
        }
        if let Detail::Buffer { address: Some(address), .. } = object.detail {
            fields.push(Field::new("device_address", format!("{address:#x}")));
        }
        let saved = self.manifest.keyframe.images.iter().find(|state| state.image == object.id);
        if let Some(ImageContents::Missing(reason)) = saved.map(|state| &state.contents) {
            fields.push(Field::new("contents", Value::Missing(format!("not saved: {reason}"))));
        }

        let is_its_shader = |holder: &Object| holder.id == object.id || object.kind == Handle::ShaderModule;
        let stages = self.manifest.objects.iter().filter(|it| is_its_shader(it)).flat_map(|it| self.stages(it.id));
        let stages = stages.filter(|stage| object.kind != Handle::ShaderModule || stage.module == object.id);
        let mut shaders: Vec<_> = stages.map(|stage| stage.shader).collect();
        shaders.sort_unstable();
        shaders.dedup();
        let users = self.manifest.objects.iter().filter(|other| self.is_built_on(other, object.id));
        let users = users.take(MAX_LINKS).map(|other| self.handle(other.kind, other.id)).collect();
        for (name, links) in
            [("shaders", shaders.into_iter().map(Value::Shader).collect::<Vec<_>>()), ("used_by", users)]
        {
            fields.extend((!links.is_empty()).then(|| Field::new(name, links)));
        }
        fields
    }

    fn is_built_on(&self, object: &Object, parent: Id) -> bool {
        let mut found = self.binding(object.id).is_some_and(|binding| binding.memory == parent)
            || matches!(object.detail, Detail::SwapchainImage { swapchain } if swapchain == parent);
        self.create_info(object).visit_handles(&mut |_, id| found |= id == parent);
        found
    }

    fn usage_in_words(&self, object: &Object) -> Vec<Usage> {
        let used = |event, role: &str, writes| Usage { at: self.event_ref(event), role: role.into(), writes };
        let mut usage = Vec::new();
        if matches!(object.kind, Handle::Image | Handle::Buffer | Handle::ImageView | Handle::BufferView) {
            for (event, access) in self.usage(object.id) {
                let doubt = if access.is_one_of_several { ", if the shader picks it from its array" } else { "" };
                usage.push(used(event, &format!("{}{doubt}", access.role.in_words()), access.writes));
            }
        } else {
            for event in 0..self.events.len() {
                let Some(call) = self.event_call(event) else { continue };
                let mut is_named = call.created().any(|id| id == object.id);
                call.arguments().visit_handles(&mut |_, id| is_named |= id == object.id);
                usage.extend(is_named.then(|| used(event, call.name(), false)));
            }
        }
        usage.dedup();
        usage
    }
}

pub(super) fn image_text(image: &ImageDescription) -> String {
    let depth = if image.depth > 1 { format!("×{}", image.depth) } else { String::new() };
    let mut text = format!("{}×{}{depth} {}", image.width, image.height, image.format);
    for (count, noun) in [(image.mips, "mip"), (image.layers, "layer"), (image.samples, "sample")] {
        text.extend((count > 1).then(|| format!(", {}", counted(count.into(), noun))));
    }
    text
}
