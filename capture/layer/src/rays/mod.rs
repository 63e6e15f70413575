//! Acceleration structures and ray-tracing pipelines: what each structure was last built from, and the opaque
//! values that the driver gave the program.

mod calls;
mod inputs;

pub use calls::{create_pipelines, hide_features, note_address};
pub use inputs::{Inputs, Noted, note};

use crate::gpu::{Job, Shelf};
use crate::recording::Recording;
use crate::track::State;
use ash::vk;
use framelight_schema::Handle;
use framelight_state::rays::{Build, Change};
use framelight_state::{Id, Objects};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What a structure holds, or why that is not known.
pub type Built = Result<(Arc<Build>, Arc<Inputs>), String>;

#[derive(Clone, Default)]
pub struct Known {
    /// Keyframes share it until it changes.
    pub built: Arc<FxHashMap<Id, Built>>,
    pub addresses: FxHashMap<Id, u64>,
    pub group_handles: FxHashMap<Id, Vec<u8>>,
    /// The buffers that builds have used as scratch, where the driver leaves what it likes.
    pub scratch: FxHashSet<Id>,
}

#[derive(Default)]
pub struct Rays {
    pub known: Known,
    shelf: Shelf,
    /// Top levels are built again each frame, so a lasting bottom level among them would hold a block to itself.
    top_shelf: Shelf,
    /// Buffers that builds have read, by their addresses. Some may be gone.
    buffers: BTreeMap<u64, Id>,
}

impl Rays {
    pub fn destroy_structure(&mut self, id: Id) {
        Arc::make_mut(&mut self.known.built).remove(&id);
    }

    pub fn forget(&mut self, id: Id) {
        self.known.addresses.remove(&id);
        self.known.group_handles.remove(&id);
        self.known.scratch.remove(&id);
    }
}

impl State {
    /// Moves the structures past a batch. Returns a command buffer to run before it, if one is needed.
    pub fn apply_builds(
        &mut self,
        recordings: &[Arc<Recording>],
        job: &mut Result<Job, vk::Result>,
    ) -> Option<vk::CommandBuffer> {
        let mut earlier = Vec::new();
        for noted in recordings.iter().flat_map(|recording| &recording.structure_changes) {
            let inputs = noted.submitted(job).map(|(inputs, last)| {
                earlier.push(last);
                inputs
            });
            let mut builds = noted.builds.iter();
            for change in &noted.changes {
                let id = |handle: &u64| self.objects.id(Handle::AccelerationStructureKHR, *handle);
                let (target, built) = match change {
                    Change::Build { target, .. } => {
                        (target, builds.next().map(|build| Ok((build.clone(), inputs.clone()?))))
                    }
                    Change::Copy { target, source } => (target, self.rays.known.built.get(&id(source)).cloned()),
                    Change::Opaque { target, reason } => (target, Some(Err((*reason).into()))),
                };
                Arc::make_mut(&mut self.rays.known.built).extend(built.map(|built| (id(target), built)));
            }
        }
        // A command buffer that is submitted again writes over its copy, which a keyframe or a clone may still need.
        let needed: Vec<_> = earlier.iter().filter_map(std::sync::Weak::upgrade).collect();
        let job = job.as_mut().ok().filter(|_| !needed.is_empty())?;
        let shelf = &mut self.rays.shelf;
        let moved = job.record(|job, buffer| needed.iter().for_each(|inputs| inputs.move_away(shelf, job, buffer)));
        moved.ok().map(|(buffer, ())| buffer)
    }
}
