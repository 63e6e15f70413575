//! What a cursor knows of the sets in descriptor buffers, which it reads only when asked.

use crate::Capture;
use crate::descriptor_buffers::StoredSet;
use framelight_state::descriptors::SetContents;
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// More sets than any device can bind.
const MOST_SETS: usize = 32;

#[derive(Default)]
pub(crate) struct StoredSets {
    /// By number, those that are bound at the cursor's event.
    bound: [OnceCell<Option<Rc<SetContents>>>; MOST_SETS],
    /// These two hold what the host wrote, until it writes again.
    buffers: RefCell<FxHashMap<Id, Option<Vec<u8>>>>,
    decoded: RefCell<FxHashMap<StoredSet, Rc<SetContents>>>,
}

impl StoredSets {
    pub fn forget_bound(&mut self) {
        self.bound.iter_mut().for_each(|set| _ = set.take());
    }

    pub fn forget_contents(&mut self) {
        self.buffers.get_mut().clear();
        self.decoded.get_mut().clear();
    }

    /// `None` if the GPU may have written its bytes, and nobody has [supplied](Self::supply) them.
    pub fn get(&self, capture: &Capture, number: usize, set: StoredSet, event: usize) -> Option<&SetContents> {
        self.bound.get(number)?.get_or_init(|| self.decode(capture, set, event)).as_deref()
    }

    pub fn supply(&mut self, number: usize, contents: SetContents) {
        if let Some(set) = self.bound.get_mut(number) {
            *set = Some(Rc::new(contents)).into();
        }
    }

    fn decode(&self, capture: &Capture, set: StoredSet, event: usize) -> Option<Rc<SetContents>> {
        if capture.may_gpu_have_written(set.buffer, event, &set.range()) {
            return None;
        }
        if let Some(known) = self.decoded.borrow().get(&set) {
            return Some(known.clone());
        }
        let mut buffers = self.buffers.borrow_mut();
        let whole =
            buffers.entry(set.buffer).or_insert_with(|| capture.host_bytes(set.buffer, event, 0..u64::MAX).ok()?);
        let bytes = whole.as_ref()?.get(set.offset as usize..set.range().end as usize)?;
        let contents = Rc::new(capture.decode_set(set, bytes, event));
        self.decoded.borrow_mut().insert(set, contents.clone());
        Some(contents)
    }
}
