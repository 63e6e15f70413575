//! What differs between two draws or two dispatches: their inspections, and the geometry and images that they read.

mod tree;

use super::inputs::{Read, Slot};
use super::settings::KnownSettings;
use super::steps::Walker;
use crate::{BufferSource, Capture, EventKind};
use framelight_protocol::{
    At, DrawComparison, DrawDifference, DrawTopic, Error, Field, ImageRef, Inspection, NamedEvent, Value,
};
use framelight_state::effects::Work;
use std::collections::BTreeMap;
use std::rc::Rc;
use tree::Differences;

/// How many bytes of vertices or indices are shown from where they first differ.
const SHOWN_BYTES: usize = 16;

/// The bytes that a draw takes from each of its index and vertex buffers, by the name of the difference.
type Geometry = BTreeMap<String, Rc<[u8]>>;

impl Capture {
    pub fn named_event(&self, event: usize) -> NamedEvent {
        let kind = self.events[event].kind;
        let does_work = kind.is_action() || kind == EventKind::BeginPass;
        NamedEvent {
            at: self.event_ref(event),
            call: if does_work { self.authors_call(event) } else { self.call_name(event) }.into(),
            labels: self.labels(event).to_vec(),
        }
    }

    pub fn compare_draws(&self, at: [At; 2], buffers: &mut dyn BufferSource) -> Result<DrawComparison, Error> {
        let events = [self.resolve(at[0])?, self.resolve(at[1])?];
        self.expect_comparable(events)?;
        let [own_at, other_at] = events.map(|event| self.event_ref(event)).map(|at| At::event(at.frame, at.event));
        let inspections = [self.inspect(own_at, buffers)?, self.inspect(other_at, buffers)?];
        let mut found = Differences::default();
        let [own, other] = inspections.each_ref().map(sections);
        found.compare(&mut Vec::new(), [Some(&own), Some(&other)]);

        let mut notes = Vec::new();
        match self.geometry(events[0], buffers).and_then(|own| Ok([own, self.geometry(events[1], buffers)?])) {
            Ok(geometry) => compare_geometry(&geometry, &mut found),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => notes.push(format!("the vertices and indices were not compared: {error}")),
        }
        notes.extend(self.rewritten_inputs(events, &inspections));
        notes.extend(found.cut.iter().map(|name| format!("only the first values of {name} were compared")));
        found.list.sort_by_key(|difference| difference.topic);
        let draws = events.map(|event| self.named_event(event));
        Ok(DrawComparison { draws, differences: found.list, equal: found.equal, notes })
    }

    fn expect_comparable(&self, events: [usize; 2]) -> Result<(), Error> {
        let described = |event| format!("event {} is a {}", self.event_ref(event).event, self.call_name(event));
        let kinds = events.map(|event| self.events[event].kind);
        match kinds.iter().position(|kind| !matches!(kind, EventKind::Draw | EventKind::Dispatch)) {
            Some(side) => Err(format!("{}; choose a draw or a dispatch", described(events[side]))),
            None if kinds[0] != kinds[1] => Err(format!(
                "{} and {}; choose two draws or two dispatches",
                described(events[0]),
                described(events[1])
            )),
            None => Ok(()),
        }
        .map_err(Error::OutOfRange)
    }

    fn geometry(&self, event: usize, buffers: &mut dyn BufferSource) -> Result<Geometry, Error> {
        let mut cursor = self.cursor();
        let (Some(Work::Draw), Some(call)) = (cursor.seek(event).work(), self.event_call(event)) else {
            return Ok(Geometry::new());
        };
        let (mut walker, settings) =
            (Walker::new(self, Some(buffers)), KnownSettings::default().at(&cursor, Work::Draw));
        let inputs = walker.geometry(&cursor, call, &settings);
        let named = inputs.iter().filter_map(|input| match (input.slot, &input.elements[..]) {
            (Slot::Vertices(number), [(_, Read::Bytes { bytes, .. })]) => {
                Some((format!("vertex_buffer_{number}.contents"), bytes.clone()))
            }
            (Slot::Indices, [(_, Read::Bytes { bytes, .. })]) => Some(("index_buffer.contents".into(), bytes.clone())),
            _ => None,
        });
        walker.memory.failure.take().map_or_else(|| Ok(named.collect()), Err)
    }

    /// The same texture need not hold the same texels at both.
    fn rewritten_inputs(&self, events: [usize; 2], inspections: &[Inspection; 2]) -> Vec<String> {
        let is_shared = |own: &&ImageRef| inspections[1].inputs.iter().any(|other| other.image.id == own.image.id);
        let mut shared: Vec<_> = inspections[0].inputs.iter().filter(is_shared).map(|input| &input.image).collect();
        let (mut cursor, mut notes) = (self.cursor(), Vec::new());
        for event in events[0].min(events[1])..events[0].max(events[1]) {
            let accesses = match self.events[event].kind {
                _ if shared.is_empty() => break,
                EventKind::State | EventKind::Label | EventKind::Gl => continue,
                EventKind::Dispatch => cursor.seek(event).accesses(),
                _ => cursor.seek(event).direct_accesses(),
            };
            let is_written = |id| accesses.iter().any(|access| access.writes && access.resource == id);
            for image in shared.extract_if(.., |image| is_written(image.id)) {
                let at = self.event_ref(event);
                notes.push(format!(
                    "both read {image}, but event {} of frame {} writes it between them",
                    at.event, at.frame
                ));
            }
        }
        notes
    }
}

fn sections(inspection: &Inspection) -> Value {
    let call = Field::new("call", Value::Enum(inspection.call.clone()));
    let arguments = Value::structure("", [call].into_iter().chain(inspection.arguments.iter().cloned()).collect());
    let gl = inspection.gl.iter().flat_map(|gl| &gl.state).filter(|section| section.name == "uniforms");
    Value::structure("", gl.chain(&inspection.state).cloned().chain([Field::new("arguments", arguments)]).collect())
}

fn compare_geometry([own, other]: &[Geometry; 2], found: &mut Differences) {
    for (name, both) in own.iter().filter_map(|(name, bytes)| Some((name, [bytes, other.get(name)?]))) {
        if both[0] == both[1] {
            found.equal += 1;
            continue;
        }
        let start = both[0].iter().zip(both[1].iter()).take_while(|(a, b)| a == b).count() / 4 * 4;
        let in_words = |bytes: &Rc<[u8]>| {
            let hex: String = bytes[start..].iter().take(SHOWN_BYTES).map(|byte| format!(" {byte:02x}")).collect();
            let from = if hex.is_empty() { hex } else { format!("; from byte {start}:{hex}") };
            Some(Value::Text(format!("{} bytes{from}", bytes.len())))
        };
        let flag = |bytes: &Rc<[u8]>| (!bytes.is_empty() && bytes.iter().all(|it| *it == 0)).then(|| "all zero".into());
        let (values, flags) = (both.map(in_words), both.map(flag));
        found.list.push(DrawDifference { topic: DrawTopic::VertexInput, name: name.clone(), values, flags });
    }
}
