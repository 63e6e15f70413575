//! Patched shaders must be valid by `spirv-val`. What they log is tested by pixel history, on a driver.

use framelight_shader::patch::{self, FragmentLog, PatchError, ReadLog, StoreLog};
use framelight_shader::spirv::{BuiltIn, ExecutionModel};
use std::process::Command;

const FRAGMENT: &str = "#version 450
layout(set = 0, binding = 0) buffer Counts { uint total; uint seen[]; };
layout(set = 0, binding = 1, r32ui) uniform uimage2D marks;
layout(location = 0) in vec2 uv;
layout(location = 2) in mat3 frame;
layout(location = 0) out vec4 colours[2];
layout(location = 2, component = 1) out ivec2 tag;
void main() {
    if (!gl_FrontFacing || gl_FragCoord.x < 1.0) discard;
    seen[atomicAdd(total, 1u)] = gl_PrimitiveID;
    imageStore(marks, ivec2(uv), uvec4(1));
    colours[1] = vec4(frame[0], 1.0);
    tag = ivec2(gl_SampleMaskIn[0]);
    gl_FragDepth = 0.5;
}";

const VERTEX: &str = "#version 450
layout(location = 1) out Block { vec2 uv; layout(location = 4) mat3 frame[2]; };
void main() { uv = vec2(gl_InstanceIndex); frame[0] = mat3(1.0); gl_Position = vec4(0.0); }";

const EVERYTHING: FragmentLog = FragmentLog {
    set: 1,
    location: Some(0),
    key_location: None,
    clip_location: None,
    primitive_id: true,
    viewport_index: true,
    multisampled: true,
    layer: None,
    inputs: true,
    quad: true,
    asks_for_level: true,
};

const TARGETS: [&str; 3] = ["vulkan1.0", "vulkan1.1", "vulkan1.3"];

fn run(tool: &str, arguments: &[&str], input: (&str, &[u8])) -> (String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(input.0), input.1).unwrap();
    let output = Command::new(tool).current_dir(&folder).args(arguments).arg(input.0).output();
    let output = output.expect("these tests need the packages glslang-tools and spirv-tools");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{tool}: {text}");
    (text, std::fs::read(folder.path().join("out.spv")).unwrap_or_default())
}

fn compile(name: &str, source: &str, target: &str) -> Vec<u32> {
    let arguments = ["-V", "--target-env", target, "-o", "out.spv"];
    let bytes = run("glslangValidator", &arguments, (name, source.as_bytes())).1;
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Validates a module, and returns its disassembly.
fn checked(words: &[u32], target: &str) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    run("spirv-val", &["--target-env", target], ("in.spv", &bytes));
    run("spirv-dis", &[], ("in.spv", &bytes)).0
}

#[test]
fn a_logging_shader_is_valid_for_every_output_and_version() {
    for target in TARGETS {
        let original = compile("a.frag", FRAGMENT, target);
        for (location, is_written) in [(1, true), (2, true), (3, false)] {
            let (location, key_location, layer) = (Some(location), Some(5), Some(BuiltIn::Layer));
            let log = FragmentLog { set: 1, location, key_location, layer, clip_location: Some(6), ..EVERYTHING };
            let (words, patched) = log.apply(&original, "main").unwrap();
            checked(&words, target);
            assert_eq!((patched.writes_color, patched.writes_depth, patched.tests_early), (is_written, true, false));
        }
    }
}

#[test]
fn a_pipeline_with_no_fragment_shader_can_log() {
    let log =
        FragmentLog { primitive_id: true, multisampled: true, layer: Some(BuiltIn::ViewIndex), ..Default::default() };
    let text = checked(&log.apply(&patch::empty_fragment_shader(), "main").unwrap().0, "vulkan1.1");
    assert!(text.contains("OpAtomicIAdd") && text.contains("BuiltIn FragCoord"));
}

#[test]
fn a_shader_that_notes_its_extent_is_valid() {
    for target in TARGETS {
        let text = checked(&patch::Extent::patch(&compile("a.vert", VERTEX, target), "main", 2).unwrap(), target);
        assert_eq!(text.matches("OpAtomicUMax").count(), 4);
    }
    assert_eq!(patch::Extent::read(&[0; patch::Extent::SIZE]), None);
}

#[test]
fn the_primitive_key_goes_after_every_other_location() {
    for target in TARGETS {
        let (vertex, fragment) = (compile("a.vert", VERTEX, target), compile("a.frag", FRAGMENT, target));
        assert_eq!(patch::first_free_location(&vertex, ExecutionModel::Vertex, "main"), Ok(10));
        assert_eq!(patch::first_free_location(&fragment, ExecutionModel::Fragment, "main"), Ok(5));
        let text =
            checked(&patch::pass_primitive_key(&vertex, ExecutionModel::Vertex, "main", 10, true).unwrap(), target);
        assert_eq!(text.matches("BuiltIn InstanceIndex").count(), 1);
        assert!(text.contains("Location 10") && text.contains("BuiltIn DrawIndex"));
    }
}

