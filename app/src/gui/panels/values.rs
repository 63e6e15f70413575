//! Arguments, state and variables as a tree of names and values, in which every handle is a link.

use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets;
use crate::gui::words;
use egui::{Id, Rect, Response, Role, Sense, Ui, pos2, vec2};
use framelight_protocol::{Field, Link, Value};
use std::collections::HashSet;

const ROW: f32 = 20.0;
const INDENT: f32 = 12.0;
/// Of a number as [`brief`] writes it, with the space after it.
const COMPONENT_WIDTH: f32 = 51.0;
/// Longer arrays are shown in runs of this many, and of its powers.
const RUN: usize = 100;
/// A node opens by itself when that adds no more rows than this.
const MOST_ROWS_UNASKED: usize = 16;

/// The nodes that the user opened or closed, by their names from the root, so that they stay so at the next event.
#[derive(Default)]
pub struct Toggled {
    opened: HashSet<Id>,
    closed: HashSet<Id>,
}

pub struct Tree<'a> {
    pub toggled: &'a mut Toggled,
    pub document: &'a Document,
    pub commands: &'a Commands,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    /// The section that it is in.
    section: Section<'a>,
    id: Id,
    depth: usize,
    /// Where the buffer of the binding around it is bound.
    offset: Option<u64>,
}

#[derive(Clone, Copy)]
enum Section<'a> {
    Fields(&'a [Field]),
    Value(&'a Value),
}

impl Section<'_> {
    /// A row for each value, named by the way to it.
    fn flatten(self, path: &str, rows: &mut Vec<Vec<String>>) {
        let dot = if path.is_empty() { "" } else { "." };
        match self {
            Self::Value(value) if value.is_leaf() => rows.push(vec![path.into(), value.to_string()]),
            Self::Value(Value::Struct { fields, .. }) => Self::Fields(fields).flatten(path, rows),
            Self::Value(Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    Self::Value(item).flatten(&format!("{path}[{index}]"), rows);
                }
            }
            Self::Value(_) => {}
            Self::Fields(fields) => {
                for field in fields {
                    Self::Value(&field.value).flatten(&format!("{path}{dot}{}", field.name), rows);
                }
            }
        }
    }
}

impl Place<'_> {
    fn offer_copy(self, row: &Response, name: &str, value: &Value, first: impl FnOnce(&mut Ui)) {
        const HEADINGS: [&str; 2] = ["name", "value"];
        let cells = || [name.to_owned(), value.to_string()];
        if copy::is_asked_of(row) {
            row.ctx.copy_text(copy::line(&cells()));
        }
        row.context_menu(|ui| {
            first(ui);
            copy::offer_row(ui, &HEADINGS, &cells());
            if copy::table_button(ui, "section") {
                let mut rows = Vec::new();
                self.section.flatten("", &mut rows);
                ui.copy_text(copy::table(&HEADINGS, rows.into_iter()));
            }
        });
    }

    fn follow(self, link: &Link) -> Navigation {
        if link.is_buffer() { Navigation::Buffer(link.id, self.offset) } else { Navigation::Link(link.clone()) }
    }

    fn child(self, name: &str) -> Self {
        Self { id: self.id.with(name), depth: self.depth + 1, ..self }
    }
}

