//! The replay's own driver's side of `VK_EXT_descriptor_heap`, which ash does not know.

use crate::error::{During, Error, Result};
use crate::functions::Functions;
use crate::gpu::Gpu;
use crate::objects::{AddressMap, Handles, keep_view_usage, replay_layout};
use ash::vk::{self, Handle as _};
use framelight_model::Capture;
use framelight_schema::{Calls, Command, Function, Struct, Value, f};
use framelight_state::Objects as _;
use framelight_state::descriptor_heaps::Heap;
use framelight_state::descriptors::{Descriptor, kind};
use rustc_hash::FxHashMap;
use std::rc::Rc;

const TEXEL_BUFFER_INFO: u64 = 1000135000;
const IMAGE_INFO: u64 = 1000135001;
const RESOURCE_INFO: u64 = 1000135002;
const BIND_HEAP_INFO: u64 = 1000135003;
const PUSH_DATA_INFO: u64 = 1000135004;
const PROPERTIES: u64 = 1000135008;

/// What the device asks of one kind of heap.
#[derive(Clone, Copy)]
pub struct Limits {
    pub alignment: u64,
    pub largest: u64,
    pub reserved: u64,
}

pub struct Driver {
    gpu: Rc<Gpu>,
    functions: Functions,
    size_of: Function,
    /// A `VkPhysicalDeviceDescriptorHeapPropertiesEXT`.
    properties: [u64; 19],
    written: FxHashMap<Descriptor, Vec<u8>>,
    /// The index that each `VkClearColorValue` and format has been given.
    border_colors: FxHashMap<(Vec<u8>, u32), u32>,
}

/// A `VkBindHeapInfoEXT`.
pub fn bind_info(address: u64, size: u64, reserved: &std::ops::Range<u64>) -> [u64; 6] {
    [BIND_HEAP_INFO, 0, address, size, reserved.start, reserved.end - reserved.start]
}

