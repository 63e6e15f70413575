//! Hardware counters, through `VK_KHR_performance_query`.

use super::{Gpu, Owned};
use crate::error::{During, Result};
use ash::khr::performance_query;
use ash::vk;
use std::rc::Rc;

/// Each pass is a replay of the frame.
const MOST_PASSES: u32 = 16;
const LOCK_TIMEOUT_NS: u64 = 2_000_000_000;

pub struct HardwareCounter {
    pub name: String,
    pub description: String,
    index: u32,
    storage: vk::PerformanceCounterStorageKHR,
}

/// Holds the device's profiling lock, and one query for each thing to be measured.
pub struct Profiler {
    gpu: Rc<Gpu>,
    functions: performance_query::Device,
    pool: Owned,
    pub counters: Vec<HardwareCounter>,
    /// How many more the device has, which would take too many passes.
    pub left_out: usize,
    pub passes: u32,
}

impl Profiler {
    /// Must be called outside a render pass. The inner error says why the device gives no counters.
    pub fn start(gpu: &Rc<Gpu>, queries: u32) -> Result<Result<Self, String>> {
        if !gpu.traits.instruments.hardware_counters {
            return Ok(Err("its driver lacks VK_KHR_performance_query".into()));
        }
        let (physical, family) = (gpu.instance.performance_query(), gpu.traits.queue_family);
        let mut counters = offered(gpu, &physical).during("listing hardware counters")?;
        let indices: Vec<_> = counters.iter().map(|counter| counter.index).collect();
        let describe = |count: usize| {
            vk::QueryPoolPerformanceCreateInfoKHR::default()
                .queue_family_index(family)
                .counter_indices(&indices[..count])
        };
        // SAFETY: the indices are of counters that this queue family offers.
        let passes = |count| unsafe {
            physical.get_physical_device_queue_family_performance_query_passes(gpu.physical, &describe(count))
        };
        let Some(kept) = (1..=indices.len()).rfind(|&count| passes(count) <= MOST_PASSES) else {
            return Ok(Err("its driver has none that can measure a single draw".into()));
        };
        counters.truncate(kept);
        let mut chosen = describe(kept);
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::PERFORMANCE_QUERY_KHR);
        // SAFETY: the description is whole, and outlives the call.
        let pool = unsafe { gpu.device.create_query_pool(&info.query_count(queries).push_next(&mut chosen), None) };
        let pool = gpu.own(pool)?;
        let functions = performance_query::Device::new(&gpu.instance.raw, &gpu.device);
        let lock = vk::AcquireProfilingLockInfoKHR::default().timeout(LOCK_TIMEOUT_NS);
        // SAFETY: the extension is enabled.
        if let Err(code) = unsafe { functions.acquire_profiling_lock(&lock) } {
            return Ok(Err(format!("its profiling lock was refused (VK_{code:?}); close other profilers")));
        }
        let (left_out, passes) = (indices.len() - kept, passes(kept));
        let profiler = Self { gpu: gpu.clone(), functions, pool, counters, left_out, passes };
        // A command buffer must begin under the lock to hold these queries, and cannot also reset them.
        for pass in 0..passes {
            gpu.counter_pass.set(Some(pass));
            gpu.reset_queries(profiler.pool.handle(), 0, queries);
            gpu.flush()?;
        }
        Ok(Ok(profiler))
    }

    /// Makes what is submitted from now on a part of this pass.
    pub fn choose_pass(&self, pass: u32) {
        self.gpu.counter_pass.set(Some(pass));
    }

    /// Outside a render pass, once for each query in each pass.
    pub fn begin(&self, query: u32) {
        // SAFETY: the query has been reset, and the command buffer began under the lock.
        unsafe { self.gpu.device.cmd_begin_query(self.gpu.commands(), self.pool.handle(), query, Default::default()) }
    }

    pub fn end(&self, query: u32) {
        // SAFETY: callers end the query that they began, outside a render pass.
        unsafe { self.gpu.device.cmd_end_query(self.gpu.commands(), self.pool.handle(), query) }
    }

    /// One for each counter, once every pass has run. A query that some pass left out has none.
    pub fn values(&self, query: u32) -> Result<Vec<f64>> {
        use vk::PerformanceCounterStorageKHR as Storage;
        let (device, mut results) = (&self.gpu.device, vec![0u64; self.counters.len()]);
        let size = size_of_val(results.as_slice());
        // SAFETY: there is room for a `VkPerformanceCounterResultKHR` for each counter.
        let code = unsafe {
            let (read, data) = (device.fp_v1_0().get_query_pool_results, results.as_mut_ptr().cast());
            read(device.handle(), self.pool.handle(), query, 1, size, data, size as u64, Default::default())
        };
        if code == vk::Result::NOT_READY {
            return Ok(Vec::new());
        }
        code.result().during("reading hardware counters")?;
        let results = results.into_iter().map(u64::to_ne_bytes);
        let values =
            self.counters.iter().zip(results).map(|(counter, long @ [a, b, c, d, ..])| match counter.storage {
                Storage::INT32 => i32::from_ne_bytes([a, b, c, d]).into(),
                Storage::UINT32 => u32::from_ne_bytes([a, b, c, d]).into(),
                Storage::FLOAT32 => f32::from_ne_bytes([a, b, c, d]).into(),
                Storage::INT64 => i64::from_ne_bytes(long) as f64,
                Storage::FLOAT64 => f64::from_ne_bytes(long),
                _ => u64::from_ne_bytes(long) as f64,
            });
        Ok(values.collect())
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.gpu.counter_pass.set(None);
        // SAFETY: the lock is held. Its queries have been flushed, unless a failure is about to end the device.
        unsafe { self.functions.release_profiling_lock() }
    }
}

/// Those that can be asked of less than a whole command buffer.
fn offered(gpu: &Gpu, functions: &performance_query::Instance) -> Result<Vec<HardwareCounter>, vk::Result> {
    let (physical, family) = (gpu.physical, gpu.traits.queue_family);
    // SAFETY: queries on the instance's own physical device, with room for as many as it has.
    let (counters, texts) = unsafe {
        let count =
            functions.enumerate_physical_device_queue_family_performance_query_counters_len(physical, family)?;
        let (mut counters, mut texts) = (vec![Default::default(); count], vec![Default::default(); count]);
        functions.enumerate_physical_device_queue_family_performance_query_counters(
            physical,
            family,
            &mut counters,
            &mut texts,
        )?;
        (counters, texts)
    };
    let all = (0..).zip(counters.iter().zip(&texts));
    let usable = all.filter(|(_, (counter, _))| counter.scope != vk::PerformanceCounterScopeKHR::COMMAND_BUFFER);
    let described = usable.map(|(index, (counter, text))| HardwareCounter {
        name: text.name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
        description: format!(
            "{} ({})",
            text.description_as_c_str().unwrap_or_default().to_string_lossy(),
            format!("hardware counter, {:?}", counter.unit).to_lowercase().replace('_', " ").replace(", generic", "")
        ),
        index,
        storage: counter.storage,
    });
    Ok(described.collect())
}
