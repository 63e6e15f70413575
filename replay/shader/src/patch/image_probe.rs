//! A fragment shader that runs one image instruction, so that a driver can be asked what a shader would have read.
//!
//! It takes each pixel's operands from a buffer at set 0, reads the image at set 1, and puts out the result's bits.

use super::editor::{Editor, Entry, Instruction, compose, vector};
use super::read_log::axes_of;
use crate::run::{ImageArguments, ImageOperation};
use crate::{Scalar, ScalarKind};
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, ImageOperands, Op, StorageClass};

/// Where each operand lies in a record, in words.
mod word {
    pub const COORDINATES: usize = 0;
    pub const LEVEL: usize = 4;
    pub const BIAS: usize = 5;
    pub const LEAST_LEVEL: usize = 6;
    pub const REFERENCE: usize = 7;
    pub const GRADIENTS: [usize; 2] = [8, 11];
    pub const OFFSET: usize = 14;
    pub const SAMPLE: usize = 17;
    pub const COUNT: usize = 18;
}

/// One pixel's operands. The target is two pixels high, and the buffer holds its quads from the left, each row by row.
pub type ProbeRecord = [u32; word::COUNT];

/// All that the shader's code depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageProbe {
    op: Op,
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    is_storage: bool,
    is_combined: bool,
    format: u32,
    texel: Scalar,
    coordinates: usize,
    operands: ImageOperands,
    constant_offsets: Vec<[i32; 3]>,
    component: u32,
}

impl ImageOperation {
    /// Whether the result depends on the other invocations of the quad.
    pub fn takes_derivatives(&self) -> bool {
        use Op::*;
        matches!(self.op, ImageSampleImplicitLod | ImageSampleDrefImplicitLod | ImageQueryLod)
            || matches!(self.op, ImageSampleProjImplicitLod | ImageSampleProjDrefImplicitLod)
    }

    pub fn takes_sampler(&self) -> bool {
        !fetches(self.op) && (self.op == Op::ImageQueryLod || !queries(self.op))
    }

    pub fn is_fetch(&self) -> bool {
        fetches(self.op)
    }

    pub fn is_gather(&self) -> bool {
        gathers(self.op)
    }

    pub fn is_query(&self) -> bool {
        queries(self.op)
    }

    pub fn is_projective(&self) -> bool {
        use Op::*;
        matches!(self.op, ImageSampleProjImplicitLod | ImageSampleProjExplicitLod)
            || matches!(self.op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod)
    }

    /// Whether the result is one number, from comparing the texels with a reference.
    pub fn is_filtered_comparison(&self) -> bool {
        compares(self.op) && !gathers(self.op)
    }
}

fn fetches(op: Op) -> bool {
    matches!(op, Op::ImageFetch | Op::ImageRead)
}

fn gathers(op: Op) -> bool {
    matches!(op, Op::ImageGather | Op::ImageDrefGather)
}

fn queries(op: Op) -> bool {
    use Op::*;
    matches!(op, ImageQuerySize | ImageQuerySizeLod | ImageQueryLod | ImageQueryLevels | ImageQuerySamples)
}

fn compares(op: Op) -> bool {
    use Op::*;
    matches!(op, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather)
        || matches!(op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod)
}

impl ImageProbe {
    /// With `gathers_anywhere`, the device lets a gather's offset be a variable, which saves a shader for each.
    pub fn new(it: &ImageOperation, arguments: &ImageArguments, is_combined: bool, gathers_anywhere: bool) -> Self {
        let offset = match arguments.offsets.len() {
            0 => ImageOperands::empty(),
            // It is added to the coordinates.
            _ if it.is_fetch() => ImageOperands::empty(),
            1 if it.is_gather() && gathers_anywhere => ImageOperands::OFFSET,
            1 => ImageOperands::CONST_OFFSET,
            _ => ImageOperands::CONST_OFFSETS,
        };
        let mut operands = offset;
        operands.set(ImageOperands::BIAS, arguments.bias.is_some());
        operands.set(ImageOperands::LOD, arguments.level.is_some() && !it.is_query());
        operands.set(ImageOperands::GRAD, arguments.gradients.is_some());
        operands.set(ImageOperands::SAMPLE, it.is_multisampled && it.is_fetch());
        operands.set(ImageOperands::MIN_LOD, arguments.least_level.is_some());
        let is_constant = offset.intersects(ImageOperands::CONST_OFFSET | ImageOperands::CONST_OFFSETS);
        Self {
            op: it.op,
            dim: it.dim,
            is_arrayed: it.is_arrayed,
            is_multisampled: it.is_multisampled,
            is_storage: it.is_storage,
            is_combined,
            format: if it.is_storage { it.format } else { 0 },
            texel: Scalar { bytes: it.texel.bytes.max(4), ..it.texel },
            coordinates: arguments.coordinates.len().min(4),
            operands,
            constant_offsets: if is_constant { arguments.offsets.clone() } else { Vec::new() },
            component: if it.op == Op::ImageGather { arguments.component & 3 } else { 0 },
        }
    }

