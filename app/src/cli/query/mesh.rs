use super::{Answer, Format, FrameChoice, count};
use crate::cli::open::OpenCapture;
use crate::cli::{WrongUsage, console, json, table, words};
use crate::mesh_file::Form;
use crate::mesh_table::{self, Key};
use anyhow::Context;
use framelight_launch::typed_path;
use framelight_protocol::{At, Mesh, MeshChoice, MeshStage, Number, Request, StageChoice, one_line};
use serde_json::{Value, json};
use std::ops::Range;
use std::path::PathBuf;

/// How many rows a table has unless others are asked for.
const TABLE_ROWS: usize = 1000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The draw
    #[arg(long, value_name = "E")]
    event: u32,
    #[command(flatten)]
    frame: FrameChoice,
    /// input; vertex, tessellation, geometry or mesh for that shader's output; output for the last of them;
    /// stream_out[:BUFFER] [default: input, or output if the draw has no attributes]
    #[arg(long, value_name = "S", value_parser = parse_stage)]
    stage: Option<StageChoice>,
    /// Only this instance, numbered as gl_InstanceIndex is
    #[arg(long, value_name = "N")]
    instance: Option<u32>,
    /// Only this draw of an indirect or multi-draw call
    #[arg(long, value_name = "N")]
    draw: Option<u32>,
    /// Only this sequence of generated commands
    #[arg(long, value_name = "N")]
    sequence: Option<u32>,
    /// Only this view of a multiview pass
    #[arg(long, value_name = "N")]
    view: Option<u32>,
    /// Print only these rows [default: all as JSON, and 0..1000 as a table]
    #[arg(long, value_name = "FIRST..END", value_parser = parse_rows, conflicts_with = "output")]
    rows: Option<Range<usize>>,
    /// The column that an OBJ file takes its positions from [default: gl_Position, or a guess]
    #[arg(long, value_name = "NAME")]
    position: Option<String>,
    /// Write a file; its extension picks obj or csv
    #[arg(short, long, value_name = "OUT", value_parser = words::path())]
    output: Option<PathBuf>,
}

fn parse_stage(text: &str) -> Result<StageChoice, &'static str> {
    let text = text.replace('-', "_");
    let shaders = [MeshStage::Input, MeshStage::Vertex, MeshStage::Tessellation, MeshStage::Geometry, MeshStage::Mesh];
    let mut stages = shaders.into_iter().chain((0..4).map(MeshStage::StreamOut));
    match text.as_str() {
        "output" => Ok(StageChoice::Rasterised),
        "stream_out" => Ok(StageChoice::Named(MeshStage::StreamOut(0))),
        _ => (stages.find(|stage| stage.to_string() == text).map(StageChoice::Named))
            .ok_or("write input, vertex, tessellation, geometry, mesh, output, stream_out or stream_out:BUFFER"),
    }
}

fn parse_rows(text: &str) -> Result<Range<usize>, &'static str> {
    let edge = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let rows = text.split_once("..").and_then(|(first, end)| Some(edge(first, 0)?..edge(end, usize::MAX)?));
    rows.ok_or("write a range, such as 300..306, or 300.. for all from there")
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let Arguments { event, sequence, instance, draw, view, ref output, .. } = *arguments;
    let form = |path, position| Form::of(path, position).map_err(|reason| WrongUsage(reason.into()));
    output.iter().try_for_each(|path| form(path, Some(0)).map(drop))?;
    let choice =
        MeshChoice { stage: arguments.stage.unwrap_or_default(), sequence, draw, instance, view, enough_rows: None };
    let at = At { frame: arguments.frame.number, event: Some(event) };
    let mut mesh: Mesh = capture.ask(Request::Mesh { at, choice })?;
    mesh.problem.take().map_or(Ok(()), Err)?;
    mesh.notes.iter().for_each(console::say);
    if let Some(name) = &arguments.position {
        let names: Vec<_> = mesh.columns.iter().map(|column| column.name.as_str()).collect();
        let unknown =
            || WrongUsage(format!("this stage has no column \"{name}\"; it has: {}", one_line(&names.join(", "))));
        mesh.position = Some(names.iter().position(|other| other == name).ok_or_else(unknown)?);
    }
    if let Some(path) = output {
        form(path, mesh.position)?.write(&mesh, path).with_context(|| format!("cannot write {}", path.display()))?;
        let to_json = || summary(&mesh).into_iter().chain([("path", json!(typed_path::to_text(path)))]).collect();
        return Ok(format.choose(to_json, || format!("Wrote {}: {}", path.display(), in_words(&mesh))));
    }
    let rows = |most: usize| {
        let rows = arguments.rows.clone().unwrap_or(0..most);
        rows.start..rows.end.min(mesh.row_count())
    };
    Ok(format.choose(|| to_json(&mesh, rows(usize::MAX)), || to_text(&mesh, rows(TABLE_ROWS))))
}

