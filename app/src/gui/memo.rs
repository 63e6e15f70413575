//! Keeps work that grows with the frame out of the passes that change nothing.

pub struct Memo<K, V>(Option<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    /// Does the work unless the key is that of the last time.
    pub fn get(&mut self, key: K, work: impl FnOnce() -> V) -> &V {
        self.0.take_if(|(known, _)| *known != key);
        &self.0.get_or_insert_with(|| (key, work())).1
    }
}
