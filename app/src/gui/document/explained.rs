//! Which two frames the explanation is of. They stay as they are while its links move the selection.

use framelight_protocol::{Info, Request};
use std::ffi::OsString;

#[derive(Clone, Debug, PartialEq)]
pub struct Explained {
    pub frame: u64,
    /// `None` is the frame before.
    pub against: Option<u64>,
    /// The file that holds `against`, if not this one.
    pub other: Option<OsString>,
}

impl Explained {
    pub fn frame(frame: u64) -> Self {
        Self { frame, against: None, other: None }
    }

    /// The trigger frame, if it was kept for its time.
    pub(super) fn on_opening(info: &Info) -> Option<Self> {
        let trigger = &info.summary.trigger;
        matches!(trigger.reason.as_str(), "slower" | "faster" | "relative" | "worst")
            .then(|| Self::frame(trigger.frame))
    }

    pub(super) fn request(&self) -> Request {
        Request::Explain { frame: Some(self.frame), against: self.against, other: self.other.clone() }
    }
}