impl Driver {
    pub fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        let functions = Functions::new(gpu);
        functions.get(Command::vkWriteResourceDescriptorsEXT)?;
        let size_of = gpu.instance.function(c"vkGetPhysicalDeviceDescriptorSizeEXT").ok_or_else(|| {
            Error::Unsupported("the Vulkan loader cannot ask for the sizes of descriptors; update it".into())
        })?;
        let mut properties = [0; 19];
        properties[0] = PROPERTIES;
        let mut all = vk::PhysicalDeviceProperties2 { p_next: properties.as_mut_ptr().cast(), ..Default::default() };
        // SAFETY: the device has the extension of the one struct in the chain, which has this size.
        unsafe { gpu.instance.raw.get_physical_device_properties2(gpu.physical, &mut all) };
        let (written, border_colors) = Default::default();
        Ok(Self { gpu: gpu.clone(), functions, size_of, properties, written, border_colors })
    }

    fn property(&self, name: f) -> u64 {
        // SAFETY: that is the struct, and its chain is empty.
        unsafe { Value::from_struct(Struct::VkPhysicalDeviceDescriptorHeapPropertiesEXT, &self.properties) }
            .get(name)
            .u64()
    }

    pub fn limits(&self, heap: Heap, embeds_samplers: bool) -> Limits {
        let reserved =
            if embeds_samplers { f::minSamplerHeapReservedRangeWithEmbedded } else { f::minSamplerHeapReservedRange };
        let [alignment, largest, reserved] = match heap {
            Heap::Resources => [f::resourceHeapAlignment, f::maxResourceHeapSize, f::minResourceHeapReservedRange],
            Heap::Samplers => [f::samplerHeapAlignment, f::maxSamplerHeapSize, reserved],
        }
        .map(|name| self.property(name));
        Limits { alignment: alignment.max(1), largest, reserved }
    }

    pub fn size_of(&self, kind: u32) -> u64 {
        let arguments = [self.gpu.physical.as_raw(), kind.into()];
        // SAFETY: the function is that command's, and callers ask for types that the program put in a heap.
        unsafe { Command::vkGetPhysicalDeviceDescriptorSizeEXT.invoke(self.size_of, &arguments) }
    }

    pub fn alignment_of(&self, kind: u32) -> u64 {
        let name = match kind {
            kind::SAMPLER => f::samplerDescriptorAlignment,
            kind::UNIFORM_BUFFER | kind::STORAGE_BUFFER | kind::ACCELERATION_STRUCTURE => f::bufferDescriptorAlignment,
            _ => f::imageDescriptorAlignment,
        };
        self.property(name).max(1)
    }

    pub fn push_address(&self, offset: u64, address: u64) -> Result<()> {
        let info = [PUSH_DATA_INFO, 0, offset, (&raw const address) as u64, 8];
        // SAFETY: that is a `VkPushDataInfoEXT`, for a part of the push data that the program has pushed too.
        unsafe { self.functions.record_with(Command::vkCmdPushDataEXT, &[info.as_ptr() as u64]) }
    }

    /// This driver's bytes for what one of the program's descriptors names.
    pub fn translate(
        &mut self,
        it: Descriptor,
        capture: &Capture,
        handles: &Handles,
        addresses: &AddressMap,
    ) -> Result<&[u8]> {
        if !self.written.contains_key(&it) {
            let bytes = match it.kind {
                kind::SAMPLER => self.sampler(it, capture, handles)?,
                _ if it.resource == 0 => self.resource(it.kind, 0)?,
                kind::SAMPLED_IMAGE | kind::STORAGE_IMAGE | kind::INPUT_ATTACHMENT => {
                    self.image(it, capture, handles)?
                }
                kind::ACCELERATION_STRUCTURE => {
                    let original = capture.manifest.rays.addresses.iter().find(|(id, _)| *id == it.resource);
                    self.range(it, original.and_then(|(_, address)| addresses.structure_at(*address)), 0)?
                }
                _ => self.range(
                    it,
                    addresses.start_of(it.resource).map(|start| start.wrapping_add(it.offset)),
                    it.range,
                )?,
            };
            self.written.insert(it, bytes);
        }
        Ok(&self.written[&it])
    }

    pub fn storage_buffer(&self, address: u64, size: u64) -> Result<Vec<u8>> {
        self.range(Descriptor { kind: kind::STORAGE_BUFFER, ..Descriptor::default() }, Some(address), size)
    }

    fn range(&self, it: Descriptor, address: Option<u64>, size: u64) -> Result<Vec<u8>> {
        let Some(address) = address else { return Ok(Vec::new()) };
        let (plain, texels) = ([address, size], [TEXEL_BUFFER_INFO, 0, it.format.into(), address, size]);
        let is_texels = matches!(it.kind, kind::UNIFORM_TEXEL_BUFFER | kind::STORAGE_TEXEL_BUFFER);
        self.resource(it.kind, if is_texels { texels.as_ptr() } else { plain.as_ptr() } as u64)
    }

    fn image(&self, it: Descriptor, capture: &Capture, handles: &Handles) -> Result<Vec<u8>> {
        let Some(original) = capture.creation(it.resource) else { return Ok(Vec::new()) };
        let (mut calls, mut usage) = (Calls::default(), vk::ImageViewUsageCreateInfo::default());
        calls.push_mapped(original, |_, id| handles.raw(id));
        let mut view = calls.edit(0).get(f::pCreateInfo);
        if !view.read().get(f::image).bool() {
            return Ok(Vec::new());
        }
        keep_view_usage(capture, original, &mut view, &mut usage);
        let info = [IMAGE_INFO, 0, view.read().as_ptr::<u8>() as u64, replay_layout(it.image_layout).into()];
        self.resource(it.kind, info.as_ptr() as u64)
    }

    /// `data` is null, or points at the struct that this type takes.
    fn resource(&self, kind: u32, data: u64) -> Result<Vec<u8>> {
        let info = [RESOURCE_INFO, 0, kind.into(), data];
        self.write(Command::vkWriteResourceDescriptorsEXT, kind, info.as_ptr() as u64)
    }

    fn sampler(&mut self, it: Descriptor, capture: &Capture, handles: &Handles) -> Result<Vec<u8>> {
        let Some(original) = capture.creation(it.sampler).filter(|it| it.command() == Command::vkCreateSampler) else {
            return Ok(Vec::new());
        };
        let mut calls = Calls::default();
        calls.push_mapped(original, |_, id| handles.raw(id));
        let mut info = calls.edit(0).get(f::pCreateInfo);
        let color = original.get(f::pCreateInfo).next(Struct::VkSamplerCustomBorderColorCreateInfoEXT);
        let index = info.by_ref().next(Struct::VkSamplerCustomBorderColorIndexCreateInfoEXT).get(f::index);
        if !index.read().is_null() && !color.is_null() {
            index.set(self.border_color(color)?.into());
        }
        self.write(Command::vkWriteSamplerDescriptorsEXT, kind::SAMPLER, info.read().as_ptr::<u8>() as u64)
    }

    fn border_color(&mut self, color: Value) -> Result<u32> {
        let (command, mut index) = (Command::vkRegisterCustomBorderColorEXT, 0u32);
        let key = (color.get(f::customBorderColor).get(f::uint32).bytes().to_vec(), color.get(f::format).u32());
        if let Some(index) = self.border_colors.get(&key) {
            return Ok(*index);
        }
        let info = vk::SamplerCustomBorderColorCreateInfoEXT { p_next: std::ptr::null(), ..crate::mirror::one(color) };
        let arguments = [self.gpu.device.handle().as_raw(), (&raw const info) as u64, 0, (&raw mut index) as u64];
        // SAFETY: these are the command's arguments, for a colour that the program registered too.
        let result = unsafe { command.invoke(self.functions.get(command)?, &arguments) };
        vk::Result::from_raw(result as i32).result().during("registering a border colour")?;
        self.border_colors.insert(key, index);
        Ok(index)
    }

    fn write(&self, command: Command, kind: u32, info: u64) -> Result<Vec<u8>> {
        let size = self.size_of(kind);
        let mut words = vec![0u64; size.div_ceil(8) as usize];
        let target = [words.as_mut_ptr() as u64, size];
        let arguments = [self.gpu.device.handle().as_raw(), 1, info, target.as_ptr() as u64];
        // SAFETY: callers pass one valid description of this type, and the target has room for its descriptor.
        let result = unsafe { command.invoke(self.functions.get(command)?, &arguments) };
        vk::Result::from_raw(result as i32).result().during("writing a descriptor")?;
        Ok(bytemuck::cast_slice(&words)[..size as usize].to_vec())
    }
}
