//! Rewrites shaders so that they run in a replay, and report what they compute.

mod address_lookup;
mod addresses;
mod editor;
mod extent;
mod footprints;
mod fragment_log;
mod image_probe;
mod interface;
mod log_buffer;
mod meshlet_log;
mod origins;
mod outputs;
mod primitive_key;
mod quad_log;
mod ray_probe;
mod reach_log;
mod read_log;
mod store_log;
mod stores;
mod tally;
mod unclip;
mod varyings;
mod vertex_stream;

pub use address_lookup::AddressTable;
pub use addresses::Relocation;
pub use extent::Extent;
pub use footprints::{Footprints, MINIFIED, Reads};
pub use fragment_log::{FragmentLog, LoggedFragment, LoggingShader, empty_fragment_shader};
pub use image_probe::{ImageProbe, ProbeRecord};
pub use interface::first_free_location;
pub use log_buffer::{log_size, log_start, log_words};
pub use meshlet_log::{Meshlet, MeshletLog};
pub use origins::Slot;
pub use outputs::{Output, Outputs, Specialised, Variation};
pub use primitive_key::pass_primitive_key;
pub use quad_log::{LoggedQuad, QuadInput, QuadLog};
pub use ray_probe::{MOST_RAY_STEPS, RayAnswer, RayProbe, RayQuery, World};
pub use reach_log::ReachLog;
pub use read_log::{Detail, LoggedRead, ReadKind, ReadLog, axes_of};
pub use store_log::{LoggedStore, StoreLog};
pub use stores::remove_stores;
pub use tally::{Tallied, Tally, replaces_depth};
pub use unclip::{CLIP_LOCATIONS, unclip};
pub use varyings::Varying;
pub use vertex_stream::{VertexStream, fix_view_index};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("its SPIR-V is malformed")]
    Malformed,
    #[error("its SPIR-V has no entry point \"{0}\" for that stage")]
    NoEntryPoint(String),
}
