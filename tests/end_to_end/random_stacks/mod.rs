//! Pixel history against a model of the pipeline, on random stacks of triangles.
//!
//! `FRAMELIGHT_TEST_SEEDS=FIRST..END` tries other seeds.

mod model;
#[path = "../../scenes/src/scenes/random_stacks/plan.rs"]
#[allow(dead_code, reason = "the scene reads the rest")]
mod plan;

use crate::bench::Bench;
use model::Sample;
use plan::{CLEAR_COLOR, CLEAR_DEPTH, CLEAR_STENCIL, Format, Plan, SIDE, Stages, THOUSAND};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// How many fragments had each outcome.
type Tally = BTreeMap<&'static str, usize>;

fn floats(value: &Value) -> [f32; 4] {
    std::array::from_fn(|channel| value[channel].as_f64().unwrap_or_else(|| panic!("{value} is no colour")) as f32)
}

/// `moment` is `before` or `after`.
fn sample_in(plan: &Plan, object: &Value, moment: &str) -> Sample {
    Sample {
        color: if plan.format == Format::DepthOnly { CLEAR_COLOR } else { floats(&object[moment]) },
        depth: object[format!("depth_{moment}")].as_f64().unwrap() as f32,
        stencil: object[format!("stencil_{moment}")].as_u64().unwrap() as u8,
    }
}

/// Blending in eight bits may round either way, and drivers approximate sRGB.
fn is_near(plan: &Plan, found: Sample, expected: Sample) -> bool {
    let is_near = |(found, expected): (&f32, f32)| {
        (found - expected).abs()
            <= match plan.format {
                Format::Unorm => 1.6 / 255.0,
                Format::Srgb => 2.1 / 255.0,
                _ => 1e-5 * expected.max(1.0),
            }
    };
    (found.depth, found.stencil) == (expected.depth, expected.stencil)
        && found.color.iter().zip(expected.color).all(is_near)
}

fn check_history(plan: &Plan, pixel: [u32; 2], index: u32, history: &Value, tally: &mut Tally) {
    let mut entries =
        history.as_array().unwrap().iter().skip_while(|it| it["call"].as_str().unwrap().contains("Barrier"));
    let mut sample = Sample { color: CLEAR_COLOR, depth: CLEAR_DEPTH, stencil: CLEAR_STENCIL };
    assert_eq!(sample_in(plan, entries.next().unwrap(), "after"), sample, "the clear");
    for (number, draw) in plan.draws.iter().enumerate() {
        let covering: Vec<_> = (0..).zip(&draw.triangles).filter(|(_, it)| model::covers(it, pixel)).collect();
        if covering.is_empty() {
            continue;
        }
        let settings = plan::Draw { triangles: Vec::new(), ..draw.clone() };
        let entry = entries.next().unwrap_or_else(|| panic!("draw {number} is missing: {settings:?}"));
        let fragments = entry["fragments"].as_array().unwrap();
        let found = (&entry["labels"][0], fragments.len(), sample_in(plan, entry, "before"));
        assert_eq!(found, (&json!(number.to_string()), covering.len(), sample), "{settings:?}\n{entry}");
        for ((position, triangle), fragment) in covering.into_iter().zip(fragments) {
            let context = format!("draw {number}, {settings:?}\n{triangle:?}\n{fragment}");
            let (input, per_draw) = (position / draw.stages.makes(), draw.instances * draw.primitives);
            let place = match draw.stages {
                Stages::Mesh => json!([0, null, input, position % 2]),
                _ => json!([input / per_draw, input % per_draw / draw.primitives, null, input % draw.primitives]),
            };
            assert_eq!(
                json!(["draw", "instance", "workgroup", "primitive"].map(|name| &fragment[name])),
                place,
                "{context}"
            );
            assert_eq!(sample_in(plan, fragment, "before"), sample, "{context}");

            let fate = model::draw(plan, draw, triangle, pixel, index, &mut sample);
            assert_eq!(
                json!([fragment["outcome"], fragment["front_facing"]]),
                json!([fate.outcome, fate.is_front]),
                "{context}"
            );
            for (name, expected) in fate.compared.as_object().unwrap() {
                let difference = fragment["compared"][name].as_f64().map(|it| it - expected.as_f64().unwrap());
                assert!(difference.is_some_and(|it| it.abs() < 1e-5), "{name} should be {expected} in {context}");
            }
            assert!(fate.depth.is_none_or(|depth| fragment["depth"] == depth), "{context}");
            if fate.depth.is_some() && !triangle.discarded && plan.format != Format::DepthOnly {
                assert_eq!(floats(&fragment["output"]), triangle.color, "{context}");
            }
            let after = sample_in(plan, fragment, "after");
            assert!(is_near(plan, after, sample), "it should leave {sample:?}: {context}");
            // Roundings are each allowed, but would add up.
            sample = after;
            *tally.entry(fate.outcome).or_default() += 1;
        }
        // This one was read from the real image.
        assert_eq!(sample_in(plan, entry, "after"), sample, "{settings:?}\n{entry}");
        assert_eq!(entry["outcome"] == "passed", fragments.iter().any(|it| it["outcome"] == "passed"), "{entry}");
    }
    assert_eq!(entries.next(), None);
}

