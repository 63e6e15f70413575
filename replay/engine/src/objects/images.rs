//! The program's images, with the layouts that they are in.

use super::Handles;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Image, Residency, Shape};
use ash::vk::{self, Handle as _, ImageUsageFlags as Usage};
use framelight_model::Capture;
use framelight_schema::{Command, Handle, Struct, Value, f};
use framelight_state::Id;
use framelight_state::image::{ImageInfo, Subresources, TILING_LINEAR};
use framelight_state::layouts::Layouts;
use framelight_state::saved::{Detail, Object};
use framelight_state::sparse::{Pages, SPARSE_RESIDENCY, binds};
use rustc_hash::FxHashMap;
use std::rc::Rc;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// The layout that stands in for one that only a swapchain's image, or one filled before its first use, can have.
pub fn replay_layout(layout: u32) -> u32 {
    use vk::ImageLayout as Layout;
    match Layout::from_raw(layout as i32) {
        Layout::PRESENT_SRC_KHR | Layout::SHARED_PRESENT_KHR | Layout::PREINITIALIZED => GENERAL.as_raw() as u32,
        _ => layout,
    }
}

/// A transient image could not be copied.
pub fn without_transient(usage: u64) -> u64 {
    usage & !u64::from(Usage::TRANSIENT_ATTACHMENT.as_raw())
}

pub struct TrackedImage {
    pub image: Image,
    pub info: ImageInfo,
    /// As the recorded commands leave it. No part is ever undefined, so that all of it can be read at any event.
    layouts: Layouts,
    /// If it is sparse here too: what the program has bound, and the tiles that stand for that.
    sparse: Option<(Pages, Residency)>,
}

impl TrackedImage {
    /// `None` if it is a plain image here.
    pub fn pages(&self) -> Option<&Pages> {
        self.sparse.as_ref().map(|(pages, _)| pages)
    }

    pub fn rebind(&mut self, change: impl FnOnce(&mut Pages)) -> Result<()> {
        let Some((pages, residency)) = &mut self.sparse else { return Ok(()) };
        change(pages);
        residency.set(&self.image, pages.areas())
    }

    pub fn layouts(&self) -> &Layouts {
        &self.layouts
    }

    /// Notes a transition that one of the program's commands has made.
    pub fn note_layout(&mut self, range: &Subresources, layout: u32) {
        self.layouts.set(&self.info, range, replay_layout(layout));
    }

    /// Runs `work` with the image in the general layout, between barriers.
    pub fn in_general_layout<T>(&self, work: impl FnOnce(&Image) -> T) -> T {
        self.image.transition(self.runs(&self.layouts).map(|(range, layout)| (range, layout, GENERAL)));
        let result = work(&self.image);
        self.image.transition(self.runs(&self.layouts).map(|(range, layout)| (range, GENERAL, layout)));
        result
    }

    /// Moves it to the layouts that the program had it in.
    pub fn move_to(&mut self, wanted: &Layouts) {
        if *wanted == self.layouts {
            return;
        }
        let mut layouts = Layouts::uniform(GENERAL.as_raw() as u32);
        for (range, layout) in wanted.runs(&self.info) {
            if layout != framelight_state::layouts::UNDEFINED {
                layouts.set(&self.info, &range, replay_layout(layout));
            }
        }
        if layouts != self.layouts {
            self.image.transition(self.runs(&self.layouts).map(|(range, layout)| (range, layout, GENERAL)));
            self.image.transition(self.runs(&layouts).map(|(range, layout)| (range, GENERAL, layout)));
            self.layouts = layouts;
        }
    }

