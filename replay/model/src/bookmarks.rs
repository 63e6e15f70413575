//! Reading and changing a file's bookmarks. Neither opens the capture, so both are quick however large it is.

use crate::sections::file_error;
use framelight_file::{Held, Reader};
use framelight_protocol::{BookmarkChange, Bookmarks, Error, SavedBookmarks};
use framelight_state::saved::SUMMARY_SECTION;
use std::path::Path;

const SECTION: &str = framelight_file::BOOKMARKS_SECTION;
const MOST_BOOKMARKS: usize = 10_000;
const MOST_BYTES: usize = 4 << 20;

pub fn read(path: &Path) -> Result<SavedBookmarks, Error> {
    saved_in(&Held::open(path).map_err(file_error)?.reader)
}

/// `capture` is as [`read`] gave it.
pub fn change(path: &Path, capture: u64, changes: &[BookmarkChange]) -> Result<SavedBookmarks, Error> {
    let file = Held::open(path).map_err(file_error)?;
    let mut saved = saved_in(&file.reader)?;
    if saved.capture != capture {
        return Err(Error::File(format!("{} has been replaced since it was opened; open it again", path.display())));
    }
    changes.iter().for_each(|change| saved.bookmarks.apply(change));
    let bytes = postcard::to_stdvec(&saved.bookmarks).map_err(|error| Error::Internal(error.to_string()))?;
    if saved.bookmarks.marks.len() > MOST_BOOKMARKS || bytes.len() > MOST_BYTES {
        return Err(Error::Unsupported(format!("a capture holds {}; remove some", limits())));
    }
    file.set_section(SECTION, &bytes).map_err(file_error)?;
    Ok(saved)
}

fn saved_in(file: &Reader) -> Result<SavedBookmarks, Error> {
    let hash = blake3::hash(&file.section(SUMMARY_SECTION).map_err(file_error)?);
    let capture = u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]));
    let bytes = file.has_section(SECTION).then(|| file.section(SECTION)).transpose().map_err(file_error)?;
    Ok(SavedBookmarks { capture, bookmarks: bytes.as_deref().map(parse).transpose()?.unwrap_or_default() })
}

fn parse(bytes: &[u8]) -> Result<Bookmarks, Error> {
    let too_many = || Error::Damaged(format!("it may hold {}", limits()));
    if bytes.len() > MOST_BYTES {
        return Err(too_many());
    }
    let mut bookmarks: Bookmarks = postcard::from_bytes(bytes)
        .map_err(|error| Error::Damaged(format!("its bookmarks cannot be read: {error}")))?;
    bookmarks.marks.sort_by_key(|mark| mark.place.at);
    if bookmarks.marks.len() > MOST_BOOKMARKS { Err(too_many()) } else { Ok(bookmarks) }
}

fn limits() -> String {
    format!("at most {MOST_BOOKMARKS} bookmarks and {} MiB of notes", MOST_BYTES >> 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The note; then two bookmarks, each as frame, event, any pixel, title and note. A pixel is its image, mip, layer,
    /// slice, sample, aspect, x and y.
    const STORED: &[u8] =
        b"\x06Report\x02\x03\x09\0\x03Sky\0\x03\x07\x01\x0c\x01\0\0\0\x01\x02\x04\x05\x03Orb\x05Black";

    #[test]
    fn stored_bookmarks_keep_opening_and_come_in_order() {
        let Bookmarks { note, marks } = parse(STORED).unwrap();
        assert_eq!((&*note, &*marks[0].note, marks[1].place.at.event), ("Report", "Black", 9));
        let pixel = marks[0].place.pixel.unwrap();
        assert_eq!((pixel.image, pixel.subresource.mip, pixel.x, pixel.y), (12, 1, 4, 5));
        assert_eq!(pixel.subresource.aspect, Some(framelight_protocol::Aspect::Stencil));
    }

    #[test]
    fn damaged_and_outsize_bookmarks_are_refused() {
        for bytes in [&STORED[..20], b"\0\xff\xff\xff\xff\x7f", &vec![0; MOST_BYTES + 1]] {
            assert!(matches!(parse(bytes), Err(Error::Damaged(_))));
        }
    }
}
