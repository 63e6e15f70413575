//! From the layer's messages to findings: which events and which resource each is about.

use super::hazard::{Hazard, PROPERTIES, Side};
use super::log::{Entry, Log, MOST_OF_ONE_KIND, Origin, handles_of, leading_hex};
use ash::vk;
use framelight_model::{Access, Capture, Cursor, EventKind};
use framelight_protocol::{At, Culprit, Finding, Link, Severity, Validation};
use framelight_schema::{Handle, f};
use framelight_shader::spirv::SourceLanguage;
use framelight_state::Id;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

struct Reporter<'a> {
    capture: &'a Capture,
    log: &'a Log,
    first_acquires: &'a [(Id, usize)],
    /// By object, the event that created it.
    creations: FxHashMap<Id, usize>,
    /// By event, for those that a finding may be about.
    accesses: FxHashMap<usize, Vec<Access>>,
}

pub fn report(capture: &Capture, log: &Log, first_acquires: &[(Id, usize)]) -> Validation {
    let host_calls = (0..capture.events.len()).filter(|event| capture.events[*event].kind == EventKind::Host);
    let calls = host_calls.filter_map(|event| Some((event, capture.event_call(event)?)));
    let creations = calls.flat_map(|(event, call)| call.created().map(move |id| (id, event))).collect();
    let mut reporter = Reporter { capture, log, first_acquires, creations, accesses: FxHashMap::default() };
    reporter.look_up_accesses();
    let (unread, entries): (Vec<_>, Vec<_>) = log.entries.iter().partition(|it| is_too_new(&it.message.text));
    let mut findings: Vec<_> = entries.into_iter().map(|entry| reporter.finding(entry)).collect();
    // The layer reports a race once for each region or subresource, and again when the command buffer is submitted.
    let mut seen = BTreeSet::new();
    findings.retain(|it| {
        seen.insert((it.call.at, it.id.clone(), it.text.clone(), it.resource.as_ref().map(|link| link.id)))
    });
    let cut = log.counts.iter().filter(|(_, count)| **count > MOST_OF_ONE_KIND);
    let notes = cut.map(|(id, count)| format!("Of {count} messages of {id}, the first {MOST_OF_ONE_KIND} are listed."));
    let notes = notes.chain((!unread.is_empty()).then(|| {
        let count = unread.len();
        format!("This layer is older than the source language of {count} of the shaders, so it did not check those.")
    }));
    let version = log.listener.version;
    let layer =
        [vk::api_version_major, vk::api_version_minor, vk::api_version_patch].map(|part| part(version).to_string());
    Validation { layer: layer.join("."), findings, notes: notes.collect::<BTreeSet<_>>().into_iter().collect() }
}

/// Whether the layer gave up on a shader for stating a language that SPIR-V has gained since, such as WGSL or Slang.
fn is_too_new(message: &str) -> bool {
    let number = message
        .split_once("Invalid source language operand: ")
        .and_then(|(_, rest)| rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok());
    number.and_then(SourceLanguage::from_u32).is_some()
}

