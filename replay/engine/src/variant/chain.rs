//! Copies of the structs that extend some others, as one chain.

use ash::vk;
use framelight_schema::{Struct, Value, f};

#[derive(Default)]
pub(super) struct Chain {
    links: Vec<Vec<u64>>,
    /// How many colour attachments it describes for dynamic rendering.
    pub colors: usize,
}

impl Chain {
    pub(super) fn of(pieces: &[Value], left_out: &[Struct]) -> Self {
        use Struct::*;
        let links = pieces.iter().flat_map(|piece| piece.chain()).filter_map(|link| Some((link.struct_name()?, link)));
        let mut links: Vec<_> = links.filter(|(name, _)| !left_out.contains(name)).collect();
        // Each library may describe the rendering, but only the one with the outputs knows its formats.
        let formats = |link: &Value| {
            [f::pColorAttachmentFormats, f::depthAttachmentFormat, f::stencilAttachmentFormat]
                .map(|it| link.get(it).bytes().iter().any(|byte| *byte != 0))
        };
        links.sort_by_key(|(name, link)| (*name as usize, std::cmp::Reverse(formats(link))));
        links.dedup_by_key(|(name, _)| *name);
        let mut chain = Self::default();
        for (name, link) in links {
            let mut copy = vec![0u64; name.size().div_ceil(8)];
            // SAFETY: the link is a struct of this size, and the copy has room for it.
            unsafe { copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(link.as_ptr(), name.size()) };
            copy[1] = chain.first() as u64;
            if name == VkPipelineRenderingCreateInfo {
                // Where the spec ignores the formats the capture lacks them, but some drivers read them even so.
                chain.colors = link.get(f::pColorAttachmentFormats).len();
                // SAFETY: the copy is that struct.
                let rendering = unsafe { &mut *copy.as_mut_ptr().cast::<vk::PipelineRenderingCreateInfo>() };
                rendering.color_attachment_count = chain.colors as u32;
            }
            chain.links.push(copy);
        }
        chain
    }

    pub(super) fn first(&self) -> *const std::ffi::c_void {
        self.links.last().map_or(std::ptr::null(), |link| link.as_ptr().cast())
    }
}
