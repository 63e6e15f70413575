//! Seeded runs of each fuzz target, and input that once did harm.

mod found;
mod framing;
mod layout;

use framelight_hostile::Rng;
use framelight_hostile::targets::{self, Target};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::path::Path;
use std::{env, fs, panic};

/// Input that asks for too much memory ends these tests, and not the machine.
fn limit_memory() {
    let limit = getrlimit(Resource::Data);
    setrlimit(Resource::Data, Rlimit { current: Some(limit.current.unwrap_or(u64::MAX).min(4 << 30)), ..limit })
        .unwrap();
}

/// `FRAMELIGHT_FUZZ_ROUNDS` multiplies the cases.
fn withstands(target: &Target, cases: u64) {
    limit_memory();
    let whole = target.seeds.iter().filter(|seed| (target.check)(seed)).count();
    assert!(whole * 10 >= target.seeds.len() * 9, "only {whole} of {} seeds are read", target.seeds.len());
    let found = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("found")).unwrap().map(|file| file.unwrap());
    for file in found.filter(|file| file.file_name().to_string_lossy().starts_with(&format!("{}-", target.name))) {
        let input = fs::read(file.path()).unwrap();
        assert!(panic::catch_unwind(|| (target.check)(&input)).is_ok(), "{:?}", file.path());
    }

    let cases = cases * env::var("FRAMELIGHT_FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let last = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-last", target.name));
    let (mut read, mut failed) = (0, Vec::new());
    for case in 0..cases {
        let input = target.damaged_seed(&mut Rng::with_seed(case));
        // An abort leaves no other trace.
        fs::write(&last, &input).unwrap();
        match panic::catch_unwind(|| (target.check)(&input)) {
            Ok(is_read) => read += u64::from(is_read),
            Err(_) => {
                let kept = last.with_file_name(format!("{}-{case}", target.name));
                eprintln!("the input is in {}", kept.display());
                fs::write(&kept, input).unwrap();
                failed.push(kept);
            }
        }
    }
    assert!(failed.is_empty(), "these panic; mend that, and keep them in tests/hostile/found: {failed:#?}");
    assert!((cases / 20..cases).contains(&read), "{read} of {cases} were read, so the damage tests little");
}

#[test]
fn containers() {
    withstands(&targets::CONTAINER, 500);
}

#[test]
fn calls() {
    withstands(&targets::CALLS, 300);
}

#[test]
fn captures() {
    withstands(&targets::CAPTURE, 100);
}

#[test]
fn spirv() {
    withstands(&targets::SPIRV, 100);
}

#[test]
fn interpreted_spirv() {
    withstands(&targets::INTERPRETER, 200);
}

#[test]
fn messages() {
    withstands(&targets::PROTOCOL, 1000);
}

#[test]
fn layouts() {
    withstands(&targets::LAYOUT, 500);
}
