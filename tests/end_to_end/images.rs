//! An image's parts, figures and files.

use crate::bench::{Bench, Rgba};
use crate::image_formats::read_exr;
use ddsfile::{Caps2, Dds, DxgiFormat, PixelFormatFlags};
use serde_json::json;

fn shapes() -> Bench {
    Bench::captured("--frame 1", "image-shapes --frames 2")
}

/// Of one mip of one layer or slice.
fn texels(mip: u8, layer: u8) -> impl Iterator<Item = Rgba> {
    (0..4 >> mip).flat_map(move |y| (0..4 >> mip).map(move |x| [mip, layer, x + 10 * y, 255]))
}

#[test]
fn files_hold_the_part_and_the_look_that_was_asked_for() {
    let bench = shapes();
    let exports = [
        "cubes --face -y --cube 1 --mip 1 -o face.png",
        "volume --slice 1 --mip 1 --flip -o slice.png",
        "floats --channels r --range fit -o fitted.png",
        "floats --channels g --gamma -o gamma.png",
        "floats --range -2,6 -o ranged.png",
        "floats --overlay nan -o nan.png",
        "floats --flip -o floats.exr",
        "cubes -o cubes.dds",
        "volume -o volume.dds",
        "depth -o depth.dds",
    ];
    bench.ask_all(exports.map(|flags| format!("export --image {flags}")));
    let png = |name| Vec::from_iter(image::open(bench.path(name)).unwrap().into_rgba8().pixels().map(|it| it.0));
    assert_eq!(png("face.png"), Vec::from_iter(texels(1, 9)));
    assert_eq!(png("slice.png"), [10, 11, 0, 1].map(|blue| [1, 1, blue, 255]));
    assert_eq!(png("fitted.png"), [255, 0, 255, 0].map(|grey| [grey, grey, grey, 255]));
    assert_eq!(png("gamma.png"), [[137, 137, 137, 255]; 4]);
    assert_eq!(png("ranged.png"), [191, 0, 255, 0].map(|red| [red, 72, 0, 255]));
    assert_eq!(png("nan.png")[1..], [[255, 0, 0, 255], [0, 255, 0, 255], [0, 110, 255, 255]]);
    let floats = [f32::INFINITY, -2.0, 4.0, f32::NAN].map(|red| [red, 0.25, 0.0, 1.0]);
    assert_eq!(format!("{:?}", read_exr(&bench.path("floats.exr"))), format!("{floats:?}"));

    let dds = |name| Dds::read(std::fs::File::open(bench.path(name)).unwrap()).unwrap();
    let (cubes, volume, depth) = (dds("cubes.dds"), dds("volume.dds"), dds("depth.dds"));
    assert_eq!((cubes.get_num_array_layers(), cubes.get_num_mipmap_levels(), cubes.get_width()), (12, 3, 4));
    assert_eq!(cubes.header.spf.flags, PixelFormatFlags::FOURCC);
    assert!(cubes.header.caps2.contains(Caps2::CUBEMAP) && volume.header.caps2.contains(Caps2::VOLUME));
    assert_eq!(
        cubes.data,
        Vec::from_iter((0..12).flat_map(|it| (0..3).flat_map(move |mip| texels(mip, it))).flatten())
    );
    let slices = (0..3).flat_map(|mip| (0..4 >> mip).flat_map(move |slice| texels(mip, slice)));
    assert_eq!((volume.get_depth(), volume.get_dxgi_format()), (4, Some(DxgiFormat::R8G8B8A8_UNorm)));
    assert_eq!(volume.data, Vec::from_iter(slices.flatten()));
    assert_eq!((depth.get_dxgi_format(), &depth.data[..4]), (Some(DxgiFormat::R32_Float), &0.5f32.to_le_bytes()[..]));
}

#[test]
fn figures_count_each_kind_of_value() {
    let bench = shapes();
    let answer = bench.ask("image --image floats --bins 3 --pixel 1,0 --overlay nan");
    let red = json!({
        "name": "r", "min": -2.0, "max": 4.0, "mean": 1.0, "nan": 1, "infinite": 1, "negative": 1, "histogram": [1, 0, 1],
    });
    assert_eq!((&answer["channels"][0], &answer["channels"][1]["histogram"]), (&red, &json!([0, 4, 0])));
    assert_eq!(answer["histogram_range"], json!([-2.0, 4.0]));
    assert_eq!(answer["pixel"], json!({ "x": 1, "y": 0, "value": ["NaN", 0.25, 0.0, 1.0], "overlay": "nan" }));
    assert_eq!(answer["overlay"]["pixels"], json!({ "nan": 1, "infinite": 1, "negative": 1 }));
    assert_eq!(answer["overlay"]["first"], json!({ "nan": [1, 0], "infinite": [0, 1], "negative": [1, 1] }));
    let text = bench.query("image --image floats --pixel 1,1").expect_status(0).stdout;
    assert!(text.contains("2×2 R32G32_SFLOAT") && text.contains("Pixel 1,1 is [-2.0,0.25,0.0,1.0]"), "{text}");

    let wall = bench.draw_labelled("wall");
    for (query, message) in [
        ("export --image color --gamma -o x.exr".into(), "for --gamma, export a .png"),
        ("export --image color --range 1,1 -o x.png".into(), "two different numbers"),
        ("image --image color --face +x".into(), "not a cube"),
        ("image --image color --pixel 64,0".into(), "no pixel 64,0"),
        ("image --image color --overlay depth".into(), "needs --event"),
        ("image --image color --overlay depth --event 0".into(), "event 0 is not a draw"),
        (format!("image --image floats --overlay draw --event {wall}"), "does not draw to"),
    ] {
        bench.query(&query).expect_status(2).expect_message(message);
    }
}
