//! From flags to an invocation, and back.

use super::hits::Place;
use crate::cli::WrongUsage;
use crate::cli::open::OpenCapture;
use crate::cli::query::{FrameChoice, Moment, Part, inputs};
use crate::typed;
use framelight_protocol::{
    At, History, Inspection, Invocation, Outcome, Request, Shader, ShaderId, Source, SourceForm, Start, Trace,
};

const STAGES: [(&str, &str); 8] = [
    ("vertex", "vert"),
    ("tessellation_control", "tesc"),
    ("tessellation_evaluation", "tese"),
    ("geometry", "geom"),
    ("fragment", "frag"),
    ("compute", "comp"),
    ("task", "task"),
    ("mesh", "mesh"),
];

#[derive(clap::Args)]
pub struct Choice {
    /// The draw or the dispatch
    #[arg(long, value_name = "E", required_unless_present = "shader")]
    event: Option<u32>,
    #[command(flatten)]
    frame: FrameChoice,
    /// A fragment at this pixel, from the top left
    #[arg(long, value_name = "X,Y", value_parser = typed::pixel, group = "invocation", requires = "event")]
    pixel: Option<(u32, u32)>,
    /// A vertex, by its row in the draw as `mesh` lists it for the stage
    #[arg(long, value_name = "V", group = "invocation", requires = "event")]
    vertex: Option<u32>,
    /// A compute, task or mesh thread, by its global id; for --stage geometry, PRIMITIVE,INVOCATION,INSTANCE
    #[arg(long, value_name = "X,Y,Z", value_parser = typed::thread, group = "invocation", requires = "event")]
    thread: Option<[u32; 3]>,
    /// Find an invocation of this shader that reaches the first breakpoint
    #[arg(long, value_name = "ID", conflicts_with_all = ["invocation", "stage"])]
    shader: Option<ShaderId>,
    /// vertex, tessellation_control, tessellation_evaluation, geometry, fragment, compute, task or mesh
    #[arg(long, value_name = "S", value_parser = parse_stage)]
    stage: Option<String>,
    /// The instance, numbered as gl_InstanceIndex is [default: for a vertex, the draw's first]
    #[arg(long, value_name = "N", requires = "invocation", conflicts_with_all = ["thread", "fragment"])]
    instance: Option<u32>,
    /// Which of the draw's fragments at the pixel, from 0 [default: the last that passed]
    #[arg(long, value_name = "N", requires = "pixel", conflicts_with_all = ["vertex", "thread"])]
    fragment: Option<u32>,
    /// Which draw of an indirect or multi-draw call
    #[arg(long, value_name = "N", requires = "invocation", conflicts_with = "fragment")]
    draw: Option<u32>,
    /// Which sequence of generated commands
    #[arg(long, value_name = "N", requires = "invocation")]
    sequence: Option<u32>,
    /// The view of a multiview pass
    #[arg(long, value_name = "N", requires = "invocation", conflicts_with_all = ["thread", "layer", "face"])]
    view: Option<u32>,
    /// The task workgroup that started a mesh shader's thread
    #[arg(long, value_name = "X,Y,Z", value_parser = typed::thread, requires = "thread", conflicts_with_all = ["vertex", "pixel"])]
    task: Option<[u32; 3]>,
    /// The image that the pixel is of [default: the draw's first attachment]
    #[arg(long, requires = "pixel", conflicts_with_all = ["vertex", "thread"])]
    image: Option<String>,
    #[command(flatten)]
    part: Part,
}

fn parse_stage(text: &str) -> Result<String, String> {
    let text = text.replace('-', "_");
    let stage = STAGES.iter().find(|(name, short)| text == *name || text == *short).map(|stage| stage.0.to_owned());
    stage.ok_or_else(|| format!("write one of {}", STAGES.map(|stage| stage.0).join(", ")))
}

impl Choice {
    pub fn at(&self) -> At {
        At { frame: self.frame.number, event: self.event }
    }

    pub fn start(&self, first_break: Option<&Place>, capture: &mut OpenCapture) -> anyhow::Result<Start> {
        let Self { instance, draw, view, task, .. } = *self;
        let mismatch = |flag: &str, stage: &str| {
            let remedy = match stage {
                "fragment" => "--pixel",
                "compute" | "task" | "mesh" => "--thread",
                _ => "--vertex",
            };
            Err(WrongUsage(format!("{flag} names no invocation of a {stage} shader; give {remedy}")).into())
        };
        match (self.pixel, self.vertex, self.thread, self.stage.as_deref()) {
            (Some((x, y)), _, _, None | Some("fragment")) => self.fragment_at(x, y, capture),
            (Some(_), _, _, Some(stage)) => mismatch("--pixel", stage),
            (_, Some(_), _, Some(stage @ ("fragment" | "compute" | "task"))) => mismatch("--vertex", stage),
            (_, Some(row), _, stage) => {
                let stage = stage.unwrap_or("vertex").into();
                Ok(Start::Vertex { stage, row, instance, draw: draw.or(self.sequence).unwrap_or(0), view })
            }
            (_, _, Some(id), None | Some("compute" | "task" | "mesh" | "geometry")) => {
                let draw = self.sequence.or(draw).unwrap_or(0);
                Ok(Start::Thread { stage: self.stage.clone(), id, task: task.unwrap_or_default(), draw })
            }
            (_, _, Some(_), Some(stage)) => mismatch("--thread", stage),
            (None, None, None, _) => {
                let shader = self.shader.map_or_else(|| self.shader_of_event(capture), Ok)?;
                let source: Source = capture.ask(Request::Source { shader, form: SourceForm::Best })?;
                let line = first_break.map(|place| place.resolve(&source)).transpose()?;
                Ok(Start::Reaching { shader, line })
            }
        }
    }

