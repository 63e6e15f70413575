//! Compares a replay with what the program's own GPU work produced.

use crate::buffer::Wanted;
use crate::error::{Error, Result};
use crate::gpu::Part;
use crate::replay::{Replay, packed_parts};
use framelight_model::Capture;
use framelight_protocol::{Difference, Job, Verification};
use framelight_schema::Handle;
use framelight_schema::format::ASPECT_DEPTH;
use framelight_state::Id;

/// How many pixels or bytes differ, and where the first is.
type Mismatch = Option<(u64, String)>;

pub fn verify(replay: &mut Replay, job: &dyn Job) -> Result<Verification> {
    let capture = replay.capture.clone();
    let witnesses = capture.manifest.witnesses.iter().filter_map(|it| Some((event_shown(&capture, it.entry)?, it)));
    let mut witnesses: Vec<_> = witnesses.collect();
    witnesses.sort_by_key(|(event, _)| *event);

    let mut result =
        Verification { gpu: replay.gpu.traits.name.clone(), notes: replay.notices.clone(), ..Default::default() };
    for (event, witness) in witnesses {
        replay.seek(event + 1, job)?;
        job.check_cancelled()?;
        let expected = capture.bytes(&witness.bytes)?;
        let is_image = replay.objects.images.contains_key(&witness.resource);
        let (kind, mismatch, compared, differing) = if is_image {
            let mismatch = compare_image(replay, witness.resource, &expected)?;
            (Handle::Image, mismatch, &mut result.compared_images, &mut result.differing_pixels)
        } else {
            let mismatch = compare_buffer(replay, witness.resource, &expected)?;
            (Handle::Buffer, mismatch, &mut result.compared_buffers, &mut result.differing_bytes)
        };
        *compared += 1;
        if let Some((count, first)) = mismatch {
            *differing += count;
            let (resource, at) = (capture.link(kind, witness.resource), capture.event_ref(event));
            result.differences.push(Difference { resource, at, count, first });
        }
    }
    let compared = result.compared_images + result.compared_buffers;
    result.matches = compared > 0 && result.differences.is_empty();
    let (system, here) = (&capture.summary.system, &replay.gpu.traits.properties);
    if compared == 0 {
        result.notes.push(
            "the frames presented nothing and wrote nothing that was kept, so there is nothing to compare".into(),
        );
    } else if !result.matches
        && (system.vendor_id, system.device_id, system.driver_version)
            != (here.vendor_id, here.device_id, here.driver_version)
    {
        let (gpu, driver) = (&system.gpu, &system.driver);
        result.notes.push(format!("the capture was made on {gpu} ({driver}); another driver may round differently"));
    }
    Ok(result)
}

/// The event whose result a witness of this entry shows. The last entry's is the last event, however they were ordered.
fn event_shown(capture: &Capture, entry: u32) -> Option<usize> {
    let is_last = entry as usize + 1 >= capture.manifest.journal.len();
    let own = capture.events.iter().rposition(|event| event.entry == entry).filter(|_| !is_last);
    own.or_else(|| capture.events.iter().rposition(|event| event.entry <= entry))
}

fn wrong_size() -> Error {
    Error::Damaged("what the program showed was saved with the wrong size".into())
}

fn compare_buffer(replay: &mut Replay, buffer: Id, expected: &[u8]) -> Result<Mismatch> {
    let actual = Wanted::find(&replay.capture, buffer, 0, None)?.read(replay)?;
    if actual.len() != expected.len() {
        return Err(wrong_size());
    }
    Ok(differing_blocks(&actual, expected, 1, 1).map(|(count, first)| (count, format!("byte {first}"))))
}

fn compare_image(replay: &mut Replay, image: Id, expected: &[u8]) -> Result<Mismatch> {
    let info = replay.image(image)?.info.clone();
    if expected.len() as u64 != info.packed_size() {
        return Err(wrong_size());
    }
    let mut mismatch: Mismatch = None;
    for (part, sample, range) in packed_parts(&info) {
        let size = part.aspect.block_size as usize;
        // The last byte of a 24-bit depth is undefined.
        let is_depth24 =
            part.aspect.bit == ASPECT_DEPTH && info.format.component('D').is_some_and(|depth| depth.bits == 24);
        let actual = replay.read_image(image, part, sample)?;
        if let Some((count, first)) =
            differing_blocks(actual.read()?, &expected[range], size, if is_depth24 { 3 } else { size })
        {
            mismatch.get_or_insert_with(|| (0, place_in_words(part, first))).0 += count;
        }
    }
    Ok(mismatch)
}

/// How many blocks differ in their first `meaningful` bytes, and which is the first.
fn differing_blocks(actual: &[u8], expected: &[u8], size: usize, meaningful: usize) -> Option<(u64, usize)> {
    if actual == expected {
        return None;
    }
    let pairs = actual.chunks_exact(size).zip(expected.chunks_exact(size)).enumerate();
    let mut differing = pairs.filter(|(_, (a, b))| a[..meaningful] != b[..meaningful]).map(|(index, _)| index);
    differing.next().map(|first| (1 + differing.count() as u64, first))
}

fn place_in_words(part: Part, block: usize) -> String {
    let [columns, rows] = [0, 1].map(|axis| part.extent[axis].div_ceil(part.aspect.block_extent[axis]) as usize);
    let [block_width, block_height, _] = part.aspect.block_extent.map(|side| side as usize);
    let (x, y, layer) = (block % columns * block_width, block / columns % rows * block_height, block / columns / rows);
    match (part.mip, part.layer as usize + layer) {
        (0, 0) => format!("pixel {x},{y}"),
        (mip, layer) => {
            format!("pixel {x},{y} of mip {mip}, {} {layer}", if part.extent[2] > 1 { "slice" } else { "layer" })
        }
    }
}

#[test]
fn blocks_differ_only_by_their_meaningful_bytes() {
    let expected = [0; 12];
    assert_eq!(differing_blocks(&[0, 0, 0, 9, 0, 1, 0, 0, 1, 1, 0, 0], &expected, 4, 3), Some((2, 1)));
    assert_eq!(differing_blocks(&[0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0], &expected, 4, 3), None);
    assert_eq!(differing_blocks(&[0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0], &expected, 4, 4), Some((1, 0)));
}