impl Tree<'_> {
    /// Shows a heading, and says whether its section is open.
    pub fn heading(&mut self, ui: &mut Ui, title: &str) -> bool {
        let id = ui.scope_id().with(title);
        let is_open = self.is_open(id, true);
        let colors = colors(ui);
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), sizes().control + 1.0), Sense::CLICK);
        let rect = rect.with_min_y(rect.top() + 1.0);
        ui.painter().rect_filled(rect, 0, if response.hovered() { colors.control } else { colors.raised });
        widgets::paint_icon(ui.painter(), rect.left_center() + vec2(13.0, 0.0), widgets::chevron(is_open), colors.weak);
        let font = theme::bold_font(sizes().text - 0.5);
        widgets::paint_text(ui.painter(), rect.with_min_x(rect.left() + 24.0), title, font, colors.strong);
        if widgets::named(response, Role::Button, title).clicked() {
            self.toggle(id, is_open);
        }
        is_open
    }

    pub fn fields(&mut self, ui: &mut Ui, title: &str, fields: &[Field]) {
        if !fields.is_empty() && self.heading(ui, title) {
            let place =
                Place { section: Section::Fields(fields), id: ui.scope_id().with(title), depth: 0, offset: None };
            fields.iter().for_each(|field| self.node(ui, place, &field.name, &field.value));
        }
    }

    pub fn section(&mut self, ui: &mut Ui, title: &str, value: &Value) {
        if self.heading(ui, title) {
            let place = Place { section: Section::Value(value), id: ui.scope_id().with(title), depth: 0, offset: None };
            match value {
                Value::Array(items) if items.is_empty() => self.node(ui, place, "None", &Value::Text(String::new())),
                _ if value.is_leaf() => self.node(ui, place, title, value),
                _ => self.children(ui, place, value),
            }
        }
    }

    fn children(&mut self, ui: &mut Ui, place: Place, value: &Value) {
        match value {
            Value::Struct { fields, .. } => {
                fields.iter().for_each(|field| self.node(ui, place, &field.name, &field.value))
            }
            Value::Array(items) => self.items(ui, place, items, 0),
            Value::Flags(names) => names.iter().for_each(|name| self.node(ui, place, "", &Value::Enum(name.clone()))),
            _ => {}
        }
    }

    fn items(&mut self, ui: &mut Ui, place: Place, items: &[Value], first: usize) {
        if items.len() <= RUN {
            return (first..).zip(items).for_each(|(index, item)| self.node(ui, place, &format!("[{index}]"), item));
        }
        let length = RUN.pow((items.len() - 1).ilog(RUN));
        for (start, run) in (first..).step_by(length).zip(items.chunks(length)) {
            let name = format!("[{start} to {}]", start + run.len() - 1);
            if self.branch(ui, place, &name, false, None, String::new) {
                self.items(ui, place.child(&name), run, start);
            }
        }
    }

    fn node(&mut self, ui: &mut Ui, place: Place, name: &str, value: &Value) {
        let has_many_flags = matches!(value, Value::Flags(names) if names.len() > 1);
        if value.is_leaf() && !has_many_flags {
            return self.leaf(ui, place, name, value);
        }
        let link = main_link(value);
        let offset = value.get("buffer_offset").or(value.get("offset"));
        let place =
            Place { offset: offset.and_then(|it| if let Value::Uint(at) = it { Some(*at) } else { None }), ..place };
        let is_enumerant = |item: &Value| matches!(item, Value::Enum(_));
        let opens_unasked = match value {
            Value::Struct { fields, .. } => link.is_none() && fields.len() <= MOST_ROWS_UNASKED,
            Value::Array(items) => items.len() <= MOST_ROWS_UNASKED / 2 && !items.iter().all(is_enumerant),
            _ => false,
        };
        let summary = || match value {
            Value::Struct { name, .. } if link.is_some_and(|link| link.to_string() == *name) => {
                value.get("description").map(Value::to_string).unwrap_or_default()
            }
            Value::Struct { name, .. } => name.clone(),
            Value::Array(items) if items.iter().all(is_enumerant) => {
                items.iter().map(|item| words::enumerant(&item.to_string()).to_owned()).collect::<Vec<_>>().join(", ")
            }
            Value::Array(items) => words::count(items.len(), "item"),
            Value::Flags(names) => words::flags(names),
            _ => String::new(),
        };
        if self.branch(ui, place, name, opens_unasked, Some(value), summary) {
            self.children(ui, place.child(name), value);
        }
    }

    fn branch(
        &mut self,
        ui: &mut Ui,
        place: Place,
        name: &str,
        opens_unasked: bool,
        value: Option<&Value>,
        summary: impl Fn() -> String,
    ) -> bool {
        let (id, colors) = (place.child(name).id, colors(ui));
        let is_open = self.is_open(id, opens_unasked);
        let Some((response, mut rest)) = row(ui, place, name, 0) else { return is_open };
        let arrow = pos2(response.rect.left() + 13.0 + place.depth as f32 * INDENT, rest.center().y);
        widgets::paint_icon(ui.painter(), arrow, widgets::chevron(is_open), colors.weak);
        if let Some(link) = value.and_then(main_link) {
            let text = words::link(link);
            let end = widgets::paint_text(ui.painter(), rest, &text, theme::text_font(), colors.link);
            let handle = ui.interact(rest.with_max_x(end), response.id.with("link"), Sense::CLICK);
            if widgets::named(handle, Role::Link, &format!("{name}: {text}"))
                .on_hover_cursor(egui::CursorIcon::PointingHand)
                .clicked()
            {
                self.commands.go(place.follow(link));
            }
            rest.min.x = end + sizes().gap;
        }
        widgets::paint_text(ui.painter(), rest, &summary(), theme::small_font(), colors.weak);
        value.into_iter().for_each(|value| place.offer_copy(&response, name, value, |_| {}));
        if widgets::named(response, Role::Button, name).clicked() {
            self.toggle(id, is_open);
        }
        is_open
    }

    fn leaf(&self, ui: &mut Ui, place: Place, name: &str, value: &Value) {
        let components = if let Value::Array(items) = value { items.len() } else { 0 };
        if let Some((response, rest)) = row(ui, place, name, components) {
            let is_clicked = response.clicked();
            place.offer_copy(&response, name, value, |ui| self.offer_details(ui, value));
            self.value(ui, response, rest, name, value);
            if let Value::Handle(link) = value
                && link.is_buffer()
                && is_clicked
            {
                self.commands.go(place.follow(link));
            }
        }
    }

    /// The item that a handle has in its menu.
    pub fn offer_details(&self, ui: &mut Ui, value: &Value) {
        if let Value::Handle(link) = value
            && ui.button("Show the details").clicked()
        {
            self.commands.go(Navigation::Resource(link.id));
        }
    }

    /// Paints a value in `rest`, and gives its row a link and a tooltip.
    pub fn value(&self, ui: &Ui, response: Response, rest: Rect, name: &str, value: &Value) {
        let colors = colors(ui);
        let (text, font, color) = match value {
            Value::Handle(link) => (words::link(link), theme::text_font(), colors.link),
            Value::Shader(id) => (
                self.document.shader(*id).map_or_else(|| value.to_string(), words::shader),
                theme::text_font(),
                colors.link,
            ),
            Value::Null | Value::Missing(_) => (value.to_string(), theme::text_font(), colors.weak),
            Value::Enum(_) | Value::Flags(_) => (value.to_string(), theme::small_font(), colors.code.kind),
            Value::Text(_) => (value.to_string(), theme::text_font(), colors.text),
            Value::Array(items) => {
                (items.iter().map(brief).collect::<Vec<_>>().join(" "), theme::code_font(), colors.code.number)
            }
            _ => (value.to_string(), theme::code_font(), colors.code.number),
        };
        let shown = if matches!(value, Value::Enum(_) | Value::Flags(_)) { words::enumerant(&text) } else { &text };
        widgets::paint_text(ui.painter(), rest, shown, font, color);
        let target = match value {
            Value::Handle(link) => Some(Navigation::Link(link.clone())),
            Value::Shader(id) => Some(Navigation::Shader(*id)),
            _ => None,
        };
        let role = if target.is_some() { Role::Link } else { Role::Label };
        let response =
            widgets::named(response, role, &format!("{name}: {text}")).on_hover_text(format!("{name}\n{value}"));

        if let Some(target) = target
            && response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
        {
            self.commands.go(target);
        }
    }

    fn is_open(&self, id: Id, opens_unasked: bool) -> bool {
        if opens_unasked { !self.toggled.closed.contains(&id) } else { self.toggled.opened.contains(&id) }
    }

    fn toggle(&mut self, id: Id, was_open: bool) {
        let Toggled { opened, closed } = &mut *self.toggled;
        let (from, to) = if was_open { (opened, closed) } else { (closed, opened) };
        from.remove(&id);
        to.insert(id);
    }
}

