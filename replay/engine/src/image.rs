//! One two-dimensional part of an image at an event.

use crate::error::{Error, Result};
use crate::gpu::{Part, Shape};
use crate::replay::Replay;
use ash::vk;
use framelight_model::{Capture, texel};
use framelight_protocol::{Aspect, Encoding, Image, ImageDescription, ImageForm, Job, Link, Subresource, Texels};
use framelight_schema::format::{ASPECT_DEPTH, ASPECT_STENCIL, Format, Numeric};
use framelight_schema::{Call, Handle};
use framelight_state::Id;
use framelight_state::effects::{Effect, effects};
use framelight_state::image::ImageInfo;
use framelight_state::saved::ImageContents;

/// A subresource that an image has.
pub struct Slice {
    pub image: Link,
    pub shape: Shape,
    pub description: ImageDescription,
    /// With its aspect filled in.
    pub subresource: Subresource,
    pub aspect: Aspect,
    /// One, or one for each plane.
    pub parts: Vec<Part>,
}

impl Slice {
    pub fn find(capture: &Capture, id: Id, wanted: Subresource) -> Result<Self> {
        let info = capture.object_of(Handle::Image, id).and_then(|_| ImageInfo::of(capture, id));
        let info = info.ok_or_else(|| Error::no_such_id("image", id))?;
        let (image, shape) = (capture.link(Handle::Image, id), Shape::of(&info));
        let description = capture.describe_image(id).unwrap_or_default();
        let counts = [
            ("mip", wanted.mip, info.mips),
            ("layer", wanted.layer, info.layers),
            ("slice", wanted.slice, info.mip_extent(wanted.mip)[2]),
            ("sample", wanted.sample, info.samples),
        ];
        if let Some((noun, index, count)) = counts.into_iter().find(|(_, index, count)| index >= count) {
            return Err(Error::OutOfRange(format!("{image} has no {noun} {index}: it has {count}, counting from 0")));
        }
        let aspects = info.format.aspects();
        let aspect = wanted.aspect.unwrap_or(aspect_of(aspects[0].bit));
        let parts = aspects.into_iter().filter(|other| aspect_of(other.bit) == aspect).map(|aspect| {
            let mip = shape.mip(aspect, wanted.mip);
            Part {
                layer: wanted.layer,
                layers: 1,
                offset: [0, 0, wanted.slice],
                extent: [mip.extent[0], mip.extent[1], 1],
                ..mip
            }
        });
        let parts: Vec<_> = parts.collect();
        if parts.is_empty() {
            let (noun, format) = (format!("{aspect:?}").to_lowercase(), &description.format);
            return Err(Error::OutOfRange(format!("{image} has no {noun} aspect: its format is {format}")));
        }
        Ok(Self {
            image,
            shape,
            description,
            subresource: Subresource { aspect: Some(aspect), ..wanted },
            aspect,
            parts,
        })
    }

    pub fn holding(&self, texels: Texels) -> Image {
        let (image, description) = (self.image.clone(), self.description.clone());
        Image { image, description, subresource: self.subresource, texels }
    }
}

pub fn aspect_of(bit: u32) -> Aspect {
    match bit {
        ASPECT_DEPTH => Aspect::Depth,
        ASPECT_STENCIL => Aspect::Stencil,
        _ => Aspect::Color,
    }
}

/// Whether the capture left out an image's contents, and no event before this index has given it any.
pub fn is_unsaved_before(capture: &Capture, image: Id, end: usize) -> bool {
    let mut states = capture.manifest.keyframe.images.iter();
    let is_left_out = states
        .any(|it| it.image == image && matches!(it.contents, ImageContents::NotNeeded) && !it.layouts.is_undefined());
    // Such an image is either never used, or cleared first, so no shader's stores need looking for.
    let writes = |call: Call| {
        let mut writes = false;
        effects(call, capture, &mut |effect| {
            writes |= matches!(effect, Effect::WriteImage { image: it, .. } if it == image)
        });
        writes
    };
    is_left_out && !(0..end).filter_map(|event| capture.event_call(event)).any(writes)
}

