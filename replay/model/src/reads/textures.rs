//! From a read that a shader logged, through the event's descriptors, to texels.

use super::footprint::{Footprint, View};
use super::sampler::Sampler;
use super::{Place, components};
use crate::{BoundBinding, Capture, Cursor};
use framelight_protocol::{Aspect, Flag, Read};
use framelight_schema::format::{ASPECT_DEPTH, ASPECT_STENCIL};
use framelight_schema::{Handle, Value};
use framelight_shader::Stage;
use framelight_shader::patch::{Detail, LoggedRead, ReadKind, axes_of};
use framelight_shader::spirv::Dim;
use framelight_state::descriptors::Descriptor;
use framelight_state::image::{IMAGE_TYPE_3D, ViewInfo};

/// What one stage of an event has bound.
pub struct Textures<'c> {
    pub(super) capture: &'c Capture,
    pub(super) bindings: Vec<BoundBinding<'c>>,
}

impl<'c> Textures<'c> {
    pub fn at(cursor: &'c Cursor, stage: Stage) -> Self {
        let mut bindings = cursor.bindings();
        bindings.retain(|binding| binding.stages.contains(&stage));
        Self { capture: cursor.capture, bindings }
    }

    /// `pixel` is the fragment's x, y and layer, where an input attachment is read.
    pub fn describe(&self, logged: &LoggedRead, pixel: [u32; 3]) -> Read {
        let operation = match logged.kind {
            ReadKind::Sample if logged.reference.is_some() => "compare",
            ReadKind::Sample => "sample",
            ReadKind::Gather => "gather",
            ReadKind::Fetch => "fetch",
        };
        let binding = logged.image.and_then(|slot| Some((slot, self.binding(slot)?)));
        let name = binding.map_or("an image".into(), |(slot, binding)| {
            if binding.is_array() { format!("{}[{}]", binding.name(), slot.element) } else { binding.name() }
        });
        let descriptor = logged.image.and_then(|slot| self.descriptor(slot));
        let mut read = match descriptor.and_then(|it| self.capture.view_info(it.resource)) {
            Some(view) => self.of_image(&name, operation, logged, view, pixel),
            None => self.capture.read_of(&name, operation, 0, &[]),
        };
        let value = components(logged.result_kind, &logged.result);
        let coordinates = logged.coordinates.into_iter().take(axes_of(logged.dim)).chain(logged.layer);
        read.coordinates = coordinates.map(|it| it as f32).collect();
        read.binding = logged.image.map(|slot| [slot.set, slot.binding]);
        read.value = Some(value);
        read.remarks.extend(logged.reference.map(|reference| format!("the texels are compared with {reference}")));
        let is_in_unknown_place =
            binding.is_none_or(|(_, it)| it.mapped.as_ref().is_some_and(|mapped| mapped.target.is_err()));
        match descriptor {
            _ if read.resource.is_some() => {}
            Some(descriptor) if descriptor.resource != 0 => self.add_buffer(&mut read, &descriptor, logged),
            _ if is_in_unknown_place => read.remarks.push("which descriptor the shader took is not known".into()),
            _ => {
                read.flag = Some(Flag::Unbound);
                let why =
                    if descriptor.is_some() { "the descriptor is null" } else { "no descriptor was written there" };
                read.remarks.push(why.into());
            }
        }
        if read.coordinates.iter().any(|it| it.is_nan()) {
            read.flag = read.flag.or(Some(Flag::Nan));
            read.remarks.push("a coordinate is NaN, so any texel may be read".into());
        }
        read.flag = read.flag.or(value.flag());
        read
    }

