//! The `.flcap` container: named sections and numbered blobs, in checksummed blocks. It knows nothing of Vulkan.
//!
//! Internal to Framelight. `docs/file-format.md` gives the layout.

mod amend;
mod block;
mod error;
mod os;
mod reader;
mod stream;
mod tail;
mod unfinished;
mod writer;

pub use error::{Error, Problem};
pub use reader::Reader;
pub use stream::BlobStream;
pub use tail::Held;
pub use unfinished::{Unfinished, with_remedy, write_settings, write_whole};
pub use writer::Writer;

/// The version that this build writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;
/// The one section that holds what a user wrote.
pub const BOOKMARKS_SECTION: &str = "bookmarks";

/// Callers cut contents into blobs of at most this size, so that equal parts are shared and memory stays bounded.
pub const MAX_BLOB_SIZE: usize = 4 << 20;

/// After decoding. A frame of 100,000 draws takes a few MiB.
pub const MAX_SECTION_SIZE: usize = 1 << 30;
pub const MAX_SECTIONS: usize = 4096;
pub const MAX_BLOBS: usize = 1 << 23;

/// Of blobs that are read as one, such as an image. A short list could otherwise repeat one blob for terabytes.
pub const MAX_CONTENTS_SIZE: u64 = 16 << 30;
