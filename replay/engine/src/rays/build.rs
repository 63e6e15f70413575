//! One build, in the driver's terms.

use super::Addressed;
use crate::error::Result;
use ash::khr::acceleration_structure::Device as Api;
use ash::vk::{self, GeometryTypeKHR as Type};
use framelight_state::rays::{Build, Geometry, Input, Shape};

pub struct Description {
    /// Without its geometries.
    pub info: vk::AccelerationStructureBuildGeometryInfoKHR<'static>,
    geometries: Vec<vk::AccelerationStructureGeometryKHR<'static>>,
    pub ranges: Vec<vk::AccelerationStructureBuildRangeInfoKHR>,
    /// The engine's own buffers that it uses.
    pub buffers: Vec<Addressed>,
}

impl Description {
    /// Instances are always given packed, at the address that `instances` returns.
    pub fn new(
        build: &Build,
        translate: impl Fn(Input) -> Result<u64>,
        mut instances: impl FnMut(&Geometry) -> Result<u64>,
    ) -> Result<Self> {
        let at = |device_address| vk::DeviceOrHostAddressConstKHR { device_address };
        let describe = |geometry: &Geometry| {
            use vk::AccelerationStructureGeometryDataKHR as Data;
            let (kind, data) = match geometry.shape {
                Shape::Triangles { format, stride, max_vertex, index_type, indices, transform } => {
                    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                        .vertex_format(vk::Format::from_raw(format as i32))
                        .vertex_data(at(translate(geometry.data)?))
                        .vertex_stride(stride)
                        .max_vertex(max_vertex)
                        .index_type(vk::IndexType::from_raw(index_type as i32))
                        .index_data(at(translate(indices)?))
                        .transform_data(at(translate(transform)?));
                    (Type::TRIANGLES, Data { triangles })
                }
                Shape::Boxes { stride } => {
                    let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default().stride(stride);
                    (Type::AABBS, Data { aabbs: aabbs.data(at(translate(geometry.data)?)) })
                }
                Shape::Instances | Shape::InstancePointers => {
                    let data = vk::AccelerationStructureGeometryInstancesDataKHR::default();
                    (Type::INSTANCES, Data { instances: data.data(at(instances(geometry)?)) })
                }
            };
            let flags = vk::GeometryFlagsKHR::from_raw(geometry.flags);
            Ok(vk::AccelerationStructureGeometryKHR::default().geometry_type(kind).geometry(data).flags(flags))
        };
        let range =
            |it: &Geometry| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(it.primitives);
        Ok(Self {
            info: vk::AccelerationStructureBuildGeometryInfoKHR::default()
                .ty(vk::AccelerationStructureTypeKHR::from_raw(build.level as i32))
                .flags(vk::BuildAccelerationStructureFlagsKHR::from_raw(build.flags)),
            geometries: build.geometries.iter().map(describe).collect::<Result<_>>()?,
            ranges: build.geometries.iter().map(range).collect(),
            buffers: Vec::new(),
        })
    }

    /// The storage that a build needs on this driver.
    pub fn storage_size(api: &Api, build: &Build) -> Result<u64> {
        let unread = Self::new(build, |input| Ok(if input.size == 0 { 0 } else { input.address }), |_| Ok(0))?;
        Ok(unread.sizes(api).acceleration_structure_size)
    }

    pub fn whole_info(&self) -> vk::AccelerationStructureBuildGeometryInfoKHR<'_> {
        self.info.geometries(&self.geometries)
    }

    pub fn sizes(&self, api: &Api) -> vk::AccelerationStructureBuildSizesInfoKHR<'static> {
        let counts: Vec<_> = self.ranges.iter().map(|range| range.primitive_count).collect();
        let (on_device, mut sizes) = (vk::AccelerationStructureBuildTypeKHR::DEVICE, Default::default());
        // SAFETY: there is a count for each geometry, and the query follows no address.
        unsafe { api.get_acceleration_structure_build_sizes(on_device, &self.whole_info(), &counts, &mut sizes) };
        sizes
    }
}
