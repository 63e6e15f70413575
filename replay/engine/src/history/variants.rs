//! The variants of a draw that rasterise one sample of one pixel.

use super::plan::Target;
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::{Changes, Samples, Scissors, Shaders, Unavailable, Variant, Variants};
use ash::vk::{self, ShaderStageFlags as Stages};
use framelight_model::Cursor;
use framelight_model::bound::Setting;
use framelight_schema::Handle;
use framelight_shader::patch::{self, CLIP_LOCATIONS, FragmentLog, LoggingShader};
use framelight_shader::spirv::{BuiltIn, ExecutionMode, Op};
use std::rc::Rc;

/// Left for the built-in outputs, which count towards the device's limit.
const RESERVED_LOCATIONS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clipping {
    Own,
    /// Neither the near and far planes nor the shaders' distances remove anything.
    Lifted,
}

/// How much is logged of each fragment.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Outcome,
    /// Also its varyings and reads.
    Inputs,
    /// Also the inputs of its quad, and all its outputs.
    Quad,
}

/// What a variant's log holds.
#[derive(Clone, Debug, Default)]
pub struct Logging {
    pub shader: LoggingShader,
    pub has_primitive: bool,
    pub has_key: bool,
    pub has_layer: bool,
    pub has_clip_values: bool,
    pub clip_distances: u32,
    pub has_cull_distances: bool,
    pub is_mesh: bool,
    pub has_task: bool,
    pub is_tessellated: bool,
    /// `None` where the topology decides.
    pub makes_polygons: Option<bool>,
}

type Made<T> = Result<Result<Rc<Variant<T>>, Unavailable>>;

fn changes(replay: &Replay, target: &Target, clipping: Clipping) -> Changes {
    let clamps_depth = clipping == Clipping::Lifted && replay.gpu.traits.features.depth_clamp == vk::TRUE;
    Changes { samples: Samples::Only(target.site().sample), clamps_depth, ..Changes::default() }
}

/// The pixel, and this many around it.
pub fn around(scissors: &Scissors, target: &Target, margin: u32) -> Scissors {
    let corner = [target.site().x, target.site().y].map(|at| at.saturating_sub(margin));
    scissors.replaced(corner, [2 * margin + 1; 2])
}

/// With no fragment shader, for an occlusion query. Like [`logging`], it is only [ordered](Variants::order).
pub fn probe(
    variants: &mut Variants,
    replay: &Replay,
    cursor: &Cursor,
    target: &Target,
    clipping: Clipping,
) -> Made<()> {
    let purpose = if clipping == Clipping::Own { "probe" } else { "unclipped probe" };
    let changes = Changes { drops_fragment: true, ..changes(replay, target, clipping) };
    variants.order(replay, cursor, purpose, changes, |shaders| {
        if clipping == Clipping::Lifted {
            lift_distances(shaders, None)?;
        }
        Ok(())
    })
}

pub fn logging(
    variants: &mut Variants,
    replay: &Replay,
    cursor: &Cursor,
    target: &Target,
    clipping: Clipping,
    detail: Detail,
) -> Made<Logging> {
    let (inputs, quad) = (detail == Detail::Inputs, detail == Detail::Quad);
    let features = &replay.gpu.traits.features;
    let has_geometry_built_ins = features.geometry_shader == vk::TRUE;
    let mut objects = replay.capture.manifest.objects.iter();
    let log = FragmentLog {
        location: target.color.and_then(|(attachment, _)| cursor.output_location(attachment)),
        primitive_id: has_geometry_built_ins,
        viewport_index: features.multi_viewport == vk::TRUE && cursor.fixed().list(Setting::Viewports).len() > 1,
        multisampled: target.site().shape.samples > 1,
        layer: target.layer.map(|it| it.0).filter(|&it| has_geometry_built_ins || it == BuiltIn::ViewIndex),
        inputs,
        quad,
        asks_for_level: inputs && objects.all(|object| object.kind != Handle::SamplerYcbcrConversion),
        ..FragmentLog::default()
    };
    let purpose = format!("{log:?} {clipping:?}");
    let mut changes = changes(replay, target, clipping);
    // A mask would show in `gl_SampleMaskIn`, and move the centroid.
    changes.samples = if quad { Samples::All } else { changes.samples };
    variants.order(replay, cursor, &purpose, changes, |it| add_logging(it, log, clipping))
}

