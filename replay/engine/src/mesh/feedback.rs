//! The output of vertex, tessellation and geometry shaders, through transform feedback.

use super::commands::Commands;
use super::{Draw, buffers_of, code_of, column_of, refusal, source_column};
use crate::error::Result;
use crate::gpu::Placement;
use crate::variant::{Program, Scissors, Shaders, Unavailable};
use ash::vk::{self, Handle, ShaderStageFlags as Stages};
use framelight_model::bound::Setting;
use framelight_model::mesh::{Indices, MOST_BYTES, SubDraw, add_rows, attributes, list_corners, to_bytes};
use framelight_protocol::{Batch, Mesh, MeshStage};
use framelight_schema::Command;
use framelight_shader::Stage;
use framelight_shader::patch::{self, Output, VertexStream};

/// The words that a vertex may take in a buffer on any device.
const MOST_STREAMED_WORDS: u32 = 128;
/// Left for the position and the point size, which count towards the device's limits.
const BUILT_IN_WORDS: u32 = 8;
/// The least number of vertices that there is room for at first, where a shader decides how many there are.
const FIRST_CAPACITY: u64 = 1 << 14;

/// How one stage's vertices are caught.
struct Tap {
    stage: Stage,
    outputs: Vec<Output>,
    has_coordinates: bool,
    key_location: Option<u32>,
    /// The words of a vertex, and how many of them one run can give.
    record_words: usize,
    window_words: usize,
    commands: Commands,
    /// How many vertices to make room for.
    capacity: u64,
}

pub fn fill(draw: &mut Draw, mesh: &mut Mesh) -> Result<()> {
    let gpu = draw.replay.gpu.clone();
    if !gpu.traits.transform_feedback {
        return Err(refusal(format!("{} lacks VK_EXT_transform_feedback; replay on another device", gpu.traits.name)));
    }
    let stage = match mesh.stage {
        MeshStage::Tessellation => Stage::TessellationEvaluation,
        MeshStage::Geometry => Stage::Geometry,
        _ => Stage::Vertex,
    };
    let outputs = draw.outputs(stage)?.list;
    outputs.iter().for_each(|output| mesh.add_column(column_of(output)));
    if stage != Stage::Vertex {
        mesh.add_column(source_column("input_primitive", 1));
    }
    let has_coordinates = draw.wants_coordinates && stage == Stage::TessellationEvaluation;
    if has_coordinates {
        mesh.add_column(source_column("gl_TessCoord", 3));
    }
    let runs = runs(draw)?;
    if runs.is_empty() {
        return Ok(());
    }
    let rows: u64 = runs.iter().map(SubDraw::rows).sum();
    let is_keyed = stage != Stage::Vertex && (runs.len() > 1 || runs[0].instances.len() > 1);
    let key_offset = mesh.row_words;
    mesh.row_words = (key_offset + 2 * usize::from(is_keyed)).max(1).next_multiple_of(4);
    let indices = Indices::read(draw.cursor, &runs, &mut buffers_of(draw.replay))?;
    draw.replay.pause()?;
    let mut tap = Tap {
        stage,
        outputs,
        has_coordinates,
        key_location: is_keyed.then(|| key_location(draw, stage)).transpose()?,
        record_words: mesh.row_words,
        window_words: window_words(draw, stage)?,
        commands: match stage {
            Stage::Vertex => Commands::without_restarts(&gpu, &runs, &indices)?,
            _ => Commands::new(&gpu, &runs, indices.is_indexed())?,
        },
        capacity: if stage == Stage::Vertex { rows } else { rows.max(FIRST_CAPACITY) },
    };
    if stage == Stage::Vertex {
        add_rows(mesh, draw.cursor, draw.plan, &indices, &draw.plan.views);
    } else {
        mesh.shape = draw.shape_after(stage)?;
    }
    for &view in &draw.plan.views {
        let records = tap.read(draw, view, mesh)?;
        if stage == Stage::Vertex {
            keep_wanted_instances(draw, &runs, records, mesh)?;
        } else {
            add_primitives(draw, &records, is_keyed.then_some(key_offset), view, mesh);
        }
    }
    if stage != Stage::Vertex {
        mesh.corners = to_bytes(&list_corners(mesh.shape, 0..mesh.row_count() as u32).collect::<Vec<_>>());
    }
    Ok(())
}

