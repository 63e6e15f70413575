//! The pixels that a draw's viewports and scissors keep it from.

use super::{Wanted, first_of};
use framelight_model::Capture;
use framelight_model::bound::Setting;
use framelight_protocol::{Mark, Overlay};
use framelight_schema::{Value, f};

pub fn of_draw(capture: &Capture, wanted: &Wanted) -> Overlay {
    let mut cursor = capture.cursor();
    let fixed = cursor.seek(wanted.event).fixed();
    let viewport = |it: Value| [f::x, f::y, f::width, f::height].map(|field| it.get(field).f32());
    let scissor = |it: Value| {
        let [x, y] = [f::x, f::y].map(|axis| it.get(f::offset).get(axis).i32() as f32);
        let [width, height] = [f::width, f::height].map(|axis| it.get(f::extent).get(axis).u32() as f32);
        [x, y, width, height]
    };
    let viewports: Vec<_> = fixed.list(Setting::Viewports).into_iter().map(viewport).collect();
    let scissors: Vec<_> = fixed.list(Setting::Scissors).into_iter().map(scissor).collect();
    let [width, height] = wanted.size();
    let marks = (0..height).flat_map(|y| (0..width).map(move |x| [x, y])).map(|pixel| {
        let is_open = viewports.iter().zip(&scissors).any(|(viewport, it)| holds(viewport, pixel) && holds(it, pixel));
        let is_outside = !is_open && !viewports.iter().any(|viewport| holds(viewport, pixel));
        first_of([(is_outside, Mark::OutsideViewport), (!is_open, Mark::OutsideScissor)])
    });
    let overlay = wanted.overlay(marks);
    Overlay { viewports, scissors, ..overlay }
}

/// Goes by the pixel's centre. A viewport's height may be negative.
fn holds(&[left, top, width, height]: &[f32; 4], [x, y]: [u32; 2]) -> bool {
    let spans = |start: f32, length: f32, at: u32| {
        (start.min(start + length)..start.max(start + length)).contains(&(at as f32 + 0.5))
    };
    spans(left, width, x) && spans(top, height, y)
}
