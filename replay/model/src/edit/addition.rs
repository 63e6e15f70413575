//! What one edit adds. It is gathered while the capture is read, and put in afterwards.

use crate::Capture;
use framelight_schema::{Call, Calls, Command, Entry, Handle, ValueMut, Verbatim, f};
use framelight_state::descriptors::SetContents;
use framelight_state::saved::{Binding, CallIndex, Detail, Id, MemoryRange, Object};

/// Far above the ids of objects that were not saved, which calls may still name.
const FIRST_NEW_ID: Id = 1_000_000_000_000;

pub(super) struct Addition<'a> {
    pub capture: &'a Capture,
    parts: Parts,
    last_id: Id,
}

#[derive(Default)]
pub(super) struct Parts {
    /// They follow the capture's.
    calls: Calls,
    /// New ones, and replacements.
    objects: Vec<Object>,
    sets: Vec<(Id, SetContents)>,
    memories: Vec<(Id, Vec<u8>)>,
    replaced: Vec<(usize, CallIndex)>,
    /// An event, a command before it, and the command that undoes that.
    around: Vec<(usize, CallIndex, Option<CallIndex>)>,
}

impl<'a> Addition<'a> {
    pub fn to(capture: &'a Capture) -> Self {
        let last_id = capture.manifest.objects.last().map_or(0, |object| object.id).max(FIRST_NEW_ID);
        Self { capture, parts: Parts::default(), last_id }
    }

    pub fn finish(self) -> Parts {
        self.parts
    }

    pub fn copy(&mut self, call: Call<'_>) -> CallIndex {
        (self.capture.calls.len() + self.parts.calls.push_mapped(call, |_, id| id)) as CallIndex
    }

    /// # Safety
    /// The arguments are the command's, and all that they point to is valid.
    pub unsafe fn make(&mut self, command: Command, arguments: &[u64]) -> CallIndex {
        let entry = Entry::from_name(command.as_str()).expect("a command's own name is an entry");
        // SAFETY: the caller vouches for the arguments, and they are copied at once.
        let index = self.parts.calls.record(unsafe { Call::from_program(entry, arguments) }, &mut Verbatim);
        (self.capture.calls.len() + index) as CallIndex
    }

    /// The arguments of a call that was copied or made here.
    pub fn edit(&mut self, call: CallIndex) -> ValueMut<'_> {
        self.parts.calls.edit(call as usize - self.capture.calls.len())
    }

    pub fn replace_call(&mut self, event: usize, call: CallIndex) {
        self.parts.replaced.push((event, call));
    }

    pub fn around(&mut self, event: usize, before: CallIndex, undo: Option<CallIndex>) {
        self.parts.around.push((event, before, undo));
    }

    pub fn new_id(&mut self) -> Id {
        self.last_id = self.last_id.saturating_add(1);
        self.last_id
    }

    /// Makes an object like this one, with an id that may be its own, and gives the struct that describes it.
    pub fn remake(&mut self, object: &Object, id: Id) -> ValueMut<'_> {
        let original = self.capture.call(object.creation);
        let creation = self.copy(original);
        self.parts.objects.push(Object { id, creation, index: 0, ..object.clone() });
        let mut call = self.edit(creation);
        call.retain(f::pCreateInfos, |index, _| index == object.index as usize);
        original.output().into_iter().for_each(|(name, _)| call.by_ref().get(name).at(0).set(id));
        if call.read().get(f::pCreateInfo).is_null() {
            call.get(f::pCreateInfos).at(0)
        } else {
            call.get(f::pCreateInfo)
        }
    }

    /// A set with the layout of this one.
    pub fn descriptor_set(&mut self, like: &Object, contents: SetContents) -> Id {
        let id = self.new_id();
        self.parts.objects.push(Object { id, name: Some(edited_name(self.capture, like.id)), ..like.clone() });
        self.parts.sets.push((id, contents));
        id
    }

    /// A uniform buffer that stands in for a part of another.
    pub fn uniform_buffer(&mut self, like: Id, bytes: Vec<u8>) -> Id {
        use ash::vk;
        let (memory, buffer, size) = (self.new_id(), self.new_id(), bytes.len() as u64);
        let device = self.capture.objects_of(Handle::Device).next().map_or(0, |device| device.id);
        let allocation = vk::MemoryAllocateInfo::default().allocation_size(size);
        let description = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::UNIFORM_BUFFER);
        // SAFETY: each takes the device, its description, no allocator and a place for the handle.
        let (allocate, create) = unsafe {
            (
                self.make(
                    Command::vkAllocateMemory,
                    &[device, (&raw const allocation) as u64, 0, (&raw const memory) as u64],
                ),
                self.make(
                    Command::vkCreateBuffer,
                    &[device, (&raw const description) as u64, 0, (&raw const buffer) as u64],
                ),
            )
        };
        let detail = Detail::Buffer { binding: Some(Binding { memory, offset: 0, size }), address: None };
        let name = Some(edited_name(self.capture, like));
        self.parts.objects.extend([
            Object {
                id: memory,
                kind: Handle::DeviceMemory,
                creation: allocate,
                index: 0,
                name: None,
                detail: Detail::None,
            },
            Object { id: buffer, kind: Handle::Buffer, creation: create, index: 0, name, detail },
        ]);
        self.parts.memories.push((memory, bytes));
        buffer
    }
}

fn edited_name(capture: &Capture, id: Id) -> String {
    let name = capture.object(id).and_then(|object| object.name.clone()).unwrap_or_else(|| id.to_string());
    format!("{} (edited)", name.trim_end_matches(" (edited)"))
}

impl Parts {
    pub fn add_to(self, mut capture: Capture) -> Capture {
        self.calls.iter().for_each(|call| _ = capture.calls.push_mapped(call, |_, id| id));
        let Capture { manifest, events, added, .. } = &mut capture;
        for object in self.objects {
            match manifest.objects.binary_search_by_key(&object.id, |other| other.id) {
                Ok(index) => manifest.objects[index] = object,
                Err(index) => manifest.objects.insert(index, object),
            }
        }
        manifest.keyframe.descriptor_sets.extend(self.sets);
        for (memory, bytes) in self.memories {
            let number = u32::MAX - added.blobs.len() as u32;
            manifest.keyframe.memory.push(MemoryRange {
                memory,
                offset: 0,
                size: bytes.len() as u64,
                bytes: vec![number],
            });
            added.blobs.push(bytes);
        }
        self.replaced.into_iter().for_each(|(event, call)| events[event].call = Some(call));
        for (event, before, undo) in self.around {
            added.preludes.entry(event).or_default().push(before);
            // The last change is undone first, and before those of the next event are made.
            if let Some(undo) = undo.filter(|_| events.get(event + 1).is_some_and(|next| next.run == events[event].run))
            {
                added.preludes.entry(event + 1).or_default().insert(0, undo);
            }
        }
        capture.without_caches()
    }
}
