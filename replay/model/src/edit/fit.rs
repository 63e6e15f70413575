//! Whether an edited shader fits its pipelines. A driver checks none of this, and may crash.

use super::values::size_of_type;
use crate::shaders::stages_in;
use crate::{BoundBinding, Capture, Cursor, EventKind, ShaderStage};
use ash::vk::{self, ImageViewType};
use framelight_protocol::{Problem, ShaderId};
use framelight_schema::format::{Format, Numeric};
use framelight_schema::{Handle, Value, f};
use framelight_shader::spirv::Dim;
use framelight_shader::{Binding, Reflection, Scalar, ScalarKind, Stage, Type, Variable};
use framelight_state::descriptors::{Descriptor, SetLayout, kind};
use framelight_state::saved::Id;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// More than any device has.
const MAX_LOCATIONS: usize = 256;

/// By what each is about, which names no variable, as an edit may rename those.
#[derive(Default)]
struct Faults(BTreeMap<String, String>);

/// What is wrong with the edited shader, and was not with the program's own.
pub(super) fn misfits(original: &Capture, edited: &Capture, shader: ShaderId) -> Vec<Problem> {
    let mut faults = Faults::of(edited, shader).0;
    if !faults.is_empty() {
        Faults::of(original, shader).0.keys().for_each(|own| _ = faults.remove(own));
    }
    // With heaps there is no layout: the pipeline maps just the bindings that its own code has.
    let places = |capture: &Capture| {
        let holders = capture.shaders()[shader as usize].holders.iter();
        let stages = holders.flat_map(|holder| capture.stages(*holder)).filter(|stage| stage.shader == shader);
        let bindings = stages.take(1).flat_map(|stage| &capture.reflection(stage).bindings);
        bindings.map(|binding| (binding.set, binding.binding)).collect::<FxHashSet<_>>()
    };
    let unmapped = edited.uses_heaps() && !places(edited).is_subset(&places(original));
    let unmapped = unmapped.then(|| "with descriptor heaps, an edit can use only the original's bindings".into());
    let problem = |message| Problem { shader: Some(shader), place: None, is_warning: false, message };
    faults.into_values().chain(unmapped).map(problem).collect()
}

impl Faults {
    fn of(capture: &Capture, shader: ShaderId) -> Self {
        let mut faults = Self::default();
        let modules = capture.shaders()[shader as usize].code.iter();
        for (name, needs) in modules.flat_map(|(module, _)| super::features::lacking(capture, module)) {
            let fault = format!(
                "needs {}, which the program did not enable; do without it, or enable that and capture again",
                needs.join(" or ")
            );
            faults.add(format!("the shader's use of {name}"), "", fault);
        }
        for &holder in &capture.shaders()[shader as usize].holders {
            let stages = capture.stages(holder);
            faults.check_neighbours(capture, &stages.iter().collect::<Vec<_>>(), shader);
            if let Some(stage) = stages.iter().find(|stage| stage.shader == shader) {
                faults.check_layout(capture, holder, stage);
            }
        }
        let (mut cursor, mut seen) = (capture.cursor(), FxHashSet::default());
        for event in 0..capture.events.len() {
            if matches!(capture.events[event].kind, EventKind::Draw | EventKind::Dispatch) {
                let stages: Vec<_> = cursor.seek(event).stages().collect();
                let Some(own) = stages.iter().find(|stage| stage.shader == shader) else { continue };
                let input = cursor.fixed().vertex_input();
                if seen.insert((stages.iter().map(|it| it.shader).collect::<Vec<_>>(), input.as_ptr::<u8>())) {
                    // Shader objects meet only here.
                    faults.check_neighbours(capture, &stages, shader);
                    if own.stage == Stage::Vertex && !input.is_null() {
                        faults.check_attributes(capture.reflection(own), input);
                    }
                }
                faults.check_descriptors(&cursor, capture.reflection(own));
            }
        }
        faults
    }

    fn add(&mut self, subject: String, variable: &str, fault: String) {
        let name = if variable.is_empty() { String::new() } else { format!(" (`{variable}`)") };
        self.0.entry(subject.clone()).or_insert_with(|| format!("{subject}{name} {fault}"));
    }

    fn add_binding(&mut self, variable: &Binding, fault: String) {
        self.add(format!("set {}, binding {}", variable.set, variable.binding), &variable.name, fault);
    }

