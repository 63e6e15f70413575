//! An indirect commands layout: which tokens a sequence has, and where.

use super::Generated;
use framelight_protocol::Error;
use framelight_schema::{Command, Handle, Struct, Value, f};
use framelight_state::saved::Id;

/// The sizes of a `VkTraceRaysIndirectCommand2KHR` without its padding, and of a token that points into a buffer.
const TRACE_SIZE: u64 = 100;
const POINTER_SIZE: u64 = 16;

pub(super) struct Layout {
    stride: u64,
    /// Each with its offset in a sequence.
    pub state: Vec<(u64, Token)>,
    pub action: (u64, Action),
    /// What pushes name.
    pub pipeline_layout: Id,
}

pub(super) enum Token {
    Pipeline,
    Shaders {
        count: usize,
    },
    Push(Vec<PushRange>),
    SequenceIndex(Vec<PushRange>),
    /// As the two before, for the push data of descriptor heaps.
    PushData {
        offset: u32,
        size: u32,
    },
    DataSequenceIndex {
        offset: u32,
    },
    IndexBuffer {
        is_dxgi: bool,
    },
    VertexBuffer {
        binding: u32,
    },
}

/// A stretch of push constants that the same stages see throughout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PushRange {
    pub stages: u32,
    pub offset: u32,
    pub size: u32,
    /// How far into the token's data it starts.
    pub skip: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// The token is the command's arguments, and the first `counts` of them multiply to the amount of work.
    Direct {
        command: Command,
        words: usize,
        counts: usize,
    },
    /// The token points at a list of arguments, each this long.
    Listed {
        command: Command,
        words: u64,
    },
    Trace,
}

impl Layout {
    /// How far apart sequences are, and how much of each is read.
    pub fn spacing(&self) -> (u64, u64) {
        let pushed = |ranges: &[PushRange]| ranges.last().map_or(0, |it| u64::from(it.skip) + u64::from(it.size));
        let size = |token: &Token| match token {
            Token::Pipeline => 4,
            Token::Shaders { count } => 4 * *count as u64,
            Token::Push(ranges) => pushed(ranges),
            Token::PushData { size, .. } => u64::from(*size),
            Token::SequenceIndex(_) | Token::DataSequenceIndex { .. } => 0,
            Token::IndexBuffer { .. } | Token::VertexBuffer { .. } => POINTER_SIZE,
        };
        let action_size = match self.action.1 {
            Action::Direct { words, .. } => 4 * words as u64,
            Action::Listed { .. } => POINTER_SIZE,
            Action::Trace => TRACE_SIZE,
        };
        let ends = self.state.iter().map(|(offset, token)| offset + size(token));
        (self.stride, ends.fold(self.action.0 + action_size, u64::max))
    }
}

