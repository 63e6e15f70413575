//! Keeps the table of what SPIR-V capabilities and extensions need equal to vk.xml.

use vulkan_registry as xml;

/// One that a property of the device can allow has no row, as a capture does not hold those.
fn row(name: &Option<String>, needs: impl Iterator<Item = Option<String>>) -> Option<String> {
    let mut needs: Vec<_> = needs.collect::<Option<_>>()?;
    needs.dedup();
    Some(format!("{} {}\n", name.as_ref()?, needs.join(" ")))
}

#[test]
fn the_committed_requirements_are_current() {
    let mut table = String::new();
    for content in &xml::Registry::vk().contents {
        if let xml::RegistryContent::SpirvExtensions(all) = content {
            table.extend(all.contents.iter().filter_map(|xml::SpirvExtensionsContent::SpirvExtension(it)| {
                let need = |xml::SpirvExtensionContent::Enable(it): &_| it.extension.clone().or(it.version.clone());
                row(&it.name, it.contents.iter().map(need))
            }));
        } else if let xml::RegistryContent::SpirvCapabilities(all) = content {
            table.extend(all.contents.iter().filter_map(|xml::SpirvCapabilitiesContent::SpirvCapability(it)| {
                let need = |xml::SpirvCapabilityContent::Enable(it): &_| {
                    it.feature.clone().or(it.extension.clone()).or(it.version.clone())
                };
                row(&it.name, it.contents.iter().map(need))
            }));
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/edit/requirements.txt");
    if std::fs::read_to_string(path).unwrap() != table {
        std::fs::write(path, table).unwrap();
        panic!("{path} was out of date and has been written again; commit it");
    }
}
