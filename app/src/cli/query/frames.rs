use super::{Answer, Format};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{Oddness, Request, Summary};
use serde_json::{Value, json};

pub fn run(capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let oddness: Oddness = capture.ask(Request::Oddness { must_be_quick: false })?;
    let summary = &capture.info.summary;
    Ok(format.choose(|| to_json(&oddness, summary), || to_text(&oddness, summary)))
}

/// For `info`, which must answer even where pictures cannot be read.
pub fn quickly(capture: &mut OpenCapture) -> Oddness {
    let unscored =
        |error: framelight_protocol::Error| Oddness { unscored: Some(error.to_string()), ..Oddness::default() };
    capture.ask(Request::Oddness { must_be_quick: true }).unwrap_or_else(unscored)
}

/// Marks the odd frame in an object that has a list of `frames`.
pub fn marked(mut object: Value, oddness: &Oddness) -> Value {
    for frame in object["frames"].as_array_mut().into_iter().flatten() {
        frame["odd"] = (oddness.odd.is_some() && frame["number"].as_u64() == oddness.odd).into();
    }
    object["odd_frame"] = oddness.odd.into();
    object["odd_frame_unknown"] = json!(oddness.unscored);
    object
}

pub fn verdict(oddness: &Oddness) -> Option<String> {
    let odd = oddness.frames.iter().find(|frame| Some(frame.frame) == oddness.odd)?;
    let [x, y, width, height] = odd.region?;
    Some(format!(
        "Frame {} looks least like its neighbours, in {width}×{height} at {x},{y}; `diff --frame {0}` says why.",
        odd.frame
    ))
}

fn to_json(oddness: &Oddness, summary: &Summary) -> Value {
    let frames = oddness.frames.iter().zip(&summary.frames).map(|(scored, frame)| {
        json!({
            "number": frame.number,
            "duration_ms": frame.duration_ms,
            "draws": frame.draws,
            "score": scored.score.map(json::float),
            "region": scored.region.map(json::region),
        })
    });
    marked(json!({ "threshold": Oddness::THRESHOLD, "frames": frames.collect::<Value>() }), oddness)
}

fn to_text(oddness: &Oddness, summary: &Summary) -> String {
    let rows = oddness.frames.iter().zip(&summary.frames).map(|(scored, frame)| {
        let is_odd = oddness.odd == Some(frame.number);
        let marks = [
            (is_odd, "odd"),
            (!is_odd && scored.region.is_some(), "stands out"),
            (frame.number == summary.trigger.frame, "trigger"),
        ];
        [
            frame.number.to_string(),
            format!("{:.2}", frame.duration_ms),
            frame.draws.to_string(),
            scored.score.map_or("-".into(), |score| format!("{score:.1}")),
            marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect::<Vec<_>>().join(", "),
        ]
    });
    let unscored = oddness.unscored.as_ref().map(|why| format!("The frames have no scores: {why}."));
    let verdict = verdict(oddness).or(unscored).unwrap_or_else(|| "No frame stands out from its neighbours.".into());
    format!("{}\n\n{verdict}", Table::new([">Frame", ">ms", ">Draws", ">Score", ""], rows))
}
