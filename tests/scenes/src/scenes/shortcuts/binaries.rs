//! Patches 0 to 3, by pipelines that are made from binaries, with no shader named. The binaries come from a pipeline
//! that is gone by then: as they are for the even patches, and by way of their bytes for the odd ones.

use super::{draw_patches, stages_of};
use crate::Options;
use crate::harness::recipe::Recipe;
use crate::harness::{BLACK, Gpu, Needs, Target};
use crate::scenes::SIZE;
use ash::vk::{self, Handle as _};
use std::ffi::CStr;

// ash lacks this extension, so its structs are arrays of eight-byte slots that begin with these types.
const CREATE_INFO: u64 = 1_000_483_001;
const BINARY_INFO: u64 = 1_000_483_002;
const KEY: u64 = 1_000_483_003;
const RELEASE_INFO: u64 = 1_000_483_005;
const DATA_INFO: u64 = 1_000_483_006;
const HANDLES_INFO: u64 = 1_000_483_009;
const CAPTURE_DATA: u64 = 0x8000_0000;

#[repr(C)]
struct Features {
    kind: u64,
    next: usize,
    pipeline_binaries: vk::Bool32,
}

// SAFETY: it is a `VkPhysicalDevicePipelineBinaryFeaturesKHR`.
unsafe impl vk::ExtendsDeviceCreateInfo for Features {}

pub fn run(options: &Options) {
    let mut features = Features { kind: 1_000_483_000, next: 0, pipeline_binaries: vk::TRUE };
    let mut maintenance = vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
    let extensions = &[c"VK_KHR_pipeline_binary", ash::khr::maintenance5::NAME];
    let gpu = &Gpu::new(options, Needs { extensions, more: vec![&mut features, &mut maintenance], ..Needs::default() });
    let color = gpu.color_image("color", SIZE);
    let (target, layout) = (Target::new(gpu, &color, None, Some(BLACK)), gpu.layout(&[]));
    let recipe = Recipe::new(&target, layout);

    let first_key = global_key(gpu);
    let binaries = extract(gpu, recipe);
    let stored: Vec<_> = binaries.iter().map(|binary| store(gpu, *binary)).collect();
    draw_patches(gpu, options, &target, layout, || {
        assert_eq!(global_key(gpu), first_key);
        let loaded = load(gpu, &stored);
        let pipelines = vec![build(gpu, recipe, &binaries), build(gpu, recipe, &loaded)];
        destroy(gpu, &loaded);
        pipelines
    });
    destroy(gpu, &binaries);
}

/// Calls a function of the device whose other arguments are all pointers or handles.
fn invoke(gpu: &Gpu, name: &CStr, [a, b, c, d]: [u64; 4]) -> vk::Result {
    type Function = unsafe extern "system" fn(vk::Device, u64, u64, u64, u64) -> vk::Result;
    let function = call!(gpu.instance.get_device_proc_addr(gpu.device.handle(), name.as_ptr())).unwrap();
    call!(std::mem::transmute::<unsafe extern "system" fn(), Function>(function)(gpu.device.handle(), a, b, c, d))
}

fn input<T>(items: &[T]) -> u64 {
    items.as_ptr() as u64
}

fn output<T>(items: &mut [T]) -> u64 {
    items.as_mut_ptr() as u64
}

fn global_key(gpu: &Gpu) -> [u64; 7] {
    let mut key = [KEY, 0, 0, 0, 0, 0, 0];
    invoke(gpu, c"vkGetPipelineKeyKHR", [0, output(&mut key), 0, 0]).result().unwrap();
    key
}

fn create(gpu: &Gpu, keys_and_data: u64, pipeline: vk::Pipeline) -> Vec<u64> {
    let (info, mut handles) = ([CREATE_INFO, 0, keys_and_data, pipeline.as_raw(), 0], [HANDLES_INFO, 0, 0, 0]);
    let create = |handles| invoke(gpu, c"vkCreatePipelineBinariesKHR", [input(&info), 0, handles, 0]).result().unwrap();
    create(output(&mut handles));
    let mut binaries = vec![0u64; handles[2] as usize];
    handles[3] = output(&mut binaries);
    create(output(&mut handles));
    assert!(!binaries.is_empty());
    binaries
}

fn extract(gpu: &Gpu, recipe: Recipe) -> Vec<u64> {
    let mut flags =
        vk::PipelineCreateFlags2CreateInfoKHR::default().flags(vk::PipelineCreateFlags2KHR::from_raw(CAPTURE_DATA));
    let pipeline = recipe.build_unowned(gpu, |info| {
        flags.p_next = info.p_next;
        info.p_next = (&raw const flags).cast();
    });
    let (binaries, release) = (create(gpu, 0, pipeline), [RELEASE_INFO, 0, pipeline.as_raw()]);
    invoke(gpu, c"vkReleaseCapturedPipelineDataKHR", [input(&release), 0, 0, 0]).result().unwrap();
    call!(gpu.device.destroy_pipeline(pipeline, None));
    binaries
}

fn store(gpu: &Gpu, binary: u64) -> ([u64; 7], Vec<u8>) {
    let (info, mut key, mut size) = ([DATA_INFO, 0, binary], [KEY, 0, 0, 0, 0, 0, 0], [0usize]);
    let mut get = |data| {
        let arguments = [input(&info), output(&mut key), output(&mut size), data];
        invoke(gpu, c"vkGetPipelineBinaryDataKHR", arguments).result().unwrap();
        size[0]
    };
    let mut data = vec![0; get(0)];
    get(output(&mut data));
    (key, data)
}

fn load(gpu: &Gpu, stored: &[([u64; 7], Vec<u8>)]) -> Vec<u64> {
    let (keys, data): (Vec<_>, Vec<_>) =
        stored.iter().map(|(key, data)| (*key, [data.len() as u64, input(data)])).unzip();
    let keys_and_data = [stored.len() as u64, input(&keys), input(&data)];
    create(gpu, input(&keys_and_data), vk::Pipeline::null())
}

fn build(gpu: &Gpu, recipe: Recipe, binaries: &[u64]) -> vk::Pipeline {
    let mut link = [BINARY_INFO, 0, binaries.len() as u64, input(binaries)];
    let mut stages = [vk::PipelineShaderStageCreateInfo::default(); 2];
    recipe.build_unowned(gpu, |info| {
        for (bare, stage) in stages.iter_mut().zip(stages_of(info)) {
            *bare = bare.stage(stage.stage).name(c"main");
        }
        link[1] = info.p_next as u64;
        (info.p_next, info.p_stages) = (link.as_ptr().cast(), stages.as_ptr().cast());
    })
}

fn destroy(gpu: &Gpu, binaries: &[u64]) {
    binaries.iter().for_each(|binary| _ = invoke(gpu, c"vkDestroyPipelineBinaryKHR", [*binary, 0, 0, 0]));
}
