//! What becomes of the samples that pass every test: which pixels they change, and which of those stay changed.
//!
//! A pixel shows the draw if it differs between a replay with the draw and one without, when its image is next read.
//! So glass in front of it leaves it visible, and an image that is used again later does not hide it.

use super::inquiry::{Inquiry, counted};
use super::planes::Plane;
use super::samples::Probe;
use crate::error::Result;
use crate::replay::Replay;
use framelight_model::bound::Setting;
use framelight_model::{Access, EventKind, Role};
use framelight_protocol::{DrawFate, FunnelStage, VisibilityFinding as Finding};
use framelight_state::image::Subresources;
use std::collections::BTreeMap;

/// How many bytes of attachments are compared.
const BUDGET: u64 = 512 << 20;
const RED_GREEN_BLUE: u64 = 0b111;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Read {
    /// It is one of several in an array of descriptors.
    Perhaps,
    Surely,
}

/// A plane that the draw changed.
struct Trace<'p> {
    plane: &'p Plane,
    changed: Vec<bool>,
    /// Those of them that still show the draw just before `end`.
    shown: Vec<bool>,
    end: usize,
    /// How `end` reads the plane, and whether anything before it writes there.
    read: Option<Read>,
    is_written: bool,
}

impl Inquiry<'_> {
    pub fn follow_pixels(&mut self, replay: &mut Replay, passed: Option<&Probe>) -> Result<Finding> {
        let samples = self.funnel.last().filter(|_| passed.is_some()).map_or(0, |step| step.count);
        let (mut finding, counts) = match self.check_masks() {
            Some(finding) => (finding, vec![0]),
            None => self.compare_replays(replay)?,
        };
        let is_stale = |plane: &&Plane| {
            let blends = plane.color.is_none_or(|it| self.cursor.fixed().at(Setting::BlendEnable, it as usize).bool());
            let has_spare = samples > counts[0] * u64::from(plane.image.description.samples);
            !plane.is_cleared && !blends && has_spare && !self.is_cleared_earlier(plane)
        };
        let is_written = matches!(finding.reason, DrawFate::Unchanged | DrawFate::Visible);
        if let Some(plane) = self.planes.list.first().filter(|_| is_written).filter(is_stale) {
            self.notes.push(format!(
                "nothing clears {} before the draw in this frame, so pixels may hold the draw's colour already, as from the last frame; \
                 those are not counted",
                plane.image.image
            ));
        }
        [FunnelStage::Changed, FunnelStage::Visible].into_iter().zip(counts).for_each(|(it, n)| self.count(it, n));
        if self.compared_planes().1 {
            self.notes.push("its attachments are so large that only the first layers and samples were compared".into());
        }
        if let (None, Some(probe), Some(plane)) = (&finding.pixel, passed, self.planes.list.first()) {
            finding.pixel = Some(self.place(plane, self.locate(replay, probe)?, self.event));
        }
        Ok(finding)
    }

    fn is_cleared_earlier(&self, plane: &Plane) -> bool {
        let mut cursor = self.capture.cursor();
        let clears =
            |it: &Access| it.resource == plane.image.image.id && matches!(it.role, Role::Clear | Role::LoadClear);
        (self.capture.frame_of(self.event).events.start..self.event)
            .filter(|&event| matches!(self.capture.events[event].kind, EventKind::Clear | EventKind::BeginPass))
            .any(|event| cursor.seek(event).direct_accesses().iter().any(clears))
    }

    fn colors(&self) -> Vec<u32> {
        let mut colors: Vec<_> = self.planes.list.iter().filter_map(|plane| plane.color).collect();
        colors.dedup();
        colors
    }

    /// Adds the blend state of each colour attachment.
    fn with_blending(&self, reason: DrawFate, text: String) -> Finding {
        let paths: Vec<_> = self.colors().iter().map(|index| format!("blend.color_{index}")).collect();
        let paths = paths.iter().map(String::as_str).chain(["blend.blend_constants", "blend.logic_op"]);
        let mut finding = self.finding(reason, text, &paths.collect::<Vec<_>>());
        finding.values.extend(self.fragment_stage().map(|stage| self.shader(stage)));
        finding
    }

    /// Whether its state lets it write nothing that shows.
    fn check_masks(&self) -> Option<Finding> {
        let (fixed, colors) = (self.cursor.fixed(), self.colors());
        let writes_depth = self.cursor.direct_accesses().iter().any(|it| it.role == Role::DepthStencil && it.writes);
        if self.planes.list.is_empty() {
            return Some(self.finding(DrawFate::NoOutput, "Its pass has no attachment to draw to.", &[]));
        } else if colors.is_empty() {
            let text = "Its pass has no colour attachment, and it writes neither depth nor stencil.";
            let finding = self.finding(DrawFate::WriteMask, text, &["depth_stencil"]);
            return (!writes_depth).then(|| self.with_setter(finding, Setting::DepthWriteEnable, "vkCmdSetDepthWrite"));
        }
        let is_masked = |&index: &u32| {
            let is_off = fixed.at(Setting::ColorWriteEnable, index as usize).present().is_some_and(|it| !it.bool());
            is_off || fixed.at(Setting::ColorWriteMask, index as usize).u64() & RED_GREEN_BLUE == 0
        };
        let has_output = |&index: &u32| {
            let (Some(stage), Some(location)) = (self.fragment_stage(), self.cursor.output_location(index)) else {
                return false;
            };
            let mut outputs = self.capture.reflection(stage).outputs.iter();
            // Code that cannot be read may have any output.
            self.capture.shaders()[stage.shader as usize].code.is_err()
                || outputs.any(|output| location.wrapping_sub(output.location) < output.ty.locations())
        };
        let rest = if writes_depth { " It does write depth or stencil, as a pre-pass would." } else { "" };
        if colors.iter().all(is_masked) {
            let text = format!("It passes every test, but its write mask lets no red, green or blue through.{rest}");
            let finding = self.with_blending(DrawFate::WriteMask, text);
            return Some(self.with_setter(finding, Setting::ColorWriteMask, "vkCmdSetColorWrite"));
        }
        colors.iter().all(|index| is_masked(index) || !has_output(index)).then(|| {
            let lack = match self.fragment_stage() {
                Some(_) => "its fragment shader has no output for an attachment that it may write",
                None => "it has no fragment shader",
            };
            self.with_blending(DrawFate::NoOutput, format!("It passes every test, but {lack}.{rest}"))
        })
    }

    /// The colour planes, or with none the others; and whether some were left out.
    fn compared_planes(&self) -> (Vec<&Plane>, bool) {
        let has_color = self.planes.list.iter().any(Plane::is_color);
        let mut planes: Vec<_> = self.planes.list.iter().filter(|plane| plane.is_color() == has_color).collect();
        planes.sort_by_key(|plane| (plane.image.subresource.sample, plane.layer));
        let (all, mut size) = (planes.len(), 0);
        planes.retain(|plane| {
            let has_room = size < BUDGET;
            size += plane.size();
            has_room
        });
        let is_cut = planes.len() < all;
        (planes, is_cut)
    }

    /// Also gives how many pixels it changed, and how many of those show it.
    fn compare_replays(&self, replay: &mut Replay) -> Result<(Finding, Vec<u64>)> {
        let ((planes, _), pixels) = (self.compared_planes(), self.planes.area.pixels());
        replay.seek_to_run(self.event, self.job)?;
        let befores = planes.iter().map(|plane| plane.read(replay)).collect::<Result<Vec<_>>>()?;
        replay.run_to(self.event + 1, self.job, Replay::play)?;
        let mut traces = Vec::new();
        for (plane, before) in planes.into_iter().zip(befores) {
            let changed = plane.differences([&before, &plane.read(replay)?], pixels);
            if changed.contains(&true) {
                traces.push(Trace { plane, shown: changed.clone(), changed, end: 0, read: None, is_written: false });
            }
        }
        if traces.is_empty() {
            return Ok((self.explain_no_change(), vec![0]));
        }
        self.find_ends(&mut traces);
        let mut overwritten: Vec<_> = traces.iter_mut().filter(|trace| trace.is_written).collect();
        overwritten.sort_by_key(|trace| trace.end);
        if !overwritten.is_empty() {
            let read_at_end = |replay: &mut Replay, trace: &Trace<'_>| {
                replay.run_to(trace.end, self.job, Replay::play).and_then(|()| trace.plane.read(replay))
            };
            let with = overwritten.iter().map(|trace| read_at_end(replay, trace)).collect::<Result<Vec<_>>>()?;
            replay.seek_to_run(self.event, self.job)?;
            replay.give_up_exactness();
            replay.run_to(self.event + 1, self.job, |_, _| Ok(()))?;
            for (trace, with) in overwritten.into_iter().zip(with) {
                let differs = trace.plane.differences([&with, &read_at_end(replay, trace)?], pixels);
                trace.shown.iter_mut().zip(differs).for_each(|(is_shown, differs)| *is_shown &= differs);
            }
        }
        let counts = [count(&traces, |trace| &trace.changed), count(&traces, |trace| &trace.shown)];
        let finding = self.explain_traces(&traces, counts);
        let counted = if finding.reason == DrawFate::NotStored { 1 } else { 2 };
        Ok((finding, counts[..counted].into()))
    }

    fn explain_no_change(&self) -> Finding {
        let (fixed, colors) = (self.cursor.fixed(), self.colors());
        let blends = colors.iter().any(|&index| fixed.at(Setting::BlendEnable, index as usize).bool());
        if blends || !colors.is_empty() && fixed.get(Setting::LogicOpEnable).bool() {
            let text = "Blending leaves the colour of every pixel as it was.".into();
            return self.with_setter(
                self.with_blending(DrawFate::Blend, text),
                Setting::BlendEnable,
                "vkCmdSetColorBlend",
            );
        }
        self.with_blending(DrawFate::Unchanged, "It leaves every pixel with the value that was already there.".into())
    }

    /// Each ends where its plane is next read, where its pass drops it, or with the frame.
    fn find_ends(&self, traces: &mut [Trace<'_>]) {
        let (capture, mut cursor) = (self.capture, self.capture.cursor());
        let last = capture.frame_of(self.event).events.end;
        traces.iter_mut().for_each(|trace| trace.end = last);
        let mut open: Vec<_> = traces.iter_mut().collect();
        for event in self.event + 1..last {
            let kind = capture.events[event].kind;
            if open.is_empty() || matches!(kind, EventKind::State | EventKind::Label | EventKind::Gl) {
                continue;
            }
            let accesses = cursor.seek(event).accesses();
            let ends_pass = kind == EventKind::EndPass && capture.events[event].pass == capture.events[self.event].pass;
            open.retain_mut(|trace| {
                let image = &trace.plane.image;
                let touches = |access: &&Access| {
                    let at = image.subresource;
                    let has_plane = |it: &Subresources| it.mips.contains(&at.mip) && it.layers.contains(&at.layer);
                    access.resource == image.image.id && access.subresources.as_ref().is_none_or(has_plane)
                };
                trace.read = reading(accesses.iter().filter(touches));
                let has_ended = trace.read.is_some() || ends_pass && trace.plane.is_dropped;
                if has_ended {
                    trace.end = event;
                } else {
                    trace.is_written |=
                        accesses.iter().filter(touches).any(|it| it.writes) || cursor.may_store_unseen();
                }
                !has_ended
            });
        }
    }

    fn explain_traces(&self, traces: &[Trace<'_>], [changed, shown]: [u64; 2]) -> Finding {
        let is_kept = |trace: &&Trace<'_>| trace.read.is_some() || !trace.plane.is_dropped;
        let showing = || traces.iter().filter(|trace| trace.shown.contains(&true));
        let Some(trace) = showing().find(is_kept).or(showing().next()) else {
            let (trace, pixels) = (&traces[0], counted(changed, "pixel"));
            let text = format!("It changes {pixels} of {}, but all are written again later.", trace.plane.image.image);
            let pixel = Some(self.place(trace.plane, self.middle_of(&trace.changed), trace.end - 1));
            return Finding { pixel, ..self.finding(DrawFate::DrawnOver, text, &[]) };
        };
        let (image, pixels) = (&trace.plane.image.image, counted(shown, "pixel"));
        let is_presented = trace.read.is_some() && self.capture.events[trace.end].kind == EventKind::Present;
        let (reason, ending, role) = match trace.read {
            Some(_) if is_presented => (DrawFate::Visible, " when that is presented.".into(), "presents the image"),
            Some(read) => {
                let (verb, role) = match read {
                    Read::Surely => ("reads that", "reads it next"),
                    Read::Perhaps => ("may read that from an array of descriptors", "may read it next"),
                };
                (DrawFate::Visible, format!(" when event {} {verb}.", self.number(trace.end)), role)
            }
            None if trace.plane.is_dropped => {
                (DrawFate::NotStored, ", but the pass's store op is DONT_CARE.".into(), "drops the image")
            }
            None => (DrawFate::Visible, " at the frame's end. Nothing reads or presents it before then.".into(), ""),
        };
        let mut finding = self.finding(reason, format!("It shows in {pixels} of {image}{ending}"), &[]);
        finding.events.extend((!role.is_empty()).then(|| self.related(trace.end, role)));
        finding.pixel = Some(self.place(trace.plane, self.middle_of(&trace.shown), self.event));
        finding
    }

    /// The middle of the longest run in the middle row. Some pixel is marked.
    fn middle_of(&self, marked: &[bool]) -> [u32; 2] {
        let (area, width) = (self.planes.area, self.planes.area.extent[0] as usize);
        let rows: Vec<_> = marked.chunks(width).enumerate().filter(|(_, row)| row.contains(&true)).collect();
        let (y, row) = rows[rows.len() / 2];
        let (mut start, mut longest) = (0, (0, 0));
        for run in row.chunk_by(|a, b| a == b) {
            longest = longest.max(if run[0] { (run.len(), start + run.len() / 2) } else { (0, 0) });
            start += run.len();
        }
        [area.offset[0] + longest.1 as u32, area.offset[1] + y as u32]
    }
}

/// What one event's accesses to a plane come to. A bindless program has its targets in the array that every draw
/// indexes, but a draw does not sample what it is drawing to.
fn reading<'a>(accesses: impl Iterator<Item = &'a Access> + Clone) -> Option<Read> {
    let is_attachment = |it: &Access| matches!(it.role, Role::Color(_) | Role::DepthStencil);
    let is_drawn_to = accesses.clone().any(is_attachment);
    let reads =
        accesses.filter(|it| !it.writes && !is_attachment(it) && !matches!(it.role, Role::Load | Role::Barrier));
    let surest = reads.map(|it| if it.is_one_of_several { Read::Perhaps } else { Read::Surely }).max();
    surest.filter(|read| *read == Read::Surely || !is_drawn_to)
}

/// A pixel counts once in each layer, whichever samples and attachments have it.
fn count<'t>(traces: &'t [Trace<'_>], marks: impl Fn(&'t Trace<'_>) -> &'t [bool]) -> u64 {
    let mut layers = BTreeMap::<u32, Vec<bool>>::new();
    for trace in traces {
        let marked = marks(trace);
        let layer = layers.entry(trace.plane.layer).or_insert_with(|| vec![false; marked.len()]);
        layer.iter_mut().zip(marked).for_each(|(any, is_marked)| *any |= is_marked);
    }
    layers.values().flatten().filter(|is_marked| **is_marked).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_in_a_bindless_array_is_not_read_by_a_draw_to_it() {
        let access = |role, writes, is_one_of_several| Access {
            resource: 1,
            view: 2,
            subresources: None,
            role,
            writes,
            is_one_of_several,
        };
        let (target, sampled) =
            (|| access(Role::Color(0), true, false), |in_array| access(Role::Sampled, false, in_array));
        assert_eq!(reading([target(), sampled(true)].iter()), None);
        assert_eq!(reading([sampled(true)].iter()), Some(Read::Perhaps));
        assert_eq!(reading([target(), sampled(true), sampled(false)].iter()), Some(Read::Surely));
    }
}
