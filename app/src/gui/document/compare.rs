//! The comparison of two frames. It is worked out only while a panel shows it.

use super::query::{AnyQuery, Query};
use framelight_protocol::{At, Client, Diff, Image, ImageForm, ImagePair, ImageRef, Request};
use std::cell::{Cell, RefCell};
use std::path::PathBuf;

/// `None` leaves a frame to the defaults of [`Request::Diff`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    pub frame: Option<u64>,
    pub against: Option<u64>,
    pub other: Option<PathBuf>,
}

#[derive(Default)]
pub struct Comparison {
    pub choice: Choice,
    pub diff: Query<Diff>,
    pub old_image: Query<Image>,
    pub new_image: Query<Image>,
    /// What the panel last drew.
    pub is_in_view: Cell<bool>,
    pub pair_in_view: RefCell<Option<ImagePair>>,
    asked: Option<Choice>,
}

impl Comparison {
    pub(super) fn ask(&mut self, client: &mut Client) {
        if self.is_in_view.take() {
            self.asked = Some(self.choice.clone());
        }
        // An answer is kept while the panel is hidden, until it is about another choice.
        self.asked.take_if(|asked| *asked != self.choice);
        let asked = self.asked.as_ref();
        let other = self.choice.other.clone().map(PathBuf::into_os_string);
        self.diff
            .want(client, asked.map(|it| Request::Diff { frame: it.frame, against: it.against, other: other.clone() }));

        let pair = self.pair_in_view.borrow().clone().filter(|_| self.diff.current().is_some());
        let image = |(image, at): &(ImageRef, At)| Request::Image {
            image: image.image.id,
            at: *at,
            subresource: image.subresource,
            form: ImageForm::Decoded,
        };
        let old = pair.as_ref().map(|pair| match other {
            Some(path) => Request::OfOther { path, request: image(&pair.old).into() },
            None => image(&pair.old),
        });
        self.old_image.want(client, old);
        self.new_image.want(client, pair.map(|pair| image(&pair.new)));
    }

    /// The user has gone to another frame.
    pub(super) fn follow(&mut self, frame: u64) {
        self.choice.frame = Some(frame);
        self.choice.against.take_if(|against| *against == frame && self.choice.other.is_none());
    }

    pub(super) fn queries(&mut self) -> [&mut dyn AnyQuery; 3] {
        [&mut self.diff, &mut self.old_image, &mut self.new_image]
    }
}
