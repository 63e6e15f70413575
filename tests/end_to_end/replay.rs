//! Stopping a replay in awkward places, and images that take more than a copy to read.

use crate::bench::{BLACK, BLUE, Bench, FILE, GREEN, RED, color_of_frame, column, json_lines};
use crate::history::colors;
use serde_json::{Value, json};

fn frame_3_of(scene: &str) -> Bench {
    Bench::captured("--frame 3", scene)
}

fn last_labels(history: &[Value]) -> Vec<&str> {
    history.iter().map(|entry| entry["labels"][0].as_str().unwrap_or("")).collect()
}

#[test]
fn an_image_can_be_seen_inside_a_secondary_and_after_its_pass_dropped_it() {
    let bench = frame_3_of("subpasses");
    let left = |x, _| if x < 32 { RED } else { BLACK };
    bench.expect_image(&format!("--image albedo --event {}", bench.draw_labelled("left")), 64, left);
    bench.expect_image("--image albedo", 64, |x, y| if y < 16 { GREEN } else { left(x, y) });
}

#[test]
fn history_works_in_each_subpass() {
    let bench = frame_3_of("subpasses");
    let albedo = bench.ask_list("history --image albedo --pixel 5,9");
    assert_eq!((last_labels(&albedo), colors(&albedo, "after")), (vec!["", "left", "top"], vec![BLACK, RED, GREEN]));
    let color = bench.ask_list("history --image color --pixel 5,20");
    assert_eq!((last_labels(&color), colors(&color, "after")), (vec!["", "invert"], vec![BLACK, [0, 255, 255, 255]]));
    assert_eq!(colors(color[1]["fragments"].as_array().unwrap(), "output"), [[0, 255, 255, 255]]);
}

#[test]
fn stepping_through_every_event_and_back_leaves_the_frame_as_it_was() {
    for scene in ["subpasses", "multisampled", "stack", "odd-textures"] {
        let bench = frame_3_of(scene);
        let events = bench.ask_list("events").len();
        let mut lines: Vec<_> =
            (0..events).map(|event| format!("export --image color --event {event} -o out.raw")).collect();
        lines.extend(
            ["verify", "history --image color --pixel 12,20", "timeline --samples 1", "verify"].map(String::from),
        );
        std::fs::write(bench.path("queries"), lines.join("\n")).unwrap();
        let output = bench.run(&format!("sh -c './framelight shell {FILE} < queries'")).expect_status(0).stdout;
        let answers = json_lines(&output);
        assert!(answers.iter().all(|answer| answer.get("error").is_none()), "{scene}: {output}");
        assert_eq!([&answers[events]["matches"], &answers[events + 3]["matches"]], [true, true], "{scene}: {output}");
    }
}

#[test]
fn a_query_counts_what_the_program_drew() {
    assert_eq!(frame_3_of("subpasses").export_raw("--buffer passed"), 3072u32.to_le_bytes());
}

#[test]
fn each_sample_can_be_read() {
    let bench = frame_3_of("multisampled");
    for (sample, columns) in [(0, 33), (1, 32), (2, 33), (3, 32)] {
        let pixel = |x, _| if x < columns { [32, 0, 0, 255] } else { [0, 32, 0, 255] };
        bench.expect_image(&format!("--image samples --sample {sample}"), 64, pixel);
        let stencil = bench.export_raw(&format!("--image depth --stencil --sample {sample}"));
        assert_eq!(stencil[..64], (0..64).map(|x| if x < columns { 4 } else { 0 }).collect::<Vec<u8>>());
        let depth = bench.export_raw(&format!("--image depth --sample {sample}"));
        assert_eq!(depth[32 * 4..33 * 4], if columns > 32 { 0.5f32 } else { 1.0 }.to_le_bytes());
    }
}

#[test]
fn each_sample_has_its_own_history() {
    let bench = frame_3_of("multisampled");
    let covered = bench.ask_list("history --image samples --pixel 32,9 --sample 2");
    assert_eq!(
        (last_labels(&covered), json!(column(&covered, "outcome"))),
        (vec!["", "near", "far"], json!(["passed", "passed", "depth"]))
    );
    assert_eq!(json!([covered[1]["stencil_before"], covered[1]["stencil_after"]]), json!([0, 4]));
    let missed = bench.ask_list("history --image samples --pixel 32,9 --sample 1");
    assert_eq!((last_labels(&missed), colors(&missed, "after")), (vec!["", "far"], vec![BLACK, [0, 32, 0, 255]]));
    let resolved = bench.ask_list("history --image color --pixel 32,9");
    assert_eq!(column(&resolved, "call"), ["vkCmdEndRendering"]);
    assert_eq!(colors(&resolved, "after"), [[16, 16, 0, 255]]);
}

#[test]
fn a_compressed_texture_is_decoded_and_a_mapped_one_follows_the_programs_writes() {
    let bench = frame_3_of("odd-textures");
    let chessboard = |x: u32, y: u32| if (x / 4 + y / 4).is_multiple_of(2) { RED } else { BLUE };
    let rows = |_, y: u32| if y <= 3 { color_of_frame(y.into()) } else { BLACK };
    bench.expect_image("--image blocks", 64, chessboard);
    assert_eq!(bench.export_raw("--image blocks").len(), 16 * 16 * 8);
    bench.expect_image("--image mapped", 64, rows);
    bench.expect_image("--image color", 64, |x, y| if y < 32 { rows(x, y) } else { chessboard(x, y) });
}

#[test]
fn history_finds_one_draw_among_hundreds_and_lists_a_thousand_fragments_in_order() {
    let bench = frame_3_of("crowd");
    let history = bench.ask_list("history --image color --pixel 5,7");
    assert_eq!(last_labels(&history), ["", "tiles", "masked", "pile"]);
    assert_eq!(column(&history, "outcome"), ["passed", "passed", "write_mask", "passed"]);
    let pile = history[3]["fragments"].as_array().unwrap();
    assert_eq!(column(pile, "instance"), (0..1000).collect::<Vec<_>>());
    assert_eq!(
        colors(pile, "after"),
        (1..=1000).map(|count: u32| [count.min(255) as u8, 17, 0, 255]).collect::<Vec<_>>()
    );
    let last_tile = bench.ask_list("history --image color --pixel 63,63");
    assert_eq!(colors(&last_tile, "after"), [BLACK, GREEN, GREEN]);
}

#[test]
fn going_back_from_checkpoints_gives_what_was_drawn_up_to_each_event() {
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 2", "crowd");
    let draws = bench.ask_list("events --draws --frame 4");
    let tiles = [255, 200, 199, 120, 3, 254, 198, 0, 201];
    let export = |tile: usize| format!("export --image color --frame 4 --event {} -o {tile}.raw", draws[tile]["event"]);
    std::fs::write(bench.path("queries"), tiles.map(export).join("\n")).unwrap();
    bench.run(&format!("sh -c './framelight shell {FILE} < queries'")).expect_status(0);
    for last in tiles {
        let tile_at = |pixel: usize| pixel / 256 * 16 + pixel % 64 / 4;
        let expected =
            (0..64 * 64).map(tile_at).flat_map(|tile| if tile <= last { [0, tile as u8, 0, 255] } else { BLACK });
        assert!(
            std::fs::read(bench.path(&format!("{last}.raw"))).unwrap().into_iter().eq(expected),
            "after tile {last}"
        );
    }
}
