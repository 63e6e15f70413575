//! Streams, launcher scripts, stopping, and the session that the GUI uses.

use crate::bench::{Bench, FILE, stack_picture};
use framelight_launch::{Destination, Event, Exit, Launch, Profile, Reason, Session, State};
use framelight_tests::{Signal, driver_variables, is_running, scenes_binary};
use std::sync::mpsc;
use std::time::Duration;

fn capture_script(options: &str, script: &str) -> String {
    format!("./framelight capture {options} -o {FILE} -- sh -c {}", shell_words::quote(script))
}

#[test]
fn the_program_keeps_its_streams_and_its_status_does_not_matter() {
    let bench = Bench::new();
    let mut running =
        bench.start(&capture_script("--frame 2", "read word; ./scenes stack; echo $word; echo aside >&2; exit 7"));
    running.type_line("hello");
    assert_eq!(running.finish().expect_status(0).expect_message("aside").stdout, "hello\n");
}

#[test]
fn a_child_that_outlives_its_launcher_is_captured() {
    let bench = Bench::new();
    // A first process uses Vulkan and ends before the frame, as a script's probe would.
    let script = "./scenes counters --frames 1; (sleep 1; exec ./scenes stack) &";
    bench.run(&capture_script("--frame 4", script)).expect_status(0);
    bench.expect_image("--image color", 64, stack_picture(4));
}

#[test]
fn two_processes_do_not_overwrite_each_other() {
    let bench = Bench::new();
    bench.run(&capture_script("--frame 4", "./scenes stack & ./scenes material; wait")).expect_status(0);
    let scene_in = |file: &str| {
        let info = bench.framelight(&format!("info {file} --json")).expect_status(0).json();
        info["program"]["arguments"][0].as_str().unwrap().to_owned()
    };
    let files = bench.files(|name| name.ends_with(".flcap"));
    let mut scenes: Vec<String> = files.iter().map(|name| scene_in(name)).collect();
    scenes.sort();
    assert_eq!(scenes, ["material", "stack"]);
}

#[test]
fn stopping_asks_first_and_then_ends_the_whole_tree() {
    let bench = Bench::new();
    // Each names itself, so that by then it is as hard to end as it is meant to be.
    let script = "(setsid sh -c 'echo orphan $$; exec sleep 300' &); \
                  (trap '' TERM; exec env -i sh -c 'echo stubborn $$; exec sleep 300') & \
                  trap 'echo asked; exit' TERM; echo ready; wait";
    let mut running = bench.start(&capture_script("", script));
    running.wait_for("ready");
    let pids = ["orphan ", "stubborn "].map(|name| running.wait_for(name).replace(name, "").parse::<u32>().unwrap());
    assert_eq!(pids.map(is_running), [true; 2]);
    running.signal(Signal::TERM);
    assert!(running.finish().expect_status(3).expect_message("was stopped").stdout.contains("asked"));
    assert_eq!(pids.map(is_running), [false; 2]);
}

#[test]
fn a_capture_holds_no_inherited_variable() {
    let bench = Bench::new();
    bench
        .run(&format!("env TOKEN=hunter2 ./framelight capture --frame 1 -o {FILE} -- ./scenes stack"))
        .expect_status(0);
    assert!(!bench.ask("info").to_string().contains("hunter2"));
}

#[test]
fn a_program_with_the_variables_of_env_runs_though_nobody_listens() {
    let bench = Bench::new();
    let script = "eval \"$(./framelight env)\"; VK_LOADER_DEBUG=layer ./scenes stack";
    let finished = bench.run(&format!("sh -c {}", shell_words::quote(script)));
    finished.expect_status(0).expect_message("libframelight_layer.so");
}

/// A session as the GUI holds it, which is polled when it wakes its owner.
struct Followed {
    session: Session,
    wakes: mpsc::Receiver<()>,
    seen: Vec<Event>,
}

impl Followed {
    fn start(bench: &Bench, program: &str, arguments: &str, layer: Option<&'static [u8]>) -> Self {
        let mut profile = Profile { program: program.into(), ..Profile::default() };
        profile.set_argument_line(arguments).unwrap();
        profile.folder = bench.path("").to_str().unwrap().into();
        profile.environment =
            driver_variables().map(|(name, value)| (name.into(), value.into_string().unwrap())).into();
        profile.environment.push(("GREETING".into(), "hello".into()));
        let launch = Launch::from_profile(&profile, layer).unwrap();
        let launch = Launch { destination: Destination::Folder(bench.path("captures")), ..launch };
        let (wake, wakes) = mpsc::channel();
        Self { session: Session::start(&launch, move || _ = wake.send(())).unwrap(), wakes, seen: Vec::new() }
    }

    fn until(&mut self, wanted: impl Fn(&Event) -> bool) -> Event {
        loop {
            assert!(self.wakes.recv_timeout(Duration::from_secs(120)).is_ok(), "{:#?}", self.seen);
            let event = self.session.poll().unwrap();
            self.seen.push(event.clone());
            if wanted(&event) {
                return event;
            }
        }
    }
}

impl Drop for Followed {
    fn drop(&mut self) {
        self.session.controls().stop();
        while self.session.wait().is_some() {}
    }
}

#[test]
fn a_session_reports_frames_and_captures_on_request() {
    let bench = Bench::new();
    let mut run =
        Followed::start(&bench, scenes_binary().to_str().unwrap(), "stack --endless", Some(framelight::LAYER));
    assert_eq!(run.until(|_| true), Event::State(State::NoVulkan));
    run.until(|event| matches!(event, Event::State(State::Connected { program, .. }) if program == "scenes"));
    run.until(|event| matches!(event, Event::Frame(frame) if frame.number > 1 && frame.draws == 8));
    run.session.controls().capture(Reason::Button);
    let Event::Saved(saved) = run.until(|event| matches!(event, Event::Saved(_))) else { unreachable!() };
    run.session.controls().stop();
    run.until(|event| matches!(event, Event::State(State::Ended(end)) if end.exit == Exit::Stopped && end.saved == 1));

    assert_eq!(saved.path, bench.path(&format!("captures/scenes-f{}.flcap", saved.frame)));
    std::fs::rename(saved.path, bench.path(FILE)).unwrap();
    bench.expect_image("--image color", 64, stack_picture(saved.frame));
    let info = bench.ask("info");
    assert!(info["trigger"]["reason"] == "button" && info["program"]["environment"]["GREETING"] == "hello", "{info}");
}

#[test]
fn a_session_says_when_frames_cease() {
    let bench = Bench::new();
    let mut run =
        Followed::start(&bench, scenes_binary().to_str().unwrap(), "stack --stall-at 3", Some(framelight::LAYER));
    run.until(|event| matches!(event, Event::State(State::Stalled { last_frame: Some(2), .. })));
}

#[test]
fn a_session_without_framelight_gives_output_and_status() {
    let bench = Bench::new();
    let mut run = Followed::start(&bench, "sh", "-c 'echo $GREETING $FRAMELIGHT_ENABLE; ls scenes >&2; exit 4'", None);
    let ended = run.until(|event| matches!(event, Event::State(State::Ended(_))));
    assert!(matches!(ended, Event::State(State::Ended(end)) if end.exit == Exit::Status(4) && !end.failed));
    let said = [Event::State(State::Bare), Event::Output("hello".into()), Event::Output("scenes".into())];
    assert_eq!(run.seen[..3], said);
}
