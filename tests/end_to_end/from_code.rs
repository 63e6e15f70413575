//! Captures that the program asks for: through the crate, the header, and RenderDoc's API.

use crate::bench::{Bench, FILE, column, stack_picture};
use framelight_tests::{compile, gl_program};
use serde_json::{Value, json};
use std::fs;

/// Runs a scene with these calls, and returns what they returned.
#[track_caller]
fn capture(bench: &Bench, options: &str, scene: &str, calls: &str) -> String {
    let calls: String = calls.split_whitespace().map(|call| format!(" --call '{call}'")).collect();
    bench.capture(options, &format!("{scene}{calls}")).stdout
}

/// The capture verifies, and has these frames with so many draws and presents.
#[track_caller]
fn expect_frames(bench: &Bench, expected: &[[u64; 3]]) -> Value {
    let info = bench.ask("info");
    let brief = |frame: &Value| ["number", "draws", "presents"].map(|field| frame[field].as_u64().unwrap());
    assert_eq!(info["frames"].as_array().unwrap().iter().map(brief).collect::<Vec<_>>(), expected);
    bench.expect_verified();
    info
}

fn captures(bench: &Bench) -> Vec<String> {
    bench.files(|name| name.ends_with(".flcap"))
}

#[test]
fn a_bracket_around_a_frame_saves_that_frame_with_its_notes_and_renumbers_none() {
    for (scene, presents) in [("stack", 0), ("stack --window", 1)] {
        let bench = Bench::new();
        let calls = "first:note=build 2:note=early 5:note=before 5:start 5+:note=after 5+:end 6:note=late";
        assert!(capture(&bench, "--frame 9", scene, calls).ends_with("5:start true\n5+:end true\n"));
        let info = expect_frames(&bench, &[[5, 8, presents]]);
        assert_eq!((&info["trigger"]["frame"], &info["trigger"]["reason"]), (&json!(5), &json!("program")));
        let notes = info["notes"].as_array().unwrap();
        assert_eq!(column(notes, "text"), ["build", "before", "after"]);
        assert_eq!(column(notes, "frame"), [Value::Null, 5.into(), 5.into()]);
        bench.expect_image("--image color", 64, stack_picture(5));
        fs::rename(bench.path("shot-f9.flcap"), bench.path(FILE)).unwrap();
        bench.expect_image("--image color", 64, stack_picture(9));
    }
}

#[test]
fn a_bracket_may_hold_several_frames_or_part_of_one() {
    let bench = Bench::new();
    for (options, scene, calls, expected) in [
        ("", "stack --window", "3~:start 5~:end", &[[3, 0, 1], [4, 8, 1], [5, 8, 0]][..]),
        ("", "stack --window", "4:start 4~:end", &[[4, 8, 0]]),
        ("--keep-last 1", "stack --window", "4~:start 4+:end", &[[4, 0, 1]]),
        ("--keep-last 1", "stack", "3:start 5+:end", &[[3, 24, 0]]),
        ("--frame-end submit", "stack", "3:start 4+:end", &[[3, 8, 0], [4, 8, 0]]),
    ] {
        capture(&bench, options, scene, calls);
        expect_frames(&bench, expected);
    }
}

#[test]
fn a_bracket_may_begin_before_the_device_and_be_left_open() {
    let bench = Bench::new();
    for flags in ["", "--leak"] {
        capture(&bench, "", &format!("stack --frames 2 {flags}"), "first:start");
        expect_frames(&bench, &[[0, 16, 0]]);
        bench.expect_image("--image color", 64, stack_picture(1));
    }
}

#[test]
fn brackets_verify_with_work_in_flight_mapped_memory_and_destruction() {
    let bench = Bench::new();
    for (options, scene, calls) in [
        ("", "in-flight", "4:start 6:end"),
        ("", "churn", "4:start 6:end"),
        ("", "mapped-target", "4:start 6:end"),
        ("", "mapped-target", "4:start 4+:end"),
        ("--frame 4", "mapped-target", "*:mark"),
    ] {
        capture(&bench, options, scene, calls);
        bench.expect_verified();
    }
}

#[test]
fn a_bracket_that_outgrows_the_budget_ends_by_itself() {
    let bench = Bench::new();
    let finished = bench.capture("--budget 1", "stack --window --frames 200 --call 1:start");
    finished.expect_message("outgrown the memory budget");
    assert!(bench.ask("info")["frames"].as_array().unwrap().len() < 199);
    bench.expect_verified();
}

