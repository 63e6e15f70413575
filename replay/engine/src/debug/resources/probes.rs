//! Draws the shaders that each run one image instruction. Their pipelines last as long as the replay.

use crate::error::Result;
use crate::gpu::{Buffer, Gpu, Image, Owned, Placement, ScreenState, ScreenTarget, Shader, Shape, SingleSet};
use crate::replay::Replay;
use ash::vk::{self, DescriptorType as Type, Handle as _};
use framelight_shader::patch::{ImageProbe, ProbeRecord};
use framelight_state::Id;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

/// How many one draw shades.
const QUADS: usize = 16;

/// The values of a quad's pixels, row by row.
type Quad<T> = [T; 4];

/// What a probe reads.
pub struct Target {
    pub kind: Type,
    /// Of an image or a buffer; 0 for a null descriptor.
    pub view: u64,
    pub image: Option<Id>,
    pub sampler: vk::Sampler,
    /// The sampler must be a part of the pipeline.
    pub is_immutable: bool,
}

#[derive(Default)]
pub struct Probes {
    bench: Option<Bench>,
    pub(super) tracer: Option<super::rays::Tracer>,
    /// Those that the program only described, by where their description lies in the capture.
    pub(super) samplers: FxHashMap<usize, Owned>,
}

struct Bench {
    gpu: Rc<Gpu>,
    /// By the type of descriptor, and its immutable sampler.
    layouts: FxHashMap<(Type, Option<vk::Sampler>), Layout>,
    target: ScreenTarget,
    image: Image,
    operands: Buffer,
    operand_set: SingleSet,
    results: Buffer,
}

struct Layout {
    pipelines: FxHashMap<ImageProbe, Owned>,
    layout: Owned,
    set: SingleSet,
}

impl Replay {
    /// The replay is paused.
    pub(super) fn probe(
        &mut self,
        probe: &ImageProbe,
        target: &Target,
        quads: &[Quad<ProbeRecord>],
    ) -> Result<Vec<Quad<[u32; 4]>>> {
        let bench = match &mut self.probes.bench {
            Some(bench) => bench,
            none => none.insert(Bench::new(&self.gpu)?),
        };
        let image = target.image.and_then(|image| self.objects.images.get(&image));
        let mut pixels = Vec::new();
        for quads in quads.chunks(QUADS) {
            match image {
                Some(image) => image.in_general_layout(|_| bench.draw(probe, target, quads))?,
                None => bench.draw(probe, target, quads)?,
            }
            let (bytes, row) = (bench.results.read()?, 2 * QUADS);
            let pixel = |index: usize| bytemuck::pod_read_unaligned(&bytes[16 * index..][..16]);
            pixels.extend((0..quads.len()).map(|quad| [0, 1, row, row + 1].map(|step| pixel(2 * quad + step))));
        }
        Ok(pixels)
    }
}

impl Bench {
    fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        let shape = Shape::flat(vk::Format::R32G32B32A32_UINT, 2 * QUADS as u32, 2)?;
        let image = Image::scratch(gpu, shape, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
        let size = size_of::<[Quad<ProbeRecord>; QUADS]>() as u64;
        let operands = gpu.buffer(size, vk::BufferUsageFlags::STORAGE_BUFFER, Placement::Device)?;
        let operand_set = SingleSet::new(gpu, Type::STORAGE_BUFFER)?;
        let whole = vk::DescriptorBufferInfo::default().buffer(operands.handle()).range(size);
        operand_set.write(vk::WriteDescriptorSet::default().buffer_info(&[whole]));
        Ok(Self {
            gpu: gpu.clone(),
            layouts: FxHashMap::default(),
            target: ScreenTarget::new(gpu, &state(&image))?,
            results: gpu.readback(size_of::<[Quad<[u32; 4]>; QUADS]>() as u64)?,
            image,
            operands,
            operand_set,
        })
    }

    /// Records the draw and the copy of its pixels. The caller flushes before the next, which writes the same set.
    fn draw(&mut self, probe: &ImageProbe, target: &Target, quads: &[Quad<ProbeRecord>]) -> Result<()> {
        let (gpu, immutable) = (&self.gpu, target.is_immutable.then_some(target.sampler));
        let Layout { pipelines, layout, set } = match self.layouts.entry((target.kind, immutable)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let set = SingleSet::with_sampler(gpu, target.kind, immutable)?;
                let layout =
                    gpu.pipeline_layout(Default::default(), &[self.operand_set.layout(), set.layout()], &[])?;
                unknown.insert(Layout { pipelines: FxHashMap::default(), layout, set })
            }
        };
        if !pipelines.contains_key(probe) {
            let shader = Shader::from_words(gpu, &probe.words())?;
            pipelines.insert(probe.clone(), self.target.pipeline(&state(&self.image), &shader, layout.handle())?);
        }
        let (write, image_layout) = (vk::WriteDescriptorSet::default(), vk::ImageLayout::GENERAL);
        if matches!(target.kind, Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER) {
            set.write(write.texel_buffer_view(&[vk::BufferView::from_raw(target.view)]));
        } else {
            let (sampler, image_view) = (target.sampler, vk::ImageView::from_raw(target.view));
            set.write(write.image_info(&[vk::DescriptorImageInfo { sampler, image_view, image_layout }]));
        }
        let all: [_; QUADS] = std::array::from_fn(|index| quads[index % quads.len()]);
        let bytes = bytemuck::cast_slice(all.as_flattened().as_flattened());
        // SAFETY: the bytes fill the buffer, which is smaller than the command's limit, and no pass is open.
        unsafe { gpu.device.cmd_update_buffer(gpu.commands(), self.operands.handle(), 0, bytes) };
        self.target.draw(pipelines[probe].handle(), true, || {
            self.operand_set.bind(vk::PipelineBindPoint::GRAPHICS, layout.handle(), 0);
            set.bind(vk::PipelineBindPoint::GRAPHICS, layout.handle(), 1);
        });
        let shape = self.image.shape;
        self.image.copy_to_buffer(self.results.handle(), shape.mip(shape.format.aspects()[0], 0).region(0));
        Ok(())
    }
}

fn state(image: &Image) -> ScreenState<'_> {
    let blend = vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
    ScreenState { color: Some(image), blend, ..Default::default() }
}
