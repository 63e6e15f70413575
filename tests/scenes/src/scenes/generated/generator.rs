//! An indirect commands layout, with all that executing it takes.

use super::api::{
    self, Body, BoundPipeline, Chained, CommandsInfo, ExecutionSet, LayoutInfo, Requirements, TokenInfo, invoke,
};
use crate::harness::{Commands, Gpu};
use ash::vk::{self, ShaderStageFlags as Stages};

const MOST_SEQUENCES: u32 = 8;
/// The most draws that a token with a count may make.
const MOST_DRAWS: u32 = 2;

#[derive(Clone, Copy)]
pub enum Token {
    ExecutionSet,
    /// This many words, from the start.
    Push(u32),
    /// To this word of the push constants. It takes up one word that is not read.
    SequenceIndex(u32),
    IndexBuffer {
        is_dxgi: bool,
    },
    VertexBuffer,
    /// The push data of descriptor heaps, by its first word and their number.
    Data(u32, u32),
    DataSequenceIndex(u32),
    DrawIndexed,
    Draw,
    DrawIndexedCount,
    DrawCount,
    Dispatch,
    Mesh,
    MeshCount,
    TraceRays,
}

#[derive(Clone, Copy)]
pub enum Shaders {
    Bound(vk::Pipeline),
    Chosen(ExecutionSet),
}

/// What a layout may have beside its tokens.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    pub pipeline_layout: vk::PipelineLayout,
    /// In place of `pipeline_layout`.
    pub described_layout: Option<&'a vk::PipelineLayoutCreateInfo<'a>>,
    pub is_preprocessed: bool,
}

pub struct Generator {
    stages: Stages,
    layout: u64,
    stride: u32,
    set: u64,
    bound: Option<Chained<BoundPipeline>>,
    is_preprocessed: bool,
    /// An address and a size.
    scratch: (u64, u64),
}

impl Token {
    /// Its type, its description and its length in words.
    fn describe(self, stages: Stages, is_of_shaders: bool) -> (u32, [u32; 3], u32) {
        let all = Stages::ALL.as_raw();
        match self {
            Self::ExecutionSet if is_of_shaders => (0, [1, stages.as_raw(), 0], stages.as_raw().count_ones()),
            Self::ExecutionSet => (0, [0, stages.as_raw(), 0], 1),
            Self::Push(words) => (1, [all, 0, 4 * words], words),
            Self::SequenceIndex(word) => (2, [all, 4 * word, 4], 1),
            Self::IndexBuffer { is_dxgi } => (3, [1 + u32::from(is_dxgi), 0, 0], 4),
            Self::Data(first, words) => (1000135000, [all, 4 * first, 4 * words], words),
            Self::DataSequenceIndex(word) => (1000135001, [all, 4 * word, 4], 1),
            Self::VertexBuffer => (4, [0; 3], 4),
            Self::DrawIndexed => (5, [0; 3], 5),
            Self::Draw => (6, [0; 3], 4),
            Self::DrawIndexedCount => (7, [0; 3], 4),
            Self::DrawCount => (8, [0; 3], 4),
            Self::Dispatch => (9, [0; 3], 3),
            Self::Mesh => (1000328000, [0; 3], 3),
            Self::MeshCount => (1000328001, [0; 3], 4),
            Self::TraceRays => (1000386004, [0; 3], 26),
        }
    }
}

