//! Lowers indirect copies.

use super::{Generated, Lowered, double_word, from, word};
use ash::vk::{self, BufferUsageFlags as Usage};
use framelight_protocol::Error;
use framelight_schema::{Command, Struct, Value, f};
use framelight_state::effects::{copy_span, transfer_arguments};

impl Generated<'_> {
    pub(super) fn copy_count(self) -> u32 {
        transfer_arguments(self.call).get(f::copyCount).u32()
    }

    /// How far apart the copies' arguments are, and how long each is.
    pub(super) fn copy_spacing(self) -> (u64, u64) {
        let command = match self.call.command() {
            Command::vkCmdCopyMemoryIndirectKHR => Struct::VkCopyMemoryIndirectCommandKHR,
            _ => Struct::VkCopyMemoryToImageIndirectCommandKHR,
        };
        (transfer_arguments(self.call).get(f::copyAddressRange).get(f::stride).u64(), command.size() as u64)
    }

    pub(super) fn lower_copies(self, count: u32, stream: &[u8]) -> Result<Lowered, Error> {
        let (mut lowered, (stride, _)) = (Lowered::default(), self.copy_spacing());
        for index in 0..count {
            let data = from(stream, u64::from(index).saturating_mul(stride));
            match self.call.command() {
                Command::vkCmdCopyMemoryIndirectKHR => self.copy_to_memory(index, data, &mut lowered)?,
                _ => self.copy_to_image(index, data, &mut lowered)?,
            }
        }
        Ok(lowered)
    }

    fn copy_to_memory(self, index: u32, data: &[u8], lowered: &mut Lowered) -> Result<(), Error> {
        let [source, target, size] = [0, 2, 4].map(|at| double_word(data, at));
        if size == 0 {
            return Ok(());
        }
        let source = self.extent(source, size, Usage::empty(), &format!("the source of copy {index}"))?.place;
        let target = self.extent(target, size, Usage::empty(), &format!("the destination of copy {index}"))?.place;
        let region = vk::BufferCopy { src_offset: source.offset, dst_offset: target.offset, size };
        let arguments = [source.buffer, target.buffer, 1, (&raw const region) as u64];
        // SAFETY: there is one region.
        unsafe { lowered.push(Command::vkCmdCopyBuffer, &arguments) };
        lowered.end_sequence(index, Vec::new());
        Ok(())
    }

    fn copy_to_image(self, index: u32, data: &[u8], lowered: &mut Lowered) -> Result<(), Error> {
        let info = transfer_arguments(self.call);
        let image = info.get(f::dstImage).handle();
        let Some(shape) = self.capture.image_info(image) else { return Ok(()) };
        let [row_length, height, aspects, mip_level, base_array_layer, layer_count, offset @ .., _, _, _] =
            std::array::from_fn::<_, 12, _>(|at| word(data, at + 2));
        let extent = [11, 12, 13].map(|at| word(data, at));
        if extent.contains(&0) {
            return Ok(());
        }
        let is_inside = |axis: usize| {
            let side = shape.extent[axis].checked_shr(mip_level).unwrap_or(0).max(1);
            offset[axis].checked_add(extent[axis]).is_some_and(|end| end <= side)
        };
        // The call states each subresource too, and the two must agree.
        let stated = info.get(f::pImageSubresources).at(index as usize);
        let stated = [f::aspectMask, f::mipLevel, f::baseArrayLayer, f::layerCount].map(|it| stated.get(it).u32());
        if stated != [aspects, mip_level, base_array_layer, layer_count] || !(0..3).all(is_inside) {
            return Err(self.fault(&format!("has copy {index} outside the subresource that it states")));
        }
        let aspect_mask = vk::ImageAspectFlags::from_raw(aspects);
        let [x, y, z] = offset.map(u32::cast_signed);
        let mut region = vk::BufferImageCopy {
            buffer_offset: 0,
            buffer_row_length: row_length,
            buffer_image_height: height,
            image_subresource: vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count },
            image_offset: vk::Offset3D { x, y, z },
            image_extent: vk::Extent3D { width: extent[0], height: extent[1], depth: extent[2] },
        };
        // SAFETY: that is the struct, and it has no pointers.
        let size = copy_span(shape, unsafe { Value::from_struct(Struct::VkBufferImageCopy, &region) });
        let what = format!("the source of copy {index}");
        let source = self.extent(double_word(data, 0), size, Usage::empty(), &what)?.place;
        region.buffer_offset = source.offset;
        let arguments = [source.buffer, image, info.get(f::dstImageLayout).u64(), 1, (&raw const region) as u64];
        // SAFETY: there is one region.
        unsafe { lowered.push(Command::vkCmdCopyBufferToImage, &arguments) };
        lowered.end_sequence(index, Vec::new());
        Ok(())
    }
}
