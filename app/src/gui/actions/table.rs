//! The actions, in the order of the menus.

use super::{Action, Section, Situation};
use crate::gui::command::{Command, Page};
use crate::gui::dialog::Dialog;
use crate::gui::dock::Pane;
use crate::gui::document::{Change, Export, Field, Mark, Navigation, Subject};
use crate::gui::panels::draw_actions;
use crate::gui::picker::Purpose;
use crate::gui::widgets::Icon;
use crate::gui::words;
use crate::remote::Address;
use egui::{Key, KeyboardShortcut, Modifiers, ThemePreference, gui_zoom};
use framelight_protocol::{EventKind, FrameEdit};

pub static ACTIONS: &[Action] = &[
    Action {
        section: Section::Open,
        icon: Icon::FolderOpen,
        title: "Open a capture…",
        purpose: "Choose a .flcap file; dropping one on the window works too",
        keys: &[ctrl(Key::O)],
        command: |_| Some(Command::Browse(Purpose::Capture)),
    },
    Action {
        section: Section::Open,
        icon: Icon::Server,
        title: "Open on another machine…",
        purpose: "Replay a remote file where it is, through ssh",
        keys: &[],
        command: |_| Some(Command::Ask(Dialog::OpenAddress(String::new()))),
    },
    Action {
        section: Section::Open,
        icon: Icon::Pencil,
        title: "Rename the capture…",
        purpose: "Give the open file another name in its folder",
        keys: &[],
        command: rename,
    },
    Action {
        section: Section::Open,
        icon: Icon::X,
        title: "Close the capture",
        purpose: "End its replay, and go to the launch page",
        keys: &[ctrl(Key::W)],
        command: |now| now.document.map(|_| Command::Close),
    },
    Action {
        section: Section::Export,
        icon: Icon::Download,
        title: "Export the image…",
        purpose: "Save the one in view as PNG, EXR, DDS or raw bytes",
        keys: &[],
        command: |now| now.replayed()?.selection.image.as_ref().map(|_| Command::StartExport(Export::Image)),
    },
    Action {
        section: Section::Export,
        icon: Icon::Download,
        title: "Export the mesh…",
        purpose: "Save the selected draw's vertices as OBJ or CSV",
        keys: &[],
        command: |now| selected_draw(now).map(|_| Command::StartExport(Export::Mesh)),
    },
    Action {
        section: Section::Export,
        icon: Icon::Download,
        title: "Export the buffer…",
        purpose: "Save the one in the Buffer panel as CSV or raw bytes",
        keys: &[],
        command: |now| now.shown().map(|_| Command::StartExport(Export::Buffer)),
    },
    Action {
        section: Section::Export,
        icon: Icon::Download,
        title: "Export the costs…",
        purpose: "Save each event's GPU time and counters as CSV",
        keys: &[],
        command: |now| now.replayed().map(|_| Command::StartExport(Export::Costs)),
    },
    Action {
        section: Section::Export,
        icon: Icon::Download,
        title: "Export a trace…",
        purpose: "Save the timeline as JSON, for Perfetto",
        keys: &[],
        command: |now| now.shown()?.as_ran.current().map(|_| Command::StartTraceExport),
    },
    Action {
        section: Section::Program,
        icon: Icon::Rocket,
        title: "Launch page",
        purpose: "Set up a program to run, and list the captures",
        keys: &[ctrl(Key::L)],
        command: |_| Some(Command::Show(Page::Launch)),
    },
    Action {
        section: Section::Program,
        icon: Icon::Play,
        title: "Launch the last program again",
        purpose: "Run it with the options that it had",
        keys: &[],
        command: launch_again,
    },
    Action {
        section: Section::Program,
        icon: Icon::Camera,
        title: "Capture a frame now",
        purpose: "As the capture key does in the running program's window",
        keys: &[],
        command: |now| now.capturable.map(Command::Capture),
    },
    Action {
        section: Section::Program,
        icon: Icon::Square,
        title: "Stop the program",
        purpose: "End the one that was launched here",
        keys: &[],
        command: |now| now.is_launched.then_some(Command::Stop),
    },
    Action {
        section: Section::Quit,
        icon: Icon::LogOut,
        title: "Quit",
        purpose: "Save the notes, and exit",
        keys: &[ctrl(Key::Q)],
        command: |_| Some(Command::Quit),
    },
    Action {
        section: Section::Layout,
        icon: Icon::Search,
        title: "Search everything…",
        purpose: "The command palette: actions, panels, bookmarks, labels, resources and shaders",
        keys: &[ctrl(Key::K), ctrl_shift(Key::P)],
        command: |_| Some(Command::ShowPalette("")),
    },
    Action {
        section: Section::Layout,
        icon: Icon::LayoutGrid,
        title: "Reset the layout",
        purpose: "Put every panel back in its default place",
        keys: &[],
        command: |_| Some(Command::ResetLayout),
    },
    Action {
        section: Section::Layout,
        icon: Icon::Maximize2,
        title: "Maximise the image, or show all panels",
        purpose: "Ctrl+M does so for the panel under the pointer",
        keys: &[],
        command: |now| now.shown().map(|_| Command::Maximise(Pane::Image)),
    },
    Action {
        section: Section::Look,
        icon: Icon::ZoomIn,
        title: "Larger text",
        purpose: "Zoom in, to scale the whole window's contents",
        keys: &[ctrl(Key::Plus), ctrl(Key::Equals)],
        command: |_| Some(Command::Scale(gui_zoom::zoom_in)),
    },
    Action {
        section: Section::Look,
        icon: Icon::ZoomOut,
        title: "Smaller text",
        purpose: "Zoom out, to fit more into the window",
        keys: &[ctrl(Key::Minus)],
        command: |_| Some(Command::Scale(gui_zoom::zoom_out)),
    },
    Action {
        section: Section::Look,
        icon: Icon::Type,
        title: "Text of the usual size",
        purpose: "Undo the zoom of the window's contents",
        keys: &[ctrl(Key::Num0)],
        command: |_| Some(Command::Scale(|ctx| ctx.set_zoom_factor(1.0))),
    },
    Action {
        section: Section::Look,
        icon: Icon::Moon,
        title: "Dark theme",
        purpose: "Light text on dark colours",
        keys: &[],
        command: |now| theme(now, ThemePreference::Dark),
    },
    Action {
        section: Section::Look,
        icon: Icon::Sun,
        title: "Light theme",
        purpose: "Dark text on light colours",
        keys: &[],
        command: |now| theme(now, ThemePreference::Light),
    },
    Action {
        section: Section::Look,
        icon: Icon::Monitor,
        title: "The desktop's theme",
        purpose: "Dark or light, as the system is set",
        keys: &[],
        command: |now| theme(now, ThemePreference::System),
    },
    Action {
        section: Section::Go,
        icon: Icon::ArrowLeft,
        title: "Back",
        purpose: "Return to the last event, image and pixel",
        keys: &[KeyboardShortcut::new(Modifiers::ALT, Key::ArrowLeft)],
        command: |now| go(now.shown()?.trail.back.last().map(|_| Navigation::Back)),
    },
    Action {
        section: Section::Go,
        icon: Icon::ArrowRight,
        title: "Forward",
        purpose: "Undo a step back",
        keys: &[KeyboardShortcut::new(Modifiers::ALT, Key::ArrowRight)],
        command: |now| go(now.shown()?.trail.forward.last().map(|_| Navigation::Forward)),
    },
    Action {
        section: Section::Go,
        icon: Icon::Hash,
        title: "Go to event…",
        purpose: "Jump to an event of this frame by its number",
        keys: &[ctrl(Key::G)],
        command: |now| now.document.map(|_| Command::ShowPalette("event ")),
    },
    Action {
        section: Section::Go,
        icon: Icon::ListFilter,
        title: "Filter the events",
        purpose: "Find draws by call, label, pass or number",
        keys: &[ctrl(Key::F)],
        command: |now| now.shown().map(|_| Command::Focus(Field::EventFilter)),
    },
    Action {
        section: Section::Go,
        icon: Icon::ChevronLeft,
        title: "Previous frame",
        purpose: "The event, the image, the pixel and the zoom stay",
        keys: &[plain(Key::Comma)],
        command: |now| step_frame(now, -1),
    },
    Action {
        section: Section::Go,
        icon: Icon::ChevronRight,
        title: "Next frame",
        purpose: "The event, the image, the pixel and the zoom stay",
        keys: &[plain(Key::Period)],
        command: |now| step_frame(now, 1),
    },
    Action {
        section: Section::Go,
        icon: Icon::Timer,
        title: "Go to the dearest draw",
        purpose: "The slowest event of this frame, by its GPU time in the replay",
        keys: &[],
        command: |now| go(now.shown()?.costs.as_ref()?.dearest.as_ref().map(|it| Navigation::Event(it.event))),
    },
    Action {
        section: Section::Bookmarks,
        icon: Icon::Bookmark,
        title: "Add or remove a bookmark",
        purpose: "Mark the selected event and pixel; it is saved inside the capture",
        keys: &[ctrl(Key::B)],
        command: |now| now.shown()?.place_in_view().map(Command::ToggleBookmark),
    },
    Action {
        section: Section::Bookmarks,
        icon: Icon::MessageSquareText,
        title: "Write a note here",
        purpose: "Bookmark the selected event and pixel, with a comment",
        keys: &[ctrl_shift(Key::B)],
        command: |now| now.shown().map(|_| Command::Focus(Field::BookmarkNote)),
    },
    Action {
        section: Section::Bookmarks,
        icon: Icon::NotebookPen,
        title: "Write a note on the capture",
        purpose: "Whoever opens the file sees this comment first",
        keys: &[],
        command: |now| now.document.map(|_| Command::Focus(Field::CaptureNote)),
    },
    Action {
        section: Section::Bookmarks,
        icon: Icon::ArrowDown,
        title: "Next bookmark",
        purpose: "In any frame; after the last comes the first",
        keys: &[plain(Key::F2)],
        command: |now| go(now.shown()?.neighbouring_bookmark(true).map(Navigation::Bookmark)),
    },
    Action {
        section: Section::Bookmarks,
        icon: Icon::ArrowUp,
        title: "Previous bookmark",
        purpose: "In any frame; before the first comes the last",
        keys: &[KeyboardShortcut::new(Modifiers::SHIFT, Key::F2)],
        command: |now| go(now.shown()?.neighbouring_bookmark(false).map(Navigation::Bookmark)),
    },
    Action {
        section: Section::Frame,
        icon: Icon::Activity,
        title: "Explain this frame",
        purpose: "Why it was slow: the causes of a hitch, largest first",
        keys: &[],
        command: |now| now.replayed().map(|it| Command::explain(it.selection.frame)),
    },
    Action {
        section: Section::Frame,
        icon: Icon::EyeOff,
        title: "Why is this draw invisible?",
        purpose: "Where a missing object was lost: culled, clipped or rejected by a test",
        keys: &[],
        command: |now| selected_draw(now).map(|_| Command::Reveal(Pane::Visibility)),
    },
    Action {
        section: Section::Frame,
        icon: Icon::Bug,
        title: "Debug this pixel",
        purpose: "Step through the shader that wrote the picked pixel",
        keys: &[],
        command: |now| go(now.replayed()?.debug_last_write()),
    },
    Action {
        section: Section::Frame,
        icon: Icon::Pencil,
        title: "Edit this shader",
        purpose: "Change the selected shader's source, and replay the frame with it",
        keys: &[],
        command: |now| now.replayed()?.selection.shader.map(|_| Command::ShowEditor(Subject::Shader)),
    },
    Action {
        section: Section::Frame,
        icon: Icon::SlidersHorizontal,
        title: "Edit this draw",
        purpose: "Change its state and uniforms, and replay the frame with them",
        keys: &[],
        command: |now| selected_work(now).map(|_| Command::ShowEditor(Subject::Draw)),
    },
    Action {
        section: Section::Frame,
        icon: Icon::Power,
        title: "Switch this draw off or on",
        purpose: "Skip it, to see the frame without it",
        keys: &[],
        command: switch_draw,
    },
    Action {
        section: Section::Frame,
        icon: Icon::Undo2,
        title: "Revert all edits",
        purpose: "Show the frame as it was captured",
        keys: &[],
        command: |now| now.shown()?.editing.applied.first().map(|_| Command::Edit(Change::RevertAll)),
    },
    Action {
        section: Section::Frame,
        icon: Icon::Flag,
        title: "Mark this draw to compare",
        purpose: "Then select another, to see how its state differs",
        keys: &[],
        command: |now| go(selected_work(now).map(|mark| Navigation::Mark(Some(mark)))),
    },
    Action {
        section: Section::Frame,
        icon: Icon::Pin,
        title: "Pin or unpin the image",
        purpose: "A pinned image stays while other events are selected",
        keys: &[],
        command: |now| go(now.replayed().map(|it| Navigation::Pin(!it.is_pinned))),
    },
    Action {
        section: Section::Frame,
        icon: Icon::RotateCw,
        title: "Measure again",
        purpose: "Time the frame's draws anew, and retry whatever failed",
        keys: &[],
        command: |now| now.replayed().map(|_| Command::Replay),
    },
    Action {
        section: Section::Help,
        icon: Icon::Compass,
        title: "Take the tour",
        purpose: "A tutorial on the demo: find its wrong object and its slow frame",
        keys: &[],
        command: |_| Some(Command::StartTour),
    },
    Action {
        section: Section::Help,
        icon: Icon::Sparkles,
        title: "Try the demo",
        purpose: "Capture a small scene and open it, with no guide",
        keys: &[],
        command: |_| Some(Command::TryDemo),
    },
    Action {
        section: Section::Help,
        icon: Icon::Keyboard,
        title: "Keyboard shortcuts",
        purpose: "List all keys",
        keys: &[plain(Key::F1)],
        command: |_| Some(Command::ShowKeys),
    },
    Action {
        section: Section::Help,
        icon: Icon::Stethoscope,
        title: "About, and check this machine…",
        purpose: "The version, and the doctor's report on GPUs, drivers and layers",
        keys: &[],
        command: |_| Some(Command::About),
    },
];

const fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

const fn ctrl(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

const fn ctrl_shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key)
}

fn go(navigation: Option<Navigation>) -> Option<Command> {
    navigation.map(Command::Navigate)
}

fn rename(now: &Situation) -> Option<Command> {
    let path = now.document.map(|it| &it.path).filter(|path| Address::parse(path).is_none())?;
    Some(Command::Ask(Dialog::Rename { path: path.clone(), name: words::stem(path) }))
}

fn launch_again(now: &Situation) -> Option<Command> {
    let profile = &now.settings.last_launch;
    (!profile.program.is_empty()).then(|| Command::Launch { profile: profile.clone(), with_layer: true })
}

fn theme(now: &Situation, theme: ThemePreference) -> Option<Command> {
    (now.settings.theme != theme).then_some(Command::SetTheme(theme))
}

fn step_frame(now: &Situation, step: isize) -> Option<Command> {
    let document = now.shown()?;
    let frames = &document.info.summary.frames;
    let current = frames.iter().position(|frame| frame.number == document.selection.frame)?;
    go(frames.get(current.checked_add_signed(step)?).map(|frame| Navigation::Frame(frame.number)))
}

/// The selected draw or dispatch.
fn selected_work(now: &Situation) -> Option<Mark> {
    now.replayed().and_then(|document| draw_actions::mark_of(document, document.selection.event?))
}

fn selected_draw(now: &Situation) -> Option<Mark> {
    selected_work(now).filter(|it| it.kind == EventKind::Draw)
}

fn switch_draw(now: &Situation) -> Option<Command> {
    let edit = FrameEdit::Skip { at: selected_work(now)?.at };
    let is_off = now.document?.editing.like(&edit).is_some();
    Some(Command::Edit(if is_off { Change::Revert(edit) } else { Change::Make(edit) }))
}
