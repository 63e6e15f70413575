//! Requests and responses.

use crate::*;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// The moment just after an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct At {
    /// The program's frame number. `None` is the frame that triggered.
    pub frame: Option<u64>,
    /// `None` is the frame's end.
    pub event: Option<u32>,
}

impl At {
    pub fn event(frame: u64, event: u32) -> Self {
        Self { frame: Some(frame), event: Some(event) }
    }

    pub fn end_of(frame: u64) -> Self {
        Self { frame: Some(frame), event: None }
    }
}

/// One event of one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventRef {
    pub frame: u64,
    pub event: u32,
}

/// A question. Each is answered by the [`Response`] of the same name unless it says otherwise, and all but the first
/// two are about the open file. A `frame` of `None` is the frame that triggered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Reads any file's summary, leaving the open one as it is. `thumbnail` is its longest side; 0 asks for none.
    Summary {
        path: OsString,
        thumbnail: u32,
    },
    /// Makes this the open file, and runs nothing on a GPU. Answered by [`Response::Info`].
    Open {
        path: OsString,
    },
    Info,
    Events {
        frame: Option<u64>,
    },
    Inspect {
        at: At,
    },
    Resources,
    Resource {
        id: Id,
    },
    /// Finds an object of any kind by debug name or id, or a window's image. Answered by [`Response::Found`].
    FindObject {
        name: String,
        frame: Option<u64>,
    },
    /// What a crash dump knows of one event.
    Suspect {
        at: At,
    },
    /// Where a draw's geometry was lost, or how many pixels show it.
    Visibility {
        at: At,
    },
    /// Both are draws, or both dispatches.
    CompareDraws {
        at: At,
        against: At,
    },
    /// Finds an image by debug name, id, `presented` or `presented:K`. Answered by [`Response::Found`].
    FindImage {
        name: String,
        frame: Option<u64>,
    },
    /// Finds a buffer by debug name or id. Answered by [`Response::Found`].
    FindBuffer {
        name: String,
    },
    Image {
        image: Id,
        at: At,
        subresource: Subresource,
        form: ImageForm,
    },
    Previews {
        images: Vec<(Id, Subresource)>,
        at: At,
    },
    Overlay {
        image: Id,
        at: At,
        subresource: Subresource,
        kind: OverlayKind,
    },
    /// A `size` of `None`, or one that reaches past the end, reads to the end.
    Buffer {
        buffer: Id,
        at: At,
        offset: u64,
        size: Option<u64>,
    },
    /// The vertices of the draw at `at`.
    Mesh {
        at: At,
        choice: MeshChoice,
    },
    /// The buffers that a draw, a dispatch or a copy uses.
    BoundBuffers {
        at: At,
    },
    BufferRows {
        view: BufferView,
        rows: std::ops::Range<u64>,
    },
    /// Writes these rows to a file as CSV, or with none the view's bytes.
    WriteBuffer {
        view: BufferView,
        rows: Option<std::ops::Range<u64>>,
        path: OsString,
    },
    /// All frames as they ran, which takes no replay.
    AsRan,
    /// The other captures of the same run in any file's folder.
    Siblings {
        path: OsString,
    },
    /// Why a frame took longer than frame `against`, which is in the file `other` if that is given. By default it is
    /// the frame before, or the one that triggered `other`.
    Explain {
        frame: Option<u64>,
        against: Option<u64>,
        other: Option<OsString>,
    },
    /// Has the Khronos validation layer judge the calls of all frames.
    Validate,
    /// Replays every frame and compares it with what the program produced.
    Verify,
    /// The events from the start of the frame up to `at` that touched a pixel.
    History {
        image: Id,
        at: At,
        subresource: Subresource,
        x: u32,
        y: u32,
    },
    /// What one invocation in the history of that pixel, at the event `at`, was given and read.
    Inputs {
        image: Id,
        at: At,
        subresource: Subresource,
        x: u32,
        y: u32,
        invocation: Invocation,
    },
    /// Runs one invocation of a shader of the event `at`.
    Debug {
        at: At,
        start: Start,
    },
    /// `frame` defaults to the odd frame of a capture that holds the past. `against` is a frame of `other` if that is
    /// given, and defaults to the frame before, or there to the same one or the one that triggered.
    Diff {
        frame: Option<u64>,
        against: Option<u64>,
        other: Option<OsString>,
    },
    /// Puts a question to a second file, which stays open beside the first. Answered as that question is.
    OfOther {
        path: OsString,
        #[serde(deserialize_with = "crate::nesting::limited")]
        request: Box<Request>,
    },
    /// Makes these the open file's only edits, which all later answers see, but for `Validate`.
    Edit {
        edits: Vec<FrameEdit>,
    },
    /// Puts a question to the open file as it was captured. Answered as that question is.
    Unedited(#[serde(deserialize_with = "crate::nesting::limited")] Box<Request>),
    Adjustables {
        at: At,
    },
    /// Which frame looks least like its neighbours.
    Oddness {
        must_be_quick: bool,
    },
    /// What an event and an image are in another frame.
    Counterpart {
        at: At,
        image: Option<Id>,
        frame: u64,
    },
    Thumbnails {
        frames: Vec<u64>,
    },
    Shaders {
        frame: Option<u64>,
    },
    Source {
        shader: ShaderId,
        form: SourceForm,
    },
    Disassembly {
        shader: ShaderId,
        form: SourceForm,
    },
    /// The lines of a frame's shaders that hold a text, in any case.
    SearchSources {
        frame: Option<u64>,
        text: String,
        form: SourceForm,
    },
    /// Holds for the open file from here on, and has its sources looked for again.
    SourcePaths(SourcePaths),
    Stack {
        of: StackOf,
    },
    FrameStacks {
        frame: Option<u64>,
    },
    Modules,
    /// Writes the stacks' names into the open file, which is now at `path`.
    SaveNames {
        path: OsString,
    },
    /// Reads those of any file.
    Bookmarks {
        path: OsString,
    },
    /// Writes into any file, if it is still `capture`. Answered by [`Response::Bookmarks`].
    ChangeBookmarks {
        path: OsString,
        capture: u64,
        changes: Vec<BookmarkChange>,
    },
    Counters {
        frame: Option<u64>,
    },
    Hints {
        frame: Option<u64>,
    },
    /// Lists the GPUs, with no file open. `library` is a driver's, to say why it does not load.
    Survey {
        library: Option<String>,
    },
    /// Runs nothing on the GPU.
    ReplayGpu,
    /// `samples` is the number of timed replays; 0 takes as many as suit the device.
    Timeline {
        frame: Option<u64>,
        samples: u32,
    },
    /// As `Timeline`, but no event is isolated: its cost is its time in the frame.
    TimelineInFrame {
        frame: Option<u64>,
        samples: u32,
    },
}

