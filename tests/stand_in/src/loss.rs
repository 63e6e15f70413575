//! A GPU that is lost at the draw that `STAND_IN_LOSES_AT` names, counting each `vkCmdDraw` as it is recorded, from 0.
//!
//! All before that draw runs, and no draw or write to a buffer after it. Submits succeed until a wait has failed, as
//! every wait then does. `VK_EXT_device_fault` reports a bad read 20 bytes into each buffer whose address was ever asked for.
//! With `STAND_IN_REFUSES_AT_ONCE`, submits fail from the very next. No command pool may be reset once a call has failed.
//!
//! There is no marker extension, unless `STAND_IN_MARKERS` is `amd` or `nv`. Then the next draw has started too.

use crate::{enumerate, next_device, write_text};
use ash::vk::{self, PipelineStageFlags as Stage};
use std::collections::{BTreeSet, HashMap};
use std::ffi::{CStr, c_void};
use std::sync::{LazyLock, Mutex, MutexGuard};

pub const EXTENSIONS: [&CStr; 3] =
    [vk::EXT_DEVICE_FAULT_NAME, vk::AMD_BUFFER_MARKER_NAME, vk::NV_DEVICE_DIAGNOSTIC_CHECKPOINTS_NAME];

static FATAL_DRAW: LazyLock<Option<u64>> =
    LazyLock::new(|| std::env::var("STAND_IN_LOSES_AT").ok().map(|text| text.parse().expect("it is a number")));

#[derive(Default)]
struct Gpu {
    draws: u64,
    recordings: HashMap<vk::CommandBuffer, Recording>,
    addresses: BTreeSet<u64>,
    /// The last that reached the top of the pipeline, and the bottom.
    checkpoints: [Option<usize>; 2],
    is_lost: bool,
    has_said_so: bool,
}

#[derive(Clone, Default)]
struct Recording {
    is_fatal: bool,
    draws_after: u32,
    /// Written at its end, as a pass allows no transfers.
    markers: HashMap<(vk::Buffer, u64), u32>,
    checkpoints: [Option<usize>; 2],
}

impl Recording {
    /// Whether what is recorded next reaches the top of the pipeline, and the bottom.
    fn reaches(&self) -> [bool; 2] {
        [self.draws_after == 0, !self.is_fatal]
    }
}

fn gpu() -> MutexGuard<'static, Gpu> {
    static GPU: LazyLock<Mutex<Gpu>> = LazyLock::new(Mutex::default);
    GPU.lock().unwrap()
}

fn with<T>(commands: vk::CommandBuffer, act: impl FnOnce(&mut Recording) -> T) -> T {
    act(gpu().recordings.entry(commands).or_default())
}

pub fn is_planned() -> bool {
    FATAL_DRAW.is_some()
}

pub fn offered() -> Vec<&'static CStr> {
    let [fault, amd, nv] = EXTENSIONS;
    match std::env::var("STAND_IN_MARKERS").as_deref() {
        Ok("amd") => vec![fault, amd],
        Ok("nv") => vec![fault, nv],
        _ => vec![fault],
    }
}

pub fn function(name: &str) -> Option<*const ()> {
    Some(match name {
        "BeginCommandBuffer" => begin as *const (),
        "EndCommandBuffer" => end as _,
        "CmdDraw" => draw as _,
        "CmdUpdateBuffer" => update as _,
        "CmdFillBuffer" => fill as _,
        "CmdWriteBufferMarkerAMD" => write_marker as _,
        "CmdSetCheckpointNV" => set_checkpoint as _,
        "ResetCommandPool" => reset_pool as _,
        "QueueSubmit" => submit as _,
        "WaitForFences" => wait_for_fences as _,
        "QueueWaitIdle" => wait_for_queue as _,
        "GetBufferDeviceAddress" => address as _,
        "GetQueueCheckpointDataNV" => checkpoints as _,
        "GetDeviceFaultInfoEXT" => fault as _,
        _ => return None,
    })
}

unsafe extern "system" fn begin(commands: vk::CommandBuffer, info: &vk::CommandBufferBeginInfo) -> vk::Result {
    gpu().recordings.remove(&commands);
    trusting! { (next_device().fp_v1_0().begin_command_buffer)(commands, info) }
}

unsafe extern "system" fn end(commands: vk::CommandBuffer) -> vk::Result {
    trusting! {
        for ((buffer, offset), value) in with(commands, |it| std::mem::take(&mut it.markers)) {
            next_device().cmd_fill_buffer(commands, buffer, offset, 4, value);
        }
        (next_device().fp_v1_0().end_command_buffer)(commands)
    }
}

unsafe extern "system" fn draw(commands: vk::CommandBuffer, vertices: u32, instances: u32, first: u32, base: u32) {
    let mut gpu = gpu();
    let is_the_one = Some(gpu.draws) == *FATAL_DRAW;
    gpu.draws += 1;
    let recording = gpu.recordings.entry(commands).or_default();
    recording.draws_after += u32::from(recording.is_fatal);
    recording.is_fatal |= is_the_one;
    if !recording.is_fatal {
        trusting! { next_device().cmd_draw(commands, vertices, instances, first, base) }
    }
}

