//! Starts each driver alone.

use super::layers;
use super::probe::{self, Environment, Fault, Probe};
use super::report::{Finding, Text};
use framelight_launch::installed::{DriverManifest, LayerManifest, Variables};
use framelight_protocol::Survey;
use std::path::PathBuf;

/// How the manifests of public drivers begin. Any other may be named after someone's work.
const PUBLIC: [&str; 16] = [
    "nvidia_icd",
    "radeon_icd",
    "amd_icd",
    "amd_pro_icd",
    "intel_icd",
    "intel_hasvk_icd",
    "nouveau_icd",
    "lvp_icd",
    "virtio_icd",
    "gfxstream_vk_icd",
    "dzn_icd",
    "asahi_icd",
    "freedreno_icd",
    "panfrost_icd",
    "broadcom_icd",
    "vk_swiftshader_icd",
];

pub struct Driver {
    path: PathBuf,
    state: State,
}

enum State {
    Offers(Vec<String>),
    BadManifest(&'static str),
    /// These two have the dynamic linker's words.
    MissingLibrary(String),
    DoesNotLoad(String),
    OtherArchitecture,
    Broken(Fault),
    NoLoader,
}

pub fn examine(probe: &Probe, given: &[(String, String)], layers: &[LayerManifest]) -> Vec<Driver> {
    let bare = [given, &layers::all_off_but(layers, None)].concat();
    probe::side_by_side(&Variables(given).drivers(), |DriverManifest { path, library }| {
        let state = match library {
            Ok(library) => {
                let alone = [bare.clone(), only(path.display().to_string())].concat();
                probe.survey(&alone, "", Some(library)).map_or_else(State::Broken, |it| State::of(it, library))
            }
            Err(why) => State::BadManifest(why),
        };
        Driver { path: path.clone(), state }
    })
}

/// The variables that leave only the drivers that have a GPU, if any has.
pub fn only_working(drivers: &[Driver]) -> Option<Environment> {
    let working = drivers.iter().filter(|driver| !driver.gpus().is_empty());
    let paths: Vec<_> = working.map(|driver| driver.path.display().to_string()).collect();
    (!paths.is_empty()).then(|| only(paths.join(":")))
}

fn only(paths: String) -> Environment {
    ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name.into(), paths.clone())).into()
}

/// Why there is no GPU at all, or none but the processor.
pub fn lack_of_any(survey: &Survey, drivers: &[Driver]) -> Option<Finding> {
    const INSTALL: &str = "Install your GPU's Vulkan driver: mesa-vulkan-drivers for AMD, Intel or the CPU, or \
                           NVIDIA's own. If VK_DRIVER_FILES or VK_ICD_FILENAMES is set, check it or unset it.";
    if survey.loader.is_none() {
        let remedy = "Install it: libvulkan1 on Debian and Ubuntu, vulkan-loader on Fedora, vulkan-icd-loader on Arch.";
        Some(Finding::blocking("no_loader", "The Vulkan loader, libvulkan.so.1, is missing or does not load.", remedy))
    } else if drivers.is_empty() && survey.gpus.is_empty() {
        Some(Finding::blocking("no_driver", "No Vulkan driver is installed.", INSTALL))
    } else if survey.gpus.is_empty() && drivers.iter().any(|driver| !driver.gpus().is_empty()) {
        let text = Text::from("A driver has a GPU, but with the layers that are on, Vulkan offers none");
        let text = text.with_detail(survey.instance_error.as_deref().unwrap_or_default()).then(".".into());
        Some(Finding::blocking("conflicting_layer", text, "Check the layers and the variables below."))
    } else if survey.gpus.is_empty() {
        Some(Finding::blocking("no_driver", "No Vulkan driver here finds a GPU.", INSTALL))
    } else {
        let is_software = survey.gpus.iter().all(|gpu| gpu.kind == "software");
        (is_software && super::os::has_closed_render_node()).then(|| {
            let text = "There is a GPU that you may not open, so programs draw on the CPU.";
            Finding::warning("no_driver", text, "Join the group that owns /dev/dri/renderD*, and log in again.")
        })
    }
}

impl State {
    fn of(survey: Survey, library: &str) -> Self {
        match survey.library_error {
            Some(error) if error.contains("wrong ELF class") => Self::OtherArchitecture,
            Some(error) if error.starts_with(library) && error.contains("No such file") => Self::MissingLibrary(error),
            Some(error) => Self::DoesNotLoad(error),
            None if survey.loader.is_none() => Self::NoLoader,
            None => Self::Offers(survey.gpus.into_iter().map(|gpu| gpu.name).collect()),
        }
    }
}

impl Driver {
    pub fn name(&self) -> Text {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        Text::private(self.path.display(), PUBLIC.into_iter().find(|it| file.starts_with(it)).unwrap_or("(unnamed)"))
    }

    pub fn gpus(&self) -> &[String] {
        if let State::Offers(gpus) = &self.state { gpus } else { &[] }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.state, State::Broken(_))
    }

    /// As JSON names it, and in words.
    pub fn state(&self) -> (&'static str, Text) {
        match &self.state {
            State::Offers(gpus) if gpus.is_empty() => ("no_gpu", "it finds no GPU".into()),
            State::Offers(gpus) => ("works", gpus.join("; ").into()),
            State::BadManifest(why) => ("bad_manifest", format!("its manifest {why}").into()),
            State::MissingLibrary(error) => {
                ("missing_library", Text::from("its library is missing").with_detail(error))
            }
            State::DoesNotLoad(error) => ("bad_library", Text::from("its library does not load").with_detail(error)),
            State::OtherArchitecture => ("other_architecture", "it is for 32-bit programs".into()),
            State::Broken(fault) => ("broken", fault.clause("starting it")),
            State::NoLoader => ("no_loader", "there is no loader to start it".into()),
        }
    }

    /// `stops_vulkan` is whether Vulkan fails with all the drivers together.
    pub fn finding(&self, stops_vulkan: bool) -> Option<Finding> {
        let (kind, remedy) = match self.state {
            State::Broken(_) => (
                "broken_driver",
                "Every Vulkan program loads it. Update or remove it, or name the other drivers in VK_DRIVER_FILES.",
            ),
            State::MissingLibrary(_) | State::DoesNotLoad(_) => {
                ("driver_library", "Install that driver again, or remove the manifest if it was left behind.")
            }
            State::BadManifest(_) => ("driver_manifest", "Mend or remove the file, or the variable that names it."),
            State::Offers(_) | State::OtherArchitecture | State::NoLoader => return None,
        };
        let text = self.name().within(|name| format!("The driver {name} cannot be used: ")).then(self.state().1);
        let is_blocking = self.is_broken() && stops_vulkan;
        Some(Finding { is_blocking, ..Finding::blocking(kind, text.then(".".into()), remedy) })
    }
}
