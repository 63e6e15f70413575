//! Pipelines and shader objects, which are compiled on all processors.

use super::{Objects, SHADER_INDIRECT_BINDABLE, mapped_creation, simplify_pipeline};
use crate::error::Result;
use crate::parallel;
use ash::vk::Handle as _;
use framelight_model::Capture;
use framelight_schema::{Calls, Function, Handle, f};
use framelight_state::saved::Object;

/// Each compiler takes memory of its own.
const MOST_THREADS: usize = 8;
/// A request can be cancelled only between batches.
const BATCH_PER_THREAD: usize = 4;

struct Compilation {
    calls: Calls,
    function: Function,
    result: u64,
}

pub fn is_compiled(object: &Object) -> bool {
    matches!(object.kind, Handle::Pipeline | Handle::ShaderEXT)
}

impl Objects {
    /// Makes the first few of these, and says how many.
    pub(super) fn compile_some(&mut self, capture: &Capture, objects: &[&Object]) -> Result<usize> {
        let threads = parallel::processors().min(MOST_THREADS);
        let mut batch = Vec::new();
        for object in objects.iter().take(threads * BATCH_PER_THREAD) {
            let mut needs_batch = false;
            capture.create_info(object).visit_handles(&mut |_, id| {
                needs_batch |= objects[..batch.len()].iter().any(|library| library.id == id);
            });
            if needs_batch {
                break;
            }
            batch.push(self.compilation(capture, object)?);
        }
        let device = self.gpu.device.handle().as_raw();
        parallel::for_each(&mut batch, threads, |it| {
            // SAFETY: the call is the program's own, and its parents were made before the batch. Creating needs no
            // lock, and the pipeline cache has its own.
            it.result = unsafe { it.calls.invoke(0, it.function, device) };
        });
        // All are owned before the first failure is reported.
        let own = |(it, object): (&Compilation, &&Object)| self.own_created(&it.calls, it.result, object);
        for (created, object) in batch.iter().zip(objects).map(own).collect::<Vec<_>>().into_iter().zip(objects) {
            let created = created?;
            self.handles.insert(object.id, created.raw());
            self.owned.push(created);
        }
        Ok(batch.len())
    }

    fn compilation(&self, capture: &Capture, object: &Object) -> Result<Compilation> {
        let mut calls = mapped_creation(capture.call(object.creation), object, &self.handles)?;
        if object.kind == Handle::Pipeline {
            simplify_pipeline(calls.edit(0), &self.gpu);
        } else {
            // Linked stages are made one by one here.
            let flags = calls.edit(0).get(f::pCreateInfos).get(f::flags);
            flags.update(|flags| flags & !u64::from(1 | SHADER_INDIRECT_BINDABLE));
        }
        if let Some(relocator) = &self.relocator {
            relocator.patch_creation(calls.edit(0).get(f::pCreateInfos).at(0))?;
        }
        Ok(Compilation { function: self.function_for(&calls)?, calls, result: 0 })
    }
}
