//! Where the panels are: the default arrangements, the user's own, and one group filling the window.

use super::tabs::Behavior;
use super::{Pane, Panels};
use crate::gui::command::Commands;
use crate::gui::document::Document;
use crate::gui::panels::timeline;
use egui::{Key, Modifiers, Ui, Vec2};
use egui_tiles::{Container, Linear, LinearDir, Tile, TileId, Tiles, Tree};
use serde::{Deserialize, Serialize};

/// With less height than this, the timeline gets room for one of its axes only.
const TALL_WINDOW: f32 = 780.0;
/// Enough for the history to say how to pick a pixel.
const EMPTY_HISTORY: f32 = 130.0;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layout {
    tree: Tree<Pane>,
    /// Set until the user arranges the panels. Their sizes follow the window's meanwhile.
    #[serde(skip)]
    is_automatic: bool,
    /// The group of tabs that fills the window.
    #[serde(skip)]
    maximised: Option<TileId>,
}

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
        let events = tabs(&mut tiles, &[Events, Sites, Bookmarks]);
        let inspector = tabs(&mut tiles, &[Inspector, Compare, About]);
        let viewers = tabs(&mut tiles, &[Crash, Shaders, Resources, Buffer, Image, Diff, Timeline]);
        let left = split(&mut tiles, LinearDir::Vertical, &[(events, 1.1), (inspector, 0.9)]);
        let root = split(&mut tiles, LinearDir::Horizontal, &[(left, 0.58), (viewers, 1.42)]);
        Self(Layout::of(Tree::new(egui::Id::unique("dump dock"), root, tiles)))
    }
}

impl Default for Layout {
    fn default() -> Self {
        let mut tiles = Tiles::default();
        let timeline = tabs(&mut tiles, &[Pane::Timeline]);
        let events = tabs(&mut tiles, &[Pane::Events, Pane::Sites, Pane::Bookmarks]);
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
        Self { is_automatic: true, ..Self::of(Tree::new(egui::Id::unique("dock"), root, tiles)) }
    }
}

impl Layout {
    fn of(tree: Tree<Pane>) -> Self {
        Self { tree, is_automatic: false, maximised: None }
    }

    /// Adds the panels that a layout of an earlier version lacks.
    pub fn complete(&mut self) {
        Pane::ALL.iter().for_each(|pane| self.add_if_missing(*pane));
    }

    /// Brings a panel forward.
    pub fn reveal(&mut self, pane: Pane) {
        let mut panes = vec![pane];
        if pane == Pane::Debugger {
            panes.insert(0, Pane::Variables);
        }
        for pane in panes {
            self.add_if_missing(pane);
            self.tree.make_active(|_, tile| matches!(tile, Tile::Pane(candidate) if *candidate == pane));
        }
        if self.group_of(pane).is_some_and(|group| !self.groups_in_view(true).contains(&group)) {
            self.maximised = None;
        }
    }

    /// Gives the window to a panel's group, or if a group has it, back to all.
    pub fn toggle_maximised(&mut self, pane: Pane) {
        if self.maximised.take().is_none() {
            self.reveal(pane);
            self.maximised = self.group_of(pane);
        }
    }

    fn group_of(&self, pane: Pane) -> Option<TileId> {
        self.tree.tiles.parent_of(self.tree.tiles.find_pane(&pane)?)
    }

    fn front_of(&self, group: TileId) -> Option<Pane> {
        let Container::Tabs(tabs) = self.tree.tiles.get_container(group)? else { return None };
        self.tree.tiles.get_pane(&tabs.active?).copied()
    }

    fn groups(&self) -> Vec<TileId> {
        self.tree.tiles.tile_ids().filter(|id| self.front_of(*id).is_some()).collect()
    }

    /// A maximised panel keeps the one beside it that shows its answers.
    fn groups_in_view(&self, has_pick: bool) -> Vec<TileId> {
        let Some((group, front)) = self.maximised.and_then(|group| Some((group, self.front_of(group)?))) else {
            return self.groups();
        };
        let companion = match front {
            Pane::Debugger => Some(Pane::Variables),
            Pane::Image if has_pick => Some(Pane::History),
            _ => None,
        };
        std::iter::once(group).chain(companion.and_then(|pane| self.group_of(pane))).collect()
    }

