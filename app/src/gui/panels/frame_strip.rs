//! One bar for each frame, as tall as the frame was long.

use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Pos2, Rect, Sense, Ui, pos2, vec2};

/// A frame this many times longer than the median stands out.
const SLOW_FACTOR: f32 = 2.5;
const WIDEST_STRIP: f32 = 240.0;

pub struct Bar {
    pub milliseconds: f32,
    /// It was captured, or it triggered the capture.
    pub is_marked: bool,
    pub is_selected: bool,
    pub is_unusual: bool,
}

pub fn median(bars: &[Bar]) -> f32 {
    let mut times: Vec<f32> = bars.iter().map(|bar| bar.milliseconds).collect();
    times.sort_by(f32::total_cmp);
    times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or_default()
}

/// Returns the bar under the pointer.
pub fn paint(ui: &Ui, rect: Rect, width: f32, bars: &[Bar], pointer: Option<Pos2>) -> Option<usize> {
    let (painter, colors) = (ui.painter(), colors(ui));
    let hovered =
        pointer.map(|pointer| ((pointer.x - rect.left()) / width) as usize).filter(|&index| index < bars.len());
    let median = median(bars).max(1e-3);
    // One long frame, such as the first, must not flatten the rest.
    let top = bars.iter().map(|bar| bar.milliseconds).fold(0.0, f32::max).clamp(median * 1.5, median * 5.0);
    painter.rect_filled(rect, sizes().radius, colors.sunken);
    for (index, bar) in bars.iter().enumerate() {
        let left = rect.left() + index as f32 * width;
        let slot = Rect::from_x_y_ranges(left..=left + width, rect.y_range());
        if bar.is_selected || hovered == Some(index) {
            painter.rect_filled(slot, 2, if bar.is_selected { colors.selection } else { colors.hover });
        }
        // The whole slot, as an extra frame is often too short to see.
        if bar.is_unusual {
            painter.rect_filled(slot.shrink2(vec2(width * 0.125, 0.0)), 0, colors.warning.gamma_multiply(0.35));
        }
        let height = ((bar.milliseconds / top).min(1.0) * (rect.height() - 7.0)).max(1.5);
        let usual = if bar.is_unusual { colors.warning } else { colors.events.draw };
        let color = if bar.milliseconds > median * SLOW_FACTOR { colors.bad } else { usual };
        let column = Rect { min: pos2(left, rect.bottom() - height), ..slot }.shrink2(vec2(width * 0.125, 0.0));
        painter.rect_filled(column, 0, color);
        if bar.is_marked {
            painter.circle_filled(slot.center_top() + vec2(0.0, 3.5), 2.5, colors.marker);
        }
    }
    hovered
}

/// The frames of the open capture.
pub fn show(ui: &mut Ui, document: &Document, commands: &Commands) {
    let summary = &document.info.summary;
    let frames = &summary.frames;
    let Some(current) = frames.iter().position(|frame| frame.number == document.selection.frame) else { return };
    let step = |ui: &mut Ui, icon: Icon, name: &str, index: Option<usize>| {
        let frame = index.and_then(|index| frames.get(index));
        if let Some(frame) = widgets::step_button(ui, icon, name, frame) {
            commands.go(Navigation::Frame(frame.number));
        }
    };
    if frames.len() > 1 {
        step(ui, Icon::ChevronLeft, "Previous frame", current.checked_sub(1));
        let width = (WIDEST_STRIP / frames.len() as f32).min(18.0);
        let (rect, response) = ui.allocate_exact_size(vec2(width * frames.len() as f32, sizes().control), Sense::CLICK);
        let response = widgets::named(response, egui::Role::Canvas, "Frame times");
        let bars = frames.iter().map(|frame| Bar {
            milliseconds: frame.duration_ms as f32,
            is_marked: frame.number == summary.trigger.frame,
            is_selected: frame.number == document.selection.frame,
            is_unusual: frame.unusual.is_some() || document.film.odd_frame() == Some(frame.number),
        });
        if let Some(index) = paint(ui, rect, width, &bars.collect::<Vec<_>>(), response.hover_pos()) {
            let frame = &frames[index];
            let (draws, presents) = (words::count(frame.draws, "draw"), words::presents(&frame.presents));
            let mut text = format!("Frame {}: {:.1} ms · {draws} · {presents}", frame.number, frame.duration_ms);
            text += &format!("\nEnded by: {}", frame.ended_by);
            text.extend(frame.unusual.iter().map(|how| format!("\n{}", words::unusual(frame.number, how))));
            if response.on_hover_text_at_pointer(text).clicked() {
                commands.go(Navigation::Frame(frame.number));
            }
        }
        step(ui, Icon::ChevronRight, "Next frame", Some(current + 1));
    }
    let frame = &frames[current];
    ui.label(widgets::bold(ui, format!("Frame {}", frame.number)));
    if let Some(how) = &frame.unusual {
        let text = words::unusual(frame.number, how);
        ui.label(egui::RichText::new("Unusual").color(colors(ui).warning)).on_hover_text(text);
    }
    let mut facts =
        format!("{} as it ran · {}", words::duration(frame.duration_ms * 1e3), words::count(frame.draws, "draw"));
    if frame.presents.len() > 1 {
        facts += &format!(" · {}", words::presents(&frame.presents));
    }
    ui.add(egui::Label::new(egui::RichText::new(facts).weak()).truncate());
}
