//! A value, a row and a table, copied from the lists and from the inspector's tree.

use super::Gui;
use crate::captures::opened;
use egui::{Event, PointerButton, Role};
use egui_kittest::kittest::Queryable as _;

impl Gui {
    /// Chooses an item of a row's menu.
    fn copy_from(&mut self, row: &[&str], item: &str) -> String {
        self.click_with(PointerButton::Secondary, row);
        let item = self.sees(&[item]);
        self.0.run_steps(2);
        self.0.get_by_label(&item).click_accesskit();
        self.0.step();
        let text = self.copied();
        self.0.key_press(egui::Key::Escape);
        self.0.run_steps(2);
        text
    }
}

#[test]
fn a_value_a_row_and_a_table_are_copied_as_tab_separated_text() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.press(Role::Tab, "Costs");
    gui.sees(&["Sort by Samples passed"]);
    let table = gui.copy_from(&["Cost of event", "glass"], "Copy the table");
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows[0][..4], ["event", "call", "labels", "median_us"]);
    assert!(rows.iter().all(|row| row.len() == rows[0].len()), "{table}");
    let glass = rows.iter().find(|row| row[1..3] == ["vkCmdDraw", "stack / glass"]).expect(&table).join("\t");
    assert_eq!(gui.copy_from(&["Cost of event", "glass"], "Copy the row"), glass);

    gui.click(&["Cost of event", "glass"]);
    gui.sees(&["instanceCount"]);
    gui.0.event(Event::Copy);
    gui.0.step();
    assert_eq!(gui.copied(), glass);

    // The scene draws two panes of glass.
    assert_eq!(gui.copy_from(&["instanceCount: "], "Copy value"), "2");
    let section = gui.copy_from(&["instanceCount: "], "Copy the section");
    assert!(section.starts_with("name\tvalue\n") && section.contains("\ninstanceCount\t2\n"), "{section}");
}
