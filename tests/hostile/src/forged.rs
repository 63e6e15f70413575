//! Small captures with good checksums, each of which asks for too much of one thing.

use crate::mutate::varint;
use crate::parts::{blocks, reseal};
use crate::{Parts, seeds};
use ash::vk::{self, Handle as _};
use framelight_schema::{Call, Calls, Entry, Verbatim, decode, encode};
use framelight_state::saved::{
    self, Action, CALLS_SECTION, MANIFEST_SECTION, Manifest, Recording, SUMMARY_SECTION, Summary,
};
use framelight_state::stacks::{NAMES_SECTION, Names, STACKS_SECTION, Stacks};
use std::ffi::CString;

pub type Forger = fn() -> Vec<u8>;

/// Each with a part of the message that refuses it.
pub const OVER_THE_LIMITS: [(Forger, &str); 14] = [
    (many_sections, "more than 4096 sections"),
    (many_blobs, "more than 8388608 blobs"),
    (large_section, "\"calls\" has more than 1024 MiB"),
    (long_list, "\"manifest\" takes over 2 GiB of memory"),
    (long_array, "count more elements than they hold"),
    (long_chain, "nested too deeply"),
    (many_events, "more than 33554432 events"),
    (many_runs, "more than 33554432 runs of command buffers"),
    (deep_secondaries, "more than 32 deep"),
    (large_arguments, "over 8 GiB of arguments"),
    (vast_write, "over 256 GiB of buffers"),
    (far_descriptors, "more than 33554432 descriptors"),
    (far_pushed_descriptor, "more than 4096 descriptors in a pushed binding"),
    (unknown_command, "vkCmdFromTheFuture, which this version of Framelight does not know"),
];

/// These open, unless some step takes time or memory by the square of their length.
pub const LONG: [Forger; 4] = [blocked_submits, overlapping_recordings, many_binds, large_labels];

fn stack() -> Parts {
    Parts::of(&seeds::kept("stack")).unwrap()
}

fn with_section(name: &str, contents: Vec<u8>) -> Vec<u8> {
    let mut parts = stack();
    *parts.section(name) = contents;
    parts.to_bytes()
}

fn many_sections() -> Vec<u8> {
    let mut parts = stack();
    parts.sections.extend(vec![(String::new(), Vec::new()); 4096]);
    parts.to_bytes()
}

/// A stored index takes the place of the file's own.
fn many_blobs() -> Vec<u8> {
    let (mut file, index) = (seeds::kept("stack"), [varint(0), varint(1 << 40)].concat());
    let (start, size) = (blocks(&file).pop().unwrap().0, (index.len() as u64).to_le_bytes());
    file.truncate(start);
    file.extend([&[3, 0, 0, 0], &size[..], &size, &[0; 12], &index, &start.to_le_bytes(), b"FLCAPEND"].concat());
    reseal(&mut file);
    file
}

fn large_section() -> Vec<u8> {
    let mut file = seeds::kept("stack");
    let (start, _) = blocks(&file).into_iter().find(|(start, _)| file[start + 32..].starts_with(b"calls")).unwrap();
    file[start + 12..start + 20].copy_from_slice(&(2u64 << 30).to_le_bytes());
    reseal(&mut file);
    file
}

fn long_list() -> Vec<u8> {
    with_section(MANIFEST_SECTION, [varint(40_000_000), vec![0; 40_000_000]].concat())
}

/// A section with one call.
fn raw_call(name: &str, argument_count: usize, arguments: &[u8]) -> Vec<u8> {
    let text = |text: &str| postcard::to_stdvec(text).unwrap();
    let kind = [text(name), text(name), text(&",".repeat(argument_count - 1))].concat();
    with_section(CALLS_SECTION, [&[1], &kind[..], &[0, 1, 0], arguments].concat())
}

