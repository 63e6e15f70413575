//! How the values spread over the range that is shown, and each channel's extremes.

use super::picture::Picture;
use crate::gui::theme::{self, colors, sizes};
use crate::gui::{widgets, words};
use crate::imaging::Statistics;
use egui::{Align2, Color32, Rect, RichText, Sense, Ui, lerp, pos2, remap_clamp, vec2};

const HEIGHT: f32 = 56.0;

fn channels(ui: &Ui) -> [(&'static str, Color32); 4] {
    let colors = colors(ui);
    [("R", colors.bad), ("G", colors.good), ("B", colors.link), ("A", colors.weak)]
}

#[derive(Default)]
pub struct Histogram {
    /// The ends of the drag that is under way, in points.
    dragged: Option<[f32; 2]>,
}

impl Histogram {
    /// Returns a range that the user chose, as [`crate::imaging::Mapping`] takes it.
    pub fn show(&mut self, ui: &mut Ui, picture: Option<&Picture>) -> Option<Option<[f32; 2]>> {
        let picture = picture?;
        let statistics = picture.statistics.as_ref()?;
        let shown: Vec<_> = (0..statistics.channels.len()).filter(|&it| picture.mapping.channels[it]).collect();
        widgets::toolbar(ui, |ui| {
            ui.vertical(|ui| {
                let chosen = self.show_plot(ui, statistics, &shown);
                ui.horizontal_wrapped(|ui| show_figures(ui, statistics));
                chosen
            })
            .inner
        })
    }

    fn show_plot(&mut self, ui: &mut Ui, statistics: &Statistics, shown: &[usize]) -> Option<Option<[f32; 2]>> {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::click_and_drag());
        let response = widgets::named(response, egui::Role::Canvas, "Histogram of the range");
        let (painter, [low, high]) = (ui.painter_at(rect), statistics.range.map(|end| end as f32));
        painter.rect_filled(rect, sizes().radius, colors(ui).window);
        // The heights are logarithmic, as one bin with the background would flatten the others.
        let height = |count: u64| (count as f32).ln_1p();
        let counts = shown.iter().flat_map(|&channel| &statistics.channels[channel].histogram);
        let tallest = height(counts.copied().max().unwrap_or(0).max(1));
        for &channel in shown {
            let bins = &statistics.channels[channel].histogram;
            let color = if statistics.channels.len() == 1 { colors(ui).text } else { channels(ui)[channel].1 };
            let edge = |bin: usize| lerp(rect.x_range(), bin as f32 / bins.len() as f32);
            for (bin, &count) in bins.iter().enumerate().filter(|(_, count)| **count > 0) {
                let top = rect.bottom() - (HEIGHT - 14.0) * height(count) / tallest;
                let bar = Rect::from_min_max(pos2(edge(bin), top), pos2(edge(bin + 1), rect.bottom()));
                painter.rect_filled(bar, 0, color.gamma_multiply(0.3));
                painter.hline(bar.x_range(), top, (1.0, color));
            }
        }
        for (value, corner) in [(low, Align2::LEFT_TOP), (high, Align2::RIGHT_TOP)] {
            let at = corner.pos_in_rect(&rect.shrink2(vec2(4.0, 0.0)));
            painter.text(at, corner, figure(value.into()), theme::small_font(), colors(ui).weak);
        }

        let value_at = |x: f32| remap_clamp(x, rect.left()..=rect.right(), low..=high);
        let origin = ui.input(|input| input.pointer.press_origin());
        if let Some((from, to)) = origin.zip(response.interact_pointer_pos()).filter(|_| response.dragged()) {
            let [left, right] = *self.dragged.insert([from.x.min(to.x), from.x.max(to.x)]);
            let span = Rect::from_x_y_ranges(left..=right, rect.y_range());
            painter.rect_filled(span, 0, colors(ui).accent.gamma_multiply(0.3));
        }
        let dragged = self.dragged.take_if(|_| !response.dragged()).map(|ends| ends.map(value_at));
        let is_reset = response.double_clicked();
        response.on_hover_text("Drag across the values to show; double-click to fit the range to the image");
        dragged.filter(|[low, high]| low != high).map(Some).or(is_reset.then_some(None))
    }
}

fn figure(value: f64) -> String {
    match value.abs() {
        size if size < 1e10 && value.fract() == 0.0 => value.to_string(),
        0.001..1e5 => format!("{value:.5}").trim_end_matches('0').trim_end_matches('.').into(),
        _ => format!("{value:.3e}"),
    }
}

fn show_figures(ui: &mut Ui, statistics: &Statistics) {
    for (channel, (name, color)) in statistics.channels.iter().zip(channels(ui)) {
        let span = channel.span.map(|[least, greatest]| format!("{} to {}", figure(least), figure(greatest)));
        let span = span.unwrap_or_else(|| "no finite value".into());
        let text = if statistics.channels.len() > 1 {
            RichText::new(format!("{name} {span}")).color(color)
        } else {
            span.into()
        };
        let mean = channel.mean().map(figure).unwrap_or_else(|| "none".into());
        ui.add(egui::Label::new(text.small()).extend()).on_hover_text(format!("Mean: {mean}"));
        for (count, noun) in [(channel.nan, "NaN"), (channel.infinite, "infinite")] {
            if count > 0 {
                widgets::badge(ui, colors(ui).bad, &format!("{} {noun}", words::number(count as f64)));
            }
        }
    }
}
