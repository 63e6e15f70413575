//! What touched the picked pixel, and a way on to the shader and the inputs that coloured it.

use super::image::display_color;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation, Pick, extent};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Rect, Ui, pos2, vec2};
use framelight_protocol::{Aspect, EventKind, Fragment, HistoryEntry, ImageRef, Outcome, PixelValue};

const ENTRY_HEIGHT: f32 = 46.0;
const DETAIL_HEIGHT: f32 = 19.0;
const MOST_INPUTS: usize = 3;

#[derive(Default)]
pub struct Panel {
    /// The pick whose last write has been scrolled into view.
    scrolled_for: Option<Pick>,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let Some(pick) = &document.selection.pick else {
            let remedy = if document.info.summary.program.arguments.last().is_some_and(|last| last == "demo") {
                "The orb in the middle of the demo should be gold. Click it to find out why it is black."
            } else {
                "Click the image to list every clear, copy and draw that touched that pixel."
            };
            return widgets::empty_state(ui, Icon::Crosshair, "No pixel is picked", remedy);
        };
        let [x, y] = pick.pixel;
        widgets::toolbar(ui, |ui| {
            ui.label(widgets::bold(ui, format!("{x}, {y}")));
            ui.weak("of");
            if ui.link(super::image::title(&pick.image)).clicked() {
                commands.go(Navigation::Image(pick.image.clone()));
            }
        });
        if document.history.is_pending() {
            return super::waiting(ui, "Replaying the frame for this pixel…");
        }
        let Some(history) = super::answer(ui, &document.history, "the history", commands) else { return };
        widgets::padded(ui, |ui| {
            show_last_write(ui, pick, document, commands);
            if !history.ends_in_actual {
                let message =
                    format!("This history does not end in the replayed pixel, {}.", text(history.actual, pick));
                widgets::banner(ui, colors(ui).bad, Icon::CircleAlert, &message);
            }
        });
        ui.add_space(-ui.spacing().item_spacing.y);

        let is_new = self.scrolled_for.as_ref() != Some(pick);
        self.scrolled_for = Some(pick.clone());
        let last_write = document.last_write().map(|entry| entry.event);
        egui::ScrollArea::vertical().auto_shrink(false).animated(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for entry in &history.entries {
                let room = Rect::from_min_size(ui.cursor().min, vec2(1.0, ENTRY_HEIGHT));
                if is_new && last_write == Some(entry.event) {
                    ui.scroll_to_rect(room, None);
                }
                if ui.is_rect_visible(room) {
                    show_entry(ui, entry, pick, document, commands);
                } else {
                    ui.allocate_space(room.size());
                }
                if document.selection.event == Some(entry.event) {
                    show_details(ui, entry, pick, document, commands);
                }
            }
            for note in &history.notes {
                widgets::padded(ui, |ui| ui.label(egui::RichText::new(words::sentence(note)).small().weak()));
            }
        });
    }
}

/// The answer that most people came for.
fn show_last_write(ui: &mut Ui, pick: &Pick, document: &Document, commands: &Commands) {
    let Some(entry) = document.last_write() else {
        let until = pick.seen_at.map_or("in this frame".into(), |event| format!("up to event {event}"));
        let message =
            format!("Nothing wrote this pixel {until}. It holds what an earlier frame or an upload left there.");
        return widgets::banner(ui, colors(ui).link, Icon::Info, &message);
    };
    let card = egui::Frame::new().fill(colors(ui).raised).stroke((1.0, colors(ui).border));
    card.corner_radius(sizes().radius).inner_margin(sizes().margin).show(ui, |ui| {
        ui.take_available_width();
        ui.spacing_mut().interact_size.y = 18.0;
        ui.spacing_mut().item_spacing.y = 3.0;
        let line = |ui: &mut Ui, caption: &str, link: &str| {
            let row = |ui: &mut Ui| {
                let (_, rect) = ui.allocate_space(vec2(76.0, 18.0));
                widgets::paint_text(ui.painter(), rect, caption, theme::text_font(), colors(ui).weak);
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                widgets::named(ui.link(link), egui::Role::Link, &format!("{caption} {link}"))
            };
            ui.horizontal(row).inner
        };
        if line(ui, "Written by", &format!("{}, event {}", entry_title(entry), entry.event)).clicked() {
            commands.go(Navigation::HistoryEntry(entry.event));
        }
        if let Some(shader) = entry.fragment_shader.and_then(|id| document.shader(id))
            && line(ui, "With shader", &words::shader(shader)).clicked()
        {
            commands.go(Navigation::ShaderOf { event: entry.event, shader: shader.id });
        }
        let inputs = document.last_writer.current().into_iter().flat_map(|inspection| &inspection.inputs);
        for (input, pixel) in inputs.filter_map(|input| Some((input, same_place(pick, input)?))).take(MOST_INPUTS) {
            let link = line(ui, "Which read", &super::image::title(input));
            if link.on_hover_text("Go on to the history of the same place in this image").clicked() {
                commands.go(Navigation::InputPixel { event: entry.event, image: input.clone(), pixel });
            }
        }
    });
}

