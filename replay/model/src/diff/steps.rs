//! A walk through a frame that notes what each event is given, reads and writes.

use super::facts::{Fact, digest, flatten, value_digest};
use super::inputs::Input;
use super::memory::Memory;
use super::settings::{KnownSettings, Settings};
use crate::{BufferSource, Capture, Cursor, EventKind, FrameEvents, Role};
use ash::vk;
use framelight_schema::Handle;
use framelight_state::effects::{Effect, Work, effects, has_effects, work};
use framelight_state::image::Subresources;
use framelight_state::saved::{Detail, Id};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

/// How many ways there are to know an event again.
pub(super) const LEVELS: usize = 6;
/// The key that has all but the values.
pub(super) const LOOK: usize = 2;

pub(super) struct Step<'a> {
    pub event: usize,
    pub kind: EventKind,
    /// From the most exact to its call alone. Only anchors have more than the last.
    pub keys: [u64; LEVELS],
    pub arguments: u64,
    pub settings: Option<Rc<Settings<'a>>>,
    /// Of the attachments, where a pass or subpass begins.
    pub facts: Vec<Fact>,
    pub inputs: Vec<Rc<Input>>,
    /// The images that are complete after it. Those of a pass count at its end.
    pub outputs: Vec<ImageUse>,
}

impl Step<'_> {
    /// Whether it does something itself. The others only prepare for these, and vary with the ring and the timing.
    pub fn is_anchor(&self) -> bool {
        !matches!(
            self.kind,
            EventKind::State | EventKind::Label | EventKind::Host | EventKind::HostWrite | EventKind::Gl
        )
    }
}

#[derive(Clone)]
pub(super) struct ImageUse {
    pub image: Id,
    pub identity: u64,
    pub range: Subresources,
    /// Nothing in the capture writes it.
    pub is_constant: bool,
    /// The last event of this frame that wrote it, as a place among the steps, and which of its outputs it was.
    pub writer: Option<(usize, usize)>,
}

pub(super) struct Walker<'a, 'r> {
    pub capture: &'a Capture,
    pub memory: Memory<'a, 'r>,
    cursor: Option<Cursor<'a>>,
    /// The event after the last frame that was walked.
    position: usize,
    settings: KnownSettings<'a>,
    changing: FxHashSet<Id>,
    identities: FxHashMap<Id, u64>,
    writers: FxHashMap<Id, (usize, usize)>,
    /// By set, variable and dynamic offsets, until something is written.
    pub bindings: FxHashMap<(Id, usize, Vec<u32>), Rc<Input>>,
    /// By view and sampler.
    pub sampling: FxHashMap<(Id, Id), Rc<[Fact]>>,
    /// By the address and width of indices, which are held so that the address stays theirs.
    pub used_vertices: FxHashMap<(usize, u64), UsedVertices>,
}

/// Indices, and the vertices that they span.
type UsedVertices = (Rc<[u8]>, Range<u64>);

impl<'a, 'r> Walker<'a, 'r> {
    pub fn new(capture: &'a Capture, replay: Option<&'r mut dyn BufferSource>) -> Self {
        Self {
            capture,
            memory: Memory::new(capture, replay),
            cursor: None,
            position: 0,
            settings: KnownSettings::default(),
            changing: changing_images(capture),
            identities: FxHashMap::default(),
            writers: FxHashMap::default(),
            bindings: FxHashMap::default(),
            sampling: FxHashMap::default(),
            used_vertices: FxHashMap::default(),
        }
    }