    pub fn record(&self, arguments: &ImageArguments) -> ProbeRecord {
        let mut record = [0; word::COUNT];
        let offset = arguments.offsets.first().copied().unwrap_or_default();
        record[..self.coordinates].iter_mut().zip(&arguments.coordinates).for_each(|(word, bits)| *word = *bits);
        for (axis, offset) in offset.into_iter().enumerate() {
            record[word::OFFSET + axis] = offset.cast_unsigned();
            if fetches(self.op) && axis < axes_of(self.dim) {
                record[word::COORDINATES + axis] = record[word::COORDINATES + axis].wrapping_add_signed(offset);
            }
        }
        for (first, gradient) in word::GRADIENTS.into_iter().zip(arguments.gradients.iter().flatten()) {
            record[first..first + 3].iter_mut().zip(gradient).for_each(|(word, step)| *word = step.to_bits());
        }
        let bits = |value: Option<f32>| value.unwrap_or(0.0).to_bits();
        record[word::LEVEL] = arguments.level.unwrap_or(0);
        record[word::BIAS] = bits(arguments.bias);
        record[word::LEAST_LEVEL] = bits(arguments.least_level);
        record[word::REFERENCE] = bits(arguments.reference);
        record[word::SAMPLE] = arguments.sample.unwrap_or(0);
        record
    }

    /// From a pixel of the target to the bits of each component, which are 32 or 64.
    pub fn result(&self, pixel: [u32; 4]) -> [u64; 4] {
        let pixel = pixel.map(u64::from);
        // Formats of 64 bits have one component.
        if self.texel.bytes == 8 && !queries(self.op) { [pixel[0] | pixel[1] << 32, 0, 0, 1] } else { pixel }
    }

    /// The module, whose entry point is `main`.
    pub fn words(&self) -> Vec<u32> {
        let (mut editor, entry) = Editor::empty(0, ExecutionModel::Fragment, &[ExecutionMode::OriginUpperLeft as u32]);
        self.require_capabilities(&mut editor);
        editor.wrap(entry, |editor, entry| {
            let record = Record::of_pixel(editor, entry);
            let pixel = self.emit(editor, entry, &record);
            let uint = editor.uint();
            let ty = vector(editor, uint, 4);
            let (output, pixel) = (editor.variable(entry, StorageClass::Output, ty), compose(editor, uint, &pixel));
            editor.decorate(output, Decoration::Location, &[0]);
            editor.emit_void(Op::Store, &[output, pixel]);
        });
        editor.into_words()
    }

    /// The program's own shader needed each of these too, so the device has them.
    fn require_capabilities(&self, editor: &mut Editor) {
        use Capability::*;
        let (is_storage, has) = (self.is_storage, |operands| self.operands.intersects(operands));
        let has_amd_gather = gathers(self.op) && has(ImageOperands::BIAS | ImageOperands::LOD);
        let has_amd_level = self.op == Op::ImageRead && has(ImageOperands::LOD);
        let needs = [
            (self.dim == Dim::Dim1D, if is_storage { Image1D } else { Sampled1D }, ""),
            (self.dim == Dim::DimBuffer, if is_storage { ImageBuffer } else { SampledBuffer }, ""),
            (
                self.dim == Dim::DimCube && self.is_arrayed,
                if is_storage { ImageCubeArray } else { SampledCubeArray },
                "",
            ),
            (is_storage, StorageImageExtendedFormats, ""),
            (is_storage && self.is_multisampled, StorageImageMultisample, ""),
            (is_storage && self.is_multisampled && self.is_arrayed, ImageMSArray, ""),
            (self.op == Op::ImageRead && self.format == 0, StorageImageReadWithoutFormat, ""),
            (queries(self.op), ImageQuery, ""),
            (has(ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS), ImageGatherExtended, ""),
            (has(ImageOperands::MIN_LOD), MinLod, ""),
            (self.texel.bytes == 8, Int64, ""),
            (self.texel.bytes == 8, Int64ImageEXT, "SPV_EXT_shader_image_int64"),
            (has_amd_gather, ImageGatherBiasLodAMD, "SPV_AMD_texture_gather_bias_lod"),
            (has_amd_level, ImageReadWriteLodAMD, "SPV_AMD_shader_image_load_store_lod"),
        ];
        for (_, capability, extension) in needs.into_iter().filter(|(is_needed, ..)| *is_needed) {
            editor.require(capability);
            if !extension.is_empty() {
                editor.require_extension(extension);
            }
        }
    }

