//! Calls, deep-copied into an arena in C layout.

use crate::arena::{Arena, prefetch};
use crate::copy::{Context, Copier, Mapped};
use crate::flat::{Flat, FlatCall};
use crate::tables::Type;
use crate::{Command, Entry, Function, Handle, Name, Value, ValueMut};
use std::marker::PhantomData;

/// A list of calls that owns all that their arguments point to.
#[derive(Default)]
pub struct Calls {
    pub(crate) arena: Arena,
    pub(crate) list: Vec<Call<'static>>,
}

/// One call with its arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub(crate) entry: Entry,
    pub(crate) command: Command,
    pub(crate) slots: *const u64,
    pub(crate) borrow: PhantomData<&'a [u64]>,
}

// SAFETY: a call is a shared borrow of plain data.
unsafe impl Send for Call<'_> {}
// SAFETY: as above.
unsafe impl Sync for Call<'_> {}

impl<'a> Call<'a> {
    /// Views a program's own arguments, without copying them.
    ///
    /// # Safety
    /// They are valid for `entry` and outlive the view. Pointers that the spec ignores, outputs that are not yet
    /// filled in, and arrays with a stride must not be read through it; [`Calls::record`] knows to avoid them.
    #[inline]
    pub unsafe fn from_program(entry: Entry, arguments: &'a [u64]) -> Self {
        Self { entry, command: entry.command(), slots: arguments.as_ptr(), borrow: PhantomData }
    }

    /// Views the arguments of a command that does the same as the entry that the program called.
    ///
    /// # Safety
    /// As for [`Self::from_program`], with arguments for `command`.
    pub unsafe fn standing_in(entry: Entry, command: Command, arguments: &'a [u64]) -> Self {
        Self { entry, command, slots: arguments.as_ptr(), borrow: PhantomData }
    }

    /// What it does. Aliases give the same command.
    #[inline]
    pub fn command(self) -> Command {
        self.command
    }

    /// The entry that the program called, which for an update with a template is not one of [`Self::command`]'s.
    #[inline]
    pub fn entry(self) -> Entry {
        self.entry
    }

    /// The name that the program called.
    pub fn name(self) -> &'static str {
        self.entry.name()
    }

    /// Its arguments, as a struct.
    #[inline]
    pub fn arguments(self) -> Value<'a> {
        // SAFETY: the slots are laid out as the command's record says, and valid for `'a`.
        unsafe { Value::single(Type::Arguments(self.command), self.slots.cast()) }
    }

    #[inline]
    pub fn get(self, name: Name) -> Value<'a> {
        self.arguments().get(name)
    }

    /// One slot for each argument.
    #[inline]
    pub fn slots(self) -> &'a [u64] {
        // SAFETY: a call has as many slots as its command has arguments.
        unsafe { std::slice::from_raw_parts(self.slots, self.command.record().fields.len()) }
    }

    /// The sets and the dynamic offsets of a `vkCmdBindDescriptorSets`, for loops that meet one at every draw.
    #[inline]
    pub fn bound_sets(self) -> Option<(&'a [u64], &'a [u32])> {
        /// # Safety
        /// `start` is null or points to `count` elements.
        unsafe fn array<'a, T>(start: u64, count: u64) -> &'a [T] {
            // SAFETY: passed on to the caller.
            if start == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start as _, count as u32 as usize) } }
        }
        let slots = (self.command == Command::vkCmdBindDescriptorSets).then(|| self.slots())?;
        let [.., set_count, sets, offset_count, offsets] = *slots else { return None };
        // SAFETY: those are this command's last arguments, which are valid for `'a`.
        Some(unsafe { (array(sets, set_count), array(offsets, offset_count)) })
    }

    /// The name of the argument that receives the objects that it makes, and their kind.
    pub fn output(self) -> Option<(Name, Handle)> {
        match self.command.record().fields.last()? {
            field if field.is_output => match field.element {
                Type::Handle(kind) => Some((field.name, kind)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The objects that it made.
    pub fn created(self) -> impl Iterator<Item = u64> + use<'a> {
        self.output().map_or(Value::NULL, |(name, _)| self.get(name)).iter().map(Value::handle)
    }
}

impl Calls {
    #[inline]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<Call<'_>> {
        self.list.get(index).copied()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Call<'_>> + ExactSizeIterator {
        self.list.iter().copied()
    }

    /// As [`Self::iter`], for a quick pass over a long list, which would otherwise wait for memory at each call.
    #[inline]
    pub fn skim(&self) -> impl Iterator<Item = Call<'_>> {
        const AHEAD: usize = 48;
        self.list.iter().enumerate().map(|(position, call)| {
            if let Some(later) = self.list.get(position + AHEAD) {
                prefetch(later.slots.cast());
                prefetch(later.slots.cast::<u8>().wrapping_add(64));
            }
            *call
        })
    }

    /// Empties the list and keeps its memory.
    pub fn clear(&mut self) {
        self.list.clear();
        self.arena.reset();
    }

    /// The bytes of memory that it holds.
    pub fn capacity(&self) -> usize {
        self.arena.capacity() + self.list.capacity() * size_of::<Call>()
    }

    /// Appends a deep copy of a call that a program made, and returns its position. Pointers that the spec ignores
    /// become null, and structs that the tables lack drop out of their chains.
    #[inline]
    pub fn record<C: Context>(&mut self, call: Call, context: &mut C) -> usize {
        let slots = match Flat::of(call.command).filter(|_| !C::MAPS_HANDLES) {
            Some(flat) => flat.copy(call, &mut self.arena),
            None => Copier::new(&mut self.arena, context).call(call),
        };
        self.list.push(Call { entry: call.entry, command: call.command, slots, borrow: PhantomData });
        self.list.len() - 1
    }

    /// As [`Self::record`].
    #[inline(always)]
    pub fn record_flat<const N: usize>(&mut self, call: FlatCall<N>) {
        let slots = call.copy(&mut self.arena);
        self.list.push(Call { entry: call.entry, command: call.command, slots, borrow: PhantomData });
        self.arena.look_ahead();
    }

    /// Appends a deep copy of a call from another list, and returns its position. Each handle that is neither null
    /// nor an output goes through `map`.
    pub fn push_mapped(&mut self, call: Call, map: impl FnMut(Handle, u64) -> u64) -> usize {
        self.record(call, &mut Mapped(map))
    }

    /// The arguments of a call, to change them.
    pub fn edit(&mut self, index: usize) -> ValueMut<'_> {
        let arguments = self.list.get(index).map_or(Value::NULL, |call| call.arguments());
        // SAFETY: the arguments lie in this list's arena, which is borrowed exclusively.
        unsafe { ValueMut::new(arguments, &mut self.arena) }
    }

    /// Makes a call, with `first` as its first argument, and returns its result. Its outputs are filled in.
    ///
    /// # Safety
    /// `function` implements the call's command, and the call is valid Vulkan.
    ///
    /// # Panics
    /// If there is no such call.
    #[inline]
    pub unsafe fn invoke(&mut self, index: usize, function: Function, first: u64) -> u64 {
        let call = self.list[index];
        // SAFETY: the slots lie in this list's arena, which is borrowed exclusively; the caller vouches for the rest.
        unsafe {
            call.slots.cast_mut().write(first);
            call.command.invoke(function, call.slots())
        }
    }
}

impl std::fmt::Debug for Call<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {:?}", self.name(), self.arguments())
    }
}

impl std::fmt::Debug for Calls {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}
