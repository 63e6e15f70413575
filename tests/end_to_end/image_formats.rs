//! Each format's values, against what the program's own shaders sampled.

use crate::bench::{Bench, words_of};
use std::path::Path;

/// The texels of an EXR file, row by row.
pub fn read_exr(path: &Path) -> Vec<[f32; 4]> {
    let create = |size: exr::math::Vec2<usize>, _: &_| vec![vec![[0f32; 4]; size.width()]; size.height()];
    let set = |rows: &mut Vec<Vec<[f32; 4]>>, at: exr::math::Vec2<usize>, texel: (f32, f32, f32, f32)| {
        rows[at.y()][at.x()] = texel.into();
    };
    exr::prelude::read_first_rgba_layer_from_file(path, create, set).unwrap().layer_data.channel_data.pixels.concat()
}

/// As the scene's function of this name.
fn noise(index: u32) -> u8 {
    ((index + 1).wrapping_pow(2).wrapping_mul(2_654_435_761) >> 24) as u8
}

fn linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Whether a stored value explains the bits that a shader got.
fn agrees(format: &str, aspect: &str, channel: usize, stored: f32, bits: u32) -> bool {
    if aspect != "depth" && format.contains("INT") {
        return stored == if format.contains("SINT") { bits.cast_signed() as f32 } else { bits as f32 };
    }
    let is_encoded = format.contains("SRGB") && channel < 3;
    let (shown, sampled) = (if is_encoded { linear(stored) } else { stored }, f32::from_bits(bits));
    let tolerance = match format {
        // Compressed colours are shown in eight bits, of which the last is worth most at the top of the sRGB curve.
        _ if is_encoded => 2.3 / 255.0,
        _ if format.contains("FLOAT") => 1e-4 * sampled.abs().max(1.0),
        // A driver may filter in eight bits, or read ten bits as the top of sixteen.
        _ => 1.0 / 255.0,
    };
    shown == sampled || (shown.is_nan() && sampled.is_nan()) || (shown - sampled).abs() <= tolerance
}

/// Returns the formats that the driver offered.
fn check_formats(scene: &str) -> Vec<String> {
    let bench = Bench::new();
    let printed = bench.capture("--frame 1", &format!("{scene} --frames 2")).stdout;
    let lines: Vec<[&str; 3]> =
        printed.lines().map(|line| Vec::from_iter(line.split(' ')).try_into().unwrap()).collect();
    let exports = lines.iter().map(|[_, format, aspect]| {
        let flag = if *aspect == "stencil" { "--stencil" } else { "" };
        format!("export --image {format} {flag} -o {format}-{aspect}.exr")
    });
    let answers = bench.ask_all(exports.chain(["export --image sampled -o sampled.raw".into(), "verify".into()]));
    assert_eq!(answers.last().unwrap()["matches"], true, "{}", answers.last().unwrap());
    let sampled = words_of(&std::fs::read(bench.path("sampled.raw")).unwrap());
    let noise = words_of(&Vec::from_iter((0..512).map(noise)));

    let mut wrong = Vec::new();
    for [tile, format, aspect] in &lines {
        let shown = read_exr(&bench.path(&format!("{format}-{aspect}.exr")));
        assert_eq!(shown.len(), 64);
        let expected = |at: usize| match tile.parse::<usize>() {
            Ok(tile) => &sampled.as_chunks::<4>().0[(tile / 16 * 8 + at / 8) * 128 + tile % 16 * 8 + at % 8][..],
            Err(_) => &noise.as_chunks::<2>().0[at][..],
        };
        // What a shader reads beside depth or stencil is the driver's choice.
        let channels = if *aspect == "color" { 4 } else { 1 };
        let differs = |at: &usize| {
            let mut pairs = shown[*at].iter().zip(expected(*at)).enumerate().take(channels);
            !pairs.all(|(channel, (stored, bits))| agrees(format, aspect, channel, *stored, *bits))
        };
        wrong.extend(
            (0..64).find(differs).map(|at| format!("{format} {aspect} {at}: {:?}, {:x?}", shown[at], expected(at))),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    lines.iter().map(|[_, format, _]| format.to_string()).collect()
}

#[test]
fn every_format_shows_what_a_shader_samples() {
    let formats = check_formats("formats");
    // Every driver for Linux's desktops has these.
    for format in ["R5G6B5_UNORM_PACK16", "E5B9G9R9_UFLOAT_PACK32", "D16_UNORM", "BC6H_SFLOAT_BLOCK", "BC7_SRGB_BLOCK"]
    {
        assert!(formats.iter().any(|it| it == format), "{format} is not among {formats:?}");
    }
}

#[test]
#[ignore = "needs Mesa 26: planar and subsampled formats"]
fn every_video_format_shows_what_a_shader_samples() {
    let formats = check_formats("video-formats");
    for format in ["G8_B8R8_2PLANE_420_UNORM", "G8B8G8R8_422_UNORM"] {
        assert!(formats.iter().any(|it| it == format), "{format} is not among {formats:?}");
    }
}
