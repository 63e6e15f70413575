//! An errand on another machine, with a link and a thread of its own.

use super::background::Background;
use crate::remote::{Error, Host, Link, Watch};
use std::sync::{Arc, Mutex};

/// Dropping it cancels it.
pub struct LinkJob<T> {
    pub host: Host,
    result: Background<Result<T, Error>>,
    step: Arc<Mutex<(String, Option<f32>)>>,
}

impl<T: Send + Sync + 'static> LinkJob<T> {
    pub fn start(
        ctx: &egui::Context,
        host: &Host,
        errand: impl FnOnce(&mut Link, Watch) -> Result<T, Error> + Send + 'static,
    ) -> Self {
        let step = Arc::new(Mutex::new((format!("Connecting to {host}"), None)));
        let (shown, there) = (Arc::downgrade(&step), host.clone());
        let result = Background::start(ctx, move || {
            let mut watch = |doing: &str, fraction| {
                let Some(shown) = shown.upgrade() else { return false };
                shown.lock().map(|mut step| *step = (doing.into(), fraction)).is_ok()
            };
            errand(&mut Link::connect(&there, &mut watch)?, &mut watch)
        });
        Self { host: host.clone(), result, step }
    }

    pub fn result(&self) -> Option<&Result<T, Error>> {
        self.result.get()
    }

    /// What it is doing, and how far it has come if that is known.
    pub fn step(&self) -> (String, Option<f32>) {
        self.step.lock().map(|step| step.clone()).unwrap_or_default()
    }
}
