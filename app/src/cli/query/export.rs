use super::{Answer, Format, Moment, Part};
use crate::cli::console::{self, size_in_words};
use crate::cli::open::OpenCapture;
use crate::cli::{WrongUsage, json};
use anyhow::Context;
use framelight_protocol::{Aspect, BufferData, Color, Encoding, Image, ImageForm, Link, Request};
use image::ImageEncoder;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("resource"))]
pub struct Arguments {
    /// An image's debug name or id, `presented`, or `presented:K` for window K
    #[arg(long, group = "resource")]
    image: Option<String>,
    /// A buffer's debug name or id
    #[arg(long, group = "resource", conflicts_with = "Part")]
    buffer: Option<String>,
    /// Its extension picks png, or raw: tightly packed, in the image's own format. With no image or buffer it is
    /// json, a trace for Perfetto
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    part: Part,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let Arguments { output, moment, .. } = arguments;
    let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if arguments.image.is_none() && arguments.buffer.is_none() {
        if extension != "json" {
            return Err(WrongUsage("give --image or --buffer, or for a trace, a name that ends in .json".into()).into());
        }
        return super::as_ran::write_trace(output, moment.frame.number, Some(0), capture, format);
    }
    let form = match (extension.as_str(), &arguments.image) {
        ("raw" | "bin", _) => ImageForm::Raw,
        ("png", Some(_)) => ImageForm::Decoded,
        (_, Some(_)) => return Err(WrongUsage("the name of an image's file must end in .png or .raw".into()).into()),
        (_, None) => return Err(WrongUsage("the name of a buffer's file must end in .raw".into()).into()),
    };
    let mut object = json!({ "path": output.to_string_lossy() });
    let (link, bytes, shape) = if let Some(name) = &arguments.image {
        let image = moment.find_image(capture, name)?.id;
        let at = moment.at_for_image(capture, name, image);
        let request = Request::Image { image, at, subresource: arguments.part.subresource(), form };
        let image: Image = capture.ask(request)?;
        let (width, height, pixel_format) = (image.texels.width, image.texels.height, &image.description.format);
        (object["width"], object["height"], object["format"]) = (json!(width), json!(height), json!(pixel_format));
        let shape = format!("{width}×{height} {pixel_format}, ");
        let bytes = if form == ImageForm::Raw { image.texels.bytes.0 } else { encode_png(&image)? };
        (image.image, bytes, shape)
    } else {
        let link: Link = capture.ask(Request::FindBuffer { name: arguments.buffer.clone().unwrap_or_default() })?;
        let data: BufferData =
            capture.ask(Request::Buffer { buffer: link.id, at: moment.at(), offset: 0, size: None })?;
        (link, data.bytes.0, String::new())
    };
    std::fs::write(output, &bytes).with_context(|| format!("cannot write {}", output.display()))?;
    (object["bytes"], object["resource"]) = (json!(bytes.len()), json::link(&link));
    let size = size_in_words(bytes.len() as u64);
    Ok(format.choose(|| object, || format!("Wrote {link} to {} ({shape}{size})", output.display())))
}

/// The stored values in eight bits, with no sRGB conversion. Depth and stencil are grey.
fn encode_png(image: &Image) -> anyhow::Result<Vec<u8>> {
    let texels = &image.texels;
    let mut rgba = match texels.encoding {
        Encoding::Rgba8 | Encoding::Bgra8 => texels.bytes.to_vec(),
        _ => quantise(image)?,
    };
    if texels.encoding == Encoding::Bgra8 {
        rgba.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
    }
    let expected = u64::from(texels.width) * u64::from(texels.height) * 4;
    anyhow::ensure!(rgba.len() as u64 == expected, "the replay gave an image of the wrong size");
    let mut png = Vec::new();
    let encoder = image::codecs::png::PngEncoder::new(&mut png);
    encoder.write_image(&rgba, texels.width, texels.height, image::ExtendedColorType::Rgba8)?;
    Ok(png)
}

fn quantise(Image { texels, subresource, .. }: &Image) -> anyhow::Result<Vec<u8>> {
    let grey = matches!(subresource.aspect, Some(Aspect::Depth | Aspect::Stencil));
    let mut rgba = Vec::new();
    let mut clamped = 0;
    for (x, y) in (0..texels.height).flat_map(|y| (0..texels.width).map(move |x| (x, y))) {
        let color = texels.get(x, y).context("the replay gave an image that cannot be decoded; export it as .raw")?;
        let scale = if matches!(color, Color::Float(_)) { 255.0 } else { 1.0 };
        let [red, green, blue, alpha] = color.to_f32().map(|channel| (channel * scale).round());
        let alpha = if texels.channels < 4 { 255.0 } else { alpha };
        let pixel = if grey { [red, red, red, alpha] } else { [red, green, blue, alpha] };
        clamped += u64::from(pixel.iter().any(|channel| !(0.0..=255.0).contains(channel)));
        rgba.extend(pixel.map(|channel| channel as u8));
    }
    if clamped > 0 {
        console::say(format_args!("{clamped} pixels do not fit in a PNG and were clamped; .raw keeps their values"));
    }
    Ok(rgba)
}
