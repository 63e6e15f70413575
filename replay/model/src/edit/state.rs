//! A draw's fixed-function state. What is dynamic is set by commands, and the rest in a copy of its pipeline.

use super::Addition;
use super::fit::kind_of_format;
use crate::Cursor;
use crate::bound::Setting::{self, *};
use crate::bound::Shape;
use ash::vk::{self, BlendFactor as Factor, ImageLayout};
use framelight_protocol::{Adjustable, Error};
use framelight_schema::{Command, Handle, Struct, Value, f};
use framelight_shader::ScalarKind;
use framelight_state::effects::Work;
use framelight_state::saved::{CallIndex, Id};

/// In the order of `VkColorBlendEquationEXT`.
const EQUATION: [Setting; 6] =
    [SrcColorBlendFactor, DstColorBlendFactor, ColorBlendOp, SrcAlphaBlendFactor, DstAlphaBlendFactor, AlphaBlendOp];
const SWITCH: &[&str] = &["off", "on"];
const COMPARISONS: &[&str] =
    &["never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal", "always"];

/// But for blending, a word's position is Vulkan's value for it.
const CONTROLS: [(&str, Setting, &[&str]); 7] = [
    ("cull", CullMode, &["none", "front", "back", "both"]),
    ("front_face", FrontFace, &["counter_clockwise", "clockwise"]),
    ("wireframe", PolygonMode, SWITCH),
    ("depth_test", DepthTestEnable, SWITCH),
    ("depth_write", DepthWriteEnable, SWITCH),
    ("depth_compare", DepthCompareOp, COMPARISONS),
    ("blend", BlendEnable, &["off", "alpha", "premultiplied", "add", "multiply"]),
];

/// For each word of `blend` but the first: the source's and the destination's factors, for colour and then for alpha.
const BLENDS: [[Factor; 4]; 4] = [
    [Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA, Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA],
    [Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA, Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA],
    [Factor::ONE; 4],
    [Factor::DST_COLOR, Factor::ZERO, Factor::DST_ALPHA, Factor::ZERO],
];

fn changes(setting: Setting, choice: usize) -> Vec<(Setting, u32)> {
    let mut changes = vec![(setting, if setting == BlendEnable { choice.min(1) } else { choice } as u32)];
    if let Some(factors) = choice.checked_sub(1).filter(|_| setting == BlendEnable).map(|blend| BLENDS[blend]) {
        let ([a, b, c, d], add) = (factors.map(|it| it.as_raw() as u32), vk::BlendOp::ADD.as_raw() as u32);
        changes.extend(EQUATION.into_iter().zip([a, b, add, c, d, add]));
    }
    changes
}

