//! How many registers each shader was compiled to, through `VK_KHR_pipeline_executable_properties`.

use super::{Sheet, Survey};
use crate::replay::Replay;
use ash::khr::pipeline_executable_properties::Device;
use ash::vk;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The names of statistics are each driver's own. These are parts of those that count registers.
const REGISTERS: [&str; 3] = ["register", "gpr", "grf"];

struct Statistic {
    name: String,
    description: String,
    value: f64,
}

pub(super) fn count(replay: &Replay, survey: &Survey, sheet: &mut Sheet) {
    let gpu = &replay.gpu;
    let lack = |reason| format!("{} gives no register counts: {reason}", gpu.traits.name);
    if !gpu.traits.instruments.executables {
        return sheet.note(lack("its driver lacks VK_KHR_pipeline_executable_properties"));
    }
    let functions = Device::new(&gpu.instance.raw, &gpu.device);
    let mut by_pipeline = FxHashMap::default();
    for subject in &survey.subjects {
        let pipeline = replay.objects.handles.get(subject.pipeline);
        by_pipeline.entry(subject.pipeline).or_insert_with(|| statistics(&functions, pipeline).unwrap_or_default());
    }
    let columns: BTreeMap<_, _> = by_pipeline.values().flatten().map(|it| (&it.name, &it.description)).collect();
    if columns.is_empty() && !survey.subjects.is_empty() {
        sheet.note(lack("its driver reports none for this frame's pipelines, and shader objects have none"));
    }
    for (name, description) in columns {
        sheet.add(name, description, |row| {
            let named = by_pipeline[&survey.subjects[row].pipeline].iter().filter(|it| it.name == *name);
            // A driver may compile one stage in several ways.
            named.map(|it| it.value).reduce(f64::max)
        });
    }
}

fn statistics(functions: &Device, pipeline: vk::Pipeline) -> Result<Vec<Statistic>, vk::Result> {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    let mut found = Vec::new();
    if pipeline == vk::Pipeline::null() {
        return Ok(found);
    }
    let whole = vk::PipelineInfoKHR::default().pipeline(pipeline);
    // SAFETY: the feature is enabled, and the pipeline is live.
    for (index, executable) in (0..).zip(unsafe { functions.get_pipeline_executable_properties(&whole) }?) {
        let stages = format!("{:?}", executable.stages).replace("_EXT", "").replace("_KHR", "");
        let part = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
        // SAFETY: with that feature, every pipeline is made to keep its statistics.
        for statistic in unsafe { functions.get_pipeline_executable_statistics(&part) }? {
            let name = statistic.name_as_c_str().unwrap_or_default().to_string_lossy().to_lowercase();
            // SAFETY: the format says which member is set.
            let value = unsafe {
                match statistic.format {
                    Format::UINT64 => statistic.value.u64 as f64,
                    Format::INT64 => statistic.value.i64 as f64,
                    Format::FLOAT64 => statistic.value.f64,
                    _ => continue,
                }
            };
            if REGISTERS.iter().any(|part| name.contains(part)) {
                let description = statistic.description_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
                found.push(Statistic { name: format!("{stages} {name}"), description, value });
            }
        }
    }
    Ok(found)
}
