//! Which events can change a pixel, as far as that is known without running them.

use super::pixel::{Site, Sites};
use crate::gpu::Shape;
use crate::view::ViewStart;
use ash::vk;
use framelight_model::{Capture, EventKind, Role};
use framelight_protocol::{Read, Subresource};
use framelight_schema::format::{ASPECT_COLOR, ASPECT_STENCIL};
use framelight_schema::{Call, Value, f};
use framelight_shader::spirv::BuiltIn;
use framelight_state::Id;
use framelight_state::image::ImageInfo;
use framelight_state::layouts::UNDEFINED;
use framelight_state::pass::{LOAD_OP_CLEAR, LOAD_OP_DONT_CARE, Pass, Reference, Subpass};
use std::ops::{Range, RangeInclusive};

/// Anything but a draw to an attachment. The pixel is read before the first event and after the last.
pub struct Write {
    events: RangeInclusive<usize>,
    pub sites: Sites,
    /// If not, it is listed only when the pixel changes.
    pub is_certain: bool,
    pub source: Option<Read>,
    /// The event is a dispatch, which can log its stores.
    pub is_dispatch: bool,
}

impl Write {
    fn at(event: usize, sites: Sites, is_certain: bool) -> Self {
        Self { events: event..=event, sites, is_certain, source: None, is_dispatch: false }
    }
}

/// A subpass that has the pixel in an attachment.
pub struct Target {
    /// Those between the events that begin and end it.
    pub events: Range<usize>,
    pub sites: Sites,
    /// Which of the subpass's colour attachments has the pixel, and the format of its view.
    pub color: Option<(u32, vk::Format)>,
    /// If it draws to several layers: the built-in that tells them apart, and the pixel's.
    pub layer: Option<(BuiltIn, u32)>,
    /// Nothing that the subpass draws elsewhere can reach the pixel afterwards.
    pub is_last_influence: bool,
}

impl Target {
    /// The subpass of a draw, if it has the pixel.
    pub fn of_draw(capture: &Capture, site: Site, event: usize) -> Option<Self> {
        let (pass, subpass) = capture.subpass_at(event)?;
        Some(Attachments { capture, pass, subpass }.target(site, event..event + 1)?.0)
    }

    pub fn site(&self) -> &Site {
        self.sites.iter().next().expect("a target has the pixel that it was made for")
    }
}

pub struct Plan {
    /// Sorted by first event.
    writes: Vec<Write>,
    /// Positions in `writes`, sorted by last event.
    by_last_event: Vec<usize>,
    targets: Vec<Target>,
    /// No event from here on touches the pixel.
    pub end: usize,
}

impl Plan {
    pub fn new(capture: &Capture, site: Site, events: Range<usize>) -> Self {
        let mut plan = Self { writes: Vec::new(), by_last_event: Vec::new(), targets: Vec::new(), end: events.start };
        let Some(info) = capture.image_info(site.image) else { return plan };
        let is_storage = info.usage & vk::ImageUsageFlags::STORAGE.as_raw() != 0;
        let mut cursor = capture.cursor();
        for event in events.clone() {
            if capture.events[event].kind == EventKind::State {
                continue;
            }
            let call = capture.event_call(event);
            let source = call.and_then(|call| capture.transfer_source(call, site.image, site.place()));
            let is_certain = match (capture.events[event].kind, call) {
                (EventKind::BeginPass, _) => {
                    plan.add_pass(capture, site, event, events.end);
                    continue;
                }
                _ if source.is_some() => true,
                (EventKind::Clear, Some(call)) if clears_image(call, info, &site) => true,
                (EventKind::Copy, Some(call)) if copies_indirectly(call, site.image) => false,
                (EventKind::Host, Some(call)) if rebinds(call, site.image) => false,
                (EventKind::Barrier, Some(call)) if discards(call, site.image) => false,
                (EventKind::Draw | EventKind::Dispatch | EventKind::HostWrite, _) if is_storage || call.is_none() => {
                    let mut writes =
                        cursor.seek(event).accesses().into_iter().filter(|it| it.writes && it.resource == site.image);
                    if !writes.any(|access| matches!(access.role, Role::Storage | Role::HostWrite))
                        && !cursor.may_store_unseen()
                    {
                        continue;
                    }
                    false
                }
                _ => continue,
            };
            let is_dispatch = capture.events[event].kind == EventKind::Dispatch && capture.generated(event).is_none();
            plan.writes.push(Write { source, is_dispatch, ..Write::at(event, Sites::of(site), is_certain) });
        }
        plan.writes.sort_by_key(|write| *write.events.start());
        plan.by_last_event = (0..plan.writes.len()).collect();
        plan.by_last_event.sort_by_key(|&index| *plan.writes[index].events.end());
        let last_write = plan.writes.iter().map(|write| *write.events.end() + 1).max().unwrap_or(events.start);
        plan.end = plan.targets.last().map_or(last_write, |target| target.events.end.max(last_write));
        if let Some(target) = plan.targets.last_mut() {
            let reads_itself = target.events.clone().any(|event| capture.events[event].kind == EventKind::Barrier);
            target.is_last_influence = !reads_itself && !is_storage && last_write <= target.events.end;
        }
        plan
    }

