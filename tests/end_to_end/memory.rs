//! Memory that is mapped, shared, aliased and reused replays exactly, by each way of finding host writes.

use crate::bench::{BLACK, Bench};

/// The scenes' default for `--at`.
const FRAME: u8 = 5;

/// Captures a scene with a window and without, and by each method.
fn each_way(scene: &str, check: impl Fn(&Bench)) {
    let bench = Bench::new();
    for (method, window) in [("auto", ""), ("reach", ""), ("compare", ""), ("auto", "--window")] {
        eprintln!("{scene} {window}, with --host-writes {method}");
        bench.capture(&format!("--frame {FRAME} --host-writes {method}"), &format!("{scene} {window} --frames 8"));
        bench.expect_verified();
        check(&bench);
    }
}

/// Stripe S of `color` is R,S,200 for each of these reds, and the others are black.
#[track_caller]
fn expect_stripes(bench: &Bench, reds: &[u8]) {
    let stripe = |x: u32| reds.get(x as usize / 8).map(|red| [*red, x as u8 / 8, 200, 255]);
    bench.expect_image("--image color", 64, |x, _| stripe(x).unwrap_or(BLACK));
}

#[test]
fn writes_to_mappings_are_found_however_they_are_made() {
    each_way("mapped-memory", |bench| expect_stripes(bench, &[FRAME; 8]));
}

#[test]
fn memory_that_is_put_to_new_use_while_the_save_runs() {
    each_way("recycled-memory", |bench| expect_stripes(bench, &[0; 3]));
}

#[test]
fn images_that_alias_or_take_turns() {
    each_way("aliased-images", |bench| {
        expect_stripes(bench, &[FRAME - 1, FRAME, FRAME]);
        bench.expect_image("--image seen", 64, |_, _| [FRAME, 0, 200, 255]);
    });
}

#[test]
fn a_mapped_render_target_that_the_program_writes_too() {
    let picture = |frame: u8| {
        move |x: u32, y: u32| match y {
            0 if x <= frame.into() => [frame + 1, 50, 0, 255],
            ..32 => [frame + 1, 0, 0, 255],
            63 if x < frame.into() => [0, 0, 70, 255],
            _ => BLACK,
        }
    };
    each_way("mapped-target", |bench| bench.expect_image("--image color", 64, picture(FRAME)));
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 3", "mapped-target");
    bench.expect_verified();
    bench.expect_image("--image color --frame 5", 64, picture(5));
}

#[test]
fn the_program_and_a_shader_write_one_binding_with_frames_in_flight() {
    let bench = Bench::new();
    for method in ["auto", "reach", "compare"] {
        for (first, count) in [(7, 1), (3, 5)] {
            bench.capture(&format!("--frame {first} --frames {count} --host-writes {method}"), "shared-binding");
            bench.expect_verified();
            let words = [7u32, 8, 6, 1 + 4 + 7, 2 + 5 + 8, 3 + 6].map(u32::to_le_bytes).concat();
            assert_eq!(bench.export_raw("--buffer shared --frame 7")[64 << 10..][..24], words);
        }
    }
}

#[test]
fn samples_of_colour_depth_and_stencil_last_across_frames() {
    let bench = Bench::new();
    bench.capture("--frame 5", "kept-samples");
    bench.expect_verified();
    bench.expect_image("--image color", 64, |x, _| match x {
        ..32 => BLACK,
        32 => [12, 20, 0, 255],
        _ => [24, 40, 0, 255],
    });
    for (sample, first_far) in [(0, 33), (1, 32)] {
        let row = |near: &[u8], far: &[u8]| [near.repeat(first_far), far.repeat(64 - first_far)].concat().repeat(64);
        let read = |aspect| bench.export_raw(&format!("--image depth {aspect} --sample {sample}"));
        assert!(read("--stencil") == row(&[0], &[6]), "the stencil of sample {sample}");
        assert!(read("") == row(&0.5f32.to_le_bytes(), &1f32.to_le_bytes()), "the depth of sample {sample}");
    }
}

/// The calls that a pixel's history lists.
fn history(bench: &Bench, flags: &str) -> String {
    bench.query(&format!("history {flags}")).expect_status(0).stdout
}

