//! The flags that edit the frame before a query is answered.

use super::open::OpenCapture;
use super::{WrongUsage, console, words};
use anyhow::bail;
use framelight_launch::typed_path;
use framelight_protocol::{EditReport, EventRef, FrameEdit, Request, ShaderId, SourceFile, decode_text};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Edits, which never change the capture")]
pub struct Edits {
    /// Replay with a shader replaced by a file of GLSL, HLSL or WGSL
    #[arg(long, value_name = "ID=FILE", value_parser = words::with_path(parse_shader))]
    edit_shader: Vec<(ShaderId, PathBuf)>,
    /// Replay without this draw or dispatch
    #[arg(long, value_name = "E", value_delimiter = ',', value_parser = |text: &str| text.trim().parse::<u32>())]
    skip: Vec<u32>,
    /// Replay with other state, or another uniform or push constant, for one event; `editable` lists the names
    #[arg(long, value_name = "E:NAME=VALUE", value_parser = parse_setting)]
    set: Vec<(u32, String, String)>,
    #[command(flatten)]
    frame: QueryFrame,
}

/// The query's own `--frame`, where it has one, which is also the frame of the edited events.
struct QueryFrame(Option<u64>);

impl clap::FromArgMatches for QueryFrame {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(["frame", "number"].into_iter().find_map(|id| matches.try_get_one(id).ok().flatten().copied())))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|frame| *self = frame)
    }
}

impl clap::Args for QueryFrame {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.next_help_heading(None)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl Edits {
    /// Makes these the capture's only edits.
    pub fn apply(&self, capture: &mut OpenCapture) -> anyhow::Result<()> {
        let frame = self.frame.0.unwrap_or(capture.info.summary.trigger.frame);
        let mut edits = Vec::new();
        for (shader, path) in &self.edit_shader {
            edits.push(FrameEdit::Shader { shader: *shader, files: read_with_includes(path)? });
        }
        let settings = self.set.iter().cloned();
        edits.extend(settings.map(|(event, name, value)| FrameEdit::Set {
            at: EventRef { frame, event },
            name,
            value,
        }));
        edits.extend(self.skip.iter().map(|&event| FrameEdit::Skip { at: EventRef { frame, event } }));
        if edits == capture.edits {
            return Ok(());
        }
        let report: EditReport = capture.ask(Request::Edit { edits: edits.clone() })?;
        let problems: Vec<_> = report.problems.iter().map(ToString::to_string).collect();
        if !report.is_applied {
            bail!("the edit is refused:\n{}", problems.join("\n"));
        }
        problems.iter().for_each(console::say);
        capture.edits = edits;
        Ok(())
    }
}

/// An include that does not lie beside the file that names it may be one of the capture's.
fn read_with_includes(main: &Path) -> Result<Vec<SourceFile>, WrongUsage> {
    let read = |path: &Path| {
        let bytes = fs::read(path).map_err(|error| WrongUsage(format!("cannot read {}: {error}", path.display())))?;
        let text = decode_text(&bytes);
        if text.contains('\0') {
            return Err(WrongUsage(format!("{} is not text; give the shader's source", path.display())));
        }
        Ok(SourceFile { name: typed_path::to_text(path), text })
    };
    let (mut files, mut seen) = (vec![read(main)?], Vec::from_iter(main.canonicalize()));
    let mut next = 0;
    while let Some(SourceFile { name, text }) = files.get(next).cloned() {
        for include in text.lines().filter_map(included) {
            let beside =
                [&typed_path::from_argument(&name), main].map(|path| path.parent().unwrap_or(path).join(include));
            if let Some(path) = beside.iter().find(|path| path.is_file())
                && let Some(real) = path.canonicalize().ok().filter(|real| !seen.contains(real))
            {
                seen.push(real);
                files.push(read(path)?);
            }
        }
        next += 1;
    }
    Ok(files)
}

fn included(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    rest.split(['"', '<', '>']).nth(1)
}

fn parse_shader(text: &str) -> Result<(ShaderId, PathBuf), &'static str> {
    let parsed =
        text.split_once('=').and_then(|(id, path)| Some((id.trim().parse().ok()?, typed_path::from_argument(path))));
    parsed.ok_or("give a shader's number from `shaders` and a file, as in 3=lit.frag")
}

fn parse_setting(text: &str) -> Result<(u32, String, String), &'static str> {
    let parts = text.split_once(':').and_then(|(event, rest)| Some((event.parse().ok()?, rest.split_once('=')?)));
    let parsed = parts.map(|(event, (name, value))| (event, name.trim().into(), value.into()));
    parsed.ok_or("give an event, a name and a value, as in 12:cull=none or 12:material.tint=1,0,0,1")
}
