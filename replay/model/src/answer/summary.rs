//! A file's summary and thumbnail.

use crate::sections::{self, file_error};
use crate::texel::Decoder;
use ash::vk;
use framelight_file::Reader;
use framelight_protocol::{Aspect, Error, Frame, Program, Summary, System, Thumbnail, Trigger};
use framelight_schema::format::{Format, Numeric};
use framelight_state::saved;
use std::path::Path;

/// Each pixel of a thumbnail is the mean of this many samples across and down.
const SAMPLES: u64 = 3;
const MAX_THUMBNAIL: u32 = 2048;
/// Enough for 8K in half floats. A folder's covers are read just for listing it.
const MAX_COVER_BLOBS: usize = 64;

/// Reads only what a list of captures needs. `thumbnail` is its longest side, or 0 for none.
pub fn summary(path: &Path, thumbnail: u32) -> Result<Summary, Error> {
    let file = Reader::open(path).map_err(file_error)?;
    let saved: saved::Summary = sections::read(&file, saved::SUMMARY_SECTION)?;
    let cover = saved.cover.as_ref().filter(|cover| thumbnail > 0 && cover.bytes.len() <= MAX_COVER_BLOBS);
    let mut thumbnail =
        cover.and_then(|cover| shrink(cover, &file.blobs(&cover.bytes).ok()?, thumbnail.min(MAX_THUMBNAIL)));
    let has_window = saved.frames.iter().any(|frame| frame.presents.iter().any(|count| *count > 0));
    if let Some(thumbnail) = thumbnail.as_mut().filter(|_| !has_window && crate::gl::draws_only_bottom_up(&file)) {
        framelight_protocol::reverse_rows(&mut thumbnail.rgba.0, thumbnail.height);
    }
    Ok(Summary { thumbnail, ..describe(&file, &saved) })
}

pub(crate) fn describe(file: &Reader, saved: &saved::Summary) -> Summary {
    let saved::Summary { program, system, trigger, frames, mut notices, .. } = saved.clone();
    if file.is_cut() {
        notices.push("The end of the file is missing; copy it again if an answer fails.".into());
    }
    let notes = read_notes(file).unwrap_or_else(|| {
        notices.push("The program's notes are damaged; copy the file again.".into());
        Vec::new()
    });
    let saved::Program { path, arguments, environment, application, engine } = program;
    let frame = |frame: saved::Frame| Frame {
        number: frame.number,
        duration_ms: frame.duration_ms,
        cpu_ms: frame.cpu_ms,
        gpu_ms: frame.gpu_ms,
        layer_ms: frame.layer_ms,
        layer_gpu_ms: frame.layer_gpu_ms,
        overlaps_save: frame.overlaps_save,
        draws: frame.draws,
        dispatches: frame.dispatches,
        presents: frame.presents,
        ended_by: frame.ended_by,
        unusual: frame.unusual,
    };
    let version = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    Summary {
        format_version: file.format_version(),
        file_bytes: file.size(),
        program: Program { path, arguments, environment, application, engine },
        system: System {
            framelight: system.framelight,
            kernel: system.kernel,
            gpu: system.gpu,
            driver: system.driver,
            vulkan: version.map(|part| part(system.api_version).to_string()).join("."),
            vendor_id: system.vendor_id,
            device_id: system.device_id,
            hidden_extensions: system.hidden_extensions,
            host_write_methods: system.host_write_methods,
            saved_at: system.saved_at,
        },
        crash: crate::crash::reason_of(&trigger),
        trigger: Trigger { frame: trigger.frame, reason: trigger.reason, condition: trigger.condition },
        frames: frames.into_iter().map(frame).collect(),
        notices,
        thumbnail: None,
        notes: notes.into_iter().map(|note| (note.frame, note.text)).collect(),
    }
}

fn read_notes(file: &Reader) -> Option<Vec<saved::Note>> {
    if !file.has_section(saved::NOTES_SECTION) {
        return Some(Vec::new());
    }
    sections::read(file, saved::NOTES_SECTION).ok()
}

fn shrink(cover: &saved::Cover, bytes: &[u8], longest: u32) -> Option<Thumbnail> {
    let format = Format::of(cover.format)?;
    let decoder = Decoder::new(cover.format, if format.has_depth() { Aspect::Depth } else { Aspect::Color }).ok()?;
    // Floating-point images hold linear light, and the others what a display expects.
    let is_linear = matches!(format.components.first()?.numeric, Numeric::Sfloat | Numeric::Ufloat);
    let (full_width, full_height) = (u64::from(cover.width), u64::from(cover.height));
    let side = full_width.max(full_height);
    let scaled = |length: u64| Some((length * side.min(longest.into())).checked_div(side)?.max(1));
    let (width, height) = (scaled(full_width)?, scaled(full_height)?);

    let mut rgba = Vec::new();
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let mut sum = [0.0; 3];
        for sample in 0..SAMPLES * SAMPLES {
            let column = (x * SAMPLES + sample % SAMPLES) * full_width / (width * SAMPLES);
            let row = (y * SAMPLES + sample / SAMPLES) * full_height / (height * SAMPLES);
            let offset = ((row * full_width + column) as usize).checked_mul(decoder.size())?;
            let color = decoder.decode(bytes.get(offset..)?)?.to_f32();
            sum = [sum[0] + color[0], sum[1] + color[1], sum[2] + color[2]];
        }
        let mean = sum.map(|sum| sum / (SAMPLES * SAMPLES) as f32);
        rgba.extend(mean.map(|value| (255.0 * if is_linear { value.powf(1.0 / 2.2) } else { value }).round() as u8));
        rgba.push(255);
    }
    Some(Thumbnail { width: width as u32, height: height as u32, rgba: rgba.into() })
}

#[test]
fn a_thumbnail_keeps_the_shape_and_the_colours() {
    let format = vk::Format::B8G8R8A8_UNORM.as_raw() as u32;
    let cover = saved::Cover { format, width: 12, height: 6, bytes: Vec::new() };
    let blue_then_red = [[[255, 0, 0, 0]; 6], [[0, 0, 255, 0]; 6]].as_flattened().as_flattened().repeat(6);
    let thumbnail = shrink(&cover, &blue_then_red, 2).unwrap();
    assert_eq!((thumbnail.width, thumbnail.height), (2, 1));
    assert_eq!(*thumbnail.rgba, [0, 0, 255, 255, 255, 0, 0, 255]);
    assert_eq!(shrink(&cover, &blue_then_red[..40], 2), None);
}
