//! Vertices before and after each stage. The scene `meshes` says what each draw holds.

use crate::bench::{Bench, column};
use serde_json::{Value, json};

/// Captures frame 1, and gives its draws.
pub fn captured(scene: &str) -> (Bench, Vec<Value>) {
    let bench = Bench::new();
    bench.capture("--frame 1", &format!("{scene} --frames 2"));
    let draws = column(&bench.ask_list("events --draws"), "event");
    (bench, draws)
}

fn meshes<const N: usize>(bench: &Bench, questions: [(&Value, &str); N]) -> [Value; N] {
    bench.ask_all(questions.map(|(event, flags)| format!("mesh --event {event} {flags}"))).try_into().unwrap()
}

fn rows(mesh: &Value) -> &[Value] {
    mesh["rows"].as_array().unwrap()
}

fn keys(mesh: &Value, key: &str) -> Value {
    column(rows(mesh), key).into()
}

fn values(mesh: &Value, name: &str) -> Value {
    column(&column(rows(mesh), "values"), name).into()
}

/// Checks each row of `mesh_inputs.vert` against the vertex, instance, draw and view that it claims to be.
fn check_fed_rows(mesh: &Value, first_instances: &[u64]) {
    for row in rows(mesh).iter().filter(|row| row["restart"] == false) {
        let [vertex, instance, draw] = ["vertex", "instance", "draw"].map(|key| row[key].as_u64().unwrap());
        let (first, view) = (first_instances[draw as usize], row["view"].as_u64().unwrap_or(0));
        let (x, y, lift) = ((vertex / 2) as f64, (vertex % 2) as f64, instance as f64 / 4.0);
        let (team, cell) = (100 + first + (instance - first) / 2, vertex as i64);
        let mut got = row["values"].clone();
        let tint = got.as_object_mut().unwrap().shift_remove(if mesh["stage"] == "input" { "tint" } else { "color" });
        let expected = [(vertex * 51 % 256) as f64 / 255.0, 0.0, 1.0, 1.0];
        let tint: [f64; 4] = serde_json::from_value(tint.unwrap()).unwrap();
        assert!(tint.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-4), "{row}");
        let expected = match mesh["stage"] == "input" {
            true => json!({
                "position": [x, y, 0.5], "cell": [cell, -cell], "normal": [1.0, -1.0, 0.0, 1.0], "lift": lift, "team": team,
            }),
            false => json!({
                "gl_Position": [x, y + lift, 0.5, 2.0], "origin.numbers": [vertex, instance, first, draw * 10 + view],
                "origin.turn[0]": [cell as f64, -cell as f64], "origin.turn[1]": [1.0, -1.0],
                "teams[0]": team, "teams[1]": team + 1,
            }),
        };
        assert_eq!(got, expected, "{row}");
    }
}

