//! Large textures that are sampled small, with no smaller level to read instead.

use super::footprints;
use super::{Draw, Finding, Subject, count};
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::Variants;
use framelight_model::{BoundBinding, Capture, Cursor, FrameEvents};
use framelight_protocol::{HintKind, Job};
use framelight_schema::format::ASPECT_COLOR;
use framelight_schema::{Handle, Value, f};
use framelight_shader::Stage;
use framelight_shader::patch::{Footprints, MINIFIED};
use framelight_state::Id;
use framelight_state::descriptors::{Descriptor, kind};
use framelight_state::image::IMAGE_TYPE_2D;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

const LARGE_TEXELS: u64 = 1 << 20;
const LEAST_FRAGMENTS: f64 = 256.0;
/// Measuring draws again is slow, so only the largest of each texture are.
const MEASURED_PER_TEXTURE: usize = 8;
const MOST_MEASURED: usize = 128;
/// The share of a texture's reads that must be minified.
const LEAST_SHARE: f64 = 0.25;

/// A large texture of which a draw can reach only one level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Texture {
    image: Id,
    size: [u32; 2],
    /// Of its view.
    levels: u32,
    cause: Cause,
    is_one_of_several: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Image,
    View,
    Sampler,
}

pub(super) fn find(
    replay: &mut Replay,
    variants: &mut Variants,
    frame: &FrameEvents,
    draws: &[Draw],
    job: &dyn Job,
) -> Result<Vec<Finding>> {
    let capture = replay.capture.clone();
    let suspects = suspects(&capture, frame, draws);
    let mut by_rank: Vec<_> = suspects.values().flat_map(|draws| largest(draws).enumerate()).collect();
    by_rank.sort_by(|(rank, a), (other, b)| rank.cmp(other).then(b.fragments.total_cmp(&a.fragments)));
    let mut chosen = BTreeSet::new();
    for (_, draw) in by_rank {
        chosen.extend((chosen.len() < MOST_MEASURED).then_some(draw.event));
    }
    let measured = footprints::measure(replay, variants, frame, &chosen, job)?;
    Ok(suspects.iter().filter_map(|(texture, draws)| judge(&capture, texture, draws, &measured)).collect())
}

fn largest<'a>(draws: &[&'a Draw]) -> impl Iterator<Item = &'a Draw> + use<'a> {
    let mut draws = draws.to_vec();
    draws.sort_by(|a, b| b.fragments.total_cmp(&a.fragments));
    draws.into_iter().take(MEASURED_PER_TEXTURE)
}

fn suspects<'a>(capture: &Capture, frame: &FrameEvents, draws: &'a [Draw]) -> BTreeMap<Texture, Vec<&'a Draw>> {
    // What the frame itself draws is expected to have one level.
    let passes = capture.passes.iter().filter(|pass| frame.events.contains(&pass.events.start));
    let attachments = passes.filter_map(|pass| capture.pass_at(pass.events.start)).flat_map(|pass| &pass.attachments);
    let mut drawn: FxHashSet<_> = attachments.filter_map(|it| Some(capture.view_info(it.view)?.image)).collect();
    let (mut suspects, mut cursor) = (BTreeMap::<_, Vec<_>>::new(), capture.cursor());
    for event in frame.events.clone().filter(|&it| capture.events[it].kind == framelight_model::EventKind::Dispatch) {
        drawn.extend(cursor.seek(event).accesses().iter().filter(|it| it.writes).map(|it| it.resource));
    }
    for draw in draws.iter().filter(|draw| draw.fragments >= LEAST_FRAGMENTS) {
        for texture in textures(capture, cursor.seek(draw.event)).into_iter().filter(|it| !drawn.contains(&it.image)) {
            suspects.entry(texture).or_default().push(draw);
        }
    }
    suspects
}

