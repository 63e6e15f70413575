//! The capture's objects, made anew.
//!
//! All are made before the first event and live as long as the replay, since ids are never reused. Most come from the
//! program's own call. Those that only order or time work (fences, semaphores, events, pools) are not made at all.

#[allow(dead_code)]
mod addresses;
mod compiling;
mod descriptors;
mod generated;
mod heaps;
mod images;
mod lowered_sets;
mod memory;
mod relocation;
mod render_pass;

pub use addresses::AddressMap;
pub use descriptors::Descriptors;
pub use generated::SHADER_INDIRECT_BINDABLE;
pub use images::{TrackedImage, replay_layout};
pub use memory::{MemoryMap, Span, is_zeros};
pub use relocation::Relocator;
pub use render_pass::keep_contents;

use crate::error::{During, Error, Result};
use crate::functions::Functions;
use crate::gpu::{Gpu, Owned};
use ash::vk::{self, Handle as _};
use framelight_model::Capture;
use framelight_protocol::Job;
use framelight_schema::{Call, Calls, Function, Handle, Struct, Value, ValueMut, f};
use framelight_state::Id;
use framelight_state::descriptor_buffers::layout_flag;
use framelight_state::image::ImageInfo;
use framelight_state::saved::Object;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The replay's handle for each id.
#[derive(Default)]
pub struct Handles(FxHashMap<Id, u64>);

impl Handles {
    /// Null for an object that the replay does not have.
    pub fn raw(&self, id: Id) -> u64 {
        self.0.get(&id).copied().unwrap_or(0)
    }

    pub fn insert(&mut self, id: Id, raw: u64) {
        self.0.insert(id, raw);
    }

    pub fn get<T: vk::Handle>(&self, id: Id) -> T {
        T::from_raw(self.raw(id))
    }
}

pub struct Objects {
    pub handles: Handles,
    pub images: FxHashMap<Id, TrackedImage>,
    pub memory: MemoryMap,
    pub addresses: AddressMap,
    pub relocator: Option<Relocator>,
    pub structures: crate::rays::Structures,
    pub descriptors: Descriptors,
    pub lowered_sets: lowered_sets::LoweredSets,
    pub heaps: Option<heaps::Heaps>,
    /// For each render pass, a compatible one that loads all its attachments.
    pub resuming_passes: FxHashMap<Id, Owned>,
    pub functions: Functions,
    gpu: Rc<Gpu>,
    owned: Vec<Owned>,
    /// How many of the manifest's objects have been dealt with.
    done: usize,
}

impl Objects {
    /// Makes the images and buffers. [`Self::complete`] makes the rest.
    pub fn new(gpu: &Rc<Gpu>, capture: &Capture) -> Result<Self> {
        let mut handles = Handles::default();
        Ok(Self {
            images: images::create_all(gpu, capture, &mut handles)?,
            memory: MemoryMap::create(gpu, capture, &mut handles)?,
            addresses: AddressMap::new(gpu, capture, &handles),
            relocator: Relocator::new(gpu, capture)?,
            structures: crate::rays::Structures::create(gpu, capture, |id, raw| _ = handles.0.insert(id, raw))?,
            handles,
            descriptors: Descriptors::new(gpu),
            lowered_sets: lowered_sets::LoweredSets::plan(capture),
            heaps: heaps::Heaps::new(gpu, capture)?,
            resuming_passes: FxHashMap::default(),
            functions: Functions::new(gpu),
            gpu: gpu.clone(),
            owned: Vec::new(),
            done: 0,
        })
    }

    /// Carries on from where a cancelled call stopped.
    pub fn complete(&mut self, capture: &Capture, job: &dyn Job) -> Result<()> {
        let mut objects: Vec<_> = capture.manifest.objects.iter().collect();
        // An edited shader's module is younger than its pipelines.
        objects.sort_by_key(|object| (object.kind != Handle::ShaderModule, compiling::is_compiled(object)));
        let first_compiled = objects.partition_point(|object| !compiling::is_compiled(object));
        while let Some(object) = objects.get(self.done) {
            job.check_cancelled()?;
            let compiled = self.done.saturating_sub(first_compiled);
            job.progress("Compiling pipelines", compiled as f32 / (objects.len() - first_compiled).max(1) as f32);
            self.done += match compiling::is_compiled(object) {
                true => self.compile_some(capture, &objects[self.done..])?,
                false => self.create(capture, object).map(|()| 1)?,
            };
        }
        self.addresses.structures = self.structures.addresses();
        self.descriptors.allocate(capture, &self.lowered_sets.sets, &mut self.handles)
    }

