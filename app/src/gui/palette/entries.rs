//! What the palette can find, and what choosing each does.

use crate::gui::actions::{ACTIONS, Action, Situation};
use crate::gui::command::Command;
use crate::gui::dock::Pane;
use crate::gui::document::{Document, Navigation};
use crate::gui::panels::{bookmarks, image};
use crate::gui::widgets::Icon;
use crate::gui::words;
use framelight_protocol::{BookmarkPlace, Events, Group, GroupKind, Link, OverlayKind, ShaderId, milliseconds};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone)]
pub struct Entry {
    pub kind: &'static str,
    pub icon: Icon,
    pub title: String,
    pub detail: String,
    pub keys: String,
    pub target: Target,
}

#[derive(Clone)]
pub enum Target {
    /// It is listed to say that it exists, or why it cannot be done.
    Nothing,
    Action(&'static Action),
    Pane(Pane),
    File(PathBuf),
    Bookmark(BookmarkPlace),
    Frame(u64),
    Event(u32),
    Pixel([u32; 2]),
    Resource(Link),
    Shader(ShaderId),
    Overlay(Option<OverlayKind>),
}

/// Changes when an answer comes that the entries are made of.
#[derive(Clone, Default, PartialEq)]
pub struct Sources([Option<usize>; 5]);

impl Sources {
    pub fn of(situation: &Situation) -> Self {
        fn address<T>(answer: Option<&Arc<T>>) -> Option<usize> {
            answer.map(|answer| Arc::as_ptr(answer).addr())
        }
        situation.document.map_or_else(Self::default, |it| {
            let (events, shaders, timeline) = (it.events.current(), it.shaders.current(), it.timeline.current());
            let (resources, history) = (it.resources.current(), it.history.current());
            Self([address(events), address(shaders), address(timeline), address(resources), address(history)])
        })
    }
}

impl Entry {
    pub fn new(
        kind: &'static str,
        icon: Icon,
        title: impl Into<String>,
        detail: impl Into<String>,
        target: Target,
    ) -> Self {
        Self { kind, icon, title: title.into(), detail: detail.into(), keys: String::new(), target }
    }
}

impl Target {
    pub fn command(&self, situation: &Situation) -> Option<Command> {
        Some(Command::Navigate(match self.clone() {
            Self::Nothing => return None,
            Self::Action(action) => return (action.command)(situation),
            Self::Pane(pane) => return Some(Command::Reveal(pane)),
            Self::File(path) => return Some(Command::Open(path)),
            Self::Overlay(kind) => return Some(Command::ShowOverlay(kind)),
            Self::Bookmark(place) => Navigation::Bookmark(place),
            Self::Frame(frame) => Navigation::Frame(frame),
            Self::Event(event) => Navigation::Event(event),
            Self::Pixel(pixel) => Navigation::Pixel(pixel),
            Self::Resource(link) => Navigation::Link(link),
            Self::Shader(shader) => Navigation::Shader(shader),
        }))
    }
}

/// In the order in which an empty query lists them.
pub fn all(ctx: &egui::Context, situation: &Situation) -> Vec<Entry> {
    let marks = situation.document.iter().flat_map(|document| &document.notebook.bookmarks.marks).map(|mark| {
        let detail = format!("{} {}", bookmarks::first_line(&mark.note), bookmarks::place_in_words(mark.place));
        Entry::new("Bookmark", Icon::Bookmark, &mark.title, detail.trim(), Target::Bookmark(mark.place))
    });
    let actions = ACTIONS.iter().map(|action| {
        let target = (action.command)(situation).map_or(Target::Nothing, |_| Target::Action(action));
        Entry {
            keys: action.first_keys(ctx),
            ..Entry::new("Action", action.icon, action.title, action.purpose, target)
        }
    });
    let files = situation.settings.recent.iter().map(|path| {
        Entry::new(
            "Recent file",
            Icon::History,
            words::stem(path),
            path.display().to_string(),
            Target::File(path.clone()),
        )
    });
    let mut entries: Vec<Entry> = marks.chain(actions).chain(files).collect();
    situation.document.into_iter().for_each(|document| add_capture(&mut entries, document));
    entries
}

fn add_capture(entries: &mut Vec<Entry>, document: &Document) {
    entries.extend(Pane::of(document).map(|pane| {
        let (icon, title) = pane.title();
        Entry::new("Panel", icon, title, pane.purpose(), Target::Pane(pane))
    }));
    for kind in OverlayKind::ALL.map(Some).into_iter().chain([None]).filter(|_| !document.is_dump()) {
        let (name, purpose) = kind.map_or(("No overlay", "The image alone"), image::overlay_wording);
        entries.push(Entry::new("Overlay", Icon::Layers, name, purpose, Target::Overlay(kind)));
    }
    entries.extend(document.info.summary.frames.iter().map(|frame| {
        let detail = format!("{}, {}", milliseconds(frame.duration_ms), words::count(frame.draws, "draw"));
        Entry::new("Frame", Icon::Film, format!("Frame {}", frame.number), detail, Target::Frame(frame.number))
    }));
    if let Some(events) = document.events.current() {
        // A GL program's debug groups are also labels of its Vulkan calls, but cut at each pass.
        let is_listed = |group: &&Group| match group.kind {
            GroupKind::Label => events.gl.is_none(),
            kind => kind == GroupKind::Pass,
        };
        entries.extend(events.groups.iter().filter(is_listed).map(|it| of_group(it, &events.groups, events)));
        entries.extend(events.gl.iter().flat_map(|gl| gl.groups.iter().map(|it| of_group(it, &gl.groups, events))));
    }
    entries.extend(document.shaders.current().into_iter().flat_map(|it| it.iter()).map(|shader| {
        let detail = format!("{}, {}", shader.stage, words::count(shader.events.len(), "use"));
        Entry::new("Shader", Icon::Code, words::shader(shader), detail, Target::Shader(shader.id))
    }));
    entries.extend(document.resources.current().into_iter().flat_map(|it| it.iter()).map(|resource| {
        let link = &resource.link;
        let icon = if link.is_image() {
            Icon::Image
        } else if link.is_buffer() {
            Icon::Binary
        } else {
            Icon::Box
        };
        let id = link.name.as_ref().map(|_| format!("{} {} ", link.kind, link.id)).unwrap_or_default();
        Entry::new("Resource", icon, words::link(link), id + &resource.text, Target::Resource(link.clone()))
    }));
}

/// It leads to the group's last draw, as its row in the tree does.
fn of_group(group: &Group, groups: &[Group], events: &Events) -> Entry {
    let is_action = |number: &u32| events.events.get(*number as usize).is_some_and(|event| event.kind.is_action());
    let event = group.events.clone().rfind(is_action).unwrap_or(group.events.start);
    let parent = group.parent.and_then(|parent| groups.get(parent as usize));
    let detail = parent.map_or_else(|| format!("event {event}"), |parent| format!("event {event}, in {}", parent.name));
    let (kind, icon) = if group.kind == GroupKind::Label { ("Label", Icon::Tag) } else { ("Pass", Icon::Layers) };
    Entry::new(kind, icon, &group.name, detail, Target::Event(event))
}

/// The event or the pixel that a query spells out: `120`, `#120`, `go to event 120`, `640,360`.
pub fn typed(query: &str, document: &Document) -> Option<Entry> {
    let query = query.to_lowercase();
    let without = |text, word| str::trim_start(str::strip_prefix(text, word).unwrap_or(text));
    let place = without(query.trim(), "go to");
    let number = without(without(place, "event"), "#");
    if (number.is_empty() && number != place) || number.parse::<u64>().is_ok() {
        let events = document.events.current()?;
        let range = format!("Frame {} has events 0 to {}", events.frame, events.events.len().saturating_sub(1));
        let found = number.parse().ok().and_then(|event| Some((events.title(event)?, Target::Event(event))));
        let (detail, target) = found.unwrap_or((range, Target::Nothing));
        let title = if number.is_empty() { "Type the event's number".into() } else { format!("Go to event {number}") };
        return Some(Entry::new("Event", Icon::Hash, title, detail, target));
    }
    let (x, y) = crate::typed::pixel(without(place, "pixel")).ok()?;
    let shown = document.selection.image.as_ref().filter(|_| !document.is_dump())?;
    let [width, height] = crate::gui::document::extent(shown);
    let target = if x < width && y < height { Target::Pixel([x, y]) } else { Target::Nothing };
    let detail = format!("of {}, which is {width}×{height}", image::title(shown));
    Some(Entry::new("Pixel", Icon::Crosshair, format!("Pick pixel {x},{y}"), detail, target))
}
