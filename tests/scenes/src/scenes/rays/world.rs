//! Buffers with addresses, and acceleration structures.

use crate::harness::{Commands, Gpu};
use ash::khr::acceleration_structure::Device as Api;
use ash::vk::{self, BufferUsageFlags as Usage, BuildAccelerationStructureFlagsKHR as Flags};

type Geometry = vk::AccelerationStructureGeometryKHR<'static>;
type Range = vk::AccelerationStructureBuildRangeInfoKHR;

/// The size of each buffer, which is ample for these few primitives.
const ROOM: u64 = 1 << 16;
pub const INPUT: Usage = Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;

/// It has its memory to itself, and stays mapped.
#[derive(Clone, Copy)]
pub struct Addressed {
    pub raw: vk::Buffer,
    pub address: u64,
    memory: vk::DeviceMemory,
    mapping: *mut u8,
}

impl Addressed {
    /// The caller frees it.
    pub fn unowned(gpu: &Gpu, usage: Usage) -> Self {
        let device = &gpu.device;
        let usage = usage | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_DST;
        let raw = call!(device.create_buffer(&vk::BufferCreateInfo::default().size(ROOM).usage(usage), None)).unwrap();
        let mappable = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let is_mapped = usage.intersects(INPUT | Usage::SHADER_BINDING_TABLE_KHR);
        let wanted = if is_mapped { mappable } else { vk::MemoryPropertyFlags::DEVICE_LOCAL };
        let memory = gpu.allocate_addressed(raw, wanted);
        call!(device.bind_buffer_memory(raw, memory, 0)).unwrap();
        let map = || call!(device.map_memory(memory, 0, ROOM, Default::default())).unwrap().cast();
        let address = gpu.address_of(raw);
        Self { raw, address, memory, mapping: if is_mapped { map() } else { std::ptr::null_mut() } }
    }

    pub fn new(gpu: &Gpu, name: &str, usage: Usage) -> Self {
        let buffer = Self::unowned(gpu, usage);
        gpu.name(buffer.raw, name);
        gpu.at_end(move |gpu| buffer.free(gpu));
        buffer
    }

    pub fn free(self, gpu: &Gpu) {
        call!(gpu.device.destroy_buffer(self.raw, None));
        call!(gpu.device.free_memory(self.memory, None));
    }

    pub fn write<T: bytemuck::Pod>(self, offset: u64, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        assert!(!self.mapping.is_null() && offset + bytes.len() as u64 <= ROOM);
        // SAFETY: the range lies in the mapping.
        unsafe { self.mapping.add(offset as usize).copy_from(bytes.as_ptr(), bytes.len()) };
    }

    /// Has the GPU write it, between barriers.
    pub fn update<T: bytemuck::Pod>(self, commands: Commands, offset: u64, values: &[T]) {
        commands.memory_barrier();
        call!(commands.gpu.device.cmd_update_buffer(commands.raw, self.raw, offset, bytemuck::cast_slice(values)));
        commands.memory_barrier();
    }

    fn at(self, offset: u64) -> vk::DeviceOrHostAddressConstKHR {
        vk::DeviceOrHostAddressConstKHR { device_address: self.address + offset }
    }
}

#[derive(Clone, Copy)]
pub struct Structure {
    pub raw: vk::AccelerationStructureKHR,
    pub address: u64,
    level: vk::AccelerationStructureTypeKHR,
    storage: Addressed,
}

/// A `VkAccelerationStructureInstanceKHR`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Instance {
    transform: [f32; 12],
    index_and_mask: u32,
    record: u32,
    reference: u64,
}

impl Structure {
    /// `index` is what a query sees, and `record` the hit record that a pipeline runs.
    pub fn at(self, x: u64, y: u64, index: u32, record: u32) -> Instance {
        let transform = [1.0, 0.0, 0.0, x as f32, 0.0, 1.0, 0.0, y as f32, 0.0, 0.0, 1.0, 0.0];
        Instance { transform, index_and_mask: 0xff << 24 | index, record, reference: self.address }
    }

    fn destroy(self, gpu: &Gpu) {
        call!(Api::new(&gpu.instance, &gpu.device).destroy_acceleration_structure(self.raw, None));
        self.storage.free(gpu);
    }
}

pub struct World<'a> {
    gpu: &'a Gpu,
    api: Api,
    scratch: Addressed,
}

