//! The image viewer.

use crate::captures::opened;
use egui::Role;

#[test]
fn an_overlay_has_a_legend_and_a_value_and_goes_into_an_export() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "stack");
    gui.click(&["Choose an overlay"]);
    gui.click(&["Depth test"]);
    gui.sees(&["Select a draw to see this overlay"]);
    gui.fill("Pixel to pick", "10, 12");
    gui.0.key_press(egui::Key::Enter);
    gui.click(&["History entry", "behind"]);
    gui.sees(&["Failed: 576 pixels"]);

    gui.click(&["Flip"]);
    gui.click(&["Export image"]);
    let path = home.path().join("failed.png");
    gui.fill("Path of the image", &path.to_string_lossy());
    gui.click(&["Write the file"]);
    gui.sees(&["Wrote", "failed.png"]);
    let picture = ::image::open(path).unwrap().into_rgba8();
    let is_failed = |y| picture.get_pixel(10, y).0 == [255, 30, 30, 255];
    assert!(is_failed(63 - 12) && !is_failed(12));

    gui.click(&["Choose an overlay"]);
    gui.click(&["Overdraw of the pass"]);
    gui.click(&["Event ", " glass"]);
    gui.sees(&["2,560 fragments, at most 4 in a pixel"]);
    gui.sees(&["4 fragments"]);
    gui.click(&["Show depth"]);
    gui.sees(&["Shown: depth after event"]);
}

#[test]
fn faces_and_mips_can_be_chosen_and_the_histogram_counts_nans() {
    let home = tempfile::tempdir().unwrap();
    let mut gui = opened(home.path(), "image-shapes");
    gui.click(&["Histogram"]);
    gui.click(&["All images"]);
    gui.click(&["floats"]);
    gui.sees(&["R -2 to 4"]);
    gui.sees(&["1 NaN"]);
    gui.click(&["Choose an overlay"]);
    gui.click(&["NaN, infinite"]);
    gui.click(&["Infinite: 1 pixel"]);
    gui.sees(&["History entry", "CopyBufferToImage"]);
    gui.sees(&["0, 1"]);

    gui.click(&["All images"]);
    gui.click(&["cubes"]);
    gui.sees(&["B 0 to 0.12941"]);
    gui.press(Role::Button, "-Y");
    gui.click(&["Mip 0 of 3"]);
    gui.click(&["Mip 1: 2×2"]);
    // 1 and 3, of 255.
    gui.sees(&["R 0.00392 to 0.00392"]);
    gui.sees(&["G 0.01176 to 0.01176"]);
}
