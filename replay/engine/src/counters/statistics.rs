//! Pipeline statistics, and the samples that pass.

use super::{Sheet, Subject, Survey};
use crate::error::Result;
use crate::gpu::Queries;
use crate::replay::Replay;
use ash::vk::{self, QueryPipelineStatisticFlags as Flags};
use framelight_protocol::Job;
use framelight_shader::Stage;

pub const PRIMITIVES: &str = "primitives";
pub const FRAGMENT_INVOCATIONS: &str = "fragment_invocations";
pub const SAMPLES_PASSED: &str = "samples_passed";

/// Each is given for the events that run its stage.
#[rustfmt::skip]
const STATISTICS: [(Flags, Stage, &str, &str); 12] = [
    (Flags::INPUT_ASSEMBLY_VERTICES, Stage::Vertex, "vertices", "Vertices read, over all instances"),
    (Flags::INPUT_ASSEMBLY_PRIMITIVES, Stage::Vertex, PRIMITIVES, "Primitives assembled, or put out by a mesh shader"),
    (Flags::VERTEX_SHADER_INVOCATIONS, Stage::Vertex, "vertex_invocations", "Runs of the vertex shader"),
    (Flags::TASK_SHADER_INVOCATIONS_EXT, Stage::Task, "task_invocations", "Runs of the task shader"),
    (Flags::MESH_SHADER_INVOCATIONS_EXT, Stage::Mesh, "mesh_invocations", "Runs of the mesh shader"),
    (Flags::TESSELLATION_CONTROL_SHADER_PATCHES, Stage::TessellationControl, "tessellation_patches",
        "Patches that the tessellation control shader ran for"),
    (Flags::TESSELLATION_EVALUATION_SHADER_INVOCATIONS, Stage::TessellationEvaluation, "tessellation_invocations",
        "Runs of the tessellation evaluation shader"),
    (Flags::GEOMETRY_SHADER_INVOCATIONS, Stage::Geometry, "geometry_invocations", "Runs of the geometry shader"),
    (Flags::GEOMETRY_SHADER_PRIMITIVES, Stage::Geometry, "geometry_primitives",
        "Primitives put out by the geometry shader"),
    (Flags::CLIPPING_PRIMITIVES, Stage::Vertex, "primitives_after_clipping", "Primitives that left clipping"),
    (Flags::FRAGMENT_SHADER_INVOCATIONS, Stage::Fragment, FRAGMENT_INVOCATIONS,
        "Runs of the fragment shader, which may include helpers and hidden fragments"),
    (Flags::COMPUTE_SHADER_INVOCATIONS, Stage::Compute, "compute_invocations", "Runs of the compute shader"),
];

/// One kind of query.
struct Meter {
    kind: vk::QueryType,
    flags: Flags,
    suits: fn(&Subject) -> bool,
    queries: Queries,
    /// The subject of each use.
    rows: Vec<usize>,
    totals: Vec<Vec<u64>>,
}

impl Meter {
    fn value(&self, row: usize, index: usize) -> Option<f64> {
        Some(*self.totals.get(self.rows.binary_search(&row).ok()?)?.get(index)? as f64)
    }

    /// A query's values come in the order of their bits.
    fn statistic(&self, row: usize, flag: Flags) -> Option<f64> {
        let index = (self.flags.as_raw() & (flag.as_raw() - 1)).count_ones();
        self.value(row, index as usize).filter(|_| self.flags.contains(flag))
    }
}

