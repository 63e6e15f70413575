//! Draws a scene with wgpu. The picture is kept until the scene or the camera changes.

use super::camera::{HALF_VIEW, Lens};
use super::scene::{Point, Scene};
use eframe::egui_wgpu::{self, CallbackResources, CallbackTrait, ScreenDescriptor};
use framelight_protocol::PrimitiveShape;
use std::sync::{Arc, Weak};
use wgpu::util::DeviceExt as _;
use wgpu::{BufferUsages, PrimitiveTopology as Topology, TextureFormat, TextureUsages, VertexStepMode as Step};

const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// With more, edges would hide the faces that they lie on.
const MOST_EDGES_ON_FACES: usize = 60_000;
const POINT_SIZE: f32 = 4.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Style {
    #[default]
    Solid,
    Wire,
    Points,
}

/// The format of the window, which the app leaves among the renderer's resources.
struct WindowFormat(TextureFormat);

pub fn install(state: &egui_wgpu::RenderState) {
    state.renderer.write().callback_resources.insert(WindowFormat(state.target_format));
}

pub struct Painting {
    pub scene: Arc<Scene>,
    pub lens: Lens,
    pub style: Style,
    pub is_dark: bool,
}

impl Painting {
    /// Edges fade as they crowd together on the screen, where they would blacken their faces.
    fn edge_opacity(&self) -> f32 {
        let [low, high] = self.scene.bounds.unwrap_or_default();
        let distance = self.lens.view.transform_point3(low.midpoint(high)).length();
        let extent = low.distance(high) / distance / (2.0 * HALF_VIEW) * self.lens.rect.height();
        let spacing = extent / (self.scene.edges.len() as f32 / 2.0).sqrt();
        if spacing < 5.0 { 0.3 * (spacing / 5.0).powi(2) } else { 0.3 }
    }
}

/// All but the scene that a picture depends on: then whether the theme is dark, and its size.
type Showing = (Lens, Style, bool, [u32; 2]);

struct Renderer {
    faces: wgpu::RenderPipeline,
    edges: wgpu::RenderPipeline,
    wires: wgpu::RenderPipeline,
    points: wgpu::RenderPipeline,
    copy: wgpu::RenderPipeline,
    /// The scene's points, corners and edges.
    uploaded: Option<(Weak<Scene>, [wgpu::Buffer; 3])>,
    /// The picture as `copy` takes it.
    picture: Option<(Showing, wgpu::BindGroup)>,
}

