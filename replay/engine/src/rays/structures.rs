//! The program's acceleration structures: making them, changing them, and going back.

use super::build::Description;
use super::source::{REFERENCE_OFFSET, Source};
use super::{ALIGNMENT, Addressed, ProgramMemory, word};
use crate::error::{Error, Result};
use crate::gpu::{Buffer, Gpu, Owned, Placement};
use ash::khr::acceleration_structure::Device as Api;
use ash::vk::{self, BufferUsageFlags as Usage};
use framelight_model::Capture;
use framelight_schema::{Call, Handle, f};
use framelight_state::Id;
use framelight_state::rays::{Build, Change, Geometry, INSTANCE_SIZE, TOP_LEVEL, changes};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

struct Structure {
    owned: Owned,
    storage: Buffer,
    level: vk::AccelerationStructureTypeKHR,
    address: u64,
}

#[derive(Clone, Default)]
struct Contents {
    /// The structures that have been built, each with whether all that its instances named was there.
    built: FxHashMap<Id, bool>,
    /// By the program's address, the one that was built there last.
    latest: FxHashMap<u64, Id>,
}

pub struct Structures {
    gpu: Rc<Gpu>,
    api: Api,
    all: FxHashMap<Id, Structure>,
    program_addresses: FxHashMap<Id, u64>,
    /// Those that the frames change.
    changed: FxHashSet<Id>,
    contents: Contents,
}

/// Clones of the structures that the frames change.
#[derive(Default)]
pub struct StructuresSnapshot {
    clones: Vec<(Id, Structure)>,
    contents: Contents,
}

/// A command whose inputs have been translated.
#[derive(Default)]
pub struct Ready {
    builds: Vec<Description>,
    /// From which structure, and to which.
    copies: Vec<(Id, Id)>,
    /// As [`Contents::built`] will have them.
    results: Vec<(Id, bool)>,
    is_unsure: bool,
}

impl Structures {
    /// Makes each structure large enough for all that is ever put in it. `made` is given its handle.
    pub fn create(gpu: &Rc<Gpu>, capture: &Capture, mut made: impl FnMut(Id, u64)) -> Result<Self> {
        let saved = &capture.manifest.rays;
        let mut this = Self {
            gpu: gpu.clone(),
            api: Api::new(&gpu.instance.raw, &gpu.device),
            all: FxHashMap::default(),
            program_addresses: saved.addresses.iter().copied().collect(),
            changed: FxHashSet::default(),
            contents: Contents::default(),
        };
        if capture.objects_of(Handle::AccelerationStructureKHR).next().is_none() {
            return Ok(this);
        }
        if gpu.function("vkCreateAccelerationStructureKHR").is_none() {
            let name = &gpu.traits.name;
            return Err(Error::Unsupported(format!(
                "{name} has no acceleration structures; replay on a device that has"
            )));
        }
        if let Some((id, reason)) = saved.missing.first() {
            return Err(cannot_rebuild(capture, *id, reason));
        }
        let distinct: FxHashSet<u64> = this.program_addresses.values().copied().collect();
        if distinct.len() < saved.addresses.len()
            && capture.shaders().iter().any(|it| it.stores().converts_to_structures)
        {
            return Err(Error::Unsupported(
                "a shader takes acceleration structures by address, and two of them had one address within these \
                 frames; capture a frame that makes none in the place of another"
                    .into(),
            ));
        }
        let sizes = this.plan_sizes(capture)?;
        for object in capture.objects_of(Handle::AccelerationStructureKHR) {
            let level = vk::AccelerationStructureTypeKHR::from_raw(capture.create_info(object).get(f::r#type).i32());
            let structure = this.make(level, sizes.get(&object.id).copied().unwrap_or(ALIGNMENT))?;
            made(object.id, structure.owned.raw());
            this.all.insert(object.id, structure);
        }
        Ok(this)
    }

    fn plan_sizes(&mut self, capture: &Capture) -> Result<FxHashMap<Id, u64>> {
        let mut sizes = FxHashMap::default();
        for (id, build) in capture.manifest.rays.inputs.iter().flat_map(|inputs| &inputs.builds) {
            sizes.insert(*id, Description::storage_size(&self.api, build)?);
        }
        let mut copies = Vec::new();
        for change in capture.calls.iter().flat_map(changes) {
            match change {
                Change::Build { target, build, .. } => {
                    let size = sizes.entry(target).or_default();
                    *size = Description::storage_size(&self.api, &build)?.max(*size);
                    self.changed.insert(target);
                }
                Change::Copy { target, source } => copies.push((source, target)),
                Change::Opaque { target, reason } => return Err(cannot_rebuild(capture, target, reason)),
            }
        }
        self.changed.extend(copies.iter().map(|(_, target)| target));
        // Each copy is played as a clone, as the compacted size is not known in time.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (source, target) in &copies {
                if let Some(&size) = sizes.get(source).filter(|size| Some(*size) > sizes.get(target)) {
                    sizes.insert(*target, size);
                    has_grown = true;
                }
            }
        }
        Ok(sizes)
    }

