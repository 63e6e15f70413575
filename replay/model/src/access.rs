//! The images and buffers that an event reads and writes.

use crate::bound::Setting;
use crate::{Capture, Cursor, EventKind};
use framelight_schema::format::ASPECT_STENCIL;
use framelight_schema::{Call, Handle, Value, f};
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::effects::{Effect, Work, effects, image_barriers, transfer_arguments, work};
use framelight_state::generated::{argument_addresses, is_generated};
use framelight_state::image::Subresources;
use framelight_state::pass::{LOAD_OP_CLEAR, LOAD_OP_DONT_CARE, Pass, Reference};
use framelight_state::rays::{Change, binding_tables, changes, changes_structures};
use framelight_state::saved::{Action, Id, Object};

#[derive(Clone, Debug)]
pub struct Access {
    /// An image or a buffer.
    pub resource: Id,
    /// The image view or buffer view that it goes through, or 0.
    pub view: Id,
    /// For an image.
    pub subresources: Option<Subresources>,
    pub role: Role,
    /// Whether it may write.
    pub writes: bool,
    /// It is one of several in an array of descriptors, so the shader may not have touched it.
    pub is_one_of_several: bool,
}

impl Access {
    fn new(resource: Id, view: Id, subresources: Option<Subresources>, role: Role, writes: bool) -> Self {
        Self { resource, view, subresources, role, writes, is_one_of_several: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// With its position among the subpass's colour attachments.
    Color(u32),
    DepthStencil,
    /// A pass begins with the attachment's old contents.
    Load,
    LoadClear,
    LoadDontCare,
    Clear,
    CopySource,
    CopyDestination,
    ResolveSource,
    ResolveDestination,
    Sampled,
    InputAttachment,
    Storage,
    Uniform,
    Vertices,
    Indices,
    Indirect,
    StreamOut,
    BuildInput,
    BindingTable,
    /// A barrier names it.
    Barrier,
    /// With its window.
    Present(u32),
    HostWrite,
}

impl Role {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Color(_) => "colour attachment",
            Self::DepthStencil => "depth/stencil attachment",
            Self::Load => "loaded by the pass",
            Self::LoadClear => "cleared by the pass",
            Self::LoadDontCare => "left undefined by the pass",
            Self::Clear => "cleared",
            Self::CopySource => "copy source",
            Self::CopyDestination => "copy destination",
            Self::ResolveSource => "resolve source",
            Self::ResolveDestination => "resolve destination",
            Self::Sampled => "sampled",
            Self::InputAttachment => "input attachment",
            Self::Storage => "storage",
            Self::Uniform => "uniforms",
            Self::Vertices => "vertex buffer",
            Self::Indices => "index buffer",
            Self::Indirect => "indirect arguments",
            Self::StreamOut => "stream-out",
            Self::BuildInput => "acceleration structure input",
            Self::BindingTable => "shader binding table",
            Self::Barrier => "barrier",
            Self::Present(_) => "presented",
            Self::HostWrite => "written by the program",
        }
    }
}

impl Cursor<'_> {
    /// What the event reads and writes. Each written element of an array of descriptors counts as used, and what
    /// a shader reaches by address is not known.
    pub fn accesses(&self) -> Vec<Access> {
        let mut list = self.direct_accesses();
        for binding in self.bindings() {
            let is_one_of_several = binding.descriptors().nth(1).is_some();
            let accesses = binding.descriptors().filter_map(|(_, it)| self.capture.through(&it, binding.is_written));
            list.extend(accesses.map(|access| Access { is_one_of_several, ..access }));
        }
        list
    }

    /// Those that go through no descriptor.
    pub fn direct_accesses(&self) -> Vec<Access> {
        let (capture, event) = (self.capture, self.event());
        let mut list = List { capture, accesses: Vec::new() };
        let Some(call) = capture.event_call(event) else {
            for resource in capture.host_written(event) {
                list.whole(resource, Role::HostWrite, true);
            }
            return list.accesses;
        };
        list.rays(event, call);
        match capture.events[event].kind {
            EventKind::Draw => list.draw(self, call),
            EventKind::Dispatch => list.whole(call.get(f::buffer).handle(), Role::Indirect, false),
            EventKind::Clear => list.clear(event, call),
            EventKind::Copy | EventKind::Host => list.copy(call),
            EventKind::BeginPass => capture.pass_at(event).into_iter().for_each(|pass| list.load(pass)),
            EventKind::NextSubpass | EventKind::EndPass => list.resolve(event.saturating_sub(1)),
            EventKind::Barrier => list.barrier(call),
            EventKind::Present => {
                capture
                    .presents_of(event)
                    .for_each(|shown| list.whole(shown.image, Role::Present(shown.window), false));
            }
            _ => {}
        }
        list.accesses
    }
}

impl Capture {
    /// Every access to an image, a buffer or a view, with its event's index.
    pub fn usage(&self, id: Id) -> Vec<(usize, Access)> {
        let mut cursor = self.cursor();
        let mut usage = Vec::new();
        for event in (0..self.events.len()).filter(|event| self.events[*event].kind != EventKind::State) {
            let accesses = cursor.seek(event).accesses().into_iter();
            usage.extend(accesses.filter(|access| access.resource == id || access.view == id).map(|it| (event, it)));
        }
        usage
    }

