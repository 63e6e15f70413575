use super::{Answer, Format};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{Request, Verdict, Verification};
use serde_json::{Value, json};

pub fn run(capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let result: Verification = capture.ask(Request::Verify)?;
    Ok(format.choose(|| to_json(&result), || to_text(&result)).failed_unless(result.matches))
}

fn to_json(result: &Verification) -> Value {
    let differences = result.differences.iter().map(|difference| {
        json!({
            "resource": json::link(&difference.resource),
            "frame": difference.at.frame,
            "event": difference.at.event,
            "last_write": difference.last_write.map(|at| json!({"frame": at.frame, "event": at.event})),
            "largest": difference.largest,
            "count": difference.count,
            "first": difference.first,
        })
    });
    json!({
        "matches": result.matches,
        "verdict": result.verdict,
        "compared_images": result.compared_images,
        "differing_pixels": result.differing_pixels,
        "compared_buffers": result.compared_buffers,
        "differing_bytes": result.differing_bytes,
        "differences": differences.collect::<Value>(),
        "gpu": result.gpu,
        "notes": result.notes,
    })
}

fn to_text(result: &Verification) -> String {
    let verdict = match (result.matches, result.compared_images, result.compared_buffers) {
        (true, ..) => "The replay matches what the program produced.",
        (false, 0, 0) => "There was nothing to compare: the frames presented nothing, and wrote nothing that was kept.",
        _ if result.verdict == Verdict::Edited => "The EDITED replay differs from what the program produced.",
        (false, ..) => "The replay DIFFERS from what the program produced.",
    };
    let mut lines = vec![
        verdict.into(),
        format!("Images compared: {}, differing pixels: {}", result.compared_images, result.differing_pixels),
        format!("Buffers compared: {}, differing bytes: {}", result.compared_buffers, result.differing_bytes),
        format!("Replayed on {}", result.gpu),
    ];
    lines.extend(result.differences.first().map(|first| format!("The first to differ is {}.", first.resource)));
    lines.extend(result.verdict.explanation().map(str::to_owned));
    lines.extend(result.notes.iter().map(|note| format!("Note: {note}")));
    if !result.differences.is_empty() {
        let rows = result.differences.iter().map(|difference| {
            let (at, count) = (difference.last_write.unwrap_or(difference.at), difference.count.to_string());
            [
                at.frame.to_string(),
                at.event.to_string(),
                difference.resource.to_string(),
                count,
                difference.largest.map(|largest| format!("{largest:.4}")).unwrap_or_default(),
                difference.first.clone(),
            ]
        });
        lines.push(format!(
            "\n{}",
            Table::new([">Frame", ">Written by", "Resource", ">Differing", ">Largest", "First"], rows)
        ));
    }
    lines.join("\n")
}
