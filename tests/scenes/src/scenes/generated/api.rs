//! The parts of `VK_EXT_device_generated_commands` that the scenes use, which ash lacks.

use crate::harness::Gpu;
use ash::vk;
use std::ffi::{CStr, c_void};

pub const EXTENSIONS: [&CStr; 2] = [c"VK_EXT_device_generated_commands", ash::khr::maintenance5::NAME];
pub const PIPELINE_BINDABLE: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 38);
pub const SHADER_BINDABLE: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(1 << 7);
pub const PREPROCESS_BUFFER: vk::BufferUsageFlags2KHR = vk::BufferUsageFlags2KHR::from_raw(1 << 31);

/// A struct that starts with `sType` and `pNext`.
#[repr(C)]
pub struct Chained<T> {
    kind: u32,
    pub next: *const c_void,
    pub body: T,
}

pub trait Body: Sized {
    const KIND: u32;

    fn chained(self) -> Chained<Self> {
        Chained { kind: Self::KIND, next: std::ptr::null(), body: self }
    }
}

impl<T> Chained<T> {
    pub fn link(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }
}

/// Declares what follows `pNext` in each struct, after its `sType`.
macro_rules! bodies {
    ($($kind:literal $name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[repr(C)]
        pub struct $name { $(pub $field: $type),* }

        impl $crate::scenes::generated::api::Body for $name {
            const KIND: u32 = $kind;
        }
    )*};
}
pub(super) use bodies;

bodies! {
    1000572000 Features { generated_commands: vk::Bool32, dynamic_layout: vk::Bool32 }
    1000572001 Properties {
        limits: [u32; 7], stages: vk::ShaderStageFlags, pipeline_stages: vk::ShaderStageFlags,
        shader_stages: vk::ShaderStageFlags, abilities: [vk::Bool32; 2]
    }
    1000572002 Requirements { set: u64, layout: u64, sequences: u32, draws: u32 }
    1000572003 SetInfo { is_of_shaders: u32, info: *const c_void }
    1000572004 CommandsInfo {
        stages: vk::ShaderStageFlags, set: u64, layout: u64, address: u64, size: u64,
        preprocess_address: u64, preprocess_size: u64, sequences: u32, count_address: u64, draws: u32
    }
    1000572006 LayoutInfo {
        flags: u32, stages: vk::ShaderStageFlags, stride: u32, pipeline_layout: vk::PipelineLayout,
        token_count: u32, tokens: *const Chained<TokenInfo>
    }
    1000572007 TokenInfo { kind: u32, data: *const [u32; 3], offset: u32 }
    1000572008 PipelineWrite { index: u32, pipeline: vk::Pipeline }
    1000572009 ShaderWrite { index: u32, shader: vk::ShaderEXT }
    1000572010 SetOfPipelines { initial: vk::Pipeline, capacity: u32 }
    1000572011 SetOfShaders {
        count: u32, initial: *const vk::ShaderEXT, set_layouts: *const c_void, capacity: u32,
        range_count: u32, ranges: *const vk::PushConstantRange
    }
    1000572013 BoundPipeline { pipeline: vk::Pipeline }
}

// SAFETY: it is that extension's struct of features.
unsafe impl vk::ExtendsDeviceCreateInfo for Chained<Features> {}

pub fn features() -> (Chained<Features>, vk::PhysicalDeviceMaintenance5FeaturesKHR<'static>) {
    let fifth = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    (Features { generated_commands: vk::TRUE, dynamic_layout: vk::TRUE }.chained(), fifth)
}

/// Fails unless the device can generate commands for these stages, and choose them from such a set.
pub fn require_stages(gpu: &Gpu, stages: vk::ShaderStageFlags, set: Option<ExecutionSet>) {
    let (limits, none, abilities) = Default::default();
    let mut own = Properties { limits, stages: none, pipeline_stages: none, shader_stages: none, abilities }.chained();
    let mut all = vk::PhysicalDeviceProperties2 { p_next: (&raw mut own).cast(), ..Default::default() };
    call!(gpu.instance.get_physical_device_properties2(gpu.physical, &mut all));
    let offered = match set {
        None => own.body.stages,
        Some(set) if set.is_of_shaders => own.body.shader_stages,
        Some(_) => own.body.pipeline_stages,
    };
    assert!(offered.contains(stages), "the device generates such commands only for {offered:?}, not {stages:?}");
}

/// Calls a command of the device by its name. Each argument must have the type that the command takes.
macro_rules! invoke {
    ($gpu:expr, $name:expr, $first:expr $(, $argument:expr)* $(=> $result:ty)?) => {
        call!({
            let function = $gpu.instance.get_device_proc_addr($gpu.device.handle(), $name.as_ptr()).unwrap();
            type Untyped = unsafe extern "system" fn();
            let function = std::mem::transmute::<
                Untyped,
                unsafe extern "system" fn(_ $(, invoke!(@type $argument))*) $(-> $result)?,
            >(function);
            function($first $(, $argument)*)
        })
    };
    (@type $argument:expr) => { _ };
}
pub(super) use invoke;

/// Makes an object that lasts to the end.
pub fn create<T>(gpu: &Gpu, create: &CStr, destroy: &'static CStr, info: &Chained<T>) -> u64 {
    let (mut handle, allocator) = (0u64, std::ptr::null::<c_void>());
    invoke!(gpu, create, gpu.device.handle(), info.link(), allocator, &raw mut handle => vk::Result).result().unwrap();
    gpu.at_end(move |gpu| invoke!(gpu, destroy, gpu.device.handle(), handle, allocator));
    handle
}

/// An indirect execution set with room for four.
#[derive(Clone, Copy)]
pub struct ExecutionSet {
    pub raw: u64,
    pub is_of_shaders: bool,
}

impl ExecutionSet {
    pub fn of_pipelines(gpu: &Gpu, initial: vk::Pipeline) -> Self {
        Self::new(gpu, false, SetOfPipelines { initial, capacity: 4 }.chained().link())
    }

    pub fn of_shaders(gpu: &Gpu, initial: &[vk::ShaderEXT], ranges: &[vk::PushConstantRange]) -> Self {
        let info = SetOfShaders {
            count: initial.len() as u32,
            initial: initial.to_vec().leak().as_ptr(),
            set_layouts: std::ptr::null(),
            capacity: 4,
            range_count: ranges.len() as u32,
            ranges: ranges.as_ptr(),
        };
        // The validation layer reads the description again at each update.
        Self::new(gpu, true, Box::leak(Box::new(info.chained())).link())
    }

    fn new(gpu: &Gpu, is_of_shaders: bool, info: *const c_void) -> Self {
        let info = SetInfo { is_of_shaders: is_of_shaders.into(), info }.chained();
        let raw = create(gpu, c"vkCreateIndirectExecutionSetEXT", c"vkDestroyIndirectExecutionSetEXT", &info);
        Self { raw, is_of_shaders }
    }

    pub fn put_pipeline(self, gpu: &Gpu, index: u32, pipeline: vk::Pipeline) {
        let write = PipelineWrite { index, pipeline }.chained();
        invoke!(gpu, c"vkUpdateIndirectExecutionSetPipelineEXT", gpu.device.handle(), self.raw, 1u32, write.link());
    }

    pub fn put_shader(self, gpu: &Gpu, index: u32, shader: vk::ShaderEXT) {
        let write = ShaderWrite { index, shader }.chained();
        invoke!(gpu, c"vkUpdateIndirectExecutionSetShaderEXT", gpu.device.handle(), self.raw, 1u32, write.link());
    }
}
