//! The table of image formats.

use crate::api::{Api, children};
use crate::lines;
use vulkan_registry as xml;

pub fn formats(api: &Api, registry: &xml::Registry) -> String {
    let value = |name: &Option<String>| api.constant(name.as_deref()?);
    let mut formats: Vec<_> = children!(registry, xml::RegistryContent::Formats)
        .flat_map(|formats| children!(formats, xml::FormatsContent::Format))
        .filter_map(|format| Some((value(&format.name)?, format)))
        .collect();
    formats.sort_by_key(|(value, _)| *value);

    let number = |text: &Option<String>| value(text).unwrap_or(0);
    let rows = lines(&formats, |(value, format)| {
        let components = children!(format, xml::FormatContent::Component).map(|component| {
            let channel = component.name.as_deref().unwrap_or_default();
            let numeric = component.numeric_format.as_deref().unwrap_or_default();
            let numeric = format!("{}{}", &numeric[..1], numeric[1..].to_lowercase());
            format!("component('{channel}', {}, {numeric})", number(&component.bits))
        });
        let planes = children!(format, xml::FormatContent::Plane).map(|plane| {
            let divisors = [number(&plane.width_divisor), number(&plane.height_divisor)];
            format!("plane({}, {divisors:?})", number(&plane.compatible))
        });
        format!(
            "format({value}, {:?}, {}, [{}], {}, {:?}, &[{}], &[{}]),",
            format.name.as_deref().unwrap_or_default(),
            number(&format.block_size),
            format.block_extent.as_deref().unwrap_or("1,1,1"),
            number(&format.packed),
            format.compressed,
            components.collect::<Vec<_>>().join(", "),
            planes.collect::<Vec<_>>().join(", "),
        )
    });
    format!(
        "use crate::format::{{Format, Numeric::*, component, format, plane}};\n\n\
         pub(crate) static FORMATS: [Format; {}] = [\n{rows}];\n",
        formats.len()
    )
}
