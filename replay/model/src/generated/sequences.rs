//! Lowers a stream of tokens.

use super::layout::{Action, Layout, PushRange, Token};
use super::{Extent, Generated, Lowered, double_word, from, word};
use crate::addresses::Place;
use crate::bound::{index_width, pipeline_bind_point};
use ash::vk::{self, BufferUsageFlags as Usage};
use framelight_protocol::Error;
use framelight_schema::{Command, Handle, f};
use framelight_state::generated::{executed_set, work_of};
use framelight_state::saved::Id;

struct Lowering<'a> {
    source: Generated<'a>,
    layout: &'a Layout,
    lowered: Lowered,
    /// What the program's device was created with.
    binds_index_sizes: bool,
    binds_no_indices: bool,
    binds_no_vertices: bool,
}

impl Generated<'_> {
    pub(super) fn most_sequences(self) -> u32 {
        self.call.get(f::pGeneratedCommandsInfo).get(f::maxSequenceCount).u32()
    }

    pub(super) fn lower_sequences(self, count: u32, stream: &[u8]) -> Result<Lowered, Error> {
        let layout = &self.layout()?;
        let device = self.capture.device_info();
        let has = |feature| device.chain().any(|link| link.get(feature).bool());
        let mut lowering = Lowering {
            source: self,
            layout,
            lowered: Lowered::default(),
            binds_index_sizes: has(f::maintenance5),
            binds_no_indices: has(f::maintenance6),
            binds_no_vertices: has(f::nullDescriptor),
        };
        let (stride, _) = layout.spacing();
        for index in 0..count {
            lowering.add_sequence(index, u64::from(index) * stride, stream)?;
        }
        Ok(lowering.lowered)
    }
}

