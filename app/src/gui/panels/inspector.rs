//! The selected call: its arguments, and the state that it ran with.

use super::values::{Toggled, Tree};
use crate::gui::command::Commands;
use crate::gui::document::{Document, Navigation};
use crate::gui::theme::colors;
use crate::gui::widgets::{self, Icon};
use crate::gui::words;
use egui::{Label, RichText, Ui};
use framelight_protocol::{EventKind, Field, GlInspection, Inspection, Value};

/// How many shaders the title lists. An execution set or a ray-tracing pipeline may have thousands.
const MOST_SHADERS: usize = 6;
/// With less width, the names of the pages are set small to stay on one line.
const ROOM_FOR_PAGES: f32 = 390.0;

/// A draw has some two hundred rows of state, which are easier to find on a few pages.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
enum Page {
    #[default]
    Overview,
    Bindings,
    Vertices,
    Targets,
    Pipeline,
    Stack,
}

impl Page {
    const ALL: [Self; 6] = [Self::Overview, Self::Bindings, Self::Vertices, Self::Targets, Self::Pipeline, Self::Stack];

    fn purpose(self) -> &'static str {
        match self {
            Self::Overview => "The call's arguments, and the values of its uniforms and push constants",
            Self::Bindings => "The textures, samplers and buffers that its shaders can reach",
            Self::Vertices => "Its vertex and index buffers, and how their attributes are laid out",
            Self::Targets => "What it draws into, with the viewport and the scissor",
            Self::Pipeline => "Its shaders, and how it culls, tests and blends",
            Self::Stack => "The program's own code that made the call",
        }
    }

    /// The overview has all that an author wrote but the long list of settings.
    fn shows_gl(self, section: &Field) -> bool {
        let own = match section.name.as_str() {
            "textures" | "blocks" => Self::Bindings,
            "vertex_arrays" => Self::Vertices,
            "framebuffer" => Self::Targets,
            "settings" => return self == Self::Pipeline,
            _ => Self::Overview,
        };
        self == own || self == Self::Overview
    }

    fn of(section: &Field) -> Self {
        match section.name.as_str() {
            "push_constants" | "indirect" | "generated_commands" => Self::Overview,
            "descriptors" => Self::Bindings,
            "vertex_input" | "input_assembly" | "stream_out" => Self::Vertices,
            "attachments" | "viewport" => Self::Targets,
            _ => Self::Pipeline,
        }
    }
}

#[derive(Default)]
pub struct Panel {
    page: Page,
    toggled: Toggled,
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, commands: &Commands) {
        if document.selection.event.is_none() {
            let remedy = "Choose one in the tree or on the timeline to see its arguments, state and resources.";
            return widgets::empty_state(ui, Icon::MousePointerClick, "No event is selected", remedy);
        }
        let Some(inspection) = super::answer(ui, &document.inspection, "the event's state", commands) else { return };
        if document.inspection.is_pending() {
            ui.multiply_opacity(0.6);
        }
        widgets::padded(ui, |ui| show_title(ui, inspection, &mut self.page, document, commands));
        ui.add_space(-2.0 * ui.spacing().item_spacing.y);
        let page = self.choose_page(ui, inspection);
        egui::ScrollArea::vertical().id_salt(page).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let mut tree = Tree { toggled: &mut self.toggled, document, commands };
            if let Some(gl) = &inspection.gl {
                show_gl(ui, &mut tree, page, gl);
            }
            if page == Page::Overview && inspection.gl.is_some() {
                if inspection.kind != EventKind::Gl {
                    tree.fields(ui, &format!("Vulkan: {}", inspection.call), &inspection.arguments);
                }
                if inspection.gl.iter().flat_map(|gl| &gl.state).any(|section| section.name == "blocks") {
                    show_uniforms(ui, &mut tree, inspection);
                }
            } else if page == Page::Overview {
                tree.fields(ui, "Arguments", &inspection.arguments);
                show_uniforms(ui, &mut tree, inspection);
            }
            for section in inspection.state.iter().filter(|section| Page::of(section) == page) {
                let api = if inspection.gl.is_some() { "Vulkan: " } else { "" };
                tree.section(ui, &format!("{api}{}", words::title(&section.name)), &section.value);
            }
            if let Some(of) = document.selected_stack().filter(|_| page == Page::Stack) {
                super::stack::show(ui, of, document, commands);
            }
        });
    }

    /// The user's choice is kept through events that lack that page.
    fn choose_page(&mut self, ui: &mut Ui, inspection: &Inspection) -> Page {
        let has = |page: Page| {
            matches!(page, Page::Overview | Page::Stack)
                || inspection.state.iter().any(|section| Page::of(section) == page)
                || inspection.gl.iter().flat_map(|gl| &gl.state).any(|section| page.shows_gl(section))
        };
        let shown = if has(self.page) { self.page } else { Page::Overview };
        widgets::toolbar(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let is_narrow = ui.available_width() < ROOM_FOR_PAGES;
            ui.spacing_mut().button_padding.x = if is_narrow { 4.0 } else { 6.0 };
            ui.style_mut().override_text_style = is_narrow.then_some(egui::TextStyle::Small);
            for page in Page::ALL {
                let button = ui.add_enabled(has(page), egui::Button::selectable(page == shown, format!("{page:?}")));
                if button.on_hover_text(page.purpose()).on_disabled_hover_text("This call has no such state").clicked()
                {
                    self.page = page;
                }
            }
        });
        shown
    }
}