fn meters(replay: &Replay, survey: &Survey) -> Result<Vec<Meter>> {
    use vk::QueryType as Kind;
    let (gpu, views) = (&replay.gpu, replay.most_views(survey.events.clone()));
    let (has_statistics, has_mesh) =
        (gpu.traits.features.pipeline_statistics_query == vk::TRUE, gpu.traits.instruments.mesh_queries);
    // A mesh draw allows no query of the other geometry stages.
    let of_mesh = Flags::TASK_SHADER_INVOCATIONS_EXT | Flags::MESH_SHADER_INVOCATIONS_EXT;
    let (compute, counts_compute) = (Flags::COMPUTE_SHADER_INVOCATIONS, !gpu.traits.quirk_no_compute_queries);
    let classic = STATISTICS.iter().fold(Flags::empty(), |all, it| all | it.0) & !of_mesh & !compute;
    let mesh = Flags::FRAGMENT_SHADER_INVOCATIONS | if has_mesh { of_mesh } else { Flags::empty() };
    let is_classic: fn(&Subject) -> bool = |it| it.runs(Stage::Vertex);
    let is_mesh: fn(&Subject) -> bool = |it| it.runs(Stage::Mesh) && !it.runs(Stage::Vertex);
    let wanted = [
        (has_statistics, Kind::PIPELINE_STATISTICS, classic, is_classic),
        (has_statistics && counts_compute, Kind::PIPELINE_STATISTICS, compute, |it| it.runs(Stage::Compute)),
        (has_statistics, Kind::PIPELINE_STATISTICS, mesh, is_mesh),
        (has_mesh, Kind::MESH_PRIMITIVES_GENERATED_EXT, Flags::empty(), is_mesh),
        (gpu.traits.features.occlusion_query_precise == vk::TRUE, Kind::OCCLUSION, Flags::empty(), |it| it.is_draw),
    ];
    let mut meters = Vec::new();
    for (is_offered, kind, flags, suits) in wanted {
        let uses = survey.subjects.iter().filter(|it| suits(it)).count() as u32;
        if is_offered && uses > 0 {
            let queries = Queries::exact(gpu, kind, flags, uses * views)?;
            meters.push(Meter { kind, flags, suits, queries, rows: Vec::new(), totals: Vec::new() });
        }
    }
    Ok(meters)
}

pub(super) fn count(replay: &mut Replay, survey: &Survey, sheet: &mut Sheet, job: &dyn Job) -> Result<()> {
    replay.seek_to_run(survey.events.start, job)?;
    replay.pause()?;
    let (mut meters, rests, mut uncounted) = (meters(replay, survey)?, replay.rests(survey.events.clone()), 0);
    replay.run_to(survey.events.end, job, |replay, event| {
        let Some(row) = survey.row_of(event).filter(|_| !replay.needs_preparing(event)) else {
            return replay.play(event);
        };
        if replay.depends_on_active_queries() {
            uncounted += 1;
            return replay.play(event);
        }
        if rests.binary_search(&event).is_ok() {
            replay.rest(job)?;
        } else if replay.has_active_queries() {
            // Only one query of a kind can be active.
            replay.pause()?;
        }
        replay.ready_to_draw()?;
        let mut suited: Vec<_> = meters.iter_mut().filter(|meter| (meter.suits)(&survey.subjects[row])).collect();
        for meter in &mut suited {
            meter.queries.begin(replay.views());
            meter.rows.push(row);
        }
        replay.play(event)?;
        suited.into_iter().for_each(|meter| meter.queries.end());
        Ok(())
    })?;
    replay.pause()?;
    for meter in &mut meters {
        meter.totals = meter.queries.totals()?;
    }

    let single = |kind, row| meters.iter().find(|meter| meter.kind == kind)?.value(row, 0);
    for (flag, stage, name, description) in STATISTICS {
        sheet.add(name, description, |row| {
            let counted = meters.iter().find_map(|meter| meter.statistic(row, flag));
            let of_mesh = || single(vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT, row).filter(|_| name == PRIMITIVES);
            let counted = counted.or(survey.subjects[row].stated_invocations.filter(|_| stage == Stage::Compute));
            // Lavapipe does not always count these, and then says 0 of a draw that plainly has some.
            let is_wrong = |count| {
                flag == Flags::CLIPPING_PRIMITIVES && count == 0.0 && single(vk::QueryType::OCCLUSION, row) > Some(0.0)
            };
            counted.filter(|&count| !is_wrong(count) && survey.subjects[row].runs(stage)).or_else(of_mesh)
        });
    }
    sheet.add(SAMPLES_PASSED, "Samples that passed every test", |row| single(vk::QueryType::OCCLUSION, row));
    let (name, features) = (&replay.gpu.traits.name, &replay.gpu.traits.features);
    if features.pipeline_statistics_query == vk::FALSE {
        sheet.note(format!("{name} counts no vertices or shader invocations: it lacks pipelineStatisticsQuery"));
    }
    if features.occlusion_query_precise == vk::FALSE {
        sheet.note(format!("{name} counts no samples: it lacks occlusionQueryPrecise"));
    }
    if uncounted > 0 {
        sheet.note(format!("{uncounted} events have no counters, as the frame needs its own queries around them"));
    }
    Ok(())
}
