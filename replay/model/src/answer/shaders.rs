//! The shader list, and source.

use crate::{Capture, EventKind, ShaderCode};
use framelight_protocol::{Error, Origin, Shader, ShaderId, Source, SourceFile, SourceForm};
use framelight_shader::EmbeddedSource;

const HOW_TO_EMBED: &str = "The SPIR-V holds no source. To see yours, compile with `glslangValidator -g`, `glslc -g`, \
    `dxc -Zi` or `slangc -g`, or give wgpu `InstanceFlags::DEBUG`, and capture again.";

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
        Shader {
            id,
            stage: shader.stage.name().into(),
            entry_point: shader.entry_point.clone(),
            name: name.unwrap_or_default().into(),
            origin: if embedded.files.is_empty() { Origin::Decompiled } else { Origin::Embedded },
            pipelines: holders().map(|holder| self.link(holder.kind, holder.id)).collect(),
            events,
        }
    }

    pub(super) fn source(&self, id: ShaderId, form: SourceForm) -> Result<Source, Error> {
        let shader = self.shaders().get(id as usize).ok_or_else(|| Error::NotFound {
            kind: "shader".into(),
            name: id.to_string(),
            hint: "`shaders` lists them".into(),
        })?;
        let one_file = |origin, language: &str, text, note| {
            let files = vec![SourceFile { name: format!("{}_{id}", shader.stage.name()), text }];
            Source { shader: id, origin, language: language.into(), files, note }
        };
        let (module, entry) = match &shader.code {
            Ok(code) => code,
            Err(error) => {
                let note = format!(
                    "There is nothing to show: {error}. If the program caches compiled shaders, clear that cache and capture again."
                );
                return Ok(one_file(Origin::Disassembled, "unknown", format!("// {note}\n"), Some(note)));
            }
        };
        let embedded = module.embedded_source();
        if form == SourceForm::Best && !embedded.files.is_empty() {
            let files =
                embedded.files.into_iter().map(|file| SourceFile { name: file.name, text: file.text }).collect();
            let language = embedded.language.unwrap_or("unknown").into();
            return Ok(Source { shader: id, origin: Origin::Embedded, language, files, note: None });
        }
        let note = embedded.files.is_empty().then_some(HOW_TO_EMBED);
        Ok(match module.decompile(entry) {
            Ok(text) => one_file(Origin::Decompiled, "GLSL", text, note.map(String::from)),
            Err(error) => {
                let note = format!("{error} {}", note.unwrap_or_default());
                one_file(Origin::Disassembled, "SPIR-V", module.listing(), Some(note))
            }
        })
    }
}

fn embedded(shader: &ShaderCode) -> EmbeddedSource {
    shader.code.as_ref().map(|(module, _)| module.embedded_source()).unwrap_or_default()
}