unsafe extern "system" fn update(commands: vk::CommandBuffer, to: vk::Buffer, at: u64, size: u64, data: *const c_void) {
    if !with(commands, |it| it.is_fatal) {
        trusting! { (next_device().fp_v1_0().cmd_update_buffer)(commands, to, at, size, data) }
    }
}

unsafe extern "system" fn fill(commands: vk::CommandBuffer, to: vk::Buffer, at: u64, size: u64, value: u32) {
    if !with(commands, |it| it.is_fatal) {
        trusting! { next_device().cmd_fill_buffer(commands, to, at, size, value) }
    }
}

unsafe extern "system" fn write_marker(commands: vk::CommandBuffer, stage: Stage, to: vk::Buffer, at: u64, value: u32) {
    with(commands, |recording| {
        if recording.reaches()[usize::from(stage != Stage::TOP_OF_PIPE)] {
            recording.markers.insert((to, at), value);
        }
    });
}

unsafe extern "system" fn set_checkpoint(commands: vk::CommandBuffer, marker: usize) {
    with(commands, |recording| {
        let reached = recording.reaches().into_iter().zip(&mut recording.checkpoints).filter(|(reaches, _)| *reaches);
        reached.for_each(|(_, last)| *last = Some(marker));
    });
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let mut gpu = gpu();
    if gpu.has_said_so {
        return vk::Result::ERROR_DEVICE_LOST;
    }
    trusting! {
        let mut batches: Vec<_> = (0..count as usize).map(|index| *batches.add(index)).collect();
        for batch in &mut batches {
            for index in 0..batch.command_buffer_count {
                if gpu.is_lost {
                    batch.command_buffer_count = index;
                    break;
                }
                let commands = *batch.p_command_buffers.add(index as usize);
                let recording = gpu.recordings.get(&commands).cloned().unwrap_or_default();
                gpu.checkpoints = [0, 1].map(|stage| recording.checkpoints[stage].or(gpu.checkpoints[stage]));
                gpu.is_lost = recording.is_fatal;
            }
        }
        let result = (next_device().fp_v1_0().queue_submit)(queue, count, batches.as_ptr(), fence);
        if gpu.is_lost {
            next_device().queue_wait_idle(queue).unwrap();
            gpu.has_said_so = std::env::var_os("STAND_IN_REFUSES_AT_ONCE").is_some();
        }
        result
    }
}

unsafe extern "system" fn reset_pool(
    device: vk::Device,
    pool: vk::CommandPool,
    flags: vk::CommandPoolResetFlags,
) -> vk::Result {
    assert!(!gpu().has_said_so, "a pool was reset whose work a lost device may still be running");
    trusting! { (next_device().fp_v1_0().reset_command_pool)(device, pool, flags) }
}

fn unless_lost(wait: impl FnOnce() -> vk::Result) -> vk::Result {
    let is_lost = gpu().is_lost;
    gpu().has_said_so |= is_lost;
    if is_lost { vk::Result::ERROR_DEVICE_LOST } else { wait() }
}

unsafe extern "system" fn wait_for_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    unless_lost(|| trusting! { (next_device().fp_v1_0().wait_for_fences)(device, count, fences, all, timeout) })
}

unsafe extern "system" fn wait_for_queue(queue: vk::Queue) -> vk::Result {
    unless_lost(|| trusting! { (next_device().fp_v1_0().queue_wait_idle)(queue) })
}

unsafe extern "system" fn address(_: vk::Device, info: &vk::BufferDeviceAddressInfo) -> u64 {
    let address = trusting! { next_device().get_buffer_device_address(info) };
    gpu().addresses.insert(address);
    address
}

unsafe extern "system" fn checkpoints(_: vk::Queue, count: *mut u32, items: *mut vk::CheckpointDataNV) {
    assert!(gpu().is_lost, "checkpoints were read before the loss");
    let stages = [Stage::TOP_OF_PIPE, Stage::BOTTOM_OF_PIPE].into_iter().zip(gpu().checkpoints);
    let all: Vec<_> = stages.filter_map(|(stage, marker)| Some((stage, marker? as *mut c_void))).collect();
    _ = trusting! { enumerate(all.len(), count, items, |at, item| (item.stage, item.p_checkpoint_marker) = all[at]) };
}

unsafe extern "system" fn fault(
    _: vk::Device,
    counts: &mut vk::DeviceFaultCountsEXT,
    info: Option<&mut vk::DeviceFaultInfoEXT>,
) -> vk::Result {
    crate::device::expect_features();
    assert!(gpu().is_lost, "a fault was asked for before the loss");
    let addresses = Vec::from_iter(gpu().addresses.iter().copied());
    let items = info.map_or(std::ptr::null_mut(), |info| {
        write_text(&mut info.description, "The stand-in read what it should not");
        info.p_address_infos
    });
    (counts.vendor_info_count, counts.vendor_binary_size) = (0, 0);
    let fill = |index: usize, item: &mut vk::DeviceFaultAddressInfoEXT| {
        item.address_type = vk::DeviceFaultAddressTypeEXT::READ_INVALID;
        (item.reported_address, item.address_precision) = (addresses[index] + 20, 4);
    };
    trusting! { enumerate(addresses.len(), &mut counts.address_info_count, items, fill) }
}
