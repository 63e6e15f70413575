//! Copies and layout transitions that the host makes on images, with no queue.

use crate::device::Device;
use crate::intercept::Intercepted;
use crate::record::{Action, BRIEFLY};
use crate::slot_of;
use crate::track::{EVERYTHING, State};
use ash::vk;
use framelight_schema::{Call, Calls, Command, Context, Value, f};
use framelight_state::effects::copy_span;
use framelight_state::image::ImageInfo;
use framelight_state::{Id, Objects};
use parking_lot::MutexGuard;
use std::sync::Arc;

const MEMCPY: u64 = 1;

pub fn handle(device: &Device, intercepted: &Intercepted) {
    let call = intercepted.call;
    let info = call.get(f::pCopyMemoryToImageInfo).or(call.get(f::pCopyImageToImageInfo));
    let info = info.or(call.get(f::pCopyImageToMemoryInfo));
    let _no_read_backs = device.host_access.try_read_recursive_for(BRIEFLY);
    let mut state = device.state.lock();
    let (source, target) = (state.objects.id_of(info.get(f::srcImage)), state.objects.id_of(info.get(f::dstImage)));
    let mut images: Vec<Id> =
        call.get(f::pTransitions).iter().map(|it| state.objects.id_of(it.get(f::image))).collect();
    images.push(target);
    images.extend(state.endangered_by(images.iter().map(|image| (*image, EVERYTHING))));
    // The layer's copy of an image moves its layout, so even a read must not meet one.
    images.push(source);
    images.retain(|image| *image != 0 && !(state.keyframes.is_empty() && state.readers_of(*image).is_empty()));
    MutexGuard::unlocked(&mut state, || {
        images.into_iter().for_each(|image| device.preserve_for_host(image));
        intercepted.forward();
    });

    if intercepted.result() == vk::Result::SUCCESS {
        call.get(f::pTransitions).iter().for_each(|transition| follow_transition(&mut state, transition));
        state.write_from_host(target);
    }
    if state.journal.is_some() {
        let image = ImageInfo::of(&state.objects, target);
        let copy = MutexGuard::unlocked(&mut state, || with_texels(device, call, image));
        let mut identified = Calls::default();
        copy.iter().for_each(|call| _ = identified.push_mapped(call, |kind, handle| state.objects.id(kind, handle)));
        let action = Action::Call { call: Arc::new(identified), result: intercepted.result().as_raw() };
        state.journal.as_mut().map(|journal| journal.add(intercepted.start, intercepted.driver_time(), action));
    }
}

fn follow_transition(state: &mut State, transition: Value) {
    let id = state.objects.id_of(transition.get(f::image));
    let Some(image) = state.resources.get_mut(&id).and_then(|resource| resource.image.as_mut()) else { return };
    for keyframe in &mut state.keyframes {
        keyframe.layouts.entry(id).or_insert_with(|| image.layouts.clone());
    }
    let range = image.info.subresources(transition.get(f::subresourceRange));
    image.layouts.set(&image.info, &range, transition.get(f::newLayout).u32());
}

/// Copies a call with the bytes that it takes to this image, or with none.
struct Texels(Option<ImageInfo>);

impl Context for Texels {
    fn host_copy_size(&self, region: Value) -> usize {
        self.0.as_ref().map_or(0, |image| copy_span(image, region) as usize)
    }
}

/// A copy of a call that has been made. Texels in the driver's own order are read back in plain rows, which any
/// driver can take; where that cannot be done the call keeps its flag and has no texels.
fn with_texels(device: &Device, call: Call, image: Option<ImageInfo>) -> Calls {
    let mut calls = Calls::default();
    let info = call.get(f::pCopyMemoryToImageInfo);
    let Some(image) = image.clone().filter(|_| info.get(f::flags).has(MEMCPY)) else {
        calls.record(call, &mut Texels(image));
        return calls;
    };
    // SAFETY: the values are the program's own structs of these types, and the new call differs only in its flags and
    // in pointers to rows that outlive it.
    unsafe {
        let mut plain = info.as_slice::<vk::CopyMemoryToImageInfoEXT>()[0];
        let mut regions = info.get(f::pRegions).as_slice::<vk::MemoryToImageCopyEXT>().to_vec();
        let sizes = info.get(f::pRegions).iter().map(|region| copy_span(&image, region) as usize);
        let mut texels: Vec<Vec<u8>> = sizes.map(|size| vec![0; size]).collect();
        let mut pairs = regions.iter_mut().zip(&mut texels);
        if can_copy_from(device, plain.dst_image_layout) && pairs.all(|(it, rows)| read_rows(device, &plain, it, rows))
        {
            (plain.flags, plain.p_regions) = (Default::default(), regions.as_ptr());
            calls.record(
                Call::from_program(call.entry(), &[call.slots()[0], slot_of(&plain)]),
                &mut Texels(Some(image)),
            );
        } else {
            calls.record(call, &mut Texels(None));
        }
    }
    calls
}

/// Reads what a region has just written, and points the region at that.
///
/// # Safety
/// The copy has been made, the host can read its layout, and `rows` has room for the region.
unsafe fn read_rows(
    device: &Device,
    copy: &vk::CopyMemoryToImageInfoEXT,
    region: &mut vk::MemoryToImageCopyEXT,
    rows: &mut [u8],
) -> bool {
    let reads = [vk::ImageToMemoryCopyEXT::default()
        .host_pointer(rows.as_mut_ptr().cast())
        .image_subresource(region.image_subresource)
        .image_extent(region.image_extent)];
    let info =
        vk::CopyImageToMemoryInfoEXT::default().src_image(copy.dst_image).src_image_layout(copy.dst_image_layout);
    region.p_host_pointer = reads[0].p_host_pointer;
    // SAFETY: passed on to the caller.
    unsafe { device.invoke(Command::vkCopyImageToMemory, &[slot_of(&info.regions(&reads))]) }
        .is_some_and(|result| result as u32 == 0)
}

fn can_copy_from(device: &Device, layout: vk::ImageLayout) -> bool {
    let mut layouts = [vk::ImageLayout::UNDEFINED; 64];
    let mut host_copy = vk::PhysicalDeviceHostImageCopyPropertiesEXT::default().copy_src_layouts(&mut layouts);
    // SAFETY: the program uses host copies, so the device knows this struct.
    unsafe { device.instance.ask_properties(device.gpu.physical, &mut host_copy) };
    layouts.contains(&layout)
}
