use super::compare::{event_in_words, event_to_json};
use super::inspect::push_section;
use super::{Answer, Format, FrameChoice};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use crate::cli::{console, json};
use framelight_protocol::{At, DrawPixel, FunnelStage, FunnelStep, RelatedEvent, Request, Visibility, one_line};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    /// The draw
    #[arg(long, value_name = "E")]
    event: u32,
    #[command(flatten)]
    frame: FrameChoice,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let at = At { frame: arguments.frame.number, event: Some(arguments.event) };
    let visibility: Visibility = capture.ask(Request::Visibility { at })?;
    visibility.notes.iter().for_each(console::say);
    Ok(format.choose(|| to_json(&visibility), || to_text(&visibility)))
}

fn to_json(Visibility { draw, finding, funnel, notes }: &Visibility) -> Value {
    let step = |it: &FunnelStep| json!({ "stage": it.stage, "unit": it.stage.in_words().0, "count": it.count });
    let related = |RelatedEvent { event, role }: &RelatedEvent| {
        let mut object = event_to_json(event);
        object["role"] = role.as_str().into();
        object
    };
    let pixel = |DrawPixel { image, pixel: [x, y], event }: &DrawPixel| {
        let at = image.subresource;
        json!({
            "image": json::link(&image.image), "x": x, "y": y, "event": event,
            "mip": at.mip, "layer": at.layer, "slice": at.slice, "sample": at.sample,
        })
    };
    let mut object = event_to_json(draw);
    object["reason"] = json!(finding.reason);
    object["text"] = finding.text.as_str().into();
    object["pixels"] = funnel.iter().find(|step| step.stage == FunnelStage::Visible).map_or(0, |it| it.count).into();
    object["pixel"] = json!(finding.pixel.as_ref().map(pixel));
    object["values"] = json::fields(&finding.values);
    object["events"] = finding.events.iter().map(related).collect();
    object["funnel"] = funnel.iter().map(step).collect();
    object["notes"] = json!(notes);
    object
}

fn to_text(Visibility { draw, finding, funnel, .. }: &Visibility) -> String {
    let mut lines = vec![format!("{}: {}", finding.reason.title(), event_in_words(draw)), one_line(&finding.text)];
    let rows = funnel.iter().map(|step| {
        let (unit, state) = step.stage.in_words();
        [step.count.to_string(), format!("{unit} {state}")]
    });
    lines.push(format!("\n{}", Table::new([">Count", "Of"], rows)));
    push_section(&mut lines, "Values", &finding.values);
    lines.extend((finding.pixel.is_some() || !finding.events.is_empty()).then(|| "\nSee".into()));
    lines.extend(finding.events.iter().map(|it| format!("  {}: {}", event_in_words(&it.event), one_line(&it.role))));
    lines.extend(finding.pixel.iter().map(|DrawPixel { image, pixel: [x, y], event }| {
        one_line(&format!("  pixel {x},{y} of {} after event {event}", image.image))
    }));
    lines.join("\n")
}
