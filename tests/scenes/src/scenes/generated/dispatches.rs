//! Three preprocessed sequences of generated dispatches, each of which has its own word of the buffer `sums`. In each
//! frame the first adds 2 × 5 and the third 3 × 7. The second takes the pipeline that is bound, which stores nothing.
//!
//! With `--variant described-layout`, the commands layout describes its pipeline layout in place of naming it.

use super::Stream;
use super::api::{ExecutionSet, PIPELINE_BINDABLE};
use super::generator::{Extras, Generator, Shaders, Token};
use crate::Options;
use crate::harness::layouts::PUSH_RANGE;
use crate::harness::{Descriptor, Gpu, Stage};
use ash::vk::{self, ShaderStageFlags as Stages};

pub fn run(options: &Options) {
    let gpu = &super::device(options, &[], Vec::new());
    let mut stream = Stream::new(gpu);
    let sums = gpu.buffer("sums", vk::BufferUsageFlags::STORAGE_BUFFER, &[0u32; 3]);
    let descriptors = gpu.set(&[Descriptor::Storage(&sums)]);
    let set_layouts = [descriptors.layout];
    let layout = gpu.layout(&set_layouts);
    let [idle, adding] = [spirv!("idle.comp"), spirv!("add_to_slot.comp")].map(|code| bindable(gpu, layout, code));
    let set = ExecutionSet::of_pipelines(gpu, idle);
    set.put_pipeline(gpu, 3, adding);
    let described = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&PUSH_RANGE);
    let extras = match options.variant.as_str() {
        "described-layout" => Extras { described_layout: Some(&described), ..Extras::default() },
        _ => Extras { pipeline_layout: layout, ..Extras::default() },
    };
    let (extras, state) = (Extras { is_preprocessed: true, ..extras }, gpu.command_buffer());
    let tokens = [Token::ExecutionSet, Token::Push(1), Token::SequenceIndex(1), Token::Dispatch];
    let generator = Generator::new(gpu, Stages::COMPUTE, &tokens, Shaders::Chosen(set), Some(extras));
    let bind = |raw| {
        let point = vk::PipelineBindPoint::COMPUTE;
        call!(gpu.device.cmd_bind_pipeline(raw, point, idle));
        call!(gpu.device.cmd_bind_descriptor_sets(raw, point, layout, 0, &[descriptors.raw], &[]));
    };

    let mut stage = Stage::new(gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        let sequences = stream.add(&[[3, 5, 0, 2, 1, 1], [0, 6, 0, 1, 1, 1], [3, 7, 0, 1, 1, 3]].concat());
        stream.write(frame.commands);
        gpu.record(state, Default::default(), |state| {
            bind(state.raw);
            generator.preprocess(frame.commands, state, sequences, 3);
        });
        bind(frame.commands.raw);
        generator.execute(frame.commands, sequences, 3, 0);
        stage.end(&frame);
    }
}

fn bindable(gpu: &Gpu, layout: vk::PipelineLayout, code: &[u8]) -> vk::Pipeline {
    let stage = gpu.shader_stage(Stages::COMPUTE, code);
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(PIPELINE_BINDABLE);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout).push_next(&mut flags);
    let pipeline = call!(gpu.device.create_compute_pipelines(Default::default(), &[info], None)).unwrap()[0];
    gpu.own(Ok(pipeline), ash::Device::destroy_pipeline)
}
