use super::{Answer, Format, FrameChoice};
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use crate::cli::{WrongUsage, console, json, words};
use crate::source_paths;
use framelight_protocol::{
    AssemblyLine, Error, Request, Shader, ShaderId, Source, SourceFile, SourceForm, SourceMatch, SourceMatches,
    SourcePaths, one_line,
};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::path::PathBuf;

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
    /// Print the shader's SPIR-V, with the source line of each instruction
    #[arg(long, requires = "shader", conflicts_with = "search")]
    disassemble: bool,
    /// List the lines that hold this text, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    search: Option<String>,
    #[command(flatten)]
    paths: SourceChoice,
}

#[derive(clap::Args)]
pub struct SourceChoice {
    /// Look here for the files that shaders and stacks name; may be repeated
    #[arg(long = "source-path", value_name = "FOLDER", value_parser = words::path())]
    folders: Vec<PathBuf>,
    /// Replace this start of a file's name with that folder; may be repeated
    #[arg(long = "source-map", value_name = "FROM=TO", value_parser = words::with_path(source_paths::parse_prefix))]
    prefixes: Vec<(String, OsString)>,
}

impl SourceChoice {
    /// In a shell, they hold until others are given.
    pub fn apply(&self, capture: &mut OpenCapture) -> anyhow::Result<()> {
        self.apply_with(&[], capture)
    }

    pub fn apply_with(&self, symbols: &[PathBuf], capture: &mut OpenCapture) -> anyhow::Result<()> {
        let [folders, symbols] = [&self.folders, symbols].map(|folders| folders.iter().map(Into::into).collect());
        let paths = SourcePaths { folders, prefixes: self.prefixes.clone(), symbols };
        let sources = paths.folders.iter().chain(paths.prefixes.iter().map(|(_, to)| to)).map(|it| ("source", it));
        for (what, folder) in
            sources.chain(paths.symbols.iter().map(|it| ("symbols", it))).filter(|_| !capture.is_remote)
        {
            std::fs::metadata(folder)
                .map_err(|error| WrongUsage(format!("cannot look for {what} in {}: {error}", folder.display())))?;
        }
        if paths != SourcePaths::default() {
            capture.ask::<SourcePaths>(Request::SourcePaths(source_paths::with_environment(paths)))?;
        }
        Ok(())
    }
}

pub fn run(arguments: &Arguments, capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    arguments.paths.apply(capture)?;
    let mut shaders: Vec<Shader> = capture.ask(Request::Shaders { frame: arguments.frame.number })?;
    if let Some(id) = arguments.shader {
        shaders.retain(|shader| shader.id == id);
        if shaders.is_empty() {
            let hint = "`shaders` lists those of the frame".into();
            return Err(Error::NotFound { kind: "shader".into(), name: id.to_string(), hint }.into());
        }
    } else if matches!(format, Format::Text) && arguments.search.is_none() {
        return Ok(format.choose(Value::default, || to_table(&shaders)));
    }
    let form = if arguments.decompiled { SourceForm::Decompiled } else { SourceForm::Best };
    if let Some(text) = arguments.search.clone() {
        let mut found: SourceMatches =
            capture.ask(Request::SearchSources { frame: arguments.frame.number, text, form })?;
        found.matches.retain(|found| arguments.shader.is_none_or(|id| id == found.shader));
        if found.left_out > 0 {
            console::say(format!("{} more lines are left out; search for a longer text", found.left_out));
        }
        return Ok(list_matches(&found.matches, format));
    }
    if let Some(shader) = arguments.shader.filter(|_| arguments.disassemble) {
        let source: Source = capture.ask(Request::Source { shader, form })?;
        let lines: Vec<AssemblyLine> = capture.ask(Request::Disassembly { shader, form })?;
        return Ok(list_instructions(&lines, &source, format));
    }
    let sources = shaders.iter().map(|shader| capture.ask(Request::Source { shader: shader.id, form }));
    let sources: Vec<Source> = sources.collect::<Result<_, _>>()?;
    let to_json = || shaders.iter().zip(&sources).map(|(shader, source)| to_json(shader, source)).collect();
    Ok(format.choose(to_json, || sources.iter().map(source_to_text).collect()))
}

fn list_matches(matches: &[SourceMatch], format: Format) -> Answer {
    let to_json =
        |it: &SourceMatch| json!({ "shader": it.shader, "file": it.file_name, "line": it.line.line, "text": it.text });
    let to_row =
        |it: &SourceMatch| [it.shader.to_string(), format!("{}:{}", it.file_name, it.line.line), it.text.clone()];
    let to_text = || match matches {
        [] => "No shader of this frame holds that text.".into(),
        _ => Table::new([">Shader", "Line", "Text"], matches.iter().map(to_row)).to_string(),
    };
    format.choose(|| matches.iter().map(to_json).collect(), to_text)
}

fn list_instructions(lines: &[AssemblyLine], source: &Source, format: Format) -> Answer {
    let place = |it: &AssemblyLine| it.source.and_then(|at| Some((&source.files.get(at.file as usize)?.name, at.line)));
    let to_json = |it: &AssemblyLine| {
        let (file, line) = place(it).unzip();
        json!({ "text": it.text, "file": file, "line": line })
    };
    let mut last = None;
    let to_text = |it: &AssemblyLine| match place(it).filter(|place| last.replace(*place) != Some(*place)) {
        Some((file, line)) => one_line(&format!("{:<72} ; {file}:{line}", it.text)),
        None => one_line(&it.text),
    };
    format.choose(|| lines.iter().map(to_json).collect(), || lines.iter().map(to_text).collect::<Vec<_>>().join("\n"))
}

fn to_json(shader: &Shader, source: &Source) -> Value {
    let lines = |file: u32| source.breakable.iter().filter(|it| it.file == file).map(|it| it.line).collect::<Value>();
    let includes = (0..).zip(&source.files).skip(1);
    let includes =
        includes.map(|(index, file)| json!({ "file": file.name, "source": file.text, "breakable": lines(index) }));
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
        "breakable": lines(0),
        "note": source.note,
        "warnings": source.warnings,
        "embed_with": shader.embed_with,
        "pipelines": shader.pipelines.iter().map(json::link).collect::<Value>(),
        "events": shader.events,
    })
}

fn source_to_text(source: &Source) -> String {
    source.note.iter().chain(&source.warnings).for_each(console::say);
    let titled = |file: &SourceFile| match source.files.len() {
        1 => file.text.trim_end().to_owned(),
        _ => format!("// ---- {} ----\n{}", one_line(&file.name), file.text.trim_end()),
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
        let flag = shader.embed_with.clone().unwrap_or_default();
        [shader.id.to_string(), shader.stage.clone(), shader.name.clone(), origin, flag, uses, events.join(", ")]
    });
    Table::new([">Shader", "Stage", "Name", "Source", "Embed it with", ">Uses", "Events"], rows).to_string()
}
