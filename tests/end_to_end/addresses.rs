//! Buffer device addresses.

use crate::bench::{Bench, ORANGE, color_of_frame, words_of};
use crate::history::colors;

fn capture() -> Bench {
    Bench::captured("--frame 3", "addresses --window")
}

#[test]
fn shaders_follow_pointers_and_store_by_address() {
    let bench = capture();
    bench.expect_verified();
    let bytes = bench.export_raw("--buffer results");
    let words = words_of(&bytes);
    assert_eq!(words[..2], [16, 1]);
    assert_eq!(words[4..], [114, 228, 342, 456]);
    // The program itself put the last node's address in `second`.
    assert_eq!(bytes[8..16], bench.export_raw("--buffer second")[..8]);
    bench.expect_image("--image color", 64, |x, y| match (x, y) {
        (16..32, 16..32) => color_of_frame(3),
        (40..56, 16..32) => ORANGE,
        _ => [0, 0, 0, 255],
    });
}

#[test]
fn pixel_history_follows_addresses() {
    let bench = capture();
    for (pixel, color) in [("20,21", color_of_frame(3)), ("44,21", ORANGE)] {
        let history = bench.ask_list(&format!("history --image color --pixel {pixel}"));
        let draws: Vec<_> = history.iter().filter(|entry| entry["call"] == "vkCmdDraw").collect();
        assert_eq!(draws.len(), 1, "{history:?}");
        assert_eq!(colors(draws[0]["fragments"].as_array().unwrap(), "after"), [color]);
    }
}

#[test]
#[ignore = "needs Mesa 26: shader objects"]
fn shader_objects_and_inline_code_follow_addresses() {
    let bench = Bench::new();
    bench.capture("--frame 3", "addresses-no-modules");
    bench.expect_verified();
    let bytes = bench.export_raw("--buffer results");
    assert_eq!([0, 4, 16, 28].map(|offset| bytes[offset]), [32, 1, 5, 20]);
}
