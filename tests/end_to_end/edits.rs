//! Edit and replay. Each scene's header says what it draws; `shell` answers many questions with one worker.

use crate::bench::{BLACK, Bench, FILE, GREEN, Rgba, color_of_frame, find_all, stack_picture};
use serde_json::Value;
use std::fs;

const STACK: [u32; 4] = [8, 8, 32, 32];
const BACKGROUND: Rgba = [0, 0, 51, 255];

fn scene(name: &str) -> Bench {
    Bench::captured("--frame 1", name)
}

/// A rectangle, and its colour.
type Patch = ([u32; 4], Rgba);

/// For each set of edits: `color` has these colours in these rectangles, and is otherwise as it was.
#[track_caller]
fn expect_changes(bench: &Bench, cases: &[(String, &[Patch])]) {
    let edits = cases.iter().map(|case| case.0.as_str()).chain([""]);
    let lines: Vec<_> =
        edits.enumerate().map(|(index, it)| format!("export --image color -o {index}.png {it}")).collect();
    bench.shell(lines).iter().for_each(|answer| assert!(answer["error"].is_null(), "{answer}"));
    let read = |index: usize| image::open(bench.path(&format!("{index}.png"))).unwrap().into_rgba8();
    let unedited = read(cases.len());
    for (index, (edits, changes)) in cases.iter().enumerate() {
        for (x, y, pixel) in read(index).enumerate_pixels() {
            let change = changes
                .iter()
                .rfind(|([left, top, right, bottom], _)| (*left..*right).contains(&x) && (*top..*bottom).contains(&y));
            assert_eq!(pixel.0, change.map_or(unedited.get_pixel(x, y).0, |it| it.1), "pixel {x},{y} with {edits}");
        }
    }
}

fn patch(number: u32) -> [u32; 4] {
    let (left, top) = (number % 4 * 16, number / 4 * 16);
    [left, top, left + 16, top + 16]
}

fn draws(bench: &Bench) -> Vec<u64> {
    let events = bench.ask_list("events --draws");
    let draws = events.iter().filter(|event| event["call"].as_str().unwrap().starts_with("vkCmdDraw"));
    draws.map(|event| event["event"].as_u64().unwrap()).collect()
}

/// The number and the source of the frame's first shader of this stage.
fn shader(bench: &Bench, stage: &str) -> (u64, String) {
    let shaders = bench.ask_list("shaders");
    let shader = shaders.iter().find(|shader| shader["stage"] == stage).unwrap();
    (shader["shader"].as_u64().unwrap(), shader["source"].as_str().unwrap().into())
}

fn edit(bench: &Bench, shader: u64, name: &str, text: &str) -> String {
    fs::write(bench.path(name), text).unwrap();
    format!("--edit-shader {shader}={name}")
}

