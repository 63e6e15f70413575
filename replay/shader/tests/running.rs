//! The interpreter on damaged modules. What it computes is tested against a driver, through the debugger.

use framelight_shader::patch::Slot;
use framelight_shader::run::{
    self, Ending, ImageArguments, ImageOperation, ImageResult, Interpolation, Launch, Memory, Port,
};
use framelight_shader::{Module, Scalar};

const SOURCE: &str = "
struct Lights { turn: mat3x3<f32>, list: array<vec4<f32>> }
@group(0) @binding(0) var<storage> lights: Lights;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var how: sampler;
fn shade(at: vec2<f32>) -> vec3<f32> { return lights.turn * normalize(textureSample(picture, how, at).rgb); }
@fragment fn main(@location(0) at: vec2<f32>) -> @location(0) vec4<f32> {
    var sums = array(shade(at), vec3(dpdx(at), 1.0));
    switch u32(at.x) { case 3u: { discard; } default: { sums[u32(at.y)] += lights.list[arrayLength(&lights.list) - 1u].xyz; } }
    return vec4(sums[0] + sums[1], f32(pack4x8unorm(at.xyxy) >> 3u));
}";

struct Ones;

impl run::Inputs for Ones {
    fn input(&mut self, _: usize, _: Port, _: Scalar) -> Result<Option<u64>, String> {
        Ok(Some(1f32.to_bits().into()))
    }

    fn interpolated(&mut self, _: usize, _: Port, _: Scalar, _: Interpolation) -> Result<u64, String> {
        Ok(0)
    }
}

impl run::Resources for Ones {
    fn read(&mut self, _: Memory, _: u64, _: &mut [u8]) -> Result<bool, String> {
        Ok(true)
    }

    fn size(&mut self, _: Slot) -> Result<u64, String> {
        Ok(96)
    }

    fn image(&mut self, _: &ImageOperation, _: usize, lanes: &[ImageArguments]) -> Result<Vec<ImageResult>, String> {
        Ok(vec![ImageResult { bits: [1f32.to_bits().into(); 4], doubt: None }; lanes.len()])
    }

    fn describe(&mut self, _: Slot) -> String {
        String::new()
    }
}

/// Looks at every result, and stops a loop that the damage has made.
struct Looker(Vec<u32>, u32);

impl run::Observer for Looker {
    fn wants_values(&self) -> bool {
        true
    }

    fn before(&mut self, _: usize) -> bool {
        self.1 += 1;
        self.1 < 1000
    }

    fn after(&mut self, instruction: usize, lane: &mut dyn run::Inspect) {
        self.0.get(instruction + 2).and_then(|id| lane.look(*id));
    }
}

fn ending(words: Vec<u32>) -> Option<Ending> {
    let module = Module::from_words(words.clone()).ok()?;
    let entry = &module.entry_points().next()?;
    let launch = Launch {
        module: &module,
        entry,
        specialization: &[],
        lanes: 4,
        traced: 0,
        runs_all: false,
        helpers: &[],
        subgroup_size: 4,
    };
    Some(run::run(&launch, &mut Ones, &mut Ones, &mut Looker(words, 0)).ending)
}

fn compiled() -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(SOURCE).unwrap();
    let info = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all())
        .validate(&module);
    naga::back::spv::write_vec(&module, &info.unwrap(), &Default::default(), None).unwrap()
}

#[test]
fn a_damaged_module_ends_with_a_reason() {
    let (words, mut rng) = (compiled(), fastrand::Rng::with_seed(1));
    assert_eq!(ending(words.clone()), Some(Ending::Returned));
    let damaged = (0..3000).filter_map(|_| {
        let (mut words, at) = (words.clone(), rng.usize(5..words.len()));
        words[at] = [rng.u32(..words[3]), words[at] ^ 1 << rng.u32(..32), u32::MAX][rng.usize(..3)];
        ending(words)
    });
    assert!(damaged.filter(|ending| matches!(ending, Ending::Failed(_))).count() > 100);
}

#[test]
fn an_instruction_that_is_not_supported_is_named() {
    let mut words = compiled();
    let found = framelight_shader::instructions(&words).find(|it| it.op == Some(spirv::Op::ShiftRightLogical));
    let at = found.unwrap().offset;
    words[at] = words[at] & !0xffff | spirv::Op::ReadClockKHR as u32;
    let Some(Ending::Failed(reason)) = ending(words) else { panic!("it ran") };
    assert!(reason.starts_with("OpReadClockKHR") && reason.contains("does not support"), "{reason}");
}
