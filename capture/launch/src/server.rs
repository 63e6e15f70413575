//! Accepts the connections of layers and passes their messages to the supervisor.

use crate::os::{self, Stream};
use crate::supervisor::Input;
use crate::{Error, folders};
use framelight_link::{FromProgram, Peer};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;
use std::{fs, io, thread};

/// A process that is stopped in a debugger must not hold up the session.
const WRITE_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) fn well_known_socket() -> PathBuf {
    folders::runtime().join("listen.sock")
}

/// Listens until it is dropped.
pub(crate) struct Server {
    path: PathBuf,
    closing: Arc<AtomicBool>,
}

impl Server {
    pub fn start(path: PathBuf, inputs: Sender<Input>) -> Result<Self, Error> {
        let listener = os::listen_privately(&path).map_err(|cause| match cause.kind() {
            io::ErrorKind::AddrInUse => Error::AlreadyListening,
            _ => Error::Listen { path: path.clone(), cause },
        })?;
        let closing = Arc::new(AtomicBool::new(false));
        let server = Self { path, closing: closing.clone() };
        thread::spawn(move || {
            for (peer, stream) in (0..).zip(listener.incoming()) {
                if closing.load(Ordering::Acquire) {
                    return;
                }
                if stream.and_then(|stream| serve(peer, stream, inputs.clone())).is_err() {
                    // Out of descriptors, most likely, which trying again at once will not mend.
                    thread::sleep(Duration::from_millis(50));
                }
            }
        });
        Ok(server)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.closing.store(true, Ordering::Release);
        // Wakes the accepting thread.
        _ = Stream::connect(&self.path);
        _ = fs::remove_file(&self.path);
    }
}

fn serve(peer: u64, stream: Stream, inputs: Sender<Input>) -> io::Result<()> {
    let Peer { pid, is_own_user } = Peer::of(&stream)?;
    if !is_own_user {
        _ = inputs.send(Input::Stranger);
        return Ok(());
    }
    stream.set_write_timeout(Some(WRITE_TIMEOUT))?;
    let mut reader = io::BufReader::new(os::Receiver::new(stream.try_clone()?));
    _ = inputs.send(Input::Connected { peer, pid, stream });
    thread::spawn(move || {
        let error = loop {
            match framelight_link::receive(&mut reader) {
                Ok(message) => {
                    let has_descriptor = matches!(message, FromProgram::Threads | FromProgram::Board);
                    let descriptor = has_descriptor.then(|| reader.get_mut().take_descriptor()).flatten();
                    _ = inputs.send(Input::Message(peer, message, descriptor));
                }
                Err(error) => break error,
            }
        };
        _ = inputs.send(Input::Disconnected { peer, garbled: error.kind() == io::ErrorKind::InvalidData });
    });
    Ok(())
}
