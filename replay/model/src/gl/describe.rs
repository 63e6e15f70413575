//! A GL call as the protocol has it.

use super::{GlLog, Place};
use crate::{Capture, EventKind};
use framelight_protocol::{At, Error, Field, GlCall, Value};
use framelight_state::gl::{self, Call, Fields, Kind, Scalar};

/// How much of an argument a call's line shows.
const MAX_ITEMS: usize = 4;
const MAX_CHARACTERS: usize = 48;
/// How far on to look for the call that made a draw which was put off.
const MAX_DELAY: usize = 4096;

impl Capture {
    /// The GL call that an event is, or that caused it.
    pub fn describe_gl(&self, event: usize) -> Option<GlCall> {
        let (log, position) = (self.gl.as_ref()?, self.events[event].gl? as usize);
        let (call, place) = (&log.saved.calls[position], log.places[position]);
        let frame = &self.frame_of(event).events;
        let number = |index: Option<usize>| Some((index.filter(|it| frame.contains(it))? - frame.start) as u32);
        Some(GlCall {
            name: call.name.clone(),
            kind: match call.kind {
                Kind::Draw | Kind::Compiled => EventKind::Draw,
                Kind::Dispatch => EventKind::Dispatch,
                Kind::Clear => EventKind::Clear,
                Kind::Copy => EventKind::Copy,
                Kind::Swap => EventKind::Present,
                Kind::PushGroup | Kind::PopGroup => EventKind::Label,
                Kind::Other => EventKind::State,
            },
            arguments: fields(&call.arguments),
            result: (call.result != gl::Value::Null).then(|| value(&call.result)),
            text: in_a_line(call),
            error: call.error.clone(),
            reason: self.why_no_work(log, position, place),
            event: number(place.event),
            work: number(place.work),
        })
    }

    /// Refuses a question about a GL draw or dispatch that came to nothing, with the reason.
    pub fn expect_gl_work(&self, at: At) -> Result<(), Error> {
        let event = self.resolve(at)?;
        match self.describe_gl(event).filter(|_| self.events[event].kind == EventKind::Gl) {
            Some(GlCall { name, reason: Some(reason), .. }) => {
                let number = self.event_ref(event).event;
                Err(Error::OutOfRange(format!("event {number} is a {name} that gave the GPU no work: {reason}")))
            }
            _ => Ok(()),
        }
    }

    fn why_no_work(&self, log: &GlLog, position: usize, place: Place) -> Option<String> {
        let call = &log.saved.calls[position];
        if place.is_merged {
            return Some("Zink merged it with another clear".into());
        }
        if place.work.is_some() || !matches!(call.kind, Kind::Draw | Kind::Compiled | Kind::Dispatch | Kind::Clear) {
            return None;
        }
        if let Some(error) = &call.error {
            return Some(format!("{error}: {}", meaning_of(error)));
        }
        let is_zero = |value: &gl::Value| matches!(value, gl::Value::Int(0) | gl::Value::Uint(0));
        let is_count = |name: &str| name.ends_with("count") || name.starts_with("num_groups") || name == "n";
        let state = call.state.map(|state| &log.saved.states[state as usize]);
        let profile = call.context.map(|context| log.saved.contexts[context as usize].profile);
        let reason = if call.kind == Kind::Compiled {
            "it was only compiled into a display list"
        } else if let Some((name, _)) = call.arguments.iter().find(|(name, value)| is_count(name) && is_zero(value)) {
            return Some(format!("its {name} is 0"));
        } else if profile.is_none() {
            "no context was current"
        } else if call.kind == Kind::Clear {
            "Zink found nothing to clear, or dropped it as a later call replaces the result"
        } else if call.kind == Kind::Draw
            && let Some(later) = self.later_maker(log, position, place)
        {
            return Some(format!("Mesa put it off, and drew it during the next {later}"));
        } else if state.is_some_and(|it| it.programs.is_empty()) && profile != Some(gl::Profile::Compatibility) {
            "no program is in use"
        } else if call.name.starts_with("glCallList") {
            "the display list draws nothing"
        } else {
            "the driver found nothing to draw, as with too few vertices for a primitive or an empty scissor"
        };
        Some(reason.into())
    }

