//! The scenes. Unless one says otherwise, it draws into a 64×64 `R8G8B8A8_UNORM` image named `color`.

mod counters;
mod crowd;
mod in_flight;
mod material;
mod multisampled;
mod odd_textures;
mod old_uniform;
mod planted_fault;
mod reused_memory;
mod sampled_then_cleared;
mod stack;
mod subpasses;

type Scene = fn(&crate::Options);

pub const ALL: &[(&str, Scene)] = &[
    ("counters", counters::run),
    ("crowd", crowd::run),
    ("in-flight", in_flight::run),
    ("material", material::run),
    ("multisampled", multisampled::run),
    ("odd-textures", odd_textures::run),
    ("old-uniform", old_uniform::run),
    ("planted-fault", planted_fault::run),
    ("reused-memory", reused_memory::run),
    ("sampled-then-cleared", sampled_then_cleared::run),
    ("stack", stack::run),
    ("subpasses", subpasses::run),
];

const SIZE: u32 = 64;