    /// In the default layout, the lists get what they need and the viewers all the rest.
    fn fit(&mut self, size: Vec2, has_pick: bool) -> Option<()> {
        let parent = |tile| self.tree.tiles.parent_of(tile);
        let [time, events, viewers, inspector, history] =
            [Pane::Timeline, Pane::Events, Pane::Image, Pane::Inspector, Pane::History].map(|pane| self.group_of(pane));
        let (middle, left, right) = (parent(events?)?, parent(time?)?, parent(inspector?)?);
        let time_height = if size.y < TALL_WINDOW { timeline::ONE_AXIS } else { timeline::BOTH_AXES };
        let (events_width, right_width) = ((size.x * 0.215).clamp(230.0, 400.0), (size.x * 0.265).clamp(300.0, 520.0));
        let is_history_empty = !has_pick && self.front_of(history?) == Some(Pane::History);
        let history_height = if is_history_empty { EMPTY_HISTORY } else { size.y / 2.0 };
        for (fixed, points, rest, whole) in [
            (time?, time_height, middle, size.y),
            (right, right_width, left, size.x),
            (events?, events_width, viewers?, size.x - right_width),
            (history?, history_height, inspector?, size.y),
        ] {
            let split = self.tree.tiles.parent_of(fixed)?;
            if let Tile::Container(Container::Linear(linear)) = self.tree.tiles.get_mut(split)? {
                // A tile that is dropped here later has a share of one.
                let share = 2.0 * (points / whole.max(1.0)).min(0.5);
                linear.shares.set_share(fixed, share);
                linear.shares.set_share(rest, 2.0 - share);
            }
        }
        Some(())
    }

    fn read_keys(&mut self, ui: &Ui) {
        if ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::M)) {
            let is_pointed_at =
                |group: &TileId| self.tree.tiles.rect(*group).is_some_and(|it| ui.rect_contains_pointer(it));
            let pane = self.groups().into_iter().find(is_pointed_at).and_then(|group| self.front_of(group));
            self.toggle_maximised(pane.unwrap_or(Pane::Image));
        }
    }

    /// It goes beside the image, unless it is read together with what is there.
    fn add_if_missing(&mut self, pane: Pane) {
        let tiles = &mut self.tree.tiles;
        if tiles.find_pane(&pane).is_none() {
            let neighbour = match pane {
                Pane::Variables => Pane::Inspector,
                Pane::Bookmarks => Pane::Events,
                _ => Pane::Image,
            };
            let beside =
                tiles.find_pane(&neighbour).or(tiles.find_pane(&Pane::Image)).and_then(|it| tiles.parent_of(it));
            let added = tiles.insert_pane(pane);
            match beside.and_then(|parent| tiles.get_mut(parent)) {
                Some(Tile::Container(Container::Tabs(tabs))) => tabs.add_child(added),
                _ => *self = Self::default(),
            }
        }
    }

    /// Says whether the user changed the layout.
    pub fn show(&mut self, ui: &mut Ui, panels: &mut Panels, document: &Document, commands: &Commands) -> bool {
        self.read_keys(ui);
        self.maximised = self.maximised.filter(|group| self.front_of(*group).is_some());
        panels.film.show(ui, self.maximised.is_some(), document, commands);
        let has_pick = document.selection.pick.is_some();
        if self.is_automatic {
            self.fit(ui.available_size(), has_pick);
        }
        // They are hidden for this pass only, so that no saved layout lacks them.
        let (mut hidden, in_view) = (self.groups(), self.groups_in_view(has_pick));
        hidden.retain(|group| !in_view.contains(group));
        hidden.iter().for_each(|group| self.tree.set_visible(*group, false));
        let mut behavior = Behavior::new(ui, panels, document, commands, self.maximised.is_some());
        self.tree.ui(&mut behavior, ui);
        hidden.iter().for_each(|group| self.tree.set_visible(*group, true));
        self.unnest();
        if let Some(pane) = behavior.to_maximise {
            self.toggle_maximised(pane);
            ui.request_repaint();
        }
        let was_edited = behavior.was_edited;
        panels.events.step_unseen(ui, document, commands);
        self.is_automatic &= !was_edited;
        was_edited
    }

    /// A drop at the edge of a tabbed panel splits only that tab, which would leave tabs inside a tab. This moves its
    /// neighbours in beside it.
    fn unnest(&mut self) {
        let tiles = &self.tree.tiles;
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
            for (_, tile) in self.tree.tiles.iter_mut() {
                if let Tile::Container(container) = tile {
                    container.remove_child(pane);
                }
            }
            if let Some(Tile::Container(container)) = self.tree.tiles.get_mut(inner) {
                container.add_child(pane);
            }
        }
    }
}

#[test]
fn a_saved_layout_gains_the_panels_that_it_lacks() {
    let mut layout = Layout::of(Tree::new_tabs(egui::Id::unique("dock"), vec![Pane::Events, Pane::Image]));
    layout.complete();
    let tabs = layout.tree.root().and_then(|root| layout.tree.tiles.get_container(root)).unwrap();
    assert_eq!(tabs.num_children(), Pane::ALL.len());
}
