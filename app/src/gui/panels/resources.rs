//! Every object of the capture, and the details of one: how it was made, and the events that use it.

use super::values::{Toggled, Tree};
use crate::gui::command::Commands;
use crate::gui::copy;
use crate::gui::document::{Document, Navigation, Uses};
use crate::gui::memo::Memo;
use crate::gui::theme::{self, colors, sizes};
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Frame, Ui, vec2};
use framelight_protocol::{Id, Resource, StackOf, Value};

#[derive(Default)]
pub struct Panel {
    filter: String,
    /// The positions of the resources that pass the filter.
    listed: Option<Vec<usize>>,
    selected_row: Memo<Option<Id>, Option<usize>>,
    toggled: Toggled,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        let Some(resources) = super::answer(ui, &document.resources, "the resources", commands) else { return };
        egui::Panel::left("resource list")
            .frame(Frame::NONE)
            .default_size((ui.available_width() * 0.34).min(300.0))
            .size_range(140.0..=420.0)
            .show(ui, |ui| {
                self.show_list(ui, resources, document, commands);
            });
        egui::CentralPanel::no_frame().show(ui, |ui| {
            if document.selection.resource.is_none() {
                let remedy = "Choose one from the list, or click a handle in the inspector.";
                widgets::empty_state(ui, Icon::Boxes, "No resource is selected", remedy);
            } else if super::answer(ui, &document.details, "the resource", commands).is_some()
                && let Some(uses) = &document.uses
            {
                self.show_details(ui, uses, document, commands);
            }
        });
    }

    fn show_list(&mut self, ui: &mut Ui, resources: &[Resource], document: &Document, commands: &Commands) {
        widgets::toolbar(ui, |ui| {
            let (name, hint) = ("Filter the resources", "Filter by name, kind or id");
            if widgets::text_field(ui, name, &mut self.filter, hint, ui.available_width()).changed() {
                (self.listed, self.selected_row) = Default::default();
            }
        });
        let listed = self.listed.get_or_insert_with(|| {
            let filter = self.filter.to_lowercase();
            let passes = |&position: &usize| {
                let resource = &resources[position];
                super::matches(&filter, [resource.link.to_string().as_str(), &resource.text].into_iter())
            };
            let mut listed: Vec<usize> = (0..resources.len()).filter(passes).collect();
            listed.sort_by_key(|&position| {
                let link = &resources[position].link;
                (!link.is_image(), !link.is_buffer(), &link.kind)
            });
            listed
        });
        if listed.is_empty() {
            return widgets::empty_state(ui, Icon::Search, "No resource matches", "Change the filter.");
        }
        let selected = document.selection.resource;
        let find = || listed.iter().position(|&listed| Some(resources[listed].link.id) == selected);
        let position = *self.selected_row.get(selected, find);
        let table =
            copy::Table::new(ui, "resources", ["id", "kind", "name", "description"], listed.len(), position, |index| {
                let Resource { link, text, .. } = &resources[listed[index]];
                vec![link.id.to_string(), link.kind.to_string(), link.name.clone().unwrap_or_default(), text.clone()]
            });
        super::list_showing(ui, "resources", sizes().row, listed.len(), position, |ui, index| {
            let Resource { link, text, .. } = &resources[listed[index]];
            let row = widgets::row(ui, sizes().row, &link.to_string(), document.selection.resource == Some(link.id));
            let mut rect = row.rect.shrink2(vec2(sizes().margin, 0.0));
            rect.min.x =
                widgets::paint_text(ui.painter(), rect, &words::link(link), theme::text_font(), colors(ui).text) + 6.0;
            let remark = if link.name.is_some() { format!("{} {text}", link.kind) } else { text.clone() };
            widgets::paint_text(ui.painter(), rect, &remark, theme::small_font(), colors(ui).weak);
            table.offer(&row, index);
            if row.clicked() {
                commands.go(Navigation::Resource(link.id));
            }
        });
    }

    fn show_details(&mut self, ui: &mut Ui, uses: &Uses, document: &Document, commands: &Commands) {
        let details = &uses.details;
        let Resource { link, text, .. } = &details.resource;
        widgets::toolbar(ui, |ui| {
            ui.label(widgets::bold(ui, words::link(link)));
            ui.weak(if link.name.is_some() { format!("{} {}  {text}", link.kind, link.id) } else { text.clone() });
            if let Some(view) = details.view.as_ref().filter(|_| !document.is_dump())
                && widgets::button(ui, Icon::Image, "Show the image").clicked()
            {
                commands.go(Navigation::Image(view.clone()));
            }
            if link.is_buffer() && widgets::button(ui, Icon::Binary, "Show the contents").clicked() {
                commands.go(Navigation::Buffer(link.id, None));
            }
            let shaders = document.shaders.latest().into_iter().flat_map(|shaders| shaders.iter());
            for shader in shaders.filter(|shader| shader.pipelines.contains(link)) {
                if widgets::button(ui, Icon::Code, &format!("{} shader", words::title(&shader.stage))).clicked() {
                    commands.go(Navigation::Shader(shader.id));
                }
            }
        });
        let rows = uses.in_frame(document.selection.frame).len();
        let height = (rows as f32 * sizes().row + 40.0).min(ui.available_height() * 0.4);
        egui::Panel::bottom("usage").frame(Frame::NONE).exact_size(height).resizable(false).show(ui, |ui| {
            super::uses::list(ui, uses, document, commands);
        });
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            if let Some(destroyed) = &details.destroyed {
                widgets::padded(ui, |ui| super::crash::show_destruction(ui, destroyed, true, document, commands));
            }
            if let Some(allocation) = &details.allocation {
                widgets::padded(ui, |ui| super::allocation::show(ui, allocation, link.id, commands));
            }
            let mut tree = Tree { toggled: &mut self.toggled, document, commands };
            let (mut memory, others): (Vec<_>, Vec<_>) =
                details.properties.iter().cloned().partition(|field| field.name.starts_with("memory"));
            memory.retain(|field| field.value != Value::Array(Vec::new()));
            memory.iter_mut().for_each(|field| field.name = field.name.replace("memory_", ""));
            tree.fields(ui, "Memory", &memory);
            tree.fields(ui, "Properties", &others);
            tree.fields(ui, &format!("Made by {}", details.call), &details.arguments);
            if tree.heading(ui, "Where it was made") {
                super::stack::show(ui, StackOf::Object(link.id), document, commands);
            }
        });
    }
}