    fn create(&mut self, capture: &Capture, object: &Object) -> Result<()> {
        use Handle::*;
        if object.kind == IndirectCommandsLayoutEXT {
            let layout = generated::described_layout(&self.gpu, capture.call(object.creation), &self.handles)?;
            self.handles.0.extend(layout.iter().map(|layout| (object.id, layout.raw())));
            self.owned.extend(layout);
        }
        let is_plain = matches!(
            object.kind,
            BufferView
                | DescriptorSetLayout
                | PipelineLayout
                | QueryPool
                | Sampler
                | SamplerYcbcrConversion
                | ShaderModule
        );
        if !is_plain && !matches!(object.kind, Framebuffer | ImageView | RenderPass) {
            return Ok(());
        }
        // A heap may hold more samplers than a device can make.
        if capture.is_only_described(object.id) && !capture.uses_descriptor_buffers() {
            return Ok(());
        }
        let original = capture.call(object.creation);
        let mut calls = mapped_creation(original, object, &self.handles)?;
        let mut view_usage = vk::ImageViewUsageCreateInfo::default();
        let mut info = calls.edit(0).get(f::pCreateInfo);
        match object.kind {
            DescriptorSetLayout => {
                info.get(f::flags)
                    .update(|flags| flags & !(layout_flag::DESCRIPTOR_BUFFER | layout_flag::EMBEDDED_SAMPLERS));
            }
            Framebuffer => {
                let imageless = info.next(Struct::VkFramebufferAttachmentsCreateInfo).get(f::pAttachmentImageInfos);
                imageless.for_each(|image| image.get(f::usage).update(images::without_transient));
            }
            ImageView => keep_view_usage(capture, original, &mut info, &mut view_usage),
            RenderPass => render_pass::store_everything(info),
            _ => {}
        }
        if let Some(relocator) = &self.relocator {
            relocator.patch_creation(calls.edit(0).get(f::pCreateInfo))?;
        }
        let created = self.invoke(&mut calls, object)?;
        self.handles.0.insert(object.id, created.raw());
        self.owned.push(created);
        if object.kind == RenderPass {
            render_pass::load_everything(calls.edit(0).get(f::pCreateInfo), original);
            let resuming = self.invoke(&mut calls, object)?;
            self.resuming_passes.insert(object.id, resuming);
        }
        Ok(())
    }

    /// Makes an image view that the program only described, for a heap.
    pub fn described_view(&self, capture: &Capture, id: Id) -> Result<Owned> {
        let object = capture.object_of(Handle::ImageView, id).ok_or_else(|| Error::no_such_id("image view", id))?;
        let (original, mut usage) = (capture.call(object.creation), vk::ImageViewUsageCreateInfo::default());
        let mut calls = mapped_creation(original, object, &self.handles)?;
        keep_view_usage(capture, original, &mut calls.edit(0).get(f::pCreateInfo), &mut usage);
        self.invoke(&mut calls, object)
    }

    fn invoke(&self, calls: &mut Calls, object: &Object) -> Result<Owned> {
        let function = self.function_for(calls)?;
        // SAFETY: the call is the program's own, and its parents were made before it.
        let result = unsafe { calls.invoke(0, function, self.gpu.device.handle().as_raw()) };
        self.own_created(calls, result, object)
    }

    fn function_for(&self, calls: &Calls) -> Result<Function> {
        let call = calls.get(0).ok_or_else(|| Error::Internal("a creation went missing".into()))?;
        self.functions.get(call.command())
    }

    /// Takes over what a call made, which returned `result`.
    fn own_created(&self, calls: &Calls, result: u64, object: &Object) -> Result<Owned> {
        vk::Result::from_raw(result as i32).result().during(&format!("creating {:?} {}", object.kind, object.id))?;
        let handle = calls.get(0).and_then(|call| call.created().next()).unwrap_or(0);
        Ok(self.gpu.own_raw(vk::ObjectType::from_raw(object.kind.object_type() as i32), handle))
    }
}