#[test]
fn a_shader_without_stores_takes_no_lock() {
    let source = "#version 450
layout(binding = 0) buffer Data { uint lock; uint count; };
void main() {
    while (atomicCompSwap(lock, 0u, 1u) != 0u) {}
    count++;
    atomicExchange(lock, 0u);
}";
    for target in TARGETS {
        let text = checked(&patch::remove_stores(&compile("a.frag", source, target)).unwrap(), target);
        assert_eq!((text.matches("OpAtomic").count(), text.matches("OpAtomicLoad").count()), (2, 2), "{text}");
    }
}

#[test]
fn stores_to_resources_are_removed_and_outputs_stay() {
    for target in TARGETS {
        let original = compile("a.frag", FRAGMENT, target);
        let (before, after) = (checked(&original, target), checked(&patch::remove_stores(&original).unwrap(), target));
        assert!(!after.contains("OpImageWrite") && !after.contains("OpAtomicIAdd") && after.contains("OpAtomicLoad"));
        assert_eq!(after.matches("OpStore").count(), before.matches("OpStore").count() - 1);
    }
}

#[test]
fn a_cut_module_or_a_wrong_name_is_an_error() {
    let words = compile("a.frag", FRAGMENT, "vulkan1.0");
    let log = FragmentLog::default();
    assert_eq!(log.apply(&words[..6], "main").err(), Some(PatchError::Malformed));
    assert_eq!(log.apply(&words, "other").err(), Some(PatchError::NoEntryPoint("other".into())));
}

#[test]
fn a_log_that_overflowed_says_how_much_room_it_needs() {
    let mut log = vec![0; patch::log_size(2) as usize];
    log[0] = 2;
    assert_eq!(patch::log_words(&log), Ok(vec![0, 0]));
    log[0] = 3;
    assert_eq!(patch::log_words(&log), Err(3));
}

const READS: &str = "#version 450
#extension GL_ARB_sparse_texture2 : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D textures[];
layout(binding = 1) uniform sampler plain;
layout(binding = 2) uniform samplerCubeArrayShadow shadows;
layout(binding = 3) uniform sampler1D line;
layout(binding = 4) uniform usampler2DMS samples;
layout(binding = 5) uniform isamplerBuffer list;
layout(binding = 6, input_attachment_index = 0) uniform subpassInput behind;
layout(binding = 7) uniform sampler2DShadow shadow;
layout(location = 0) in Block { vec4 at; flat int which; mat2 turn; } given;
layout(location = 5) in float unused;
layout(location = 0) out vec4 colour;
vec4 look(texture2D image, sampler with) { return texture(sampler2D(image, with), given.at.xy, 1.0); }
void main() {
    vec4 at = given.at;
    sparseTextureARB(sampler2D(textures[0], plain), at.xy, colour);
    for (int turn = 0; turn < given.which; turn++) colour += look(textures[nonuniformEXT(turn)], plain);
    colour += texture(shadows, at, 0.5) + textureProj(line, at) + textureProj(shadow, at) + subpassLoad(behind);
    colour += textureGradOffset(sampler2D(textures[1], plain), at.xy, at.zw, at.wz, ivec2(1)) + textureLod(line, at.x, 2.0);
    colour += textureGather(shadow, at.xy, 0.5) + textureGather(sampler2D(textures[2], plain), at.xy, 1);
    colour += vec4(texelFetch(samples, ivec2(at.xy), 1)) + vec4(texelFetch(list, given.which));
}";

#[test]
fn every_kind_of_read_can_be_logged() {
    for (target, asks_for_level) in TARGETS.into_iter().zip([true, false, true]) {
        let log = FragmentLog { asks_for_level, ..EVERYTHING };
        let (words, patched) = log.apply(&compile("a.frag", READS, target), "main").unwrap();
        assert_eq!(checked(&words, target).contains("OpImageQueryLod"), asks_for_level);
        let names: Vec<_> = patched.varyings.iter().map(|varying| varying.name.as_str()).collect();
        assert_eq!(names, ["given.at", "given.which", "given.turn[0]", "given.turn[1]"]);
    }
}