    fn load_image(&self, editor: &mut Editor, entry: &mut Entry, texel: u32) -> u32 {
        let [depth, arrayed, multisampled] = [compares(self.op), self.is_arrayed, self.is_multisampled].map(u32::from);
        let sampled = 1 + u32::from(self.is_storage);
        let traits = [texel, self.dim as u32, depth, arrayed, multisampled, sampled, self.format];
        let image = editor.new_type(Op::TypeImage, &traits);
        let ty = if self.is_combined { editor.new_type(Op::TypeSampledImage, &[image]) } else { image };
        let variable = editor.variable(entry, StorageClass::UniformConstant, ty);
        editor.decorate(variable, Decoration::DescriptorSet, &[1]);
        editor.decorate(variable, Decoration::Binding, &[0]);
        if self.is_storage {
            editor.decorate(variable, Decoration::NonWritable, &[]);
        }
        let loaded = editor.emit(Op::Load, ty, &[variable]);
        let takes_image = fetches(self.op) || queries(self.op) && self.op != Op::ImageQueryLod;
        if self.is_combined && takes_image { editor.emit(Op::Image, image, &[loaded]) } else { loaded }
    }

    /// Returns the four words of the pixel.
    fn emit(&self, editor: &mut Editor, entry: &mut Entry, record: &Record) -> [u32; 4] {
        let (uint, int, float) = (editor.uint(), signed(editor), editor.float());
        let texel = match self.texel.kind {
            ScalarKind::Float => float,
            kind => editor.shared_type(Op::TypeInt, &[8 * self.texel.bytes, (kind == ScalarKind::Int).into()]),
        };
        let number = if fetches(self.op) { int } else { float };
        let mut operands = vec![self.load_image(editor, entry, texel)];
        match self.op {
            Op::ImageQuerySize | Op::ImageQueryLevels | Op::ImageQuerySamples => {}
            Op::ImageQuerySizeLod => operands.push(record.load(editor, int, word::LEVEL, 1)),
            _ => operands.push(record.load(editor, number, word::COORDINATES, self.coordinates)),
        }
        operands.extend(compares(self.op).then(|| record.load(editor, float, word::REFERENCE, 1)));
        operands.extend((self.op == Op::ImageGather).then(|| editor.constant(self.component)));
        operands.extend(self.optional_operands(editor, record, number));

        let sides = if self.dim == Dim::DimCube { 2 } else { axes_of(self.dim) };
        let (scalar, count) = match self.op {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => (int, sides + usize::from(self.is_arrayed)),
            Op::ImageQueryLevels | Op::ImageQuerySamples => (int, 1),
            Op::ImageQueryLod => (float, 2),
            op => (texel, if compares(op) && !gathers(op) { 1 } else { 4 }),
        };
        let ty = vector(editor, scalar, count);
        let (result, zero) = (editor.emit(self.op, ty, &operands), editor.constant(0));
        if scalar == texel && self.texel.bytes == 8 {
            let (first, pair) = (editor.emit(Op::CompositeExtract, texel, &[result, 0]), vector(editor, uint, 2));
            let halves = editor.emit(Op::Bitcast, pair, &[first]);
            let [low, high] = [0, 1].map(|half| editor.emit(Op::CompositeExtract, uint, &[halves, half]));
            return [low, high, zero, zero];
        }
        [0, 1, 2, 3].map(|index| {
            let component = match count {
                _ if index as usize >= count => return zero,
                1 => result,
                _ => editor.emit(Op::CompositeExtract, scalar, &[result, index]),
            };
            editor.emit(Op::Bitcast, uint, &[component])
        })
    }

