//! Compiles shaders with glslang, spirv-opt and naga, and checks their maps against the text that went in.

use framelight_shader::map::{Scope, SourceMap};
use framelight_shader::spirv::Op;
use framelight_shader::{EntryPoint, Module, SourceFile};
use std::collections::BTreeSet;
use std::process::Command;

const INCLUDED: &str = "float twice(float x) {
    float y = x * 2.0;
    return y;
}
float half_of(float x) { return x * 0.5; }
";

const GLSL: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"twice.h\"
layout(push_constant) uniform Push { vec4 tint; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    float sum = uv.y;
    for (int i = 0; i < 3; i++) {
        float part = twice(uv.x + i);
        sum += part;
    }
    // No code is here.
    for (int i = 0; i < 2; i++) {
        if (sum > 1.0) {
            if (sum > 2.0)
                sum = half_of(sum);
        }
    }
    colour = tint * sum;
}
";

const HLSL: &str = "#include \"twice.h\"
float4 main(float2 uv : TEXCOORD0) : SV_Target
{
    float sum = twice(uv.x);
    return float4(sum, uv, 1);
}
";

const WGSL: &str = "struct Varyings { @builtin(position) at: vec4f, @location(0) uv: vec2f }
@vertex fn other() -> @builtin(position) vec4f { var v = 1.0; v += 1.0; return vec4f(v); }
@fragment fn main(in: Varyings) -> @location(0) vec4f {
    var sum = 0.0;
    let scaled = in.uv * 3.0;
    if scaled.x > 2.0 {
        discard;
    }
    sum += scaled.y;
    let colour = vec4f(
        sum,
        sin(sum), 0.0, 1.0);
    return colour;
}
";

fn compile(text: &str, flags: &[&str], optimiser: &[&str]) -> Module {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.frag"), text).unwrap();
    std::fs::write(folder.path().join("twice.h"), INCLUDED).unwrap();
    let run = |program: &str, flags: &[&[&str]]| {
        let output = Command::new(program).current_dir(&folder).args(flags.concat()).args(["-o", "a.spv"]).output();
        let output = output.expect("these tests need the packages glslang-tools and spirv-tools");
        assert!(output.status.success(), "{output:?}");
    };
    run("glslangValidator", &[&["-V", "a.frag"], flags]);
    if !optimiser.is_empty() {
        run("spirv-opt", &[&["a.spv"], optimiser]);
    }
    Module::parse(&std::fs::read(folder.path().join("a.spv")).unwrap()).unwrap()
}

fn entry(module: &Module) -> EntryPoint {
    module.entry_points().find(|entry| entry.name == "main").unwrap()
}

fn map(module: &Module) -> SourceMap {
    module.map_source(&entry(module), &module.embedded_source().files)
}

fn lines(map: &SourceMap, file: u32) -> Vec<u32> {
    let lines = map.spots.values().filter(|spot| spot.place.file == file).map(|spot| spot.place.line);
    BTreeSet::from_iter(lines).into_iter().collect()
}

/// The scopes around the first instruction of a line, innermost first.
fn scopes(map: &SourceMap, file: u32, line: u32) -> Vec<u32> {
    let spots = map.spots.iter().filter(|(_, spot)| (spot.place.file, spot.place.line) == (file, line));
    let parent = |scope: &u32| match map.scopes[*scope as usize] {
        Scope::Block { parent } => Some(parent),
        Scope::Function { .. } => None,
    };
    std::iter::successors(Some(spots.min_by_key(|(offset, _)| **offset).unwrap().1.scope), parent).collect()
}

fn locals(map: &SourceMap, file: u32, line: u32) -> Vec<&str> {
    let scopes = scopes(map, file, line);
    let seen = map.variables.iter().filter(|it| it.scope.is_some_and(|scope| scopes.contains(&scope)));
    let mut names: Vec<_> = seen.map(|it| it.name.as_str()).collect();
    names.sort_unstable();
    names
}

fn function(map: &SourceMap, file: u32, line: u32) -> &Scope {
    &map.scopes[*scopes(map, file, line).last().unwrap() as usize]
}

