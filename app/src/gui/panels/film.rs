//! A thumbnail of each frame, with the one that looks least like its neighbours marked.

use crate::gui::command::{Command, Commands};
use crate::gui::dock::Pane;
use crate::gui::document::{Choice, Document, Navigation};
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Align, Align2, Button, Layout, Rect, Role, Sense, StrokeKind, TextureHandle, Ui, pos2, vec2};
use framelight_protocol::FrameScore;
use std::collections::HashMap;

/// The bars at the top do for fewer.
const LEAST_FRAMES: usize = 4;
const GAP: f32 = 6.0;
const VERDICT_WIDTH: f32 = 190.0;
/// A lower window gets the strip on one line, with each number on its picture.
const TALL_WINDOW: f32 = 880.0;

#[derive(Clone, Copy)]
struct Heights {
    picture: f32,
    caption: f32,
}

const FULL: Heights = Heights { picture: 58.0, caption: 17.0 };
const COMPACT: Heights = Heights { picture: 30.0, caption: 0.0 };

#[derive(Default)]
pub struct Panel {
    /// Of the frames in view.
    textures: HashMap<u64, TextureHandle>,
    /// The selected frame and the odd one, when they were last scrolled to.
    followed: [Option<u64>; 2],
    /// The frame that is to come into view.
    target: Option<usize>,
}

impl Panel {
    /// Its keys work even while it `is_hidden`.
    pub fn show(&mut self, ui: &mut Ui, is_hidden: bool, document: &Document, commands: &Commands) {
        if is_hidden || document.info.summary.frames.len() < LEAST_FRAMES || document.is_dump() {
            return;
        }
        let is_compact = ui.ctx().content_rect().height() < TALL_WINDOW;
        let heights = if is_compact { COMPACT } else { FULL };
        let frame = egui::Frame::new().fill(colors(ui).window).inner_margin(vec2(4.0, 0.0));
        let height = heights.picture + heights.caption + GAP + if is_compact { 6.0 } else { 10.0 };
        let panel = egui::Panel::top("film").frame(frame).resizable(false).exact_size(height);
        panel.show_separator_line(false).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                let layout =
                    if is_compact { Layout::left_to_right(Align::Center) } else { Layout::top_down(Align::Min) };
                ui.allocate_ui_with_layout(vec2(VERDICT_WIDTH, height - GAP), layout, |ui| {
                    ui.set_min_width(VERDICT_WIDTH);
                    if !is_compact {
                        ui.spacing_mut().item_spacing.y = 3.0;
                        ui.add_space(5.0);
                        let count = words::count(document.info.summary.frames.len(), "frame");
                        ui.weak(format!("{count} · step with , and ."));
                    }
                    show_verdict(ui, document, commands);
                });
                self.show_frames(ui, heights, document, commands);
            });
        });
    }

    fn show_frames(&mut self, ui: &mut Ui, heights: Heights, document: &Document, commands: &Commands) {
        let frames = &document.info.summary.frames;
        let cover = document.info.contents.iter().find_map(|frame| frame.cover.as_ref());
        let shape = cover.map_or(1.0, |it| it.description.width as f32 / it.description.height.max(1) as f32);
        let pitch = (heights.picture * shape.clamp(1.0, 2.0)).round() + GAP;
        let wanted = [Some(document.selection.frame), document.film.odd_frame()];
        let news =
            wanted.into_iter().zip(std::mem::replace(&mut self.followed, wanted)).rfind(|(now, before)| now != before);
        self.target =
            news.and_then(|(number, _)| frames.iter().position(|frame| Some(frame.number) == number)).or(self.target);

        ui.style_mut().always_scroll_the_only_direction = true;
        egui::ScrollArea::horizontal().id_salt("film").auto_shrink(false).show_viewport(ui, |ui, viewport| {
            let (_, whole) =
                ui.allocate_space(vec2(pitch * frames.len() as f32, heights.picture + heights.caption + GAP));
            let slot = |index: usize| {
                Rect::from_min_size(whole.min + vec2(pitch * index as f32, 0.0), vec2(pitch, whole.height()))
            };
            let visible =
                (viewport.left() / pitch) as usize..frames.len().min((viewport.right() / pitch).ceil() as usize);
            // The first pass may not scroll, so this goes on until the frame and those beside it are there.
            self.target.take_if(|it| {
                visible.contains(&it.saturating_sub(1)) && visible.contains(&(*it + 1).min(frames.len() - 1))
                    || visible.len() < 3 && visible.contains(it)
            });
            if let Some(index) = self.target.filter(|_| !visible.is_empty()) {
                ui.scroll_to_rect_animation(slot(index), Some(Align::Center), egui::style::ScrollAnimation::none());
                ui.request_repaint();
            }
            let numbers: Vec<_> = visible.clone().map(|index| frames[index].number).collect();
            self.textures.retain(|number, _| numbers.contains(number));
            if document.film.in_view.replace(numbers.clone()) != numbers {
                ui.request_repaint();
            }
            visible.for_each(|index| self.show_frame(ui, slot(index), heights, index, document, commands));
        });
    }

    fn show_frame(
        &mut self,
        ui: &Ui,
        slot: Rect,
        heights: Heights,
        index: usize,
        document: &Document,
        commands: &Commands,
    ) {
        let (summary, colors, painter) = (&document.info.summary, colors(ui), ui.painter());
        let (frame, number) = (&summary.frames[index], summary.frames[index].number);
        let scored = document.film.oddness.current().and_then(|oddness| oddness.frames.get(index));
        let (is_odd, is_selected) = (document.film.odd_frame() == Some(number), document.selection.frame == number);
        let response = ui.interact(slot, ui.scope_id().with(("frame", number)), Sense::CLICK);
        if is_selected || response.hovered() {
            painter.rect_filled(slot, sizes().radius, if is_selected { colors.selection } else { colors.hover });
        }

        if let (Some(Some(it)), false) = (document.film.thumbnails.get(&number), self.textures.contains_key(&number)) {
            let pixels = egui::ColorImage::from_rgba_unmultiplied([it.width as usize, it.height as usize], &it.rgba);
            self.textures.insert(number, ui.ctx().load_texture("frame", pixels, egui::TextureOptions::LINEAR));
        }
        let picture = Rect::from_min_size(slot.min + vec2(GAP, GAP) / 2.0, vec2(slot.width() - GAP, heights.picture));
        widgets::paint_thumbnail(ui, picture, self.textures.get(&number));
        let stands_out = scored.is_some_and(|it| it.region.is_some());
        if is_selected && heights.caption == 0.0 {
            painter.rect_stroke(picture, 2, (2.0, colors.link), StrokeKind::Outside);
        }
        if stands_out {
            painter.rect_stroke(picture, 2, (if is_odd { 2.5 } else { 1.0 }, colors.warning), StrokeKind::Middle);
        }
        let is_trigger = number == summary.trigger.frame;
        let caption = if is_odd { format!("{number} odd") } else { number.to_string() };
        let color = if stands_out {
            colors.warning
        } else if is_selected {
            colors.strong
        } else {
            colors.weak
        };
        let is_inside = heights.caption == 0.0;
        let middle =
            pos2(slot.center().x, picture.bottom() + if is_inside { -7.0 } else { heights.caption / 2.0 + 2.0 });
        let galley = painter.layout_no_wrap(caption, theme::small_font(), color);
        let text = Align2::CENTER_CENTER.anchor_size(middle, galley.size());
        if is_inside {
            painter.rect_filled(text.expand2(vec2(3.0, 0.0)), 2, colors.window);
        }
        painter.galley(text.min, galley, color);
        if is_trigger {
            painter.circle_filled(text.left_center() - vec2(6.0, 0.0), 2.5, colors.marker);
        }

        let noun = if self.textures.contains_key(&number) { "Thumbnail" } else { "Place" };
        let name = format!("{noun} of frame {number}{}", if is_odd { ", the odd one" } else { "" });
        let response = widgets::named(response, Role::Button, &name).on_hover_ui(|ui| {
            if let Some(texture) = self.textures.get(&number) {
                let (_, rect) = ui.allocate_space(texture.size_vec2() * (260.0 / texture.size_vec2().max_elem()));
                widgets::paint_thumbnail(ui, rect, Some(texture));
            }
            ui.label(format!("Frame {number}: {:.1} ms · {}", frame.duration_ms, words::count(frame.draws, "draw")));
            is_trigger.then(|| ui.weak("The capture was triggered here"));
            scored.and_then(score_in_words).map(|text| ui.weak(text));
        });
        if response.clicked() {
            commands.go(Navigation::Frame(number));
        }
    }
}

