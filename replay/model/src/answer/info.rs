//! What an open capture holds.

use crate::{Capture, Cursor, EventKind, FrameEvents, Role};
use framelight_protocol::{Aspect, FrameContents, ImageRef, Info, Presented};
use framelight_schema::Handle;
use framelight_state::saved::ImageContents;

impl Capture {
    pub fn info(&self) -> Info {
        let mut summary = super::summary::describe(&self.file, &self.summary);
        // Of a dump it goes without saying.
        for state in self.manifest.keyframe.images.iter().filter(|_| !self.is_dump()) {
            if let ImageContents::Missing(reason) = &state.contents {
                let image = self.link(Handle::Image, state.image);
                summary.notices.push(format!("The contents of {image} were not saved: {reason}"));
            }
        }
        let mut cursor = self.cursor();
        let contents = self.frames.iter().map(|frame| self.frame_contents(frame, &mut cursor)).collect();
        Info { summary, contents, crash: self.crash(), gl: self.gl_info() }
    }

    pub(crate) fn frame_contents(&self, frame: &FrameEvents, cursor: &mut Cursor) -> FrameContents {
        let presented = self.presents(frame).into_iter().filter_map(|present| {
            let image = self.image_ref(present.image, None, format!("Window {}", present.window))?;
            Some(Presented { window: present.window, event: self.event_ref(present.event).event, image })
        });
        let presented: Vec<_> = presented.collect();
        let cover = presented.first().map(|first| first.image.clone()).or_else(|| self.last_written(frame, cursor));
        FrameContents { number: frame.number, events: frame.events.len() as u32, presented, cover }
    }

    /// The last colour image that a frame wrote, else the last of any kind.
    fn last_written(&self, frame: &FrameEvents, cursor: &mut Cursor) -> Option<ImageRef> {
        let mut written = Vec::new();
        for event in frame.events.clone() {
            // Of a run of draws only the last matters, as they share their attachments.
            let next =
                || self.events[event + 1..].iter().find(|next| !matches!(next.kind, EventKind::State | EventKind::Gl));
            match self.events[event].kind {
                EventKind::State | EventKind::Gl => continue,
                EventKind::Draw if next().is_some_and(|next| next.kind == EventKind::Draw) => continue,
                _ => {}
            }
            let accesses = cursor.seek(event).accesses().into_iter().rev();
            written
                .extend(accesses.filter(|it| it.writes && it.subresources.is_some() && it.role != Role::LoadDontCare));
        }
        let images = written
            .iter()
            .rev()
            .filter_map(|it| self.image_ref(it.resource, it.subresources.as_ref(), "Last written".into()));
        images.clone().find(|image| image.description.aspects == [Aspect::Color]).or_else(|| images.clone().next())
    }
}
