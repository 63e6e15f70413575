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
    arrays: [Option<Array>; MOST_ARRAYS],
}

/// A command whose shape is known when its entry point is compiled, so that copying it takes no tables.
#[derive(Clone, Copy)]
pub struct FlatCall<const N: usize> {
    pub entry: Entry,
    pub command: Command,
    pub(crate) slots: [u64; N],
    pub(crate) flat: &'static Flat,
}

impl<const N: usize> FlatCall<N> {
    #[inline(always)]
    pub fn command_buffer(&self) -> u64 {
        self.slots[0]
    }

    #[inline(always)]
    pub(crate) fn copy(mut self, arena: &mut Arena) -> *const u64 {
        let copy = arena.allocate(N * 8).cast::<[u64; N]>();
        // SAFETY: only an entry point makes one, from a valid call of its command, and the copy has room.
        unsafe {
            self.flat.deepen(&mut self.slots, arena);
            copy.write(self.slots);
        }
        copy.cast()
    }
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
        let (mut arrays, mut found, mut slot) = ([None; MOST_ARRAYS], 0, 0);
        while slot < fields.len() {
            let field = &fields[slot];
            if field.element.has_pointers() || rules::strided_array(Type::Arguments(command)).is_some() {
                return None;
            }
            match field.shape {
                Shape::Inline => {}
                Shape::Pointer(Length::Counted(count_slot))
                    if found < MOST_ARRAYS
                        && matches!(fields[count_slot as usize].shape, Shape::Inline)
                        && matches!(fields[count_slot as usize].element, Type::U32) =>
                {
                    let element_size = field.element.size() as u16;
                    arrays[found] = Some(Array { slot: slot as u8, count_slot, element_size });
                    found += 1;
                }
                _ => return None,
            }
            slot += 1;
        }
        Some(Self { arrays })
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
    pub fn copy(&self, call: Call, arena: &mut Arena) -> *const u64 {
        let slots = call.slots();
        let copy = arena.allocate(size_of_val(slots)).cast::<u64>();
        // SAFETY: the copy has room for the slots, which are valid.
        unsafe {
            copy.copy_from_nonoverlapping(slots.as_ptr(), slots.len());
            self.deepen(std::slice::from_raw_parts_mut(copy, slots.len()), arena);
        }
        copy
    }

    /// Points the slots at copies of their arrays.
    ///
    /// # Safety
    /// They are those of a valid call of the command that this is for.
    #[inline(always)]
    unsafe fn deepen(&self, slots: &mut [u64], arena: &mut Arena) {
        // Written out, as a loop would keep a constant plan from being folded away.
        // SAFETY: passed on to the caller.
        unsafe {
            Array::copy(self.arrays[0], slots, arena);
            Array::copy(self.arrays[1], slots, arena);
            Array::copy(self.arrays[2], slots, arena);
            Array::copy(self.arrays[3], slots, arena);
        }
    }
}

impl Array {
    /// # Safety
    /// Its slot is null, or points to as many elements as its count says.
    #[inline(always)]
    unsafe fn copy(array: Option<Self>, slots: &mut [u64], arena: &mut Arena) {
        let Some(Self { slot, count_slot, element_size }) = array else { return };
        let (source, count) = (slots[usize::from(slot)] as *const u8, slots[usize::from(count_slot)] as u32);
        slots[usize::from(slot)] = 0;
        if !source.is_null() && count > 0 {
            let size = count as usize * usize::from(element_size);
            let target = arena.allocate(size);
            // SAFETY: passed on to the caller.
            unsafe { copy_few(source, target, size) };
            slots[usize::from(slot)] = target as u64;
        }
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
        4..=8 => ends(4),
        9..=16 => ends(8),
        17..=32 => ends(16),
        // SAFETY: passed on to the caller.
        _ => unsafe { target.copy_from_nonoverlapping(source, size) },
    }
}

#[test]
fn a_flat_copy_equals_the_walker_s() {
    use crate::{Calls, Entry, Verbatim};
    let bytes: Vec<u64> = (1..4096u64).map(|word| word.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let flat = || Entry::all().filter_map(|entry| Some((entry, Flat::of(entry.command())?)));
    assert!(flat().any(|(entry, _)| entry.command() == Command::vkCmdBindDescriptorSets));
    for ((entry, flat), count) in flat().flat_map(|it| (0..70).map(move |count| (it, count))) {
        let mut slots = vec![count; entry.command().record().fields.len()];
        for array in flat.arrays.iter().flatten() {
            slots[usize::from(array.slot)] = bytes[array.slot.into()..].as_ptr() as u64;
        }
        // SAFETY: each array has more than `count` elements, and nothing else is followed.
        let (call, mut calls) = (unsafe { Call::from_program(entry, &slots) }, Calls::default());
        calls.record(call, &mut Verbatim);
        calls.push_mapped(call, |_, handle| handle);
        let [quick, walked] = [0, 1].map(|index| crate::encode(calls.get(index)));
        assert_eq!(quick, walked, "{} with {count}", entry.name());
    }
}
