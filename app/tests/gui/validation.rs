//! The Validation panel, and its marks on events.

use crate::captures::opened;
use egui::Role;

#[test]
fn a_missing_barrier_leads_to_both_of_its_events() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "mistakes --no-validation --variant barrier");
    gui.press(Role::Tab, "Validation");
    gui.sees(&["\"middle\" without waiting for vkCmdCopyBuffer", "a barrier between them"]);
    gui.sees(&["Event ", "count", "has findings"]);
    gui.click(&["Show the layer's text"]);
    gui.sees(&["SYNC-HAZARD"]);
    let link = gui.texts().into_iter().find(|text| text.starts_with("CopyBuffer at ")).unwrap();
    gui.press(Role::Link, &link);
    gui.sees(&["vkCmdDispatch at event", "races with this"]);
}
