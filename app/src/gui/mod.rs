//! The window. Panels read the open [`document::Document`] and send [`command::Command`]s, which [`App`] carries
//! out; nothing here waits for a program or a worker.

mod accessibility;
mod actions;
mod amount_field;
mod app;
mod background;
mod clicks;
mod code_view;
mod command;
mod copy;
mod dialog;
mod dock;
mod document;
mod editor;
mod highlight;
mod library;
mod link_job;
mod memo;
mod notices;
mod os;
mod palette;
mod panels;
mod picker;
mod profiles;
mod ron_file;
mod row_scroll;
mod run;
mod settings;
mod theme;
mod tour;
mod widgets;
mod words;

pub use app::App;

use crate::remote::Ssh;
use anyhow::{Context as _, anyhow};
use framelight_launch::folders;
use std::path::PathBuf;

const EXTENSION: &str = "flcap";

/// Where the GUI finds and keeps things.
#[derive(Clone, Debug)]
pub struct Options {
    /// The `framelight` binary, which serves as worker and as demo.
    pub executable: PathBuf,
    pub settings_folder: PathBuf,
    pub captures_folder: PathBuf,
    /// Whether to take programs that were started with `framelight env`.
    pub listen: bool,
    pub ssh: Ssh,
}

/// Shows the window until it is closed. The host replays the file, and goes into the launch form.
pub fn run(file: Option<PathBuf>, host: Option<String>) -> anyhow::Result<()> {
    let options = Options {
        executable: std::env::current_exe().context("cannot find Framelight's own executable")?,
        settings_folder: folders::config(),
        captures_folder: folders::captures(),
        listen: true,
        ssh: Ssh::from_environment(false),
    };
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("framelight")
        .with_title("Framelight")
        .with_icon(icon()?)
        .with_inner_size([1500.0, 900.0])
        .with_min_inner_size([860.0, 520.0]);
    let mut graphics = eframe::egui_wgpu::WgpuSetupCreateNew::without_display_handle();
    graphics.instance_descriptor.flags = wgpu::InstanceFlags::empty();
    let mut native = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    native.wgpu_options.wgpu_setup = graphics.into();
    let create = move |creation: &eframe::CreationContext<'_>| {
        creation.wgpu_render_state.iter().for_each(panels::mesh::install);
        let mut app = App::new(&creation.egui_ctx, options);
        match host {
            Some(host) => app.start_on(host, file),
            None => file.into_iter().for_each(|file| app.open(file)),
        }
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    eframe::run_native("Framelight", native, Box::new(create)).map_err(|error| {
        anyhow!(
            "cannot open a window: {error}\nThe GUI needs a display (DISPLAY or WAYLAND_DISPLAY) and a Vulkan driver, \
             such as mesa-vulkan-drivers. `framelight doctor` says what is in the way, and `framelight --help` lists \
             the commands that need no display."
        )
    })
}

fn icon() -> anyhow::Result<egui::IconData> {
    Ok(eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/framelight.png"))?)
}
