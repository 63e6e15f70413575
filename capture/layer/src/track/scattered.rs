//! Resources that lie in several memories: sparse ones, and images with disjoint planes.

use super::{Resource, State};
use framelight_state::Id;
use framelight_state::saved::Binding;
use framelight_state::sparse::{Area, Pages};
use std::sync::Arc;

impl Resource {
    /// The memories that a copy of it reads, with repeats.
    pub fn memories(&self) -> impl Iterator<Item = Id> {
        let own = self.binding.filter(|_| self.sparse.is_none()).map(|binding| binding.memory);
        let pages = self.sparse.iter().flat_map(|sparse| sparse.pages.memories());
        own.into_iter().chain(self.other_planes.iter().copied()).chain(pages)
    }

    /// Whether it has been given the memory that it needs, whatever has become of that since.
    pub fn is_bound(&self) -> bool {
        let is_whole = |sparse: &Sparse| sparse.pages.bound_bytes() >= sparse.needed_bytes;
        self.binding.is_some() && self.sparse.as_ref().is_none_or(is_whole)
    }
}

#[derive(Clone)]
pub struct Sparse {
    pub pages: Arc<Pages>,
    /// How many bytes must be bound before it may be used: none, if it has residency.
    needed_bytes: u64,
}

impl State {
    /// From now on the resource stands for its own memory, under its own id, which no other resource shares.
    pub fn make_sparse(&mut self, id: Id, size: u64, has_residency: bool) {
        let Some(resource) = self.resources.get_mut(&id) else { return };
        resource.sparse = Some(Sparse { pages: Arc::default(), needed_bytes: if has_residency { 0 } else { size } });
        (resource.binding, resource.bound_in) = (Some(Binding { memory: id, offset: 0, size }), Some(self.epoch));
    }

    pub fn bind_pages(&mut self, id: Id, area: &Area, memory: Id) {
        if let Some(sparse) = self.resources.get_mut(&id).and_then(|resource| resource.sparse.as_mut()) {
            for keyframe in &mut self.keyframes {
                keyframe.pages.entry(id).or_insert_with(|| sparse.pages.clone());
            }
            Arc::make_mut(&mut sparse.pages).bind(area, memory);
        }
    }
}
