//! Reading the program's images where the replay stands.

use super::Replay;
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Part};
use crate::objects::TrackedImage;
use framelight_state::Id;

const LARGEST_KEPT_READBACK: u64 = 128 << 20;

impl Replay {
    pub fn image(&self, id: Id) -> Result<&TrackedImage> {
        self.objects.images.get(&id).ok_or_else(|| Error::no_such_id("image", id))
    }

    /// Records a copy of one sample of a part of an image, as it is now.
    pub fn read_image(&mut self, id: Id, part: Part, sample: u32) -> Result<Buffer> {
        self.pause()?;
        self.image(id)?.in_general_layout(|image| image.read(part, sample))
    }

    /// The bytes that [`Self::read_image`] would copy, with no buffer made each time.
    pub fn image_bytes(&mut self, id: Id, part: Part, sample: u32) -> Result<&[u8]> {
        self.image(id)?.image.shape.check_holds(part)?;
        let (size, is_multisampled) = (part.size(), self.image(id)?.info.samples > 1);
        let suits = |kept: &Buffer| (size..=size.max(LARGEST_KEPT_READBACK)).contains(&kept.size);
        let buffer = match self.readback.take().filter(|kept| suits(kept) && !is_multisampled) {
            Some(kept) => {
                self.pause()?;
                self.image(id)?.in_general_layout(|image| image.copy_to_buffer(kept.handle(), part.region(0)));
                kept
            }
            None => self.read_image(id, part, sample)?,
        };
        Ok(&self.readback.insert(buffer).read()?[..size as usize])
    }
}
