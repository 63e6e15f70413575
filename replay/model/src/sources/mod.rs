//! Each shader's source with its map: the author's if it can be had, else decompiled, else disassembled.

pub(crate) mod files;
mod opengl;

use crate::Capture;
use framelight_protocol::{Error, Line, Origin, ShaderId, Source, SourceFile, SourceForm, SourcePaths};
use framelight_shader::map::SourceMap;
use framelight_shader::{EmbeddedSource, EntryPoint, Generator, Module, Stage};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Mapped = Arc<(Source, SourceMap)>;

/// For one shader, which could name one large file in many ways.
const MOST_FOUND_BYTES: usize = 32 << 20;

const HOW_TO_FIND: &str = "Name its folder with `--source-path`, or under Source folders in the Shaders panel";
const NO_LINES: &str = "The SPIR-V has no line numbers for your source";

#[derive(Default)]
pub(crate) struct Cache(Mutex<Known>);

#[derive(Default)]
struct Known {
    paths: SourcePaths,
    sources: FxHashMap<(ShaderId, SourceForm), Mapped>,
    /// By the position of an OpenGL program.
    compiled: FxHashMap<(u32, Stage), opengl::Outcome>,
}

impl Capture {
    /// The source that the debugger steps through. The map of an OpenGL program's is in [`Self::stepped_gl_code`].
    pub fn source_map(&self, shader: ShaderId) -> Result<Arc<(Source, SourceMap)>, Error> {
        let best = self.mapped_source(shader, SourceForm::Best)?;
        if !best.0.origin.is_authors() || !best.0.breakable.is_empty() {
            return Ok(best);
        }
        self.mapped_source(shader, SourceForm::Decompiled)
    }

    pub fn source(&self, shader: ShaderId, form: SourceForm) -> Result<Source, Error> {
        Ok(self.mapped_source(shader, form)?.0.clone())
    }

    pub fn source_paths(&self) -> SourcePaths {
        self.known_sources().paths.clone()
    }

    pub fn set_source_paths(&self, paths: SourcePaths) {
        *self.known_sources() = Known { paths, ..Known::default() };
        self.look_for_names_again();
    }

    fn known_sources(&self) -> MutexGuard<'_, Known> {
        self.shader_table().sources.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where the best source comes from, told without decompiling.
    pub(crate) fn expected_origin(&self, embedded: &EmbeddedSource) -> Origin {
        match self.find_source_files(embedded) {
            found if found.iter().any(|(_, file)| file.is_some()) => Origin::File,
            _ if embedded.files.is_empty() => Origin::Decompiled,
            _ => Origin::Embedded,
        }
    }

