//! Which buffer a device address of the program's lies in.
//!
//! Buffers that overlap in memory share addresses, and a driver gives a destroyed buffer's addresses to later ones.

use crate::Capture;
use framelight_schema::{Command, f};
use framelight_state::saved::{Detail, Id};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// A byte of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub buffer: Id,
    pub offset: u64,
}

#[derive(Clone, Debug)]
pub struct AddressedBuffer {
    pub id: Id,
    pub addresses: Range<u64>,
    /// The events from its creation to its destruction.
    pub life: Range<usize>,
}

#[derive(Default)]
pub struct Addresses {
    /// By first address.
    buffers: Vec<AddressedBuffer>,
    /// For each buffer, the furthest end of those up to it.
    reach: Vec<u64>,
}

impl Addresses {
    fn new(mut buffers: Vec<AddressedBuffer>) -> Self {
        buffers.sort_by_key(|buffer| buffer.addresses.start);
        let ends = buffers.iter().map(|buffer| buffer.addresses.end);
        let reach = ends.scan(0, |furthest, end| {
            *furthest = end.max(*furthest);
            Some(*furthest)
        });
        Self { reach: reach.collect(), buffers }
    }

    pub fn buffers(&self) -> &[AddressedBuffer] {
        &self.buffers
    }

    /// Where an address led at an event. Of live buffers that share it, this takes the one that runs on furthest.
    pub fn find(&self, address: u64, event: usize) -> Option<Place> {
        self.find_preferring(address, event, |_| true)
    }

    /// As [`Self::find`], but of live buffers it first takes those that suit.
    pub fn find_preferring(&self, address: u64, event: usize, suits: impl Fn(Id) -> bool) -> Option<Place> {
        let after = self.buffers.partition_point(|buffer| buffer.addresses.start <= address);
        let near = (0..after).rev().take_while(|index| self.reach[*index] > address).map(|index| &self.buffers[index]);
        let best = near.filter(|buffer| buffer.addresses.contains(&address)).max_by_key(|buffer| {
            (buffer.life.contains(&event).then(|| (suits(buffer.id), buffer.addresses.end)), buffer.precedence(event))
        })?;
        Some(Place { buffer: best.id, offset: address - best.addresses.start })
    }

    /// All addresses as of an event, as ascending ranges that do not overlap, each with a buffer that holds it.
    pub fn layout(&self, event: usize) -> Vec<(Range<u64>, &AddressedBuffer)> {
        let mut edges: Vec<u64> = self.buffers.iter().flat_map(|it| [it.addresses.start, it.addresses.end]).collect();
        edges.sort_unstable();
        edges.dedup();
        let (mut ranges, mut open, mut next) = (Vec::new(), BinaryHeap::new(), 0);
        for edge in edges.windows(2) {
            while let Some(buffer) = self.buffers.get(next).filter(|buffer| buffer.addresses.start <= edge[0]) {
                open.push((buffer.precedence(event), next));
                next += 1;
            }
            while open.peek().is_some_and(|(_, index)| self.buffers[*index].addresses.end <= edge[0]) {
                open.pop();
            }
            ranges.extend(open.peek().map(|(_, index)| (edge[0]..edge[1], &self.buffers[*index])));
        }
        ranges
    }

    /// The events at which [`Self::layout`] may change, ascending: where a buffer is made at addresses that another had.
    pub fn changes(&self) -> Vec<usize> {
        let is_shared = |index: usize| {
            let own = &self.buffers[index].addresses;
            index.checked_sub(1).is_some_and(|before| self.reach[before] > own.start)
                || self.buffers.get(index + 1).is_some_and(|after| after.addresses.start < own.end)
        };
        let shared = (0..self.buffers.len()).filter(|index| is_shared(*index));
        let mut events: Vec<_> = shared.map(|index| self.buffers[index].life.start).filter(|at| *at > 0).collect();
        events.sort_unstable();
        events.dedup();
        events
    }
}

impl AddressedBuffer {
    /// The newest buffer that has been made wins: an older one at its addresses is dead, or shares its memory.
    fn precedence(&self, event: usize) -> (Option<Id>, Reverse<Id>) {
        ((self.life.start <= event).then_some(self.id), Reverse(self.id))
    }
}

impl Capture {
    pub fn addresses(&self) -> &Addresses {
        self.addresses.get_or_init(|| {
            let mut buffers = FxHashMap::default();
            for object in &self.manifest.objects {
                if let Detail::Buffer { address: Some(start), .. } = object.detail {
                    let addresses = start..start.saturating_add(self.buffer_size(object.id).unwrap_or(0));
                    buffers.insert(object.id, AddressedBuffer { id: object.id, addresses, life: 0..usize::MAX });
                }
            }
            let host_events = (0..self.events.len()).filter(|event| self.events[*event].run.is_none());
            for (event, call) in host_events.filter_map(|event| Some((event, self.event_call(event)?))) {
                let Some(buffer) = buffers.get_mut(&call.get(f::pBuffer).or(call.get(f::buffer)).handle()) else {
                    continue;
                };
                match call.command() {
                    Command::vkCreateBuffer => buffer.life.start = event,
                    Command::vkDestroyBuffer => buffer.life.end = event,
                    _ => {}
                }
            }
            Addresses::new(buffers.into_values().collect())
        })
    }
}

#[test]
fn an_address_leads_to_the_buffer_that_had_it_then() {
    let buffer = |id, addresses, life| AddressedBuffer { id, addresses, life };
    let map = Addresses::new(vec![
        buffer(1, 100..200, 0..5),
        buffer(2, 120..140, 0..5),
        buffer(3, 150..250, 7..usize::MAX),
        buffer(4, 300..310, 9..usize::MAX),
    ]);
    assert_eq!(map.find(130, 0), Some(Place { buffer: 1, offset: 30 }));
    assert_eq!(map.find(160, 4), Some(Place { buffer: 1, offset: 60 }));
    assert_eq!(map.find(160, 8), Some(Place { buffer: 3, offset: 10 }));
    assert_eq!([99, 250, 310].map(|address| map.find(address, 8)), [None; 3]);
    assert_eq!(map.changes(), [7]);
    let owners = |event| map.layout(event).into_iter().map(|(range, it)| (range.start, it.id)).collect::<Vec<_>>();
    assert_eq!(owners(0), [(100, 1), (120, 2), (140, 1), (150, 1), (200, 3), (300, 4)]);
    assert_eq!(owners(7), [(100, 1), (120, 2), (140, 1), (150, 3), (200, 3), (300, 4)]);
}
