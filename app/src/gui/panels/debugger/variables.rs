//! The watches and the visible variables, as one tree.

use super::session::Session;
use crate::gui::copy;
use crate::gui::panels::list;
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::stepping::{Expression, ExpressionError, Visible, text};
use egui::{Color32, Rect, Role, Sense, Ui, pos2, vec2};
use framelight_protocol::{Data, VariableClass};
use std::collections::HashSet;

const SECTIONS: [&str; 5] = ["Locals", "Inputs", "Outputs", "Globals", "Resources"];
const INDENT: f32 = 12.0;

#[derive(Default)]
pub struct Tree {
    watches: Vec<Expression>,
    typed: String,
    typing_error: Option<ExpressionError>,
    /// By expression, so that a variable stays open from one call, and one invocation, to the next.
    open: HashSet<String>,
}

enum Row<'a> {
    Heading(&'static str),
    Value(Item<'a>),
}

#[derive(Clone)]
struct Item<'a> {
    name: String,
    expression: String,
    type_name: &'a str,
    level: usize,
    value: Result<&'a Data, &'a ExpressionError>,
    /// `Some(None)` if it did not exist at the last stop, and `None` if that is not known.
    before: Option<Option<&'a Data>>,
    watch: Option<usize>,
}

impl Item<'_> {
    /// With every digit, in at most about `room` letters.
    fn exact(&self, room: usize) -> String {
        self.value.map_or_else(ToString::to_string, |value| text::data(value, room))
    }
}

impl Tree {
    pub fn watch(&mut self, expression: Expression) {
        if !self.watches.contains(&expression) {
            self.watches.push(expression);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &Session) {
        widgets::toolbar(ui, |ui| self.show_field(ui));
        let watched: Vec<_> = self.watches.iter().map(|watch| session.stepper.evaluate(watch, session.depth)).collect();
        let (visible, mut rows) = (session.stepper.visible(session.depth), Vec::new());
        let root = |name: &str, value| {
            let (name, expression) = (name.to_owned(), name.to_owned());
            Item { name, expression, type_name: "", level: 0, value, before: None, watch: None }
        };
        rows.extend((!watched.is_empty()).then_some(Row::Heading("Watches")));
        for (index, (watch, value)) in self.watches.iter().zip(&watched).enumerate() {
            self.add(&mut rows, Item { watch: Some(index), ..root(&watch.text, value.as_ref()) });
        }
        for (section, title) in SECTIONS.into_iter().enumerate() {
            let mut members = visible.iter().filter(|it| section_of(it) == section).peekable();
            rows.extend(members.peek().map(|_| Row::Heading(title)));
            for it in members {
                let before = session.before.as_ref().map(|before| before.get(&it.variable));
                self.add(&mut rows, Item { type_name: it.type_name, before, ..root(it.name, Ok(it.value)) });
            }
        }
        let table =
            copy::Table::new(ui, "variables", ["name", "value"], rows.len(), None, |index| match &rows[index] {
                Row::Heading(title) => vec![(*title).into(), String::new()],
                Row::Value(item) => vec![item.expression.clone(), item.exact(usize::MAX)],
            });
        list(ui, "variables", sizes().row, rows.len(), |ui, index| match &rows[index] {
            Row::Heading(title) => show_heading(ui, title),
            Row::Value(item) => table.offer_with(&self.show_item(ui, item), index, |ui| {
                if ui.button("Watch it").clicked() {
                    item.expression.parse().into_iter().for_each(|expression| self.watch(expression));
                }
            }),
        });
    }

    fn show_field(&mut self, ui: &mut Ui) {
        let hint = "Watch, such as length(normal) or color.rgb * 2.0";
        let field = widgets::text_field(ui, "Add a watch", &mut self.typed, hint, ui.available_width());
        if field.changed() {
            self.typing_error = None;
        }
        if widgets::is_entered(&field) && !self.typed.is_empty() {
            self.typing_error = self.typed.parse().map(|watch| self.watch(watch)).err();
            if self.typing_error.is_none() {
                self.typed.clear();
            }
            field.request_focus();
        }
        self.typing_error.iter().for_each(|error| _ = ui.colored_label(colors(ui).bad, error.to_string()));
    }

    fn add<'a>(&self, rows: &mut Vec<Row<'a>>, item: Item<'a>) {
        rows.push(Row::Value(item.clone()));
        let Some(whole) = item.value.ok().filter(|_| self.open.contains(&item.expression)) else { return };
        let is_compound = item.expression.contains(|it: char| " +-*/".contains(it));
        let parent = if is_compound { format!("({})", item.expression) } else { item.expression.clone() };
        for (index, (member, value)) in (0..).map_while(|index| Some((index, part(whole, index)?))) {
            let name = member.map_or_else(|| format!("[{index}]"), str::to_owned);
            let expression = format!("{parent}{}{name}", if member.is_some() { "." } else { "" });
            let before = item.before.map(|before| Some(part(before?, index)?.1));
            let level = item.level + 1;
            self.add(rows, Item { name, expression, type_name: "", level, value: Ok(value), before, watch: None });
        }
    }

