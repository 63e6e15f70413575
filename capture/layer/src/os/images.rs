//! The executable and the libraries that the dynamic linker has loaded.

use framelight_state::stacks::Module;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

const NT_GNU_BUILD_ID: u32 = 3;

pub struct Image {
    pub module: Module,
    /// What loading has added to each address of the file.
    pub bias: u64,
    pub addresses: Range<u64>,
    /// Valid only while it stays loaded.
    pub unwind_tables: Option<UnwindTables>,
}

/// `.eh_frame_hdr`, and all from `.eh_frame` to the end of its segment.
#[derive(Clone, Copy)]
pub struct UnwindTables {
    pub index: &'static [u8],
    pub frames: &'static [u8],
}

/// Calls `visit` for each image, until it returns false. None is unloaded meanwhile.
fn each_image(mut visit: impl FnMut(&libc::dl_phdr_info) -> bool) {
    type Visit<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info) -> bool;
    unsafe extern "C" fn callback(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the linker passes a valid struct, and the pointer given below.
        c_int::from(!unsafe { (*visit.cast::<Visit>())(&*info) })
    }
    let mut visit: Visit = &mut visit;
    // SAFETY: the callback matches, and is not used afterwards.
    unsafe { libc::dl_iterate_phdr(Some(callback), (&raw mut visit).cast()) };
}

/// Changes whenever an image is loaded or unloaded.
pub fn image_changes() -> u64 {
    let mut changes = 0;
    each_image(|info| {
        changes = info.dlpi_adds + info.dlpi_subs;
        false
    });
    changes
}

/// By ascending address.
pub fn loaded_images() -> Vec<Image> {
    let mut images = Vec::new();
    each_image(|info| {
        // SAFETY: the image is loaded, and stays so during this call.
        images.extend(unsafe { describe(info) });
        true
    });
    images.sort_by_key(|image| image.addresses.start);
    // The linker's own name may be relative to a folder that the program has left, and the executable has none.
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    for (start, path) in maps.split(|byte| *byte == b'\n').filter_map(mapped_file) {
        if let Ok(index) = images.binary_search_by_key(&start, |image| image.addresses.start) {
            let whole = path.strip_suffix(b" (deleted)");
            let file = std::fs::metadata(PathBuf::from(OsStr::from_bytes(path))).ok().filter(|_| whole.is_none());
            let module = &mut images[index].module;
            module.path = whole.unwrap_or(path).to_vec();
            module.stamp =
                file.map(|it| (it.size(), i128::from(it.mtime()) * 1_000_000_000 + i128::from(it.mtime_nsec())));
        }
    }
    for image in images.iter_mut().filter(|image| image.module.path.is_empty()) {
        image.module.path = std::env::current_exe().unwrap_or_default().into_os_string().into_vec();
    }
    images
}

/// The start and the path in a line of proc_pid_maps(5).
fn mapped_file(line: &[u8]) -> Option<(u64, &[u8])> {
    let start = std::str::from_utf8(line.split(|byte| *byte == b'-').next()?).ok()?;
    Some((u64::from_str_radix(start, 16).ok()?, &line[line.iter().position(|byte| *byte == b'/')?..]))
}

/// # Safety
/// The image is loaded.
unsafe fn describe(info: &libc::dl_phdr_info) -> Option<Image> {
    // SAFETY: the linker gives the headers and a name that may be null.
    let (headers, name) = unsafe {
        let name = if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) };
        (std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()), name)
    };
    let bias = info.dlpi_addr;
    let of_type = |kind: u32| headers.iter().filter(move |header| header.p_type == kind);
    let span = |it: &libc::Elf64_Phdr| bias.wrapping_add(it.p_vaddr)..bias.wrapping_add(it.p_vaddr + it.p_memsz);
    let bytes_from = |start: u64| {
        let mut readable = of_type(libc::PT_LOAD).filter(|header| header.p_flags & libc::PF_R != 0).map(span);
        let end = readable.find(|segment| segment.contains(&start))?.end;
        // SAFETY: this is the rest of a readable segment.
        Some(unsafe { std::slice::from_raw_parts(start as *const u8, (end - start) as usize) })
    };
    let contents = |header: &libc::Elf64_Phdr| bytes_from(span(header).start)?.get(..header.p_memsz as usize);
    let build_id = of_type(libc::PT_NOTE).find_map(|it| build_id(contents(it)?, it.p_align.clamp(4, 8) as usize));
    let unwind_tables = of_type(libc::PT_GNU_EH_FRAME).find_map(|header| {
        let index = contents(header)?;
        Some(UnwindTables { index, frames: bytes_from(frames_address(index)?)? })
    });
    let module = Module { path: name.to_bytes().into(), build_id: build_id.unwrap_or_default().into(), stamp: None };
    // SAFETY: this only asks.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.max(1) as u64;
    let start = of_type(libc::PT_LOAD).map(|header| span(header).start).min()? / page * page;
    let addresses = start..of_type(libc::PT_LOAD).map(|header| span(header).end).max()?;
    Some(Image { module, bias, addresses, unwind_tables })
}

/// Where an `.eh_frame_hdr` says that `.eh_frame` is. Every linker writes that as four bytes, relative to themselves.
fn frames_address(index: &[u8]) -> Option<u64> {
    const PC_RELATIVE_SIGNED_4: u8 = 0x1b;
    let [1, PC_RELATIVE_SIGNED_4, _, _, offset @ ..] = *index.first_chunk::<8>()? else { return None };
    Some((index.as_ptr() as u64 + 4).wrapping_add_signed(i32::from_ne_bytes(offset).into()))
}

fn build_id(mut notes: &[u8], alignment: usize) -> Option<&[u8]> {
    loop {
        let word = |at: usize| Some(u32::from_ne_bytes(*notes.get(4 * at..)?.first_chunk()?));
        let (name_size, size, kind) = (word(0)? as usize, word(1)? as usize, word(2)?);
        let start = (12 + name_size).next_multiple_of(alignment);
        if kind == NT_GNU_BUILD_ID && notes.get(12..12 + name_size)? == b"GNU\0" {
            return notes.get(start..start + size);
        }
        notes = notes.get((start + size).next_multiple_of(alignment)..)?;
    }
}