fn long_array() -> Vec<u8> {
    let count = 10_000_000;
    let arguments = [vec![0, 0], varint(count), varint(count + 1), vec![0; count as usize]];
    raw_call("vkCreateGraphicsPipelines", 6, &arguments.concat())
}

fn long_chain() -> Vec<u8> {
    let kind = vk::StructureType::BUFFER_CREATE_INFO.as_raw() as u8;
    raw_call("vkCreateBuffer", 4, &[vec![0, 2], [kind, kind + 1].repeat(100_000)].concat())
}

fn unknown_command() -> Vec<u8> {
    raw_call("vkCmdFromTheFuture", 1, &[0])
}

/// Adds to the last frame of the scene `stack`.
struct Addition {
    calls: Calls,
    manifest: Manifest,
}

fn at<T>(value: &T) -> u64 {
    std::ptr::from_ref(value) as u64
}

impl Addition {
    fn make(add: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut parts = stack();
        let manifest = postcard::from_bytes(parts.section(MANIFEST_SECTION)).unwrap();
        let mut this = Self { calls: decode(parts.section(CALLS_SECTION)).unwrap(), manifest };
        add(&mut this);
        let end = this.manifest.journal.len() as u32;
        parts.change(SUMMARY_SECTION, |summary: &mut Summary| summary.frames.last_mut().unwrap().entries.end = end);
        *parts.section(MANIFEST_SECTION) = postcard::to_stdvec(&this.manifest).unwrap();
        *parts.section(CALLS_SECTION) = encode(this.calls.iter());
        parts.to_bytes()
    }

    /// Arguments that are left out are zero.
    fn call(&mut self, name: &str, arguments: &[u64]) -> u32 {
        let slots = [arguments, &[0; 8]].concat();
        // SAFETY: each caller passes the command's arguments, with pointers to live values of the right types.
        let call = unsafe { Call::from_program(Entry::from_name(name).unwrap(), &slots) };
        self.calls.record(call, &mut Verbatim) as u32
    }

    fn record(&mut self, secondaries: Vec<u32>, commands: impl FnOnce(&mut Self)) -> u32 {
        let start = self.call("vkBeginCommandBuffer", &[0, at(&vk::CommandBufferBeginInfo::default())]);
        commands(self);
        let calls = start..self.calls.len() as u32;
        self.manifest.recordings.push(Recording { command_buffer: 0, calls, secondaries, recorded: None });
        self.manifest.recordings.len() as u32 - 1
    }

    fn act(&mut self, action: Action) {
        self.manifest.journal.push(saved::Entry { thread: 1, start_ns: 0, duration_ns: 0, action });
    }

    fn submit(&mut self, recordings: Vec<u32>) {
        let call = self.call("vkQueueSubmit", &[1]);
        self.act(Action::Submit { call, recordings, gpu: None });
    }

    /// Each command buffer runs the one before `width` times, and the first has these commands.
    fn submit_tree(&mut self, width: usize, height: usize, commands: impl FnOnce(&mut Self)) {
        let (leaf, handles) = (self.record(Vec::new(), commands), vec![0u64; width]);
        let execute = |this: &mut Self| _ = this.call("vkCmdExecuteCommands", &[0, width as u64, at(&handles[0])]);
        let root = (0..height).fold(leaf, |inner, _| self.record(vec![inner; width], execute));
        self.submit(vec![root]);
    }

    fn begin_large_label(&mut self) {
        let name = CString::new(vec![b'x'; 1 << 18]).unwrap();
        self.call("vkCmdBeginDebugUtilsLabelEXT", &[0, at(&vk::DebugUtilsLabelEXT::default().label_name(&name))]);
    }
}

fn many_events() -> Vec<u8> {
    Addition::make(|file| file.submit_tree(100, 20, |file| _ = file.call("vkCmdDraw", &[])))
}

fn many_runs() -> Vec<u8> {
    Addition::make(|file| file.submit_tree(1000, 3, |_| {}))
}

