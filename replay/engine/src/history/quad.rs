//! One fragment of a draw, with the inputs of its quad: what the debugger starts from.

use super::fragments::{self, Log};
use super::pixel::Site;
use super::plan::Target;
use super::variants::{Clipping, Detail};
use super::{alpha_coverage, reasons, redraw};
use crate::error::{Error, Result};
use crate::replay::Replay;
use crate::variant::Variants;
use framelight_model::Cursor;
use framelight_protocol::Outcome;
use framelight_shader::patch::{LoggedFragment, LoggedQuad};

pub struct Quad {
    pub logged: LoggedQuad,
    /// Its `depth` is the interpolated one.
    pub fragment: LoggedFragment,
    /// The lanes that the primitive does not cover.
    pub helpers: Vec<usize>,
    /// Why it changed nothing, if that is known without the depth and stencil tests.
    pub rejection: Option<String>,
}

/// The fragments of a draw at a pixel.
pub struct Quads {
    target: Target,
    log: Log,
}

impl Quads {
    /// The cursor is at the draw, and the replay stays just before it.
    pub fn read(replay: &mut Replay, variants: &mut Variants, cursor: &Cursor, site: Site) -> Result<Self> {
        let capture = replay.capture.clone();
        let target = Target::of_draw(&capture, site, cursor.event()).ok_or_else(|| {
            let (event, image) = (capture.event_ref(cursor.event()).event, site.image);
            Error::OutOfRange(format!("event {event} does not draw to that part of image {image}; choose its target"))
        })?;
        let log = fragments::log(replay, variants, cursor, &target, Clipping::Own, Detail::Quad)?
            .map_err(|reason| Error::Unsupported(format!("the shader's inputs are not known, as {reason}")))?;
        Ok(Self { target, log })
    }

    pub fn count(&self) -> u32 {
        self.log.fragments.len() as u32
    }

    /// Of the framebuffer.
    pub fn layer(&self) -> u32 {
        self.target.layer.map_or(0, |(_, layer)| layer)
    }

    /// Those that the real draw shades, or would but for early tests.
    pub fn shaded(&self) -> Vec<u32> {
        let rejections = self.log.fragments.iter().map(|it| reasons::before_tests(&self.target, &self.log, it));
        let shaded = (0..).zip(rejections).filter(|(_, it)| it.as_ref().is_none_or(|it| it.0.is_after_shading()));
        shaded.map(|(index, _)| index).collect()
    }

    /// The last that passed, else the last that was shaded, else the last.
    pub fn last(&mut self, replay: &mut Replay) -> Result<Option<u32>> {
        let (shaded, mut passed) = (self.shaded(), None);
        if shaded.len() > 1 {
            let before = self.target.sites.read(replay)?;
            if self.log.state.alpha_to_coverage {
                alpha_coverage::apply(&replay.gpu, self.target.site(), &mut self.log)?;
            }
            let draw = redraw::Redraw { log: &self.log, sequence: None, before: &before };
            let (fragments, _) = redraw::redraw(&replay.gpu, &self.target, &[draw])?.pop().unwrap_or_default();
            passed = fragments.iter().rposition(|it| it.outcome == Outcome::Passed).map(|index| index as u32);
        }
        Ok(passed.or(shaded.last().copied()).or(self.count().checked_sub(1)))
    }

    pub fn get(&self, index: u32) -> Option<Quad> {
        let candidate = self.log.fragments.get(index as usize)?;
        let (fragment, logged) =
            (&candidate.logged, self.log.contents.shader.quad.as_ref()?.read(&candidate.logged.quad));
        let is_covered = |lane: &usize| {
            let mut others =
                self.log.neighbours.iter().filter(|it| (it.key(), it.layer) == (fragment.key(), fragment.layer));
            *lane == logged.lane || others.any(|it| (it.pixel[0] % 2 + it.pixel[1] % 2 * 2) as usize == *lane)
        };
        let rejection = reasons::before_tests(&self.target, &self.log, candidate);
        Some(Quad {
            fragment: LoggedFragment { depth: candidate.interpolated_depth, ..fragment.clone() },
            helpers: (0..4).filter(|lane| !is_covered(lane)).collect(),
            rejection: rejection.filter(|it| !it.0.is_after_shading()).map(|(_, reason)| reason.text),
            logged,
        })
    }
}
