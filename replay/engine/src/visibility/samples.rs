//! Counts a draw's samples in occlusion queries, with one more of its tests on each time.
//!
//! Nothing is written, so each sample is tested against what was there before the draw.

use super::inquiry::{Inquiry, counted};
use super::planes::Area;
use crate::error::Result;
use crate::gpu::Queries;
use crate::replay::Replay;
use crate::variant::{Changes, Samples, Scissors, Unavailable, Variant, Variants};
use ash::vk;
use framelight_model::bound::Setting;
use framelight_protocol::{DrawFate, FunnelStage, VisibilityFinding as Finding};
use framelight_schema::f;
use std::rc::Rc;

/// The draw with some of its tests on.
pub struct Probe {
    variant: Rc<Variant<()>>,
    has_scissor: bool,
}

pub enum Counted {
    NoneCovered,
    Lost(Box<Finding>),
    /// With all tests on, unless it could not be run so.
    Passed(Option<Probe>),
}

impl Inquiry<'_> {
    pub fn count_samples(&mut self, replay: &mut Replay, variants: &mut Variants) -> Result<Counted> {
        self.stand_before(replay)?;
        if replay.gpu.traits.features.occlusion_query_precise == vk::FALSE {
            self.notes
                .push("the device cannot count samples exactly; a count above zero says only that some pass".into());
        }
        let (mut changes, mut has_scissor, mut has_shader) = (Changes::default(), false, false);
        let mut last: Option<(Probe, u64)> = None;
        for stage in self.active_stages() {
            self.job.check_cancelled()?;
            match stage {
                FunnelStage::Facing => changes.keeps_culling = true,
                FunnelStage::Scissor => has_scissor = true,
                FunnelStage::SampleMask => changes.samples = Samples::Own,
                FunnelStage::Shader => (has_shader, changes.keeps_alpha_to_coverage) = (true, true),
                FunnelStage::DepthBounds => changes.keeps_depth_bounds_test = true,
                FunnelStage::Stencil => changes.keeps_stencil_test = true,
                FunnelStage::Depth => changes.keeps_depth_test = true,
                _ => {}
            }
            let probe = match self.variant(replay, variants, changes, has_shader)? {
                Ok(variant) => Probe { variant, has_scissor },
                Err(reason) => {
                    self.notes.push(format!("its samples were not counted through every test: {reason}"));
                    return Ok(Counted::Passed(None));
                }
            };
            let [count] = self.samples_in(replay, &probe, [self.planes.area])?;
            match last {
                None if count == 0 => return Ok(Counted::NoneCovered),
                Some((before, arrived)) if count == 0 => {
                    self.count(stage, 0);
                    let mut finding = self.explain_test(stage, arrived);
                    let pixel = self.locate(replay, &before)?;
                    finding.pixel = self.planes.list.first().map(|plane| self.place(plane, pixel, self.event));
                    return Ok(Counted::Lost(Box::new(finding)));
                }
                _ => self.count(stage, count),
            }
            last = Some((probe, count));
        }
        Ok(Counted::Passed(last.map(|(probe, _)| probe)))
    }

    /// A seek alone leaves the draw's descriptor buffers, heaps and addresses unloaded.
    fn stand_before(&self, replay: &mut Replay) -> Result<()> {
        replay.seek(self.event, self.job)?;
        replay.load_for(self.event)
    }

    /// Those that can take a sample away.
    fn active_stages(&self) -> Vec<FunnelStage> {
        let fixed = self.cursor.fixed();
        let is_on = |setting| fixed.get(setting).bool();
        let all_samples = u32::MAX >> (32 - fixed.get(Setting::RasterizationSamples).u32().clamp(1, 32));
        let mask = fixed.get(Setting::SampleMask).at(0).present();
        let has_tests = self.planes.list.iter().any(|plane| !plane.is_color());
        let stages = [
            (FunnelStage::Rasterized, true),
            (FunnelStage::Facing, is_on(Setting::CullMode)),
            (FunnelStage::Scissor, true),
            (FunnelStage::SampleMask, mask.is_some_and(|mask| mask.u32() & all_samples != all_samples)),
            (FunnelStage::Shader, self.fragment_stage().is_some()),
            (FunnelStage::DepthBounds, has_tests && is_on(Setting::DepthBoundsTestEnable)),
            (FunnelStage::Stencil, has_tests && is_on(Setting::StencilTestEnable)),
            (FunnelStage::Depth, has_tests && is_on(Setting::DepthTestEnable)),
        ];
        stages.into_iter().filter_map(|(stage, is_active)| is_active.then_some(stage)).collect()
    }

    fn variant(
        &self,
        replay: &Replay,
        variants: &mut Variants,
        changes: Changes,
        has_shader: bool,
    ) -> Result<Result<Rc<Variant<()>>, Unavailable>> {
        if self.capture.generated(self.event).is_some() {
            return Ok(Err("generated commands choose their own shaders and arguments".into()));
        }
        let purpose = if has_shader { "count shaded samples" } else { "count samples" };
        variants.get(replay, &self.cursor, purpose, changes, |shaders| {
            if !has_shader {
                shaders.remove_fragment();
            }
            Ok(())
        })
    }

    fn samples_in<const N: usize>(&self, replay: &mut Replay, probe: &Probe, areas: [Area; N]) -> Result<[u64; N]> {
        replay.pause()?;
        let views = replay.views();
        let mut queries = Queries::of_samples(&replay.gpu, views * N as u32)?;
        let own = Scissors::own(&self.cursor);
        replay.ready_to_draw()?;
        for Area { offset, extent } in areas {
            let scissors = if probe.has_scissor { own.within(offset, extent) } else { own.replaced(offset, extent) };
            probe.variant.program.bind(replay, &scissors)?;
            queries.begin(views);
            replay.draw_as_bound(self.event)?;
            queries.end();
        }
        replay.pause()?;
        replay.gpu.disturb_bound_state();
        let totals = queries.totals()?;
        Ok(std::array::from_fn(|index| totals[index][0]))
    }

    /// A pixel where the probe has samples, found by keeping the fuller half of the area until one is left.
    pub fn locate(&self, replay: &mut Replay, probe: &Probe) -> Result<[u32; 2]> {
        self.stand_before(replay)?;
        let (mut area, mut has_tied) = (self.planes.area, [false; 2]);
        while area.extent.iter().any(|side| *side > 1) {
            self.job.check_cancelled()?;
            let halves = area.halves();
            let [first, second] = self.samples_in(replay, probe, halves)?;
            // Taking the first half at one tie and the second from then on ends in the middle of a shape, not at its edge.
            let takes_second = match first == second {
                true => std::mem::replace(&mut has_tied[area.longer_axis()], true),
                false => second > first,
            };
            area = halves[usize::from(takes_second)];
        }
        Ok(area.offset)
    }

    /// `arrived` is how many samples reached the stage that let none through.
    fn explain_test(&self, stage: FunnelStage, arrived: u64) -> Finding {
        let samples = counted(arrived, "sample");
        let lost = |reason, text: String, paths: &[&str], setting, command| {
            self.with_setter(self.finding(reason, text, paths), setting, command)
        };
        match stage {
            FunnelStage::Facing => {
                let text = match vk::CullModeFlags::from_raw(self.cursor.fixed().get(Setting::CullMode).u32()) {
                    vk::CullModeFlags::FRONT_AND_BACK => "The cull mode removes both front and back faces.".into(),
                    mode => format!(
                        "All that is in view is {0} faces, and {0} faces are culled. Without culling it covers \
                         {samples}. A mirroring transform or a flipped viewport reverses the winding.",
                        if mode == vk::CullModeFlags::FRONT { "front" } else { "back" }
                    ),
                };
                let paths = ["rasterization.cull_mode", "rasterization.front_face", "viewport.viewports"];
                lost(DrawFate::Culled, text, &paths, Setting::CullMode, "vkCmdSetCullMode")
            }
            FunnelStage::Scissor => {
                let scissors = self.cursor.fixed().list(Setting::Scissors);
                let is_empty = (scissors.iter().map(|scissor| scissor.get(f::extent)))
                    .all(|extent| extent.get(f::width).u32() == 0 || extent.get(f::height).u32() == 0);
                let how = if is_empty { "the scissor is empty" } else { "none is inside the scissor" };
                let text = format!("It covers {samples}, but {how}.");
                lost(DrawFate::Scissor, text, &["viewport.scissors"], Setting::Scissors, "vkCmdSetScissor")
            }
            FunnelStage::SampleMask => {
                let text = format!("It covers {samples}, but none is in the sample mask.");
                let paths = ["multisample.sample_mask", "multisample.rasterization_samples"];
                lost(DrawFate::SampleMask, text, &paths, Setting::SampleMask, "vkCmdSetSampleMask")
            }
            FunnelStage::Shader => self.explain_discard(&samples),
            FunnelStage::DepthBounds => {
                let text = format!("The stored depth is outside the depth bounds under all of its {samples}.");
                let paths = ["depth_stencil.min_depth_bounds", "depth_stencil.max_depth_bounds"];
                lost(DrawFate::DepthBounds, text, &paths, Setting::MinDepthBounds, "vkCmdSetDepthBounds")
            }
            FunnelStage::Stencil => {
                let text = format!("The stencil test rejects all of its {samples}.");
                let paths = ["depth_stencil.front", "depth_stencil.back"];
                lost(DrawFate::Stencil, text, &paths, Setting::StencilReference, "vkCmdSetStencilReference")
            }
            _ => {
                let test = self.field("depth_stencil.depth_compare_op");
                let test = test.map(|it| it.value.to_string().replace("VK_COMPARE_OP_", "")).unwrap_or_default();
                let text = format!("The depth test, {test}, rejects all of its {samples}.");
                let paths = ["depth_stencil.depth_compare_op"];
                lost(DrawFate::Depth, text, &paths, Setting::DepthCompareOp, "vkCmdSetDepthCompareOp")
            }
        }
    }

    fn explain_discard(&self, samples: &str) -> Finding {
        let shader = self.fragment_stage();
        let discards = shader.is_some_and(|stage| self.capture.reflection(stage).discards);
        let (reason, how) = match (discards, self.cursor.fixed().get(Setting::AlphaToCoverageEnable).bool()) {
            (true, false) => (DrawFate::Discard, "The fragment shader discards"),
            (true, true) => (DrawFate::Discard, "The fragment shader's discard, or alpha to coverage, removes"),
            (false, true) => (DrawFate::SampleMask, "Its alpha is so low that alpha to coverage removes"),
            (false, false) => (DrawFate::SampleMask, "The sample mask that the fragment shader writes removes"),
        };
        let text = format!("{how} all of its {samples}.");
        let mut finding = self.finding(reason, text, &["multisample.alpha_to_coverage_enable"]);
        finding.values.extend(shader.map(|stage| self.shader(stage)));
        finding
    }
}
