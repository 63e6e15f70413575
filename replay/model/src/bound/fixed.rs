//! The fixed-function state in force: the pipeline's, or where that is dynamic, what commands have set.

use super::settings::{Part, Setting, Shape};
use super::{MAX_SLOTS, Pipeline, put};
use ash::vk;
use framelight_schema::{Call, Command, Value, f};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// What commands have set.
#[derive(Clone, Default)]
pub(crate) struct DynamicValues<'a> {
    /// By setting, then by index.
    values: Vec<Vec<Option<Value<'a>>>>,
    /// The arguments of the last `vkCmdSetVertexInputEXT`.
    vertex_input: Option<Value<'a>>,
}

impl<'a> DynamicValues<'a> {
    /// Each value that is set, after its setting and its index.
    pub fn all(&self) -> impl Iterator<Item = (usize, usize, Value<'a>)> {
        let settings = self.values.iter().enumerate().filter(|(_, values)| !values.is_empty());
        settings.flat_map(|(setting, values)| {
            values.iter().enumerate().filter_map(move |(index, value)| Some((setting, index, (*value)?)))
        })
    }

    pub fn apply(&mut self, call: Call<'a>) {
        static SET_BY: LazyLock<FxHashMap<Command, Vec<Setting>>> = LazyLock::new(|| {
            let mut map = FxHashMap::<_, Vec<_>>::default();
            for &setting in Setting::ALL {
                setting
                    .definition()
                    .dynamic
                    .iter()
                    .for_each(|(_, command)| map.entry(*command).or_default().push(setting));
            }
            map
        });
        if call.command() == Command::vkCmdSetVertexInputEXT {
            self.vertex_input = Some(call.arguments());
        }
        let Some(settings) = SET_BY.get(&call.command()) else { return };
        self.values.resize_with(Setting::ALL.len(), Vec::new);
        let arguments = call.get(f::pDepthBiasInfo).or(call.arguments());
        for &setting in settings {
            let values = &mut self.values[setting as usize];
            let mut fill = |first: Value<'a>, items: Value<'a>, field| {
                // A command with no first index gives the whole list.
                if first.is_null() {
                    values.clear();
                }
                for (index, item) in (first.u32() as usize..).zip(items.iter()) {
                    put(values, index, Some(item.get(field).or(item)));
                }
            };
            match setting.definition().shape {
                Shape::One(_, name) | Shape::Chained(_, _, name) => put(values, 0, Some(arguments.get(name))),
                Shape::List(name, first) => fill(arguments.get(first), arguments.get(name), name),
                Shape::ChainedList(_, name) => fill(Value::NULL, arguments.get(name), name),
                Shape::Attachment(field, name) => fill(arguments.get(f::firstAttachment), arguments.get(name), field),
                Shape::Face(name) => {
                    for face in (0..2).filter(|face| arguments.get(f::faceMask).has(1 << face)) {
                        put(values, face, Some(arguments.get(name)));
                    }
                }
            }
        }
    }
}

pub struct FixedState<'s, 'a> {
    /// With shader objects there is none, and everything is dynamic.
    pub(crate) pipeline: Option<Pipeline<'a>>,
    pub(crate) dynamic: &'s DynamicValues<'a>,
}

impl<'a> FixedState<'_, 'a> {
    pub fn is_dynamic(&self, setting: Setting) -> bool {
        setting.definition().dynamic.iter().any(|(state, _)| self.has_dynamic(*state))
    }

    pub fn has_dynamic(&self, state: vk::DynamicState) -> bool {
        self.pipeline.as_ref().is_none_or(|pipeline| pipeline.has_dynamic(state))
    }

    /// A setting that has no index. One that nothing has set is null.
    pub fn get(&self, setting: Setting) -> Value<'a> {
        self.at(setting, 0)
    }

    pub fn at(&self, setting: Setting, index: usize) -> Value<'a> {
        if self.is_dynamic(setting) {
            let value = self.dynamic.values.get(setting as usize).and_then(|values| *values.get(index)?);
            return value.unwrap_or(Value::NULL);
        }
        let part = self.part(setting.definition().part);
        match setting.definition().shape {
            Shape::One(name, _) => part.get(name),
            Shape::Chained(holder, name, _) => part.next(holder).get(name),
            Shape::List(name, _) => part.get(name).at(index),
            Shape::ChainedList(holder, name) => part.next(holder).get(name).at(index),
            Shape::Face(name) => part.get(if index == 0 { f::front } else { f::back }).get(name),
            Shape::Attachment(name, _) => part.get(f::pAttachments).at(index).get(name),
        }
    }

    /// The viewports or the scissors that are in use.
    pub fn list(&self, setting: Setting) -> Vec<Value<'a>> {
        let stated = if setting == Setting::Viewports { f::viewportCount } else { f::scissorCount };
        let count = match self.part(Part::Viewport).get(stated).u32() {
            0 => MAX_SLOTS,
            count => MAX_SLOTS.min(count as usize),
        };
        (0..count).map_while(|index| self.at(setting, index).present()).collect()
    }

    /// A struct with `pVertexBindingDescriptions` and `pVertexAttributeDescriptions`.
    pub fn vertex_input(&self) -> Value<'a> {
        match &self.pipeline {
            Some(pipeline) if !pipeline.has_dynamic(vk::DynamicState::VERTEX_INPUT_EXT) => pipeline.vertex_input(),
            _ => self.dynamic.vertex_input.unwrap_or(Value::NULL),
        }
    }

    fn part(&self, part: Part) -> Value<'a> {
        self.pipeline.as_ref().map_or(Value::NULL, |pipeline| pipeline.part(part))
    }
}