    /// As [`Self::move_to`] for layouts that the replay uses, but the caller makes the moves, in one barrier.
    pub fn plan_moves(&mut self, wanted: Layouts) -> Vec<vk::ImageMemoryBarrier<'static>> {
        let shared = |starts: [u32; 2], counts: [u32; 2]| {
            let (start, end) = (starts[0].max(starts[1]), (starts[0] + counts[0]).min(starts[1] + counts[1]));
            (start < end).then(|| (start, end - start))
        };
        let overlap = |a: vk::ImageSubresourceRange, b: vk::ImageSubresourceRange| {
            let aspect_mask = Some(a.aspect_mask & b.aspect_mask).filter(|aspects| !aspects.is_empty())?;
            let (base_mip_level, level_count) =
                shared([a.base_mip_level, b.base_mip_level], [a.level_count, b.level_count])?;
            let (base_array_layer, layer_count) =
                shared([a.base_array_layer, b.base_array_layer], [a.layer_count, b.layer_count])?;
            Some(vk::ImageSubresourceRange { aspect_mask, base_mip_level, level_count, base_array_layer, layer_count })
        };
        let (old, new): (Vec<_>, Vec<_>) = (self.runs(&self.layouts).collect(), self.runs(&wanted).collect());
        let moves =
            old.iter().flat_map(|&(a, from)| new.iter().filter_map(move |&(b, to)| Some((overlap(a, b)?, from, to))));
        self.layouts = wanted;
        self.image.transitions(moves)
    }

    fn runs(&self, layouts: &Layouts) -> impl Iterator<Item = (vk::ImageSubresourceRange, vk::ImageLayout)> {
        layouts.runs(&self.info).into_iter().map(|(range, layout)| {
            let range = vk::ImageSubresourceRange {
                aspect_mask: vk::ImageAspectFlags::from_raw(range.aspects),
                base_mip_level: range.mips.start,
                level_count: range.mips.len() as u32,
                base_array_layer: range.layers.start,
                layer_count: range.layers.len() as u32,
            };
            (range, vk::ImageLayout::from_raw(layout as i32))
        })
    }
}

/// Each image starts in the general layout, with undefined contents.
pub fn create_all(gpu: &Rc<Gpu>, capture: &Capture, handles: &mut Handles) -> Result<FxHashMap<Id, TrackedImage>> {
    let mut images = FxHashMap::<Id, TrackedImage>::default();
    // Images see each other's contents only if they ask to, lie in the same place and were created alike.
    let mut aliases = FxHashMap::<_, Id>::default();
    let first_pages: FxHashMap<_, _> = capture.manifest.keyframe.pages.iter().map(|(id, pages)| (*id, pages)).collect();
    for object in capture.manifest.objects.iter().filter(|object| object.kind == Handle::Image) {
        let creation = capture.call(object.creation);
        let info = ImageInfo::from_creation(creation).ok_or_else(|| {
            Error::Unsupported(format!(
                "image {} has a format that this version of Framelight does not know",
                object.id
            ))
        })?;
        let first_alias = match object.detail {
            Detail::Image { binding: Some(binding), .. } if info.flags & vk::ImageCreateFlags::ALIAS.as_raw() != 0 => {
                Some(*aliases.entry((binding.memory, binding.offset, format!("{info:?}"))).or_insert(object.id))
            }
            _ => None,
        };
        let alias = first_alias.and_then(|id| images.get(&id)).map(|alias| &alias.image);
        let pages = first_pages.get(&object.id).map(|&pages| pages.clone()).unwrap_or_default();
        let opaque_bytes =
            (u64::from(info.flags) & SPARSE_RESIDENCY != 0).then(|| opaque_bytes(capture, object.id, &pages));
        let (image, residency) = create(gpu, object, &info, creation.get(f::pCreateInfo), alias, opaque_bytes)?;
        let (layouts, sparse) = (Layouts::uniform(GENERAL.as_raw() as u32), residency.map(|it| (pages, it)));
        let mut tracked = TrackedImage { image, info, layouts, sparse };
        tracked.rebind(|_| {})?;
        tracked.image.discard();
        handles.0.insert(object.id, tracked.image.handle().as_raw());
        images.insert(object.id, tracked);
    }
    Ok(images)
}

/// How much of a sparse image's opaque range the capture ever has bound.
fn opaque_bytes(capture: &Capture, image: Id, first: &Pages) -> u64 {
    let calls = capture.calls.iter().filter(|call| call.command() == Command::vkQueueBindSparse);
    let all = calls.flat_map(|call| call.get(f::pBindInfo).iter()).flat_map(binds);
    let mut pages = first.clone();
    for bind in all.filter(|bind| bind.resource.handle() == image && bind.area.aspects == 0 && bind.memory.bool()) {
        pages.bind(&bind.area, bind.memory.handle());
    }
    pages.bound_bytes()
}

