//! Finds pipelines that differ only in how they treat fragments. One variant without those can serve them all.

use super::recipe::ABOUT_CREATION;
use ash::vk;
use framelight_model::Capture;
use framelight_model::bound::Part;
use framelight_schema::{Handle, Struct, Value, f};
use framelight_shader::Stage;
use framelight_state::Id;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Likeness {
    by_id: FxHashMap<Id, Id>,
    by_description: FxHashMap<Vec<u8>, Id>,
}

impl Likeness {
    /// The first pipeline asked about that is this one but for its fragment shader, tests and blending.
    pub fn first_like(&mut self, capture: &Capture, id: Id) -> Id {
        *self.by_id.entry(id).or_insert_with(|| match Description::of(capture, id) {
            Some(description) => *self.by_description.entry(description.0).or_insert(id),
            None => id,
        })
    }
}

#[derive(Default)]
struct Description(Vec<u8>);

impl Description {
    fn of(capture: &Capture, id: Id) -> Option<Self> {
        let (pipeline, mut all) = (capture.pipeline(id)?, Self::default());
        all.add_number(pipeline.layout());
        all.add_number(pipeline.dynamic_states().len() as u64);
        pipeline.dynamic_states().iter().for_each(|state| all.add_number(state.as_raw() as u64));
        all.add(pipeline.vertex_input());
        for part in [Part::InputAssembly, Part::Tessellation, Part::Viewport, Part::Rasterization, Part::Multisample] {
            all.add(pipeline.part(part));
        }
        all.add_number(pipeline.libraries().count() as u64);
        for piece in [id].into_iter().chain(pipeline.libraries()) {
            let info = capture.create_info_of(Handle::Pipeline, piece);
            all.add(info.next(Struct::VkPipelineCreateFlags2CreateInfo).or(info).get(f::flags));
            all.add_chain(info, &ABOUT_CREATION);
        }
        // Equal code in different modules has one number.
        for stage in capture.stages(id).iter().filter(|it| it.stage != Stage::Fragment) {
            all.add_number(stage.shader.into());
        }
        for stage in pipeline.stages().filter(|it| it.get(f::stage).u32() != vk::ShaderStageFlags::FRAGMENT.as_raw()) {
            [f::stage, f::flags, f::pSpecializationInfo].into_iter().for_each(|name| all.add(stage.get(name)));
            all.add_chain(stage, &[Struct::VkShaderModuleCreateInfo, Struct::VkDebugUtilsObjectNameInfoEXT]);
        }
        Some(all)
    }

    fn add_number(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    fn add(&mut self, value: Value) {
        self.add_number(value.len() as u64);
        self.0.extend(value.bytes());
        for item in value.iter().take_while(|item| item.struct_name().is_some()) {
            self.add_fields(item);
            self.add_chain(item, &[]);
        }
    }

    fn add_fields(&mut self, item: Value) {
        item.fields().filter(|(name, _)| *name != f::pNext).for_each(|(_, field)| self.add(field));
    }

    fn add_chain(&mut self, owner: Value, left_out: &[Struct]) {
        let links = owner.chain().filter(|link| link.struct_name().is_some_and(|name| !left_out.contains(&name)));
        links.for_each(|link| self.add_fields(link));
        self.add_number(0);
    }
}