/// Why the draw has no such state.
fn absence(cursor: &Cursor<'_>, setting: Setting) -> Option<&'static str> {
    let subpass = cursor.capture.subpass_at(cursor.event()).filter(|_| cursor.work() == Some(Work::Draw));
    let Some((_, subpass)) = subpass else { return Some("it is not a draw") };
    match setting {
        DepthTestEnable | DepthWriteEnable | DepthCompareOp if subpass.depth_stencil.is_none() => {
            Some("its pass has no depth attachment")
        }
        BlendEnable if subpass.colors.iter().all(Option::is_none) => Some("its pass has no colour attachment"),
        _ if cursor.fixed().get(RasterizerDiscardEnable).bool() => Some("it has rasteriser discard on"),
        _ => None,
    }
}

pub(super) fn list(cursor: &Cursor<'_>) -> Vec<Adjustable> {
    let fixed = cursor.fixed();
    let describe = |(name, setting, choices): (&str, Setting, &[&str])| {
        let holds = |choice: &usize| changes(setting, *choice).iter().all(|(it, value)| fixed.get(*it).u32() == *value);
        let value = (0..choices.len()).find(holds).map_or("other", |choice| choices[choice]);
        let choices = choices.iter().map(|&word| word.into()).collect();
        Adjustable { name: name.into(), value: value.into(), choices, ty: None }
    };
    CONTROLS.into_iter().filter(|(_, setting, _)| absence(cursor, *setting).is_none()).map(describe).collect()
}

/// False if that is not the name of a piece of state.
pub(super) fn set(addition: &mut Addition<'_>, cursor: &Cursor<'_>, name: &str, value: &str) -> Result<bool, Error> {
    let Some((_, setting, choices)) = CONTROLS.into_iter().find(|control| control.0 == name) else { return Ok(false) };
    let choice = choices.iter().position(|word| word.eq_ignore_ascii_case(value.trim()));
    let choice = choice.ok_or_else(|| {
        Error::OutOfRange(format!("{name} cannot be \"{value}\"; give one of: {}", choices.join(", ")))
    })?;
    let (capture, event, fixed) = (addition.capture, cursor.event(), cursor.fixed());
    let mut changes = changes(setting, choice);
    if choice > 0 {
        // A program need not set the dynamic state that only matters once this is on.
        let needed: &[(Setting, u32)] = match setting {
            DepthTestEnable => &[(DepthWriteEnable, 0), (DepthCompareOp, vk::CompareOp::LESS_OR_EQUAL.as_raw() as u32)],
            PolygonMode => &[(LineWidth, 1f32.to_bits())],
            _ => &[],
        };
        changes.extend(needed.iter().filter(|(other, _)| fixed.get(*other).is_null()));
    }
    if let Some(reason) = absence(cursor, setting).or_else(|| hindrance(cursor, &changes)) {
        let number = capture.event_ref(event).event;
        return Err(Error::OutOfRange(format!("{name} cannot be {value} for event {number}: {reason}")));
    }

    let (dynamic, held): (Vec<_>, Vec<_>) = changes.into_iter().partition(|(setting, _)| fixed.is_dynamic(*setting));
    let blendable = blendable(cursor);
    if !held.is_empty() {
        let own = cursor.bound().point(Work::Draw).pipeline;
        let [copy, own] = [copy_pipeline(addition, own, &held, &blendable), own].map(|pipeline| {
            // SAFETY: it takes the command buffer, the bind point, which for graphics is 0, and the pipeline.
            unsafe { addition.make(Command::vkCmdBindPipeline, &[0, 0, pipeline]) }
        });
        addition.around(event, copy, Some(own));
    }
    let groups = dynamic.chunk_by(|a, b| EQUATION.contains(&a.0) && EQUATION.contains(&b.0));
    for group in groups {
        let (first, count) = (group[0].0, if group[0].0.is_indexed() { blendable.len() } else { 1 });
        let new = (0..count).flat_map(|index| group.iter().map(move |change| (*change, index)));
        let new: Vec<_> = new.map(|(change, index)| for_attachment(change, &blendable, index)).collect();
        let old = (0..count).flat_map(|index| group.iter().map(move |(setting, _)| (*setting, index)));
        let old: Vec<_> = old.map_while(|(it, index)| Some(bits(fixed.at(it, index).present()?))).collect();
        let before = command(addition, first, &new, group.len());
        let undo = (!old.is_empty()).then(|| command(addition, first, &old, group.len()));
        addition.around(event, before, undo);
    }
    Ok(true)
}

fn bits(value: Value<'_>) -> u32 {
    crate::texel::little_endian(value.bytes()) as u32
}

/// For each colour attachment. One of integers, such as a buffer for picking, is left unblended.
fn blendable(cursor: &Cursor<'_>) -> Vec<bool> {
    let Some((pass, subpass)) = cursor.capture.subpass_at(cursor.event()) else { return Vec::new() };
    let kind =
        |attachment: usize| kind_of_format(cursor.capture.view_info(pass.attachments.get(attachment)?.view)?.format);
    subpass
        .colors
        .iter()
        .map(|it| it.and_then(|it| kind(it.attachment)).is_none_or(|it| it == ScalarKind::Float))
        .collect()
}

fn for_attachment((setting, value): (Setting, u32), blendable: &[bool], index: usize) -> u32 {
    if setting == BlendEnable && blendable.get(index) == Some(&false) { 0 } else { value }
}

/// Why these changes would be invalid.
fn hindrance(cursor: &Cursor<'_>, changes: &[(Setting, u32)]) -> Option<&'static str> {
    let capture = cursor.capture;
    let (_, subpass) = capture.subpass_at(cursor.event())?;
    let is_on =
        |setting| changes.iter().find(|it| it.0 == setting).map_or(cursor.fixed().get(setting).bool(), |it| it.1 != 0);
    let read_only = [
        ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
        ImageLayout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        ImageLayout::DEPTH_READ_ONLY_OPTIMAL,
        ImageLayout::READ_ONLY_OPTIMAL,
    ];
    let is_read_only =
        subpass.depth_stencil.is_some_and(|it| read_only.contains(&ImageLayout::from_raw(it.layout as i32)));
    let features = capture.core_features();
    let blendable = blendable(cursor);
    let can_blend =
        !blendable.contains(&false) || blendable.contains(&true) && features.get(f::independentBlend).bool();
    match changes.first()? {
        (DepthTestEnable | DepthWriteEnable, 1) if is_read_only && is_on(DepthWriteEnable) => {
            Some("its pass has the depth attachment in a read-only layout")
        }
        (BlendEnable, 1) if !can_blend => Some("its pass has an attachment of integers, which cannot be blended"),
        _ => None,
    }
}

/// `values` has `each` of them for each colour attachment, or just one.
fn command(addition: &mut Addition<'_>, setting: Setting, values: &[u32], each: usize) -> CallIndex {
    let arguments = match setting.is_indexed() {
        true => vec![0, 0, (values.len() / each) as u64, values.as_ptr() as u64],
        false => vec![0, values[0].into()],
    };
    // SAFETY: after the command buffer, these commands take one value, or the first attachment, a count and an array.
    unsafe { addition.make(setting.definition().dynamic[0].1, &arguments) }
}

/// Its libraries are copied too, as any of them may hold the state.
fn copy_pipeline(addition: &mut Addition<'_>, pipeline: Id, changes: &[(Setting, u32)], blendable: &[bool]) -> Id {
    let capture = addition.capture;
    let Some(object) = capture.object_of(Handle::Pipeline, pipeline) else { return pipeline };
    let libraries = capture.create_info(object).next(Struct::VkPipelineLibraryCreateInfoKHR).get(f::pLibraries);
    let libraries = libraries.iter().map(|library| library.handle()).take_while(|library| *library < pipeline);
    let libraries: Vec<_> = libraries.map(|library| copy_pipeline(addition, library, changes, blendable)).collect();
    let id = addition.new_id();
    let mut info = addition.remake(object, id);
    for (index, library) in libraries.into_iter().enumerate() {
        info.by_ref().next(Struct::VkPipelineLibraryCreateInfoKHR).get(f::pLibraries).at(index).set(library);
    }
    for &(setting, value) in changes {
        let part = info.by_ref().get(match setting {
            DepthTestEnable | DepthWriteEnable | DepthCompareOp => f::pDepthStencilState,
            _ if setting.is_indexed() => f::pColorBlendState,
            _ => f::pRasterizationState,
        });
        match setting.definition().shape {
            Shape::One(name, _) => part.get(name).set(value.into()),
            Shape::Attachment(name, _) => {
                let mut attachments = part.get(f::pAttachments);
                for index in 0..attachments.read().len() {
                    attachments
                        .by_ref()
                        .at(index)
                        .get(name)
                        .set(for_attachment((setting, value), blendable, index).into());
                }
            }
            _ => {}
        }
    }
    id
}
