//! The table of costs, and the hints.

use crate::Gui;
use crate::captures::opened;
use egui::Role;

#[test]
fn the_table_of_costs_sorts_selects_and_exports() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.press(Role::Tab, "Costs");
    gui.sees(&["Sort by Samples passed"]);
    gui.reach("Sort by Samples passed");
    gui.click(&["Sort by Samples passed"]);
    let rows: Vec<_> = gui.texts().into_iter().filter(|text| text.starts_with("Cost of event")).collect();
    assert!(["glass", "base", "elsewhere"].iter().zip(&rows).all(|(label, row)| row.contains(label)), "{rows:?}");

    gui.click(&["Export CSV"]);
    gui.press(Role::Button, "Export");
    gui.sees(&["Wrote", "shot-frame-1.csv"]);
    let csv = std::fs::read_to_string(home.path().join("shot-frame-1.csv")).unwrap();
    let first = csv.lines().nth(1).unwrap();
    assert!(first.contains(",vkCmdDraw,stack / glass,") && first.contains(",1152"), "{csv}");

    gui.reach("Sort by Event");
    gui.click(&[&rows[0]]);
    gui.sees(&["instanceCount"]);
}

#[test]
fn a_hint_leads_to_its_draw() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "layers");
    gui.press(Role::Tab, "Hints");
    gui.sees(&["Bound by fill rate"]);
    gui.sees(&["5 draws cover 500%"]);
    gui.sees(&["\"huge\" has no mipmaps"]);
    let link = gui.texts().into_iter().find(|text| text.starts_with("event ")).unwrap();
    gui.click(&[&link]);
    gui.sees(&["vkCmdDraw"]);
}

impl Gui {
    /// Scrolls a control into view.
    fn reach(&mut self, label: &str) {
        use egui_kittest::kittest::Queryable as _;
        self.0.get_by_label(label).scroll_to_me();
        self.0.run_steps(8);
    }
}
