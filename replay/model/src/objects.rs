//! Objects by id.

use crate::Capture;
use crate::texel::format_name;
use ash::vk;
use framelight_protocol::{Aspect, ImageDescription, ImageRef, Link, Subresource};
use framelight_schema::format::{ASPECT_COLOR, ASPECT_DEPTH, ASPECT_STENCIL, Numeric};
use framelight_schema::{Call, Handle, Struct, Value, f};
use framelight_state::Objects;
use framelight_state::image::{ImageInfo, Subresources, ViewInfo};
use framelight_state::pass::{Pass, Subpass};
use framelight_state::saved::{Binding, Detail, Id, Object};
use rustc_hash::FxHashMap;

const ASPECTS: [(u32, Aspect); 3] =
    [(ASPECT_COLOR, Aspect::Color), (ASPECT_DEPTH, Aspect::Depth), (ASPECT_STENCIL, Aspect::Stencil)];

pub(crate) struct Images {
    images: FxHashMap<Id, ImageInfo>,
    views: FxHashMap<Id, ViewInfo>,
}

impl Objects for Capture {
    fn creation(&self, id: Id) -> Option<Call<'_>> {
        self.object(id).map(|object| self.call(object.creation))
    }
}

impl Capture {
    pub fn object(&self, id: Id) -> Option<&Object> {
        let objects = &self.manifest.objects;
        objects.binary_search_by_key(&id, |object| object.id).ok().map(|index| &objects[index])
    }

    /// The object, if it is of this kind.
    pub fn object_of(&self, kind: Handle, id: Id) -> Option<&Object> {
        self.object(id).filter(|object| object.kind == kind)
    }

    pub fn objects_of(&self, kind: Handle) -> impl Iterator<Item = &Object> {
        self.manifest.objects.iter().filter(move |object| object.kind == kind)
    }

    /// The struct that describes an object: its `pCreateInfo`, its own of `pCreateInfos`, or its `pAllocateInfo`.
    pub fn create_info(&self, object: &Object) -> Value<'_> {
        let call = self.call(object.creation);
        call.get(f::pCreateInfo).or(call.get(f::pCreateInfos).at(object.index as usize)).or(call.get(f::pAllocateInfo))
    }

    /// Null if there is no such object.
    pub fn create_info_of(&self, kind: Handle, id: Id) -> Value<'_> {
        self.object_of(kind, id).map_or(Value::NULL, |object| self.create_info(object))
    }

    /// The value that is given with any other semaphore is ignored, and may be junk.
    pub fn is_timeline(&self, semaphore: Id) -> bool {
        let kind = self.create_info_of(Handle::Semaphore, semaphore).next(Struct::VkSemaphoreTypeCreateInfo);
        kind.get(f::semaphoreType).i32() == vk::SemaphoreType::TIMELINE.as_raw()
    }

    /// The program's `VkDeviceCreateInfo`, or null.
    pub(crate) fn device_info(&self) -> Value<'_> {
        self.objects_of(Handle::Device).next().map_or(Value::NULL, |device| self.create_info(device))
    }

    /// The `VkPhysicalDeviceFeatures` that the program enabled, or null.
    pub(crate) fn core_features(&self) -> Value<'_> {
        let device = self.device_info();
        device.get(f::pEnabledFeatures).or(device.next(Struct::VkPhysicalDeviceFeatures2).get(f::features))
    }

    pub fn link(&self, kind: Handle, id: Id) -> Link {
        let name = self.object(id).and_then(|object| object.name.clone()).filter(|name| !name.is_empty());
        Link { id, kind: kind.as_str().trim_end_matches("KHR").trim_end_matches("EXT").into(), name }
    }

    pub fn image_info(&self, image: Id) -> Option<&ImageInfo> {
        self.image_table().images.get(&image)
    }

    pub fn view_info(&self, view: Id) -> Option<&ViewInfo> {
        self.image_table().views.get(&view)
    }

    fn image_table(&self) -> &Images {
        self.images.get_or_init(|| {
            let ids = |kind| self.objects_of(kind).map(|object| object.id);
            Images {
                images: ids(Handle::Image).filter_map(|id| Some((id, ImageInfo::of(self, id)?))).collect(),
                views: ids(Handle::ImageView).filter_map(|id| Some((id, ViewInfo::of(self, id)?))).collect(),
            }
        })
    }

    pub fn buffer_size(&self, buffer: Id) -> Option<u64> {
        self.create_info_of(Handle::Buffer, buffer).get(f::size).present().map(Value::u64)
    }

    /// Whether a buffer has any of these usages.
    pub fn buffer_has_usage(&self, buffer: Id, usages: vk::BufferUsageFlags) -> bool {
        let info = self.create_info_of(Handle::Buffer, buffer);
        framelight_state::buffer::usage(info).has(usages.as_raw().into())
    }

    /// The memory of a buffer or an image.
    pub fn binding(&self, id: Id) -> Option<Binding> {
        binding_of(self.object(id)?)
    }

    /// The pass that an event is in.
    pub fn pass_at(&self, event: usize) -> Option<&Pass> {
        let pass = &self.passes[self.events.get(event)?.pass? as usize];
        pass.description.get_or_init(|| Pass::begun_by(self.event_call(pass.events.start)?, self)).as_ref()
    }

    pub fn subpass_at(&self, event: usize) -> Option<(&Pass, &Subpass)> {
        let pass = self.pass_at(event)?;
        Some((pass, pass.subpasses.get(self.events[event].subpass as usize)?))
    }

    pub fn describe_image(&self, image: Id) -> Option<ImageDescription> {
        let info = self.image_info(image)?;
        let [width, height, depth] = info.extent;
        Some(ImageDescription {
            format: format_name(info.format.value),
            srgb: info.format.components.iter().any(|component| component.numeric == Numeric::Srgb),
            width,
            height,
            depth,
            mips: info.mips,
            layers: info.layers,
            samples: info.samples,
            cube: info.flags & vk::ImageCreateFlags::CUBE_COMPATIBLE.as_raw() != 0,
            aspects: aspects_in(info.format.aspect_mask()).collect(),
        })
    }

    /// With no `range`, it starts at the image's first subresource.
    pub(crate) fn image_ref(&self, image: Id, range: Option<&Subresources>, role: String) -> Option<ImageRef> {
        let subresource = range.map_or_else(Subresource::default, |range| Subresource {
            mip: range.mips.start,
            layer: range.layers.start,
            aspect: aspects_in(range.aspects).next(),
            ..Subresource::default()
        });
        Some(ImageRef {
            image: self.link(Handle::Image, image),
            role,
            subresource,
            description: self.describe_image(image)?,
        })
    }
}

pub(crate) fn binding_of(object: &Object) -> Option<Binding> {
    match object.detail {
        Detail::Buffer { binding, .. } | Detail::Image { binding, .. } => binding,
        _ => None,
    }
}

fn aspects_in(mask: u32) -> impl Iterator<Item = Aspect> {
    ASPECTS.into_iter().filter(move |(bit, _)| mask & bit != 0).map(|(_, aspect)| aspect)
}
