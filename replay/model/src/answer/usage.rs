//! The events that use an object, of whatever kind it is.

use super::values::named;
use crate::bound::{BoundSet, SetSource};
use crate::{Access, BoundBinding, Capture, Cursor, EventKind, Role};
use framelight_protocol::{Usage, UseKind};
use framelight_schema::{Handle, f};
use framelight_state::descriptors::SetLayout;
use framelight_state::effects::image_barriers;
use framelight_state::saved::{Id, Object};

/// How an event uses the object, and as what.
type Use = (UseKind, String);

impl Capture {
    /// In order, over all frames.
    pub(super) fn uses(&self, object: &Object) -> Vec<Usage> {
        use Handle::*;
        let has_contents = matches!(object.kind, Image | Buffer | ImageView | BufferView | DeviceMemory);
        let (mut cursor, mut usage) = (self.cursor(), Vec::new());
        for (event, kind) in self.events.iter().map(|event| event.kind).enumerate() {
            let mut uses = match kind {
                // A bind neither reads nor writes, and would double the list.
                EventKind::State | EventKind::Label | EventKind::Gl if has_contents => continue,
                _ if has_contents => self.uses_of_contents(cursor.seek(event), object.id),
                EventKind::Draw | EventKind::Dispatch => self.uses_by_work(cursor.seek(event), object),
                _ => Vec::new(),
            };
            if uses.is_empty() {
                uses.extend(self.mention(event, object.id));
            }
            uses.sort_unstable();
            uses.dedup();
            usage.extend(uses.into_iter().map(|(kind, role)| Usage {
                at: self.event_ref(event),
                role,
                writes: kind == UseKind::Write,
                kind,
            }));
        }
        usage
    }

    fn mention(&self, event: usize, id: Id) -> Option<Use> {
        let call = self.event_call(event)?;
        if call.created().any(|created| created == id) {
            return Some((UseKind::Create, "created".into()));
        }
        let mut is_named = false;
        call.arguments().visit_handles(&mut |_, named| is_named |= named == id);
        let kind = match call.name() {
            _ if !is_named => return None,
            "vkCmdCopyQueryPoolResults" if call.get(f::dstBuffer).handle() == id => UseKind::Write,
            "vkCmdBeginConditionalRenderingEXT" => UseKind::Read,
            _ => UseKind::Mention,
        };
        Some((kind, call.name().into()))
    }

    /// `id` is an image, a buffer, a view of one, or the memory that holds them.
    fn uses_of_contents(&self, cursor: &Cursor<'_>, id: Id) -> Vec<Use> {
        let in_words = |access: Access| {
            let is_own = access.resource == id || access.view == id;
            if !is_own && self.binding(access.resource)?.memory != id {
                return None;
            }
            let mut role = access.role.in_words().to_owned();
            if access.is_one_of_several {
                role += ", if the shader picks it from its array";
            }
            let kind = match access.role {
                Role::Barrier => {
                    role.extend(self.transition(cursor.event(), access.resource));
                    UseKind::Barrier
                }
                _ if access.writes => UseKind::Write,
                _ => UseKind::Read,
            };
            let holder = self.object(access.resource).filter(|_| !is_own);
            Some((kind, holder.map_or_else(|| role.clone(), |it| format!("{}: {role}", self.link(it.kind, it.id)))))
        };
        cursor.accesses().into_iter().filter_map(in_words).collect()
    }

    /// The change of layout that a barrier makes, to follow its role.
    fn transition(&self, event: usize, image: Id) -> Option<String> {
        let barrier = image_barriers(self.event_call(event)?).find(|it| it.get(f::image).handle() == image)?;
        let layout = |name| named("VkImageLayout", barrier.get(name).u32()).to_string().replace("VK_IMAGE_LAYOUT_", "");
        let (old, new) = (layout(f::oldLayout), layout(f::newLayout));
        (old != new).then(|| format!(", from {old} to {new}"))
    }

    /// How a draw or a dispatch uses an object that has no contents.
    fn uses_by_work(&self, cursor: &Cursor<'_>, object: &Object) -> Vec<Use> {
        let (id, point) = (object.id, cursor.bind_point());
        let pipeline = || self.pipeline(point?.pipeline);
        let single = |is_used: bool, role: &str| Vec::from_iter(is_used.then(|| role.to_owned()));
        let roles = match object.kind {
            Handle::Pipeline if cursor.holders().any(|holder| holder == id) => vec!["pipeline".into()],
            Handle::Pipeline => {
                single(pipeline().is_some_and(|it| it.libraries().any(|it| it == id)), "library of its pipeline")
            }
            Handle::PipelineLayout => single(pipeline().is_some_and(|it| it.layout() == id), "layout of its pipeline"),
            Handle::ShaderModule | Handle::ShaderEXT => {
                let stages = cursor.stages().filter(|stage| stage.module == id);
                stages.map(|stage| format!("{} shader", stage.stage.name())).collect()
            }
            Handle::RenderPass | Handle::Framebuffer => {
                let pass = self.pass_at(cursor.event());
                single(pass.is_some_and(|pass| pass.render_pass == id || pass.framebuffer == id), "drawn in it")
            }
            Handle::DescriptorSet => {
                let is_in_set = |set: &BoundSet| matches!(set.source, SetSource::Allocated { set, .. } if set == id);
                let bindings = cursor.bindings().into_iter().filter(|binding| binding.set.is_some_and(is_in_set));
                bindings.map(|binding| format!("set {}", binding.variable.set)).collect()
            }
            Handle::Sampler | Handle::AccelerationStructureKHR => {
                let has_it = |binding: &BoundBinding<'_>| {
                    let (number, set) = (binding.variable.binding, binding.variable.set);
                    let layout =
                        binding.set.and_then(|it| SetLayout::in_pipeline_layout(self, it.pipeline_layout, set));
                    let declared = layout.iter().flat_map(|it| &it.bindings).find(|it| it.binding == number);
                    declared.is_some_and(|declared| declared.immutable_samplers.contains(&id))
                        || binding.descriptors().any(|(_, it)| it.sampler == id || it.resource == id)
                };
                cursor.bindings().into_iter().filter(has_it).map(|binding| binding.name()).collect()
            }
            _ => Vec::new(),
        };
        roles.into_iter().map(|role| (UseKind::Read, role)).collect()
    }
}
