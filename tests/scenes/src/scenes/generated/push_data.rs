//! As `generated-dispatches`, with a pipeline of descriptor heaps: each sequence pushes the address of `sums`, which a
//! mapping follows. The second sequence has no groups.

use super::generator::{Generator, Shaders, Token};
use super::{Stream, halves};
use crate::Options;
use crate::harness::heaps::{self, Heaps, mapping, mapping_info};
use crate::harness::{Gpu, Stage, spirv_words};
use ash::vk::{self, BufferUsageFlags as Usage, ShaderStageFlags as Stages};

const SOURCE_PUSH_ADDRESS: u64 = 6;
const ADDRESS_WORD: u32 = 2;

pub fn run(options: &Options) {
    let mut features = heaps::FEATURES;
    let gpu = &super::device(options, &[heaps::NAME], vec![&mut features]);
    let (heaps, mut stream) = (Heaps::new(gpu), Stream::new(gpu));
    let sums = gpu.buffer("sums", Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS, &[0u32; 3]);
    let ([low, high], pipeline) = (halves(gpu.address_of(sums.raw)), mapped_pipeline(gpu));
    let tokens = [Token::Data(0, 1), Token::DataSequenceIndex(1), Token::Data(ADDRESS_WORD, 2), Token::Dispatch];
    let generator = Generator::new(gpu, Stages::COMPUTE, &tokens, Shaders::Bound(pipeline), None);

    let mut stage = Stage::new(gpu, options, None, 1);
    while let Some(frame) = stage.begin() {
        let sequences = [(5, 2), (6, 0), (7, 3)].map(|(amount, groups)| [amount, 0, low, high, groups, 1, 1, 0]);
        let sequences = stream.add(&sequences.concat());
        stream.write(frame.commands);
        heaps.bind(frame.commands.raw);
        call!(gpu.device.cmd_bind_pipeline(frame.commands.raw, vk::PipelineBindPoint::COMPUTE, pipeline));
        generator.execute(frame.commands, sequences, 3, 0);
        stage.end(&frame);
    }
}

fn mapped_pipeline(gpu: &Gpu) -> vk::Pipeline {
    let words = spirv_words(spirv!("add_to_slot.comp"));
    let mappings = [mapping(0..1, SOURCE_PUSH_ADDRESS, &[4 * ADDRESS_WORD])];
    let mappings = mapping_info(&mappings);
    let module = vk::ShaderModuleCreateInfo { p_next: mappings.as_ptr().cast(), ..Default::default() }.code(&words);
    let stage = vk::PipelineShaderStageCreateInfo { p_next: (&raw const module).cast(), ..Default::default() };
    let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(heaps::PIPELINE_FLAG);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage.stage(Stages::COMPUTE).name(c"main"));
    let created = call!(gpu.device.create_compute_pipelines(Default::default(), &[info.push_next(&mut flags)], None));
    gpu.own(Ok(created.unwrap()[0]), ash::Device::destroy_pipeline)
}
