//! Internal to Framelight: what Vulkan calls mean.
