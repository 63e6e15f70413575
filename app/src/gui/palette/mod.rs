//! The command palette: one field that finds any action, and any place in the open capture.

mod entries;
mod search;

use super::actions::Situation;
use super::command::{Command, Commands, Page};
use super::memo::Memo;
use super::theme::{self, colors, sizes};
use super::widgets;
use egui::text::{CCursor, CCursorRange};
use egui::{Align2, Event, Id, Key, Modifiers, TextEdit, Ui, vec2};
use entries::{Entry, Sources, Target};

const WIDTH: f32 = 680.0;
const ROW: f32 = 28.0;
const MOST_ROWS_IN_VIEW: usize = 12;

#[derive(Default)]
pub struct Palette {
    query: String,
    entries: Memo<Sources, Vec<Entry>>,
    /// The best entries, and how many match in all.
    found: Memo<(Sources, String), (Vec<Entry>, usize)>,
    chosen: usize,
}

impl Palette {
    pub fn new(query: &str) -> Self {
        Self { query: query.into(), ..Self::default() }
    }

    /// Gives itself back until something is chosen.
    pub fn show(mut self, ctx: &egui::Context, situation: &Situation, commands: &Commands) -> Option<Self> {
        let id = Id::unique("palette");
        let area = egui::Modal::default_area(id).anchor(Align2::CENTER_TOP, [0.0, 44.0]);
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(8);
        let shown = egui::Modal::new(id).area(area).frame(frame).show(ctx, |ui| {
            ui.set_width(WIDTH.min(ctx.content_rect().width() - 40.0));
            self.show_contents(ui, situation)
        });
        let is_dismissed = shown.should_close();
        let Some(command) = shown.inner else { return (!is_dismissed).then_some(self) };
        if matches!(command, Command::Navigate(_)) && situation.page != Page::Capture {
            commands.send(Command::Show(Page::Capture));
        }
        commands.send(command);
        None
    }

    fn show_contents(&mut self, ui: &mut Ui, situation: &Situation) -> Option<Command> {
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let down = presses(Key::ArrowDown) + presses(Key::PageDown) * MOST_ROWS_IN_VIEW;
        let up = presses(Key::ArrowUp) + presses(Key::PageUp) * MOST_ROWS_IN_VIEW;
        let is_entered = presses(Key::Enter) > 0;
        let is_new = self.show_field(ui, situation.document.is_some());

        let sources = Sources::of(situation);
        let (found, matching) = self.found.get((sources.clone(), self.query.clone()), || {
            let all = self.entries.get(sources, || entries::all(ui, situation));
            let (best, matching) = search::best(all, &self.query);
            let typed = situation.document.and_then(|document| entries::typed(&self.query, document));
            let matching = matching + typed.iter().count();
            (typed.into_iter().chain(best.into_iter().cloned()).collect(), matching)
        });
        let Some(last) = found.len().checked_sub(1) else {
            let remedy = match situation.document {
                Some(_) => "Nothing matches. Try fewer letters, an event's number, or a pixel such as 640,360.",
                None => "Nothing matches. Once a capture is open, its labels, resources and shaders are found too.",
            };
            widgets::padded(ui, |ui| ui.weak(remedy));
            return None;
        };
        self.chosen = (if is_new { 0 } else { self.chosen } + down).saturating_sub(up).min(last);

        let mut taken = is_entered.then_some(self.chosen);
        ui.spacing_mut().item_spacing.y = 0.0;
        let height = (found.len().min(MOST_ROWS_IN_VIEW) as f32 * ROW).min(ui.content_rect().height() - 150.0);
        let area = egui::ScrollArea::vertical().min_scrolled_height(height).max_height(height).animated(false);
        area.show(ui, |ui| {
            for (index, entry) in found.iter().enumerate() {
                let row = show_row(ui, entry, index == self.chosen);
                if index == self.chosen && (is_new || down + up > 0) {
                    row.scroll_to_me(None);
                }
                taken = row.clicked().then_some(index).or(taken);
            }
        });
        ui.add_space(sizes().gap);
        let more = (*matching > found.len()).then(|| format!(" · the best {} of {matching}", found.len()));
        let help = format!("Up and Down choose · Enter does it · Esc closes{}", more.unwrap_or_default());
        ui.label(egui::RichText::new(help).small().weak());
        found[taken?].target.command(situation)
    }

    /// Says whether the query is new.
    fn show_field(&mut self, ui: &mut Ui, has_capture: bool) -> bool {
        let id = Id::unique("palette field");
        let is_opening = !ui.memory(|memory| memory.has_focus(id));
        if is_opening {
            // What is typed before the field has the keyboard is not lost.
            for event in
                ui.input_mut(|it| it.events.extract_if(.., |it| matches!(it, Event::Text(_))).collect::<Vec<_>>())
            {
                let Event::Text(text) = event else { continue };
                self.query += &text;
            }
            let mut state = TextEdit::load_state(ui, id).unwrap_or_default();
            state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(self.query.chars().count()))));
            state.store(ui, id);
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let hint = match has_capture {
            true => "An action, panel, bookmark, label, resource or shader; an event's number; a pixel",
            false => "An action or a recent capture",
        };
        let field = TextEdit::singleline(&mut self.query).id(id).hint_text(hint).margin(vec2(8.0, 7.0));
        ui.add(field.desired_width(f32::INFINITY)).accessible_name("What to search for").changed() || is_opening
    }
}

fn show_row(ui: &mut Ui, entry: &Entry, is_chosen: bool) -> egui::Response {
    let (colors, is_idle) = (colors(ui), matches!(entry.target, Target::Nothing));
    let row = widgets::keyed_row(ui, ROW, &format!("{}: {}, {}", entry.kind, entry.title, entry.detail), is_chosen);
    if !ui.is_rect_visible(row.rect) {
        return row;
    }
    let (painter, mut rect) = (ui.painter(), row.rect.shrink2(vec2(10.0, 0.0)));
    let (tint, ink) = if is_idle { (colors.weak, colors.weak) } else { (colors.link, colors.strong) };
    widgets::paint_icon(painter, rect.left_center() + vec2(6.0, 0.0), entry.icon, tint);
    let (side, color) = match entry.keys.as_str() {
        _ if is_idle => ("Not now", colors.weak),
        "" => (entry.kind, colors.weak),
        keys => (keys, colors.link),
    };
    rect.max.x =
        painter.text(rect.right_center(), Align2::RIGHT_CENTER, side, theme::small_font(), color).left() - 10.0;
    rect.min.x += 22.0;
    rect.min.x = widgets::paint_text(painter, rect, &entry.title, theme::text_font(), ink) + 10.0;
    widgets::paint_text(painter, rect, &entry.detail, theme::small_font(), colors.weak);
    row
}
