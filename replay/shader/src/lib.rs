//! Internal to Framelight: SPIR-V reflection, source and patching.
