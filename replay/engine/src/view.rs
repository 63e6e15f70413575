//! Where the layers of an image view lie in its image.

use framelight_model::Capture;
use framelight_protocol::Subresource;
use framelight_schema::{Handle, f};
use framelight_state::Id;
use framelight_state::image::IMAGE_TYPE_3D;

#[derive(Clone, Copy)]
pub struct ViewStart {
    pub image: Id,
    pub mip: u32,
    /// A layer, or in a 3D image a slice.
    pub first: u32,
    is_volume: bool,
}

impl ViewStart {
    pub fn of(capture: &Capture, view: Id) -> Self {
        let view = capture.create_info_of(Handle::ImageView, view);
        let (image, range) = (view.get(f::image).handle(), view.get(f::subresourceRange));
        let is_volume = capture.image_info(image).is_some_and(|info| info.image_type == IMAGE_TYPE_3D);
        Self { image, mip: range.get(f::baseMipLevel).u32(), first: range.get(f::baseArrayLayer).u32(), is_volume }
    }

    /// One of the view's layers, which the image need not have.
    pub fn layer(self, layer: u32) -> Subresource {
        let own = self.first.saturating_add(layer);
        let (layer, slice) = if self.is_volume { (0, own) } else { (own, 0) };
        Subresource { mip: self.mip, layer, slice, ..Subresource::default() }
    }
}
