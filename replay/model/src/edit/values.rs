//! The variables of a block by name, and their values as text.

use crate::answer::variables::scalar_value;
use crate::texel::little_endian;
use framelight_shader::{Member, Scalar, ScalarKind, Type};

/// A scalar, a vector, or a matrix column by column.
pub(super) struct Leaf {
    pub name: String,
    pub ty: Type,
    scalar: Scalar,
    offsets: Vec<usize>,
}

/// Goes through a block in order, into each part whose name `enters` accepts, and on into components if `splits`.
pub(super) struct Walk<'a> {
    pub enters: &'a dyn Fn(&str) -> bool,
    pub splits: bool,
    /// How many bytes there are, and how many leaves are wanted.
    pub size: usize,
    pub limit: usize,
    pub leaves: Vec<Leaf>,
}

impl Walk<'_> {
    /// `holder` is the innermost member around the value.
    pub fn visit(&mut self, name: String, ty: &Type, offset: usize, holder: Option<&Member>) {
        if offset >= self.size || self.leaves.len() >= self.limit || !(self.enters)(&name) {
            return;
        }
        match ty {
            Type::Scalar(scalar) => self.add(name, *scalar, vec![offset]),
            Type::Vector { scalar, count } => {
                self.add(
                    name,
                    *scalar,
                    (0..(*count).min(4)).map(|index| offset + (index * scalar.bytes) as usize).collect(),
                );
            }
            &Type::Matrix { scalar, columns, rows } => {
                let [across, down] = scalar.matrix_steps(holder).map(|step| step as usize);
                let column =
                    |column: usize| (0..rows.min(4) as usize).map(move |row| offset + column * across + row * down);
                let columns = 0..columns.min(4) as usize;
                let offsets = columns.clone().flat_map(column).collect();
                self.push(Leaf { name: name.clone(), ty: ty.clone(), scalar, offsets });
                if self.splits {
                    columns.for_each(|index| self.add(format!("{name}[{index}]"), scalar, column(index).collect()));
                }
            }
            Type::Array { element, length, stride } => {
                let stride = (*stride as usize).max(1);
                let count = (self.size - offset).div_ceil(stride).min(length.map_or(usize::MAX, |it| it as usize));
                (0..count).for_each(|it| self.visit(format!("{name}[{it}]"), element, offset + it * stride, holder));
            }
            Type::Struct { members, .. } => {
                for (index, member) in members.iter().enumerate() {
                    let name = match member.name.as_str() {
                        // naga wraps each global in a block whose one member has no name.
                        "" if members.len() == 1 && holder.is_none() => name.clone(),
                        "" => format!("{name}._m{index}"),
                        own => format!("{name}.{own}"),
                    };
                    self.visit(name, &member.ty, offset + member.offset as usize, Some(member));
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, name: String, scalar: Scalar, offsets: Vec<usize>) {
        let count = offsets.len() as u32;
        if self.splits && count > 1 {
            for (index, (letter, offset)) in "xyzw".chars().zip(&offsets).enumerate() {
                self.add(format!("{name}.{letter}"), scalar, vec![*offset]);
                self.add(format!("{name}[{index}]"), scalar, vec![*offset]);
            }
        }
        let ty = if count == 1 { Type::Scalar(scalar) } else { Type::Vector { scalar, count } };
        self.push(Leaf { name, ty, scalar, offsets });
    }

    fn push(&mut self, leaf: Leaf) {
        if leaf.offsets.iter().all(|offset| offset + leaf.scalar.bytes as usize <= self.size) {
            self.leaves.push(leaf);
        }
    }
}

impl Leaf {
    /// `bytes` are the block's.
    pub fn read(&self, bytes: &[u8]) -> String {
        let one =
            |offset: &usize| scalar_value(self.scalar, little_endian(&bytes[*offset..][..self.scalar.bytes as usize]));
        self.offsets.iter().map(|offset| one(offset).to_string()).collect::<Vec<_>>().join(", ")
    }

    /// Takes a number for each component, or one for all, with or without commas and brackets.
    pub fn write(&self, bytes: &mut [u8], text: &str) -> Result<(), String> {
        let words: Vec<_> =
            text.split(|c: char| c.is_whitespace() || ",[]()".contains(c)).filter(|it| !it.is_empty()).collect();
        let Self { name, ty, scalar, offsets } = self;
        if words.len() != 1 && words.len() != offsets.len() {
            let wanted = if offsets.len() == 1 { "one number".into() } else { format!("{} numbers", offsets.len()) };
            return Err(format!("{name} is a {ty}, so give {wanted}, not {}", words.len()));
        }
        for (offset, word) in offsets.iter().zip(words.iter().cycle()) {
            let bits = parse(*scalar, word).ok_or_else(|| format!("{name} is a {ty}, which cannot hold \"{word}\""))?;
            let size = scalar.bytes as usize;
            bytes[*offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Ok(())
    }
}

fn parse(scalar: Scalar, word: &str) -> Option<u64> {
    let bits = scalar.bytes * 8;
    let integer = || match word {
        "true" => Some(1),
        "false" => Some(0),
        _ => word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| i128::from_str_radix(hex, 16)).ok(),
    };
    match (scalar.kind, scalar.bytes) {
        (ScalarKind::Float, 2) => Some(half::f16::from_f32(word.parse().ok()?).to_bits().into()),
        (ScalarKind::Float, 8) => word.parse().ok().map(f64::to_bits),
        (ScalarKind::Float, _) => Some(word.parse::<f32>().ok()?.to_bits().into()),
        (ScalarKind::Int, _) => {
            integer().filter(|it| (-(1 << (bits - 1))..1 << (bits - 1)).contains(it)).map(|it| it as u64)
        }
        _ => integer().filter(|it| (0..1 << bits).contains(it)).map(|it| it as u64),
    }
}

/// Up to its last byte. An array with no length counts as empty.
pub(super) fn size_of_type(ty: &Type, holder: Option<&Member>) -> u64 {
    let steps = |count: u32, step: u32| u64::from(count.saturating_sub(1)) * u64::from(step);
    match ty {
        Type::Scalar(scalar) => scalar.bytes.into(),
        Type::Vector { scalar, count } => u64::from(scalar.bytes) * u64::from(*count),
        Type::Matrix { scalar, columns, rows } => {
            let [across, down] = scalar.matrix_steps(holder);
            steps(*columns, across).saturating_add(steps(*rows, down)).saturating_add(scalar.bytes.into())
        }
        Type::Array { element, length: Some(length), stride } => {
            steps(*length, *stride).saturating_add(size_of_type(element, holder))
        }
        Type::Struct { members, .. } => {
            let last = members.iter().max_by_key(|member| member.offset);
            last.map_or(0, |last| size_of_type(&last.ty, Some(last)).saturating_add(last.offset.into()))
        }
        Type::Address => 8,
        _ => 0,
    }
}

#[test]
fn a_number_must_fit_its_type() {
    let (short, byte) = (Scalar { kind: ScalarKind::Int, bytes: 2 }, Scalar { kind: ScalarKind::Uint, bytes: 1 });
    assert_eq!(
        ["-32768", "32768", "1.5"].map(|it| parse(short, it).map(|bits| bits as u16)),
        [Some(0x8000), None, None]
    );
    assert_eq!(["0xff", "256", "-1", "true"].map(|it| parse(byte, it)), [Some(255), None, None, Some(1)]);
}
