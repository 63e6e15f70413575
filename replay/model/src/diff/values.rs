//! The uniforms, push constants and buffers that two events read, by member where a shader names them.

use super::comparison::{Comparison, NEW, OLD};
use super::facts::digest;
use super::inputs::{Input, Read, size_of_type};
use super::probes::Probes;
use super::report::{Report, Weight};
use super::steps::Step;
use crate::answer::variables::scalar_value;
use crate::texel::little_endian;
use framelight_protocol::{Change, Topic, Value};
use framelight_schema::Handle;
use framelight_shader::{Member, Scalar, ScalarKind, Type};
use framelight_state::saved::Id;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

/// How many differing members of one block are weighed.
const MAX_MEMBERS: usize = 20_000;

/// By the addresses of a new and an old input that several events share, the entries that they gave.
pub(super) type Seen = FxHashMap<(usize, usize), Vec<usize>>;

impl Comparison<'_> {
    pub(super) fn inputs(
        &self,
        steps: &[Option<&Step<'_>>],
        seen: &mut Seen,
        probes: &mut Probes,
        report: &mut Report,
    ) {
        let (Some(step), Some(old_step)) = (steps[NEW], steps[OLD]) else { return };
        for new in &step.inputs {
            let Some(old) = old_step.inputs.iter().find(|old| old.slot == new.slot) else { continue };
            let key = (Rc::as_ptr(new) as usize, Rc::as_ptr(old) as usize);
            let is_shared = Rc::strong_count(new) > 1;
            if let Some(entries) = is_shared.then(|| seen.get(&key)).flatten() {
                entries.iter().for_each(|entry| report.repeat(*entry));
                continue;
            }
            let inputs: Vec<_> =
                steps.iter().map(|step| (*step)?.inputs.iter().find(|it| it.slot == new.slot)).collect();
            let mut entries = Vec::new();
            for (index, _) in &new.elements {
                let reads: Vec<_> = inputs.iter().map(|input| element((*input)?, *index)).collect();
                let name = if new.is_array { format!("{}[{index}]", new.name) } else { new.name.clone() };
                entries.extend(self.read(steps, name, &reads, probes, report));
            }
            if is_shared {
                entries.sort_unstable();
                entries.dedup();
                seen.insert(key, entries);
            }
        }
    }

    fn read(
        &self,
        steps: &[Option<&Step<'_>>],
        name: String,
        reads: &[Option<&Read>],
        probes: &mut Probes,
        report: &mut Report,
    ) -> Vec<usize> {
        let (Some(step), Some(new), Some(old)) = (steps[NEW], reads[NEW], reads[OLD]) else { return Vec::new() };
        let bytes: Vec<_> = reads.iter().map(|read| bytes_of((*read)?)).collect();
        match (new, old) {
            (Read::Block { ty, buffer, is_storage, .. }, Read::Block { ty: old_ty, .. })
                if Arc::ptr_eq(ty, old_ty) || ty == old_ty =>
            {
                let topic = if *is_storage { Topic::Buffers } else { Topic::Uniforms };
                let mut block = Block {
                    comparison: self,
                    step,
                    topic,
                    buffer: *buffer,
                    bytes,
                    report,
                    path: Vec::new(),
                    name,
                    entries: Vec::new(),
                    budget: MAX_MEMBERS,
                };
                block.visit(ty, 0, None);
                if block.budget == 0 {
                    block.report.note(format!(
                        "Of {}, only the first {MAX_MEMBERS} members that differ were weighed.",
                        block.name
                    ));
                }
                block.entries
            }
            (Read::Block { buffer, .. }, Read::Block { .. }) => {
                self.raw(step, name, &bytes, (*buffer, 0), Weight::Cause, report)
            }
            (Read::Bytes { buffer, offset, target, .. }, Read::Bytes { .. }) => {
                let weight = if *target == 0 { Weight::Cause } else { Weight::Carrier(*target) };
                self.raw(step, name, &bytes, (*buffer, *offset), weight, report)
            }
            (Read::Texture { facts, .. }, Read::Texture { facts: old_facts, .. }) => {
                probes.add_input(self, steps, &name, reads);
                if Rc::ptr_eq(facts, old_facts) {
                    return Vec::new();
                }
                let facts = reads
                    .iter()
                    .map(|read| if let Read::Texture { facts, .. } = (*read)? { Some(&facts[..]) } else { None });
                self.facts(step, Topic::State, &format!("descriptors.{name}."), &facts.collect::<Vec<_>>(), report)
            }
            _ => {
                let is_bound: Vec<_> =
                    bytes.iter().zip(reads).map(|(bytes, read)| read.map(|_| bytes.is_some())).collect();
                let word = |frame: usize| Some(if bytes[frame].is_some() { "a buffer" } else { "no buffer" }.into());
                let key = (Topic::State, self.judge.of_kinds(&is_bound), digest(&name));
                vec![report.add(key, 0, Weight::Cause, || {
                    self.value_change(step, format!("descriptors.{name}"), word(OLD), word(NEW))
                })]
            }
        }
    }

    /// Bytes that no shader gives names to.
    fn raw(
        &self,
        step: &Step<'_>,
        name: String,
        bytes: &[Option<&[u8]>],
        (buffer, offset): (Id, u64),
        weight: Weight,
        report: &mut Report,
    ) -> Vec<usize> {
        let (Some(new), Some(old)) = (bytes[NEW], bytes[OLD]) else { return Vec::new() };
        // Another length comes of other arguments, which are reported, or of a binding that runs to a ring's end.
        let length = new.len().min(old.len());
        if std::ptr::eq(new, old) || new[..length] == old[..length] {
            return Vec::new();
        }
        let common: Vec<_> = bytes.iter().map(|bytes| bytes.map(|bytes| &bytes[..length.min(bytes.len())])).collect();
        let key = (Topic::Buffers, self.judge.of_kinds(&common), digest(&name));
        vec![report.add(key, digest((buffer, offset)), weight, || {
            let mut differing = (0..length).filter(|index| new[*index] != old[*index]);
            let first = differing.next().unwrap_or(0);
            let word = |bytes: &[u8]| little_endian(&bytes[first & !3..length.min((first & !3) + 4)]) as u32;
            let shown = |word: u32| match f32::from_bits(word) {
                float if float == 0.0 || (1e-6..1e9).contains(&float.abs()) => format!("{float:?}"),
                _ => format!("{word:#010x}"),
            };
            let link = self.frames[NEW].capture.link(Handle::Buffer, buffer);
            let (count, at) = (differing.count() + 1, offset + (first & !3) as u64);
            let text = format!(
                "{name}: {count} of {length} bytes differ, from offset {at} of {link}: {} → {}",
                shown(word(old)),
                shown(word(new))
            );
            Change { resource: Some(link).filter(|_| buffer != 0), ..self.change_at(NEW, step.event, name, text) }
        })]
    }
}

fn element(input: &Input, index: usize) -> Option<&Read> {
    input.elements.binary_search_by_key(&index, |element| element.0).ok().map(|place| &input.elements[place].1)
}

fn bytes_of(read: &Read) -> Option<&[u8]> {
    match read {
        Read::Block { bytes, .. } | Read::Bytes { bytes, .. } => Some(bytes),
        Read::Texture { .. } => None,
    }
}

#[derive(Clone, Copy)]
enum Segment<'t> {
    Member(usize, &'t Member),
    Element(u64),
}

/// A walk over the members of one block, in all frames at once.
struct Block<'c, 'a, 's, 't> {
    comparison: &'c Comparison<'a>,
    step: &'c Step<'s>,
    topic: Topic,
    buffer: Id,
    bytes: Vec<Option<&'c [u8]>>,
    report: &'c mut Report,
    name: String,
    path: Vec<Segment<'t>>,
    entries: Vec<usize>,
    budget: usize,
}

impl<'t> Block<'_, '_, '_, 't> {
    fn part(&self, frame: usize, offset: u64, size: u64) -> Option<&[u8]> {
        let rest = self.bytes[frame]?.get(offset as usize..)?;
        Some(&rest[..rest.len().min(size as usize)])
    }

    /// Whether the new frame's bytes differ from the old one's, or in uniforms from a neighbour's.
    fn differs(&self, offset: u64, size: u64) -> bool {
        let frames = if self.topic == Topic::Uniforms { self.bytes.len() } else { OLD + 1 };
        let own = self.part(NEW, offset, size);
        (OLD..frames).any(|frame| self.part(frame, offset, size).is_some_and(|other| Some(other) != own))
    }

    fn visit(&mut self, ty: &'t Type, offset: u64, holder: Option<&'t Member>) {
        let stride = holder.map_or(0, |member| member.matrix_stride);
        if self.budget == 0 || !self.differs(offset, size_of_type(ty, stride)) {
            return;
        }
        match *ty {
            Type::Struct { ref members, .. } => {
                for (index, member) in members.iter().enumerate() {
                    // naga wraps each global in a block whose one member has no name.
                    let is_named = members.len() > 1 || !member.name.is_empty();
                    self.path.extend(is_named.then_some(Segment::Member(index, member)));
                    self.visit(&member.ty, offset + u64::from(member.offset), Some(member));
                    self.path.truncate(self.path.len() - usize::from(is_named));
                }
            }
            Type::Array { ref element, length, stride } => {
                let stride = u64::from(stride.max(1));
                let bound = self.part(NEW, offset, u64::MAX).map_or(0, |rest| (rest.len() as u64).div_ceil(stride));
                let count = length.map_or(bound, |length| bound.min(length.into()));
                // Whole runs of a long array are passed over at once.
                for run in (0..count).step_by(256) {
                    if self.budget > 0 && self.differs(offset + run * stride, 256 * stride) {
                        for index in run..count.min(run + 256) {
                            self.path.push(Segment::Element(index));
                            self.visit(element, offset + index * stride, holder);
                            self.path.pop();
                        }
                    }
                }
            }
            Type::Scalar(scalar) => self.leaf(scalar, &[offset], 0),
            Type::Vector { scalar, count } => {
                let offsets: Vec<_> = (0..count).map(|row| offset + u64::from(row * scalar.bytes)).collect();
                self.leaf(scalar, &offsets, count as usize);
            }
            Type::Matrix { scalar, columns, rows } => {
                let [across, down] = scalar.matrix_steps(holder);
                let at = |index: u32| {
                    offset + u64::from(index / rows) * u64::from(across) + u64::from(index % rows) * u64::from(down)
                };
                self.leaf(scalar, &(0..columns * rows).map(at).collect::<Vec<_>>(), rows as usize);
            }
            // An address is a place in a ring as often as not.
            _ => {}
        }
    }

    /// `rows` is 0 for a scalar.
    fn leaf(&mut self, scalar: Scalar, offsets: &[u64], rows: usize) {
        let bits = |bytes: &[u8], offset: u64| {
            bytes.get(offset as usize..offset as usize + scalar.bytes as usize).map(little_endian)
        };
        let all_bits =
            |frame: usize| offsets.iter().map(|offset| bits(self.bytes[frame]?, *offset)).collect::<Option<Vec<_>>>();
        let (Some(new), Some(old)) = (all_bits(NEW), all_bits(OLD)) else { return };
        let numbers: Vec<_> = self.bytes.iter().map(|bytes| numbers((*bytes)?, scalar, offsets)).collect();
        let (judge, is_stalled) = (&self.comparison.judge, new == old);
        if is_stalled && !judge.has_stalled(&numbers) {
            return;
        }
        self.budget -= 1;
        let novelty = judge.of_numbers(&numbers);
        // The elements of an array count as one name.
        let members =
            self.path.iter().filter_map(|it| if let Segment::Member(index, _) = it { Some(*index) } else { None });
        let name = digest((&self.name, members.fold(0, |sum, index| sum * 1021 % 1_000_000_007 + index + 1)));
        let value = |bits: &[u64]| {
            let column = |bits: &[u64]| Value::Array(bits.iter().map(|bits| scalar_value(scalar, *bits)).collect());
            Some(match rows {
                0 => scalar_value(scalar, bits[0]),
                _ if rows == bits.len() => column(bits),
                _ => Value::Array(bits.chunks(rows).map(column).collect()),
            })
        };
        let weight = if is_stalled { Weight::Stalled } else { Weight::Cause };
        let entry = self.report.add((self.topic, novelty, name), digest((offsets[0], &new, &old)), weight, || {
            let mut change =
                self.comparison.value_change(self.step, path_name(&self.name, &self.path), value(&old), value(&new));
            if let Some(value) = change.new.as_ref().filter(|_| is_stalled) {
                change.text = format!("{} stays at {value}, though it moves in every other frame", change.name);
            }
            let capture = self.comparison.frames[NEW].capture;
            Change { resource: (self.buffer != 0).then(|| capture.link(Handle::Buffer, self.buffer)), ..change }
        });
        self.entries.push(entry);
    }
}

fn numbers(bytes: &[u8], scalar: Scalar, offsets: &[u64]) -> Option<Vec<f64>> {
    let mut numbers = Vec::with_capacity(offsets.len());
    for &offset in offsets {
        let bytes = bytes.get(offset as usize..offset as usize + scalar.bytes as usize)?;
        numbers.push(match (scalar.kind, bytes) {
            (ScalarKind::Float, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
            _ => match scalar_value(scalar, little_endian(bytes)) {
                Value::Int(number) => number as f64,
                Value::Float(number) => number.into(),
                Value::Double(number) => number,
                _ => little_endian(bytes) as f64,
            },
        });
    }
    Some(numbers)
}

fn path_name(block: &str, path: &[Segment<'_>]) -> String {
    let segment = |segment: &Segment<'_>| match *segment {
        Segment::Member(index, member) if member.name.is_empty() => format!("._m{index}"),
        Segment::Member(_, member) => format!(".{}", member.name),
        Segment::Element(index) => format!("[{index}]"),
    };
    [block.to_owned()].into_iter().chain(path.iter().map(segment)).collect()
}