/// The resource that a binding or an attachment stands for.
fn main_link(value: &Value) -> Option<&Link> {
    let is_state = matches!(value, Value::Struct { name, .. } if !name.starts_with("Vk"));
    ["image", "buffer", "sampler"].into_iter().filter(|_| is_state).find_map(|name| match value.get(name) {
        Some(Value::Handle(link)) => Some(link),
        _ => None,
    })
}

/// A vector's component in few enough digits that four fit on a line. The tooltip has them all.
fn brief(value: &Value) -> String {
    match value {
        Value::Float(number) if *number == 0.0 || (0.001..10.0).contains(&number.abs()) => format!("{number:6.3}"),
        Value::Float(number) if (10.0..100.0).contains(&number.abs()) => format!("{number:6.2}"),
        Value::Float(number) if (100.0..1e5).contains(&number.abs()) => format!("{number:6.1}"),
        Value::Float(number) if number.is_normal() => format!("{number:6.1e}"),
        _ => value.to_string(),
    }
}

/// Paints a row's name and returns the room for its value, unless the row is out of view. A vector that would
/// be cut short starts further left.
fn row(ui: &mut Ui, place: Place, name: &str, components: usize) -> Option<(Response, Rect)> {
    let (id, rect) = ui.allocate_space(vec2(ui.available_width(), ROW));
    if !ui.is_rect_visible(rect) {
        return None;
    }
    let response = ui.interact(rect, id, Sense::CLICK);
    if response.hovered() {
        ui.painter().rect_filled(rect, 0, colors(ui).raised);
    }
    let left = rect.left() + 24.0 + place.depth as f32 * INDENT;
    let room = rect.with_min_x(left).with_max_x(rect.left() + rect.width() * 0.7);
    let end = widgets::paint_text(ui.painter(), room, name, theme::text_font(), colors(ui).text);
    let column = rect.left() + (rect.width() * 0.42).min(230.0);
    let column = column.min(rect.right() - sizes().margin - components as f32 * COMPONENT_WIDTH);
    Some((response, rect.with_min_x(column.max(end + 10.0)).with_max_x(rect.right() - sizes().margin)))
}
