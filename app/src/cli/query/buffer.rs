use super::{Answer, Format, Moment};
use crate::byte_size::size_in_words;
use crate::cli::open::OpenCapture;
use crate::cli::table::{Table, columns};
use crate::cli::{WrongUsage, console, json, words};
use framelight_launch::typed_path;
use framelight_protocol::{
    BoundBuffer, BufferColumn, BufferRows, BufferView, Crash, Link, Packing, Reading, Request, WrittenBuffer, one_line,
    parse_offset,
};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const LISTED_ROWS: u64 = 32;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").multiple(true))]
pub struct Arguments {
    /// A buffer's debug name or id. With neither this nor --binding, the event's buffers are listed
    #[arg(long, group = "source")]
    buffer: Option<String>,
    /// A buffer as the event uses it: the shader's name, SET.BINDING, `vertices0`, `indices`, `indirect`, `source`, ...
    #[arg(long, value_name = "NAME", group = "source", requires = "event")]
    binding: Option<String>,
    /// Members and structs in GLSL or HLSL, such as "vec3 position; uint id;"
    #[arg(long, value_name = "TEXT", value_parser = words::contents(), requires = "source")]
    layout: Option<String>,
    /// How --layout is packed: std140, std430 or scalar
    #[arg(long, default_value = "std430", value_parser = packing, requires = "layout")]
    packing: Packing,
    /// Hexadecimal, in place of the binding's layout
    #[arg(long, conflicts_with = "layout", requires = "source")]
    hex: bool,
    /// How many bytes of the buffer or the binding to skip
    #[arg(long, value_name = "BYTES", default_value = "0", value_parser = parse_offset, requires = "source")]
    offset: u64,
    /// The first row
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_offset, requires = "source")]
    row: u64,
    /// How many rows [default: 32, or to a file all]
    #[arg(long, value_name = "N", value_parser = parse_offset, requires = "source")]
    count: Option<u64>,
    /// Write the rows to a .csv file, or their bytes to a .raw one
    #[arg(short, long, value_name = "OUT", value_parser = words::path(), requires = "source")]
    output: Option<PathBuf>,
    #[command(flatten)]
    moment: Moment,
}

fn packing(name: &str) -> Result<Packing, String> {
    Packing::ALL
        .into_iter()
        .find(|packing| packing.name() == name)
        .ok_or_else(|| "give std140, std430 or scalar".into())
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let Some(view) = view(arguments, capture)? else { return list(arguments, capture, format) };
    let count = arguments.count.unwrap_or(if arguments.output.is_some() { u64::MAX } else { LISTED_ROWS });
    let wanted = arguments.row..arguments.row.saturating_add(count);
    let is_dump = capture.info.crash.is_some();
    let mut ask = |rows| capture.ask::<BufferRows>(Request::BufferRows { view: view.clone(), rows });
    let mut rows = ask(if arguments.output.is_some() { 0..0 } else { wanted.clone() })?;
    if let Some(mistake) = &rows.mistake {
        let line = arguments.layout.iter().flat_map(|text| text.lines()).nth(mistake.line - 1).unwrap_or_default();
        return Err(WrongUsage(format!("--layout, {mistake}\n  {line}\n  {:>1$}", "^", mistake.column)).into());
    }
    if wanted.start >= rows.row_count.max(1) {
        return Err(WrongUsage(format!(
            "there is no row {}: there are {}, counting from 0",
            wanted.start, rows.row_count
        ))
        .into());
    }
    if is_dump {
        console::say(Crash::KEPT_NOTE);
    }
    if let Some(path) = &arguments.output {
        return write(path, &rows, wanted, capture, format);
    }
    while rows.rows.end < wanted.end.min(rows.row_count) {
        let more = ask(rows.rows.end..wanted.end)?;
        rows.rows.end = more.rows.end;
        rows.cells.extend(more.cells);
        rows.bytes.0.extend(more.bytes.0);
    }
    Ok(format.choose(|| to_json(&rows), || to_text(&rows)))
}

fn view(arguments: &Arguments, capture: &mut OpenCapture) -> anyhow::Result<Option<BufferView>> {
    let at = arguments.moment.at();
    let named = arguments.buffer.clone().map(|name| capture.ask::<Link>(Request::FindBuffer { name })).transpose()?;
    let mut view = match (&arguments.binding, named) {
        (None, None) => return Ok(None),
        (None, Some(link)) => BufferView { buffer: link.id, at, offset: 0, size: None, reading: Reading::Hex },
        (Some(name), named) => {
            let bound: Vec<BoundBuffer> = capture.ask(Request::BoundBuffers { at })?;
            let is_it = |it: &&BoundBuffer| it.name == *name || place(it).as_ref() == Some(name);
            let Some(found) =
                bound.iter().filter(is_it).find(|it| named.as_ref().is_none_or(|link| *link == it.buffer))
            else {
                let names: Vec<_> = bound.iter().map(|it| format!("{} ({})", it.name, it.buffer)).collect();
                let names =
                    if names.is_empty() { "none; choose a draw or a dispatch".into() } else { names.join(", ") };
                let what = named.map_or("buffer".into(), |link| link.to_string());
                return Err(WrongUsage(format!(
                    "the event binds no {what} as \"{name}\"; it has {}",
                    one_line(&names)
                ))
                .into());
            };
            if arguments.offset > found.size {
                return Err(WrongUsage(format!(
                    "offset {} is past the end of {name}, which has {} bytes",
                    arguments.offset, found.size
                ))
                .into());
            }
            let (size, reading) = (Some(found.size - arguments.offset), Reading::Layout(found.layout.clone()));
            BufferView { buffer: found.buffer.id, at, offset: found.offset, size, reading }
        }
    };
    view.offset += arguments.offset;
    match arguments.layout.clone() {
        Some(text) => view.reading = Reading::Typed { text, packing: arguments.packing },
        None if arguments.hex => view.reading = Reading::Hex,
        None => {}
    }
    Ok(Some(view))
}

