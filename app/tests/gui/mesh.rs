//! The mesh viewer, on the scene `meshes`.

use super::Gui;
use egui::Role;
use egui_kittest::kittest::{NodeT as _, Queryable as _};

impl Gui {
    fn go_to_draw(&mut self, label: &str) {
        self.fill("Filter the events", label);
        self.click(&["Event ", label]);
    }

    fn selected_row(&mut self) -> String {
        self.0.run_steps(3);
        let rows = self.0.query_all_by_label_contains("Row ").map(|row| row.accesskit_node());
        let mut selected = rows.filter(|row| row.toggled() == Some(egui::accesskit::Toggled::True));
        selected.next().and_then(|row| row.label()).unwrap_or_default()
    }
}

#[test]
fn the_table_and_the_view_follow_each_other_through_the_stages() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = crate::captures::opened(home.path(), "meshes");
    gui.press(Role::Tab, "Mesh");
    gui.go_to_draw("strips");
    gui.sees(&["24 rows, 9 triangles"]);
    gui.click(&["All 3 instances"]);
    gui.sees(&["8 rows, 3 triangles"]);
    gui.sees(&["Row 4", "index restart"]);

    // The strip is a square, which the view fits. Its middle is on a diagonal, so the click finds some corner.
    gui.click(&["Mesh view"]);
    assert!(gui.selected_row().contains("position = "), "{:?}", gui.texts());
    gui.click(&["Row 3", "vertex 5", "position = 2, 1, 0.5"]);
    for (key, row) in [(egui::Key::End, "Row 7"), (egui::Key::Home, "Row 0"), (egui::Key::ArrowDown, "Row 1")] {
        gui.0.key_press(key);
        assert!(gui.selected_row().starts_with(row), "{key:?}");
    }
    gui.set_number("Go to row", "3");
    gui.click(&["After vertex"]);
    gui.sees(&["Row 3", "gl_Position = 2, 1.25, 0.5, 2"]);
    assert!(gui.selected_row().starts_with("Row 3"));

    gui.click(&["OBJ"]);
    gui.press(Role::Button, "Export");
    let path = gui.sees(&["Wrote", "vertex.obj"]);
    let obj = std::fs::read_to_string(path.trim_start_matches("Wrote ")).unwrap();
    assert!(obj.contains("\nv 1 0.625 0.25\n"), "{obj}");

    gui.go_to_draw("wide");
    gui.sees(&["1 behind the eye"]);
    gui.click(&["1 NaN or infinite"]);
    assert!(gui.selected_row().starts_with("Row 1, vertex 1; gl_Position = NaN"));
    gui.click(&["Input"]);
    gui.sees(&["The draw has no vertex attributes"]);
}
