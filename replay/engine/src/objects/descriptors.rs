//! The program's descriptor sets.
//!
//! Updates go to a description of each set, and only the differences reach the driver, before the next command buffer.
//! That way a descriptor of an object that is gone, or a copy of one that was never written, is simply left out.

use super::Handles;
use crate::error::{During, Result};
use crate::gpu::{Gpu, Owned};
use ash::vk::{self, DescriptorType as Type, Handle as _};
use framelight_model::Capture;
use framelight_schema::{Call, Handle, f};
use framelight_state::descriptors::{self, BindingContents, Descriptor, SetContents, SetLayout, kind};
use framelight_state::{Id, Objects};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::rc::Rc;

struct Set {
    at_keyframe: SetContents,
    wanted: SetContents,
    written: SetContents,
}

pub struct Descriptors {
    gpu: Rc<Gpu>,
    sets: FxHashMap<Id, Set>,
    /// The sets whose `wanted` may differ from their `written`.
    stale: FxHashSet<Id>,
    /// The sets whose `wanted` may differ from their `at_keyframe`.
    updated: FxHashSet<Id>,
    pools: Vec<Owned>,
}

impl Descriptors {
    pub fn new(gpu: &Rc<Gpu>) -> Self {
        Self {
            gpu: gpu.clone(),
            sets: Default::default(),
            stale: Default::default(),
            updated: Default::default(),
            pools: Vec::new(),
        }
    }

