//! What an event left does not depend on the way that the replay took to it.

use crate::bench::Bench;

const FRAMES: std::ops::Range<usize> = 3..6;
const MOMENTS_PER_FRAME: usize = 4;
/// It shares no factor with the number of moments, so its multiples reach them all, to and fro.
const LEAP: usize = 7;

/// A replay that only goes forward restores nothing, so it is the measure of one that leaps.
fn leaps_give_what_going_forward_gives(scene: &str) {
    let bench = Bench::new();
    bench.capture(&format!("--frame {} --frames {}", FRAMES.start, FRAMES.len()), scene);
    let mut asked = bench.ask_all(FRAMES.map(|it| format!("events --frame {it}")).chain(["resources".into()]));
    let resources = asked.pop().unwrap();
    let flags = resources.as_array().unwrap().iter().filter_map(|resource| {
        let kind = resource["kind"].as_str().unwrap().to_lowercase();
        matches!(&*kind, "image" | "buffer").then(|| format!("--{kind} {}", resource["id"]))
    });
    let flags: Vec<_> = flags.collect();
    assert!(!flags.is_empty(), "{resources}");
    let moments = FRAMES.zip(&asked).flat_map(|(frame, events)| {
        let last = events.as_array().unwrap().len() - 1;
        (1..=MOMENTS_PER_FRAME).map(move |it| format!("--frame {frame} --event {}", last * it / MOMENTS_PER_FRAME))
    });
    let moments: Vec<_> = moments.collect();
    let exports = |moment: usize, way: &str| {
        let export = |(index, flag)| format!("export {flag} {} -o {way}-{moment}-{index}.raw", moments[moment]);
        flags.iter().enumerate().map(export).collect::<Vec<_>>()
    };
    let count = moments.len();
    let forward = (0..count).flat_map(|moment| exports(moment, "forward"));
    let leaping = (0..count).flat_map(|leap| exports(leap * LEAP % count, "leaping"));
    let returning = (0..count).rev().flat_map(|leap| exports(leap * LEAP % count, "returning"));
    bench.ask_all(forward.chain(leaping).chain(returning));
    for (moment, index) in (0..count).flat_map(|moment| (0..flags.len()).map(move |index| (moment, index))) {
        let read = |way| std::fs::read(bench.path(&format!("{way}-{moment}-{index}.raw"))).unwrap();
        for way in ["leaping", "returning"] {
            assert!(read(way) == read("forward"), "{scene}, {way}: {} {}", flags[index], moments[moment]);
        }
    }
}

#[test]
fn inside_passes() {
    ["crowd", "shadow", "subpasses"].into_iter().for_each(leaps_give_what_going_forward_gives);
}

#[test]
fn with_writes_that_no_command_names() {
    ["mapped-memory", "aliased-images", "stream-out"].into_iter().for_each(leaps_give_what_going_forward_gives);
}
