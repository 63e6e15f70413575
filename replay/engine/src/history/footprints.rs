//! Runs draws once more, with a fragment shader that tallies how small it samples each texture.

use super::pixel::{Site, Sites};
use super::plan::Target;
use super::variants::{Purpose, Variants};
use crate::error::Result;
use crate::gpu::{Placement, Shape};
use crate::mirror;
use crate::replay::Replay;
use ash::vk;
use framelight_model::bound::Setting;
use framelight_model::{Capture, FrameEvents};
use framelight_protocol::Job;
use framelight_shader::patch::Footprints;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// By event. A draw whose shaders cannot be patched has `None`.
pub fn measure(
    replay: &mut Replay,
    variants: &mut Variants,
    frame: &FrameEvents,
    draws: &BTreeSet<usize>,
    job: &dyn Job,
) -> Result<FxHashMap<usize, Option<Footprints>>> {
    let mut measured = FxHashMap::default();
    let Some(&last) = draws.last() else { return Ok(measured) };
    let (capture, gpu, size) = (replay.capture.clone(), replay.gpu.clone(), Footprints::BUFFER_SIZE as u64);
    replay.seek_to_run(frame.events.start, job)?;
    replay.rest(job)?;
    let tally = gpu.buffer(size, vk::BufferUsageFlags::STORAGE_BUFFER, Placement::Device)?;
    let whole = [vk::DescriptorBufferInfo::default().buffer(tally.handle()).range(size)];
    variants.log_set(&gpu)?.write(vk::WriteDescriptorSet::default().buffer_info(&whole));
    let mut cursor = capture.cursor();
    replay.run_to(last + 1, job, |replay, event| {
        if !draws.contains(&event) {
            return replay.play(event);
        }
        measured.insert(event, None);
        let scissors: Vec<_> =
            cursor.seek(event).fixed().list(Setting::Scissors).into_iter().map(mirror::one).collect();
        let is_plain =
            capture.generated(event).is_none() && !replay.depends_on_active_queries() && !scissors.is_empty();
        if let Some(target) = target_of(&capture, event).filter(|_| is_plain)
            && let Ok(variant) = variants.get(replay, &cursor, &target, Purpose::Footprints)?
        {
            replay.drain()?;
            gpu.zero_buffer(tally.handle(), 0..size)?;
            gpu.barrier();
            replay.ready_to_draw()?;
            variant.bind_within(replay, target.site(), &scissors)?;
            variant.bind_log(variants.log_set(&gpu)?);
            replay.draw_as_bound(event)?;
            replay.drain()?;
            let copy = gpu.readback(size)?;
            gpu.copy_buffer(tally.handle(), copy.handle(), &[vk::BufferCopy::default().size(size)]);
            measured.insert(event, Some(Footprints::read(copy.read()?)));
            job.check_cancelled()?;
        }
        replay.play(event)
    })?;
    Ok(measured)
}

/// The draw's subpass, by the first pixel of its first attachment.
fn target_of(capture: &Capture, event: usize) -> Option<Target> {
    let (pass, subpass) = capture.subpass_at(event)?;
    let view = capture.view_info(pass.attachments[subpass.outputs().next()?.attachment].view)?;
    let shape = Shape::of(&view.image_info);
    let site = Site { image: view.image, shape, mip: 0, layer: 0, x: 0, y: 0, z: 0, sample: 0 };
    Some(Target {
        events: event..event + 1,
        sites: Sites::of(site),
        color: None,
        color_count: subpass.colors.len(),
        render_pass: pass.render_pass,
        subpass: capture.events[event].subpass,
        layer: None,
        is_last_influence: false,
    })
}
