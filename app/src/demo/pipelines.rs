//! The demo's shaders and fixed state.

use super::mesh::Vertex;
use super::scene::Material;
use wgpu::{BindGroupLayout, BindingType, RenderPipeline, TextureFormat};

pub const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// A shader's file name and text, after the files that it builds on.
macro_rules! shader {
    ($($base:literal +)* file $name:literal) => {
        ($name, concat!(
            $(include_str!(concat!("../../../assets/demo/", $base)), "\n",)*
            include_str!(concat!("../../../assets/demo/", $name)),
        ))
    };
}

pub struct Pipelines {
    pub uniforms_layout: BindGroupLayout,
    pub shadow_map_layout: BindGroupLayout,
    pub scene_layout: BindGroupLayout,
    pub shadow: RenderPipeline,
    pub sky: RenderPipeline,
    pub tone_map: RenderPipeline,
    tiles: RenderPipeline,
    paint: RenderPipeline,
    gold: RenderPipeline,
}

#[derive(Clone, Copy)]
struct Recipe<'a> {
    shader: (&'a str, &'a str),
    vertex: &'a str,
    fragment: Option<(&'a str, TextureFormat)>,
    groups: &'a [Option<&'a BindGroupLayout>],
    reads_mesh: bool,
    tests_depth: bool,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, screen_format: TextureFormat) -> Self {
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let uniforms_layout = layout(device, "Uniforms", &[uniform]);
        let shadow_map_layout = layout(device, "Shadow map", &[texture(wgpu::TextureSampleType::Depth), comparison]);
        let scene_layout = layout(device, "Scene", &[texture(wgpu::TextureSampleType::Float { filterable: false })]);

        let groups = [Some(&uniforms_layout), Some(&uniforms_layout), Some(&shadow_map_layout)];
        let paint = Recipe {
            shader: shader!("common.wgsl" + file "lit.wgsl"),
            vertex: "place",
            fragment: Some(("paint", HDR_FORMAT)),
            groups: &groups,
            reads_mesh: true,
            tests_depth: true,
        };
        let tiles = Recipe { fragment: Some(("tiles", HDR_FORMAT)), ..paint };
        let gold =
            Recipe { shader: shader!("common.wgsl" + file "gold.wgsl"), fragment: Some(("gold", HDR_FORMAT)), ..paint };
        let shadow = Recipe {
            shader: shader!("common.wgsl" + file "shadow.wgsl"),
            vertex: "cast_shadow",
            fragment: None,
            groups: &groups[..2],
            ..paint
        };
        let sky = Recipe {
            shader: shader!("common.wgsl" + file "sky.wgsl"),
            vertex: "backdrop",
            fragment: Some(("dusk", HDR_FORMAT)),
            reads_mesh: false,
            ..paint
        };
        let tone_map = Recipe {
            shader: shader!(file "tone_map.wgsl"),
            vertex: "cover_screen",
            fragment: Some(("tone_map", screen_format)),
            groups: &[Some(&scene_layout)],
            reads_mesh: false,
            tests_depth: false,
        };
        Self {
            shadow: shadow.build(device, "Shadow caster"),
            sky: sky.build(device, "Sky"),
            tone_map: tone_map.build(device, "Tone map"),
            tiles: tiles.build(device, "Tiles"),
            paint: paint.build(device, "Paint"),
            gold: gold.build(device, "Gold"),
            uniforms_layout,
            shadow_map_layout,
            scene_layout,
        }
    }

    pub fn of(&self, material: Material) -> &RenderPipeline {
        match material {
            Material::Tiles => &self.tiles,
            Material::Paint => &self.paint,
            Material::Gold => &self.gold,
        }
    }
}

fn layout(device: &wgpu::Device, label: &str, bindings: &[BindingType]) -> BindGroupLayout {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entries: Vec<_> = (0..)
        .zip(bindings)
        .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
}

impl Recipe<'_> {
    fn build(self, device: &wgpu::Device, label: &str) -> RenderPipeline {
        let (file, source) = self.shader;
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(file),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some(label),
            bind_group_layouts: self.groups,
            immediate_size: 0,
        });
        let mesh = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Vertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
        })];
        let targets = [self.fragment.map(|(_, format)| format.into())];
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(label),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex),
                compilation_options: Default::default(),
                buffers: if self.reads_mesh { &mesh } else { &[] },
            },
            primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
            depth_stencil: self.tests_depth.then(|| wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: self.fragment.map(|(entry_point, _)| wgpu::FragmentState {
                module,
                entry_point: Some(entry_point),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
