//! The images that two frames read, write and show.

use super::comparison::{Comparison, NEW, OLD};
use super::probes::{Probe, Probes, Purpose};
use super::report::{Report, Weight};
use super::sketch::Sketch;
use super::{Replayed, oddness, pixels};
use framelight_protocol::{At, Change, Error, ImagePair, Job, Novelty, Oddness, Subresource, Texels, Topic};
use framelight_schema::Handle;

/// What is known of a probe's first part that differs.
struct Finding {
    part: [u32; 3],
    differences: framelight_protocol::PixelDifferences,
    /// For each frame.
    looks: Vec<Option<(u64, Option<Sketch>)>>,
}

struct Reader<'r, 'a, 'c> {
    comparison: &'c Comparison<'a>,
    replays: [Option<&'r mut dyn Replayed>; 2],
    /// A replay that has failed is not tried again.
    is_broken: [bool; 2],
}

impl Reader<'_, '_, '_> {
    fn read(
        &mut self,
        frame: usize,
        probe: &Probe,
        part: [u32; 3],
        report: &mut Report,
    ) -> Result<Option<Texels>, Error> {
        let Some(place) = &probe.places[frame] else { return Ok(None) };
        let (image, file) = (place.part(part), usize::from(self.comparison.is_of_two_files && frame == OLD));
        let saved = self.comparison.frames[frame].capture.saved_picture(image.image.id, place.event);
        let result = match (saved, &mut self.replays[file]) {
            (Some(saved), _) => saved,
            (None, Some(replay)) if !self.is_broken[file] => {
                replay.image(image.image.id, place.event, image.subresource)
            }
            _ => return Ok(None),
        };
        match result {
            Ok(texels) => Ok(Some(texels)),
            // The other image has fewer mips or layers, which its view says.
            Err(Error::OutOfRange(_)) => Ok(None),
            Err(error) => {
                self.is_broken[file] |= !matches!(error, Error::Unsupported(_));
                report.fail("Some images", error).map(|()| None)
            }
        }
    }

    /// The probes that a frame has, in the order in which a replay comes to them.
    fn in_order(probes: &[Probe], frame: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..probes.len()).collect();
        order.sort_by_key(|index| probes[*index].places[frame].as_ref().map(|place| place.event));
        order
    }
}

fn look(texels: &Texels, probe: &Probe) -> (u64, Option<Sketch>) {
    let is_drawn = matches!(probe.purpose, Purpose::Rendered | Purpose::Picture);
    (pixels::content_digest(&texels.bytes), is_drawn.then(|| Sketch::of(texels, false)))
}