impl Generator {
    /// The tokens follow each other with no gap, and a sequence is padded to an even number of words.
    pub fn new(gpu: &Gpu, stages: Stages, tokens: &[Token], shaders: Shaders, extras: Option<Extras>) -> Self {
        let (extras, mut end) = (extras.unwrap_or_default(), 0u32);
        api::require_stages(gpu, stages, if let Shaders::Chosen(set) = shaders { Some(set) } else { None });
        let (set, is_of_shaders, bound) = match shaders {
            Shaders::Bound(pipeline) => (0, false, Some(BoundPipeline { pipeline }.chained())),
            Shaders::Chosen(set) => (set.raw, set.is_of_shaders, None),
        };
        let described: Vec<_> = tokens.iter().map(|token| token.describe(stages, is_of_shaders)).collect();
        let tokens = described.iter().map(|(kind, data, words)| {
            end += 4 * words;
            TokenInfo { kind: *kind, data, offset: end - 4 * words }.chained()
        });
        let tokens: Vec<_> = tokens.collect();
        let (Extras { pipeline_layout, is_preprocessed, .. }, stride) = (extras, end.next_multiple_of(8));
        let (flags, token_count) = (is_preprocessed.into(), tokens.len() as u32);
        let mut info =
            LayoutInfo { flags, stages, stride, pipeline_layout, token_count, tokens: tokens.as_ptr() }.chained();
        info.next = extras.described_layout.map_or(std::ptr::null(), |it| std::ptr::from_ref(it).cast());
        let layout =
            api::create(gpu, c"vkCreateIndirectCommandsLayoutEXT", c"vkDestroyIndirectCommandsLayoutEXT", &info);

        let mut query = Requirements { set, layout, sequences: MOST_SEQUENCES, draws: MOST_DRAWS }.chained();
        query.next = bound.as_ref().map_or(std::ptr::null(), Chained::link);
        let mut needed = vk::MemoryRequirements2::default();
        invoke!(
            gpu,
            c"vkGetGeneratedCommandsMemoryRequirementsEXT",
            gpu.device.handle(),
            query.link(),
            &raw mut needed
        );
        Self { stages, layout, stride, set, bound, is_preprocessed, scratch: scratch(gpu, needed.memory_requirements) }
    }

    /// With a `count_address`, `sequences` is the most that run.
    pub fn execute(&self, Commands { gpu, raw }: Commands, address: u64, sequences: u32, count_address: u64) {
        let info = self.info(address, sequences, count_address);
        invoke!(gpu, c"vkCmdExecuteGeneratedCommandsEXT", raw, u32::from(self.is_preprocessed), info.link());
    }

    /// `state` is being recorded, and has bound what will be bound at the execution.
    pub fn preprocess(&self, Commands { gpu, raw }: Commands, state: Commands, address: u64, sequences: u32) {
        let info = self.info(address, sequences, 0);
        invoke!(gpu, c"vkCmdPreprocessGeneratedCommandsEXT", raw, info.link(), state.raw);
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::COMMAND_PREPROCESS_NV)
            .src_access_mask(vk::AccessFlags2::COMMAND_PREPROCESS_WRITE_NV)
            .dst_stage_mask(vk::PipelineStageFlags2::DRAW_INDIRECT)
            .dst_access_mask(vk::AccessFlags2::INDIRECT_COMMAND_READ)];
        call!(gpu.device.cmd_pipeline_barrier2(raw, &vk::DependencyInfo::default().memory_barriers(&barriers)));
    }

    fn info(&self, address: u64, sequences: u32, count_address: u64) -> Chained<CommandsInfo> {
        let mut info = CommandsInfo {
            stages: self.stages,
            set: self.set,
            layout: self.layout,
            address,
            size: (sequences * self.stride).into(),
            preprocess_address: self.scratch.0,
            preprocess_size: self.scratch.1,
            sequences,
            count_address,
            draws: MOST_DRAWS,
        }
        .chained();
        info.next = self.bound.as_ref().map_or(std::ptr::null(), Chained::link);
        info
    }
}

fn scratch(gpu: &Gpu, needed: vk::MemoryRequirements) -> (u64, u64) {
    if needed.size == 0 {
        return (0, 0);
    }
    let usage = api::PREPROCESS_BUFFER | vk::BufferUsageFlags2KHR::SHADER_DEVICE_ADDRESS;
    let mut usage = vk::BufferUsageFlags2CreateInfoKHR::default().usage(usage);
    let info = vk::BufferCreateInfo::default().size(needed.size).push_next(&mut usage);
    let buffer = gpu.own(call!(gpu.device.create_buffer(&info, None)), ash::Device::destroy_buffer);
    let own = call!(gpu.device.get_buffer_memory_requirements(buffer));
    let mut addressed = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    let info = vk::MemoryAllocateInfo::default().allocation_size(own.size).push_next(&mut addressed);
    let info = info.memory_type_index((own.memory_type_bits & needed.memory_type_bits).trailing_zeros());
    let memory = gpu.own(call!(gpu.device.allocate_memory(&info, None)), ash::Device::free_memory);
    call!(gpu.device.bind_buffer_memory(buffer, memory, 0)).unwrap();
    (gpu.address_of(buffer), needed.size)
}
