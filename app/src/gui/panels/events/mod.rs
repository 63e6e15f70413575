//! The frame's events as a tree, by submit, pass and label.

mod gl_tree;
mod row;
mod text;
mod tree;

use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Field, Navigation};
use crate::gui::theme::sizes;
use crate::gui::widgets::{self, Icon};
use egui::{Key, Modifiers, Ui};
use framelight_protocol::{Events, GroupKind};
use std::sync::Arc;
use tree::{Node, Places, Row, View};

#[derive(Default)]
pub struct Panel {
    view: View,
    rows: Vec<Row>,
    places: Places,
    /// For each GL call's event, the Vulkan events that it caused.
    caused: Vec<Vec<u32>>,
    /// What `rows` was made from.
    source: Option<(Arc<Events>, View)>,
    /// The highlighted row, and the event that it stands for.
    cursor: Option<(Node, u32)>,
    must_scroll: bool,
    scrolled: f32,
    /// How many rows fit, when it was last shown.
    page: usize,
    /// In this pass.
    was_shown: bool,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        self.was_shown = true;
        widgets::toolbar(ui, |ui| self.show_toolbar(ui, document));
        let Some(events) = super::answer(ui, &document.events, "the events", commands) else { return };
        self.catch_up(events, document);
        if self.rows.is_empty() {
            let (why, remedy) = match (self.view.filter.is_empty(), self.view.shows_every_call) {
                (true, _) => {
                    ("This frame draws nothing", "Choose All calls to list its binds, barriers and host calls.")
                }
                (false, true) => ("No event matches", "Try fewer words, or an event's number."),
                (false, false) => {
                    ("No draw matches", "Try fewer words, or choose All calls to search binds and barriers too.")
                }
            };
            return widgets::empty_state(ui, Icon::Search, why, remedy);
        }
        self.page = (ui.available_height() / sizes().row) as usize;
        self.read_keys(ui, commands);
        self.refresh(events);

