//! What Vulkan offers on this machine.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The loader's version, as `1.3.239`. `None` if there is no loader.
    pub loader: Option<String>,
    /// Why the library that was asked about does not load, in the dynamic linker's words.
    pub library_error: Option<String>,
    /// The error of `vkCreateInstance`.
    pub instance_error: Option<String>,
    /// In the order by which a digit chooses one.
    pub gpus: Vec<GpuDescription>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GpuDescription {
    /// Unlike any other's.
    pub name: String,
    /// `discrete`, `integrated`, `virtual`, `software` or `other`.
    pub kind: String,
    pub vendor_id: u32,
    pub device_id: u32,
    /// As `0000:01:00.0`.
    pub pci_address: Option<String>,
    pub vulkan: String,
    pub driver: String,
    pub memory_bytes: u64,
    /// Those that it has of the extensions that help a crash dump.
    pub crash_extensions: Vec<String>,
    /// The worker's choice of GPU stands for it, or the worker has made none.
    pub is_chosen: bool,
}

/// Where the open capture would be replayed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReplayGpu {
    pub name: String,
    /// What the program enabled and this GPU lacks.
    pub missing: Vec<String>,
}
