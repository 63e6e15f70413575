//! Builds of acceleration structures, and what a capture holds of them and of ray-tracing pipelines.
//!
//! A structure's bytes mean something only to the driver that built it, so a capture holds what it was built from.

use crate::Id;
use crate::saved::Blob;
use framelight_schema::{Call, Command, Value, f};
use serde::{Deserialize, Serialize};

/// The size of a `VkAccelerationStructureInstanceKHR`.
pub const INSTANCE_SIZE: u64 = 64;
/// The spec allows no other `shaderGroupHandleSize`.
pub const GROUP_HANDLE_SIZE: usize = 32;
pub const TOP_LEVEL: u32 = 0;
const MODE_UPDATE: u32 = 1;
const INDEX_TYPE_UINT16: u32 = 0;
const INDEX_TYPE_NONE: u32 = 1000165000;
const LARGEST_VERTEX: u64 = 32;
const BOX_SIZE: u64 = 24;
const TRANSFORM_SIZE: u64 = 48;

/// Bytes at one of the program's device addresses. With no size, it is not read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Build {
    /// `VkAccelerationStructureTypeKHR`.
    pub level: u32,
    pub flags: u32,
    pub geometries: Vec<Geometry>,
}

/// The offsets of its build range are folded into its addresses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Geometry {
    pub flags: u32,
    pub primitives: u32,
    /// The vertices, boxes, instances or pointers. Vertices may seem to run past the end of their buffer.
    pub data: Input,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Shape {
    Triangles { format: u32, stride: u64, max_vertex: u32, index_type: u32, indices: Input, transform: Input },
    Boxes { stride: u64 },
    Instances,
    InstancePointers,
}

/// What a command does to one structure. Handles are as the command has them.
#[derive(Clone, Debug)]
pub enum Change {
    /// `source` is 0 unless it is an update.
    Build { target: u64, source: u64, scratch: u64, build: Build },
    /// A clone, or a compacting copy.
    Copy { target: u64, source: u64 },
    /// It is made from something that is not recorded, as the reason says.
    Opaque { target: u64, reason: &'static str },
}

#[inline]
pub fn changes_structures(command: Command) -> bool {
    use Command::*;
    matches!(
        command,
        vkCmdBuildAccelerationStructuresKHR
            | vkCmdBuildAccelerationStructuresIndirectKHR
            | vkCmdCopyAccelerationStructureKHR
            | vkCmdCopyMemoryToAccelerationStructureKHR
    )
}

/// `call` is a copy, not a view of the program's own arguments.
pub fn changes(call: Call) -> Vec<Change> {
    let (infos, copy) = (call.get(f::pInfos).iter(), call.get(f::pInfo));
    let target = |info: Value| info.get(f::dstAccelerationStructure).or(info.get(f::dst)).handle();
    match call.command() {
        Command::vkCmdBuildAccelerationStructuresKHR => {
            let build = |(info, ranges): (Value, Value)| Change::Build {
                target: target(info),
                source: match info.get(f::mode).u32() {
                    MODE_UPDATE => info.get(f::srcAccelerationStructure).handle(),
                    _ => 0,
                },
                scratch: address(info.get(f::scratchData)),
                build: Build::of(info, ranges),
            };
            infos.zip(call.get(f::ppBuildRangeInfos).iter()).map(build).collect()
        }
        Command::vkCmdBuildAccelerationStructuresIndirectKHR => {
            infos.map(|info| Change::Opaque { target: target(info), reason: "it was built indirectly" }).collect()
        }
        Command::vkCmdCopyAccelerationStructureKHR => {
            vec![Change::Copy { target: target(copy), source: copy.get(f::src).handle() }]
        }
        Command::vkCmdCopyMemoryToAccelerationStructureKHR => {
            vec![Change::Opaque { target: target(copy), reason: "it was loaded from a serialized copy" }]
        }
        _ => Vec::new(),
    }
}

fn address(union: Value) -> u64 {
    union.get(f::deviceAddress).u64()
}

impl Build {
    fn of(info: Value, ranges: Value) -> Self {
        let geometries = info.get(f::pGeometries).or(info.get(f::ppGeometries)).iter().zip(ranges.iter());
        Self {
            level: info.get(f::r#type).u32(),
            flags: info.get(f::flags).u32(),
            geometries: geometries.map(|(geometry, range)| Geometry::of(geometry, range)).collect(),
        }
    }

    /// All that it reads, but for what pointers to instances lead to.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        let all = self.geometries.iter().flat_map(|geometry| match geometry.shape {
            Shape::Triangles { indices, transform, .. } => [geometry.data, indices, transform],
            _ => [geometry.data, Input::default(), Input::default()],
        });
        all.filter(|input| input.size > 0)
    }

    pub fn follows_pointers(&self) -> bool {
        self.geometries.iter().any(|geometry| matches!(geometry.shape, Shape::InstancePointers))
    }
}