#[test]
#[ignore = "needs Mesa 26: host image copy"]
fn images_that_the_host_copies_before_the_frame_in_it_and_during_the_save() {
    each_way("host-copy", |bench| {
        expect_stripes(bench, &[0, FRAME, FRAME, FRAME]);
        let is_copied = |x| (8..16).contains(&x);
        bench.expect_image("--image rows", 64, |x, _| if is_copied(x) { [FRAME, 1, 200, 255] } else { BLACK });
        assert!(history(bench, "--image rows --pixel 9,1").contains("vkCopyMemoryToImage"));
        assert!(!history(bench, "--image rows --pixel 16,1").contains("vkCopyMemoryToImage"));
    });
}

#[test]
#[ignore = "needs Mesa 26: sparse resources"]
fn sparse_pages_that_are_bound_before_the_frame_and_in_it() {
    each_way("sparse", |bench| expect_stripes(bench, &[7, 30, 7, 30, 7]));
    let bench = Bench::new();
    bench.capture("--frame 3 --frames 2", "sparse --window --frames 6");
    assert!(bench.expect_verified()["notes"].to_string().contains("wholly resident"));
    for (frame, red) in [(4, 20), (3, 10)] {
        let reds = [7, red, 7, red, 7];
        let stripe = |x: u32| reds.get(x as usize / 8).map_or(BLACK, |red| [*red, x as u8 / 8, 200, 255]);
        bench.expect_image(&format!("--image color --frame {frame}"), 64, |x, _| stripe(x));
    }
    assert!(history(&bench, "--image tiled --pixel 130,1").contains("vkQueueBindSparse"));
}

#[test]
#[ignore = "needs Mesa 26: sparse resources"]
fn a_shader_is_told_which_tiles_are_resident() {
    let bench = Bench::new();
    for window in ["", "--window"] {
        bench.capture("--frame 4 --frames 3", &format!("residency {window} --frames 8"));
        assert!(!bench.expect_verified()["notes"].to_string().contains("sparse"));
        for frame in 4..7 {
            bench.expect_image(&format!("--image color --frame {frame}"), 64, |x, y| {
                let is_bound = [0, 1 + frame % 3].contains(&(y / 32 * 2 + x / 32));
                if is_bound { crate::bench::color_of_frame(frame.into()) } else { [255, 0, 0, 255] }
            });
        }
        // A history goes back over the frame's binds.
        let history = bench.ask_list("history --image color --frame 5 --pixel 40,50");
        assert_eq!(crate::history::colors(&history[history.len() - 1..], "after"), [crate::bench::color_of_frame(5)]);
    }
}

#[test]
#[ignore = "needs Mesa 26: stores through block-texel views"]
fn compressed_mips_and_layers_and_a_view_of_their_blocks() {
    let color = |bits: u32| [0, 1, 2, 3].map(|bit| ((bits | 8) >> bit & 1) as u8 * 255);
    let bench = Bench::new();
    bench.capture("--frame 5", "block-views");
    bench.expect_verified();
    bench.expect_image("--image color", 64, |_, _| color(5));
    for (mip, layer, bits) in [(0, 0, 1), (3, 0, 4), (4, 1, 7), (1, 1, 6)] {
        bench.expect_image(&format!("--image blocks --mip {mip} --layer {layer}"), 64 >> mip, |_, _| color(bits));
    }
    // One block, with the RGB565 end point of red and blue.
    assert_eq!(bench.export_raw("--image blocks --mip 4"), [0x1f, 0xf8, 0, 0, 0, 0, 0, 0]);
}

#[test]
#[ignore = "needs Mesa 26: YCbCr conversion"]
fn planes_that_share_memory_and_planes_that_do_not() {
    let bench = Bench::new();
    bench.capture("--frame 5", "planar");
    bench.expect_verified();
    bench.expect_image("--image color", 64, |x, y| [if y < 32 { 0 } else { FRAME }, (x + y) as u8, 60, 255]);
    bench.expect_image("--image 'two planes'", 64, |x, y| [0, (x + y) as u8, 60, 255]);
    bench.expect_image("--image 'three planes'", 64, |x, y| [FRAME, (x + y) as u8, 60, 255]);
    assert_eq!(bench.export_raw("--image 'three planes'")[64 * 64..], [[60; 1024], [FRAME; 1024]].concat());
}
