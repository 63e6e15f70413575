//! Creating objects and binding them to memory.

use super::{binaries, journal, usage};
use crate::device::Device;
use crate::intercept::Intercepted;
use crate::memory::Memory;
use crate::record::Action;
use crate::recording::CommandBuffer;
use crate::slot_of;
use crate::track::{EVERYTHING, Object, Queue, Resource, State, Swapchain};
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Command, Handle, Struct, Value, f};
use framelight_state::descriptors::{SetContents, SetLayout, allocation};
use framelight_state::image::{ImageInfo, TILING_LINEAR};
use framelight_state::saved::{Binding, LinearLayout};
use framelight_state::sparse::{SPARSE_BINDING, SPARSE_RESIDENCY};
use framelight_state::spirv::Stores;
use framelight_state::{Id, Objects};
use std::sync::Arc;

const BUFFER_USAGE_DEVICE_ADDRESS: u64 = 0x2_0000;

pub fn create(device: &Device, intercepted: &Intercepted) {
    let is_readable = usage::forward_with_more_usage(device, intercepted);
    let call = intercepted.call;
    let is_out_of_memory =
        matches!(intercepted.result(), vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY);
    if is_out_of_memory && call.command() == Command::vkAllocateMemory && device.state.lock().backlog.is_keeping() {
        // The backlog may be holding on to memory that the program has freed.
        device.state.lock().forget_the_past();
        intercepted.forward_again();
    }
    // Of a batch of pipelines or shaders, some may have been made although the call failed.
    if intercepted.result().as_raw() < 0 && call.get(f::pCreateInfos).is_null() {
        return;
    }
    let infos = call.get(f::pCreateInfos).or(call.get(f::pCreateInfo));
    let stores = infos.iter().map(stores_of_inline_code).collect();

    let mut state = device.state.lock();
    let mut record = state.objects.identify(call);
    let stand_ins = binaries::restore_shaders(device, &mut state.objects, call, &mut record);
    let (record, made) = state.objects.create_from(record, call, stores);
    made.iter().for_each(|object| track(device, &mut state, call, object, is_readable));
    if let Some(watch) = &state.watch {
        stand_ins.iter().filter_map(|id| state.objects.get(*id)).for_each(|module| watch.log_object(&state, module));
        watch.log_creation(&state, &record, intercepted.in_driver(), intercepted.result().as_raw(), &made);
    }
    stand_ins.into_iter().for_each(|module| _ = state.destroy(module));
    if let Some(journal) = &mut state.journal {
        let action = Action::Call { call: record, result: intercepted.result().as_raw() };
        journal.add(intercepted.start, intercepted.driver_time(), action);
    }
}

/// The stores of the SPIR-V within a create info. Modules that it names bring their own.
fn stores_of_inline_code(info: Value) -> Stores {
    let modules = stages_of(info).iter().map(|stage| stage.next(Struct::VkShaderModuleCreateInfo)).chain([info]);
    let mut stores = Stores::default();
    modules.for_each(|module| stores.add(&Stores::of(module.get(f::pCode).bytes())));
    stores
}

/// The stages of any kind of pipeline.
pub fn stages_of(info: Value) -> Value {
    let has_stages = info.get(f::stageCount).bool() && has_shader_stages(info);
    if has_stages { info.get(f::pStages) } else { info.get(f::stage) }
}

/// A library of only vertex input or fragment output may leave junk in `pStages`, and so may a mere link.
fn has_shader_stages(info: Value) -> bool {
    const SHADER_SUBSETS: u64 = 0x6;
    let is_graphics = info.struct_name() == Some(Struct::VkGraphicsPipelineCreateInfo);
    match info.next(Struct::VkGraphicsPipelineLibraryCreateInfoEXT).present() {
        Some(library) => library.get(f::flags).has(SHADER_SUBSETS),
        None => !is_graphics || !info.next(Struct::VkPipelineLibraryCreateInfoKHR).get(f::libraryCount).bool(),
    }
}

