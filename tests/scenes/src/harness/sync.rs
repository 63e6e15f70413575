//! Fences, events, semaphores and a second queue.

use super::Gpu;
use ash::vk;

/// The family and the index of the queue that is least like the first: one for transfers only, else one of another
/// family, else another of the same, else the first itself.
pub(super) fn second_queue(families: &[vk::QueueFamilyProperties]) -> (u32, u32) {
    use vk::QueueFlags as Flags;
    let others = (0..).zip(families).skip(1);
    let able = others.filter(|(_, it)| it.queue_flags.intersects(Flags::TRANSFER | Flags::COMPUTE));
    let plainest = able.min_by_key(|(_, it)| (it.queue_flags & !(Flags::TRANSFER | Flags::SPARSE_BINDING)).as_raw());
    plainest.map_or((0, u32::from(families[0].queue_count > 1)), |(family, _)| (family, 0))
}

impl Gpu {
    /// With its family. The scene has set `Needs::second_queue`.
    pub fn second_queue(&self) -> (vk::Queue, u32) {
        let (family, index) =
            second_queue(&call!(self.instance.get_physical_device_queue_family_properties(self.physical)));
        (call!(self.device.get_device_queue(family, index)), family)
    }

    pub fn unsignalled_fence(&self) -> vk::Fence {
        self.own(call!(self.device.create_fence(&Default::default(), None)), ash::Device::destroy_fence)
    }

    pub fn wait_and_reset(&self, fence: vk::Fence) {
        call!(self.device.wait_for_fences(&[fence], true, u64::MAX)).unwrap();
        call!(self.device.reset_fences(&[fence])).unwrap();
    }

    pub fn event(&self) -> vk::Event {
        self.own(call!(self.device.create_event(&Default::default(), None)), ash::Device::destroy_event)
    }

    pub fn semaphore(&self) -> vk::Semaphore {
        self.own(call!(self.device.create_semaphore(&Default::default(), None)), ash::Device::destroy_semaphore)
    }

    /// It starts at 0.
    pub fn timeline_semaphore(&self) -> vk::Semaphore {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        self.own(call!(self.device.create_semaphore(&info, None)), ash::Device::destroy_semaphore)
    }
}
