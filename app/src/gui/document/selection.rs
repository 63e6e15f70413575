//! The one selection that all panels share, and the ways to move it.

use super::Document;
use crate::gui::dock::Pane;
use framelight_protocol::{
    At, BookmarkPlace, EventKind, GroupKind, Id, ImageRef, Info, Invocation, Link, ShaderId, Start,
};

const LONGEST_TRAIL: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub frame: u64,
    /// `None` is the frame's end.
    pub event: Option<u32>,
    pub image: Option<ImageRef>,
    pub pick: Option<Pick>,
    pub shader: Option<ShaderId>,
    pub resource: Option<Id>,
    /// The panel that was last brought forward, so that going back shows it again.
    pub(super) pane: Pane,
    pub(super) awaiting: Option<Awaiting>,
}

/// A picked pixel.
#[derive(Clone, Debug, PartialEq)]
pub struct Pick {
    pub image: ImageRef,
    pub pixel: [u32; 2],
    /// The event that was selected, and so the colour that the user saw.
    pub seen_at: Option<u32>,
    /// The one that was chosen in its history, with its event.
    pub invocation: Option<(u32, Invocation)>,
}

/// An answer that decides the rest of the selection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Awaiting {
    /// The event's targets and shaders.
    Targets,
    /// Its shaders alone, as the image was chosen with the event.
    Shaders,
    /// The image behind a link.
    LinkedImage,
    /// What the event and the image of the frame that was left are in this one.
    Counterpart { at: At, image: Option<Id> },
}

pub enum Navigation {
    Frame(u64),
    Event(u32),
    /// As `Event`, but a run of these is one step back.
    StepTo(u32),
    EventOf {
        frame: u64,
        event: u32,
    },
    /// An event of the history, keeping its image in view.
    HistoryEntry(u32),
    /// One of the selected entry's.
    Invocation(Invocation),
    Image(ImageRef),
    /// A window's image, at its present.
    Presented {
        event: u32,
        image: ImageRef,
    },
    Pin(bool),
    Pixel([u32; 2]),
    /// The picked pixel, as an event of another frame left it.
    EarlierWrite(framelight_protocol::EventRef),
    /// A pixel of an image that this event read.
    InputPixel {
        event: u32,
        image: ImageRef,
        pixel: [u32; 2],
    },
    Shader(ShaderId),
    ShaderOf {
        event: u32,
        shader: ShaderId,
    },
    Decompiled(bool),
    Debug(At, Start),
    /// With the offset at which the selected event binds it, if that is known.
    Buffer(Id, Option<u64>),
    /// An image, a view or a buffer leads to its viewer, and any other handle to its details.
    Link(Link),
    Resource(Id),
    /// Sets or removes the draw that others are compared with.
    Mark(Option<super::Mark>),
    Bookmark(BookmarkPlace),
    Back,
    Forward,
}

/// Where the selection has been.
#[derive(Default)]
pub struct Trail {
    pub back: Vec<Selection>,
    pub forward: Vec<Selection>,
    is_stepping: bool,
}

impl Selection {
    pub(super) fn end_of(frame: u64, info: &Info) -> Self {
        let contents = info.contents.iter().find(|contents| contents.number == frame);
        Self {
            frame,
            event: None,
            image: contents.and_then(|contents| contents.cover.clone()),
            pick: None,
            shader: None,
            resource: None,
            pane: if info.crash.is_some() { Pane::Crash } else { Pane::Image },
            awaiting: None,
        }
    }

    pub fn at(&self) -> At {
        At { frame: Some(self.frame), event: self.event }
    }

    pub(super) fn select(&mut self, event: u32, awaiting: Awaiting) {
        self.event = Some(event);
        self.awaiting = Some(awaiting);
    }

    fn pick(&mut self, pixel: [u32; 2]) {
        self.pick = self.image.clone().filter(|image| holds(image, pixel)).map(|image| Pick {
            image,
            pixel,
            seen_at: self.event,
            invocation: None,
        });
    }
}

/// The size of the mip level that `image` refers to.
pub fn extent(image: &ImageRef) -> [u32; 2] {
    let shrink = |side: u32| side.checked_shr(image.subresource.mip).unwrap_or(0).max(1);
    [image.description.width, image.description.height].map(shrink)
}

fn holds(image: &ImageRef, [x, y]: [u32; 2]) -> bool {
    let [width, height] = extent(image);
    x < width && y < height
}

impl Document {
    /// Moves the selection, and names the panel that should come forward.
    pub fn navigate(&mut self, navigation: Navigation) -> Option<Pane> {
        let before = self.selection.clone();
        let is_step = matches!(navigation, Navigation::StepTo(_));
        let pane = match navigation {
            Navigation::Back | Navigation::Forward => {
                let Trail { back, forward, is_stepping } = &mut self.trail;
                let (from, to) = if matches!(navigation, Navigation::Back) { (back, forward) } else { (forward, back) };
                self.selection = from.pop()?;
                to.push(before);
                *is_stepping = false;
                return Some(self.selection.pane);
            }
            navigation => self.move_selection(navigation),
        };
        self.selection.pane = pane.filter(|pane| !matches!(pane, Pane::History | Pane::Compare)).unwrap_or(before.pane);
        if self.selection != before {
            if !(is_step && self.trail.is_stepping) {
                self.trail.back.drain(..self.trail.back.len().saturating_sub(LONGEST_TRAIL));
                self.trail.back.push(before);
            }
            self.trail.forward.clear();
            self.trail.is_stepping = is_step;
        }
        pane
    }

