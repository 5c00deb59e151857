#!/bin/bash
# fuzz.sh [SECONDS [expression|space|records|ptx]...]: runs each fuzzer for that long, 600 if not given.
# It needs clang-22 and libclang-rt-22-dev. The corpus, and any finding, stay in build-fuzz/.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

seconds=${1:-600}
names=("${@:2}")
((${#names[@]} > 0)) || names=(expression space records ptx)
folder=$root/build-fuzz

command -v clang++-22 >/dev/null || fail "fuzzing needs the packages clang-22 and libclang-rt-22-dev"
[[ -e $folder/build.ninja ]] ||
  cmake -S "$root" -B "$folder" -G Ninja -DTILETUNE_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++-22 >&2
for name in "${names[@]}"; do
  cmake --build "$folder" --target "fuzz-$name" >&2
  mkdir -p "$folder/corpus/$name"
  "$folder/tests/fuzz/fuzz-$name" -max_total_time="$seconds" -max_len=2048 -timeout=60 \
    -print_final_stats=1 -artifact_prefix="$folder/$name-" \
    "$folder/corpus/$name" "$root/tests/fuzz/seeds/$name"
done
