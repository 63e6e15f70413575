//! Asks the driver for the state at a draw.

use crate::context::Version;
use crate::driver::{Driver, enumerant};
use crate::objects::{Linked, Objects, STAGES, binding_of};
use crate::tables::{name_of, try_value_of, value_of};
use crate::uniforms::Interface;
use framelight_state::gl::{Attribute, Block, DrawState, Fields, Kind, Program, ProgramState, Scalar, Texture, Value};
use std::sync::Arc;

/// Each switch, with the enums, integers and floats that matter only while it is on. A count follows a `*`.
#[rustfmt::skip]
const SETTINGS: [[&str; 4]; 9] = [
    ["", "GL_FRONT_FACE", "GL_VIEWPORT*4 GL_COLOR_WRITEMASK*4 GL_DEPTH_WRITEMASK", "GL_DEPTH_RANGE*2"],
    ["GL_SCISSOR_TEST", "", "GL_SCISSOR_BOX*4", ""],
    ["GL_CULL_FACE", "GL_CULL_FACE_MODE", "", ""],
    ["GL_DEPTH_TEST", "GL_DEPTH_FUNC", "", ""],
    ["GL_STENCIL_TEST", "GL_STENCIL_FUNC GL_STENCIL_FAIL GL_STENCIL_PASS_DEPTH_FAIL GL_STENCIL_PASS_DEPTH_PASS",
        "GL_STENCIL_REF GL_STENCIL_VALUE_MASK GL_STENCIL_WRITEMASK", ""],
    ["GL_BLEND", "GL_BLEND_SRC_RGB GL_BLEND_DST_RGB GL_BLEND_EQUATION_RGB GL_BLEND_SRC_ALPHA GL_BLEND_DST_ALPHA \
        GL_BLEND_EQUATION_ALPHA", "", "GL_BLEND_COLOR*4"],
    ["GL_POLYGON_OFFSET_FILL", "", "", "GL_POLYGON_OFFSET_FACTOR GL_POLYGON_OFFSET_UNITS"],
    ["GL_SAMPLE_ALPHA_TO_COVERAGE", "", "", ""],
    ["GL_RASTERIZER_DISCARD", "", "", ""],
];
const OF_CLEARS: [&str; 4] = ["", "", "GL_STENCIL_CLEAR_VALUE", "GL_COLOR_CLEAR_VALUE*4 GL_DEPTH_CLEAR_VALUE"];
const OF_CLIPPING: [&str; 4] = ["", "GL_CLIP_ORIGIN GL_CLIP_DEPTH_MODE GL_POINT_SPRITE_COORD_ORIGIN", "", ""];
const OF_FIXED_FUNCTION: [[&str; 4]; 4] = [
    ["", "GL_SHADE_MODEL", "", "GL_MODELVIEW_MATRIX*16 GL_PROJECTION_MATRIX*16 GL_CURRENT_COLOR*4"],
    ["GL_LIGHTING", "", "GL_LIGHT0 GL_LIGHT1 GL_LIGHT2 GL_LIGHT3 GL_COLOR_MATERIAL", "GL_LIGHT_MODEL_AMBIENT*4"],
    ["GL_ALPHA_TEST", "GL_ALPHA_TEST_FUNC", "", "GL_ALPHA_TEST_REF"],
    ["GL_FOG", "GL_FOG_MODE", "", "GL_FOG_COLOR*4"],
];

pub struct Snapshot<'a> {
    pub driver: &'a Driver,
    pub version: &'a Version,
    pub objects: &'a mut Objects,
}