/// With `opaque_bytes`, it is sparse if it can be.
fn create(
    gpu: &Rc<Gpu>,
    object: &Object,
    info: &ImageInfo,
    original: Value,
    alias: Option<&Image>,
    opaque_bytes: Option<u64>,
) -> Result<(Image, Option<Residency>)> {
    use vk::ImageCreateFlags as Flags;
    let shape = Shape::of(info);
    let stencil_usage = original.next(Struct::VkImageStencilUsageCreateInfo).get(f::stencilUsage).u32();
    let mut usage = Usage::from_raw(without_transient((info.usage | stencil_usage).into()) as u32);
    usage |= Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    if usage.contains(Usage::INPUT_ATTACHMENT) {
        // The debugger fetches what a subpass would load.
        usage |= Usage::SAMPLED;
    }
    if info.samples > 1 {
        // Single samples are read and written by drawing.
        let is_color = !info.format.has_depth() && !info.format.has_stencil();
        usage |= Usage::SAMPLED | if is_color { Usage::COLOR_ATTACHMENT } else { Usage::DEPTH_STENCIL_ATTACHMENT };
    }
    let about_memory = Flags::SPARSE_BINDING
        | Flags::SPARSE_RESIDENCY
        | Flags::SPARSE_ALIASED
        | Flags::PROTECTED
        | Flags::DISJOINT
        | Flags::SPLIT_INSTANCE_BIND_REGIONS;
    let [width, height, depth] = info.extent;
    let mut create = vk::ImageCreateInfo::default()
        .flags(Flags::from_raw(info.flags) & !about_memory)
        .image_type(vk::ImageType::from_raw(info.image_type as i32))
        .format(shape.vk_format())
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(info.mips)
        .array_layers(info.layers)
        .samples(vk::SampleCountFlags::from_raw(info.samples))
        .usage(usage);

    let tilings = [vk::ImageTiling::LINEAR, vk::ImageTiling::OPTIMAL];
    let mut tilings = tilings.into_iter().skip(usize::from(info.tiling != TILING_LINEAR));
    // Programs make images that their driver does not claim to support, and get away with it.
    let as_it_did = gpu.traits.is_programs_own.then_some(vk::ImageTiling::OPTIMAL);
    create.tiling = tilings.find(|&tiling| is_supported(gpu, &create.tiling(tiling))).or(as_it_did).ok_or_else(|| {
        Error::Unsupported(format!(
            "{} cannot make image {}: {width}×{height} {} with {} samples, for {usage:?}; replay on a device like the \
             one that it was captured on",
            gpu.traits.name, object.id, info.format.name, info.samples,
        ))
    })?;
    let view_formats = original.next(Struct::VkImageFormatListCreateInfo).get(f::pViewFormats);
    let view_formats: Vec<_> = view_formats.iter().map(|format| vk::Format::from_raw(format.i32())).collect();
    let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&view_formats);
    if !view_formats.is_empty() {
        create = create.push_next(&mut list);
    }
    let sparse = create.flags(create.flags | Flags::SPARSE_BINDING | Flags::SPARSE_RESIDENCY);
    if let Some(opaque_bytes) = opaque_bytes.filter(|_| gpu.allows_residency(&sparse) && is_supported(gpu, &sparse)) {
        // SAFETY: the device supports the description, and what it points to outlives the call.
        let image = gpu.own(unsafe { gpu.device.create_image(&sparse, None) })?;
        if let Some((image, residency)) = Image::sparse(gpu, image, shape, opaque_bytes)? {
            return Ok((image, Some(residency)));
        }
    }
    // SAFETY: the device supports the description or has taken it before, and what it points to outlives the call.
    let image = gpu.own(unsafe { gpu.device.create_image(&create, None) })?;
    Ok((Image::bind(gpu, image, shape, create.tiling == vk::ImageTiling::LINEAR, alias)?, None))
}

fn is_supported(gpu: &Gpu, info: &vk::ImageCreateInfo) -> bool {
    let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, extent, .. } = *info;
    // SAFETY: a query with no pointers, on the instance's own physical device.
    let limits = unsafe {
        gpu.instance.raw.get_physical_device_image_format_properties(
            gpu.physical,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    limits.is_ok_and(|limits| {
        let most = limits.max_extent;
        (extent.width <= most.width && extent.height <= most.height && extent.depth <= most.depth)
            && info.mip_levels <= limits.max_mip_levels
            && info.array_layers <= limits.max_array_layers
            && limits.sample_counts.contains(info.samples)
    })
}
