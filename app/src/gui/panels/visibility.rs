//! Why the selected draw is invisible: the verdict, what decided it, and how much was left after each stage.

use super::values::{Toggled, Tree};
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Label, RichText, Role, Sense, Ui, pos2, vec2};
use framelight_protocol::{DrawFate, DrawPixel, EventKind, FunnelStep, RelatedEvent, Visibility};

#[derive(Default)]
pub struct Panel {
    toggled: Toggled,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let query = &document.draws.visibility.query;
        document.draws.visibility.is_in_view.set(true);
        if document.selected_kind() != Some(EventKind::Draw) {
            let remedy = "Select a draw to see where its geometry was lost, or how many pixels show it.";
            return widgets::empty_state(ui, Icon::EyeOff, "No draw is selected", remedy);
        }
        // The last draw's verdict would be taken for this one's.
        if query.is_pending() {
            return super::waiting(ui, "Following the draw through the pipeline…");
        }
        let Some(visibility) = super::answer(ui, query, "what became of the draw", commands) else { return };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            widgets::padded(ui, |ui| show_verdict(ui, visibility, commands));
            ui.spacing_mut().item_spacing.y = 0.0;
            let mut tree = Tree { toggled: &mut self.toggled, document, commands };
            tree.fields(ui, "What decided it", &visibility.finding.values);
            if tree.heading(ui, "What is left after each stage") {
                show_funnel(ui, &visibility.funnel);
                ui.add_space(4.0);
            }
        });
    }
}

fn unit(step: &FunnelStep) -> &'static str {
    step.stage.in_words().0
}

fn show_verdict(ui: &mut Ui, Visibility { draw, finding, notes, .. }: &Visibility, commands: &Commands) {
    ui.spacing_mut().interact_size.y = 16.0;
    ui.spacing_mut().item_spacing.y = 4.0;
    let is_visible = finding.reason == DrawFate::Visible;
    let (icon, tint) = if is_visible { (Icon::Eye, colors(ui).good) } else { (Icon::EyeOff, colors(ui).warning) };
    ui.horizontal(|ui| {
        ui.label(widgets::icon(icon).color(tint));
        ui.label(widgets::bold(ui, finding.reason.title()).color(tint));
        let title = format!("{}, event {}", super::event_title(&draw.labels, &draw.call), draw.at.event);
        ui.add(Label::new(RichText::new(title).weak()).truncate());
    });
    ui.add(Label::new(RichText::new(&finding.text).color(colors(ui).strong)).wrap().selectable(true));
    for RelatedEvent { event, role } in &finding.events {
        ui.horizontal_wrapped(|ui| {
            let title = super::event_title(&event.labels, &event.call);
            if ui.link(format!("{title} ({})", event.at.event)).clicked() {
                commands.go(Navigation::EventOf { frame: event.at.frame, event: event.at.event });
            }
            ui.weak(role);
        });
    }
    if let Some(DrawPixel { image, pixel, event }) = finding.pixel.clone() {
        ui.horizontal_wrapped(|ui| {
            if ui.link(format!("Pixel {}, {} of {}", pixel[0], pixel[1], words::link(&image.image))).clicked() {
                commands.go(Navigation::InputPixel { event, image, pixel });
                commands.go(Navigation::Pixel(pixel));
            }
            ui.weak(if is_visible { "shows it" } else { "is where it would be" });
        });
    }
    notes.iter().for_each(|note| _ = ui.weak(format!("Note: {note}.")));
}

/// Steps that count the same thing have bars to one scale.
fn show_funnel(ui: &mut Ui, funnel: &[FunnelStep]) {
    let colors = colors(ui);
    let table = copy::Table::new(ui, "funnel", ["count", "of"], funnel.len(), None, |index| {
        let (unit, state) = funnel[index].stage.in_words();
        vec![funnel[index].count.to_string(), format!("{unit} {state}")]
    });
    for (index, step) in funnel.iter().enumerate() {
        if index == 0 || unit(&funnel[index - 1]) != unit(step) {
            ui.add_space(4.0);
        }
        let most = funnel.iter().filter(|other| unit(other) == unit(step)).map(|it| it.count).fold(1, Ord::max);
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::CLICK);
        let rect = rect.shrink2(vec2(sizes().margin, 1.0));
        let (number, (unit, state)) = (words::number(step.count as f64), step.stage.in_words());
        let ink = if step.count == 0 { colors.warning } else { colors.text };
        let bar = rect.with_min_x(rect.left() + 84.0);
        let width = bar.width() * (step.count as f64 / most as f64) as f32;
        ui.painter().rect_filled(bar.with_max_x(bar.left() + width), 2, colors.accent.gamma_multiply(0.22));
        ui.painter().text(
            pos2(bar.left() - 6.0, rect.center().y),
            Align2::RIGHT_CENTER,
            &number,
            theme::code_font(),
            ink,
        );
        let text = format!("{unit} {state}");
        widgets::paint_text(ui.painter(), bar.shrink2(vec2(5.0, 0.0)), &text, theme::text_font(), ink);
        table.offer(&widgets::named(response, Role::Label, &format!("{number} {text}")), index);
    }
}