fn show_gl(ui: &mut Ui, tree: &mut Tree<'_>, page: Page, gl: &GlInspection) {
    if page == Page::Overview {
        let result = gl.call.result.clone().map(|result| Field::new("result", result));
        tree.fields(ui, "Arguments", &Vec::from_iter(gl.call.arguments.iter().cloned().chain(result)));
    }
    for section in gl.state.iter().filter(|section| page.shows_gl(section)) {
        tree.section(ui, &words::title(&section.name), &section.value);
    }
}

/// The contents of each bound buffer, without the details of its binding.
fn show_uniforms(ui: &mut Ui, tree: &mut Tree<'_>, inspection: &Inspection) {
    let descriptors = inspection.state.iter().find(|section| Page::of(section) == Page::Bindings);
    let Some(Value::Struct { fields, .. }) = descriptors.map(|section| &section.value) else { return };
    for (name, values) in fields.iter().filter_map(|field| Some((&field.name, field.value.get("values")?))) {
        tree.section(ui, &format!("Values of {name}"), values);
    }
}

fn show_call_site(ui: &mut Ui, page: &mut Page, document: &Document, commands: &Commands) {
    let Some(frame) = document.selected_stack().and_then(|of| document.stack(of)?.top()) else { return };
    ui.horizontal(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        ui.weak("Called from");
        let link = ui.link(super::stack::in_brief(frame));
        let link = link.on_hover_text("Show the call stack. A double click opens the line in your editor.");
        if link.double_clicked() {
            super::stack::open(frame, commands);
        } else if link.clicked() {
            *page = Page::Stack;
        }
    });
}

fn show_title(ui: &mut Ui, inspection: &Inspection, page: &mut Page, document: &Document, commands: &Commands) {
    ui.spacing_mut().interact_size.y = 16.0;
    ui.spacing_mut().item_spacing.y = 4.0;
    let gl = inspection.gl.as_ref().map(|gl| &gl.call);
    // A bind or a barrier that a GL call caused is shown as itself.
    let leading = gl.filter(|call| {
        inspection.kind == EventKind::Gl || inspection.kind.is_action() || call.work == Some(inspection.at.event)
    });
    ui.horizontal(|ui| {
        let (icon, tint) = super::look_of(leading.map_or(inspection.kind, |call| call.kind), colors(ui));
        ui.label(widgets::icon(icon).color(tint));
        ui.add(
            Label::new(widgets::bold(ui, leading.map_or(&inspection.call, |call| &call.name)))
                .truncate()
                .selectable(true),
        );
        ui.weak(format!("event {}", inspection.at.event));
        if let Some(timed) = document.costs.as_ref().and_then(|costs| costs.of_event(inspection.at.event)) {
            let (time, in_frame) = (timed.time, words::duration(timed.place.median_us));
            let spread =
                format!("{} to {} over the replays", words::duration(time.low_us), words::duration(time.high_us));
            widgets::right_aligned(ui, |ui| widgets::badge(ui, colors(ui).warning, &words::duration(time.median_us)))
                .on_hover_text(format!("Isolated GPU cost: {spread}\nIt adds {in_frame} to the frame"));
        }
    });
    if let Some(call) = gl.filter(|_| leading.is_none()) {
        ui.weak(format!("Made by Zink during {}", call.name));
    }
    if let Some(remark) = gl.and_then(|call| call.remark()) {
        let lead =
            if gl.is_some_and(|call| call.work.is_none() && call.reason.is_some()) { "No Vulkan work: " } else { "" };
        ui.add(Label::new(RichText::new(format!("{lead}{remark}")).color(colors(ui).warning)).wrap());
    }
    if !inspection.labels.is_empty() {
        ui.add(Label::new(RichText::new(inspection.labels.join("  ›  ")).weak()).truncate());
    }
    show_call_site(ui, page, document, commands);
    super::crash::show_progress(ui, inspection, document);
    super::validation::show_of_event(ui, inspection.at, document, commands);
    show_shaders(ui, inspection, document, commands);
    super::draw_actions::buttons(ui, inspection.at.event, document, commands);
}

fn show_shaders(ui: &mut Ui, inspection: &Inspection, document: &Document, commands: &Commands) {
    let has_program = inspection.gl.iter().flat_map(|gl| &gl.state).any(|section| section.name == "program");
    if has_program || inspection.shaders.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.x = 12.0;
        for shader in inspection.shaders.iter().take(MOST_SHADERS).filter_map(|&id| document.shader(id)) {
            let link = ui.link(format!("{} {}", words::short_stage(&shader.stage), words::shader(shader)));
            if link.on_hover_text(format!("{} shader: show its source", words::title(&shader.stage))).clicked() {
                commands.go(Navigation::Shader(shader.id));
            }
        }
        if inspection.shaders.len() > MOST_SHADERS {
            ui.weak(format!("and {} more, under Pipeline", inspection.shaders.len() - MOST_SHADERS));
        }
    });
}
