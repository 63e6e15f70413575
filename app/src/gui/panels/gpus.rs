//! A menu of the machine's GPUs.

use crate::gui::background::Background;
use crate::gui::widgets;
use egui::Ui;

/// Their names, or why there are none. It is `None` until a menu is first opened.
pub type GpuList = Option<Background<Result<Vec<String>, String>>>;

/// Gives the new choice, if one is made. `unchosen` says what choosing none means.
pub fn show(ui: &mut Ui, list: &GpuList, current: Option<&str>, unchosen: &str) -> Option<Option<String>> {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let mut choice = ui.selectable_label(current.is_none(), unchosen).clicked().then_some(None);
    match list.as_ref().and_then(Background::get) {
        Some(Ok(names)) => {
            for name in names {
                if ui.selectable_label(current == Some(name), name).clicked() {
                    choice = Some(Some(name.clone()));
                }
            }
            if let Some(other) = current.filter(|current| names.iter().all(|name| name != current)) {
                ui.weak(format!("Chosen now: {other}"));
            }
        }
        Some(Err(why)) => _ = ui.weak(format!("{why} Help > About says more.")),
        None => {
            ui.horizontal(|ui| {
                widgets::spinner(ui);
                ui.weak("Looking for GPUs…");
            });
        }
    }
    choice
}
