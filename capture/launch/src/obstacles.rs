//! What can be seen, before a program runs, to keep the layer out of it.

use crate::installed::Variables;
use crate::{os, unpacked};
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

/// How much of a script is searched for a sandbox.
const SCRIPT_BYTES: u64 = 16 << 10;

/// Its words name nothing of the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Bits32,
    Flatpak,
    Snap,
    SteamContainer,
    /// `sudo`, `bwrap`, `docker` and the like.
    OtherSandbox,
    Privileged,
    LayersDisabled,
    Configurator,
    CacheNotExecutable,
    /// Framelight itself is in one.
    InsideSandbox,
    Windows32,
    WineRenderer,
}

impl Obstacle {
    /// As JSON names it.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Bits32 | Self::Windows32 => "32_bit",
            Self::WineRenderer => "wine_renderer",
            Self::Flatpak | Self::Snap | Self::SteamContainer | Self::OtherSandbox => "sandbox",
            Self::Privileged | Self::InsideSandbox => "sandbox",
            Self::LayersDisabled | Self::Configurator => "layers_disabled",
            Self::CacheNotExecutable => "cache",
        }
    }

    /// The cause and the remedy, each as a sentence.
    pub fn words(self) -> [&'static str; 2] {
        match self {
            Self::Bits32 => ["It is a 32-bit program, which Framelight cannot enter.", "Use a 64-bit build."],
            Self::Windows32 => [
                "It is a 32-bit Windows program, which most builds of Wine run in a 32-bit process that Framelight \
                 cannot enter.",
                "Use a 64-bit build of it, or a Wine in its new WoW64 mode, which runs it in a 64-bit process.",
            ],
            Self::WineRenderer => [
                "WINE_D3D_CONFIG has Wine draw Direct3D with another renderer than Vulkan.",
                "Take the renderer out of it, or write renderer=vulkan.",
            ],
            Self::Flatpak => [
                "It runs in Flatpak's sandbox, which hides Framelight's layer and its socket.",
                "Launch a build that is not a Flatpak, or run Framelight inside the sandbox (flatpak run --command=sh).",
            ],
            Self::Snap => [
                "It is a snap, whose confinement hides Framelight's layer and its socket.",
                "Launch a build that is not a snap, or the executable itself under /snap/NAME/current.",
            ],
            Self::SteamContainer => [
                "It goes through Steam, which hands a game to a client that is already running, or to a container \
                 that hides Framelight's socket.",
                "Launch the game's own executable from its folder, with SteamAppId set to its number.",
            ],
            Self::OtherSandbox => [
                "It is started through a container, a sandbox or as another user, which drops Framelight's \
                 variables or hides its files.",
                "Launch the program itself, or run Framelight inside too.",
            ],
            Self::Privileged => [
                "It is setuid or setgid or has file capabilities, so the Vulkan loader ignores the variables that \
                 load Framelight's layer.",
                "Launch a plain copy of the file.",
            ],
            Self::LayersDisabled => [
                "VK_LOADER_LAYERS_DISABLE keeps Framelight's layer out.",
                "Unset it, or set VK_LOADER_LAYERS_ENABLE=VK_LAYER_FRAMELIGHT_capture.",
            ],
            Self::Configurator => [
                "Vulkan Configurator's settings decide which layers load, and may leave Framelight's out.",
                "Close vkconfig, or have it leave the layers to the program.",
            ],
            Self::CacheNotExecutable => [
                "The layer cannot load from the cache or the temporary folder: each is mounted noexec, can be changed by \
                 other users, or has a path that the loaders cannot take.",
                "Set XDG_CACHE_HOME to a folder of your own with a plain path.",
            ],
            Self::InsideSandbox => [
                "Framelight itself runs in a sandbox, and reaches only the programs and drivers that are inside.",
                "To capture another program, run Framelight outside.",
            ],
        }
    }

    /// Those that hold for any program with these variables.
    pub fn of_environment(variables: Variables) -> Vec<Self> {
        let overrides = variables.layers().iter().any(|it| it.is_on && it.name == "VK_LAYER_LUNARG_override");
        let has_settings = variables.usual("loader_settings.d/vk_loader_settings.json").iter().any(|it| it.exists());
        let found = [
            (Self::LayersDisabled, variables.filters_out(framelight_link::LAYER_NAME, true)),
            (Self::Configurator, overrides || has_settings),
            (Self::CacheNotExecutable, !unpacked::can_be_loaded()),
            (Self::InsideSandbox, ["/.flatpak-info", "/run/pressure-vessel"].iter().any(|it| Path::new(it).exists())),
        ];
        found.into_iter().filter_map(|(obstacle, is_there)| is_there.then_some(obstacle)).collect()
    }

    /// Of a command, whose arguments `find` looks up: a wrapper such as `env` or `gamemoderun` names the real program.
    pub(crate) fn of_command(
        program: &Path,
        arguments: &[OsString],
        find: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Vec<Self> {
        const WRAPPERS: [&str; 12] = [
            "env",
            "nice",
            "taskset",
            "time",
            "timeout",
            "gdb",
            "strace",
            "gamemoderun",
            "mangohud",
            "prime-run",
            "switcherooctl",
            "xvfb-run",
        ];
        let mut found: Vec<_> = Self::of_file(program).into_iter().collect();
        if WRAPPERS.contains(&file_name(program)) {
            found.extend(
                arguments.iter().find_map(|argument| find(Path::new(argument))).and_then(|it| Self::of_file(&it)),
            );
        }
        found.extend(arguments.iter().find_map(|argument| Self::of_script(&argument.to_string_lossy())));
        found.dedup();
        found
    }

    fn of_file(path: &Path) -> Option<Self> {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let mut start = Vec::new();
        _ = path
            .is_file()
            .then(|| fs::File::open(path).and_then(|file| file.take(SCRIPT_BYTES).read_to_end(&mut start)));
        // A snap's command is a link to `snap` itself.
        [path, &real].into_iter().find_map(|path| Self::of_name(file_name(path))).or_else(|| match start.as_slice() {
            [0x7f, b'E', b'L', b'F', 1, ..] => Some(Self::Bits32),
            [b'#', b'!', ..] => Self::of_script(&String::from_utf8_lossy(&start)),
            _ => os::gains_privileges(path).then_some(Self::Privileged),
        })
    }

    fn of_name(name: &str) -> Option<Self> {
        match name {
            "flatpak" | "flatpak-spawn" => Some(Self::Flatpak),
            "snap" => Some(Self::Snap),
            "steam" | "umu-run" | "_v2-entry-point" | "pressure-vessel-wrap" => Some(Self::SteamContainer),
            "sudo" | "doas" | "pkexec" | "bwrap" | "firejail" | "docker" | "podman" => Some(Self::OtherSandbox),
            _ => None,
        }
    }

    fn of_script(text: &str) -> Option<Self> {
        let signs = [
            ("flatpak run ", Self::Flatpak),
            ("snap run ", Self::Snap),
            ("steam://", Self::SteamContainer),
            ("pressure-vessel/bin", Self::SteamContainer),
            ("_v2-entry-point", Self::SteamContainer),
        ];
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.find_map(|line| signs.iter().find(|(sign, _)| line.contains(sign)).map(|(_, obstacle)| *obstacle))
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.words().join(" "))
    }
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
