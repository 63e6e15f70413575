//! Identity: which object a handle means, and how each was made.

use super::Resource;
use framelight_schema::{Call, Calls, Context, Handle, Value, Verbatim, f};
use framelight_state::pass::Subpass;
use framelight_state::saved::Detail;
use framelight_state::spirv::Stores;
use framelight_state::stacks::StackId;
use framelight_state::{Id, Objects};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// The id that the next object will get. As ids only grow, this also serves as a point in time.
pub fn next_id() -> Id {
    NEXT_ID.load(Relaxed)
}

fn new_id() -> Id {
    NEXT_ID.fetch_add(1, Relaxed)
}

pub struct Object {
    pub id: Id,
    pub kind: Handle,
    pub handle: u64,
    /// One call, with ids for handles. Objects that were made together share it.
    pub created_by: Arc<Calls>,
    pub index: u32,
    pub stack: StackId,
    /// Held, since programs destroy modules and layouts as soon as a pipeline is made.
    pub parents: Vec<Arc<Object>>,
    pub name: Mutex<Option<String>>,
    /// Of a shader module, a shader or a pipeline.
    pub stores: Stores,
}

impl Object {
    /// An instance or a device.
    pub fn root(kind: Handle, call: Call, parent: Option<Arc<Self>>) -> Arc<Self> {
        let (mut verbatim, mut calls, id) = (Calls::default(), Calls::default(), new_id());
        verbatim.record(call, &mut Verbatim);
        verbatim.iter().for_each(|call| _ = calls.push_mapped(call, |_, _| 0));
        call.output().into_iter().for_each(|(output, _)| calls.edit(0).get(output).set(id));
        let handle = call.created().next().unwrap_or(0);
        Arc::new(Self { parents: parent.into_iter().collect(), ..Self::new(id, kind, handle, Arc::new(calls), 0) })
    }

    fn new(id: Id, kind: Handle, handle: u64, created_by: Arc<Calls>, index: usize) -> Self {
        let (parents, name, stores) = Default::default();
        Self {
            id,
            kind,
            handle,
            created_by,
            index: index as u32,
            stack: crate::stacks::of_host_call(),
            parents,
            name,
            stores,
        }
    }

    pub fn creation(&self) -> Call<'_> {
        self.created_by.get(0).expect("an object has its creation")
    }

    pub fn parent(&self, kind: Handle) -> Option<&Arc<Self>> {
        self.parents.iter().find(|parent| parent.kind == kind)
    }

    /// From what is known of it as a buffer or an image, as a swapchain, or as a queue.
    pub fn detail(&self, resource: Option<&Resource>, window: Option<u32>, family: Option<u32>) -> Detail {
        let (binding, image) = (resource.and_then(|it| it.binding), resource.and_then(|it| it.image.as_ref()));
        match (self.kind, self.parent(Handle::SwapchainKHR)) {
            (Handle::Buffer, _) => Detail::Buffer { binding, address: resource.and_then(|it| it.address) },
            (Handle::Image, Some(swapchain)) => Detail::SwapchainImage { swapchain: swapchain.id },
            (Handle::Image, None) => Detail::Image { binding, linear: image.and_then(|image| image.linear) },
            (Handle::SwapchainKHR, _) => Detail::Swapchain { window: window.unwrap_or(0) },
            (Handle::Queue, _) => Detail::Queue { family: family.unwrap_or(0) },
            _ => Detail::None,
        }
    }
}

#[derive(Clone)]
struct Slot {
    object: Arc<Object>,
    /// How many times it was created and not yet destroyed: a driver may give equal objects one handle.
    lives: u32,
}

/// Live objects, and dead ones until they are forgotten.
#[derive(Clone)]
pub struct Registry {
    pub device: Arc<Object>,
    slots: FxHashMap<Id, Slot>,
    /// Ascending, as drivers reuse handles.
    by_handle: FxHashMap<(Handle, u64), Vec<Id>>,
}

/// Copies a program's call with ids for its handles.
struct Identify<'a>(&'a Registry);

impl Context for Identify<'_> {
    const MAPS_HANDLES: bool = true;

    fn map(&mut self, kind: Handle, handle: u64) -> u64 {
        self.0.id(kind, handle)
    }

    fn subpass_attachments(&self, render_pass: u64, subpass: u32) -> (bool, bool) {
        let subpasses = self.0.creation(self.0.id(Handle::RenderPass, render_pass)).map(Subpass::all_of);
        let subpass = subpasses.as_ref().and_then(|all| all.get(subpass as usize));
        subpass.map_or((false, false), |it| (it.colors.iter().any(Option::is_some), it.depth_stencil.is_some()))
    }
}

impl Objects for Registry {
    fn id(&self, kind: Handle, handle: u64) -> Id {
        let latest = self.by_handle.get(&(kind, handle)).and_then(|ids| ids.last());
        latest.copied().filter(|id| self.is_alive(*id)).unwrap_or(0)
    }