    /// One step for each event. Frames must come in order.
    pub fn walk(&mut self, frame: &FrameEvents) -> Vec<Step<'a>> {
        if frame.events.start != self.position {
            self.memory.forget_all();
        }
        self.position = frame.events.end;
        self.writers.clear();
        self.bindings.clear();
        let mut cursor = self.cursor.take().unwrap_or_else(|| self.capture.cursor());
        let steps = frame.events.clone().map(|event| self.step(&mut cursor, event, frame.events.start)).collect();
        self.cursor = Some(cursor);
        steps
    }

    fn step(&mut self, cursor: &mut Cursor<'a>, event: usize, first: usize) -> Step<'a> {
        let capture = self.capture;
        let (kind, call) = (capture.events[event].kind, capture.event_call(event));
        let command =
            call.map_or_else(|| rustc_hash::FxBuildHasher.hash_one(capture.call_name(event)), |it| it.command() as u64);
        let (facts, inputs, outputs) = Default::default();
        let mut step =
            Step { event, kind, keys: [command; LEVELS], arguments: 0, settings: None, facts, inputs, outputs };
        let is_new_run = event == 0 || capture.events[event - 1].run != capture.events[event].run;
        if is_new_run || kind == EventKind::State && capture.call_name(event).starts_with("vkCmdSet") {
            self.settings.dynamic = None;
        }
        if matches!(kind, EventKind::State | EventKind::Label | EventKind::Gl) {
            return step;
        }
        cursor.seek(event);
        match (kind, call) {
            (EventKind::Submit, _) => self.memory.forget_replayed(),
            (EventKind::BeginPass | EventKind::NextSubpass, _) => {
                step.facts = flatten("attachments", capture.attachment_fields(cursor));
            }
            (EventKind::Present | EventKind::Host | EventKind::EndPass, _) | (_, None) => {}
            (_, Some(call)) => {
                step.arguments = value_digest(call.arguments(), false);
                if let Some(work) = cursor.work() {
                    let settings = self.settings.at(cursor, work);
                    step.inputs = self.shader_inputs(cursor, &settings);
                    step.inputs.extend(self.indirect(event, call));
                    if work == Work::Draw {
                        step.inputs.extend(self.geometry(cursor, call, &settings));
                    }
                    step.settings = Some(settings);
                } else if kind == EventKind::Copy {
                    step.inputs.extend(self.copied(event, call));
                }
            }
        }
        if kind != EventKind::Draw {
            self.bindings.clear();
            step.outputs = self.writes(cursor, event - first);
        }
        if step.is_anchor() {
            step.keys = self.keys(&step, command);
        }
        step
    }

    fn keys(&self, step: &Step<'_>, command: u64) -> [u64; LEVELS] {
        let sum = |part: fn(&Input) -> u64| step.inputs.iter().fold(0u64, |sum, it| sum.rotate_left(7) ^ part(it));
        let pushed = sum(|it| if matches!(it.slot, super::inputs::Slot::PushConstants(_)) { it.values } else { 0 });
        // The pass keeps a draw from being taken for the same mesh in another.
        let pass = self.capture.pass_at(step.event).map(|pass| (pass.extent, pass.attachments.len()));
        let placed = digest((command, pass));
        let shaded = digest((placed, step.settings.as_ref().map(|settings| settings.shaders)));
        let look = digest((shaded, step.arguments, sum(|it| it.textures), self.capture.labels(step.event).last()));
        [
            digest((look, sum(|it| it.values))),
            digest((look, pushed)),
            look,
            digest((shaded, step.arguments)),
            placed,
            command,
        ]
    }

    /// Notes what the event writes, and gives the images that it completes.
    fn writes(&mut self, cursor: &Cursor<'a>, place: usize) -> Vec<ImageUse> {
        let (capture, event) = (self.capture, cursor.event());
        let kind = capture.events[event].kind;
        let mut images = Vec::new();
        if kind == EventKind::Dispatch || kind == EventKind::EndPass {
            let stores = |stage: &crate::ShaderStage| capture.shaders()[stage.shader as usize].stores().by_address;
            if kind == EventKind::EndPass || cursor.stages().any(stores) {
                self.memory.forget_replayed();
            }
        }
        if let Some(pass) = capture.pass_at(event).filter(|pass| kind == EventKind::EndPass && !pass.is_suspending) {
            let kept =
                pass.attachments.iter().filter(|it| it.main.store_op != framelight_state::pass::STORE_OP_DONT_CARE);
            images
                .extend(kept.filter_map(|it| capture.view_info(it.view)).map(|it| (it.image, it.subresources.clone())));
        } else if capture.events[event].pass.is_none() {
            for access in cursor.accesses().into_iter().filter(|it| it.writes && it.role != Role::LoadDontCare) {
                match access.subresources {
                    Some(range) => images.push((access.resource, range)),
                    None => self.memory.forget(access.resource),
                }
            }
        }
        images.dedup();
        let written = |(index, (image, range))| {
            self.writers.insert(image, (place, index));
            self.image_use(image, range)
        };
        images.into_iter().enumerate().map(written).collect()
    }

    pub fn image_use(&mut self, image: Id, range: Subresources) -> ImageUse {
        let identity = *self.identities.entry(image).or_insert_with(|| self.capture.identity(image));
        let is_constant = !self.changing.contains(&image);
        ImageUse { image, identity, range, is_constant, writer: self.writers.get(&image).copied() }
    }
}

/// The images that a command, a shader or the program may write.
fn changing_images(capture: &Capture) -> FxHashSet<Id> {
    let mut images = FxHashSet::default();
    for call in capture.calls.iter().filter(|call| has_effects(call.command()) && work(call.command()).is_none()) {
        effects(call, capture, &mut |effect| {
            if let Effect::WriteImage { image, .. } = effect {
                images.insert(image);
            }
        });
    }
    for object in capture.objects_of(Handle::Image) {
        let usage = capture.image_info(object.id).map_or(0, |info| info.usage);
        let is_mapped = matches!(object.detail, Detail::Image { linear: Some(_), .. });
        images.extend((is_mapped || usage & vk::ImageUsageFlags::STORAGE.as_raw() != 0).then_some(object.id));
    }
    images
}
