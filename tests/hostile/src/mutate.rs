//! Damage that mostly leaves its input readable, so that it gets past the first check.

use crate::parts::{self, Parts};
use crate::pipe;
use fastrand::Rng;
use framelight_schema::{ValueMut, View, decode, encode};
use framelight_shader::instructions;
use framelight_state::saved::{CALLS_SECTION, MANIFEST_SECTION, Manifest};

fn edge(rng: &mut Rng) -> u64 {
    match rng.u8(..6) {
        0 => rng.u64(..3),
        1 => rng.u64(..64),
        2 => u64::from(u32::MAX) - rng.u64(..3),
        3 => u64::MAX - rng.u64(..3),
        4 => (1 << rng.u32(..33)) - rng.u64(..2),
        _ => (1 << rng.u32(..64)) - rng.u64(..2),
    }
}

pub(crate) fn varint(number: u64) -> Vec<u8> {
    postcard::to_stdvec(&number).unwrap()
}

/// For postcard and for calls, which are mostly LEB128.
pub(crate) fn numbers(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = bytes[start..].iter().position(|byte| *byte < 0x80).map_or(bytes.len(), |last| start + last + 1);
        let new = match rng.u8(..16) {
            0 => Vec::new(),
            1 => bytes[start..bytes.len().min(start + rng.usize(..40))].to_vec(),
            2..6 => bytes[start..end].iter().map(|byte| byte ^ 1 << rng.u8(..3)).collect(),
            _ => varint(edge(rng)),
        };
        bytes.splice(start..end, new);
    }
    bytes
}

/// A stream is cut, or one of its frames gets a false length, or other contents and the true length.
pub(crate) fn messages(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let Some(place) = rng.choice(pipe::frames(input)) else { return numbers(input, rng) };
    let contents = &input[place.start + 8..place.end];
    let new = match rng.u8(..5) {
        0 => return input[..rng.usize(place)].to_vec(),
        1 => pipe::frame(edge(rng), contents),
        2 => pipe::frame(edge(rng) | pipe::ON_TRAY, &[]),
        _ => {
            let contents = numbers(contents, rng);
            pipe::frame(contents.len() as u64, &contents)
        }
    };
    [&input[..place.start], &new[..], &input[place.end..]].concat()
}

pub(crate) fn container(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut file = input.to_vec();
    let (start, length) = rng.choice(parts::blocks(&file)).unwrap_or((0, file.len()));
    let (place, width) = match rng.u8(..6) {
        0 => return file[..rng.usize(..=file.len())].to_vec(),
        1 => (file.len().saturating_sub(16), 8),
        2 | 3 => rng.choice([(0, 1), (1, 1), (2, 2), (4, 8), (12, 8)]).map(|(at, width)| (start + at, width)).unwrap(),
        _ => (start + rng.usize(..=length), rng.usize(1..5)),
    };
    file.iter_mut().skip(place).zip(edge(rng).to_le_bytes()).take(width).for_each(|(byte, new)| *byte = new);
    parts::reseal(&mut file);
    file
}

pub(crate) fn capture(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let Some(mut parts) = Parts::of(input).filter(|parts| !parts.sections.is_empty()) else { return input.into() };
    let place = rng.usize(..parts.sections.len());
    match rng.u8(..40) {
        0 => drop(parts.sections.remove(place)),
        1 => parts.blobs.iter_mut().for_each(|blob| blob.truncate(rng.usize(..=blob.len()))),
        2..16 => parts.sections[place].1 = numbers(&parts.sections[place].1, rng),
        // Asking about a capture is slow, so most cases have much damage, of the kinds that let it open.
        _ => {
            for (name, contents) in &mut parts.sections {
                match name.as_str() {
                    CALLS_SECTION => change_arguments(contents, rng),
                    MANIFEST_SECTION => change_manifest(contents, rng),
                    _ => {}
                }
            }
        }
    }
    parts.to_bytes()
}

fn change_manifest(section: &mut Vec<u8>, rng: &mut Rng) {
    let positions = |bytes: &[u8]| {
        let Manifest { objects, recordings, journal, .. } = postcard::from_bytes(bytes).ok()?;
        let objects = Vec::from_iter(objects.iter().map(|it| (it.id, it.creation)));
        Some((objects, Vec::from_iter(recordings.into_iter().map(|it| it.calls)), journal.len()))
    };
    let before = positions(section);
    for _ in 0..rng.usize(..12) {
        let new = numbers(section, rng);
        if positions(&new) == before {
            *section = new;
        }
    }
}

