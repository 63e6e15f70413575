//! Gives the texels of reads their values, and looks into those that came back black.

use crate::error::{Error, Result};
use crate::gpu::Part;
use crate::image::{Slice, aspect_of};
use crate::replay::Replay;
use framelight_model::texel;
use framelight_protocol::{Aspect, Color, Components, Flag, Read, Subresource, Texel};
use framelight_state::Id;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// The values are those where the replay stands.
pub fn fill_in(replay: &mut Replay, reads: &mut [Read]) -> Result<()> {
    let mut groups = FxHashMap::<_, Vec<&mut Texel>>::default();
    for texel in reads.iter_mut().flat_map(|read| &mut read.texels) {
        groups.entry((texel.image.image.id, texel.image.subresource)).or_default().push(texel);
    }
    for ((image, subresource), mut texels) in groups {
        match read_values(replay, image, subresource, &mut texels) {
            Ok(()) | Err(Error::Unsupported(_) | Error::OutOfRange(_)) => {}
            Err(error) => return Err(error),
        }
    }
    let mut remarks = FxHashMap::default();
    for read in reads {
        if read.value.is_none() {
            let flag = |texel: &Texel| Components { padded: texel.value?, count: 4 }.flag();
            let is_mixed = read.texels.iter().any(|texel| flag(texel).is_none());
            read.flag = read.texels.iter().filter_map(flag).find(|flag| *flag != Flag::Zero || !is_mixed);
        }
        let Some(texel) = read.main_texel().filter(|it| read.flag == Some(Flag::Zero) && is_black(it)) else {
            continue;
        };
        let remark = match remarks.entry((texel.image.image.id, texel.image.subresource)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(blankness(replay, texel)?),
        };
        read.remarks.splice(..0, remark.clone());
    }
    Ok(())
}

fn is_black(texel: &Texel) -> bool {
    texel.value.is_some_and(|value| value.to_f32()[..3] == [0.0; 3])
}

fn read_values(replay: &mut Replay, image: Id, subresource: Subresource, texels: &mut [&mut Texel]) -> Result<()> {
    let slice = Slice::find(&replay.capture, image, subresource)?;
    let ([whole], [1, 1, 1]) = (&slice.parts[..], slice.shape.format.block_extent) else {
        let decoded = crate::image::decode(replay, &slice)?;
        texels.iter_mut().for_each(|texel| texel.value = decoded.get(texel.x, texel.y));
        return Ok(());
    };
    let ends = |along: fn(&Texel) -> u32| {
        texels.iter().map(|texel| along(texel)).fold((u32::MAX, 0), |(first, last), at| (first.min(at), last.max(at)))
    };
    let ((left, right), (top, bottom)) = (ends(|texel| texel.x), ends(|texel| texel.y));
    let part = Part { offset: [left, top, whole.offset[2]], extent: [right - left + 1, bottom - top + 1, 1], ..*whole };
    let (copy, size) = (replay.read_image(image, part, subresource.sample)?, part.aspect.block_size as usize);
    let (bytes, aspect) = (copy.read()?, aspect_of(part.aspect.bit));
    let decode = |index: usize| -> Option<Color> {
        texel::decode(slice.shape.format.value, aspect, bytes.get(index * size..(index + 1) * size)?)
    };
    for texel in texels {
        texel.value = decode((texel.y - top) as usize * part.extent[0] as usize + (texel.x - left) as usize);
    }
    Ok(())
}

/// What to say if the whole subresource is as black as this texel of it.
fn blankness(replay: &mut Replay, texel: &Texel) -> Result<Option<String>> {
    let (image, own, shape) = (&texel.image.image, texel.image.subresource, &texel.image.description);
    let mut is_uniform = |subresource| -> Result<bool> {
        let part = Slice::find(&replay.capture, image.id, subresource)?.parts[0];
        let (copy, size) = (replay.read_image(image.id, part, own.sample)?, part.aspect.block_size as usize);
        let bytes = copy.read()?;
        Ok(bytes[size..] == bytes[..bytes.len() - size])
    };
    if own.aspect != Some(Aspect::Color) || !is_uniform(own)? {
        return Ok(None);
    }
    let (top, mut corner) = (Subresource { mip: 0, ..own }, Texel { x: 0, y: 0, ..texel.clone() });
    let is_top_uniform = own.mip == 0 || is_uniform(top)?;
    read_values(replay, image.id, top, &mut [&mut corner])?;
    let part = match (shape.layers, shape.depth) {
        (2.., _) => format!("layer {} of ", own.layer),
        (_, 2..) => format!("slice {} of ", own.slice),
        _ => String::new(),
    };
    Ok(Some(match is_top_uniform && is_black(&corner) {
        true => format!("all of {part}{image} is black. Is it the right image, and has it been filled?"),
        false => format!("all of mip {} of {part}{image} is black, but mip 0 is not. Were its mips made?", own.mip),
    }))
}