impl Generated<'_> {
    pub(super) fn layout(self) -> Result<Layout, Error> {
        use Command::*;
        const SET_OF_PIPELINES: u32 = 0;
        const INPUT_MODE_DXGI: u64 = 2;
        let id = self.call.get(f::pGeneratedCommandsInfo).get(f::indirectCommandsLayout).handle();
        let info = self.capture.create_info_of(Handle::IndirectCommandsLayoutEXT, id);
        let (pipeline_layout, described) = match info.get(f::pipelineLayout).handle() {
            0 => (id, info.next(Struct::VkPipelineLayoutCreateInfo)),
            layout => (layout, self.capture.create_info_of(Handle::PipelineLayout, layout)),
        };
        let range = |it: Value| [f::stageFlags, f::offset, f::size].map(|name| it.get(name).u32());
        let declared: Vec<_> = described.get(f::pPushConstantRanges).iter().map(range).collect();
        let (mut state, mut action) = (Vec::new(), None);
        for token in info.get(f::pTokens).iter() {
            let (offset, data) = (token.get(f::offset).u64(), token.get(f::data));
            let updated @ [_, start, size] = range(data.get(f::updateRange));
            let pushed = || split_by_stages(updated, &declared);
            let mut set = |token| state.push((offset, token));
            let direct = |command, words, counts| Some((offset, Action::Direct { command, words, counts }));
            let listed = |command, words| Some((offset, Action::Listed { command, words }));
            match token.get(f::r#type).u32() {
                token::EXECUTION_SET if data.get(f::r#type).u32() == SET_OF_PIPELINES => set(Token::Pipeline),
                token::EXECUTION_SET => {
                    set(Token::Shaders { count: data.get(f::shaderStages).u32().count_ones() as usize })
                }
                token::PUSH_CONSTANT => set(Token::Push(pushed())),
                token::SEQUENCE_INDEX => set(Token::SequenceIndex(pushed())),
                token::PUSH_DATA => set(Token::PushData { offset: start, size }),
                token::PUSH_DATA_SEQUENCE_INDEX => set(Token::DataSequenceIndex { offset: start }),
                token::INDEX_BUFFER => set(Token::IndexBuffer { is_dxgi: data.get(f::mode).has(INPUT_MODE_DXGI) }),
                token::VERTEX_BUFFER => set(Token::VertexBuffer { binding: data.get(f::vertexBindingUnit).u32() }),
                token::DRAW_INDEXED => action = direct(vkCmdDrawIndexed, 5, 2),
                token::DRAW => action = direct(vkCmdDraw, 4, 2),
                token::DISPATCH => action = direct(vkCmdDispatch, 3, 3),
                token::MESH => action = direct(vkCmdDrawMeshTasksEXT, 3, 3),
                token::MESH_NV => action = direct(vkCmdDrawMeshTasksNV, 2, 1),
                token::DRAW_INDEXED_COUNT => action = listed(vkCmdDrawIndexedIndirect, 5),
                token::DRAW_COUNT => action = listed(vkCmdDrawIndirect, 4),
                token::MESH_COUNT => action = listed(vkCmdDrawMeshTasksIndirectEXT, 3),
                token::MESH_COUNT_NV => action = listed(vkCmdDrawMeshTasksIndirectNV, 2),
                token::TRACE_RAYS => action = Some((offset, Action::Trace)),
                _ => {
                    return Err(Error::Unsupported(format!(
                        "the program's generated commands have a {:?}, which cannot be replayed; turn off its use \
                         of generated commands, and capture again",
                        token.get(f::r#type)
                    )));
                }
            }
        }
        let action = action.ok_or_else(|| Error::Damaged("generated commands have no layout that does work".into()))?;
        Ok(Layout { stride: info.get(f::indirectStride).u64(), state, action, pipeline_layout })
    }
}

/// `VkIndirectCommandsTokenTypeEXT`
mod token {
    pub const EXECUTION_SET: u32 = 0;
    pub const PUSH_CONSTANT: u32 = 1;
    pub const SEQUENCE_INDEX: u32 = 2;
    pub const INDEX_BUFFER: u32 = 3;
    pub const VERTEX_BUFFER: u32 = 4;
    pub const DRAW_INDEXED: u32 = 5;
    pub const DRAW: u32 = 6;
    pub const DRAW_INDEXED_COUNT: u32 = 7;
    pub const DRAW_COUNT: u32 = 8;
    pub const DISPATCH: u32 = 9;
    pub const PUSH_DATA: u32 = 1000135000;
    pub const PUSH_DATA_SEQUENCE_INDEX: u32 = 1000135001;
    pub const MESH_NV: u32 = 1000202002;
    pub const MESH_COUNT_NV: u32 = 1000202003;
    pub const MESH: u32 = 1000328000;
    pub const MESH_COUNT: u32 = 1000328001;
    pub const TRACE_RAYS: u32 = 1000386004;
}

/// A token's own stages are ignored, but a push must name just those that the layout has for its bytes. Each range
/// is stages, offset and size.
fn split_by_stages([_, start, size]: [u32; 3], declared: &[[u32; 3]]) -> Vec<PushRange> {
    let end = start.saturating_add(size);
    let edges = declared.iter().flat_map(|[_, offset, size]| [*offset, offset.saturating_add(*size)]);
    let mut edges: Vec<_> = edges.filter(|edge| (start..end).contains(edge)).chain([start, end]).collect();
    edges.sort_unstable();
    edges.dedup();
    let piece = |edge: &[u32]| {
        let holders =
            declared.iter().filter(|[_, offset, size]| edge[0].checked_sub(*offset).is_some_and(|it| it < *size));
        let stages = holders.fold(0, |all, [stages, ..]| all | stages);
        (stages != 0).then_some(PushRange { stages, offset: edge[0], size: edge[1] - edge[0], skip: edge[0] - start })
    };
    edges.windows(2).filter_map(piece).collect()
}

#[test]
fn a_push_is_cut_where_its_stages_change() {
    let pieces = split_by_stages([0xff, 8, 32], &[[1, 0, 24], [16, 16, 48]]);
    let pieces: Vec<_> = pieces.iter().map(|it| [it.stages, it.offset, it.size, it.skip]).collect();
    assert_eq!(pieces, [[1, 8, 8, 0], [17, 16, 8, 8], [16, 24, 16, 16]]);
}