    /// That of the chosen stage, or else of the last.
    fn shader_of_event(&self, capture: &mut OpenCapture) -> anyhow::Result<ShaderId> {
        let bound = capture.ask::<Inspection>(Request::Inspect { at: self.at() })?.shaders;
        let shaders: Vec<Shader> = capture.ask(Request::Shaders { frame: self.frame.number })?;
        let shaders = || shaders.iter().filter(|shader| bound.contains(&shader.id));
        let of_stage = |stage: &str| shaders().find(|shader| shader.stage == stage);
        let found = self.stage.as_deref().map_or_else(|| of_stage("fragment").or(shaders().next_back()), of_stage);
        let which = self.stage.iter().fold("shader".into(), |noun: String, stage| format!("{stage} {noun}"));
        let problem = format!("the event runs no {which}; `shaders` lists each shader's events");
        Ok(found.ok_or(WrongUsage(problem))?.id)
    }

    fn fragment_at(&self, x: u32, y: u32, capture: &mut OpenCapture) -> anyhow::Result<Start> {
        let Self { instance, draw, sequence, event, .. } = *self;
        let (mut part, must_search) = (self.part.subresource(), instance.is_some() || draw.is_some());
        part.layer = self.view.unwrap_or(part.layer);
        let target = match &self.image {
            Some(name) => {
                let moment = Moment { frame: FrameChoice { number: self.frame.number }, event };
                Some((moment.find_image(capture, name)?.id, part))
            }
            None if must_search || part != Default::default() => {
                let inspection: Inspection = capture.ask(Request::Inspect { at: self.at() })?;
                let first = inspection.outputs.first().ok_or(WrongUsage("the event draws into no image".into()))?;
                part.mip = part.mip.max(first.subresource.mip);
                part.layer = part.layer.saturating_add(first.subresource.layer);
                Some((first.image.id, part))
            }
            None => None,
        };
        let Some((image, subresource)) = target.filter(|_| must_search) else {
            return Ok(Start::Fragment { target, pixel: [x, y], index: self.fragment, sequence });
        };
        let history: History = capture.ask(Request::History { image, at: self.at(), subresource, x, y })?;
        let entries = history.entries.iter().filter(|it| Some(it.event) == event);
        let fragments = entries.filter(|it| sequence.is_none() || it.sequence == sequence).flat_map(|it| &it.fragments);
        let chosen = fragments
            .filter(|it| (instance.is_none() || it.instance == instance) && draw.is_none_or(|draw| it.draw == draw))
            .max_by_key(|it| (it.outcome == Outcome::Passed, it.outcome.is_after_shading()));
        let Some(Invocation::Fragment { sequence, index }) = chosen.and_then(|it| it.invocation) else {
            let problem = format!("that instance or draw has no fragment at {x},{y}; `history` lists those there are");
            return Err(WrongUsage(problem).into());
        };
        Ok(Start::Fragment { target, pixel: [x, y], index: Some(index), sequence })
    }
}

/// The flags that choose the trace's invocation.
pub fn flags(trace: &Trace) -> String {
    let flag = |name: &str, number: Option<u32>| number.map(|it| format!(" --{name} {it}")).unwrap_or_default();
    let nonzero = |name: &str, number: Option<u32>| flag(name, number.filter(|number| *number > 0));
    let own = match &trace.start {
        Start::Fragment { target, pixel: [x, y], index, sequence } => {
            let image = target.map(|(image, part)| format!(" --image {image}{}", inputs::part_flags(part)));
            let more = flag("fragment", *index) + &flag("sequence", *sequence);
            format!("--pixel {x},{y}{}{more}", image.unwrap_or_default())
        }
        Start::Vertex { stage, row, instance, draw, view } => {
            let more = nonzero("instance", *instance) + &nonzero("draw", Some(*draw)) + &nonzero("view", *view);
            format!("--vertex {row} --stage {stage}{more}")
        }
        Start::Thread { stage, id: [x, y, z], task: task @ [i, j, k], draw } => {
            let stage = stage.as_ref().map(|stage| format!(" --stage {stage}")).unwrap_or_default();
            let task = if *task == [0; 3] { String::new() } else { format!(" --task {i},{j},{k}") };
            format!("--thread {x},{y},{z}{stage}{task}{}", nonzero("draw", Some(*draw)))
        }
        Start::Reaching { shader, .. } => format!("--shader {shader}"),
    };
    format!("--frame {} --event {} {own}", trace.at.frame, trace.at.event)
}
