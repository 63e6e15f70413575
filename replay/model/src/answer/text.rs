//! An event in a few words.

use crate::access::is_indexed;
use crate::events::label_name;
use crate::{Capture, EventKind};
use framelight_schema::{Call, Command, Handle, Struct, Value, View, f};
use framelight_state::effects::{image_barriers, transfer_arguments};
use framelight_state::generated::{argument_addresses, is_generated};
use framelight_state::pass::LOAD_OP_CLEAR;
use framelight_state::rays::{Change, Shape, changes, changes_structures};
use framelight_state::saved::{Action, Detail, Id};

/// How many items of a list are named.
const MAX_ITEMS: usize = 4;

impl Capture {
    /// The main arguments of the event with this index. It may be empty.
    pub fn event_text(&self, event: usize) -> String {
        if let Some(call) = self.gl_call(event).filter(|_| self.events[event].kind == EventKind::Gl) {
            return crate::gl::in_a_line(call);
        }
        let action = &self.entry_of(event).action;
        let Some(call) = self.event_call(event) else { return self.host_write_text(event, action) };
        match (self.events[event].kind, action) {
            _ if is_generated(call.command()) => self.generated_text(event, call),
            (EventKind::Draw | EventKind::Dispatch, _) => self.work_text(call),
            _ if changes_structures(call.command()) => self.structures_text(call),
            (EventKind::Copy | EventKind::Clear, _) => self.transfer_text(call),
            (EventKind::BeginPass, _) => self.load_text(event),
            (EventKind::NextSubpass | EventKind::EndPass, _) => String::new(),
            (EventKind::Barrier, _) => self.barrier_text(call),
            (EventKind::Label, _) => label_name(call),
            (EventKind::Submit, Action::Submit { recordings, .. }) => {
                counted(recordings.len() as u64, "command buffer")
            }
            (EventKind::Present, _) => listed(
                self.presents_of(event)
                    .map(|it| format!("{} to window {}", self.name(Handle::Image, it.image), it.window)),
            ),
            _ => self.other_text(call),
        }
    }

    /// For the commonest calls, the arguments that alone decide [`Self::event_text`].
    pub(super) fn text_key(&self, event: usize) -> Option<(Command, [u64; 2])> {
        use Command::*;
        let call = self.event_call(event)?;
        let pair = |first, second| [call.get(first).u64(), call.get(second).u64()];
        let arguments = match call.command() {
            vkCmdDraw => pair(f::vertexCount, f::instanceCount),
            vkCmdDrawIndexed => pair(f::indexCount, f::instanceCount),
            vkCmdPushConstants => pair(f::size, f::offset),
            vkCmdBindDescriptorSets if call.get(f::pDescriptorSets).len() == 1 => pair(f::firstSet, f::pDescriptorSets),
            _ => return None,
        };
        Some((call.command(), arguments))
    }

    /// An object's debug name, else what it is and its id.
    pub(crate) fn name(&self, kind: Handle, id: Id) -> String {
        let link = self.link(kind, id);
        let is_swapchains = self.object(id).is_some_and(|it| matches!(it.detail, Detail::SwapchainImage { .. }));
        match link.name {
            Some(name) => name,
            None if id == 0 => "null".into(),
            None if is_swapchains => format!("Swapchain image {id}"),
            None if self.image_info(id).is_some_and(|info| info.format.has_depth()) => format!("Depth image {id}"),
            None => link.to_string(),
        }
    }

    fn name_of(&self, handle: Value<'_>) -> String {
        handle.handle_kind().map(|kind| self.name(kind, handle.handle())).unwrap_or_default()
    }

    /// The images that a pass draws to, and its size.
    pub(super) fn pass_targets(&self, event: usize) -> String {
        let Some(pass) = self.pass_at(event) else { return "unknown attachments".into() };
        let views = pass.attachments.iter().filter_map(|attachment| self.view_info(attachment.view));
        let names = listed(views.map(|view| self.name(Handle::Image, view.image)));
        format!("{} ({}×{})", if names.is_empty() { "no attachments" } else { &names }, pass.extent[0], pass.extent[1])
    }