impl Comparison<'_> {
    /// Reports the images that differ, and gives the frames' pictures.
    pub(super) fn images(
        &self,
        mut probes: Probes,
        replays: [Option<&mut dyn Replayed>; 2],
        report: &mut Report,
        job: &dyn Job,
    ) -> Result<Vec<ImagePair>, Error> {
        probes.add_pictures(self);
        let left_out = probes.limit();
        if !left_out.is_empty() {
            report.note(format!("The frames have too many images to read all: {} were not compared.", left_out.len()));
        }
        left_out
            .iter()
            .filter(|it| it.purpose == Purpose::Rebound)
            .for_each(|it| report.push(self.rebinding(it), Weight::Cause));
        let mut probes = probes.list;
        probes.sort_by_key(|probe| (probe.event, probe.purpose == Purpose::Picture));
        let mut reader = Reader { comparison: self, replays, is_broken: [false; 2] };
        let mut findings = self.find_differences(&probes, &mut reader, report, job)?;

        // The neighbours are read only for what differs, and has no cause among its own events.
        let is_open = |probe: &Probe| probe.purpose != Purpose::Rebound && self.inherited(probe, report).is_none();
        let open: Vec<_> = probes.iter().map(is_open).collect();
        for frame in OLD + 1..self.frames.len() {
            for index in Reader::in_order(&probes, frame).into_iter().filter(|index| open[*index]) {
                let Some(finding) = findings[index].as_mut().filter(|it| it.differences.differing > 0) else {
                    continue;
                };
                job.check_cancelled()?;
                finding.looks[frame] =
                    reader.read(frame, &probes[index], finding.part, report)?.map(|it| look(&it, &probes[index]));
            }
        }
        let mut pictures = Vec::new();
        for (probe, finding) in probes.iter().zip(findings) {
            let Some((pair, finding)) = finding.and_then(|it| Some((self.pair(probe, &it)?, it))) else { continue };
            pictures.extend((probe.purpose == Purpose::Picture).then(|| pair.clone()));
            if finding.differences.differing > 0 {
                let change = self.image_change(probe, &finding, &pair, report);
                report.push(Change { images: Some(pair.into()), ..change }, Weight::Cause);
            }
        }
        Ok(pictures)
    }

    fn find_differences(
        &self,
        probes: &[Probe],
        reader: &mut Reader<'_, '_, '_>,
        report: &mut Report,
        job: &dyn Job,
    ) -> Result<Vec<Option<Finding>>, Error> {
        let is_old_first = self.frames[OLD].frame.events.start <= self.frames[NEW].frame.events.start;
        let (first, second) = if is_old_first { (OLD, NEW) } else { (NEW, OLD) };
        let mut held: Vec<Vec<Option<Texels>>> = probes.iter().map(|_| Vec::new()).collect();
        for index in Reader::in_order(probes, first) {
            job.check_cancelled()?;
            for part in &probes[index].parts {
                held[index].push(reader.read(first, &probes[index], *part, report)?);
            }
        }
        let mut findings: Vec<Option<Finding>> = probes.iter().map(|_| None).collect();
        for index in Reader::in_order(probes, second) {
            job.check_cancelled()?;
            let probe = &probes[index];
            for (&part, earlier) in probe.parts.iter().zip(std::mem::take(&mut held[index])) {
                let Some((earlier, later)) = earlier.zip(reader.read(second, probe, part, report)?) else { continue };
                let (new, old) = if is_old_first { (later, earlier) } else { (earlier, later) };
                let finding = findings[index].insert(Finding {
                    part,
                    differences: pixels::compare(&new, &old),
                    looks: Vec::new(),
                });
                if finding.differences.differing > 0 {
                    finding.looks = vec![Some(look(&new, probe)), Some(look(&old, probe))];
                    finding.looks.resize_with(self.frames.len(), || None);
                    break;
                }
            }
        }
        Ok(findings)
    }

    /// The novelty of the causes that went into an image.
    fn inherited(&self, probe: &Probe, report: &Report) -> Option<Novelty> {
        let (capture, start) = (self.frames[NEW].capture, self.frames[NEW].frame.events.start);
        let first = match (probe.purpose, capture.events[probe.event].pass) {
            (Purpose::Picture, _) => start,
            (Purpose::Rendered, Some(pass)) => capture.passes[pass as usize].events.start,
            (Purpose::Rendered, None) => probe.event,
            _ => return None,
        };
        report.novelty_among(first.saturating_sub(start) as u32..=(probe.event - start) as u32)
    }

    fn novelty_by_looks(&self, finding: &Finding) -> Novelty {
        let plain = self.judge.of_kinds(&finding.looks.iter().map(|it| it.as_ref().map(|it| it.0)).collect::<Vec<_>>());
        let mut order: Vec<_> =
            (0..self.frames.len()).filter(|frame| !(self.is_of_two_files && *frame == OLD)).collect();
        order.sort_by_key(|frame| self.frames[*frame].frame.number);
        let numbers: Vec<_> = order.iter().map(|frame| self.frames[*frame].frame.number).collect();
        if plain != Novelty::Routine || numbers.windows(2).any(|pair| pair[0] + 1 != pair[1]) {
            return plain;
        }
        let sketches: Vec<_> = order.iter().map(|frame| finding.looks[*frame].as_ref()?.1.as_ref()).collect();
        let mut scores = order.iter().zip(oddness::scores(&sketches));
        let stands_out =
            scores.any(|(frame, score)| *frame <= OLD && score.is_some_and(|it| it.score >= Oddness::THRESHOLD));
        if stands_out { Novelty::Particular } else { plain }
    }

    fn pair(&self, probe: &Probe, finding: &Finding) -> Option<ImagePair> {
        let side = |frame: usize| {
            let place = probe.places[frame].as_ref()?;
            let at = self.frames[frame].capture.event_ref(place.event);
            Some((place.part(finding.part), At::event(at.frame, at.event)))
        };
        let (new, old) = (side(NEW)?, side(OLD)?);
        let is_window = probe.purpose == Purpose::Picture && probe.name.starts_with("Window");
        let mut name =
            if is_window { probe.name.clone() } else { self.frames[NEW].capture.name(Handle::Image, new.0.image.id) };
        let Subresource { mip, layer, slice, .. } = new.0.subresource;
        for (noun, number) in [("mip", mip), ("layer", layer), ("slice", slice)].into_iter().filter(|it| it.1 > 0) {
            name += &format!(", {noun} {number}");
        }
        Some(ImagePair { name, new, old, differences: finding.differences })
    }

    fn rebinding(&self, probe: &Probe) -> Change {
        let link = |frame: usize| Some(probe.places[frame].as_ref()?.image.image.clone());
        let step = &self.frames[NEW].steps[probe.event - self.frames[NEW].frame.events.start];
        let change = self.value_change(
            step,
            format!("descriptors.{}", probe.name),
            link(OLD).map(Into::into),
            link(NEW).map(Into::into),
        );
        Change { topic: Topic::State, novelty: probe.novelty, resource: link(NEW), ..change }
    }

    fn image_change(&self, probe: &Probe, finding: &Finding, pair: &ImagePair, report: &Report) -> Change {
        let (start, it) = (self.frames[NEW].frame.events.start, finding.differences);
        let (topic, role) = match probe.purpose {
            Purpose::Rebound => return self.rebinding(probe),
            Purpose::Picture => (Topic::Pixels, String::new()),
            Purpose::Read => (Topic::Images, format!(", read as {}", probe.name)),
            Purpose::Uploaded => (Topic::Images, ", as uploaded".into()),
            Purpose::Rendered => (Topic::Images, ", as written".into()),
        };
        let novelty = self.inherited(probe, report).unwrap_or_else(|| {
            let own = self.novelty_by_looks(finding);
            // A result never ranks above what may have caused it.
            let earlier =
                report.novelty_among(0..=(probe.event - start) as u32).filter(|_| probe.purpose == Purpose::Rendered);
            earlier.map_or(own, |earlier| earlier.max(own))
        });
        let [x, y, width, height] = it.region;
        let (new, old) = (&pair.new.0.description, &pair.old.0.description);
        let text = if (new.width, new.height) == (old.width, old.height) {
            let (name, differing, total) = (&pair.name, it.differing, it.total);
            // Depths differ by far less than colours.
            let by = if it.largest < 0.001 { format!("{:.1e}", it.largest) } else { format!("{:.3}", it.largest) };
            format!("{name}{role}: {differing} of {total} pixels differ, by up to {by}, in {width}×{height} at {x},{y}")
        } else {
            format!("{}{role}: {}×{} → {}×{}", pair.name, old.width, old.height, new.width, new.height)
        };
        let resource = Some(self.frames[NEW].capture.link(Handle::Image, pair.new.0.image.id));
        Change { topic, novelty, resource, ..self.change_at(NEW, probe.event, pair.name.clone(), text) }
    }
}
