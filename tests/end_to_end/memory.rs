//! Memory that is mapped, shared, aliased and reused replays exactly, by each way of finding host writes.

use crate::bench::{Bench, Rgba};

/// The scenes' default for `--at`.
const FRAME: u8 = 5;
const BLACK: Rgba = [0, 0, 0, 255];

/// Captures a scene with a window and without, and by both methods.
fn each_way(scene: &str, check: impl Fn(&Bench)) {
    let bench = Bench::new();
    for (method, window) in [("auto", ""), ("compare", ""), ("auto", "--window")] {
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
        // A history goes back to the keyframe, where the alias must hold the frame before again.
        let history = bench.ask("history --image color --pixel 1,1").to_string();
        assert!(!history.contains("differ"), "{history}");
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
    for method in ["auto", "compare"] {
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
        let read = |aspect| bench.export_raw(&format!("--image depth --aspect {aspect} --sample {sample}"));
        assert!(read("stencil") == row(&[0], &[6]), "the stencil of sample {sample}");
        assert!(read("depth") == row(&0.5f32.to_le_bytes(), &1f32.to_le_bytes()), "the depth of sample {sample}");
    }
}
