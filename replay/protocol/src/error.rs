//! Why a request failed.

use crate::{Id, Link};
use serde::{Deserialize, Serialize};

/// Each message names the cause and, where there is one, the remedy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    /// The file is missing, unreadable, not a capture, or of another version. The text is a whole message.
    #[error("{0}")]
    File(String),
    #[error("the capture is damaged ({0}); copy it again from its source, or take a new one")]
    Damaged(String),
    #[error("no capture is open; open one first")]
    NothingOpen,
    #[error("frame {frame} is not in this capture, which holds {}", frames_in_words(*first, *last))]
    NoSuchFrame { frame: u64, first: u64, last: u64 },
    #[error("frame {frame} has no event {event}: it has {count}, counting from 0; `events` lists them")]
    NoSuchEvent { frame: u64, event: u32, count: u32 },
    /// `kind` is `image`, `buffer`, `object` or `shader`; `hint` says what there is instead.
    #[error("there is no {kind} \"{name}\" in this capture; {hint}")]
    NotFound { kind: String, name: String, hint: String },
    #[error("{} {kind}s are named \"{name}\"; give one of their ids: {}", candidates.len(), ids_in_words(candidates))]
    Ambiguous { kind: String, name: String, candidates: Vec<Link> },
    /// A pixel, mip, layer, aspect or offset that the resource does not have. The text is a whole message.
    #[error("{0}")]
    OutOfRange(String),
    /// No device can replay the capture. The text is a whole message.
    #[error("{0}")]
    NoGpu(String),
    /// The question cannot be answered for this resource, format or driver. The text is a whole message.
    #[error("{0}")]
    Unsupported(String),
    /// A crash dump lacks what the question takes. The text is a whole message.
    #[error("{0}")]
    NotInDump(String),
    #[error("the replay failed: {0}")]
    Replay(String),
    /// The machine that replays is out of reach. The text is a whole message.
    #[error("{0}")]
    Link(String),
    #[error("the request was cancelled")]
    Cancelled,
    #[error("cannot start the replay process {program}: {reason}")]
    WorkerNotStarted { program: String, reason: String },
    #[error(
        "the replay process ended while answering ({how}), most often a fault in the Vulkan driver; \
         the next request starts a new one{}{last_words}",
        if last_words.is_empty() { "" } else { ". Its last output:\n" }
    )]
    WorkerDied { how: String, last_words: String },
    #[error(
        "the replay process hung and was ended: it {how}. The next request starts a new one; if this one only needs \
         longer, raise FRAMELIGHT_HANG_AFTER from its {seconds} seconds, or set it to 0"
    )]
    WorkerHung { how: String, seconds: f64 },
    #[error("internal error in Framelight, please report it: {0}")]
    Internal(String),
}

impl Error {
    /// Whether the request itself was at fault, which is exit status 2 on the command line.
    pub fn is_wrong_usage(&self) -> bool {
        matches!(
            self,
            Self::NoSuchFrame { .. }
                | Self::NoSuchEvent { .. }
                | Self::NotFound { .. }
                | Self::Ambiguous { .. }
                | Self::OutOfRange(_)
        )
    }

    /// The error for an id that names no object of this kind.
    pub fn no_such_id(kind: &str, id: Id) -> Self {
        Self::NotFound { kind: kind.into(), name: id.to_string(), hint: "`resources` lists them".into() }
    }
}

fn frames_in_words(first: u64, last: u64) -> String {
    if first == last { format!("only frame {first}") } else { format!("frames {first} to {last}") }
}

fn ids_in_words(candidates: &[Link]) -> String {
    let is_mixed = candidates.iter().any(|link| link.kind != candidates[0].kind);
    let id = |link: &Link| if is_mixed { format!("{} ({})", link.id, link.kind) } else { link.id.to_string() };
    candidates.iter().map(id).collect::<Vec<_>>().join(", ")
}
