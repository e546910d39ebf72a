# shellcheck shell=bash
# What the scripts in this folder share: packages, configuration and the build.
#
#   source "$(dirname "$(readlink -f "$0")")/setup.sh"
#   build tarry_cli
#
# CMAKE_ARGS holds extra arguments for CMake, and CMAKE_BUILD_PARALLEL_LEVEL overrides the number of
# jobs. Progress goes to standard error, which leaves standard output to the command itself.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build_dir=$root/build

build_packages=(
  g++ cmake ninja-build ccache pkg-config
  libopenblas-dev libhwy-dev libsleef-dev libspdlog-dev libfmt-dev libcli11-dev libxxhash-dev
  libdw-dev libgloo-dev libprotobuf-dev protobuf-compiler libgtest-dev libgmock-dev
  libzip-dev nlohmann-json3-dev libpcre2-dev
)

# With paths taken relative to the checkout, a clone in another folder hits the same cache entries.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

say() { printf '%s\n' "$*" >&2; }

# Ends the script because it was called wrongly.
refuse() {
  say "tools/${0##*/}: $*"
  exit 2
}

# Passes on Ninja's step counts: in place on a terminal, and otherwise once every tenth of the way.
show_progress() {
  local line tenth shown=0
  while IFS= read -r line; do
    [[ $line =~ ^\[([0-9]+)/([0-9]+)\]\ (Building|Linking) ]] || continue
    tenth=$((10 * BASH_REMATCH[1] / BASH_REMATCH[2]))
    if [[ -t 2 ]]; then
      printf '  step %d of %d\033[K\r' "${BASH_REMATCH[@]:1:2}" >&2
    elif ((tenth > shown)); then
      say "  step ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]}"
      shown=$tenth
    fi
  done
  if [[ -t 2 ]]; then printf '\033[K' >&2; fi
}

# quietly COMMAND... shows the command's output only if it fails, and then ends the script.
quietly() {
  local log
  if ! log=$({ "$@" 2>&1 | tee /dev/fd/3 | show_progress; } 3>&1); then
    say "$log"
    say "This command failed, with the output above: $*"
    exit 1
  fi
}

# install_packages PACKAGE... installs those of these Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    say "This system has no apt, so nothing is installed for you."
    say "If the next step fails, install its equivalents of these Debian packages: $*"
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo)
  fi
  say "Installing missing packages${as_root:+ with sudo}: ${missing[*]}"
  # One unreachable source fails the update, though the others may well have every package.
  "${as_root[@]}" apt-get update -qq >&2 || say "Carrying on with the package lists as they are."
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# configure gets from a fresh machine to a build/ that is ready to build.
configure() {
  install_packages "${build_packages[@]}"

  local options
  read -ra options <<<"${CMAKE_ARGS:-}"
  if [[ ! -f $build_dir/build.ninja ]] || ((${#options[@]} > 0)); then
    # Unlike -G, the variable yields to the generator of a folder that is already configured.
    quietly env CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build_dir" "${options[@]}"
  fi
}

# build TARGET... gets from a fresh machine to these targets in build/.
build() {
  configure
  say "Building $* in $build_dir"
  quietly env NINJA_STATUS='[%f/%t] ' cmake --build "$build_dir" --target "$@" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(cores)}"
}

# nproc would report OpenMP's thread count instead, which people who train models often set to 1.
cores() { env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc; }
