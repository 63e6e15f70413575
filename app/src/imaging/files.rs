//! An image as a file.

use super::{Mapping, dds, develop, marks};
use anyhow::Context;
use framelight_protocol::{Image, ImageForm, Overlay, Texels};
use image::ImageEncoder;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    Png,
    Exr,
    Dds,
    Raw,
}

impl FileKind {
    pub const ALL: [Self; 4] = [Self::Png, Self::Exr, Self::Dds, Self::Raw];
    pub const UNKNOWN: &str = "the name of an image's file must end in .png, .exr, .dds or .raw";

    pub fn of(path: &Path) -> Option<Self> {
        let extension = framelight_launch::typed_path::extension(path);
        Self::ALL.into_iter().find(|kind| kind.extension() == extension).or((extension == "bin").then_some(Self::Raw))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Exr => "exr",
            Self::Dds => "dds",
            Self::Raw => "raw",
        }
    }

    /// What [`Self::write`] must be given.
    pub fn form(self) -> ImageForm {
        match self {
            Self::Png | Self::Exr => ImageForm::Decoded,
            Self::Dds => ImageForm::Whole,
            Self::Raw => ImageForm::Raw,
        }
    }

    /// A PNG takes the mapping and the overlay, and an EXR the flip. Returns the size of the file.
    pub fn write(self, path: &Path, image: &Image, mapping: Mapping, overlay: Option<&Overlay>) -> anyhow::Result<u64> {
        let encoded = match self {
            Self::Png => Some(png(&image.texels, mapping, overlay)?),
            Self::Exr => Some(exr(&image.texels, mapping.is_flipped)?),
            Self::Dds => Some(dds::encode(image)?),
            Self::Raw => None,
        };
        let bytes = encoded.as_ref().unwrap_or(&image.texels.bytes.0);
        framelight_launch::write_whole(path, |file| file.write_all(bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(bytes.len() as u64)
    }
}

fn png(texels: &Texels, mapping: Mapping, overlay: Option<&Overlay>) -> anyhow::Result<Vec<u8>> {
    let mut pixels = develop(texels, mapping).pixels;
    overlay.into_iter().for_each(|overlay| marks::paint(overlay, &mut pixels));
    if mapping.is_flipped {
        pixels = pixels.rchunks(texels.width.max(1) as usize).flatten().copied().collect();
    }
    let mut file = Vec::new();
    let encoder = image::codecs::png::PngEncoder::new(&mut file);
    encoder.write_image(pixels.as_flattened(), texels.width, texels.height, image::ExtendedColorType::Rgba8)?;
    Ok(file)
}

/// Always four channels of 32-bit floats, which every reader takes.
fn exr(texels: &Texels, is_flipped: bool) -> anyhow::Result<Vec<u8>> {
    use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage};
    let channels = SpecificChannels::rgba(|Vec2(x, y): Vec2<usize>| {
        let y = if is_flipped { texels.height - 1 - y as u32 } else { y as u32 };
        let [red, green, blue, alpha] = texels.get(x as u32, y).map_or([0.0; 4], |color| color.to_f32());
        (red, green, blue, alpha)
    });
    let (size, mut file) = ((texels.width as usize, texels.height as usize), std::io::Cursor::new(Vec::new()));
    Image::from_encoded_channels(size, Encoding::SMALL_LOSSLESS, channels).write().to_buffered(&mut file)?;
    Ok(file.into_inner())
}
