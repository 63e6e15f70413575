//! The acceleration structures that the frames reach, and the buffers that their builds and traces read.

use super::Error;
use super::contents::wait_for;
use super::reach::{Reach, Tables};
use crate::device::Device;
use crate::rays::Inputs;
use framelight_file::Writer;
use framelight_schema::{Call, Command, Handle, f};
use framelight_state::Id;
use framelight_state::effects::{Work, work};
use framelight_state::generated::BUFFER_USAGE_PREPROCESS;
use framelight_state::rays::{Build, Change, Saved, SavedInputs, TOP_LEVEL, binding_tables, changes};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// What the frames' commands name by address.
#[derive(Default)]
pub struct Addressed {
    addresses: BTreeSet<u64>,
    /// They read addresses from memory, which may lead anywhere.
    has_pointers: bool,
    has_top_level: bool,
}

impl Addressed {
    pub fn add_command(&mut self, call: Call) {
        if work(call.command()) == Some(Work::TraceRays) {
            self.addresses.extend(binding_tables(call).map(|(table, _)| table.address));
            self.addresses.insert(call.get(f::indirectDeviceAddress).u64());
            self.has_pointers |= call.command() == Command::vkCmdTraceRaysIndirect2KHR;
        } else if call.command() == Command::vkCmdBuildAccelerationStructuresKHR {
            for change in changes(call) {
                let Change::Build { build, .. } = change else { continue };
                self.addresses.extend(build.inputs().map(|input| input.address));
                self.add_references(&build);
            }
        }
    }

    fn add_references(&mut self, build: &Build) {
        self.has_pointers |= build.follows_pointers();
        self.has_top_level |= build.level == TOP_LEVEL;
    }

    /// Adds it all to what is reached. Instances may name any bottom level that has an address.
    pub fn follow(mut self, tables: &Tables, reach: &mut Reach) {
        let built = &tables.rays.built;
        let converts = reach.objects.values().any(|object| object.stores.converts_to_structures);
        let reached = built.iter().filter(|(id, _)| converts || reach.objects.contains_key(id));
        reached.flat_map(|(_, built)| built).for_each(|(build, _)| self.add_references(build));
        for id in tables.rays.addresses.keys() {
            let is_top_level = matches!(built.get(id), Some(Ok((build, _))) if build.level == TOP_LEVEL);
            if converts || self.has_top_level && !is_top_level {
                reach.read(*id);
            }
        }
        for (id, buffer) in &tables.resources {
            let is_named = |start| self.addresses.range(start..start + buffer.buffer_size).next().is_some();
            if buffer.address.is_some_and(|start| self.has_pointers || is_named(start)) {
                reach.read(*id);
            }
        }
    }
}

/// Whether a buffer holds structures, scratch or preprocessed commands, which a replay keeps elsewhere.
pub fn is_opaque(tables: &Tables, reach: &Reach, buffer: Id) -> bool {
    let structures = reach.objects.values().filter(|object| object.kind == Handle::AccelerationStructureKHR);
    let info = tables.objects.get(buffer).map(|object| object.creation().get(f::pCreateInfo));
    let usage = info.map(framelight_state::buffer::usage);
    tables.rays.scratch.contains(&buffer)
        || usage.is_some_and(|usage| usage.has(BUFFER_USAGE_PREPROCESS))
        || structures.filter_map(|it| it.parent(Handle::Buffer)).any(|storage| storage.id == buffer)
}

pub fn save(device: &Device, tables: &Tables, reach: &Reach, file: &mut Writer) -> Result<Saved, Error> {
    let mut saved = Saved::default();
    let mut positions = FxHashMap::<*const Inputs, Option<usize>>::default();
    for &id in reach.objects.keys() {
        saved.addresses.extend(tables.rays.addresses.get(&id).map(|address| (id, *address)));
        saved.group_handles.extend(tables.rays.group_handles.get(&id).map(|handles| (id, handles.clone())));
        match tables.rays.built.get(&id) {
            None => {}
            Some(Err(reason)) => saved.missing.push((id, reason.clone())),
            Some(Ok((build, inputs))) => {
                let position = match positions.get(&Arc::as_ptr(inputs)) {
                    Some(position) => *position,
                    None => add_inputs(device, inputs, &mut saved, file)?,
                };
                positions.insert(Arc::as_ptr(inputs), position);
                match position {
                    Some(position) => saved.inputs[position].builds.push((id, Build::clone(build))),
                    None => saved.missing.push((id, "there was no memory to keep its inputs in".into())),
                }
            }
        }
    }
    Ok(saved)
}

fn add_inputs(device: &Device, inputs: &Inputs, saved: &mut Saved, file: &mut Writer) -> Result<Option<usize>, Error> {
    let Some(bytes) = inputs.read(|outcome| wait_for(device, outcome).map(drop))? else { return Ok(None) };
    saved.inputs.push(SavedInputs { pieces: inputs.pieces.to_vec(), bytes: file.blobs(&bytes)?, builds: Vec::new() });
    Ok(Some(saved.inputs.len() - 1))
}
