//! Vulkan's failures, in the protocol's terms.

use ash::vk;
pub use framelight_protocol::Error;

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub trait During<T> {
    /// `activity` completes "while ...".
    fn during(self, activity: &str) -> Result<T>;
}

impl<T> During<T> for Result<T, vk::Result> {
    fn during(self, activity: &str) -> Result<T> {
        self.map_err(|code| {
            let remedy = match code {
                vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                    "close the captured program or others that use the GPU's memory"
                }
                _ => "set FRAMELIGHT_VALIDATE=1 to see whether a call is invalid",
            };
            Error::Replay(format!("the driver returned VK_{code:?} while {activity}; {remedy}"))
        })
    }
}