pub fn read(replay: &mut Replay, slice: &Slice, event: usize, form: ImageForm, job: &dyn Job) -> Result<Image> {
    replay.seek(event + 1, job)?;
    // A mapped image is saved with its memory.
    let is_mapped = replay.objects.memory.is_mapped_image(slice.image.id);
    if !is_mapped && is_unsaved_before(&replay.capture, slice.image.id, event + 1) {
        job.notice(&format!(
            "{} shows as zeros here: what it held before was not saved, as nothing reads it",
            slice.image
        ));
    }
    let texels = match form {
        ImageForm::Decoded => decode(replay, slice)?,
        ImageForm::Raw => stored(replay, slice, &slice.parts)?,
        ImageForm::Whole => {
            let mut parts = Vec::new();
            for (layer, mip) in (0..slice.shape.layers).flat_map(|it| (0..slice.shape.mips).map(move |mip| (it, mip))) {
                parts.extend(slice.parts.iter().map(|it| Part { layer, layers: 1, ..slice.shape.mip(it.aspect, mip) }));
            }
            stored(replay, slice, &parts)?
        }
    };
    Ok(slice.holding(texels))
}

/// The bytes of these parts, one after the other.
fn stored(replay: &mut Replay, slice: &Slice, parts: &[Part]) -> Result<Texels> {
    let mut bytes = Vec::new();
    for &part in parts {
        bytes.extend_from_slice(replay.image_bytes(slice.image.id, part, slice.subresource.sample)?);
    }
    let [width, height, _] = parts[0].extent;
    let channels = if slice.aspect == Aspect::Color { slice.shape.format.components.len() as u8 } else { 1 };
    Ok(Texels { width, height, encoding: Encoding::Raw, channels, bytes: bytes.into() })
}

/// The values of a subresource of any format, as it is where the replay stands.
pub fn decode(replay: &mut Replay, slice: &Slice) -> Result<Texels> {
    let (format, [width, height, _]) = (slice.shape.format, slice.parts[0].extent);
    if format.compression.is_some() {
        return decompress(replay, slice);
    }
    let planes = slice.parts.iter().map(|&part| Ok(stored(replay, slice, &[part])?.bytes.0));
    let mut planes = planes.collect::<Result<Vec<_>>>()?;
    if !format.planes.is_empty() {
        crate::planes::combine(format, width, height, &planes)
    } else if format.block_extent == [2, 1, 1] {
        crate::planes::spread_pairs(format, width, height, &planes[0])
    } else {
        texel::decode_image(format.value, slice.aspect, width, height, planes.swap_remove(0))
    }
}

/// The GPU decodes, so that the values are those that its shaders sampled.
fn decompress(replay: &mut Replay, slice: &Slice) -> Result<Texels> {
    let (part, plain) = (slice.parts[0], uncompressed(slice.shape.format));
    if !replay.gpu.supports(slice.shape.vk_format(), vk::FormatFeatureFlags::BLIT_SRC) {
        let (gpu, format) = (&replay.gpu.traits.name, &slice.description.format);
        return Err(Error::Unsupported(format!("{gpu} cannot decode {format}; export the image as raw instead")));
    }
    replay.pause()?;
    let decoded = replay.image(slice.image.id)?.in_general_layout(|image| image.converted(part, plain))?;
    let whole = decoded.shape.mip(decoded.shape.format.aspects()[0], 0);
    let bytes = decoded.read(whole, 0)?.read()?.to_vec();
    texel::decode_image(decoded.shape.format.value, Aspect::Color, part.extent[0], part.extent[1], bytes)
}

/// A format that holds a compressed one's values, and that a blit reaches with no change of colour space.
fn uncompressed(format: &Format) -> vk::Format {
    match (format.components.first().map(|component| component.numeric), format.components.len()) {
        (Some(Numeric::Srgb), _) => vk::Format::R8G8B8A8_SRGB,
        (Some(Numeric::Unorm), 3..) => vk::Format::R8G8B8A8_UNORM,
        (_, 1) => vk::Format::R32_SFLOAT,
        (_, 2) => vk::Format::R32G32_SFLOAT,
        _ => vk::Format::R32G32B32A32_SFLOAT,
    }
}
