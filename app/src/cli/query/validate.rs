use super::{Answer, Format, count};
use crate::cli::json;
use crate::cli::open::OpenCapture;
use framelight_protocol::{Culprit, Events, Finding, Request, Severity, Validation, one_line};
use serde_json::{Value, json};

/// How many findings of a group the table spells out.
const LISTED: usize = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only what concerns this frame, or was done before the capture [default: every frame]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    /// List every finding, each with the layer's own text
    #[arg(long)]
    all: bool,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    if arguments.frame.is_some() {
        // A frame that the capture lacks must not pass as one without faults.
        capture.ask::<Events>(Request::Events { frame: arguments.frame })?;
    }
    let mut validation: Validation = capture.ask(Request::Validate)?;
    if let Some(frame) = arguments.frame {
        validation.findings.retain(|it| it.call.at.is_none() || it.events().any(|at| at.frame == frame));
    }
    let errors = validation.findings.iter().filter(|it| it.severity == Severity::Error).count();
    let warnings = validation.findings.len() - errors;
    let to_json = || {
        let findings: Value = validation.findings.iter().map(finding_json).collect();
        json!({ "errors": errors, "warnings": warnings, "findings": findings, "layer": validation.layer, "notes": validation.notes })
    };
    let to_text = || {
        let mut parts: Vec<_> =
            validation.groups().iter().map(|group| group_text(&validation, group, arguments.all)).collect();
        let verdict = match errors + warnings {
            0 => "No hazards and no invalid calls".into(),
            _ => format!("{} and {}", count(errors, "error"), count(warnings, "warning")),
        };
        let last = std::iter::once(format!("{verdict}, by the Khronos validation layer {}.", validation.layer));
        parts.push(last.chain(validation.notes.iter().cloned()).collect::<Vec<_>>().join("\n"));
        parts.join("\n\n")
    };
    Ok(format.choose(to_json, to_text).failed_unless(errors == 0))
}

fn finding_json(finding: &Finding) -> Value {
    let culprit =
        |it: &Culprit| json!({ "frame": it.at.map(|at| at.frame), "event": it.at.map(|at| at.event), "call": it.name });
    let mut object = culprit(&finding.call);
    object["kind"] = json!(if finding.is_hazard() { "hazard" } else { "invalid" });
    object["severity"] = json!(finding.severity);
    object["id"] = json!(finding.id);
    object["earlier"] = json!(finding.earlier.as_ref().map(culprit));
    object["resource"] = json!(finding.resource.as_ref().map(json::link));
    object["text"] = json!(finding.text);
    object["message"] = json!(finding.message);
    object
}

fn group_text(validation: &Validation, group: &[usize], lists_all: bool) -> String {
    let first = &validation.findings[group[0]];
    let mut lines = vec![one_line(&format!("{:?}: {} ({})", first.severity, first.title(), first.id))];
    let listed = if lists_all { group.len() } else { group.len().min(LISTED) };
    for (place, finding) in group[..listed].iter().map(|position| &validation.findings[*position]).enumerate() {
        let at = match (finding.call.at, &finding.resource) {
            (Some(at), _) => format!("frame {}, event {}", at.frame, at.event),
            (None, Some(resource)) => format!("before the capture, {resource}"),
            (None, None) => "before the capture".into(),
        };
        lines.push(one_line(&format!("  {at}: {}", finding.text)));
        if lists_all || place + 1 == listed {
            lines.extend(finding.message.lines().map(|line| format!("    | {}", one_line(line))));
        }
    }
    lines.extend((listed < group.len()).then(|| format!("  and {} more, which --all lists", group.len() - listed)));
    lines.join("\n")
}
