//! The shaders that pipelines and shader objects hold, each counted once.

use crate::Capture;
use ash::vk::ShaderStageFlags as Flags;
use framelight_protocol::ShaderId;
use framelight_schema::{Handle, Struct, Value, f};
use framelight_shader::patch::Specialised;
use framelight_shader::{EntryPoint, Module, Reflection, Stage};
use framelight_state::saved::{Id, Object};
use framelight_state::spirv::Stores;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// One entry point of one piece of SPIR-V.
pub struct ShaderCode {
    pub stage: Stage,
    pub entry_point: String,
    /// An error for code that is not SPIR-V, such as a driver's own binary.
    pub code: Result<(Arc<Module>, EntryPoint), framelight_shader::Error>,
    /// The debug name of its module or shader object.
    pub name: Option<String>,
    /// The pipelines and shader objects that hold it.
    pub holders: Vec<Id>,
    /// The index of the first event at which an OpenGL program's own draw or dispatch ran it.
    pub(crate) gl_event: Option<usize>,
    stores: OnceLock<Stores>,
}

impl ShaderCode {
    /// What any entry point of its module may write.
    pub fn stores(&self) -> &Stores {
        self.stores.get_or_init(|| {
            self.code.as_ref().map(|(module, _)| Stores::of(bytemuck::cast_slice(module.words()))).unwrap_or_default()
        })
    }
}

/// A shader as one pipeline or shader object uses it.
pub struct ShaderStage {
    pub shader: ShaderId,
    pub stage: Stage,
    /// The `VkShaderModule` or `VkShaderEXT`; 0 for code given in line.
    pub module: Id,
    specialization: Vec<(u32, u64)>,
    reflection: OnceLock<Reflection>,
}

#[derive(Default)]
pub(crate) struct Shaders {
    list: Vec<ShaderCode>,
    stages: FxHashMap<Id, Vec<ShaderStage>>,
    pub(crate) sources: crate::sources::Cache,
}

impl Capture {
    /// A shader's id is its position here.
    pub fn shaders(&self) -> &[ShaderCode] {
        &self.shader_table().list
    }

    /// The stages of a pipeline, its libraries' included, or the one of a shader object; in pipeline order.
    pub fn stages(&self, holder: Id) -> &[ShaderStage] {
        self.shader_table().stages.get(&holder).map_or(&[], Vec::as_slice)
    }

    /// Empty for code that cannot be read.
    pub fn reflection<'a>(&self, stage: &'a ShaderStage) -> &'a Reflection {
        stage.reflection.get_or_init(|| match &self.shaders()[stage.shader as usize].code {
            Ok((module, entry)) => module.reflect(entry, &stage.specialization),
            Err(_) => Reflection::default(),
        })
    }

    /// A stage's code, with the values of its constants.
    pub fn specialised<'a>(&'a self, stage: &'a ShaderStage) -> Result<Specialised<'a>, &'a framelight_shader::Error> {
        let (module, entry) = self.shaders()[stage.shader as usize].code.as_ref()?;
        let (words, specialization) = (module.words(), &stage.specialization);
        Ok(Specialised { words, model: entry.model, entry_point: &entry.name, specialization })
    }

    pub(crate) fn shader_table(&self) -> &Shaders {
        self.shaders.get_or_init(|| {
            let mut builder = Builder {
                capture: self,
                table: Shaders::default(),
                modules: FxHashMap::default(),
                gl_uses: self.first_gl_uses(),
            };
            for object in &self.manifest.objects {
                if object.kind == Handle::ShaderEXT {
                    builder.add(object.id, self.create_info(object), Some(object));
                }
                for stage in self.pipeline(object.id).iter().flat_map(|pipeline| pipeline.stages()) {
                    builder.add(object.id, stage, self.object_of(Handle::ShaderModule, stage.get(f::module).handle()));
                }
            }
            builder.table.stages.values_mut().for_each(|stages| stages.sort_by_key(|stage| stage.stage));
            builder.table
        })
    }
}

/// Some code, parsed, and the shaders that are its entry points.
type Parsed = (Result<Arc<Module>, framelight_shader::Error>, Vec<ShaderId>);

struct Builder<'a> {
    capture: &'a Capture,
    table: Shaders,
    modules: FxHashMap<&'a [u8], Parsed>,
    gl_uses: FxHashMap<Id, usize>,
}

