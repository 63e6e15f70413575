//! Writes a capture call by call, with no program and no GPU.

use framelight_file::Writer;
use framelight_model::Capture;
use framelight_protocol::Error;
use framelight_schema::{Call, Calls, Context, Entry, Handle, encode};
use framelight_state::saved::{self, Action, Detail, Frame, Id, Manifest, Object, Recording, Summary};

/// The tests put no junk behind pointers, so every one is followed.
struct Whole;

impl Context for Whole {
    const FROM_PROGRAM: bool = false;
}

pub fn at<T: ?Sized>(value: &T) -> u64 {
    std::ptr::from_ref(value).cast::<u8>() as u64
}

pub struct Script {
    pub summary: Summary,
    pub manifest: Manifest,
    calls: Calls,
    writer: Writer,
    folder: tempfile::TempDir,
}

impl Script {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let writer = Writer::create(folder.path().join("test.flcap")).unwrap();
        Self { summary: Summary::default(), manifest: Manifest::default(), calls: Calls::default(), writer, folder }
    }

    /// `arguments` leaves out the first, which is the device, queue or command buffer.
    pub fn call(&mut self, name: &str, arguments: &[u64]) -> u32 {
        let mut slots = [&[0], arguments].concat();
        slots.resize(16, 0);
        // SAFETY: the tests pass each command's arguments, with pointers to live values of the right types.
        let call = unsafe { Call::from_program(Entry::from_name(name).unwrap(), &slots) };
        self.calls.record(call, &mut Whole) as u32
    }

    /// `arguments` also leaves out the last, which receives the object.
    pub fn create(&mut self, kind: Handle, name: &str, arguments: &[u64]) -> Id {
        let id = self.manifest.objects.len() as Id + 1;
        let creation = self.call(name, &[arguments, &[at(&id)]].concat());
        self.manifest.objects.push(Object { id, kind, creation, index: 0, name: None, detail: Detail::None });
        id
    }

    pub fn object(&mut self, id: Id) -> &mut Object {
        &mut self.manifest.objects[id as usize - 1]
    }

    pub fn blob(&mut self, bytes: &[u8]) -> Vec<u32> {
        self.writer.blobs(bytes).unwrap()
    }

    pub fn record(&mut self, secondaries: &[u32], commands: impl FnOnce(&mut Self)) -> u32 {
        let start = self.call("vkBeginCommandBuffer", &[at(&ash::vk::CommandBufferBeginInfo::default())]);
        commands(self);
        let calls = start..self.calls.len() as u32;
        self.manifest.recordings.push(Recording {
            command_buffer: 0,
            calls,
            secondaries: secondaries.into(),
            recorded: None,
        });
        self.manifest.recordings.len() as u32 - 1
    }

    pub fn act(&mut self, action: Action) {
        self.manifest.journal.push(saved::Entry { thread: 1, start_ns: 0, duration_ns: 0, action });
    }

    pub fn host(&mut self, name: &str, arguments: &[u64]) {
        let call = self.call(name, arguments);
        self.act(Action::Call { call, result: 0 });
    }

    pub fn submit(&mut self, recordings: &[u32]) {
        let call = self.call("vkQueueSubmit", &[]);
        self.act(Action::Submit { call, recordings: recordings.into(), gpu: None });
    }

    pub fn end_frame(&mut self) {
        let start = self.summary.frames.last().map_or(0, |frame| frame.entries.end);
        let (number, entries) = (self.summary.frames.len() as u64, start..self.manifest.journal.len() as u32);
        self.summary.frames.push(Frame { number, entries, ..Frame::default() });
    }

    pub fn open(mut self) -> Result<Capture, Error> {
        self.writer.section(saved::SUMMARY_SECTION, &postcard::to_stdvec(&self.summary).unwrap()).unwrap();
        self.writer.section(saved::MANIFEST_SECTION, &postcard::to_stdvec(&self.manifest).unwrap()).unwrap();
        self.writer.section(saved::CALLS_SECTION, &encode(self.calls.iter())).unwrap();
        self.writer.finish().unwrap();
        Capture::open(&self.folder.path().join("test.flcap"))
    }
}
