#!/bin/bash
# build.sh [TARGET...]: configures if that is due, and builds. $CMAKE_OPTIONS go to cmake.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

mkdir -p "$build"
exec 9>"$build/.lock"
flock 9
use_toolchain

read -ra options <<<"${CMAKE_OPTIONS:-}"
[[ -f $build/CMakeCache.txt ]] || options+=(-G Ninja)
if [[ $(chosen_toolchain) == conda ]]; then
  options+=("-DCMAKE_PREFIX_PATH=$cache/toolchain")
  # GCC 14 gives these warnings for correct code in the headers of fmt and LLVM.
  export CC=gcc CXX=g++ CXXFLAGS="-Wno-array-bounds -Wno-maybe-uninitialized -Wno-stringop-overflow"
  # Those of the system, or of an active conda environment, would bring in other libraries.
  unset CFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH
fi
[[ ! -x $cache/cuda/bin/ptxas ]] || options+=("-DCUDAToolkit_ROOT=$cache/cuda")
[[ ! -d $cache/peers/lib ]] || options+=("-DTILETUNE_PEERS=$cache/peers")
[[ ! -e $cache/frameworks/.complete ]] || options+=("-DTILETUNE_PYTHON=$cache/frameworks/bin/python")
# Newly installed packages may bring the tests, the benchmarks or CUDA within reach.
stamp=$build/.configured
if [[ ! -f $stamp || -n ${CMAKE_OPTIONS:-} || /var/lib/dpkg/status -nt $stamp || $cache/cuda -nt $stamp ||
  $cache/peers -nt $stamp || $cache/frameworks/.complete -nt $stamp || $cache/toolchain -nt $stamp ]]; then
  cmake -S "$root" -B "$build" --log-level=WARNING -Wno-dev "${options[@]}" >&2 || fail "configuring failed"
  touch "$stamp"
fi

# A file that includes MLIR takes the compiler about 1.5 GiB.
jobs=$(awk -v cpus="$(nproc)" '/^MemAvailable/ {n = int($2 / 1600000)}
  END {print (n < 1 ? 1 : n < cpus ? n : cpus)}' /proc/meminfo)
cmake --build "$build" --parallel "$jobs" --target "${@:-all}" >&2 9>&- || fail "building failed"
