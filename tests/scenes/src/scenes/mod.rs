//! The scenes. Unless one says otherwise, it draws into a 64×64 `R8G8B8A8_UNORM` image named `color`.

mod counters;
mod in_flight;
mod material;
mod old_uniform;
mod planted_fault;
mod reused_memory;
mod sampled_then_cleared;
mod stack;

type Scene = fn(&crate::Options);

pub const ALL: &[(&str, Scene)] = &[
    ("counters", counters::run),
    ("in-flight", in_flight::run),
    ("material", material::run),
    ("old-uniform", old_uniform::run),
    ("planted-fault", planted_fault::run),
    ("reused-memory", reused_memory::run),
    ("sampled-then-cleared", sampled_then_cleared::run),
    ("stack", stack::run),
];

const SIZE: u32 = 64;
