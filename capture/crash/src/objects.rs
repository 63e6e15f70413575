//! The launcher's copy of a device's objects: those that live, and those that died lately.

use crate::log::{Bytes, Made, Moment};
use framelight_schema::{Calls, Handle};
use framelight_state::Id;
use framelight_state::saved::Detail;
use framelight_state::stacks::StackId;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

/// How many dead objects of each kind that the GPU may still reach are kept beyond the mirrored frames.
const REMEMBERED: usize = 4096;

/// A call that is decoded only when it is needed.
pub(crate) struct Encoded {
    pub bytes: Bytes,
    pub stack: StackId,
}

impl Encoded {
    /// Empty if it is damaged.
    pub fn decode(&self) -> Calls {
        framelight_schema::decode(&self.bytes.0).unwrap_or_default()
    }
}

pub(crate) struct Object {
    pub kind: Handle,
    pub handle: u64,
    pub creation: Rc<Encoded>,
    pub index: u32,
    pub parents: Vec<Id>,
    pub name: Option<String>,
    pub detail: Detail,
    pub death: Option<Death>,
    /// One for itself until it is let go, and one for each object that has it as a parent.
    holders: usize,
}

pub(crate) struct Death {
    pub frame: u64,
    pub moment: Moment,
    pub stack: StackId,
}

#[derive(Default)]
pub(crate) struct Objects {
    pub known: FxHashMap<Id, Object>,
    /// Oldest first, each with the position that the journal had reached.
    graves: FxHashMap<Handle, VecDeque<(usize, Id)>>,
}

impl Objects {
    pub fn add(&mut self, made: &Made, creation: &Rc<Encoded>) {
        let mut parents = made.parents.clone();
        parents.retain(|id| self.known.get_mut(id).map(|parent| parent.holders += 1).is_some());
        let Made { kind, handle, index, .. } = *made;
        let (creation, detail) = (creation.clone(), made.detail.clone());
        let object = Object { kind, handle, creation, index, parents, name: None, detail, death: None, holders: 1 };
        self.known.insert(made.id, object);
    }

    pub fn destroy(&mut self, id: Id, death: Death, position: usize) {
        if let Some(object) = self.known.get_mut(&id).filter(|object| object.death.is_none()) {
            object.death = Some(death);
            self.graves.entry(object.kind).or_default().push_back((position, id));
        }
    }

    /// Lets go of what died before this position of the journal, and returns what is now forgotten.
    pub fn forget_before(&mut self, position: usize) -> Vec<Id> {
        use Handle::*;
        let mut released = Vec::new();
        for (kind, graves) in &mut self.graves {
            let is_reachable =
                matches!(kind, Buffer | BufferView | Image | ImageView | DeviceMemory | Sampler | Pipeline);
            // A command buffer may be submitted long after a layout that it names has gone.
            let spare =
                graves.len().saturating_sub(if is_reachable || *kind == PipelineLayout { REMEMBERED } else { 0 });
            let due = graves.partition_point(|(died_at, _)| *died_at < position).min(spare);
            released.extend(graves.drain(..due).map(|(_, id)| id));
        }
        let mut forgotten = Vec::new();
        while let Some(id) = released.pop() {
            let Some(object) = self.known.get_mut(&id) else { continue };
            object.holders -= 1;
            if object.holders == 0 {
                released.extend(self.known.remove(&id).into_iter().flat_map(|object| object.parents));
                forgotten.push(id);
            }
        }
        forgotten
    }
}