/// The draws to run. They start at their own first instance if anything depends on which that is.
fn runs(draw: &Draw) -> Result<Vec<SubDraw>> {
    let is_bound_to_first = attributes(draw.cursor)?.iter().any(|it| it.divisor.is_some_and(|divisor| divisor != 1))
        || draw.shader(Stage::Vertex, |shader| Ok(shader.reads_base_instance()))? == Some(true);
    let mut runs = draw.plan.draws.clone();
    for run in runs.iter_mut().filter(|_| is_bound_to_first) {
        run.instances.start = draw.plan.first_instance(run.number);
    }
    Ok(runs)
}

/// One that no stage before `stage` uses.
fn key_location(draw: &Draw, stage: Stage) -> Result<u32> {
    let mut free = 0;
    for earlier in draw.cursor.stages().filter(|earlier| earlier.stage < stage) {
        let ends = draw.outputs(earlier.stage)?.list.into_iter();
        free =
            ends.filter_map(|it| Some(it.location?.saturating_add(it.words().div_ceil(4) as u32))).fold(free, u32::max);
    }
    if free.saturating_mul(4).saturating_add(4 + BUILT_IN_WORDS)
        > draw.replay.gpu.traits.properties.limits.max_vertex_output_components
    {
        return Err(refusal("no location is free to tell its instances apart; choose one instance of one draw"));
    }
    Ok(free)
}

fn window_words(draw: &Draw, stage: Stage) -> Result<usize> {
    let limits = &draw.replay.gpu.traits.properties.limits;
    let components = match stage {
        Stage::Vertex => limits.max_vertex_output_components,
        Stage::TessellationEvaluation => limits.max_tessellation_evaluation_output_components,
        _ => {
            let emitted = draw.shader(stage, |shader| shader.most_emitted())?.unwrap_or(1).max(1);
            limits.max_geometry_output_components.min(limits.max_geometry_total_output_components / emitted)
        }
    };
    Ok((components.saturating_sub(BUILT_IN_WORDS).clamp(4, MOST_STREAMED_WORDS) / 4 * 4) as usize)
}

impl Tap {
    /// The records of one view.
    fn read(&mut self, draw: &mut Draw, view: Option<u32>, mesh: &mut Mesh) -> Result<Vec<u8>> {
        let (record_size, mut records) = (self.record_words * 4, Vec::new());
        let most = MOST_BYTES / (record_size * draw.plan.views.len()) as u64;
        let stream = draw.cursor.fixed().get(Setting::RasterizationStream).u32();
        for start in (0..self.record_words).step_by(self.window_words) {
            let window = start..self.record_words.min(start + self.window_words);
            let has_coordinates = self.has_coordinates;
            let purpose =
                format!("feedback {:?} {window:?} {:?} {stream} {has_coordinates}", self.stage, self.key_location);
            let size = window.len() * 4;
            let patch = VertexStream {
                outputs: &self.outputs,
                has_coordinates,
                key_location: self.key_location,
                window,
                stream,
            };
            let variant =
                draw.variant(&purpose, view, self.stage == Stage::Vertex, |it| edit(it, self.stage, &patch))?;
            let part = loop {
                self.capacity = self.capacity.min(most);
                let part = self.run(draw, &variant.program, self.capacity * size as u64)?;
                // Only whole primitives are written, so a full buffer may have room for two more vertices.
                if self.stage == Stage::Vertex || (part.len() / size + 3) as u64 <= self.capacity {
                    break part;
                }
                if self.capacity == most {
                    mesh.notes.extend(mesh.is_complete.then(|| format!("only the first {most} vertices are taken")));
                    mesh.is_complete = false;
                    break part;
                }
                self.capacity *= 8;
            };
            if size == record_size {
                return Ok(part);
            }
            records.resize(records.len().max(part.len() / size * record_size), 0);
            for (record, part) in records.chunks_mut(record_size).zip(part.chunks_exact(size)) {
                record[start * 4..][..size].copy_from_slice(part);
            }
        }
        Ok(records)
    }

