//! The small controls and painted pieces that panels share.

use super::theme::{self, colors, sizes};
use egui::style::ScrollAnimation;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Align2, Button, Color32, EventFilter, FontId, Frame, Key, Layout, Painter, Pos2, Rect, Response, RichText,
    Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, pos2, vec2,
};
pub use lucide_icons::Icon;

const ICON_SIZE: f32 = 14.0;

pub fn icon(icon: Icon) -> RichText {
    RichText::new(icon.unicode()).font(theme::icon_font(ICON_SIZE))
}

pub fn bold(ui: &Ui, text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::bold_font(sizes().text)).color(colors(ui).strong)
}

pub fn paint_icon(painter: &Painter, centre: Pos2, icon: Icon, color: Color32) {
    painter.text(centre, Align2::CENTER_CENTER, icon.unicode(), theme::icon_font(ICON_SIZE - 1.0), color);
}

/// Paints one line at the left of `rect`, cut short to fit, and returns where it ends.
pub fn paint_text(painter: &Painter, rect: Rect, text: &str, font: FontId, color: Color32) -> f32 {
    if rect.width() < 12.0 || text.is_empty() {
        return rect.left();
    }
    let mut job = LayoutJob::simple_singleline(text.to_owned(), font, color);
    job.wrap = TextWrapping::truncate_at_width(rect.width());
    let galley = painter.layout_job(job);
    let placed = Align2::LEFT_CENTER.align_size_within_rect(galley.size(), rect);
    painter.galley(placed.min, galley, color);
    placed.right()
}

pub fn text_width(ui: &Ui, text: &str, font: FontId) -> f32 {
    ui.painter().layout_no_wrap(text.to_owned(), font, Color32::PLACEHOLDER).size().x
}

pub fn chevron(is_open: bool) -> Icon {
    if is_open { Icon::ChevronDown } else { Icon::ChevronRight }
}

/// Behind a time in a row: a bar that fills `share` of `cell`, from the right.
pub fn paint_cost_bar(painter: &Painter, cell: Rect, share: f64, colors: &theme::Colors) {
    let bar = cell.with_min_x(cell.right() - share.clamp(0.0, 1.0) as f32 * cell.width());
    painter.rect_filled(bar.shrink2(vec2(0.0, 3.0)), 2, colors.marker.gamma_multiply(0.25));
}

/// Gives a control the name that screen readers and tests know it by.
pub fn named(response: Response, role: Role, name: &str) -> Response {
    response.widget_info(|| WidgetInfo::labeled(role, response.enabled(), name));
    response
}

pub fn button(ui: &mut Ui, glyph: Icon, text: &str) -> Response {
    named(ui.add(Button::new((icon(glyph), text))), Role::Button, text)
}

/// The one action that a view most invites.
pub fn primary_button(ui: &mut Ui, glyph: Icon, text: &str) -> Response {
    let colors = colors(ui);
    let atoms = (icon(glyph).color(colors.on_accent), RichText::new(text).color(colors.on_accent));
    named(ui.add(Button::new(atoms).fill(colors.accent).stroke((1.0, colors.accent))), Role::Button, text)
}

pub fn icon_button(ui: &mut Ui, glyph: Icon, name: &str) -> Response {
    named(icon_square(ui, glyph, false), Role::Button, name).on_hover_text(name)
}

/// An icon button that is enabled only when it has somewhere to go. Gives that place when it is clicked.
pub fn step_button<T>(ui: &mut Ui, glyph: Icon, name: &str, target: Option<T>) -> Option<T> {
    let button = ui.add_enabled_ui(target.is_some(), |ui| icon_button(ui, glyph, name)).inner;
    target.filter(|_| button.clicked())
}

pub fn icon_toggle(ui: &mut Ui, glyph: Icon, name: &str, on: bool) -> Response {
    let response = icon_square(ui, glyph, on);
    response.widget_info(|| WidgetInfo::selected(Role::Button, response.enabled(), on, name));
    response.on_hover_text(name)
}

