//! Compiles shaders with glslang and naga, and checks that what their source says is read back.

use framelight_shader::{Error, Module, Reflection, Stage, Type};
use std::process::Command;

const FRAGMENT: &str = "#version 450
layout(constant_id = 3) const int LIGHTS = 2;
struct Light { vec3 direction; float power; };
layout(set = 1, binding = 2, std140) uniform Scene {
    float time;
    layout(row_major) mat3x2 warp;
    Light lights[LIGHTS + 1];
} scene;
layout(set = 0, binding = 0) uniform sampler2DArray layers[4];
layout(set = 0, binding = 1) uniform sampler2D unused;
layout(push_constant) uniform Push { layout(offset = 16) vec4 tint; };
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 colour;
void cut() { if (scene.time > 1.0) discard; }
void main() {
    cut();
    colour = texture(layers[1], vec3(uv, 0)) * tint * scene.lights[0].power;
}
";

fn glsl(name: &str, source: &str, flags: &[&str]) -> Module {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), source).unwrap();
    let output = Command::new("glslangValidator")
        .current_dir(&folder)
        .args(["-V", name, "-o", "out.spv"])
        .args(flags)
        .output()
        .expect("these tests need glslangValidator, from the package glslang-tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    Module::parse(&std::fs::read(folder.path().join("out.spv")).unwrap()).unwrap()
}

fn reflect(module: &Module, name: &str, stage: Stage, specialization: &[(u32, u64)]) -> Reflection {
    module.reflect(&module.entry_point(name, stage).unwrap(), specialization)
}

#[test]
fn bindings_and_interface_have_their_names() {
    let reflection = reflect(&glsl("a.frag", FRAGMENT, &[]), "main", Stage::Fragment, &[]);
    let bindings: Vec<_> =
        reflection.bindings.iter().map(|b| format!("{} {} {} {}", b.set, b.binding, b.ty, b.name)).collect();
    assert_eq!(bindings, ["0 0 sampler2DArray[4] layers", "1 2 Scene scene"]);
    assert_eq!(reflection.push_constants.unwrap().name, "Push");
    assert_eq!((reflection.inputs[0].location, reflection.inputs[0].name.as_str()), (1, "uv"));
    assert_eq!(reflection.outputs[0].ty.to_string(), "vec4");
    assert!(reflection.discards && !reflection.writes_depth && !reflection.early_fragment_tests);
}

#[test]
fn blocks_follow_std140_and_specialization() {
    let reflection = reflect(&glsl("a.frag", FRAGMENT, &[]), "main", Stage::Fragment, &[(3, 5)]);
    let Type::Struct { members, .. } = &*reflection.bindings[1].ty else { panic!("not a block") };
    let layout: Vec<_> = members.iter().map(|m| (m.ty.to_string(), m.offset, m.row_major, m.matrix_stride)).collect();
    assert_eq!(layout[1], ("mat3x2".into(), 16, true, 16));
    assert_eq!((layout[2].0.as_str(), layout[2].1), ("Light[6]", 48));
    assert!(matches!(*members[2].ty, Type::Array { stride: 16, .. }));
    assert_eq!((reflection.spec_constants[0].name.as_str(), reflection.spec_constants[0].bits), ("LIGHTS", 5));
}

#[test]
fn workgroup_size_is_specialised() {
    let source = "#version 450\nlayout(local_size_x_id = 0, local_size_y = 2) in;\nvoid main() {}";
    for target in ["vulkan1.0", "vulkan1.3"] {
        let module = glsl("a.comp", source, &["--target-env", target]);
        assert_eq!(reflect(&module, "main", Stage::Compute, &[(0, 64)]).workgroup_size, Some([64, 2, 1]));
    }
}

#[test]
fn embedded_source_is_the_authors_text() {
    for flags in [&["-g"][..], &["-g", "--target-env", "vulkan1.2"], &["-gVS"]] {
        let source = glsl("a.frag", FRAGMENT, flags).embedded_source();
        assert_eq!(source.language, Some("GLSL"), "{flags:?}");
        assert_eq!((source.files[0].name.as_str(), source.files[0].text.as_str()), ("a.frag", FRAGMENT), "{flags:?}");
    }
    let long = format!("{FRAGMENT}{}", "// filler\n".repeat(40_000));
    assert!(glsl("a.frag", &long, &["-g"]).embedded_source().files[0].text == long);
    assert!(glsl("a.frag", FRAGMENT, &[]).embedded_source().files.is_empty());
}

#[test]
fn text_cut_inside_a_character_is_joined() {
    let header = [0x0723_0203, 0x1_0000, 0, 1, 0];
    let (source, continued) = ([5 << 16 | 3, 2, 450, 0, 0xc3], [2 << 16 | 2, 0xb6]);
    let module = Module::from_words([&header[..], &source, &continued].concat()).unwrap();
    assert_eq!(module.embedded_source().files[0].text, "ö");
}