    fn creation(&self, id: Id) -> Option<Call<'_>> {
        self.get(id).map(|object| object.creation())
    }
}

impl Registry {
    pub fn new(device: Arc<Object>) -> Self {
        let mut registry = Self { device: device.clone(), slots: Default::default(), by_handle: Default::default() };
        registry.insert(device);
        registry
    }

    pub fn get(&self, id: Id) -> Option<&Arc<Object>> {
        self.slots.get(&id).map(|slot| &slot.object)
    }

    pub fn is_alive(&self, id: Id) -> bool {
        self.slots.get(&id).is_some_and(|slot| slot.lives > 0)
    }

    /// The live object that a field of a program's call names.
    pub fn named_by(&self, handle: Value) -> Option<&Arc<Object>> {
        self.get(self.id_of(handle))
    }

    /// What a handle meant when [`next_id`] was `stamp`.
    pub fn id_at(&self, kind: Handle, handle: u64, stamp: Id) -> Id {
        self.by_handle.get(&(kind, handle)).and_then(|ids| ids.iter().rfind(|id| **id < stamp)).copied().unwrap_or(0)
    }

    /// A copy of a program's call, with ids for its handles.
    pub fn identify(&self, call: Call) -> Calls {
        let mut calls = Calls::default();
        calls.record(call, &mut Identify(self));
        calls
    }

    /// Registers what a call has made. `stores` is that of the code in each of its create infos.
    pub fn create(&mut self, call: Call, stores: Vec<Stores>) -> (Arc<Calls>, Vec<Arc<Object>>) {
        self.create_from(self.identify(call), call, stores)
    }

    /// The same, with a copy from [`Self::identify`] that may have been changed.
    pub fn create_from(
        &mut self,
        mut calls: Calls,
        call: Call,
        mut stores: Vec<Stores>,
    ) -> (Arc<Calls>, Vec<Arc<Object>>) {
        let Some((output, kind)) = call.output() else { return (Arc::new(calls), Vec::new()) };
        // It would hold every earlier swapchain of the window.
        calls.edit(0).get(f::pCreateInfo).get(f::oldSwapchain).set(0);
        let mut made = Vec::new();
        for (index, handle) in call.created().enumerate().filter(|(_, handle)| *handle != 0) {
            let mut id = self.id(kind, handle);
            match self.slots.get_mut(&id) {
                Some(twin) => twin.lives += 1,
                None => {
                    id = new_id();
                    made.push((id, handle, index));
                }
            }
            calls.edit(0).get(output).at(index).set(id);
        }

        let calls = Arc::new(calls);
        let made = made.into_iter().map(|(id, handle, index)| {
            let mut object = Object::new(id, kind, handle, calls.clone(), index);
            object.parents = self.parents(object.creation(), index);
            object.stores = stores.get_mut(index).map(std::mem::take).unwrap_or_default();
            object.parents.iter().for_each(|parent| object.stores.add(&parent.stores));
            self.insert(Arc::new(object))
        });
        let made = made.collect();
        (calls, made)
    }

    fn parents(&self, creation: Call, index: usize) -> Vec<Arc<Object>> {
        let mut parents = vec![self.device.clone()];
        let mut add = |_, id| parents.extend(self.get(id).filter(|_| id != self.device.id).cloned());
        let allocation = creation.get(f::pAllocateInfo);
        if let Some(layout) = allocation.get(f::pSetLayouts).at(index).present() {
            [allocation.get(f::descriptorPool), layout].into_iter().for_each(|part| part.visit_handles(&mut add));
        } else {
            creation.get(f::pCreateInfos).at(index).or(creation.arguments()).visit_handles(&mut add);
        }
        parents
    }

    pub fn add_swapchain_image(&mut self, swapchain: &Arc<Object>, handle: u64, index: usize) -> Arc<Object> {
        let object = Object::new(new_id(), Handle::Image, handle, swapchain.created_by.clone(), index);
        self.insert(Arc::new(Object { parents: vec![swapchain.clone()], ..object }))
    }

    fn insert(&mut self, object: Arc<Object>) -> Arc<Object> {
        crate::gl::note_creation(&object);
        self.by_handle.entry((object.kind, object.handle)).or_default().push(object.id);
        self.slots.insert(object.id, Slot { object: object.clone(), lives: 1 });
        object
    }

    /// Returns the object, if this was the last of its lives.
    pub fn destroy(&mut self, id: Id) -> Option<Arc<Object>> {
        let slot = self.slots.get_mut(&id).filter(|slot| slot.lives > 0)?;
        slot.lives -= 1;
        (slot.lives == 0).then(|| slot.object.clone())
    }

    pub fn forget(&mut self, id: Id) {
        let Some(Slot { object, .. }) = self.slots.remove(&id) else { return };
        let key = (object.kind, object.handle);
        let ids = self.by_handle.entry(key).or_default();
        ids.retain(|other| *other != id);
        if ids.is_empty() {
            self.by_handle.remove(&key);
        }
    }
}