fn deep_secondaries() -> Vec<u8> {
    Addition::make(|file| file.submit_tree(1, 33, |_| {}))
}

fn large_arguments() -> Vec<u8> {
    Addition::make(|file| file.submit_tree(1000, 2, Addition::begin_large_label))
}

fn large_labels() -> Vec<u8> {
    Addition::make(|file| file.submit_tree(64, 1, Addition::begin_large_label))
}

fn vast_write() -> Vec<u8> {
    Addition::make(|file| file.act(Action::HostWrite { memory: 1, runs: vec![(0, 1 << 50)], bytes: vec![0] }))
}

fn far_write(buffers: &[vk::DescriptorBufferInfo], set: u64) -> vk::WriteDescriptorSet<'_> {
    let write = vk::WriteDescriptorSet::default().descriptor_type(vk::DescriptorType::UNIFORM_BUFFER);
    write.dst_set(vk::DescriptorSet::from_raw(set)).dst_array_element(8_000_000).buffer_info(buffers)
}

fn far_descriptors() -> Vec<u8> {
    Addition::make(|file| {
        for set in 0..100 {
            let call = file.call("vkUpdateDescriptorSets", &[0, 1, at(&far_write(&[Default::default()], set))]);
            file.act(Action::Call { call, result: 0 });
        }
    })
}

fn far_pushed_descriptor() -> Vec<u8> {
    Addition::make(|file| {
        file.submit_tree(1, 0, |file| {
            file.call("vkCmdPushDescriptorSet", &[0, 0, 0, 0, 1, at(&far_write(&[Default::default()], 0))]);
        });
    })
}

/// The first waits for a timeline semaphore that only the last signals.
fn blocked_submits() -> Vec<u8> {
    Addition::make(|file| {
        let id = file.manifest.objects.last().unwrap().id + 1;
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        let (creation, kind) =
            (file.call("vkCreateSemaphore", &[0, at(&info), 0, at(&id)]), framelight_schema::Handle::Semaphore);
        file.manifest.objects.push(saved::Object {
            id,
            kind,
            creation,
            index: 0,
            name: None,
            detail: Default::default(),
        });

        let semaphore = vk::Semaphore::from_raw(id);
        let waits = [vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(1)];
        let call = file.call("vkQueueSubmit2", &[1, 1, at(&vk::SubmitInfo2::default().wait_semaphore_infos(&waits))]);
        (0..40_000).for_each(|_| file.act(Action::Submit { call, recordings: Vec::new(), gpu: None }));
        let signal = vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(1);
        let call = file.call("vkSignalSemaphore", &[0, at(&signal)]);
        file.act(Action::Call { call, result: 0 });
    })
}

fn overlapping_recordings() -> Vec<u8> {
    Addition::make(|file| {
        let long = file.record(Vec::new(), |file| (0..50_000).for_each(|_| _ = file.call("vkCmdEndRendering", &[])));
        let copy = file.manifest.recordings[long as usize].clone();
        file.manifest.recordings.extend(vec![copy; 50_000]);
    })
}

fn many_binds() -> Vec<u8> {
    Addition::make(|file| {
        file.submit_tree(1, 0, |file| (0..60_000).for_each(|_| _ = file.call("vkCmdSetLineWidth", &[])))
    })
}

/// An OpenGL capture in which the program, each module and each source file of a stack has this path.
pub fn naming(path: &str) -> Vec<u8> {
    let mut parts = Parts::of(&seeds::kept("gl")).unwrap();
    parts.change(SUMMARY_SECTION, |summary: &mut Summary| summary.program.path = path.into());
    parts.change(STACKS_SECTION, |stacks: &mut Stacks| {
        stacks.table.modules.iter_mut().for_each(|it| it.path = path.into())
    });
    parts.change(NAMES_SECTION, |names: &mut Names| {
        names.values_mut().flatten().for_each(|it| it.file = Some(path.into()))
    });
    parts.to_bytes()
}