/// Starts the state that some kinds of object have.
fn track(device: &Device, state: &mut State, call: Call, object: &Arc<Object>, is_readable: bool) {
    let (id, handle) = (object.id, object.handle);
    let info = call.get(f::pCreateInfo).or(call.get(f::pAllocateInfo));
    state.add_to_pool(object);
    match object.kind {
        Handle::Buffer => _ = state.resources.insert(id, Resource::buffer(handle, info.get(f::size).u64())),
        Handle::Image => {
            let image = ImageInfo::from_creation(call).map(|info| Resource::image(handle, info, None, is_readable));
            state.resources.extend(image.map(|image| (id, image)));
        }
        Handle::DeviceMemory => {
            let flags = device.gpu.memory_types[info.get(f::memoryTypeIndex).u32() as usize];
            let import = info.next(Struct::VkImportMemoryHostPointerInfoEXT);
            let import = import.get(f::handleType).bool().then(|| import.get(f::pHostPointer).u64() as usize);
            let size = info.get(f::allocationSize).u64();
            state
                .memories
                .insert(id, Memory::new(vk::DeviceMemory::from_raw(handle), size, flags, state.epoch, import));
            state.shadow(id);
        }
        Handle::DescriptorSet => {
            let (layout, variable_count) = allocation(object.creation(), object.index as usize);
            let layout = SetLayout::of(&state.objects, layout).unwrap_or_default();
            state.sets.insert(id, Arc::new(SetContents::new(&layout, variable_count)));
        }
        Handle::CommandBuffer => {
            let pool = object.parent(Handle::CommandPool).map_or(Value::NULL, |it| it.creation().get(f::pCreateInfo));
            let is_protected = pool.get(f::flags).has(vk::CommandPoolCreateFlags::PROTECTED.as_raw().into());
            let can_copy = !is_protected && device.gpu.can_copy(pool.get(f::queueFamilyIndex).u32());
            let is_secondary = info.get(f::level).bool();
            device.share().into_iter().for_each(|it| CommandBuffer::add(handle, id, is_secondary, can_copy, it));
        }
        Handle::RenderPass => device.watch.iter().for_each(|watch| watch.add_render_pass(device, object)),
        Handle::DescriptorSetLayout => super::descriptor_buffers::measure_layout(device, state, object),
        Handle::DescriptorUpdateTemplate => device.templates.add(handle, object.clone()),
        Handle::SwapchainKHR => add_swapchain(device, state, call, object, is_readable),
        _ => {}
    }
    if matches!(object.kind, Handle::Buffer | Handle::Image) && info.get(f::flags).has(SPARSE_BINDING) {
        // SAFETY: it has just been made, and a sparse resource can be measured with no memory.
        let size = unsafe { measure(device, state, id, 0) }.unwrap_or(1);
        state.make_sparse(id, size, info.get(f::flags).has(SPARSE_RESIDENCY));
    }
}

fn add_swapchain(device: &Device, state: &mut State, call: Call, swapchain: &Arc<Object>, is_readable: bool) {
    let mut count = 0u32;
    // SAFETY: the swapchain has just been made, and there is room for as many images as the driver said.
    let handles = unsafe {
        let mut get = |images| {
            device
                .invoke(Command::vkGetSwapchainImagesKHR, &[swapchain.handle, (&raw mut count) as u64, images])
                .map(|_| count)
        };
        let mut handles = vec![0u64; get(0).unwrap_or(0) as usize];
        get(handles.as_mut_ptr() as u64);
        handles
    };
    let mut images = Vec::new();
    for (index, handle) in handles.into_iter().enumerate() {
        let Some(info) = ImageInfo::from_creation(call) else { break };
        let id = state.objects.add_swapchain_image(swapchain, handle, index).id;
        let image = Resource::image(handle, info, Some(swapchain.id), is_readable);
        state.resources.insert(id, Resource { bound_in: Some(state.epoch), ..image });
        images.push(id);
    }
    let is_writable =
        is_readable && usage::surface_allows(device, call.get(f::pCreateInfo), vk::ImageUsageFlags::TRANSFER_DST);
    let window = state
        .frames
        .windows
        .add_swapchain(device.instance.window_of(call.get(f::pCreateInfo).get(f::surface).handle()));
    state.swapchains.insert(swapchain.id, Swapchain { window, images, is_writable });
}

