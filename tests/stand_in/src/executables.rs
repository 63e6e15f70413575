//! Every pipeline has a vertex shader of 16 registers and a fragment shader of 32, each of 1,000 bytes.

use crate::{enumerate, write_text};
use ash::vk;

const STAGES: [(vk::ShaderStageFlags, u64); 2] =
    [(vk::ShaderStageFlags::VERTEX, 16), (vk::ShaderStageFlags::FRAGMENT, 32)];

pub unsafe extern "system" fn list(
    _: vk::Device,
    _: &vk::PipelineInfoKHR,
    count: *mut u32,
    items: *mut vk::PipelineExecutablePropertiesKHR,
) -> vk::Result {
    crate::device::expect_features();
    trusting! { enumerate(STAGES.len(), count, items, |index, item| item.stages = STAGES[index].0) }
}

pub unsafe extern "system" fn statistics(
    _: vk::Device,
    info: &vk::PipelineExecutableInfoKHR,
    count: *mut u32,
    items: *mut vk::PipelineExecutableStatisticKHR,
) -> vk::Result {
    let all = [("Binary Size", 1000), ("Register Count", STAGES[info.executable_index as usize].1)];
    let fill = |index: usize, item: &mut vk::PipelineExecutableStatisticKHR| {
        write_text(&mut item.name, all[index].0);
        item.format = vk::PipelineExecutableStatisticFormatKHR::UINT64;
        item.value = vk::PipelineExecutableStatisticValueKHR { u64: all[index].1 };
    };
    trusting! { enumerate(all.len(), count, items, fill) }
}
