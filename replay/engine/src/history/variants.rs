//! The program's pipelines and shader objects, remade to rasterise one sample of one pixel, pass every test and write nothing.

use super::pixel::Site;
use super::plan::Target;
use super::recipe::Recipe;
use super::shader_objects::ShaderObjects;
use crate::error::Result;
use crate::gpu::{Gpu, Owned, SingleSet};
use crate::replay::Replay;
use ash::vk::{self};
use framelight_model::Cursor;
use framelight_schema::Command;
use framelight_shader::spirv::BuiltIn;
use framelight_state::Id;
use framelight_state::effects::Work;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// With no fragment shader, for an occlusion query.
    Probe,
    /// With a fragment shader that logs.
    Log,
    /// With a fragment shader that tallies how small it samples textures.
    Footprints,
}

/// Why a pipeline has no variant, in words.
pub type Unavailable = String;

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

pub(super) enum Shading {
    Pipeline(Owned),
    Objects(ShaderObjects),
}

pub struct Variant {
    pub(super) shading: Shading,
    pub(super) color_count: usize,
    /// The program's layout with the log's set after its own, and that set's number.
    pub(super) log_layout: Option<(Owned, u32)>,
    pub(super) counts_scissors: bool,
    pub uses_heaps: bool,
    pub shader: ShaderTraits,
}

impl Variant {
    /// Takes the place of the program's pipeline and scissors.
    pub fn bind(&self, replay: &Replay, site: &Site, viewports: u32) -> Result<()> {
        let offset = vk::Offset2D { x: site.x as i32, y: site.y as i32 };
        let scissors =
            vec![vk::Rect2D { offset, extent: vk::Extent2D { width: 1, height: 1 } }; viewports.max(1) as usize];
        self.bind_within(replay, site, &scissors)
    }

    /// As [`Self::bind`], for the site's sample of all the pixels in `scissors`, which is not empty.
    pub fn bind_within(&self, replay: &Replay, site: &Site, scissors: &[vk::Rect2D]) -> Result<()> {
        let gpu = &replay.gpu;
        // SAFETY: the pipeline suits the open subpass, and has dynamic scissors of the kind that is set here.
        unsafe {
            match &self.shading {
                Shading::Pipeline(pipeline) => {
                    gpu.device.cmd_bind_pipeline(gpu.commands(), vk::PipelineBindPoint::GRAPHICS, pipeline.handle())
                }
                Shading::Objects(objects) => objects.bind(replay, site.shape.samples, site.sample, self.color_count)?,
            }
            if self.counts_scissors {
                let arguments = [scissors.len() as u64, scissors.as_ptr() as u64];
                return replay.objects.functions.record_with(Command::vkCmdSetScissorWithCount, &arguments);
            }
            gpu.device.cmd_set_scissor(gpu.commands(), 0, scissors);
        }
        Ok(())
    }

    pub fn bind_log(&self, set: &SingleSet) {
        self.log_layout.iter().for_each(|(layout, number)| set.bind(layout.handle(), *number));
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) pipeline: Id,
    pub(super) shader_objects: Vec<Id>,
    pub(super) color_count: usize,
    pub(super) purpose: Purpose,
    pub(super) location: Option<u32>,
    pub(super) layer: Option<BuiltIn>,
    pub(super) sample: u32,
}

/// Kept from one history to the next, as compiling is most of the cost.
#[derive(Default)]
pub struct Variants {
    made: FxHashMap<Key, Result<Rc<Variant>, Unavailable>>,
    log_set: Option<SingleSet>,
}

impl Variants {
    pub fn log_set(&mut self, gpu: &Rc<Gpu>) -> Result<&SingleSet> {
        Ok(match &mut self.log_set {
            Some(set) => set,
            none => none.insert(SingleSet::new(gpu, vk::DescriptorType::STORAGE_BUFFER)?),
        })
    }

    pub fn get(
        &mut self,
        replay: &Replay,
        cursor: &Cursor,
        target: &Target,
        purpose: Purpose,
    ) -> Result<Result<Rc<Variant>, Unavailable>> {
        let point = cursor.bound().point(Work::Draw);
        let logged = target.color.filter(|_| purpose == Purpose::Log);
        let location = logged.and_then(|(attachment, _)| cursor.output_location(attachment));
        let key = Key {
            pipeline: point.pipeline,
            shader_objects: point.shader_objects.values().copied().filter(|id| *id != 0).collect(),
            color_count: target.color_count,
            purpose,
            location,
            layer: target.layer.map(|(built_in, _)| built_in),
            sample: target.site().sample,
        };
        if let Some(made) = self.made.get(&key) {
            return Ok(made.clone());
        }
        let log_set = self.log_set(&replay.gpu)?.layout();
        let made = match Recipe::new(replay, &key, target) {
            Ok(recipe) => Ok(Rc::new(recipe.create(replay, target, log_set)?)),
            Err(reason) => Err(reason),
        };
        self.made.insert(key, made.clone());
        Ok(made)
    }
}
