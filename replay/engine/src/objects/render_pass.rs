//! Changes to a `VkRenderPassCreateInfo` that let a replay stop inside the pass and go on. They touch only layouts and
//! load and store operations, so the result stays compatible with the program's pipelines and framebuffers.

use super::replay_layout;
use framelight_schema::{Call, Struct, ValueMut, f};
use framelight_state::pass::{LOAD_OP_LOAD, STORE_OP_DONT_CARE, STORE_OP_STORE, Subpass};

/// What the program throws away at the end of a pass is still worth looking at.
pub fn store_everything(info: ValueMut) {
    info.get(f::pAttachments).for_each(|mut attachment| {
        for field in [f::storeOp, f::stencilStoreOp] {
            attachment.by_ref().get(field).update(keep_contents);
        }
        for field in [f::initialLayout, f::finalLayout] {
            attachment.by_ref().get(field).update(|layout| replay_layout(layout as u32).into());
        }
    });
}

pub fn keep_contents(store_op: u64) -> u64 {
    if store_op == STORE_OP_DONT_CARE.into() { STORE_OP_STORE.into() } else { store_op }
}

/// Each attachment starts in the layout of its first use, so that beginning the pass moves none: the program's own
/// dependencies were not written to order a load after such a move.
pub fn load_everything(mut info: ValueMut, original: Call) {
    let subpasses = Subpass::all_of(original);
    for index in 0..info.read().get(f::pAttachments).len() {
        let mut attachment = info.by_ref().get(f::pAttachments).at(index);
        let separate = Struct::VkAttachmentDescriptionStencilLayout;
        let first_use = subpasses.iter().flat_map(Subpass::references).find(|it| it.attachment == index);
        let (layout, stencil_layout) = first_use.map(|it| (it.layout, it.stencil_layout)).unwrap_or_else(|| {
            let unused = attachment.read();
            (unused.get(f::finalLayout).u32(), unused.next(separate).get(f::stencilFinalLayout).u32())
        });
        attachment.by_ref().get(f::loadOp).set(LOAD_OP_LOAD.into());
        attachment.by_ref().get(f::stencilLoadOp).set(LOAD_OP_LOAD.into());
        attachment.by_ref().get(f::initialLayout).set(layout.into());
        attachment.next(separate).get(f::stencilInitialLayout).set(stencil_layout.into());
    }
}
