//! The interpreter on damaged modules, and on what lavapipe cannot run or glslang does not write. The rest of what it
//! computes is tested against a driver, through the debugger.

use framelight_shader::patch::{RayAnswer, RayProbe, RayQuery, Slot};
use framelight_shader::run::{
    self, Coarse, Ending, ImageArguments, ImageOperation, ImageResult, Interpolation, Launch, Memory, Port,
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
    fn read(&mut self, _: Memory, offset: u64, bytes: &mut [u8]) -> Result<bool, String> {
        bytes[0] = offset as u8;
        Ok(true)
    }

    fn size(&mut self, _: Slot) -> Result<u64, String> {
        Ok(96)
    }

    fn image(&mut self, _: &ImageOperation, _: usize, lanes: &[ImageArguments]) -> Result<Vec<ImageResult>, String> {
        Ok(vec![ImageResult { bits: [1f32.to_bits().into(); 4], doubt: None }; lanes.len()])
    }

    fn ray_query(&mut self, _: &RayProbe, _: &RayQuery) -> Result<RayAnswer, String> {
        Err("there is no world".into())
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
    outcome(words, 0, Coarse::None).map(|it| it.ending)
}

fn outcome(words: Vec<u32>, traced: usize, coarse: Coarse) -> Option<run::Outcome> {
    let module = Module::from_words(words.clone()).ok()?;
    let entry = &module.entry_points().next()?;
    let launch = Launch {
        module: &module,
        entry,
        specialization: &[],
        lanes: 4,
        traced,
        runs_all: false,
        helpers: &[],
        subgroup_size: 4,
        coarse,
        names: None,
        linkage: None,
    };
    Some(run::run(&launch, &mut Ones, &mut Ones, &mut Looker(words, 0)))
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

/// A fragment shader that puts out `%result`, a uint. Its `%lane` counts the quad, and `%N` is that number.
fn assembled(modes: &str, code: &str) -> Vec<u32> {
    let numbers = [0, 1, 2, 3, 5, 16].map(|number| format!("%{number} = OpConstant %uint {number}")).join("\n");
    let text = format!(
        r#"%three = OpExtInstImport "SPV_AMD_shader_trinary_minmax"
        OpEntryPoint Fragment %main "main" %out %place
        {modes}
        OpDecorate %place BuiltIn SubgroupLocalInvocationId
        %void = OpTypeVoid %bool = OpTypeBool %uint = OpTypeInt 32 0 %float = OpTypeFloat 32 %half = OpTypeFloat 16
        %mask = OpTypeVector %uint 4 %block = OpTypeStruct %uint %plain = OpTypeFunction %void
        %to_out = OpTypePointer Output %uint %to_in = OpTypePointer Input %uint
        %to_block = OpTypePointer StorageBuffer %block %to_word = OpTypePointer StorageBuffer %uint
        {numbers}
        %between = OpConstant %float 2051
        %out = OpVariable %to_out Output %place = OpVariable %to_in Input %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %plain %start = OpLabel %lane = OpLoad %uint %place
        {code}
        OpStore %out %result OpReturn OpFunctionEnd"#
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("text"), text).unwrap();
    let output = std::process::Command::new("spirv-as").current_dir(&folder).arg("text").output();
    let output = output.expect("these tests need the package spirv-tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Module::parse(&std::fs::read(folder.path().join("out.spv")).unwrap()).unwrap().words().to_vec()
}

#[track_caller]
fn results(modes: &str, code: &str, coarse: Coarse) -> [u64; 4] {
    let words = assembled(modes, code);
    [0, 1, 2, 3].map(|lane| {
        let outcome = outcome(words.clone(), lane, coarse).unwrap();
        assert_eq!(outcome.ending, Ending::Returned);
        outcome.outputs[0].bits.unwrap()
    })
}

#[test]
fn lanes_meet_again_at_a_merge_block_wherever_it_lies() {
    let code = "%is_first = OpIEqual %bool %lane %0
        OpSelectionMerge %merge None OpBranchConditional %is_first %arm %merge
        %merge = OpLabel %result = OpGroupNonUniformIAdd %uint %3 Reduce %1 OpBranch %end
        %arm = OpLabel %alone = OpGroupNonUniformElect %bool %3 OpBranch %merge
        %end = OpLabel";
    assert_eq!(results("", code, Coarse::None), [4; 4]);
}

#[test]
fn lanes_meet_again_at_the_head_of_a_loop() {
    let code = "%is_first = OpIEqual %bool %lane %0 OpBranch %head
        %head = OpLabel %turn = OpPhi %uint %0 %start %next %tail
        %result = OpGroupNonUniformIAdd %uint %3 Reduce %1 %goes_on = OpULessThan %bool %turn %2
        OpLoopMerge %end %tail None OpBranchConditional %goes_on %body %end
        %body = OpLabel OpSelectionMerge %merge None OpBranchConditional %is_first %arm %merge
        %arm = OpLabel %alone = OpGroupNonUniformElect %bool %3 OpBranch %merge
        %merge = OpLabel OpBranch %tail
        %tail = OpLabel %next = OpIAdd %uint %turn %1 OpBranch %head
        %end = OpLabel";
    assert_eq!(results("", code, Coarse::None), [4; 4]);
}

#[test]
fn a_coarse_derivative_is_that_of_the_quads_first_row() {
    let code = |op: &str| {
        format!(
            "%square = OpIMul %uint %lane %lane %height = OpConvertUToF %float %square
            %slope = {op} %float %height %result = OpConvertFToU %uint %slope"
        )
    };
    assert_eq!(results("", &code("OpDPdx"), Coarse::Asked), [1, 1, 5, 5]);
    assert_eq!(results("", &code("OpDPdxCoarse"), Coarse::Asked), [1; 4]);
    assert_eq!(results("", &code("OpDPdx"), Coarse::Unasked), [1; 4]);
    assert_eq!(results("", &code("OpDPdxFine"), Coarse::Unasked), [1, 1, 5, 5]);
}

#[test]
fn floats_are_flushed_and_rounded_as_the_shader_asks() {
    let doubled = "%tiny = OpBitcast %float %lane %sum = OpFAdd %float %tiny %tiny %result = OpBitcast %uint %sum";
    assert_eq!(results("", doubled, Coarse::None), [0, 2, 4, 6]);
    assert_eq!(results("OpExecutionMode %main DenormFlushToZero 32", doubled, Coarse::None), [0; 4]);
    let narrowed = "%narrow = OpFConvert %half %between %result = OpConvertFToU %uint %narrow";
    for (mode, expected) in [("RTE", 2052), ("RTZ", 2050), ("RTP", 2052), ("RTN", 2050)] {
        assert_eq!(results(&format!("OpDecorate %narrow FPRoundingMode {mode}"), narrowed, Coarse::None)[0], expected);
    }
}

#[test]
fn the_vendors_instructions_that_translators_of_direct3d_write() {
    let middle = "%result = OpExtInst %uint %three UMid3AMD %1 %lane %2";
    assert_eq!(results("", middle, Coarse::None), [1, 1, 2, 2]);
    let partitioned = "%odd = OpBitwiseAnd %uint %lane %1 %alike = OpGroupNonUniformPartitionNV %mask %odd
        %result = OpGroupNonUniformIAdd %uint %3 PartitionedReduceNV %lane %alike";
    assert_eq!(results("", partitioned, Coarse::None), [2, 4, 2, 4]);
    // By its number, for older assemblers. Each word of the buffer holds its offset.
    let raw = format!(
        "OpNop !{} %to_word %word %buffer %16 %lane %16 %result = OpLoad %uint %word",
        7 << 16 | spirv::Op::RawAccessChainNV as u32
    );
    assert_eq!(results("", &raw, Coarse::None), [16, 32, 48, 64]);
}

#[test]
fn an_unknown_instruction_with_no_result_is_not_passed_over() {
    let words = assembled("", "%result = OpCopyObject %uint %0 OpCooperativeMatrixStoreNV %buffer %lane %1 %0");
    let Some(Ending::Failed(reason)) = ending(words) else { panic!("it ran") };
    assert!(reason.starts_with("OpCooperativeMatrixStoreNV") && reason.contains("does not support"), "{reason}");
}

#[test]
fn an_output_is_named_as_in_the_source_and_apart_from_an_input() {
    use framelight_shader::map::{Link, SourceMap, SourceVariable};
    let module = Module::from_words(assembled("", "%result = OpCopyObject %uint %0")).unwrap();
    let interface = module.entry_points().next().unwrap().interface;
    let map = SourceMap {
        variables: vec![SourceVariable { name: "color".into(), scope: None }],
        global_links: interface.iter().map(|&id| Link { variable: 0, id, path: Vec::new() }).collect(),
        ..SourceMap::default()
    };
    let names = run::Names::new(&module, &map);
    assert_eq!([0, 1].map(|at| names.of_global(interface[at])), [Some("out_color"), Some("color")]);
}
