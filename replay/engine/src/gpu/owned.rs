//! Objects that are destroyed once they are dropped and no recorded command can use them.

use super::Gpu;
use crate::error::{During, Result};
use ash::vk::{self, Handle, ObjectType};
use gpu_allocator::vulkan::Allocation;
use std::cell::Cell;
use std::rc::Rc;

pub(super) enum Garbage {
    Object(ObjectType, u64),
    Memory(Allocation),
}

pub struct Owned {
    gpu: Rc<Gpu>,
    kind: ObjectType,
    raw: u64,
    is_kept: Cell<bool>,
}

impl Owned {
    pub fn raw(&self) -> u64 {
        self.raw
    }

    pub fn handle<T: Handle>(&self) -> T {
        debug_assert_eq!(self.kind, T::TYPE);
        T::from_raw(self.raw)
    }

    /// Lets the object live as long as the device, for a cache that the device itself holds.
    pub(super) fn keep(&self) {
        self.is_kept.set(true);
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let list = if self.is_kept.get() { &self.gpu.kept } else { &self.gpu.garbage };
        list.borrow_mut().push(Garbage::Object(self.kind, self.raw));
    }
}

impl Gpu {
    /// Takes over an object that was just created on this device.
    pub fn own<T: Handle>(self: &Rc<Self>, created: Result<T, vk::Result>) -> Result<Owned> {
        let handle = created.during(&format!("creating a {:?}", T::TYPE).to_lowercase().replace('_', " "))?;
        Ok(self.own_raw(T::TYPE, handle.as_raw()))
    }

    pub fn own_raw(self: &Rc<Self>, kind: ObjectType, raw: u64) -> Owned {
        Owned { gpu: self.clone(), kind, raw, is_kept: Cell::new(false) }
    }

    pub(super) fn collect_garbage(&self) {
        for garbage in self.garbage.take() {
            match garbage {
                Garbage::Object(kind, raw) => self.destroy(kind, raw),
                Garbage::Memory(allocation) => {
                    // Freeing fails only for an allocation from another allocator.
                    let _ = self.allocator.borrow_mut().as_mut().map(|allocator| allocator.free(allocation));
                }
            }
        }
    }

    fn destroy(&self, kind: ObjectType, raw: u64) {
        macro_rules! destroy {
            ($($kind:ident => $function:ident,)*) => {
                match kind {
                    // SAFETY: the object was owned once, and nothing that is recorded or running uses it.
                    $(ObjectType::$kind => unsafe { self.device.$function(Handle::from_raw(raw), None) },)*
                    _ => self.destroy_by_name(kind, raw),
                }
            };
        }
        destroy! {
            BUFFER => destroy_buffer,
            BUFFER_VIEW => destroy_buffer_view,
            COMMAND_POOL => destroy_command_pool,
            DESCRIPTOR_POOL => destroy_descriptor_pool,
            DESCRIPTOR_SET_LAYOUT => destroy_descriptor_set_layout,
            EVENT => destroy_event,
            FENCE => destroy_fence,
            FRAMEBUFFER => destroy_framebuffer,
            IMAGE => destroy_image,
            IMAGE_VIEW => destroy_image_view,
            PIPELINE => destroy_pipeline,
            PIPELINE_LAYOUT => destroy_pipeline_layout,
            QUERY_POOL => destroy_query_pool,
            RENDER_PASS => destroy_render_pass,
            SAMPLER => destroy_sampler,
            SEMAPHORE => destroy_semaphore,
            SHADER_MODULE => destroy_shader_module,
        }
    }

    /// For the objects of extensions, whose destructors all have one signature.
    fn destroy_by_name(&self, kind: ObjectType, raw: u64) {
        let names: &[&str] = match kind {
            ObjectType::SAMPLER_YCBCR_CONVERSION => {
                &["vkDestroySamplerYcbcrConversion", "vkDestroySamplerYcbcrConversionKHR"]
            }
            ObjectType::SHADER_EXT => &["vkDestroyShaderEXT"],
            ObjectType::ACCELERATION_STRUCTURE_KHR => &["vkDestroyAccelerationStructureKHR"],
            _ => &[],
        };
        if let Some(function) = names.iter().find_map(|name| self.function(name)) {
            // SAFETY: each of these takes a device, a 64-bit handle and an allocator; the object is unused, as above.
            unsafe {
                let destroy: vk::PFN_vkDestroySampler = std::mem::transmute(function);
                destroy(self.device.handle(), Handle::from_raw(raw), std::ptr::null());
            }
        }
    }

    /// A device-level command, if the device has it.
    pub fn function(&self, name: &str) -> vk::PFN_vkVoidFunction {
        let name = std::ffi::CString::new(name).ok()?;
        // SAFETY: the name ends in a zero, and the device is alive.
        unsafe { self.instance.raw.get_device_proc_addr(self.device.handle(), name.as_ptr()) }
    }
}
