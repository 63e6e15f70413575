//! Internal to Framelight: Vulkan scenes with known answers.
