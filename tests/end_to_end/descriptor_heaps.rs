//! Descriptor heaps.

use crate::bench::{Bench, Rgba, find_all};
use crate::descriptor_buffers::check_replay;
use crate::history::colors;

const SCENES: [&str; 2] = ["descriptor-heaps", "descriptor-heaps-objects"];

fn picture(red: u8) -> impl Fn(u32, u32) -> Rgba {
    move |_, y| match y {
        ..32 => [red, 60, 127, 255],
        32..48 => [red, 200, 127, 255],
        _ => [1, 2, 3, 255],
    }
}

#[test]
#[ignore = "needs Mesa 26: descriptor heaps"]
fn every_source_of_mappings_is_replayed() {
    for scene in SCENES {
        check_replay(scene, picture);
    }
}

#[test]
#[ignore = "needs Mesa 26: descriptor heaps"]
fn the_inspector_and_pixel_history_follow_mappings() {
    for scene in SCENES {
        let bench = Bench::new();
        bench.capture("--frame 3", scene);
        for (label, has_bright) in [("host", false), ("inherited", false), ("replaced", true)] {
            let inspection = bench.ask(&format!("inspect --event {}", bench.draw_labelled(label)));
            let is_named = |name: &str| find_all(&inspection, "name").iter().any(|it| *it == name);
            assert!(["tint", "texels", "first", "dim", "near", "far"].into_iter().all(is_named), "{inspection}");
            assert_eq!(is_named("bright"), has_bright, "{inspection}");
        }
        for row in [5, 21, 37, 53] {
            let history = bench.ask_list(&format!("history --image color --pixel 9,{row}"));
            let draws: Vec<_> = history.iter().filter(|entry| entry["call"] == "vkCmdDraw").collect();
            assert_eq!(draws.len(), 1, "{history:?}");
            assert_eq!(colors(draws[0]["fragments"].as_array().unwrap(), "after"), [picture(102)(9, row)]);
        }
        let history = bench.ask_list("history --image marks --pixel 0,0");
        assert!(history.iter().any(|entry| entry["call"] == "vkCmdDispatch"), "{history:?}");
    }
}

#[test]
#[ignore = "needs Mesa 26: descriptor heaps"]
fn a_store_by_a_shader_that_indexes_the_heap_is_kept_and_listed() {
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 2", "descriptor-heaps-indexed");
    bench.expect_verified();
    assert_eq!(bench.export_raw("--image marks --frame 3"), 20u32.to_le_bytes());
    let history = bench.ask_list("history --image marks --pixel 0,0 --frame 3");
    assert!(history.iter().any(|entry| entry["call"] == "vkCmdDispatch"), "{history:?}");
}

#[test]
#[ignore = "needs Mesa 26: descriptor heaps and ray-tracing pipelines"]
fn mappings_that_read_shader_records_are_replayed() {
    let bench = Bench::new();
    bench.capture("--frame 3", "descriptor-heaps-rays");
    bench.expect_verified();
    let is_hit = |x, y| (8..24).contains(&x) && (8..24).contains(&y);
    bench.expect_image("--image color", 64, |x, y| [if is_hit(x, y) { 70 } else { 50 }, 0, 9, 255]);
}
