//! Frames as they are shown, and whose code each is.

use super::names::Resolver;
use framelight_protocol::StackFrame;
use framelight_state::stacks::{End, Frame, Module, Place, Stack, Table};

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
const BINDING_FILES: [&str; 5] = ["/rustc/", "/rustlib/src/", "/usr/include/", "/include/c++/", "/include/vulkan/"];
/// Crates that stand between a program and Vulkan.
const BINDING_CRATES: [&str; 6] = ["ash", "vulkanalia", "vulkano", "wgpu", "wgpu_core", "wgpu_hal"];
const BINDING_NAMESPACES: [&str; 6] =
    ["vk::CommandBuffer::", "vk::raii::", "std::", "core::ops::", "core::panic::", "alloc::boxed::"];
const RUNTIME_LIBRARIES: [&str; 5] = ["libc.so", "libpthread.so", "libstdc++.so", "libc++.so", "ld-linux"];
/// For when the C library is linked in statically.
const START_UP_FUNCTIONS: [&str; 3] = ["_start", "__libc_start_main", "__libc_start_call_main"];

/// The part of a stack that is worth showing.
pub(super) struct Trimmed<'a> {
    /// The names of the loader and the layers at its top.
    pub via: Vec<String>,
    /// Without those, and without the C library's start of the process or the thread.
    pub frames: &'a [Frame],
    pub end: End,
}

pub(super) fn module_of(frame: Frame, table: &Table) -> Option<&Module> {
    table.modules.get(frame.module? as usize)
}

/// A stack that would have nothing left keeps its frames.
pub(super) fn trimmed<'a>(stack: &'a Stack, table: &Table) -> Trimmed<'a> {
    let name_of = |frame: &Frame| {
        let name = module_of(*frame, table)?.path.rsplit(|byte| *byte == b'/').next()?;
        Some(String::from_utf8_lossy(name).into_owned())
    };
    let is_go_between = |name: &String| GO_BETWEENS.iter().any(|part| name.to_lowercase().contains(part));
    let is_in_runtime = |frame: &Frame| name_of(frame).is_some_and(|name| is_runtime(&name));
    let mut frames = &stack.frames[..];
    if let [.., library, _start] = frames
        && stack.end == End::Whole
        && is_in_runtime(library)
    {
        frames = &frames[..frames.len() - 1];
    }
    frames = &frames[..frames.iter().rposition(|frame| !is_in_runtime(frame)).map_or(frames.len(), |last| last + 1)];
    let end = if frames.len() < stack.frames.len() && stack.end == End::Lost { End::Whole } else { stack.end };
    let mut via: Vec<String> = frames.iter().map_while(|frame| name_of(frame).filter(is_go_between)).collect();
    if via.len() == frames.len() {
        via.clear();
    }
    frames = &frames[via.len()..];
    via.dedup();
    Trimmed { via, frames, end }
}

/// How many of these frames come before a language's own start of the program or the thread.
pub(super) fn count_before_start_up(frames: &[&StackFrame]) -> usize {
    let is_start_up = |at: usize| match frames[at].function.as_deref() {
        // Rust's compiler makes this one.
        Some("main") => frames[at].line.is_none() && frames[..at].last().is_some_and(|inner| inner.is_binding),
        name => frames[at].is_binding || name.is_some_and(|name| START_UP_FUNCTIONS.contains(&name)),
    };
    (0..frames.len()).rfind(|at| !is_start_up(*at)).map_or(frames.len(), |last| last + 1)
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
    let (function, file) = (function.as_deref().unwrap_or_default(), file.as_deref().unwrap_or_default());
    let function = function.trim_start_matches('<');
    // In `<T as path::Trait>::method`, a type without a path is a parameter, and the code is the trait's crate's.
    let path = function.split_once(" as ").filter(|(own, _)| !own.contains("::")).map_or(function, |it| it.1);
    // An inlined function may have no path, but Cargo keeps its source in `registry/src/INDEX/NAME-VERSION`.
    let package = file.split_once("/registry/src/").and_then(|(_, rest)| rest.split('/').nth(1)?.rsplit_once('-'));
    let crates = [path.split_once("::").map(|it| it.0.into()), package.map(|it| it.0.replace('-', "_"))];
    crates.iter().flatten().any(|name| BINDING_CRATES.contains(&name.as_str()))
        || BINDING_NAMESPACES.iter().any(|start| path.starts_with(start))
        || BINDING_FILES.iter().any(|part| file.contains(part))
}

pub(super) fn is_runtime(module_name: &str) -> bool {
    RUNTIME_LIBRARIES.iter().any(|start| module_name.starts_with(start))
}

#[test]
fn bindings_are_told_by_their_names_or_their_files() {
    let check = |function: &str, file: &str| {
        is_binding(&Place { function: Some(function.into()), file: Some(file.into()), line: None })
    };
    assert!(check("<C as wgpu_hal::DynCommandEncoder>::draw", "") && check("ash::Device::cmd_draw", ""));
    assert!(check("draw", "/home/.cargo/registry/src/index/wgpu-core-30.0.0/src/lib.rs"));
    assert!(check("draw<Dispatch>", "/sdk/include/vulkan/vulkan_funcs.hpp"));
    assert!(!check("<game::Pass as std::Drop>::drop", "") && !check("core::Renderer::draw", "/game/vulkan/draw.cpp"));
}
