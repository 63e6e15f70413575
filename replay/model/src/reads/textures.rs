//! From a read that a shader logged, through the event's descriptors, to texels.

use super::footprint::{Footprint, View};
use super::sampler::Sampler;
use super::{Place, components};
use crate::{BoundBinding, Capture, Cursor};
use framelight_protocol::{Aspect, Flag, Read};
use framelight_schema::format::{ASPECT_DEPTH, ASPECT_STENCIL, Format};
use framelight_schema::{Handle, f};
use framelight_shader::Stage;
use framelight_shader::patch::{LoggedRead, ReadKind, Slot, axes_of};
use framelight_shader::spirv::Dim;
use framelight_state::Id;
use framelight_state::descriptors::{Descriptor, SetLayout};
use framelight_state::image::{IMAGE_TYPE_3D, ViewInfo};

/// What one stage of an event has bound.
pub struct Textures<'c> {
    capture: &'c Capture,
    bindings: Vec<BoundBinding<'c>>,
}

impl<'c> Textures<'c> {
    pub fn at(cursor: &'c Cursor, stage: Stage) -> Self {
        let mut bindings = cursor.bindings();
        bindings.retain(|binding| binding.stages.contains(&stage));
        Self { capture: cursor.capture, bindings }
    }

    pub fn view(&self, slot: Slot) -> Option<&'c ViewInfo> {
        self.capture.view_info(self.descriptor(slot)?.resource)
    }

    fn binding(&self, slot: Slot) -> Option<&BoundBinding<'c>> {
        self.bindings.iter().find(|it| (it.variable.set, it.variable.binding) == (slot.set, slot.binding))
    }

    fn descriptor(&self, slot: Slot) -> Option<Descriptor> {
        let found = self.binding(slot)?.descriptors().find(|(index, _)| *index == slot.element as usize);
        found.map(|(_, descriptor)| descriptor)
    }

    fn sampler(&self, slot: Slot) -> Option<Id> {
        let immutable = || {
            let layout =
                SetLayout::in_pipeline_layout(self.capture, self.binding(slot)?.set?.pipeline_layout, slot.set)?;
            let declared = layout.bindings.iter().find(|declared| declared.binding == slot.binding)?;
            declared.immutable_samplers.get(slot.element as usize).copied()
        };
        immutable().or_else(|| self.descriptor(slot).map(|it| it.sampler)).filter(|id| *id != 0)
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
        let (image, range, mut logged) = (&info.image_info, &info.subresources, logged.clone());
        // A view may show the slices of a volume as layers.
        let is_sliced = image.image_type == IMAGE_TYPE_3D && logged.dim != Dim::Dim3D;
        let view = View {
            extent: image.extent,
            mips: range.mips.clone(),
            layers: range.layers.clone(),
            samples: image.samples,
        };
        if logged.dim == Dim::DimSubpassData {
            (0..2).for_each(|axis| logged.coordinates[axis] += f64::from(pixel[axis]));
            logged.layer = Some(if view.layers.len() > 1 { pixel[2].into() } else { 0.0 });
        }
        let sampler = logged.sampler.and_then(|slot| self.sampler(slot));
        let sampler = Sampler::of(self.capture.create_info_of(Handle::Sampler, sampler.unwrap_or(0)));
        let Footprint { mut places, level, leaves_image } = Footprint::of(&logged, &view, &sampler);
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
        let Some(access) = self.capture.through(descriptor, false) else { return };
        let view = self.capture.create_info_of(Handle::BufferView, access.view);
        let (start, format) = match view.present() {
            Some(view) => (view.get(f::offset).u64(), view.get(f::format).u32()),
            None => (descriptor.offset, descriptor.format),
        };
        let size = Format::of(format).map_or(0, |format| u64::from(format.block_size));
        read.resource = Some(self.capture.link(Handle::Buffer, access.resource));
        read.offset = Some(start.saturating_add(size * logged.coordinates[0] as u64));
    }
}
