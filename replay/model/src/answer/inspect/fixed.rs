//! The fixed-function state of a draw. What a switch turns off is left out.

use super::Inspector;
use crate::Capture;
use crate::bound::{FixedState, Part, Setting};
use ash::vk;
use framelight_protocol::{Field, Value};
use framelight_shader::Stage;

const SECTIONS: [(Part, &str); 7] = [
    (Part::InputAssembly, "input_assembly"),
    (Part::Tessellation, "tessellation"),
    (Part::Viewport, "viewport"),
    (Part::Rasterization, "rasterization"),
    (Part::Multisample, "multisample"),
    (Part::DepthStencil, "depth_stencil"),
    (Part::ColorBlend, "blend"),
];

impl Inspector<'_, '_> {
    pub(super) fn fixed_function(&self) -> Vec<(&'static str, Vec<Field>)> {
        let colors = self.capture.subpass_at(self.cursor.event()).map_or(0, |(_, subpass)| subpass.colors.len());
        let tessellates = self.cursor.stages().any(|stage| stage.stage == Stage::TessellationControl);
        self.capture.fixed_sections(self.cursor.fixed(), colors, tessellates)
    }
}

impl Capture {
    /// `colors` is how many colour attachments there are.
    pub(crate) fn fixed_sections<'a>(
        &'a self,
        state: FixedState<'_, 'a>,
        colors: usize,
        tessellates: bool,
    ) -> Vec<(&'static str, Vec<Field>)> {
        let reader = Reader { capture: self, state, colors };
        let sections = SECTIONS.into_iter().filter(|(part, _)| *part != Part::Tessellation || tessellates);
        let section = |(part, name)| {
            let mut fields = reader.fields(part, None);
            let indexed = match part {
                Part::DepthStencil => vec!["front".into(), "back".into()],
                Part::ColorBlend => (0..colors).map(|index| format!("color_{index}")).collect(),
                _ => Vec::new(),
            };
            for (index, name) in indexed.into_iter().enumerate() {
                let inner = reader.fields(part, Some(index));
                fields.extend((!inner.is_empty()).then(|| Field::new(name, Value::structure("", inner))));
            }
            (name, fields)
        };
        sections.map(section).collect()
    }
}

struct Reader<'s, 'a> {
    capture: &'a Capture,
    state: FixedState<'s, 'a>,
    /// How many colour attachments there are.
    colors: usize,
}

impl Reader<'_, '_> {
    /// With an index, the settings of one face or attachment; otherwise the others.
    fn fields(&self, part: Part, index: Option<usize>) -> Vec<Field> {
        let settings =
            Setting::ALL.iter().copied().filter(|it| it.part() == part && it.is_indexed() == index.is_some());
        let index = index.unwrap_or(0);
        let field = |setting: Setting| {
            let value = match setting {
                Setting::Viewports | Setting::Scissors => {
                    let list: Vec<_> =
                        self.state.list(setting).into_iter().map(|item| self.capture.value(item)).collect();
                    Some(Value::Array(list))
                }
                _ => self.state.at(setting, index).present().map(|value| self.capture.value(value)),
            };
            // With shader objects, a setting of an extension that is not in use is rightly never set.
            let is_owed = self.state.pipeline.is_some() && self.state.is_dynamic(setting);
            let value = value.or_else(|| is_owed.then(|| Value::Missing("dynamic, and never set".into())))?;
            Some(Field::new(snake_case(&format!("{setting:?}")), value))
        };
        settings.filter(|setting| self.matters(*setting, index)).filter_map(field).collect()
    }

    fn blends_with_constants(&self, color: usize) -> bool {
        use Setting::*;
        let constants = vk::BlendFactor::CONSTANT_COLOR.as_raw()..=vk::BlendFactor::ONE_MINUS_CONSTANT_ALPHA.as_raw();
        let factors = [SrcColorBlendFactor, DstColorBlendFactor, SrcAlphaBlendFactor, DstAlphaBlendFactor];
        self.state.at(BlendEnable, color).bool()
            && factors.iter().any(|it| constants.contains(&self.state.at(*it, color).i32()))
    }

    fn matters(&self, setting: Setting, index: usize) -> bool {
        use Setting::*;
        let is_on = |switch| self.state.get(switch).bool();
        match setting {
            DepthBiasConstantFactor | DepthBiasClamp | DepthBiasSlopeFactor => is_on(DepthBiasEnable),
            LineStippleFactor | LineStipplePattern => is_on(StippledLineEnable),
            MinSampleShading => is_on(SampleShadingEnable),
            MinDepthBounds | MaxDepthBounds => is_on(DepthBoundsTestEnable),
            LogicOp => is_on(LogicOpEnable),
            BlendConstants => (0..self.colors).any(|color| self.blends_with_constants(color)),
            SrcColorBlendFactor | DstColorBlendFactor | ColorBlendOp | SrcAlphaBlendFactor | DstAlphaBlendFactor
            | AlphaBlendOp => self.state.at(BlendEnable, index).bool(),
            _ if setting.is_indexed() && setting.part() == Part::DepthStencil => is_on(StencilTestEnable),
            _ => true,
        }
    }
}

fn snake_case(name: &str) -> String {
    crate::answer::text::screaming(name).to_lowercase()
}
