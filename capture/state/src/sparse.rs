//! The parts of sparse resources, and the memory that each is bound to.

use crate::Id;
use framelight_schema::{Value, f};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// These three are the same in the flags of buffers and of images.
pub const SPARSE_BINDING: u64 = 1;
pub const SPARSE_RESIDENCY: u64 = 2;
pub const SPARSE_ALIASED: u64 = 4;

/// Texels of one subresource, or with no aspect, bytes of a buffer or of an image's opaque range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    pub aspects: u32,
    pub mip: u32,
    pub layer: u32,
    pub sides: [Range<u64>; 3],
}

impl Area {
    pub fn of_bytes(bytes: Range<u64>) -> Self {
        Self { aspects: 0, mip: 0, layer: 0, sides: [bytes, 0..1, 0..1] }
    }

    pub fn bytes(&self) -> Range<u64> {
        self.sides[0].clone()
    }
}

/// One change of binding. Both handles are as the call has them, and a null memory unbinds.
pub struct Bind<'a> {
    pub resource: Value<'a>,
    pub area: Area,
    pub memory: Value<'a>,
}

/// Those of a `VkBindSparseInfo`.
pub fn binds(batch: Value<'_>) -> impl Iterator<Item = Bind<'_>> {
    let lists = [f::pBufferBinds, f::pImageOpaqueBinds, f::pImageBinds].into_iter();
    lists.flat_map(move |list| batch.get(list).iter()).flat_map(|info| {
        let resource = info.get(f::buffer).or(info.get(f::image));
        info.get(f::pBinds).iter().map(move |bind| Bind { resource, area: area_of(bind), memory: bind.get(f::memory) })
    })
}

fn area_of(bind: Value) -> Area {
    let span = |start: Value, length: Value| start.u64()..start.u64().saturating_add(length.u64());
    let Some(subresource) = bind.get(f::subresource).present() else {
        return Area::of_bytes(span(bind.get(f::resourceOffset), bind.get(f::size)));
    };
    let [aspects, mip, layer] = [f::aspectMask, f::mipLevel, f::arrayLayer].map(|field| subresource.get(field).u32());
    let axes = [(f::x, f::width), (f::y, f::height), (f::z, f::depth)];
    let sides = axes.map(|(axis, side)| span(bind.get(f::offset).get(axis), bind.get(f::extent).get(side)));
    Area { aspects, mip, layer, sides }
}

type Piece = ([Range<u64>; 3], Id);

/// The bound parts of one resource, by aspects, mip and layer. No two overlap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pages(BTreeMap<[u32; 3], Vec<Piece>>);

impl Pages {
    /// Memory 0 unbinds.
    pub fn bind(&mut self, area: &Area, memory: Id) {
        let pieces = self.0.entry([area.aspects, area.mip, area.layer]).or_default();
        let overlaps =
            |(sides, _): &mut Piece| sides.iter().zip(&area.sides).all(|(a, b)| a.start < b.end && b.start < a.end);
        for (mut rest, owner) in pieces.extract_if(.., overlaps).collect::<Vec<_>>() {
            for (axis, cut) in area.sides.iter().enumerate() {
                let side = rest[axis].clone();
                for outside in [side.start..cut.start, cut.end..side.end].into_iter().filter(|it| !it.is_empty()) {
                    rest[axis] = outside;
                    pieces.push((rest.clone(), owner));
                }
                rest[axis] = side.start.max(cut.start)..side.end.min(cut.end);
            }
        }
        pieces.extend((memory != 0).then(|| (area.sides.clone(), memory)));
    }

    pub fn areas(&self) -> impl Iterator<Item = Area> {
        self.0.iter().flat_map(|(&[aspects, mip, layer], pieces)| {
            pieces.iter().map(move |(sides, _)| Area { aspects, mip, layer, sides: sides.clone() })
        })
    }

    /// With repeats.
    pub fn memories(&self) -> impl Iterator<Item = Id> {
        self.0.values().flatten().map(|(_, memory)| *memory)
    }

    /// How much of a buffer, or of an image's opaque range, is bound.
    pub fn bound_bytes(&self) -> u64 {
        self.0.get(&[0; 3]).into_iter().flatten().map(|([bytes, ..], _)| bytes.end - bytes.start).sum()
    }
}

#[test]
fn a_memory_is_let_go_with_the_last_of_its_parts() {
    let tiles = |x, y| Area { aspects: 1, mip: 0, layer: 0, sides: [x, y, 0..1] };
    let mut pages = Pages::default();
    pages.bind(&tiles(0..3, 0..3), 7);
    for (x, y) in [(1..2, 1..2), (0..3, 0..1), (0..1, 0..3), (2..3, 1..3)] {
        pages.bind(&tiles(x, y), 0);
        assert!(pages.memories().any(|memory| memory == 7));
    }
    pages.bind(&tiles(1..2, 2..3), 8);
    assert_eq!(pages.memories().collect::<Vec<_>>(), [8]);
    pages.bind(&Area::of_bytes(0..100), 9);
    pages.bind(&Area::of_bytes(40..50), 0);
    assert_eq!(pages.bound_bytes(), 90);
}