#[test]
fn vertices_are_known_before_and_after_the_vertex_shader() {
    let (bench, draws) = captured("meshes");
    let [strips, indirect, wide, _, views] = &draws[..] else { panic!("{draws:?}") };
    let [input, output, last, listed, shaded, one, both, second, pulled, pulled_input] = meshes(
        &bench,
        [
            (strips, ""),
            (strips, "--stage vertex"),
            (strips, "--stage output --instance 3"),
            (indirect, ""),
            (indirect, "--stage vertex"),
            (indirect, "--stage vertex --draw 2 --instance 3"),
            (views, "--stage vertex"),
            (views, "--stage vertex --view 1"),
            (wide, ""),
            (wide, "--stage input"),
        ],
    );
    assert_eq!(input["position"], "position");
    assert_eq!(input["columns"][0], json!({ "name": "tint", "format": "B8G8R8A8_UNORM", "location": 0 }));
    assert_eq!(keys(&last, "index"), json!([0, 1, 2, 3, null, 1, 2, 3]));
    assert_eq!(keys(&last, "vertex"), json!([2, 3, 4, 5, null, 3, 4, 5]));
    assert_eq!(keys(&last, "instance"), json!(vec![3; 8]));
    assert_eq!(last["primitives"], json!([[0, 1, 2], [1, 3, 2], [5, 6, 7]]));
    for mesh in [&input, &output] {
        assert_eq!(keys(mesh, "instance"), json!([[1; 8], [2; 8], [3; 8]].concat()));
        assert_eq!(mesh["primitive_count"], 9);
    }
    [&input, &output, &last].into_iter().for_each(|mesh| check_fed_rows(mesh, &[1]));

    for mesh in [&listed, &shaded] {
        assert_eq!(keys(mesh, "vertex"), json!([0, 1, 2, 3, 4, 5, 6, 3, 4, 5, 6]));
        assert_eq!(keys(mesh, "draw"), json!([0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2]));
    }
    assert_eq!((keys(&one, "vertex"), keys(&one, "instance")), (json!([3, 4, 5, 6]), json!([3, 3, 3, 3])));
    assert_eq!((keys(&both, "view"), keys(&second, "view")), (json!([0, 0, 0, 1, 1, 1]), json!([1, 1, 1])));
    [&listed, &shaded, &one, &both, &second].into_iter().for_each(|mesh| check_fed_rows(mesh, &[0, 0, 2]));

    assert_eq!(pulled["stage"], "vertex");
    assert_eq!(values(&pulled, "gl_Position")[1], json!(["NaN", 0.0, 0.5, 1.0]));
    assert_eq!(values(&pulled, "many[26]")[4], json!([26.0, 4.0, 0.0, 1.0]));
    assert!(pulled_input["notes"][0].as_str().unwrap().contains("no vertex attributes"), "{pulled_input}");
}

#[test]
fn tessellated_and_emitted_vertices_keep_their_instance_and_order() {
    let (bench, draws) = captured("meshes");
    let flags = ["--stage vertex", "--stage tessellation", "", "--instance 2"];
    let [seeds, tessellated, emitted, second] = meshes(&bench, flags.map(|flags| (&draws[3], flags)));
    assert_eq!(emitted["stages"], json!(["input", "vertex", "tessellation", "geometry"]));
    let patches = [[5.0, 1.0], [6.0, 1.0], [5.0, 2.0], [6.0, 2.0]];
    assert_eq!(values(&seeds, "seed"), json!(patches));
    assert_eq!(values(&tessellated, "seed"), json!(patches.map(|seed| [seed; 3]).concat()));
    assert_eq!(keys(&tessellated, "instance"), json!([[1; 6], [2; 6]].concat()));
    assert_eq!(values(&tessellated, "input_primitive"), json!([0, 0, 0, 1, 1, 1].repeat(2)));

    assert_eq!(keys(&emitted, "instance"), json!([&[1; 6][..], &[2; 12]].concat()));
    assert_eq!(keys(&second, "instance"), json!(vec![2; 12]));
    let mut expected =
        patches.iter().flat_map(|&[vertex, instance]| (0..instance as u32).map(move |it| (vertex, instance, it)));
    for triangle in rows(&emitted).chunks(3) {
        let (vertex, instance, number) = expected.next().unwrap();
        let corners: Vec<_> = triangle.iter().map(|row| row["values"]["color"][2].as_f64().unwrap() as u32).collect();
        // Transform feedback keeps a triangle's winding, but may start at any corner.
        let wound = [[0, 1, 2], [1, 3, 2]][number as usize].repeat(2);
        assert!(wound.windows(3).any(|it| it == corners), "{corners:?}");
        for (row, corner) in triangle.iter().zip(corners) {
            assert_eq!(row["values"]["color"], json!([vertex, instance, f64::from(corner), 1.0]));
            assert_eq!(row["values"]["gl_Position"], json!([f64::from(corner / 2), f64::from(corner % 2), 2.0, 4.0]));
            assert_eq!(row["values"]["many[3]"][3], f64::from(corner));
        }
    }
}

