//! Descriptor buffers.

use crate::bench::{Bench, Rgba, find_all};
use crate::history::colors;

fn picture(red: u8) -> impl Fn(u32, u32) -> Rgba {
    move |_, y| match y {
        ..32 => [red, 60, 7, 255],
        32..48 => [red, 200, 7, 255],
        _ => [0, 0, 0, 255],
    }
}

#[test]
#[ignore = "needs Mesa 26: descriptor buffers"]
fn descriptors_copied_by_the_host_and_the_gpu_are_replayed() {
    check_replay("descriptor-buffers", picture);
}

#[test]
#[ignore = "needs Mesa 26: descriptor buffers"]
fn mutable_descriptors_are_replayed() {
    check_replay("descriptor-buffers-mutable", picture);
}

/// The scenes of descriptor heaps do the same work, with another picture.
pub fn check_replay<P: Fn(u32, u32) -> Rgba>(scene: &str, picture: fn(u8) -> P) {
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 2", scene);
    bench.expect_verified();
    bench.expect_image("--image color --frame 3", 64, picture(102));
    bench.expect_image("--image color --frame 4", 64, picture(51));
    let sums = bench.export_raw("--buffer sums --frame 3");
    assert_eq!((sums[256], sums[512]), (4, 8));
    assert_eq!(bench.export_raw("--image marks --frame 3"), 12u32.to_le_bytes());
}

#[test]
#[ignore = "needs Mesa 26: descriptor buffers"]
fn the_inspector_and_pixel_history_see_into_descriptor_buffers() {
    let bench = Bench::new();
    bench.capture("--frame 3", "descriptor-buffers --window");
    for (label, row, has_bright) in [("host", 5, false), ("copied", 21, false), ("replaced", 37, true)] {
        let inspection = bench.ask(&format!("inspect --event {}", bench.draw_labelled(label)));
        let is_named = |name: &str| find_all(&inspection, "name").iter().any(|it| *it == name);
        assert_eq!(["tint", "texels", "blue", "bright"].map(is_named), [true, true, true, has_bright], "{inspection}");
        let history = bench.ask_list(&format!("history --image color --pixel 9,{row}"));
        let draw = history.iter().find(|entry| entry["call"] == "vkCmdDraw").unwrap();
        assert_eq!(colors(draw["fragments"].as_array().unwrap(), "after"), [picture(102)(9, row)]);
    }
}
