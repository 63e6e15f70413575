//! Objects.

use crate::{Bytes, EventRef, Field, Id, ImageDescription};
use serde::{Deserialize, Serialize};
use std::fmt;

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
        self.name.iter().try_for_each(|name| write!(f, " \"{name}\""))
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
    /// In order, over all frames.
    pub usage: Vec<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub at: EventRef,
    /// Such as `colour attachment`, `sampled` or `copy source`.
    pub role: String,
    pub writes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferData {
    pub buffer: Link,
    /// The whole buffer's.
    pub size: u64,
    pub offset: u64,
    pub bytes: Bytes,
}
