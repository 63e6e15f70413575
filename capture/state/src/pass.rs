//! Render passes and dynamic rendering, as one description.

use crate::effects::Effect;
use crate::image::{Subresources, ViewInfo};
use crate::{Id, Objects};
use framelight_schema::format::{ASPECT_DEPTH, ASPECT_STENCIL};
use framelight_schema::{Call, Command, Struct, Value, f};

pub const LOAD_OP_LOAD: u32 = 0;
pub const LOAD_OP_CLEAR: u32 = 1;
pub const LOAD_OP_DONT_CARE: u32 = 2;
pub const STORE_OP_STORE: u32 = 0;
pub const STORE_OP_DONT_CARE: u32 = 1;

const ATTACHMENT_UNUSED: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub struct Pass {
    /// Both are 0 in dynamic rendering.
    pub render_pass: Id,
    pub framebuffer: Id,
    pub offset: [i32; 2],
    pub extent: [u32; 2],
    pub layers: u32,
    pub attachments: Vec<Attachment>,
    /// Dynamic rendering has one.
    pub subpasses: Vec<Subpass>,
    pub is_resuming: bool,
    pub is_suspending: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Attachment {
    pub view: Id,
    /// For colour or depth.
    pub main: Handling,
    pub stencil: Handling,
    /// The words of its `VkClearValue`.
    pub clear_value: [u32; 4],
}

/// What a pass does with one aspect of an attachment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handling {
    pub load_op: u32,
    pub store_op: u32,
    pub initial_layout: u32,
    pub final_layout: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Subpass {
    pub inputs: Vec<Option<Reference>>,
    pub colors: Vec<Option<Reference>>,
    /// Empty, or one for each of `colors`.
    pub resolves: Vec<Option<Reference>>,
    pub depth_stencil: Option<Reference>,
    pub depth_stencil_resolve: Option<Reference>,
    pub view_mask: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// A position in [`Pass::attachments`].
    pub attachment: usize,
    pub layout: u32,
    pub stencil_layout: u32,
}

impl Subpass {
    /// From a `VkSubpassDescription` or a `VkSubpassDescription2`.
    fn read(description: Value, view_mask: Value, attachment_count: usize) -> Self {
        let reference = |reference: Value| {
            let attachment = reference.present()?.get(f::attachment).u32();
            let layout = reference.get(f::layout);
            let stencil_layout = reference.next(Struct::VkAttachmentReferenceStencilLayout).get(f::stencilLayout);
            (attachment != ATTACHMENT_UNUSED && (attachment as usize) < attachment_count).then(|| Reference {
                attachment: attachment as usize,
                layout: layout.u32(),
                stencil_layout: stencil_layout.or(layout).u32(),
            })
        };
        let list = |field| description.get(field).iter().map(reference).collect();
        let resolve = description.next(Struct::VkSubpassDescriptionDepthStencilResolve);
        Self {
            inputs: list(f::pInputAttachments),
            colors: list(f::pColorAttachments),
            resolves: list(f::pResolveAttachments),
            depth_stencil: reference(description.get(f::pDepthStencilAttachment)),
            depth_stencil_resolve: reference(resolve.get(f::pDepthStencilResolveAttachment)),
            view_mask: description.get(f::viewMask).or(view_mask).u32(),
        }
    }

    /// The subpasses of a `vkCreateRenderPass` or a `vkCreateRenderPass2`.
    pub fn all_of(creation: Call) -> Vec<Self> {
        let info = creation.get(f::pCreateInfo);
        let masks = info.next(Struct::VkRenderPassMultiviewCreateInfo).get(f::pViewMasks);
        let count = info.get(f::pAttachments).len();
        info.get(f::pSubpasses).iter().enumerate().map(|(index, it)| Self::read(it, masks.at(index), count)).collect()
    }

    /// The attachments that it may write.
    pub fn outputs(&self) -> impl Iterator<Item = Reference> {
        let depth = [&self.depth_stencil, &self.depth_stencil_resolve];
        self.colors.iter().chain(&self.resolves).chain(depth).flatten().copied()
    }

    pub fn references(&self) -> impl Iterator<Item = Reference> {
        self.inputs.iter().flatten().copied().chain(self.outputs())
    }
}

fn clear_words(clear_value: Value) -> [u32; 4] {
    let words = clear_value.get(f::color).get(f::uint32);
    [0, 1, 2, 3].map(|index| words.at(index).u32())
}

impl Pass {
    /// The pass that a `vkCmdBeginRenderPass`, `vkCmdBeginRenderPass2` or `vkCmdBeginRendering` begins.
    pub fn begun_by(call: Call, objects: &(impl Objects + ?Sized)) -> Option<Self> {
        let info = call.get(f::pRenderPassBegin).or(call.get(f::pRenderingInfo));
        let mut pass = match call.command() {
            Command::vkCmdBeginRenderPass | Command::vkCmdBeginRenderPass2 => Self::from_render_pass(info, objects)?,
            Command::vkCmdBeginRendering => Self::from_rendering(info, objects),
            _ => return None,
        };
        let area = info.get(f::renderArea);
        pass.offset = [f::x, f::y].map(|axis| area.get(f::offset).get(axis).i32());
        pass.extent = [f::width, f::height].map(|axis| area.get(f::extent).get(axis).u32());
        Some(pass)
    }

    fn from_render_pass(begin: Value, objects: &(impl Objects + ?Sized)) -> Option<Self> {
        let [render_pass, framebuffer] = [f::renderPass, f::framebuffer].map(|field| objects.id_of(begin.get(field)));
        let creation = objects.creation(render_pass)?;
        let target = objects.creation(framebuffer)?.get(f::pCreateInfo);
        let late_views = begin.next(Struct::VkRenderPassAttachmentBeginInfo).get(f::pAttachments);
        let attachment = |(index, description): (usize, Value)| {
            let field = |field| description.get(field).u32();
            let stencil = description.next(Struct::VkAttachmentDescriptionStencilLayout);
            Attachment {
                view: match target.get(f::pAttachments).at(index).present() {
                    Some(view) => view.handle(),
                    None => objects.id_of(late_views.at(index)),
                },
                main: Handling {
                    load_op: field(f::loadOp),
                    store_op: field(f::storeOp),
                    initial_layout: field(f::initialLayout),
                    final_layout: field(f::finalLayout),
                },
                stencil: Handling {
                    load_op: field(f::stencilLoadOp),
                    store_op: field(f::stencilStoreOp),
                    initial_layout: stencil.get(f::stencilInitialLayout).or(description.get(f::initialLayout)).u32(),
                    final_layout: stencil.get(f::stencilFinalLayout).or(description.get(f::finalLayout)).u32(),
                },
                clear_value: clear_words(begin.get(f::pClearValues).at(index)),
            }
        };
        Some(Self {
            render_pass,
            framebuffer,
            layers: target.get(f::layers).u32(),
            attachments: creation.get(f::pCreateInfo).get(f::pAttachments).iter().enumerate().map(attachment).collect(),
            subpasses: Subpass::all_of(creation),
            ..Self::default()
        })
    }

    fn from_rendering(info: Value, objects: &(impl Objects + ?Sized)) -> Self {
        const SUSPENDING: u64 = 0x2;
        const RESUMING: u64 = 0x4;
        const STORE_OP_NONE: u32 = 1000301000;
        let mut attachments = Vec::new();
        // Colour passes itself twice; depth and stencil name one view, but either may be absent.
        let mut add = |main: Value, stencil: Value, resolve: bool| {
            let (view, layout) =
                if resolve { (f::resolveImageView, f::resolveImageLayout) } else { (f::imageView, f::imageLayout) };
            let is_used = |part: &Value| {
                part.get(f::imageView).bool() && part.get(view).bool() && (!resolve || part.get(f::resolveMode).bool())
            };
            let parts = [main, stencil].map(|part| Some(part).filter(is_used));
            let either = parts[0].or(parts[1])?;
            let [main_handling, stencil_handling] = parts.map(|part| {
                let (load_op, store_op) = match part {
                    None => (LOAD_OP_LOAD, STORE_OP_NONE),
                    Some(_) if resolve => (LOAD_OP_DONT_CARE, STORE_OP_STORE),
                    Some(part) => (part.get(f::loadOp).u32(), part.get(f::storeOp).u32()),
                };
                let layout = part.unwrap_or(either).get(layout).u32();
                Handling { load_op, store_op, initial_layout: layout, final_layout: layout }
            });
            let mut clear_value = clear_words(main.get(f::clearValue));
            clear_value[1] = clear_words(stencil.get(f::clearValue))[1];
            let view = objects.id_of(either.get(view));
            attachments.push(Attachment { view, main: main_handling, stencil: stencil_handling, clear_value });
            Some(Reference {
                attachment: attachments.len() - 1,
                layout: main_handling.final_layout,
                stencil_layout: stencil_handling.final_layout,
            })
        };
        let (colors, depth, stencil) =
            (info.get(f::pColorAttachments), info.get(f::pDepthAttachment), info.get(f::pStencilAttachment));
        let subpass = Subpass {
            inputs: Vec::new(),
            colors: colors.iter().map(|color| add(color, color, false)).collect(),
            depth_stencil: add(depth, stencil, false),
            resolves: colors.iter().map(|color| add(color, color, true)).collect(),
            depth_stencil_resolve: add(depth, stencil, true),
            view_mask: info.get(f::viewMask).u32(),
        };
        Self {
            layers: info.get(f::layerCount).u32(),
            attachments,
            subpasses: vec![subpass],
            is_resuming: info.get(f::flags).has(RESUMING),
            is_suspending: info.get(f::flags).has(SUSPENDING),
            ..Self::default()
        }
    }

    /// What the whole pass writes, and the layouts that it leaves its attachments in.
    pub fn effects(&self, objects: &(impl Objects + ?Sized), emit: &mut impl FnMut(Effect)) {
        for (index, attachment) in self.attachments.iter().enumerate() {
            let Some(view) = ViewInfo::of(objects, attachment.view) else { continue };
            let (image, info) = (view.image, &view.image_info);
            // An attachment is all aspects of its image, whatever its view names.
            let all = Subresources { aspects: info.format.aspect_mask(), ..view.subresources.clone() };
            let parts =
                [(all.aspects & !ASPECT_STENCIL, attachment.main), (all.aspects & ASPECT_STENCIL, attachment.stencil)];
            let parts = parts.into_iter().filter(|(aspects, _)| *aspects != 0);

            if self.subpasses.iter().flat_map(Subpass::outputs).any(|output| output.attachment == index) {
                let [width, height, depth] = info.mip_extent(all.mips.start);
                let is_multiview = self.subpasses.iter().any(|subpass| subpass.view_mask != 0);
                let covers = self.offset == [0, 0]
                    && self.extent == [width, height]
                    && depth == 1
                    && !is_multiview
                    && self.layers as usize >= all.layers.len();
                let clears = !self.is_resuming && parts.clone().all(|(_, part)| part.load_op == LOAD_OP_CLEAR);
                emit(Effect::WriteImage {
                    image,
                    range: all.clone(),
                    clears_all: covers && clears && all == info.whole(),
                });
            }
            if !self.is_suspending && parts.clone().any(|(_, part)| part.store_op == STORE_OP_DONT_CARE) {
                emit(Effect::Discard { image });
            }
            if self.render_pass != 0 {
                for (aspects, part) in parts {
                    let range = Subresources { aspects, ..all.clone() };
                    emit(Effect::Transition { image, range, layout: part.final_layout, family: None });
                }
            }
        }
    }

    /// The layout of each aspect of each attachment that a subpass or an earlier one has used, during that subpass.
    pub fn layouts_during(&self, subpass: usize, objects: &(impl Objects + ?Sized)) -> Vec<(Id, Subresources, u32)> {
        let mut layouts = Vec::new();
        for reference in self.subpasses.iter().take(subpass + 1).flat_map(Subpass::references) {
            let Some(view) = ViewInfo::of(objects, self.attachments[reference.attachment].view) else { continue };
            let all = view.image_info.format.aspect_mask();
            let parts = match all {
                _ if reference.layout == reference.stencil_layout => vec![(all, reference.layout)],
                ASPECT_STENCIL => vec![(all, reference.stencil_layout)],
                _ if all & ASPECT_STENCIL == 0 => vec![(all, reference.layout)],
                _ => vec![(ASPECT_DEPTH, reference.layout), (ASPECT_STENCIL, reference.stencil_layout)],
            };
            for (aspects, layout) in parts {
                layouts.push((view.image, Subresources { aspects, ..view.subresources.clone() }, layout));
            }
        }
        layouts
    }
}