fn icon_square(ui: &mut Ui, glyph: Icon, on: bool) -> Response {
    let colors = colors(ui);
    let (rect, response) = ui.allocate_exact_size(egui::Vec2::splat(sizes().control), Sense::click());
    if on || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, sizes().radius, if on { colors.selection } else { colors.hover });
    }
    paint_icon(ui.painter(), rect.center(), glyph, if on { colors.strong } else { colors.text });
    response
}

pub fn text_field(ui: &mut Ui, name: &str, text: &mut String, hint: &str, width: f32) -> Response {
    let hint = RichText::new(hint).color(colors(ui).weak).italics();
    let field = egui::TextEdit::singleline(text).hint_text(hint).margin(vec2(6.0, 4.0));
    ui.add(field.desired_width(width)).accessible_name(name)
}

/// Whether Enter has just been pressed in a field.
pub fn is_entered(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// A row of controls across the top of a panel.
pub fn toolbar<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let shown = Frame::new().inner_margin(vec2(sizes().margin, 5.0)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(contents).inner
    });
    ui.painter().hline(ui.max_rect().x_range(), shown.response.rect.bottom(), Stroke::new(1.0, colors(ui).border));
    ui.add_space(1.0 - ui.spacing().item_spacing.y);
    shown.inner
}

pub fn padded<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    Frame::new().inner_margin(sizes().margin).show(ui, contents).inner
}

pub fn right_aligned<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

/// One line with `right` at its right end, and `left` in the room that is left, its texts cut short to fit.
pub fn both_ends(ui: &mut Ui, right: impl FnOnce(&mut Ui), left: impl FnOnce(&mut Ui)) {
    right_aligned(ui, |ui| {
        right(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            left(ui);
        });
    });
}

/// Fills a panel that has nothing to show with why, and what to do about it.
pub fn empty_state(ui: &mut Ui, glyph: Icon, why: &str, remedy: &str) {
    let colors = colors(ui);
    let height = ui.available_height();
    padded(ui, |ui| {
        ui.vertical_centered(|ui| {
            if height > 150.0 {
                ui.add_space((height / 2.0 - 70.0).min(220.0));
                ui.label(RichText::new(glyph.unicode()).font(theme::icon_font(26.0)).color(colors.weak));
            }
            ui.label(bold(ui, why));
            ui.add(egui::Label::new(RichText::new(remedy).color(colors.weak)).wrap().selectable(true));
        })
    });
}

/// A tinted box with a message that can be selected and copied.
pub fn banner(ui: &mut Ui, color: Color32, glyph: Icon, message: &str) {
    let frame = Frame::new().fill(color.gamma_multiply(0.12)).stroke(Stroke::new(1.0, color.gamma_multiply(0.45)));
    frame.corner_radius(sizes().radius).inner_margin(sizes().margin).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal_top(|ui| {
            ui.label(icon(glyph).color(color));
            ui.add(egui::Label::new(RichText::new(message).color(colors(ui).strong)).wrap().selectable(true));
        });
    });
}

/// A full-width row of a list, to be painted on. Tab and the arrows reach it, and Enter clicks it.
pub fn row(ui: &mut Ui, height: f32, name: &str, selected: bool) -> Response {
    let row = paint_row(ui, height, name, selected, Sense::click());
    // The focus moves after this pass, and only to a row that is laid out, so the next two are brought into view.
    // Tab does not scroll, or it would take a press for each row to leave a long list.
    for (key, way) in [(Key::ArrowUp, -1.0), (Key::ArrowDown, 1.0)] {
        if row.has_focus() && ui.input(|input| input.key_pressed(key)) {
            let ahead = row.rect.union(row.rect.translate(vec2(0.0, 2.0 * way * height)));
            ui.scroll_to_rect_animation(ahead, None, ScrollAnimation::none());
        }
    }
    paint_focus(ui, &row);
    row
}

/// A [`row`] of a list that reads the keys itself.
pub fn keyed_row(ui: &mut Ui, height: f32, name: &str, selected: bool) -> Response {
    paint_row(ui, height, name, selected, Sense::CLICK)
}

