//! Device memory, and finding what the program writes to it through mappings.
//!
//! The layer maps a memory whole, whatever part the program asks for. While a keyframe is live, each mapped memory
//! has a shadow: a copy as of the last scan, from which a change's old bytes can still be had.

mod change;
mod helper;
mod page;
mod placed;
mod scan;
mod shadow;
mod within_reach;
mod written;

pub use page::{Page, is_zero, join};
pub use scan::KeptMemory;
pub use written::Written;

use crate::gpu::Readers;
use ash::vk;
use change::Change;
use framelight_state::Id;
use framelight_state::ranges::{Ranges, intersection};
use shadow::Shadow;
use std::ops::Range;

pub struct Memory {
    pub handle: vk::DeviceMemory,
    pub size: u64,
    flags: vk::MemoryPropertyFlags,
    pub allocated_in: u64,
    /// Where all of it is mapped, by the program, the layer or both.
    pub address: Option<usize>,
    pub is_mapped_by_program: bool,
    /// The program chose the address.
    pub is_placed: bool,
    /// It is the program's own pages, which go when the program frees it.
    pub is_imported: bool,
    /// The driver has freed it.
    pub is_gone: bool,
    pub readers: Readers,
    tenants: Vec<Tenant>,
    /// Where the watched tenants lie, worked out when needed.
    watched: Option<Ranges>,
    shadow: Option<Shadow>,
}

struct Tenant {
    resource: Id,
    range: Range<u64>,
    is_linear: bool,
    /// It is a live buffer or linear image. A CPU driver's writes to other images are no host writes.
    is_watched: bool,
}

impl Memory {
    pub fn new(
        handle: vk::DeviceMemory,
        size: u64,
        flags: vk::MemoryPropertyFlags,
        epoch: u64,
        import: Option<usize>,
    ) -> Self {
        Self {
            handle,
            size,
            flags,
            allocated_in: epoch,
            address: import,
            is_mapped_by_program: false,
            is_placed: false,
            is_imported: import.is_some(),
            is_gone: false,
            readers: Readers::default(),
            tenants: Vec::new(),
            watched: None,
            shadow: None,
        }
    }

    pub fn is_host_visible(&self) -> bool {
        self.is_imported || self.flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE)
    }

    pub fn has_shadow(&self) -> bool {
        self.shadow.is_some()
    }

    pub fn lacks_shadow(&self) -> bool {
        self.address.is_some() && !self.has_shadow()
    }

    fn is_cached(&self) -> bool {
        self.is_imported || self.flags.contains(vk::MemoryPropertyFlags::HOST_CACHED)
    }

    /// About how much a new shadow would take.
    pub fn size_of_shadow(&self) -> u64 {
        // SAFETY: all of it is mapped there.
        self.address.map_or(0, |address| unsafe { Shadow::estimate(address, self.is_cached(), &self.linear_ranges()) })
    }

    /// Returns the resources that the new one overlaps.
    pub fn bind(&mut self, resource: Id, range: Range<u64>, is_linear: bool) -> Vec<Id> {
        let overlapped = self.tenants.iter().filter(|tenant| intersection(&tenant.range, &range).is_some());
        let overlapped = overlapped.map(|tenant| tenant.resource).collect();
        if is_linear {
            // The program may have written it already, while nothing here was watched.
            self.shadow.iter_mut().for_each(|shadow| shadow.suspect(range.clone()));
            self.watched.iter_mut().for_each(|watched| watched.insert(range.clone()));
        }
        self.tenants.push(Tenant { resource, range, is_linear, is_watched: is_linear });
        overlapped
    }

    pub fn stop_watching(&mut self, resource: Id) {
        self.tenants
            .iter_mut()
            .rfind(|tenant| tenant.resource == resource)
            .into_iter()
            .for_each(|it| it.is_watched = false);
        self.watched = None;
    }

    pub fn unbind(&mut self, resource: Id) {
        if let Some(index) = self.tenants.iter().rposition(|tenant| tenant.resource == resource) {
            self.tenants.swap_remove(index);
        }
    }

    /// Where its buffers and linear images lie, with those that are destroyed but that a keyframe still has.
    pub fn linear_ranges(&self) -> Ranges {
        self.tenants
            .iter()
            .filter(|it| it.is_linear)
            .filter_map(|it| intersection(&it.range, &(0..self.size)))
            .collect()
    }

    fn watched(&mut self) -> &Ranges {
        let tenants = self.tenants.iter().filter(|tenant| tenant.is_watched);
        self.watched.get_or_insert_with(|| tenants.filter_map(|it| intersection(&it.range, &(0..self.size))).collect())
    }
}
