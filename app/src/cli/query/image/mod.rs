//! Figures about an image, and about an overlay on it.

pub mod picture;

use super::{Answer, Format, Moment, Part};
use crate::cli::open::OpenCapture;
use crate::cli::table::{self, Table};
use crate::cli::{WrongUsage, console, json};
use crate::imaging::{FACES, Statistics, marks};
use crate::typed;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use framelight_protocol::{Aspect, Encoding, Image, ImageForm, Overlay, OverlayKind, Request};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// An image's debug name or id, `presented`, or `presented:K` for window K
    #[arg(long)]
    image: String,
    /// Also give this pixel's value, counting from the top left
    #[arg(long, value_name = "X,Y", value_parser = typed::pixel)]
    pixel: Option<(u32, u32)>,
    /// Also count the pixels that this overlay marks
    #[arg(long, value_parser = overlay_parser())]
    overlay: Option<OverlayKind>,
    /// The bins of the histogram
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    bins: u16,
    /// What the histogram spans [default: the finite values]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = parse_range)]
    range: Option<[f32; 2]>,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    part: Part,
}

pub fn parse_face(text: &str) -> Result<u32, &'static str> {
    let face = FACES.iter().position(|face| face.eq_ignore_ascii_case(text));
    face.map(|face| face as u32).ok_or("write +x, -x, +y, -y, +z or -z")
}

fn parse_range(text: &str) -> Result<[f32; 2], &'static str> {
    let number = |text: &str| text.trim().parse::<f32>().ok().filter(|number| number.is_finite());
    let range = text.split_once(',').and_then(|(low, high)| Some([number(low)?, number(high)?]));
    range.filter(|[low, high]| low != high).ok_or("write two different numbers, such as 0,0.5")
}

fn overlay_parser() -> impl TypedValueParser<Value = OverlayKind> {
    PossibleValuesParser::new(OverlayKind::ALL.map(marks::name))
        .try_map(|name| OverlayKind::ALL.into_iter().find(|kind| marks::name(*kind) == name).ok_or("no such overlay"))
}

fn fetch(
    name: &str,
    (moment, part): (&Moment, &Part),
    form: ImageForm,
    overlay: Option<OverlayKind>,
    capture: &mut OpenCapture,
) -> anyhow::Result<(Image, Option<Overlay>)> {
    if overlay.is_some_and(|kind| kind != OverlayKind::Nan) && moment.event.is_none() {
        return Err(WrongUsage("this overlay needs --event; `events --draws` lists the draws".into()).into());
    }
    let id = moment.find_image(capture, name)?.id;
    let (at, subresource) = (moment.at_for_image(capture, name, id), part.subresource());
    // In this order the replay need not go back.
    let overlay = overlay.map(|kind| capture.ask::<Overlay>(Request::Overlay { image: id, at, subresource, kind }));
    let overlay = overlay.transpose()?;
    overlay.iter().flat_map(|overlay| &overlay.notes).for_each(console::say);
    let image: Image = capture.ask(Request::Image { image: id, at, subresource, form })?;
    if part.face.is_some() && !image.description.cube {
        return Err(WrongUsage(format!("{} is not a cube; choose a layer with --layer", image.image)).into());
    }
    Ok((image, overlay))
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let place = (&arguments.moment, &arguments.part);
    let (image, overlay) = fetch(&arguments.image, place, ImageForm::Decoded, arguments.overlay, capture)?;
    if let Some((x, y)) = arguments.pixel.filter(|&(x, y)| image.texels.get(x, y).is_none()) {
        let (link, width, height) = (&image.image, image.texels.width, image.texels.height);
        return Err(WrongUsage(format!("{link} has no pixel {x},{y}: it is {width}×{height}, counting from 0")).into());
    }
    let statistics = Statistics::of(&image.texels, arguments.range, arguments.bins.into());
    let report = Report { image, overlay, statistics, pixel: arguments.pixel };
    Ok(format.choose(|| report.to_json(), || report.to_text()))
}

struct Report {
    image: Image,
    overlay: Option<Overlay>,
    statistics: Statistics,
    pixel: Option<(u32, u32)>,
}