#[test]
fn meshes_are_exported_and_wrong_questions_explained() {
    let (bench, draws) = captured("meshes");
    let exported = |event: &Value, flags: &str, name: &str| {
        bench.query(&format!("mesh --event {event} {flags} -o {name}")).expect_status(0);
        std::fs::read_to_string(bench.path(name)).unwrap()
    };
    let lines = |text: &str, start: &str| text.lines().filter(|it| it.starts_with(start)).collect::<Vec<_>>().join(";");
    let obj = exported(&draws[0], "--instance 1", "strips.obj");
    assert_eq!(lines(&obj, "v "), "v 1 0 0.5;v 1 1 0.5;v 2 0 0.5;v 2 1 0.5");
    assert_eq!(lines(&obj, "f "), "f 1//1 2//2 3//3;f 2//2 4//4 3//3;f 2//2 3//3 4//4");
    let obj = exported(&draws[2], "", "wide.OBJ");
    assert_eq!(lines(&obj, "v "), "v 1 0 0.5;v 0 0 0.5;v 1 1 0.5");
    assert!(obj.ends_with("behind the eye: 1\n"), "{obj}");
    let csv = exported(&draws[0], "--instance 2", "strips.csv");
    let csv: Vec<_> = csv.lines().collect();
    assert!(
        csv[0].starts_with("row,instance,index,vertex,tint.x,") && csv[0].ends_with(",normal.w,lift,team"),
        "{csv:?}"
    );
    assert_eq!(csv[1], "0,2,0,2,0.4,0,1,1,1,0,0.5,2,-2,1,-1,0,1,0.5,101");
    assert!(csv[5].starts_with("4,2,restart,,") && csv.len() == 9, "{csv:?}");

    for (flags, cause) in [
        (format!("--event {} --stage geometry", draws[0]), "has no geometry stage; it has input, vertex"),
        (format!("--event {} --instance 0", draws[0]), "has no instance 0; it has 1 to 3"),
        (format!("--event {} -o mesh.ply", draws[0]), "must end in .obj or .csv"),
        ("--event 0".into(), "draws nothing"),
    ] {
        bench.query(&format!("mesh {flags}")).expect_status(2).expect_message(cause);
    }
}

/// The corners of a rectangle of a 64×64 image, as the scenes' shaders order them.
fn quad([left, top, right, bottom]: [u32; 4], depth: f64) -> Value {
    let corners = [(left, top), (left, bottom), (right, top), (right, top), (left, bottom), (right, bottom)];
    json!(corners.map(|(x, y)| [f64::from(x) / 32.0 - 1.0, f64::from(y) / 32.0 - 1.0, depth, 1.0]))
}

#[test]
fn a_program_that_streams_out_shows_what_each_draw_added() {
    let (bench, draws) = captured("stream-out");
    let [streamed, emitted, later, counted] = meshes(
        &bench,
        [(&draws[1], "--stage stream_out"), (&draws[2], ""), (&draws[3], "--stage stream_out:0"), (&draws[4], "")],
    );
    for (mesh, band) in [(&streamed, 1), (&emitted, 2), (&later, 3)] {
        assert_eq!(values(mesh, "gl_Position"), quad([16, band * 4, 32, band * 4 + 4], 0.5), "{mesh}");
    }
    assert!(streamed["notes"][0].as_str().unwrap().contains("192 bytes from offset 960"), "{streamed}");
    assert_eq!(counted["row_count"], 48);
    assert_eq!(rows(&counted)[30]["values"]["position"], values(&streamed, "gl_Position")[0]);
}

#[test]
fn each_kind_of_draw_call_gives_its_vertices() {
    let (bench, draws) = captured("draw-kinds");
    let answers = meshes(&bench, [0, 1, 2, 3].map(|patch| (&draws[patch], "--stage vertex")));
    for (patch, mesh) in (0..).zip(&answers) {
        let mut expected = quad([patch * 16, 0, patch * 16 + 16, 16], 0.5);
        // In odd frames the first call draws its second triangle first.
        expected.as_array_mut().unwrap().rotate_left(if patch == 0 { 3 } else { 0 });
        assert_eq!(values(mesh, "gl_Position"), expected, "{mesh}");
    }
    assert_eq!(keys(&answers[3], "draw"), json!([0, 0, 0, 1, 1, 1]));
}

