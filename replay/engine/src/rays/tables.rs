//! Traces, with shader binding tables that hold this driver's handles and the program's record data.

use super::{Addressed, ProgramMemory, word};
use crate::error::{During, Error, Result};
use crate::functions::Functions;
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Command, f};
use framelight_state::Id;
use framelight_state::rays::{GROUP_HANDLE_SIZE, Input, binding_tables};
use rustc_hash::FxHashMap;

/// The sizes of a `VkTraceRaysIndirectCommandKHR`, and of the tables at the start of its second form.
const EXTENT_SIZE: u64 = 12;
const TABLES_SIZE: u64 = 88;

/// A trace that is ready to record. An indirect one has become direct.
pub struct Trace {
    regions: [vk::StridedDeviceAddressRegionKHR; 4],
    extent: [u64; 3],
    _tables: Vec<Addressed>,
}

impl Trace {
    /// Runs what is recorded.
    pub fn prepare(call: Call, pipeline: Id, memory: ProgramMemory, functions: &Functions) -> Result<Self> {
        let (tables, extent) = arguments(call, memory)?;
        let handles = group_handles(pipeline, memory, functions)?;
        let mapped = mapped_addresses(pipeline, memory);
        let contents = memory.read(&tables.map(|(table, _)| table))?;
        let (mut regions, mut kept) = ([vk::StridedDeviceAddressRegionKHR::default(); 4], Vec::new());
        for (((table, stride), mut bytes), region) in tables.into_iter().zip(contents).zip(&mut regions) {
            if table.address == 0 || table.size == 0 {
                continue;
            } else if bytes.is_empty() {
                return Err(memory.stray(table.address));
            }
            translate_records(&mut bytes, stride as usize, &mapped, memory);
            let (bytes, stride) = rewrite(&bytes, stride as usize, &handles);
            let table = Addressed::filled(memory.gpu, 0, vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR, &bytes)?;
            *region = region.device_address(table.address).size(bytes.len() as u64).stride(stride as u64);
            kept.push(table);
        }
        regions[0].stride = regions[0].size;
        memory.gpu.barrier();
        Ok(Self { regions, extent, _tables: kept })
    }

    /// The pipeline that it was prepared for is bound.
    pub fn record(self, functions: &Functions) -> Result<()> {
        let regions = self.regions.each_ref().map(|region| std::ptr::from_ref(region) as u64);
        // SAFETY: this is the program's trace, with tables that hold its pipeline's handles.
        unsafe { functions.record_with(Command::vkCmdTraceRaysKHR, &[&regions[..], &self.extent].concat()) }
    }
}

/// Each table with its stride, and the numbers of rays.
type Arguments = ([(Input, u64); 4], [u64; 3]);

fn arguments(call: Call, memory: ProgramMemory) -> Result<Arguments> {
    let read = |size| memory.read_whole(Input { address: call.get(f::indirectDeviceAddress).u64(), size });
    let extent = |bytes: &[u8]| [0, 1, 2].map(|axis| u32::from_le_bytes(bytes.as_chunks().0[axis]).into());
    Ok(match call.command() {
        Command::vkCmdTraceRaysIndirectKHR => (binding_tables(call), extent(&read(EXTENT_SIZE)?)),
        Command::vkCmdTraceRaysIndirect2KHR => {
            let bytes = read(TABLES_SIZE + EXTENT_SIZE)?;
            let field = |index: usize| word(&bytes[8 * index..]);
            // The first table has no stride: it is one record.
            let table =
                |at| (Input { address: field(at), size: field(at + 1) }, if at == 0 { 0 } else { field(at + 2) });
            ([0, 2, 5, 8].map(table), extent(&bytes[TABLES_SIZE as usize..]))
        }
        _ => (binding_tables(call), [f::width, f::height, f::depth].map(|axis| call.get(axis).u64())),
    })
}

type GroupHandle = [u8; GROUP_HANDLE_SIZE];

