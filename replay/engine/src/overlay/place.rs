//! Where an image lies in a pass's framebuffer.

use crate::error::{Error, Result};
use crate::image::Slice;
use framelight_model::Capture;
use framelight_protocol::{Aspect, Subresource};
use framelight_schema::{Handle, f};
use framelight_state::Id;
use framelight_state::image::IMAGE_TYPE_3D;
use framelight_state::pass::Pass;

#[derive(Clone, Copy)]
pub struct Place {
    /// Of the framebuffer. It is one that nothing draws to, if the view leaves out the image's layer.
    pub layer: u32,
    pub sample: u32,
}

/// An attachment's image, and the mip and the layer or slice at which its view starts.
fn start_of(capture: &Capture, view: Id) -> (Id, u32, u32) {
    let view = capture.create_info_of(Handle::ImageView, view);
    let range = view.get(f::subresourceRange);
    (view.get(f::image).handle(), range.get(f::baseMipLevel).u32(), range.get(f::baseArrayLayer).u32())
}

impl Place {
    /// An image that is no attachment will do if it has the size of one, as what is presented often has.
    pub fn find(capture: &Capture, pass: &Pass, slice: &Slice) -> Result<Self> {
        let Subresource { mip, layer, slice: z, sample, .. } = slice.subresource;
        let starts: Vec<_> = pass.attachments.iter().map(|it| start_of(capture, it.view)).collect();
        let own = starts.iter().filter(|start| (start.0, start.1) == (slice.image.id, mip));
        if let Some(layer) = own.map(|start| (layer + z).checked_sub(start.2).unwrap_or(u32::MAX)).min() {
            return Ok(Self { layer, sample });
        }
        let sizes = starts.iter().filter_map(|&(image, mip, _)| Some(capture.image_info(image)?.mip_extent(mip)));
        let mut sizes = sizes.map(|[width, height, _]| [width, height]).chain([pass.extent]);
        if sizes.any(|size| size == slice.parts[0].extent[..2]) {
            return Ok(Self { layer: 0, sample: 0 });
        }
        Err(Error::OutOfRange(format!(
            "the event does not draw to {}, nor to an image of its size; choose one of the event's targets",
            slice.image
        )))
    }

    /// The same pixels of the depth attachment at an event.
    pub fn depth_at(self, capture: &Capture, event: usize) -> Option<Slice> {
        let (pass, subpass) = capture.subpass_at(event)?;
        let (image, mip, first) = start_of(capture, pass.attachments[subpass.depth_stencil?.attachment].view);
        let (info, layer) = (capture.image_info(image)?, first.checked_add(self.layer)?);
        let (layer, slice) = if info.image_type == IMAGE_TYPE_3D { (0, layer) } else { (layer, 0) };
        let sample = self.sample.min(info.samples - 1);
        Slice::find(capture, image, Subresource { mip, layer, slice, sample, aspect: Some(Aspect::Depth) }).ok()
    }
}
