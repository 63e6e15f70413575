use super::{Answer, Format, FrameChoice};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use crate::cli::{console, json};
use framelight_protocol::{Error, Request, Shader, ShaderId, Source, SourceFile, SourceForm};
use serde_json::{Value, json};

/// How many of a shader's events the table names.
const EVENTS_SHOWN: usize = 6;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    frame: FrameChoice,
    /// Print this shader's source
    #[arg(long, value_name = "ID")]
    shader: Option<ShaderId>,
    /// Give decompiled GLSL even where there is source
    #[arg(long)]
    decompiled: bool,
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    let mut shaders: Vec<Shader> = capture.ask(Request::Shaders { frame: arguments.frame.number })?;
    if let Some(id) = arguments.shader {
        shaders.retain(|shader| shader.id == id);
        if shaders.is_empty() {
            let hint = "`shaders` lists those of the frame".into();
            return Err(Error::NotFound { kind: "shader".into(), name: id.to_string(), hint }.into());
        }
    } else if matches!(format, Format::Text) {
        return Ok(format.choose(Value::default, || to_table(&shaders)));
    }
    let form = if arguments.decompiled { SourceForm::Decompiled } else { SourceForm::Best };
    let sources = shaders.iter().map(|shader| capture.ask(Request::Source { shader: shader.id, form }));
    let sources: Vec<Source> = sources.collect::<Result<_, _>>()?;
    let to_json = || shaders.iter().zip(&sources).map(|(shader, source)| to_json(shader, source)).collect();
    Ok(format.choose(to_json, || sources.iter().map(source_to_text).collect()))
}

fn to_json(shader: &Shader, source: &Source) -> Value {
    let includes = source.files.iter().skip(1).map(|file| json!({ "file": file.name, "source": file.text }));
    json!({
        "shader": shader.id,
        "stage": shader.stage,
        "name": shader.name,
        "entry_point": shader.entry_point,
        "origin": source.origin.name(),
        "language": source.language,
        "file": source.files.first().map(|file| &file.name),
        "source": source.files.first().map(|file| &file.text),
        "includes": includes.collect::<Value>(),
        "note": source.note,
        "pipelines": shader.pipelines.iter().map(json::link).collect::<Value>(),
        "events": shader.events,
    })
}

fn source_to_text(source: &Source) -> String {
    source.note.iter().for_each(console::say);
    let titled = |file: &SourceFile| match source.files.len() {
        1 => file.text.trim_end().to_owned(),
        _ => format!("// ---- {} ----\n{}", file.name, file.text.trim_end()),
    };
    source.files.iter().map(titled).collect::<Vec<_>>().join("\n\n")
}

fn to_table(shaders: &[Shader]) -> String {
    let rows = shaders.iter().map(|shader| {
        let mut events: Vec<String> = shader.events.iter().take(EVENTS_SHOWN).map(u32::to_string).collect();
        if shader.events.len() > EVENTS_SHOWN {
            events.push("…".into());
        }
        let (origin, uses) = (shader.origin.name().into(), shader.events.len().to_string());
        [shader.id.to_string(), shader.stage.clone(), shader.name.clone(), origin, uses, events.join(", ")]
    });
    Table::new([">Shader", "Stage", "Name", "Source", ">Uses", "Events"], rows).to_string()
}
