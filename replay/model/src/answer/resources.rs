//! The list of objects, and one object's details.

use super::text::counted;
use crate::Capture;
use crate::texel::format_name;
use framelight_protocol::{Allocation, Error, Field, ImageDescription, Resource, ResourceDetails, Value};
use framelight_schema::{Handle, f};
use framelight_state::saved::{Detail, Id, ImageContents, Object};

/// How many objects one property lists.
const MAX_LINKS: usize = 1024;

impl Capture {
    pub fn resource_list(&self) -> Vec<Resource> {
        self.manifest.objects.iter().map(|object| self.resource(object)).collect()
    }

    pub(crate) fn resource(&self, object: &Object) -> Resource {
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
        let allocation = self.allocation(object);
        Ok(ResourceDetails {
            resource: self.resource(object),
            call: call.name().into(),
            arguments: self.fields(call.arguments()),
            properties: self.properties(object, allocation.as_ref()),
            view,
            allocation,
            usage: self.uses(object),
            destroyed: self.destruction(id),
        })
    }

    fn properties(&self, object: &Object, allocation: Option<&Allocation>) -> Vec<Field> {
        let mut fields = self.memory_properties(object, allocation);
        if let Detail::Buffer { address: Some(address), .. } = object.detail {
            fields.push(Field::new("device_address", format!("{address:#x}")));
        }
        let saved = self.manifest.keyframe.images.iter().find(|state| state.image == object.id);
        if let Some(ImageContents::Missing(reason)) = saved.map(|state| &state.contents) {
            fields.push(Field::new("contents", Value::Missing(format!("not saved: {reason}"))));
        }
        if let Some(dump) = self.dump.as_ref().filter(|_| object.kind == Handle::Buffer) {
            let missing = Value::Missing("missing from the crash dump".into());
            fields.push(Field::new("contents", if dump.keeps(object.id) { "as at the crash".into() } else { missing }));
        }

        let is_its_shader = |holder: &Object| holder.id == object.id || object.kind == Handle::ShaderModule;
        let stages = self.manifest.objects.iter().filter(|it| is_its_shader(it)).flat_map(|it| self.stages(it.id));
        let stages = stages.filter(|stage| object.kind != Handle::ShaderModule || stage.module == object.id);
        let mut shaders: Vec<_> = stages.map(|stage| stage.shader).collect();
        shaders.sort_unstable();
        shaders.dedup();
        let users = self.manifest.objects.iter().filter(|other| self.parents(other).contains(&object.id));
        let users = users.take(MAX_LINKS).map(|other| self.handle(other.kind, other.id)).collect();
        let parents = self.parents(object).into_iter().filter_map(|id| Some(self.handle(self.object(id)?.kind, id)));
        let shaders: Vec<_> = shaders.into_iter().map(Value::Shader).collect();
        for (name, links) in [("shaders", shaders), ("made_from", parents.collect()), ("used_by", users)] {
            fields.extend((!links.is_empty()).then(|| Field::new(name, links)));
        }
        fields
    }

    /// What it was made from, less the device that all are.
    fn parents(&self, object: &Object) -> Vec<Id> {
        let mut ids = Vec::from_iter(self.binding(object.id).map(|binding| binding.memory));
        let info = self.create_info(object);
        match object.detail {
            Detail::SwapchainImage { swapchain } => ids.push(swapchain),
            // One call allocates several, each with its own layout.
            _ if object.kind == Handle::DescriptorSet => {
                let layout = info.get(f::pSetLayouts).at(object.index as usize);
                ids.extend([info.get(f::descriptorPool).handle(), layout.handle()]);
            }
            // A dedicated allocation names its resource, which is built on it.
            _ if object.kind == Handle::DeviceMemory => {}
            _ => info.visit_handles(&mut |_, id| ids.push(id)),
        }
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|id| *id != object.id);
        ids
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
