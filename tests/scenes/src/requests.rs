//! `--call WHEN:WHAT`, for any scene: a call of the in-application API, whose result is printed.
//!
//! WHEN is `first`, before Vulkan starts; `N`, before frame N; `N~`, between its submit and its present; or `N+`,
//! after it. `*` stands for every frame. Each call is made on a thread of its own.

use framelight_api::{self as api, Condition};
use std::sync::LazyLock;
use std::time::Duration;

static CALLS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let arguments: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    arguments.windows(2).filter(|pair| pair[0] == "--call").map(|pair| pair[1].clone()).collect()
});

pub fn make_first() {
    make_if(|when| when == "first");
}

pub fn make_in(frame: u64, moment: &str) {
    make_if(|when| when.strip_suffix(moment).is_some_and(|which| which == "*" || which.parse() == Ok(frame)));
}

fn make_if(is_now: impl Fn(&str) -> bool) {
    for (when, what) in CALLS.iter().map(|call| call.split_once(':').unwrap()).filter(|(when, _)| is_now(when)) {
        if let Some(result) = std::thread::spawn(|| make(what)).join().unwrap() {
            println!("{when}:{what} {result}");
        }
    }
}

fn make(what: &str) -> Option<bool> {
    let (name, value) = what.split_once('=').unwrap_or((what, ""));
    let milliseconds = || Duration::from_millis(value.parse().unwrap());
    match name {
        "present" => return Some(api::is_present()),
        "start" => return Some(api::start_capture()),
        "end" => return Some(api::end_capture()),
        "discard" => return Some(api::discard_capture()),
        "capturing" => return Some(api::is_capturing()),
        "past" => return Some(api::capture_past()),
        "slower" => return Some(api::set_condition(Condition::SlowerThan(milliseconds()))),
        "clear" => api::clear_conditions(),
        "frames" => api::capture_frames(value.parse().unwrap()),
        "keep" => api::keep_last(milliseconds()),
        "mark" => api::mark_frame_end(),
        "note" => api::note(value),
        _ => panic!("there is no call {name}"),
    }
    None
}
