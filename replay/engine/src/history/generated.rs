//! The history of device-generated draws. Each sequence that covers the pixel is treated as a draw of its own.

use super::Tracer;
use super::coverage::{Covering, MARGIN};
use super::plan::Target;
use super::variants::{self, Clipping};
use crate::error::Result;
use crate::gpu::Queries;
use crate::replay::Replay;
use crate::variant::{Scissors, Variant};
use ash::vk;
use framelight_model::generated::Lowered;
use std::rc::Rc;

/// Queries cost more than draws that miss, so sequences are tried in groups of this many first.
const GROUP_SIZE: usize = 32;

/// A position among the lowered sequences, and what probes it.
type Probe = (usize, Rc<Variant<()>>);

impl Tracer<'_> {
    pub(super) fn visit_generated(
        &mut self,
        replay: &mut Replay,
        target: &Target,
        event: usize,
        lowered: &Lowered,
    ) -> Result<()> {
        let mut next = 0;
        for position in self.covering_sequences(replay, target, event, lowered)? {
            let sequence = &lowered.sequences[position];
            replay.select_sequences(Some(next..position));
            replay.play(event)?;
            next = position + 1;
            replay.select_sequences(Some(position..next));
            self.cursor.seek(event).choose_shaders(&sequence.shaders);
            self.visit_draw(replay, target, event, Some(sequence.index), Covering { is_clipped: true })?;
        }
        replay.select_sequences(Some(next..lowered.sequences.len()));
        replay.play(event)?;
        replay.select_sequences(None);
        Ok(())
    }

    /// Ascending, and with those that cannot be probed.
    fn covering_sequences(
        &mut self,
        replay: &mut Replay,
        target: &Target,
        event: usize,
        lowered: &Lowered,
    ) -> Result<Vec<usize>> {
        let (mut probes, mut covering) = (Vec::new(), Vec::new());
        for (position, sequence) in lowered.sequences.iter().enumerate() {
            self.job.check_cancelled()?;
            self.cursor.seek(event).choose_shaders(&sequence.shaders);
            match variants::probe(self.variants, replay, &self.cursor, target, Clipping::Lifted)? {
                Ok(variant) => probes.push((position, variant)),
                Err(_) => covering.push(position),
            }
        }
        self.variants.compile(replay)?;
        for group_size in [GROUP_SIZE, 1] {
            if probes.len() > group_size || group_size == 1 && !probes.is_empty() {
                probes = self.probe_sequences(replay, target, event, &probes, group_size)?;
            }
        }
        covering.extend(probes.iter().map(|(position, _)| position));
        covering.sort_unstable();
        Ok(covering)
    }

    /// Those of the groups in which some sequence covers the pixel.
    fn probe_sequences(
        &self,
        replay: &mut Replay,
        target: &Target,
        event: usize,
        probes: &[Probe],
        group_size: usize,
    ) -> Result<Vec<Probe>> {
        replay.pause()?;
        let (views, groups) = (replay.views(), probes.chunks(group_size));
        let scissors = variants::around(&Scissors::own(&self.cursor), target, MARGIN);
        let mut queries = Queries::new(&replay.gpu, vk::QueryType::OCCLUSION, groups.len() as u32 * views)?;
        replay.ready_to_draw()?;
        for group in groups.clone() {
            queries.begin(views);
            for (position, variant) in group {
                variant.program.bind(replay, &scissors)?;
                replay.select_sequences(Some(*position..position + 1));
                replay.draw_as_bound(event)?;
            }
            queries.end();
        }
        replay.pause()?;
        let hits = queries.results()?.into_iter().map(|views| views.iter().any(|&samples| samples > 0));
        Ok(groups.zip(hits).filter(|(_, is_hit)| *is_hit).flat_map(|(group, _)| group).cloned().collect())
    }
}
