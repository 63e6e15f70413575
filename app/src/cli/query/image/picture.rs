//! Writes an image to a file, with the choices of the viewer.

use super::{fetch, overlay_parser, parse_range};
use crate::byte_size::size_in_words;
use crate::cli::console;
use crate::cli::open::OpenCapture;
use crate::cli::query::{Answer, Format, Moment, Part};
use crate::cli::{WrongUsage, json};
use crate::imaging::Mapping;
use crate::imaging::files::FileKind;
use framelight_launch::typed_path;
use framelight_protocol::{Color, Encoding, Image, OverlayKind, Texels};
use serde_json::json;
use std::path::Path;

#[derive(clap::Args)]
pub struct Look {
    /// Some of r, g, b and a, such as rgb; one alone is grey
    #[arg(long, value_parser = parse_channels)]
    channels: Option<[bool; 4]>,
    /// The values that become black and white, or `fit`
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = parse_range_or_fit)]
    range: Option<Range>,
    /// Treat the values as linear light, and encode them as sRGB
    #[arg(long)]
    gamma: bool,
    /// Convert Cr, Y and Cb in red, green and blue, by BT.709 with the narrow range
    #[arg(long)]
    ycbcr: bool,
    /// Turn it upside down, in an exr too
    #[arg(long)]
    flip: bool,
    /// Mark what the draw of --event does, or the values that are NaN, infinite or negative
    #[arg(long, value_parser = overlay_parser())]
    overlay: Option<OverlayKind>,
}

/// `None` fits it to the image.
#[derive(Clone, Copy)]
struct Range(Option<[f32; 2]>);

fn parse_range_or_fit(text: &str) -> Result<Range, &'static str> {
    match text {
        "fit" => Ok(Range(None)),
        _ => parse_range(text).map(Some).map(Range).map_err(|_| "write fit, or two different numbers such as 0,0.5"),
    }
}

fn parse_channels(text: &str) -> Result<[bool; 4], &'static str> {
    let text = text.to_lowercase();
    let is_valid = !text.is_empty() && text.chars().all(|letter| "rgba".contains(letter));
    is_valid.then(|| ['r', 'g', 'b', 'a'].map(|letter| text.contains(letter))).ok_or("write some of r, g, b and a")
}

impl Look {
    /// The first flag that this kind of file has no use for.
    fn unused_by(&self, kind: FileKind) -> Option<&'static str> {
        let given = [
            (self.channels.is_some(), "--channels"),
            (self.range.is_some(), "--range"),
            (self.gamma, "--gamma"),
            (self.ycbcr, "--ycbcr"),
            (self.overlay.is_some(), "--overlay"),
            (self.flip && kind != FileKind::Exr, "--flip"),
        ];
        given.into_iter().find(|(is_given, _)| *is_given && kind != FileKind::Png).map(|(_, flag)| flag)
    }

    fn mapping(&self, image: &Image) -> Mapping {
        let stored = Mapping::as_stored(image);
        let channels = if self.overlay.is_some() { Mapping::suited_to(image).channels } else { stored.channels };
        Mapping {
            channels: self.channels.unwrap_or(channels),
            range: self.range.map_or(stored.range, |range| range.0),
            is_linear: self.gamma,
            is_ycbcr: self.ycbcr,
            is_flipped: self.flip,
            ..stored
        }
    }
}

pub fn export(
    name: &str,
    output: &Path,
    (moment, part, look): (&Moment, &Part, &Look),
    capture: &mut OpenCapture,
    format: Format,
) -> anyhow::Result<Answer> {
    let kind = FileKind::of(output).ok_or_else(|| WrongUsage(FileKind::UNKNOWN.into()))?;
    if let Some(flag) = look.unused_by(kind) {
        let extension = kind.extension();
        return Err(WrongUsage(format!(".{extension} keeps the stored values; for {flag}, export a .png")).into());
    }
    let (image, overlay) = fetch(name, (moment, part), kind.form(), look.overlay, capture)?;
    let bytes =
        crate::cli::os::without_interruption(|| kind.write(output, &image, look.mapping(&image), overlay.as_ref()))?;
    if kind == FileKind::Png
        && look.range.is_none()
        && overlay.is_none()
        && let clamped @ 1.. = clamped_pixels(&image.texels)
    {
        console::say(format_args!(
            "{clamped} pixels do not fit in a PNG and were clamped; --range fit shows them, and .exr keeps their values"
        ));
    }
    let (Texels { width, height, .. }, link, pixel_format) = (&image.texels, &image.image, &image.description.format);
    let object = json!({
        "path": typed_path::to_text(output),
        "width": width,
        "height": height,
        "format": pixel_format,
        "bytes": bytes,
        "resource": json::link(link),
    });
    let (path, size) = (output.display(), size_in_words(bytes));
    Ok(format.choose(|| object, || format!("Wrote {link} to {path} ({width}×{height} {pixel_format}, {size})")))
}

fn clamped_pixels(texels: &Texels) -> usize {
    if matches!(texels.encoding, Encoding::Rgba8 | Encoding::Bgra8) {
        return 0;
    }
    let is_clamped = |color: &Color| {
        let scale = if matches!(color, Color::Float(_)) { 255.0 } else { 1.0 };
        color.to_f32().iter().any(|value| !(0.0..=255.0).contains(&(value * scale).round()))
    };
    (0..texels.height).flat_map(|y| (0..texels.width).filter_map(move |x| texels.get(x, y))).filter(is_clamped).count()
}
