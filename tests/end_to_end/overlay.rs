//! The overlay is on the screen, and nowhere else.

use crate::bench::{Bench, stack_picture};

/// What `stack` draws at 9,9, under the overlay's corner.
const SCENES_OWN: &str = "on screen 255 102 0";

#[test]
fn it_shows_while_a_condition_is_armed_unless_it_is_turned_off() {
    let bench = Bench::new();
    for (options, is_shown) in
        [("--slower-than 0", true), ("--slower-than 0 --no-overlay", false), ("--frame 3", false)]
    {
        let said = bench.capture(&format!("{options} --after 3"), "stack --window --checksum").stdout;
        assert!(said.contains("on screen") && said.contains(SCENES_OWN) != is_shown, "{options}: {said}");
        bench.expect_verified();
        bench.expect_image("--image presented", 64, stack_picture(3));
    }
}

#[test]
fn a_program_that_keeps_its_windows_images_gets_them_back_without_it() {
    let bench = Bench::new();
    let said = bench.capture("--frame 9 --frames 2 --overlay", "stack --window --kept-window --checksum").stdout;
    assert!(said.contains("on screen") && !said.contains(SCENES_OWN), "{said}");
    bench.expect_verified();
    let (blue_green_red, row) = (bench.export_raw("--image presented"), 64 * 4);
    assert_eq!(blue_green_red[9 * row + 9 * 4..][..3], [0, 102, 255]);
}
