//! Takes from one pixel's history the values that were compared there, and the event that is to blame.

use super::inquiry::Inquiry;
use super::planes::Plane;
use crate::error::Result;
use crate::open::Open;
use framelight_model::EventKind;
use framelight_model::bound::Setting;
use framelight_protocol::{
    At, Color, DrawFate, DrawPixel, Field, History, HistoryEntry, ImageRef, Outcome, PixelValue, Request, Value,
    VisibilityFinding as Finding,
};

/// How many layers and samples are searched for the one that has the draw.
const MOST_PLANES: usize = 8;
/// How many of the events that draw over it are listed.
const MOST_EVENTS: usize = 8;

impl Inquiry<'_> {
    pub fn blame(&self, open: &mut Open, finding: &mut Finding) -> Result<()> {
        use DrawFate::*;
        let Some(place) = finding.pixel.clone() else { return Ok(()) };
        let is_test = match finding.reason {
            DrawnOver => return self.history(open, &place.image, &place).map(|it| self.blame_later(&it, finding)),
            DepthBounds | Stencil | Depth => true,
            Blend | Unchanged => false,
            _ => return Ok(()),
        };
        // The depth image's history also has the passes that wrote no colour.
        let first = self.planes.list.iter().find(|plane| !is_test || !plane.is_color()).map(|plane| &plane.image);
        let is_alike = |plane: &&Plane| {
            first.is_some_and(|it| {
                (&it.image, it.subresource.aspect) == (&plane.image.image, plane.image.subresource.aspect)
            })
        };
        for plane in self.planes.list.iter().filter(is_alike).take(MOST_PLANES) {
            let history = self.history(open, &plane.image, &place)?;
            let Some(own) = history.entries.iter().position(|entry| entry.event == place.event) else { continue };
            let sample = plane.image.subresource.sample;
            let shown =
                self.planes.list.iter().find(|it| it.layer == plane.layer && it.image.subresource.sample == sample);
            finding.pixel = shown.map(|plane| self.place(plane, place.pixel, self.event));
            match is_test {
                true => self.blame_earlier(&history, own, finding),
                false => add_colors(&history, &history.entries[own], finding),
            }
            break;
        }
        Ok(())
    }

    fn history(&self, open: &mut Open, image: &ImageRef, place: &DrawPixel) -> Result<History> {
        let (at, [x, y]) = (At::event(self.capture.frame_of(self.event).number, place.event), place.pixel);
        let request = Request::History { image: image.image.id, at, subresource: image.subresource, x, y };
        open.answer(&request, self.job)?.try_into()
    }

    fn index_of(&self, entry: &HistoryEntry) -> usize {
        self.capture.frame_of(self.event).events.start + entry.event as usize
    }

    fn blame_earlier(&self, history: &History, own: usize, finding: &mut Finding) {
        let (entry, is_stencil) = (&history.entries[own], finding.reason == DrawFate::Stencil);
        let stored = |it: &PixelValue| match is_stencil {
            true => it.stencil.map(|stencil| Value::from(u32::from(stencil))),
            false => it.depth.map(Value::from),
        };
        let Some(value) = stored(&entry.before) else { return };
        let noun = if is_stencil { "stencil" } else { "depth" };
        let rejected = entry.fragments.iter().find(|it| it.outcome == Outcome::Depth);
        let depth = rejected.and_then(|it| it.output.depth).filter(|_| finding.reason == DrawFate::Depth);
        let compared = depth.map(|depth| Field::new("fragment_depth", depth));
        finding.values.splice(0..0, compared.into_iter().chain([Field::new(format!("stored_{noun}"), value.clone())]));

        let earlier = &history.entries[..own];
        let has_changed = |it: &&HistoryEntry| stored(&it.before) != stored(&it.after);
        // A clear to the value that was there is still what put it there.
        let writer = earlier.iter().rfind(|it| it.kind != EventKind::Draw || has_changed(it));
        let origin = match writer {
            Some(writer) => {
                finding.events.insert(0, self.related(self.index_of(writer), format!("wrote the {noun}")));
                let verb =
                    if matches!(writer.kind, EventKind::BeginPass | EventKind::Clear) { "cleared to" } else { "wrote" };
                format!("which {} {verb}", name_of(writer))
            }
            None => "from before this frame".into(),
        };
        let own = depth.map_or(String::new(), |depth| format!("its depth is {depth:?} and "));
        finding.text += &format!(" At {},{} {own}the stored {noun} is {value}, {origin}.", history.x, history.y);
    }

    fn blame_later(&self, history: &History, finding: &mut Finding) {
        let own = self.number(self.event);
        let later = history.entries.iter().filter(|entry| entry.event > own && entry.outcome == Outcome::Passed);
        let (later, mut cursor) = (later.collect::<Vec<_>>(), self.capture.cursor());
        let color = self.planes.list.iter().find(|plane| plane.image.image == history.image).and_then(|it| it.color);
        let mut replaces = |entry: &HistoryEntry| {
            let blends =
                cursor.seek(self.index_of(entry)).fixed().at(Setting::BlendEnable, color.unwrap_or(0) as usize);
            entry.kind != EventKind::Draw || !blends.bool()
        };
        let has_changed = |entry: &&HistoryEntry| match color {
            Some(_) => entry.before.color != entry.after.color,
            None => entry.before != entry.after,
        };
        let changers = || later.iter().copied().filter(has_changed);
        let culprit = changers().find(|entry| replaces(entry)).or(changers().next()).or(later.first().copied());
        let Some(culprit) = culprit else { return };
        finding.text += &format!(" At {},{} that is done by {}.", history.x, history.y, name_of(culprit));
        finding.events.push(self.related(self.index_of(culprit), "covers it"));
        let others = changers().filter(|entry| entry.event != culprit.event).take(MOST_EVENTS);
        finding.events.extend(others.map(|entry| self.related(self.index_of(entry), "also writes the pixel")));
        let entry = history.entries.iter().find(|entry| entry.event == own);
        let colors = [("its_color", entry.and_then(|it| it.after.color)), ("covered_with", culprit.after.color)];
        finding.values.extend(color_fields(colors));
    }
}

fn name_of(entry: &HistoryEntry) -> String {
    format!("event {} ({})", entry.event, entry.labels.last().unwrap_or(&entry.call))
}

fn color_fields(colors: [(&str, Option<Color>); 2]) -> impl Iterator<Item = Field> {
    colors.into_iter().filter_map(|(name, color)| Some(Field::new(name, color?.to_f32().map(Value::from).to_vec())))
}

fn add_colors(history: &History, entry: &HistoryEntry, finding: &mut Finding) {
    let place = format!("{},{}", history.x, history.y);
    // With early fragment tests, a sample is counted before the shader can discard it.
    if entry.outcome == Outcome::Discard {
        finding.reason = DrawFate::Discard;
        finding.text = format!("It changes no pixel, and at {place} the fragment shader discards after early tests.");
        return;
    }
    let output = entry.fragments.iter().rfind(|it| it.outcome == Outcome::Passed).and_then(|it| it.output.color);
    if let Some(output) = output {
        let alpha = if output.to_f32()[3] == 0.0 { ": its alpha is zero" } else { "" };
        finding.text += &format!(" At {place} the shader puts out {:?}{alpha}.", output.to_f32());
    }
    finding.values.splice(0..0, color_fields([("shader_output", output), ("stored_color", entry.before.color)]));
}
