//! Frames as they are shown, and whose code each is.

use super::names::Resolver;
use framelight_protocol::StackFrame;
use framelight_state::stacks::{Frame, Module, Place, Stack, Table};

const NO_MODULE: &str = "This code is in no ELF file: a JIT compiler made it, or it is a Windows module's. So it has no \
    name, and its callers may be missing. Debug labels (vkCmdBeginDebugUtilsLabelEXT) show which part of such a \
    program made a call.";
const UNDER_WINE: &str = "The call came from Windows code under Wine, whose stacks Framelight cannot follow. Debug \
    labels, and the markers that the Direct3D translation passes on as labels, show which part of the program made it.";
/// Every call from Windows code enters through it.
const WINES_GATE: &[u8] = b"/ntdll.so";
/// Parts of the file names of the loader and of layers, in lower case.
const GO_BETWEENS: [&str; 9] = [
    "libvulkan.so",
    "vklayer",
    "vulkanlayer",
    "vulkan_layer",
    "libmangohud",
    "libvkbasalt",
    "librenderdoc",
    "libframelight",
    "winevulkan.so",
];
/// Parts of the paths of bindings' and standard libraries' source.
const BINDING_FILES: [&str; 7] =
    ["/rustc/", "/rustlib/src/", "/usr/include/", "/include/c++/", "/include/vulkan/", "/ash-0.", "/vulkanalia-0."];
const BINDING_NAMESPACES: [&str; 6] =
    ["ash::", "vulkanalia::", "vk::CommandBuffer::", "vk::raii::", "std::", "core::ops::"];

pub(super) fn module_of(frame: Frame, table: &Table) -> Option<&Module> {
    table.modules.get(frame.module? as usize)
}

/// The names of the loader and the layers at a stack's top, and the frames after them. A stack that has only theirs
/// keeps them.
pub(super) fn split<'a>(stack: &'a Stack, table: &Table) -> (Vec<String>, &'a [Frame]) {
    let go_between = |frame: &Frame| {
        let name = module_of(*frame, table)?.path.rsplit(|byte| *byte == b'/').next()?;
        let name = String::from_utf8_lossy(name).into_owned();
        GO_BETWEENS.iter().any(|part| name.to_lowercase().contains(part)).then_some(name)
    };
    let mut via: Vec<String> = stack.frames.iter().map_while(go_between).collect();
    if via.len() == stack.frames.len() {
        via.clear();
    }
    let own = &stack.frames[via.len()..];
    via.dedup();
    (via, own)
}

/// One for each function that was inlined there, and then one for the function that holds them.
pub(super) fn named(frame: Frame, table: &Table, resolver: &mut Resolver) -> Vec<StackFrame> {
    let bare = StackFrame { address: frame.address, ..StackFrame::default() };
    let Some((number, module)) = frame.module.zip(module_of(frame, table)) else {
        return vec![StackFrame { missing: Some(NO_MODULE.into()), ..bare }];
    };
    let mut resolved = resolver.resolve(number, module, frame.address);
    if resolved.places.is_empty() {
        resolved.places.push(Place::default());
    }
    let (count, lack) = (resolved.places.len(), resolved.lack.map(|lack| lack.to_string()));
    let reason = if module.path.ends_with(WINES_GATE) { Some(UNDER_WINE.into()) } else { lack };
    let frames = resolved.places.into_iter().enumerate().map(|(index, place)| StackFrame {
        module: Some(String::from_utf8_lossy(&module.path).into()),
        is_inlined: index + 1 < count,
        is_binding: is_binding(&place),
        missing: reason.clone().filter(|_| count == 1 || place.function.is_none() || place.line.is_none()),
        function: place.function,
        file: place.file,
        line: place.line,
        ..bare.clone()
    });
    frames.collect()
}

/// Whether the frame's own reason tells why nothing may follow it.
pub(super) fn explains_the_end(frame: Frame, table: &Table) -> bool {
    module_of(frame, table).is_none_or(|module| module.path.ends_with(WINES_GATE))
}

fn is_binding(Place { function, file, .. }: &Place) -> bool {
    let function = function.as_deref().unwrap_or_default().trim_start_matches('<');
    BINDING_NAMESPACES.iter().any(|start| function.starts_with(start))
        || file.as_ref().is_some_and(|file| BINDING_FILES.iter().any(|part| file.contains(part)))
}

/// Every stack ends with such frames, and nobody misses their lines.
pub(super) fn is_start_up(frame: &StackFrame) -> bool {
    let is_runtime = |name: &str| ["libc.so", "libstdc++.so", "ld-linux"].iter().any(|start| name.starts_with(start));
    frame.function.as_deref() == Some("_start") || frame.module_name().is_some_and(is_runtime)
}
