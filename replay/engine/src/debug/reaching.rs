//! Finds an event and an invocation that enter a line.
//!
//! Fragments are many, so the GPU logs which of them enter the line's blocks. At other stages a spread is interpreted,
//! and so it is of the fragments of an OpenGL program's GLSL.

use super::fragment::{Pixel, first_target, size_of};
use super::geometry::Feed;
use super::resources::Bound;
use super::session::{Invocation, Session, unreadable};
use super::threads::{Grid, place_in, volume};
use super::vertex::{self, Instance};
use super::{meshlets, opengl, tessellation};
use crate::error::{Error, Result};
use crate::replay::Replay;
use crate::variant::{Changes, Samples, Scissors, Variants};
use ash::vk;
use framelight_model::{Capture, EventKind, recorder};
use framelight_protocol::{Id, Job, Line, ShaderId, Start};
use framelight_shader::Stage;
use framelight_shader::map::{Place, SourceMap};
use framelight_shader::patch::{self, ReachLog};
use framelight_shader::spirv::{BuiltIn, Op};

const MOST_DRAWS_ON_GPU: u64 = 1024;
const MOST_EVENTS: u64 = 32;
/// Shared among the events.
const MOST_INVOCATIONS: u64 = 1024;
const LOGGED_PIXELS: usize = 4096;
const TRIED_PIXELS: u64 = 4;
/// Along each side.
const MOST_TILES: u64 = 16;

/// Up to `most` of the numbers below `count`, ascending and with both ends. Each lies at another place in its stretch,
/// so that they do not all fall on one column of a grid.
fn spread(count: u64, most: u64) -> impl Iterator<Item = u64> {
    let taken = count.min(most.max(1));
    (0..taken).map(move |index| {
        let [start, end] = [index, index + 1].map(|it| (u128::from(it) * u128::from(count) / u128::from(taken)) as u64);
        if index > 0 && end == count { count - 1 } else { start + index.wrapping_mul(0x9e37_79b9) % (end - start) }
    })
}

struct Search<'m> {
    shader: ShaderId,
    stage: Stage,
    map: &'m SourceMap,
    /// The map is of an OpenGL program's GLSL, whose lines the GPU knows nothing of.
    is_authors: bool,
    place: Option<Place>,
    /// For each event.
    budget: u64,
    tried: u64,
}

