//! Which stage, draws, instances and views a question is about.

use super::{SubDraw, sub_draws};
use crate::bound::Setting;
use crate::{BufferSource, Cursor};
use framelight_protocol::{Error, Mesh, MeshChoice, MeshOptions, MeshStage, StageChoice};
use framelight_schema::f;
use framelight_shader::Stage;

/// The most that a mesh's values may take.
pub const MOST_BYTES: u64 = 1 << 30;
const MOST_ROWS: u64 = 1 << 23;

#[derive(Default)]
pub struct Plan {
    /// All that the call makes.
    pub all: Vec<SubDraw>,
    /// Those that are wanted and not empty, with only the instances that are wanted.
    pub draws: Vec<SubDraw>,
    /// One `None` without multiview.
    pub views: Vec<Option<u32>>,
}

impl Plan {
    /// Also gives a mesh with no rows, which says what is wrong with the choice if anything is. The cursor is at a draw.
    pub fn new(cursor: &Cursor, choice: MeshChoice, buffers: &mut dyn BufferSource) -> Result<(Self, Mesh), Error> {
        let mut mesh = empty_mesh(cursor, choice.stage);
        let all = match sub_draws(cursor, buffers) {
            Err(problem @ Error::Unsupported(_)) => {
                return Ok((Self::default(), Mesh { problem: Some(problem), ..mesh }));
            }
            all => all?,
        };
        let chosen = all.iter().filter(|draw| choice.draw.is_none_or(|chosen| chosen == draw.number));
        let instanced = || chosen.clone().map(|draw| &draw.instances).filter(|instances| !instances.is_empty());
        mesh.options.draws = all.len() as u32;
        mesh.options.instances =
            instanced().map(|it| it.start).min().unwrap_or(0)..instanced().map(|it| it.end).max().unwrap_or(0);
        mesh.problem = check(&mesh, choice).err().map(Error::OutOfRange);

        let views = mesh.options.views.iter().copied().filter(|view| choice.view.is_none_or(|chosen| chosen == *view));
        let views = if mesh.options.views.is_empty() { vec![None] } else { views.map(Some).collect() };
        let mut plan = Self { all, draws: Vec::new(), views };
        plan.choose_draws(choice, &mut mesh);
        Ok((plan, mesh))
    }

    /// The `firstInstance` of a draw, whichever of its instances are wanted.
    pub fn first_instance(&self, draw: u32) -> u32 {
        self.all.get(draw as usize).map_or(0, |draw| draw.instances.start)
    }

    fn choose_draws(&mut self, choice: MeshChoice, mesh: &mut Mesh) {
        let most = MOST_ROWS / self.views.len().max(1) as u64;
        let (enough, mut rows) = (choice.enough_rows.map_or(most, u64::from).min(most), 0);
        for draw in self.all.iter().filter(|draw| choice.draw.is_none_or(|chosen| chosen == draw.number)) {
            let mut draw = draw.clone();
            if let Some(chosen) = choice.instance {
                draw.instances = chosen..chosen.saturating_add(draw.instances.contains(&chosen).into());
            }
            if draw.rows() == 0 && draw.groups.contains(&0) {
                continue;
            }
            let is_cut = rows + draw.rows() > enough;
            if is_cut {
                let fitting = (enough.saturating_sub(rows) / u64::from(draw.count.max(1))).max((rows == 0).into());
                let kept = SubDraw {
                    instances: draw.instances.start..draw.instances.start + fitting as u32,
                    count: draw.count.min(most as u32),
                    ..draw
                };
                mesh.is_complete &= kept == draw;
                draw = kept;
            }
            rows += draw.rows();
            self.draws.extend((!is_cut || draw.rows() > 0).then_some(draw));
            if !mesh.is_complete {
                mesh.notes.push(format!(
                    "only the first {rows} vertices of the draw are taken; choose an instance or a draw for others"
                ));
                break;
            }
        }
    }
}

