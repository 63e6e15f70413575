//! The scenes. Unless one says otherwise, it draws into a 64×64 `R8G8B8A8_UNORM` image named `color`.

mod addresses;
mod awkward_names;
mod bindless;
mod black_objects;
mod command_buffers;
mod costs;
mod counters;
mod crashing;
mod crowd;
mod descriptor_buffers;
mod descriptor_heaps;
mod descriptor_updates;
mod draw_kinds;
mod dynamic_state;
mod formats;
mod generated;
mod hitch;
mod ignored_pointers;
mod image_instructions;
mod image_shapes;
mod in_flight;
mod instructions;
mod interpolated;
mod invisible;
mod late_event;
mod late_signal;
mod layered;
mod layers;
mod libraries;
mod many_reads;
mod material;
mod memory;
mod meshes;
mod mistakes;
mod multisampled;
mod multiview;
mod named_source;
mod odd_meshlets;
mod odd_textures;
mod old_uniform;
mod particles;
mod planted_fault;
mod processes;
mod queries;
mod queues;
mod random_stacks;
mod rays;
mod remapped;
mod resubmitted;
mod reused_memory;
mod sampled_then_cleared;
mod scattered;
mod shader_objects;
mod shadow;
mod shortcuts;
mod stack;
mod storing;
mod stream_out;
mod subpasses;
mod threads;
mod twins;
mod unverifiable;
mod vulkan_1_0;
mod windows;

type Scene = fn(&crate::Options);

/// These run on any driver with Vulkan 1.3.
pub const COMMON: &[(&str, Scene)] = &[
    ("addresses", addresses::run),
    ("black-objects", black_objects::run),
    ("command-buffers", command_buffers::run),
    ("counters", counters::run),
    ("crowd", crowd::run),
    ("descriptor-updates", descriptor_updates::run),
    ("draw-kinds", draw_kinds::run),
    ("dynamic-state", dynamic_state::run),
    ("image-shapes", image_shapes::run),
    ("in-flight", in_flight::run),
    ("late-signal", late_signal::run),
    ("material", material::run),
    ("aliased-images", memory::aliased::run),
    ("churn", memory::churn::run),
    ("kept-samples", memory::kept_samples::run),
    ("mapped-memory", memory::mapped::run),
    ("mapped-target", memory::mapped_target::run),
    ("recycled-memory", memory::recycled::run),
    ("shared-binding", memory::shared_binding::run),
    ("meshes", meshes::run),
    ("multisampled", multisampled::run),
    ("multiview", multiview::run),
    ("multiview-in-pass", multiview::run_in_pass),
    ("odd-textures", odd_textures::run),
    ("old-uniform", old_uniform::run),
    ("planted-fault", planted_fault::run),
    ("queues", queues::run),
    ("queries", queries::run),
    ("reused-memory", reused_memory::run),
    ("sampled-then-cleared", sampled_then_cleared::run),
    ("shadow", shadow::run),
    ("stack", stack::run),
    ("stream-out", stream_out::run),
    ("subpasses", subpasses::run),
    ("threads", threads::run),
    ("twins", twins::run),
    ("vulkan-1-0", vulkan_1_0::run),
];

/// These need more than Debian's lavapipe has.
#[rustfmt::skip]
pub const RECENT: &[(&str, Scene)] = &[
    ("block-views", memory::blocks::run),
    ("host-copy", memory::host_copy::run),
    ("planar", memory::planar::run),
    ("sparse", memory::sparse::run),
    ("residency", memory::residency::run),
    ("remapped", remapped::run),
    ("ray-stages", rays::stages::run),
    ("ray-pipeline", rays::pipeline::run),
    ("ray-pipeline-generated", rays::pipeline::run_generated),
    ("ray-query", rays::query::run),
    ("ray-query-by-address", rays::query::run_by_address),
    ("ray-query-moving", rays::moving::run),
    ("addresses-no-modules", addresses::run_without_modules),
    ("descriptor-buffers-mutable", descriptor_buffers::run_mutable),
    ("descriptor-buffers", descriptor_buffers::run),
    ("descriptor-heaps", descriptor_heaps::run),
    ("descriptor-heaps-indexed", descriptor_heaps::run_indexed),
    ("descriptor-heaps-objects", descriptor_heaps::run_with_objects),
    ("descriptor-heaps-rays", rays::heaps::run),
    ("bindless", bindless::run),
    ("generated-dispatches", generated::dispatches::run),
    ("generated-draws", generated::draws::run),
    ("generated-push-data", generated::push_data::run),
    ("generated-shaders", generated::shaders::run),
    ("indirect-copies", generated::copies::run),
    ("ignored-pointers", ignored_pointers::run),
    ("mesh-shaders", meshes::run_mesh_shaders),
    ("many-reads", many_reads::run),
    ("libraries", libraries::run),
    ("scattered", scattered::run),
    ("shader-objects", shader_objects::run),
];

/// These need what no lavapipe has.
pub const HARDWARE: &[(&str, Scene)] = &[
    ("module-identifiers", shortcuts::identifiers::run),
    ("pipeline-binaries", shortcuts::binaries::run),
    ("placed-mappings", memory::placed::run),
];

/// These only make sense as their own tests run them.
#[rustfmt::skip]
pub const SPECIAL: &[(&str, Scene)] = &[
    ("awkward-names", awkward_names::run),
    ("ray-pipeline-deferred", rays::pipeline::run_deferred),
    ("named-source", named_source::run),
    ("random-stacks", random_stacks::run),
    ("interpolated", interpolated::run),
    ("instructions", instructions::run),
    ("storing", storing::run),
    ("clock", unverifiable::clock),
    ("costs", costs::run),
    ("crashing", crashing::run),
    ("layered", layered::run),
    ("layers", layers::run),
    ("deadline", unverifiable::deadline),
    ("devices", processes::devices),
    ("sibling-devices", processes::sibling_devices),
    ("formats", formats::run),
    ("video-formats", formats::run_video),
    ("hitch", hitch::run),
    ("image-instructions", image_instructions::run),
    ("invisible", invisible::run),
    ("invisible-bounds", invisible::run_with_bounds),
    ("late-event", late_event::run),
    ("odd-meshlets", odd_meshlets::run),
    ("particles", particles::run),
    ("mistakes", mistakes::run),
    ("execs", processes::execs),
    ("forks", processes::forks),
    ("undefined-alias", unverifiable::undefined_alias),
    ("resubmitted", resubmitted::run),
    ("vast-mapping", memory::vast::run),
    ("windows", windows::run),
];

const SIZE: u32 = 64;
