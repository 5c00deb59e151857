# shellcheck shell=bash
# Places and helpers for the other scripts. They talk on stderr, which leaves stdout to `tune`.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=${TILETUNE_BUILD:-$root/build} cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tiletune

say() { echo "tiletune: $*" >&2; }

fail() {
  say "$*"
  exit 3
}

# "system" or "conda": where the compilers and libraries come from, as setup.sh last chose.
chosen_toolchain() { cat "$build/.toolchain" 2>/dev/null || echo system; }

# Puts the chosen toolchain's programs on the PATH.
use_toolchain() {
  [[ $(chosen_toolchain) == system ]] || PATH=$cache/toolchain/bin:$cache/toolchain/libexec/llvm:$PATH
}
