//! From what a user names to events and objects, and back.

use crate::{Capture, EventKind, FrameEvents, Present};
use framelight_protocol::{At, Error, EventRef, Link};
use framelight_schema::{Handle, f};
use framelight_state::saved::{Detail, Id, Object};

/// How many names a "not found" message offers.
const MAX_SUGGESTIONS: usize = 12;

impl Capture {
    /// A frame by the program's number. `None` is the one that triggered.
    pub fn frame(&self, number: Option<u64>) -> Result<&FrameEvents, Error> {
        let frame = number.unwrap_or(self.summary.trigger.frame);
        let (first, last) = (self.frames[0].number, self.frames[self.frames.len() - 1].number);
        self.frames.iter().find(|other| other.number == frame).ok_or(Error::NoSuchFrame { frame, first, last })
    }

    /// The index of the event that `at` comes just after. A GL call stands for the Vulkan event that does its work.
    pub fn resolve(&self, at: At) -> Result<usize, Error> {
        self.index_of(at).map(|event| self.work_for(event))
    }

    /// The index of the very event that `at` names.
    pub(crate) fn index_of(&self, at: At) -> Result<usize, Error> {
        let frame = self.frame(at.frame)?;
        let count = frame.events.len() as u32;
        match at.event.unwrap_or(count.saturating_sub(1)) {
            event if event < count => Ok(frame.events.start + event as usize),
            event => Err(Error::NoSuchEvent { frame: frame.number, event, count }),
        }
    }

    /// The frame that holds the event with this index.
    pub fn frame_of(&self, event: usize) -> &FrameEvents {
        &self.frames[self.frames.partition_point(|frame| frame.events.end <= event).min(self.frames.len() - 1)]
    }

    pub fn event_ref(&self, event: usize) -> EventRef {
        let frame = self.frame_of(event);
        EventRef { frame: frame.number, event: (event - frame.events.start) as u32 }
    }

    /// The labels that are open at an event, outermost first.
    pub fn labels(&self, event: usize) -> &[String] {
        self.events.get(event).map_or(&[], |event| &self.labels.paths[event.labels as usize])
    }

    /// What one event presented.
    pub fn presents_of(&self, event: usize) -> impl Iterator<Item = Present> {
        let info = self.event_call(event).into_iter().map(|call| call.get(f::pPresentInfo));
        let shown = info.flat_map(|info| info.get(f::pSwapchains).iter().zip(info.get(f::pImageIndices).iter()));
        shown.filter_map(move |(swapchain, index)| {
            let Detail::Swapchain { window } = self.object(swapchain.handle())?.detail else { return None };
            let image = self.objects_of(Handle::Image).find(|image| {
                matches!(image.detail, Detail::SwapchainImage { swapchain: owner } if owner == swapchain.handle())
                    && image.index == index.u32()
            })?;
            Some(Present { event, window, image: image.id })
        })
    }

    /// Each window's last present in a frame, by ascending window.
    pub fn presents(&self, frame: &FrameEvents) -> Vec<Present> {
        let events = frame.events.clone().rev().filter(|event| self.events[*event].kind == EventKind::Present);
        let mut presents: Vec<_> = events.flat_map(|event| self.presents_of(event)).collect();
        presents.sort_by_key(|present| present.window);
        presents.dedup_by_key(|present| present.window);
        presents
    }

    /// An image by debug name, id, `presented` or `presented:K`.
    pub fn find_image(&self, name: &str, frame: Option<u64>) -> Result<Id, Error> {
        let frame = self.frame(frame)?;
        let window = match name.strip_prefix("presented:").map(str::parse::<u32>) {
            Some(Ok(window)) => Some(window),
            _ if name == "presented" => None,
            _ => return self.find(Handle::Image, name),
        };
        let presents = self.presents(frame);
        let found = presents.iter().find(|present| window.is_none_or(|window| window == present.window));
        found.map(|present| present.image).ok_or_else(|| {
            let windows: Vec<_> = presents.iter().map(|present| format!("presented:{}", present.window)).collect();
            let hint = if windows.is_empty() {
                format!("frame {} presented nothing, and {}", frame.number, self.suggestions(Handle::Image, name))
            } else {
                format!("frame {} has {}", frame.number, windows.join(", "))
            };
            Error::NotFound { kind: "image".into(), name: name.into(), hint }
        })
    }

    /// A buffer by debug name or id.
    pub fn find_buffer(&self, name: &str) -> Result<Id, Error> {
        self.find(Handle::Buffer, name)
    }

    /// An object of any kind by debug name or id, or what a window showed.
    pub fn find_object(&self, name: &str, frame: Option<u64>) -> Result<Link, Error> {
        self.frame(frame)?;
        let link = |object: &Object| self.link(object.kind, object.id);
        if let Some(object) = name.parse().ok().and_then(|id| self.object(id)) {
            return Ok(link(object));
        }
        let named = self.manifest.objects.iter().filter(|object| object.name.as_deref() == Some(name));
        let (mut candidates, kind): (Vec<_>, _) = (named.map(link).collect(), "object".to_owned());
        match candidates.len() {
            1 => Ok(candidates.remove(0)),
            0 if name.split(':').next() == Some("presented") => {
                Ok(self.link(Handle::Image, self.find_image(name, frame)?))
            }
            0 => Err(Error::NotFound { kind, name: name.into(), hint: suggest(self.manifest.objects.iter(), name) }),
            _ => Err(Error::Ambiguous { kind, name: name.into(), candidates }),
        }
    }

    fn find(&self, kind: Handle, name: &str) -> Result<Id, Error> {
        // An id goes first, or an object named with a number could hide another for good.
        let numbered = name.parse().ok().and_then(|id| self.object(id));
        if let Some(object) = numbered.filter(|object| object.kind == kind) {
            return Ok(object.id);
        }
        let named = self.objects_of(kind).filter(|object| object.name.as_deref() == Some(name));
        let candidates: Vec<_> = named.map(|object| self.link(kind, object.id)).collect();
        let (noun, name) = (kind.as_str().to_lowercase(), name.to_owned());
        match candidates.len() {
            1 => Ok(candidates[0].id),
            0 => {
                let other = numbered.map(|object| format!("that id is {}, and ", self.link(object.kind, object.id)));
                let hint = other.unwrap_or_default() + &self.suggestions(kind, &name);
                Err(Error::NotFound { kind: noun, name, hint })
            }
            _ => Err(Error::Ambiguous { kind: noun, name, candidates }),
        }
    }

    fn suggestions(&self, kind: Handle, wanted: &str) -> String {
        suggest(self.objects_of(kind), wanted)
    }
}

fn suggest<'a>(objects: impl Iterator<Item = &'a Object>, wanted: &str) -> String {
    let mut names: Vec<_> = objects.filter_map(|object| object.name.as_deref()).collect();
    names.sort_by_cached_key(|name| (!name.to_lowercase().contains(&wanted.to_lowercase()), *name));
    names.dedup();
    let more = if names.len() > MAX_SUGGESTIONS { " and more" } else { "" };
    names.truncate(MAX_SUGGESTIONS);
    if names.is_empty() {
        "the program named none, so give an id from `resources`".into()
    } else {
        format!("the names are {}{more}; `resources` lists every id", names.join(", "))
    }
}
