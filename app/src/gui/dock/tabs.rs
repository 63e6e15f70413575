//! The bar of tabs above each group of panels.

use super::{Pane, Panels};
use crate::gui::command::Commands;
use crate::gui::document::Document;
use crate::gui::theme::{self, Colors, colors, sizes};
use crate::gui::widgets::{self, Icon};
use egui::{Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};
use egui_tiles::{TileId, Tiles};

const ICON_WIDTH: f32 = 19.0;
const WIDEST_PADDING: f32 = 11.0;
const NARROWEST_PADDING: f32 = 4.0;

/// The fullest look in which all of a group's tabs fit in its bar.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Look {
    IconsAndTitles,
    Titles {
        padding: f32,
    },
    /// The tab in front keeps its title.
    Icons,
}

impl Look {
    fn fitting(room: f32, title_widths: &[f32]) -> Self {
        let spare = (room - title_widths.iter().sum::<f32>()) / title_widths.len().max(1) as f32;
        match (spare / 2.0).floor() {
            _ if spare >= ICON_WIDTH + 2.0 * WIDEST_PADDING => Self::IconsAndTitles,
            padding @ NARROWEST_PADDING.. => Self::Titles { padding: padding.min(WIDEST_PADDING) },
            _ => Self::Icons,
        }
    }
}

pub struct Behavior<'a> {
    panels: &'a mut Panels,
    document: &'a Document,
    commands: &'a Commands,
    colors: &'static Colors,
    is_maximised: bool,
    /// That of the bar that is being drawn.
    look: Look,
    pub was_edited: bool,
    /// The panel whose group is to get the window, or to give it back.
    pub to_maximise: Option<Pane>,
}

impl<'a> Behavior<'a> {
    pub fn new(
        ui: &Ui,
        panels: &'a mut Panels,
        document: &'a Document,
        commands: &'a Commands,
        is_maximised: bool,
    ) -> Self {
        let (colors, look) = (colors(ui), Look::IconsAndTitles);
        Self { panels, document, commands, colors, is_maximised, look, was_edited: false, to_maximise: None }
    }
}

fn title(pane: Option<&Pane>) -> (Icon, &'static str) {
    pane.map_or((Icon::LayoutGrid, "Panels"), |pane| pane.title())
}

impl egui_tiles::Behavior<Pane> for Behavior<'_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, pane: &mut Pane) -> egui_tiles::UiResponse {
        ui.shrink_clip_rect(ui.max_rect());
        ui.painter().rect_filled(ui.max_rect(), 0, self.colors.panel);
        self.panels.show(ui, *pane, self.document, self.commands);
        egui_tiles::UiResponse::None
    }

    fn tab_title_for_pane(&mut self, pane: &Pane) -> egui::WidgetText {
        pane.title().1.into()
    }

    fn top_bar_right_ui(&mut self, tiles: &Tiles<Pane>, ui: &mut Ui, _: TileId, tabs: &egui_tiles::Tabs, _: &mut f32) {
        ui.spacing_mut().item_spacing.x = 0.0;
        if let Some(&pane) = tabs.active.and_then(|active| tiles.get_pane(&active)) {
            let (icon, name) = match self.is_maximised {
                true => (Icon::Minimize2, "Show all panels again (Ctrl+M)".into()),
                false => (Icon::Maximize2, format!("Maximise {} (Ctrl+M)", pane.title().1)),
            };
            if widgets::icon_button(ui, icon, &name).clicked() {
                self.to_maximise = Some(pane);
            }
        }
        let width = |tile| widgets::text_width(ui, title(tiles.get_pane(tile)).1, theme::text_font());
        self.look = Look::fitting(ui.available_width() - 2.0, &tabs.children.iter().map(width).collect::<Vec<_>>());
    }

    fn tab_ui(
        &mut self,
        tiles: &mut Tiles<Pane>,
        ui: &mut Ui,
        id: egui::Id,
        tile: TileId,
        state: &egui_tiles::TabState,
    ) -> Response {
        let pane = tiles.get_pane(&tile).copied();
        let (icon, title) = title(pane.as_ref());
        let (has_icon, text, padding) = match self.look {
            Look::IconsAndTitles => (true, title, WIDEST_PADDING),
            Look::Titles { padding } => (false, title, padding),
            Look::Icons => (!state.active, if state.active { title } else { "" }, NARROWEST_PADDING),
        };
        let color = if state.active { self.colors.strong } else { self.colors.weak };
        let galley = ui.painter().layout_no_wrap(text.into(), theme::text_font(), color);
        let indent = padding + if has_icon { ICON_WIDTH } else { 0.0 };
        let (_, rect) = ui.allocate_space(vec2(indent + galley.size().x + padding, ui.available_height()));
        let response = ui.interact(rect, id, Sense::click_and_drag());
        if !state.is_being_dragged {
            if state.active || response.hovered() {
                let corners = egui::CornerRadius { nw: sizes().radius, ne: sizes().radius, sw: 0, se: 0 };
                ui.painter().rect_filled(Rect { max: rect.max + vec2(0.0, 1.0), ..rect }, corners, self.colors.panel);
            }
            if has_icon {
                let centre = rect.left_center() + vec2(padding + if text.is_empty() { 9.5 } else { 6.0 }, 0.0);
                widgets::paint_icon(ui.painter(), centre, icon, if state.active { self.colors.link } else { color });
            }
            ui.painter().galley(pos2(rect.left() + indent, rect.center().y - galley.size().y / 2.0), galley, color);
            widgets::paint_focus(ui, &response);
        }
        if response.double_clicked() && state.active {
            self.to_maximise = pane;
        }
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, state.active, title));
        response.on_hover_text(pane.map_or(title.into(), |pane| format!("{title}\n{}", pane.purpose())))
    }

    fn tab_bar_trailing_ui(&mut self, _: &Tiles<Pane>, ui: &mut Ui, _: TileId, _: &egui_tiles::Tabs) {
        // The dock's own handle, behind the tabs.
        if let Some(handle) = ui.ctx().read_response(ui.scope_id().with("background")) {
            widgets::named(handle, Role::TabList, "Drag to move this group of panels");
        }
    }

    fn tab_bar_height(&self, _: &egui::Style) -> f32 {
        sizes().control + 3.0
    }

    fn tab_bar_color(&self, _: &egui::Visuals) -> egui::Color32 {
        self.colors.window
    }

    fn tab_bar_hline_stroke(&self, _: &egui::Visuals) -> Stroke {
        Stroke::NONE
    }

    fn gap_width(&self, _: &egui::Style) -> f32 {
        4.0
    }

    fn min_size(&self) -> f32 {
        90.0
    }

    fn simplification_options(&self) -> egui_tiles::SimplificationOptions {
        egui_tiles::SimplificationOptions { all_panes_must_have_tabs: true, ..Default::default() }
    }

    fn on_edit(&mut self, action: egui_tiles::EditAction) {
        self.was_edited |= action != egui_tiles::EditAction::TabSelected;
    }
}

#[test]
fn tabs_give_up_their_icons_then_their_padding_then_their_titles() {
    let looks = [400.0, 280.0, 240.0, 200.0].map(|room| Look::fitting(room, &[50.0; 4]));
    assert_eq!(
        looks,
        [Look::IconsAndTitles, Look::Titles { padding: 10.0 }, Look::Titles { padding: 5.0 }, Look::Icons]
    );
}