    fn check_layout(&mut self, capture: &Capture, holder: Id, stage: &ShaderStage) {
        let layout = match capture.pipeline(holder) {
            Some(pipeline) => capture.create_info_of(Handle::PipelineLayout, pipeline.layout()),
            None => capture.create_info_of(Handle::ShaderEXT, holder),
        };
        if layout.is_null() || capture.uses_heaps() && layout.get(f::pSetLayouts).is_empty() {
            return;
        }
        let (reflection, stage) = (capture.reflection(stage), stage.stage);
        let is_visible = |flags: u32| stages_in(flags).any(|other| other == stage);
        for variable in &reflection.bindings {
            let set = SetLayout::of(capture, layout.get(f::pSetLayouts).at(variable.set as usize).handle());
            let mut bindings = set.iter().flat_map(|set| &set.bindings);
            let fault = match bindings.find(|it| it.binding == variable.binding && it.count > 0) {
                None => "is not in the pipeline's layout; use only the bindings that the program declared".into(),
                Some(it) if !is_visible(it.stages) => format!("is not given to {} shaders by the layout", stage.name()),
                Some(it) if !accepts(it.kind, variable) => {
                    format!(
                        "is a {:?} in the layout, which cannot be a {}",
                        vk::DescriptorType::from_raw(it.kind as i32),
                        variable.ty
                    )
                }
                Some(it) if matches!(*variable.ty, Type::Array { length: Some(length), .. } if length > it.count) => {
                    format!("has only {} descriptors in the layout", it.count)
                }
                Some(_) => continue,
            };
            self.add_binding(variable, fault);
        }
        if let Some(block) = &reflection.push_constants {
            let ranges = layout.get(f::pPushConstantRanges).iter().filter(|it| is_visible(it.get(f::stageFlags).u32()));
            let end = ranges.map(|it| it.get(f::offset).u64() + it.get(f::size).u64()).max().unwrap_or(0);
            if let size = size_of_type(&block.ty, None)
                && size > end
            {
                let fault = format!("takes {size} bytes, and the layout gives {} shaders {end}", stage.name());
                self.add("the block of push constants".into(), &block.name, fault);
            }
        }
    }

    fn check_attributes(&mut self, reflection: &Reflection, input: Value<'_>) {
        for (location, (name, scalar, _)) in locations(&reflection.inputs, false) {
            let mut attributes = input.get(f::pVertexAttributeDescriptions).iter();
            let attribute = attributes.find(|it| it.get(f::location).u32() == location);
            let fault = match attribute.map(|it| kind_of_format(it.get(f::format).u32())) {
                None => "is fed by no vertex attribute; use only the locations that the program declared".into(),
                Some(Some(kind)) if kind != scalar.kind => {
                    format!("is a {:?}, and its attribute a {kind:?}", scalar.kind)
                }
                Some(_) => continue,
            };
            self.add(format!("the input at location {location}"), name, fault);
        }
    }

    fn check_neighbours(&mut self, capture: &Capture, stages: &[&ShaderStage], shader: ShaderId) {
        use Stage::*;
        for pair in stages.windows(2).filter(|pair| pair.iter().any(|stage| stage.shader == shader)) {
            let (from, to) = (pair[0].stage, pair[1].stage);
            if from == Task || from >= to || to > Fragment || capture.shaders()[pair[0].shader as usize].code.is_err() {
                continue;
            }
            let written = locations(&capture.reflection(pair[0]).outputs, matches!(from, TessellationControl | Mesh));
            for (location, (name, scalar, count)) in locations(&capture.reflection(pair[1]).inputs, to != Fragment) {
                let fault = match written.get(&location) {
                    None => format!("is not written by the {} shader, which must have an output there", from.name()),
                    Some(&(_, given, given_count)) if given != scalar || given_count < count => {
                        let ty = |scalar, count| {
                            if count == 1 { Type::Scalar(scalar) } else { Type::Vector { scalar, count } }
                        };
                        format!(
                            "is a {}, but the {} shader writes a {}",
                            ty(scalar, count),
                            from.name(),
                            ty(given, given_count)
                        )
                    }
                    Some(_) => continue,
                };
                self.add(format!("the {} shader's input at location {location}", to.name()), name, fault);
            }
        }
    }

    fn check_descriptors(&mut self, cursor: &Cursor<'_>, reflection: &Reflection) {
        let capture = cursor.capture;
        if reflection.bindings.is_empty() || capture.uses_heaps() || capture.uses_descriptor_buffers() {
            return;
        }
        let bound = cursor.bindings();
        // Which elements of an array are read is not known.
        for variable in reflection.bindings.iter().filter(|it| !matches!(*it.ty, Type::Array { .. })) {
            let mut same =
                bound.iter().filter(|it| (it.variable.set, it.variable.binding) == (variable.set, variable.binding));
            if let Some(fault) = same.next().and_then(|bound| descriptor_fault(capture, variable, bound)) {
                self.add_binding(variable, format!("{fault} at event {}", capture.event_ref(cursor.event()).event));
            }
        }
    }
}