    /// Immediate mode gathers vertices until some state changes, so they may be drawn by a call that is no draw.
    fn later_maker<'a>(&self, log: &'a GlLog, position: usize, place: Place) -> Option<&'a str> {
        let is_gathered =
            ["glEnd", "glRect", "glBitmap"].iter().any(|it| log.saved.calls[position].name.starts_with(it));
        let mut later = self.events[place.event.filter(|_| is_gathered)?..].iter().take(MAX_DELAY);
        let maker = &log.saved.calls[later.find(|event| event.kind == EventKind::Draw)?.gl? as usize];
        (maker.kind != Kind::Draw).then_some(&maker.name)
    }
}

fn meaning_of(error: &str) -> &'static str {
    match error {
        "GL_INVALID_ENUM" => "an argument is not an enum that it takes",
        "GL_INVALID_VALUE" => "a number is out of range",
        "GL_INVALID_OPERATION" => {
            "the current state does not allow it; check the program, the vertex array and the buffers"
        }
        "GL_INVALID_FRAMEBUFFER_OPERATION" => "the framebuffer is not complete",
        _ => "GL refused it",
    }
}

pub(super) fn fields(fields: &Fields) -> Vec<Field> {
    crate::answer::with_unique_names(fields.iter().map(|(name, given)| Field::new(name, value(given))).collect())
}

fn value(given: &gl::Value) -> Value {
    match given {
        gl::Value::Null => Value::Null,
        gl::Value::Bool(truth) => Value::Bool(*truth),
        gl::Value::Int(number) => Value::Int(*number),
        gl::Value::Uint(number) => Value::Uint(*number),
        // What fits is an offset into a buffer.
        gl::Value::Pointer(offset) if *offset <= u64::from(u32::MAX) => Value::Uint(*offset),
        gl::Value::Pointer(address) => Value::Text(format!("{address:#x}")),
        gl::Value::Float(number) => Value::Float(*number),
        gl::Value::Double(number) => Value::Double(*number),
        gl::Value::Enum(name) => Value::Enum(name.clone()),
        gl::Value::Flags(names) => Value::Flags(names.clone()),
        gl::Value::Text(text) => Value::Text(text.clone()),
        gl::Value::Object(object) => object.name.into(),
        gl::Value::Array(items) => Value::Array(items.iter().map(scalar).collect()),
    }
}

pub(super) fn scalar(given: &Scalar) -> Value {
    match given {
        Scalar::Int(number) => Value::Int(*number),
        Scalar::Uint(number) => Value::Uint(*number),
        Scalar::Float(number) => Value::Float(*number),
        Scalar::Double(number) => Value::Double(*number),
        Scalar::Enum(name) => Value::Enum(name.clone()),
        Scalar::Text(text) => Value::Text(text.clone()),
    }
}

/// The arguments as in the program's source, with an object's label after its number.
pub(crate) fn in_a_line(call: &Call) -> String {
    let quoted = |text: &str| {
        let start: String = text.chars().take(MAX_CHARACTERS).collect();
        format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
    };
    let word = |given: &gl::Value| match given {
        gl::Value::Text(text) => quoted(text),
        gl::Value::Object(gl::Object { name, label: Some(label), .. }) => format!("{name} {}", quoted(label)),
        gl::Value::Array(items) => {
            let shown = items.iter().take(MAX_ITEMS).map(|item| match item {
                Scalar::Text(text) => quoted(text),
                other => scalar(other).to_string(),
            });
            let rest = (items.len() > MAX_ITEMS).then(|| "…".to_owned());
            format!("[{}]", shown.chain(rest).collect::<Vec<_>>().join(", "))
        }
        other => value(other).to_string(),
    };
    let line = call.arguments.iter().map(|(_, given)| word(given)).collect::<Vec<_>>().join(", ");
    if call.result == gl::Value::Null { line } else { format!("{line} → {}", word(&call.result)) }
}
