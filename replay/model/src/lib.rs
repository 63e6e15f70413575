//! Internal to Framelight: a capture without a GPU.
