//! What people have marked and written in a capture.
//!
//! [`Bookmarks`] is stored in the file as it is, so neither it nor its parts may change their fields.

use crate::{EventRef, Id, Subresource};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bookmarks {
    /// About the capture as a whole.
    pub note: String,
    /// In the order of their events.
    pub marks: Vec<Bookmark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub place: BookmarkPlace,
    /// The event's label and call, so that a list needs no frame's events.
    pub title: String,
    pub note: String,
}

/// No two bookmarks have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BookmarkPlace {
    pub at: EventRef,
    pub pixel: Option<MarkedPixel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MarkedPixel {
    pub image: Id,
    pub subresource: Subresource,
    pub x: u32,
    pub y: u32,
}

/// Those that a file now has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedBookmarks {
    /// Tells the capture from another that takes its path.
    pub capture: u64,
    pub bookmarks: Bookmarks,
}

/// Changes are sent rather than the whole list, so that two windows on one file keep each other's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum BookmarkChange {
    /// In place of any at its place.
    Put(Bookmark),
    Remove(BookmarkPlace),
    Note(String),
}

impl Bookmarks {
    pub fn position(&self, place: BookmarkPlace) -> Option<usize> {
        self.marks.iter().position(|mark| mark.place == place)
    }

    pub fn apply(&mut self, change: &BookmarkChange) {
        match change {
            BookmarkChange::Put(mark) => match self.position(mark.place) {
                Some(position) => self.marks[position].clone_from(mark),
                None => self.marks.insert(self.marks.partition_point(|it| it.place.at <= mark.place.at), mark.clone()),
            },
            BookmarkChange::Remove(place) => self.marks.retain(|mark| mark.place != *place),
            BookmarkChange::Note(note) => self.note.clone_from(note),
        }
    }
}

impl BookmarkChange {
    /// The bookmark that it is of. The capture's note has none.
    pub fn place(&self) -> Option<BookmarkPlace> {
        match self {
            Self::Put(Bookmark { place, .. }) | Self::Remove(place) => Some(*place),
            Self::Note(_) => None,
        }
    }
}