#[test]
fn a_discarded_capture_leaves_nothing() {
    let bench = Bench::new();
    capture(&bench, "", "stack", "*:start 7+:end *+:discard");
    expect_frames(&bench, &[[7, 8, 0]]);
    assert_eq!(captures(&bench), [FILE]);
    let line = "capture -o none.flcap -- ./scenes stack --call 2:start --call 2:end --call 3:start --call 4:discard";
    let finished = bench.framelight(line).expect_status(3).expect_message("no submit or present between");
    assert!(finished.expect_message("was discarded").stdout.contains("2:end false"));
}

#[test]
fn the_program_keeps_the_past_and_asks_for_the_next_frames() {
    let bench = Bench::new();
    let said = capture(&bench, "", "stack", "1:past 2:keep=60000 6:note=glitch 6:past");
    assert_eq!(said, "1:past false\n6:past true\n");
    let info = expect_frames(&bench, &[[3, 8, 0], [4, 8, 0], [5, 8, 0]]);
    assert_eq!(info["notes"], json!([{ "frame": 5, "text": "glitch" }]));
    bench.expect_image("--image color", 64, stack_picture(5));

    let said = capture(&bench, "", "stack", "4:note=why 4:frames=2 4:capturing 5:capturing 7:capturing");
    assert_eq!(said, "4:capturing false\n5:capturing true\n7:capturing false\n");
    assert_eq!(expect_frames(&bench, &[[5, 8, 0], [6, 8, 0]])["notes"][0]["text"], "why");
}

#[test]
fn the_program_marks_its_frames() {
    let bench = Bench::new();
    capture(&bench, "--frame 1", "stack", "0:mark 2+:mark 5+:mark 8+:mark");
    assert_eq!(expect_frames(&bench, &[[1, 24, 0]])["frames"][0]["ended_by"], "the program marked its end");
    bench.expect_image("--image color", 64, stack_picture(5));
    capture(&bench, "--frame 4", "stack --window", "*+:mark");
    bench.expect_image("--image presented", 64, stack_picture(4));
}

#[test]
fn the_program_sets_a_condition() {
    let (bench, scene) = (Bench::new(), "hitch --variant cpu:900 --at 8 --frames 16");
    capture(&bench, "", scene, "4:slower=600");
    let trigger = &bench.ask("info")["trigger"];
    assert!(trigger["frame"] == 8 && trigger["reason"] == "slower", "{trigger}");
    bench.expect_verified();
    let line = format!("capture -o none.flcap -- ./scenes {scene} --call 4:slower=600 --call 6:clear");
    bench.framelight(&line).expect_status(3);
}

#[test]
fn without_framelight_every_call_does_nothing() {
    let bench = Bench::new();
    let scene = "./scenes stack --call first:present --call 1:start --call 1:note=x --call 2:end --call 3:mark";
    for line in [scene.into(), format!("sh -c 'eval \"$(./framelight env)\"; {scene}'")] {
        assert_eq!(bench.run(&line).expect_status(0).stdout, "first:present false\n1:start false\n2:end false\n");
    }
}

/// The capture of `asking.c` holds its second and third fills, and knows what the first left.
#[track_caller]
fn expect_two_fills(bench: &Bench, notes: &[&str]) {
    assert_eq!(captures(bench), [FILE]);
    assert_eq!(column(bench.ask("info")["notes"].as_array().unwrap(), "text"), notes);
    bench.expect_verified();
    let events = bench.ask_list("events");
    assert_eq!(events.iter().filter(|event| event["call"] == "vkCmdFillBuffer").count(), 2);
    let resources = bench.ask_list("resources");
    let buffer = resources.iter().find(|it| it["kind"].as_str().unwrap().eq_ignore_ascii_case("buffer")).unwrap();
    let words = bench.export_raw(&format!("--buffer {}", buffer["id"]));
    assert_eq!(words[..12], [1u32, 2, 3].map(u32::to_le_bytes).concat());
}

#[test]
fn the_header_compiles_cleanly_as_c_and_cpp_and_captures() {
    let bench = Bench::new();
    for language in ["c -std=c99", "c++ -std=c++11", "c -DFRAMELIGHT_OFF"] {
        compile(&bench.path(""), &format!("-x {language} -pedantic -Wshadow -Wconversion -c source/header_only.c"));
    }
    for language in ["c", "c++"] {
        compile(&bench.path(""), &format!("-x {language} source/asking.c -o asking"));
        let alone = bench.run("./asking header").expect_status(0).stdout;
        assert!(alone.lines().all(|line| line.ends_with(" 0")), "{alone}");
        let said = bench.framelight(&format!("capture -o {FILE} -- ./asking header")).expect_status(0).stdout;
        let expected = "present 1,start 1,again 0,capturing 1,end 1,discard 0,past 0,condition 1,no limit 0,";
        assert_eq!(said.replace('\n', ","), expected);
        expect_two_fills(&bench, &["build 7", "two\nlines"]);
    }
    let text = bench.query("info").expect_status(0).stdout;
    assert!(text.contains("Note         two\n             lines\n"), "{text}");
}

