//! The program's queries. The capture does not hold their state at the keyframe, so each starts reset, and commands
//! that would then be invalid, or would wait for ever, are left out or softened.

use crate::error::Result;
use crate::functions::Functions;
use crate::gpu::Gpu;
use crate::objects::Handles;
use ash::vk::{self, Handle as _};
use framelight_model::Capture;
use framelight_schema::{Call, Command, Handle, f};
use rustc_hash::FxHashMap;
use std::rc::Rc;

struct Pool {
    size: u32,
    /// The queries that have been used since their reset, and whether each has ended.
    used: FxHashMap<u32, bool>,
}

struct Active {
    pool: u64,
    query: u32,
    /// The vertex stream of an indexed query.
    index: Option<u32>,
    /// How many queries it takes, if it began inside a pass.
    views: Option<u32>,
}

pub(super) struct ProgramQueries {
    gpu: Rc<Gpu>,
    /// By the replay's handle.
    pools: FxHashMap<u64, Pool>,
    active: Vec<Active>,
}

impl ProgramQueries {
    pub fn new(capture: &Capture, gpu: &Rc<Gpu>, handles: &Handles) -> Self {
        let pools = capture.objects_of(Handle::QueryPool).map(|pool| {
            let size = capture.call(pool.creation).get(f::pCreateInfo).get(f::queryCount).u32();
            (handles.raw(pool.id), Pool { size, used: FxHashMap::default() })
        });
        Self { gpu: gpu.clone(), pools: pools.collect(), active: Vec::new() }
    }

    pub fn any_active(&self) -> bool {
        !self.active.is_empty()
    }

    /// None may be active.
    pub fn reset_all(&mut self) {
        for (&handle, pool) in &mut self.pools {
            self.gpu.reset_queries(vk::QueryPool::from_raw(handle), 0, pool.size);
            pool.used.clear();
        }
    }

    /// `views` is set inside a pass.
    pub fn play(&mut self, call: Call, functions: &Functions, views: Option<u32>) -> Result<()> {
        use Command::*;
        let handle = call.get(f::queryPool).handle();
        let Some(pool) = self.pools.get_mut(&handle) else { return Ok(()) };
        let first = call.get(f::query).or(call.get(f::firstQuery)).u32();
        let count = call
            .get(f::queryCount)
            .or(call.get(f::accelerationStructureCount))
            .present()
            .map_or(views.unwrap_or(1), |count| count.u32());
        let Some(queries) = first.checked_add(count).filter(|end| *end <= pool.size).map(|end| first..end) else {
            return Ok(());
        };
        match call.command() {
            vkCmdResetQueryPool | vkResetQueryPool => {
                match queries.len() < pool.used.len() {
                    true => queries.for_each(|query| _ = pool.used.remove(&query)),
                    false => pool.used.retain(|query, _| !queries.contains(query)),
                }
                self.gpu.reset_queries(vk::QueryPool::from_raw(handle), first, count);
                Ok(())
            }
            vkCmdEndQuery | vkCmdEndQueryIndexedEXT => {
                let position = self.active.iter().position(|active| (active.pool, active.query) == (handle, first));
                position.map_or(Ok(()), |position| self.end(position, functions))
            }
            vkCmdCopyQueryPoolResults => {
                let mut arguments = call.slots()[1..].to_vec();
                if let Some(flags) =
                    arguments.last_mut().filter(|_| queries.clone().any(|query| pool.used.get(&query) != Some(&true)))
                {
                    *flags &= !u64::from(vk::QueryResultFlags::WAIT.as_raw());
                }
                // SAFETY: the program's own arguments, with one flag fewer at most.
                unsafe { functions.record_with(vkCmdCopyQueryPoolResults, &arguments) }
            }
            _ if queries.clone().any(|query| pool.used.contains_key(&query)) => Ok(()),
            command => {
                let begins = matches!(command, vkCmdBeginQuery | vkCmdBeginQueryIndexedEXT);
                pool.used.extend(queries.map(|query| (query, !begins)));
                if begins {
                    let index = call.get(f::index).present().map(|index| index.u32());
                    self.active.push(Active { pool: handle, query: first, index, views });
                }
                functions.record(call)
            }
        }
    }

    /// Ends for good those that began inside a pass, or the others. Says whether there were any.
    pub fn end_active(&mut self, functions: &Functions, inside_pass: bool) -> Result<bool> {
        let before = self.active.len();
        while let Some(position) = self.active.iter().position(|active| active.views.is_some() == inside_pass) {
            self.end(position, functions)?;
        }
        Ok(self.active.len() != before)
    }

    fn end(&mut self, position: usize, functions: &Functions) -> Result<()> {
        let Active { pool, query, index, views } = self.active.swap_remove(position);
        if let Some(pool) = self.pools.get_mut(&pool) {
            pool.used.extend((query..query + views.unwrap_or(1)).map(|query| (query, true)));
        }
        // SAFETY: the query is active, and ends by the command that matches the one that began it.
        unsafe {
            match index {
                Some(index) => {
                    functions.record_with(Command::vkCmdEndQueryIndexedEXT, &[pool, query.into(), index.into()])
                }
                None => functions.record_with(Command::vkCmdEndQuery, &[pool, query.into()]),
            }
        }
    }
}