    fn move_selection(&mut self, navigation: Navigation) -> Option<Pane> {
        let selection = &mut self.selection;
        match navigation {
            Navigation::Frame(frame) => {
                self.comparison.follow(frame);
                self.change_frame(frame);
            }
            Navigation::Event(event) | Navigation::StepTo(event) => selection.select(event, Awaiting::Targets),
            Navigation::EventOf { frame, event } => {
                self.change_frame(frame);
                self.selection.select(event, Awaiting::Targets);
            }
            Navigation::HistoryEntry(event) => {
                selection.select(event, Awaiting::Shaders);
                if !self.is_pinned {
                    selection.image = Some(selection.pick.as_ref()?.image.clone());
                }
            }
            Navigation::Invocation(invocation) => {
                selection.pick.as_mut()?.invocation = Some((selection.event?, invocation))
            }
            Navigation::Image(image) => {
                selection.image = Some(image);
                selection.awaiting = None;
                return Some(Pane::Image);
            }
            Navigation::Presented { event, image } => {
                selection.select(event, Awaiting::Shaders);
                selection.image = Some(image);
                return Some(Pane::Image);
            }
            Navigation::Pin(is_pinned) => {
                self.is_pinned = is_pinned;
                selection.awaiting = selection.event.map(|_| Awaiting::Targets);
            }
            Navigation::Pixel(pixel) => {
                selection.pick(pixel);
                return Some(Pane::History);
            }
            Navigation::InputPixel { event, image, pixel } => {
                selection.select(event, Awaiting::Shaders);
                selection.image = Some(image);
                selection.pick(pixel);
                // The event may also write what it read.
                selection.pick.iter_mut().for_each(|pick| pick.seen_at = Some(event.saturating_sub(1)));
                return Some(Pane::Image);
            }
            Navigation::EarlierWrite(at) => {
                let Pick { image, pixel, .. } = selection.pick.clone()?;
                self.change_frame(at.frame);
                self.selection.select(at.event, Awaiting::Shaders);
                self.selection.image = Some(image);
                self.selection.pick(pixel);
            }
            Navigation::Shader(shader) => {
                selection.shader = Some(shader);
                return Some(Pane::Shaders);
            }
            Navigation::ShaderOf { event, shader } => {
                selection.select(event, Awaiting::Shaders);
                selection.shader = Some(shader);
                return Some(Pane::Shaders);
            }
            Navigation::Decompiled(is_decompiled) => self.is_decompiled = is_decompiled,
            Navigation::Debug(at, start) => {
                if let Some(event) = at.event.filter(|_| at.frame == Some(selection.frame) && at != selection.at()) {
                    selection.select(event, Awaiting::Targets);
                }
                self.debugging.position.set(0);
                self.debugging.wanted = Some((at, start));
                return Some(Pane::Debugger);
            }
            Navigation::Link(link) if self.info.crash.is_none() && (link.is_image() || link.kind == "ImageView") => {
                selection.resource = Some(link.id);
                selection.awaiting = Some(Awaiting::LinkedImage);
                return Some(Pane::Image);
            }
            Navigation::Link(link) if link.is_buffer() => {
                return self.move_selection(Navigation::Buffer(link.id, None));
            }
            Navigation::Buffer(id, offset) => {
                self.buffers.opened.set(Some((id, offset)));
                return Some(Pane::Buffer);
            }
            Navigation::Link(Link { id, .. }) | Navigation::Resource(id) => {
                selection.resource = Some(id);
                return Some(Pane::Resources);
            }
            Navigation::Mark(mark) => {
                self.draws.mark = mark;
                return self.draws.mark.as_ref().map(|_| Pane::Compare);
            }
            Navigation::Bookmark(place) => return self.go_to_bookmark(place),
            Navigation::Back | Navigation::Forward => {}
        }
        None
    }

    fn go_to_bookmark(&mut self, BookmarkPlace { at, pixel }: BookmarkPlace) -> Option<Pane> {
        // It comes from the file, which may have anything.
        if at.event >= self.event_count(at.frame) {
            return None;
        }
        self.comparison.follow(at.frame);
        self.change_frame(at.frame);
        self.selection.pick = None;
        self.selection.select(at.event, Awaiting::Targets);
        let pixel = pixel?;
        self.selection.image = Some(self.marked_image(pixel)?);
        self.selection.select(at.event, Awaiting::Shaders);
        self.selection.pick([pixel.x, pixel.y]);
        Some(Pane::Image)
    }

