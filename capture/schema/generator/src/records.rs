//! Fields and their C layout, for structs and for commands' arguments.

use crate::api::{Api, Struct};
use crate::declaration::Declaration;
use crate::lines;
use std::collections::BTreeSet;

const POINTER_SIZE: usize = 8;

/// Pointers whose length vk.xml does not give. The schema's `rules` work it out.
const RULED_LENGTHS: [(&str, &str); 1] = [("VkMemoryToImageCopy", "pHostPointer")];

/// The type of one element of a field.
pub struct Element {
    /// A `Type`, as Rust.
    pub code: String,
    pub size: usize,
    align: usize,
    has_pointers: bool,
    has_handles: bool,
}

impl Element {
    fn scalar(code: impl Into<String>, size: usize) -> Self {
        Self { code: code.into(), size, align: size, has_pointers: false, has_handles: false }
    }

    /// A pointer that means nothing outside the program.
    fn opaque() -> Self {
        Self { has_pointers: true, ..Self::scalar("Opaque", POINTER_SIZE) }
    }
}

/// `None` for a type that the tables do not describe.
pub fn element(api: &Api, declaration: &Declaration) -> Option<Element> {
    let name = api.resolve(&declaration.type_name);
    let named = |name: &str| {
        let position = api.enums.keys().position(|key| key == name)?;
        Some(Element::scalar(format!("Enum({position})"), api.enums[name].size))
    };
    Some(match name {
        "void" => Element::scalar("Byte", 1),
        "char" => Element::scalar("Char", 1),
        "uint8_t" => Element::scalar("U8", 1),
        "uint16_t" => Element::scalar("U16", 2),
        "uint32_t" | "VkSampleMask" | "xcb_window_t" | "xcb_visualid_t" => Element::scalar("U32", 4),
        "uint64_t" | "size_t" | "VkDeviceSize" | "Window" | "VisualID" => Element::scalar("U64", 8),
        "int32_t" | "int" => Element::scalar("I32", 4),
        "int64_t" => Element::scalar("I64", 8),
        "float" => Element::scalar("F32", 4),
        "double" => Element::scalar("F64", 8),
        "VkBool32" => Element::scalar("Bool", 4),
        "VkDeviceAddress" => Element::scalar("Address", 8),
        _ if name.starts_with("PFN_") || name == "VkRemoteAddressNV" => Element::opaque(),
        _ if api.handles.contains_key(name) => {
            Element { has_handles: true, ..Element::scalar(format!("Handle(H::{})", &name[2..]), 8) }
        }
        _ if api.enums.contains_key(name) => named(name)?,
        _ if api.flags.contains_key(name) => {
            let (bits, size) = &api.flags[name];
            let bits = bits.as_ref().and_then(|bits| named(api.resolve(bits)));
            bits.unwrap_or_else(|| Element::scalar(format!("U{}", size * 8), *size))
        }
        _ => {
            let definition = api.structs.get(name)?;
            let mut inline = definition.members.iter().filter(|member| member.stars() == 0);
            if inline.any(|member| element(api, member).is_none()) {
                return None;
            }
            let Layout { size, align, has_pointers, has_handles, .. } = struct_layout(api, name, definition);
            Element { code: format!("Struct(S::{name})"), size, align, has_pointers, has_handles }
        }
    })
}

#[derive(Default)]
pub struct Layout {
    fields: Vec<String>,
    size: usize,
    align: usize,
    has_pointers: bool,
    has_handles: bool,
}

