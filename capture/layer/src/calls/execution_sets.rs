//! Updates of indirect execution sets.

use super::journal;
use crate::device::Device;
use crate::intercept::Intercepted;
use crate::track::State;
use framelight_schema::f;
use framelight_state::Objects;
use framelight_state::generated::set_writes;
use std::sync::Arc;

pub fn update(device: &Device, intercepted: &Intercepted) {
    intercepted.forward();
    let mut state = device.state.lock();
    let State { objects, execution_sets, .. } = &mut *state;
    let set = execution_sets.entry(objects.id_of(intercepted.call.get(f::indirectExecutionSet))).or_default();
    Arc::make_mut(set).extend(set_writes(intercepted.call).map(|(index, handle)| (index, objects.id_of(handle))));
    journal(&mut state, intercepted);
}
