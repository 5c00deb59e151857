#!/bin/bash
# test.sh [CTEST OPTIONS]: installs what is missing, builds, and runs the tests.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

"$root/scripts/setup.sh" test
"$root/scripts/build.sh"
use_toolchain
exec ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