#[test]
fn glsl_has_its_lines_includes_and_locals() {
    for flag in ["-g", "-gVS"] {
        let map = map(&compile(GLSL, &[flag], &[]));
        // Only newer glslangs give the closing brace a line.
        let statements = lines(&map, 0).into_iter().filter(|line| *line != 21);
        assert_eq!(Vec::from_iter(statements), [8, 9, 10, 11, 14, 15, 16, 17, 20], "{flag}");
        assert_eq!(lines(&map, 1), [2, 3, 5], "{flag}");
        assert_eq!(locals(&map, 0, 11), ["i", "part", "sum"], "{flag}");
        assert_eq!(locals(&map, 0, 17), ["i", "sum"], "{flag}");
        assert_eq!(locals(&map, 0, 20), ["sum"], "{flag}");
        assert_eq!(locals(&map, 1, 3), ["x", "y"], "{flag}");
        assert_eq!(*function(&map, 1, 3), Scope::Function { name: "twice".into(), inlined_at: None });
        let globals = map.global_links.iter().map(|link| map.variables[link.variable as usize].name.as_str());
        assert_eq!(BTreeSet::from_iter(globals), ["", "colour", "uv"].into(), "{flag}");
    }
}

#[test]
fn optimised_code_keeps_its_inlined_calls_and_values() {
    let map = map(&compile(GLSL, &["-gVS"], &["-O"]));
    let Scope::Function { name, inlined_at: Some(call) } = function(&map, 1, 2) else { panic!("not inlined") };
    assert_eq!((name.as_str(), call.place.file, call.place.line), ("twice", 0, 10));
    assert!(locals(&map, 1, 2).contains(&"x") && !locals(&map, 0, 20).contains(&"x"));
    assert!(locals(&map, 0, 20).contains(&"sum"));
    assert!(lines(&self::map(&compile(GLSL, &["-g"], &["-O"])), 0).contains(&20));
}

#[test]
fn later_versions_of_the_debug_information_are_read() {
    let mut bytes: Vec<u8> = compile(GLSL, &["-gVS"], &[]).words().iter().flat_map(|word| word.to_le_bytes()).collect();
    let version = bytes.windows(7).position(|part| part == b"Info.10").unwrap();
    bytes[version + 7] = b'2';
    assert!(lines(&map(&Module::parse(&bytes).unwrap()), 1).starts_with(&[2, 3]));
}

#[test]
fn hlsl_has_its_lines_and_locals() {
    for flag in ["-g", "-gVS"] {
        let map = map(&compile(HLSL, &["-D", "-e", "main", "-Od", flag], &[]));
        assert!(lines(&map, 0).ends_with(&[4, 5]) && lines(&map, 1).starts_with(&[2, 3]), "{flag}");
        assert!(locals(&map, 0, 5).contains(&"sum"), "{flag}");
    }
}

#[test]
fn wgsl_has_its_lets_arguments_and_returns() {
    let parsed = naga::front::wgsl::parse_str(WGSL).unwrap();
    let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&parsed).unwrap();
    let mut options = naga::back::spv::Options::default();
    options.flags |= naga::back::spv::WriterFlags::DEBUG;
    let language = naga::back::spv::SourceLanguage::Unknown;
    options.debug_info = Some(naga::back::spv::DebugInfo { source_code: WGSL, file_name: "a.wgsl", language });
    let module = Module::from_words(naga::back::spv::write_vec(&parsed, &info, &options, None).unwrap()).unwrap();
    let map = map(&module);
    let statements = lines(&map, 0).into_iter().filter(|line| !(11..=12).contains(line));
    assert_eq!(Vec::from_iter(statements), [5, 6, 7, 9, 10, 13]);
    assert_eq!(locals(&map, 0, 13), ["colour", "in", "scaled", "sum"]);
    let made_by = |name: &str| {
        let link =
            map.links.values().flatten().find(|link| map.variables[link.variable as usize].name == name).unwrap();
        module.disassemble().into_iter().find(|it| it.text.contains(&format!("%{} = ", link.id))).unwrap().text
    };
    assert!(made_by("scaled").contains("OpVectorTimesScalar %float2"));
    assert!(made_by("colour").contains("OpCompositeConstruct %float4"));
    assert!(made_by("in").contains("OpCompositeConstruct %Varyings"));
}

#[test]
fn line_directives_lead_back_to_the_text() {
    let text = "#version 450\nlayout(location = 0) out float o;\n#line 1\nvoid main() {\n    o = 1.0;\n#line 90\n    o += 2.0; }\n";
    assert_eq!(lines(&map(&compile(text, &["-g"], &[])), 0), [5, 7]);
}