fn empty_mesh(cursor: &Cursor, choice: StageChoice) -> Mesh {
    let (capture, fixed) = (cursor.capture, cursor.fixed());
    let mut stages = Vec::new();
    for stage in cursor.stages() {
        stages.extend_from_slice(match stage.stage {
            Stage::Vertex => &[MeshStage::Input, MeshStage::Vertex],
            Stage::TessellationEvaluation => &[MeshStage::Tessellation],
            Stage::Geometry => &[MeshStage::Geometry],
            Stage::Mesh => &[MeshStage::Mesh],
            _ => &[],
        });
    }
    let has_attributes = !fixed.vertex_input().get(f::pVertexAttributeDescriptions).is_empty();
    let stage = match choice {
        StageChoice::Named(stage) => stage,
        StageChoice::First if has_attributes && stages.contains(&MeshStage::Input) => MeshStage::Input,
        _ => stages.last().copied().unwrap_or_default(),
    };
    let declared = declared_stream_out(cursor);
    let streamed = (0..).zip(&cursor.bound().stream_out_buffers).filter(|_| cursor.bound().is_streaming_out);
    let streamed = streamed.filter(|(number, _)| declared.contains(number));
    stages.extend(streamed.filter_map(|(number, buffer)| buffer.map(|_| MeshStage::StreamOut(number))));
    let view_mask = capture.subpass_at(cursor.event()).map_or(0, |(_, subpass)| subpass.view_mask);
    let views = (0..u32::BITS).filter(|view| view_mask >> view & 1 == 1).collect();
    let [width, height] = [f::width, f::height].map(|side| fixed.at(Setting::Viewports, 0).get(side).f32());
    Mesh {
        stage,
        options: MeshOptions { stages, views, ..MeshOptions::default() },
        is_y_up: (height < 0.0) != capture.draws_bottom_up(cursor.event()),
        aspect: Some((width / height).abs()).filter(|aspect| aspect.is_normal()).unwrap_or(1.0),
        near_z: if fixed.get(Setting::NegativeOneToOne).bool() { -1.0 } else { 0.0 },
        ..Mesh::empty(capture.event_ref(cursor.event()))
    }
}

/// The buffers that the last shader before the rasteriser streams to. Programs often bind others too.
fn declared_stream_out(cursor: &Cursor) -> Vec<u32> {
    let last = cursor.stages().filter(|it| cursor.bound().is_streaming_out && it.stage < Stage::Fragment).last();
    let outputs = last.and_then(|stage| cursor.capture.specialised(stage).ok()?.outputs().ok());
    outputs.iter().flat_map(|outputs| &outputs.list).filter_map(|output| Some(output.streamed_to?.0)).collect()
}

fn check(mesh: &Mesh, choice: MeshChoice) -> Result<(), String> {
    fn listed<T: ToString>(items: &[T]) -> String {
        if items.is_empty() { "none".into() } else { items.iter().map(T::to_string).collect::<Vec<_>>().join(", ") }
    }
    let (MeshOptions { stages, draws, instances, views, .. }, event) = (&mesh.options, mesh.event.event);
    if !stages.contains(&mesh.stage) {
        return Err(format!("event {event} has no {} stage; it has {}", mesh.stage, listed(stages)));
    }
    if let Some(draw) = choice.draw.filter(|draw| draw >= draws) {
        return Err(format!("event {event} has no draw {draw}: it makes {draws}, counting from 0"));
    }
    if let Some(instance) = choice.instance.filter(|instance| !instances.contains(instance)) {
        let range = instances.clone().last().map_or("none".into(), |last| format!("{} to {last}", instances.start));
        return Err(format!("event {event} has no instance {instance}; it has {range}"));
    }
    match choice.view.filter(|view| !views.contains(view) && (*view, views.len()) != (0, 0)) {
        Some(view) => Err(format!("event {event} has no view {view}; its multiview views are {}", listed(views))),
        None => Ok(()),
    }
}