impl Layout {
    /// A `Record`, as Rust.
    pub fn code(&self, name: &str) -> String {
        let Self { size, has_pointers, has_handles, .. } = self;
        format!("record({name:?}, {size}, {has_pointers}, {has_handles}, &[{}])", self.fields.join(", "))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Struct,
    Union,
    /// Each argument has eight bytes to itself.
    Arguments,
}

fn struct_layout(api: &Api, name: &str, definition: &Struct) -> Layout {
    let packing = if definition.is_union { Packing::Union } else { Packing::Struct };
    let mut layout = layout(api, name, &definition.members, packing);
    if definition.is_union && definition.members.iter().all(|member| member.selection.is_none()) {
        // Nothing says which member is meant, so the union is plain bytes.
        (layout.has_pointers, layout.has_handles) = (false, false);
    }
    layout
}

pub fn layout(api: &Api, owner: &str, members: &[Declaration], packing: Packing) -> Layout {
    let mut layout = Layout { align: 1, ..Layout::default() };
    for member in members {
        let (element, shape) = field(api, owner, members, member);
        let (mut size, mut align) = (element.size, element.align);
        if member.stars() > 0 || packing == Packing::Arguments {
            (size, align) = (POINTER_SIZE, POINTER_SIZE);
        }
        size *= fixed_count(api, member).unwrap_or(1);
        let offset = if packing == Packing::Union { 0 } else { layout.size.next_multiple_of(align) };
        layout.size = layout.size.max(offset + size);
        layout.align = layout.align.max(align);
        layout.has_pointers |= element.has_pointers || member.stars() > 0;
        layout.has_handles |= element.has_handles;

        let mut code = format!("field(f::{}, {}, {offset}, {shape})", identifier(&member.name), element.code);
        if member.stars() > 0 && !member.optional && shape.starts_with("Pointer") {
            code += ".required()";
        }
        if packing == Packing::Arguments && member.stars() > 0 && !member.is_const() {
            code += ".output()";
        }
        layout.fields.push(code);
    }
    layout.size = layout.size.next_multiple_of(layout.align);
    layout
}

fn fixed_count(api: &Api, member: &Declaration) -> Option<usize> {
    let bound = |text| api.constant(text).unwrap_or_else(|| panic!("unknown array bound {text}")) as usize;
    member.bounds().map(bound).reduce(|a, b| a * b)
}

/// A member's element and its `Shape`, as Rust.
fn field(api: &Api, owner: &str, members: &[Declaration], member: &Declaration) -> (Element, String) {
    let position = |name: &str| {
        members.iter().position(|other| other.name == name).unwrap_or_else(|| panic!("{owner} has no {name}"))
    };
    if member.name == "pNext" {
        return (Element { has_handles: true, ..Element::opaque() }, "Next".into());
    }
    if member.stars() == 0 {
        let element = element(api, member).unwrap_or_else(|| panic!("{owner} holds a {}", member.type_name));
        let shape = match (fixed_count(api, member), &member.selector) {
            (Some(count), _) => format!("Fixed({count})"),
            (None, Some(selector)) => format!("Selected({})", position(selector)),
            (None, None) => "Inline".into(),
        };
        return (element, shape);
    }

    let is_ruled = RULED_LENGTHS.contains(&(owner, &member.name));
    let is_untyped = member.type_name == "void" && (member.stars() > 1 || member.length.is_none() && !is_ruled);
    let element = element(api, member).filter(|_| !is_untyped && member.type_name != "VkAllocationCallbacks");
    let Some(element) = element else { return (Element::opaque(), "Inline".into()) };

    let mut lengths = member.length.as_deref().unwrap_or("1").split(',');
    let length = match lengths.next().unwrap_or("1") {
        _ if is_ruled => "Ruled".into(),
        "1" => "One".into(),
        "null-terminated" => "Text".into(),
        "2*VK_UUID_SIZE" => "Constant(32)".into(),
        text if api.constant(text).is_some() => format!("Constant({text})"),
        text => {
            if let Some(bytes) = text.strip_suffix(" / 4") {
                format!("WordsInBytes({})", position(bytes))
            } else if let Some(bits) = text.strip_suffix(" + 31) / 32") {
                format!("WordsForBits({})", position(&bits[1..]))
            } else if let Some((outer, inner)) = text.split_once("->") {
                format!("Within({}, f::{inner})", position(outer))
            } else {
                format!("Counted({})", position(text))
            }
        }
    };
    let shape = if member.stars() > 1 { "Pointers" } else { "Pointer" };
    (element, format!("{shape}({length})"))
}

fn identifier(name: &str) -> String {
    if name == "type" { "r#type".into() } else { name.into() }
}

pub fn names(api: &Api) -> String {
    let members = api.structs.values().flat_map(|definition| &definition.members);
    let parameters = api.commands.values().flat_map(|command| &command.parameters);
    let names: BTreeSet<&str> = members.chain(parameters).map(|declaration| declaration.name.as_str()).collect();
    format!("field_names! {{\n{}}}\n", lines(names, |name| format!("{},", identifier(name))))
}

pub fn structs(api: &Api) -> String {
    let structure_type = |definition: &Struct| api.constant(definition.members[0].structure_type.as_deref()?);
    let mut by_type: Vec<_> =
        api.structs.iter().filter_map(|(name, definition)| Some((structure_type(definition)?, name))).collect();
    by_type.sort();

    let mut selections = Vec::new();
    for (name, definition) in &api.structs {
        for (position, member) in definition.members.iter().enumerate() {
            let values = member.selection.iter().flat_map(|list| list.split(','));
            selections.extend(values.filter_map(|value| api.constant(value)).map(|value| (name, value, position)));
        }
    }

    format!(
        "use super::prelude::*;\n\nnamed! {{ Struct;\n{}}}\n\n\
         pub(crate) static STRUCTS: [Record; {}] = [\n{}];\n\n\
         pub(crate) static BY_STRUCTURE_TYPE: [(u32, Struct); {}] = [\n{}];\n\n\
         pub(crate) static SELECTIONS: [(Struct, u32, u8); {}] = [\n{}];\n",
        lines(api.structs.keys(), |name| format!("{name},")),
        api.structs.len(),
        lines(&api.structs, |(name, definition)| {
            let suffix = if definition.is_union { ".union()" } else { "" };
            format!("{}{suffix},", struct_layout(api, name, definition).code(name))
        }),
        by_type.len(),
        lines(&by_type, |(value, name)| format!("({value}, S::{name}),")),
        selections.len(),
        lines(&selections, |(name, value, position)| format!("(S::{name}, {value}, {position}),")),
    )
}
