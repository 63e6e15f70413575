//! Objects.

use crate::{Bytes, EventRef, Field, Id, ImageDescription};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// A handle. `Display` gives `Image 12 "albedo"`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link {
    pub id: Id,
    /// The handle's type without its `Vk`: `Image`, `Buffer`, `DescriptorSet`.
    pub kind: String,
    /// Its debug name.
    pub name: Option<String>,
}

impl Link {
    pub fn is_image(&self) -> bool {
        self.kind == "Image"
    }

    pub fn is_buffer(&self) -> bool {
        self.kind == "Buffer"
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.id)?;
        self.name.iter().try_for_each(|name| write!(f, " \"{}\"", name.replace('\n', " ")))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub link: Link,
    /// A few words, such as `1280×720 R8G8B8A8_UNORM`. It may be empty.
    pub text: String,
    /// The size of a buffer, image or allocation.
    pub bytes: Option<u64>,
    /// For an image.
    pub image: Option<ImageDescription>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResourceDetails {
    pub resource: Resource,
    /// The call that created it.
    pub call: String,
    pub arguments: Vec<Field>,
    /// Its memory, its views and the like.
    pub properties: Vec<Field>,
    /// What to show for an image or an image view.
    pub view: Option<crate::ImageRef>,
    /// The one that it is, or is bound to.
    pub allocation: Option<Allocation>,
    /// In order, over all frames.
    pub usage: Vec<Usage>,
    /// In a crash dump.
    pub destroyed: Option<crate::Destruction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub at: EventRef,
    /// Such as `colour attachment`, `sampled` or `copy source`.
    pub role: String,
    pub writes: bool,
    pub kind: UseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UseKind {
    Create,
    /// Also a draw's or a dispatch's use of an object that has no contents.
    Read,
    Write,
    Barrier,
    /// Any other call that names it, such as a bind or a descriptor update.
    Mention,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allocation {
    pub memory: Link,
    pub size: u64,
    /// The capture's buffers and images that are bound to it, by offset.
    pub residents: Vec<Resident>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resident {
    pub link: Link,
    pub bytes: Range<u64>,
}

impl Resident {
    /// It does not overlap itself.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.link.id != other.link.id && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferData {
    pub buffer: Link,
    /// The whole buffer's.
    pub size: u64,
    pub offset: u64,
    pub bytes: Bytes,
}
