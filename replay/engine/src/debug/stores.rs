//! Compares an invocation's stores with the buffers and images after its event.

use super::compare::{Pair, Verdict, traced};
use super::given::Value;
use super::resources::Bound;
use super::session::{Invocation, Session};
use super::threads::{Grid, volume};
use crate::buffer::Wanted;
use crate::error::{Error, Result};
use crate::history::Site;
use crate::image::Slice;
use crate::replay::Replay;
use framelight_model::reads::Textures;
use framelight_model::texel;
use framelight_protocol::{Aspect, Color, Start, Subresource, TracedOutput};
use framelight_schema::format::{Component, Format, Numeric};
use framelight_shader::patch::Slot;
use framelight_shader::run::{Outcome, Resources, Store};
use framelight_shader::spirv::Dim;
use framelight_shader::{Scalar, ScalarKind, Stage};
use framelight_state::image::IMAGE_TYPE_3D;

const MOST_LISTED: usize = 256;

fn name_of(store: &Store) -> &str {
    let (Store::Buffer { name, .. } | Store::Image { name, .. }) = store;
    name
}

fn is_atomic(store: &Store) -> bool {
    matches!(store, Store::Buffer { is_atomic: true, .. } | Store::Image { is_atomic: true, .. })
}

fn is_same_place(a: &Store, b: &Store) -> bool {
    match (a, b) {
        (Store::Buffer { memory, offset, .. }, Store::Buffer { memory: other, offset: at, .. }) => {
            (memory, offset) == (other, at)
        }
        (Store::Image { image, coordinates, .. }, Store::Image { image: other, coordinates: at, .. }) => {
            (image, coordinates) == (other, at)
        }
        _ => false,
    }
}

/// The scalars of a vector go together, and each texel is alone.
fn vectors(stores: &[Store]) -> impl Iterator<Item = &[Store]> {
    stores.chunk_by(|a, b| matches!(a, Store::Buffer { .. }) && name_of(a) == name_of(b))
}

fn unchecked(store: &Store) -> Vec<Pair> {
    let pair = |scalar, bits: Option<u64>| Pair {
        own: bits.map(|bits| Value { scalar, bits }),
        replayed: None,
        channel: None,
    };
    match *store {
        Store::Buffer { scalar, bits, .. } => vec![pair(scalar, bits)],
        Store::Image { texel, bits, .. } => bits.map(|bits| pair(texel, bits)).into(),
    }
}

pub fn listed(stores: &[Store]) -> Vec<TracedOutput> {
    let list = |vector: &[Store]| traced(name_of(&vector[0]), &vector.iter().flat_map(unchecked).collect::<Vec<_>>());
    vectors(stores).take(MOST_LISTED).map(list).collect()
}

/// Plays the event, and gives an output for each of the first vectors.
fn after_event(session: &mut Session, stage: Stage, stores: &[Store]) -> Result<Verdict> {
    let (event, vectors) = (session.cursor.event(), vectors(stores).collect::<Vec<_>>());
    if stage != Stage::Compute {
        // The variants of a draw may have stored too.
        session.replay.seek_to_run(event, session.job)?;
    }
    session.replay.run_to(event + 1, session.job, Replay::play)?;
    let mut bound = Bound::new(session.cursor, stage, None);
    let (textures, mut outputs) = (Textures::at(session.cursor, stage), Vec::new());
    for vector in vectors.iter().take(MOST_LISTED) {
        let mut pairs = Vec::new();
        for store in *vector {
            let mut own = unchecked(store);
            match *store {
                _ if is_atomic(store) => {}
                Store::Buffer { memory, offset, scalar, .. } => {
                    let mut bytes = [0; 8];
                    let read = bound.on(session.replay, session.job).read(
                        memory,
                        offset,
                        &mut bytes[..(scalar.bytes as usize).min(8)],
                    );
                    session.job.check_cancelled()?;
                    own[0].replayed =
                        read.map_err(Error::Replay)?.then_some(Value { scalar, bits: u64::from_le_bytes(bytes) });
                }
                Store::Image { image, dim, ref coordinates, .. } => {
                    match read_texel(session, &textures, image, dim, coordinates) {
                        Ok(Some((format, color))) => own = against_texel(own, format, color),
                        Ok(None) | Err(Error::OutOfRange(_) | Error::Unsupported(_)) => {}
                        Err(error) => return Err(error),
                    }
                }
            }
            pairs.append(&mut own);
        }
        outputs.push(traced(name_of(&vector[0]), &pairs));
    }
    let mut notes = Vec::new();
    if vectors.len() > MOST_LISTED {
        notes.push(format!("only the first {MOST_LISTED} of {} stores are listed and compared", vectors.len()));
    }
    let has_atomics = stores.iter().any(is_atomic);
    notes.extend(
        has_atomics.then(|| "atomic operations are not compared: their results depend on the order of threads".into()),
    );
    Ok(Verdict { outputs, matches: None, notes })
}

/// Any number of a draw's invocations may store to one place, so a difference shows nothing.
pub fn of_draw(session: &mut Session, stage: Stage, stores: &[Store]) -> Result<Verdict> {
    if session.sequence.is_some() {
        let notes = vec!["the stores of a generated draw are not compared".into()];
        return Ok(Verdict { outputs: listed(stores), matches: None, notes });
    }
    let mut verdict = after_event(session, stage, stores)?;
    let mut differing = verdict.outputs.iter_mut().filter(|it| it.matches == Some(false)).peekable();
    verdict.notes.extend(differing.peek().map(|first| {
        format!("{} holds something else after the draw, which another invocation may have stored", first.name)
    }));
    differing.for_each(|output| output.matches = None);
    Ok(Verdict { notes: verdict.notes, ..Verdict::of(verdict.outputs) })
}