/// The call that made an object, with the replay's handles and without the other objects that it made.
pub fn mapped_creation(original: Call, object: &Object, handles: &Handles) -> Result<Calls> {
    if original.output().map(|(_, kind)| kind) != Some(object.kind) {
        return Err(Error::Damaged(format!("object {} comes from a call that cannot make it", object.id)));
    }
    let mut calls = Calls::default();
    calls.push_mapped(original, |_, id| handles.raw(id));
    calls.edit(0).retain(f::pCreateInfos, |index, _| index == object.index as usize);
    calls.edit(0).clear(f::pAllocator);
    Ok(calls)
}

/// The flags that ask for a pipeline to be made in some way, rather than say what it is, and the one for descriptor
/// buffers, which become sets.
pub fn creation_only_flags() -> vk::PipelineCreateFlags {
    use vk::PipelineCreateFlags as Flags;
    const CAPTURE_DATA: Flags = Flags::from_raw(0x8000_0000);
    Flags::DERIVATIVE
        | CAPTURE_DATA
        | Flags::DESCRIPTOR_BUFFER_EXT
        | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED
        | Flags::EARLY_RETURN_ON_FAILURE
        | Flags::CAPTURE_STATISTICS_KHR
        | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR
}

pub fn simplify_pipeline(mut call: ValueMut, gpu: &Gpu) {
    let dropped = u64::from(creation_only_flags().as_raw()) | generated::PIPELINE_INDIRECT_BINDABLE;
    let statistics = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR.as_raw();
    let added = if gpu.traits.instruments.executables { statistics.into() } else { 0 };
    let simplify = |flags: u64| flags & !dropped | added;
    call.by_ref().get(f::pipelineCache).set(gpu.pipeline_cache.as_raw());
    let mut info = call.get(f::pCreateInfos).at(0);
    info.by_ref().get(f::flags).update(simplify);
    info.by_ref().next(Struct::VkPipelineCreateFlags2CreateInfo).get(f::flags).update(simplify);
    info.by_ref().get(f::basePipelineHandle).set(0);
    info.by_ref().get(f::basePipelineIndex).set(u64::MAX);
    info.remove_next(Struct::VkPipelineCreationFeedbackCreateInfo);
    fill_ignored_arrays(info);
}

/// A capture leaves out the arrays that the spec ignores, as they may be junk. Some drivers read these two even so.
fn fill_ignored_arrays(mut info: ValueMut) {
    const MOST_ATTACHMENTS: usize = 32;
    let missing = |owner: Value, array, count| {
        owner.get(array).is_null().then(|| (owner.get(count).u32() as usize).min(MOST_ATTACHMENTS))
    };
    let mut blend = info.by_ref().get(f::pColorBlendState);
    if let Some(count) = missing(blend.read(), f::pAttachments, f::attachmentCount) {
        // SAFETY: that is the array's type, which holds no pointers, and no other array shares its count.
        unsafe { blend.set_array(f::pAttachments, &vec![vk::PipelineColorBlendAttachmentState::default(); count]) };
    }
    let mut rendering = info.next(Struct::VkPipelineRenderingCreateInfo);
    if let Some(count) = missing(rendering.read(), f::pColorAttachmentFormats, f::colorAttachmentCount) {
        // SAFETY: as above.
        unsafe { rendering.set_array(f::pColorAttachmentFormats, &vec![vk::Format::UNDEFINED; count]) };
    }
}

/// A view must not inherit the usages that the replay adds to its image: imageless framebuffers name the exact set.
fn keep_view_usage(capture: &Capture, original: Call, info: &mut ValueMut, storage: &mut vk::ImageViewUsageCreateInfo) {
    let view = original.get(f::pCreateInfo);
    let stated = view.next(Struct::VkImageViewUsageCreateInfo).get(f::usage).present().map(Value::u32);
    let Some(usage) = stated.or_else(|| Some(ImageInfo::of(capture, view.get(f::image).handle())?.usage)) else {
        return;
    };
    info.remove_next(Struct::VkImageViewUsageCreateInfo);
    storage.usage = vk::ImageUsageFlags::from_raw(images::without_transient(usage.into()) as u32);
    storage.p_next = info.read().get(f::pNext).as_ptr();
    // SAFETY: the value is a `VkImageViewCreateInfo`, and the caller keeps `storage` for as long as the call.
    if let Some(info) = unsafe { info.as_mut_ptr::<vk::ImageViewCreateInfo>().as_mut() } {
        info.p_next = std::ptr::from_ref(storage).cast();
    }
}