pub fn find(
    replay: &mut Replay,
    variants: &mut Variants,
    event: usize,
    shader: ShaderId,
    line: Option<Line>,
    job: &dyn Job,
) -> Result<(usize, Start)> {
    let capture = replay.capture.clone();
    let (mapped, frame) = (capture.source_map(shader)?, capture.frame_of(event));
    let (stage, place) =
        (capture.shaders()[shader as usize].stage, line.map(|it| Place { file: it.file, line: it.line }));
    if stage > Stage::Compute {
        return Err(super::wrong_start(stage));
    }
    let authors = capture.stepped_gl_code(shader);
    let (map, is_authors) = (authors.as_ref().map_or(&mapped.1, |code| &code.map), authors.is_some());
    let mut search = Search { shader, stage, map, is_authors, place, budget: MOST_INVOCATIONS / 4, tried: 0 };
    let number = line.map_or(0, |line| line.line);
    if search.blocks(&capture).is_empty() || place.is_some_and(|place| map.spots.values().all(|it| it.place != place)) {
        return Err(Error::OutOfRange(format!("line {number} has no code; choose one that can hold a breakpoint")));
    }
    let mut cursor = capture.cursor();
    let mut runs_it = |event: &usize| {
        matches!(capture.events[*event].kind, EventKind::Draw | EventKind::Dispatch)
            && cursor.seek(*event).stages().any(|it| it.shader == shader)
    };
    let is_own = runs_it(&event);
    let mut visitor = capture.cursor();
    let mut visit = |search: &mut Search, event: usize| {
        let mut sequences = vec![None];
        if capture.generated(event).is_some() {
            replay.seek(event, job)?;
            replay.load_for(event)?;
            let lowered = replay.lowered(event);
            let all = lowered.iter().flat_map(|lowered| &lowered.sequences);
            let has_it = |holder: &Id| capture.stages(*holder).iter().any(|it| it.shader == shader);
            let (sure, others): (Vec<_>, Vec<_>) = all.partition(|it| it.shaders.iter().any(has_it));
            let all = if sure.is_empty() { others } else { sure };
            sequences = spread(all.len() as u64, MOST_EVENTS).map(|index| Some(all[index as usize].index)).collect();
        }
        let mut found = sequences.into_iter().map(|sequence| {
            Session::open_with(&mut visitor, replay, variants, event, sequence, job, |session| search.visit(session))
        });
        found.find_map(Result::transpose).transpose()
    };
    if is_own && let Some(start) = visit(&mut search, event)? {
        return Ok((event, start));
    }
    let others: Vec<_> = frame.events.clone().filter(|other| *other != event && runs_it(other)).collect();
    let is_on_gpu = stage == Stage::Fragment && !is_authors;
    let most = if is_on_gpu { MOST_DRAWS_ON_GPU } else { MOST_EVENTS };
    let chosen: Vec<_> = spread(others.len() as u64, most).map(|index| others[index as usize]).collect();
    search.budget = MOST_INVOCATIONS / chosen.len().max(1) as u64;
    for &other in &chosen {
        if let Some(start) = visit(&mut search, other)? {
            return Ok((other, start));
        }
    }
    let (visited, all) = (chosen.len() + usize::from(is_own), others.len() + usize::from(is_own));
    let tried = if is_on_gpu { "every fragment".into() } else { format!("{} invocations", search.tried) };
    let events = format!("{tried} in {visited} of the {all} events that run the shader");
    Err(Error::OutOfRange(match line {
        _ if all == 0 => format!("no event of frame {} runs shader {shader}; choose another frame", frame.number),
        Some(_) => format!("no invocation was found that enters line {number}, having tried {events}"),
        None => format!("no invocation was found, having tried {events}"),
    }))
}

