//! Watches X11 windows for the capture key.
//!
//! Raw XInput 2 events on the root window come as a copy, even under a grab, so the program's input is untouched.

use crate::supervisor::PeerId;
use crate::{Key, KeyState};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::error::Error;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread;
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, InputFocus, KeyButMask, Window};
use x11rb::rust_connection::RustConnection;

/// How soon the thread notices that it is no longer wanted.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// Watches one display until it is dropped.
pub struct KeyWatcher {
    windows: Sender<(Window, PeerId)>,
}

impl KeyWatcher {
    pub fn start(
        display: Option<String>,
        key: Key,
        on_state: impl Fn(KeyState) + Send + 'static,
        on_press: impl Fn(PeerId) + Send + 'static,
    ) -> Self {
        let (windows, new_windows) = mpsc::channel();
        thread::spawn(move || match Keyboard::open(display.as_deref()) {
            Ok(keyboard) => {
                on_state(KeyState::Watching(key.clone()));
                // This fails only when the display closes, and then there is no window left to watch.
                _ = keyboard.watch(&key, &new_windows, on_press);
            }
            Err(error) => on_state(KeyState::Unavailable(format!("{key} cannot be watched on this display: {error}"))),
        });
        Self { windows }
    }

    pub fn watch(&self, window: Window, owner: PeerId) {
        _ = self.windows.send((window, owner));
    }
}

struct Keyboard {
    connection: RustConnection,
    root: Window,
}

impl Keyboard {
    fn open(display: Option<&str>) -> Result<Self, Box<dyn Error>> {
        let (connection, screen) = RustConnection::connect(display)?;
        let root = connection.setup().roots.get(screen).ok_or("it has no such screen")?.root;
        connection.xinput_xi_query_version(2, 2)?.reply()?;
        let mask = xinput::EventMask {
            deviceid: xinput::Device::ALL_MASTER.into(),
            mask: vec![xinput::XIEventMask::RAW_KEY_PRESS],
        };
        connection.xinput_xi_select_events(root, &[mask])?.check()?;
        Ok(Self { connection, root })
    }

    fn watch(
        &self,
        key: &Key,
        new_windows: &Receiver<(Window, PeerId)>,
        on_press: impl Fn(PeerId),
    ) -> Result<(), Box<dyn Error>> {
        let mut windows = Vec::new();
        loop {
            match new_windows.try_recv() {
                Ok(window) => {
                    // The server gives a closed window's id to a later client.
                    windows.retain(|&(id, _)| id != window.0);
                    windows.push(window);
                    continue;
                }
                Err(TryRecvError::Disconnected) => return Ok(()),
                Err(TryRecvError::Empty) => {}
            }
            match self.connection.poll_for_event()? {
                Some(Event::XinputRawKeyPress(press)) if !press.flags.contains(xinput::KeyEventFlags::KEY_REPEAT) => {
                    if self.is_key(key, press.detail).unwrap_or(false) {
                        self.focused_owner(&windows).into_iter().for_each(&on_press);
                    }
                }
                Some(_) => {}
                None => _ = poll(&mut [PollFd::new(self.connection.stream(), PollFlags::IN)], Some(&PATIENCE)),
            }
        }
    }

    fn is_key(&self, key: &Key, keycode: u32) -> Result<bool, ReplyError> {
        let Ok(keycode) = u8::try_from(keycode) else { return Ok(false) };
        if !self.connection.get_keyboard_mapping(keycode, 1)?.reply()?.keysyms.contains(&key.keysym) {
            return Ok(false);
        }
        // Other modifiers may be held, as a player runs with Shift.
        let held = self.connection.query_pointer(self.root)?.reply()?.mask;
        let wanted = [(key.ctrl, KeyButMask::CONTROL), (key.shift, KeyButMask::SHIFT), (key.alt, KeyButMask::MOD1)];
        Ok(wanted.into_iter().all(|(needed, modifier)| !needed || held.contains(modifier)))
    }

    fn focused_owner(&self, windows: &[(Window, PeerId)]) -> Option<PeerId> {
        let focus = self.connection.get_input_focus().ok()?.reply().ok()?.focus;
        // With no window manager, keys go to the window under the pointer.
        let focused = if focus == u32::from(InputFocus::POINTER_ROOT) || focus == self.root {
            self.connection.query_pointer(self.root).ok()?.reply().ok()?.child
        } else {
            self.top_level(focus)?
        };
        windows.iter().rfind(|(window, _)| self.top_level(*window) == Some(focused)).map(|&(_, owner)| owner)
    }

    /// The ancestor that is a child of the root. None for a window that has closed.
    fn top_level(&self, mut window: Window) -> Option<Window> {
        loop {
            let tree = self.connection.query_tree(window).ok()?.reply().ok()?;
            if tree.parent == tree.root || tree.parent == x11rb::NONE {
                return Some(window);
            }
            window = tree.parent;
        }
    }
}
