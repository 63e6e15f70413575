//! The engine's own queries.

use super::{Gpu, Owned};
use crate::error::{During, Result};
use ash::vk;
use std::rc::Rc;

/// A pool whose queries are used once each, in order.
pub struct Queries {
    gpu: Rc<Gpu>,
    pool: Owned,
    capacity: u32,
    /// The first query of each use.
    used: Vec<u32>,
    next: u32,
    control: vk::QueryControlFlags,
    /// How many values a query has.
    width: usize,
}

impl Queries {
    /// Must be called outside a render pass.
    pub fn new(gpu: &Rc<Gpu>, kind: vk::QueryType, capacity: u32) -> Result<Self> {
        Self::create(gpu, kind, Default::default(), capacity)
    }

    /// As [`Self::new`], for queries that count precisely, which takes a feature.
    pub fn exact(
        gpu: &Rc<Gpu>,
        kind: vk::QueryType,
        statistics: vk::QueryPipelineStatisticFlags,
        capacity: u32,
    ) -> Result<Self> {
        let control =
            if kind == vk::QueryType::OCCLUSION { vk::QueryControlFlags::PRECISE } else { Default::default() };
        Ok(Self { control, ..Self::create(gpu, kind, statistics, capacity)? })
    }

    /// As [`Self::new`], for counts of samples, which are exact if the device can make them so.
    pub fn of_samples(gpu: &Rc<Gpu>, capacity: u32) -> Result<Self> {
        match gpu.traits.features.occlusion_query_precise {
            vk::FALSE => Self::new(gpu, vk::QueryType::OCCLUSION, capacity),
            _ => Self::exact(gpu, vk::QueryType::OCCLUSION, Default::default(), capacity),
        }
    }

    fn create(
        gpu: &Rc<Gpu>,
        kind: vk::QueryType,
        statistics: vk::QueryPipelineStatisticFlags,
        capacity: u32,
    ) -> Result<Self> {
        let (capacity, width) = (capacity.max(1), statistics.as_raw().count_ones().max(1) as usize);
        let info =
            vk::QueryPoolCreateInfo::default().query_type(kind).query_count(capacity).pipeline_statistics(statistics);
        // SAFETY: the description is whole, and holds no pointers.
        let pool = gpu.own(unsafe { gpu.device.create_query_pool(&info, None) })?;
        gpu.reset_queries(pool.handle(), 0, capacity);
        Ok(Self { gpu: gpu.clone(), pool, capacity, used: Vec::new(), next: 0, control: Default::default(), width })
    }

    /// With multiview, one use takes a query for each view.
    fn take(&mut self, views: u32) -> u32 {
        let query = self.next;
        self.next += views.max(1);
        assert!(self.next <= self.capacity, "more queries were used than were planned");
        self.used.push(query);
        query
    }

    /// Notes when all earlier commands have got past a stage. Returns the position of the result.
    pub fn timestamp(&mut self, stage: vk::PipelineStageFlags, views: u32) -> usize {
        let query = self.take(views);
        // SAFETY: the query is within the pool, and has been reset and not used.
        unsafe { self.gpu.device.cmd_write_timestamp(self.gpu.commands(), stage, self.pool.handle(), query) };
        self.used.len() - 1
    }

    /// Starts counting. Unless the queries are exact, a count of samples above zero says only that some passed.
    pub fn begin(&mut self, views: u32) {
        let query = self.take(views);
        // SAFETY: the query is within the pool, and has been reset and not used.
        unsafe { self.gpu.device.cmd_begin_query(self.gpu.commands(), self.pool.handle(), query, self.control) };
    }

    /// Must be in the same subpass as [`Self::begin`], or like it outside any.
    pub fn end(&mut self) {
        if let Some(&query) = self.used.last() {
            // SAFETY: it ends the query that was begun last.
            unsafe { self.gpu.device.cmd_end_query(self.gpu.commands(), self.pool.handle(), query) };
        }
    }

    /// Runs what is recorded, and gives the values of each use: one for each view.
    pub fn results(&self) -> Result<Vec<Vec<u64>>> {
        self.map_results(<[u64]>::to_vec)
    }

    /// As [`Self::results`], and makes something of each use's.
    pub fn map_results<T>(&self, make: impl Fn(&[u64]) -> T) -> Result<Vec<T>> {
        self.gpu.flush()?;
        let mut values = vec![0u64; self.next as usize * self.width];
        if !values.is_empty() {
            // The queue is idle, so waiting could only hang on a query that the driver left unwritten.
            let flags = vk::QueryResultFlags::TYPE_64;
            let (device, size, stride) = (&self.gpu.device, size_of_val(values.as_slice()), 8 * self.width as u64);
            let (read, data) = (device.fp_v1_0().get_query_pool_results, values.as_mut_ptr().cast());
            // SAFETY: there is room for the values of each query, and all are within the pool.
            match unsafe { read(device.handle(), self.pool.handle(), 0, self.next, size, data, stride, flags) }.result()
            {
                Err(vk::Result::NOT_READY) => {}
                result => result.during("reading queries")?,
            }
        }
        let ends = self.used.iter().skip(1).chain([&self.next]);
        let of_use = |(&start, &end)| make(&values[start as usize * self.width..end as usize * self.width]);
        Ok(self.used.iter().zip(ends).map(of_use).collect())
    }

    /// As [`Self::results`], summed over the views: a driver may share a count out among them as it likes.
    pub fn totals(&self) -> Result<Vec<Vec<u64>>> {
        let total = |views: &[u64], at| views.iter().skip(at).step_by(self.width).copied().fold(0, u64::saturating_add);
        self.map_results(|views| (0..self.width).map(|at| total(views, at)).collect())
    }
}

impl Gpu {
    /// Must be called outside a render pass.
    pub fn reset_queries(&self, pool: vk::QueryPool, first: u32, count: u32) {
        // SAFETY: callers keep the range within a live pool.
        unsafe { self.device.cmd_reset_query_pool(self.commands(), pool, first, count) }
    }
}
