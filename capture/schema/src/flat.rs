//! A quick way to copy the calls that programs make most: those whose pointers lead only to plain elements.

use crate::arena::Arena;
use crate::tables::{Length, Shape, Type};
use crate::{Call, Command, Entry, Scope, rules};

const MOST_ARRAYS: usize = 4;

/// An argument that points to as many elements as another counts.
#[derive(Clone, Copy)]
struct Array {
    slot: u8,
    count_slot: u8,
    element_size: u16,
}

#[derive(Clone, Copy)]
pub(crate) struct Flat {
    slots: u8,
    array_count: u8,
    arrays: [Array; MOST_ARRAYS],
}

/// A command whose shape is known when its entry point is compiled, so that copying it takes no tables.
#[derive(Clone, Copy)]
pub struct FlatCall<'a> {
    pub call: Call<'a>,
    pub(crate) flat: Flat,
}

static FLAT: [Option<Flat>; Command::ALL.len()] = {
    let mut all = [None; Command::ALL.len()];
    let mut index = 0;
    while index < all.len() {
        all[index] = Flat::plan(Command::ALL[index]);
        index += 1;
    }
    all
};

impl Flat {
    const fn plan(command: Command) -> Option<Self> {
        let fields = command.record().fields;
        let arrays = [Array { slot: 0, count_slot: 0, element_size: 0 }; MOST_ARRAYS];
        let (mut flat, mut slot) = (Self { slots: fields.len() as u8, array_count: 0, arrays }, 0);
        while slot < fields.len() {
            let field = &fields[slot];
            if field.element.has_pointers() || rules::strided_array(Type::Arguments(command)).is_some() {
                return None;
            }
            match field.shape {
                Shape::Inline => {}
                Shape::Pointer(Length::Counted(count_slot))
                    if (flat.array_count as usize) < MOST_ARRAYS
                        && matches!(fields[count_slot as usize].shape, Shape::Inline)
                        && matches!(fields[count_slot as usize].element, Type::U32) =>
                {
                    let element_size = field.element.size() as u16;
                    flat.arrays[flat.array_count as usize] = Array { slot: slot as u8, count_slot, element_size };
                    flat.array_count += 1;
                }
                _ => return None,
            }
            slot += 1;
        }
        Some(flat)
    }

    #[inline]
    pub fn of(command: Command) -> Option<&'static Self> {
        FLAT[command as usize].as_ref()
    }

    /// For the entries of a command buffer.
    pub const fn of_entry(entry: Entry) -> Option<Self> {
        if matches!(entry.command().scope(), Scope::CommandBuffer) { FLAT[entry.command() as usize] } else { None }
    }

    /// `call` is of the command that this is for.
    #[inline(always)]
    pub fn copy(&self, call: Call, arena: &mut Arena) -> *const u64 {
        let copy = arena.allocate(usize::from(self.slots) * 8).cast::<u64>();
        // SAFETY: the call has this many slots, and each array as many elements as its count says.
        unsafe {
            (0..self.slots.into()).for_each(|slot| copy.add(slot).write(call.slots.add(slot).read()));
            for array in self.arrays.iter().take(self.array_count.into()) {
                let source = call.slots.add(array.slot.into()).cast::<*const u8>().read();
                let size = call.slots.add(array.count_slot.into()).read() as u32 as usize;
                let size = if source.is_null() { 0 } else { size * usize::from(array.element_size) };
                let target = if size == 0 { std::ptr::null_mut() } else { arena.allocate(size) };
                copy_few(source, target, size);
                copy.add(array.slot.into()).cast::<*const u8>().write(target);
            }
        }
        copy
    }
}

/// Copies without a call to `memcpy` where that would cost more than the copy.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy_few(source: *const u8, target: *mut u8, size: usize) {
    // SAFETY: passed on to the caller. Each part lies within the size, and together the two cover it.
    let ends = |part: usize| unsafe {
        target.copy_from_nonoverlapping(source, part);
        target.add(size - part).copy_from_nonoverlapping(source.add(size - part), part);
    };
    match size {
        0 => {}
        4..=8 => ends(4),
        9..=16 => ends(8),
        17..=32 => ends(16),
        33..=64 => ends(32),
        // SAFETY: passed on to the caller.
        _ => unsafe { target.copy_from_nonoverlapping(source, size) },
    }
}

#[test]
fn a_flat_copy_equals_the_walker_s() {
    use crate::{Calls, Entry, Verbatim};
    let bytes: Vec<u64> = (1..4096u64).map(|word| word.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let flat = Entry::all().filter_map(|entry| Some((entry, Flat::of(entry.command())?)));
    assert!(flat.clone().any(|(entry, _)| entry.command() == Command::vkCmdBindDescriptorSets));
    for ((entry, flat), count) in flat.flat_map(|it| (0..70).map(move |count| (it, count))) {
        let mut slots = vec![count; flat.slots.into()];
        for array in &flat.arrays[..flat.array_count.into()] {
            slots[usize::from(array.slot)] = bytes[array.slot.into()..].as_ptr() as u64;
        }
        // SAFETY: each array has more than `count` elements, and nothing else is followed.
        let (call, mut calls) = (unsafe { Call::from_program(entry, &slots) }, Calls::default());
        calls.record(call, &mut Verbatim);
        calls.push_mapped(call, |_, handle| handle);
        let [quick, walked] = [0, 1].map(|index| crate::encode(calls.get(index).into_iter()));
        assert_eq!(quick, walked, "{} with {count}", entry.name());
    }
}
