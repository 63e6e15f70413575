//! Draws a frame in three passes: shadow, scene and tone mapping.

use super::mesh::{Mesh, Shape};
use super::pipelines::{DEPTH_FORMAT, HDR_FORMAT, Pipelines};
use super::scene::{self, FrameUniforms, Material, Object, ObjectUniforms};
use anyhow::{Context as _, bail};
use std::sync::Arc;
use wgpu::{BindGroup, BindingResource, CurrentSurfaceTexture, Device, TextureView};
use winit::window::Window;

const SHADOW_MAP_SIZE: [u32; 2] = [1024, 1024];

pub struct Renderer {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    device: Device,
    device_type: wgpu::DeviceType,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    meshes: [Mesh; 3],
    frame_uniforms: Uniforms,
    object_uniforms: Vec<Uniforms>,
    shadow_map: TextureView,
    shadow_map_group: BindGroup,
    /// `None` when the surface has to be configured again.
    targets: Option<Targets>,
}

struct Uniforms {
    buffer: wgpu::Buffer,
    group: BindGroup,
}

/// The images that have the window's size.
struct Targets {
    scene: TextureView,
    scene_group: BindGroup,
    depth: TextureView,
}

impl Renderer {
    pub fn new(window: Arc<Window>) -> anyhow::Result<Self> {
        const NO_DRIVER: &str = "the demo found no Vulkan driver: install your GPU's, or mesa-vulkan-drivers";
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: wgpu::Backends::VULKAN,
            // Passes labels on to Vulkan, and embeds each shader's source in its SPIR-V.
            flags: wgpu::InstanceFlags::DEBUG,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let surface = instance.create_surface(window).context(NO_DRIVER)?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).context(NO_DRIVER)?;
        let descriptor = wgpu::DeviceDescriptor { memory_hints: wgpu::MemoryHints::MemoryUsage, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        let mut configuration = surface.get_default_config(&adapter, 1, 1).context(NO_DRIVER)?;
        configuration.present_mode = wgpu::PresentMode::Fifo;
        let formats = surface.get_capabilities(&adapter).formats;
        configuration.format = formats.into_iter().find(|format| format.is_srgb()).unwrap_or(configuration.format);

        let pipelines = Pipelines::new(&device, configuration.format);
        let uniforms = |name: &str, size: usize| {
            let label = format!("{name} uniforms");
            let buffer = device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(&label),
                size: size as u64,
                usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            });
            let group = bind(&device, &label, &pipelines.uniforms_layout, [buffer.as_entire_binding()]);
            Uniforms { buffer, group }
        };
        let shadow_map = target(&device, "Shadow map", DEPTH_FORMAT, SHADOW_MAP_SIZE);
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("Shadow comparison"),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        });
        let shadow_inputs = [BindingResource::TextureView(&shadow_map), BindingResource::Sampler(&sampler)];
        Ok(Self {
            meshes: Shape::ALL.map(|shape| Mesh::new(&device, shape)),
            frame_uniforms: uniforms("Frame", size_of::<FrameUniforms>()),
            object_uniforms: scene::objects(0).iter().map(|o| uniforms(o.name, size_of::<ObjectUniforms>())).collect(),
            shadow_map_group: bind(&device, "Shadow map", &pipelines.shadow_map_layout, shadow_inputs),
            device_type: adapter.get_info().device_type,
            targets: None,
            shadow_map,
            pipelines,
            surface,
            configuration,
            device,
            queue,
        })
    }

    /// Says whether the frame was presented; a hidden or changing window may take none.
    pub fn draw(&mut self, frame: u64, size: [u32; 2]) -> anyhow::Result<bool> {
        if size.contains(&0) {
            return Ok(false);
        }
        let fits = size == [self.configuration.width, self.configuration.height];
        let targets = self.targets.take().filter(|_| fits).unwrap_or_else(|| self.configure(size));
        let screen = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(screen) | CurrentSurfaceTexture::Suboptimal(screen) => screen,
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => bail!("the demo lost its window"),
            _ => return Ok(false),
        };

        let objects = scene::objects(frame);
        let uniforms = scene::frame_uniforms(frame, size, self.device_type);
        self.queue.write_buffer(&self.frame_uniforms.buffer, 0, bytemuck::bytes_of(&uniforms));
        for (object, uniforms) in objects.iter().zip(&self.object_uniforms) {
            self.queue.write_buffer(&uniforms.buffer, 0, bytemuck::bytes_of(&object.uniforms));
        }

        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.cast_shadows(&mut encoder, &objects);
        self.draw_scene(&mut encoder, &objects, &targets);
        let mut pass =
            begin(&mut encoder, "Tone mapping", Some(&screen.texture.create_view(&Default::default())), None);
        pass.set_pipeline(&self.pipelines.tone_map);
        pass.set_bind_group(0, &targets.scene_group, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);

        self.queue.submit([encoder.finish()]);
        self.queue.present(screen);
        self.targets = Some(targets);
        Ok(true)
    }

    fn configure(&mut self, size: [u32; 2]) -> Targets {
        [self.configuration.width, self.configuration.height] = size;
        self.surface.configure(&self.device, &self.configuration);
        let scene = target(&self.device, "Scene HDR", HDR_FORMAT, size);
        let inputs = [BindingResource::TextureView(&scene)];
        let scene_group = bind(&self.device, "Scene HDR", &self.pipelines.scene_layout, inputs);
        Targets { scene, scene_group, depth: target(&self.device, "Scene depth", DEPTH_FORMAT, size) }
    }

    fn cast_shadows(&self, encoder: &mut wgpu::CommandEncoder, objects: &[Object]) {
        let mut pass = begin(encoder, "Shadows", None, Some(&self.shadow_map));
        pass.set_pipeline(&self.pipelines.shadow);
        pass.set_bind_group(0, &self.frame_uniforms.group, &[]);
        for (object, uniforms) in objects.iter().zip(&self.object_uniforms) {
            if object.material != Material::Tiles {
                self.draw_object(&mut pass, object, uniforms);
            }
        }
    }

    fn draw_scene(&self, encoder: &mut wgpu::CommandEncoder, objects: &[Object], targets: &Targets) {
        let mut pass = begin(encoder, "Scene", Some(&targets.scene), Some(&targets.depth));
        pass.set_bind_group(0, &self.frame_uniforms.group, &[]);
        pass.set_bind_group(2, &self.shadow_map_group, &[]);
        for (object, uniforms) in objects.iter().zip(&self.object_uniforms) {
            pass.set_pipeline(self.pipelines.of(object.material));
            self.draw_object(&mut pass, object, uniforms);
        }
        pass.push_debug_group("Sky");
        pass.set_pipeline(&self.pipelines.sky);
        pass.draw(0..3, 0..1);
        pass.pop_debug_group();
    }

    fn draw_object(&self, pass: &mut wgpu::RenderPass<'_>, object: &Object, uniforms: &Uniforms) {
        pass.push_debug_group(object.name);
        pass.set_bind_group(1, &uniforms.group, &[]);
        self.meshes[object.shape as usize].draw(pass);
        pass.pop_debug_group();
    }
}

fn target(device: &Device, label: &str, format: wgpu::TextureFormat, [width, height]: [u32; 2]) -> TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&wgpu::TextureViewDescriptor { label: Some(label), ..Default::default() })
}

fn bind<const N: usize>(
    device: &Device,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    resources: [BindingResource<'_>; N],
) -> BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries })
}

/// Begins a pass that clears its attachments.
fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    color: Option<&TextureView>,
    depth: Option<&TextureView>,
) -> wgpu::RenderPass<'a> {
    let store = wgpu::StoreOp::Store;
    let load = wgpu::LoadOp::Clear(wgpu::Color { r: 0.02, g: 0.03, b: 0.08, a: 1.0 });
    let colors = [color.map(|view| wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations { load, store },
    })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: if color.is_some() { &colors } else { &[] },
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