#[test]
fn a_draw_is_switched_off_or_given_other_state_and_its_neighbours_are_not() {
    let bench = scene("stack");
    let before = fs::read(bench.path(FILE)).unwrap();
    let [base, behind, _, backface, _, _, elsewhere, glass] = draws(&bench)[..] else {
        panic!("the scene has 8 draws")
    };
    expect_changes(
        &bench,
        &[
            (format!("--skip {glass},{elsewhere}"), &[(STACK, [255, 0, 0, 255]), ([32, 0, 64, 8], BACKGROUND)]),
            (format!("--set {backface}:cull=none"), &[(STACK, [255; 4])]),
            (format!("--set {behind}:depth_test=off"), &[(STACK, [0, 153, 0, 0])]),
            (format!("--set {behind}:depth_compare=greater"), &[(STACK, [0, 153, 0, 0])]),
            (format!("--set {base}:depth_write=off"), &[(STACK, [0, 153, 0, 0])]),
            (format!("--set {glass}:blend=off"), &[(STACK, [0, 51, 0, 0])]),
            (format!("--set {base}:blend=add --set {base}:quad.color.x=0.2"), &[(STACK, [51, 102, 51, 255])]),
        ],
    );
    bench.expect_image("--image color", 64, stack_picture(1));

    let wireframe = format!("--set {elsewhere}:wireframe=on");
    let answers = bench.shell([
        format!("export --image color -o wire.png {wireframe}"),
        format!("inspect --event {elsewhere} {wireframe}"),
        format!("history --image color --pixel 20,20 --set {backface}:cull=none"),
        format!("verify --skip {elsewhere}"),
        "verify".into(),
        format!("editable --event {glass} --set {glass}:depth=0.125"),
    ]);
    let wire = image::open(bench.path("wire.png")).unwrap().into_rgba8();
    let drawn = wire.pixels().filter(|pixel| pixel.0 == color_of_frame(1)).count();
    assert!((32..128).contains(&drawn) && wire.get_pixel(36, 2).0 == BACKGROUND, "{drawn} of 256 pixels are drawn");
    assert_eq!(find_all(&answers[1], "polygon_mode"), ["VK_POLYGON_MODE_LINE"]);
    let entry = answers[2].as_array().unwrap().iter().find(|entry| entry["event"] == backface).unwrap();
    assert_eq!(entry["outcome"], "passed");
    // Its 32×8 pixels, in colour, depth and stencil.
    assert!(answers[3]["verdict"] == "edited" && answers[3]["differing_pixels"] == 3 * 256, "{}", answers[3]);
    assert_eq!(answers[4]["verdict"], "matches");
    let value = |list: &str, name: &str| {
        answers[5][list].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["value"].clone()
    };
    assert_eq!([value("state", "cull"), value("values", "quad.depth")], ["back", "0.125"]);
    assert!(fs::read(bench.path(FILE)).unwrap() == before);

    for (flags, message) in [
        ("--skip 0".into(), "is no draw or dispatch"),
        (format!("--set {base}:cull=sideways"), "none, front, back, both"),
        (format!("--set {base}:quad.color=1,2"), "give 4 numbers"),
        (format!("--set {base}:quad.shade=1"), "`editable --event"),
        ("--edit-shader 0=absent.frag".to_owned(), "cannot read absent.frag"),
    ] {
        bench.query(&format!("verify {flags}")).expect_status(2).expect_message(message);
    }
}

#[test]
fn a_shader_is_replaced_in_each_language() {
    let bench = scene("stack");
    let (id, source) = shader(&bench, "fragment");
    fs::create_dir(bench.path("parts")).unwrap();
    fs::write(bench.path("parts/tint.glsl"), "#include \"../green.glsl\"\nvec4 tint() { return GREEN; }\n").unwrap();
    fs::write(bench.path("green.glsl"), "#define GREEN vec4(0, 1, 0, 1)\n").unwrap();
    let include = "#extension GL_GOOGLE_include_directive : require\n#include \"parts/tint.glsl\"";
    let glsl = source.replace("// glslang: -g", include).replace(": quad.color;", ": tint();").replace('\n', "\r\n");
    let glsl = edit(&bench, id, "flat.frag", &glsl);
    let hlsl = edit(&bench, id, "flat.hlsl", "float4 main() : SV_Target { return float4(0, 1, 0, 1); }");
    let wgsl =
        edit(&bench, id, "flat.wgsl", "@fragment fn paint() -> @location(0) vec4f { return vec4f(0, 1, 0, 1); }");
    let green: &[_] = &[(STACK, GREEN), ([32, 0, 64, 8], GREEN)];
    expect_changes(&bench, &[(glsl.clone(), green), (hlsl, green), (wgsl, green)]);

    let edited = bench.ask_list(&format!("shaders --shader {id} {glsl}"));
    assert!(edited[0]["source"].as_str().unwrap().contains("tint()"));
    assert!(find_all(&edited[0]["includes"], "file").contains(&&Value::from("parts/tint.glsl")));

    fs::write(bench.path("green.glsl"), "\nconst vec4 GREEN = absent;\n").unwrap();
    let broken = [
        (glsl.clone(), "green.glsl:2: 'absent'"),
        (edit(&bench, id, "bad.hlsl", "float4 main() : SV_Target {\n return absent; }"), "bad.hlsl:2:"),
        (edit(&bench, id, "bad.wgsl", "@fragment fn paint() {\n\n let a = absent; }"), "bad.wgsl:3:"),
    ];
    broken
        .iter()
        .for_each(|(flags, text)| _ = bench.query(&format!("verify {flags}")).expect_status(1).expect_message(text));
    let without_compiler = bench.run(&format!("env PATH=/absent ./framelight verify {FILE} {glsl}"));
    without_compiler.expect_status(1).expect_message("install glslang-tools");
}

