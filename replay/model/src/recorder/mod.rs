//! Turns a run of a shader into steps by source line, with the changes of its variables between them.

mod calls;
mod variables;

pub use variables::data;

use calls::Calls;
use framelight_protocol::{Alert, AlertKind, Line, Recording, Step};
use framelight_shader::map::{Place, Scope, SourceMap, Spot};
use framelight_shader::run::{self, Concern, Ending, ImageArguments, ImageOperation, ImageResult, Inputs, Inspect};
use framelight_shader::run::{Launch, Names, Observer, Outcome, Resources, Shown};
use variables::Variables;

const MOST_ALERTS: usize = 1000;
const MOST_READS: usize = 4096;

/// With its step.
pub type ImageRead = (u32, ImageOperation, ImageArguments, ImageResult);

pub fn record(
    launch: &Launch,
    map: &SourceMap,
    inputs: &mut dyn Inputs,
    resources: &mut dyn Resources,
) -> (Outcome, Recording, Vec<ImageRead>) {
    let mut spots = vec![None; launch.module.words().len()];
    for (offset, spot) in &map.spots {
        spots.get_mut(*offset).into_iter().for_each(|slot| *slot = Some(*spot));
    }
    let names = Names::new(launch.module, map);
    let mut recorder = Recorder {
        map,
        last_run_in: vec![0; spots.len()],
        spots,
        steps: Vec::new(),
        alerts: Vec::new(),
        alerted: [(0, None); 4],
        reads: Vec::new(),
        calls: Calls::new(map),
        variables: Variables::new(map, &names),
    };
    let outcome = run::run(&Launch { names: Some(&names), ..*launch }, inputs, resources, &mut recorder);
    let cut_short = match &outcome.ending {
        Ending::Limit(count) => Some(format!("the run was stopped after {count} instructions: a loop may never end")),
        Ending::Failed(reason) => Some(reason.clone()),
        Ending::Returned | Ending::Discarded => None,
    };
    let outer = |scope: &Scope| if let Scope::Block { parent } = scope { Some(*parent) } else { None };
    let recording = Recording {
        steps: recorder.steps,
        calls: recorder.calls.all,
        scopes: map.scopes.iter().map(outer).collect(),
        variables: recorder.variables.all,
        changes: recorder.variables.changes,
        alerts: recorder.alerts,
        cut_short,
        was_discarded: outcome.ending == Ending::Discarded,
    };
    (outcome, recording, recorder.reads)
}

/// Whether the traced lane enters a line.
pub fn reaches(
    launch: &Launch,
    map: &SourceMap,
    place: Place,
    inputs: &mut dyn Inputs,
    resources: &mut dyn Resources,
) -> bool {
    struct Search(Vec<usize>, bool);
    impl Observer for Search {
        fn before(&mut self, instruction: usize) -> bool {
            self.1 |= self.0.contains(&instruction);
            !self.1
        }
    }
    let mut search = Search(map.spots.iter().filter(|(_, spot)| spot.place == place).map(|it| *it.0).collect(), false);
    run::run(launch, inputs, resources, &mut search);
    search.1
}

fn line_of(Place { file, line }: Place) -> Line {
    Line { file, line }
}

struct Recorder<'a> {
    map: &'a SourceMap,
    /// By instruction.
    spots: Vec<Option<Spot>>,
    /// By instruction, how many steps there were when it last ran.
    last_run_in: Vec<usize>,
    steps: Vec<Step>,
    alerts: Vec<Alert>,
    /// For each kind, how many there are and the step of the last.
    alerted: [(usize, Option<u32>); 4],
    reads: Vec<ImageRead>,
    calls: Calls<'a>,
    variables: Variables<'a>,
}

impl Recorder<'_> {
    fn step(&self) -> u32 {
        self.steps.len().saturating_sub(1) as u32
    }
}

impl Observer for Recorder<'_> {
    fn wants_values(&self) -> bool {
        true
    }

    fn began(&mut self, lane: &mut dyn Inspect) {
        self.map.global_links.iter().for_each(|link| self.variables.link(link, None, lane));
    }

    fn before(&mut self, instruction: usize) -> bool {
        let Some(spot) = self.spots[instruction] else { return true };
        let (call, was_at) = self.calls.arrive(spot);
        let line = line_of(spot.place);
        // A loop on one line enters it again with each turn.
        let is_again = self.last_run_in[instruction] == self.steps.len();
        let last = self.steps.last().filter(|last| last.call == call);
        if is_again || last.is_none_or(|last| last.line != line) {
            let (resumes, changes) = (last.is_none() && was_at == Some(line), self.variables.changes.len() as u32);
            self.steps.push(Step { line, instruction: instruction as u32, call, scope: spot.scope, changes, resumes });
        }
        self.last_run_in[instruction] = self.steps.len();
        true
    }

    fn after(&mut self, instruction: usize, lane: &mut dyn Inspect) {
        for link in self.map.links.get(&instruction).into_iter().flatten() {
            let scope = self.map.variables.get(link.variable as usize).and_then(|variable| variable.scope);
            let owner = scope.map(|scope| (self.calls.owner_of(scope), scope));
            self.variables.link(link, owner, lane);
        }
    }

    fn called(&mut self) {
        self.calls.deepen();
    }

    fn returned(&mut self) {
        self.calls.leave().for_each(|call| self.variables.forget(call));
    }

    fn stored(&mut self, variable: u32, path: &[u32], value: Shown) {
        self.variables.store(variable, path, &value);
    }

    fn read_image(&mut self, operation: &ImageOperation, arguments: &ImageArguments, result: &ImageResult) {
        if self.reads.len() < MOST_READS {
            self.reads.push((self.step(), operation.clone(), arguments.clone(), result.clone()));
        }
    }

    fn concern(&mut self, kind: Concern, text: String) {
        let (step, (count, last)) = (self.step(), &mut self.alerted[kind as usize]);
        let kind = match kind {
            Concern::Nan => AlertKind::Nan,
            Concern::Infinite => AlertKind::Infinite,
            Concern::OutOfBounds => AlertKind::OutOfBounds,
            Concern::Undefined => AlertKind::Undefined,
        };
        if last.replace(step) != Some(step) && *count < MOST_ALERTS {
            *count += 1;
            self.alerts.push(Alert { step, kind, text });
        }
    }
}
