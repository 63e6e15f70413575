//! A place among the events, and the state there.

use crate::bound::{BindPoint, BoundSet, BoundState, FixedState, SetSource};
use crate::descriptor_buffers::StoredSet;
use crate::generated::{Lowered, Sequence};
use crate::heaps::{Mapped, Memory, Target};
use crate::stored_sets::StoredSets;
use crate::{BufferSource, Capture, EventKind, ShaderStage};
use framelight_schema::{Call, Command, Handle, Value, f};
use framelight_shader::{Binding, Stage};
use framelight_state::descriptors::{self, BindingContents, Descriptor, SetContents, SetLayout, kind};
use framelight_state::effects::Work;
use framelight_state::generated::work_of;
use framelight_state::saved::Id;
use framelight_state::spirv::Stores;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::cell::Cell;

/// A step forward costs its distance. A step back starts again, from the keyframe for descriptor sets and from the
/// start of the command buffer for the rest.
pub struct Cursor<'a> {
    pub(crate) capture: &'a Capture,
    /// How many events have been applied.
    position: usize,
    bound: BoundState<'a>,
    sets: FxHashMap<Id, Cow<'a, SetContents>>,
    stored: StoredSets,
    /// The event at which [`Self::choose_shaders`] has settled what runs.
    chosen_at: Option<usize>,
    /// The last call of the sequence that [`Self::enter_sequence`] was given there.
    action: Option<Call<'a>>,
    pub(crate) heap_memory: Memory,
    /// How far [`Self::output_location`] has looked, and the last event before that which set the locations.
    remap: Cell<(usize, Option<usize>)>,
}

/// A binding that the shaders of a draw or dispatch use.
pub struct BoundBinding<'c> {
    /// As the first stage that names it declares it.
    pub variable: &'c Binding,
    pub stages: Vec<Stage>,
    /// Whether a shader may store through it.
    pub is_written: bool,
    pub set: Option<&'c BoundSet>,
    pub contents: Option<&'c BindingContents>,
    /// One for each element of a dynamic binding.
    pub dynamic_offsets: &'c [u32],
    /// In place of a set, for a shader that uses descriptor heaps.
    pub mapped: Option<Mapped<'c>>,
}

impl BoundBinding<'_> {
    /// One of [`Self::descriptors`].
    pub fn descriptor(&self, index: usize) -> Option<Descriptor> {
        match self.mapped.as_ref().map(|mapped| &mapped.target) {
            Some(Ok(Target::InHeap { descriptors, .. })) => {
                Some(descriptors[descriptors.binary_search_by_key(&index, |(index, _)| *index).ok()?].1)
            }
            Some(Ok(Target::Addressed(descriptor))) => (index == 0).then_some(*descriptor),
            _ => {
                let descriptor = (*self.contents?.descriptors.get(index)?)?;
                let extra = self.dynamic_offsets.get(index).copied().unwrap_or(0);
                Some(Descriptor { offset: descriptor.offset.saturating_add(extra.into()), ..descriptor })
            }
        }
    }

    /// The elements that were written, by index, with their dynamic offsets added.
    pub fn descriptors(&self) -> impl Iterator<Item = (usize, Descriptor)> {
        let slots = 0..self.contents.map_or(0, |contents| contents.descriptors.len());
        let (in_heap, addressed) = match self.mapped.as_ref().map(|mapped| &mapped.target) {
            Some(Ok(Target::InHeap { descriptors, .. })) => (&descriptors[..], None),
            Some(Ok(Target::Addressed(descriptor))) => (&[][..], Some((0, *descriptor))),
            _ => (&[][..], None),
        };
        in_heap.iter().copied().chain(addressed).chain(slots.filter_map(|index| Some((index, self.descriptor(index)?))))
    }
}

