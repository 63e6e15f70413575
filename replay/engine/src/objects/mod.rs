//! The capture's objects, made anew.
//!
//! All are made before the first event and live as long as the replay, since ids are never reused. Most come from the
//! program's own call. Those that only order or time work (fences, semaphores, events, pools) are not made at all.

mod addresses;
mod changes;
mod compiling;
mod creation;
mod descriptors;
mod generated;
mod heaps;
mod images;
mod lowered_sets;
mod mapped_image;
mod memory;
mod relocation;
mod render_pass;

pub use addresses::AddressMap;
pub use creation::{creation_only_flags, mapped_creation, simplify_pipeline};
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
use creation::keep_view_usage;
use framelight_model::Capture;
use framelight_protocol::Job;
use framelight_schema::{Calls, Function, Handle, Struct, f};
use framelight_state::Id;
use framelight_state::descriptor_buffers::layout_flag;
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
