//! Small pictures of several images at one event.

use crate::error::{Error, Result};
use crate::image::{self, Slice};
use crate::replay::Replay;
use framelight_model::texel::Decoder;
use framelight_protocol::{Job, Previews, Texels};

const LONGEST_SIDE: u32 = 192;

/// An image that cannot be decoded is left out.
pub fn read(replay: &mut Replay, slices: &[Slice], event: usize, job: &dyn Job) -> Result<Previews> {
    replay.seek(event + 1, job)?;
    let mut previews = Vec::new();
    for slice in slices {
        job.check_cancelled()?;
        match thinned(replay, slice) {
            Ok(texels) => previews.push(slice.holding(texels)),
            Err(Error::Unsupported(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Previews(previews))
}

/// Decoding is most of the cost, so where the format allows, only the texels that are kept are decoded.
fn thinned(replay: &mut Replay, slice: &Slice) -> Result<Texels> {
    let [width, height, _] = slice.parts[0].extent;
    if let Ok(decoder) = Decoder::new(slice.shape.format.value, slice.aspect) {
        let stored = replay.image_bytes(slice.image.id, slice.parts[0], slice.subresource.sample)?;
        let ([width, height], bytes) = thin(stored, [width, height]);
        return decoder.decode_image(width, height, bytes);
    }
    let texels = image::decode(replay, slice)?;
    let ([width, height], bytes) = thin(&texels.bytes, [width, height]);
    Ok(Texels { width, height, bytes: bytes.into(), ..texels })
}

/// Keeps evenly spaced texels of tightly packed rows.
fn thin(bytes: &[u8], size: [u32; 2]) -> ([u32; 2], Vec<u8>) {
    let step = size[0].max(size[1]).div_ceil(LONGEST_SIDE).max(1);
    let row_size = bytes.len() / size[1] as usize;
    let mut kept = Vec::new();
    for row in bytes.chunks_exact(row_size).step_by(step as usize) {
        row.chunks_exact(row_size / size[0] as usize).step_by(step as usize).for_each(|it| kept.extend_from_slice(it));
    }
    (size.map(|side| side.div_ceil(step)), kept)
}
