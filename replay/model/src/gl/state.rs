//! The GL state at a draw, as the inspector's tree.

use super::describe::{fields, scalar};
use crate::answer::with_unique_names;
use crate::{Capture, EventKind, stage_of};
use framelight_protocol::{Field, GlInspection, ImageRef, Value};
use framelight_schema::Handle;
use framelight_state::gl::{self, Attribute, Block, DrawState, Kind, Object, Program, ProgramState, Texture, Uniform};

struct Inspector<'a> {
    capture: &'a Capture,
    event: usize,
    /// Those that the event reads or writes.
    images: &'a [&'a ImageRef],
}

impl Capture {
    /// Those outside blocks, by name.
    pub(crate) fn gl_uniforms(&self, event: usize) -> Vec<Field> {
        let uniforms = self.gl_programs(event).flat_map(|(used, _)| &used.uniforms);
        uniforms.map(|it| Field::new(&it.name, uniform(it))).collect()
    }

    pub(crate) fn inspect_gl(&self, event: usize, images: &[&ImageRef]) -> Option<GlInspection> {
        let inspector = Inspector { capture: self, event, images };
        let mut sections = vec![("objects", inspector.arguments(self.gl_call(event)?))];
        sections.extend(self.gl_state(event).into_iter().flat_map(|state| inspector.sections(state)));
        let state = sections.into_iter().filter(|(_, fields)| !fields.is_empty());
        let state = state.map(|(name, fields)| Field::new(name, Value::structure("", with_unique_names(fields))));
        Some(GlInspection { call: self.describe_gl(event)?, state: state.collect() })
    }
}

