//! The panels of an open capture, and how they are arranged.

use super::command::Commands;
use super::document::Document;
use super::panels::{self, as_ran, events, history, image, inspector, resources, shaders, timeline};
use super::theme::{colors, sizes};
use super::widgets::{self, Icon};
use egui::{Rect, Response, Role, Sense, Stroke, Ui, pos2, vec2};
use egui_tiles::{Container, Linear, LinearDir, Tile, TileId, Tiles, Tree};
use serde::{Deserialize, Serialize};

/// More of them would not fit in a group of the default layout.
const MOST_TABS_WITH_ICONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pane {
    Timeline,
    Events,
    Sites,
    Image,
    Mesh,
    Buffer,
    Explain,
    Shaders,
    Debugger,
    Variables,
    Edit,
    Resources,
    Inspector,
    Compare,
    History,
    Visibility,
    Costs,
    Hints,
    Validation,
    Diff,
    About,
    Crash,
}

impl Pane {
    /// Those of any capture. A crash dump also has [`Self::Crash`].
    pub const ALL: &[Self] = &[
        Self::Timeline,
        Self::Events,
        Self::Sites,
        Self::Image,
        Self::Mesh,
        Self::Buffer,
        Self::Explain,
        Self::Shaders,
        Self::Debugger,
        Self::Variables,
        Self::Edit,
        Self::Resources,
        Self::Inspector,
        Self::Compare,
        Self::History,
        Self::Visibility,
        Self::Costs,
        Self::Hints,
        Self::Validation,
        Self::Diff,
        Self::About,
    ];

    pub fn title(self) -> (Icon, &'static str) {
        match self {
            Self::Timeline => (Icon::ChartNoAxesGantt, "Timeline"),
            Self::Events => (Icon::ListTree, "Events"),
            Self::Sites => (Icon::FileCode, "Call sites"),
            Self::Image => (Icon::Image, "Image"),
            Self::Mesh => (Icon::Shapes, "Mesh"),
            Self::Buffer => (Icon::Binary, "Buffer"),
            Self::Explain => (Icon::Activity, "Explain"),
            Self::Shaders => (Icon::Code, "Shaders"),
            Self::Debugger => (Icon::Bug, "Debugger"),
            Self::Variables => (Icon::Variable, "Variables"),
            Self::Edit => (Icon::Pencil, "Edit"),
            Self::Resources => (Icon::Boxes, "Resources"),
            Self::Inspector => (Icon::SlidersHorizontal, "Inspector"),
            Self::Compare => (Icon::Bookmark, "Compare"),
            Self::Visibility => (Icon::Eye, "Visibility"),
            Self::History => (Icon::Crosshair, "Pixel history"),
            Self::Costs => (Icon::Table, "Costs"),
            Self::Hints => (Icon::Lightbulb, "Hints"),
            Self::Validation => (Icon::ShieldCheck, "Validation"),
            Self::Diff => (Icon::GitCompare, "Diff"),
            Self::About => (Icon::Info, "Capture info"),
            Self::Crash => (Icon::OctagonAlert, "Crash"),
        }
    }

    /// What it shows, if all of that takes a replay.
    fn replayed_subject(self) -> Option<&'static str> {
        Some(match self {
            Self::Image => "An image",
            Self::Mesh => "A mesh",
            Self::Debugger | Self::Variables => "Stepping through a shader",
            Self::Edit => "An edited frame",
            Self::History => "A pixel's history",
            Self::Visibility => "Where a draw was lost",
            Self::Costs | Self::Hints => "What each draw costs",
            Self::Explain => "Why a frame was slow",
            Self::Validation => "Validation",
            _ => return None,
        })
    }
}