fn summary(mesh: &Mesh) -> Vec<(&'static str, Value)> {
    let columns =
        mesh.columns.iter().map(|it| json!({ "name": it.name, "format": it.format, "location": it.location }));
    let instances = &mesh.options.instances;
    vec![
        ("event", json!(mesh.event.event)),
        ("stage", json!(mesh.stage.to_string())),
        ("stages", mesh.options.stages.iter().map(MeshStage::to_string).collect()),
        ("draws", json!(mesh.options.draws)),
        ("first_instance", json!(instances.start)),
        ("instances", json!(instances.len())),
        ("views", json!(mesh.options.views)),
        ("shape", json!(format!("{}s", mesh.shape.noun()))),
        ("row_count", json!(mesh.row_count())),
        ("primitive_count", json!(mesh.primitive_count())),
        ("complete", json!(mesh.is_complete)),
        ("columns", columns.collect()),
        ("position", json!(mesh.position.map(|column| &mesh.columns[column].name))),
        ("notes", json!(mesh.notes)),
    ]
}

fn to_json(mesh: &Mesh, rows: Range<usize>) -> Value {
    let primitives = (0..mesh.primitive_count()).map(|primitive| mesh.primitive(primitive));
    let primitives = primitives.filter(|corners| corners.clone().any(|row| rows.contains(&row)));
    let primitives = ("primitives", primitives.map(Value::from_iter).collect());
    let rows = ("rows", rows.map(|row| row_to_json(mesh, row)).collect());
    summary(mesh).into_iter().chain([rows, primitives]).collect()
}

fn row_to_json(mesh: &Mesh, row: usize) -> Value {
    let number = |number| match number {
        Number::Float(value) => json::float(value),
        Number::Double(value) => json::value(&framelight_protocol::Value::Double(value)),
        Number::Int(value) => json!(value),
        Number::Uint(value) => json!(value),
    };
    let values = mesh.columns.iter().enumerate().map(|(index, column)| {
        let value = match column.components {
            _ if !mesh.has_value(row, index) => Value::Null,
            1 => number(mesh.number(row, index, 0)),
            _ => mesh.numbers(row, index).map(number).collect(),
        };
        (column.name.as_str(), value)
    });
    let keys = Key::ALL.map(|key| (key.name(), json!(key.value(mesh, row))));
    let restart = json!(mesh.origin(row).is_some_and(|origin| origin.is_restart));
    [("row", json!(row))].into_iter().chain(keys).chain([("restart", restart), ("values", values.collect())]).collect()
}

fn in_words(mesh: &Mesh) -> String {
    let (rows, primitives) = (count(mesh.row_count(), "row"), count(mesh.primitive_count(), mesh.shape.noun()));
    format!("event {}, {}: {rows}, {primitives}", mesh.event.event, mesh.stage)
}

fn to_text(mesh: &Mesh, rows: Range<usize>) -> String {
    let stages: Vec<_> = mesh.options.stages.iter().map(MeshStage::to_string).collect();
    let mut text = format!("The mesh of {}. Its stages: {}", in_words(mesh), stages.join(", "));
    if !rows.is_empty() {
        let headings: Vec<_> = mesh_table::headings(mesh).iter().map(|heading| format!(">{heading}")).collect();
        let keys = Key::of(mesh);
        text +=
            &format!("\n\n{}", table::columns(&headings, rows.clone().map(|row| mesh_table::cells(mesh, &keys, row))));
    }
    if rows.end < mesh.row_count() {
        text += &format!("\n\nThere are more: --rows {}.. prints them, and -o FILE.csv writes all.", rows.end);
    }
    text
}