    /// The attachments of an event's pass, as its beginning uses them.
    pub fn attachment_accesses(&self, event: usize) -> Vec<Access> {
        let mut list = List { capture: self, accesses: Vec::new() };
        self.pass_at(event).into_iter().for_each(|pass| list.load(pass));
        list.accesses
    }

    /// The buffers and images that a host write falls in.
    pub(crate) fn host_written(&self, event: usize) -> Vec<Id> {
        let Action::HostWrite { memory, runs, .. } = &self.entry_of(event).action else {
            return Vec::new();
        };
        let is_hit = |object: &&Object| {
            crate::objects::binding_of(object).filter(|binding| binding.memory == *memory).is_some_and(|binding| {
                let first = runs.partition_point(|(offset, length)| offset + length <= binding.offset);
                runs.get(first).is_some_and(|(offset, _)| *offset < binding.offset.saturating_add(binding.size))
            })
        };
        self.manifest.objects.iter().filter(is_hit).map(|object| object.id).collect()
    }

    pub(crate) fn through(&self, descriptor: &Descriptor, is_written: bool) -> Option<Access> {
        let role = match descriptor.kind {
            kind::COMBINED_IMAGE_SAMPLER | kind::SAMPLED_IMAGE | kind::UNIFORM_TEXEL_BUFFER => Role::Sampled,
            kind::INPUT_ATTACHMENT => Role::InputAttachment,
            kind::UNIFORM_BUFFER | kind::UNIFORM_BUFFER_DYNAMIC => Role::Uniform,
            kind::SAMPLER | kind::ACCELERATION_STRUCTURE => return None,
            _ => Role::Storage,
        };
        let (id, writes) = (descriptor.resource, is_written && role == Role::Storage);
        self.through_view(id, role, writes).or_else(|| {
            let (resource, view) = match self.object(id)?.kind {
                Handle::BufferView => (self.create_info_of(Handle::BufferView, id).get(f::buffer).handle(), id),
                _ => (id, 0),
            };
            Some(Access::new(resource, view, None, role, writes))
        })
    }

    fn through_view(&self, view: Id, role: Role, writes: bool) -> Option<Access> {
        let info = self.view_info(view)?;
        Some(Access::new(info.image, view, Some(info.subresources.clone()), role, writes))
    }
}

struct List<'a> {
    capture: &'a Capture,
    accesses: Vec<Access>,
}

