//! The code that is loaded at one time, and how to unwind through it.

use super::{Known, known};
use crate::os::{self, Image};
use framehop::{ExplicitModuleSectionInfo, MayAllocateDuringUnwind, Unwinder as _, UnwinderNative};
use framelight_state::stacks::Frame;
use std::ops::Range;
use std::sync::Arc;

pub struct Images {
    /// What [`os::image_changes`] gave. Once that differs, some of the tables may be gone.
    pub changes: u64,
    pub unwinder: UnwinderNative<&'static [u8], MayAllocateDuringUnwind>,
    /// The layer's own code.
    pub own: Range<u64>,
    images: Vec<Image>,
}

impl Images {
    #[cold]
    pub fn as_of(changes: u64) -> Arc<Self> {
        // The linker's lock is not taken under the table's, as a library's constructor may call Vulkan.
        let current = known().images.clone().filter(|images| images.changes == changes);
        current.unwrap_or_else(|| {
            let images = Arc::new(Self::load(changes));
            known().images = Some(images.clone());
            images
        })
    }

    fn load(changes: u64) -> Self {
        let (images, mut unwinder) = (os::loaded_images(), UnwinderNative::default());
        for (image, tables) in images.iter().filter_map(|image| Some((image, image.unwind_tables?))) {
            let in_file = |bytes: &[u8]| {
                let start = (bytes.as_ptr() as u64).wrapping_sub(image.bias);
                Some(start..start + bytes.len() as u64)
            };
            let sections = ExplicitModuleSectionInfo {
                base_svma: image.addresses.start.wrapping_sub(image.bias),
                eh_frame_svma: in_file(tables.frames),
                eh_frame: Some(tables.frames),
                eh_frame_hdr_svma: in_file(tables.index),
                eh_frame_hdr: Some(tables.index),
                ..Default::default()
            };
            let addresses = image.addresses.clone();
            unwinder.add_module(framehop::Module::new(String::new(), addresses, image.addresses.start, sections));
        }
        let mut loaded = Self { changes, unwinder, own: 0..0, images };
        loaded.own = loaded.at(Self::load as *const () as u64).map_or(0..0, |image| image.addresses.clone());
        loaded
    }

    fn at(&self, address: u64) -> Option<&Image> {
        let index = self.images.partition_point(|image| image.addresses.start <= address).checked_sub(1)?;
        Some(&self.images[index]).filter(|image| image.addresses.contains(&address))
    }

    pub fn has_tables_for(&self, address: u64) -> bool {
        self.at(address).is_some_and(|image| image.unwind_tables.is_some())
    }

    /// A module is known by its file, so its frames keep their meaning once it is unloaded.
    pub fn frame(&self, address: u64, known: &mut Known) -> Frame {
        let Some(image) = self.at(address) else { return Frame { module: None, address } };
        let modules = &mut known.table.modules;
        let module = known.modules.entry(image.module.clone()).or_insert_with(|| {
            modules.push(image.module.clone());
            modules.len() as u32 - 1
        });
        Frame { module: Some(*module), address: address.wrapping_sub(image.bias) }
    }
}
