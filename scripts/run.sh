#!/bin/bash
# run.sh ARGUMENTS: installs what is missing, builds, and runs `tune ARGUMENTS`.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

"$root/scripts/setup.sh"
# With the library, `cmake --install` has all that it needs.
"$root/scripts/build.sh" tune tune-compile tune-run tiletune-lookup
exec "$build/bin/tune" "$@"
