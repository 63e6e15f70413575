//! A small program to practise on, with one wrongly drawn object and one slow frame.

mod mesh;
mod pipelines;
mod renderer;
mod scene;

pub use scene::SLOW_FRAME;

use anyhow::Context as _;
use renderer::Renderer;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

/// The window's size in pixels, until the user changes it.
pub const SIZE: [u32; 2] = [800, 450];
const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);

/// Shows the scene until its window is closed, or for `frames` frames.
pub fn run(frames: Option<u64>) -> anyhow::Result<()> {
    let event_loop = EventLoop::new().context("the demo needs a display: set DISPLAY or WAYLAND_DISPLAY")?;
    let mut demo = Demo { frames, frame: 0, shown: None, outcome: Ok(()) };
    event_loop.run_app(&mut demo)?;
    demo.outcome
}

struct Demo {
    frames: Option<u64>,
    frame: u64,
    shown: Option<(Arc<Window>, Renderer)>,
    outcome: anyhow::Result<()>,
}

impl Demo {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> anyhow::Result<()> {
        let attributes =
            Window::default_attributes().with_title("Framelight demo").with_inner_size(PhysicalSize::<u32>::from(SIZE));
        let window = Arc::new(event_loop.create_window(attributes).context("the demo could not open its window")?);
        let renderer = Renderer::new(window.clone())?;
        window.request_redraw();
        self.shown = Some((window, renderer));
        Ok(())
    }

    fn redraw(&mut self, event_loop: &ActiveEventLoop) -> anyhow::Result<()> {
        let Some((window, renderer)) = &mut self.shown else { return Ok(()) };
        event_loop.set_control_flow(ControlFlow::WaitUntil(Instant::now() + FRAME_INTERVAL));
        if self.frames.is_some_and(|frames| self.frame >= frames) {
            event_loop.exit();
        } else if renderer.draw(self.frame, window.inner_size().into())? {
            self.frame += 1;
        }
        Ok(())
    }

    fn stop_on_error(&mut self, event_loop: &ActiveEventLoop, outcome: anyhow::Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Demo {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let outcome = self.open(event_loop);
        self.stop_on_error(event_loop, outcome);
    }

    fn new_events(&mut self, _: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some((window, _))) = (cause, &self.shown) {
            window.request_redraw();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::RedrawRequested => {
                let outcome = self.redraw(event_loop);
                self.stop_on_error(event_loop, outcome);
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go while the display connection is still open.
        self.shown = None;
    }
}