impl Snapshot<'_> {
    /// With the programs that its [`ProgramState`]s number.
    pub fn take(&mut self, kind: Kind) -> (DrawState, Vec<Arc<Program>>) {
        let (mut state, mut programs) = (DrawState::default(), Vec::new());
        let unit = self.driver.integer("GL_ACTIVE_TEXTURE");
        if kind != Kind::Clear {
            for (name, stages) in self.programs_in_use() {
                self.add_program(name, stages, &mut state, &mut programs);
            }
        }
        if kind == Kind::Draw {
            state.vertex_array = self.objects.get("vertex array", self.driver.integer("GL_VERTEX_ARRAY_BINDING"));
            state.index_buffer = self.objects.get("buffer", self.driver.integer("GL_ELEMENT_ARRAY_BUFFER_BINDING"));
            if self.version.has_fixed_function() {
                self.add_fixed_function(&mut state);
            }
        }
        if kind != Kind::Dispatch {
            self.add_framebuffer(&mut state);
            let more = if kind == Kind::Clear {
                Some(&OF_CLEARS)
            } else {
                self.version.has(45, u32::MAX).then_some(&OF_CLIPPING)
            };
            SETTINGS.iter().chain(more).for_each(|row| self.add_settings(row, &mut state.settings));
        }
        self.driver.run("glActiveTexture", &[unit.into()]);
        (state, programs)
    }

    fn add_settings(&self, [switch, enums, integers, floats]: &[&str; 4], settings: &mut Fields) {
        if !switch.is_empty() {
            let is_on = self.driver.is_enabled(switch);
            settings.push(((*switch).into(), Value::Bool(is_on)));
            if !is_on {
                return;
            }
        }
        for name in enums.split_whitespace() {
            let value = Some(self.driver.integer(name)).filter(|value| *value != 0);
            settings.push((name.into(), value.map_or(Value::Enum("GL_ZERO".into()), enumerant)));
        }
        for (names, is_float) in [(integers, false), (floats, true)] {
            for (name, count) in names.split_whitespace().map(|it| it.split_once('*').unwrap_or((it, "1"))) {
                let all = match is_float {
                    true => self.driver.ask("glGetFloatv", &[value_of(name)]).map(Scalar::Float),
                    false => self.driver.ask("glGetIntegerv", &[value_of(name)]).map(|it: i32| Scalar::Int(it.into())),
                };
                let value = match all[..count.parse().unwrap_or(1)] {
                    [Scalar::Int(only)] => Value::Int(only),
                    [Scalar::Float(only)] => Value::Float(only),
                    ref several => Value::Array(several.into()),
                };
                settings.push((name.into(), value));
            }
        }
    }

    /// Each with the stages that it serves, or with none if it serves all that it has.
    fn programs_in_use(&self) -> Vec<(u32, Option<u32>)> {
        let program = self.driver.integer("GL_CURRENT_PROGRAM");
        if program != 0 || !self.version.has(41, 31) {
            return Vec::from_iter((program != 0).then_some((program, None)));
        }
        let pipeline = self.driver.integer("GL_PROGRAM_PIPELINE_BINDING");
        let is_offered = |stage: &usize| match stage {
            0 | 4 => true,
            5 => self.version.has(43, 31),
            _ => self.version.has(41, 32),
        };
        let mut programs = std::collections::BTreeMap::<u32, u32>::new();
        for stage in (0..STAGES.len()).filter(|_| pipeline != 0).filter(is_offered) {
            let program = self.driver.property("glGetProgramPipelineiv", &[pipeline.into()], STAGES[stage]);
            *programs.entry(program).or_default() |= 1 << stage;
        }
        programs.into_iter().filter(|(name, _)| *name != 0).map(|(name, stages)| (name, Some(stages))).collect()
    }

    fn add_program(&mut self, name: u32, stages: Option<u32>, state: &mut DrawState, programs: &mut Vec<Arc<Program>>) {
        let (driver, version, object) = (self.driver, self.version, self.objects.get("program", name));
        let unknown = || Linked { program: Arc::new(Program { object, shaders: Vec::new() }), interface: None };
        let linked = self.objects.programs.entry(name).or_insert_with(unknown);
        let own_stages = linked.program.shaders.iter().map(|shader| shader.stage).reduce(|all, stage| all | stage);
        let stages = stages.or(own_stages).unwrap_or(0x3f);
        let mut saved = ProgramState { program: programs.len() as u32, stages, ..Default::default() };
        programs.push(linked.program.clone());
        if driver.property("glGetProgramiv", &[name.into()], "GL_LINK_STATUS") != 0 {
            let interface =
                linked.interface.get_or_insert_with(|| Arc::new(Interface::of(driver, version, name))).clone();
            for declared in &interface.uniforms {
                let uniform = declared.read(driver, name);
                for (index, unit) in uniform.values.iter().enumerate() {
                    if let (Some(target), Scalar::Int(unit)) = (&declared.kind.target, unit) {
                        let name =
                            uniform.length.map_or(uniform.name.clone(), |_| format!("{}[{index}]", uniform.name));
                        state.textures.push(self.texture(name, *unit as u32, target, declared.kind.is_image));
                    }
                }
                saved.uniforms.push(uniform);
            }
            saved.blocks = interface.blocks.iter().map(|block| self.block(name, block)).collect();
            if stages & 1 != 0 {
                state.attributes = interface.attributes.iter().map(|(name, at)| self.attribute(name, *at)).collect();
            }
        }
        state.programs.push(saved);
    }

    fn block(&self, program: u32, (name, index, is_storage): &(String, u32, bool)) -> Block {
        let (driver, stem) = (self.driver, if *is_storage { "GL_SHADER_STORAGE_BUFFER" } else { "GL_UNIFORM_BUFFER" });
        let binding = match is_storage {
            true => driver.resource(program, "GL_SHADER_STORAGE_BLOCK", *index, "GL_BUFFER_BINDING"),
            false => driver.property(
                "glGetActiveUniformBlockiv",
                &[program.into(), (*index).into()],
                "GL_UNIFORM_BLOCK_BINDING",
            ),
        };
        let ask = |end| driver.ask::<u32>("glGetIntegeri_v", &[value_of(&format!("{stem}_{end}")), binding.into()])[0];
        let (buffer, offset, size) =
            (self.objects.get("buffer", ask("BINDING")), ask("START").into(), ask("SIZE").into());
        Block { name: name.clone(), is_storage: *is_storage, binding, buffer, offset, size }
    }

    fn texture(&self, uniform: String, unit: u32, target: &str, is_image: bool) -> Texture {
        let driver = self.driver;
        let of_image = |name| driver.ask::<u32>("glGetIntegeri_v", &[value_of(name), unit.into()])[0];
        let (name, parameters) = match try_value_of(target).zip(binding_of(target)) {
            _ if is_image => {
                let enums = ["GL_IMAGE_BINDING_FORMAT", "GL_IMAGE_BINDING_ACCESS"]
                    .map(|it| (it.into(), enumerant(of_image(it))));
                let level = ("GL_IMAGE_BINDING_LEVEL".into(), Value::Uint(of_image("GL_IMAGE_BINDING_LEVEL").into()));
                (of_image("GL_IMAGE_BINDING_NAME"), enums.into_iter().chain([level]).collect())
            }
            Some((value, binding)) => {
                driver.run("glActiveTexture", &[value_of("GL_TEXTURE0") + u64::from(unit)]);
                (driver.integer(&binding), self.texture_parameters(target, value))
            }
            None => Default::default(),
        };
        Texture { uniform, unit, target: target.into(), object: self.objects.get("texture", name), parameters }
    }

    /// Of what the active unit has.
    fn texture_parameters(&self, target: &str, value: u64) -> Fields {
        let (driver, mut fields) = (self.driver, Fields::new());
        if target.contains("BUFFER") || target.contains("EXTERNAL") {
            return fields;
        }
        if self.version.has(0, 31) {
            let face = if target == "GL_TEXTURE_CUBE_MAP" { value_of("GL_TEXTURE_CUBE_MAP_POSITIVE_X") } else { value };
            let ask = |name| driver.property("glGetTexLevelParameteriv", &[face, 0], name);
            let sizes = ["GL_TEXTURE_WIDTH", "GL_TEXTURE_HEIGHT", "GL_TEXTURE_DEPTH"];
            fields.extend(sizes.map(|name| (name.into(), Value::Uint(ask(name).into()))));
            fields.push(("GL_TEXTURE_INTERNAL_FORMAT".into(), enumerant(ask("GL_TEXTURE_INTERNAL_FORMAT"))));
        }
        if !target.contains("MULTISAMPLE") {
            let sampler =
                self.version.has(33, 30).then(|| driver.integer("GL_SAMPLER_BINDING")).filter(|name| *name != 0);
            fields.extend(
                sampler.map(|name| ("GL_SAMPLER_BINDING".into(), Value::Object(self.objects.get("sampler", name)))),
            );
            let (function, owner) =
                sampler.map_or(("glGetTexParameteriv", value), |it| ("glGetSamplerParameteriv", it.into()));
            let names =
                ["MIN_FILTER", "MAG_FILTER", "WRAP_S", "WRAP_T", "COMPARE_MODE"].map(|it| format!("GL_TEXTURE_{it}"));
            fields.extend(names.map(|name| (name.clone(), enumerant(driver.property(function, &[owner], &name)))));
        }
        fields
    }

    fn attribute(&self, name: &str, location: i32) -> Attribute {
        let (driver, index) = (self.driver, location as u64);
        let ask = |end| driver.property("glGetVertexAttribiv", &[index], &format!("GL_VERTEX_ATTRIB_ARRAY_{end}"));
        if ask("ENABLED") == 0 {
            // With fixed function, the first attribute is the vertex itself and has no current value.
            let has_value = location != 0 || !self.version.has_fixed_function();
            let current =
                has_value.then(|| driver.ask("glGetVertexAttribfv", &[index, value_of("GL_CURRENT_VERTEX_ATTRIB")]));
            let current = current.map_or(Value::Null, |all| Value::Array(all.map(Scalar::Float)[..4].into()));
            return Attribute {
                name: name.into(),
                location,
                buffer: None,
                parameters: vec![("current".into(), current)],
            };
        }
        let offset = driver.ask("glGetVertexAttribPointerv", &[index, value_of("GL_VERTEX_ATTRIB_ARRAY_POINTER")])[0];
        let (offset, stride) = self.place_in_buffer(index).unwrap_or_else(|| (offset, ask("STRIDE")));
        let parameters = [
            ("size", Value::Uint(ask("SIZE").into())),
            ("type", enumerant(ask("TYPE"))),
            ("normalized", Value::Bool(ask("NORMALIZED") != 0)),
            ("integer", Value::Bool(ask("INTEGER") != 0)),
            ("stride", Value::Uint(stride.into())),
            ("offset", Value::Uint(offset)),
            ("divisor", Value::Uint(if self.version.has(33, 30) { ask("DIVISOR").into() } else { 0 })),
        ];
        let buffer = Some(self.objects.get("buffer", ask("BUFFER_BINDING")));
        Attribute {
            name: name.into(),
            location,
            buffer,
            parameters: parameters.map(|(name, value)| (name.into(), value)).into(),
        }
    }

    /// An attribute's offset and stride. The older questions know nothing of what `glBindVertexBuffer` has set.
    fn place_in_buffer(&self, index: u64) -> Option<(u64, u32)> {
        let ask = |name| self.driver.property("glGetVertexAttribiv", &[index], name);
        if !self.version.has(43, 31) || ask("GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING") == 0 {
            return None;
        }
        let binding = ask("GL_VERTEX_ATTRIB_BINDING").into();
        let of_binding = |name| self.driver.ask::<u64>("glGetInteger64i_v", &[value_of(name), binding])[0];
        let offset = of_binding("GL_VERTEX_BINDING_OFFSET") + u64::from(ask("GL_VERTEX_ATTRIB_RELATIVE_OFFSET"));
        Some((offset, of_binding("GL_VERTEX_BINDING_STRIDE") as u32))
    }

    fn add_fixed_function(&self, state: &mut DrawState) {
        let driver = self.driver;
        OF_FIXED_FUNCTION.iter().for_each(|row| self.add_settings(row, &mut state.settings));
        for array in ["VERTEX", "NORMAL", "COLOR", "TEXTURE_COORD"].map(|it| format!("GL_{it}_ARRAY")) {
            if driver.is_enabled(&array) {
                let ask = |end| driver.integer(&format!("{array}_{end}"));
                let size = if array.contains("NORMAL") { 3 } else { ask("SIZE") };
                let parameters = vec![
                    ("size".into(), Value::Uint(size.into())),
                    ("type".into(), enumerant(ask("TYPE"))),
                    ("stride".into(), Value::Uint(ask("STRIDE").into())),
                    (
                        "offset".into(),
                        Value::Uint(driver.ask("glGetPointerv", &[value_of(&format!("{array}_POINTER"))])[0]),
                    ),
                ];
                let buffer = Some(self.objects.get("buffer", ask("BUFFER_BINDING")));
                state.attributes.push(Attribute { name: array, location: -1, buffer, parameters });
            }
        }
        let has_fragment_shader = state.programs.iter().any(|program| program.stages & 0x10 != 0);
        for unit in 0..if has_fragment_shader { 0 } else { driver.integer("GL_MAX_TEXTURE_UNITS") } {
            driver.run("glActiveTexture", &[value_of("GL_TEXTURE0") + u64::from(unit)]);
            let by_priority =
                ["GL_TEXTURE_CUBE_MAP", "GL_TEXTURE_3D", "GL_TEXTURE_RECTANGLE", "GL_TEXTURE_2D", "GL_TEXTURE_1D"];
            let target = by_priority.into_iter().find(|target| driver.is_enabled(target));
            state.textures.extend(target.map(|target| self.texture(String::new(), unit, target, false)));
        }
    }

    fn add_framebuffer(&self, state: &mut DrawState) {
        let driver = self.driver;
        state.framebuffer = self.objects.get("framebuffer", driver.integer("GL_DRAW_FRAMEBUFFER_BINDING"));
        if state.framebuffer.name == 0 {
            return;
        }
        let colours =
            (0..driver.integer("GL_MAX_COLOR_ATTACHMENTS")).map(|at| value_of("GL_COLOR_ATTACHMENT0") + u64::from(at));
        for point in colours.chain(["GL_DEPTH_ATTACHMENT", "GL_STENCIL_ATTACHMENT"].map(value_of)) {
            let place = [value_of("GL_DRAW_FRAMEBUFFER"), point];
            let ask = |end| {
                driver.property(
                    "glGetFramebufferAttachmentParameteriv",
                    &place,
                    &format!("GL_FRAMEBUFFER_ATTACHMENT_{end}"),
                )
            };
            let object = |kind| ("object".into(), Value::Object(self.objects.get(kind, ask("OBJECT_NAME"))));
            let number = |name: &str, end| (name.into(), Value::Uint(ask(end).into()));
            let fields = match name_of("", ask("OBJECT_TYPE")).as_str() {
                "GL_TEXTURE" => {
                    vec![object("texture"), number("level", "TEXTURE_LEVEL"), number("layer", "TEXTURE_LAYER")]
                }
                "GL_RENDERBUFFER" => vec![object("renderbuffer")],
                _ => continue,
            };
            state.attachments.push((name_of("", point as u32), fields));
        }
    }
}
