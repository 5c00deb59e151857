#!/bin/bash
# sanitize.sh [CTEST OPTIONS]: runs the unit tests and the main command-line tests in an unoptimized
# build with the address and undefined-behaviour sanitizers, in build-sanitize-quick/. tune-compile
# takes longest to build, so it comes from the normal build.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

preset=sanitize-quick
sanitized=$root/build-$preset

scripts/setup.sh test
scripts/build.sh tune-compile
mkdir -p "$sanitized/bin"
ln -sfn "$(realpath "$build/bin/tune-compile")" "$sanitized/bin/tune-compile"

# CMake keeps the compiler that it first found, so another toolchain needs a new configuration.
cmp -s "$build/.toolchain" "$sanitized/.toolchain" || rm -rf "$sanitized"/{CMakeCache.txt,CMakeFiles}
chosen_toolchain >"$sanitized/.toolchain"
TILETUNE_BUILD=$sanitized CMAKE_OPTIONS="--preset $preset" scripts/build.sh sanitized-programs

use_toolchain
exec ctest --preset "$preset" --parallel "$(nproc)" "$@"