impl List<'_> {
    fn whole(&mut self, resource: Id, role: Role, writes: bool) {
        self.part(resource, Value::NULL, role, writes);
    }

    /// `range` names an image's subresources.
    fn part(&mut self, resource: Id, range: Value<'_>, role: Role, writes: bool) {
        let info = self.capture.image_info(resource);
        let subresources = info.map(|info| range.present().map_or(info.whole(), |range| info.subresources(range)));
        self.accesses.extend((resource != 0).then_some(Access::new(resource, 0, subresources, role, writes)));
    }

    fn attachment(&mut self, pass: &Pass, reference: Option<Reference>, role: Role, writes: bool) {
        let view = reference.map_or(0, |reference| pass.attachments[reference.attachment].view);
        self.accesses.extend(self.capture.through_view(view, role, writes));
    }

    fn draw(&mut self, cursor: &Cursor<'_>, call: Call<'_>) {
        let (bound, fixed) = (cursor.bound(), cursor.fixed());
        if let Some((pass, subpass)) = self.capture.subpass_at(cursor.event()) {
            let rasterizes = !fixed.get(Setting::RasterizerDiscardEnable).bool();
            for (index, color) in subpass.colors.iter().enumerate() {
                let is_off = |setting| fixed.at(setting, index).present().is_some_and(|value| !value.bool());
                let writes = rasterizes && !is_off(Setting::ColorWriteMask) && !is_off(Setting::ColorWriteEnable);
                self.attachment(pass, *color, Role::Color(index as u32), writes);
            }
            let is_on = |setting| fixed.get(setting).bool();
            let writes_depth = is_on(Setting::DepthTestEnable) && is_on(Setting::DepthWriteEnable);
            let writes_stencil = is_on(Setting::StencilTestEnable)
                && (0..2).any(|face| fixed.at(Setting::StencilWriteMask, face).bool());
            self.attachment(
                pass,
                subpass.depth_stencil,
                Role::DepthStencil,
                rasterizes && (writes_depth || writes_stencil),
            );
        }
        for binding in fixed.vertex_input().get(f::pVertexBindingDescriptions).iter() {
            let range = bound.vertex_buffers.get(binding.get(f::binding).u32() as usize).copied().flatten();
            self.whole(range.map_or(0, |range| range.buffer), Role::Vertices, false);
        }
        if let Some(indices) = bound.index_buffer.filter(|_| is_indexed(call)) {
            self.whole(indices.range.buffer, Role::Indices, false);
        }
        for name in [f::buffer, f::countBuffer, f::counterBuffer] {
            self.whole(call.get(name).handle(), Role::Indirect, false);
        }
        for range in bound.stream_out_buffers.iter().flatten().filter(|_| bound.is_streaming_out) {
            self.whole(range.buffer, Role::StreamOut, true);
        }
    }

    fn clear(&mut self, event: usize, call: Call<'_>) {
        if let Some((pass, subpass)) = self.capture.subpass_at(event) {
            for cleared in call.get(f::pAttachments).iter() {
                let color = subpass.colors.get(cleared.get(f::colorAttachment).u32() as usize).copied().flatten();
                let is_color = cleared.get(f::aspectMask).has(1);
                self.attachment(pass, if is_color { color } else { subpass.depth_stencil }, Role::Clear, true);
            }
        }
        effects(call, self.capture, &mut |effect| {
            let (resource, subresources) = match effect {
                Effect::WriteImage { image, range, .. } => (image, Some(range)),
                Effect::WriteBuffer { buffer, .. } => (buffer, None),
                _ => return,
            };
            self.accesses.push(Access::new(resource, 0, subresources, Role::Clear, true));
        });
    }

    fn copy(&mut self, call: Call<'_>) {
        let arguments = transfer_arguments(call);
        let (source, destination) = match call.name().contains("Resolve") {
            true => (Role::ResolveSource, Role::ResolveDestination),
            false => (Role::CopySource, Role::CopyDestination),
        };
        for (image, buffer, range, role) in [
            (f::srcImage, f::srcBuffer, f::srcSubresource, source),
            (f::dstImage, f::dstBuffer, f::dstSubresource, destination),
        ] {
            self.whole(arguments.get(buffer).handle(), role, role == destination);
            for region in arguments.get(f::pRegions).or(arguments.get(f::pImageSubresources)).iter() {
                let range = region.get(range).or(region.get(f::imageSubresource)).or(region);
                self.part(arguments.get(image).handle(), range, role, role == destination);
            }
        }
    }

    /// What a trace, a build or generated commands name by address.
    fn rays(&mut self, event: usize, call: Call<'_>) {
        let mut named = Vec::new();
        if work(call.command()) == Some(Work::TraceRays) {
            named.extend(binding_tables(call).map(|(table, _)| (table.address, Role::BindingTable)));
            named.push((call.get(f::indirectDeviceAddress).u64(), Role::Indirect));
        } else if is_generated(call.command()) {
            named.extend(argument_addresses(call).map(|address| (address, Role::Indirect)));
        } else if changes_structures(call.command()) {
            for change in changes(call) {
                let Change::Build { build, .. } = change else { continue };
                named.extend(build.inputs().map(|input| (input.address, Role::BuildInput)));
            }
        }
        for (address, role) in named {
            let buffer = self.capture.addresses().find(address, event).map_or(0, |place| place.buffer);
            if !self.accesses.iter().any(|other| (other.resource, other.role) == (buffer, role)) {
                self.whole(buffer, role, false);
            }
        }
    }

    fn load(&mut self, pass: &Pass) {
        for attachment in &pass.attachments {
            let aspects =
                self.capture.view_info(attachment.view).map_or(0, |view| view.image_info.format.aspect_mask());
            let parts = [(aspects & !ASPECT_STENCIL, attachment.main), (aspects & ASPECT_STENCIL, attachment.stencil)];
            let any_is =
                |op| !pass.is_resuming && parts.iter().any(|(aspects, part)| *aspects != 0 && part.load_op == op);
            let role = match (any_is(LOAD_OP_CLEAR), any_is(LOAD_OP_DONT_CARE)) {
                (true, _) => Role::LoadClear,
                (_, true) => Role::LoadDontCare,
                _ => Role::Load,
            };
            self.accesses.extend(self.capture.through_view(attachment.view, role, role != Role::Load));
        }
    }

    /// The resolves that end the subpass of this event.
    fn resolve(&mut self, event: usize) {
        let Some((pass, subpass)) = self.capture.subpass_at(event).filter(|(pass, _)| !pass.is_suspending) else {
            return;
        };
        let depth = (&subpass.depth_stencil, &subpass.depth_stencil_resolve);
        for (source, target) in subpass.colors.iter().zip(&subpass.resolves).chain([depth]) {
            if source.is_some() && target.is_some() {
                self.attachment(pass, *source, Role::ResolveSource, false);
                self.attachment(pass, *target, Role::ResolveDestination, true);
            }
        }
    }

    fn barrier(&mut self, call: Call<'_>) {
        for barrier in image_barriers(call) {
            self.part(barrier.get(f::image).handle(), barrier.get(f::subresourceRange), Role::Barrier, false);
        }
        let dependencies = call.get(f::pDependencyInfo).or(call.get(f::pDependencyInfos)).or(call.arguments());
        for barrier in dependencies.iter().flat_map(|dependency| dependency.get(f::pBufferMemoryBarriers).iter()) {
            self.whole(barrier.get(f::buffer).handle(), Role::Barrier, false);
        }
    }
}

pub(crate) fn is_indexed(draw: Call<'_>) -> bool {
    draw.name().contains("Indexed")
}
