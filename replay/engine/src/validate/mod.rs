//! Missing barriers and invalid calls: the program's calls, made again as they were under the Khronos validation layer.
//!
//! It is a dry run, on a device of its own. Draws have no instances, dispatches no groups and buffers only zeros, so no
//! shader runs. The layer judges the same, and neither contents nor addresses in memory have to be restored.

mod commands;
mod hazard;
mod host;
mod labels;
mod log;
mod objects;
mod report;
mod resources;
mod schedule;
mod submits;

use crate::error::Result;
use crate::functions::Functions;
use crate::gpu::{Gpu, Instance};
use crate::setup::{self, Options};
use ash::vk;
use framelight_model::{Capture, EventKind};
use framelight_protocol::{Job, Validation};
use framelight_schema::{Handle, ValueMut, View, f};
use log::Log;
use objects::Objects;
use schedule::Schedule;
use std::collections::BTreeSet;
use std::rc::Rc;
use submits::Queue;

struct DryRun<'a> {
    capture: &'a Capture,
    /// Dropped first, as that waits for the GPU.
    queue: Queue,
    gpu: Rc<Gpu>,
    functions: Functions,
    objects: Objects,
    schedule: Schedule,
    events: host::Events,
    labels: labels::Labels,
    log: Log,
    /// The position in [`Capture::runs`] of the next command buffer.
    next_run: usize,
    left_out: BTreeSet<&'static str>,
}

pub fn validate(capture: &Capture, options: &Options, job: &dyn Job) -> Result<Validation> {
    job.progress("Starting the validation layer", 0.0);
    let creation = |kind| setup::creation(capture, kind);
    let program = creation(Handle::Instance)?.get(f::pCreateInfo).get(f::pApplicationInfo);
    let (instance, listener) = Instance::listened_to(crate::mirror::one(program))?;
    let (gpu, missing) = setup::start_on(instance, creation(Handle::Device)?, &capture.summary.system, options)?;
    // The device is not quite the program's, so what is said of its creation is nobody's fault.
    listener.take();
    let mut log = Log::new(listener, options.validate);
    let functions = Functions::new(&gpu);
    commands::expect_functions(capture, &functions)?;
    let objects = Objects::create(&gpu, capture, &functions, &mut log, job)?;
    let mut run = DryRun {
        capture,
        queue: Queue::new(&gpu)?,
        schedule: Schedule::of(capture),
        events: host::Events::default(),
        labels: labels::Labels::default(),
        gpu,
        functions,
        objects,
        log,
        next_run: 0,
        left_out: BTreeSet::new(),
    };
    run.play(job)?;
    let mut validation = report::report(capture, &run.log, &run.schedule.first_acquires);
    validation.notes.extend(run.notes(&missing));
    Ok(validation)
}

impl DryRun<'_> {
    fn play(&mut self, job: &dyn Job) -> Result<()> {
        self.show_first_images()?;
        for (index, event) in self.capture.events.iter().enumerate().filter(|(_, event)| event.run.is_none()) {
            job.check_cancelled()?;
            job.progress("Validating", index as f32 / self.capture.events.len() as f32);
            self.submit(index)?;
            self.wait(index)?;
            if event.kind == EventKind::Host {
                self.play_host_call(index)?;
            }
        }
        self.wait_for(Some(usize::MAX))
    }

    fn notes(&self, missing: &[String]) -> Vec<String> {
        let mut notes = Vec::new();
        if !missing.is_empty() {
            notes.push(format!("The device lacks {}, which may cause messages of its own.", missing.join(", ")));
        }
        if !self.left_out.is_empty() {
            notes.push(format!("Not checked: {}.", Vec::from_iter(self.left_out.iter().copied()).join(", ")));
        }
        if self.capture.runs.iter().any(|run| run.queue != self.capture.runs[0].queue) {
            notes.push(
                "The program's queues were checked as one, where a barrier on one also orders the others.".into(),
            );
        }
        let renders_dynamically = self.capture.calls.iter().any(|call| !call.get(f::pRenderingInfo).is_null());
        if renders_dynamically && !self.log.listener.is_recent() {
            notes.push(
                "This version of the layer misses hazards on the attachments of dynamic rendering; 1.3.275 finds them."
                    .into(),
            );
        }
        notes
    }
}

/// Sets each number within a value for which `change` gives other bits.
fn rewrite(mut value: ValueMut, change: &mut dyn FnMut(View) -> Option<u64>) {
    match value.read().view() {
        View::Array => value.for_each(|item| rewrite(item, change)),
        View::Struct(_) => {
            let names: Vec<_> = value.read().fields().map(|(name, _)| name).collect();
            names.into_iter().for_each(|name| rewrite(value.by_ref().get(name), change));
        }
        view => {
            if let Some(bits) = change(view) {
                value.set(bits);
            }
        }
    }
}

/// A swapchain's images are plain ones here, which cannot have its layouts.
fn plain_layout(layout: u32) -> vk::ImageLayout {
    match vk::ImageLayout::from_raw(layout as i32) {
        vk::ImageLayout::PRESENT_SRC_KHR | vk::ImageLayout::SHARED_PRESENT_KHR => vk::ImageLayout::GENERAL,
        other => other,
    }
}

fn use_plain_layouts(value: ValueMut) {
    rewrite(value, &mut |view| match view {
        View::Enum(kind, layout) if kind.name == "VkImageLayout" => Some(plain_layout(layout as u32).as_raw() as u64),
        _ => None,
    });
}
