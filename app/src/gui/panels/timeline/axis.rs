//! An axis of time that zooms and pans, and its ruler.

use crate::gui::theme::{self, colors};
use egui::{Painter, Rect, Response, Ui, pos2};
use framelight_protocol::Timing;
use std::ops::Range;

pub const AXIS_HEIGHT: f32 = 17.0;
/// A lane that is lower has no room for names.
pub const LOWEST_LANE: f32 = 15.0;
pub const SHORTEST_VIEW_US: f64 = 0.05;

/// Maps between time and the screen.
#[derive(Clone, PartialEq)]
pub struct Axis {
    pub rect: Rect,
    pub view: Range<f64>,
}

impl Axis {
    pub fn length(&self) -> f64 {
        self.view.end - self.view.start
    }

    pub fn x(&self, time: f64) -> f32 {
        let fraction = ((time - self.view.start) / self.length()).clamp(-0.01, 1.01);
        self.rect.left() + fraction as f32 * self.rect.width()
    }

    pub fn time(&self, x: f32) -> f64 {
        self.view.start + f64::from((x - self.rect.left()) / self.rect.width()) * self.length()
    }
}

/// Zooms and pans, brings `wanted` into view, and keeps the view within the frame.
pub fn steer(ui: &Ui, response: &Response, axis: &mut Axis, end: f64, wanted: Option<Timing>) {
    let mut shift = response.drag_delta().x;
    let (mut start, mut length) = (axis.view.start, axis.length());
    if let Some(pointer) = response.hover_pos() {
        let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        shift += scroll.x;
        let zoomed = (length / f64::from(pinch * (scroll.y * 0.004).exp())).clamp(SHORTEST_VIEW_US, end);
        start = axis.time(pointer.x) - (axis.time(pointer.x) - start) * zoomed / length;
        length = zoomed;
    }
    start -= f64::from(shift / axis.rect.width()) * length;
    if let Some(time) = wanted.filter(|time| time.start_us > start + length || time.start_us + time.median_us < start) {
        start = time.start_us - length / 2.0;
    }
    start = start.min(end - length).max(0.0);
    axis.view = start..start + length;
}

pub fn paint_ruler(ui: &Ui, painter: &Painter, axis: &Axis) {
    let least = axis.length() * 90.0 / f64::from(axis.rect.width().max(1.0));
    let power = 10f64.powf(least.log10().floor());
    let step =
        [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= least).unwrap_or(power * 10.0);
    let (unit, scale) = if axis.view.end >= 1e3 { ("ms", 1e3) } else { ("µs", 1.0) };
    let decimals = (-(step / scale).log10().floor()).max(0.0) as usize;
    for tick in (axis.view.start / step).ceil() as i64..=(axis.view.end / step) as i64 {
        let time = tick as f64 * step;
        painter.vline(axis.x(time), axis.rect.y_range(), (1.0, colors(ui).border));
        let (at, text) = (pos2(axis.x(time) + 4.0, axis.rect.top()), format!("{:.decimals$} {unit}", time / scale));
        let galley = painter.layout_no_wrap(text, theme::small_font(), colors(ui).weak);
        if at.x + galley.size().x < axis.rect.right() {
            painter.galley(at, galley, colors(ui).weak);
        }
    }
}

/// For a test that holds up to some point. It takes time by the logarithm of how many are skipped.
pub fn skip_while<T>(items: &[T], is_skipped: impl Fn(&T) -> bool) -> &[T] {
    let mut reach = 1;
    while items.get(reach - 1).is_some_and(&is_skipped) {
        reach *= 2;
    }
    let (start, end) = (reach / 2, items.len().min(reach - 1));
    &items[start + items[start..end].partition_point(is_skipped)..]
}

#[test]
fn skipping_stops_at_the_first_that_fails_the_test() {
    let numbers: Vec<usize> = (0..20).collect();
    for limit in 0..=20 {
        assert_eq!(skip_while(&numbers, |number| *number < limit), &numbers[limit..]);
    }
}