impl Reporter<'_> {
    /// In one sweep, as a cursor is slow to go back.
    fn look_up_accesses(&mut self) {
        let mut wanted = BTreeSet::new();
        for entry in &self.log.entries {
            let Origin::Event(event) = entry.origin else { continue };
            if entry.message.is_hazard() {
                let (later, earlier) =
                    self.events_of(entry, event, &Hazard::parse(&entry.message.id, &entry.message.text));
                wanted.extend(earlier.into_iter().chain([later]));
            } else {
                wanted.extend(self.submitted_events(entry, event));
            }
        }
        let mut cursor = self.capture.cursor();
        self.accesses =
            wanted.into_iter().map(|event| (event, accesses_at(self.capture, &mut cursor, event))).collect();
    }

    fn finding(&self, entry: &Entry) -> Finding {
        let capture = self.capture;
        let message = self.with_ids(entry, prose_of(&entry.message.text));
        let named: Vec<_> =
            handles_of(&entry.message).filter_map(|handle| self.log.ids.get(&handle).copied()).collect();
        let resources: Vec<_> = named.iter().filter_map(|id| self.resource_behind(*id)).collect();
        let (call, subject) = match entry.origin {
            Origin::Creation(id) => {
                let name = capture.object(id).map_or("", |object| capture.call(object.creation).name()).into();
                (Culprit { at: self.creations.get(&id).map(|event| capture.event_ref(*event)), name }, Some(id))
            }
            Origin::EarlierUpdate => (Culprit { at: None, name: "vkUpdateDescriptorSets".into() }, None),
            Origin::Event(event) => {
                // Layouts are checked at the submit, against the first command that uses the image.
                let uses_it = |other: &usize| self.accesses_of(*other).any(|it| resources.contains(&it.resource));
                (self.culprit(self.submitted_events(entry, event).find(uses_it).unwrap_or(event)), None)
            }
        };
        let mut finding = Finding {
            severity: if entry.message.is_error { Severity::Error } else { Severity::Warning },
            id: entry.message.id.clone(),
            call,
            earlier: None,
            resource: subject.or(resources.first().copied()).or(named.first().copied()).and_then(|id| self.link(id)),
            text: message
                .split("The Vulkan spec states")
                .next()
                .unwrap_or_default()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
            message,
        };
        if let (Origin::Event(event), true) = (entry.origin, entry.message.is_hazard()) {
            self.explain_hazard(&mut finding, entry, event, &resources);
        }
        finding
    }

    fn explain_hazard(&self, finding: &mut Finding, entry: &Entry, event: usize, named: &[Id]) {
        let (capture, hazard) = (self.capture, Hazard::parse(&entry.message.id, &entry.message.text));
        let (later, earlier) = self.events_of(entry, event, &hazard);
        let is_shown = |id: Id| self.first_acquires.iter().find(|(image, _)| *image == id).map(|(_, event)| *event);
        let is_shared = |access: &&Access| match earlier {
            Some(earlier) => self.accesses_of(earlier).any(|other| other.resource == access.resource),
            None => is_shown(access.resource).is_some(),
        };
        let is_written = |id: Id| {
            [Some(later), earlier]
                .into_iter()
                .flatten()
                .flat_map(|it| self.accesses_of(it))
                .any(|it| it.resource == id && it.writes)
        };
        let shared = self.accesses_of(later).filter(is_shared).min_by_key(|it| !is_written(it.resource));
        let own = named.iter().find(|id| self.accesses_of(later).any(|it| it.resource == **id));
        let resource = own.copied().or(shared.map(|access| access.resource)).or(named.first().copied());

        finding.call = self.culprit(later);
        finding.resource = resource.and_then(|id| self.link(id));
        let what = finding.resource.as_ref().map_or("memory".into(), Link::to_string);
        let doing = format!("{} {} {what}", finding.call.name, hazard.later.verb());
        if let Some(acquire) = resource.and_then(is_shown).filter(|_| earlier.is_none()) {
            finding.earlier = Some(self.culprit(acquire));
            finding.text = format!(
                "{doing} while the display may still read it. The submit must wait for the acquire's semaphore, at a \
                 stage that is also a source stage of the image's first barrier or dependency."
            );
            return;
        }
        finding.earlier = earlier.map(|event| self.culprit(event));
        let rival = match earlier.map(|event| (self.culprit(event).name, capture.event_ref(event))) {
            Some((name, at)) if at.frame == capture.event_ref(later).frame => format!("{name} at event {}", at.event),
            Some((name, at)) => format!("{name} at event {} of frame {}", at.event, at.frame),
            None => format!("an earlier {}", hazard.earlier.command.unwrap_or("command")),
        };
        let place = match earlier.map(|earlier| (&capture.events[earlier], &capture.events[later])) {
            Some((a, b)) if a.entry != b.entry => {
                "a semaphore, a wait for a fence, or a barrier between the two submits"
            }
            Some((a, b)) if a.pass.is_some() && a.pass == b.pass => "a subpass dependency",
            _ => "a barrier between them",
        };
        finding.text = format!(
            "{doing} without waiting for {rival}, which {} it. {}",
            hazard.earlier.verb(),
            hazard.remedy(place)
        );
        let is_across_submits = earlier.is_some_and(|it| capture.events[it].entry != capture.events[later].entry);
        let is_partly_ordered = entry.message.text.contains("write_barriers: SYNC_");
        if !self.log.listener.is_recent() && hazard.later.is_transition && is_across_submits && is_partly_ordered {
            finding.severity = Severity::Warning;
            finding.text += " This version of the layer also says so of a transition that a semaphore does order.";
        }
        let is_certain = |event: usize| {
            let mut uses = self.accesses_of(event).filter(|it| Some(it.resource) == resource).peekable();
            uses.peek().is_none() || uses.any(|it| !it.is_one_of_several)
        };
        if !is_certain(later) || !earlier.is_none_or(is_certain) {
            finding.severity = Severity::Warning;
            finding.text += " It is one of an array of descriptors, so the shader may never touch it.";
        }
    }

    /// The later and the earlier access of a hazard that was reported at `event`.
    fn events_of(&self, entry: &Entry, event: usize, hazard: &Hazard) -> (usize, Option<usize>) {
        let holds_others = !self.submitted_events(entry, event).is_empty();
        let later = holds_others.then(|| self.locate(entry, &hazard.later, None)).flatten().unwrap_or(event);
        (later, self.locate(entry, &hazard.earlier, self.capture.events[event].run))
    }

    /// `current` is the run that is meant where the message names no command buffer.
    fn locate(&self, entry: &Entry, side: &Side, current: Option<u32>) -> Option<usize> {
        let does_it = |event: usize| {
            let name = self.capture.event_call(event).map_or("", |call| call.command().as_str());
            side.command.is_none_or(|command| command.starts_with(name))
        };
        if let Some(at) = side.event {
            // One label may cover all of a pass that holds only secondaries.
            let first = self.capture.resolve(At::event(at.frame, at.event)).ok()?;
            let end =
                self.capture.events[first].pass.map_or(first, |pass| self.capture.passes[pass as usize].events.end);
            return Some((first..end).find(|event| does_it(*event)).unwrap_or(first));
        }
        let run = match side.command_buffer {
            Some(handle) => entry.runs.iter().find(|(other, _)| *other == handle)?.1,
            None => current? as usize,
        };
        let number = side.number?;
        // Versions differ in which commands they count, so the nearest of the right name is taken. A secondary's
        // commands may be given under the name of the primary.
        let is_own_or_child = |other: &usize| *other == run || self.capture.runs[*other].parent == Some(run as u32);
        let events = &self.capture.runs[run].events;
        let runs =
            (run..self.capture.runs.len()).take_while(|other| self.capture.runs[*other].events.start < events.end);
        let numbered = runs.filter(is_own_or_child).filter_map(|run| self.log.numbered.get(&run));
        let candidates = numbered.flat_map(|events| (1usize..).zip(events)).filter(|(_, event)| does_it(**event));
        candidates.min_by_key(|(place, _)| place.abs_diff(number)).map(|(_, event)| *event)
    }

    /// If `event` submits or executes a command buffer that the message names, that one's events.
    fn submitted_events(&self, entry: &Entry, event: usize) -> Range<usize> {
        let runs = entry.runs.iter().map(|(_, run)| &self.capture.runs[*run].events);
        runs.filter(|events| events.start > event).min_by_key(|events| events.start).cloned().unwrap_or(0..0)
    }

    fn accesses_of(&self, event: usize) -> impl Iterator<Item = &Access> {
        self.accesses.get(&event).into_iter().flatten()
    }

    fn culprit(&self, event: usize) -> Culprit {
        let name = self.capture.event_call(event).map_or("", |call| call.name());
        Culprit { at: Some(self.capture.event_ref(event)), name: name.into() }
    }

    fn link(&self, id: Id) -> Option<Link> {
        self.capture.object(id).map(|object| self.capture.link(object.kind, id))
    }

    fn resource_behind(&self, id: Id) -> Option<Id> {
        let object = self.capture.object(id)?;
        match object.kind {
            Handle::Buffer | Handle::Image => Some(id),
            Handle::BufferView => Some(self.capture.create_info(object).get(f::buffer).handle()),
            Handle::ImageView => Some(self.capture.create_info(object).get(f::image).handle()),
            _ => None,
        }
    }

    /// The handles of the dry run mean nothing to the user.
    fn with_ids(&self, entry: &Entry, text: &str) -> String {
        let id_of = |handle: u64| {
            let run = entry.runs.iter().find(|(other, _)| *other == handle).map(|(_, run)| &self.capture.runs[*run]);
            let command_buffer = run.map(|run| self.capture.manifest.recordings[run.recording as usize].command_buffer);
            command_buffer.or(self.log.ids.get(&handle).copied())
        };
        let mut parts = text.split("0x");
        let mut result = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            result += &match leading_hex(part).and_then(|(handle, rest)| Some((id_of(handle)?, rest))) {
                Some((id, rest)) => format!("{id}{}", rest.strip_prefix("[]").unwrap_or(rest)),
                None => format!("0x{part}"),
            };
        }
        result.trim_end().into()
    }
}

/// Older layers begin with the severity, the id and the objects, and recent ones end in properties. A finding has those.
fn prose_of(text: &str) -> &str {
    let text = text.split_once(PROPERTIES).map_or(text, |(prose, _)| prose);
    text.split_once("| MessageID = ").and_then(|(_, rest)| rest.split_once("| ")).map_or(text, |(_, rest)| rest)
}

/// The edges of a subpass also move, load and store the attachments.
fn accesses_at(capture: &Capture, cursor: &mut Cursor, event: usize) -> Vec<Access> {
    let this = &capture.events[event];
    match this.pass.filter(|_| matches!(this.kind, EventKind::NextSubpass | EventKind::EndPass)) {
        Some(_) => capture.attachment_accesses(event),
        None if this.kind == EventKind::State => Vec::new(),
        None => cursor.seek(event).accesses(),
    }
}
