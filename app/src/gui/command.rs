//! What panels ask the app to do.

use super::dialog::Dialog;
use super::dock::Pane;
use super::document::{Explained, Export, Field, Navigation};
use super::notices::Level;
use super::picker::Purpose;
use framelight_launch::Profile;
use framelight_protocol::{BookmarkChange, BookmarkPlace, EventRef, Line, OverlayKind, ShaderId};
use std::cell::RefCell;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Launch,
    Capture,
}

/// A program that the GUI launched, or one that came through `framelight env`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Which {
    Launched,
    External,
}

pub enum Command {
    All(Vec<Command>),
    Navigate(Navigation),
    Show(Page),
    Reveal(Pane),
    ResetLayout,
    /// Or brings the others back.
    Maximise(Pane),
    /// With the start of a query.
    ShowPalette(&'static str),
    ShowKeys,
    StartTour,
    /// Brings a text field forward, and gives it the keyboard.
    Focus(Field),
    Scale(fn(&egui::Context)),
    /// Once the notes are saved.
    Quit,
    QuitLosingNotes,
    SetTheme(egui::ThemePreference),
    SetSourceFolders(Vec<String>),
    SetStackSettings {
        source_folders: Vec<String>,
        symbol_folders: Vec<String>,
        editor: String,
    },
    OpenInEditor {
        path: PathBuf,
        line: u32,
    },
    SaveNames,
    Ask(Dialog),
    Browse(Purpose),
    Notify(Level, String),

    Open(PathBuf),
    /// Has another machine replay it.
    OpenOn {
        path: PathBuf,
        host: String,
    },
    ListCapturesOn(String),
    CopyHere(PathBuf),
    CopyTo {
        path: PathBuf,
        host: String,
    },
    CancelCopy(PathBuf),
    Reconnect,
    OpenAt(PathBuf, EventRef),
    Explain(Explained),
    ShowOverlay(Option<OverlayKind>),
    /// Sets a breakpoint, and runs the shader up to it.
    DebugLine(ShaderId, Line),
    ToggleBookmark(BookmarkPlace),
    ChangeBookmarks(BookmarkChange),
    /// After a failure.
    SaveBookmarks,
    /// Lets the capture that is being opened be replayed.
    Trust,
    CancelOpening,
    Close,
    Compare(super::document::Choice),
    /// Compares with another file, after asking unless it is trusted already or hereby.
    CompareWith {
        path: PathBuf,
        is_trusted: bool,
    },
    Edit(super::document::Change),
    /// Brings the Edit panel forward, on the selected shader or draw.
    ShowEditor(super::document::Subject),
    /// Asks again what failed, and times the frame again.
    Replay,
    Rename {
        path: PathBuf,
        name: String,
    },
    /// Brings its panel forward, which asks where to write.
    StartExport(Export),
    StartTraceExport,
    Export {
        path: PathBuf,
        text: String,
    },
    ExportMesh {
        path: String,
        mesh: std::sync::Arc<framelight_protocol::Mesh>,
        position: Option<usize>,
    },
    Delete(PathBuf),
    Forget(PathBuf),

    /// Stops the launched program first, if it still runs.
    Launch {
        profile: Profile,
        with_layer: bool,
    },
    TryDemo,
    Capture(Which),
    SetOptions(Which, framelight_launch::CaptureOptions),
    Stop,
    SaveProfile(String),
    DeleteProfile(String),

    About,
    /// Of a run, with no names.
    CopyReport(Which),
    ListProgramGpus,
    ListReplayGpus,
    ReplayOn(Option<String>),
}

impl Command {
    /// Brings Explain forward, on this frame.
    pub fn explain(frame: u64) -> Self {
        Self::All(vec![Self::Explain(Explained::frame(frame)), Self::Reveal(Pane::Explain)])
    }
}

#[derive(Default)]
pub struct Commands(RefCell<Vec<Command>>);

impl Commands {
    pub fn send(&self, command: Command) {
        self.0.borrow_mut().push(command);
    }

    pub fn go(&self, navigation: Navigation) {
        self.send(Command::Navigate(navigation));
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn take(&self) -> Vec<Command> {
        self.0.take()
    }
}