    fn make(&self, level: vk::AccelerationStructureTypeKHR, size: u64) -> Result<Structure> {
        let usage = Usage::ACCELERATION_STRUCTURE_STORAGE_KHR | Usage::SHADER_DEVICE_ADDRESS;
        let storage = self.gpu.aligned_buffer(size, usage, Placement::Device, ALIGNMENT)?;
        let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(storage.handle()).size(size).ty(level);
        // SAFETY: the buffer is bound, has that size and usage, and is kept with the structure.
        let owned = self.gpu.own(unsafe { self.api.create_acceleration_structure(&info, None) })?;
        let query = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(owned.handle());
        // SAFETY: it has just been made, in a buffer that has an address.
        let address = unsafe { self.api.get_acceleration_structure_device_address(&query) };
        Ok(Structure { owned, storage, level, address })
    }

    fn get(&self, id: Id) -> Result<&Structure> {
        self.all.get(&id).ok_or_else(|| Error::Damaged(format!("acceleration structure {id} is built but never made")))
    }

    pub fn built(&self, id: Id) -> Option<vk::AccelerationStructureKHR> {
        self.all.get(&id).filter(|_| self.contents.built.contains_key(&id)).map(|it| it.owned.handle())
    }

    /// The one that was last built at an address of the program's.
    pub fn built_at(&self, address: u64) -> Option<Id> {
        self.contents.latest.get(&address).copied()
    }

    /// The program's address of each structure that it asked about, and the replay's.
    pub fn addresses(&self) -> Vec<(u64, u64)> {
        self.program_addresses.iter().filter_map(|(id, address)| Some((*address, self.all.get(id)?.address))).collect()
    }

    /// Builds what the keyframe holds, once its memory has been loaded. Returns notices.
    pub fn build_keyframe(&mut self, memory: ProgramMemory) -> Result<Vec<String>> {
        let mut notices = Vec::new();
        for is_top in [false, true] {
            for inputs in &memory.capture.manifest.rays.inputs {
                let mut builds = inputs.builds.iter().filter(|(_, it)| (it.level == TOP_LEVEL) == is_top).peekable();
                let Some(source) = builds.peek().map(|_| Source::saved(memory, inputs)).transpose()? else { continue };
                for (id, build) in builds {
                    let mut ready = Ready::default();
                    self.add_build(&mut ready, &source, build, *id, 0)?;
                    if ready.is_unsure {
                        notices.push(format!(
                            "{} was built from pointers into other buffers, so its instances are those that these \
                             held when the frame began",
                            memory.capture.link(Handle::AccelerationStructureKHR, *id)
                        ));
                    }
                    self.gpu.barrier();
                    self.record(ready)?;
                    // This frees its scratch, and keeps any one submit short.
                    self.gpu.flush()?;
                }
            }
        }
        Ok(notices)
    }

    /// May run what is recorded.
    pub fn prepare(&self, call: Call, memory: ProgramMemory) -> Result<Ready> {
        let mut ready = Ready::default();
        for change in changes(call) {
            match change {
                Change::Build { target, source, build, .. } => {
                    self.add_build(&mut ready, &Source::live(memory), &build, target, source)?;
                }
                Change::Copy { target, source } => {
                    let Some(&is_whole) = self.contents.built.get(&source) else { continue };
                    ready.copies.push((source, target));
                    ready.results.push((target, is_whole));
                }
                Change::Opaque { target, reason } => return Err(cannot_rebuild(memory.capture, target, reason)),
            }
        }
        // The program's barriers do not cover the engine's buffers, nor need they a clone of a compacted structure.
        self.gpu.barrier();
        Ok(ready)
    }

