//! What the image viewer asks besides the image: an overlay, thumbnails, and the bytes of an export.

use super::{Query, Selection};
use crate::gui::notices::{Level, Notices};
use crate::imaging::Mapping;
use crate::imaging::files::FileKind;
use framelight_protocol::{At, Client, Image, Overlay, OverlayKind, Previews, Request};
use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};

pub struct ImageExport {
    pub path: PathBuf,
    pub kind: FileKind,
    /// For the image, in the form that the kind of file takes.
    pub request: Request,
    pub mapping: Mapping,
    pub overlay: Option<Arc<Overlay>>,
    pub ctx: egui::Context,
}

/// The panel sets the cells.
#[derive(Default)]
pub struct Viewer {
    pub is_in_view: Cell<bool>,
    pub overlay_kind: Cell<Option<OverlayKind>>,
    pub wanted_previews: Cell<Option<Request>>,
    pub wanted_export: RefCell<Option<ImageExport>>,
    pub overlay: Query<Overlay>,
    pub previews: Query<Previews>,
    pub(super) exported: Query<Image>,
    previewed: Option<At>,
    writing: Option<Receiver<anyhow::Result<PathBuf>>>,
}

impl Viewer {
    pub fn is_exporting(&self) -> bool {
        self.wanted_export.borrow().is_some() || self.writing.is_some()
    }

    /// This comes before the image, as it leaves the replay where the image is read.
    pub(super) fn ask_overlay(&mut self, client: &mut Client, selection: &Selection) {
        if !self.is_in_view.take() {
            return;
        }
        let kind = self.overlay_kind.get().filter(|kind| selection.event.is_some() || *kind == OverlayKind::Nan);
        let request = kind.zip(selection.image.as_ref()).map(|(kind, shown)| Request::Overlay {
            image: shown.image.id,
            at: selection.at(),
            subresource: shown.subresource,
            kind,
        });
        self.overlay.want(client, request);
    }

    /// Those of an event that has been left would hold up the next image.
    pub(super) fn ask_previews(&mut self, client: &mut Client, selection: &Selection) {
        let is_of_selection =
            |request: &Request| matches!(request, Request::Previews { at, .. } if *at == selection.at());
        if let Some(request) = self.wanted_previews.take().filter(is_of_selection) {
            self.previews.want(client, Some(request));
        } else if self.previewed != Some(selection.at()) {
            self.previews.withdraw(client);
        }
        self.previewed = Some(selection.at());
    }

    pub(super) fn go_on_exporting(&mut self, client: &mut Client, notices: &mut Notices) {
        match self.writing.as_ref().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => return,
            Some(Ok(Ok(path))) => notices.add(Level::Info, format!("Wrote {}", path.display())),
            Some(Ok(Err(error))) => notices.add(Level::Error, format!("{error:#}")),
            Some(Err(TryRecvError::Disconnected)) | None => {}
        }
        self.writing = None;
        let wanted = self.wanted_export.get_mut();
        self.exported.want(client, wanted.as_ref().map(|export| export.request.clone()));
        let Some(export) = wanted.take_if(|_| !self.exported.is_pending()) else { return };
        if let Some(error) = self.exported.error() {
            notices.add(Level::Error, format!("Cannot export the image. {error}"));
        } else if let Some(image) = self.exported.current().cloned() {
            let (sender, receiver) = mpsc::channel();
            self.writing = Some(receiver);
            std::thread::spawn(move || {
                let ImageExport { path, kind, mapping, overlay, ctx, .. } = export;
                _ = sender.send(kind.write(&path, &image, mapping, overlay.as_deref()).map(|_| path));
                ctx.request_repaint();
            });
        }
        self.exported.want(client, None);
    }
}
