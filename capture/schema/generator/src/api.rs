//! The part of vk.xml that the tables cover: desktop Vulkan on Linux.

use crate::declaration::Declaration;
use std::collections::{BTreeMap, BTreeSet};
use vulkan_registry as xml;

/// Names are sorted, so a position in one of these maps is a position in a generated table.
#[derive(Default)]
pub struct Api {
    pub structs: BTreeMap<String, Struct>,
    pub commands: BTreeMap<String, Command>,
    /// Every name of a command, with the name that it is an alias of or else its own.
    pub entries: BTreeMap<String, String>,
    pub enums: BTreeMap<String, Enum>,
    /// Each handle with the name of its `VkObjectType`.
    pub handles: BTreeMap<String, String>,
    pub extensions: BTreeMap<String, Extension>,
    /// Each flags type with the enum of its bits, if it has any, and its size.
    pub flags: BTreeMap<String, (Option<String>, usize)>,
    aliases: BTreeMap<String, String>,
    constants: BTreeMap<String, i64>,
}

pub struct Struct {
    pub members: Vec<Declaration>,
    pub is_union: bool,
}

pub struct Command {
    pub parameters: Vec<Declaration>,
    pub returns: String,
    pub tasks: String,
}

pub struct Enum {
    pub is_flags: bool,
    pub size: usize,
    pub values: BTreeMap<i64, String>,
}

pub struct Extension {
    pub is_device: bool,
    pub promoted_to: Option<String>,
}

fn is_vulkan(api: &Option<String>) -> bool {
    api.as_deref().is_none_or(|list| list.split(',').any(|api| api == "vulkan"))
}

fn is_covered(extension: &xml::Extension) -> bool {
    is_vulkan(&extension.supported)
        && matches!(extension.platform.as_deref(), None | Some("xlib" | "xcb" | "wayland"))
        // Video's structs are in another registry.
        && !text(&extension.name).contains("video")
}

fn text(attribute: &Option<String>) -> String {
    attribute.clone().unwrap_or_default()
}