#[test]
fn a_compute_shader_can_log_its_stores_and_reads() {
    const COMPUTE: &str = "#version 450
    layout(binding = 0, r32ui) uniform uimage1DArray marks[2];
    layout(binding = 1, rgba8) uniform imageCube faces;
    void main() {
        ivec3 at = ivec3(gl_GlobalInvocationID);
        imageStore(faces, at, imageLoad(faces, at.zyx) + float(imageAtomicAdd(marks[1], at.xy, 1u)));
    }";
    for target in TARGETS {
        let original = compile("a.comp", COMPUTE, target);
        let stores = checked(&StoreLog::patch(&original, "main", 1).unwrap().0, target);
        let reads = checked(&ReadLog::of_thread(&original, "main", 1).unwrap().0, target);
        assert!(stores.contains("OpImageWrite") && reads.contains("OpImageWrite"));
    }
}

#[test]
fn every_stage_can_hand_on_the_key_and_its_distances() {
    use ExecutionModel::*;
    let stages = [
        (
            TessellationControl,
            "a.tesc",
            "layout(vertices = 3) out; layout(location = 1) out vec4 a[];
            void main() { a[gl_InvocationID] = vec4(1); }",
        ),
        (
            TessellationEvaluation,
            "a.tese",
            "layout(triangles) in; layout(location = 1) out vec4 a;
            void main() { gl_Position = a = vec4(1); gl_ClipDistance[4] = 1; gl_CullDistance[0] = 1; }",
        ),
        (
            Geometry,
            "a.geom",
            "layout(lines) in; layout(points, max_vertices = 2) out; layout(location = 1) out vec4 a;
            void main() { gl_Position = a = vec4(gl_PrimitiveIDIn); EmitVertex(); EmitVertex(); }",
        ),
        (
            MeshEXT,
            "a.mesh",
            "#extension GL_EXT_mesh_shader : require
            layout(points, max_vertices = 64, max_primitives = 64) out; layout(location = 1) out vec4 a[];
            void main() { SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].gl_Position = a[0] = vec4(1);
            gl_PrimitivePointIndicesEXT[0] = 0; }",
        ),
    ];
    for (model, name, source) in stages {
        let original = compile(name, &format!("#version 450\n{source}"), "vulkan1.2");
        assert_eq!(patch::first_free_location(&original, model, "main"), Ok(2), "{name}");
        let keyed = patch::pass_primitive_key(&original, model, "main", 2, true).unwrap();
        assert!(checked(&keyed, "vulkan1.2").contains("Location 2"), "{name}");
        if model != TessellationControl {
            let unclipped = patch::unclip(&keyed, model, "main", Some(3)).unwrap();
            assert!(checked(&unclipped.words, "vulkan1.2").contains("Location 3"), "{name}");
            assert_eq!(unclipped.has_cull_distances, model == TessellationEvaluation);
        }
    }
}

const POINTERS: &str = "#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Data;
layout(buffer_reference, std430) buffer Data { uint count; float whole; layout(row_major) mat3 frame; Data next; };
layout(push_constant) uniform Start { Data data; };
float first(Data from) { return from.frame[1].x; }
void main() {
    data.next.frame = data.frame * modf(first(data.next.next), data.whole);
    atomicCompSwap(data.count, atomicAdd(data.next.count, 1u), 2u);
}";

#[test]
fn a_shader_that_translates_addresses_is_valid_and_needs_no_wide_integers() {
    let table = |address| patch::AddressTable { address, rows: 8 };
    let relocation = patch::Relocation { buffers: table(1 << 40), structures: table(1 << 41), zeros: 256, sink: 512 };
    for target in TARGETS {
        let text = checked(&relocation.apply(&compile("a.comp", POINTERS, target)).unwrap().unwrap(), target);
        assert!(!text.contains("Int64"), "{text}");
        assert_eq!(relocation.apply(&compile("a.frag", FRAGMENT, target)), Ok(None));
    }
}

#[test]
fn each_question_to_a_ray_query_makes_a_valid_probe() {
    use framelight_shader::patch::{RayProbe, RayQuery, World};
    use spirv::Op::{self, *};
    let query = RayQuery { world: World::Addressed(0), ray: [0x100; 10], steps: Vec::new() };
    let of_ray =
        [RayQueryGetRayTMinKHR, RayQueryGetRayFlagsKHR, RayQueryGetWorldRayOriginKHR, RayQueryGetWorldRayDirectionKHR];
    let others = [RayQueryProceedKHR, RayQueryGetIntersectionCandidateAABBOpaqueKHR];
    let questions =
        (RayQueryGetRayTMinKHR as u32..=RayQueryGetIntersectionWorldToObjectKHR as u32).filter_map(Op::from_u32);
    for question in questions.chain([RayQueryProceedKHR, RayQueryGetIntersectionTypeKHR]) {
        let intersection = (!of_ray.contains(&question) && !others.contains(&question)).then_some(1);
        checked(&RayProbe::new(&query, question, intersection).words(), "vulkan1.1");
    }
}
