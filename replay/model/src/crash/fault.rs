//! A fault's addresses, the resources that lie there, and when those were destroyed.

use crate::Capture;
use ash::vk::DeviceFaultAddressTypeEXT as Kind;
use framelight_protocol::{Destruction, Fault, FaultAddress, FaultOwner, StackOf};
use framelight_state::crash;
use framelight_state::saved::Id;

/// Each with its name in JSON, and its words.
const KINDS: [(Kind, &str, &str); 7] = [
    (Kind::NONE, "none", "An address"),
    (Kind::READ_INVALID, "read_invalid", "An invalid read"),
    (Kind::WRITE_INVALID, "write_invalid", "An invalid write"),
    (Kind::EXECUTE_INVALID, "execute_invalid", "An attempt to run what is not code"),
    (Kind::INSTRUCTION_POINTER_UNKNOWN, "instruction_pointer_unknown", "A running shader's instruction"),
    (Kind::INSTRUCTION_POINTER_INVALID, "instruction_pointer_invalid", "An invalid instruction"),
    (Kind::INSTRUCTION_POINTER_FAULT, "instruction_pointer_fault", "The instruction that faulted"),
];

impl Capture {
    pub(super) fn fault(&self, saved: &crash::Fault) -> Fault {
        Fault {
            description: saved.description.clone(),
            addresses: saved.addresses.iter().map(|address| self.fault_address(address)).collect(),
            vendor: saved.vendor.clone(),
        }
    }

    fn fault_address(&self, saved: &crash::FaultAddress) -> FaultAddress {
        let &crash::FaultAddress { kind, address, precision, ref owners } = saved;
        let (_, name, words) = KINDS.into_iter().find(|it| it.0.as_raw().cast_unsigned() == kind).unwrap_or(KINDS[0]);
        let within = if precision > 1 { format!(", known to within {precision} bytes") } else { String::new() };
        let owner = |owner: &crash::Owner| {
            let offset = address.wrapping_sub(owner.addresses.start).cast_signed();
            let size = owner.addresses.end.saturating_sub(owner.addresses.start);
            let inferred = if owner.is_inferred { ", judging by a buffer in the same memory" } else { "" };
            Some(FaultOwner {
                link: self.link(self.object(owner.object)?.kind, owner.object),
                offset,
                size,
                is_inferred: owner.is_inferred,
                text: place_in_words(offset, size) + inferred,
                destroyed: self.destruction(owner.object),
            })
        };
        let mut owners: Vec<_> = owners.iter().filter_map(owner).collect();
        // The memory says nothing more than the resource that lies there.
        let holders = owners.iter().filter(|it| u64::try_from(it.offset).is_ok_and(|offset| offset < it.size));
        let explained: Vec<_> = holders.filter_map(|it| Some(self.binding(it.link.id)?.memory)).collect();
        owners.retain(|it| !explained.contains(&it.link.id));
        FaultAddress { kind: name.into(), address, precision, text: format!("{words} at {address:#x}{within}"), owners }
    }

    /// How an object of a dump had been destroyed, or else its memory.
    pub(crate) fn destruction(&self, object: Id) -> Option<Destruction> {
        let destroyed = &self.dump.as_ref()?.saved.destroyed;
        let find = |id: Id| Some(&destroyed[destroyed.binary_search_by_key(&id, |it| it.object).ok()?]);
        let found = find(object).or_else(|| find(self.binding(object)?.memory))?;
        let &crash::Destruction { frame, seconds_before, thread, stack, .. } = found;
        let name = self.manifest.threads.iter().find(|(id, _)| *id == thread).map(|(_, name)| name.clone());
        let what = if found.object == object { "Destroyed" } else { "Its memory was freed" };
        let named = name.as_ref().map(|name| format!(" \"{name}\"")).unwrap_or_default();
        Some(Destruction {
            link: self.link(self.object(found.object)?.kind, found.object),
            frame,
            seconds_before,
            thread,
            thread_name: name.unwrap_or_default(),
            stack: StackOf::Id(stack),
            text: format!("{what} in frame {frame}, {seconds_before:.3} s before the end, on thread {thread}{named}."),
        })
    }
}

fn place_in_words(offset: i64, size: u64) -> String {
    match u64::try_from(offset) {
        Err(_) => format!("{} bytes before its start", offset.unsigned_abs()),
        Ok(offset) if offset < size => format!("at offset {offset} of its {size} bytes"),
        Ok(offset) if offset == size => format!("just past its end, as it has {size} bytes"),
        Ok(offset) => format!("{} bytes past its end, as it has {size}", offset - size),
    }
}

#[test]
fn an_address_is_before_within_or_past_a_resource() {
    assert_eq!(place_in_words(-8, 64), "8 bytes before its start");
    assert_eq!(place_in_words(63, 64), "at offset 63 of its 64 bytes");
    assert_eq!(place_in_words(64, 64), "just past its end, as it has 64 bytes");
    assert_eq!(place_in_words(80, 64), "16 bytes past its end, as it has 64");
}
