//! Which texels a shader's read, a copy or a resolve takes. Their values are left for a replay to fill in.

mod descriptors;
mod footprint;
mod sampler;
mod textures;
mod transfers;

pub use descriptors::Bytes;
pub use textures::Textures;

use crate::Capture;
use framelight_protocol::{Color, Components, ImageRef, Read, Subresource, Texel};
use framelight_schema::Handle;
use framelight_shader::ScalarKind;
use framelight_state::Id;

/// One sample of one texel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub subresource: Subresource,
    pub x: u32,
    pub y: u32,
}

/// From the bits of each.
pub fn components(kind: ScalarKind, bits: &[u32]) -> Components {
    let words: [u32; 4] = std::array::from_fn(|index| bits.get(index).copied().unwrap_or(0));
    let padded = match kind {
        ScalarKind::Float => Color::Float(words.map(f32::from_bits)),
        ScalarKind::Int => Color::Sint(words.map(u32::cast_signed)),
        ScalarKind::Uint | ScalarKind::Bool => Color::Uint(words),
    };
    Components { padded, count: bits.len().min(4) as u8 }
}

impl Capture {
    /// A read of these weighted places of an image, of which nothing else is known yet.
    fn read_of(&self, name: &str, operation: &str, image: Id, places: &[(Place, f32)]) -> Read {
        let whole = self.image_ref(image, None, name.into());
        let texel = |&(Place { subresource, x, y }, weight): &(Place, f32)| {
            Some(Texel { image: ImageRef { subresource, ..whole.clone()? }, x, y, weight, value: None })
        };
        Read {
            name: name.into(),
            operation: operation.into(),
            binding: None,
            resource: whole.as_ref().map(|_| self.link(Handle::Image, image)),
            offset: None,
            coordinates: Vec::new(),
            level: None,
            value: None,
            texels: places.iter().filter_map(texel).collect(),
            flag: None,
            remarks: Vec::new(),
        }
    }
}
