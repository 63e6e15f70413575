use super::{Answer, Format, FrameChoice, Moment, Part};
use crate::cli::WrongUsage;
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{
    Bookmark, BookmarkChange, BookmarkPlace, Bookmarks, Error, EventRef, Events, MarkedPixel, Request, ResourceDetails,
    SavedBookmarks, one_line,
};
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("event").args(["add", "remove"]))]
pub struct Arguments {
    /// Bookmark this event, or change its bookmark's note
    #[arg(long, value_name = "E")]
    add: Option<u32>,
    /// Remove this event's bookmarks, or with --pixel only that one
    #[arg(long, value_name = "E", conflicts_with = "note")]
    remove: Option<u32>,
    /// The bookmark's note; without --add, the note on the whole capture, which an empty text removes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    #[command(flatten)]
    frame: FrameChoice,
    /// The bookmark's pixel, from the top left
    #[arg(long, value_name = "X,Y", value_parser = crate::typed::pixel, requires = "event")]
    pixel: Option<(u32, u32)>,
    /// The pixel's image: a debug name or id, `presented`, or `presented:K` for window K
    #[arg(long, default_value = "presented", requires = "pixel")]
    image: String,
    #[command(flatten)]
    part: Part,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let path = capture.path.clone().into_os_string();
    let mut saved: SavedBookmarks = capture.ask(Request::Bookmarks { path: path.clone() })?;
    let changes = arguments.changes(capture, &saved.bookmarks)?;
    if !changes.is_empty() {
        saved = capture.ask(Request::ChangeBookmarks { path, capture: saved.capture, changes })?;
    }
    let Bookmarks { note, marks } = &saved.bookmarks;
    let whole = || json!({ "note": note, "bookmarks": marks.iter().map(to_json).collect::<Vec<_>>() });
    Ok(format.choose(whole, || to_text(note, marks)))
}

impl Arguments {
    fn changes(&self, capture: &mut OpenCapture, old: &Bookmarks) -> anyhow::Result<Vec<BookmarkChange>> {
        let Some(event) = self.add.or(self.remove) else {
            return Ok(self.note.iter().cloned().map(BookmarkChange::Note).collect());
        };
        let frame = self.frame.number.unwrap_or(capture.info.summary.trigger.frame);
        let place = BookmarkPlace { at: EventRef { frame, event }, pixel: self.marked_pixel(capture)? };
        if self.remove.is_some() {
            let is_meant = |it: &BookmarkPlace| *it == place || (it.at == place.at && place.pixel.is_none());
            let meant: Vec<_> = old.marks.iter().map(|it| it.place).filter(is_meant).collect();
            let none = format!("event {event} of frame {frame} has no such bookmark; `bookmarks` alone lists them");
            anyhow::ensure!(!meant.is_empty(), WrongUsage(none));
            return Ok(meant.into_iter().map(BookmarkChange::Remove).collect());
        }
        let events: Events = capture.ask(Request::Events { frame: Some(frame) })?;
        let count = events.events.len() as u32;
        let title = events.title(event).ok_or(Error::NoSuchEvent { frame, event, count })?;
        let note = self.note.clone().or_else(|| Some(old.marks[old.position(place)?].note.clone()));
        Ok(vec![BookmarkChange::Put(Bookmark { place, title, note: note.unwrap_or_default() })])
    }

    fn marked_pixel(&self, capture: &mut OpenCapture) -> anyhow::Result<Option<MarkedPixel>> {
        let Some((x, y)) = self.pixel else { return Ok(None) };
        let moment = Moment { frame: FrameChoice { number: self.frame.number }, event: None };
        let (link, subresource) = (moment.find_image(capture, &self.image)?, self.part.subresource());
        let details: ResourceDetails = capture.ask(Request::Resource { id: link.id })?;
        let image = details.resource.image.unwrap_or_default();
        let [width, height] = [image.width, image.height].map(|it| it.unbounded_shr(subresource.mip).max(1));
        let outside = format!("{link} has no pixel {x},{y} in mip {}, which is {width}×{height}", subresource.mip);
        anyhow::ensure!(x < width && y < height, WrongUsage(outside));
        Ok(Some(MarkedPixel { image: link.id, subresource, x, y }))
    }
}

fn to_json(Bookmark { place: BookmarkPlace { at, pixel }, title, note }: &Bookmark) -> Value {
    json!({
        "frame": at.frame,
        "event": at.event,
        "title": title,
        "image": pixel.map(|it| it.image),
        "mip": pixel.map(|it| it.subresource.mip),
        "layer": pixel.map(|it| it.subresource.layer),
        "pixel": pixel.map(|it| [it.x, it.y]),
        "note": note,
    })
}

fn to_text(note: &str, marks: &[Bookmark]) -> String {
    let rows = marks.iter().map(|Bookmark { place: BookmarkPlace { at, pixel }, title, note }| {
        let pixel = pixel.map(|it| format!("{},{} of image {}", it.x, it.y, it.image));
        [at.frame.to_string(), at.event.to_string(), title.clone(), pixel.unwrap_or_default(), note.clone()]
    });
    let mut lines: Vec<String> = note.lines().chain(note.lines().next().map(|_| "")).map(one_line).collect();
    lines.push(match marks {
        [] => "There are no bookmarks. Add one with --add EVENT --note TEXT, or with Ctrl+B in the GUI.".into(),
        _ => Table::new([">Frame", ">Event", "Title", "Pixel", "Note"], rows).to_string(),
    });
    lines.join("\n")
}
