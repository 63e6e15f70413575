//! Writes a capture on a thread of its own, while copy-on-write keeps its keyframe true.

mod contents;
mod gl;
mod journal;
mod keyframe;
mod pending;
mod rays;
mod reach;
mod saver;
mod summary;
mod turn;
mod witnesses;

pub use pending::{Progress, finish_at_exit, finish_first_at_exit, progress, wait_for_saves};
pub use summary::summary_of;
pub use turn::{Turn, WritingWatch};

use crate::device::Device;
use crate::intercept::guard;
use crate::record::Excerpt;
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

/// Starts saving the capture that the launcher knows by this frame. Returns whether the save began, in which case it
/// releases the keyframes.
pub fn start(device: Arc<Device>, excerpt: Excerpt, frame: u64, turn: Turn) -> bool {
    let pending = pending::Pending::new(&device, turn);
    let spawned = os::spawn("framelight-save", move || {
        let writing = pending.wait();
        let message = writing.as_ref().map_or(FromProgram::Withdrawn { frame }, |_| write(&device, &excerpt, frame));
        guard(|| {
            let mut state = device.state.lock();
            excerpt.keyframes().into_iter().for_each(|keyframe| state.release_keyframe(keyframe));
        });
        // Its copies are the device's, which may go once the save has ended.
        let file = excerpt.file.clone();
        drop((excerpt, writing));
        let path = if let FromProgram::Saved { path, .. } = &message { Some(path.into()) } else { None };
        link::send(message);
        file.settle(path);
        link::finish_sending();
        drop(pending);
    });
    if let Err(error) = &spawned {
        link::send(FromProgram::Failed { frame, message: format!("no thread could be started to save it: {error}") });
    }
    spawned.is_ok()
}

fn write(device: &Device, excerpt: &Excerpt, frame: u64) -> FromProgram {
    let (path, _claim) = unused_path(Path::new(&excerpt.settings.output), frame);
    match guard(|| saver::write(device, excerpt, &path)) {
        Some(Ok(bytes)) => {
            pending::note_saved(frame);
            FromProgram::Saved { frame, path: path.into(), bytes }
        }
        Some(Err(error)) => FromProgram::Failed { frame, message: error.to_string() },
        None => FromProgram::Failed { frame, message: "Framelight had a fault of its own while saving".into() },
    }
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