    /// The mask, and the operands in the order of its bits.
    fn optional_operands(&self, editor: &mut Editor, record: &Record, number: u32) -> Vec<u32> {
        let (int, float, axes) = (signed(editor), editor.float(), axes_of(self.dim));
        let mut words: Vec<_> = Some(self.operands.bits()).filter(|mask| *mask != 0).into_iter().collect();
        let offsets: Vec<_> = self.constant_offsets.iter().map(|it| constant_offset(editor, &it[..axes])).collect();
        for operand in self.operands.iter() {
            match operand {
                ImageOperands::BIAS => words.push(record.load(editor, float, word::BIAS, 1)),
                ImageOperands::LOD => words.push(record.load(editor, number, word::LEVEL, 1)),
                ImageOperands::GRAD => words.extend(word::GRADIENTS.map(|at| record.load(editor, float, at, axes))),
                ImageOperands::CONST_OFFSET => words.extend(&offsets),
                ImageOperands::OFFSET => words.push(record.load(editor, int, word::OFFSET, axes)),
                ImageOperands::CONST_OFFSETS => {
                    let (element, length) = (vector(editor, int, axes), editor.constant(offsets.len() as u32));
                    let ty = editor.new_type(Op::TypeArray, &[element, length]);
                    words.push(constant(editor, Op::ConstantComposite, ty, &offsets));
                }
                ImageOperands::SAMPLE => words.push(record.load(editor, int, word::SAMPLE, 1)),
                _ => words.push(record.load(editor, float, word::LEAST_LEVEL, 1)),
            }
        }
        words
    }
}

/// The operands of the pixel that is being shaded.
struct Record {
    buffer: u32,
    first_word: u32,
}

impl Record {
    fn of_pixel(editor: &mut Editor, entry: &mut Entry) -> Self {
        let (uint, float) = (editor.uint(), editor.float());
        let words = editor.new_type(Op::TypeRuntimeArray, &[uint]);
        let block = editor.new_type(Op::TypeStruct, &[words]);
        let buffer = editor.variable(entry, StorageClass::Uniform, block);
        editor.decorate(words, Decoration::ArrayStride, &[4]);
        editor.decorate(block, Decoration::BufferBlock, &[]);
        editor.decorate_member(block, 0, Decoration::Offset, 0);
        editor.annotations.push(Instruction::new(Op::MemberDecorate, &[block, 0, Decoration::NonWritable as u32]));
        editor.decorate(buffer, Decoration::DescriptorSet, &[0]);
        editor.decorate(buffer, Decoration::Binding, &[0]);

        let ty = vector(editor, float, 4);
        let position = editor.load_built_in(entry, BuiltIn::FragCoord, ty).id;
        let [x, y] = [0, 1].map(|axis| {
            let along = editor.emit(Op::CompositeExtract, float, &[position, axis]);
            editor.emit(Op::ConvertFToU, uint, &[along])
        });
        let [one, two, even, size] = [1, 2, !1, word::COUNT as u32].map(|value| editor.constant(value));
        let mut apply = |op, left, right| editor.emit(op, uint, &[left, right]);
        let (left, column) = (apply(Op::BitwiseAnd, x, even), apply(Op::BitwiseAnd, x, one));
        let row = apply(Op::IAdd, left, y);
        let row_start = apply(Op::IMul, row, two);
        let index = apply(Op::IAdd, row_start, column);
        Self { buffer, first_word: apply(Op::IMul, index, size) }
    }

    /// A scalar or a vector, from `count` words.
    fn load(&self, editor: &mut Editor, scalar: u32, first: usize, count: usize) -> u32 {
        let uint = editor.uint();
        let (pointer, zero) = (editor.pointer(StorageClass::Uniform, uint), editor.constant(0));
        let component = |word: usize| {
            let distance = editor.constant(word as u32);
            let index = editor.emit(Op::IAdd, uint, &[self.first_word, distance]);
            let place = editor.emit(Op::AccessChain, pointer, &[self.buffer, zero, index]);
            let bits = editor.emit(Op::Load, uint, &[place]);
            editor.emit(Op::Bitcast, scalar, &[bits])
        };
        let components: Vec<_> = (first..first + count.max(1)).map(component).collect();
        compose(editor, scalar, &components)
    }
}

fn signed(editor: &mut Editor) -> u32 {
    editor.shared_type(Op::TypeInt, &[32, 1])
}

fn constant(editor: &mut Editor, op: Op, ty: u32, operands: &[u32]) -> u32 {
    let id = editor.new_id();
    editor.globals.push(Instruction::new(op, &[&[ty, id], operands].concat()));
    id
}

fn constant_offset(editor: &mut Editor, offset: &[i32]) -> u32 {
    let int = signed(editor);
    let ty = vector(editor, int, offset.len());
    let parts: Vec<_> = offset.iter().map(|it| constant(editor, Op::Constant, int, &[it.cast_unsigned()])).collect();
    if let [only] = parts[..] { only } else { constant(editor, Op::ConstantComposite, ty, &parts) }
}
