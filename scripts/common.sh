# shellcheck shell=bash
# What the scripts share. It is sourced, and leaves the working folder alone.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
shared=$(dirname "$root")/shared

# What the window library loads at run time.
window_packages=(libx11-xcb1 libxcb1 libxcursor1 libxi6 libxkbcommon0 libxkbcommon-x11-0 libwayland-client0)
# A C and C++ compiler for BLAKE3 and SPIRV-Cross; and the loader and Mesa's drivers, lavapipe among them.
app_packages=(build-essential libvulkan1 mesa-vulkan-drivers "${window_packages[@]}")

# shellcheck disable=SC2034 # The scripts that source this use it.
test_packages=(vulkan-tools vulkan-validationlayers glslang-tools spirv-tools xvfb xauth xdotool weston
    libgl-dev libegl-dev libx11-dev libgl1-mesa-dri libglx-mesa0 libegl-mesa0 libgles2
    libvulkan-dev openssh-client openssh-server desktop-file-utils shared-mime-info groff-base)

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 1; }

# need_packages PACKAGE...: installs the application's Debian packages and these, where they are missing.
need_packages() {
    local no_sshd=/etc/ssh/sshd_not_to_be_run as_root=()
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    # rustup puts cargo in PATH only for later shells.
    command -v cargo >/dev/null || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    command -v cargo >/dev/null || die "cargo is not in PATH; install Rust with rustup"
    if ! command -v apt-get >/dev/null; then
        say "there is no apt-get here, so install the equivalents of these yourself: ${app_packages[*]} $*"
        return
    fi
    for package in "${app_packages[@]}" "$@"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing with apt-get: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "that needs root, and there is no sudo; install them as root and run this again"
        as_root=(sudo)
        apt=(sudo "${apt[@]}")
    fi
    if [[ " ${missing[*]} " == *" openssh-server "* ]]; then
        say "the tests start their own sshd; $no_sshd keeps the system's from starting, until you remove it"
        "${as_root[@]}" install -D -m 644 /dev/null "$no_sshd"
    fi
    "${apt[@]}" update || say "some package lists could not be updated; trying with those that are here"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Chooses lavapipe, unless the environment names a driver.
use_lavapipe() {
    local manifest
    [[ -z ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-} ]] || return 0
    for manifest in /usr/share/vulkan/icd.d/lvp_icd{".$(uname -m)",}.json; do
        if [[ -f $manifest ]]; then
            export VK_DRIVER_FILES=$manifest VK_ICD_FILENAMES=$manifest
            return
        fi
    done
    die "there is no lavapipe; install mesa-vulkan-drivers, or name a driver in VK_DRIVER_FILES"
}

# on_xvfb COMMAND...: runs a command on a display of its own.
on_xvfb() { env -u WAYLAND_DISPLAY xvfb-run -a -s '-screen 0 1920x1080x24 -noreset' "$@"; }

# Prints the path of the binary: $FRAMELIGHT, or else a release build, made now.
framelight_binary() {
    if [[ ${FRAMELIGHT:-} ]]; then
        realpath -e "$FRAMELIGHT"
    else
        cargo build --manifest-path "$root/Cargo.toml" --release --locked --message-format=json-render-diagnostics |
            jq -ers 'map(.executable // empty) | last'
    fi
}

# Prints the path of the benchmark workload, built if need be.
city_binary() {
    local folder=${FRAMELIGHT_BENCH:-$HOME/.cache/framelight-bench}
    [[ -d $shared/workloads ]] || die "this needs the benchmark workload in $shared/workloads"
    need_packages libvulkan-dev libxcb1-dev glslang-tools
    make --silent -C "$shared/workloads" OUT="$folder" >&2 && echo "$folder/city"
}
