//! Names for the scroll bars and dividers, which egui and its dock draw themselves and leave unnamed.

use egui::accesskit::{Action, Node, Role};

/// No control of the panels' own is this thin.
const THICKEST_DIVIDER: f64 = 12.0;

pub struct Names;

impl egui::Plugin for Names {
    fn debug_name(&self) -> &'static str {
        "names of scroll bars and dividers"
    }

    fn output_hook(&mut self, _: &egui::Context, output: &mut egui::FullOutput) {
        let nodes = output.platform_output.accesskit_update.iter_mut().flat_map(|update| &mut update.nodes);
        nodes.map(|(_, node)| node).filter(|node| node.label().is_none()).for_each(name);
    }
}

fn name(node: &mut Node) {
    let Some(size) = node.bounds().map(|bounds| bounds.size()) else { return };
    let is_upright = size.height > size.width;
    match node.role() {
        Role::ScrollBar => node.set_label(if is_upright { "Scroll up and down" } else { "Scroll sideways" }),
        Role::Unknown | Role::Splitter
            if node.supports_action(Action::Focus) && size.width.min(size.height) <= THICKEST_DIVIDER =>
        {
            node.set_role(Role::Splitter);
            node.set_label(if is_upright {
                "Resize the panels on either side"
            } else {
                "Resize the panels above and below"
            });
        }
        _ => {}
    }
}
