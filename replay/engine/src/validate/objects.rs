//! The capture's objects, each from the program's own call, which the layer judges.

use super::log::{Log, Origin};
use crate::error::{During, Error, Result};
use crate::functions::Functions;
use crate::gpu::{Gpu, Memory, Owned};
use crate::objects::{Descriptors, Handles, simplify_pipeline};
use ash::vk::{self, Handle as _};
use framelight_model::Capture;
use framelight_protocol::Job;
use framelight_schema::{Calls, Handle, Struct, ValueMut, f};
use framelight_state::saved::Object;
use std::ffi::CString;
use std::rc::Rc;

pub struct Objects {
    pub handles: Handles,
    pub descriptors: Descriptors,
    pub memories: Vec<Memory>,
    owned: Vec<Owned>,
}

pub struct Builder<'a> {
    pub gpu: &'a Rc<Gpu>,
    pub capture: &'a Capture,
    pub log: &'a mut Log,
    pub objects: Objects,
    functions: &'a Functions,
}

impl Objects {
    pub fn create(
        gpu: &Rc<Gpu>,
        capture: &Capture,
        functions: &Functions,
        log: &mut Log,
        job: &dyn Job,
    ) -> Result<Self> {
        let (handles, memories, owned) = Default::default();
        let objects = Self { handles, descriptors: Descriptors::new(gpu), memories, owned };
        let mut builder = Builder { gpu, capture, log, objects, functions };
        builder.create_buffers()?;
        let all = &capture.manifest.objects;
        for (position, object) in all.iter().enumerate().filter(|(_, object)| !capture.is_only_described(object.id)) {
            job.check_cancelled()?;
            job.progress("Validating objects", position as f32 / all.len() as f32);
            builder.create(object)?;
        }
        builder.objects.descriptors.allocate(capture, &[], &mut builder.objects.handles)?;
        capture.objects_of(Handle::DescriptorSet).for_each(|set| builder.name(set));
        builder.restore_keyframe()?;
        Ok(builder.objects)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // Views and acceleration structures go before what they lie in.
        self.owned.reverse();
        self.owned.clear();
    }
}

impl Builder<'_> {
    fn create(&mut self, object: &Object) -> Result<()> {
        use Handle::*;
        match object.kind {
            Image => return self.create_image(object),
            AccelerationStructureKHR
            | BufferView
            | DescriptorSetLayout
            | Framebuffer
            | ImageView
            | Pipeline
            | PipelineLayout
            | QueryPool
            | RenderPass
            | Sampler
            | SamplerYcbcrConversion
            | ShaderEXT
            | ShaderModule => {}
            _ => return Ok(()),
        }
        let mut calls = self.mapped_creation(object)?;
        match object.kind {
            Pipeline => adapt_pipeline(calls.edit(0), self.gpu),
            RenderPass => super::use_plain_layouts(calls.edit(0)),
            // Linked stages are made one by one here.
            ShaderEXT => {
                let linked = u64::from(vk::ShaderCreateFlagsEXT::LINK_STAGE.as_raw());
                calls.edit(0).get(f::pCreateInfos).get(f::flags).update(|flags| flags & !linked);
            }
            _ => {}
        }
        let created = self.invoke(&mut calls, object)?;
        if object.kind == QueryPool {
            let count = self.capture.create_info(object).get(f::queryCount).u32();
            self.gpu.reset_queries(vk::QueryPool::from_raw(created), 0, count);
        }
        Ok(())
    }

    /// The call that made an object, with this device's handles and without the other objects that it made.
    pub fn mapped_creation(&self, object: &Object) -> Result<Calls> {
        crate::objects::mapped_creation(self.capture.call(object.creation), object, &self.objects.handles)
    }

    /// Returns the new handle.
    pub fn invoke(&mut self, calls: &mut Calls, object: &Object) -> Result<u64> {
        let command = calls.get(0).ok_or_else(|| Error::Internal("a creation went missing".into()))?.command();
        let (function, device) = (self.functions.get(command)?, self.gpu.device.handle().as_raw());
        // SAFETY: the call is the program's own, and its parents were made before it.
        let (result, is_valid) =
            self.log.judge(Origin::Creation(object.id), || unsafe { calls.invoke(0, function, device) });
        let reason = self.log.entries.last().filter(|_| !is_valid).map(|entry| format!(" ({})", entry.message.text));
        let activity = format!("creating {}{}", self.capture.link(object.kind, object.id), reason.unwrap_or_default());
        vk::Result::from_raw(result as i32).result().during(&activity)?;
        let handle = calls.get(0).and_then(|call| call.created().next()).unwrap_or(0);
        Ok(self.adopt(object, self.gpu.own_raw(object_type(object), handle)))
    }

    pub fn adopt(&mut self, object: &Object, created: Owned) -> u64 {
        let handle = created.raw();
        self.objects.handles.insert(object.id, handle);
        self.objects.owned.push(created);
        self.name(object);
        handle
    }

    /// Lets messages speak of it as the program does.
    fn name(&mut self, object: &Object) {
        let handle = self.objects.handles.raw(object.id);
        if handle == 0 {
            return;
        }
        self.log.ids.insert(handle, object.id);
        let Some(name) = object.name.as_deref().and_then(|name| CString::new(name).ok()) else { return };
        let mut info = vk::DebugUtilsObjectNameInfoEXT::default().object_name(&name);
        (info.object_type, info.object_handle) = (object_type(object), handle);
        let arguments = [self.gpu.device.handle().as_raw(), (&raw const info) as u64];
        let command = framelight_schema::Command::vkSetDebugUtilsObjectNameEXT;
        if let Ok(function) = self.functions.get(command) {
            // SAFETY: the object is live and of that type, and the name outlives the call.
            unsafe { command.invoke(function, &arguments) };
        }
    }
}

fn object_type(object: &Object) -> vk::ObjectType {
    vk::ObjectType::from_raw(object.kind.object_type() as i32)
}

/// As for any replay, but descriptor buffers stay what they are.
fn adapt_pipeline(mut call: ValueMut, gpu: &Gpu) {
    let info = call.read().get(f::pCreateInfos);
    let wide = Struct::VkPipelineCreateFlags2CreateInfo;
    let descriptor_buffer = u64::from(vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT.as_raw());
    let kept = [info, info.next(wide)].map(|owner| owner.get(f::flags).u64() & descriptor_buffer);
    simplify_pipeline(call.by_ref(), gpu);
    let mut info = call.get(f::pCreateInfos).at(0);
    info.by_ref().get(f::flags).update(|flags| flags | kept[0]);
    info.next(wide).get(f::flags).update(|flags| flags | kept[1]);
}
