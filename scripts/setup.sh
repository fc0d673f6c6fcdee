# shellcheck shell=bash
# shellcheck disable=SC2034  # the scripts that source this use its variables
# Shared by the scripts: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${TUTTI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tutti-tools}

build_packages=(gcc libc6-dev cmake ninja-build pkg-config libzstd-dev zlib1g-dev libsqlite3-dev
    libmicrohttpd-dev libdw-dev libiberty-dev libxcb1-dev opencl-c-headers libvulkan-dev python3)
opencl_packages=(ocl-icd-opencl-dev pocl-opencl-icd)
mpi_packages=(openmpi-bin libopenmpi-dev mpich libmpich-dev)
vulkan_packages=(mesa-vulkan-drivers vulkan-tools glslang-tools xvfb glmark2-x11 libgl1-mesa-dri)

say() { printf '%s\n' "$*" >&2; }

need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu; make sure that you have the likes of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || {
            say "Have these installed, then try again: ${missing[*]}"
            return 1
        }
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq || say "Not every package list could be updated; going on."
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
        --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME SPEC...: puts conda-forge packages into $tools/NAME. Fails without a conda client.
need_conda() {
    local prefix=$tools/$1 client
    shift
    [[ $(cat "$prefix/.installed" 2>/dev/null) == "$*" ]] && return
    client=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    say "Installing $* from conda-forge"
    rm -rf "$prefix"
    "$client" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null &&
        echo "$*" >"$prefix/.installed"
}

has_node() { command -v npm >/dev/null && node -e "process.exit(+(parseInt(process.versions.node) < $1))"; }

# need_node VERSION: puts a Node.js of at least that major version on the PATH.
need_node() {
    has_node "$1" && return
    if need_conda node nodejs=22; then
        PATH=$tools/node/bin:$PATH
    else
        need_packages nodejs npm
    fi
    has_node "$1" || {
        say "This needs Node.js $1 or later, with npm."
        return 1
    }
}

# need_node_packages build|all: what it takes to build the viewer, or also to test and lint it.
need_node_packages() {
    local stamp=$root/node_modules/.installed lock omitted=()
    if [[ $1 == all ]]; then need_node 20; else need_node 18 && omitted=(--omit=dev); fi
    lock=$(cksum <"$root/package-lock.json")
    case $(cat "$stamp" 2>/dev/null) in "$lock all" | "$lock $1") return ;; esac
    say "Installing the viewer's packages"
    (cd "$root" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error "${omitted[@]}" >&2)
    echo "$lock $1" >"$stamp"
}

need_browser() {
    command -v chromium >/dev/null || command -v chromium-browser >/dev/null ||
        command -v google-chrome >/dev/null || need_packages chromium fonts-dejavu-core
    need_node_packages all
}

# Unpacks Debian's kernel into $tools/kernel, for a guest. The machine's own stays as it is.
need_guest() {
    need_packages qemu-system-x86 busybox-static || return
    [[ -d $tools/kernel/boot ]] && return
    local package
    package=$(apt-cache depends linux-image-amd64 | awk '/Depends/ { print $2; exit }')
    mkdir -p "$tools/kernel"
    (cd "$tools/kernel" && apt-get download -qq "$package" &&
        dpkg-deb --fsys-tarfile ./*.deb | tar x ./boot && rm ./*.deb)
}

# Prints the folder of NVIDIA's NVTX headers, or nothing. Debian has them only within its toolkit.
find_nvtx_headers() {
    local folder
    for folder in "${NVTX_INCLUDE_DIR:-}" "${CUDA_HOME:-/usr/local/cuda}/include" /usr/include; do
        [[ -f $folder/nvtx3/nvToolsExt.h ]] && echo "$folder" && return
    done
    if need_conda nvtx cuda-nvtx-dev; then
        folder=$(find "$tools/nvtx" -path '*/nvtx3/nvToolsExt.h' | head -n 1)
        echo "${folder%/nvtx3/*}"
    fi
}

# Prints a folder with the headers of CUPTI 13 and of the CUDA that they include, or nothing.
find_cupti_headers() {
    local folder
    for folder in "${CUPTI_INCLUDE_DIR:-}" "${CUDA_HOME:-/usr/local/cuda}/include" /usr/include; do
        grep -qs 'define CUPTI_API_VERSION 13....' "$folder/cupti_version.h" &&
            echo "$folder" && return
    done
    if need_conda cupti cuda-cupti-dev=13.1 cuda-cudart-dev cuda-crt-dev_linux-64; then
        folder=$(find "$tools/cupti/targets" -name cupti.h | head -n 1)
        echo "${folder%/*}"
    fi
}

find_nvcc() {
    command -v nvcc || command -v /usr/local/cuda/bin/nvcc ||
        { need_conda nvcc cuda-nvcc=13.0 cuda-nvrtc-dev=13.0 && echo "$tools/nvcc/bin/nvcc"; }
}

# build FOLDER [CMAKE OPTION...]
build() {
    local folder=$root/$1
    shift
    need_node_packages build
    cmake -S "$root" -B "$folder" -G Ninja "$@" >/dev/null
    cmake --build "$folder" >&2
}
