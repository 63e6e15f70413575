//! Debugging one invocation of a shader.

pub(crate) mod resources;