impl<'a> Builder<'a> {
    /// `info` is a `VkPipelineShaderStageCreateInfo` or a `VkShaderCreateInfoEXT`; `owner` holds the code.
    fn add(&mut self, holder: Id, info: Value<'a>, owner: Option<&Object>) {
        let Some(stage) = stage_of(info.get(f::stage).u32()) else { return };
        let source = owner.map_or(info.next(Struct::VkShaderModuleCreateInfo), |owner| self.capture.create_info(owner));
        let bytes = source.get(f::pCode).bytes();
        let (module, known) =
            self.modules.entry(bytes).or_insert_with(|| (Module::parse(bytes).map(Arc::new), Vec::new()));
        let entry_point = info.get(f::pName).str().into_owned();
        let list = &mut self.table.list;
        // Zink may make the same code of two programs' GLSL.
        let (capture, gl_event) = (self.capture, self.gl_uses.get(&holder).copied());
        let program = |event: Option<usize>| event.map(|it| capture.gl_program_of(it, stage).map(|it| it.0.program));
        let is_same = |other: &ShaderCode| {
            other.stage == stage && other.entry_point == entry_point && program(other.gl_event) == program(gl_event)
        };
        let shader = known.iter().copied().find(|other| is_same(&list[*other as usize])).unwrap_or_else(|| {
            let code = module.clone().and_then(|module| Ok((module.clone(), module.entry_point(&entry_point, stage)?)));
            known.push(list.len() as ShaderId);
            list.push(ShaderCode {
                stage,
                entry_point,
                code,
                name: None,
                holders: Vec::new(),
                gl_event,
                stores: OnceLock::new(),
            });
            list.len() as ShaderId - 1
        });

        let code = &mut list[shader as usize];
        let inline_name = info.next(Struct::VkDebugUtilsObjectNameInfoEXT).get(f::pObjectName).present();
        let name = owner.and_then(|owner| owner.name.clone()).or(inline_name.map(|name| name.str().into_owned()));
        code.name = code.name.take().or(name);
        if code.holders.last() != Some(&holder) {
            code.holders.push(holder);
        }
        self.table.stages.entry(holder).or_default().push(ShaderStage {
            shader,
            stage,
            module: owner.map_or(0, |owner| owner.id),
            specialization: specialization(info.get(f::pSpecializationInfo)),
            reflection: OnceLock::new(),
        });
    }
}

fn specialization(info: Value<'_>) -> Vec<(u32, u64)> {
    let constant = |entry: Value<'_>| {
        let rest = info.get(f::pData).bytes().get(entry.get(f::offset).u32() as usize..)?;
        let bytes = rest.get(..entry.get(f::size).u64() as usize)?;
        Some((entry.get(f::constantID).u32(), crate::texel::little_endian(bytes)))
    };
    info.get(f::pMapEntries).iter().filter_map(constant).collect()
}

const STAGES: [(Flags, Stage); 14] = [
    (Flags::VERTEX, Stage::Vertex),
    (Flags::TESSELLATION_CONTROL, Stage::TessellationControl),
    (Flags::TESSELLATION_EVALUATION, Stage::TessellationEvaluation),
    (Flags::GEOMETRY, Stage::Geometry),
    (Flags::FRAGMENT, Stage::Fragment),
    (Flags::COMPUTE, Stage::Compute),
    (Flags::TASK_EXT, Stage::Task),
    (Flags::MESH_EXT, Stage::Mesh),
    (Flags::RAYGEN_KHR, Stage::RayGeneration),
    (Flags::ANY_HIT_KHR, Stage::AnyHit),
    (Flags::CLOSEST_HIT_KHR, Stage::ClosestHit),
    (Flags::MISS_KHR, Stage::Miss),
    (Flags::INTERSECTION_KHR, Stage::Intersection),
    (Flags::CALLABLE_KHR, Stage::Callable),
];

/// The stage that one `VkShaderStageFlagBits` names.
pub fn stage_of(flag: u32) -> Option<Stage> {
    STAGES.iter().find(|(other, _)| other.as_raw() == flag).map(|(_, stage)| *stage)
}

/// The stages that `VkShaderStageFlags` name.
pub(crate) fn stages_in(flags: u32) -> impl Iterator<Item = Stage> {
    STAGES.into_iter().filter(move |(flag, _)| flag.as_raw() & flags != 0).map(|(_, stage)| stage)
}
