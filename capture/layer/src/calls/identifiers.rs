//! Pipelines that name a shader by an identifier and not by its SPIR-V. A driver may always answer that such a one
//! has to be compiled, whereupon the program hands over the code.

use super::create::stages_of;
use crate::intercept::Intercepted;
use ash::vk;
use framelight_schema::{Command, Struct, Value, f};

const DERIVATIVE: u32 = 0x4;
const EARLY_RETURN_ON_FAILURE: u64 = 0x200;

/// If a call that creates pipelines has any such, forwards it without them. Otherwise leaves it alone.
pub fn withhold(intercepted: &Intercepted) {
    let call = intercepted.call;
    let infos = call.get(f::pCreateInfos);
    let kept = kept(infos);
    if kept.len() == infos.len() {
        return;
    }
    let (copies, mut made) = (copy_some(infos, &kept), vec![0u64; kept.len()]);
    let mut arguments = call.slots().to_vec();
    if call.command() == Command::vkCreateRayTracingPipelinesKHR {
        // Deferred work would outlive the copies.
        arguments[1] = 0;
    }
    let [.., count, first, _, outputs] = &mut arguments[..] else { return };
    let pipelines = std::mem::replace(outputs, made.as_mut_ptr() as u64) as *mut u64;
    (*count, *first) = (kept.len() as u64, copies.as_ptr() as u64);
    // SAFETY: these are some of the program's own create infos, with room for their pipelines. Its own array has room
    // for all.
    unsafe {
        if kept.is_empty() || intercepted.forward_with(&arguments) {
            intercepted.answer(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        pipelines.write_bytes(0, infos.len());
        kept.iter().zip(made).for_each(|(index, pipeline)| pipelines.add(*index).write(pipeline));
    }
}

/// The positions of the create infos that the driver is to see.
fn kept(infos: Value) -> Vec<usize> {
    let mut kept = Vec::new();
    for (index, info) in infos.iter().enumerate() {
        if !has_only_identifier(info) {
            kept.push(index);
        } else if info
            .next(Struct::VkPipelineCreateFlags2CreateInfo)
            .or(info)
            .get(f::flags)
            .has(EARLY_RETURN_ON_FAILURE)
        {
            break;
        }
    }
    kept
}

fn has_only_identifier(info: Value) -> bool {
    let identifier = Struct::VkPipelineShaderStageModuleIdentifierCreateInfoEXT;
    !info.next(Struct::VkPipelineBinaryInfoKHR).get(f::binaryCount).bool()
        && stages_of(info).iter().any(|stage| stage.next(identifier).get(f::identifierSize).bool())
}

/// Shallow copies, in a row, in which each derivative names its base's new position.
fn copy_some(infos: Value, kept: &[usize]) -> Vec<u64> {
    let Some(name) = infos.struct_name() else { return Vec::new() };
    let mut copies = vec![0u64; kept.len() * name.size() / 8];
    for (position, info) in kept.iter().map(|index| infos.at(*index)).enumerate() {
        // SAFETY: the row has room for a struct at each position, and both fields that are set have four bytes.
        unsafe {
            let copy = copies.as_mut_ptr().cast::<u8>().add(position * name.size());
            copy.copy_from_nonoverlapping(info.as_ptr(), name.size());
            let set =
                |field, bits| name.offset_of(field).into_iter().for_each(|at| copy.add(at).cast::<u32>().write(bits));
            if let Ok(base) = usize::try_from(info.get(f::basePipelineIndex).i32()) {
                let base = kept.iter().position(|index| *index == base);
                set(f::basePipelineIndex, base.map_or(u32::MAX, |base| base as u32));
                if base.is_none() {
                    set(f::flags, info.get(f::flags).u32() & !DERIVATIVE);
                }
            }
        }
    }
    copies
}

#[cfg(test)]
mod tests {
    use super::*;
    use framelight_schema::{Call, Entry, Function};
    use vk::PipelineCreateFlags as Flags;

    /// A driver whose handles tell which create info each came from, and its base's position.
    unsafe extern "system" fn driver(
        _: u64,
        _: u64,
        count: u32,
        infos: *const vk::ComputePipelineCreateInfo,
        _: u64,
        pipelines: *mut u64,
    ) -> i32 {
        for index in 0..count as usize {
            // SAFETY: both arrays have that many elements.
            unsafe {
                let info = &*infos.add(index);
                pipelines
                    .add(index)
                    .write(vk::Handle::as_raw(info.layout) * 10 + (info.base_pipeline_index + 1) as u64);
            }
        }
        0
    }

    /// Each pipeline is given as whether it has only an identifier, its flags and its base.
    fn create(wanted: &[(bool, Flags, i32)]) -> (vk::Result, Vec<u64>) {
        let identifier = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(&[1]);
        let infos = (1..).zip(wanted).map(|(number, &(is_identified, flags, base))| {
            let mut info = vk::ComputePipelineCreateInfo::default().flags(flags).base_pipeline_index(base);
            if is_identified {
                info.stage.p_next = (&raw const identifier).cast();
            }
            info.layout(vk::Handle::from_raw(number))
        });
        let (infos, mut pipelines) = (infos.collect::<Vec<_>>(), vec![u64::MAX; wanted.len()]);
        let arguments = [1, 0, infos.len() as u64, infos.as_ptr() as u64, 0, pipelines.as_mut_ptr() as u64];
        // SAFETY: the arguments and the driver's signature are the command's.
        let intercepted = unsafe {
            let call = Call::from_program(Entry::from_name("vkCreateComputePipelines").unwrap(), &arguments);
            Intercepted::new(call, Some(std::mem::transmute::<*const (), Function>(driver as *const ())))
        };
        (vk::Result::from_raw(intercepted.handle(withhold) as i32), pipelines)
    }

    #[test]
    fn only_pipelines_from_identifiers_fail() {
        const FAILED: vk::Result = vk::Result::PIPELINE_COMPILE_REQUIRED;
        let (plain, identified) = ((false, Flags::empty(), -1), (true, Flags::empty(), -1));
        assert_eq!(create(&[plain, plain]), (vk::Result::SUCCESS, vec![10, 20]));
        assert_eq!(create(&[identified]), (FAILED, vec![0]));
        assert_eq!(create(&[plain, identified, plain]), (FAILED, vec![10, 0, 30]));
        assert_eq!(create(&[plain, (true, Flags::EARLY_RETURN_ON_FAILURE, -1), plain]), (FAILED, vec![10, 0, 0]));
        let derived = |base| (false, Flags::DERIVATIVE, base);
        assert_eq!(create(&[identified, plain, derived(1), derived(0)]), (FAILED, vec![0, 20, 31, 40]));
    }
}
