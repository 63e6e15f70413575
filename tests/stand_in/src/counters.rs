//! Counters of the `vkCmdDraw` calls inside a query. Each takes a pass of its own.
//!
//! | Counter | Value |
//! |---|---|
//! | Whole buffer | none: it can measure only a whole command buffer |
//! | Draws | how many there are |
//! | Vertices fetched | their vertices, over all instances |
//! | Shaders busy | 12.5% for each instance |

use crate::{enumerate, find, next_device, write_text};
use ash::vk::{self, PerformanceCounterScopeKHR as Scope, PerformanceCounterStorageKHR as Storage};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard};

const COUNTERS: [(&str, Scope, Storage); 4] = [
    ("Whole buffer", Scope::COMMAND_BUFFER, Storage::UINT64),
    ("Draws", Scope::COMMAND, Storage::UINT32),
    ("Vertices fetched", Scope::RENDER_PASS, Storage::UINT64),
    ("Shaders busy", Scope::COMMAND, Storage::FLOAT32),
];

#[derive(Clone, Copy, Default)]
struct Tally {
    draws: u32,
    vertices: u64,
    instances: u32,
}

struct State {
    is_locked: bool,
    began_locked: bool,
    /// The one pool of counters, and which it holds.
    pool: Option<(vk::QueryPool, Vec<u32>)>,
    since_begin: Option<Tally>,
    recorded: Vec<(u32, Tally)>,
    /// By query and pass.
    submitted: BTreeMap<(u32, u32), Tally>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        is_locked: false,
        began_locked: false,
        pool: None,
        since_begin: None,
        recorded: Vec::new(),
        submitted: BTreeMap::new(),
    });
    STATE.lock().unwrap()
}

fn counters_of(pool: vk::QueryPool) -> Option<Vec<u32>> {
    state().pool.clone().filter(|it| it.0 == pool).map(|it| it.1)
}

pub unsafe extern "system" fn list(
    _: vk::PhysicalDevice,
    _family: u32,
    count: *mut u32,
    counters: *mut vk::PerformanceCounterKHR,
    texts: *mut vk::PerformanceCounterDescriptionKHR,
) -> vk::Result {
    trusting! {
        _ = enumerate(COUNTERS.len(), count, texts, |index, text| write_text(&mut text.name, COUNTERS[index].0));
        enumerate(COUNTERS.len(), count, counters, |index, it| (_, it.scope, it.storage) = COUNTERS[index])
    }
}

pub extern "system" fn passes(_: vk::PhysicalDevice, info: &vk::QueryPoolPerformanceCreateInfoKHR, passes: &mut u32) {
    *passes = info.counter_index_count;
}

pub extern "system" fn lock(_: vk::Device, _: &vk::AcquireProfilingLockInfoKHR) -> vk::Result {
    state().is_locked = true;
    vk::Result::SUCCESS
}

pub extern "system" fn unlock(_: vk::Device) {
    assert!(std::mem::take(&mut state().is_locked), "the lock is not held");
}

/// A pool of timestamps gives the pool of counters its handle.
pub unsafe extern "system" fn create_pool(
    device: vk::Device,
    info: &vk::QueryPoolCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pool: *mut vk::QueryPool,
) -> vk::Result {
    let (create, kind) =
        (next_device().fp_v1_0().create_query_pool, vk::StructureType::QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR);
    trusting! {
        let Some(chosen) = find::<vk::QueryPoolPerformanceCreateInfoKHR>(info.p_next, kind).next() else {
            return create(device, info, allocator, pool);
        };
        crate::device::expect_features();
        let counters = std::slice::from_raw_parts((*chosen).p_counter_indices, (*chosen).counter_index_count as usize);
        let plain = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
        let result = create(device, &plain.query_count(info.query_count), allocator, pool);
        state().pool = Some((*pool, counters.to_vec()));
        result
    }
}

pub unsafe extern "system" fn destroy_pool(
    _: vk::Device,
    pool: vk::QueryPool,
    allocator: Option<&vk::AllocationCallbacks>,
) {
    let mut state = state();
    if state.pool.take_if(|it| it.0 == pool).is_some() {
        state.submitted.clear();
    }
    trusting! { next_device().destroy_query_pool(pool, allocator) }
}

pub unsafe extern "system" fn begin_commands(
    commands: vk::CommandBuffer,
    info: &vk::CommandBufferBeginInfo,
) -> vk::Result {
    let mut state = state();
    state.began_locked = state.is_locked;
    trusting! { (next_device().fp_v1_0().begin_command_buffer)(commands, info) }
}

pub unsafe extern "system" fn begin_query(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    query: u32,
    flags: vk::QueryControlFlags,
) {
    if counters_of(pool).is_none() {
        return trusting! { next_device().cmd_begin_query(commands, pool, query, flags) };
    }
    let mut state = state();
    assert!(state.is_locked && state.began_locked, "the command buffer did not begin under the lock");
    state.since_begin = Some(Tally::default());
}

pub unsafe extern "system" fn end_query(commands: vk::CommandBuffer, pool: vk::QueryPool, query: u32) {
    if counters_of(pool).is_none() {
        return trusting! { next_device().cmd_end_query(commands, pool, query) };
    }
    let mut state = state();
    let tally = state.since_begin.take().expect("the query has begun");
    state.recorded.push((query, tally));
}

pub unsafe extern "system" fn draw(commands: vk::CommandBuffer, vertices: u32, instances: u32, first: u32, base: u32) {
    if let Some(tally) = &mut state().since_begin {
        tally.draws += 1;
        tally.vertices += u64::from(vertices) * u64::from(instances);
        tally.instances += instances;
    }
    trusting! { next_device().cmd_draw(commands, vertices, instances, first, base) }
}

pub unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    info: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let (mut state, kind) = (state(), vk::StructureType::PERFORMANCE_QUERY_SUBMIT_INFO_KHR);
    for (query, tally) in std::mem::take(&mut state.recorded) {
        assert!(state.is_locked, "the lock was given back too soon");
        let pass = trusting! {
            find::<vk::PerformanceQuerySubmitInfoKHR>((*info).p_next, kind).next().map_or(0, |it| (*it).counter_pass_index)
        };
        state.submitted.insert((query, pass), tally);
    }
    trusting! { (next_device().fp_v1_0().queue_submit)(queue, count, info, fence) }
}

pub unsafe extern "system" fn results(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    data: *mut c_void,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> vk::Result {
    let Some(counters) = counters_of(pool) else {
        let read = next_device().fp_v1_0().get_query_pool_results;
        return trusting! { read(device, pool, first, count, size, data, stride, flags) };
    };
    for query in 0..count {
        for (pass, &counter) in (0..).zip(&counters) {
            let Some(tally) = state().submitted.get(&(first + query, pass)).copied() else {
                return vk::Result::NOT_READY;
            };
            // The half that a 32-bit counter leaves unused holds junk.
            let mut result = vk::PerformanceCounterResultKHR { uint64: u64::MAX };
            match counter {
                1 => result.uint32 = tally.draws,
                2 => result.uint64 = tally.vertices,
                3 => result.float32 = tally.instances as f32 * 12.5,
                _ => panic!("that counter cannot measure a draw"),
            }
            let offset = (u64::from(query) * stride) as usize + pass as usize * size_of_val(&result);
            assert!(offset + size_of_val(&result) <= size);
            trusting! { data.byte_add(offset).cast::<vk::PerformanceCounterResultKHR>().write_unaligned(result) }
        }
    }
    vk::Result::SUCCESS
}
