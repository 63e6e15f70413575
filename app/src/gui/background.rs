//! Work that blocks, done on a thread while the window stays live.

use std::sync::{Arc, OnceLock};

/// Dropping it lets the work finish unheard.
pub struct Background<T>(Arc<OnceLock<T>>);

impl<T: Send + Sync + 'static> Background<T> {
    pub fn start(ctx: &egui::Context, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (result, ctx) = (Arc::new(OnceLock::new()), ctx.clone());
        let shared = result.clone();
        std::thread::spawn(move || {
            shared.get_or_init(work);
            ctx.request_repaint();
        });
        Self(result)
    }

    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }
}