    fn show_item(&mut self, ui: &mut Ui, item: &Item) -> egui::Response {
        let colors = colors(ui);
        let has_parts = item.value.is_ok_and(|value| part(value, 0).is_some());
        let (words, color) = match item.value {
            Ok(value) => {
                let words = if has_parts { text::rounded(value, 120) } else { text::data(value, 120) };
                let is_bad = ["NaN", "[inf", " inf,", " inf]", "-inf"].iter().any(|it| words.contains(it));
                let color =
                    if matches!(value, Data::Text(_)) || words == "undefined" { colors.weak } else { colors.text };
                (words.clone(), if is_bad || words == "inf" { colors.bad } else { color })
            }
            Err(error) => (error.to_string(), colors.weak),
        };
        let is_changed = item.before.is_some_and(|before| !before.zip(item.value.ok()).is_some_and(is_same));
        let name = format!("{} = {words}{}", item.expression, if is_changed { ", changed" } else { "" });
        let row = widgets::row(ui, sizes().row, &name, false);
        let (painter, mut rect) = (ui.painter(), row.rect.shrink2(vec2(sizes().margin, 0.0)));
        if is_changed {
            painter.rect_filled(row.rect, 0, colors.marker.gamma_multiply(0.14));
            painter.rect_filled(row.rect.with_max_x(row.rect.left() + 2.0), 0, colors.marker);
        }
        let split = rect.left() + (rect.width() * 0.36).min(200.0);
        let left = rect.left() + item.level as f32 * INDENT;
        if has_parts {
            let icon = widgets::chevron(self.open.contains(&item.expression));
            widgets::paint_icon(painter, pos2(left + 5.0, rect.center().y), icon, colors.weak);
        }
        let room = rect.with_min_x(left + 15.0).with_max_x(if item.watch.is_some() { rect.center().x } else { split });
        rect.min.x = widgets::paint_text(painter, room, &item.name, theme::text_font(), colors.strong).max(split) + 6.0;
        if let Some(swatch) = item.value.ok().and_then(|value| color_of(&item.expression, value)) {
            widgets::paint_swatch(
                ui,
                Rect::from_center_size(rect.left_center() + vec2(6.0, 0.0), vec2(12.0, 12.0)),
                swatch,
            );
            rect.min.x += 17.0;
        }
        if let Some(index) = item.watch {
            rect.max.x -= 20.0;
            let button = ui.interact(row.rect.with_min_x(rect.right()), row.id.with("remove"), Sense::CLICK);
            widgets::paint_icon(
                painter,
                button.rect.center(),
                Icon::X,
                if button.hovered() { colors.strong } else { colors.weak },
            );
            if widgets::named(button, Role::Button, &format!("Remove the watch {}", item.name)).clicked() {
                self.watches.remove(index);
            }
        }
        widgets::paint_text(painter, rect, &words, theme::code_font(), color);
        if row.clicked() && has_parts && !self.open.remove(&item.expression) {
            self.open.insert(item.expression.clone());
        }
        row.on_hover_ui(|ui| {
            ui.monospace(format!("{} {} = {}", item.type_name, item.expression, item.exact(600)).trim_start());
            if let Some(before) =
                item.before.flatten().filter(|before| !item.value.is_ok_and(|it| is_same((before, it))))
            {
                ui.weak(format!("At the last stop: {}", text::data(before, 600)));
            }
        })
    }
}

fn show_heading(ui: &mut Ui, title: &str) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), sizes().row));
    ui.painter().rect_filled(rect, 0, colors(ui).raised);
    let (room, font) = (rect.shrink2(vec2(sizes().margin, 0.0)), theme::bold_font(sizes().small_text));
    widgets::paint_text(ui.painter(), room, title, font, colors(ui).weak);
}

fn section_of(variable: &Visible) -> usize {
    match variable.class {
        VariableClass::Local { .. } => 0,
        VariableClass::Input => 1,
        VariableClass::Output => 2,
        VariableClass::Global => 3,
        VariableClass::Resource => 4,
    }
}

/// With its name, if it is a member.
fn part(whole: &Data, index: usize) -> Option<(Option<&str>, &Data)> {
    match whole {
        Data::List(items) => items.get(index).map(|item| (None, item)),
        Data::Struct(members) => members.get(index).map(|(name, member)| (Some(name.as_str()), member)),
        _ => None,
    }
}

/// Unlike with `==`, a NaN that stays has not changed.
fn is_same(pair: (&Data, &Data)) -> bool {
    match pair {
        (Data::Float(a), Data::Float(b)) => a.to_bits() == b.to_bits(),
        (Data::Double(a), Data::Double(b)) => a.to_bits() == b.to_bits(),
        (Data::List(a), Data::List(b)) => a.len() == b.len() && a.iter().zip(b).all(is_same),
        (Data::Struct(a), Data::Struct(b)) => a.iter().zip(b).all(|(a, b)| is_same((&a.1, &b.1))),
        (a, b) => a == b,
    }
}

/// Three or four floats may be a colour if they lie between 0 and 1, or if their name says so.
pub fn color_of(name: &str, value: &Data) -> Option<Color32> {
    let Data::List(items) = value else { return None };
    let [Data::Float(red), Data::Float(green), Data::Float(blue), ref rest @ ..] = items[..] else { return None };
    let is_plausible = [red, green, blue].iter().all(|it| (0.0..=1.0).contains(it));
    let [red, green, blue] = [red, green, blue].map(|channel| (channel * 255.0).round() as u8);
    (rest.len() < 2 && (is_plausible || name.to_lowercase().contains("colo")))
        .then(|| Color32::from_rgb(red, green, blue))
}