fn textures(capture: &Capture, cursor: &Cursor) -> Vec<Texture> {
    let mut bindings = cursor.bindings();
    bindings.retain(|binding| binding.stages.contains(&Stage::Fragment));
    let is_apart = |binding: &&BoundBinding| binding.contents.is_some_and(|it| it.kind == kind::SAMPLER);
    let mut apart = bindings.iter().filter(is_apart).flat_map(|binding| {
        binding.descriptors().map(move |(element, descriptor)| sampler_of(capture, binding, element, &descriptor))
    });
    let apart_reach_one = apart.next().is_some_and(reaches_one_level) && apart.all(reaches_one_level);
    let mut textures = Vec::new();
    for binding in &bindings {
        let is_one_of_several = binding.descriptors().nth(1).is_some();
        for (element, descriptor) in binding.descriptors() {
            let is_sampled = matches!(descriptor.kind, kind::COMBINED_IMAGE_SAMPLER | kind::SAMPLED_IMAGE);
            let Some(view) = capture.view_info(descriptor.resource).filter(|_| is_sampled) else { continue };
            let (info, mips) = (&view.image_info, &view.subresources.mips);
            let [width, height, _] = info.mip_extent(mips.start);
            let is_plain = info.image_type == IMAGE_TYPE_2D && info.samples == 1 && info.format.planes.is_empty();
            let is_large = u64::from(width) * u64::from(height) >= LARGE_TEXELS;
            if !is_plain || !is_large || info.format.aspect_mask() != ASPECT_COLOR {
                continue;
            }
            let sampler = sampler_of(capture, binding, element, &descriptor);
            let cause = match () {
                _ if sampler.get(f::unnormalizedCoordinates).bool() => continue,
                _ if info.mips == 1 => Cause::Image,
                _ if mips.len() == 1 => Cause::View,
                _ if sampler.present().map_or(apart_reach_one, reaches_one_level) => Cause::Sampler,
                _ => continue,
            };
            let (size, levels) = ([width, height], mips.len() as u32);
            textures.push(Texture { image: view.image, size, levels, cause, is_one_of_several });
        }
    }
    // A shader's reads tell textures apart only by their shape.
    textures.sort_by_key(|it| (it.size, it.levels, it.is_one_of_several, it.image));
    textures.dedup_by(|later, first| {
        (later.size, later.levels) == (first.size, first.levels) && (later.is_one_of_several || later == first)
    });
    textures
}

/// The `VkSamplerCreateInfo` of a descriptor, or of its layout's immutable sampler.
fn sampler_of<'a>(capture: &'a Capture, binding: &BoundBinding, element: usize, descriptor: &Descriptor) -> Value<'a> {
    let immutable = || {
        let layout = capture.create_info_of(Handle::PipelineLayout, binding.set?.pipeline_layout);
        let set = layout.get(f::pSetLayouts).at(binding.variable.set as usize).handle();
        let mut all = capture.create_info_of(Handle::DescriptorSetLayout, set).get(f::pBindings).iter();
        let declared = all.find(|it| it.get(f::binding).u32() == binding.variable.binding)?;
        Some(declared.get(f::pImmutableSamplers).at(element).handle())
    };
    let id = Some(descriptor.sampler).filter(|id| *id != 0).or_else(immutable);
    capture.create_info_of(Handle::Sampler, id.unwrap_or(0))
}

fn reaches_one_level(sampler: Value) -> bool {
    sampler.get(f::maxLod).present().is_some_and(|most| most.f32() < 0.5)
}

fn judge(
    capture: &Capture,
    texture: &Texture,
    draws: &[&Draw],
    measured: &FxHashMap<usize, Option<Footprints>>,
) -> Option<Finding> {
    let [width, height] = texture.size.map(f64::from);
    let texels_per_pixel = |draw: &Draw| match measured.get(&draw.event)? {
        Some(footprints) => {
            let reads = footprints.of(texture.size, texture.levels);
            Some((reads.texels_per_pixel, true)).filter(|_| reads.minified_share >= LEAST_SHARE)
        }
        // This takes the draw to show all of the texture.
        None => Some((width * height / draw.fragments.min(draw.area), false))
            .filter(|(ratio, _)| !texture.is_one_of_several && *ratio >= f64::from(MINIFIED)),
    };
    let (guilty, ratios): (Vec<&Draw>, Vec<_>) =
        draws.iter().filter_map(|draw| Some((*draw, texels_per_pixel(draw)?))).unzip();
    let fragments: f64 = guilty.iter().map(|draw| draw.fragments).sum();
    let is_measured = ratios.first()?.1;
    let logarithm: f64 = guilty.iter().zip(&ratios).map(|(draw, (ratio, _))| draw.fragments * ratio.log2()).sum();
    let ratio = (logarithm / fragments).exp2();

    let image = capture.link(Handle::Image, texture.image);
    let (fault, remedy) = match texture.cause {
        Cause::Image => ("has no mipmaps", "Give it mipmaps, or use a smaller texture"),
        Cause::View => ("has mipmaps, but its view holds only one level", "Raise the view's levelCount"),
        Cause::Sampler => ("has mipmaps, but its sampler reaches only the first", "Raise the sampler's maxLod"),
    };
    let is_partial = draws.iter().any(|draw| !measured.contains_key(&draw.event));
    let text = format!(
        "The {width}×{height} texture {image}{} {fault}, and is sampled at {} {ratio:.0} texels per pixel by {}{}. \
         That thrashes the texture cache, and shimmers. {remedy}.",
        if texture.is_one_of_several { ", or one like it in the same array," } else { "" },
        if is_measured { "about" } else { "an estimated" },
        if is_partial { "at least " } else { "" },
        count(guilty.len(), "draw"),
    );
    let evidence = [
        ("width", width),
        ("height", height),
        (if is_measured { "texels_per_pixel" } else { "estimated_texels_per_pixel" }, ratio),
        ("draws", guilty.len() as f64),
        ("fragments", fragments),
    ];
    let hint = Subject::of(&guilty, Some(image)).hint(capture, HintKind::Mipmaps, text, &evidence);
    Some(Finding { hint, weight: fragments })
}
