//! The frame's events as a tree, by submit, pass and label.

mod gl_tree;
mod tree;

use super::crash::Marks;
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align2, Key, Modifiers, Rect, Ui, pos2, vec2};
use framelight_protocol::{EventKind, Events, GroupKind};
use std::sync::Arc;
use tree::{Node, Places, Row, View};

const INDENT: f32 = 12.0;
const TIME_WIDTH: f32 = 62.0;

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
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        widgets::toolbar(ui, |ui| self.show_toolbar(ui, document.info.gl.is_some()));
        let Some(events) = super::answer(ui, &document.events, "the events", commands) else { return };
        self.view.marked = document.findings.events_of(events.frame);
        let suspects = document.info.crash.iter().flat_map(|crash| &crash.suspects).map(|suspect| suspect.at);
        let is_unlisted = |event: &u32| events.events.get(*event as usize).is_some_and(|it| !it.kind.is_action());
        for suspect in suspects.filter(|at| at.frame == events.frame).map(|at| at.event).filter(is_unlisted) {
            Arc::make_mut(&mut self.view.marked).insert(suspect);
        }
        self.refresh(events);
        if document.selection.event != self.cursor.map(|(_, event)| event) {
            self.follow(events, document.selection.event);
        }
        if self.rows.is_empty() {
            let why = if self.view.filter.is_empty() { "This frame draws nothing" } else { "No event matches" };
            let remedy = "Change the filter, or choose All calls to list binds, barriers and host calls too.";
            return widgets::empty_state(ui, Icon::Search, why, remedy);
        }
        let page = (ui.available_height() / sizes().row) as usize;
        if ui.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none()) && !ui.any_popup_open()
        {
            self.read_keys(ui, page, commands);
        }
        self.refresh(events);

        ui.spacing_mut().item_spacing.y = 0.0;
        let mut area = egui::ScrollArea::vertical().auto_shrink(false);
        if let Some(index) = self.cursor_index().filter(|_| std::mem::take(&mut self.must_scroll)) {
            let (top, height) = (index as f32 * sizes().row, ui.available_height());
            let nearest = self.scrolled.max(top + sizes().row - height).min(top);
            let is_far = (nearest - self.scrolled).abs() > 2.0 * sizes().row;
            area = area.vertical_scroll_offset(if is_far { (top - height / 2.0).max(0.0) } else { nearest });
        }
        let shown = area.show_rows(ui, sizes().row, self.rows.len(), |ui, visible| {
            visible.for_each(|index| self.show_row(ui, self.rows[index], events, document, commands));
        });
        self.scrolled = shown.state.clamped_offset().y;
    }

    fn show_toolbar(&mut self, ui: &mut Ui, has_gl: bool) {
        let width = (ui.available_width() - if has_gl { 166.0 } else { 108.0 }).max(50.0);
        let field =
            widgets::text_field(ui, "Filter the events", &mut self.view.filter, "Filter by name or number", width);
        // While the user types in the shader editor, the key finds in that.
        if !ui.text_edit_focused() && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F)) {
            field.request_focus();
        }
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

    fn read_keys(&mut self, ui: &Ui, page: usize, commands: &Commands) {
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let last = self.rows.len() - 1;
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

    fn show_row(&mut self, ui: &mut Ui, row: Row, events: &Events, document: &Document, commands: &Commands) {
        let colors = colors(ui);
        let costs = document.costs.as_ref();
        let groups = self.view.groups(events);
        let gl_call = match row.node {
            Node::Event(number) => Some(&events.events[number as usize]).filter(|event| event.kind == EventKind::Gl),
            Node::Group(_) => None,
        };
        let gl_call = gl_call.and_then(|event| events.gl_call(event));
        let (name, title, remark, (icon, tint), time) = match row.node {
            Node::Group(index) => {
                let group = &groups[index as usize];
                let icon = if self.view.folded.contains(&index) { Icon::ChevronRight } else { Icon::ChevronDown };
                let time = costs.and_then(|costs| costs.of_group(group));
                (format!("Group {}", group.name), group.name.as_str(), String::new(), (icon, colors.weak), time)
            }
            Node::Event(number) if let Some(call) = gl_call => {
                let timed = self.beneath(number).iter().filter_map(|event| costs?.of_event(*event));
                let time = timed.map(|timed| timed.time.median_us).reduce(|sum, time| sum + time);
                let has_failed = call.error.is_some() || (call.reason.is_some() && call.kind != EventKind::Clear);
                let look =
                    if has_failed { (Icon::TriangleAlert, colors.warning) } else { super::look_of(call.kind, colors) };
                let remark = match call.remark().filter(|_| has_failed) {
                    Some(remark) => remark.to_owned(),
                    None if call.text.is_empty() => events.events[row.event as usize].text.clone(),
                    None => call.text.replace("GL_", ""),
                };
                (format!("Event {} {}", row.event, call.name), call.name.as_str(), remark, look, time)
            }
            Node::Event(number) => {
                let event = &events.events[number as usize];
                let call = events.call(event);
                let call = if self.view.gl(events).is_some() { call } else { words::short_call(call) };
                let (title, remark) = match row.label {
                    Some(label) => (events.groups[label as usize].name.as_str(), format!("{call} {}", event.text)),
                    None => (call, event.text.clone()),
                };
                let time = costs.and_then(|costs| costs.of_event(number)).map(|timed| timed.time.median_us);
                (format!("Event {number} {title}"), title, remark, super::look_of(event.kind, colors), time)
            }
        };
        let covered = match row.node {
            Node::Group(index) => groups[index as usize].events.clone(),
            Node::Event(_) => row.event..row.event + 1,
        };
        let marks = Marks::of(document, events, covered.clone());
        let name = marks.map_or(name.clone(), |marks| format!("{name}, {}", marks.in_words()));
        let finding = document.findings.worst_within(events.frame, covered);
        let name = if finding.is_some() { format!("{name}, has findings") } else { name };
        let response = widgets::row(ui, sizes().row, &name, self.cursor.is_some_and(|(node, _)| node == row.node));
        let (painter, rect) = (ui.painter(), response.rect);
        let numbers = 10.0 + 7.5 * (events.events.len().max(1).ilog10() + 1) as f32;
        let arrow = pos2(rect.left() + numbers + 11.0 + f32::from(row.depth) * INDENT, rect.center().y);
        let has_arrow_column = self.view.gl(events).is_some() && matches!(row.node, Node::Event(_));
        let icon_centre = if has_arrow_column { arrow + vec2(15.0, 0.0) } else { arrow };
        if let Node::Event(number) = row.node
            && self.can_unfold(number)
        {
            let icon = if self.view.unfolded.contains(&number) { Icon::ChevronDown } else { Icon::ChevronRight };
            widgets::paint_icon(painter, arrow, icon, colors.weak);
        }
        let is_marked = document.draws.mark.as_ref().is_some_and(|mark| {
            mark.at.frame == events.frame && matches!(row.node, Node::Event(_)) && row.event == mark.at.event
        });
        let look = if is_marked { (Icon::Bookmark, colors.marker) } else { (icon, tint) };
        widgets::paint_icon(painter, icon_centre, look.0, look.1);

        let spare = marks.inspect(|marks| marks.paint(ui, rect)).map_or(TIME_WIDTH, |_| Marks::WIDTH);
        let mut text = Rect::from_x_y_ranges(icon_centre.x + 11.0..=rect.right() - spare - 10.0, rect.y_range());
        let (font, color) = match row.node {
            Node::Event(_) => {
                let at = pos2(rect.left() + numbers, rect.center().y);
                painter.text(at, Align2::RIGHT_CENTER, row.event, theme::small_font(), colors.weak);
                (theme::text_font(), if tint == colors.weak { colors.weak } else { colors.text })
            }
            Node::Group(index) => match groups[index as usize].kind {
                GroupKind::Label => (theme::bold_font(sizes().text), colors.strong),
                GroupKind::Pass | GroupKind::Subpass => (theme::text_font(), colors.strong),
                GroupKind::Submit => (theme::text_font(), colors.weak),
            },
        };
        if let Some((icon, tint)) = finding.map(|severity| super::validation::look_of(severity, colors)) {
            widgets::paint_icon(painter, text.right_center() - vec2(6.0, 0.0), icon, tint);
            text.max.x -= 16.0;
        }
        text.min.x = widgets::paint_text(painter, text, title, font, color) + sizes().gap;
        widgets::paint_text(painter, text, &remark, theme::small_font(), colors.weak);

        if let Some(time) = time {
            let right = rect.right() - 10.0;
            if let (Node::Event(_), Some(dearest)) = (row.node, costs.and_then(|costs| costs.dearest.as_ref())) {
                let width = (time / dearest.time.median_us.max(1e-9)).min(1.0) as f32 * TIME_WIDTH;
                let bar =
                    Rect::from_x_y_ranges(right + 3.0 - width..=right + 3.0, rect.y_range()).shrink2(vec2(0.0, 3.0));
                painter.rect_filled(bar, 2, colors.marker.gamma_multiply(0.25));
            }
            let color = if matches!(row.node, Node::Event(_)) { colors.text } else { colors.weak };
            painter.text(
                pos2(right, rect.center().y),
                Align2::RIGHT_CENTER,
                words::duration(time),
                theme::small_font(),
                color,
            );
        }

        if let Node::Event(_) = row.node {
            super::draw_actions::context_menu(&response, row.event, document, commands);
        }
        let is_on_arrow = response.interact_pointer_pos().is_some_and(|pointer| pointer.x < arrow.x + 10.0);
        match row.node {
            Node::Group(group) if response.double_clicked() || (response.clicked() && is_on_arrow) => {
                self.view.folded = Arc::new(&*self.view.folded ^ &[group].into());
            }
            Node::Event(call)
                if self.can_unfold(call) && (response.double_clicked() || (response.clicked() && is_on_arrow)) =>
            {
                self.view.unfolded = &self.view.unfolded ^ &[call].into();
            }
            _ if response.clicked() => {
                self.cursor = Some((row.node, row.event));
                commands.go(Navigation::Event(row.event));
            }
            _ => {}
        }
        if text.width() < remark.len() as f32 * 6.0 + 1.0 {
            response.on_hover_text(format!("{title}  {remark}"));
        }
    }
}