    fn find_source_files<'a>(&self, embedded: &'a EmbeddedSource) -> Vec<(&'a str, Option<files::Found>)> {
        let paths = self.source_paths();
        let mut room = MOST_FOUND_BYTES;
        let mut find = |name: &str| {
            let found = (room > 0).then(|| files::find(name, &paths, &self.summary.program.path))??;
            room = room.saturating_sub(found.text.len());
            Some(found)
        };
        embedded.missing.iter().map(|name| (name.as_str(), find(name))).collect()
    }

    pub(crate) fn mapped_source(&self, id: ShaderId, form: SourceForm) -> Result<Mapped, Error> {
        if let Some(known) = self.known_sources().sources.get(&(id, form)) {
            return Ok(known.clone());
        }
        let shader = self.shaders().get(id as usize).ok_or_else(|| Error::NotFound {
            kind: "shader".into(),
            name: id.to_string(),
            hint: "`shaders` lists them".into(),
        })?;
        let name = format!("{}_{id}", shader.stage.name());
        let mapped = match (&shader.code, form) {
            (Err(error), _) => {
                let note = format!(
                    "There is nothing to show: {error}. If the program caches compiled shaders, clear that cache and capture again."
                );
                let source = one_file(id, Origin::Disassembled, "unknown", name, format!("// {note}\n"));
                Arc::new((Source { note: Some(note), ..source }, SourceMap::default()))
            }
            (Ok((module, entry)), SourceForm::Best) => Arc::new(self.best(id, name, module, entry)),
            (Ok((module, entry)), SourceForm::Decompiled) => match self.mapped_source(id, SourceForm::Best)? {
                best if !best.0.origin.is_authors() => best,
                best => {
                    let (mut source, map) = decompiled(id, name, module, entry);
                    if let Some(why) = best.0.note.as_ref().filter(|_| best.0.origin == Origin::Gl) {
                        add_note(&mut source, why);
                    } else if best.0.breakable.is_empty() {
                        add_note(&mut source, &format!("{NO_LINES}, so the debugger steps through this instead."));
                    } else {
                        source.breakable.clear();
                    }
                    Arc::new((source, map))
                }
            },
        };
        self.known_sources().sources.insert((id, form), mapped.clone());
        Ok(mapped)
    }

    fn best(&self, id: ShaderId, name: String, module: &Module, entry: &EntryPoint) -> (Source, SourceMap) {
        if let Some(source) = self.gl_source(id) {
            return (source, SourceMap::default());
        }
        let embedded = module.embedded_source();
        let (mut files, mut lost) =
            (Vec::from_iter(embedded.files.iter().map(|file| (file.clone(), None))), Vec::new());
        for (name, found) in self.find_source_files(&embedded) {
            match found {
                Some(files::Found { path, text }) => {
                    files.push((framelight_shader::SourceFile { name: name.into(), text }, Some(path)))
                }
                None => lost.push(name),
            }
        }
        let remedy = format!("compile with {}, and capture again", embed_with(module).unwrap_or("debug information"));
        if files.is_empty() {
            let (mut source, map) = decompiled(id, name, module, entry);
            let note = match lost.first() {
                Some(name) => format!("The SPIR-V only names {name}, which was not found. {HOW_TO_FIND}; or {remedy}."),
                None if let Some(why) = self.why_no_gl_source(id) => why.into(),
                None if module.generator() == Generator::Translator => {
                    "The SPIR-V was translated from another API's shader, which leaves none of your source in it."
                        .into()
                }
                None => format!("The SPIR-V holds no source. To see yours, {remedy}."),
            };
            add_note(&mut source, &note);
            return (source, map);
        }
        files.sort_by_key(|(file, _)| Some(&file.name) != embedded.main_name.as_ref());
        let (files, paths): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let map = module.map_source(entry, &files);
        let mut warnings: Vec<_> =
            lost.iter().map(|name| format!("{name} was not found, so its code has no lines. {HOW_TO_FIND}.")).collect();
        let mut shown = Vec::new();
        for ((position, file), path) in (0..).zip(files).zip(&paths) {
            let name = path.as_ref().map_or_else(|| file.name.clone(), |path| path.display().to_string());
            if let Some(why) = path.as_ref().and_then(|_| module.mismatch(entry, &map, position, &file)) {
                warnings.push(format!("{name} no longer matches the shader: {why}. Put back the version that was compiled, or capture again."));
            }
            shown.push(SourceFile { name, text: file.text });
        }
        let source = Source {
            shader: id,
            origin: if paths.iter().any(Option::is_some) { Origin::File } else { Origin::Embedded },
            language: embedded.language.unwrap_or("unknown").into(),
            files: shown,
            note: map.spots.is_empty().then(|| {
                format!("{NO_LINES}, so the debugger steps through decompiled GLSL. To step through this, {remedy}.")
            }),
            warnings,
            breakable: breakable(&map),
        };
        (source, map)
    }
}

fn decompiled(id: ShaderId, name: String, module: &Module, entry: &EntryPoint) -> (Source, SourceMap) {
    let (source, map) = match module.map_decompiled(entry) {
        Ok((text, map)) => (one_file(id, Origin::Decompiled, "GLSL", name, text), map),
        Err(error) => {
            let text = module.disassemble().into_iter().map(|line| line.text + "\n").collect();
            let note = Some(format!("{}.", error.to_string().trim_end_matches('.')));
            (Source { note, ..one_file(id, Origin::Disassembled, "SPIR-V", name, text) }, module.map_disassembly(entry))
        }
    };
    (Source { breakable: breakable(&map), ..source }, map)
}

fn one_file(shader: ShaderId, origin: Origin, language: &str, name: String, text: String) -> Source {
    let (language, files) = (language.into(), vec![SourceFile { name, text }]);
    Source { shader, origin, language, files, note: None, warnings: Vec::new(), breakable: Vec::new() }
}

fn add_note(source: &mut Source, note: &str) {
    source.note = Some(source.note.take().map_or_else(|| note.into(), |first| format!("{first} {note}")));
}

fn breakable(map: &SourceMap) -> Vec<Line> {
    let lines = map.spots.values().map(|spot| Line { file: spot.place.file, line: spot.place.line });
    BTreeSet::from_iter(lines).into_iter().collect()
}

/// What makes a module's compiler embed the source.
pub(crate) fn embed_with(module: &Module) -> Option<&'static str> {
    Some(match module.generator() {
        Generator::Glslang => "glslang -g",
        Generator::Shaderc => "glslc -g",
        Generator::Dxc => "dxc -Zi",
        Generator::Naga => "wgpu's InstanceFlags::DEBUG",
        Generator::Slang => "slangc -g",
        Generator::Other => "-g, or dxc -Zi",
        Generator::Translator => return None,
    })
}