impl Inspector<'_> {
    /// The images and buffers that the arguments name.
    fn arguments(&self, call: &gl::Call) -> Vec<Field> {
        let objects = call.arguments.iter().filter_map(|(name, value)| match value {
            gl::Value::Object(object) => Some(Field::new(name, self.resource(object)?.value)),
            _ => None,
        });
        objects.collect()
    }

    fn sections(&self, state: &DrawState) -> [(&'static str, Vec<Field>); 7] {
        let programs = || self.capture.gl_programs(self.event);
        let mut program: Vec<_> = programs().flat_map(|(used, program)| self.program(used, program)).collect();
        let is_draw = self.capture.gl_call(self.event).is_some_and(|call| call.kind == Kind::Draw);
        if program.is_empty() && is_draw {
            program.push(Field::new("name", "none (fixed function)"));
            program.extend(self.stages(u32::MAX, self.work()));
        }
        let blocks = programs().flat_map(|(used, _)| &used.blocks).map(|block| self.block(block));
        let mut arrays: Vec<_> = state.attributes.iter().map(|attribute| self.attribute(attribute)).collect();
        if is_draw {
            arrays.push(Field::new("vertex_array", title(&state.vertex_array, "the default")));
            let indices = self.resource(&state.index_buffer).map(|field| field.value);
            arrays
                .push(Field::new("index_buffer", indices.unwrap_or_else(|| title(&state.index_buffer, "none").into())));
        }
        [
            ("program", program),
            ("uniforms", self.capture.gl_uniforms(self.event)),
            ("blocks", blocks.collect()),
            ("textures", state.textures.iter().map(|texture| self.texture(texture)).collect()),
            ("vertex_arrays", arrays),
            ("framebuffer", self.framebuffer(state)),
            ("settings", fields(&state.settings)),
        ]
    }

    /// The Vulkan draw or dispatch that the call gave.
    fn work(&self) -> Option<usize> {
        let work = self.capture.gl.as_ref()?.places[self.capture.events[self.event].gl? as usize].work;
        Some(self.event).filter(|event| self.runs_shaders(*event)).or(work)
    }

    fn runs_shaders(&self, event: usize) -> bool {
        matches!(self.capture.events[event].kind, EventKind::Draw | EventKind::Dispatch)
    }

    fn program(&self, used: &ProgramState, program: &Program) -> Vec<Field> {
        // A draw that came to nothing has no shaders, but another with its program may.
        let shares_it = |event: &usize| {
            self.runs_shaders(*event) && self.capture.gl_programs(*event).any(|(it, _)| it.program == used.program)
        };
        let work = self.work().or_else(|| (0..self.capture.events.len()).find(shares_it));
        let own = program.shaders.iter().fold(0, |stages, shader| stages | shader.stage);
        let stages = if own == 0 { used.stages } else { own & used.stages };
        [Field::new("name", program.object.title())].into_iter().chain(self.stages(stages, work)).collect()
    }

    fn stages(&self, flags: u32, work: Option<usize>) -> Vec<Field> {
        let Some(work) = work else { return Vec::new() };
        let mut cursor = self.capture.cursor();
        let is_wanted = |stage| (0..32).any(|bit| stage_of(flags & (1 << bit)) == Some(stage));
        let stages = cursor.seek(work).stages().filter(|stage| is_wanted(stage.stage));
        stages.map(|stage| Field::new(stage.stage.name(), Value::Shader(stage.shader))).collect()
    }

    fn block(&self, block: &Block) -> Field {
        let mut fields = Vec::from_iter(self.resource(&block.buffer));
        fields.extend([
            Field::new("object", title(&block.buffer, "none")),
            Field::new("binding", block.binding),
            Field::new("offset", block.offset),
            Field::new("size", if block.size == 0 { "the whole buffer".into() } else { Value::from(block.size) }),
        ]);
        Field::new(&block.name, Value::structure(if block.is_storage { "storage" } else { "uniform" }, fields))
    }

    fn texture(&self, texture: &Texture) -> Field {
        let mut own = Vec::from_iter(self.resource(&texture.object));
        own.extend([
            Field::new("object", title(&texture.object, "none")),
            Field::new("unit", texture.unit),
            Field::new("target", Value::Enum(texture.target.clone())),
        ]);
        own.extend(fields(&texture.parameters));
        let caption =
            format!("unit {}{}", texture.unit, if texture.object.name == 0 { ", no texture bound" } else { "" });
        let name =
            if texture.uniform.is_empty() { format!("GL_TEXTURE{}", texture.unit) } else { texture.uniform.clone() };
        Field::new(name, Value::structure(caption, with_unique_names(own)))
    }

    fn attribute(&self, attribute: &Attribute) -> Field {
        let mut own = Vec::from_iter(attribute.buffer.as_ref().and_then(|buffer| self.resource(buffer)));
        let source = attribute.buffer.as_ref().map(|buffer| title(buffer, "the program's memory"));
        own.push(Field::new("object", source.unwrap_or("none (the array is off)".into())));
        own.extend((attribute.location >= 0).then(|| Field::new("location", attribute.location)));
        own.extend(fields(&attribute.parameters));
        let find = |name: &str| own.iter().find(|field| field.name == name).map(|field| &field.value);
        let caption = find("size").zip(find("type")).map(|(size, kind)| format!("{size} × {kind}")).unwrap_or_default();
        Field::new(&attribute.name, Value::structure(caption, with_unique_names(own)))
    }

    fn framebuffer(&self, state: &DrawState) -> Vec<Field> {
        let attachments = state.attachments.iter().map(|(point, given)| {
            let image = given.iter().find_map(|(_, value)| match value {
                gl::Value::Object(object) => self.resource(object),
                _ => None,
            });
            let named = fields(given).into_iter().zip(given).map(|(field, (_, value))| match value {
                gl::Value::Object(object) => Field::new(field.name, object.title()),
                _ => field,
            });
            Field::new(point, Value::structure("", with_unique_names(image.into_iter().chain(named).collect())))
        });
        [Field::new("name", title(&state.framebuffer, "0 (the window's)"))].into_iter().chain(attachments).collect()
    }

    /// The `image` or the `buffer` that holds an object. One that was given new storage has had several.
    fn resource(&self, object: &Object) -> Option<Field> {
        let (name, kind) = match object.kind.as_str() {
            _ if object.name == 0 => return None,
            "buffer" => ("buffer", Handle::Buffer),
            "texture" | "renderbuffer" => ("image", Handle::Image),
            _ => return None,
        };
        let (title, capture) = (object.title(), self.capture);
        let holders = capture.objects_of(kind).filter(|it| it.name.as_ref() == Some(&title)).map(|it| it.id);
        let holders: Vec<_> = holders.collect();
        let used = match self.work().filter(|_| holders.len() > 1 && kind == Handle::Buffer) {
            Some(work) => capture.cursor().seek(work).accesses().iter().map(|access| access.resource).collect(),
            None => Vec::from_iter(self.images.iter().map(|used| used.image.id)),
        };
        let id = holders.iter().find(|id| used.contains(id)).or(holders.last())?;
        Some(Field::new(name, capture.link(kind, *id)))
    }
}

/// `zero` is what the object 0 stands for.
fn title(object: &Object, zero: &str) -> String {
    if object.name == 0 { zero.into() } else { object.title() }
}

fn uniform(uniform: &Uniform) -> Value {
    let is_bool = uniform.type_name == "bool" || uniform.type_name.starts_with("bvec");
    let component = |given| if is_bool { Value::Bool(scalar(given) != Value::Int(0)) } else { scalar(given) };
    let grouped = |items: Vec<Value>, size: u32| match size {
        0 | 1 => items,
        _ => items.chunks(size as usize).map(|group| Value::Array(group.to_vec())).collect(),
    };
    let mut elements = grouped(grouped(uniform.values.iter().map(component).collect(), uniform.rows), uniform.columns);
    match uniform.length {
        None if elements.len() == 1 => elements.remove(0),
        _ => Value::Array(elements),
    }
}
