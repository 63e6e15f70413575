//! Builds the list of events.

use super::labels::{Labels, Tracker};
use super::order::{Operation, order};
use super::{Event, FrameEvents, PassEvents, Run, kind_of};
use ash::vk;
use framelight_protocol::{Error, EventKind};
use framelight_schema::{Call, Calls, Command, Struct, f};
use framelight_state::effects::Work;
use framelight_state::generated::work_of;
use framelight_state::saved::{Action, CallIndex, Id, Manifest, Summary};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Flattened {
    pub events: Vec<Event>,
    pub frames: Vec<FrameEvents>,
    pub runs: Vec<Run>,
    pub passes: Vec<PassEvents>,
    pub labels: Labels,
}

/// The parts have been validated, and are within the limits.
pub(crate) fn flatten(summary: &Summary, manifest: &Manifest, calls: &Calls) -> Result<Flattened, Error> {
    let mut builder = Builder {
        manifest,
        calls,
        flat: Flattened::default(),
        labels: Tracker::new(&manifest.keyframe.open_labels),
        kinds: FxHashMap::default(),
        entry: 0,
        queue: None,
        pass: None,
        subpass: 0,
    };
    for frame in &summary.frames {
        let start = builder.flat.events.len();
        let operations: Vec<_> = frame.entries.clone().map(|entry| builder.operation(entry)).collect();
        for position in order(&operations, |semaphore| builder.is_timeline(semaphore)) {
            builder.add_entry(frame.entries.start + position as u32)?;
        }
        builder.flat.frames.push(FrameEvents { number: frame.number, events: start..builder.flat.events.len() });
    }
    Ok(Flattened { labels: builder.labels.finish(), ..builder.flat })
}

struct Builder<'a> {
    manifest: &'a Manifest,
    calls: &'a Calls,
    flat: Flattened,
    labels: Tracker,
    kinds: FxHashMap<Command, EventKind>,
    entry: u32,
    queue: Option<Id>,
    pass: Option<u32>,
    subpass: u32,
}

impl<'a> Builder<'a> {
    fn call(&self, index: Option<CallIndex>) -> Option<Call<'a>> {
        self.calls.get(index? as usize)
    }

    fn entry_call(&self, entry: u32) -> Option<CallIndex> {
        match self.manifest.journal[entry as usize].action {
            Action::Call { call, .. } | Action::Submit { call, .. } => Some(call),
            Action::HostWrite { .. } | Action::AmbiguousWrite { .. } => None,
        }
    }

    fn operation(&self, entry: u32) -> Operation {
        self.call(self.entry_call(entry)).map(Operation::of).unwrap_or_default()
    }

    fn is_timeline(&self, semaphore: Id) -> bool {
        let objects = &self.manifest.objects;
        let creation = objects.binary_search_by_key(&semaphore, |object| object.id).ok().map(|at| objects[at].creation);
        self.call(creation).is_some_and(|call| {
            let kind = call.get(f::pCreateInfo).next(Struct::VkSemaphoreTypeCreateInfo).get(f::semaphoreType);
            kind.i32() == vk::SemaphoreType::TIMELINE.as_raw()
        })
    }

    fn add_entry(&mut self, entry: u32) -> Result<(), Error> {
        if matches!(self.manifest.journal[entry as usize].action, Action::AmbiguousWrite { .. }) {
            return Ok(());
        }
        let call = self.entry_call(entry);
        self.entry = entry;
        self.queue = self.call(call).and_then(|call| call.get(f::queue).present()).map(|queue| queue.handle());
        self.add_event(call, None)?;
        if let Action::Submit { recordings, .. } = &self.manifest.journal[entry as usize].action {
            for &recording in recordings {
                self.add_run(recording, None)?;
                if self.pass.is_some() {
                    return Err(Error::Damaged("a command buffer ends inside a pass".into()));
                }
            }
        }
        Ok(())
    }

    fn add_run(&mut self, index: u32, parent: Option<u32>) -> Result<(), Error> {
        let recording = &self.manifest.recordings[index as usize];
        let (run, start) = (self.flat.runs.len(), self.flat.events.len());
        self.flat.runs.push(Run { recording: index, queue: self.queue.unwrap_or(0), parent, events: start..start });
        let mut secondaries = recording.secondaries.iter();
        for index in recording.calls.clone().skip(1) {
            self.add_event(Some(index), Some(run as u32))?;
            if let Some(call) = self.call(Some(index)).filter(|call| call.command() == Command::vkCmdExecuteCommands) {
                for &secondary in secondaries.by_ref().take(call.get(f::pCommandBuffers).len()) {
                    self.add_run(secondary, Some(run as u32))?;
                }
            }
        }
        self.flat.runs[run].events.end = self.flat.events.len();
        Ok(())
    }

    fn add_event(&mut self, call_index: Option<CallIndex>, run: Option<u32>) -> Result<(), Error> {
        let index = self.flat.events.len();

        let call = self.call(call_index);
        let kind = call.map_or(EventKind::HostWrite, |call| match work_of(call) {
            Some(Work::Draw) => EventKind::Draw,
            Some(_) => EventKind::Dispatch,
            None => *self.kinds.entry(call.command()).or_insert_with(|| kind_of(call.command())),
        });
        let is_in_place = match kind {
            EventKind::BeginPass => run.is_some() && self.pass.is_none(),
            EventKind::NextSubpass | EventKind::EndPass => self.pass.is_some(),
            _ => true,
        };
        if !is_in_place {
            return Err(Error::Damaged("its passes do not begin and end in turn".into()));
        }
        if kind == EventKind::BeginPass {
            self.pass = Some(self.flat.passes.len() as u32);
            self.flat.passes.push(PassEvents { events: index..index, description: Default::default() });
        }
        self.subpass += u32::from(kind == EventKind::NextSubpass);
        let labels = self.queue.zip(call).map_or(0, |(queue, call)| self.labels.follow(queue, index as u32, call));
        let (entry, pass, subpass) = (self.entry, self.pass, self.subpass);
        self.flat.events.push(Event { kind, entry, call: call_index, run, pass, subpass, labels, gl: None });
        if let Some(pass) = self.pass.take_if(|_| kind == EventKind::EndPass) {
            self.flat.passes[pass as usize].events.end = index + 1;
            self.subpass = 0;
        }
        Ok(())
    }
}
