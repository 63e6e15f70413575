//! Puts the GPU's timestamps on the layer's clock.

use ash::vk;
use parking_lot::Mutex;

/// The two clocks drift apart by some microseconds a second.
const CALIBRATE_EVERY_NS: u64 = 500_000_000;

pub struct GpuClock {
    device: vk::Device,
    read: Option<vk::PFN_vkGetCalibratedTimestampsKHR>,
    ns_per_tick: f64,
    /// One moment, in ticks and in nanoseconds.
    anchor: Mutex<Option<(u64, u64)>>,
}

impl GpuClock {
    /// # Safety
    /// `read` is the device's, and is not used once that is destroyed.
    pub unsafe fn new(device: vk::Device, read: Option<vk::PFN_vkGetCalibratedTimestampsKHR>, period: f32) -> Self {
        Self { device, read, ns_per_tick: period.into(), anchor: Mutex::new(None) }
    }

    /// The time from one timestamp to another, of a counter that wraps at this many bits.
    pub fn between(&self, from: u64, to: u64, bits: u32) -> i64 {
        let unused = 64 - bits.clamp(1, 64);
        (((to.wrapping_sub(from) << unused) as i64 >> unused) as f64 * self.ns_per_tick) as i64
    }

    /// When work began whose first timestamp this is, given the earliest and the latest that it can have.
    pub fn place(&self, ticks: u64, bits: u32, earliest: u64, latest: u64) -> u64 {
        let mut anchor = self.anchor.lock();
        if anchor.is_none_or(|(_, at)| super::now().saturating_sub(at) > CALIBRATE_EVERY_NS) {
            *anchor = self.calibrate().or(*anchor);
        }
        let guess = anchor.map_or(earliest, |(from, at)| at.saturating_add_signed(self.between(from, ticks, bits)));
        let placed = guess.min(latest).max(earliest);
        // Where the driver cannot say, the limits themselves keep the clocks together.
        if self.read.is_none() {
            *anchor = Some((ticks, placed));
        }
        placed
    }

    fn calibrate(&self) -> Option<(u64, u64)> {
        let info = vk::CalibratedTimestampInfoKHR::default().time_domain(vk::TimeDomainKHR::DEVICE);
        let (mut ticks, mut deviation, before) = (0, 0, super::now());
        // SAFETY: there is room for one timestamp, and the device's own clock is one that it can read.
        unsafe { self.read?(self.device, 1, &info, &mut ticks, &mut deviation) }.result().ok()?;
        Some((ticks, before.midpoint(super::now())))
    }
}

#[test]
fn without_the_driver_the_limits_place_the_work() {
    // SAFETY: nothing is read.
    let clock = unsafe { GpuClock::new(vk::Device::null(), None, 2.0) };
    assert_eq!(clock.between(254, 3, 8), 10);
    assert_eq!(clock.place(100, 64, 5000, 9000), 5000);
    assert_eq!(clock.place(600, 64, 5100, 9000), 6000);
    assert_eq!(clock.place(700, 64, 6500, 9000), 6500);
    assert_eq!(clock.place(800, 64, 0, 9000), 6700);
}