impl Renderer {
    fn new(device: &wgpu::Device, window: TextureFormat) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("mesh.wgsl"));
        let pipeline = |vertex, fragment, topology, step: Option<Step>| {
            let attributes = wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4];
            let array_stride = size_of::<Point>() as u64;
            let buffers =
                [step.map(|step_mode| wgpu::VertexBufferLayout { array_stride, step_mode, attributes: &attributes })];
            let target = wgpu::ColorTargetState {
                format: if step.is_some() { COLOR } else { window },
                blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                write_mask: wgpu::ColorWrites::ALL,
            };
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("mesh"),
                layout: None,
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: if step.is_some() { &buffers } else { &[] },
                },
                primitive: wgpu::PrimitiveState { topology, ..Default::default() },
                depth_stencil: step.map(|_| wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(topology != Topology::LineList),
                    depth_compare: Some(wgpu::CompareFunction::Greater),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(target)],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            faces: pipeline("corner", "lit", Topology::TriangleList, Some(Step::Vertex)),
            edges: pipeline("raised_corner", "edge", Topology::LineList, Some(Step::Vertex)),
            wires: pipeline("corner", "unlit", Topology::LineList, Some(Step::Vertex)),
            points: pipeline("square", "unlit", Topology::TriangleStrip, Some(Step::Instance)),
            copy: pipeline("cover", "copy", Topology::TriangleStrip, None),
            uploaded: None,
            picture: None,
        }
    }

    fn upload(&mut self, device: &wgpu::Device, scene: &Arc<Scene>) {
        if self.uploaded.as_ref().is_none_or(|(known, _)| known.as_ptr() != Arc::as_ptr(scene)) {
            let parts = [
                bytemuck::cast_slice(&scene.points),
                bytemuck::cast_slice(&scene.corners),
                bytemuck::cast_slice(&scene.edges),
            ];
            let buffers = parts.map(|contents| buffer(device, contents, BufferUsages::VERTEX | BufferUsages::INDEX));
            (self.uploaded, self.picture) = (Some((Arc::downgrade(scene), buffers)), None);
        }
    }

    fn draw(&self, device: &wgpu::Device, pass: &mut wgpu::RenderPass, painting: &Painting) {
        let (Painting { scene, lens, style, is_dark }, Some((_, [points, corners, edges]))) =
            (painting, &self.uploaded)
        else {
            return;
        };
        let size = egui::Vec2::splat(2.0 * POINT_SIZE) / lens.rect.size();
        let rest = [0.0, 0.0, 0.0, painting.edge_opacity(), size.x, size.y, if *is_dark { 1.0 } else { 0.6 }, 0.0];
        let view = [&lens.to_clip.to_cols_array()[..], &lens.view.to_cols_array(), &rest].concat();
        let view = buffer(device, bytemuck::cast_slice(&view), BufferUsages::UNIFORM);
        let mut draw = |pipeline, indices: Option<&wgpu::Buffer>, count: usize| {
            if count == 0 {
                return;
            }
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind(device, pipeline, 0, view.as_entire_binding()), &[]);
            pass.set_vertex_buffer(0, points.slice(..));
            let Some(indices) = indices else { return pass.draw(0..4, 0..count as u32) };
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..count as u32, 0, 0..1);
        };
        match (style, scene.mesh.shape) {
            (Style::Points, _) | (_, PrimitiveShape::Points) => draw(&self.points, None, scene.points.len()),
            (Style::Wire, _) | (_, PrimitiveShape::Lines) => draw(&self.wires, Some(edges), scene.edges.len()),
            (Style::Solid, PrimitiveShape::Triangles) => {
                // These show where faces are too thin to cover a pixel.
                draw(&self.wires, Some(edges), scene.edges.len());
                draw(&self.faces, Some(corners), scene.corners.len());
                if scene.edges.len() / 2 <= MOST_EDGES_ON_FACES {
                    draw(&self.edges, Some(edges), scene.edges.len());
                }
            }
        }
    }
}

fn buffer(device: &wgpu::Device, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: Some("mesh"), contents, usage })
}

fn bind(
    device: &wgpu::Device,
    pipeline: &wgpu::RenderPipeline,
    binding: u32,
    resource: wgpu::BindingResource,
) -> wgpu::BindGroup {
    let (layout, entries) = (&pipeline.get_bind_group_layout(0), &[wgpu::BindGroupEntry { binding, resource }]);
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("mesh"), layout, entries })
}

fn attachment(device: &wgpu::Device, [width, height]: [u32; 2], format: TextureFormat) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("mesh"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

impl CallbackTrait for Painting {
    fn prepare(
        &self,
        device: &wgpu::Device,
        _: &wgpu::Queue,
        screen: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Some(&WindowFormat(window)) = resources.get() else { return Vec::new() };
        let renderer = resources.entry().or_insert_with(|| Renderer::new(device, window));
        renderer.upload(device, &self.scene);
        let (size, most) = (self.lens.rect.size() * screen.pixels_per_point, device.limits().max_texture_dimension_2d);
        let size = [size.x, size.y].map(|side| (side.round() as u32).clamp(1, most));
        let key = (self.lens, self.style, self.is_dark, size);
        if renderer.picture.as_ref().is_none_or(|(known, _)| *known != key) {
            let [color, depth] = [COLOR, DEPTH].map(|format| attachment(device, size, format));
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view: &color,
                    depth_slice: None,
                    resolve_target: None,
                    ops: Default::default(),
                })],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: &depth,
                    depth_ops: Some(Default::default()),
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            renderer.draw(device, &mut pass, self);
            renderer.picture = Some((key, bind(device, &renderer.copy, 1, wgpu::BindingResource::TextureView(&color))));
        }
        Vec::new()
    }

    fn paint(&self, _: egui::PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, resources: &CallbackResources) {
        if let Some(Renderer { copy, picture: Some((_, picture)), .. }) = resources.get() {
            pass.set_pipeline(copy);
            pass.set_bind_group(0, picture, &[]);
            pass.draw(0..4, 0..1);
        }
    }
}