    fn load_text(&self, event: usize) -> String {
        let Some(pass) = self.pass_at(event) else { return String::new() };
        if pass.is_resuming {
            return "resume".into();
        }
        listed(pass.attachments.iter().filter_map(|attachment| {
            let verb = match attachment.main.load_op {
                LOAD_OP_CLEAR => "clear",
                framelight_state::pass::LOAD_OP_LOAD => "load",
                _ => "discard",
            };
            Some(format!("{verb} {}", self.name(Handle::Image, self.view_info(attachment.view)?.image)))
        }))
    }

    fn generated_text(&self, event: usize, call: Call<'_>) -> String {
        let ([commands, count], copies) = (argument_addresses(call), transfer_arguments(call));
        let amount = match call.get(f::pGeneratedCommandsInfo).get(f::maxSequenceCount).present() {
            Some(most) => format!("{}{}", if count == 0 { "" } else { "up to " }, counted(most.u64(), "sequence")),
            None => counted(copies.get(f::copyCount).u64(), "region"),
        };
        let to = copies.get(f::dstImage).present().map(|image| format!("to {}", self.name_of(image)));
        let place = self.addresses().find(commands, event);
        let list = place.map(|place| format!("listed in {}", self.name(Handle::Buffer, place.buffer)));
        [Some(amount), to, list].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn work_text(&self, call: Call<'_>) -> String {
        let count = |name, noun| call.get(name).present().map(|count| counted(count.u64(), noun));
        let size = |names: [f; 3], noun| {
            let [x, y, z] = names.map(|name| call.get(name).u32());
            call.get(names[0]).present().map(|_| format!("{x}×{y}×{z} {noun}"))
        };
        let several = call.get(f::pIndexInfo).or(call.get(f::pVertexInfo));
        let parts = [
            count(f::vertexCount, "vertex"),
            count(f::indexCount, "index"),
            count(f::drawCount, "draw").filter(|_| several.len() != 1),
            several.present().map(|_| {
                let total = several.iter().map(|draw| draw.get(f::indexCount).or(draw.get(f::vertexCount)).u64()).sum();
                counted(total, if is_indexed(call) { "index" } else { "vertex" })
            }),
            count(f::maxDrawCount, "draw").map(|draws| format!("up to {draws}")),
            count(f::instanceCount, "instance").filter(|_| call.get(f::instanceCount).u32() != 1),
            size([f::groupCountX, f::groupCountY, f::groupCountZ], "groups"),
            size([f::width, f::height, f::depth], "rays"),
            call.get(f::buffer).or(call.get(f::counterBuffer)).present().map(|it| format!("from {}", self.name_of(it))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ").replace(", from ", " from ")
    }

    fn structures_text(&self, call: Call<'_>) -> String {
        let name = |id| self.link(Handle::AccelerationStructureKHR, id);
        listed(changes(call).into_iter().map(|change| match change {
            Change::Build { target, source, build, .. } => {
                let noun = match build.geometries.first().map(|geometry| geometry.shape) {
                    Some(Shape::Triangles { .. }) => "triangle",
                    Some(Shape::Boxes { .. }) => "AABB",
                    _ => "instance",
                };
                let count = build.geometries.iter().map(|geometry| u64::from(geometry.primitives)).sum();
                format!(
                    "{} {} from {}",
                    name(target),
                    if source == 0 { "built" } else { "updated" },
                    counted(count, noun)
                )
            }
            Change::Copy { target, source } => format!("{} to {}", name(source), name(target)),
            Change::Opaque { target, .. } => name(target).to_string(),
        }))
    }

    fn transfer_text(&self, call: Call<'_>) -> String {
        let arguments = transfer_arguments(call);
        let any = |names: &[f]| names.iter().find_map(|name| arguments.get(*name).present()).map(|it| self.name_of(it));
        let region = arguments.get(f::pRegions);
        let mip = |range| match region.get(range).get(f::mipLevel).u32() {
            mip if mip > 0 && region.len() == 1 => format!(" mip {mip}"),
            _ => String::new(),
        };
        match (any(&[f::srcImage, f::srcBuffer, f::queryPool]), any(&[f::dstImage, f::dstBuffer, f::image])) {
            (Some(from), Some(to)) => format!("{from}{} to {to}{}", mip(f::srcSubresource), mip(f::dstSubresource)),
            (None, Some(to)) => to,
            _ => listed(call.get(f::pAttachments).iter().map(|cleared| match cleared.get(f::aspectMask).u32() {
                1 => format!("colour {}", cleared.get(f::colorAttachment).u32()),
                2 => "depth".into(),
                4 => "stencil".into(),
                _ => "depth and stencil".into(),
            })),
        }
    }

    fn barrier_text(&self, call: Call<'_>) -> String {
        let dependency = call.get(f::pDependencyInfo).or(call.get(f::pDependencyInfos)).or(call.arguments());
        let images = image_barriers(call).map(|barrier| {
            let layout = self.brief(barrier.get(f::newLayout)).unwrap_or_default();
            format!("{} to {}", self.name_of(barrier.get(f::image)), layout.trim_end_matches("_OPTIMAL"))
        });
        listed(images.chain(dependency.get(f::pBufferMemoryBarriers).iter().map(|it| self.name_of(it.get(f::buffer)))))
    }

    fn host_write_text(&self, event: usize, action: &Action) -> String {
        let Action::HostWrite { memory, runs, .. } = action else { return String::new() };
        let written = self.host_written(event).into_iter().filter_map(|id| Some(self.name(self.object(id)?.kind, id)));
        let names = Some(listed(written)).filter(|names| !names.is_empty());
        let bytes = counted(runs.iter().map(|(_, length)| length).sum(), "byte");
        format!("{bytes} in {}", names.unwrap_or_else(|| self.name(Handle::DeviceMemory, *memory)))
    }

    fn other_text(&self, call: Call<'_>) -> String {
        use Command::*;
        let arguments = transfer_arguments(call);
        let number = |name| arguments.get(name).u32();
        let names = |name| listed(arguments.get(name).iter().map(|handle| self.name_of(handle)));
        let writes = || counted(arguments.get(f::pDescriptorWrites).len() as u64, "write");
        match call.command() {
            vkCmdBindPipeline => names(f::pipeline),
            vkCmdBindShadersEXT => {
                listed(call.get(f::pShaders).iter().filter(|it| it.bool()).map(|it| self.name_of(it)))
            }
            vkCmdBindDescriptorSets | vkCmdBindDescriptorSets2 => {
                format!("set {}: {}", number(f::firstSet), names(f::pDescriptorSets))
            }
            vkCmdBindVertexBuffers | vkCmdBindVertexBuffers2 | vkCmdBindTransformFeedbackBuffersEXT => {
                format!("binding {}: {}", number(f::firstBinding), names(f::pBuffers))
            }
            vkCmdBindIndexBuffer | vkCmdBindIndexBuffer2 => names(f::buffer),
            vkCmdPushConstants | vkCmdPushConstants2 => format!("{} bytes at {}", number(f::size), number(f::offset)),
            vkCmdPushDataEXT => {
                let info = call.get(f::pPushDataInfo);
                format!("{} bytes at {}", info.get(f::data).get(f::size).u64(), info.get(f::offset).u64())
            }
            vkCmdPushDescriptorSet | vkCmdPushDescriptorSet2 => format!("set {}: {}", number(f::set), writes()),
            vkUpdateDescriptorSets => {
                let updates = call.get(f::pDescriptorWrites).iter().chain(call.get(f::pDescriptorCopies).iter());
                let mut sets: Vec<_> = updates.map(|update| self.name_of(update.get(f::dstSet))).collect();
                sets.dedup();
                listed(sets.into_iter())
            }
            vkAcquireNextImageKHR | vkAcquireNextImage2KHR => {
                let swapchain = call.get(f::pAcquireInfo).or(arguments).get(f::swapchain);
                format!("index {} of {}", call.get(f::pImageIndex).u32(), self.name_of(swapchain))
            }
            vkBindBufferMemory | vkBindBufferMemory2 | vkBindImageMemory | vkBindImageMemory2 => {
                listed(call.get(f::pBindInfos).or(arguments).iter().map(|bind| {
                    let [resource, memory] = [bind.get(f::buffer).or(bind.get(f::image)), bind.get(f::memory)];
                    format!(
                        "{} to {} at {}",
                        self.name_of(resource),
                        self.name_of(memory),
                        bind.get(f::memoryOffset).u64()
                    )
                }))
            }
            vkWaitSemaphores => {
                let info = call.get(f::pWaitInfo);
                let waits = info.get(f::pSemaphores).iter().zip(info.get(f::pValues).iter());
                listed(waits.map(|(semaphore, value)| format!("{} to reach {}", self.name_of(semaphore), value.u64())))
            }
            vkCmdSetVertexInputEXT => counted(call.get(f::pVertexAttributeDescriptions).len() as u64, "attribute"),

            _ => match call.output() {
                Some((name, _)) => listed(call.get(name).iter().map(|handle| self.name_of(handle))),
                None => {
                    let fields = arguments.fields().skip(1).filter(|(name, _)| !name.as_str().ends_with("Count"));
                    let fields = fields.filter(|(name, _)| !matches!(*name, f::timeout | f::waitAll | f::flags));
                    let fields = fields.filter(|(name, value)| !name.as_str().starts_with("first") || value.bool());
                    listed(fields.filter_map(|(_, value)| self.brief(value)))
                }
            },
        }
    }

    /// A value that is short enough for a list of events.
    fn brief(&self, value: Value<'_>) -> Option<String> {
        match value.view() {
            View::Handle(kind, id) => (id != 0).then(|| self.name(kind, id)),
            View::Enum(enumeration, number) => {
                let prefix = format!("{}_", screaming(enumeration.name).split("_FLAG_BITS").next()?);
                Some(enumeration.text(number).replace(&prefix, "").replace("_BIT", ""))
            }
            View::Unsigned(_) | View::Signed(_) | View::Float(_) | View::Bool(_) => Some(format!("{value:?}")),
            View::Array => {
                Some(listed(value.iter().filter_map(|item| self.brief(item)))).filter(|text| !text.is_empty())
            }
            View::Struct(_) => geometry(value),
            _ => None,
        }
    }
}

/// `VkImageLayout` gives `VK_IMAGE_LAYOUT`, with which its values begin.
pub(super) fn screaming(name: &str) -> String {
    let mut words = String::new();
    for letter in name.trim_end_matches("EXT").trim_end_matches("KHR").chars() {
        words.extend((letter.is_ascii_uppercase() && !words.is_empty()).then_some('_'));
        words.push(letter.to_ascii_uppercase());
    }
    words
}

/// A rectangle, viewport, extent or offset on one line.
pub(super) fn geometry(value: Value<'_>) -> Option<String> {
    let joined = |separator| value.fields().map(|(_, it)| format!("{it:?}")).collect::<Vec<_>>().join(separator);
    Some(match value.struct_name()? {
        Struct::VkExtent2D | Struct::VkExtent3D => joined("×"),
        Struct::VkOffset2D | Struct::VkOffset3D => joined(","),
        Struct::VkRect2D => format!("{} at {}", geometry(value.get(f::extent))?, geometry(value.get(f::offset))?),
        Struct::VkViewport => {
            let [x, y, width, height, near, far] =
                [f::x, f::y, f::width, f::height, f::minDepth, f::maxDepth].map(|name| value.get(name).f32());
            let depth = if (near, far) == (0.0, 1.0) { String::new() } else { format!(", depth {near} to {far}") };
            format!("{width}×{height} at {x},{y}{depth}")
        }
        _ => return None,
    })
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    match noun.strip_suffix("ex") {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ices"),
        None => format!("{count} {noun}s"),
    }
}

fn listed(mut items: impl Iterator<Item = String>) -> String {
    let text = items.by_ref().take(MAX_ITEMS).collect::<Vec<_>>().join(", ");
    if items.next().is_some() { text + ", …" } else { text }
}