    /// Allocates every set, from one pool for each layout. `own` are the replay's: each a layout, an id and a
    /// variable count.
    pub fn allocate(&mut self, capture: &Capture, own: &[(Id, Id, u32)], handles: &mut Handles) -> Result<()> {
        let mut by_layout = BTreeMap::<Id, Vec<(Id, u32)>>::new();
        for set in capture.manifest.objects.iter().filter(|object| object.kind == Handle::DescriptorSet) {
            let (layout, variable_count) = descriptors::allocation(capture.call(set.creation), set.index as usize);
            by_layout.entry(layout).or_default().push((set.id, variable_count));
        }
        own.iter().for_each(|&(layout, id, count)| by_layout.entry(layout).or_default().push((id, count)));
        for (layout_id, sets) in by_layout {
            let Some(creation) = capture.creation(layout_id).filter(|_| handles.raw(layout_id) != 0) else { continue };
            let layout = SetLayout::from_creation(creation);
            let contents: Vec<_> = sets.iter().map(|&(_, count)| SetContents::new(&layout, count)).collect();
            let pool = self.create_pool(creation, &contents)?;
            let (layouts, counts): (Vec<vk::DescriptorSetLayout>, Vec<_>) =
                sets.iter().map(|&(_, count)| (handles.get::<vk::DescriptorSetLayout>(layout_id), count)).unzip();
            let mut variable =
                vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&counts);
            let mut info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle()).set_layouts(&layouts);
            if counts.iter().any(|&count| count > 0) {
                info = info.push_next(&mut variable);
            }
            // SAFETY: the pool was sized for these sets, and what the description points to outlives the call.
            let allocated =
                unsafe { self.gpu.device.allocate_descriptor_sets(&info) }.during("allocating descriptors")?;
            for (((id, _), handle), empty) in sets.into_iter().zip(allocated).zip(contents) {
                handles.0.insert(id, handle.as_raw());
                self.sets.insert(id, Set { at_keyframe: empty.clone(), wanted: empty.clone(), written: empty });
            }
            self.pools.push(pool);
        }
        for (id, contents) in &capture.manifest.keyframe.descriptor_sets {
            if let Some(set) = self.sets.get_mut(id) {
                set.at_keyframe = contents.clone();
                self.updated.insert(*id);
            }
        }
        Ok(())
    }

    fn create_pool(&self, layout: Call, sets: &[SetContents]) -> Result<Owned> {
        use vk::{DescriptorPoolCreateFlags as Pool, DescriptorSetLayoutCreateFlags as Layout};
        /// A sampler that converts from YCbCr may take a descriptor for each plane.
        const MOST_PLANES: u32 = 3;
        let (mut counts, mut inline_blocks) = (BTreeMap::from([(kind::SAMPLER, 1u32)]), 0);
        for binding in sets.iter().flat_map(|set| &set.bindings).filter(|binding| binding.count > 0) {
            let count = binding.count.saturating_mul(if binding.has_immutable_samplers { MOST_PLANES } else { 1 });
            counts.entry(binding.kind).and_modify(|sum| *sum = sum.saturating_add(count)).or_insert(count);
            inline_blocks += u32::from(binding.kind == kind::INLINE_UNIFORM_BLOCK);
        }
        let size =
            |(&kind, &descriptor_count)| vk::DescriptorPoolSize { ty: Type::from_raw(kind as i32), descriptor_count };
        let sizes: Vec<_> = counts.iter().map(size).collect();
        let layout_flags = Layout::from_raw(layout.get(f::pCreateInfo).get(f::flags).u32());
        let flags = [
            (Layout::UPDATE_AFTER_BIND_POOL, Pool::UPDATE_AFTER_BIND),
            (Layout::HOST_ONLY_POOL_EXT, Pool::HOST_ONLY_EXT),
        ];
        let flags = flags.into_iter().find(|(needs, _)| layout_flags.contains(*needs)).map_or(Pool::empty(), |it| it.1);
        let mut inline =
            vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(inline_blocks);
        let mut info =
            vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(sets.len() as u32).pool_sizes(&sizes);
        if inline_blocks > 0 {
            info = info.push_next(&mut inline);
        }
        // SAFETY: what the description points to outlives the call.
        self.gpu.own(unsafe { self.gpu.device.create_descriptor_pool(&info, None) })
    }

    /// The sets that have been updated since the keyframe.
    pub fn updated_sets(&self) -> Vec<(Id, SetContents)> {
        self.updated.iter().filter_map(|id| Some((*id, self.sets.get(id)?.wanted.clone()))).collect()
    }

    /// Goes back to the keyframe, but for these sets.
    pub fn rewind(&mut self, updated: &[(Id, SetContents)]) {
        for id in self.updated.drain() {
            if let Some(set) = self.sets.get_mut(&id) {
                set.wanted.clone_from(&set.at_keyframe);
                self.stale.insert(id);
            }
        }
        for (id, contents) in updated {
            self.change(*id, |wanted, _| wanted.clone_from(contents));
        }
    }

    /// Takes in a `vkUpdateDescriptorSets`.
    pub fn update(&mut self, call: Call, capture: &Capture) {
        for write in call.get(f::pDescriptorWrites).iter() {
            self.change(write.get(f::dstSet).handle(), |contents, _| contents.write(write, capture));
        }
        for copy in call.get(f::pDescriptorCopies).iter() {
            self.change(copy.get(f::dstSet).handle(), |contents, others| match copy.get(f::srcSet).handle() {
                source if source == copy.get(f::dstSet).handle() => contents.copy(copy, &contents.clone()),
                source => others.get(&source).into_iter().for_each(|source| contents.copy(copy, &source.wanted)),
            });
        }
    }

    /// For a set of the replay's own, which going back leaves alone.
    pub fn replace(&mut self, id: Id, contents: SetContents) {
        if let Some(set) = self.sets.get_mut(&id) {
            set.wanted = contents;
            self.stale.insert(id);
        }
    }

    fn change(&mut self, id: Id, change: impl FnOnce(&mut SetContents, &FxHashMap<Id, Set>)) {
        let Some(mut set) = self.sets.remove(&id) else { return };
        change(&mut set.wanted, &self.sets);
        self.sets.insert(id, set);
        self.stale.insert(id);
        self.updated.insert(id);
    }

    /// Brings the driver's sets up to date. If any changes, what is recorded runs first, as it may have bound it.
    pub fn write_changes(&mut self, handles: &Handles) -> Result<()> {
        for id in std::mem::take(&mut self.stale) {
            let Some(set) = self.sets.get_mut(&id).filter(|set| set.wanted != set.written) else { continue };
            let target = vk::WriteDescriptorSet::default().dst_set(handles.get(id));
            for (wanted, written) in set.wanted.bindings.iter().zip(&mut set.written.bindings) {
                write_binding(&self.gpu, handles, target.dst_binding(written.binding), wanted, written)?;
            }
        }
        Ok(())
    }
}