/// Each draw of these scenes puts out rectangles whose corners lie on a grid of eight pixels.
fn check_patch_corners(scene: &str) {
    let (bench, draws) = captured(scene);
    let answers = bench.ask_all(draws.iter().map(|event| format!("mesh --event {event} --stage output")));
    assert!(!answers.is_empty());
    for mesh in answers {
        let corners: Vec<[f64; 4]> = serde_json::from_value(values(&mesh, "gl_Position")).unwrap();
        let is_corner = |&[x, y, _, w]: &[f64; 4]| (x * 4.0).fract() == 0.0 && (y * 4.0).fract() == 0.0 && w == 1.0;
        assert!(corners.len() >= 3 && corners.iter().all(is_corner) && corners[0] != corners[1], "{scene}: {mesh}");
    }
}

#[test]
fn vertices_come_through_device_addresses_and_dynamic_state() {
    ["addresses", "dynamic-state"].into_iter().for_each(check_patch_corners);
}

#[test]
#[ignore = "needs Mesa 26: shader objects, libraries and descriptor heaps"]
fn vertices_come_from_shader_objects_libraries_and_heaps() {
    ["shader-objects", "libraries", "descriptor-heaps"].into_iter().for_each(check_patch_corners);
}

#[test]
#[ignore = "needs Mesa 26: generated commands"]
fn generated_draws_give_the_vertices_of_each_sequence() {
    let (bench, draws) = captured("generated-draws");
    let answers = bench.ask_all(draws.iter().map(|event| format!("mesh --event {event} --stage output")));
    let patches_of = |mesh: &Value| {
        assert_eq!(mesh["complete"], true, "{mesh}");
        let corners: Vec<[f64; 4]> = serde_json::from_value(values(mesh, "gl_Position")).unwrap();
        let middle = |triangle: &[[f64; 4]], axis: usize| triangle.iter().map(|corner| corner[axis]).sum::<f64>() / 3.0;
        let patch = |triangle| [0, 1].map(|axis| ((middle(triangle, axis) + 1.0) * 2.0) as u32);
        corners.chunks(3).map(patch).map(|[x, y]| y * 4 + x).collect::<Vec<_>>()
    };
    // Patch 0 is drawn twice, and each quad is two triangles.
    let expected = [0, 0, 1, 2, 3, 4, 5, 6, 7, 8].map(|patch| [patch; 2]).concat();
    assert_eq!(answers.iter().flat_map(patches_of).collect::<Vec<_>>(), expected);
    let last = rows(&answers[0]).last().unwrap();
    let [one] = meshes(&bench, [(&draws[0], &format!("--sequence {}", last["sequence"]))]);
    assert_eq!(rows(&one)[5]["values"], last["values"]);
    assert_eq!(one["row_count"], 6);
}

#[test]
#[ignore = "needs Mesa 26: mesh shaders"]
fn mesh_shaders_give_their_vertices_and_primitives() {
    let (bench, draws) = captured("mesh-shaders");
    let [groups, tasks] = meshes(&bench, [(&draws[0], ""), (&draws[1], "")]);
    assert_eq!(keys(&groups, "vertex"), json!([0, 1, 2, 2, 1, 3].repeat(4)));
    for (number, row) in rows(&groups).iter().enumerate() {
        let ((draw, group), corner) = ([(0, 0), (1, 0), (1, 1), (1, 2)][number / 6], row["vertex"].as_u64().unwrap());
        let expected = json!({
            "gl_Position": [(corner / 2 + group) as f64, (corner % 2) as f64, 2.0, 4.0],
            "color": [f64::from(draw), corner as f64, 0.0, 1.0], "side": 7 + number / 3 % 2, "workgroup": [group, 0, 0],
        });
        assert_eq!((&row["values"], &row["draw"]), (&expected, &json!(draw)));
    }
    let patch = quad([0, 0, 16, 16], 0.5).as_array().unwrap().clone();
    assert_eq!(values(&tasks, "gl_Position"), json!([patch.clone(), patch].concat()));
    assert_eq!(keys(&tasks, "draw"), json!([[0; 6], [1; 6]].concat()));
}
