//! Runs a shader on the CPU.
//!
//! Each invocation of a quad or a workgroup is a lane. A lane runs by itself until it needs the others: for a
//! derivative, a subgroup operation or a barrier. The lanes that wait at the earliest such place then do it together.

mod arithmetic;
mod atomics;
mod execute;
mod glsl;
mod host;
mod images;
mod machine;
mod memory;
mod names;
mod observer;
mod order;
mod ports;
mod program;
mod pure;
mod rays;
mod subgroups;
mod value;

pub use host::*;
pub use names::Names;
pub use observer::{Concern, Inspect, Observer, Seen, Shown};

/// An error is why the run cannot go on, in words.
type Result<T, E = String> = std::result::Result<T, E>;

fn malformed() -> String {
    "its operands are not what SPIR-V allows".into()
}

pub fn run(
    launch: &Launch,
    inputs: &mut dyn Inputs,
    resources: &mut dyn Resources,
    observer: &mut dyn Observer,
) -> Outcome {
    match program::Program::read(launch) {
        Ok(program) => machine::Machine::new(launch, &program, inputs, resources, observer).run(),
        Err(reason) => Outcome {
            ending: Ending::Failed(reason),
            outputs: Vec::new(),
            emitted: Vec::new(),
            counts: Vec::new(),
            stores: Vec::new(),
            has_guessed_subgroup: false,
            has_open_derivatives: false,
        },
    }
}
