//! Buffers as tables, in the scene `particles` and in a draw's vertices.

use crate::bench::{Bench, column};
use serde_json::{Value, json};

/// With the number of the dispatch.
fn particles() -> (Bench, u64) {
    let bench = Bench::new();
    bench.capture("--frame 2", "particles --frames 4");
    let events = bench.ask_list("events");
    let dispatch =
        events.iter().find(|event| event["call"] == "vkCmdDispatchIndirect").unwrap()["event"].as_u64().unwrap();
    (bench, dispatch)
}

fn field(table: &Value, list: &str, name: &str) -> Value {
    column(table[list].as_array().unwrap(), name).into()
}

#[test]
fn a_binding_is_read_by_the_shaders_layout() {
    let (bench, event) = particles();
    let bound = bench.ask_list(&format!("buffer --event {event}"));
    assert_eq!(column(&bound, "name"), ["settings", "all_particles", "indirect"]);
    assert_eq!(column(&bound, "offset"), [256, 0, 4]);

    let settings = bench.ask(&format!("buffer --event {event} --binding 0.0"));
    assert_eq!(field(&settings, "members", "value"), json!([[1.0, 3.0], [2.0, 4.0], 0.25]));
    assert_eq!(field(&settings, "members", "offset"), json!([256, 260, 288]));

    let table = bench.ask(&format!("buffer --event {event} --binding all_particles --row 2 --count 2"));
    assert_eq!(field(&table, "members", "value"), json!([3]));
    assert_eq!(field(&table, "columns", "name"), json!(["position", "id", "speeds[0]", "speeds[1]"]));
    assert_eq!(
        table["rows"][0],
        json!({ "row": 2, "offset": 80, "values": [[2.0, 0.25, -1.5], 102, [1.0, 3.0], [2.0, 4.0]] })
    );
    assert_eq!(json!([table["rows"][1]["values"][1], table["row_count"]]), json!([7, 1000]));

    let indirect = bench.ask(&format!("buffer --event {event} --binding indirect"));
    assert_eq!(field(&indirect, "rows", "values"), json!([[3, 1, 1]]));
    bench.query(&format!("buffer --event {event} --binding absent")).expect_status(2).expect_message("it has settings");
}

#[test]
fn any_buffer_is_read_in_hexadecimal_or_by_a_typed_struct() {
    let (bench, event) = particles();
    let before = bench.ask(&format!("buffer --buffer particles --event {} --count 1", event - 1));
    assert_eq!(before["rows"][0]["hex"], "02000000070000000700000007000000");
    let fill = bench.ask_list("events").into_iter().find(|event| event["call"] == "vkCmdFillBuffer").unwrap();
    let filled = bench.ask(&format!("buffer --event {} --binding destination --count 1", fill["event"]));
    assert_eq!(filled["rows"], json!([{ "row": 0, "offset": 4, "hex": "07000000".repeat(4) }]));
    let layout = "--layout 'float3 at; uint16_t low; int8_t2 high; float2x2 m'";
    let typed = bench.ask(&format!("buffer --buffer particles --offset 0x30 {layout} --packing scalar --count 1"));
    assert_eq!(field(&typed, "rows", "values"), json!([[[1.0, 0.25, -1.5], 101, [0, 0], [1.0, 3.0], [2.0, 4.0]]]));

    bench
        .query("buffer --buffer particles --layout 'vec3 a; flaot b'")
        .expect_status(2)
        .expect_message("line 1, column 9: expected a type");
    bench.query("buffer --buffer groups --row 1").expect_status(2).expect_message("there is no row 1");
    bench.query("buffer --buffer groups --offset 17").expect_status(2).expect_message("past the end");
}

#[test]
fn rows_are_exported_as_csv_and_as_bytes() {
    let (bench, _) = particles();
    bench.query("buffer --buffer groups --layout 'uvec2 pair' -o out.csv").expect_status(0);
    assert_eq!(std::fs::read_to_string(bench.path("out.csv")).unwrap(), "row,offset,pair.x,pair.y\n0,0,9,3\n1,8,1,1\n");
    bench.query("buffer --buffer groups --layout uint --row 1 --count 2 -o out.raw").expect_status(0);
    assert_eq!(std::fs::read(bench.path("out.raw")).unwrap(), [3, 0, 0, 0, 1, 0, 0, 0]);
    bench
        .query("buffer --buffer groups -o absent/out.raw")
        .expect_status(1)
        .expect_message("cannot write absent/out.raw");
}

#[test]
fn vertices_and_indices_are_read_as_the_draw_reads_them() {
    let bench = Bench::new();
    bench.capture("--frame 1", "material --frames 2");
    let event = &bench.ask_list("events --draws")[0]["event"];
    let vertices = bench.ask(&format!("buffer --event {event} --binding vertices0"));
    assert_eq!(vertices["columns"], json!([{ "name": "position", "type": "R32G32_SFLOAT", "offset": 0 }]));
    assert_eq!(field(&vertices, "rows", "values"), json!([[[0.0, 0.0]], [[0.0, 1.0]], [[1.0, 0.0]], [[1.0, 1.0]]]));
    let indices = field(&bench.ask(&format!("buffer --event {event} --binding indices")), "rows", "values");
    assert!(indices.as_array().unwrap().ends_with(&[0, 1, 2, 2, 1, 3].map(|index| json!([index]))), "{indices}");
}

#[test]
fn rows_stay_those_of_their_event_while_other_questions_move_the_replay() {
    let (bench, event) = particles();
    let mut shell = bench.start("./framelight shell shot.flcap");
    let before =
        |row: u64| format!("buffer --buffer particles --event {} --layout uint --count 1 --row {row}", event - 1);
    let export = "export --buffer particles -o end.raw".to_owned();
    [before(1), export.clone(), before(7), export, before(15)].iter().for_each(|line| shell.type_line(line));
    let output = shell.finish().expect_status(0).stdout;
    let answers: Vec<Value> = output.lines().step_by(2).map(|line| serde_json::from_str(line).unwrap()).collect();
    // After the dispatch, words 7 and 15 are the ids 100 and 101.
    assert_eq!(column(&answers, "rows").iter().map(|rows| &rows[0]["values"][0]).collect::<Vec<_>>(), [7, 7, 7]);
}