/// What the panels of one capture remember.
#[derive(Default)]
pub struct Panels {
    as_ran: as_ran::Panel,
    crash: panels::crash::Panel,
    timeline: timeline::Panel,
    events: events::Panel,
    sites: panels::sites::Panel,
    image: image::Panel,
    mesh: panels::mesh::Panel,
    film: panels::film::Panel,
    diff: panels::diff::Panel,
    shaders: shaders::Panel,
    debugger: panels::debugger::Panel,
    edit: panels::edit::Panel,
    resources: resources::Panel,
    inspector: inspector::Panel,
    visibility: panels::visibility::Panel,
    compare: panels::compare::Panel,
    history: history::Panel,
    costs: panels::costs::Panel,
    buffer: panels::buffer::Panel,
    validation: panels::validation::Panel,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layout(Tree<Pane>);

/// A dump has no use for the room that pictures and times take, so it is arranged apart.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct DumpLayout(pub Layout);

fn tabs(tiles: &mut Tiles<Pane>, panes: &[Pane]) -> TileId {
    let panes = panes.iter().map(|&pane| tiles.insert_pane(pane)).collect();
    tiles.insert_tab_tile(panes)
}

fn split(tiles: &mut Tiles<Pane>, direction: LinearDir, parts: &[(TileId, f32)]) -> TileId {
    let mut linear = Linear::new(direction, parts.iter().map(|part| part.0).collect());
    parts.iter().for_each(|&(tile, share)| linear.shares.set_share(tile, share));
    tiles.insert_container(linear)
}

impl Default for DumpLayout {
    fn default() -> Self {
        use Pane::*;
        let mut tiles = Tiles::default();
        let events = tabs(&mut tiles, &[Events, Sites]);
        let inspector = tabs(&mut tiles, &[Inspector, Compare, About]);
        let viewers = tabs(&mut tiles, &[Crash, Shaders, Resources, Buffer, Image, Diff, Timeline]);
        let left = split(&mut tiles, LinearDir::Vertical, &[(events, 1.1), (inspector, 0.9)]);
        let root = split(&mut tiles, LinearDir::Horizontal, &[(left, 0.58), (viewers, 1.42)]);
        Self(Layout(Tree::new(egui::Id::unique("dump dock"), root, tiles)))
    }
}

impl Default for Layout {
    fn default() -> Self {
        let mut tiles = Tiles::default();
        let timeline = tabs(&mut tiles, &[Pane::Timeline]);
        let events = tabs(&mut tiles, &[Pane::Events, Pane::Sites]);
        let viewers = tabs(
            &mut tiles,
            &[
                Pane::Image,
                Pane::Mesh,
                Pane::Buffer,
                Pane::Explain,
                Pane::Diff,
                Pane::Shaders,
                Pane::Debugger,
                Pane::Edit,
                Pane::Resources,
                Pane::Costs,
            ],
        );
        let inspector = tabs(&mut tiles, &[Pane::Inspector, Pane::Variables, Pane::Compare, Pane::About]);
        let history = tabs(&mut tiles, &[Pane::History, Pane::Visibility, Pane::Validation, Pane::Hints]);
        let right = split(&mut tiles, LinearDir::Vertical, &[(inspector, 1.0), (history, 1.0)]);
        let left = split(&mut tiles, LinearDir::Horizontal, &[(events, 0.64), (viewers, 1.36)]);
        let left = split(&mut tiles, LinearDir::Vertical, &[(timeline, 0.62), (left, 1.38)]);
        let root = split(&mut tiles, LinearDir::Horizontal, &[(left, 1.45), (right, 0.55)]);
        Self(Tree::new(egui::Id::unique("dock"), root, tiles))
    }
}

impl Layout {
    /// Adds the panels that a layout of an earlier version lacks.
    pub fn complete(&mut self) {
        Pane::ALL.iter().for_each(|pane| self.add_if_missing(*pane));
    }

    /// Brings a panel forward.
    pub fn reveal(&mut self, pane: Pane) {
        if pane == Pane::Debugger {
            self.reveal(Pane::Variables);
        }
        self.add_if_missing(pane);
        self.0.make_active(|_, tile| matches!(tile, Tile::Pane(candidate) if *candidate == pane));
    }

    /// It goes beside the image. The variables are read together with the source, so they go beside the inspector.
    fn add_if_missing(&mut self, pane: Pane) {
        let tiles = &mut self.0.tiles;
        if tiles.find_pane(&pane).is_none() {
            let inspector = tiles.find_pane(&Pane::Inspector).filter(|_| pane == Pane::Variables);
            let beside = inspector.or(tiles.find_pane(&Pane::Image)).and_then(|neighbour| tiles.parent_of(neighbour));
            let added = tiles.insert_pane(pane);
            match beside.and_then(|parent| tiles.get_mut(parent)) {
                Some(Tile::Container(Container::Tabs(tabs))) => tabs.add_child(added),
                _ => *self = Self::default(),
            }
        }
    }

    /// Says whether the user changed the layout.
    pub fn show(&mut self, ui: &mut Ui, panels: &mut Panels, document: &Document, commands: &Commands) -> bool {
        if document.debugging.is_maximised.get() {
            panels.debugger.show_maximised(ui, document, commands);
            return false;
        }
        panels.film.show(ui, document, commands);
        let groups = self.0.tiles.tile_ids().filter_map(|id| self.0.tiles.get_container(id));
        let crowded = groups.filter(|group| group.num_children() > MOST_TABS_WITH_ICONS);
        let crowded = crowded.flat_map(Container::children).copied().collect();
        let mut behavior = Behavior { crowded, panels, document, commands, colors: colors(ui), was_edited: false };
        self.0.ui(&mut behavior, ui);
        self.unnest();
        behavior.was_edited
    }