fn change_arguments(section: &mut Vec<u8>, rng: &mut Rng) {
    let Some(mut calls) = decode(section).ok().filter(|calls| !calls.is_empty()) else { return };
    for _ in 0..rng.usize(..3 * calls.len()) {
        change_number(calls.edit(rng.usize(..calls.len())), rng);
    }
    *section = encode(calls.iter());
}

/// Descends at random. It keeps away from what may be a length or a union's selector, which cannot be set.
fn change_number(value: ValueMut, rng: &mut Rng) {
    let read = value.read();
    match read.view() {
        View::Struct(_) => {
            let is_pointer = |it: View| matches!(it, View::Array | View::Bytes(_) | View::Null);
            let has_arrays = read.fields().any(|(name, it)| name.as_str() != "pNext" && is_pointer(it.view()));
            let has_mask = read.fields().any(|(name, _)| name.as_str() == "pSampleMask");
            let is_length = |name: &str| {
                ["Count", "ize", "Samples", "Length"].iter().any(|end| name.ends_with(end))
                    || has_mask && name == "samples"
            };
            let is_selector = |name: &str| ["sType", "type", "geometryType", "opType", "source"].contains(&name);
            let is_fixed =
                |name: &str| is_selector(name) || name == "commandBufferCount" || has_arrays && is_length(name);
            let names: Vec<_> = read.fields().map(|(name, _)| name).filter(|name| !is_fixed(name.as_str())).collect();
            if let Some(name) = rng.choice(names) {
                change_number(value.get(name), rng);
            }
        }
        View::Array => {
            let index = rng.usize(..read.len().max(1));
            change_number(value.at(index), rng);
        }
        // Another object, or another kind, would mostly end the question early.
        View::Handle(..) | View::Enum(..) if rng.u8(..6) > 0 => {}
        View::Enum(all, _) if rng.bool() => value.set(rng.choice(all.values).map_or(0, |(number, _)| *number)),
        View::Null | View::Text(_) | View::Bytes(_) => {}
        _ => value.set(edge(rng)),
    }
}

/// Names and shaders fill most of a section of calls, so half the time this keeps to the commands at its end.
pub(crate) fn calls(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (kept, rest) = input.split_at(if rng.bool() { 0 } else { input.len().saturating_sub(1500) });
    [kept, &numbers(rest, rng)].concat()
}

pub(crate) fn spirv(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut words: Vec<u32> = input.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    for _ in 0..rng.usize(1..4) {
        let spans: Vec<_> = instructions(&words).map(|it| it.offset..it.end()).collect();
        let (Some(own), Some(other)) = (rng.choice(spans.iter().cloned()), rng.choice(spans.iter().cloned())) else {
            break;
        };
        let operand = rng.usize(own.clone()).max(own.start + 1).min(own.end - 1);
        match rng.u8(..10) {
            0 => drop(words.drain(own)),
            1 => drop(words.splice(own.start..own.start, words[other].to_vec())),
            2 | 3 => words[own.start] = words[own.start] & !0xffff | words[other.start] & 0xffff,
            4 if own.len() > 1 => {
                words[own.start] -= 1 << 16;
                words.remove(own.end - 1);
            }
            5 | 6 => words[operand] = edge(rng) as u32,
            7 => words[operand] = words[operand].wrapping_add_signed(rng.i32(-3..4)),
            _ => words[operand] = rng.u32(..=words[3]),
        }
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub(crate) fn declarations(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    const WORDS: &str = "struct buffer uniform layout ( ) { } [ ] [] ; , : = /* */ // offset row_major std140 scalar \
        float vec3 dmat4x3 half2 uint8_t address bool A B é";
    let text = String::from_utf8_lossy(input);
    let mut words: Vec<String> = text.split(' ').map(String::from).collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..words.len());
        let new = match rng.u8(..4) {
            0 => edge(rng).to_string(),
            1 => words[start..words.len().min(start + 8)].join(" "),
            _ => rng.choice(Vec::from_iter(WORDS.split(' '))).unwrap().into(),
        };
        words.splice(start..start + rng.usize(..2), [new]);
    }
    words.join(" ").into()
}