/// Outlines a painted control while it has the keyboard.
pub fn paint_focus(ui: &Ui, control: &Response) {
    if control.has_focus() {
        ui.painter().rect_stroke(control.rect, sizes().radius, (1.0, colors(ui).link), StrokeKind::Inside);
    }
}

fn paint_row(ui: &mut Ui, height: f32, name: &str, selected: bool, sense: Sense) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), sense);
    if selected {
        ui.painter().rect_filled(rect, 0, colors(ui).selection);
    } else if response.contains_pointer() {
        ui.painter().rect_filled(rect, 0, colors(ui).raised);
    }
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, name));
    response
}

/// Keeps the arrow keys for `response` while it has the focus, which egui would otherwise move.
pub fn keep_arrow_keys(ui: &Ui, response: &Response) -> bool {
    let filter = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
    response.has_focus()
}

pub fn paint_swatch(ui: &Ui, rect: Rect, color: Color32) {
    ui.painter().rect(rect, 3, color, Stroke::new(1.0, colors(ui).weak.gamma_multiply(0.6)), StrokeKind::Inside);
}

pub fn swatch(ui: &mut Ui, color: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(14.0, 14.0), Sense::hover());
    paint_swatch(ui, rect, color);
    response
}

/// Paints a texture as large as fits in `rect`, in its own proportions.
pub fn paint_thumbnail(ui: &Ui, rect: Rect, texture: Option<&egui::TextureHandle>) {
    ui.painter().rect_filled(rect, 3, colors(ui).window);
    let Some(texture) = texture else {
        return paint_icon(ui.painter(), rect.center(), Icon::Image, colors(ui).weak);
    };
    let size = texture.size_vec2() * (rect.size() / texture.size_vec2()).min_elem();
    let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
    ui.painter().image(texture.id(), Rect::from_center_size(rect.center(), size), whole, Color32::WHITE);
}

pub fn dot(ui: &mut Ui, color: Color32) {
    let (_, rect) = ui.allocate_space(vec2(10.0, 10.0));
    ui.painter().circle_filled(rect.center(), 4.0, color);
}

/// A triangle in a viewfinder, as in the icon.
pub fn logo(ui: &mut Ui, side: f32) {
    let (_, rect) = ui.allocate_space(vec2(side, side));
    let at = |x: f32, y: f32| rect.center() + vec2(x, y) * side * 0.45;
    for (x, y) in [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)] {
        ui.painter()
            .line(vec![at(x, y * 0.37), at(x, y), at(x * 0.37, y)], Stroke::new(side * 0.09, colors(ui).strong));
    }
    let triangle = vec![at(0.0, -0.62), at(0.62, 0.5), at(-0.62, 0.5)];
    ui.painter().add(egui::Shape::convex_polygon(triangle, colors(ui).marker, Stroke::NONE));
}

/// A short word in a tinted pill.
pub fn badge(ui: &mut Ui, color: Color32, text: &str) -> Response {
    let galley = ui.painter().layout_no_wrap(text.to_owned(), theme::small_font(), color);
    let (rect, response) = ui.allocate_exact_size(galley.size() + vec2(12.0, 4.0), Sense::hover());
    ui.painter().rect_filled(rect, 8, color.gamma_multiply(theme::BADGE_TINT));
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, color);
    named(response, Role::Label, text)
}

/// Shows that work is under way. Unlike egui's spinner it repaints only a few times a second, which matters when
/// the GUI and the replay share a software driver.
pub fn spinner(ui: &mut Ui) {
    const DOTS: usize = 8;
    let (rect, _) = ui.allocate_exact_size(vec2(14.0, 14.0), Sense::hover());
    let lead = (ui.input(|input| input.time) * 2.5) as usize;
    for dot in 0..DOTS {
        let offset = egui::Vec2::angled(dot as f32 / DOTS as f32 * std::f32::consts::TAU) * 5.0;
        let age = (lead + DOTS - dot) % DOTS;
        ui.painter().circle_filled(rect.center() + offset, 1.4, colors(ui).link.gamma_multiply(1.0 - age as f32 / 9.0));
    }
    ui.request_repaint_after_secs(0.4);
}