fn descriptor_fault(capture: &Capture, variable: &Binding, bound: &BoundBinding<'_>) -> Option<String> {
    if *variable.ty == Type::Sampler && bound.contents.is_some_and(|it| it.has_immutable_samplers)
        || bound.contents.is_some_and(|it| it.kind == kind::INLINE_UNIFORM_BLOCK)
    {
        return None;
    }
    let Some((_, Descriptor { resource, offset, range, .. })) = bound.descriptors().next() else {
        return Some("has no descriptor".into());
    };
    match *variable.ty {
        _ if resource == 0 => None,
        _ if capture.object(resource).is_none() => Some("names an object that was not saved".into()),
        Type::Struct { .. } => {
            let size = size_of_type(&variable.ty, None);
            let given = range.min(capture.buffer_size(resource)?.saturating_sub(offset));
            (size > given).then(|| format!("takes {size} bytes, and only {given} are bound"))
        }
        Type::Image { dim, arrayed, multisampled, texel, .. } => {
            let view = capture.view_info(resource)?;
            let shape =
                ImageViewType::from_raw(capture.create_info_of(Handle::ImageView, resource).get(f::viewType).i32());
            let wanted = match (dim, arrayed) {
                (Dim::Dim1D, false) => ImageViewType::TYPE_1D,
                (Dim::Dim1D, true) => ImageViewType::TYPE_1D_ARRAY,
                (Dim::Dim2D, false) => ImageViewType::TYPE_2D,
                (Dim::Dim2D, true) => ImageViewType::TYPE_2D_ARRAY,
                (Dim::Dim3D, _) => ImageViewType::TYPE_3D,
                (Dim::DimCube, false) => ImageViewType::CUBE,
                (Dim::DimCube, true) => ImageViewType::CUBE_ARRAY,
                _ => shape,
            };
            let fits = wanted == shape
                && multisampled == (view.image_info.samples > 1)
                && kind_of_format(view.format).is_none_or(|kind| kind == texel);
            let format = crate::texel::format_name(view.format);
            (!fits).then(|| format!("is a {}, but has a {shape:?} view of {format}", variable.ty))
        }
        _ => None,
    }
}

fn accepts(descriptor: u32, variable: &Binding) -> bool {
    use kind::*;
    let kinds: &[u32] = match *variable.ty.innermost() {
        Type::Struct { .. } if variable.is_storage_buffer => &[STORAGE_BUFFER, STORAGE_BUFFER_DYNAMIC],
        Type::Struct { .. } => &[UNIFORM_BUFFER, UNIFORM_BUFFER_DYNAMIC, INLINE_UNIFORM_BLOCK],
        Type::Image { dim: Dim::DimSubpassData, .. } => &[INPUT_ATTACHMENT],
        Type::Image { dim: Dim::DimBuffer, storage: true, .. } => &[STORAGE_TEXEL_BUFFER],
        Type::Image { dim: Dim::DimBuffer, .. } => &[UNIFORM_TEXEL_BUFFER],
        Type::Image { storage: true, .. } => &[STORAGE_IMAGE],
        Type::Image { combined: true, .. } => &[COMBINED_IMAGE_SAMPLER],
        Type::Image { .. } => &[SAMPLED_IMAGE, COMBINED_IMAGE_SAMPLER],
        Type::Sampler => &[SAMPLER, COMBINED_IMAGE_SAMPLER],
        Type::AccelerationStructure => &[ACCELERATION_STRUCTURE],
        _ => return true,
    };
    descriptor == MUTABLE || kinds.contains(&descriptor)
}

/// `None` where that depends on the aspect.
pub(super) fn kind_of_format(format: u32) -> Option<ScalarKind> {
    let format = Format::of(format).filter(|format| !format.has_stencil())?;
    Some(match format.components.first()?.numeric {
        Numeric::Uint => ScalarKind::Uint,
        Numeric::Sint => ScalarKind::Int,
        _ => ScalarKind::Float,
    })
}

/// What each location holds: a variable's name, and so many scalars. `per_vertex` variables are arrays of that.
fn locations(variables: &[Variable], per_vertex: bool) -> BTreeMap<u32, (&str, Scalar, u32)> {
    fn flatten(ty: &Type, slots: &mut Vec<(Scalar, u32)>) {
        match ty {
            _ if slots.len() > MAX_LOCATIONS => {}
            Type::Scalar(scalar) => slots.push((*scalar, 1)),
            Type::Vector { scalar, count } => slots.extend((0..ty.locations()).map(|_| (*scalar, *count))),
            Type::Matrix { scalar, rows, .. } => slots.extend((0..ty.locations().min(8)).map(|_| (*scalar, *rows))),
            Type::Array { element, length, .. } => {
                (0..length.unwrap_or(1)).take(MAX_LOCATIONS).for_each(|_| flatten(element, slots));
            }
            Type::Struct { members, .. } => members.iter().for_each(|member| flatten(&member.ty, slots)),
            _ => slots.push((Scalar { kind: ScalarKind::Uint, bytes: 8 }, 1)),
        }
    }
    let mut found = BTreeMap::<u32, (&str, Scalar, u32)>::new();
    for variable in variables {
        let mut slots = Vec::new();
        match &*variable.ty {
            Type::Array { element, .. } if per_vertex => flatten(element, &mut slots),
            ty => flatten(ty, &mut slots),
        }
        for (location, (scalar, count)) in (variable.location..u32::MAX).zip(slots) {
            // Variables may share a location, by component.
            found.entry(location).or_insert((&variable.name, scalar, 0)).2 += count;
        }
    }
    found
}