impl Lowering<'_> {
    fn add_sequence(&mut self, index: u32, start: u64, stream: &[u8]) -> Result<(), Error> {
        // Culling often leaves a sequence with nothing to do, and with stale state. No later one depends on that.
        let Some((command, arguments)) = self.action(index, start, stream)? else { return Ok(()) };
        let mut shaders = Vec::new();
        for (offset, token) in &self.layout.state {
            let data = from(stream, start + offset);
            match token {
                Token::Pipeline => shaders = self.bind_pipeline(index, data)?,
                Token::Shaders { count } => shaders = self.bind_shaders(index, *count, data)?,
                Token::Push(ranges) => self.push_constants(ranges, data),
                Token::SequenceIndex(ranges) => self.push_constants(ranges, &index.to_le_bytes()),
                Token::PushData { offset, size } => self.push_data(*offset, &data[..data.len().min(*size as usize)]),
                Token::DataSequenceIndex { offset } => self.push_data(*offset, &index.to_le_bytes()),
                Token::IndexBuffer { is_dxgi } => self.bind_indices(index, *is_dxgi, data)?,
                Token::VertexBuffer { binding } => self.bind_vertices(index, *binding, data)?,
            }
        }
        // SAFETY: each action has its command's number of arguments, and none is a pointer.
        unsafe { self.lowered.push(command, &arguments) };
        self.lowered.end_sequence(index, shaders);
        Ok(())
    }

    /// `None` if it does no work.
    fn action(&self, index: u32, start: u64, stream: &[u8]) -> Result<Option<(Command, Vec<u64>)>, Error> {
        let (info, (offset, action)) = (self.source.call.get(f::pGeneratedCommandsInfo), self.layout.action);
        let data = from(stream, start + offset);
        Ok(match action {
            Action::Direct { command, words, counts } => {
                let arguments: Vec<u64> = (0..words).map(|at| word(data, at).into()).collect();
                (!arguments[..counts].contains(&0)).then_some((command, arguments))
            }
            Action::Listed { command, words } => {
                let count = u64::from(word(data, 3).min(info.get(f::maxDrawCount).u32()));
                let Some(last) = count.checked_sub(1) else { return Ok(None) };
                let stride = u64::from(word(data, 2));
                let (address, size) = (double_word(data, 0), (last * stride).saturating_add(4 * words));
                let what = format!("the draws of sequence {index}");
                let Extent { place, .. } = self.source.extent(address, size, Usage::INDIRECT_BUFFER, &what)?;
                Some((command, vec![place.buffer, place.offset, count, stride]))
            }
            Action::Trace => {
                const EXTENT_WORDS: [usize; 3] = [22, 23, 24];
                let address = info.get(f::indirectAddress).u64().wrapping_add(start + offset);
                let has_rays = EXTENT_WORDS.iter().all(|at| word(data, *at) != 0);
                has_rays.then(|| (Command::vkCmdTraceRaysIndirect2KHR, vec![address]))
            }
        })
    }

    fn entry(&self, sequence: u32, index: u32) -> Result<Id, Error> {
        let Generated { capture, event, call } = self.source;
        capture.execution_set_entry(executed_set(call).handle(), index, event).ok_or_else(|| {
            self.source
                .fault(&format!("takes entry {index} of its execution set, which is empty, in sequence {sequence}"))
        })
    }

    fn bind_pipeline(&mut self, sequence: u32, data: &[u8]) -> Result<Vec<Id>, Error> {
        let point = pipeline_bind_point(work_of(self.source.call));
        let pipeline = self.entry(sequence, word(data, 0))?;
        // SAFETY: these are its two arguments.
        unsafe { self.lowered.push(Command::vkCmdBindPipeline, &[point.as_raw() as u64, pipeline]) };
        Ok(vec![pipeline])
    }

    fn bind_shaders(&mut self, sequence: u32, count: usize, data: &[u8]) -> Result<Vec<Id>, Error> {
        let shaders = (0..count).map(|at| self.entry(sequence, word(data, at))).collect::<Result<Vec<_>, _>>()?;
        let stage = |id: &Id| self.source.capture.create_info_of(Handle::ShaderEXT, *id).get(f::stage).u32();
        let stages: Vec<u32> = shaders.iter().map(stage).collect();
        let arguments = [count as u64, stages.as_ptr() as u64, shaders.as_ptr() as u64];
        // SAFETY: both arrays have `count` elements.
        unsafe { self.lowered.push(Command::vkCmdBindShadersEXT, &arguments) };
        Ok(shaders)
    }

    fn push_constants(&mut self, ranges: &[PushRange], data: &[u8]) {
        for range in ranges {
            let Some(bytes) = from(data, range.skip.into()).get(..range.size as usize) else { continue };
            let [stages, offset, size] = [range.stages, range.offset, range.size].map(u64::from);
            let arguments = [self.layout.pipeline_layout, stages, offset, size, bytes.as_ptr() as u64];
            // SAFETY: there are `size` bytes.
            unsafe { self.lowered.push(Command::vkCmdPushConstants, &arguments) };
        }
    }

    fn push_data(&mut self, offset: u32, bytes: &[u8]) {
        const PUSH_DATA_INFO: u64 = 1000135004;
        let info = [PUSH_DATA_INFO, 0, offset.into(), bytes.as_ptr() as u64, bytes.len() as u64];
        // SAFETY: that is a `VkPushDataInfoEXT`, with that many bytes.
        unsafe { self.lowered.push(Command::vkCmdPushDataEXT, &[info.as_ptr() as u64]) };
    }

    /// The buffer that a token binds. `None` for a null one that the device cannot bind, and so does not read.
    fn bound(&self, data: &[u8], usage: Usage, binds_null: bool, what: &str) -> Result<Option<Extent>, Error> {
        let (address, size) = (double_word(data, 0), word(data, 2).into());
        if address == 0 || size == 0 {
            return Ok(binds_null.then_some(Extent { place: Place { buffer: 0, offset: 0 }, size: 0 }));
        }
        self.source.up_to(address, size, usage).map(Some).ok_or_else(|| self.source.stray(address, size, what))
    }

    fn bind_indices(&mut self, sequence: u32, is_dxgi: bool, data: &[u8]) -> Result<(), Error> {
        const DXGI_R32_UINT: u32 = 42;
        const DXGI_R8_UINT: u32 = 62;
        let what = format!("the indices of sequence {sequence}");
        let Some(Extent { place, size }) = self.bound(data, Usage::INDEX_BUFFER, self.binds_no_indices, &what)? else {
            return Ok(());
        };
        let kind = match word(data, 3) {
            kind if !is_dxgi => vk::IndexType::from_raw(kind as i32),
            DXGI_R32_UINT => vk::IndexType::UINT32,
            DXGI_R8_UINT => vk::IndexType::UINT8_KHR,
            _ => vk::IndexType::UINT16,
        };
        let Some(index_size) = index_width(kind).map(u64::from) else {
            return Err(self.source.fault(&format!("has {what} of the unknown type {}", kind.as_raw())));
        };
        let (Place { buffer, offset }, size, kind) = (place, size - size % index_size, kind.as_raw() as u64);
        // SAFETY: these are each command's arguments, and none is a pointer.
        unsafe {
            match self.binds_index_sizes {
                true => self.lowered.push(Command::vkCmdBindIndexBuffer2, &[buffer, offset, size, kind]),
                false => self.lowered.push(Command::vkCmdBindIndexBuffer, &[buffer, offset, kind]),
            }
        }
        Ok(())
    }

    fn bind_vertices(&mut self, sequence: u32, binding: u32, data: &[u8]) -> Result<(), Error> {
        let what = format!("the vertices of sequence {sequence}");
        if let Some(Extent { place, size }) = self.bound(data, Usage::VERTEX_BUFFER, self.binds_no_vertices, &what)? {
            let values = [place.buffer, place.offset, size, word(data, 3).into()];
            let [buffers, offsets, sizes, strides] = values.each_ref().map(|value| std::ptr::from_ref(value) as u64);
            let arguments = [binding.into(), 1, buffers, offsets, sizes, strides];
            // SAFETY: each array has one element of 64 bits.
            unsafe { self.lowered.push(Command::vkCmdBindVertexBuffers2, &arguments) };
        }
        Ok(())
    }
}
