//! Patches in their `patch_color`, drawn by generated commands:
//!
//! 0. with the pipeline that the execution set was made with, over a red quad. Of two more red quads, one has no
//!    vertices and the count leaves out the other
//! 1. with a pipeline that was put in the set at the start
//! 2. with one that each frame puts there, and which is another in the next
//! 3. and 4. with index and vertex buffers of their own
//! 5. a list of two draws
//! 6. a list of two indexed draws, whose index type is DXGI's
//! 7. a mesh shader
//! 8. a list of mesh draws

use super::super::SIZE;
use super::api::{ExecutionSet, PIPELINE_BINDABLE};
use super::generator::{Extras, Generator, Shaders, Token};
use super::{Stream, halves, pushed};
use crate::Options;
use crate::harness::patches::{WRONG, patch_color, vertex_input};
use crate::harness::recipe::{ATTRIBUTES, FLAT, QUAD, Recipe, VARYING};
use crate::harness::{BLACK, Gpu, Quad, Stage, Target};
use ash::vk::{self, BufferUsageFlags as Usage, DynamicState as Dynamic, ShaderStageFlags as Stages};

const QUAD_BYTES: u32 = 6 * 32;
const DXGI_R16_UINT: u32 = 57;

pub fn run(options: &Options) {
    let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true).task_shader(true);
    let gpu = &super::device(options, &[ash::ext::mesh_shader::NAME], vec![&mut mesh]);
    let color = gpu.color_image("color", SIZE);
    let target = Target::new(gpu, &color, None, Some(BLACK));
    let mut stream = Stream::new(gpu);
    let vertices = gpu.buffer("vertices", Usage::VERTEX_BUFFER | Usage::SHADER_DEVICE_ADDRESS, &[0u8; 4 * 6 * 32]);
    let narrow_then_wide = [0x1_0000u32, 0x3_0002, 0x5_0004, 0, 1, 2, 3, 4, 5];
    let indices = gpu.buffer("indices", Usage::INDEX_BUFFER | Usage::SHADER_DEVICE_ADDRESS, &narrow_then_wide);
    let vertex_token = |quad: u32| {
        let [low, high] = halves(gpu.address_of(vertices.raw) + u64::from(quad * QUAD_BYTES));
        [low, high, QUAD_BYTES, 32]
    };
    let index_token = |offset: u64, size: u32, kind: u32| {
        let [low, high] = halves(gpu.address_of(indices.raw) + offset);
        [low, high, size, kind]
    };

    let pipeline_layout = gpu.layout(&[]);
    let recipe = Recipe::new(&target, pipeline_layout);
    let swapping = Recipe { stages: &[QUAD, (Stages::FRAGMENT, spirv!("swapped.frag"))], ..recipe };
    let [initial, early, even, odd] = [("initial", recipe), ("early", swapping), ("even", recipe), ("odd", swapping)]
        .map(|(name, recipe)| bindable(gpu, name, recipe));
    let set = ExecutionSet::of_pipelines(gpu, initial);
    set.put_pipeline(gpu, 1, early);
    let dynamic = &[Dynamic::VIEWPORT, Dynamic::SCISSOR, Dynamic::VERTEX_INPUT_BINDING_STRIDE];
    let listed = Recipe { stages: &[ATTRIBUTES, VARYING], vertex_input: vertex_input(), dynamic, ..recipe }.build(gpu);
    let meshes = Recipe { stages: &[(Stages::MESH_EXT, spirv!("quad.mesh")), FLAT], ..recipe }.build(gpu);

    use Token::{Draw, DrawCount, DrawIndexed, DrawIndexedCount, IndexBuffer, Mesh, MeshCount, Push, VertexBuffer};
    let (stages, extras) = (Stages::VERTEX | Stages::FRAGMENT, Some(Extras { pipeline_layout, ..Extras::default() }));
    let chosen = Generator::new(gpu, stages, &[Token::ExecutionSet, Push(11), Draw], Shaders::Chosen(set), extras);
    let with_buffers = |tokens: &[Token]| Generator::new(gpu, stages, tokens, Shaders::Bound(listed), None);
    let indexed = with_buffers(&[IndexBuffer { is_dxgi: false }, VertexBuffer, DrawIndexed]);
    let counted = with_buffers(&[VertexBuffer, DrawCount]);
    let counted_indexed = with_buffers(&[IndexBuffer { is_dxgi: true }, VertexBuffer, DrawIndexedCount]);
    let [one_mesh, counted_meshes] = [Mesh, MeshCount].map(|action| {
        Generator::new(gpu, Stages::MESH_EXT | Stages::FRAGMENT, &[Push(12), action], Shaders::Bound(meshes), extras)
    });

    let mut stage = Stage::new(gpu, options, Some(&color), 1);
    while let Some(frame) = stage.begin() {
        let (commands, is_odd) = (frame.commands, frame.number % 2 == 1);
        let quad = |patch| Quad::patch(&color, patch, patch_color(patch, frame.number));
        set.put_pipeline(gpu, 2, if is_odd { odd } else { even });
        vertices.write(0, &[3, 4, 5, 6].map(|patch| quad(patch).vertices()));

        let red = Quad::patch(&color, 0, WRONG);
        let draws = [(0, red, 6), (0, quad(0), 6), (0, red, 0), (1, quad(1), 6), (2, quad(2), 6), (0, red, 6)];
        let draws = draws.map(|(entry, quad, count)| {
            [&[entry][..], &pushed(quad, entry == 1 || entry == 2 && is_odd), &[count, 1, 0, 0]].concat()
        });
        let (draws, count) = (stream.add(&draws.concat()), stream.add(&[5]));
        let indexed_draws = [(index_token(0, 12, 0), 0), (index_token(12, 24, 1), 1)]
            .map(|(indices, quad)| [&indices[..], &vertex_token(quad), &[6, 1, 0, 0, 0, 0]].concat());
        let indexed_draws = stream.add(&indexed_draws.concat());
        let mut list = |state: &[u32], draws: &[u32], count: u32| {
            let list = halves(stream.add(draws));
            stream.add(&[state, &list, &[4 * draws.len() as u32 / count, count]].concat())
        };
        let plain_list = list(&vertex_token(2), &[3, 1, 0, 0, 3, 1, 3, 0], 2);
        let buffers = [index_token(0, 12, DXGI_R16_UINT), vertex_token(3)].concat();
        let indexed_list = list(&buffers, &[3, 1, 0, 0, 0, 3, 1, 0, 3, 0], 2);
        let mesh_list = list(&[&pushed(quad(8), false)[..], &[0]].concat(), &[2, 1, 1], 1);
        let mesh_draw = stream.add(&[&pushed(quad(7), false)[..], &[0, 2, 1, 1, 0]].concat());
        stream.write(commands);

        target.pass(commands, || {
            commands.use_pipeline(initial);
            commands.labelled("chosen", || chosen.execute(commands, draws, 6, count));
            commands.use_pipeline(listed);
            indexed.execute(commands, indexed_draws, 2, 0);
            counted.execute(commands, plain_list, 1, 0);
            counted_indexed.execute(commands, indexed_list, 1, 0);
            commands.use_pipeline(meshes);
            one_mesh.execute(commands, mesh_draw, 1, 0);
            counted_meshes.execute(commands, mesh_list, 1, 0);
        });
        stage.end(&frame);
    }
}

fn bindable(gpu: &Gpu, name: &str, recipe: Recipe) -> vk::Pipeline {
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(PIPELINE_BINDABLE);
    let pipeline = recipe.build_unowned(gpu, |info| {
        flags.p_next = info.p_next;
        info.p_next = (&raw const flags).cast();
    });
    gpu.name(pipeline, name);
    gpu.own(Ok(pipeline), ash::Device::destroy_pipeline)
}
