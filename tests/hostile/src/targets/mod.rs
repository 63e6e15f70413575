//! One target for each parser. It may refuse any input, but never panic, hang or run out of memory.

mod capture;
mod protocol;
mod shader;

use crate::parts::file_of;
use crate::{mutate, seeds};
use fastrand::Rng;
use framelight_file::{MAX_BLOB_SIZE, Reader};
use framelight_schema::{decode, encode};
use std::sync::LazyLock;

pub use shader::interpret;

pub struct Target {
    pub name: &'static str,
    /// Says whether the input was read to its end, and not refused.
    pub check: fn(&[u8]) -> bool,
    pub seeds: LazyLock<Vec<Vec<u8>>>,
    pub mutate: fn(&[u8], &mut Rng) -> Vec<u8>,
}

impl Target {
    const fn new(
        name: &'static str,
        check: fn(&[u8]) -> bool,
        seeds: fn() -> Vec<Vec<u8>>,
        mutate: fn(&[u8], &mut Rng) -> Vec<u8>,
    ) -> Self {
        Self { name, check, seeds: LazyLock::new(seeds), mutate }
    }

    pub fn damaged_seed(&self, rng: &mut Rng) -> Vec<u8> {
        (self.mutate)(&self.seeds[rng.usize(..self.seeds.len())], rng)
    }

    /// For libFuzzer, whose input is the first `size` bytes of `room`. It needs no corpus to start from.
    pub fn mutate_in_place(&self, room: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
        let mut rng = Rng::with_seed(seed.into());
        let is_fresh = size < 8 || rng.u8(..4) == 0;
        let new = if is_fresh { self.damaged_seed(&mut rng) } else { (self.mutate)(&room[..size], &mut rng) };
        let size = new.len().min(most).min(room.len());
        room[..size].copy_from_slice(&new[..size]);
        size
    }
}

pub static CONTAINER: Target = Target::new("container", container, seeds::captures, mutate::container);
pub static CALLS: Target = Target::new("calls", calls, seeds::calls, mutate::calls);
pub static CAPTURE: Target = Target::new("capture", capture::check, seeds::captures, mutate::capture);
pub static SPIRV: Target = Target::new("spirv", shader::read, seeds::modules, mutate::spirv);
pub static INTERPRETER: Target = Target::new("interpreter", shader::run, seeds::modules, mutate::spirv);
pub static PROTOCOL: Target = Target::new("protocol", protocol::check, protocol::seeds, mutate::messages);
pub static LAYOUT: Target = Target::new("layout", protocol::check_layout, seeds::declarations, mutate::declarations);

fn container(input: &[u8]) -> bool {
    let Ok(file) = Reader::open(file_of(input).path()) else { return false };
    for number in 0..16 {
        assert!(file.blob(number).map_or(0, |blob| blob.len()) <= MAX_BLOB_SIZE);
    }
    if let Ok(whole) = file.blobs(&[1, 0, 1]) {
        let end = whole.len() - whole.len() / 3;
        assert!(file.part_of_blobs(&[1, 0, 1], end as u64 / 2..end as u64).unwrap() == whole[end / 2..end]);
    }
    file.section_names().filter(|name| file.section(name).is_err()).count() == 0
}

/// Copying and encoding both follow every pointer.
fn calls(input: &[u8]) -> bool {
    let Ok(calls) = decode(input) else { return false };
    let mut copies = framelight_schema::Calls::default();
    for call in calls.iter() {
        call.arguments().visit_handles(&mut |_, _| {});
        copies.push_mapped(call, |_, handle| handle);
    }
    let bytes = encode(calls.iter());
    assert!(encode(decode(&bytes).unwrap().iter()) == bytes);
    assert_eq!(decode(&encode(copies.iter())).map(|copies| copies.len()), Ok(calls.len()));
    true
}
