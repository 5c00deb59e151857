# shellcheck shell=bash
# Places and helpers for the other scripts. They talk on stderr, which leaves stdout to `tune`.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
# shellcheck disable=SC2034  # The scripts that source this file use them.
build=$root/build cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tiletune

say() { echo "tiletune: $*" >&2; }

fail() {
  say "$*"
  exit 3
}
