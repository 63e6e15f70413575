//! `framelight debug`: one invocation's run, seen at its breakpoints.

mod hits;
mod invocation;
mod report;

use super::{Answer, Format};
use crate::cli::console;
use crate::cli::open::OpenCapture;
use crate::stepping::Expression;
use framelight_protocol::{Request, Trace};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: invocation::Choice,
    /// Show the variables each time this line is entered, before it runs; may be repeated
    #[arg(long = "break", value_name = "[FILE:]LINE", value_parser = hits::parse_place)]
    places: Vec<hits::Place>,
    /// Only the hits at which this holds, such as 'i == 3 && isnan(color)'
    #[arg(long = "if", value_name = "CONDITION", requires = "places", allow_hyphen_values = true)]
    condition: Option<Expression>,
    /// Work this out at each hit and at the end; may be repeated
    #[arg(long = "watch", value_name = "EXPRESSION", allow_hyphen_values = true)]
    watches: Vec<Expression>,
    /// Show no more hits than this
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    max_hits: usize,
    #[command(flatten)]
    paths: super::shaders::SourceChoice,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    arguments.paths.apply(capture)?;
    let (at, start) = (arguments.choice.at(), arguments.choice.start(arguments.places.first(), capture)?);
    let trace: Trace = capture.ask(Request::Debug { at, start })?;
    let found = hits::find(arguments, &trace, capture)?;
    let remarks = found.breakpoints.iter().flat_map(|breakpoint| &breakpoint.remarks);
    let notes: Vec<String> = trace.notes.iter().chain(remarks).chain(&found.left_out).cloned().collect();
    notes.iter().chain(&trace.recording.cut_short).for_each(console::say);
    let report = report::Report { trace: &trace, found: &found, watches: &arguments.watches };
    let is_good = trace.matches_replay != Some(false) && trace.recording.cut_short.is_none();
    Ok(format.choose(|| report.to_json(&notes), || report.to_text()).failed_unless(is_good))
}
