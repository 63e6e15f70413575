use super::image::picture::{self, Look};
use super::{Answer, Format, Moment, Part};
use crate::byte_size::size_in_words;
use crate::cli::open::OpenCapture;
use crate::cli::{WrongUsage, console, json, words};
use anyhow::Context;
use framelight_launch::typed_path;
use framelight_protocol::{BufferData, Crash, Link, Request};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("resource"))]
pub struct Arguments {
    /// An image's debug name or id, `presented`, or `presented:K` for window K
    #[arg(long, group = "resource")]
    image: Option<String>,
    /// A buffer's debug name or id
    #[arg(long, group = "resource", conflicts_with_all = ["Part", "Look"])]
    buffer: Option<String>,
    /// Its extension picks png, exr, dds (all mips and layers) or raw (tightly packed), the last two in the image's
    /// own format. With no image or buffer it is json, a trace for Perfetto
    #[arg(short, long, value_name = "OUT", value_parser = words::path())]
    output: PathBuf,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    look: Look,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let Arguments { output, moment, .. } = arguments;
    let extension = typed_path::extension(output);
    if arguments.image.is_none() && arguments.buffer.is_none() {
        if extension != "json" {
            return Err(WrongUsage("give --image or --buffer, or for a trace, a name that ends in .json".into()).into());
        }
        return super::as_ran::write_trace(output, moment.frame.number, Some(0), capture, format);
    }
    if let Some(name) = &arguments.image {
        return picture::export(name, output, (moment, &arguments.part, &arguments.look), capture, format);
    }
    if !matches!(extension.as_str(), "raw" | "bin") {
        return Err(WrongUsage("the name of a buffer's file must end in .raw".into()).into());
    }
    let link: Link = capture.ask(Request::FindBuffer { name: arguments.buffer.clone().unwrap_or_default() })?;
    let data: BufferData = capture.ask(Request::Buffer { buffer: link.id, at: moment.at(), offset: 0, size: None })?;
    if capture.info.crash.is_some() {
        console::say(Crash::KEPT_NOTE);
    }
    framelight_launch::write_whole(output, |file| file.write_all(&data.bytes))
        .with_context(|| format!("cannot write {}", output.display()))?;
    let object =
        json!({ "path": typed_path::to_text(output), "bytes": data.bytes.len(), "resource": json::link(&link) });
    let size = size_in_words(data.bytes.len() as u64);
    Ok(format.choose(|| object, || format!("Wrote {link} to {} ({size})", output.display())))
}
