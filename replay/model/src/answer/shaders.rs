//! The shader list, disassembly, and the search of sources.

use crate::{Capture, EventKind, ShaderCode, sources};
use framelight_protocol::{
    AssemblyLine, Error, Line, Origin, Shader, ShaderId, SourceFile, SourceForm, SourceMatch, SourceMatches,
};
use framelight_shader::{Disassembled, EmbeddedSource};

const MOST_MATCHES: usize = 10_000;

impl Capture {
    /// The shaders that a frame ran, in order of first use.
    pub(super) fn shader_list(&self, frame: Option<u64>) -> Result<Vec<Shader>, Error> {
        let frame = self.frame(frame)?;
        let mut users = vec![Vec::new(); self.shaders().len()];
        let mut cursor = self.cursor();
        for (number, event) in (0..).zip(frame.events.clone()) {
            if matches!(self.events[event].kind, EventKind::Draw | EventKind::Dispatch) {
                cursor.seek(event);
                cursor.stages().for_each(|stage| users[stage.shader as usize].push(number));
            }
        }
        let used = (0..).zip(self.shaders()).zip(users).filter(|(_, events)| !events.is_empty());
        let mut list: Vec<_> = used.map(|((id, code), events)| self.describe_shader(id, code, events)).collect();
        list.sort_by_key(|shader| (shader.events[0], self.shaders()[shader.id as usize].stage));
        Ok(list)
    }

    fn describe_shader(&self, id: ShaderId, shader: &ShaderCode, mut events: Vec<u32>) -> Shader {
        events.dedup();
        let embedded = embedded(shader);
        let holders = || shader.holders.iter().filter_map(|holder| self.object(*holder));
        let file_name = embedded.main_name.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
        let name = shader.name.as_deref().or(file_name).or_else(|| holders().find_map(|holder| holder.name.as_deref()));
        let gl_name = self.gl_files(id).and_then(|files| Some(files.into_iter().next()?.name));
        let origin = if gl_name.is_some() { Origin::Gl } else { self.expected_origin(&embedded) };
        let (name, code) = (gl_name.as_deref().or(name), shader.code.as_ref().ok());
        Shader {
            id,
            stage: shader.stage.name().into(),
            entry_point: shader.entry_point.clone(),
            name: name.unwrap_or_default().into(),
            origin,
            embed_with: code
                .filter(|_| origin != Origin::Embedded && self.gl().is_none())
                .and_then(|(module, _)| sources::embed_with(module))
                .map(String::from),
            pipelines: holders().map(|holder| self.link(holder.kind, holder.id)).collect(),
            events,
        }
    }

    pub(super) fn disassembly(&self, id: ShaderId, form: SourceForm) -> Result<Vec<AssemblyLine>, Error> {
        let mapped = self.mapped_source(id, form)?;
        let code = self.shaders()[id as usize].code.iter().flat_map(|(module, _)| module.disassemble());
        let line = |it: Disassembled| AssemblyLine {
            source: mapped.1.spots.get(&it.offset).map(|spot| Line { file: spot.place.file, line: spot.place.line }),
            text: it.text,
            is_debug_information: it.is_debug_information,
        };
        Ok(code.map(line).collect())
    }

    pub(super) fn search_sources(
        &self,
        frame: Option<u64>,
        text: &str,
        form: SourceForm,
    ) -> Result<SourceMatches, Error> {
        let (wanted, mut found) = (text.to_lowercase(), SourceMatches::default());
        for shader in self.shader_list(frame)? {
            // Asking for an OpenGL program's source would compile it.
            let files = match self.gl_files(shader.id).filter(|_| form == SourceForm::Best) {
                Some(files) => files,
                None => self.source(shader.id, form)?.files,
            };
            for (file, SourceFile { name, text }) in (0..).zip(&files) {
                for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| text.to_lowercase().contains(&wanted)) {
                    if found.matches.len() == MOST_MATCHES {
                        found.left_out += 1;
                        continue;
                    }
                    let (line, text) = (Line { file, line }, text.trim().into());
                    found.matches.push(SourceMatch { shader: shader.id, file_name: name.clone(), line, text });
                }
            }
        }
        Ok(found)
    }
}

fn embedded(shader: &ShaderCode) -> EmbeddedSource {
    shader.code.as_ref().map(|(module, _)| module.embedded_source()).unwrap_or_default()
}
