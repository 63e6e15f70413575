//! Between the selection and the bookmarks.

use super::{Document, Pick};
use framelight_protocol::{Bookmark, BookmarkChange, BookmarkPlace, EventRef, ImageRef, MarkedPixel};
use std::ops::Range;

/// The same, but perhaps for having a pixel or not.
fn is_near(one: BookmarkPlace, other: BookmarkPlace) -> bool {
    one == other || one.at == other.at && (one.pixel.is_none() || other.pixel.is_none())
}

impl Document {
    /// The selected event, or the frame's last, with the picked pixel if that is of the image in view.
    pub fn place_in_view(&self) -> Option<BookmarkPlace> {
        let selection = &self.selection;
        let event = selection.event.or_else(|| self.event_count(selection.frame).checked_sub(1))?;
        let is_in_view = |pick: &&Pick| selection.image.as_ref().is_some_and(|it| it.image.id == pick.image.image.id);
        let pixel = selection.pick.as_ref().filter(is_in_view).map(|Pick { image, pixel: [x, y], .. }| MarkedPixel {
            image: image.image.id,
            subresource: image.subresource,
            x: *x,
            y: *y,
        });
        Some(BookmarkPlace { at: EventRef { frame: selection.frame, event }, pixel })
    }

    /// The one at that very place, else one of its event's that differs only in having a pixel or not.
    pub fn bookmark_at(&self, place: BookmarkPlace) -> Option<&Bookmark> {
        let mut marks = self.bookmarks_within(place.at.frame, place.at.event..place.at.event.saturating_add(1)).iter();
        let exact = marks.clone().find(|mark| mark.place == place);
        exact.or_else(|| marks.find(|mark| is_near(mark.place, place)))
    }

    pub fn bookmarks_within(&self, frame: u64, events: Range<u32>) -> &[Bookmark] {
        let marks = &self.notebook.bookmarks.marks;
        let position = |event| marks.partition_point(|mark| mark.place.at < EventRef { frame, event });
        &marks[position(events.start)..position(events.end.max(events.start))]
    }

    /// The next or the previous, going round at the ends.
    pub fn neighbouring_bookmark(&self, is_next: bool) -> Option<BookmarkPlace> {
        let (bookmarks, here) = (&self.notebook.bookmarks, self.place_in_view()?);
        let count = bookmarks.marks.len();
        let position = match self.bookmark_at(here).and_then(|mark| bookmarks.position(mark.place)) {
            Some(current) if self.selection.event.is_some() => current + usize::from(is_next),
            // With nothing selected, the next is the frame's first.
            _ if is_next && self.selection.event.is_none() => {
                bookmarks.marks.partition_point(|mark| mark.place.at.frame < here.at.frame)
            }
            _ => bookmarks.marks.partition_point(|mark| mark.place.at < here.at),
        };
        Some(bookmarks.marks[(position + count).checked_sub(usize::from(!is_next))?.checked_rem(count)?].place)
    }

    /// Says whether there is one now. One that was just removed comes back with its note.
    pub fn toggle_bookmark(&mut self, place: BookmarkPlace) -> bool {
        if let Some(old) = self.bookmark_at(place) {
            self.notebook.change(BookmarkChange::Remove(old.place));
            return false;
        }
        let events = self.events.current().filter(|events| events.frame == place.at.frame);
        let title = events.and_then(|it| it.title(place.at.event)).unwrap_or(format!("Event {}", place.at.event));
        let removed = self.notebook.removed.clone().filter(|removed| is_near(removed.place, place));
        self.notebook.change(BookmarkChange::Put(removed.unwrap_or(Bookmark { place, title, note: String::new() })));
        true
    }

    pub(super) fn event_count(&self, frame: u64) -> u32 {
        self.info.contents.iter().find(|contents| contents.number == frame).map_or(0, |contents| contents.events)
    }

    /// `None` until the resources are listed, unless a window showed it.
    pub(super) fn marked_image(&self, pixel: MarkedPixel) -> Option<ImageRef> {
        let mut presented =
            self.info.contents.iter().flat_map(|it| it.presented.iter().map(|it| &it.image).chain(&it.cover));
        if let Some(shown) = presented.find(|it| it.image.id == pixel.image) {
            return Some(ImageRef { subresource: pixel.subresource, ..shown.clone() });
        }
        let resource = self.resources.latest()?.iter().find(|it| it.link.id == pixel.image)?;
        let (image, description) = (resource.link.clone(), resource.image.clone()?);
        Some(ImageRef { image, role: String::new(), subresource: pixel.subresource, description })
    }
}
