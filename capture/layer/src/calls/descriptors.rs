//! Descriptor updates. One that uses a template is recorded as the plain update that it stands for.

use crate::device::Device;
use crate::intercept::Intercepted;
use crate::slot_of;
use crate::track::{Object, State};
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Command, Value, f};
use framelight_state::Objects;
use framelight_state::descriptors::kind;
use framelight_state::effects::transfer_arguments;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub fn update(device: &Device, intercepted: &Intercepted) {
    intercepted.forward();
    let apply = |call: Call| {
        let mut state = device.state.lock();
        let state = &mut *state;
        apply(state, call);
        if state.journal.is_some() || state.watch.is_some() {
            let span = intercepted.start..intercepted.start + intercepted.driver_time();
            state.add_call(state.objects.identify(call), span, 0);
        }
    };
    match intercepted.call.command() {
        Command::vkUpdateDescriptorSets => apply(intercepted.call),
        // SAFETY: the call is the program's.
        _ => unsafe { device.templates.expand(intercepted.call, apply) },
    }
}

fn apply(state: &mut State, call: Call) {
    for write in call.get(f::pDescriptorWrites).iter() {
        state.change_set(state.objects.id_of(write.get(f::dstSet)), |set, objects| set.write(write, objects));
    }
    for copy in call.get(f::pDescriptorCopies).iter() {
        if let Some(source) = state.sets.get(&state.objects.id_of(copy.get(f::srcSet))).cloned() {
            state.change_set(state.objects.id_of(copy.get(f::dstSet)), |set, _| set.copy(copy, &source));
        }
    }
}

/// Kept apart from the device's state, since recording a command must not wait for that.
#[derive(Default)]
pub struct Templates(RwLock<FxHashMap<u64, Arc<Object>>>);

impl Templates {
    pub fn add(&self, handle: u64, template: Arc<Object>) {
        self.0.write().insert(handle, template);
    }

    pub fn remove(&self, handle: u64) {
        self.0.write().remove(&handle);
    }

    /// Gives `receive` the `vkUpdateDescriptorSets` or `vkCmdPushDescriptorSet` that does what a call with a template
    /// does, under that call's name.
    ///
    /// # Safety
    /// The call is the program's own, and valid.
    pub unsafe fn expand(&self, call: Call, receive: impl FnOnce(Call)) {
        let arguments = transfer_arguments(call);
        let Some(template) = self.0.read().get(&arguments.get(f::descriptorUpdateTemplate).handle()).cloned() else {
            return;
        };
        let info = template.creation().get(f::pCreateInfo);
        let data = arguments.get(f::pData).u64() as *const u8;
        let entries = info.get(f::pDescriptorUpdateEntries);
        // SAFETY: the template says where the data has each descriptor.
        let mut payloads: Vec<Payload> = entries.iter().map(|entry| unsafe { Payload::gather(entry, data) }).collect();
        let set = vk::DescriptorSet::from_raw(call.get(f::descriptorSet).handle());
        let writes: Vec<_> =
            entries.iter().zip(&mut payloads).map(|(entry, payload)| payload.write(entry, set)).collect();

        let (first, count, writes) = (call.slots()[0], writes.len() as u64, slot_of(writes.as_slice()));
        let (command, slots) = if call.command() == Command::vkUpdateDescriptorSetWithTemplate {
            (Command::vkUpdateDescriptorSets, vec![first, count, writes, 0, 0])
        } else {
            let [layout, set] = [f::layout, f::set].map(|field| arguments.get(field).u64());
            (
                Command::vkCmdPushDescriptorSet,
                vec![first, info.get(f::pipelineBindPoint).u64(), layout, set, count, writes],
            )
        };
        // SAFETY: the slots are those of that command, and point at what was just built.
        receive(unsafe { Call::standing_in(call.entry(), command, &slots) });
    }
}

/// One entry's descriptors, packed.
struct Payload {
    words: Vec<u64>,
    inline: vk::WriteDescriptorSetInlineUniformBlock<'static>,
    structures: vk::WriteDescriptorSetAccelerationStructureKHR<'static>,
}

impl Payload {
    /// # Safety
    /// `data` is laid out as the entry says.
    unsafe fn gather(entry: Value, data: *const u8) -> Self {
        let [offset, stride, count] = [f::offset, f::stride, f::descriptorCount].map(|it| entry.get(it).u64() as usize);
        let (size, stride) = match entry.get(f::descriptorType).u32() {
            kind::INLINE_UNIFORM_BLOCK => (1, 1),
            kind::UNIFORM_TEXEL_BUFFER | kind::STORAGE_TEXEL_BUFFER | kind::ACCELERATION_STRUCTURE => (8, stride),
            // The infos of images and of buffers have one size.
            _ => (size_of::<vk::DescriptorImageInfo>(), stride),
        };
        let mut words = vec![0u64; (count * size).div_ceil(8)];
        for index in 0..count {
            // SAFETY: passed on to the caller; there is room for each.
            unsafe {
                data.add(offset + index * stride)
                    .copy_to_nonoverlapping(words.as_mut_ptr().cast::<u8>().add(index * size), size)
            };
        }
        Self { words, inline: Default::default(), structures: Default::default() }
    }

    /// All three arrays point at the descriptors, as the type picks one.
    fn write(&mut self, entry: Value, set: vk::DescriptorSet) -> vk::WriteDescriptorSet<'_> {
        let (start, count) = (self.words.as_ptr(), entry.get(f::descriptorCount).u32());
        (self.inline.p_data, self.inline.data_size) = (start.cast(), count);
        (self.structures.p_acceleration_structures, self.structures.acceleration_structure_count) =
            (start.cast(), count);
        vk::WriteDescriptorSet {
            p_next: match entry.get(f::descriptorType).u32() {
                kind::INLINE_UNIFORM_BLOCK => (&raw const self.inline).cast(),
                kind::ACCELERATION_STRUCTURE => (&raw const self.structures).cast(),
                _ => std::ptr::null(),
            },
            dst_set: set,
            dst_binding: entry.get(f::dstBinding).u32(),
            dst_array_element: entry.get(f::dstArrayElement).u32(),
            descriptor_count: count,
            descriptor_type: vk::DescriptorType::from_raw(entry.get(f::descriptorType).i32()),
            p_image_info: start.cast(),
            p_buffer_info: start.cast(),
            p_texel_buffer_view: start.cast(),
            ..Default::default()
        }
    }
}