/// This driver's handle for each that the program's gave.
fn group_handles(
    pipeline: Id,
    memory: ProgramMemory,
    functions: &Functions,
) -> Result<FxHashMap<GroupHandle, GroupHandle>> {
    let saved = memory.capture.manifest.rays.group_handles.iter().find(|(id, _)| *id == pipeline);
    let (_, theirs) = saved.ok_or_else(|| Error::Damaged("a trace has no ray-tracing pipeline".into()))?;
    let (theirs, command) = (theirs.as_chunks().0, Command::vkGetRayTracingShaderGroupHandlesKHR);
    let mut ours = vec![GroupHandle::default(); theirs.len()];
    let (device, count, size) = (memory.gpu.device.handle().as_raw(), ours.len() as u64, size_of_val(theirs) as u64);
    let arguments = [device, memory.handles.raw(pipeline), 0, count, size, ours.as_mut_ptr() as u64];
    // SAFETY: the pipeline has as many groups as the program's had, and there is room for their handles.
    let result = unsafe { command.invoke(functions.get(command)?, &arguments) };
    vk::Result::from_raw(result as i32).result().during("asking for a pipeline's group handles")?;
    Ok(theirs.iter().copied().zip(ours).collect())
}

/// By the program's handles, where in a record's data mappings to descriptor heaps find addresses.
fn mapped_addresses(pipeline: Id, memory: ProgramMemory) -> FxHashMap<GroupHandle, Vec<usize>> {
    let saved = memory.capture.manifest.rays.group_handles.iter().filter(|(id, _)| *id == pipeline);
    let handles = saved.flat_map(|(_, handles)| handles.as_chunks().0).copied();
    handles.zip(memory.capture.record_addresses(pipeline)).filter(|(_, offsets)| !offsets.is_empty()).collect()
}

fn translate_records(
    table: &mut [u8],
    stride: usize,
    mapped: &FxHashMap<GroupHandle, Vec<usize>>,
    memory: ProgramMemory,
) {
    let record_size = if stride == 0 { table.len() } else { stride };
    for (handle, data) in table.chunks_mut(record_size).filter_map(<[u8]>::split_first_chunk_mut::<GROUP_HANDLE_SIZE>) {
        for offset in mapped.get(handle).into_iter().flatten() {
            if let Some(word) = data.get_mut(*offset..).and_then(<[u8]>::first_chunk_mut) {
                *word = memory.addresses.mapped(memory.capture, u64::from_le_bytes(*word), memory.event).to_le_bytes();
            }
        }
    }
}

/// Returns the table and its stride, which suits every driver. A record with no known handle gets the null one.
fn rewrite(table: &[u8], stride: usize, handles: &FxHashMap<GroupHandle, GroupHandle>) -> (Vec<u8>, usize) {
    let record_size = if stride == 0 { table.len() } else { stride.max(GROUP_HANDLE_SIZE).min(table.len()) };
    let padded_size = record_size.next_multiple_of(GROUP_HANDLE_SIZE);
    let mut rewritten = Vec::new();
    for record in table.chunks(record_size) {
        let (handle, data) = record.split_first_chunk().unwrap_or((&[0; _], &[]));
        let end = rewritten.len() + padded_size;
        rewritten.extend(handles.get(handle).copied().unwrap_or_default());
        rewritten.extend(data);
        rewritten.resize(end, 0);
    }
    (rewritten, if stride == 0 { 0 } else { padded_size })
}

#[test]
fn a_table_gets_new_handles_and_keeps_its_data() {
    let handles = [([1; 32], [7; 32])].into_iter().collect();
    let table = [&[1; 32][..], &[2; 16], &[3; 32], &[4; 16]].concat();
    let expected = [&[7; 32][..], &[2; 16], &[0; 16], &[0; 32], &[4; 16], &[0; 16]].concat();
    assert_eq!(rewrite(&table, 48, &handles), (expected, 64));
}

#[test]
fn a_stride_smaller_than_a_handle_does_not_multiply_a_table() {
    assert_eq!(rewrite(&[1; 64], 1, &FxHashMap::default()), (vec![0; 64], 32));
}
