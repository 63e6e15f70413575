//! A map from dispatchable handles to the layer's data for them, which is read without a lock.

use parking_lot::Mutex;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};

const FIRST_CAPACITY: usize = 256;

/// Open addressing. A key stays once it is in, since drivers reuse addresses. An outgrown table is never freed, as a
/// reader may be in it; all of them together are smaller than the current one.
pub struct HandleMap<T> {
    table: AtomicPtr<Table<T>>,
    key_count: Mutex<usize>,
}

struct Table<T>(Box<[(AtomicU64, AtomicPtr<T>)]>);

impl<T> Table<T> {
    /// The slot that holds the key, or else the empty one where it belongs.
    #[inline]
    fn slot(&self, key: u64) -> (&(AtomicU64, AtomicPtr<T>), bool) {
        let mut index = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        loop {
            let slot = &self.0[index & (self.0.len() - 1)];
            match slot.0.load(Acquire) {
                0 => return (slot, false),
                found if found == key => return (slot, true),
                _ => index += 1,
            }
        }
    }

    fn put(&self, key: u64, value: *mut T) -> *mut T {
        let (slot, _) = self.slot(key);
        let old = slot.1.swap(value, Release);
        slot.0.store(key, Release);
        old
    }
}

impl<T: Send + Sync> HandleMap<T> {
    pub const fn new() -> Self {
        Self { table: AtomicPtr::new(null_mut()), key_count: Mutex::new(0) }
    }

    #[inline]
    fn table(&self) -> Option<&Table<T>> {
        // SAFETY: tables are never freed.
        unsafe { self.table.load(Acquire).as_ref() }
    }

    /// # Safety
    /// The key is not removed or replaced while the result is in use. Vulkan promises this of a call's handles.
    #[inline]
    pub unsafe fn get(&self, key: u64) -> Option<&T> {
        let (slot, is_found) = self.table()?.slot(key);
        // SAFETY: the pointer is null or an `Arc`'s, which the map holds until the key is removed.
        if is_found { unsafe { slot.1.load(Acquire).as_ref() } } else { None }
    }

    pub fn insert(&self, key: u64, value: Arc<T>) {
        self.replace(key, Arc::into_raw(value).cast_mut());
    }

    pub fn remove(&self, key: u64) {
        self.replace(key, null_mut());
    }

    fn replace(&self, key: u64, value: *mut T) {
        let mut key_count = self.key_count.lock();
        let slots = self.table().map_or(&[][..], |table| &table.0);
        if *key_count >= slots.len() / 2 {
            let capacity = (slots.len() * 2).max(FIRST_CAPACITY);
            let grown = Table((0..capacity).map(|_| (AtomicU64::new(0), AtomicPtr::new(null_mut()))).collect());
            for (key, value) in slots.iter().filter(|(key, _)| key.load(Acquire) != 0) {
                grown.put(key.load(Acquire), value.load(Acquire));
            }
            self.table.store(Box::into_raw(Box::new(grown)), Release);
        }
        let Some(table) = self.table() else { return };
        *key_count += usize::from(!table.slot(key).1);
        let old = table.put(key, value);
        drop(key_count);
        if !old.is_null() {
            // SAFETY: it came from `Arc::into_raw`, and has just left the map.
            drop(unsafe { Arc::from_raw(old) });
        }
    }
}

#[test]
fn entries_survive_growth_and_removal_of_others() {
    let map = HandleMap::new();
    (1..=2000).for_each(|key| map.insert(key * 64, Arc::new(key)));
    (1..=2000).step_by(2).for_each(|key| map.remove(key * 64));
    for key in 1..=2001 {
        // SAFETY: nothing is being removed.
        assert_eq!(unsafe { map.get(key * 64) }.copied(), (key % 2 == 0).then_some(key));
    }
}
