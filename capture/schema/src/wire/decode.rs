use super::is_raw;
use crate::arena::Arena;
use crate::tables::{Field, Length, Record, Shape, Type};
use crate::{Call, Calls, Entry, Struct, Value};
use std::marker::PhantomData;

/// Far above the longest real `pNext` chain, which is a device's features.
const MAX_DEPTH: u32 = 512;
/// No struct grows by more when it is decoded: at worst a byte becomes a pointer, beside fields that take no byte.
const MAX_GROWTH: usize = 32;
const MAX_BYTES: usize = 4 << 30;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum DecodeError {
    #[error("its calls are cut short")]
    CutShort,
    #[error("it uses {0}, which this version of Framelight does not know; a newer one may open it")]
    Unknown(String),
    #[error("its calls are damaged: {0}")]
    Damaged(String),
    #[error("its calls take over {} GiB of memory", MAX_BYTES >> 30)]
    TooLarge,
}

type Result<T> = std::result::Result<T, DecodeError>;

fn damaged<T>(what: impl Into<String>) -> Result<T> {
    Err(DecodeError::Damaged(what.into()))
}

/// Reads what [`crate::encode`] wrote. The bytes are untrusted: whatever they hold, each pointer of the result is
/// null or leads to as many elements as its struct says, and memory use is in proportion to their length.
pub fn decode(bytes: &[u8]) -> Result<Calls> {
    decode_with_sizes(bytes).map(|(calls, _)| calls)
}

/// As [`decode`], with the bytes of memory that each call takes.
pub fn decode_with_sizes(bytes: &[u8]) -> Result<(Calls, Vec<u32>)> {
    let room = bytes.len().saturating_mul(MAX_GROWTH);
    let mut decoder = Decoder { bytes, arena: Arena::default(), used: 0, room, depth: 0, lengths: Vec::new() };
    let entry = |name: &str| Entry::from_name(name).ok_or_else(|| DecodeError::Unknown(name.into()));

    let mut kinds = Vec::new();
    for _ in 0..decoder.count()? {
        let (called, command) = (entry(decoder.text()?)?, entry(decoder.text()?)?.command());
        decoder.check_fields(command.record())?;
        kinds.push((called, command));
    }
    for _ in 0..decoder.count()? {
        match Struct::from_name(decoder.text()?) {
            Some(name) => decoder.check_fields(name.record())?,
            // Structs are renamed when they are promoted. Calls find them by position or `sType`, which stay.
            None => drop(decoder.text()?),
        }
    }

    let (mut list, mut sizes) = (Vec::new(), Vec::new());
    for _ in 0..decoder.count()? {
        let Some(&(entry, command)) = kinds.get(decoder.number()? as usize) else { return damaged("no such call") };
        let before = decoder.used;
        decoder.reserve(1, size_of::<Call>())?;
        let slots = decoder.allocate(Type::Arguments(command), 1)?.cast();
        sizes.push((decoder.used - before) as u32);
        list.push(Call { entry, command, slots, borrow: PhantomData });
    }
    Ok((Calls { arena: decoder.arena, list }, sizes))
}

struct Decoder<'a> {
    bytes: &'a [u8],
    arena: Arena,
    /// The bytes that have been allocated, and the most that input of this length can need.
    used: usize,
    room: usize,
    depth: u32,
    /// The arrays of the structs being read, to check once their counts are known.
    lengths: Vec<(Field, Length, usize)>,
}

