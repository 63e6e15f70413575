//! Image instructions, which the GPU answers through the program's own views and samplers.

use super::Reader;
use super::descriptors::attachment_layer;
use super::probes::Target;
use super::reads::logged;
use crate::error::Result;
use ash::vk;
use framelight_shader::patch::{Detail, ImageProbe};
use framelight_shader::run::{ImageArguments, ImageOperation, ImageResult};
use framelight_shader::spirv::{Dim, Op};
use framelight_shader::{ScalarKind, Stage};
use framelight_state::image::IMAGE_TYPE_3D;

impl Reader<'_, '_> {
    pub(super) fn read_image(
        &mut self,
        operation: &ImageOperation,
        first_lane: usize,
        lanes: &[ImageArguments],
    ) -> Result<Vec<ImageResult>> {
        let target = match self.target(operation)? {
            Ok(target) => target,
            Err(why) => return Ok(vec![ImageResult { bits: [0; 4], doubt: Some(why.into()) }; lanes.len()]),
        };
        let values = if operation.dim == Dim::DimSubpassData {
            let (fetch, lanes) = self.as_fetch(operation, first_lane, lanes);
            self.ask(&fetch, &target, &lanes)?
        } else {
            self.ask(operation, &target, lanes)?
        };
        let result = |(bits, arguments)| ImageResult {
            bits: narrowed(operation, bits),
            doubt: self.doubt(operation, arguments),
        };
        Ok(values.into_iter().zip(lanes).map(result).collect())
    }

    /// Lanes need shaders of their own only where they differ in an offset that must be a constant.
    fn ask(&mut self, operation: &ImageOperation, target: &Target, lanes: &[ImageArguments]) -> Result<Vec<[u64; 4]>> {
        self.get_ready()?;
        let is_combined = target.kind == vk::DescriptorType::COMBINED_IMAGE_SAMPLER;
        let gathers_anywhere = self.replay.gpu.traits.features.shader_image_gather_extended == vk::TRUE;
        let probe = |arguments| ImageProbe::new(operation, arguments, is_combined, gathers_anywhere);
        let probes: Vec<_> = lanes.iter().map(probe).collect();
        let is_quad = lanes.len() == 4 && (operation.takes_derivatives() || self.bound.stage == Stage::Fragment);
        let mut values = vec![[0; 4]; lanes.len()];
        for (first, probe) in probes.iter().enumerate() {
            if probes[..first].contains(probe) {
                continue;
            }
            let own: Vec<_> = (first..lanes.len()).filter(|lane| probes[*lane] == *probe).collect();
            // A driver may use one level of detail for a whole quad, so lanes that are no quad get one each.
            let quads: Vec<_> = match is_quad {
                true => vec![[0, 1, 2, 3].map(|lane| probe.record(&lanes[lane]))],
                false => own.iter().map(|lane| [probe.record(&lanes[*lane]); 4]).collect(),
            };
            let pixels = self.replay.probe(probe, target, &quads)?;
            for (index, lane) in own.into_iter().enumerate() {
                values[lane] = probe.result(if is_quad { pixels[0][lane] } else { pixels[index][0] });
            }
        }
        Ok(values)
    }

    /// The fetch that gives what a read of an input attachment does.
    fn as_fetch(
        &self,
        read: &ImageOperation,
        first_lane: usize,
        lanes: &[ImageArguments],
    ) -> (ImageOperation, Vec<ImageArguments>) {
        let [x, y, layer] = self.bound.pixel;
        let volume = self.bound.textures.view(read.image).filter(|it| it.image_info.image_type == IMAGE_TYPE_3D);
        let slice = volume.map(|view| attachment_layer(view, layer));
        let at_pixel = |(lane, arguments): (u32, &ImageArguments)| {
            let pixel = [x & !1 | lane & 1, y & !1 | lane >> 1 & 1];
            let relative = arguments.coordinates.iter().copied().chain([0, 0]);
            let coordinates = pixel.into_iter().zip(relative).map(|(own, step)| own.wrapping_add(step)).chain(slice);
            let level = (!read.is_multisampled).then_some(0);
            ImageArguments { coordinates: coordinates.collect(), level, ..arguments.clone() }
        };
        let dim = if slice.is_some() { Dim::Dim3D } else { Dim::Dim2D };
        let fetch = ImageOperation { op: Op::ImageFetch, dim, is_arrayed: false, is_storage: false, ..read.clone() };
        (fetch, (first_lane as u32..).zip(lanes).map(at_pixel).collect())
    }

    fn doubt(&self, operation: &ImageOperation, arguments: &ImageArguments) -> Option<String> {
        let level = arguments.level.unwrap_or(0);
        if operation.op == Op::ImageQuerySizeLod {
            let mips = self.bound.textures.view(operation.image)?.subresources.mips.len();
            let level = level.cast_signed();
            return (level < 0 || level as usize >= mips).then(|| {
                format!("it asks for the size of mip {level}, and the view's last is {}", mips.saturating_sub(1))
            });
        }
        let detail = Detail::Explicit(level.cast_signed() as f32);
        let fetch = operation.is_fetch().then(|| logged(operation, arguments, detail, &[0; 4]))?;
        self.bound.textures.why_outside(&fetch, self.bound.pixel)
    }
}

/// A probe reads 32 bits where the shader reads 16.
fn narrowed(operation: &ImageOperation, bits: [u64; 4]) -> [u64; 4] {
    match operation.texel.kind {
        _ if operation.is_query() || operation.texel.bytes >= 4 => bits,
        ScalarKind::Float => bits.map(|bits| half::f16::from_f32(f32::from_bits(bits as u32)).to_bits().into()),
        _ => bits.map(|bits| bits & ((1 << (8 * operation.texel.bytes)) - 1)),
    }
}
