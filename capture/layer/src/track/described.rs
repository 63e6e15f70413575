//! Image views and samplers that the program only describes, for a descriptor heap. Each different description
//! becomes an object that no driver knows of, so that it is tracked, saved and shown like any other.

use super::State;
use framelight_schema::{Call, Command, Handle, Value};
use framelight_state::Id;
use rustc_hash::FxHashMap;

const LEAST_TO_PRUNE: usize = 1024;

#[derive(Default)]
pub struct Described {
    /// By their creation, encoded.
    ids: FxHashMap<Vec<u8>, Id>,
    made: u64,
    prune_at: usize,
}

impl Described {
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.ids.values().copied()
    }
}

impl State {
    /// The object that `vkCreateImageView` or `vkCreateSampler` would make of a program's create info.
    pub fn described_object(&mut self, command: Command, info: Value) -> Id {
        let Some(entry) = command.entries().next() else { return 0 };
        // Drivers count up or use addresses, so theirs are far from these.
        let handle = u64::MAX - self.described.made;
        let slots = |output| [self.objects.device.handle, info.as_ptr::<u8>() as u64, 0, output];
        let (question, creation) = (slots(0), slots((&raw const handle) as u64));
        // SAFETY: both commands take a device, a create info, an allocator and an output, and all outlive the views.
        let (question, creation) =
            unsafe { (Call::from_program(entry, &question), Call::from_program(entry, &creation)) };
        let key = framelight_schema::encode(self.objects.identify(question).iter());
        if let Some(id) = self.described.ids.get(&key) {
            return *id;
        }
        self.prune_described();
        let id = self.objects.create(creation, Vec::new()).1.first().map_or(0, |object| object.id);
        self.described.made += 1;
        self.described.ids.insert(key, id);
        id
    }

    /// Lets go of the views of forgotten images.
    fn prune_described(&mut self) {
        let Self { described, objects, .. } = self;
        if described.ids.len() < described.prune_at {
            return;
        }
        described.ids.retain(|_, id| {
            let image = objects.get(*id).and_then(|view| view.parent(Handle::Image));
            let is_kept = image.is_none_or(|image| objects.get(image.id).is_some());
            if !is_kept {
                objects.forget(*id);
            }
            is_kept
        });
        described.prune_at = LEAST_TO_PRUNE.max(2 * described.ids.len());
    }
}
