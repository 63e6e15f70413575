//! Passes that can be left for a checkpoint and resumed. Such a pass runs in pieces: the first loads as the program
//! asked, the last stores as it asked, and between them everything is kept. Only layouts and load and store operations
//! differ, so each piece is compatible with the program's pipelines and framebuffers.

use crate::device::Device;
use crate::gpu::Gpu;
use crate::slot_of;
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Calls, Command, Entry, Struct, Value, ValueMut, f};
use framelight_state::pass::{
    LOAD_OP_CLEAR, LOAD_OP_DONT_CARE, LOAD_OP_LOAD, STORE_OP_DONT_CARE, STORE_OP_STORE, Subpass,
};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    First,
    Middle,
    Last,
    /// A middle one that takes commands, where the program's pass takes secondary command buffers.
    Inline,
}

const PIECES: [Piece; 3] = [Piece::First, Piece::Middle, Piece::Last];

/// By the program's handle: a render pass for each piece, and the number of subpasses.
#[derive(Default)]
pub struct Passes(RwLock<FxHashMap<u64, ([u64; 3], u32)>>);

/// The calls that begin the pieces of one pass.
pub struct Pieces {
    calls: Calls,
    pub subpass_count: u32,
}

impl Passes {
    /// Makes the pieces of a render pass, if it can be left. `creation` is the layer's copy of the program's call.
    pub fn add(&self, device: &Device, handle: u64, creation: Call) {
        let (info, subpasses) = (creation.get(f::pCreateInfo), Subpass::all_of(creation));
        if !can_be_left(info, &subpasses) {
            return;
        }
        let make = |piece| {
            let (mut copy, mut made) = (Calls::default(), 0u64);
            copy.push_mapped(creation, |_, handle| handle);
            shape_render_pass(copy.edit(0).get(f::pCreateInfo), &subpasses, piece);
            let arguments = [copy.get(0).map_or(0, |call| call.slots()[1]), 0, (&raw mut made) as u64];
            // SAFETY: it is the program's own call, with valid operations and layouts in place of others.
            unsafe { device.invoke(creation.command(), &arguments) };
            made
        };
        let pieces = PIECES.map(make);
        let replaced = if pieces.contains(&0) {
            Some(pieces)
        } else {
            self.0.write().insert(handle, (pieces, subpasses.len() as u32)).map(|(pieces, _)| pieces)
        };
        replaced.into_iter().for_each(|pieces| destroy(&device.gpu, pieces));
    }

    /// The program is destroying the render pass, so nothing pending uses its pieces either.
    pub fn remove(&self, gpu: &Gpu, handle: u64) {
        self.0.write().remove(&handle).into_iter().for_each(|(pieces, _)| destroy(gpu, pieces));
    }

    /// `begin` is the layer's copy of the program's call.
    pub fn pieces_of(&self, begin: Call) -> Option<Pieces> {
        let mut calls = Calls::default();
        if begin.command() == Command::vkCmdBeginRendering {
            can_rendering_be_left(begin.get(f::pRenderingInfo)).then_some(())?;
            for piece in PIECES.into_iter().chain([Piece::Inline]) {
                let position = calls.push_mapped(begin, |_, handle| handle);
                shape_rendering(calls.edit(position).get(f::pRenderingInfo), piece);
            }
            return Some(Pieces { calls, subpass_count: 1 });
        }
        let (passes, subpass_count) =
            *self.0.read().get(&begin.get(f::pRenderPassBegin).get(f::renderPass).handle())?;
        for pass in passes.into_iter().chain([passes[Piece::Middle as usize]]) {
            let position = calls.push_mapped(begin, |_, handle| handle);
            calls.edit(position).get(f::pRenderPassBegin).get(f::renderPass).set(pass);
        }
        Some(Pieces { calls, subpass_count })
    }
}

fn destroy(gpu: &Gpu, pieces: [u64; 3]) {
    // SAFETY: each is null or the layer's own, and not in use.
    pieces.into_iter().for_each(|it| unsafe { gpu.api.destroy_render_pass(vk::RenderPass::from_raw(it), None) });
}

impl Pieces {
    pub fn arguments(&self, piece: Piece) -> &[u64] {
        self.calls.get(piece as usize).map_or(&[], Call::slots)
    }

    /// Ends the piece that is open, from this subpass.
    ///
    /// # Safety
    /// The command buffer is being recorded and is there, with nothing open that must end within the subpass.
    pub unsafe fn leave(&self, device: &Device, commands: vk::CommandBuffer, subpass: u32) {
        let Some(begin) = self.calls.get(0) else { return };
        // SAFETY: passed on to the caller. Each way of beginning comes with its way of ending.
        unsafe {
            if begin.command() == Command::vkCmdBeginRendering {
                let end = if begin.name().ends_with("KHR") { "vkCmdEndRenderingKHR" } else { "vkCmdEndRendering" };
                let end = Entry::from_name(end).and_then(|entry| device.next(entry));
                return end
                    .into_iter()
                    .for_each(|end| _ = Command::vkCmdEndRendering.invoke(end, &[commands.as_raw()]));
            }
            (subpass + 1..self.subpass_count).for_each(|_| device.gpu.api.cmd_next_subpass(commands, INLINE));
            device.gpu.api.cmd_end_render_pass(commands);
        }
    }