    /// Goes to another frame, holding on to the event, the image and the picked pixel.
    fn change_frame(&mut self, frame: u64) {
        if frame == self.selection.frame {
            return;
        }
        let old = std::mem::replace(&mut self.selection, Selection::end_of(frame, &self.info));
        let contents = |number| self.info.contents.iter().find(|contents| contents.number == number);
        let presented = |number| contents(number).into_iter().flat_map(|contents| &contents.presented);
        let shown = old.image.as_ref().map(|shown| shown.image.id);
        let window = presented(old.frame).find(|it| Some(it.image.image.id) == shown).map(|it| it.window);
        let cover = contents(old.frame).and_then(|contents| contents.cover.as_ref());
        // Each frame shows another of a window's images, and may write another last.
        let held = match window {
            Some(window) => presented(frame).find(|it| it.window == window).map(|it| it.image.clone()),
            None => old.image.clone().filter(|shown| self.is_pinned || Some(shown) != cover),
        };
        let image = shown.filter(|_| window.is_none() && held.is_some() && !self.is_pinned);
        self.selection.awaiting = match old.awaiting {
            Some(unanswered @ Awaiting::Counterpart { .. }) => Some(unanswered),
            _ => (old.event.is_some() || image.is_some()).then_some(Awaiting::Counterpart { at: old.at(), image }),
        };
        self.selection.image = held.or(self.selection.image.take());
        self.selection.resource = old.resource;
        self.selection.shader = old.shader;
        if let Some(pick) = old.pick {
            self.selection.pick(pick.pixel);
        }
    }

    fn settle_counterpart(&mut self) {
        if self.counterpart.is_pending() {
            return;
        }
        let selection = &mut self.selection;
        selection.awaiting = None;
        let Some(found) = self.counterpart.current() else { return };
        selection.event = found.event;
        if let (Some(shown), Some(twin)) = (&mut selection.image, &found.twin) {
            (shown.image, shown.description) = (twin.image.clone(), twin.description.clone());
        }
        if let Some(pick) = selection.pick.take() {
            selection.pick(pick.pixel);
        }
    }

    /// Whether the image will stay as it is when the selection settles. A draw has the targets of the one that was
    /// inspected before it in its pass, so a step need not wait for its own inspection.
    pub(super) fn is_image_known(&self) -> bool {
        let shares_targets = || {
            let (last, events) = (self.inspection.latest()?, self.events.current()?);
            let (event, shown) = (self.selection.event?, self.selection.image.as_ref()?);
            let group_of = |group: Option<u32>| events.groups.get(group? as usize);
            let draw = events.events.get(event as usize).filter(|event| event.kind == EventKind::Draw)?;
            let around = std::iter::successors(group_of(draw.group), |group| group_of(group.parent));
            let pass = around.take(events.groups.len()).find(|group| group.kind != GroupKind::Label)?;
            let is_in_pass =
                pass.kind != GroupKind::Submit && last.at.frame == events.frame && pass.events.contains(&last.at.event);
            Some(is_in_pass && last.outputs.iter().any(|output| output.image.id == shown.image.id))
        };
        match self.selection.awaiting {
            None | Some(Awaiting::Shaders) => true,
            Some(Awaiting::Targets) => self.is_pinned || shares_targets() == Some(true),
            Some(Awaiting::LinkedImage | Awaiting::Counterpart { .. }) => false,
        }
    }

    /// Completes the selection once the answer that it awaits has come.
    pub(super) fn settle(&mut self) {
        let Some(awaiting) = self.selection.awaiting else { return };
        if let Awaiting::Counterpart { .. } = awaiting {
            return self.settle_counterpart();
        }
        if awaiting == Awaiting::LinkedImage {
            if !self.details.is_pending() {
                let view = self.details.current().and_then(|details| details.view.clone());
                self.selection.image = view.or(self.selection.image.take());
                self.selection.awaiting = None;
            }
            return;
        }
        if self.inspection.is_pending() {
            return;
        }
        self.selection.awaiting = None;
        let Some(inspection) = self.inspection.current().cloned() else { return };

        if awaiting == Awaiting::Targets && !self.is_pinned {
            let shown = self.selection.image.as_ref();
            let is_shown = |output: &&ImageRef| shown.is_some_and(|shown| shown.image.id == output.image.id);
            if let Some(target) = inspection.outputs.iter().find(is_shown).or(inspection.outputs.first()) {
                let mut target = target.clone();
                if let Some(shown) = shown.filter(|shown| shown.image.id == target.image.id) {
                    target.subresource.aspect = shown.subresource.aspect;
                    target.subresource.sample = shown.subresource.sample;
                }
                self.selection.image = Some(target);
            }
        }
        let stage = |id: ShaderId| self.shader(id).map(|shader| shader.stage.as_str());
        let wanted = self.selection.shader.and_then(stage).unwrap_or("fragment");
        let same_stage = inspection.shaders.iter().find(|&&id| stage(id) == Some(wanted));
        if let Some(&shader) = same_stage.or(inspection.shaders.last()) {
            self.selection.shader = Some(shader);
        }
    }
}