impl Geometry {
    fn of(geometry: Value, range: Value) -> Self {
        let [primitives, offset, first_vertex, transform_offset] =
            [f::primitiveCount, f::primitiveOffset, f::firstVertex, f::transformOffset].map(|it| range.get(it).u64());
        let details = geometry.get(f::geometry);
        let input = |field, offset: u64, size: u64| match address(details.get(field)) {
            0 => Input::default(),
            start => Input { address: start.wrapping_add(offset), size: if primitives == 0 { 0 } else { size } },
        };
        let strided =
            |count: u64, stride: u64, last: u64| count.saturating_sub(1).saturating_mul(stride).saturating_add(last);
        let (data, shape) = if let Some(format) = details.get(f::vertexFormat).present() {
            let (stride, max_vertex) = (details.get(f::vertexStride).u64(), details.get(f::maxVertex).u32());
            let (index_type, skipped) = (details.get(f::indexType).u32(), first_vertex.wrapping_mul(stride));
            let (skipped, count, indices) = if index_type == INDEX_TYPE_NONE {
                (skipped.wrapping_add(offset), 3 * primitives, Input::default())
            } else {
                let index_size = if index_type == INDEX_TYPE_UINT16 { 2 } else { 4 };
                (skipped, u64::from(max_vertex) + 1, input(f::indexData, offset, 3 * primitives * index_size))
            };
            let transform = input(f::transformData, transform_offset, TRANSFORM_SIZE);
            (
                input(f::vertexData, skipped, strided(count, stride, LARGEST_VERTEX)),
                Shape::Triangles { format: format.u32(), stride, max_vertex, index_type, indices, transform },
            )
        } else if let Some(stride) = details.get(f::stride).present().map(Value::u64) {
            (input(f::data, offset, strided(primitives, stride, BOX_SIZE)), Shape::Boxes { stride })
        } else if details.get(f::arrayOfPointers).bool() {
            (input(f::data, offset, primitives * 8), Shape::InstancePointers)
        } else {
            (input(f::data, offset, primitives * INSTANCE_SIZE), Shape::Instances)
        };
        Self { flags: geometry.get(f::flags).u32(), primitives: primitives as u32, data, shape }
    }
}

/// The ray generation, miss, hit and callable tables that a trace names, each with its stride. They are empty for
/// `vkCmdTraceRaysIndirect2KHR`, which has them in memory.
pub fn binding_tables(call: Call) -> [(Input, u64); 4] {
    [
        f::pRaygenShaderBindingTable,
        f::pMissShaderBindingTable,
        f::pHitShaderBindingTable,
        f::pCallableShaderBindingTable,
    ]
    .map(|field| [f::deviceAddress, f::size, f::stride].map(|part| call.get(field).get(part).u64()))
    .map(|[address, size, stride]| (Input { address, size }, stride))
}

/// Where some of the program's bytes lie in a copy.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Piece {
    pub input: Input,
    pub offset: u64,
}

impl Piece {
    /// The place of an address in the copy that these pieces make up, and how many bytes follow it there.
    pub fn find(pieces: &[Self], address: u64) -> Option<(u64, u64)> {
        let within = |piece: &Self| {
            let skipped = address.checked_sub(piece.input.address).filter(|it| *it < piece.input.size)?;
            Some((piece.offset.checked_add(skipped)?, piece.input.size - skipped))
        };
        pieces.iter().filter_map(within).max_by_key(|(_, room)| *room)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Saved {
    /// Of the structures whose addresses the program asked for.
    pub addresses: Vec<(Id, u64)>,
    /// The inputs of the commands that last built the keyframe's structures.
    pub inputs: Vec<SavedInputs>,
    /// The keyframe's structures that cannot be built again, each with the reason.
    pub missing: Vec<(Id, String)>,
    /// For each ray-tracing pipeline, the handles of all its groups.
    pub group_handles: Vec<(Id, Vec<u8>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedInputs {
    pub pieces: Vec<Piece>,
    pub bytes: Blob,
    pub builds: Vec<(Id, Build)>,
}
