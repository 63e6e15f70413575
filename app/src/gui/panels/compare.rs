//! What differs between the marked draw and the selected one.

use super::values::{Toggled, Tree};
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Mark, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Rect, Role, Sense, Ui, vec2};
use framelight_protocol::{DrawComparison, DrawDifference, EventKind, EventRef, Value};

const LINE: f32 = 18.0;
/// The positions in a comparison of the marked draw and of the selected one, each with its name.
const SIDES: [(usize, &str); 2] = [(1, "Marked"), (0, "Selected")];

#[derive(Default)]
pub struct Panel {
    filter: String,
    toggled: Toggled,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        document.draws.comparison.is_in_view.set(true);
        let selected = document.selection.event.and_then(|event| super::draw_actions::mark_of(document, event));
        let Some(mark) = &document.draws.mark else {
            let remedy = "Mark the draw that works, then select the one that does not, in any frame.";
            widgets::empty_state(ui, Icon::Bookmark, "No draw is marked", remedy);
            ui.vertical_centered(|ui| {
                if selected.is_some() && widgets::primary_button(ui, Icon::Bookmark, "Mark the selected one").clicked()
                {
                    commands.go(Navigation::Mark(selected));
                }
            });
            return;
        };
        let selected = selected.filter(|selected| selected.kind == mark.kind && selected.at != mark.at);
        widgets::padded(ui, |ui| show_sides(ui, mark, selected.as_ref(), commands));
        if selected.is_none() {
            let noun = if mark.kind == EventKind::Draw { "draw" } else { "dispatch" };
            let remedy = "It may be in any frame. What differs from the marked one is listed here.";
            return widgets::empty_state(ui, Icon::MousePointerClick, &format!("Select another {noun}"), remedy);
        }
        let query = &document.draws.comparison.query;
        let Some(comparison) = super::answer(ui, query, "the differences", commands) else { return };
        if query.is_pending() {
            ui.multiply_opacity(0.6);
        }
        ui.add_space(-2.0 * ui.spacing().item_spacing.y);
        widgets::toolbar(ui, |ui| {
            ui.label(widgets::bold(ui, words::count(comparison.differences.len(), "difference")));
            ui.weak(format!("{} equal", words::count(comparison.equal, "value")));
            let width = ui.available_size_before_wrap().x - 14.0;
            widgets::text_field(ui, "Filter the differences", &mut self.filter, "Filter by name", width);
        });
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            self.show_differences(ui, comparison, document, commands);
        });
    }

    fn show_differences(&mut self, ui: &mut Ui, comparison: &DrawComparison, document: &Document, commands: &Commands) {
        for note in &comparison.notes {
            widgets::padded(ui, |ui| ui.weak(format!("Note: {note}.")));
        }
        let (filter, mut tree) = (self.filter.to_lowercase(), Tree { toggled: &mut self.toggled, document, commands });
        let passes = |difference: &&DrawDifference| super::matches(&filter, [difference.name.as_str()].into_iter());
        let listed: Vec<_> = comparison.differences.iter().filter(passes).collect();
        let table = copy::Table::new(ui, "compared", ["name", "marked", "selected"], listed.len(), None, |index| {
            let value =
                |(side, _): (usize, _)| listed[index].values[side].as_ref().map(Value::to_string).unwrap_or_default();
            std::iter::once(listed[index].name.clone()).chain(SIDES.map(value)).collect()
        });
        let mut is_open = false;
        for (index, difference) in listed.iter().enumerate() {
            if index == 0 || listed[index - 1].topic != difference.topic {
                is_open = tree.heading(ui, difference.topic.title());
            }
            if is_open {
                show_difference(ui, &tree, difference, (&table, index));
            }
        }
        if comparison.differences.is_empty() {
            let remedy = "They have the same arguments, state, shaders, bindings, values and vertices.";
            widgets::empty_state(ui, Icon::Equal, "Nothing differs", remedy);
        } else if listed.is_empty() {
            widgets::empty_state(ui, Icon::Search, "No difference matches", "Change the filter.");
        }
    }
}

fn show_sides(ui: &mut Ui, mark: &Mark, selected: Option<&Mark>, commands: &Commands) {
    ui.spacing_mut().interact_size.y = sizes().control;
    ui.spacing_mut().item_spacing.y = 0.0;
    for ((_, side), draw) in SIDES.into_iter().zip([Some(mark), selected]) {
        let Some(Mark { at: EventRef { frame, event }, title, .. }) = draw.cloned() else { continue };
        ui.horizontal(|ui| {
            let (_, rect) = ui.allocate_space(vec2(58.0, sizes().control));
            widgets::paint_text(ui.painter(), rect, side, theme::text_font(), colors(ui).weak);
            let place = format!("event {event}, frame {frame}");
            widgets::right_aligned(ui, |ui| {
                if draw == Some(mark) && widgets::icon_button(ui, Icon::X, "Remove the mark").clicked() {
                    commands.go(Navigation::Mark(None));
                }
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                    if ui.link(format!("{title}, {place}")).clicked() {
                        commands.go(Navigation::EventOf { frame, event });
                    }
                });
            });
        });
    }
}

/// Its name, and the two values one above the other, so that their digits line up.
fn show_difference(ui: &mut Ui, tree: &Tree<'_>, difference: &DrawDifference, (table, index): (&copy::Table, usize)) {
    let (id, rect) = ui.allocate_space(vec2(ui.available_width(), 3.0 * LINE + 6.0));
    if !ui.is_rect_visible(rect) {
        return;
    }
    let (colors, inner) = (colors(ui), rect.shrink2(vec2(sizes().margin, 3.0)));
    let line = |index: f32| Rect::from_min_size(inner.min + vec2(0.0, index * LINE), vec2(inner.width(), LINE));
    widgets::paint_text(ui.painter(), line(0.0), &difference.name, theme::text_font(), colors.strong);
    ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, colors.border));
    for ((side, title), row) in SIDES.into_iter().zip([line(1.0), line(2.0)]) {
        widgets::paint_text(ui.painter(), row.translate(vec2(8.0, 0.0)), title, theme::small_font(), colors.weak);
        let mut rest = row.with_min_x(row.left() + 66.0);
        if let Some(flag) = &difference.flags[side] {
            rest.min.x = widgets::paint_text(ui.painter(), rest, flag, theme::small_font(), colors.warning) + 8.0;
        }
        // Two shaders often have one name.
        if let Some(Value::Shader(id)) = difference.values[side]
            && tree.document.shader(id).is_some_and(|shader| words::shader(shader) != format!("Shader {id}"))
        {
            rest.min.x =
                widgets::paint_text(ui.painter(), rest, &format!("#{id}"), theme::small_font(), colors.weak) + 6.0;
        }
        let (response, name) = (ui.interact(row, id.with(side), Sense::CLICK), format!("{title} {}", difference.name));
        table.offer_with(&response, index, |ui| {
            difference.values[side].iter().for_each(|it| tree.offer_details(ui, it))
        });
        match &difference.values[side] {
            Some(value) => tree.value(ui, response, rest, &name, value),
            None => {
                widgets::paint_text(ui.painter(), rest, "has none", theme::text_font(), colors.weak);
                widgets::named(response, Role::Label, &format!("{name}: has none"));
            }
        }
    }
}