impl Capture {
    /// A cursor before the first event.
    pub fn cursor(&self) -> Cursor<'_> {
        let sets = self.manifest.keyframe.descriptor_sets.iter().map(|(id, contents)| (*id, Cow::Borrowed(contents)));
        Cursor {
            capture: self,
            position: 0,
            bound: BoundState::default(),
            sets: sets.collect(),
            stored: StoredSets::default(),
            chosen_at: None,
            action: None,
            heap_memory: Memory::default(),
            remap: Cell::default(),
        }
    }
}

impl<'a> Cursor<'a> {
    /// Moves to just after the event with this index.
    ///
    /// # Panics
    /// If there is no such event.
    pub fn seek(&mut self, event: usize) -> &mut Self {
        let (capture, events) = (self.capture, &self.capture.events);
        if event + 1 < self.position {
            *self = capture.cursor();
        }
        // Only the last stretch of one command buffer matters to what is bound.
        let run = events[event].run;
        let stretch = (self.position.saturating_sub(1)..event).rfind(|earlier| events[*earlier].run != run);
        if stretch.is_some() {
            self.bound = BoundState::default();
        }
        let overrides = capture.overrides();
        for (index, passed) in events.iter().enumerate().take(event + 1).skip(self.position) {
            let is_in_stretch = stretch.is_none_or(|before| index > before);
            if passed.run.is_none() {
                self.stored.forget_contents();
                self.heap_memory.forget_contents();
            }
            if is_in_stretch {
                capture.prelude(index).for_each(|call| self.bound.apply(capture, call));
            }
            match (passed.kind, passed.call) {
                (EventKind::Host, Some(call)) => self.update_sets(capture.call(call)),
                (EventKind::State | EventKind::Command, Some(call))
                    if is_in_stretch && overrides[index] as usize > event =>
                {
                    self.bound.apply(capture, capture.call(call));
                }
                _ => {}
            }
        }
        if capture.uses_descriptor_buffers() {
            self.stored.forget_bound();
        }
        self.heap_memory.forget_replayed();
        self.position = event + 1;
        self
    }

    /// The index of the event that it is just after.
    pub fn event(&self) -> usize {
        self.position.saturating_sub(1)
    }