    fn of_image(&self, name: &str, operation: &str, logged: &LoggedRead, info: &ViewInfo, pixel: [u32; 3]) -> Read {
        let (image, range) = (&info.image_info, &info.subresources);
        // A view may show the slices of a volume as layers.
        let is_sliced = image.image_type == IMAGE_TYPE_3D && logged.dim != Dim::Dim3D;
        let sampler = Sampler::of(logged.sampler.map_or(Value::NULL, |slot| self.sampler_info(slot)));
        let Footprint { mut places, level, leaves_image } = footprint(logged, info, &sampler, pixel);
        let aspects = [(ASPECT_DEPTH, Aspect::Depth), (ASPECT_STENCIL, Aspect::Stencil)];
        let aspect = aspects.into_iter().find(|(bit, _)| range.aspects & bit != 0).map_or(Aspect::Color, |it| it.1);
        for (Place { subresource, .. }, _) in &mut places {
            subresource.aspect = Some(aspect);
            if is_sliced {
                subresource.slice = std::mem::take(&mut subresource.layer);
            }
        }
        let mut read = self.capture.read_of(name, operation, info.image, &places);
        read.level = (image.mips > 1).then_some(level);
        if leaves_image && logged.kind == ReadKind::Fetch {
            read.flag = Some(Flag::OutOfRange);
        } else if leaves_image {
            read.remarks.push("it reaches beyond the edge, and takes the sampler's border colour there".into());
        }
        if sampler.anisotropy > 1.0 && logged.kind == ReadKind::Sample {
            read.remarks.push("the filter is anisotropic, and may take more texels along the slope".into());
        }
        read
    }

    fn add_buffer(&self, read: &mut Read, descriptor: &Descriptor, logged: &LoggedRead) {
        let Some((range, texel_size)) = self.texel_buffer(descriptor) else { return };
        read.resource = Some(self.capture.link(Handle::Buffer, range.buffer));
        read.offset = Some(range.offset.saturating_add(texel_size * logged.coordinates[0] as u64));
        read.flag = self.why_outside(logged, [0; 3]).map(|_| Flag::OutOfRange);
    }

    /// Says so if a fetch lies outside its image or texel buffer.
    pub fn why_outside(&self, fetch: &LoggedRead, pixel: [u32; 3]) -> Option<String> {
        let descriptor = self.descriptor(fetch.image?)?;
        let Some(info) = self.capture.view_info(descriptor.resource) else {
            let (range, texel_size) = self.texel_buffer(&descriptor)?;
            let (index, count) = (fetch.coordinates[0], range.size / texel_size);
            return (!(0.0..count as f64).contains(&index))
                .then(|| format!("texel {index} is outside the buffer's {count}"));
        };
        footprint(fetch, info, &Sampler::default(), pixel).leaves_image.then(|| {
            let (axes, range, image) = (0..axes_of(fetch.dim), &info.subresources, &info.image_info);
            let level = if let Detail::Explicit(level) = fetch.detail { level } else { 0.0 };
            let mip = (range.mips.start.saturating_add(level as u32)).min(31);
            let place = axes.clone().map(|axis| (fetch.coordinates[axis] + f64::from(fetch.offset[axis])).to_string());
            let size = axes.map(|axis| (image.extent[axis] >> mip).max(1).to_string());
            let parts = [
                ("mip", f64::from(level), range.mips.len()),
                ("layer", fetch.layer.unwrap_or(0.0), range.layers.len()),
                ("sample", fetch.sample.into(), image.samples as usize),
            ];
            match parts.into_iter().find(|(_, index, count)| !(0.0..*count as f64).contains(index)) {
                Some((part, index, count)) => format!("{part} {index} is outside the view's {count}"),
                None => {
                    let (place, size) = (place.collect::<Vec<_>>().join(", "), size.collect::<Vec<_>>().join("×"));
                    format!("texel ({place}) is outside the image's {size}")
                }
            }
        })
    }
}

fn footprint(logged: &LoggedRead, info: &ViewInfo, sampler: &Sampler, pixel: [u32; 3]) -> Footprint {
    let (image, range, mut logged) = (&info.image_info, &info.subresources, logged.clone());
    let view =
        View { extent: image.extent, mips: range.mips.clone(), layers: range.layers.clone(), samples: image.samples };
    if logged.dim == Dim::DimSubpassData {
        (0..2).for_each(|axis| logged.coordinates[axis] += f64::from(pixel[axis]));
        logged.layer = Some(if view.layers.len() > 1 { pixel[2].into() } else { 0.0 });
    }
    Footprint::of(&logged, &view, sampler)
}
