//! Whatever can be clicked, dragged or focused has a name that a screen reader can say.

use super::Gui;
use crate::captures::opened;
use egui::Role;
use egui::accesskit::Action;
use egui_kittest::kittest::{NodeT as _, Queryable as _};

impl Gui {
    fn unnamed_controls(&self, place: &str) -> Vec<String> {
        let nodes = self.0.root().children_recursive().map(|node| node.accesskit_node());
        let unnamed = nodes.filter(|node| {
            let is_control =
                [Action::Click, Action::Focus].into_iter().any(|action| node.data().supports_action(action));
            // A line of text may be blank. Icons are letters in Unicode's area for private use.
            let is_letter = |it: char| !it.is_whitespace() && !('\u{e000}'..='\u{f8ff}').contains(&it);
            let is_named = node.role() == Role::Label || node.label().is_some_and(|name| name.contains(is_letter));
            (is_control || node.role() == Role::Canvas) && !is_named && !node.is_hidden()
        });
        let described = unnamed.map(|node| format!("{:?} at {:?}", node.role(), node.raw_bounds()));
        described.chain(self.0.unnamed_widgets()).map(|control| format!("{place}: {control}")).collect()
    }

    fn unnamed_in_each_panel(&mut self) -> Vec<String> {
        let tabs: Vec<_> = self.0.get_all_by_role(Role::Tab).filter_map(|tab| tab.accesskit_node().label()).collect();
        assert!(tabs.len() > 20, "{tabs:?}");
        let in_panel = |tab: &String| {
            self.0.get_by_role_and_label(Role::Tab, tab).click_accesskit();
            self.comes_to_rest(tab);
            self.unnamed_controls(tab)
        };
        tabs.iter().flat_map(in_panel).collect()
    }
}

#[test]
fn every_control_of_every_panel_has_a_name() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    let mut unnamed = gui.unnamed_in_each_panel();

    gui.press(Role::Tab, "Events");
    gui.press(Role::Tab, "Image");
    gui.fill("Pixel to pick", "10, 12");
    gui.0.key_press(egui::Key::Enter);
    gui.click(&["History entry", "behind"]);
    gui.press(Role::Button, "Histogram");
    gui.click(&["Debug this pixel"]);
    gui.sees(&["Matches the GPU"]);
    unnamed.extend(gui.unnamed_in_each_panel());

    gui.click(&["Launch page"]);
    gui.comes_to_rest("the launch page");
    unnamed.extend(gui.unnamed_controls("Launch page"));
    assert!(unnamed.is_empty(), "{unnamed:#?}");
}
