//! The addresses that mappings take from the records of a shader binding table.

use crate::Capture;
use framelight_schema::{Handle, Struct, Value, f};
use framelight_state::descriptor_heaps::source;
use framelight_state::saved::Id;

/// Bounds the work that a damaged capture can ask for.
const MOST_LIBRARIES: usize = 4096;

impl Capture {
    /// For each group of a ray-tracing pipeline, the offsets in its record's data of the addresses that are mapped.
    pub fn record_addresses(&self, pipeline: Id) -> Vec<Vec<usize>> {
        let stages = self.mapped_stages(pipeline);
        let of_stage = |info: Value| {
            let own = info.next(Struct::VkShaderDescriptorSetAndBindingMappingInfoEXT).get(f::pMappings);
            let stage = stages.iter().find(|(_, list)| list.as_ptr::<u8>() == own.as_ptr());
            let mappings = stage.into_iter().flat_map(|(stage, list)| self.mappings(stage, *list));
            let addressed = mappings.filter(|mapping| mapping.source() == source::SHADER_RECORD_ADDRESS);
            addressed.map(|mapping| mapping.info.get(f::sourceData).u64() as usize).collect::<Vec<_>>()
        };
        // A pipeline's own groups come first, and then those of each library.
        let (mut groups, mut waiting) = (Vec::new(), vec![pipeline]);
        for _ in 0..MOST_LIBRARIES {
            let Some(id) = waiting.pop() else { break };
            let info = self.create_info_of(Handle::Pipeline, id);
            waiting.extend(info.get(f::pLibraryInfo).get(f::pLibraries).iter().rev().map(Value::handle));
            for group in info.get(f::pGroups).iter() {
                let shaders = [f::generalShader, f::closestHitShader, f::anyHitShader, f::intersectionShader];
                let infos = shaders.map(|name| info.get(f::pStages).at(group.get(name).u32() as usize));
                let mut offsets: Vec<_> = infos.into_iter().flat_map(of_stage).collect();
                offsets.sort_unstable();
                offsets.dedup();
                groups.push(offsets);
            }
        }
        groups
    }
}
