use super::is_raw;
use crate::arena::Arena;
use crate::tables::{Field, Length, Record, Shape, Type};
use crate::{Call, Calls, Entry, Struct, Value};
use std::marker::PhantomData;

/// Far above the longest real `pNext` chain, which is a device's features.
const MAX_DEPTH: u32 = 512;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum DecodeError {
    #[error("its calls are cut short")]
    CutShort,
    #[error("it uses {0}, which this version of Framelight does not know; a newer one may open it")]
    Unknown(String),
    #[error("its calls are damaged: {0}")]
    Damaged(String),
}

type Result<T> = std::result::Result<T, DecodeError>;

fn damaged<T>(what: impl Into<String>) -> Result<T> {
    Err(DecodeError::Damaged(what.into()))
}

/// Reads what [`crate::encode`] wrote. The bytes are untrusted: whatever they hold, each pointer of the result is
/// null or leads to as many elements as its struct says, and memory use is in proportion to their length.
pub fn decode(bytes: &[u8]) -> Result<Calls> {
    let mut decoder = Decoder { bytes, arena: Arena::default(), depth: 0, lengths: Vec::new() };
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

    let mut list = Vec::new();
    for _ in 0..decoder.count()? {
        let Some(&(entry, command)) = kinds.get(decoder.number()? as usize) else { return damaged("no such call") };
        let slots = decoder.allocate(Type::Arguments(command), 1)?.cast();
        list.push(Call { entry, command, slots, borrow: PhantomData });
    }
    Ok(Calls { arena: decoder.arena, list })
}

struct Decoder<'a> {
    bytes: &'a [u8],
    arena: Arena,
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

    fn allocate(&mut self, element: Type, count: usize) -> Result<*const u8> {
        let start = self.arena.zeroed(count * element.size());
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
        let start = self.arena.allocate_counted(count, element.size());
        // SAFETY: that is room for the elements, zeroed here.
        unsafe {
            start.write_bytes(0, count * element.size());
            self.elements(element, start, count)?;
        }
        Ok(start)
    }

    fn pointers(&mut self, element: Type, count: usize) -> Result<*const u8> {
        let length = if element == Type::Char { Length::Text } else { Length::Ruled };
        let start = self.arena.zeroed(count * 8).cast::<*const u8>();
        for index in 0..count {
            // SAFETY: there is room for this many pointers.
            unsafe { start.add(index).write(self.unstated(element, length)?) };
        }
        Ok(start.cast())
    }
}
