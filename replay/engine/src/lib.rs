//! Internal to Framelight: replay on a GPU.
