//! Calls whose real commands lie in buffers: device-generated commands, and indirect copies.

use crate::Id;
use crate::effects::{Work, work};
use framelight_schema::{Call, Command, Value, f};
use std::collections::BTreeMap;

/// The pipelines or shader objects that updates have put in an indirect execution set, by index. Those that it was
/// created with are in its creation.
pub type ExecutionSet = BTreeMap<u32, Id>;

/// The usage of a buffer in which a driver prepares generated commands, in a form of its own.
pub const BUFFER_USAGE_PREPROCESS: u64 = 1 << 31;

/// Whether a command takes what it does from a buffer that it names by address.
#[inline]
pub fn is_generated(command: Command) -> bool {
    use Command::*;
    matches!(command, vkCmdExecuteGeneratedCommandsEXT | vkCmdCopyMemoryIndirectKHR | vkCmdCopyMemoryToImageIndirectKHR)
}

/// Whether a command may write to any buffer that has an address, with no shader.
#[inline]
pub fn writes_by_address(command: Command) -> bool {
    command == Command::vkCmdCopyMemoryIndirectKHR
}

/// As [`work`], and also for generated commands, whose arguments say which pipeline they run.
#[inline]
pub fn work_of(call: Call) -> Option<Work> {
    const COMPUTE_STAGE: u64 = 0x20;
    const RAY_STAGES: u64 = 0x3f00;
    if call.command() != Command::vkCmdExecuteGeneratedCommandsEXT {
        return work(call.command());
    }
    Some(match call.get(f::pGeneratedCommandsInfo).get(f::shaderStages) {
        stages if stages.has(COMPUTE_STAGE) => Work::Dispatch,
        stages if stages.has(RAY_STAGES) => Work::TraceRays,
        _ => Work::Draw,
    })
}

/// The handle of the execution set that a call runs. Null for any other call.
pub fn executed_set(call: Call<'_>) -> Value<'_> {
    match call.command() {
        Command::vkCmdExecuteGeneratedCommandsEXT => call.get(f::pGeneratedCommandsInfo).get(f::indirectExecutionSet),
        _ => Value::NULL,
    }
}

/// Each index that an update of an execution set writes, with the handle that goes there.
pub fn set_writes(call: Call<'_>) -> impl Iterator<Item = (u32, Value<'_>)> {
    let writes = call.get(f::pExecutionSetWrites).iter();
    writes.map(|write| (write.get(f::index).u32(), write.get(f::pipeline).or(write.get(f::shader))))
}

/// The addresses of the buffers that hold a call's commands, and their number.
pub fn argument_addresses(call: Call) -> [u64; 2] {
    let info = call.get(f::pGeneratedCommandsInfo);
    let copies = crate::effects::transfer_arguments(call).get(f::copyAddressRange).get(f::address);
    [info.get(f::indirectAddress).or(copies).u64(), info.get(f::sequenceCountAddress).u64()]
}