fn write_binding(
    gpu: &Gpu,
    handles: &Handles,
    target: vk::WriteDescriptorSet,
    wanted: &BindingContents,
    written: &mut BindingContents,
) -> Result<()> {
    let count = written.count as usize;
    if !wanted.inline.is_empty() && wanted.inline != written.inline && wanted.inline.len() <= count {
        gpu.flush()?;
        let mut block = vk::WriteDescriptorSetInlineUniformBlock::default().data(&wanted.inline);
        let write = target.descriptor_type(Type::INLINE_UNIFORM_BLOCK).descriptor_count(wanted.inline.len() as u32);
        // SAFETY: the set is not in use, and the bytes fit its block.
        unsafe { gpu.device.update_descriptor_sets(&[write.push_next(&mut block)], &[]) };
        written.inline.clone_from(&wanted.inline);
    }
    written.descriptors.resize(written.descriptors.len().max(wanted.descriptors.len()).min(count), None);
    for (element, (wanted, known)) in (0..).zip(wanted.descriptors.iter().zip(&mut written.descriptors)) {
        if let Some(descriptor) = wanted.filter(|_| wanted != known) {
            gpu.flush()?;
            write_descriptor(
                gpu,
                handles,
                target.dst_array_element(element),
                descriptor,
                written.has_immutable_samplers,
            );
            *known = *wanted;
        }
    }
    Ok(())
}

fn write_descriptor(
    gpu: &Gpu,
    handles: &Handles,
    target: vk::WriteDescriptorSet,
    descriptor: Descriptor,
    immutable: bool,
) {
    let Descriptor { kind, resource, sampler, image_layout, offset, range, .. } = descriptor;
    let is_null = handles.raw(resource) == 0;
    let lacks_resource = kind != kind::SAMPLER && is_null && !gpu.traits.null_descriptors;
    let lacks_sampler = if immutable {
        kind == kind::SAMPLER
    } else {
        kind <= kind::COMBINED_IMAGE_SAMPLER && handles.raw(sampler) == 0
    };
    let is_known = kind <= kind::INPUT_ATTACHMENT || kind == kind::ACCELERATION_STRUCTURE;
    if lacks_resource || lacks_sampler || !is_known || (is_null && kind == kind::INPUT_ATTACHMENT) {
        return;
    }
    let (offset, range) = if is_null { (0, vk::WHOLE_SIZE) } else { (offset, range) };
    let image_layout = vk::ImageLayout::from_raw(super::replay_layout(image_layout) as i32);
    let image =
        [vk::DescriptorImageInfo { sampler: handles.get(sampler), image_view: handles.get(resource), image_layout }];
    let buffer = [vk::DescriptorBufferInfo { buffer: handles.get(resource), offset, range }];
    let texels = [handles.get(resource)];
    let structures = [handles.get(resource)];
    let mut structures = vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&structures);
    let target = target.descriptor_type(Type::from_raw(kind as i32));
    let write = match kind {
        kind::UNIFORM_TEXEL_BUFFER | kind::STORAGE_TEXEL_BUFFER => target.texel_buffer_view(&texels),
        kind::UNIFORM_BUFFER..=kind::STORAGE_BUFFER_DYNAMIC => target.buffer_info(&buffer),
        kind::ACCELERATION_STRUCTURE => target.descriptor_count(1).push_next(&mut structures),
        _ => target.image_info(&image),
    };
    // SAFETY: the set is not in use, the element is within its binding, and the program wrote this descriptor there.
    unsafe { gpu.device.update_descriptor_sets(&[write], &[]) }
}
