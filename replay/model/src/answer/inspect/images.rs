//! The images that the viewer offers at an event.

use super::Inspector;
use crate::{Access, EventKind, Role};
use framelight_protocol::ImageRef;
use framelight_state::pass::Reference;
use rustc_hash::FxHashSet;

/// A bindless array can hold thousands.
const MAX_IMAGES: usize = 1024;

impl Inspector<'_, '_> {
    /// The event's outputs and its inputs.
    pub(super) fn images(&self) -> (Vec<ImageRef>, Vec<ImageRef>) {
        let (capture, event) = (self.capture, self.cursor.event());
        let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
        let add = |list: &mut Vec<ImageRef>, access: &Access, role: String| {
            let Some(image) = capture.image_ref(access.resource, access.subresources.as_ref(), role) else { return };
            if list.len() < MAX_IMAGES
                && list.iter().all(|it| (&it.image, it.subresource) != (&image.image, image.subresource))
            {
                list.push(image);
            }
        };
        if let Some((pass, subpass)) = capture.subpass_at(event) {
            let numbered = |noun: &'static str, list: &[Option<Reference>]| -> Vec<_> {
                list.iter().enumerate().map(|(index, it)| (format!("{noun} {index}"), *it)).collect()
            };
            let (colors, resolves) = (numbered("Colour", &subpass.colors), numbered("Resolve", &subpass.resolves));
            let depth =
                vec![("Depth".into(), subpass.depth_stencil), ("Depth resolve".into(), subpass.depth_stencil_resolve)];
            let has_resolved = capture.events[event].kind == EventKind::EndPass;
            for (role, reference) in
                if has_resolved { [resolves, colors, depth] } else { [colors, depth, resolves] }.concat()
            {
                let view = reference.and_then(|it| capture.view_info(pass.attachments[it.attachment].view));
                outputs.extend(view.and_then(|view| capture.image_ref(view.image, Some(&view.subresources), role)));
            }
        } else {
            for access in self.cursor.direct_accesses() {
                match access.role {
                    Role::Present(window) => add(&mut outputs, &access, format!("Window {window}")),
                    _ if access.writes => add(&mut outputs, &access, "Destination".into()),
                    Role::Barrier => add(&mut inputs, &access, "Barrier".into()),
                    _ => add(&mut inputs, &access, "Source".into()),
                }
            }
        }
        for binding in self.cursor.bindings() {
            let mut seen = FxHashSet::default();
            for (index, descriptor) in binding.descriptors().filter(|(_, it)| seen.insert(it.resource)).take(MAX_IMAGES)
            {
                let Some(access) = capture.through(&descriptor, binding.is_written) else { continue };
                let role = if binding.is_array() { format!("{}[{index}]", binding.name()) } else { binding.name() };
                add(if access.writes { &mut outputs } else { &mut inputs }, &access, role);
            }
        }
        (outputs, inputs)
    }
}
