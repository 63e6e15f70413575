//! Internal to Framelight: Vulkan as data.
