//! The shaders and the fixed-function state of a draw or dispatch, put in words only when two differ.

use super::facts::{Fact, digest, flatten, value_digest};
use crate::answer::variables::scalar_value;
use crate::bound::{DynamicValues, FixedState};
use crate::{Capture, Cursor, ShaderStage};
use framelight_protocol::Value;
use framelight_schema::{self as schema, Handle, f};
use framelight_shader::Stage;
use framelight_state::effects::Work;
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::rc::Rc;

pub(super) struct Settings<'a> {
    capture: &'a Capture,
    pub pipeline: Id,
    pub stages: Vec<&'a ShaderStage>,
    /// For a draw, with the number of its colour attachments.
    dynamic: Option<(DynamicValues<'a>, usize)>,
    pub vertex_input: schema::Value<'a>,
    /// Of its shaders' code and constants.
    pub shaders: u64,
    /// Of all of it.
    pub digest: u64,
    facts: OnceCell<Vec<Fact>>,
}

/// Shares one [`Settings`] among all events that have it.
#[derive(Default)]
pub(super) struct KnownSettings<'a> {
    all: FxHashMap<u64, Rc<Settings<'a>>>,
    /// The digests of a pipeline's or shader object's shaders, and of its creation.
    holders: FxHashMap<Id, (u64, u64)>,
    /// Of the dynamic state, until a command changes it.
    pub dynamic: Option<u64>,
}

impl<'a> KnownSettings<'a> {
    pub fn at(&mut self, cursor: &Cursor<'a>, work: Work) -> Rc<Settings<'a>> {
        let (capture, bound) = (cursor.capture, cursor.bound());
        let colors = capture.subpass_at(cursor.event()).map_or(0, |(_, subpass)| subpass.colors.len());
        let dynamic = *self.dynamic.get_or_insert_with(|| {
            let values = bound.dynamic.all().map(|(setting, index, it)| (setting, index, value_digest(it, true)));
            digest((values.collect::<Vec<_>>(), value_digest(cursor.fixed().vertex_input(), true)))
        });
        let (is_draw, point) = (work == Work::Draw, bound.point(work));
        let state = is_draw.then_some((dynamic, colors));
        let make = || {
            let of_holder = |holder| *self.holders.entry(holder).or_insert_with(|| holder_digests(capture, holder));
            let (shaders, creations): (Vec<_>, Vec<_>) = cursor.holders().map(of_holder).unzip();
            Rc::new(Settings {
                capture,
                pipeline: point.pipeline,
                stages: cursor.stages().collect(),
                dynamic: is_draw.then(|| (bound.dynamic.clone(), colors)),
                vertex_input: if is_draw { cursor.fixed().vertex_input() } else { schema::Value::NULL },
                shaders: digest(&shaders),
                digest: digest((shaders, creations, state)),
                facts: OnceCell::new(),
            })
        };
        self.all.entry(digest((point.pipeline, &point.shader_objects, state))).or_insert_with(make).clone()
    }
}

fn code_digest(capture: &Capture, stage: &ShaderStage) -> u64 {
    let shader = &capture.shaders()[stage.shader as usize];
    digest((shader.code.as_ref().ok().map(|(module, _)| module.words()), &shader.entry_point))
}

fn holder_digests(capture: &Capture, holder: Id) -> (u64, u64) {
    let of_stage = |stage| {
        let constants: Vec<_> = capture.reflection(stage).spec_constants.iter().map(|it| it.bits).collect();
        (code_digest(capture, stage), constants)
    };
    let libraries: Vec<_> = capture.pipeline(holder).iter().flat_map(|pipeline| pipeline.libraries()).collect();
    let creation = |id| value_digest(capture.create_info_of(Handle::Pipeline, id), true);
    let creations: Vec<_> = libraries.into_iter().chain([holder]).map(creation).collect();
    (digest(capture.stages(holder).iter().map(of_stage).collect::<Vec<_>>()), digest(creations))
}

impl Settings<'_> {
    pub fn facts(&self) -> &[Fact] {
        self.facts.get_or_init(|| {
            let mut facts: Vec<_> = self.stages.iter().flat_map(|stage| self.shader_facts(stage)).collect();
            let Some((dynamic, colors)) = &self.dynamic else { return facts };
            let state = FixedState { pipeline: self.capture.pipeline(self.pipeline), dynamic };
            let tessellates = self.stages.iter().any(|stage| stage.stage == Stage::TessellationControl);
            for (section, fields) in self.capture.fixed_sections(state, *colors, tessellates) {
                facts.extend(flatten(section, fields));
            }
            let lists = [
                (f::pVertexAttributeDescriptions, f::location, "location"),
                (f::pVertexBindingDescriptions, f::binding, "binding"),
            ];
            for (list, number, noun) in lists {
                for item in self.vertex_input.get(list).iter() {
                    let name = format!("vertex_input.{noun}_{}", item.get(number).u32());
                    facts.extend(flatten(&name, self.capture.fields(item)));
                }
            }
            facts
        })
    }

    fn shader_facts(&self, stage: &ShaderStage) -> Vec<Fact> {
        let path = format!("shaders.{}", stage.stage.name());
        let mut facts = vec![(path.clone(), Value::Text(format!("code {:016x}", code_digest(self.capture, stage))))];
        facts.extend(self.capture.reflection(stage).spec_constants.iter().map(|it| {
            let name = it.name_or_id();
            (format!("{path}.specialization.{name}"), scalar_value(it.scalar, it.bits))
        }));
        facts
    }
}