impl<'a> World<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let scratch = Addressed::new(gpu, "scratch", Usage::STORAGE_BUFFER);
        Self { gpu, api: Api::new(&gpu.instance, &gpu.device), scratch }
    }

    fn unowned(&self, level: vk::AccelerationStructureTypeKHR, size: u64) -> Structure {
        let storage = Addressed::unowned(self.gpu, Usage::ACCELERATION_STRUCTURE_STORAGE_KHR);
        let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(storage.raw).size(size).ty(level);
        let raw = call!(self.api.create_acceleration_structure(&info, None)).unwrap();
        let query = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(raw);
        Structure { raw, address: call!(self.api.get_acceleration_structure_device_address(&query)), level, storage }
    }

    fn own(&self, name: &str, structure: Structure) -> Structure {
        self.gpu.name(structure.raw, name);
        self.gpu.at_end(move |gpu| structure.destroy(gpu));
        structure
    }

    pub fn top_level(&self, name: &str) -> Structure {
        self.own(name, self.unowned(vk::AccelerationStructureTypeKHR::TOP_LEVEL, ROOM))
    }

    fn build(&self, commands: Commands, target: Structure, geometry: Geometry, range: Range, is_update: bool) {
        let geometries = [geometry];
        let mut info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(target.level)
            .flags(Flags::ALLOW_UPDATE | Flags::ALLOW_COMPACTION)
            .geometries(&geometries)
            .dst_acceleration_structure(target.raw)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: self.scratch.address.next_multiple_of(256) });
        if is_update {
            info = info.mode(vk::BuildAccelerationStructureModeKHR::UPDATE).src_acceleration_structure(target.raw);
        }
        let (kind, mut sizes) = (vk::AccelerationStructureBuildTypeKHR::DEVICE, Default::default());
        call!(self.api.get_acceleration_structure_build_sizes(kind, &info, &[range.primitive_count], &mut sizes));
        assert!(sizes.acceleration_structure_size <= ROOM && sizes.build_scratch_size <= ROOM - 256);
        commands.memory_barrier();
        call!(self.api.cmd_build_acceleration_structures(commands.raw, &[info], &[&[range]]));
        commands.memory_barrier();
    }

    /// From three instances, or pointers to them, at the start of a buffer.
    pub fn build_top(&self, commands: Commands, target: Structure, from: Addressed, pointers: bool, is_update: bool) {
        let instances =
            vk::AccelerationStructureGeometryInstancesDataKHR::default().array_of_pointers(pointers).data(from.at(0));
        let geometry = Geometry::default().geometry_type(vk::GeometryTypeKHR::INSTANCES);
        let geometry = geometry.geometry(vk::AccelerationStructureGeometryDataKHR { instances });
        self.build(commands, target, geometry, Range::default().primitive_count(3), is_update);
    }

    pub fn copy(&self, commands: Commands, from: Structure, to: Structure, mode: vk::CopyAccelerationStructureModeKHR) {
        let info = vk::CopyAccelerationStructureInfoKHR::default().src(from.raw).dst(to.raw).mode(mode);
        commands.memory_barrier();
        call!(self.api.cmd_copy_acceleration_structure(commands.raw, &info));
        commands.memory_barrier();
    }

    /// `square`, `bar` and `box`.
    pub fn bottom_levels(&self) -> [Structure; 3] {
        use vk::AccelerationStructureGeometryDataKHR as Data;
        let [square, bar, cube] = [(); 3].map(|()| self.unowned(vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, ROOM));
        let input = Addressed::unowned(self.gpu, INPUT);
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(input.at(0))
            .vertex_stride(12)
            .max_vertex(7);
        let of_triangles = |triangles| Geometry::default().geometry(Data { triangles });
        let corners = |x: f32, y: f32| [[0.0, 0.0, 0.0], [x, 0.0, 0.0], [0.0, y, 0.0], [x, y, 0.0]];
        let (order, two) = ([0u16, 1, 2, 2, 1, 3], Range::default().primitive_count(2));
        self.gpu.run_now(|commands| {
            input.update(commands, 24, &corners(16.0, 16.0));
            input.update(commands, 260, &order);
            let indexed = triangles.index_type(vk::IndexType::UINT16).index_data(input.at(256));
            self.build(commands, square, of_triangles(indexed), two.first_vertex(2).primitive_offset(4), false);

            input.update(commands, 24, &order.map(|index| corners(8.0, 4.0)[usize::from(index)]));
            input.update(commands, 272, &[2f32, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
            let scaled = triangles.index_type(vk::IndexType::NONE_KHR).transform_data(input.at(256));
            let range = two.first_vertex(1).primitive_offset(12).transform_offset(16);
            self.build(commands, bar, of_triangles(scaled), range, false);

            input.update(commands, 24, &[0f32, 0.0, 0.0, 8.0, 8.0, 1.0]);
            let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().data(input.at(0)).stride(24);
            let boxes = Geometry::default().geometry_type(vk::GeometryTypeKHR::AABBS).geometry(Data { aabbs });
            self.build(commands, cube, boxes, Range::default().primitive_count(1).primitive_offset(24), false);
            input.update(commands, 0, &[0u32; 128]);
        });
        input.free(self.gpu);
        [self.own("square", self.compact(square)), self.own("bar", bar), self.own("box", cube)]
    }

    /// Has the GPU write a structure's compacted size to the first query of a pool from [`Self::size_pool`].
    pub fn measure(&self, commands: Commands, structure: Structure, pool: vk::QueryPool) {
        let kind = vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR;
        call!(self.gpu.device.cmd_reset_query_pool(commands.raw, pool, 0, 1));
        commands.memory_barrier();
        call!(self.api.cmd_write_acceleration_structures_properties(commands.raw, &[structure.raw], kind, pool, 0));
    }

    pub fn size_pool(&self) -> vk::QueryPool {
        let info =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR);
        self.gpu
            .own(call!(self.gpu.device.create_query_pool(&info.query_count(1), None)), ash::Device::destroy_query_pool)
    }

    fn compact(&self, original: Structure) -> Structure {
        let (pool, mut size) = (self.size_pool(), [0u64]);
        self.gpu.run_now(|commands| self.measure(commands, original, pool));
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        call!(self.gpu.device.get_query_pool_results(pool, 0, &mut size, flags)).unwrap();
        let compacted = self.unowned(original.level, size[0]);
        self.gpu.run_now(|it| self.copy(it, original, compacted, vk::CopyAccelerationStructureModeKHR::COMPACT));
        original.destroy(self.gpu);
        compacted
    }
}