    pub fn bound(&self) -> &BoundState<'a> {
        &self.bound
    }

    /// Which pipeline the event runs, if it is a draw or a dispatch.
    pub fn work(&self) -> Option<Work> {
        work_of(self.capture.event_call(self.event())?)
    }

    pub fn bind_point(&self) -> Option<&BindPoint> {
        Some(self.bound.point(self.work()?))
    }

    /// Which of the fragment shader's outputs goes to a colour attachment of the current pass, if any does.
    pub fn output_location(&self, attachment: u32) -> Option<u32> {
        let (capture, (seen, known)) = (self.capture, self.remap.get());
        let remaps = |call: Call| call.command() == Command::vkCmdSetRenderingAttachmentLocations;
        let latest = (seen..self.position).rfind(|&event| {
            capture.events[event].kind == EventKind::BeginPass || capture.event_call(event).is_some_and(remaps)
        });
        self.remap.set((self.position, latest.or(known)));
        let remap = latest.or(known).and_then(|event| capture.event_call(event)).filter(|call| remaps(*call));
        let locations = remap.map(|call| call.get(f::pLocationInfo).get(f::pColorAttachmentLocations));
        let location = locations.and_then(|all| all.at(attachment as usize).present());
        Some(location.map_or(attachment, |it| it.u32())).filter(|it| *it != ash::vk::ATTACHMENT_UNUSED)
    }

    /// The fixed-function state that a draw here would have.
    pub fn fixed(&self) -> FixedState<'_, 'a> {
        FixedState {
            pipeline: self.capture.pipeline(self.bound.point(Work::Draw).pipeline),
            dynamic: &self.bound.dynamic,
        }
    }

    /// At generated draws, binds what one of their sequences takes from the execution set.
    pub fn choose_shaders(&mut self, holders: &[Id]) {
        holders.iter().for_each(|holder| self.bound.bind_for_draws(self.capture, *holder));
        self.chosen_at = Some(self.event());
    }

    /// As [`Self::choose_shaders`], and binds the sequence's buffers too.
    pub fn enter_sequence(&mut self, lowered: &'a Lowered, sequence: &Sequence) {
        lowered.calls_of(sequence).for_each(|call| self.bound.apply(self.capture, call));
        self.action = lowered.calls_of(sequence).last();
        self.choose_shaders(&sequence.shaders);
    }

    /// The event's call, or the one that does the work in the sequence that was entered.
    pub fn action(&self) -> Option<Call<'a>> {
        self.action.filter(|_| self.chosen_at == Some(self.event())).or(self.capture.event_call(self.event()))
    }

    /// The shaders that the event runs, in pipeline order, and then any others that its execution set offers.
    pub fn stages(&self) -> impl Iterator<Item = &'a ShaderStage> {
        self.holders().flat_map(|holder| self.capture.stages(holder))
    }

    /// The pipelines and shader objects that have those stages.
    pub(crate) fn holders(&self) -> impl Iterator<Item = Id> {
        let points = self.bind_point().into_iter();
        let holders = points.flat_map(|point| point.shader_objects.values().copied().chain([point.pipeline]));
        let is_open = self.chosen_at != Some(self.event());
        let mut choices = if is_open { self.capture.shader_choices(self.event()) } else { Vec::new() };
        choices.retain(|choice| holders.clone().all(|bound| bound != *choice));
        holders.chain(choices)
    }

    /// A set's contents as of the event's submit. `None` if nothing has been written to it.
    pub fn set_contents(&self, set: Id) -> Option<&SetContents> {
        self.sets.get(&set).map(|contents| &**contents)
    }

    /// What the event's shaders use, by set and binding.
    pub fn bindings(&self) -> Vec<BoundBinding<'_>> {
        if let stages @ [_, ..] = &self.mapped_stages()[..] {
            return self.mapped_bindings(stages);
        }
        let mut bindings = Vec::<BoundBinding<'_>>::new();
        for stage in self.stages() {
            let stores = self.capture.shaders()[stage.shader as usize].stores();
            for variable in &self.capture.reflection(stage).bindings {
                let place = |variable: &Binding| (variable.set, variable.binding);
                let found = bindings.binary_search_by_key(&place(variable), |other| place(other.variable));
                let index = found.unwrap_or_else(|index| {
                    bindings.insert(index, self.look_up(variable));
                    index
                });
                let binding = &mut bindings[index];
                if binding.variable.name.is_empty() {
                    binding.variable = variable;
                }
                if binding.stages.last() != Some(&stage.stage) {
                    binding.stages.push(stage.stage);
                }
                binding.is_written |= stores.bindings.contains(&place(variable));
            }
        }
        bindings
    }

    /// Each stage has mappings of its own, so a binding is listed for each that uses it.
    fn mapped_bindings(&self, stages: &[(&'a ShaderStage, Value<'a>)]) -> Vec<BoundBinding<'a>> {
        let of_stage = |&(stage, list): &(&'a ShaderStage, Value<'a>)| {
            self.capture.mappings(stage, list).map(move |mapping| BoundBinding {
                variable: mapping.variable,
                stages: vec![stage.stage],
                is_written: mapping.is_written,
                set: None,
                contents: None,
                dynamic_offsets: &[],
                mapped: Some(self.follow(mapping)),
            })
        };
        let mut bindings: Vec<_> = stages.iter().flat_map(of_stage).collect();
        bindings.sort_by_key(|binding| (binding.variable.set, binding.variable.binding));
        bindings
    }

    /// Whether the event's shaders may store through descriptors that [`Self::bindings`] cannot name.
    pub fn may_store_unseen(&self) -> bool {
        let stores = |stage: &ShaderStage| self.capture.shaders()[stage.shader as usize].stores();
        let is_unknown = |it: &BoundBinding| it.is_written && it.mapped.as_ref().is_some_and(|it| it.target.is_err());
        self.capture.uses_heaps()
            && (self.stages().any(|stage| stores(stage).bindings.contains(&Stores::HEAP))
                || self.bindings().iter().any(is_unknown))
    }

    /// The bytes of one of the event's sets, if it lies in a descriptor buffer.
    pub fn stored_set(&self, number: usize) -> Option<StoredSet> {
        let set = self.bind_point()?.sets.get(number)?.as_ref()?;
        let SetSource::DescriptorBuffer { address } = set.source else { return None };
        self.capture.stored_set(self.capture.set_layout_in(set.pipeline_layout, number), address, self.event())
    }

    /// Gets from a replay those of the event's sets whose bytes the GPU may have written.
    pub fn read_stored_sets(&mut self, buffers: &mut dyn BufferSource) -> Result<(), framelight_protocol::Error> {
        let (capture, event) = (self.capture, self.event());
        for number in 0..self.bind_point().map_or(0, |point| point.sets.len()) {
            if let Some(set) = self.stored_set(number)
                && self.stored.get(capture, number, set, event).is_none()
            {
                let bytes = buffers.read(set.buffer, event, set.offset, set.size)?;
                self.stored.supply(number, capture.decode_set(set, &bytes, event));
            }
        }
        self.read_heaps(buffers)
    }

    fn look_up<'c>(&'c self, variable: &'c Binding) -> BoundBinding<'c> {
        let set = self.bind_point().and_then(|point| point.sets.get(variable.set as usize)?.as_ref());
        let (all, offsets) = match set.map(|set| &set.source) {
            Some(SetSource::Allocated { set, dynamic_offsets }) => (self.set_contents(*set), &dynamic_offsets[..]),
            Some(SetSource::Pushed(contents)) => (Some(contents), &[][..]),
            Some(SetSource::DescriptorBuffer { .. }) => {
                let number = variable.set as usize;
                let stored = self.stored_set(number);
                (stored.and_then(|stored| self.stored.get(self.capture, number, stored, self.event())), &[][..])
            }
            _ => (None, &[][..]),
        };
        let contents = all.and_then(|all| all.binding(variable.binding));
        let earlier = all.iter().flat_map(|all| &all.bindings).take_while(|other| other.binding < variable.binding);
        let skipped = earlier.filter(|other| kind::is_dynamic(other.kind)).map(|other| other.count as usize).sum();
        let is_dynamic = contents.is_some_and(|contents| kind::is_dynamic(contents.kind));
        let dynamic_offsets = offsets.get(skipped..).filter(|_| is_dynamic).unwrap_or_default();
        BoundBinding { variable, stages: Vec::new(), is_written: false, set, contents, dynamic_offsets, mapped: None }
    }

    fn update_sets(&mut self, call: Call<'_>) {
        if call.command() != Command::vkUpdateDescriptorSets {
            return;
        }
        let capture = self.capture;
        for write in call.get(f::pDescriptorWrites).iter() {
            self.set_mut(write.get(f::dstSet).handle()).write(write, capture);
        }
        for copy in call.get(f::pDescriptorCopies).iter() {
            let source = self.set_contents(copy.get(f::srcSet).handle()).cloned().unwrap_or_default();
            self.set_mut(copy.get(f::dstSet).handle()).copy(copy, &source);
        }
    }

    fn set_mut(&mut self, set: Id) -> &mut SetContents {
        let capture = self.capture;
        let allocated = || {
            let object = capture.object_of(Handle::DescriptorSet, set)?;
            let (layout, count) = descriptors::allocation(capture.call(object.creation), object.index as usize);
            Some(SetContents::new(&SetLayout::of(capture, layout)?, count))
        };
        self.sets.entry(set).or_insert_with(|| Cow::Owned(allocated().unwrap_or_default())).to_mut()
    }
}