#[test]
fn decompiled_source_is_edited_and_what_does_not_fit_is_refused() {
    let bench = scene("material");
    let ((vertex, vertex_source), (fragment, source)) = (shader(&bench, "vertex"), shader(&bench, "fragment"));
    let [draw] = draws(&bench)[..] else { panic!("the scene has one draw") };
    let square = [16, 16, 48, 48];
    let dark = edit(&bench, fragment, "dark.frag", &source.replace("material.tint", "vec4(0.0)"));
    expect_changes(&bench, &[(dark, &[(square, [0; 4])]), (format!("--set {draw}:tint=0,0,0,1"), &[(square, BLACK)])]);

    let head = "#version 450\nlayout(location = 0) out vec4 result;\n";
    let fragments = [
        ("layout(binding = 5) uniform U { vec4 v; };", "v", "binding 5 (`U`) is not in the pipeline's layout"),
        ("layout(binding = 0) uniform sampler2D t;", "texture(t, vec2(0))", "is a UNIFORM_BUFFER in the layout"),
        ("layout(binding = 1) uniform sampler3D t;", "texture(t, vec3(0))", "has a TYPE_2D view"),
        ("layout(binding = 0) uniform U { vec4 v[100]; };", "v[99]", "takes 1600 bytes"),
        ("layout(push_constant) uniform P { vec4 v[100]; };", "v[99]", "push constants (`P`) takes 1600 bytes"),
        ("", "vec4(sqrt(double(gl_FragCoord.x)))", "Float64 needs shaderFloat64, which the program did not enable"),
        (
            "#extension GL_ARB_shader_stencil_export : require\nvec4 f() { gl_FragStencilRefARB = 1; return vec4(0); }",
            "f()",
            "SPV_EXT_shader_stencil_export needs VK_EXT_shader_stencil_export",
        ),
        ("#line 70\nvec4 v = absent;", "v", ".glsl:4: 'absent'"),
        ("layout(location = 3) in vec4 v;", "v", "location 3 (`v`) is not written by the vertex shader"),
        ("layout(location = 0) in vec4 v;", "v", "is a vec4, but the vertex shader writes a vec2"),
    ];
    let fragments =
        fragments.map(|(it, value, why)| (fragment, format!("{head}{it}\nvoid main() {{ result = {value}; }}"), why));
    let vertices = [
        (vertex, vertex_source.replace("location = 0) in", "location = 2) in"), "is fed by no vertex attribute"),
        (
            vertex,
            vertex_source.replace("location = 0) out", "location = 1) out"),
            "is not written by the vertex shader",
        ),
    ];
    let cases: Vec<_> = fragments.into_iter().chain(vertices).collect();
    let lines = cases
        .iter()
        .enumerate()
        .map(|(index, it)| format!("verify {}", edit(&bench, it.0, &format!("{index}.glsl"), &it.1)));
    for (answer, (.., why)) in bench.shell(lines).iter().zip(&cases) {
        assert!(answer["error"].as_str().is_some_and(|error| error.contains(why)), "{why} is not in {answer}");
    }
}

#[test]
fn the_debugger_runs_the_edited_shader_with_the_edited_values() {
    let bench = scene("material");
    let (draw, (id, source)) = (draws(&bench)[0], shader(&bench, "fragment"));
    let halved = edit(&bench, id, "half.frag", &source.replace("material.tint", "(material.tint * 0.5)"));
    // The texture's last texel is white, and the lights add up to 1.
    let run =
        bench.ask(&format!("debug --event {draw} --pixel 40,40 {halved} --set {draw}:material.tint=1,0.5,0.25,2"));
    assert_eq!(run["outputs"]["result"], serde_json::json!([0.5, 0.25, 0.125, 1.0]), "{run}");
    assert_eq!(run["matches_replay"], true, "{run}");
}

#[test]
fn an_edit_of_a_file_reaches_each_of_its_entry_points_in_the_pipeline() {
    let bench = Bench::new();
    bench.open_display();
    // The old validation layer rejects the source language that wgpu states.
    let run = |line: &str| {
        bench.run(&format!("env FRAMELIGHT_VALIDATE=0 WGPU_VALIDATION=0 ./framelight {line}")).expect_status(0)
    };
    run(&format!("capture --frame 1 -o {FILE} -- ./framelight demo --frames 3"));
    let shaders = run(&format!("shaders {FILE} --json")).json();
    let of_orb = |it: &&Value| it["stage"] == "vertex" && it["source"].as_str().unwrap().contains("fn gold(");
    let vertex = shaders.as_array().unwrap().iter().find(of_orb).unwrap();
    let source =
        vertex["source"].as_str().unwrap().replace("object.color * surroundings * reflectance", "0.0, 9.0, 0.0");
    let flags = edit(&bench, vertex["shader"].as_u64().unwrap(), "gold.wgsl", &source);
    run(&format!("export {FILE} --image presented -o out.png {flags}"));
    // The camera looks at the orb.
    let image = image::open(bench.path("out.png")).unwrap().into_rgba8();
    let [red, green, blue, _] = image.get_pixel(image.width() / 2, image.height() / 2).0;
    assert!(green > 200 && red < 50 && blue < 50, "{red}, {green}, {blue}");
}

