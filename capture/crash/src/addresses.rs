//! Which objects lie, or lay, at an address of the GPU's.

use crate::objects::{Object, Objects};
use framelight_schema::f;
use framelight_state::Id;
use framelight_state::crash::{FaultAddress, Owner};
use framelight_state::saved::Detail;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

const MOST_OWNERS: usize = 16;
/// How far past its end a buffer is still taken for the one that was overrun.
const LONGEST_OVERRUN: u64 = 16 << 20;

pub(crate) fn find_owners(objects: &Objects, faults: &mut [FaultAddress]) {
    let placed = if faults.is_empty() { Vec::new() } else { placed(objects) };
    for fault in faults {
        let low_bits = fault.precision.saturating_sub(1);
        let (first, last) = (fault.address & !low_bits, fault.address | low_bits);
        let overlapping = placed.iter().filter(|it| it.addresses.start <= last && first < it.addresses.end);
        fault.owners = overlapping.cloned().collect();
        // What holds the very address, and of that the newest, says most.
        fault.owners.sort_by_key(|it| (it.is_inferred, !it.addresses.contains(&fault.address), Reverse(it.object)));
        fault.owners.truncate(MOST_OWNERS);
        if fault.owners.iter().all(|owner| owner.is_inferred) {
            let is_just_before =
                |it: &&Owner| first.checked_sub(it.addresses.end).is_some_and(|gap| gap < LONGEST_OVERRUN);
            let before = placed.iter().filter(|it| !it.is_inferred).filter(is_just_before);
            fault.owners.extend(before.max_by_key(|it| (it.addresses.end, it.object)).cloned());
        }
    }
}

fn placed(objects: &Objects) -> Vec<Owner> {
    let mut bases: FxHashMap<Id, u64> = FxHashMap::default();
    for object in objects.known.values() {
        if let Detail::Buffer { binding: Some(binding), address: Some(address) } = object.detail {
            bases.insert(binding.memory, address.wrapping_sub(binding.offset));
        }
    }
    let place = |(id, object): (&Id, &Object)| {
        let (start, size, is_inferred) = match object.detail {
            Detail::Buffer { binding: Some(binding), address: Some(address) } => (address, binding.size, false),
            Detail::Buffer { binding: Some(binding), .. } | Detail::Image { binding: Some(binding), .. } => {
                (bases.get(&binding.memory)?.wrapping_add(binding.offset), binding.size, true)
            }
            _ => {
                let base = *bases.get(id)?;
                (base, object.creation.decode().get(0)?.get(f::pAllocateInfo).get(f::allocationSize).u64(), true)
            }
        };
        Some(Owner { object: *id, addresses: start..start.saturating_add(size), is_inferred })
    };
    objects.known.iter().filter_map(place).collect()
}