    /// Begins a later piece, and goes on to a subpass with these contents.
    ///
    /// # Safety
    /// The command buffer is being recorded, and has left an earlier piece.
    pub unsafe fn resume(
        &self,
        device: &Device,
        commands: vk::CommandBuffer,
        piece: Piece,
        (subpass, contents): (u32, vk::SubpassContents),
    ) {
        let Some(begin) = self.calls.get(piece as usize) else { return };
        let contents_of = |index: u32| if index == subpass && piece != Piece::Inline { contents } else { INLINE };
        let (mut arguments, first) = (begin.slots().to_vec(), vk::SubpassBeginInfo::default().contents(contents_of(0)));
        match begin.command() {
            Command::vkCmdBeginRenderPass => arguments[2] = first.contents.as_raw() as u64,
            Command::vkCmdBeginRenderPass2 => arguments[2] = slot_of(&first),
            _ => {}
        }
        // SAFETY: passed on to the caller. The program has made the same call, with a compatible pass.
        unsafe {
            device.next(begin.entry()).into_iter().for_each(|next| _ = begin.command().invoke(next, &arguments));
            (1..=subpass).for_each(|index| device.gpu.api.cmd_next_subpass(commands, contents_of(index)));
        }
    }
}

const INLINE: vk::SubpassContents = vk::SubpassContents::INLINE;
/// The flags of dynamic rendering that say whether it takes secondary command buffers, and commands beside them.
const CONTENTS_FLAGS: u32 = 0x11;

/// Beginning a multiview subpass unbinds everything. Going through other subpasses makes their resolves too early or
/// once more. Samples that have no image of their own are lost when the pass ends.
fn can_be_left(info: Value, subpasses: &[Subpass]) -> bool {
    let resolves = |it: &Subpass| it.resolves.iter().chain([&it.depth_stencil_resolve]).any(Option::is_some);
    let has_stencil_layouts =
        |index| !info.get(f::pAttachments).at(index).next(Struct::VkAttachmentDescriptionStencilLayout).is_null();
    let may_alias = |it: Value| it.get(f::flags).has(vk::AttachmentDescriptionFlags::MAY_ALIAS.as_raw().into());
    let mut references = subpasses.iter().flat_map(Subpass::references);
    subpasses.iter().all(|subpass| subpass.view_mask == 0)
        && (subpasses.len() == 1 || !subpasses.iter().any(resolves) && !info.get(f::pAttachments).iter().any(may_alias))
        && !info.get(f::pSubpasses).iter().any(has_samples_of_its_own)
        && references.all(|it| it.layout == it.stencil_layout || has_stencil_layouts(it.attachment))
}

fn can_rendering_be_left(info: Value) -> bool {
    // The other flags join it to other passes, or have the program resolve it in a way of its own.
    const DITHERING: u32 = 0x8;
    let has_other_flags = info.get(f::flags).u32() & !(CONTENTS_FLAGS | DITHERING) != 0;
    !info.get(f::viewMask).bool() && !has_other_flags && !has_samples_of_its_own(info)
}

fn has_samples_of_its_own(info: Value) -> bool {
    info.chain().any(|link| link.get(f::multisampledRenderToSingleSampledEnable).bool())
}

fn shape_operations(attachment: &mut ValueMut, piece: Piece) {
    for (load, store) in [(f::loadOp, f::storeOp), (f::stencilLoadOp, f::stencilStoreOp)] {
        // `STORE_OP_NONE` keeps an attachment only if the pass does not write it, as these loads do.
        let is_overwritten = matches!(attachment.read().get(load).u32(), LOAD_OP_CLEAR | LOAD_OP_DONT_CARE);
        if piece != Piece::First {
            attachment.by_ref().get(load).set(LOAD_OP_LOAD.into());
        }
        if piece != Piece::Last && (is_overwritten || attachment.read().get(store).u32() == STORE_OP_DONT_CARE) {
            attachment.by_ref().get(store).set(STORE_OP_STORE.into());
        }
    }
}

/// Between pieces, each attachment is in the layout of its first use. A pass's implicit dependencies order a change of
/// layout at its end, but not one at its start.
fn shape_render_pass(mut info: ValueMut, subpasses: &[Subpass], piece: Piece) {
    let separate = Struct::VkAttachmentDescriptionStencilLayout;
    for index in 0..info.read().get(f::pAttachments).len() {
        let mut attachment = info.by_ref().get(f::pAttachments).at(index);
        let first_use = subpasses.iter().flat_map(Subpass::references).find(|it| it.attachment == index);
        let (layout, stencil_layout) = first_use.map(|it| (it.layout, it.stencil_layout)).unwrap_or_else(|| {
            let unused = attachment.read();
            (unused.get(f::finalLayout).u32(), unused.next(separate).get(f::stencilFinalLayout).u32())
        });
        if first_use.is_some() {
            shape_operations(&mut attachment, piece);
        }
        let starts = (piece != Piece::First).then_some((f::initialLayout, f::stencilInitialLayout));
        let ends = (piece != Piece::Last).then_some((f::finalLayout, f::stencilFinalLayout));
        for (main, stencil) in starts.into_iter().chain(ends) {
            attachment.by_ref().get(main).set(layout.into());
            attachment.by_ref().next(separate).get(stencil).set(stencil_layout.into());
        }
    }
}

fn shape_rendering(mut info: ValueMut, piece: Piece) {
    if piece == Piece::Inline {
        let flags = info.read().get(f::flags).u32() & !CONTENTS_FLAGS;
        info.by_ref().get(f::flags).set(flags.into());
    }
    for field in [f::pColorAttachments, f::pDepthAttachment, f::pStencilAttachment] {
        info.by_ref().get(field).for_each(|mut attachment| {
            shape_operations(&mut attachment, piece);
            if piece != Piece::Last && attachment.read().get(f::pNext).is_null() {
                attachment.get(f::resolveMode).set(0);
            }
        });
    }
}
