//! The output of mesh shaders, from a log that each workgroup adds to.

use super::commands::Commands;
use super::{Draw, code_of, column_of, refusal, shape_with, source_column};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::variant::{Program, Scissors, Unavailable};
use ash::vk::{self, ShaderStageFlags as Stages};
use framelight_model::mesh::{MOST_BYTES, SubDraw, to_bytes};
use framelight_protocol::{Batch, Mesh, RowOrigin};
use framelight_shader::Stage;
use framelight_shader::patch::{Meshlet, MeshletLog};

const FIRST_LOG_SIZE: u64 = 1 << 20;
/// After a task shader, a mesh shader is not told its draw, so each has to run by itself.
const MOST_SEPARATE_DRAWS: usize = 1024;

pub fn fill(draw: &mut Draw, mesh: &mut Mesh) -> Result<()> {
    let log = MeshletLog::new(draw.outputs(Stage::Mesh)?);
    log.per_vertex.iter().chain(&log.per_primitive).for_each(|output| mesh.add_column(column_of(output)));
    mesh.add_column(source_column("workgroup", 3));
    mesh.shape = shape_with(log.corners);
    let (plan, has_task) = (draw.plan, draw.cursor.stages().any(|stage| stage.stage == Stage::Task));
    if has_task && plan.draws.len() > MOST_SEPARATE_DRAWS {
        return Err(refusal(format!("it makes {} draws through a task shader; choose one", plan.draws.len())));
    }
    if has_task {
        mesh.notes.push("after a task shader, workgroups are listed by their id, not in the order of drawing".into());
    }
    let (gpu, logs_draw) = (draw.replay.gpu.clone(), !has_task && plan.draws.len() > 1);
    for &view in &plan.views {
        let variant = draw.variant(&format!("meshlets {logs_draw}"), view, false, |shaders| {
            let set = shaders.add_buffer(Stages::MESH_EXT)?;
            for stage in shaders.stages.iter_mut().filter(|stage| stage.kind == Stages::MESH_EXT) {
                check_room(&gpu, log.shared_bytes(code_of(stage))?)?;
                stage.words = log.apply(code_of(stage), set, logs_draw)?;
            }
            Ok(())
        })?;
        for draws in plan.draws.chunks(if logs_draw { usize::MAX } else { 1 }) {
            let words = run(draw, &variant.program, draws, &log)?;
            let (mut meshlets, needed) = log.read(&words);
            meshlets.sort_unstable();
            let number = |meshlet: &Meshlet| if logs_draw { meshlet.draw } else { draws[0].number };
            meshlets.iter().for_each(|meshlet| add(mesh, &log, meshlet, number(meshlet), view));
            mesh.is_complete &= needed <= words.len() && (mesh.values.len() as u64) < MOST_BYTES;
        }
    }
    if !mesh.is_complete {
        mesh.notes.push("its output is too large, and only some workgroups are taken; choose a draw or a view".into());
    }
    mesh.corners = to_bytes(&(0..mesh.row_count() as u32).collect::<Vec<_>>());
    Ok(())
}

fn check_room(gpu: &Gpu, shared_bytes: usize) -> Result<(), Unavailable> {
    let mut limits = vk::PhysicalDeviceMeshShaderPropertiesEXT::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
    // SAFETY: a device that runs mesh shaders has their extension, and Vulkan 1.1.
    unsafe { gpu.instance.raw.get_physical_device_properties2(gpu.physical, &mut all) };
    let (name, most) = (&gpu.traits.name, limits.max_mesh_shared_memory_size as usize);
    if shared_bytes > most {
        return Err(format!("logging it takes {shared_bytes} bytes of shared memory, and {name} has {most}").into());
    }
    Ok(())
}

fn run(draw: &mut Draw, program: &Program, draws: &[SubDraw], log: &MeshletLog) -> Result<Vec<u32>> {
    let (gpu, scissors) = (draw.replay.gpu.clone(), Scissors::own(draw.cursor));
    let most = MOST_BYTES.min(gpu.traits.properties.limits.max_storage_buffer_range.into()) / 4 * 4;
    draw.replay.pause()?;
    let (commands, mut size) = (Commands::new(&gpu, draws, false)?, FIRST_LOG_SIZE);
    loop {
        draw.job.check_cancelled()?;
        let copy =
            draw.variants.run_alone(draw.replay, draw.cursor, program, &scissors, size, |it| commands.record(it))?;
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(copy.read()?);
        let needed = log.read(&words).1 as u64 * 4;
        if needed <= size || size == most {
            return Ok(words);
        }
        size = needed.min(most);
    }
}

/// A row for each corner of each primitive.
fn add(mesh: &mut Mesh, log: &MeshletLog, meshlet: &Meshlet, draw: u32, view: Option<u32>) {
    let (start, [z, y, x], vertex_words) = (mesh.row_count(), meshlet.group, log.vertex_words());
    if meshlet.primitives.is_empty() || mesh.values.len() as u64 >= MOST_BYTES {
        return;
    }
    let unset = vec![0; vertex_words];
    for primitive in meshlet.primitives.chunks_exact(log.primitive_words()) {
        let (corners, own) = primitive.split_at(log.corners);
        for &vertex in corners {
            let found = meshlet.vertices.get(vertex as usize * vertex_words..(vertex as usize + 1) * vertex_words);
            for words in [found.unwrap_or(&unset), own, &[x, y, z]] {
                mesh.values.0.extend_from_slice(bytemuck::cast_slice(words));
            }
            let missing = (0..log.per_vertex.len()).filter(|_| found.is_none()).map(RowOrigin::missing_bit);
            let origin = RowOrigin { vertex, missing: missing.fold(0, |all, bit| all | bit), is_restart: false };
            mesh.origins.0.extend_from_slice(bytemuck::bytes_of(&origin.to_words()));
        }
    }
    let end = mesh.origins.len() / (RowOrigin::WORDS * 4);
    match mesh.batches.last_mut() {
        Some(last) if (last.draw, last.view) == (draw, view) => last.rows.end = end,
        _ => mesh.batches.push(Batch { rows: start..end, draw, view, ..Batch::default() }),
    }
}