impl<'a> Decoder<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.bytes.split_off(..count).ok_or(DecodeError::CutShort)
    }

    fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.bytes.split_off_first().ok_or(DecodeError::CutShort)?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        damaged("a number is too long")
    }

    /// A number of things that follow, each of at least one byte.
    fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        if count > self.bytes.len() as u64 + 1 { Err(DecodeError::CutShort) } else { Ok(count as usize) }
    }

    fn text(&mut self) -> Result<&'a str> {
        let length = self.count()?;
        std::str::from_utf8(self.take(length)?).or_else(|_| damaged("a name is not text"))
    }

    /// Fields may be renamed, but Vulkan never adds or moves one.
    fn check_fields(&mut self, record: &Record) -> Result<()> {
        if self.text()?.split(',').count() == record.fields.len() {
            Ok(())
        } else {
            Err(DecodeError::Unknown(format!("another form of {}", record.name)))
        }
    }

    /// Counts memory before it is allocated. Arrays within arrays could each claim all the bytes that are left.
    fn reserve(&mut self, count: usize, size: usize) -> Result<usize> {
        let bytes = count.saturating_mul(size);
        self.used = self.used.saturating_add(bytes);
        match self.used {
            used if used > self.room => damaged("they count more elements than they hold"),
            used if used >= MAX_BYTES => Err(DecodeError::TooLarge),
            _ => Ok(bytes),
        }
    }

    fn allocate(&mut self, element: Type, count: usize) -> Result<*const u8> {
        let bytes = self.reserve(count, element.size())?;
        let start = self.arena.zeroed(bytes);
        // SAFETY: that is zeroed room for the elements.
        unsafe { self.elements(element, start, count) }?;
        Ok(start)
    }

    /// # Safety
    /// `start` is zeroed room for `count` elements.
    unsafe fn elements(&mut self, element: Type, start: *mut u8, count: usize) -> Result<()> {
        let size = element.size();
        if element == Type::Opaque {
            return Ok(());
        }
        // SAFETY: every write is within one of the elements.
        unsafe {
            if is_raw(element) {
                start.copy_from_nonoverlapping(self.take(count * size)?.as_ptr(), count * size);
                return Ok(());
            }
            for place in (0..count).map(|index| start.add(index * size)) {
                match element.record() {
                    Some(record) => self.record(element, record, place)?,
                    None => place.copy_from_nonoverlapping(self.number()?.to_le_bytes().as_ptr(), size),
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// `start` is zeroed room for the record.
    unsafe fn record(&mut self, element: Type, record: &Record, start: *mut u8) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return damaged("structs are nested too deeply");
        }
        let unchecked = self.lengths.len();
        // SAFETY: until its lengths are checked, only selectors and counts are read from it.
        let owner = unsafe { Value::single(element, start) };
        let is_union = |shape| matches!(shape, Shape::Selected(_));
        let fields = |unions| record.fields.iter().filter(move |field| is_union(field.shape) == unions);
        for field in fields(false).chain(fields(true)) {
            if let Some(field) = owner.settle(field) {
                // SAFETY: the field lies at this offset.
                unsafe { self.field(field, start.add(field.offset.into())) }?;
            }
        }
        for (field, length, count) in self.lengths.drain(unchecked..) {
            let stated = owner.stated(length);
            if stated != count && (count != 0 || field.is_required) {
                return damaged(format!("{:?} of {} has {count} elements, not {stated}", field.name, record.name));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// # Safety
    /// `place` is zeroed room for the field.
    unsafe fn field(&mut self, field: Field, place: *mut u8) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            let pointer = match field.shape {
                Shape::Inline | Shape::Selected(_) => return self.elements(field.element, place, 1),
                Shape::Fixed(count) => return self.elements(field.element, place, count.into()),
                Shape::Next => self.link()?,
                Shape::Pointer(length @ (Length::Text | Length::Ruled)) => self.unstated(field.element, length)?,
                Shape::Pointer(length) | Shape::Pointers(length) => {
                    let count = self.count()?.saturating_sub(1);
                    self.lengths.push((field, length, count));
                    match field.shape {
                        _ if count == 0 => std::ptr::null(),
                        Shape::Pointers(_) => self.pointers(field.element, count)?,
                        _ => self.allocate(field.element, count)?,
                    }
                }
            };
            place.cast::<*const u8>().write(pointer);
        }
        Ok(())
    }

    fn link(&mut self) -> Result<*const u8> {
        let Some(structure_type) = self.number()?.checked_sub(1) else { return Ok(std::ptr::null()) };
        let name = u32::try_from(structure_type).ok().and_then(Struct::from_structure_type);
        let name = name.ok_or_else(|| DecodeError::Unknown(format!("the structure type {structure_type}")))?;
        let link = self.allocate(Type::Struct(name), 1)?;
        // SAFETY: a struct with a structure type begins with it.
        if u64::from(unsafe { link.cast::<u32>().read() }) == structure_type {
            Ok(link)
        } else {
            damaged("a struct is not of the type that its chain says")
        }
    }

    /// An array whose length no field states.
    fn unstated(&mut self, element: Type, length: Length) -> Result<*const u8> {
        let Some(count) = self.count()?.checked_sub(1) else { return Ok(std::ptr::null()) };
        if length == Length::Text {
            let is_terminated = self.bytes.get(..count).and_then(<[u8]>::last) == Some(&0);
            return if is_terminated { self.allocate(element, count) } else { damaged("a string has no end") };
        }
        let bytes = self.reserve(count, element.size())?;
        let start = self.arena.allocate_counted(count, element.size());
        // SAFETY: that is room for the elements, zeroed here.
        unsafe {
            start.write_bytes(0, bytes);
            self.elements(element, start, count)?;
        }
        Ok(start)
    }

    fn pointers(&mut self, element: Type, count: usize) -> Result<*const u8> {
        let length = if element == Type::Char { Length::Text } else { Length::Ruled };
        let bytes = self.reserve(count, size_of::<*const u8>())?;
        let start = self.arena.zeroed(bytes).cast::<*const u8>();
        for index in 0..count {
            // SAFETY: there is room for this many pointers.
            unsafe { start.add(index).write(self.unstated(element, length)?) };
        }
        Ok(start.cast())
    }
}

#[test]
fn no_pointer_is_ever_read_as_raw_bytes() {
    let structs = crate::generated::structs::STRUCTS.iter();
    for record in structs.chain(Entry::all().map(|entry| entry.command().record())) {
        for field in record.fields.iter().filter(|field| !matches!(field.shape, Shape::Selected(_))) {
            assert!(!(is_raw(field.element) && field.element.has_pointers()), "{:?} of {}", field.name, record.name);
        }
    }
}
