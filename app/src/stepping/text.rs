//! Values, places and invocations in words.

use framelight_protocol::{AlertKind, Data, Line, Number, Source, Start};

/// On one line, with all of each number's digits, and cut short after about `room` characters.
pub fn data(value: &Data, room: usize) -> String {
    let mut text = String::new();
    write(&mut text, value, room);
    text
}

/// As [`data`], with about four digits of each float, and one word for a list of which nothing is defined.
pub fn rounded(value: &Data, room: usize) -> String {
    fn round(value: &Data, room: usize) -> Data {
        let digits = |number: f64| match number.abs() {
            1e3..1e9 => format!("{number:.1}").parse().unwrap_or(number),
            _ => format!("{number:.3e}").parse().unwrap_or(number),
        };
        match value {
            Data::Float(number) => Data::Double(digits((*number).into())),
            Data::Double(number) => Data::Double(digits(*number)),
            Data::List(items) if items.first().is_some_and(|_| items.iter().all(|it| *it == Data::Undefined)) => {
                Data::Undefined
            }
            Data::List(items) => Data::List(items.iter().take(room).map(|item| round(item, room)).collect()),
            Data::Struct(members) => {
                Data::Struct(members.iter().map(|(name, member)| (name.clone(), round(member, room))).collect())
            }
            other => other.clone(),
        }
    }
    data(&round(value, room), room)
}

fn write(text: &mut String, value: &Data, room: usize) {
    let float = |number: Number| {
        let digits = number.to_string();
        if digits.trim_start_matches('-').bytes().all(|it| it.is_ascii_digit()) { digits + ".0" } else { digits }
    };
    match value {
        Data::Undefined => text.push_str("undefined"),
        Data::Bool(truth) => text.push_str(&truth.to_string()),
        Data::Int(number) => text.push_str(&number.to_string()),
        Data::Uint(number) => text.push_str(&number.to_string()),
        Data::Float(number) => text.push_str(&float(Number::Float(*number))),
        Data::Double(number) => text.push_str(&float(Number::Double(*number))),
        Data::Text(words) => text.push_str(words),
        Data::List(items) => write_parts(text, ['[', ']'], items.iter().map(|item| (None, item)), room),
        Data::Struct(members) => {
            write_parts(text, ['{', '}'], members.iter().map(|(name, member)| (Some(name), member)), room);
        }
    }
}

fn write_parts<'a>(
    text: &mut String,
    [open, close]: [char; 2],
    parts: impl Iterator<Item = (Option<&'a String>, &'a Data)>,
    room: usize,
) {
    text.push(open);
    for (index, (name, part)) in parts.enumerate() {
        text.push_str(if index > 0 { ", " } else { "" });
        if text.len() > room {
            text.push('…');
            break;
        }
        text.extend(name.map(|name| format!("{name}: ")));
        write(text, part, room);
    }
    text.push(close);
}

pub fn file_name(source: &Source, line: Line) -> &str {
    source.files.get(line.file as usize).map_or("", |file| &file.name)
}

/// `line 21`, with its file if that is not the main one.
pub fn place(source: &Source, line: Line) -> String {
    match line.file {
        0 => format!("line {}", line.line),
        _ => format!("line {} of {}", line.line, file_name(source, line).rsplit('/').next().unwrap_or_default()),
    }
}

/// Such as `pixel 3,4, fragment 1`.
pub fn invocation(start: &Start) -> String {
    let more = |noun: &str, number: Option<u32>| {
        number.filter(|number| *number > 0).map(|number| format!(", {noun} {number}")).unwrap_or_default()
    };
    match *start {
        Start::Fragment { pixel: [x, y], index, sequence, .. } => {
            format!("pixel {x},{y}{}{}", more("fragment", index), more("sequence", sequence))
        }
        Start::Vertex { row, instance, draw, view, .. } => {
            format!("vertex {row}{}{}{}", more("instance", instance), more("draw", Some(draw)), more("view", view))
        }
        Start::Thread { ref stage, id: [primitive, turn, instance], .. } if stage.as_deref() == Some("geometry") => {
            format!("primitive {primitive}{}{}", more("invocation", Some(turn)), more("instance", Some(instance)))
        }
        Start::Thread { id: [x, y, z], task: [0, 0, 0], .. } => format!("thread {x},{y},{z}"),
        Start::Thread { id: [x, y, z], task: [i, j, k], .. } => format!("thread {x},{y},{z} of task {i},{j},{k}"),
        Start::Reaching { .. } => "any invocation".into(),
    }
}

/// Its name in JSON, and in words.
pub fn alert(kind: AlertKind) -> (&'static str, &'static str) {
    match kind {
        AlertKind::Nan => ("nan", "NaN"),
        AlertKind::Infinite => ("infinite", "infinite"),
        AlertKind::OutOfBounds => ("out_of_bounds", "out of bounds"),
        AlertKind::Undefined => ("undefined", "undefined"),
    }
}