fn number(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Picks the children of one kind.
macro_rules! children {
    ($parent:expr, $kind:path) => {
        $parent.contents.iter().filter_map(|content| match content {
            $kind(child) => Some(child),
            #[allow(unreachable_patterns)]
            _ => None,
        })
    };
}
pub(crate) use children;

impl Api {
    pub fn read(registry: &xml::Registry) -> Self {
        let mut api = Self::default();
        children!(registry, xml::RegistryContent::Enums).for_each(|enums| api.read_enums(enums));

        let mut required = BTreeSet::new();
        for feature in children!(registry, xml::RegistryContent::Feature).filter(|feature| is_vulkan(&feature.api)) {
            for require in children!(feature, xml::FeatureContent::Require) {
                api.read_requirement(require, &None, &mut required);
            }
        }
        let extensions = children!(registry, xml::RegistryContent::Extensions)
            .flat_map(|extensions| children!(extensions, xml::ExtensionsContent::Extension));
        for extension in extensions.filter(|extension| is_covered(extension)) {
            for require in children!(extension, xml::ExtensionContent::Require) {
                api.read_requirement(require, &extension.number, &mut required);
            }
            let is_device = extension.typ.as_deref() == Some("device");
            let promoted_to = extension.promotedto.clone();
            api.extensions.insert(text(&extension.name), Extension { is_device, promoted_to });
        }

        let types = children!(registry, xml::RegistryContent::Types)
            .flat_map(|types| children!(types, xml::TypesContent::Type));
        types.filter(|definition| is_vulkan(&definition.api)).for_each(|definition| api.read_type(definition));
        api.keep_structs_reached_from(&required);

        let commands = children!(registry, xml::RegistryContent::Commands)
            .flat_map(|commands| children!(commands, xml::CommandsContent::Command));
        commands.filter(|command| is_vulkan(&command.api)).for_each(|command| api.read_command(command, &required));
        api
    }

    /// The name that an alias of a type or a constant stands for.
    pub fn resolve<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, |target| self.resolve(target))
    }

    /// The value of a number, a constant or an enumerant.
    pub fn constant(&self, name: &str) -> Option<i64> {
        number(name).or_else(|| self.constants.get(self.resolve(name)).copied())
    }

    fn define(&mut self, group: &str, name: String, alias: &Option<String>, value: Option<i64>) {
        if let Some(alias) = alias {
            self.aliases.insert(name, alias.clone());
        } else if let Some(value) = value {
            if let Some(group) = self.enums.get_mut(group) {
                group.values.entry(value).or_insert(name.clone());
            }
            self.constants.insert(name, value);
        }
    }

    fn read_enums(&mut self, enums: &xml::Enums) {
        let group = text(&enums.name);
        if let Some(kind @ ("enum" | "bitmask")) = enums.typ.as_deref() {
            let size = if enums.bitwidth.as_deref() == Some("64") { 8 } else { 4 };
            self.enums.insert(group.clone(), Enum { is_flags: kind == "bitmask", size, values: BTreeMap::new() });
        }
        for item in children!(enums, xml::EnumsContent::Enum).filter(|item| is_vulkan(&item.api)) {
            let value = number(&text(&item.value)).or(number(&text(&item.bitpos)).map(|bit| 1 << bit));
            self.define(&group, text(&item.name), &item.alias, value);
        }
    }

    fn read_requirement(&mut self, require: &xml::Require, extension: &Option<String>, names: &mut BTreeSet<String>) {
        if !is_vulkan(&require.api) {
            return;
        }
        for content in &require.contents {
            match content {
                xml::RequireContent::Type(item) | xml::RequireContent::Command(item) => {
                    names.insert(text(&item.name));
                }
                xml::RequireContent::Enum(item) if is_vulkan(&item.api) => {
                    let extension = number(&text(&item.extnumber)).or(number(&text(extension)));
                    let sign = if item.dir.is_some() { -1 } else { 1 };
                    let by_offset = number(&text(&item.offset))
                        .zip(extension)
                        .map(|(offset, extension)| sign * (1_000_000_000 + (extension - 1) * 1000 + offset));
                    let by_bit = number(&text(&item.bitpos)).map(|bit| 1 << bit);
                    let value = number(&text(&item.value)).or(by_bit).or(by_offset);
                    self.define(&text(&item.extends), text(&item.name), &item.alias, value);
                }
                _ => {}
            }
        }
    }

    fn read_type(&mut self, definition: &xml::Type) {
        let inner_name = children!(definition, xml::TypeContent::Name).next().cloned();
        let name = text(&definition.name.clone().or(inner_name));
        if let Some(alias) = &definition.alias {
            self.aliases.insert(name, alias.clone());
            return;
        }
        match definition.category.as_deref() {
            Some(category @ ("struct" | "union")) => {
                let members = children!(definition, xml::TypeContent::Member).filter(|member| is_vulkan(&member.api));
                let members = members.map(Declaration::of_member).collect();
                self.structs.insert(name, Struct { members, is_union: category == "union" });
            }
            Some("handle") => {
                let object_type = text(&definition.objtypeenum);
                if self.constant(&object_type).is_some() {
                    self.handles.insert(name, object_type);
                }
            }
            Some("bitmask") => {
                let is_wide = children!(definition, xml::TypeContent::Type).any(|base| base == "VkFlags64");
                let bits = definition.bitvalues.clone().or(definition.requires.clone());
                self.flags.insert(name, (bits, if is_wide { 8 } else { 4 }));
            }
            _ => {}
        }
    }

    fn keep_structs_reached_from(&mut self, required: &BTreeSet<String>) {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<&str> = required.iter().map(|name| self.resolve(name)).collect();
        while let Some(name) = pending.pop() {
            // Structs with bit fields describe buffer contents; no call takes one.
            let definition = self.structs.get(name).filter(|found| !found.members.iter().any(|m| m.is_bit_field()));
            if let Some(definition) = definition
                && reached.insert(name.to_owned())
            {
                pending.extend(definition.members.iter().map(|member| self.resolve(&member.type_name)));
            }
        }
        self.structs.retain(|name, _| reached.contains(name));
        loop {
            let is_whole = |definition: &Struct| {
                let mut inline = definition.members.iter().filter(|member| member.stars() == 0);
                inline.all(|member| crate::records::element(self, member).is_some())
            };
            let Some(broken) = self.structs.iter().find(|(_, definition)| !is_whole(definition)) else { break };
            self.structs.remove(&broken.0.clone());
        }
    }

    fn read_command(&mut self, command: &xml::Command, required: &BTreeSet<String>) {
        let Some(prototype) = children!(command, xml::CommandContent::Proto).next() else {
            if required.contains(&text(&command.name)) {
                self.entries.insert(text(&command.name), text(&command.alias));
            }
            return;
        };
        let name: String = children!(prototype, xml::ProtoContent::Name).cloned().collect();
        if required.contains(&name) {
            let parameters = children!(command, xml::CommandContent::Param).filter(|item| is_vulkan(&item.api));
            let definition = Command {
                parameters: parameters.map(Declaration::of_parameter).collect(),
                returns: children!(prototype, xml::ProtoContent::Type).cloned().collect(),
                tasks: text(&command.tasks),
            };
            self.entries.insert(name.clone(), name.clone());
            self.commands.insert(name, definition);
        }
    }
}
