//! Where on the screen each draw of a crowded subpass lies. That is the same for every pixel, so it is measured once.
//!
//! Each draw runs with a vertex shader that notes its extent, and with an empty scissor. A draw whose vertices do not
//! tell where its fragments are, such as one of lines or with a geometry shader, may be anywhere.

use super::ahead::{Bound, draw_ahead, leaves_pipeline_state};
use super::draw_state::is_polygons;
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::{Changes, Scissors, Variant, Variants};
use ash::vk::{self, ShaderStageFlags as Stages};
use framelight_model::bound::Setting;
use framelight_model::{Cursor, EventKind};
use framelight_protocol::Job;
use framelight_schema::{Command, f};
use framelight_shader::patch::Extent;
use std::ops::Range;
use std::rc::Rc;

/// Fewer draws than this are probed sooner than they are measured.
const FEWEST_DRAWS: usize = 32;
/// In pixels, for rounding and for conservative rasterisation.
const MARGIN: f32 = 2.0;

/// The draws of one subpass, as far as they have been asked about.
#[derive(Default)]
pub struct Bounds {
    /// Ascending by event.
    draws: Vec<(usize, Rectangle)>,
    /// The first event that has not been looked at.
    end: usize,
}

/// In pixels: the first and the last column, and the same for rows.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Rectangle([[u32; 2]; 2]);

impl Rectangle {
    const EVERYWHERE: Self = Self([[0, u32::MAX]; 2]);

    /// `viewport` has the start and the size for each axis.
    fn of(extent: Extent, viewport: [[f32; 2]; 2]) -> Self {
        Self([0, 1].map(|axis| {
            let [start, size] = viewport[axis];
            let [a, b] = [extent.least[axis], extent.most[axis]].map(|at| start + (at + 1.0) * size / 2.0);
            if a.is_nan() || b.is_nan() {
                [0, u32::MAX]
            } else {
                [(a.min(b) - MARGIN) as u32, (a.max(b) + MARGIN) as u32]
            }
        }))
    }

    fn holds(self, pixel: [u32; 2]) -> bool {
        self.0.into_iter().zip(pixel).all(|([first, last], at)| (first..=last).contains(&at))
    }
}

/// What measures some draws in a row.
struct Gauge {
    variant: Rc<Variant<()>>,
    scissors: Scissors,
    viewport: [[f32; 2]; 2],
}

impl Bounds {
    /// The draws before the event `end` that may cover the pixel.
    pub fn near(&self, pixel: [u32; 2], end: usize) -> Vec<usize> {
        let draws = self.draws.iter().take_while(|(event, _)| *event < end);
        draws.filter(|(_, rectangle)| rectangle.holds(pixel)).map(|(event, _)| *event).collect()
    }

    /// Takes in those of the subpass's `events` that it lacks. The replay is just before the first.
    pub fn extend(
        &mut self,
        replay: &mut Replay,
        variants: &mut Variants,
        cursor: &mut Cursor,
        events: &Range<usize>,
        job: &dyn Job,
    ) -> Result<()> {
        let (capture, events) = (replay.capture.clone(), events.start.max(self.end)..events.end);
        let draws = events.clone().filter(|&event| capture.events[event].kind == EventKind::Draw);
        let mut draws: Vec<_> = draws.map(|event| (event, Rectangle::EVERYWHERE)).collect();
        if draws.len() >= FEWEST_DRAWS && replay.views() == 1 {
            let (mut gauged, mut current, mut previous) = (Vec::new(), None, events.start);
            for (position, &(event, _)) in draws.iter().enumerate().filter(|(_, it)| is_direct(replay, it.0)) {
                if current.is_none() || !(previous..=event).all(|event| leaves_pipeline_state(&capture, event)) {
                    job.check_cancelled()?;
                    current = Some(Gauge::at(replay, variants, cursor.seek(event))?.map(Rc::new));
                }
                previous = event + 1;
                gauged.extend(current.clone().flatten().map(|gauge| (position, gauge)));
            }
            measure(replay, variants, &gauged, &mut draws)?;
        }
        self.draws.extend(draws);
        self.end = self.end.max(events.end);
        Ok(())
    }
}

/// What the others draw lies in a buffer, which shaders may fill in another order in each replay.
fn is_direct(replay: &Replay, event: usize) -> bool {
    use Command::*;
    replay.capture.event_call(event).is_some_and(|call| {
        matches!(call.command(), vkCmdDraw | vkCmdDrawIndexed | vkCmdDrawMultiEXT | vkCmdDrawMultiIndexedEXT)
    })
}

/// `gauged` has positions in `draws`.
fn measure(
    replay: &mut Replay,
    variants: &mut Variants,
    gauged: &[(usize, Rc<Gauge>)],
    draws: &mut [(usize, Rectangle)],
) -> Result<()> {
    if gauged.is_empty() {
        return Ok(());
    }
    variants.compile(replay)?;
    replay.pause()?;
    let windows = variants.windows(&replay.gpu, gauged.len(), Extent::SIZE)?;
    let events: Vec<_> = gauged.iter().map(|(position, _)| draws[*position].0).collect();
    draw_ahead(replay, &events, |replay, index, bound| {
        let Gauge { variant, scissors, .. } = &*gauged[index].1;
        if bound == Bound::Other {
            variant.program.bind(replay, scissors)?;
        }
        windows.bind(&variant.program, index);
        replay.draw_as_bound(events[index]).map(|()| Bound::Variant)
    })?;
    for ((position, gauge), extent) in gauged.iter().zip(windows.read(Extent::read)?) {
        draws[*position].1 = extent.map_or(Rectangle::EVERYWHERE, |extent| Rectangle::of(extent, gauge.viewport));
    }
    Ok(())
}

impl Gauge {
    fn at(replay: &Replay, variants: &mut Variants, cursor: &Cursor) -> Result<Option<Self>> {
        let fixed = cursor.fixed();
        let [viewport] = fixed.list(Setting::Viewports)[..] else { return Ok(None) };
        if !is_polygons(vk::PrimitiveTopology::from_raw(fixed.get(Setting::Topology).i32()))
            || fixed.get(Setting::PolygonMode).i32() != vk::PolygonMode::FILL.as_raw()
        {
            return Ok(None);
        }
        // A pipeline that discards its primitives has no attachment formats, and so would not suit dynamic rendering.
        let changes = Changes { drops_fragment: true, ..Changes::default() };
        let variant = variants.order(replay, cursor, "extent", changes, |shaders| {
            let set = shaders.add_window()?;
            match &mut shaders.stages[..] {
                [stage] if stage.kind == Stages::VERTEX => {
                    stage.words = Extent::patch(&stage.words, &stage.entry_point, set)?;
                    Ok(())
                }
                _ => Err("another stage places its vertices".into()),
            }
        })?;
        let viewport = [[f::x, f::width], [f::y, f::height]].map(|axis| axis.map(|name| viewport.get(name).f32()));
        let scissors = Scissors::own(cursor).replaced([0; 2], [0; 2]);
        Ok(variant.ok().map(|variant| Self { variant, scissors, viewport }))
    }
}

#[test]
fn a_flipped_viewport_turns_the_rows_over() {
    let extent = Extent { least: [-2.0, -1.0], most: [0.0, -0.5] };
    let rectangle = Rectangle::of(extent, [[10.0, 100.0], [200.0, -200.0]]);
    assert_eq!(rectangle, Rectangle([[0, 62], [148, 202]]));
    assert!(rectangle.holds([62, 148]) && !rectangle.holds([63, 148]) && !rectangle.holds([62, 147]));
}
