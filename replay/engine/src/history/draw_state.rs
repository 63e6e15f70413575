//! The state of a draw that decides what becomes of its fragments.

use super::plan::Target;
use crate::mirror;
use ash::vk;
use framelight_model::Cursor;
use framelight_model::bound::{FixedState, Setting};
use framelight_schema::{Value, f};

#[derive(Clone)]
pub struct DrawState {
    /// It is empty for points and lines, which are never culled.
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    /// By viewport.
    pub scissors: Vec<vk::Rect2D>,
    /// By viewport, the depths of the near and the far plane.
    pub planes: Vec<[f32; 2]>,
    /// The z of the near plane in clip space, for a w of 1.
    pub nearest: f32,
    pub clamps_depth: bool,
    /// The word that has the pixel's sample.
    pub sample_mask: u32,
    pub shades_each_sample: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    pub tests: vk::PipelineDepthStencilStateCreateInfo<'static>,
    pub blend: vk::PipelineColorBlendAttachmentState,
    pub blend_constants: [f32; 4],
    pub logic_op: Option<vk::LogicOp>,
}

impl DrawState {
    /// The cursor is at the draw.
    pub fn at(cursor: &Cursor, target: &Target, makes_polygons: Option<bool>) -> Self {
        use Setting::*;
        let (fixed, site) = (cursor.fixed(), target.site());
        let is_polygons =
            makes_polygons.unwrap_or(is_polygons(vk::PrimitiveTopology::from_raw(fixed.get(Topology).i32())));
        let sample_mask = fixed.get(SampleMask).at(site.sample as usize / 32).present();
        let planes = |viewport: Value| [f::minDepth, f::maxDepth].map(|end| viewport.get(end).f32());
        Self {
            cull_mode: vk::CullModeFlags::from_raw(if is_polygons { fixed.get(CullMode).u32() } else { 0 }),
            front_face: vk::FrontFace::from_raw(fixed.get(FrontFace).i32()),
            scissors: fixed.list(Scissors).into_iter().map(mirror::one).collect(),
            planes: fixed.list(Viewports).into_iter().map(planes).collect(),
            nearest: if fixed.get(NegativeOneToOne).bool() { -1.0 } else { 0.0 },
            clamps_depth: fixed.get(DepthClampEnable).bool(),
            sample_mask: sample_mask.map_or(u32::MAX, |mask| mask.u32()),
            alpha_to_coverage: fixed.get(AlphaToCoverageEnable).bool(),
            alpha_to_one: fixed.get(AlphaToOneEnable).bool(),
            shades_each_sample: fixed.get(SampleShadingEnable).bool() && fixed.get(MinSampleShading).f32() >= 1.0,
            tests: if target.sites.depth_stencil.is_some() { tests(&fixed) } else { Default::default() },
            blend: target.color.map_or_else(Default::default, |(location, _)| blend(&fixed, location as usize)),
            blend_constants: std::array::from_fn(|channel| fixed.get(BlendConstants).at(channel).f32()),
            logic_op: fixed.get(LogicOpEnable).bool().then(|| vk::LogicOp::from_raw(fixed.get(LogicOp).i32())),
        }
    }

    pub fn culls(&self, front_facing: bool) -> bool {
        self.cull_mode.contains(if front_facing { vk::CullModeFlags::FRONT } else { vk::CullModeFlags::BACK })
    }

    pub fn passes_depth_bounds(&self, stored: f32) -> bool {
        self.tests.depth_bounds_test_enable == vk::FALSE
            || (self.tests.min_depth_bounds..=self.tests.max_depth_bounds).contains(&stored)
    }

    pub fn planes_of(&self, viewport: u32) -> [f32; 2] {
        self.planes.get(viewport as usize).copied().unwrap_or([0.0, 1.0])
    }

    pub fn clamp(&self, depth: f32, viewport: u32) -> f32 {
        let [near, far] = if self.clamps_depth { self.planes_of(viewport) } else { [0.0, 1.0] };
        depth.max(near.min(far)).min(near.max(far))
    }
}

pub fn is_polygons(topology: vk::PrimitiveTopology) -> bool {
    use vk::PrimitiveTopology as T;
    !matches!(
        topology,
        T::POINT_LIST | T::LINE_LIST | T::LINE_STRIP | T::LINE_LIST_WITH_ADJACENCY | T::LINE_STRIP_WITH_ADJACENCY
    )
}

fn tests(fixed: &FixedState) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    use Setting::*;
    let face = |face| vk::StencilOpState {
        fail_op: vk::StencilOp::from_raw(fixed.at(StencilFailOp, face).i32()),
        pass_op: vk::StencilOp::from_raw(fixed.at(StencilPassOp, face).i32()),
        depth_fail_op: vk::StencilOp::from_raw(fixed.at(StencilDepthFailOp, face).i32()),
        compare_op: vk::CompareOp::from_raw(fixed.at(StencilCompareOp, face).i32()),
        compare_mask: fixed.at(StencilCompareMask, face).u32(),
        write_mask: fixed.at(StencilWriteMask, face).u32(),
        reference: fixed.at(StencilReference, face).u32(),
    };
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(fixed.get(DepthTestEnable).bool())
        .depth_write_enable(fixed.get(DepthWriteEnable).bool())
        .depth_compare_op(vk::CompareOp::from_raw(fixed.get(DepthCompareOp).i32()))
        .depth_bounds_test_enable(fixed.get(DepthBoundsTestEnable).bool())
        .min_depth_bounds(fixed.get(MinDepthBounds).f32())
        .max_depth_bounds(fixed.get(MaxDepthBounds).f32())
        .stencil_test_enable(fixed.get(StencilTestEnable).bool())
        .front(face(0))
        .back(face(1))
}

fn blend(fixed: &FixedState, location: usize) -> vk::PipelineColorBlendAttachmentState {
    use Setting::*;
    let factor = |setting| vk::BlendFactor::from_raw(fixed.at(setting, location).i32());
    let operation = |setting| vk::BlendOp::from_raw(fixed.at(setting, location).i32());
    let is_written = fixed.at(ColorWriteEnable, location).present().is_none_or(|enable| enable.bool());
    let mask = vk::ColorComponentFlags::from_raw(if is_written { fixed.at(ColorWriteMask, location).u32() } else { 0 });
    let plain = vk::PipelineColorBlendAttachmentState::default().color_write_mask(mask);
    if !fixed.at(BlendEnable, location).bool() {
        return plain;
    }
    plain
        .blend_enable(true)
        .src_color_blend_factor(factor(SrcColorBlendFactor))
        .dst_color_blend_factor(factor(DstColorBlendFactor))
        .color_blend_op(operation(ColorBlendOp))
        .src_alpha_blend_factor(factor(SrcAlphaBlendFactor))
        .dst_alpha_blend_factor(factor(DstAlphaBlendFactor))
        .alpha_blend_op(operation(AlphaBlendOp))
}
