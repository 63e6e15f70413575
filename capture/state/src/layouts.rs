//! The layout of each subresource of an image.

use crate::image::{ImageInfo, Subresources};
use framelight_schema::format::{ASPECT_DEPTH, ASPECT_STENCIL};
use serde::{Deserialize, Serialize};

pub const UNDEFINED: u32 = 0;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layouts {
    /// The layout of all subresources, while `each` is empty.
    uniform: u32,
    /// By aspect, then mip, then layer.
    each: Vec<u32>,
}

/// The aspects that have layouts of their own.
fn aspects(info: &ImageInfo) -> impl Iterator<Item = u32> + use<> {
    let mask = info.format.aspect_mask();
    (0..3).map(|bit| 1 << bit).filter(move |aspect| mask & aspect != 0)
}

fn position(info: &ImageInfo, aspect: u32, mip: u32, layer: u32) -> usize {
    let plane = usize::from(aspect == ASPECT_STENCIL && info.format.has_depth());
    (plane * info.mips as usize + mip as usize) * info.layers as usize + layer as usize
}

impl Layouts {
    pub fn uniform(layout: u32) -> Self {
        Self { uniform: layout, each: Vec::new() }
    }

    pub fn is_undefined(&self) -> bool {
        self.each.is_empty() && self.uniform == UNDEFINED
    }

    pub fn get(&self, info: &ImageInfo, aspect: u32, mip: u32, layer: u32) -> u32 {
        self.each.get(position(info, aspect, mip, layer)).copied().unwrap_or(self.uniform)
    }

    pub fn set(&mut self, info: &ImageInfo, range: &Subresources, layout: u32) {
        if *range == info.whole() {
            *self = Self::uniform(layout);
            return;
        }
        self.each.resize(aspects(info).count() * info.mips as usize * info.layers as usize, self.uniform);
        for aspect in aspects(info).filter(|aspect| range.aspects & aspect != 0) {
            for mip in range.mips.clone() {
                let [start, end] = [range.layers.start, range.layers.end].map(|at| position(info, aspect, mip, at));
                self.each.get_mut(start..end).unwrap_or_default().fill(layout);
            }
        }
        if self.each.iter().all(|other| *other == layout) {
            *self = Self::uniform(layout);
        }
    }

    /// The whole image, as few ranges that each have one layout. Depth and stencil are named together wherever
    /// they agree, since most devices cannot move them apart.
    pub fn runs(&self, info: &ImageInfo) -> Vec<(Subresources, u32)> {
        if self.each.is_empty() {
            return vec![(info.whole(), self.uniform)];
        }
        let mut runs: Vec<(Subresources, u32)> = Vec::new();
        for mip in 0..info.mips {
            for layer in 0..info.layers {
                let mut parts: Vec<_> = aspects(info).map(|bit| (bit, self.get(info, bit, mip, layer))).collect();
                if let [(_, depth), (_, stencil)] = parts[..]
                    && depth == stencil
                {
                    parts = vec![(ASPECT_DEPTH | ASPECT_STENCIL, depth)];
                }
                for (aspects, layout) in parts {
                    let goes_on = |(run, other): &&mut (Subresources, u32)| {
                        (run.aspects, run.mips.start, run.layers.end, *other) == (aspects, mip, layer, layout)
                    };
                    match runs.iter_mut().rev().take(2).find(goes_on) {
                        Some((run, _)) => run.layers.end += 1,
                        None => {
                            runs.push((Subresources { aspects, mips: mip..mip + 1, layers: layer..layer + 1 }, layout))
                        }
                    }
                }
            }
        }
        runs
    }
}

#[test]
fn parts_of_an_image_move_apart_and_together_again() {
    let info = crate::image::example(129, 8, 1, 3);
    let range = |aspects, layers| Subresources { aspects, mips: 0..1, layers };
    let mut layouts = Layouts::uniform(1);
    layouts.set(&info, &range(ASPECT_STENCIL, 1..3), 5);
    let expected = [(range(6, 0..1), 1), (range(ASPECT_DEPTH, 1..3), 1), (range(ASPECT_STENCIL, 1..3), 5)];
    assert_eq!(layouts.runs(&info), expected);
    layouts.set(&info, &range(ASPECT_STENCIL, 1..3), 1);
    assert_eq!(layouts, Layouts::uniform(1));
}