#[test]
fn each_decompiled_statement_has_its_own_instructions() {
    for optimiser in [&[][..], &["--strip-debug"], &["-O", "--strip-debug"]] {
        let module = compile(GLSL, &[], optimiser);
        let (text, map) = module.map_decompiled(&entry(&module)).unwrap();
        assert!(!text.contains("#line") && !text.contains("line_directive"), "{text}");
        let breakable = lines(&map, 0);
        for (number, line) in (1..).zip(text.lines()) {
            let is_statement = ["for (", "if (", "return "].iter().any(|start| line.trim().starts_with(start));
            assert!(!is_statement || breakable.contains(&number), "line {number} of {text}");
            assert!(line.trim().len() > 1 || !breakable.contains(&number), "line {number} of {text}");
        }
        let scaling = module.disassemble().into_iter().find(|it| it.text.contains("OpVectorTimesScalar")).unwrap();
        let line = map.spots[&scaling.offset].place.line;
        let statement = text.lines().nth(line as usize - 1).unwrap();
        let factor = statement.rsplit_once(" * ").unwrap().1.trim_end_matches(';');
        assert!(locals(&map, 0, line).contains(&factor), "{factor} in {text}");
    }
}

#[test]
fn what_has_no_name_is_decompiled_under_its_place_in_the_pipeline() {
    let module = compile(GLSL, &[], &["--strip-debug"]);
    let (text, map) = module.map_decompiled(&entry(&module)).unwrap();
    for (declaration, name) in
        [("in vec2 in_0;", "in_0"), ("out vec4 out_0;", "out_0"), ("} push_constants;", "push_constants")]
    {
        assert!(text.contains(declaration) && map.variables.iter().any(|it| it.name == name), "{name} in {text}");
    }
}

#[test]
fn members_are_named_by_the_debug_information_once_their_own_names_are_stripped() {
    let text = "#version 450
        struct Light { vec3 tint; float power; };
        layout(binding = 0) uniform Lights { Light lights[2]; float gain; };
        struct Sum { vec3 total; int count; };
        layout(location = 0) out vec4 colour;
        void main() {
            Sum sum = Sum(lights[1].tint * gain, 1);
            colour = vec4(sum.total, sum.count);
        }";
    let module = compile(text, &["-gVS"], &[]);
    let kept = module.instructions().filter(|it| !matches!(it.op, Some(Op::Name | Op::MemberName)));
    let words = module.words()[..5].iter().chain(kept.flat_map(|it| &module.words()[it.offset..it.end()]));
    let map = map(&Module::from_words(words.copied().collect()).unwrap());
    let structs = BTreeSet::from_iter(map.member_names.values().map(|names| names.join(" ")));
    assert_eq!(Vec::from_iter(structs), ["lights gain", "tint power", "total count"]);
    assert_eq!(BTreeSet::from_iter(map.variables.iter().map(|it| &*it.name)), ["", "colour", "sum"].into());
}

#[test]
fn a_file_that_was_edited_is_noticed() {
    let module = compile(GLSL, &["-gV"], &[]);
    let names = module.embedded_source().missing;
    let mismatch = |text: &str| {
        let files = [SourceFile { name: names[0].clone(), text: text.into() }];
        module.mismatch(&entry(&module), &module.map_source(&entry(&module), &files), 0, &files[0])
    };
    assert_eq!(mismatch(GLSL), None);
    assert_eq!(mismatch(&GLSL.replace('\n', "\r\n")), None);
    for edited in [format!("\n{GLSL}"), GLSL.replace("sum", "total"), GLSL.replace("    // No code is here.\n", "")] {
        assert!(mismatch(&edited).is_some(), "{edited}");
    }
}

#[test]
fn disassembly_has_names_and_can_be_the_source() {
    let module = compile(GLSL, &[], &[]);
    let text: Vec<_> = module.disassemble().into_iter().map(|line| line.text).collect();
    for expected in ["OpCapability Shader", "%float_0.5 = OpConstant %float 0.5", "OpDecorate %uv Location 0"] {
        assert!(text.iter().any(|line| line == expected), "{expected} in {text:#?}");
    }
    let store = text.iter().position(|line| line.starts_with("  OpStore %colour")).unwrap() as u32 + 1;
    assert!(locals(&module.map_disassembly(&entry(&module)), 0, store).contains(&"%sum"));
}

#[test]
fn damaged_debug_information_is_read_without_panic() {
    let module = compile(HLSL, &["-D", "-e", "main", "-gVS"], &["-O"]);
    let (files, entry) = (module.embedded_source().files, entry(&module));
    let debug = module.instructions().filter(|it| it.op == Some(framelight_shader::spirv::Op::ExtInst));
    let mut spots = 0;
    for instruction in debug {
        // The last operand is often a parent, so this makes rings.
        for junk in [0, instruction.word(1)] {
            let mut words = module.words().to_vec();
            words[instruction.end() - 1] = junk;
            let damaged = Module::from_words(words).unwrap();
            spots += damaged.map_source(&entry, &files).spots.len() + damaged.disassemble().len();
        }
    }
    assert!(spots > 0);
}
