//! The program that the doctor captures. It draws a triangle whose colour the host writes, and needs no window.

use anyhow::Context as _;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

/// The hidden command that runs it.
pub const COMMAND: &str = "doctor-sample";
const FRAMES: u8 = 3;
const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const SHADER: &str = "
    @group(0) @binding(0) var<uniform> tint: vec4f;
    @vertex fn place(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
        return vec4f(f32(corner) - 1.0, f32(corner & 1u) * 2.0 - 1.0, 0.0, 1.0);
    }
    @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return tint * vec4f(1.0, at.xy / 64.0, 1.0);
    }";

pub fn run() -> anyhow::Result<()> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        flags: wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).context("it found no GPU")?;
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    }))?;
    let pipeline = create_pipeline(&device);
    let target = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 64, height: 64, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    let view = &target.create_view(&Default::default());
    let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
    let tint =
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: tint.as_entire_binding() }],
    });
    for frame in 1..=FRAMES {
        queue.write_buffer(&tint, 0, bytemuck::bytes_of(&[f32::from(frame) / f32::from(FRAMES), 1.0, 1.0, 1.0]));
        let mut encoder = device.create_command_encoder(&Default::default());
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    Ok(())
}

fn create_pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
