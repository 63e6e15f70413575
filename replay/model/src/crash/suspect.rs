//! The resources that an event of a dump had bound.

use crate::{Access, BufferSource, Capture};
use framelight_protocol::{At, BoundResource, Error, Suspect, Value};
use rustc_hash::FxHashSet;

/// A bindless array can hold thousands.
const MAX_RESOURCES: usize = 64;
/// Besides buffers and images. A shader module or a layout may rightly be gone.
const MUST_OUTLIVE: [&str; 12] = [
    "ImageView",
    "BufferView",
    "Pipeline",
    "ShaderEXT",
    "Sampler",
    "DescriptorSet",
    "Framebuffer",
    "AccelerationStructureKHR",
    "Event",
    "QueryPool",
    "Semaphore",
    "Fence",
];

impl Capture {
    pub(crate) fn suspect(&self, at: At, buffers: &mut dyn BufferSource) -> Result<Suspect, Error> {
        let event = self.resolve(at)?;
        let addresses = self.dump.iter().flat_map(|dump| &dump.saved.fault).flat_map(|fault| &fault.addresses);
        let at_fault: FxHashSet<_> = addresses.flat_map(|it| &it.owners).map(|owner| owner.object).collect();
        let describe = |(access, role): (Access, String)| {
            let resource = self.resource(self.object(access.resource)?);
            Some(BoundResource {
                text: if resource.link.is_image() { resource.text } else { String::new() },
                bytes: resource.bytes.filter(|_| resource.link.is_buffer()),
                link: resource.link,
                role,
                is_at_fault: at_fault.contains(&access.resource),
                destroyed: self.destruction(access.resource),
            })
        };
        let mut resources: Vec<_> = self.named_accesses(event).into_iter().filter_map(describe).collect();
        let inspection = self.inspect(at, buffers)?;
        for field in inspection.arguments.iter().chain(&inspection.state) {
            self.add_destroyed(&field.name, &field.value, &mut resources);
        }
        resources.sort_by_key(|it| (!it.is_at_fault, it.destroyed.is_none()));
        let left_out = resources.len().saturating_sub(MAX_RESOURCES) as u64;
        resources.truncate(MAX_RESOURCES);
        Ok(Suspect { inspection, text: self.event_text(event), resources, left_out })
    }

    /// Adds the other objects in a value that should have outlived the command, and did not.
    fn add_destroyed(&self, name: &str, value: &Value, list: &mut Vec<BoundResource>) {
        match value {
            Value::Struct { fields, .. } => fields.iter().for_each(|it| self.add_destroyed(&it.name, &it.value, list)),
            Value::Array(items) => items.iter().for_each(|item| self.add_destroyed(name, item, list)),
            Value::Handle(link) if MUST_OUTLIVE.contains(&link.kind.as_str()) => {
                if let Some(destroyed) = self.destruction(link.id).filter(|_| list.iter().all(|it| it.link != *link)) {
                    list.push(BoundResource {
                        link: link.clone(),
                        role: name.replace('_', " "),
                        text: String::new(),
                        bytes: None,
                        is_at_fault: false,
                        destroyed: Some(destroyed),
                    });
                }
            }
            _ => {}
        }
    }

    /// Each resource once for each binding or role that it has.
    fn named_accesses(&self, event: usize) -> Vec<(Access, String)> {
        let mut cursor = self.cursor();
        cursor.seek(event);
        let (mut list, mut seen) = (Vec::new(), FxHashSet::default());
        for access in cursor.direct_accesses().into_iter().filter(|it| seen.insert((it.resource, it.role.in_words()))) {
            let role = access.role.in_words().into();
            list.push((access, role));
        }
        for binding in cursor.bindings() {
            let mut seen = FxHashSet::default();
            for (index, descriptor) in binding.descriptors().filter(|(_, it)| seen.insert(it.resource)) {
                let Some(access) = self.through(&descriptor, binding.is_written) else { continue };
                let element = if binding.is_array() { format!("[{index}]") } else { String::new() };
                let role = format!("{}{element} ({})", binding.name(), access.role.in_words());
                list.push((access, role));
            }
        }
        list
    }
}