#[test]
fn a_uniform_is_set_however_it_is_bound() {
    let bench = scene("descriptor-updates");
    let draws = draws(&bench);
    // The two pushed patches are drawn first.
    let set = |patch: usize| format!("--set {}:paint.color=0,1,0,1", draws[(patch + 2) % 5]);
    let cases = [
        (format!("{} {} {}", set(0), set(2), set(3)), &[(patch(0), GREEN), (patch(2), GREEN), (patch(3), GREEN)][..]),
        (format!("{} {}", set(1), set(4)), &[(patch(1), GREEN), (patch(4), GREEN)]),
    ];
    expect_changes(&bench, &cases);
}

#[test]
#[ignore = "needs Mesa 26: pipeline libraries that validate"]
fn pipelines_of_libraries_are_edited() {
    let bench = scene("libraries");
    let (draw, (id, source)) = (draws(&bench)[0], shader(&bench, "fragment"));
    let green = edit(&bench, id, "green.frag", &source.replace(": quad.color;", ": vec4(0, 1, 0, 1);"));
    let culled = format!("--set {draw}:cull=both");
    expect_changes(
        &bench,
        &[(format!("{green} --set {draw}:blend=add"), &[(patch(0), GREEN)]), (culled, &[(patch(0), BLACK)])],
    );
}

fn dynamic_state_is_edited_in(name: &str) {
    let bench = scene(name);
    let (draws, (id, _)) = (draws(&bench), shader(&bench, "fragment"));
    let text = "#version 450\nlayout(location = 0) out vec4 result;\nvoid main() { result = vec4(0, 1, 0, 1); }";
    let green = edit(&bench, id, "green.frag", text);
    // Had an edit lasted, the culled red quad would show, or the next draw be lost.
    expect_changes(
        &bench,
        &[
            (format!("--set {}:cull=none", draws[0]), &[]),
            (format!("--set {}:cull=none", draws[1]), &[(patch(0), [255, 0, 0, 255])]),
            (format!("--set {}:blend=multiply", draws[2]), &[(patch(1), [0, 10, 200, 0])]),
            (green, &[(patch(0), GREEN), (patch(1), GREEN)]),
        ],
    );
}

#[test]
fn dynamic_state_is_edited() {
    dynamic_state_is_edited_in("dynamic-state");
}

#[test]
#[ignore = "needs Mesa 26: shader objects"]
fn shader_objects_are_edited() {
    dynamic_state_is_edited_in("shader-objects");
}

#[test]
fn an_indirect_dispatch_is_switched_off() {
    let bench = scene("particles");
    let events = bench.ask_list("events");
    let dispatch = &events.iter().find(|event| event["call"] == "vkCmdDispatchIndirect").unwrap()["event"];
    let bytes = bench.export_raw(&format!("--buffer particles --skip {dispatch}"));
    assert!(bytes[4..].chunks(4).all(|word| word == 7u32.to_le_bytes()));
}

#[test]
fn edits_outlast_the_worker() {
    let bench = scene("stack");
    let query = format!("verify --skip {}", bench.draw_labelled("elsewhere"));
    let mut shell = bench.start(&format!("./framelight shell {FILE}"));
    shell.type_line(&query);
    shell.wait_for("\"edited\"");
    let worker = fs::read_to_string(format!("/proc/{0}/task/{0}/children", shell.id())).unwrap();
    bench.run(&format!("sh -c 'kill -KILL {worker}'")).expect_status(0);
    // The first may be the answer that the worker's end costs.
    (0..2).for_each(|_| shell.type_line(&query));
    let last: Value = serde_json::from_str(shell.finish().stdout.lines().last().unwrap()).unwrap();
    assert_eq!(last["differing_pixels"], 3 * 256, "{last}");
}