        ui.spacing_mut().item_spacing.y = 0.0;
        let mut area = egui::ScrollArea::vertical().auto_shrink(false);
        if let Some(index) = self.cursor_index().filter(|_| std::mem::take(&mut self.must_scroll)) {
            let (top, height) = (index as f32 * sizes().row, ui.available_height());
            let nearest = self.scrolled.max(top + sizes().row - height).min(top);
            let is_far = (nearest - self.scrolled).abs() > 2.0 * sizes().row;
            area = area.vertical_scroll_offset(if is_far { (top - height / 2.0).max(0.0) } else { nearest });
        }
        let (cells, mut click) = (|index: usize| self.cells(self.rows[index], events, document), None);
        let table = copy::Table::new(ui, copy::EVENTS, text::HEADINGS, self.rows.len(), self.cursor_index(), cells);
        let shown = area.show_rows(ui, sizes().row, self.rows.len(), |ui, visible| {
            for (index, &row) in visible.clone().zip(&self.rows[visible]) {
                let (response, folds) = self.show_row(ui, row, events, document);
                table.offer_with(&response, index, |ui| row::show_menu(ui, row, document, commands));
                click = (response.clicked() || folds).then_some((row, folds)).or(click);
            }
        });
        drop(table);
        self.scrolled = shown.state.clamped_offset().y;
        click.into_iter().for_each(|(row, folds)| self.heed_click(row, folds, commands));
    }

    /// Called after the panels in every pass, so that the keys also step while the tree is behind another.
    pub fn step_unseen(&mut self, ui: &Ui, document: &Document, commands: &Commands) {
        let is_key_pressed =
            ui.input(|input| input.events.iter().any(|event| matches!(event, egui::Event::Key { .. })));
        if !std::mem::take(&mut self.was_shown)
            && is_key_pressed
            && let Some(events) = document.events.current()
        {
            self.catch_up(events, document);
            self.read_keys(ui, commands);
        }
    }

    /// Brings the rows and the cursor into line with the document.
    fn catch_up(&mut self, events: &Arc<Events>, document: &Document) {
        self.view.marked = document.findings.events_of(events.frame);
        let suspects = document.info.crash.iter().flat_map(|crash| &crash.suspects).map(|suspect| suspect.at);
        let is_unlisted = |event: &u32| events.events.get(*event as usize).is_some_and(|it| !it.kind.is_action());
        let bookmarked = document.bookmarks_within(events.frame, 0..u32::MAX).iter().map(|mark| mark.place.at);
        for event in
            suspects.chain(bookmarked).filter(|at| at.frame == events.frame).map(|at| at.event).filter(is_unlisted)
        {
            Arc::make_mut(&mut self.view.marked).insert(event);
        }
        self.refresh(events);
        if document.selection.event != self.cursor.map(|(_, event)| event) {
            self.follow(events, document.selection.event);
        }
    }

    fn heed_click(&mut self, row: Row, folds: bool, commands: &Commands) {
        match row.node {
            Node::Group(group) if folds => self.view.folded = Arc::new(&*self.view.folded ^ &[group].into()),
            Node::Event(call) if folds && self.can_unfold(call) => {
                self.view.unfolded = &self.view.unfolded ^ &[call].into()
            }
            _ => {
                self.cursor = Some((row.node, row.event));
                commands.go(Navigation::Event(row.event));
            }
        }
    }

    fn show_toolbar(&mut self, ui: &mut Ui, document: &Document) {
        let has_gl = document.info.gl.is_some();
        let width = (ui.available_width() - if has_gl { 166.0 } else { 108.0 }).max(50.0);
        let field = widgets::text_field(ui, "Filter the events", &mut self.view.filter, "Filter (Ctrl+F)", width);
        document.give_keyboard(Field::EventFilter, &field);
        let field = field.on_hover_text("Keeps the events whose call, label or pass has all these words (Ctrl+F)");
        let every_call = ui.toggle_value(&mut self.view.shows_every_call, "All calls");
        let tip = "List the Vulkan calls that Zink made, by submit and pass";
        if has_gl && ui.toggle_value(&mut self.view.shows_vulkan, "Vulkan").on_hover_text(tip).changed() {
            (self.view.folded, self.view.guest, self.cursor) = Default::default();
        }
        if field.changed() || every_call.on_hover_text("Also list binds, barriers and host calls").changed() {
            self.view.folded = Arc::default();
            self.view.guest = None;
            self.must_scroll = true;
        }
        let is_folded = !self.view.folded.is_empty();
        let (icon, name) =
            if is_folded { (Icon::ChevronsUpDown, "Unfold all") } else { (Icon::ChevronsDownUp, "Fold the passes") };
        if widgets::icon_button(ui, icon, name).clicked() {
            let groups = self.source.iter().flat_map(|(events, _)| (0..).zip(self.view.groups(events)));
            let passes = groups.filter(|(_, group)| !is_folded && group.kind != GroupKind::Submit);
            self.view.folded = Arc::new(passes.map(|(index, _)| index).collect());
        }
    }

    fn refresh(&mut self, events: &Arc<Events>) {
        match &mut self.source {
            // Equal sets become the same set, for the next comparison.
            Some((known, view)) if Arc::ptr_eq(known, events) && *view == self.view => {
                return view.clone_from(&self.view);
            }
            Some((known, _)) if Arc::ptr_eq(known, events) => {}
            _ => {
                (self.view.folded, self.view.unfolded, self.view.guest, self.cursor) = Default::default();
                self.caused = if events.gl.is_some() { gl_tree::caused(events) } else { Vec::new() };
            }
        }
        self.rows = match self.view.gl(events) {
            Some(gl) => gl_tree::rows(events, gl, &self.caused, &self.view),
            None => tree::rows(events, &self.view),
        };
        self.places = Places::of(&self.rows);
        self.source = Some((events.clone(), self.view.clone()));
    }

    /// Brings into view an event that another panel selected.
    fn follow(&mut self, events: &Arc<Events>, selected: Option<u32>) {
        self.cursor = selected.map(|event| (Node::Event(event), event));
        self.must_scroll = true;
        if let Some((gl, number)) = self.view.gl(events).zip(selected) {
            let owner = gl_tree::owner(events, number);
            let work = events.events.get(number as usize).and_then(|event| events.gl_call(event)?.work);
            self.cursor = Some((Node::Event(if work == selected { owner } else { number }), number));
            if self.cursor_index().is_none() {
                gl_tree::ancestry(gl, owner).for_each(|group| _ = self.view.folded_mut().remove(&group));
                self.view.guest = selected;
                self.refresh(events);
            }
        } else if let Some(event) = selected.and_then(|event| events.events.get(event as usize))
            && self.cursor_index().is_none()
        {
            tree::ancestry(events, event.group).for_each(|group| _ = self.view.folded_mut().remove(&group));
            self.view.guest = selected;
            self.refresh(events);
        }
    }

    /// The Vulkan events that a row holds, if it is a GL call's.
    fn beneath(&self, event: u32) -> &[u32] {
        self.caused.get(event as usize).filter(|_| !self.view.shows_vulkan).map_or(&[], Vec::as_slice)
    }

    fn can_unfold(&self, event: u32) -> bool {
        !self.beneath(event).is_empty()
    }

    fn cursor_index(&self) -> Option<usize> {
        self.places.get(self.cursor?.0)
    }

    fn read_keys(&mut self, ui: &Ui, commands: &Commands) {
        let is_taken = ui.memory(|memory| memory.focused().is_some() || memory.top_modal_layer().is_some());
        if is_taken || ui.any_popup_open() || self.rows.is_empty() {
            return;
        }
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let (last, page) = (self.rows.len() - 1, self.page.max(1));
        let down = presses(Key::ArrowDown) + presses(Key::PageDown) * page + presses(Key::End) * last;
        let up = presses(Key::ArrowUp) + presses(Key::PageUp) * page + presses(Key::Home) * last;
        let (left, right) = (presses(Key::ArrowLeft) > 0, presses(Key::ArrowRight) > 0);
        if down + up == 0 && !left && !right {
            return;
        }
        let target = match self.cursor_index() {
            None if down > 0 => Some((down - 1).min(last)),
            None if up > 0 => Some(last.saturating_sub(up - 1)),
            None => None,
            Some(index) if down + up > 0 => Some((index + down).saturating_sub(up).min(last)),
            Some(index) => match self.rows[index].node {
                Node::Group(group) if right => {
                    self.view.folded_mut().remove(&group);
                    None
                }
                Node::Group(group) if self.view.folded_mut().insert(group) => None,
                Node::Event(call) if right && self.can_unfold(call) && self.view.unfolded.insert(call) => None,
                Node::Event(call) if left && self.view.unfolded.remove(&call) => None,
                _ if left => self.rows[..index].iter().rposition(|row| row.depth < self.rows[index].depth),
                _ => None,
            },
        };
        if let Some(row) = target.map(|index| self.rows[index]) {
            self.cursor = Some((row.node, row.event));
            self.must_scroll = true;
            commands.go(Navigation::StepTo(row.event));
        }
    }
}
