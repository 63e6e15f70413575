//! Recording OpenGL programs. `tests/gl/scene.c` says what is drawn, and itself checks that it sees GL unchanged.

use crate::bench::{Bench, FILE, Rgba};
use framelight_tests::{Finished, Running, Signal, gl_program};
use serde_json::{Value, json};

fn bench() -> Bench {
    let bench = Bench::new();
    bench.open_display();
    gl_program("scene", &bench.path(""));
    bench
}

fn capture(bench: &Bench, options: &str, scene: &str) -> Finished {
    let run = bench.framelight(&format!("capture --gl {options} -o {FILE} -- ./scene {scene}")).expect_status(0);
    assert!(
        run.stdout.ends_with("all was as expected\n") && !run.stderr.contains("ATTENTION"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    run
}

fn gl_calls(draws: &[Value]) -> Vec<&str> {
    draws.iter().map(|draw| draw["gl"]["call"].as_str().unwrap()).collect()
}

#[test]
fn each_profile_is_recorded_however_it_finds_its_functions() {
    let bench = bench();
    for profile in ["core", "es", "compatibility"] {
        capture(&bench, "--frame 3", profile);
        bench.expect_verified();
        let has_quads = profile == "compatibility";
        let quads = if has_quads { &["glEnd"; 2][..] } else { &[] };
        assert_eq!(gl_calls(&bench.ask_list("events --draws")), [&["glDrawArrays"; 4][..], quads].concat());
        bench.expect_image("--image presented", 64, |x, y| -> Rgba {
            match (x < 32, y < 32, has_quads) {
                (true, true, _) => [0, 0, 255, 255],
                (true, false, _) => [255, 102, 0, 255],
                (false, true, true) => [0, 255, 0, 255],
                (false, false, true) => [255, 0, 0, 255],
                (false, _, false) => [0, 0, 0, 255],
            }
        });
    }
}

#[test]
fn a_stack_is_that_of_the_gl_call() {
    let bench = bench();
    let printed = capture(&bench, "--frame 3 --stacks", "core").stdout;
    let line: u64 = printed.lines().next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    let stack = &bench.ask(&format!("inspect --event {}", bench.ask_list("events --draws")[0]["event"]))["stack"];
    assert_eq!((&stack[0]["function"], &stack[0]["line"]), (&json!("main"), &json!(line)), "{stack}");
}

#[test]
fn frames_that_are_past_have_their_calls() {
    let bench = bench();
    capture(&bench, "--faster-than 10000 --after 4", "compatibility 30");
    bench.expect_verified();
    for frame in [3, 4] {
        assert_eq!(gl_calls(&bench.ask_list(&format!("events --draws --frame {frame}"))).len(), 6);
    }
}

#[test]
fn a_cache_folder_with_a_space_and_the_user_s_own_preload_both_work() {
    let bench = bench();
    let line = format!("./framelight capture --gl --frame 3 -o {FILE} -- sh -c 'echo $LD_PRELOAD; ./scene core'");
    let mut command = bench.command(&line);
    command.env("XDG_CACHE_HOME", bench.path("my cache")).env("LD_PRELOAD", "libm.so.6");
    assert!(Running::start(&mut command).finish().expect_status(0).stdout.contains("libm.so.6"));
    assert_eq!(gl_calls(&bench.ask_list("events --draws")).len(), 4);
}

#[test]
fn a_program_that_turns_out_to_use_gl_is_told_so_while_it_runs_and_at_its_end() {
    let bench = bench();
    let mut running = bench.start(&format!("./framelight capture --frame 3 -o {FILE} -- ./scene core 100000"));
    running.wait_for("the program uses OpenGL; to capture it, run this again with --gl");
    running.signal(Signal::TERM);
    running.finish().expect_status(3).expect_message("Launch it as an OpenGL program (--gl)");
}

#[test]
fn a_program_may_close_gl_and_open_it_again_and_a_pbuffer_s_swap_ends_a_frame() {
    let bench = Bench::new();
    gl_program("opening", &bench.path(""));
    let run = bench.framelight(&format!("capture --gl --frame 6 -o {FILE} -- ./opening")).expect_status(0);
    assert!(run.stdout.ends_with("all was as expected\n"), "{}{}", run.stdout, run.stderr);
    bench.expect_verified();
    assert_eq!(gl_calls(&bench.ask_list("events --draws")), ["glRecti"]);
}