fn score_in_words(scored: &FrameScore) -> Option<String> {
    let place = scored.region.map(|[x, y, width, height]| format!(", in {width}×{height} at {x}, {y}"));
    Some(format!("{:.1} times as unlike its neighbours as is usual{}", scored.score?, place.unwrap_or_default()))
}

fn show_verdict(ui: &mut Ui, document: &Document, commands: &Commands) {
    let oddness = &document.film.oddness;

    if let Some(odd) = document.film.odd_frame() {
        let (text, color) = (format!("Frame {odd} looks odd"), colors(ui).warning);
        let button =
            Button::new((widgets::icon(Icon::TriangleAlert).color(color), egui::RichText::new(&text).color(color)));
        if widgets::named(ui.add(button), Role::Button, &text)
            .on_hover_text("Go to the frame least like its neighbours")
            .clicked()
        {
            commands.go(Navigation::Frame(odd));
        }
        if widgets::button(ui, Icon::GitCompare, "Find out why").clicked() {
            commands.go(Navigation::Frame(odd));
            commands.send(Command::Compare(Choice { frame: Some(odd), ..Choice::default() }));
            commands.send(Command::Reveal(Pane::Diff));
        }
    } else if let Some(why) = oddness.error().or(oddness.current().and_then(|it| it.unscored.as_deref())) {
        ui.weak("The frames have no scores").on_hover_text(words::sentence(why));
    } else if oddness.current().is_some() {
        ui.label("No picture stands out")
            .on_hover_text("Each frame's picture was compared with its neighbours', to find a flicker");
    } else {
        ui.horizontal(|ui| {
            widgets::spinner(ui);
            ui.weak("Looking for an odd frame…");
        });
    }
}