    fn add_build(&self, ready: &mut Ready, source: &Source, build: &Build, target: Id, updated: Id) -> Result<()> {
        let (mut buffers, mut is_whole) = (Vec::new(), true);
        let instances = |geometry: &Geometry| {
            let (mut bytes, is_sure) = source.instances(geometry)?;
            ready.is_unsure |= !is_sure;
            is_whole &= self.translate_references(&mut bytes);
            let usage = Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
            let buffer = Addressed::filled(&self.gpu, u64::from(geometry.primitives) * INSTANCE_SIZE, usage, &bytes)?;
            let address = buffer.address;
            buffers.push(buffer);
            Ok(address)
        };
        let mut description = Description::new(build, |input| source.translate(input), instances)?;
        let sizes = description.sizes(&self.api);
        let mut scratch_size = sizes.build_scratch_size;
        // An update may not change which instances are active, as leaving one out does.
        if is_whole && self.contents.built.get(&updated) == Some(&true) {
            description.info.mode = vk::BuildAccelerationStructureModeKHR::UPDATE;
            description.info.src_acceleration_structure = self.get(updated)?.owned.handle();
            scratch_size = sizes.update_scratch_size;
        }
        let scratch = Addressed::new(&self.gpu, scratch_size, Usage::STORAGE_BUFFER)?;
        description.info.scratch_data.device_address = scratch.address;
        description.info.dst_acceleration_structure = self.get(target)?.owned.handle();
        buffers.push(scratch);
        description.buffers = buffers;
        ready.builds.push(description);
        ready.results.push((target, is_whole));
        Ok(())
    }

    /// An instance of a structure that is gone becomes inactive. Returns whether there was none.
    fn translate_references(&self, instances: &mut [u8]) -> bool {
        let mut is_whole = true;
        for instance in instances.chunks_exact_mut(INSTANCE_SIZE as usize) {
            let reference = &mut instance[REFERENCE_OFFSET..];
            let structure = self.contents.latest.get(&word(reference)).and_then(|id| self.all.get(id));
            is_whole &= structure.is_some() || word(reference) == 0;
            reference.copy_from_slice(&structure.map_or(0, |it| it.address).to_le_bytes());
        }
        is_whole
    }

    pub fn record(&mut self, ready: Ready) -> Result<()> {
        if !ready.builds.is_empty() {
            let infos: Vec<_> = ready.builds.iter().map(Description::whole_info).collect();
            let ranges: Vec<_> = ready.builds.iter().map(|build| build.ranges.as_slice()).collect();
            // SAFETY: these are the program's builds, with the replay's addresses and with room of this driver's sizes.
            unsafe { self.api.cmd_build_acceleration_structures(self.gpu.commands(), &infos, &ranges) };
        }
        for (source, target) in ready.copies {
            self.copy(self.get(source)?, self.get(target)?);
        }
        for (id, is_whole) in ready.results {
            self.contents.built.insert(id, is_whole);
            self.contents.latest.extend(self.program_addresses.get(&id).map(|address| (*address, id)));
        }
        Ok(())
    }

    fn copy(&self, from: &Structure, to: &Structure) {
        let info = vk::CopyAccelerationStructureInfoKHR::default().src(from.owned.handle()).dst(to.owned.handle());
        // SAFETY: callers copy only from one that has been built, and to one that is as large.
        unsafe { self.api.cmd_copy_acceleration_structure(self.gpu.commands(), &info) };
    }

    /// The bytes that a snapshot takes at most.
    pub fn changed_size(&self) -> u64 {
        self.changed.iter().filter_map(|id| Some(self.all.get(id)?.storage.size)).sum()
    }

    /// Callers place the barriers.
    pub fn snapshot(&self) -> Result<StructuresSnapshot> {
        let clones = self.changed.iter().filter(|id| self.contents.built.contains_key(id)).map(|&id| {
            let original = self.get(id)?;
            let clone = self.make(original.level, original.storage.size)?;
            self.copy(original, &clone);
            Ok((id, clone))
        });
        Ok(StructuresSnapshot { clones: clones.collect::<Result<_>>()?, contents: self.contents.clone() })
    }

    /// Callers place the barriers.
    pub fn restore(&mut self, snapshot: &StructuresSnapshot) -> Result<()> {
        self.contents.clone_from(&snapshot.contents);
        snapshot.clones.iter().try_for_each(|(id, clone)| self.get(*id).map(|original| self.copy(clone, original)))
    }
}

fn cannot_rebuild(capture: &Capture, id: Id, reason: &str) -> Error {
    Error::Unsupported(format!(
        "{} cannot be built again, as {reason}; have the program build it with vkCmdBuildAccelerationStructuresKHR. \
         Events, state and shaders can still be inspected",
        capture.link(Handle::AccelerationStructureKHR, id)
    ))
}