impl Request {
    /// Whether this gives way to other requests, and starts again after them.
    pub fn is_background(&self) -> bool {
        matches!(
            self,
            Self::Oddness { .. }
                | Self::Explain { .. }
                | Self::Validate
                | Self::Verify
                | Self::Timeline { .. }
                | Self::TimelineInFrame { .. }
                | Self::Counters { .. }
                | Self::Hints { .. }
        ) || matches!(self, Self::Unedited(request) if request.is_background())
    }
}

macro_rules! responses {
    ($($variant:ident($answer:ty),)*) => {
        /// An answer. Each payload converts from it with `try_into`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Response {
            $($variant(Box<$answer>),)*
        }

        $(impl From<$answer> for Response {
            fn from(answer: $answer) -> Self {
                Self::$variant(Box::new(answer))
            }
        }

        impl TryFrom<Response> for $answer {
            type Error = Error;

            fn try_from(response: Response) -> Result<Self, Error> {
                match response {
                    Response::$variant(answer) => Ok(*answer),
                    _ => Err(Error::Internal(format!("the worker's answer was not {}", stringify!($variant)))),
                }
            }
        })*
    };
}

responses! {
    Summary(Summary),
    Info(Info),
    Events(Events),
    Inspect(Inspection),
    Resources(Vec<Resource>),
    Resource(ResourceDetails),
    CompareDraws(DrawComparison),
    Visibility(Visibility),
    Suspect(Suspect),
    Found(Link),
    Image(Image),
    Previews(Previews),
    Overlay(Overlay),
    Buffer(BufferData),
    BoundBuffers(Vec<BoundBuffer>),
    BufferRows(BufferRows),
    WriteBuffer(WrittenBuffer),
    AsRan(AsRan),
    Mesh(Mesh),
    Siblings(Vec<Sibling>),
    Explain(Explanation),
    Validate(Validation),
    Verify(Verification),
    History(History),
    Inputs(Inputs),
    Debug(Trace),
    Edit(EditReport),
    Adjustables(Adjustables),
    Diff(Diff),
    Counterpart(Counterpart),
    Oddness(Oddness),
    Thumbnails(Thumbnails),
    Shaders(Vec<Shader>),
    Source(Source),
    Disassembly(Vec<AssemblyLine>),
    SearchSources(SourceMatches),
    SourcePaths(SourcePaths),
    Stack(CallStack),
    FrameStacks(FrameStacks),
    Modules(Vec<ModuleNames>),
    SaveNames(NameCounts),
    Bookmarks(SavedBookmarks),
    Survey(Survey),
    ReplayGpu(ReplayGpu),
    Timeline(Timeline),
    Counters(Counters),
    Hints(Vec<Hint>),
}
