//! Opening a file.

use crate::contents::{GpuWrite, RecentBlobs};
use crate::crash::Dump;
use crate::edit::Added;
use crate::events::{self, Event, FrameEvents, PassEvents, Run};
use crate::gl::GlLog;
use crate::objects::Images;
use crate::sections::{self, file_error};
use crate::shaders::Shaders;
use framelight_file::{BlobStream, Reader};
use framelight_protocol::Error;
use framelight_schema::{Call, Calls};
use framelight_state::saved::{self, CallIndex, Manifest, Summary};
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// Every position in the manifest (of a call, a recording or a journal entry) has been checked. Ids have not, as a
/// call may name an object that was not saved: looking one up gives an `Option`.
pub struct Capture {
    pub file: Arc<Reader>,
    pub summary: Summary,
    pub manifest: Manifest,
    pub calls: Calls,
    /// The events of all frames, in the order in which they run. A position in this list is an event's *index*,
    /// where its *number* counts from the start of its frame.
    pub events: Vec<Event>,
    /// One for each of the summary's frames. Never empty.
    pub frames: Vec<FrameEvents>,
    pub runs: Vec<Run>,
    pub passes: Vec<PassEvents>,
    pub(crate) labels: events::Labels,
    pub(crate) dump: Option<Dump>,
    pub(crate) gl: Option<GlLog>,
    pub(crate) added: Added,
    pub(crate) shaders: OnceLock<Shaders>,
    pub(crate) stacks: crate::stacks::Cache,
    pub(crate) addresses: OnceLock<crate::addresses::Addresses>,
    pub(crate) dictionary_index: OnceLock<crate::descriptor_buffers::Index>,
    pub(crate) execution_sets: OnceLock<crate::generated::ExecutionSets>,
    pub(crate) heap_index: OnceLock<crate::heaps::Index>,
    pub(crate) images: OnceLock<Images>,
    pub(crate) gpu_writes: OnceLock<Vec<GpuWrite>>,
    pub(crate) overrides: OnceLock<Vec<u32>>,
    pub(crate) recent_blobs: RecentBlobs,
}

impl Capture {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::load(Arc::new(Reader::open(path).map_err(file_error)?))
    }

    pub(crate) fn load(file: Arc<Reader>) -> Result<Self, Error> {
        let summary = sections::read(&file, saved::SUMMARY_SECTION)?;
        let manifest = sections::read(&file, saved::MANIFEST_SECTION)?;
        let (calls, sizes) = sections::read_calls(&file)?;
        crate::validate::validate(&summary, &manifest, &calls)?;
        crate::limits::check(&manifest, &calls, &sizes)?;
        let mut flattened = events::flatten(&summary, &manifest, &calls)?;
        let gl = GlLog::read(&file, &calls, &mut flattened)?;
        let capture = Self::assemble(file, summary, manifest, calls, flattened);
        Ok(Self { dump: Dump::read(&capture)?, gl, ..capture })
    }

    /// For after an edit, which may have made anything that was worked out wrong.
    pub(crate) fn without_caches(self) -> Self {
        let Self { file, summary, manifest, calls, events, frames, runs, passes, labels, added, gl, .. } = self;
        let flattened = events::Flattened { events, frames, runs, passes, labels };
        Self { added, gl, ..Self::assemble(file, summary, manifest, calls, flattened) }
    }

    fn assemble(
        file: Arc<Reader>,
        summary: Summary,
        manifest: Manifest,
        calls: Calls,
        flat: events::Flattened,
    ) -> Self {
        let events::Flattened { events, frames, runs, passes, labels } = flat;
        Self {
            file,
            summary,
            manifest,
            calls,
            events,
            frames,
            runs,
            passes,
            labels,
            dump: None,
            gl: None,
            added: Added::default(),
            shaders: OnceLock::new(),
            stacks: Default::default(),
            addresses: OnceLock::new(),
            dictionary_index: OnceLock::new(),
            execution_sets: OnceLock::new(),
            heap_index: OnceLock::new(),
            images: OnceLock::new(),
            gpu_writes: OnceLock::new(),
            overrides: OnceLock::new(),
            recent_blobs: RecentBlobs::default(),
        }
    }

    /// # Panics
    /// If `index` is not from this capture's manifest or events.
    pub fn call(&self, index: CallIndex) -> Call<'_> {
        self.calls.get(index as usize).expect("positions are checked on opening")
    }

    /// The call of the event with this index. A host write and a GL call have none.
    pub fn event_call(&self, event: usize) -> Option<Call<'_>> {
        self.calls.get(self.events.get(event)?.call? as usize)
    }

    /// The contents that a [`saved::Blob`] names.
    pub fn bytes(&self, blob: &[u32]) -> Result<Vec<u8>, Error> {
        match blob.first().and_then(|number| self.added.blob(*number)) {
            Some(bytes) => Ok(bytes.to_vec()),
            None => self.file.blobs(blob).map_err(file_error),
        }
    }
}

/// Chunks of the file's contents, which other threads decode ahead of their use.
pub struct Chunks(BlobStream);

impl Chunks {
    pub fn in_order(capture: &Capture, mut order: Vec<u32>) -> Self {
        order.retain(|number| capture.added.blob(*number).is_none());
        Self(BlobStream::new(capture.file.clone(), order))
    }

    pub fn get<'a>(&'a mut self, capture: &'a Capture, number: u32) -> Result<&'a [u8], Error> {
        capture.added.blob(number).map_or_else(|| self.0.blob(number).map_err(file_error), Ok)
    }
}