/// The pixel at the picked place in `input`, if its shape suggests that it covers the same view.
fn same_place(pick: &Pick, input: &ImageRef) -> Option<[u32; 2]> {
    let (from, to) = (extent(&pick.image).map(f64::from), extent(input).map(f64::from));
    let has_same_shape = from[0] != from[1] && (from[0] / from[1] * to[1] / to[0] - 1.0).abs() < 0.01;
    let scale = |axis: usize| ((f64::from(pick.pixel[axis]) + 0.5) / from[axis] * to[axis]) as u32;
    (input.image != pick.image.image && (from == to || has_same_shape)).then(|| [scale(0), scale(1)])
}

fn entry_title(entry: &HistoryEntry) -> String {
    let title = super::event_title(&entry.labels, &entry.call);
    match entry.sequence {
        Some(index) => format!("Sequence {index} of {title}"),
        None => title,
    }
}

fn text(value: PixelValue, pick: &Pick) -> String {
    match value.color {
        Some(color) => words::color(color, 4),
        None if pick.image.subresource.aspect == Some(Aspect::Stencil) => {
            depth_and_stencil(PixelValue { depth: None, ..value })
        }
        None => depth_and_stencil(value),
    }
}

fn depth_and_stencil(value: PixelValue) -> String {
    let parts = [
        value.depth.map(|depth| format!("depth {depth:.6}")),
        value.stencil.map(|stencil| format!("stencil {stencil}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

fn show_entry(ui: &mut Ui, entry: &HistoryEntry, pick: &Pick, document: &Document, commands: &Commands) {
    let (colors, title) = (colors(ui), entry_title(entry));
    let name = format!("History entry {} {title}: {}", entry.event, entry.outcome.in_words());
    let row = widgets::row(ui, ENTRY_HEIGHT, &name, document.selection.event == Some(entry.event));
    let painter = ui.painter();
    painter.hline(row.rect.x_range(), row.rect.top(), (1.0, colors.border));
    let inner = row.rect.shrink2(vec2(sizes().margin + 2.0, 4.0));
    let has_passed = entry.outcome == Outcome::Passed;

    let swatch = |offset: f32, value: PixelValue| {
        let rect = Rect::from_center_size(pos2(inner.left() + offset, inner.center().y), vec2(22.0, 22.0));
        widgets::paint_swatch(ui, rect, display_color(value, &pick.image.description));
    };
    swatch(11.0, entry.before);
    let between = pos2(inner.left() + 31.0, inner.center().y);
    if has_passed {
        widgets::paint_icon(painter, between, Icon::ArrowRight, colors.weak);
    } else {
        widgets::paint_icon(painter, between, Icon::X, colors.bad);
    }
    swatch(51.0, entry.after);

    let (upper, mut lower) = inner.with_min_x(inner.left() + 72.0).split_top_bottom_at_fraction(0.5);
    let is_later = pick.seen_at.is_some_and(|seen| entry.event > seen);
    let number = format!("{}{}", if is_later { "later, " } else { "" }, entry.event);
    let number = painter.text(upper.right_center(), Align2::RIGHT_CENTER, number, theme::small_font(), colors.weak);
    let color = if has_passed && !is_later { colors.strong } else { colors.weak };
    widgets::paint_text(painter, upper.with_max_x(number.left() - 6.0), &title, theme::text_font(), color);
    if has_passed {
        lower.min.x =
            widgets::paint_text(painter, lower, &text(entry.after, pick), theme::code_font(), colors.text) + 8.0;
    } else {
        let reason = words::title(entry.outcome.in_words());
        lower.min.x = widgets::paint_text(painter, lower, &reason, theme::small_font(), colors.bad) + 8.0;
    }
    let remark = match entry.fragments.len() {
        _ if entry.kind == EventKind::BeginPass => "clear".into(),
        0 | 1 => String::new(),
        count => words::count(count, "fragment"),
    };
    widgets::paint_text(painter, lower, &remark, theme::small_font(), colors.weak);
    if row.clicked() {
        commands.go(Navigation::HistoryEntry(entry.event));
    }
}

fn show_details(ui: &mut Ui, entry: &HistoryEntry, pick: &Pick, document: &Document, commands: &Commands) {
    let colors = colors(ui);
    let detail = |ui: &mut Ui, caption: &str, value: &dyn Fn() -> String, color: egui::Color32| {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), DETAIL_HEIGHT));
        if ui.is_rect_visible(rect) {
            ui.painter().rect_filled(rect, 0, colors.selection.gamma_multiply(0.3));
            let (left, right) = rect.shrink2(vec2(10.0, 0.0)).split_left_right_at_x(rect.left() + 72.0);
            widgets::paint_text(ui.painter(), left, caption, theme::small_font(), colors.weak);
            let font = if color == colors.text { theme::code_font() } else { theme::small_font() };
            widgets::paint_text(ui.painter(), right, &value(), font, color);
        }
        rect
    };
    let values = |ui: &mut Ui, caption: &str, value: PixelValue| {
        let line = || match value.depth.filter(|_| value.color.is_some()) {
            Some(depth) => format!("{}  z {depth:.6}", text(value, pick)),
            None => text(value, pick),
        };
        detail(ui, caption, &line, colors.text);
        if let Some(stencil) = value.stencil.filter(|_| value.color.is_some()) {
            detail(ui, "", &|| format!("stencil {stencil}"), colors.text);
        }
    };
    values(ui, "Before", entry.before);
    for fragment in &entry.fragments {
        let color = if fragment.outcome == Outcome::Passed { colors.good } else { colors.bad };
        detail(ui, "Fragment", &|| fragment_title(fragment), color);
        // A culled or clipped fragment has no output on a real draw.
        let was_shaded = !matches!(fragment.outcome, Outcome::Culled | Outcome::DepthClip | Outcome::Scissor);
        if was_shaded && fragment.output != PixelValue::default() {
            values(ui, "  output", fragment.output);
        }
    }
    values(ui, "After", entry.after);
    if let Some(shader) = entry.fragment_shader.and_then(|id| document.shader(id)) {
        let rect = detail(ui, "Shader", &|| words::shader(shader), colors.link);
        let link = ui
            .interact(rect, ui.scope_id().with(("shader", entry.sequence)), egui::Sense::CLICK)
            .on_hover_cursor(egui::CursorIcon::PointingHand);
        if widgets::named(link, egui::Role::Link, "Show this draw's shader").clicked() {
            commands.go(Navigation::Shader(shader.id));
        }
    }
}

fn fragment_title(fragment: &Fragment) -> String {
    let primitive = fragment.primitive.map(|primitive| format!(", primitive {primitive}")).unwrap_or_default();
    let instance = fragment.instance.filter(|&instance| instance > 0).map(|instance| format!(", instance {instance}"));
    let facing =
        if fragment.front_facing == Some(false) && fragment.outcome != Outcome::Culled { ", back face" } else { "" };
    format!("{}{primitive}{}{facing}", words::title(fragment.outcome.in_words()), instance.unwrap_or_default())
}
