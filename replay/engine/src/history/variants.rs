//! The variants of a draw that rasterise one sample of one pixel.

use super::plan::Target;
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::{Changes, Samples, Scissors, Shaders, Unavailable, Variant, Variants};
use ash::vk::{self, ShaderStageFlags as Stages};
use framelight_model::Cursor;
use framelight_shader::patch::{self, FragmentLog};
use framelight_shader::spirv::{BuiltIn, ExecutionModel};
use std::rc::Rc;

/// What a log holds, and what the shader did that bears on it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShaderTraits {
    pub has_primitive: bool,
    pub has_instance: bool,
    pub has_layer: bool,
    pub writes_color: bool,
    pub writes_depth: bool,
    pub writes_coverage: bool,
    pub tests_early: bool,
    pub runs_per_sample: bool,
}

type Made<T> = Result<Result<Rc<Variant<T>>, Unavailable>>;

fn changes(target: &Target) -> Changes {
    Changes { samples: Samples::Only(target.site().sample), ..Changes::default() }
}

pub fn scissors(cursor: &Cursor, target: &Target) -> Scissors {
    Scissors::own(cursor).replaced([target.site().x, target.site().y], [1, 1])
}

/// With no fragment shader, for an occlusion query.
pub fn probe(variants: &mut Variants, replay: &Replay, cursor: &Cursor, target: &Target) -> Made<()> {
    variants.get(replay, cursor, "probe", changes(target), |shaders| {
        shaders.remove_fragment();
        Ok(())
    })
}

pub fn logging(variants: &mut Variants, replay: &Replay, cursor: &Cursor, target: &Target) -> Made<ShaderTraits> {
    let location = target.color.and_then(|(attachment, _)| cursor.output_location(attachment));
    let purpose = format!("log {location:?} {:?}", target.layer.map(|it| it.0));
    variants.get(replay, cursor, &purpose, changes(target), |shaders| add_logging(shaders, target, location))
}

fn add_logging(shaders: &mut Shaders, target: &Target, location: Option<u32>) -> Result<ShaderTraits, Unavailable> {
    /// Left for the built-in outputs, which count towards the device's limit.
    const RESERVED_LOCATIONS: u32 = 4;
    let (set, traits) = (shaders.add_buffer(Stages::FRAGMENT)?, &shaders.replay.gpu.traits);
    shaders.fragment();
    let mut key_location = None;
    if let [vertex, fragment] = &mut shaders.stages[..]
        && vertex.kind == Stages::VERTEX
    {
        let limits = &traits.properties.limits;
        let locations = limits.max_vertex_output_components.min(limits.max_fragment_input_components) / 4;
        let free = patch::first_free_location(&vertex.words, ExecutionModel::Vertex, &vertex.entry_point)?
            .max(patch::first_free_location(&fragment.words, ExecutionModel::Fragment, &fragment.entry_point)?);
        if free.saturating_add(RESERVED_LOCATIONS) < locations {
            vertex.words = patch::pass_primitive_key(&vertex.words, &vertex.entry_point, free, traits.draw_parameters)?;
            key_location = Some(free);
        }
    }
    let has_geometry_built_ins = traits.features.geometry_shader == vk::TRUE;
    let log = FragmentLog {
        set,
        location,
        key_location,
        primitive_id: has_geometry_built_ins && !shaders.has(Stages::GEOMETRY | Stages::MESH_EXT),
        multisampled: target.site().shape.samples > 1,
        layer: target.layer.map(|it| it.0).filter(|&it| has_geometry_built_ins || it == BuiltIn::ViewIndex),
    };
    let fragment = shaders.fragment();
    let patched = log.apply(&fragment.words, &fragment.entry_point)?;
    fragment.words = patched.words;
    Ok(ShaderTraits {
        has_primitive: log.primitive_id,
        has_instance: key_location.is_some(),
        has_layer: log.layer.is_some(),
        writes_color: patched.writes_color,
        writes_depth: patched.writes_depth,
        writes_coverage: patched.writes_coverage,
        tests_early: patched.tests_early,
        runs_per_sample: patched.runs_per_sample,
    })
}