fn place(bound: &BoundBuffer) -> Option<String> {
    bound.set_and_binding.map(|[set, binding]| format!("{set}.{binding}"))
}

fn list(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    if arguments.moment.event.is_none() {
        return Err(
            WrongUsage("give --buffer, or --event to list that event's buffers; `resources` lists all".into()).into()
        );
    }
    let bound: Vec<BoundBuffer> = capture.ask(Request::BoundBuffers { at: arguments.moment.at() })?;
    let one = |it: &BoundBuffer| {
        let [set, binding] = [0, 1].map(|part| it.set_and_binding.map(|both| both[part]));
        json!({ "name": it.name, "set": set, "binding": binding, "buffer": json::link(&it.buffer), "offset": it.offset, "size": it.size })
    };
    let row = |it: &BoundBuffer| {
        [
            it.name.clone(),
            place(it).unwrap_or_default(),
            it.buffer.to_string(),
            it.offset.to_string(),
            it.size.to_string(),
        ]
    };
    let text = || match bound.is_empty() {
        true => "The event binds no buffer; choose a draw or a dispatch, or give --buffer.".into(),
        false => Table::new(["name", "binding", "buffer", ">offset", ">size"], bound.iter().map(row)).to_string(),
    };
    Ok(format.choose(|| bound.iter().map(one).collect(), text))
}

fn write(
    path: &Path,
    head: &BufferRows,
    wanted: std::ops::Range<u64>,
    capture: &mut OpenCapture,
    format: Format,
) -> anyhow::Result<Answer> {
    let mut view = head.view.clone();
    let rows = match typed_path::extension(path).as_str() {
        "csv" => Some(wanted),
        "raw" | "bin" if wanted == (0..u64::MAX) || head.layout.stride == 0 => None,
        "raw" | "bin" => {
            let end = view.size.map_or(head.buffer_size, |size| view.offset + size).min(head.offset_of(wanted.end));
            view.offset = head.offset_of(wanted.start).min(end);
            view.size = Some(end - view.offset);
            None
        }
        _ => return Err(WrongUsage("the name of a buffer's file must end in .csv or .raw".into()).into()),
    };
    let written: WrittenBuffer = capture.ask(Request::WriteBuffer { view, rows, path: path.into() })?;
    let object =
        || json!({ "path": typed_path::to_text(path), "bytes": written.bytes, "resource": json::link(&head.buffer) });
    Ok(format
        .choose(object, || format!("Wrote {} to {} ({})", head.buffer, path.display(), size_in_words(written.bytes))))
}

fn to_json(rows: &BufferRows) -> Value {
    let describe = |it: &BufferColumn| json!({ "name": it.name, "type": it.type_name, "offset": it.offset });
    let member = |(it, value): (&BufferColumn, _)| json!({ "name": it.name, "type": it.type_name, "offset": rows.view.offset + it.offset, "value": json::value(value) });
    let row = |row: u64| match rows.is_hex() {
        true => json!({ "row": row, "offset": rows.offset_of(row), "hex": rows.hex_of(row).replace(' ', "") }),
        false => {
            json!({ "row": row, "offset": rows.offset_of(row), "values": rows.cells_of(row).iter().map(json::value).collect::<Value>() })
        }
    };
    json!({
        "buffer": json::link(&rows.buffer),
        "size": rows.buffer_size,
        "offset": rows.view.offset,
        "members": rows.layout.members.iter().zip(&rows.members).map(member).collect::<Value>(),
        "columns": rows.layout.columns.iter().map(describe).collect::<Value>(),
        "stride": rows.layout.stride,
        "row_count": rows.row_count,
        "rows": rows.rows.clone().map(row).collect::<Value>(),
        "layout_cut": rows.layout.is_cut,
    })
}

fn to_text(rows: &BufferRows) -> String {
    let mut parts = vec![one_line(&format!("{}, {} bytes", rows.buffer, rows.buffer_size))];
    if !rows.members.is_empty() {
        let members = rows.layout.members.iter().zip(&rows.members);
        let members = members.map(|(it, value)| {
            [format!("{:#x}", rows.view.offset + it.offset), it.name.clone(), it.type_name.clone(), value.to_string()]
        });
        parts.push(Table::new([">offset", "member", "type", "value"], members).to_string());
    }
    if rows.layout.stride > 0 {
        let names = rows.layout.columns.iter().map(|column| column.name.as_str());
        let headings: Vec<_> =
            [">row", ">offset"].into_iter().chain(names).chain(rows.is_hex().then_some("bytes")).collect();
        let line = |row: u64| {
            let cells =
                rows.cells_of(row).iter().map(ToString::to_string).chain(rows.is_hex().then(|| rows.hex_of(row)));
            [row.to_string(), format!("{:#x}", rows.offset_of(row))].into_iter().chain(cells).collect()
        };
        parts.push(columns(&headings, rows.rows.clone().map(line)));
        let rest = rows.row_count - rows.rows.end;
        parts.extend((rest > 0).then(|| format!("{rest} more rows; --row and --count choose others.")));
    }
    parts.extend(rows.layout.is_cut.then(|| "The layout has too many members, so the last are left out.".into()));
    parts.join("\n\n")
}
