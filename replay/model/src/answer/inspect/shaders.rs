//! The pipeline, its shaders, and the constants that they are given.

use super::Inspector;
use crate::ShaderStage;
use crate::answer::values::{named, with_unique_names};
use crate::answer::variables::{Block, scalar_value};
use framelight_protocol::{Field, Value};
use framelight_schema::Handle;

impl Inspector<'_, '_> {
    pub(super) fn pipeline(&self) -> Vec<Field> {
        let capture = self.capture;
        let id = self.cursor.bind_point().map_or(0, |point| point.pipeline);
        let Some(pipeline) = capture.pipeline(id) else {
            let reason = match self.cursor.stages().next() {
                Some(_) => "shader objects are bound instead, and all state is dynamic",
                None => "no pipeline is bound",
            };
            return vec![Field::new("pipeline", Value::Missing(reason.into()))];
        };
        let mut fields = vec![
            Field::new("pipeline", capture.handle(Handle::Pipeline, id)),
            Field::new("layout", capture.handle(Handle::PipelineLayout, pipeline.layout())),
        ];
        let libraries = pipeline.libraries().map(|library| capture.handle(Handle::Pipeline, library)).collect();
        let dynamic = pipeline.dynamic_states().iter().map(|state| named("VkDynamicState", state.as_raw() as u32));
        for (name, list) in [("libraries", libraries), ("dynamic_state", dynamic.collect::<Vec<_>>())] {
            fields.extend((!list.is_empty()).then(|| Field::new(name, list)));
        }
        fields
    }

    pub(super) fn shaders(&self) -> Vec<Field> {
        with_unique_names(
            self.cursor.stages().map(|stage| Field::new(stage.stage.name(), self.shader(stage))).collect(),
        )
    }

    fn shader(&self, stage: &ShaderStage) -> Value {
        let (code, reflection) = (&self.capture.shaders()[stage.shader as usize], self.capture.reflection(stage));
        let mut fields = vec![Field::new("shader", Value::Shader(stage.shader))];
        fields.extend(
            self.capture.object(stage.module).map(|it| Field::new("module", self.capture.link(it.kind, it.id))),
        );
        fields.push(Field::new("entry_point", code.entry_point.as_str()));
        if let Err(error) = &code.code {
            fields.push(Field::new("variables", Value::Missing(error.to_string())));
        }
        let variables = reflection.bindings.iter().chain(&reflection.push_constants);
        if variables.clone().next().is_some() && variables.clone().all(|variable| variable.name.is_empty()) {
            let reason = "the SPIR-V names no variables; compile it with debug information to see them";
            fields.push(Field::new("names", Value::Missing(reason.into())));
        }
        if let Some(size) = reflection.workgroup_size {
            fields.push(Field::new("workgroup_size", size.map(Value::from).to_vec()));
        }
        let constants =
            reflection.spec_constants.iter().map(|it| Field::new(it.name_or_id(), scalar_value(it.scalar, it.bits)));
        let constants = with_unique_names(constants.collect());
        fields.extend((!constants.is_empty()).then(|| Field::new("specialization", Value::structure("", constants))));
        let traits = [
            ("discards", reflection.discards),
            ("writes_depth", reflection.writes_depth),
            ("early_fragment_tests", reflection.early_fragment_tests),
        ];
        fields.extend(traits.into_iter().filter(|(_, has)| *has).map(|(name, has)| Field::new(name, has)));
        Value::structure(code.name.clone().unwrap_or_default(), fields)
    }

    pub(super) fn push_constants(&self) -> Vec<Field> {
        // Generated commands have theirs with each sequence.
        let stages = self.cursor.stages().filter(|_| self.capture.generated(self.cursor.event()).is_none());
        self.pushed_variables(stages, self.cursor.bind_point().map_or(&[], |point| &point.push_constants))
    }

    pub(super) fn pushed_variables<'s>(
        &self,
        stages: impl Iterator<Item = &'s ShaderStage>,
        bytes: &[u8],
    ) -> Vec<Field> {
        let mut fields = Vec::<Field>::new();
        for stage in stages {
            let Some(block) = &self.capture.reflection(stage).push_constants else { continue };
            let value = match bytes {
                [] => Value::Missing("nothing has been pushed in this command buffer".into()),
                _ => Block::read(&block.ty, bytes, bytes.len() as u64),
            };
            if fields.iter().all(|field| field.value != value) {
                let is_usable = !block.name.is_empty() && fields.iter().all(|field| field.name != block.name);
                fields.push(Field::new(if is_usable { &block.name } else { stage.stage.name() }, value));
            }
        }
        with_unique_names(fields)
    }
}
