//! The host's copies to images and its layout transitions, which the replay makes on its queue.

use super::Replay;
use crate::error::{Error, Result};
use crate::mirror;
use ash::vk;
use framelight_schema::{Call, Value, f};
use framelight_state::effects::{copy_span, transfer_arguments};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// Whether it is a copy whose texels only the program's driver could read, and so are not in the capture.
pub(super) fn lacks_texels(call: Call) -> bool {
    call.get(f::pCopyMemoryToImageInfo).get(f::flags).has(vk::HostImageCopyFlagsEXT::MEMCPY.as_raw().into())
}

impl Replay {
    pub(super) fn play_host_image_call(&mut self, event: usize) -> Result<()> {
        let capture = self.capture.clone();
        let Some(call) = capture.event_call(event) else { return Ok(()) };
        self.pause()?;
        for transition in call.get(f::pTransitions).iter() {
            let Some(image) = self.objects.images.get_mut(&transition.get(f::image).handle()) else { continue };
            let (mut layouts, range) = (image.layouts().clone(), transition.get(f::subresourceRange));
            layouts.set(&image.info, &image.info.subresources(range), transition.get(f::newLayout).u32());
            image.move_to(&layouts);
        }
        let copy = transfer_arguments(call);
        copy.get(f::pRegions).iter().try_for_each(|region| match copy.get(f::srcImage).present() {
            Some(source) => self.copy_between_images(source, copy.get(f::dstImage), region),
            None => self.copy_texels(copy.get(f::dstImage), region),
        })
    }

    fn copy_texels(&self, target: Value, region: Value) -> Result<()> {
        let (target, texels) = (self.image(target.handle())?, region.get(f::pHostPointer).bytes());
        if (texels.len() as u64) < copy_span(&target.info, region) {
            return Err(Error::Damaged("a copy to an image has fewer bytes than it says".into()));
        }
        let copy = vk::BufferImageCopy {
            buffer_offset: 0,
            buffer_row_length: region.get(f::memoryRowLength).u32(),
            buffer_image_height: region.get(f::memoryImageHeight).u32(),
            image_subresource: mirror::one(region.get(f::imageSubresource)),
            image_offset: mirror::one(region.get(f::imageOffset)),
            image_extent: mirror::one(region.get(f::imageExtent)),
        };
        let staging = self.gpu.stage(texels)?;
        target.in_general_layout(|image| image.copy_from_buffer(staging.handle(), &[copy]));
        Ok(())
    }

    fn copy_between_images(&self, source_id: Value, target_id: Value, region: Value) -> Result<()> {
        let (source, target) = (self.image(source_id.handle())?, self.image(target_id.handle())?);
        let regions = [vk::ImageCopy {
            src_subresource: mirror::one(region.get(f::srcSubresource)),
            src_offset: mirror::one(region.get(f::srcOffset)),
            dst_subresource: mirror::one(region.get(f::dstSubresource)),
            dst_offset: mirror::one(region.get(f::dstOffset)),
            extent: mirror::one(region.get(f::extent)),
        }];
        let (device, from, to) = (&self.gpu.device, source.image.handle(), target.image.handle());
        // SAFETY: the region is the program's own for these images, which have both transfer usages.
        let copy = || unsafe { device.cmd_copy_image(self.gpu.commands(), from, GENERAL, to, GENERAL, &regions) };
        source.in_general_layout(|_| if from == to { copy() } else { target.in_general_layout(|_| copy()) });
        Ok(())
    }
}