pub fn queue(device: &Device, intercepted: &Intercepted) {
    intercepted.forward();
    let call = intercepted.call;
    let family = call.get(f::pQueueInfo).or(call.arguments()).get(f::queueFamilyIndex).u32();
    let mut state = device.state.lock();
    for queue in state.objects.create(call, Vec::new()).1 {
        state.queues.push(Queue { handle: queue.handle, id: queue.id, family, labels: Vec::new() });
        state.watch.iter().for_each(|watch| watch.log_object(&state, &queue));
    }
}

pub fn bind(device: &Device, intercepted: &Intercepted) {
    if !intercepted.forward() {
        return;
    }
    let mut state = device.state.lock();
    let mut exposed = Vec::new();
    for info in intercepted.call.get(f::pBindInfos).or(intercepted.call.arguments()).iter() {
        let id = state.objects.id_of(info.get(f::buffer).or(info.get(f::image)));
        let memory = state.objects.id_of(info.get(f::memory));
        // SAFETY: the program has just bound it.
        if let Some(size) = unsafe { measure(device, &mut state, id, memory) } {
            state.bind(id, Binding { memory, offset: info.get(f::memoryOffset).u64(), size });
            state.watch.iter().for_each(|watch| watch.log_binding(&state, id));
            exposed.extend(images_exposed_by(&state, id));
        }
    }
    journal(&mut state, intercepted);
    drop(state);
    exposed.into_iter().for_each(|image| rescue(device, image));
}

/// The destroyed images that a keyframe has not finished copying and that the program can now write over through a mapping.
fn images_exposed_by(state: &State, id: Id) -> Vec<Id> {
    let is_mappable = |it: &&Resource| {
        it.is_linear()
            && it.place().and_then(|(memory, _)| state.memories.get(&memory)).is_some_and(Memory::is_host_visible)
    };
    let overlaps = state.resources.get(&id).filter(is_mappable).into_iter().flat_map(|it| &it.overlaps);
    let is_lacking = |id: Id| {
        state.keyframes.iter().any(|keyframe| state.lacks(keyframe, id, &EVERYTHING))
            || !state.readers_of(id).is_empty()
    };
    let lacking = overlaps.copied().filter(|id| !state.objects.is_alive(*id) && is_lacking(*id));
    lacking.filter(|id| state.resources.get(id).is_some_and(|it| !it.is_linear())).collect()
}

/// No submit will come before the program's writes, so this is the last moment for a copy.
fn rescue(device: &Device, image: Id) {
    device.preserve_for_host(image);
    device.state.lock().overwrite(image);
}

/// Asks the driver what a capture needs to know of a resource, and returns the size of its binding.
///
/// # Safety
/// The resource is live, and is sparse or bound to this memory.
unsafe fn measure(device: &Device, state: &mut State, id: Id, memory: Id) -> Option<u64> {
    const IMAGE_CREATE_DISJOINT: u32 = 0x200;
    let resource = state.resources.get_mut(&id)?;
    // SAFETY: passed on to the caller. Each query is only made of a resource that allows it.
    unsafe {
        let Some(image) = &mut resource.image else {
            let info = state.objects.creation(id)?.get(f::pCreateInfo);
            if framelight_state::buffer::usage(info).has(BUFFER_USAGE_DEVICE_ADDRESS) {
                let query = vk::BufferDeviceAddressInfo::default().buffer(vk::Buffer::from_raw(resource.handle));
                resource.address = device.invoke(Command::vkGetBufferDeviceAddress, &[slot_of(&query)]);
            }
            return Some(resource.buffer_size);
        };
        if image.info.flags & IMAGE_CREATE_DISJOINT != 0 {
            // Each plane has a binding of its own. One of them stands for the image.
            return Some(1);
        }
        let handle = vk::Image::from_raw(resource.handle);
        if image.info.tiling == TILING_LINEAR && state.memories.get(&memory)?.is_host_visible() {
            let aspect = vk::ImageAspectFlags::from_raw(image.info.format.aspects().first()?.bit);
            let layout = device
                .gpu
                .api
                .get_image_subresource_layout(handle, vk::ImageSubresource::default().aspect_mask(aspect));
            image.linear = Some(LinearLayout { offset: layout.offset, row_pitch: layout.row_pitch });
        }
        Some(device.gpu.api.get_image_memory_requirements(handle).size)
    }
}