#[test]
fn entry_points_of_one_wgsl_module_are_told_apart() {
    let source = "@group(0) @binding(0) var<uniform> shift: vec4f;
        @group(0) @binding(1) var<uniform> tint: vec4f;
        @vertex fn vs(@location(2) at: vec4f) -> @builtin(position) vec4f { return at + shift; }
        @fragment fn fs() -> @location(0) vec4f { return tint; }";
    let parsed = naga::front::wgsl::parse_str(source).unwrap();
    let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&parsed).unwrap();
    let mut options = naga::back::spv::Options::default();
    options.flags |= naga::back::spv::WriterFlags::DEBUG;
    let language = naga::back::spv::SourceLanguage::Unknown;
    options.debug_info = Some(naga::back::spv::DebugInfo { source_code: source, file_name: "a.wgsl", language });
    let module = Module::from_words(naga::back::spv::write_vec(&parsed, &info, &options, None).unwrap()).unwrap();

    let names = |entry, stage| reflect(&module, entry, stage, &[]).bindings.into_iter().map(|b| b.name);
    assert!(names("vs", Stage::Vertex).eq(["shift"]) && names("fs", Stage::Fragment).eq(["tint"]));
    let embedded = module.embedded_source();
    assert_eq!((embedded.language, embedded.files[0].text.as_str()), (Some("WGSL"), source));
    assert!(module.decompile(&module.entry_point("vs", Stage::Vertex).unwrap()).unwrap().contains("gl_Position"));
    assert!(matches!(module.entry_point("vs", Stage::Fragment), Err(Error::NoEntryPoint { .. })));
}

#[test]
fn decompiled_glsl_compiles_to_the_same_interface() {
    let module = glsl("a.frag", FRAGMENT, &[]);
    let text = module.decompile(&module.entry_point("main", Stage::Fragment).unwrap()).unwrap();
    let again = reflect(&glsl("b.frag", &text, &[]), "main", Stage::Fragment, &[]);
    assert_eq!(again.bindings, reflect(&module, "main", Stage::Fragment, &[]).bindings);
}

#[test]
fn damaged_modules_are_refused_or_read_without_panic() {
    assert_eq!(Module::parse(b"#version 450 and so on ."), Err(Error::NotSpirv));
    let words = glsl("a.frag", FRAGMENT, &["-g"]).words().to_vec();
    assert_eq!(Module::from_words([&words[..], &[0]].concat()), Err(Error::Malformed(words.len())));
    let mut read = 0;
    for (position, junk) in (0..words.len()).zip([0, u32::MAX, 1, 0x1_001e, 7].into_iter().cycle()) {
        let mut damaged = words.clone();
        damaged[position] = junk;
        let Ok(module) = Module::from_words(damaged) else { continue };
        module.embedded_source();
        read += module.entry_points().map(|entry| module.reflect(&entry, &[]).bindings.len()).sum::<usize>();
    }
    assert!(read > 0);
}

#[test]
fn a_variable_with_an_untyped_pointer_is_a_binding_too() {
    // Debian's compilers are older than the extension, so these are the opcodes and operands themselves.
    let (main, word, block, pointer, buffer, zero, void, signature) = (1, 2, 3, 4, 5, 6, 7, 8);
    let instructions: [(u32, &[u32]); 15] = [
        (15, &[5, main, u32::from_le_bytes(*b"main"), 0, buffer]),
        (71, &[buffer, 34, 1]),
        (71, &[buffer, 33, 2]),
        (21, &[word, 32, 0]),
        (30, &[block, word]),
        (4417, &[pointer, 12]),
        (4418, &[pointer, buffer, 12, block]),
        (43, &[word, zero, 0]),
        (19, &[void]),
        (33, &[signature, void]),
        (54, &[void, main, 0, signature]),
        (248, &[9]),
        (4419, &[pointer, 10, block, buffer, zero]),
        (253, &[]),
        (56, &[]),
    ];
    let encoded =
        instructions.iter().map(|(op, operands)| [&[(operands.len() as u32 + 1) << 16 | op], *operands].concat());
    let words = [0x0723_0203, 0x1_0600, 0, 11, 0].into_iter().chain(encoded.flatten());
    let module = Module::parse(&words.flat_map(u32::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let bindings = reflect(&module, "main", Stage::Compute, &[]).bindings;
    let found: Vec<_> = bindings.iter().map(|it| (it.set, it.binding, it.is_storage_buffer)).collect();
    assert_eq!(found, [(1, 2, true)]);
    assert!(matches!(*bindings[0].ty, Type::Struct { .. }));
}