fn add_logging(shaders: &mut Shaders, mut log: FragmentLog, clipping: Clipping) -> Result<Logging, Unavailable> {
    log.set = shaders.add_buffer(Stages::FRAGMENT)?;
    shaders.fragment();
    let (is_mesh, has_task) = (shaders.has(Stages::MESH_EXT), shaders.has(Stages::TASK_EXT));
    let free = free_locations(shaders)?;
    log.key_location = free.clone().next();
    if let Some(location) = log.key_location {
        let with_draw_index = shaders.replay.gpu.traits.draw_parameters && !has_task;
        for stage in shaders.stages.iter_mut().filter(|it| !(Stages::FRAGMENT | Stages::TASK_EXT).contains(it.kind)) {
            stage.words =
                patch::pass_primitive_key(&stage.words, stage.model, &stage.entry_point, location, with_draw_index)?;
        }
    }
    // A geometry shader's number for a primitive is whatever it wrote, if anything, so the key has a better one.
    let has_geometry = shaders.has(Stages::GEOMETRY);
    log.primitive_id &= !has_geometry && (!is_mesh || log.key_location.is_some());
    let (mut clip_distances, mut has_cull_distances) = (0, false);
    if clipping == Clipping::Lifted {
        log.clip_location = (free.len() as u32 > CLIP_LOCATIONS).then_some(free.start + 1);
        (clip_distances, has_cull_distances) = lift_distances(shaders, log.clip_location)?;
    }
    let fragment = shaders.fragment();
    let (words, shader) = log.apply(&fragment.words, &fragment.entry_point)?;
    fragment.words = words;
    Ok(Logging {
        shader,
        has_primitive: log.primitive_id || has_geometry && log.key_location.is_some(),
        has_key: log.key_location.is_some(),
        has_layer: log.layer.is_some(),
        has_clip_values: log.clip_location.is_some(),
        clip_distances,
        has_cull_distances,
        is_mesh,
        has_task,
        is_tessellated: shaders.has(Stages::TESSELLATION_EVALUATION),
        makes_polygons: makes_polygons(shaders),
    })
}

/// Returns how many clip distances are handed on, and whether there were cull distances.
fn lift_distances(shaders: &mut Shaders, location: Option<u32>) -> Result<(u32, bool), Unavailable> {
    let stage =
        shaders.stages.iter_mut().rfind(|stage| stage.kind != Stages::FRAGMENT).ok_or("no shader makes vertices")?;
    let unclipped = patch::unclip(&stage.words, stage.model, &stage.entry_point, location)?;
    stage.words = unclipped.words;
    Ok((unclipped.clip_distances, unclipped.has_cull_distances))
}

/// Those that every stage has room for.
fn free_locations(shaders: &Shaders) -> Result<std::ops::Range<u32>, Unavailable> {
    let limits = &shaders.replay.gpu.traits.properties.limits;
    let (mut first, mut components) = (0, limits.max_fragment_input_components);
    for stage in &shaders.stages {
        first = first.max(patch::first_free_location(&stage.words, stage.model, &stage.entry_point)?);
        let room = match stage.kind {
            Stages::VERTEX => limits.max_vertex_output_components,
            Stages::TESSELLATION_CONTROL => limits.max_tessellation_control_per_patch_output_components,
            Stages::TESSELLATION_EVALUATION => limits.max_tessellation_evaluation_output_components,
            Stages::GEOMETRY => {
                let vertices =
                    modes(&stage.words).find(|it| it.0 == ExecutionMode::OutputVertices).map_or(1, |it| it.1);
                limits.max_geometry_input_components.min(limits.max_geometry_total_output_components / vertices.max(1))
            }
            _ => u32::MAX,
        };
        components = components.min(room);
    }
    Ok(first..(components / 4).saturating_sub(RESERVED_LOCATIONS))
}

/// Each with its first operand.
fn modes(words: &[u32]) -> impl Iterator<Item = (ExecutionMode, u32)> {
    let modes = framelight_shader::instructions(words).filter(|it| it.op == Some(Op::ExecutionMode));
    modes.filter_map(|mode| Some((ExecutionMode::from_u32(mode.word(1))?, mode.word(2))))
}

fn makes_polygons(shaders: &Shaders) -> Option<bool> {
    use ExecutionMode::*;
    let tessellation = Stages::TESSELLATION_CONTROL | Stages::TESSELLATION_EVALUATION;
    let deciding = [Stages::GEOMETRY | Stages::MESH_EXT, tessellation].into_iter().find(|kinds| shaders.has(*kinds))?;
    let mut modes = shaders.stages.iter().filter(|it| deciding.contains(it.kind)).flat_map(|it| modes(&it.words));
    Some(!modes.any(|(mode, _)| matches!(mode, OutputPoints | OutputLineStrip | OutputLinesEXT | Isolines | PointMode)))
}
