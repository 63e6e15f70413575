//! Reads and runs SPIR-V. SPIRV-Cross and glslang are other projects', and are left out.

use framelight_shader::patch::{RayAnswer, RayProbe, RayQuery, Slot};
use framelight_shader::run::{self, Coarse, Ending, Interpolation, Launch, Memory, Port};
use framelight_shader::run::{ImageArguments, ImageOperation, ImageResult};
use framelight_shader::{Module, Scalar};
use framelight_state::spirv::Stores;

/// The interpreter's own limit is millions, which would leave little time for other input.
const MOST_STEPS: u32 = 2000;

pub(super) fn read(input: &[u8]) -> bool {
    Stores::of(input);
    let Ok(module) = Module::parse(input) else { return false };
    let files = module.embedded_source().files;
    assert_eq!(module.disassemble().len(), module.instructions().count());
    for entry in module.entry_points().take(2) {
        for binding in module.reflect(&entry, &[(0, 3), (1, u64::MAX)]).bindings {
            _ = (binding.ty.to_string(), binding.ty.locations());
        }
        module.map_disassembly(&entry);
        let map = module.map_source(&entry, &files);
        run::Names::new(&module, &map);
        files.first().and_then(|file| module.mismatch(&entry, &map, 0, file));
    }
    true
}

pub(super) fn run(input: &[u8]) -> bool {
    Module::parse(input).ok().and_then(|module| interpret(&module)).is_some_and(|it| !matches!(it, Ending::Failed(_)))
}

/// Runs the first entry point in a quad, and looks at each result.
pub fn interpret(module: &Module) -> Option<Ending> {
    let launch = Launch {
        module,
        entry: &module.entry_points().next()?,
        specialization: &[],
        lanes: 4,
        traced: 0,
        runs_all: false,
        helpers: &[3],
        subgroup_size: 4,
        coarse: Coarse::Asked,
        names: None,
        linkage: None,
    };
    Some(run::run(&launch, &mut Host, &mut Host, &mut Looker { words: module.words(), steps: 0 }).ending)
}

/// Gives small numbers, which differ between lanes and places.
struct Host;

impl run::Inputs for Host {
    fn input(&mut self, lane: usize, _: Port, _: Scalar) -> Result<Option<u64>, String> {
        Ok(Some(lane as u64))
    }

    fn interpolated(&mut self, lane: usize, _: Port, _: Scalar, _: Interpolation) -> Result<u64, String> {
        Ok(lane as u64)
    }
}

impl run::Resources for Host {
    fn read(&mut self, _: Memory, offset: u64, bytes: &mut [u8]) -> Result<bool, String> {
        bytes[0] = (offset % 7) as u8;
        Ok(offset < 1 << 16)
    }

    fn size(&mut self, _: Slot) -> Result<u64, String> {
        Ok(64)
    }

    fn image(&mut self, _: &ImageOperation, _: usize, lanes: &[ImageArguments]) -> Result<Vec<ImageResult>, String> {
        Ok(vec![ImageResult { bits: [1, 2, 3, 4], doubt: None }; lanes.len()])
    }

    fn ray_query(&mut self, _: &RayProbe, _: &RayQuery) -> Result<RayAnswer, String> {
        Ok(RayAnswer::default())
    }

    fn describe(&mut self, _: Slot) -> String {
        String::new()
    }
}

struct Looker<'a> {
    words: &'a [u32],
    steps: u32,
}

impl run::Observer for Looker<'_> {
    fn wants_values(&self) -> bool {
        true
    }

    fn before(&mut self, _: usize) -> bool {
        self.steps += 1;
        self.steps < MOST_STEPS
    }

    fn after(&mut self, instruction: usize, lane: &mut dyn run::Inspect) {
        self.words.get(instruction + 2).and_then(|id| lane.look(*id));
    }
}
