//! Saves what the program's own GPU work produced, for a replay to be checked against.

use super::Error;
use super::contents::{Reader, bytes_of};
use super::saver::Saver;
use crate::record::Kept;
use framelight_schema::format::ASPECT_COLOR;
use framelight_state::Id;
use framelight_state::saved::{self, Blob, ImageContents};
use std::collections::BTreeSet;

impl Saver<'_> {
    pub(super) fn add_image_witness(
        &mut self,
        entry: usize,
        image: Id,
        kept: &Kept,
        may_be_cover: bool,
    ) -> Result<(), Error> {
        let ImageContents::Saved(bytes) = self.image_contents(image, kept, "showed")? else { return Ok(()) };
        let info = self.tables.resources.get(&image).and_then(|it| it.image.as_ref()).map(|image| &image.info);
        if let Some(info) =
            info.filter(|it| may_be_cover && self.summary.cover.is_none() && it.format.aspect_mask() == ASPECT_COLOR)
        {
            let size = info.regions().first().map_or(0, |first| first.size / u64::from(first.layers * first.extent[2]));
            let first: Blob = self.file.blobs(bytes_of(self.device, kept)?.map_or(&[], |all| &all[..size as usize]))?;
            let [width, height, _] = info.extent;
            self.summary.cover = Some(saved::Cover { format: info.format.value, width, height, bytes: first });
        }
        self.manifest.witnesses.push(saved::Witness { entry: entry as u32, resource: image, bytes });
        Ok(())
    }

    /// Adds what the frames wrote, as the witness of a capture that shows nothing.
    pub(super) fn add_written(&mut self, closing: &Reader, written: &BTreeSet<Id>) -> Result<(), Error> {
        let Some(last) = self.manifest.journal.len().checked_sub(1) else { return Ok(()) };
        let resources = &self.tables.resources;
        let written = written.iter().filter(|id| self.reach.objects.contains_key(id) && resources.contains_key(id));
        let written = written.filter(|id| !super::rays::is_opaque(self.tables, &self.reach, **id));
        let (images, buffers): (Vec<Id>, Vec<Id>) = written.partition(|id| resources[id].image.is_some());
        for id in closing.await_window_images(&images)? {
            self.note_missing(id, "held at the end", "it is a window's, and the program did not go on to present it");
        }
        closing.fetch(&images, |id, kept| {
            self.add_image_witness(last, id, &kept, true)?;
            if let (Some(bytes), Some(witness)) = (closing.mapped_image(id, &kept)?, self.manifest.witnesses.last_mut())
            {
                witness.bytes = self.file.blobs(&bytes)?;
            }
            Ok(())
        })?;
        for id in buffers {
            let mut whole = vec![0; resources[&id].buffer_size as usize];
            let fill = |_, offset, bytes: &[u8]| {
                whole[offset as usize..][..bytes.len()].copy_from_slice(bytes);
                Ok(())
            };
            match closing.read_buffers(&[id], fill)?.pop() {
                Some((_, reason)) => self.note_missing(id, "held after the frame", &reason),
                None => self.manifest.witnesses.push(saved::Witness {
                    entry: last as u32,
                    resource: id,
                    bytes: self.file.blobs(&whole)?,
                }),
            }
        }
        Ok(())
    }
}
