//! Names from a capture stay text. The scene's header says what each of its names holds.

use crate::bench::{Bench, FILE, column, json_lines};
use std::fs;

const AWKWARD: &str = "=1+1;@a\x1b]0;title\x07\x1b[2J\u{9b}31m\u{202e}\r,\"$(touch x)' ../../\nv FORGED ";

#[track_caller]
fn expect_inert(text: &str, what: &str) {
    let steers = |it: char| it.is_control() && !"\n\t".contains(it) || it == '\u{202e}';
    assert!(!text.contains(steers), "{what} gave {text:?}");
}

/// The scene, the id of its image, and its two draws.
fn scene() -> (Bench, u64, [u64; 2]) {
    let bench = Bench::new();
    bench.capture("--frame 1 --frames 2 --stacks", "awkward-names --frames 4");
    let image = bench.ask_list("resources").into_iter().find(|it| it["name"] == format!("{AWKWARD}color")).unwrap();
    let draws = bench.ask_list("events --draws");
    assert_eq!(draws[0]["labels"][0], format!("{AWKWARD}first"), "JSON has the name as it is");
    let draws = column(&draws, "event");
    (bench, image["id"].as_u64().unwrap(), [0, 1].map(|at| draws[at].as_u64().unwrap()))
}

#[test]
fn no_query_steers_the_terminal_or_lets_a_name_start_a_line() {
    let (bench, image, [first, second]) = scene();
    let queries = [
        ("info", String::new(), 0),
        ("crash", String::new(), 1),
        ("events", String::new(), 0),
        ("inspect", format!("--event {first}"), 0),
        ("sites", "--no-time".into(), 0),
        ("symbols", String::new(), 0),
        ("resources", String::new(), 0),
        ("resource", image.to_string(), 0),
        ("compare", format!("--event {first} --against {second}"), 1),
        ("visibility", format!("--event {first}"), 0),
        ("export", format!("--image {image} -o out.png"), 0),
        ("image", format!("--image {image}"), 0),
        ("image", format!("--image {image} --pixel 99,0"), 2),
        ("buffer", format!("--event {first} --binding 0.0"), 0),
        ("buffer", format!("--event {first} --binding absent"), 2),
        ("verify", String::new(), 0),
        ("validate", String::new(), 0),
        ("history", format!("--image {image} --pixel 1,1 --inputs"), 0),
        ("mesh", format!("--event {first}"), 0),
        ("mesh", format!("--event {first} --position absent"), 2),
        ("diff", "--frame 2 --against 1".into(), 1),
        ("frames", String::new(), 0),
        ("shaders", String::new(), 0),
        ("shaders", "--shader 0".into(), 0),
        ("shaders", "--shader 0 --disassemble".into(), 0),
        ("shaders", "--search title".into(), 0),
        ("debug", format!("--event {first} --vertex 0 --break 15"), 0),
        ("debug", format!("--event {first} --vertex 0 --break absent:1"), 2),
        ("editable", format!("--event {first}"), 0),
        ("explain", "--frame 2 --no-hints".into(), 0),
        ("timeline", "--samples 1".into(), 0),
        ("hints", String::new(), 0),
        ("bookmarks", format!("--add {first}"), 0),
    ];
    let mut shell = bench.start(&format!("./framelight shell {FILE}"));
    shell.type_line("absent");
    for (name, flags, status) in &queries {
        let query = format!("{name} {flags}");
        let finished = bench.query(&query).expect_status(*status);
        let text = finished.stdout + &finished.stderr;
        expect_inert(&text, &query);
        // Source has lines of its own.
        assert!(!text.contains("\nv FORGED") || flags == "--shader 0", "{query} gave\n{text}");
        shell.type_line(&query);
    }
    let answers = shell.finish().expect_status(0);
    expect_inert(&(answers.stdout.clone() + &answers.stderr), "shell");
    let answers = json_lines(&answers.stdout);
    assert_eq!(answers.len(), queries.len() + 1);
    for name in answers[0]["error"].as_str().unwrap().rsplit(": ").next().unwrap().split(", ") {
        assert!(queries.iter().any(|query| query.0 == name), "this test lacks the query {name}");
    }
}

#[test]
fn no_export_has_a_formula_or_a_line_of_a_names_making() {
    let (bench, _, [first, _]) = scene();
    let written = |query: String, name: &str| {
        bench.query(&format!("{query} {name}")).expect_status(0);
        let text = fs::read_to_string(bench.path(name)).unwrap();
        expect_inert(&text, &query);
        text
    };
    for (query, lines) in [
        ("timeline --samples 1 --no-counters --csv".into(), None),
        (format!("mesh --event {first} -o"), Some(4)),
        (format!("buffer --event {first} --binding 0.0 -o"), Some(2)),
        (format!("buffer --event {first} --binding vertices0 -o"), Some(4)),
    ] {
        let text = written(query, "out.csv");
        assert!(text.contains("\"'=1+1;'@a") && !text.contains("\nv FORGED"), "{text}");
        let mut cells = text.split([',', ';', '\n']).map(|cell| cell.trim_start_matches('"'));
        assert!(!cells.any(|cell| cell.starts_with(['=', '+', '@'])), "{text}");
        assert!(lines.is_none_or(|lines| text.lines().count() == lines), "{text}");
    }
    let object = written(format!("mesh --event {first} --stage output -o"), "out.obj");
    let lines: Vec<_> = object.lines().filter(|line| line.starts_with("v ")).collect();
    assert_eq!(lines, ["v -1 -1 0", "v -1 3 0", "v 3 -1 0"]);
    assert!(!object.contains("FORGED"));
}