    /// A drop at the edge of a tabbed panel splits only that tab, which would leave tabs inside a tab. This moves its
    /// neighbours in beside it.
    fn unnest(&mut self) {
        let tiles = &self.0.tiles;
        let is_tabs = |id: &TileId| matches!(tiles.get_container(*id), Some(Container::Tabs(_)));
        let mut moves = Vec::new();
        for tabs in tiles.tile_ids().filter(is_tabs).filter_map(|id| tiles.get_container(id)) {
            let split = tabs.children().find_map(|&child| tiles.get_container(child));
            if let Some(&inner) = split.and_then(|split| split.children().find(|child| is_tabs(child))) {
                moves
                    .extend(tabs.children().filter(|child| tiles.get_pane(child).is_some()).map(|&pane| (pane, inner)));
            }
        }
        for (pane, inner) in moves {
            for (_, tile) in self.0.tiles.iter_mut() {
                if let Tile::Container(container) = tile {
                    container.remove_child(pane);
                }
            }
            if let Some(Tile::Container(container)) = self.0.tiles.get_mut(inner) {
                container.add_child(pane);
            }
        }
    }
}

struct Behavior<'a> {
    /// The tabs that go without an icon.
    crowded: Vec<TileId>,
    panels: &'a mut Panels,
    document: &'a Document,
    commands: &'a Commands,
    colors: &'static super::theme::Colors,
    was_edited: bool,
}

impl egui_tiles::Behavior<Pane> for Behavior<'_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, pane: &mut Pane) -> egui_tiles::UiResponse {
        let Self { panels, document, commands, .. } = self;
        ui.shrink_clip_rect(ui.max_rect());
        ui.painter().rect_filled(ui.max_rect(), 0, self.colors.panel);
        if let Some(subject) = pane.replayed_subject().filter(|_| document.is_dump()) {
            panels::crash::show_no_replay(ui, pane.title().0, subject, document);
            return egui_tiles::UiResponse::None;
        }
        match pane {
            Pane::Crash => panels.crash.show(ui, document, commands),
            Pane::Timeline => {
                panels.as_ran.show(ui, document, commands);
                panels.timeline.show(ui, document, commands);
            }
            Pane::Explain => panels::explain::show(ui, document, commands),
            Pane::Events => panels.events.show(ui, document, commands),
            Pane::Sites => panels.sites.show(ui, document, commands),
            Pane::Image => panels.image.show(ui, document, commands),
            Pane::Mesh => panels.mesh.show(ui, document, commands),
            Pane::Diff => panels.diff.show(ui, document, commands),
            Pane::Shaders => panels.shaders.show(ui, document, commands),
            Pane::Debugger => panels.debugger.show(ui, document, commands),
            Pane::Variables => panels.debugger.show_variables(ui, document),
            Pane::Edit => panels.edit.show(ui, document, commands),
            Pane::Resources => panels.resources.show(ui, document, commands),
            Pane::Inspector => panels.inspector.show(ui, document, commands),
            Pane::Compare => panels.compare.show(ui, document, commands),
            Pane::Visibility => panels.visibility.show(ui, document, commands),
            Pane::History => panels.history.show(ui, document, commands),
            Pane::Costs => panels.costs.show(ui, document, commands),
            Pane::Hints => panels::hints::show(ui, document, commands),
            Pane::Buffer => panels.buffer.show(ui, document, commands),
            Pane::Validation => panels.validation.show(ui, document, commands),
            Pane::About => panels::about::show(ui, document, commands),
        }
        egui_tiles::UiResponse::None
    }

    fn tab_title_for_pane(&mut self, pane: &Pane) -> egui::WidgetText {
        pane.title().1.into()
    }

    fn tab_ui(
        &mut self,
        tiles: &mut Tiles<Pane>,
        ui: &mut Ui,
        id: egui::Id,
        tile: TileId,
        state: &egui_tiles::TabState,
    ) -> Response {
        let (icon, title) = tiles.get_pane(&tile).map_or((Icon::LayoutGrid, "Panels"), |pane| pane.title());
        let color = if state.active { self.colors.strong } else { self.colors.weak };
        let galley = ui.painter().layout_no_wrap(title.into(), super::theme::text_font(), color);
        let has_icon = !self.crowded.contains(&tile);
        let indent = if has_icon { 30.0 } else { 10.0 };
        let (_, rect) = ui.allocate_space(vec2(indent + galley.size().x + 12.0, ui.available_height()));
        let response = ui.interact(rect, id, Sense::CLICK | Sense::DRAG);
        if !state.is_being_dragged {
            if state.active || response.hovered() {
                let corners = egui::CornerRadius { nw: sizes().radius, ne: sizes().radius, sw: 0, se: 0 };
                ui.painter().rect_filled(Rect { max: rect.max + vec2(0.0, 1.0), ..rect }, corners, self.colors.panel);
            }
            let icon_color = if state.active { self.colors.link } else { color };
            if has_icon {
                widgets::paint_icon(ui.painter(), rect.left_center() + vec2(17.0, 0.0), icon, icon_color);
            }
            ui.painter().galley(pos2(rect.left() + indent, rect.center().y - galley.size().y / 2.0), galley, color);
        }
        widgets::named(response, Role::Tab, title)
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
fn a_saved_layout_gains_the_panels_that_it_lacks() {
    let mut layout = Layout(Tree::new_tabs(egui::Id::unique("dock"), vec![Pane::Events, Pane::Image]));
    layout.complete();
    let tabs = layout.0.root().and_then(|root| layout.0.tiles.get_container(root)).unwrap();
    assert_eq!(tabs.num_children(), Pane::ALL.len());
}