pub fn of_thread(session: &mut Session, invocation: &Invocation, outcome: &Outcome) -> Result<Verdict> {
    if outcome.stores.iter().all(is_atomic) {
        let reason = if outcome.stores.is_empty() { "the thread stores nothing" } else { "its stores are all atomic" };
        return Ok(Verdict::uncompared(outcome, reason));
    }
    let Verdict { mut outputs, mut notes, .. } = after_event(session, Stage::Compute, &outcome.stores)?;
    if outputs.iter().any(|it| it.matches == Some(false)) {
        let others = if session.sequence.is_none() { stores_of_others(session, invocation)? } else { Vec::new() };
        for (output, vector) in
            outputs.iter_mut().zip(vectors(&outcome.stores)).filter(|(it, _)| it.matches == Some(false))
        {
            let other = others.iter().find(|(_, store)| vector.iter().any(|own| is_same_place(own, store)));
            if let Some(([x, y, z], _)) = other {
                output.matches = None;
                notes.push(format!("{} is not compared, as thread {x},{y},{z} stores there too", output.name));
            }
        }
    }
    if outputs.iter().any(|it| it.matches == Some(false)) {
        notes.push(
            "the thread ran only with those that it waits for: on the GPU others may change what it reads or stores"
                .into(),
        );
    }
    let verdict = Verdict::of(outputs);
    Ok(if notes.is_empty() { verdict } else { Verdict { notes, ..verdict } })
}

/// Those of the threads that are most likely to store to the same places: its neighbours, and the dispatch's ends.
fn stores_of_others(session: &mut Session, invocation: &Invocation) -> Result<Vec<([u32; 3], Store)>> {
    let Start::Thread { id, .. } = invocation.start else { return Ok(Vec::new()) };
    session.replay.seek(session.cursor.event(), session.job)?;
    session.replay.load_for(session.cursor.event())?;
    let (grid, mut stores) = (Grid::of_dispatch(session)?, Vec::new());
    let [x, y, z] = id;
    let ends = [0, volume(grid.extent()).saturating_sub(1)].map(|number| grid.thread(number));
    for other in [[x ^ 1, y, z], [x, y ^ 1, z], [x.wrapping_add(grid.size[0]), y, z], ends[0], ends[1]] {
        if other != id
            && let Ok(mut invocation) = grid.invocation(session, other)
        {
            stores.extend(session.run(&mut invocation)?.stores.into_iter().map(|store| (other, store)));
        }
    }
    Ok(stores)
}

fn read_texel(
    session: &mut Session,
    textures: &Textures,
    slot: Slot,
    dim: Dim,
    coordinates: &[u32],
) -> Result<Option<(u32, Color)>> {
    let at = |axis: usize| coordinates.get(axis).copied().unwrap_or(0);
    let (format, bytes) = if let Some(view) = textures.view(slot) {
        let (y, depth) = if dim == Dim::Dim1D { (0, at(1)) } else { (at(1), at(2)) };
        let (mip, depth) = (view.subresources.mips.start, view.subresources.layers.start.saturating_add(depth));
        let (layer, slice) = if view.image_info.image_type == IMAGE_TYPE_3D { (0, depth) } else { (depth, 0) };
        let slice =
            Slice::find(session.capture, view.image, Subresource { mip, layer, slice, ..Subresource::default() })?;
        let part = Site::find(&slice, at(0), y)?.parts().next().filter(|_| view.image_info.samples == 1);
        let Some(part) = part else { return Ok(None) };
        (view.format, session.replay.read_image(view.image, part, 0)?.read()?.to_vec())
    } else if let Some((range, format)) = textures.texels(slot) {
        let (buffer, start) = (range.buffer, range.offset);
        let size = Format::of(format).map_or(0, |format| u64::from(format.block_size));
        let wanted = Wanted::find(session.capture, buffer, start.saturating_add(size * u64::from(at(0))), Some(size))?;
        (format, wanted.read(session.replay)?)
    } else {
        return Ok(None);
    };
    Ok(texel::decode(format, Aspect::Color, &bytes).map(|color| (format, color)))
}

/// Keeps the channels that the format has, each as it is stored.
fn against_texel(own: Vec<Pair>, format: u32, color: Color) -> Vec<Pair> {
    let (kind, words) = match color {
        Color::Float(channels) => (ScalarKind::Float, channels.map(f32::to_bits)),
        Color::Sint(channels) => (ScalarKind::Int, channels.map(i32::cast_unsigned)),
        Color::Uint(channels) => (ScalarKind::Uint, channels),
    };
    let channels = own.into_iter().zip("RGBA".chars()).zip(words).filter_map(|((pair, name), bits)| {
        let channel = Format::of(format)?.component(name)?;
        let replayed = Value { scalar: Scalar { kind, bytes: 4 }, bits: bits.into() };
        let replayed = (channel.bits <= 32 && channel.numeric != Numeric::Srgb).then_some(replayed);
        Some(Pair { own: pair.own.map(|own| clamped(own, channel)), replayed, channel: Some(channel) })
    });
    channels.collect()
}

fn clamped(value: Value, channel: &Component) -> Value {
    let Some(number) = value.as_float().map(|number| number as f32) else { return value };
    Value::float(match channel.numeric {
        Numeric::Unorm | Numeric::Snorm if number.is_nan() => 0.0,
        Numeric::Unorm => number.clamp(0.0, 1.0),
        Numeric::Snorm => number.clamp(-1.0, 1.0),
        Numeric::Ufloat if number < 0.0 => 0.0,
        _ => number,
    })
}
