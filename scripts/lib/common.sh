# shellcheck shell=bash
# Sourced by every script: strict mode, the checkout as the working directory, and the build step.
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/../.."

cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/artel
build_dir=build
cmake_options=()

# Debian's own Python is the one that sees Debian's pytest and mypy.
python() { /usr/bin/python3 "$@"; }

# Prefers an installed ruff to the one that `scripts/setup --lint` fetches.
find_ruff() { PATH=$PATH:$cache_dir/ruff/bin command -v ruff; }

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 2
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/${0##*/}"; }

# A folder that is already configured keeps its generator, and the options that `cmake_options` does not name.
# It is locked, since the linters configure it too, and may run beside a build.
configure() {
  local report
  mkdir -p "$build_dir"
  report=$(CMAKE_GENERATOR=Ninja flock "$build_dir" cmake -S . -B "$build_dir" "${cmake_options[@]}" 2>&1) || die "$report"
}

# build TARGET...
build() {
  configure
  say "Building $* in $build_dir/"
  flock "$build_dir" cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}
