use super::{Answer, Format, FrameChoice};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{Adjustable, Adjustables, At, Request};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frame: FrameChoice,
    /// The draw or dispatch
    #[arg(long, value_name = "E")]
    event: u32,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let at = At { frame: arguments.frame.number, event: Some(arguments.event) };
    let Adjustables { state, values, notes } = capture.ask(Request::Adjustables { at })?;
    let to_json = || {
        let state = state.iter().map(|it| json!({ "name": it.name, "value": it.value, "choices": it.choices }));
        let values = values.iter().map(|it| json!({ "name": it.name, "value": it.value, "type": it.ty }));
        json!({ "state": state.collect::<Value>(), "values": values.collect::<Value>(), "notes": notes })
    };
    let to_text = || {
        let row = |it: &Adjustable| {
            [it.name.clone(), it.ty.clone().unwrap_or_else(|| it.choices.join(" ")), it.value.clone()]
        };
        let table = Table::new(["Name", "Takes", "Value"], state.iter().chain(&values).map(row));
        notes.iter().fold(table.to_string(), |text, note| format!("{text}\nNote: {note}"))
    };
    Ok(format.choose(to_json, to_text))
}