#[test]
fn renderdocs_api_is_found_in_every_way_and_answers() {
    let bench = Bench::new();
    compile(&bench.path(""), "source/asking.c -o asking");
    // The dynamic loader would split this path.
    let cache = format!("XDG_CACHE_HOME='{}'", bench.path("my cache").display());
    let finished = bench.run(&format!("env {cache} ./framelight capture -o {FILE} -- sh -c './asking renderdoc'"));
    let said = finished.expect_status(0).stdout;
    assert_eq!(said.trim(), bench.path(FILE).canonicalize().unwrap().to_str().unwrap());
    expect_two_fills(&bench, &["title", "at once", "later"]);

    let script = "eval \"$(./framelight env)\"; ./framelight capture --no-renderdoc-api -o x -- ./asking renderdoc";
    assert_eq!(bench.run(&format!("sh -c '{script}'")).expect_status(3).stdout, "absent\n");
}

#[test]
fn the_preloaded_library_leaves_the_users_own_and_other_programs_alone() {
    let bench = Bench::new();
    compile(&bench.path(""), "-fsanitize=address source/header_only.c -o sanitized");
    let program = "sh -c 'echo $LD_PRELOAD; grep -c libframelight /proc/self/maps; ./sanitized && echo ran'";
    let line = format!("env LD_PRELOAD=libm.so.6 ASAN_OPTIONS=detect_leaks=0 ./framelight capture -o x -- {program}");
    let finished = bench.run(&line).expect_status(3);
    assert!(finished.stdout.starts_with("libm.so.6:/"), "{}", finished.stdout);
    assert!(finished.stdout.ends_with("/librenderdoc.so\n0\nran\n"), "{}", finished.stdout);
    assert!(!finished.stderr.contains("ld.so"), "{}", finished.stderr);
}

#[test]
fn an_opengl_programs_bracket_holds_what_the_driver_had_not_submitted_yet() {
    let bench = Bench::new();
    bench.open_display();
    gl_program("bracket", &bench.path(""));
    bench.framelight(&format!("capture --gl -o {FILE} -- ./bracket")).expect_status(0);
    expect_frames(&bench, &[[3, 0, 1]]);
    bench.expect_image("--image presented", 64, |_, _| [3, 0, 0, 255]);
    fs::rename(bench.path("shot-f6.flcap"), bench.path(FILE)).unwrap();
    expect_frames(&bench, &[[6, 0, 0]]);
}

/// The program is this test again, in a process of its own.
#[test]
fn wgpu_captures_through_its_own_debugger_functions() {
    const ROLE: &str = "IS_THE_WGPU_PROGRAM";
    if std::env::var_os(ROLE).is_some() {
        return clear_three_times_with_wgpu();
    }
    let (bench, this) = (Bench::new(), std::env::current_exe().unwrap());
    let program = format!("'{}' wgpu_captures_through_its_own", this.display());
    bench.run(&format!("env {ROLE}=1 ./framelight capture -o {FILE} -- {program}")).expect_status(0);
    bench.expect_verified();
    bench.expect_image("--image target", 8, |_, _| [0, 255, 0, 255]);
}

/// To red, green and blue, of which it captures the second.
fn clear_three_times_with_wgpu() {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::DEBUG, ..descriptor });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("target"),
        size: wgpu::Extent3d { width: 8, height: 8, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    let view = texture.create_view(&Default::default());
    let clear = |color| {
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(color), store: wgpu::StoreOp::Store };
        let attachment = wgpu::RenderPassColorAttachment { view: &view, depth_slice: None, resolve_target: None, ops };
        let mut encoder = device.create_command_encoder(&Default::default());
        let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        drop(encoder.begin_render_pass(&pass));
        queue.submit([encoder.finish()]);
    };
    clear(wgpu::Color::RED);
    // SAFETY: no other capture is under way.
    unsafe { device.start_graphics_debugger_capture() };
    clear(wgpu::Color::GREEN);
    // SAFETY: one has been started.
    unsafe { device.stop_graphics_debugger_capture() };
    clear(wgpu::Color::BLUE);
}
