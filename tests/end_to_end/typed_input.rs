//! Input as people give it has the result of the clean form.

use crate::bench::{Bench, FILE, json_lines};
use framelight_tests::{Finished, Running};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// A space, an accent in UTF-8 and one in Latin-1; and how JSON has it.
const ODD: &[u8] = b"a \xc3\xa9 \xe9";
const ODD_AS_TEXT: &str = r"a é \xE9";

/// Runs it in sh, with [`ODD`] as `$ODD`.
fn script(bench: &Bench, script: &str) -> Finished {
    Running::start(bench.command("sh -ec").arg(script).env("ODD", OsStr::from_bytes(ODD))).finish()
}

fn odd_folder(bench: &Bench) -> PathBuf {
    let folder = bench.path("home").join(OsStr::from_bytes(ODD));
    fs::create_dir(&folder).unwrap();
    folder
}

fn answers(finished: Finished) -> Vec<Value> {
    json_lines(&finished.expect_status(0).stdout)
}

#[test]
fn paths_hold_any_bytes_and_a_quoted_tilde_is_the_home_folder() {
    let bench = Bench::new();
    let folder = odd_folder(&bench);
    let capture = r#"ln -s "$PWD/scenes" "home/$ODD/$ODD"
        ./framelight capture --frame 1 --folder "~/$ODD" --output="~/$ODD/$ODD.FLCAP" -- "~/$ODD/$ODD" stack --frames 2
        ./framelight export "~/$ODD/$ODD.FLCAP" --image color -o "~/$ODD/one.RAW" --json"#;
    let exported = script(&bench, capture).expect_status(0).json();
    let home = bench.path("home").display().to_string();
    assert_eq!(exported["path"], format!("{home}/{ODD_AS_TEXT}/one.RAW"));

    // With a mark and line ends from Windows. The second path is as JSON gave it.
    let lines = r#"printf '\357\273\277%s\r\n\r\n# A comment\r\n%s\r\n' "export --image color -o '~/$ODD/two.raw'" \
        'export --image color -o "~/a é \xE9/three.raw"' | ./framelight shell "~/$ODD/$ODD.FLCAP""#;
    assert_eq!(answers(script(&bench, lines)).len(), 2);
    for name in ["one.RAW", "two.raw", "three.raw"] {
        assert_eq!(fs::read(folder.join(name)).unwrap()[(20 * 64 + 12) * 4..][..4], [255, 102, 0, 255], "{name}");
    }
    script(&bench, r#"./framelight diff "~/$ODD/$ODD.FLCAP" "~/$ODD/$ODD.FLCAP""#).expect_status(0);
}

#[test]
fn pixels_and_times_in_each_form() {
    let bench = Bench::new();
    bench.capture("--faster-than 60000,5 ms --keep-last 0,5s --stop", "stack");
    let condition = bench.ask("info")["trigger"]["condition"].to_string();
    assert!(condition.contains("60000.5"), "{condition}");
    bench.framelight("capture --slower-than 1,000 -o x -- true").expect_status(2).expect_message("thousands");

    let forms = ["12,20", "12, 20", "'12, 20'", "12x20", "12 x 20"];
    let mut shell = bench.start(&format!("./framelight shell {FILE}"));
    forms.iter().for_each(|pixel| shell.type_line(&format!("image --pixel {pixel} --image color")));
    let mut answers = answers(shell.finish());
    answers.push(bench.framelight(&format!("image --pixel 12, 20 {FILE} --image color --json")).json());
    assert_eq!(answers.len(), forms.len() + 1);
    for answer in answers {
        assert_eq!(answer["pixel"]["value"], serde_json::json!([1.0, 0.4, 0.0, 1.0]), "{answer}");
    }
}

#[test]
fn shaders_and_layouts_from_another_editor() {
    const MAIN: &str = include_str!("../scenes/shaders/named.comp");
    const PART: &str = include_str!("../scenes/shaders/named_part.glsl");
    let bench = Bench::new();
    bench.capture("--frame 1", "named-source --frames 2");
    let folder = odd_folder(&bench);
    fs::write(folder.join("named.comp"), format!("\u{feff}{}", MAIN.replace('\n', "\r\n"))).unwrap();
    fs::write(folder.join("named_part.glsl"), [PART.replace('\n', "\r\n").as_bytes(), b"// caf\xe9"].concat()).unwrap();
    let edited = MAIN.replace("square(index)", "square(index) + 1").replace('\n', "\r\n");
    fs::write(folder.join("edited.comp"), format!("\u{feff}{edited}")).unwrap();
    fs::write(bench.path("layout"), b"\xef\xbb\xbfuint word; // caf\xe9\r\n").unwrap();

    for flag in [r#"--source-path "~/$ODD""#, r#"--source-map "=~/$ODD""#] {
        let found = &script(&bench, &format!("./framelight shaders {FILE} --json {flag}")).expect_status(0).json()[0];
        assert_eq!((&found["source"], &found["warnings"]), (&MAIN.into(), &serde_json::json!([])));
        assert_eq!(found["includes"][0]["source"], format!("{PART}// café"));
    }
    let flags = r#"--buffer squares --layout "$(cat layout)" --edit-shader "0=~/$ODD/edited.comp""#;
    let buffer = script(&bench, &format!("./framelight buffer {FILE} {flags} --json")).expect_status(0).json();
    let words: Vec<_> = buffer["rows"].as_array().unwrap().iter().map(|row| &row["values"][0]).collect();
    assert_eq!(words, [1, 2, 5, 10]);
    let edited = script(&bench, &format!(r#"./framelight shaders {FILE} --json --edit-shader "0=~/$ODD/edited.comp""#));
    assert_eq!(edited.expect_status(0).json()[0]["includes"][0]["source"], format!("{PART}// café"));
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let bench = Bench::new();
    bench.capture("--frame 1", "stack --frames 2");
    for line in [format!("events {FILE}"), format!("shaders {FILE} --shader 0"), "env".into(), "--help".into()] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = bench.command(&format!("./framelight {line}"));
        let status = command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
        assert_eq!(status.code(), Some(0), "{line}");
    }
}

#[test]
fn a_terminal_gets_no_colour_with_no_color() {
    let bench = Bench::new();
    for (value, is_styled) in [("", true), ("1", false)] {
        let variables = format!("-u CLICOLOR -u CLICOLOR_FORCE TERM=xterm SHELL=/bin/sh NO_COLOR={value}");
        let shown = bench.run(&format!("env {variables} script -qc './framelight --help; ./framelight -x' /dev/null"));
        assert!(shown.stdout.contains("Exit status") && shown.stdout.contains("error:"), "{shown:?}");
        assert_eq!(shown.stdout.contains('\x1b'), is_styled, "{shown:?}");
    }
}

#[test]
fn relative_and_empty_xdg_folders_are_ignored() {
    let bench = Bench::new();
    fs::create_dir(bench.path("relative")).unwrap();
    let variables = "XDG_CACHE_HOME=relative XDG_RUNTIME_DIR=relative XDG_DATA_DIRS=";
    bench.run(&format!("env {variables} ./framelight capture --frame 1 -o {FILE} -- ./scenes stack")).expect_status(0);
    assert!(bench.path("home/.cache/framelight").is_dir());
    assert!(!bench.path("relative/framelight").exists());
}
