//! Writes a capture on a thread of its own, while copy-on-write keeps its keyframe true.

mod contents;
mod manifest;
mod pending;
mod rays;
mod reach;

pub use pending::{finish_at_exit, finish_first_at_exit, wait_for_saves};

use crate::device::Device;
use crate::intercept::guard;
use crate::record::Journal;
use crate::{link, os};
use framelight_link::FromProgram;
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] framelight_file::Error),
    #[error("the GPU failed while the frame was read back: {0}")]
    Gpu(#[from] ash::vk::Result),
    #[error("the GPU did not finish the frame's work; it may be hung, or waiting for something that never comes")]
    Stuck,
    #[error("recording ended, or the program destroyed its device, before the capture was written")]
    DeviceGone,
    #[error("the capture could not be encoded: {0}")]
    Encoding(#[from] postcard::Error),
}

/// Starts saving a journal that has at least one frame. `closing` is a keyframe from its end. Returns whether the
/// save began, in which case it releases the keyframes.
pub fn start(device: Arc<Device>, journal: Journal, closing: Option<u64>) -> bool {
    let frame = journal.frames.first().map_or(0, |first| first.number);
    let pending = pending::Pending::new(&device);
    let spawned = os::spawn("framelight-save", move || {
        let keyframes = [Some(journal.keyframe), closing];
        let (path, _claim) = unused_path(Path::new(&journal.settings.output), frame);
        let outcome = guard(|| manifest::write(&device, journal, closing, &path));
        guard(|| keyframes.into_iter().flatten().for_each(|serial| device.state.lock().release_keyframe(serial)));
        link::send(match outcome {
            Some(Ok(bytes)) => FromProgram::Saved { frame, path: path.into(), bytes },
            Some(Err(error)) => FromProgram::Failed { frame, message: error.to_string() },
            None => FromProgram::Failed { frame, message: "Framelight had a fault of its own while saving".into() },
        });
        link::finish_sending();
        drop(pending);
    });
    if let Err(error) = &spawned {
        link::send(FromProgram::Failed { frame, message: format!("no thread could be started to save it: {error}") });
    }
    spawned.is_ok()
}

/// `NAME-fN.flcap` beside `output`, with a further number if that is taken.
fn unused_path(output: &Path, frame: u64) -> (PathBuf, Option<os::Claim>) {
    static CHOSEN: os::PerProcess<Mutex<Vec<PathBuf>>> = os::PerProcess::new();
    let mut chosen = CHOSEN.get().lock();
    let candidate = |attempt: u32| {
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(if attempt == 1 { format!("-f{frame}.flcap") } else { format!("-f{frame}-{attempt}.flcap") });
        output.with_file_name(name)
    };
    let mut claimed = (1..).map(candidate).filter_map(|path| Some((path.clone(), Some(os::Claim::new(&path)?))));
    let (path, claim) = claimed.find(|(path, _)| !path.exists() && !chosen.contains(path)).unwrap_or_default();
    chosen.push(path.clone());
    (path, claim)
}
