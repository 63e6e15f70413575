//! The tables that are lists of names: enums, handles and extensions.

use crate::api::Api;
use crate::lines;

pub fn enums(api: &Api) -> String {
    let rows = lines(&api.enums, |(name, definition)| {
        let mask = u64::MAX >> (64 - 8 * definition.size);
        let values = definition.values.iter().map(|(value, name)| format!("({}, {name:?})", *value as u64 & mask));
        let values = values.collect::<Vec<_>>().join(", ");
        format!("enumeration({name:?}, {}, {}, &[{values}]),", definition.size, definition.is_flags)
    });
    format!("use super::prelude::*;\n\npub(crate) static ENUMS: [Enumeration; {}] = [\n{rows}];\n", api.enums.len())
}

pub fn handles(api: &Api) -> String {
    format!(
        "named! {{ Handle;\n{}}}\n\npub(crate) static OBJECT_TYPES: [u32; {}] = [\n{}];\n",
        lines(api.handles.keys(), |name| format!("{},", &name[2..])),
        api.handles.len(),
        lines(api.handles.values(), |object_type| format!("{},", api.constant(object_type).unwrap_or_default())),
    )
}

pub fn extensions(api: &Api) -> String {
    let rows = lines(&api.extensions, |(name, extension)| {
        format!("extension({name:?}, {}, {:?}),", extension.is_device, extension.promoted_to)
    });
    format!("use super::prelude::*;\n\npub static EXTENSIONS: [Extension; {}] = [\n{rows}];\n", api.extensions.len())
}