    /// The first that may write to the pixel, or the one that begins its pass.
    pub fn first_event(&self, capture: &Capture) -> Option<usize> {
        let write = self.writes.first().map(|write| *write.events.start());
        let first = write.into_iter().chain(self.targets.first().map(|target| target.events.start - 1)).min()?;
        Some(capture.events[first].pass.map_or(first, |pass| capture.passes[pass as usize].events.start))
    }

    /// The last that may write to the pixel.
    pub fn last_event(&self) -> Option<usize> {
        let writes = self.writes.iter().map(|write| *write.events.end());
        writes.chain(self.targets.iter().map(|target| target.events.end - 1)).max()
    }

    pub fn writes_from(&self, event: usize) -> impl Iterator<Item = (usize, &Write)> {
        let first = self.writes.partition_point(|write| *write.events.start() < event);
        self.writes.iter().enumerate().skip(first).take_while(move |(_, write)| *write.events.start() == event)
    }

    pub fn writes_until(&self, event: usize) -> impl Iterator<Item = (usize, &Write)> {
        let first = self.by_last_event.partition_point(|&index| *self.writes[index].events.end() < event);
        let writes = self.by_last_event[first..].iter().map(|&index| (index, &self.writes[index]));
        writes.take_while(move |(_, write)| *write.events.end() == event)
    }

    pub fn target_at(&self, event: usize) -> Option<&Target> {
        let target = self.targets.get(self.targets.partition_point(|target| target.events.end <= event))?;
        target.events.contains(&event).then_some(target)
    }

    fn add_pass(&mut self, capture: &Capture, site: Site, begin: usize, limit: usize) {
        let Some(pass) = capture.pass_at(begin).filter(|pass| contains(pass.offset, pass.extent, &site)) else {
            return;
        };
        let edges = (begin..limit).filter(|&event| {
            event == begin || matches!(capture.events[event].kind, EventKind::NextSubpass | EventKind::EndPass)
        });
        let edges: Vec<_> = edges.take(pass.subpasses.len() + 1).collect();
        let mut is_loaded = pass.is_resuming;
        for ((number, subpass), &start) in pass.subpasses.iter().enumerate().zip(&edges) {
            let end = edges.get(number + 1).copied().unwrap_or(limit);
            let attachments = Attachments { capture, pass, subpass };
            let mut resolves = subpass
                .colors
                .iter()
                .zip(&subpass.resolves)
                .chain([(&subpass.depth_stencil, &subpass.depth_stencil_resolve)]);
            let source =
                resolves.find_map(|(from, to)| attachments.site_in(*from, &site, attachments.layer_in(*to, &site)?));
            if let Some(source) = source.filter(|_| !pass.is_suspending) {
                // Any stop inside a pass makes its resolves, so the value before is read outside it.
                self.writes.push(Write {
                    events: begin..=end.min(limit - 1),
                    source: Some(capture.resolve_source(source.image, source.place())),
                    ..Write::at(begin, Sites::of(site), true)
                });
            }
            let Some((target, attachment, layer)) = attachments.target(site, start + 1..end) else {
                continue;
            };
            if !std::mem::replace(&mut is_loaded, true) {
                let (attachment, aspects) = (&pass.attachments[attachment], site.shape.format.aspect_mask());
                let parts =
                    [(aspects & !ASPECT_STENCIL, attachment.main), (aspects & ASPECT_STENCIL, attachment.stencil)];
                let any_is = |op| parts.iter().any(|(aspects, part)| *aspects != 0 && part.load_op == op);
                if any_is(LOAD_OP_CLEAR) || any_is(LOAD_OP_DONT_CARE) {
                    self.writes.push(Write::at(begin, target.sites, any_is(LOAD_OP_CLEAR)));
                }
            }
            for event in target.events.clone().filter(|&event| capture.events[event].kind == EventKind::Clear) {
                if capture.event_call(event).is_some_and(|call| clears_attachment(call, &target, layer)) {
                    self.writes.push(Write::at(event, target.sites, true));
                }
            }
            self.targets.push(target);
        }
    }
}

struct Attachments<'a> {
    capture: &'a Capture,
    pass: &'a Pass,
    subpass: &'a Subpass,
}

