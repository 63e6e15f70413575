//! Internal to Framelight: the Vulkan layer that records a program.
