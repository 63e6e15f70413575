//! How one resource differs from its witness.

use crate::buffer::Wanted;
use crate::error::{Error, Result};
use crate::gpu::Part;
use crate::image::aspect_of;
use crate::replay::{Replay, packed_parts};
use framelight_model::texel::Decoder;
use framelight_schema::format::ASPECT_DEPTH;
use framelight_state::Id;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Counts are of pixels, or of a buffer's bytes.
#[derive(Default)]
pub struct Mismatch {
    compared: u64,
    pub count: u64,
    /// The sum of each pixel's error, from 0 to 1.
    error: f64,
    /// In any channel of an image whose values can be read.
    pub largest: Option<f32>,
    /// Where the first is, in words.
    pub first: String,
    /// Of where it differs and what the replay has there, so that two replays can be told apart.
    fingerprint: DefaultHasher,
}

impl Mismatch {
    /// The mean over all pixels of the worst channel's error, as a share of 1 or of the value if that is larger.
    /// `None` where the values cannot be read, as a buffer's.
    pub fn mean_error(&self) -> Option<f64> {
        (self.count == 0 || self.largest.is_some()).then(|| self.error / self.compared.max(1) as f64)
    }

    pub fn fingerprint(&self) -> u64 {
        self.fingerprint.finish()
    }

    /// Compares blocks of `size` bytes by their first `meaningful` ones.
    fn add(
        &mut self,
        [actual, expected]: [&[u8]; 2],
        (size, meaningful): (usize, usize),
        decoder: Option<&Decoder>,
        place: impl Fn(usize) -> String,
    ) {
        let blocks = (actual.len() / size) as u64;
        let pairs = actual.chunks_exact(size).zip(expected.chunks_exact(size)).enumerate();
        for (index, (actual, expected)) in pairs.take(if actual == expected { 0 } else { usize::MAX }) {
            if actual[..meaningful] == expected[..meaningful] {
                continue;
            }
            if self.count == 0 {
                self.first = place(index);
            }
            self.count += 1;
            (self.compared + index as u64, &actual[..meaningful]).hash(&mut self.fingerprint);
            let channels = decoder.and_then(|it| Some((it.decode(actual)?.to_f32(), it.decode(expected)?.to_f32())));
            let Some((actual, expected)) = channels else {
                self.error += 1.0;
                continue;
            };
            let gaps = [0, 1, 2, 3].map(|channel| (actual[channel] - expected[channel]).abs());
            // `min` makes a NaN count in full.
            let errors = gaps.iter().zip(expected).map(|(gap, value)| (gap / value.abs().max(1.0)).min(1.0));
            self.error += f64::from(errors.fold(0.0, f32::max));
            self.largest = gaps.into_iter().filter(|gap| gap.is_finite()).chain(self.largest).reduce(f32::max);
        }
        self.compared += blocks;
    }
}

/// All of a resource, laid out as a witness is.
pub fn read_whole(replay: &mut Replay, resource: Id) -> Result<Vec<u8>> {
    let Ok(info) = replay.image(resource).map(|image| image.info.clone()) else {
        return Wanted::find(&replay.capture, resource, 0, None)?.read(replay);
    };
    // It grows only by what the GPU had room for.
    let mut bytes = Vec::new();
    for (part, sample, range) in packed_parts(&info) {
        let read = replay.read_image(resource, part, sample)?;
        bytes.resize(range.start, 0);
        bytes.extend_from_slice(read.read()?);
        bytes.resize(range.end, 0);
    }
    Ok(bytes)
}

pub fn compare(replay: &mut Replay, resource: Id, expected: &[u8]) -> Result<Mismatch> {
    let mut mismatch = Mismatch::default();
    let wrong_size = || Error::Damaged("what the program showed was saved with the wrong size".into());
    let Ok(info) = replay.image(resource).map(|image| image.info.clone()) else {
        let actual = read_whole(replay, resource)?;
        if actual.len() != expected.len() {
            return Err(wrong_size());
        }
        mismatch.add([&actual, expected], (1, 1), None, |byte| format!("byte {byte}"));
        return Ok(mismatch);
    };
    if expected.len() as u64 != info.packed_size() {
        return Err(wrong_size());
    }
    for (part, sample, range) in packed_parts(&info) {
        let size = part.aspect.block_size as usize;
        // The last byte of a 24-bit depth is undefined.
        let is_depth24 =
            part.aspect.bit == ASPECT_DEPTH && info.format.component('D').is_some_and(|depth| depth.bits == 24);
        let decoder = Decoder::new(info.format.value, aspect_of(part.aspect.bit)).ok().filter(|it| it.size() == size);
        let actual = replay.read_image(resource, part, sample)?;
        let sizes = (size, if is_depth24 { 3 } else { size });
        let is_bottom_up = replay.capture.is_bottom_up(resource);
        mismatch.add([actual.read()?, &expected[range]], sizes, decoder.as_ref(), |block| {
            place_in_words(part, block, is_bottom_up)
        });
    }
    Ok(mismatch)
}

fn place_in_words(part: Part, block: usize, is_bottom_up: bool) -> String {
    let [columns, rows] = [0, 1].map(|axis| part.extent[axis].div_ceil(part.aspect.block_extent[axis]) as usize);
    let [block_width, block_height, _] = part.aspect.block_extent.map(|side| side as usize);
    let (x, y, layer) = (block % columns * block_width, block / columns % rows * block_height, block / columns / rows);
    let y = if is_bottom_up { part.extent[1] as usize - 1 - y } else { y };
    match (part.mip, part.layer as usize + layer) {
        (0, 0) => format!("pixel {x},{y}"),
        (mip, layer) => {
            format!("pixel {x},{y} of mip {mip}, {} {layer}", if part.extent[2] > 1 { "slice" } else { "layer" })
        }
    }
}

#[test]
fn blocks_differ_only_by_their_meaningful_bytes() {
    let compare = |actual: &[u8], meaningful| {
        let mut mismatch = Mismatch::default();
        mismatch.add([actual, &[0; 12]], (4, meaningful), None, |block| block.to_string());
        (mismatch.count, mismatch.first)
    };
    assert_eq!(compare(&[0, 0, 0, 9, 0, 1, 0, 0, 1, 1, 0, 0], 3), (2, "1".into()));
    assert_eq!(compare(&[0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0], 3), (0, String::new()));
    assert_eq!(compare(&[0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0], 4), (1, "0".into()));
}

#[test]
fn errors_are_averaged_over_all_pixels() {
    const R8G8B8A8_UNORM: u32 = 37;
    let decoder = Decoder::new(R8G8B8A8_UNORM, framelight_protocol::Aspect::Color).unwrap();
    let mut mismatch = Mismatch::default();
    mismatch
        .add([&[100, 0, 0, 0, 0, 51, 0, 0], &[100, 0, 0, 0, 0, 0, 0, 0]], (4, 4), Some(&decoder), |_| String::new());
    assert_eq!((mismatch.count, mismatch.largest), (1, Some(0.2)));
    assert!((mismatch.mean_error().unwrap() - 0.1).abs() < 1e-6);
}
