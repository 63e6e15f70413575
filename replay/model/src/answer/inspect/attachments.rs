//! The pass that an event is in.

use super::Inspector;
use crate::answer::values::named;
use framelight_protocol::{Field, Value};
use framelight_schema::Handle;
use framelight_schema::format::{Format, Numeric};
use framelight_shader::Stage;
use framelight_state::pass::{Handling, LOAD_OP_CLEAR, Pass, Reference};

impl Inspector<'_, '_> {
    pub(super) fn attachments(&self) -> Vec<Field> {
        let (capture, event) = (self.capture, self.cursor.event());
        let Some((pass, subpass)) = capture.subpass_at(event) else { return Vec::new() };
        let mut fields = Vec::new();
        let lists = [
            ("color", &subpass.colors[..]),
            ("depth_stencil", &[subpass.depth_stencil]),
            ("resolve", &subpass.resolves),
            ("depth_stencil_resolve", &[subpass.depth_stencil_resolve]),
            ("input", &subpass.inputs),
        ];
        for (kind, references) in lists {
            for (index, reference) in references.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
                let mut details = self.attachment(pass, reference);
                let caption = details.first().map(|image| image.value.to_string()).unwrap_or_default();
                details.extend(
                    self.output_name(index as u32)
                        .filter(|_| kind == "color")
                        .map(|it| Field::new("shader_output", it)),
                );
                let name = if kind.starts_with("depth") { kind.into() } else { format!("{kind}_{index}") };
                fields.push(Field::new(name, Value::structure(caption, details)));
            }
        }
        let area = [
            ("x", pass.offset[0].into()),
            ("y", pass.offset[1].into()),
            ("width", pass.extent[0].into()),
            ("height", pass.extent[1].into()),
        ];
        let area = area.map(|(name, value): (&str, Value)| Field::new(name, value));
        let caption = format!("{}×{} at {},{}", pass.extent[0], pass.extent[1], pass.offset[0], pass.offset[1]);
        fields.push(Field::new("render_area", Value::structure(caption, area.into())));
        fields.extend((pass.layers > 1).then(|| Field::new("layers", pass.layers)));
        fields.extend((subpass.view_mask != 0).then(|| Field::new("view_mask", subpass.view_mask)));
        if pass.render_pass != 0 {
            fields.push(Field::new("render_pass", capture.handle(Handle::RenderPass, pass.render_pass)));
            fields.push(Field::new("subpass", capture.events[event].subpass));
            fields.push(Field::new("framebuffer", capture.handle(Handle::Framebuffer, pass.framebuffer)));
        }
        fields
    }

    fn output_name(&self, attachment: u32) -> Option<Value> {
        let stage = self.cursor.stages().find(|stage| stage.stage == Stage::Fragment)?;
        let Some(location) = self.cursor.output_location(attachment) else {
            return Some(Value::Missing("the pass maps no output to it".into()));
        };
        let outputs = &self.capture.reflection(stage).outputs;
        Some(match outputs.iter().find(|output| location.wrapping_sub(output.location) < output.ty.locations()) {
            Some(output) => format!("{} {}", output.ty, output.name).trim_end().into(),
            None => Value::Missing("the fragment shader has no output here".into()),
        })
    }

    fn attachment(&self, pass: &Pass, reference: Reference) -> Vec<Field> {
        let attachment = &pass.attachments[reference.attachment];
        let mut fields = self.view(attachment.view);
        fields.push(Field::new("layout", named("VkImageLayout", reference.layout)));
        let Some(format) = self.capture.view_info(attachment.view).and_then(|view| Format::of(view.format)) else {
            return fields;
        };
        let mut add = |prefix: &str, handling: Handling, clear_value: Value| {
            fields.push(Field::new(format!("{prefix}load_op"), named("VkAttachmentLoadOp", handling.load_op)));
            fields.extend(
                (handling.load_op == LOAD_OP_CLEAR).then(|| Field::new(format!("{prefix}clear_value"), clear_value)),
            );
            fields.push(Field::new(format!("{prefix}store_op"), named("VkAttachmentStoreOp", handling.store_op)));
        };
        let words = attachment.clear_value;
        if format.has_depth() {
            add("", attachment.main, f32::from_bits(words[0]).into());
        } else if !format.has_stencil() {
            let channel = |word: u32| match format.components.first().map(|component| component.numeric) {
                Some(Numeric::Uint) => Value::from(word),
                Some(Numeric::Sint) => word.cast_signed().into(),
                _ => f32::from_bits(word).into(),
            };
            add("", attachment.main, words.map(channel).to_vec().into());
        }
        if format.has_stencil() {
            add("stencil_", attachment.stencil, words[1].into());
        }
        fields
    }
}