fn check_seed(bench: &Bench, seed: u64, abilities: &str, pixels: usize, tally: &mut Tally) {
    let (plan, mut rng) = (Plan::new(seed, abilities), fastrand::Rng::with_seed(seed));
    bench.capture("--frame 1", &format!("random-stacks --frames 2 --variant {seed}:{abilities}"));
    let places: Vec<_> = (0..pixels).map(|_| ([rng.u32(..SIDE), rng.u32(..SIDE)], rng.u32(..plan.samples))).collect();
    let Plan { format, structure, mip, layer, samples, .. } = plan;
    let image = if format == Format::DepthOnly { "depth" } else { "color" };
    let query = |&([x, y], sample): &([u32; 2], u32)| {
        format!("history --image {image} --pixel {x},{y} --sample {sample} --mip {mip} --layer {layer}")
    };
    for (place, history) in places.iter().zip(bench.ask_all(places.iter().map(query))) {
        println!("seed {seed}, {format:?}, {structure:?}, {samples} samples: {}", query(place));
        check_history(&plan, place.0, place.1, &history, tally);
    }
}

fn check_seeds(default: std::ops::Range<u64>) -> String {
    let chosen = std::env::var("FRAMELIGHT_TEST_SEEDS").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("FRAMELIGHT_TEST_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (bench, mut tally) = (Bench::new(), Tally::new());
    let abilities = bench.run("./scenes random-stacks --variant abilities").expect_status(0).stdout.trim().to_owned();
    chosen.unwrap_or(default).for_each(|seed| check_seed(&bench, seed, &abilities, 5, &mut tally));
    println!("with {abilities}: {tally:?}");
    let outcomes = "passed culled clipped depth_clip scissor sample_mask discard stencil depth write_mask".split(' ');
    for outcome in outcomes.chain(abilities.contains("depth-bounds").then_some("depth_bounds")) {
        assert!(tally.contains_key(outcome), "no fragment had the outcome {outcome}");
    }
    abilities
}

#[test]
fn histories_equal_the_model() {
    check_seeds(0..8);
}

#[test]
#[ignore = "needs Mesa 26: mesh shaders"]
fn histories_equal_the_model_with_mesh_shaders() {
    assert!(check_seeds(8..16).contains("mesh"));
}

#[test]
fn debugged_fragments_are_those_of_the_history() {
    let (bench, mut count) = (Bench::new(), 0);
    let abilities = bench.run("./scenes random-stacks --variant abilities").expect_status(0).stdout.trim().to_owned();
    for seed in 0..3 {
        let Plan { format, mip, layer, samples, .. } = Plan::new(seed, &abilities);
        bench.capture("--frame 1", &format!("random-stacks --frames 2 --variant {seed}:{abilities}"));
        let image = if format == Format::DepthOnly { "depth" } else { "color" };
        let part = format!("--image {image} --sample {} --mip {mip} --layer {layer}", samples - 1);
        let places: Vec<_> = (0..SIDE).map(|x| format!("{part} --pixel {x},{}", x * 3 % SIDE)).collect();
        let histories = bench.ask_all(places.iter().map(|place| format!("history {place}")));
        let entries = places.iter().zip(&histories);
        let mut passed = Vec::new();
        for (place, entry) in entries.flat_map(|(place, all)| all.as_array().unwrap().iter().map(move |it| (place, it)))
        {
            let fragments = entry["fragments"].as_array().unwrap().iter();
            let unclipped = fragments.filter(|it| it["outcome"] != "clipped" && it["outcome"] != "depth_clip");
            let last = unclipped.enumerate().filter(|(_, it)| it["outcome"] == "passed").last();
            let last = last.filter(|_| !entry["shader"].is_null());
            passed.extend(last.map(|(index, fragment)| {
                (format!("debug --event {} {place}", entry["event"]), index, fragment["output"].clone())
            }));
        }
        let runs = bench.ask_all(passed.iter().map(|(query, ..)| query.clone()));
        for ((_, index, color), run) in passed.iter().zip(runs) {
            assert!(run["invocation"].as_str().unwrap().ends_with(&format!("--fragment {index}")), "{run}");
            assert_eq!(run["matches_replay"], true, "seed {seed}: {run}");
            let mut replayed = run["replayed_outputs"].as_object().unwrap().values();
            assert!(color.is_null() || replayed.any(|it| it == color), "seed {seed}, {color}: {run}");
            count += 1;
        }
    }
    assert!(count >= 5, "only {count} fragments passed");
}

#[test]
fn a_thousand_fragments_of_one_draw_are_listed_in_order() {
    let mut tally = Tally::new();
    check_seed(&Bench::new(), THOUSAND, "", 1, &mut tally);
    assert_eq!(tally, Tally::from([("passed", 1000)]));
}