impl Search<'_> {
    /// The labels of those that have code of the line. With no line that the GPU knows, the first that runs.
    fn blocks(&self, capture: &Capture) -> Vec<u32> {
        let (mut blocks, mut label) = (Vec::new(), None);
        let Ok((module, entry)) = &capture.shaders()[self.shader as usize].code else { return blocks };
        let mut is_at_entry = false;
        for instruction in module.instructions() {
            match instruction.op {
                Some(Op::Function) => (is_at_entry, label) = (instruction.word(1) == entry.function, None),
                Some(Op::Label) => label = Some(instruction.word(0)),
                _ => {}
            }
            let is_wanted = match self.place.filter(|_| !self.is_authors) {
                Some(place) => self.map.spots.get(&instruction.offset).is_some_and(|spot| spot.place == place),
                None => is_at_entry && blocks.is_empty(),
            };
            blocks.extend(label.take_if(|_| is_wanted));
        }
        blocks
    }

    fn visit(&mut self, session: &mut Session) -> Result<Option<Start>> {
        if !session.cursor.stages().any(|it| it.shader == self.shader) {
            return Ok(None);
        }
        let found = match self.stage {
            Stage::Fragment => self.among_fragments(session),
            Stage::Compute => Grid::of_dispatch(session).and_then(|grid| {
                self.among(session, volume(grid.extent()), |session, number| {
                    grid.invocation(session, grid.thread(number))
                })
            }),
            _ => self.among_draws(session),
        };
        // Such as a draw of nothing.
        if let Err(Error::OutOfRange(_)) = found { Ok(None) } else { found }
    }

    /// Tries a spread of the `count` invocations that `make` gives by number.
    fn among<'a>(
        &mut self,
        session: &mut Session<'a>,
        count: u64,
        mut make: impl FnMut(&mut Session<'a>, u64) -> Result<Invocation<'a>>,
    ) -> Result<Option<Start>> {
        let (capture, cursor, mut bound) = (session.capture, session.cursor, None);
        for number in spread(count, self.budget) {
            session.job.check_cancelled()?;
            let mut invocation = match make(session, number).and_then(|it| opengl::adapt(session, it)) {
                Err(Error::OutOfRange(_)) => continue,
                invocation => invocation?,
            };
            self.tried += 1;
            let Some(place) = self.place else { return Ok(Some(invocation.start)) };
            let bound = bound.get_or_insert_with(|| Bound::new(cursor, self.stage, invocation.pixel));
            let launch = invocation.shape.launch(capture, session.subgroup_size(invocation.shape.stage))?;
            if recorder::reaches(
                &launch,
                self.map,
                place,
                &mut invocation.given,
                &mut bound.on(session.replay, session.job),
            ) {
                return Ok(Some(invocation.start));
            }
        }
        Ok(None)
    }

    fn among_draws(&mut self, session: &mut Session) -> Result<Option<Start>> {
        /// Of one call, and of one draw.
        const MOST_INSTANCES: u64 = 4;
        let draws = Instance::draws(session)?.draws;
        let mut instances = Vec::new();
        for draw in spread(draws.len() as u64, MOST_INSTANCES).map(|index| &draws[index as usize]) {
            let numbers = spread(draw.instances.len().max(1) as u64, MOST_INSTANCES);
            instances.extend(numbers.map(|number| (draw.number, draw.instances.start + number as u32)));
        }
        let whole = self.budget;
        self.budget = (whole / instances.len().max(1) as u64).max(2);
        let mut found = instances.into_iter().map(|(draw, index)| {
            let instance = Instance::find(session, draw, Some(index), None)?;
            self.among_vertices(session, &instance)
        });
        let found = found.find_map(Result::transpose).transpose();
        self.budget = whole;
        found
    }

    fn among_vertices(&mut self, session: &mut Session, instance: &Instance) -> Result<Option<Start>> {
        let (stage, groups) = (self.stage, instance.draw.groups);
        match stage {
            Stage::Vertex => self.among(session, instance.draw.count.into(), |session, row| {
                vertex::invocation(session, instance, row as u32)
            }),
            Stage::TessellationControl => {
                let patches =
                    framelight_model::mesh::input_primitives(session.cursor, &instance.vertices(session)?).len();
                let count = patches as u64 * u64::from(tessellation::patch_size(session));
                self.among(session, count, |session, row| tessellation::control(session, instance, row as u32))
            }
            Stage::TessellationEvaluation => {
                let table = instance.table(session, stage)?;
                let count = table.mesh.row_count() as u64;
                self.among(session, count, |session, row| tessellation::of_row(session, instance, &table, row as usize))
            }
            Stage::Geometry => {
                let feed = Feed::read(session, instance)?;
                let sides = [feed.invocations, feed.primitives.len() as u32, 1];
                self.among(session, volume(sides), |session, number| {
                    let [invocation, primitive, _] = place_in(sides, number);
                    feed.invocation(session, primitive, invocation)
                })
            }
            Stage::Mesh if session.stage(Stage::Task).is_ok() => {
                let mut turn = 0u64;
                let each = Grid::new(session, stage, [1; 3])?.lanes() as u64;
                self.among(session, volume(groups).saturating_mul(each), |session, number| {
                    let task = place_in(groups, number / each);
                    let (grid, _) = meshlets::grid_of(session, instance, task)?;
                    let group = place_in(grid.counts, turn % volume(grid.counts));
                    let local = place_in(grid.size, number % each);
                    turn += 1;
                    let id = std::array::from_fn(|axis| {
                        group[axis].saturating_mul(grid.size[axis]).saturating_add(local[axis])
                    });
                    meshlets::of_thread(session, instance, stage, id, task)
                })
            }
            _ => {
                let grid = Grid::new(session, stage, groups)?;
                self.among(session, volume(grid.extent()), |session, number| {
                    meshlets::of_thread(session, instance, stage, grid.thread(number), [0; 3])
                })
            }
        }
    }

    fn among_fragments(&mut self, session: &mut Session) -> Result<Option<Start>> {
        let own = Scissors::own(session.cursor);
        let pixels = self.entering_pixels(session, &own)?;
        let is_drawn = !pixels.is_empty();
        let found = self.among_pixels(session, pixels, TRIED_PIXELS)?;
        if found.is_some() || !self.is_authors || !is_drawn {
            return Ok(found);
        }
        // The log holds only the first pixels, so each tile of the target gets a turn.
        let (size, tiles) = (size_of(session, first_target(session, 0)?), self.budget.isqrt().clamp(2, MOST_TILES));
        let tile = size.map(|side| side.div_ceil(tiles as u32));
        for number in 0..tiles * tiles {
            let [column, row, _] = place_in([tiles as u32; 3], number);
            let pixels = self.entering_pixels(session, &own.replaced([column * tile[0], row * tile[1]], tile))?;
            let pixels = pixels.into_iter().filter(|[x, y, _]| *x < size[0] && *y < size[1]).collect();
            if let Some(start) = self.among_pixels(session, pixels, 1)? {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    fn among_pixels(&mut self, session: &mut Session, mut pixels: Vec<[u32; 3]>, most: u64) -> Result<Option<Start>> {
        pixels.sort_unstable_by_key(|[x, y, layer]| [*layer, *y, *x]);
        // The middle of a shape is more telling than its edge.
        let middle = pixels.len() / 2;
        pixels.rotate_left(middle);
        for [x, y, layer] in spread(pixels.len() as u64, most).map(|index| pixels[index as usize]) {
            let target = first_target(session, layer)?;
            let pixel = Pixel::read(session, Some(target), [x, y])?;
            let shaded = pixel.quads.shaded();
            let found = self.among(session, shaded.len() as u64, |session, number| {
                pixel.invocation(session, shaded[shaded.len() - 1 - number as usize])
            })?;
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Each with its layer.
    fn entering_pixels(&self, session: &mut Session, scissors: &Scissors) -> Result<Vec<[u32; 3]>> {
        let (capture, cursor) = (session.capture, session.cursor);
        let has_layers = session.replay.gpu.traits.features.geometry_shader == vk::TRUE;
        let layer = capture.subpass_at(cursor.event()).and_then(|(pass, subpass)| match subpass.view_mask {
            0 => (pass.layers > 1 && has_layers).then_some(BuiltIn::Layer),
            _ => Some(BuiltIn::ViewIndex),
        });
        let changes = Changes { keeps_culling: true, samples: Samples::Only(0), ..Changes::default() };
        let purpose = format!("reach {:?} {layer:?}", self.place);
        let variant = session.variants.get(session.replay, cursor, &purpose, changes, |shaders| {
            let log = ReachLog {
                set: shaders.add_buffer(vk::ShaderStageFlags::FRAGMENT)?,
                layer,
                blocks: &self.blocks(capture),
            };
            let stage = shaders.fragment();
            stage.words = log.apply(&stage.words, &stage.entry_point)?;
            Ok(())
        })?;
        let (variant, size) = (variant.map_err(unreadable)?, patch::log_size(LOGGED_PIXELS * ReachLog::WORDS));
        let log = session.variants.run(session.replay, cursor, &variant.program, scissors, size, &[])?;
        Ok(ReachLog::read(log.read()?))
    }
}

#[test]
fn a_spread_has_both_ends_and_no_repeats() {
    assert_eq!(spread(3, 8).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(spread(0, 8).count(), 0);
    let many: Vec<_> = spread(1 << 40, 16).collect();
    assert_eq!((many.len(), many[0], many[15]), (16, 0, (1 << 40) - 1));
    assert!(many.is_sorted_by(|a, b| a < b));
}