    /// What the draws write to a buffer of this size.
    fn run(&self, draw: &mut Draw, program: &Program, size: u64) -> Result<Vec<u8>> {
        use vk::BufferUsageFlags as Usage;
        let (gpu, scissors) = (draw.replay.gpu.clone(), Scissors::own(draw.cursor));
        let buffer = gpu.buffer(size, Usage::TRANSFORM_FEEDBACK_BUFFER_EXT, Placement::Device)?;
        let counter = gpu.buffer(4, Usage::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT, Placement::Device)?;
        gpu.zero_buffer(counter.handle(), 0..4)?;
        let arrays = [buffer.handle().as_raw(), counter.handle().as_raw(), 0, size];
        let [buffers, counters, offsets, sizes] = [0, 1, 2, 3].map(|it| (&raw const arrays[it]) as u64);
        draw.replay.draw_aside(draw.cursor.event(), |replay| {
            // SAFETY: each pointer leads to one element, and the buffers have the usages that the commands need.
            let record =
                |command, arguments: &[u64]| unsafe { replay.objects.functions.record_with(command, arguments) };
            program.alone(replay, &scissors, || {
                record(Command::vkCmdBindTransformFeedbackBuffersEXT, &[0, 1, buffers, offsets, sizes])?;
                record(Command::vkCmdBeginTransformFeedbackEXT, &[0, 1, counters, offsets])?;
                self.commands.record(replay)?;
                record(Command::vkCmdEndTransformFeedbackEXT, &[0, 1, counters, offsets])
            })
        })?;
        let written = gpu.read_start(&counter, 4)?.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
        gpu.read_start(&buffer, size.min(written.into()))
    }
}

/// Makes `last` the last stage, and taps it.
fn edit(shaders: &mut Shaders, last: Stage, stream: &VertexStream) -> Result<(), Unavailable> {
    let last = match last {
        Stage::Vertex => Stages::VERTEX,
        Stage::TessellationEvaluation => Stages::TESSELLATION_EVALUATION,
        _ => Stages::GEOMETRY,
    };
    let has_draw_index = shaders.replay.gpu.traits.draw_parameters;
    shaders.stages.retain(|stage| stage.kind.as_raw() <= last.as_raw());
    for stage in &mut shaders.stages {
        stage.words = match stream.key_location {
            _ if stage.kind == last => stream.apply(code_of(stage))?,
            Some(location) => {
                patch::pass_primitive_key(&stage.words, stage.model, &stage.entry_point, location, has_draw_index)?
            }
            None => continue,
        };
    }
    Ok(())
}

/// After a vertex shader there is a record for each position of each instance that ran.
fn keep_wanted_instances(draw: &Draw, runs: &[SubDraw], records: Vec<u8>, mesh: &mut Mesh) -> Result<()> {
    let (size, mut end) = (mesh.row_words * 4, 0);
    if runs == draw.plan.draws && records.len() == mesh.row_count() * size {
        mesh.values = records.into();
        return Ok(());
    }
    for (run, wanted) in runs.iter().zip(&draw.plan.draws) {
        end += run.rows() as usize * size;
        let kept = records.get(end - wanted.rows() as usize * size..end).ok_or_else(|| {
            refusal(format!(
                "only {} of its vertices came back; choose an earlier instance, or one draw",
                records.len() / size
            ))
        })?;
        mesh.values.0.extend_from_slice(kept);
    }
    Ok(())
}

/// After the other stages, each record has its instance and its draw at `key_offset`, unless there is only one.
fn add_primitives(draw: &Draw, records: &[u8], key_offset: Option<usize>, view: Option<u32>, mesh: &mut Mesh) {
    let wanted = &draw.plan.draws;
    for primitive in records.chunks_exact(mesh.row_words * 4 * mesh.shape.corners()) {
        let word = |at: usize| u32::from_le_bytes(primitive.as_chunks().0[at]);
        let (instance, number) =
            key_offset.map_or((wanted[0].instances.start, wanted[0].number), |at| (word(at), word(at + 1)));
        let found = wanted.binary_search_by_key(&number, |it| it.number);
        if found.is_ok_and(|position| !wanted[position].instances.contains(&instance)) {
            continue;
        }
        let (rows, instance) = (mesh.row_count()..mesh.row_count() + mesh.shape.corners(), Some(instance));
        match mesh.batches.last_mut() {
            Some(last) if (last.draw, last.instance, last.view) == (number, instance, view) => last.rows.end = rows.end,
            _ => mesh.batches.push(Batch { rows, draw: number, instance, view, ..Batch::default() }),
        }
        mesh.values.0.extend_from_slice(primitive);
    }
}
