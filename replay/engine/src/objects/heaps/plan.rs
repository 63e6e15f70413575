//! Which heaps and tables of addresses the frames use, and when each has to be read.

use crate::objects::changes::Changes;
use framelight_model::addresses::Place;
use framelight_model::heaps::BoundHeap;
use framelight_model::{Capture, Cursor};
use framelight_state::Id;
use framelight_state::descriptor_heaps::Heap;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// Bytes of the program's that the driver itself reads, and so needs a translated copy of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Original {
    Heap(BoundHeap),
    /// Memory behind an address in the push data, with further addresses at these offsets.
    Table {
        buffer: Id,
        range: Range<u64>,
        addresses: Vec<u64>,
    },
}

impl Original {
    pub fn place(&self) -> (Id, &Range<u64>) {
        match self {
            Self::Heap(BoundHeap { buffer, range, .. }) | Self::Table { buffer, range, .. } => (*buffer, range),
        }
    }
}

/// A reading of an original, which serves a stretch of events.
#[derive(Clone, Copy)]
pub struct Load {
    pub original: usize,
    /// The start of a command buffer, or of a pass or a dispatch in one: a point where the replay can pause.
    pub due: usize,
    pub last_use: usize,
    /// The last event before `due` that may have changed what the bytes say.
    pub version: usize,
}

/// An address in the push data that a mapping follows.
pub struct Pushed {
    pub offset: u64,
    pub address: u64,
    /// The original that it leads to, if that holds addresses too.
    pub table: Option<usize>,
}

#[derive(Default)]
pub struct Plan {
    pub originals: Vec<Original>,
    /// By when they are due.
    pub loads: Vec<Load>,
    /// By the event that binds it.
    pub heaps: FxHashMap<usize, usize>,
    /// By draw or dispatch.
    pub pushed: FxHashMap<usize, Vec<Pushed>>,
    /// By call of generated commands: the offset of each address that its mappings follow, and whether that leads to more.
    pub followed: FxHashMap<usize, Vec<(u64, bool)>>,
    numbers: FxHashMap<Original, usize>,
}

impl Plan {
    pub fn new(capture: &Capture) -> Self {
        let (mut plan, mut changes, mut cursor) = (Self::default(), Changes::new(capture), capture.cursor());
        let (mut loads, mut start) = (BTreeMap::<(usize, usize), Load>::new(), 0);
        for event in 0..capture.events.len() {
            let run = capture.events[event].run.map(|run| &capture.runs[run as usize]);
            start = run.filter(|run| run.parent.is_none()).map_or(start, |run| run.events.start);
            let bound = capture.event_call(event).and_then(|call| Heap::bound_by(call.command()));
            if let Some(heap) = bound.and_then(|heap| capture.bound_heap(heap, event)) {
                let number = plan.number(Original::Heap(heap));
                plan.heaps.insert(event, number);
            }
            for original in plan.add_work(capture, cursor.seek(event)) {
                let pass = capture.events[event].pass.map(|pass| capture.passes[pass as usize].events.start);
                let latest = pass.unwrap_or(event);
                let version = changes.last_before(plan.originals[original].place().0, latest);
                let due = if version <= start { start } else { version.min(latest) };
                // A pass is not cut for it, wherever the last change was.
                let due = if due > start && capture.events[due].pass.is_some() { latest } else { due };
                loads.entry((due, original)).or_insert(Load { original, due, last_use: event, version }).last_use =
                    event;
            }
            changes.note(&cursor);
        }
        Self { loads: loads.into_values().collect(), ..plan }
    }

    fn number(&mut self, original: Original) -> usize {
        *self.numbers.entry(original).or_insert_with_key(|original| {
            self.originals.push(original.clone());
            self.originals.len() - 1
        })
    }

    /// Returns the originals that the cursor's event uses.
    fn add_work(&mut self, capture: &Capture, cursor: &Cursor) -> Vec<usize> {
        let (event, stages) = (cursor.event(), cursor.mapped_stages());
        if stages.is_empty() {
            return Vec::new();
        }
        let mut reads = BTreeMap::<u64, (u64, Vec<u64>)>::new();
        let mappings = stages.into_iter().flat_map(|(stage, list)| capture.mappings(stage, list));
        for (offset, length, address) in mappings.flat_map(|mapping| mapping.pushed_addresses()) {
            let (longest, addresses) = reads.entry(offset).or_default();
            *longest = length.max(*longest);
            addresses.extend(address.filter(|address| !addresses.contains(address)));
        }
        if capture.generated(event).is_some() {
            self.followed.insert(event, reads.iter().map(|(offset, (_, more))| (*offset, !more.is_empty())).collect());
        }
        let mut pushed = Vec::new();
        for (offset, (length, addresses)) in reads {
            let Some(address) = cursor.pushed_address(offset) else { continue };
            let place = capture.addresses().find(address, event).filter(|_| !addresses.is_empty());
            let table = place.map(|Place { buffer, offset }| {
                let range = offset..offset.saturating_add(length).min(capture.buffer_size(buffer).unwrap_or(offset));
                self.number(Original::Table { buffer, range, addresses })
            });
            pushed.push(Pushed { offset, address, table });
        }
        let binds = [Heap::Resources, Heap::Samplers].into_iter().filter_map(|heap| capture.heap_bind_at(heap, event));
        let heaps = binds.filter_map(|bind| self.heaps.get(&bind).copied());
        let used = heaps.chain(pushed.iter().filter_map(|it| it.table)).collect();
        self.pushed.extend((!pushed.is_empty()).then_some((event, pushed)));
        used
    }
}