impl Attachments<'_> {
    fn start_of(&self, reference: Option<Reference>) -> Option<(ViewStart, &ImageInfo)> {
        let start = ViewStart::of(self.capture, self.pass.attachments[reference?.attachment].view);
        Some((start, self.capture.image_info(start.image)?))
    }

    /// Which of the subpass's layers holds the pixel, if this attachment has it.
    fn layer_in(&self, reference: Option<Reference>, site: &Site) -> Option<u32> {
        let (start, _) =
            self.start_of(reference).filter(|(start, _)| (start.image, start.mip) == (site.image, site.mip))?;
        (site.layer + site.z).checked_sub(start.first).filter(|&layer| match self.subpass.view_mask {
            0 => layer < self.pass.layers,
            mask => mask.checked_shr(layer).is_some_and(|mask| mask & 1 == 1),
        })
    }

    /// The same pixel in another attachment.
    fn site_in(&self, reference: Option<Reference>, site: &Site, layer: u32) -> Option<Site> {
        let (start, info) = self.start_of(reference)?;
        let (image, Subresource { mip, layer, slice: z, .. }) = (start.image, start.layer(layer));
        let aspect = if info.format.has_depth() || info.format.has_stencil() {
            site.aspect.filter(|_| !site.is_color())
        } else {
            site.aspect
        };
        Some(Site {
            image,
            shape: Shape::of(info),
            aspect,
            mip,
            layer,
            z,
            sample: site.sample.min(info.samples - 1),
            ..*site
        })
    }

    /// Also gives the position of the attachment that has the pixel, and the subpass's layer that does.
    fn target(&self, site: Site, events: Range<usize>) -> Option<(Target, usize, u32)> {
        let (pass, subpass) = (self.pass, self.subpass);
        let outputs = (0..).map(Some).zip(&subpass.colors).chain([(None, &subpass.depth_stencil)]);
        let (location, attachment, layer) = outputs
            .into_iter()
            .find_map(|(location, it)| Some((location, (*it)?.attachment, self.layer_in(*it, &site)?)))?;
        let format = self.capture.view_info(pass.attachments[attachment].view)?.format;
        let built_in =
            if subpass.view_mask != 0 { Some(BuiltIn::ViewIndex) } else { (pass.layers > 1).then_some(BuiltIn::Layer) };
        let target = Target {
            events,
            sites: Sites {
                color: location.map(|_| site),
                depth_stencil: self.site_in(subpass.depth_stencil, &site, layer),
            },
            color: location.map(|location| (location, vk::Format::from_raw(format as i32))),
            layer: built_in.map(|built_in| (built_in, layer)),
            is_last_influence: false,
        };
        Some((target, attachment, layer))
    }
}

fn within(start: i64, length: i64, at: u32) -> bool {
    (start..start + length).contains(&at.into())
}

pub fn contains(offset: [i32; 2], extent: [u32; 2], site: &Site) -> bool {
    within(offset[0].into(), extent[0].into(), site.x) && within(offset[1].into(), extent[1].into(), site.y)
}

/// Whether a `VkRect2D` holds the pixel.
fn rect_contains(rect: Value, site: &Site) -> bool {
    let offset = [f::x, f::y].map(|axis| rect.get(f::offset).get(axis).i32());
    contains(offset, [f::width, f::height].map(|axis| rect.get(f::extent).get(axis).u32()), site)
}

/// For a `vkCmdClearAttachments`.
fn clears_attachment(call: Call, target: &Target, layer: u32) -> bool {
    let is_ours = |cleared: Value| match (cleared.get(f::aspectMask).has(ASPECT_COLOR.into()), target.color) {
        (true, Some((location, _))) => cleared.get(f::colorAttachment).u32() == location,
        (is_color, color) => !is_color && color.is_none(),
    };
    let is_multiview = matches!(target.layer, Some((BuiltIn::ViewIndex, _)));
    let has_pixel = |rect: Value| {
        let has_layer = within(rect.get(f::baseArrayLayer).u32().into(), rect.get(f::layerCount).u32().into(), layer);
        (has_layer || is_multiview) && rect_contains(rect.get(f::rect), target.site())
    };
    call.get(f::pAttachments).iter().any(is_ours) && call.get(f::pRects).iter().any(has_pixel)
}

/// Where in the image it copies to is not known without running it.
fn copies_indirectly(call: Call, image: Id) -> bool {
    call.get(f::pCopyMemoryToImageIndirectInfo).get(f::dstImage).handle() == image
}

fn rebinds(call: Call, image: Id) -> bool {
    call.get(f::pBindInfo).iter().flat_map(framelight_state::sparse::binds).any(|bind| bind.resource.handle() == image)
}

/// A move out of the undefined layout may leave anything in the image.
fn discards(barrier: Call, image: Id) -> bool {
    let mut barriers = framelight_state::effects::image_barriers(barrier);
    barriers.any(|it| it.get(f::image).handle() == image && it.get(f::oldLayout).u32() == UNDEFINED)
}

/// For a clear outside a pass.
fn clears_image(call: Call, info: &ImageInfo, site: &Site) -> bool {
    let mut ranges = call.get(f::pRanges).iter().map(|range| info.subresources(range));
    call.get(f::image).handle() == site.image
        && ranges.any(|range| range.mips.contains(&site.mip) && range.layers.contains(&site.layer))
}