impl Report {
    fn channel_names(&self) -> &'static [&'static str] {
        match self.image.subresource.aspect {
            Some(Aspect::Depth) => &["depth"],
            Some(Aspect::Stencil) => &["stencil"],
            _ => &["r", "g", "b", "a"],
        }
    }

    /// A stored value, with the digits that its type has.
    fn stored(&self, value: f64) -> Value {
        match self.image.texels.encoding {
            Encoding::U32 | Encoding::I32 => json::count(value),
            _ => json::float(value as f32),
        }
    }

    /// A mark's name, a number of fragments, or null.
    fn overlay_at(&self, x: u32, y: u32) -> Option<Value> {
        let overlay = self.overlay.as_ref()?;
        let value = overlay.get(x, y)?;
        Some(match overlay.kind.marks() {
            [] => json!(value),
            _ => json!(overlay.kind.mark(value).map(|mark| marks::look(mark).0)),
        })
    }

    fn to_json(&self) -> Value {
        let Image { image, description, texels, .. } = &self.image;
        let channels = self.channel_names().iter().zip(&self.statistics.channels).map(|(name, channel)| {
            json!({
                "name": name,
                "min": channel.span.map(|span| self.stored(span[0])),
                "max": channel.span.map(|span| self.stored(span[1])),
                "mean": channel.mean().map(|mean| json::float(mean as f32)),
                "nan": channel.nan,
                "infinite": channel.infinite,
                "negative": channel.negative,
                "histogram": channel.histogram,
            })
        });
        let pixel = self.pixel.map(|(x, y)| {
            json!({ "x": x, "y": y, "value": texels.get(x, y).map(json::color), "overlay": self.overlay_at(x, y) })
        });
        json!({
            "resource": json::link(image),
            "image": json::image_description(description),
            "width": texels.width,
            "height": texels.height,
            "channels": channels.collect::<Value>(),
            "histogram_range": self.statistics.range.map(|end| self.stored(end)),
            "pixel": pixel,
            "overlay": self.overlay.as_ref().map(overlay_to_json),
        })
    }

    fn to_text(&self) -> String {
        let Image { image, description, texels, .. } = &self.image;
        let Statistics { channels, range: [low, high] } = &self.statistics;
        let rows = self.channel_names().iter().zip(channels).map(|(name, channel)| {
            let [min, max] =
                channel.span.map_or_else(Default::default, |it| it.map(|end| self.stored(end).to_string()));
            let mean = channel.mean().map(|mean| (mean as f32).to_string()).unwrap_or_default();
            let [nan, infinite, negative] = [channel.nan, channel.infinite, channel.negative].map(|it| it.to_string());
            [name.to_string(), min, max, mean, nan, infinite, negative]
        });
        let figures = Table::new(["Channel", ">Min", ">Max", ">Mean", ">NaN", ">Infinite", ">Negative"], rows);
        let bins = channels.first().map_or(0, |channel| channel.histogram.len());
        let rows = (0..bins).map(|bin| {
            let start = format!("{:.5}", low + (high - low) * bin as f64 / bins as f64);
            std::iter::once(start).chain(channels.iter().map(|it| it.histogram[bin].to_string())).collect()
        });
        let names = self.channel_names().iter().take(channels.len()).map(|name| format!(">{name}"));
        let headings: Vec<_> = std::iter::once(">From".to_owned()).chain(names).collect();
        let mut parts = vec![
            format!("{image}: {}×{} {}", texels.width, texels.height, description.format),
            figures.to_string(),
            table::columns(&headings, rows),
        ];
        parts.extend(self.overlay.as_ref().map(overlay_to_text));
        if let Some((x, y, value)) = self.pixel.and_then(|(x, y)| Some((x, y, texels.get(x, y)?))) {
            let mark = self.overlay_at(x, y).filter(|it| !it.is_null()).map(|it| format!("; the overlay has {it}"));
            parts.push(format!("Pixel {x},{y} is {}{}", json::color(value), mark.unwrap_or_default()));
        }
        parts.join("\n\n")
    }
}

fn overlay_to_json(overlay: &Overlay) -> Value {
    let legend = marks::legend(overlay);
    let rectangles = |list: &[[f32; 4]]| -> Value {
        let list = list.iter().map(|rectangle| rectangle.map(json::float));
        list.map(|[x, y, width, height]| json!({ "x": x, "y": y, "width": width, "height": height })).collect()
    };
    json!({
        "kind": marks::name(overlay.kind),
        "pixels": legend.entries.iter().map(|entry| (entry.name, entry.pixels)).collect::<Value>(),
        "first": legend.entries.iter().map(|entry| (entry.name, json!(entry.first))).collect::<Value>(),
        "fragments": legend.fragments.map(|(total, _)| total),
        "most": legend.fragments.map(|(_, most)| most),
        "viewports": rectangles(&overlay.viewports),
        "scissors": rectangles(&overlay.scissors),
        "notes": overlay.notes,
    })
}

fn overlay_to_text(overlay: &Overlay) -> String {
    let legend = marks::legend(overlay);
    let rows = legend.entries.iter().map(|entry| {
        let first = entry.first.map(|[x, y]| format!("{x},{y}")).unwrap_or_default();
        [entry.name.replace('_', " "), entry.pixels.to_string(), first]
    });
    let heading = if legend.fragments.is_some() { "Fragments" } else { "Mark" };
    let mut lines = vec![Table::new([heading, ">Pixels", "First"], rows).to_string()];
    lines.extend(legend.fragments.map(|(total, most)| format!("{total} fragments, and at most {most} in one pixel")));
    for (name, list) in [("Viewport", &overlay.viewports), ("Scissor", &overlay.scissors)] {
        lines.extend(list.iter().map(|[x, y, width, height]| format!("{name}: {width}×{height} at {x},{y}")));
    }
    lines.join("\n")
}
