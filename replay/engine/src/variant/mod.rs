//! Runs a draw or a dispatch again in a changed form: with edited shaders, some tests off and no attachment written.
//!
//! A variant runs in the event's own subpass with the program's own bindings. What it finds out comes back through a
//! storage buffer or a query.

mod chain;
mod changes;
mod empty_pass;
mod likeness;
mod mappings;
mod order;
mod program;
mod recipe;
mod shader_objects;
mod shaders;
mod shared;
mod windows;

pub use changes::{Changes, Samples};
pub use program::{Program, Scissors};
pub use shaders::{Shaders, Stage};
pub use shared::Shared;

use crate::error::Result;
use crate::gpu::{Buffer, Gpu, SingleSet};
use crate::replay::Replay;
use ash::vk;
use framelight_model::Cursor;
use framelight_model::bound::Setting;
use framelight_state::Id;
use framelight_state::effects::Work;
use likeness::Likeness;
use order::Orders;
use program::Shading;
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::fmt;
use std::rc::Rc;

/// A job cannot be cancelled while this many compile.
const MOST_ORDERS: usize = 32;

/// Why an event has no variant, in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Unavailable(String);

impl From<String> for Unavailable {
    fn from(reason: String) -> Self {
        Self(reason)
    }
}

impl From<&str> for Unavailable {
    fn from(reason: &str) -> Self {
        Self(reason.into())
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub struct Variant<T> {
    pub program: Program,
    /// What the edit of its shaders returned.
    pub notes: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Subpass {
    render_pass: Id,
    number: u32,
    colors: usize,
    /// The program sets this by a command, which shader objects then have to undo.
    has_depth_clip_state: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    pipeline: Id,
    shader_objects: Vec<Id>,
    subpass: Option<Subpass>,
    changes: Changes,
    purpose: (String, TypeId),
}

/// Kept from one question to the next, as compiling is most of the cost.
#[derive(Default)]
pub struct Variants {
    made: FxHashMap<Key, Result<Rc<dyn Any>, Unavailable>>,
    likeness: Likeness,
    orders: Orders,
    buffer_set: Option<SingleSet>,
    /// What `buffer_set` names, if that is small enough to keep.
    buffer: Option<Rc<Buffer>>,
    window_set: Option<Rc<SingleSet>>,
}

impl Variants {
    /// The variant of what the event at the cursor runs. `purpose` must tell apart all that `edit` may do differently
    /// to the same shaders.
    pub fn get<T: 'static>(
        &mut self,
        replay: &Replay,
        cursor: &Cursor,
        purpose: &str,
        changes: Changes,
        edit: impl FnOnce(&mut Shaders) -> Result<T, Unavailable>,
    ) -> Result<Result<Rc<Variant<T>>, Unavailable>> {
        let variant = self.order(replay, cursor, purpose, changes, edit)?;
        self.compile(replay).map(|()| variant)
    }

    /// Makes all that were ordered, on several threads.
    pub fn compile(&mut self, replay: &Replay) -> Result<()> {
        self.orders.fill(&replay.gpu)
    }

    /// As [`Self::get`], but the variant can be bound only after [`Self::compile`].
    pub fn order<T: 'static>(
        &mut self,
        replay: &Replay,
        cursor: &Cursor,
        purpose: &str,
        changes: Changes,
        edit: impl FnOnce(&mut Shaders) -> Result<T, Unavailable>,
    ) -> Result<Result<Rc<Variant<T>>, Unavailable>> {
        if self.orders.count() >= MOST_ORDERS {
            self.compile(replay)?;
        }
        let (capture, event) = (&replay.capture, cursor.event());
        let Some(point) = cursor.bind_point() else { return Ok(Err("the event runs no shaders".into())) };
        let subpass = capture.subpass_at(event).filter(|_| cursor.work() == Some(Work::Draw));
        let subpass = subpass.map(|(pass, subpass)| Subpass {
            render_pass: pass.render_pass,
            number: capture.events[event].subpass,
            colors: subpass.colors.len(),
            has_depth_clip_state: !cursor.fixed().get(Setting::DepthClipEnable).is_null(),
        });
        let key = Key {
            pipeline: match changes.ignores_fragments() {
                true => self.likeness.first_like(capture, point.pipeline),
                false => point.pipeline,
            },
            shader_objects: point.shader_objects.values().copied().collect(),
            subpass,
            changes,
            purpose: (purpose.into(), TypeId::of::<T>()),
        };
        let made = match self.made.get(&key) {
            Some(made) => made.clone(),
            None => {
                let edited = Shaders::new(replay, point, changes).and_then(|mut it| Ok((edit(&mut it)?, it)));
                let made = match edited {
                    Ok((notes, shaders)) => {
                        let set = match shaders.has_window {
                            true => self.window_set(&replay.gpu)?.layout(),
                            false => self.buffer_set(&replay.gpu)?.layout(),
                        };
                        let program = shaders.create(changes, subpass, set, &mut self.orders)?;
                        Ok(Rc::new(Variant { program, notes }) as Rc<dyn Any>)
                    }
                    Err(reason) => Err(reason),
                };
                self.made.entry(key).or_insert(made).clone()
            }
        };
        Ok(made.map(|made| made.downcast().expect("the key holds the type")))
    }

    /// Runs the event at the cursor, which the replay is just before, with a buffer of `size` bytes that starts as
    /// `start` and then zeros. Returns a copy of that buffer.
    pub fn run(
        &mut self,
        replay: &mut Replay,
        cursor: &Cursor,
        program: &Program,
        scissors: &Scissors,
        size: u64,
        start: &[u32],
    ) -> Result<Buffer> {
        self.with_buffer(replay, cursor, program, size, start, |replay, bind_buffer| {
            replay.ready_to_draw()?;
            program.bind(replay, scissors)?;
            bind_buffer(replay)?;
            replay.draw_as_bound(cursor.event())
        })
    }

    /// As [`Self::run`], for a variant that runs alone. `record` takes the place of the event's own call.
    pub fn run_alone(
        &mut self,
        replay: &mut Replay,
        cursor: &Cursor,
        program: &Program,
        scissors: &Scissors,
        size: u64,
        record: impl FnOnce(&Replay) -> Result<()>,
    ) -> Result<Buffer> {
        self.with_buffer(replay, cursor, program, size, &[], |replay, bind_buffer| {
            replay.draw_aside(cursor.event(), |replay| {
                program.alone(replay, scissors, || bind_buffer(replay).and_then(|()| record(replay)))
            })
        })
    }

    fn with_buffer(
        &mut self,
        replay: &mut Replay,
        cursor: &Cursor,
        program: &Program,
        size: u64,
        start: &[u32],
        run: impl FnOnce(&mut Replay, &dyn Fn(&Replay) -> Result<()>) -> Result<()>,
    ) -> Result<Buffer> {
        let shared = self.share(replay, size, start)?;
        let (spare_heap, set) = (shared.lend(replay, cursor, program)?, self.buffer_set(&replay.gpu)?);
        run(replay, &|replay| program.bind_buffer(replay, set, spare_heap))?;
        replay.gpu.disturb_bound_state();
        shared.copy(replay)
    }

    fn buffer_set(&mut self, gpu: &Rc<Gpu>) -> Result<&SingleSet> {
        Ok(match &mut self.buffer_set {
            Some(set) => set,
            none => none.insert(SingleSet::new(gpu, vk::DescriptorType::STORAGE_BUFFER)?),
        })
    }
}
