#!/bin/bash
# gpu-check.sh [FOLDER]: runs the GPU tests, then tunes the shipped kernels and times each winner
# beside its peer. It runs offline from an unpacked bundle, or from a checkout after test.sh, and
# leaves the database, JSON and logs in FOLDER. $GPU_CHECK_OPTIONS go to `tune`.
set -euo pipefail
top=$(dirname "$(readlink -f "$0")")/..
bin=$top/bin
[[ -x $bin/tune ]] || bin=$top/build/bin
folder=${1:-gpu-check-$(date +%Y%m%d-%H%M%S)}
read -ra options <<<"${GPU_CHECK_OPTIONS:-}"
mkdir -p "$folder"
export TUNE_DB=$folder/tune.db

"$bin/tune" doctor --target cuda | tee "$folder/doctor.txt"

status=0
table=$(mktemp)
trap 'rm -f "$table"' EXIT

# step NAME SECONDS OUTPUT COMMAND...: a failure goes into the table, and the next step still runs.
step() {
  local name=$1 seconds=$2 output=$3 verdict=passed
  shift 3
  echo "gpu-check: $name" >&2
  timeout --kill-after=5 "$seconds" "$@" >"$folder/$output" 2>>"$folder/log.txt" ||
    verdict="FAILED with status $?; see $folder/$output and log.txt" status=1
  printf '%-22s %s\n' "$name" "$verdict" >>"$table"
}

TILETUNE_REQUIRE_GPU=1 step "GPU tests" 180 tests.txt "$bin/gpu-tests"
step "tuning copy3d" 170 copy3d.json \
  "$bin/tune" --space copy3d.json --target cuda --budget 120s --json "${options[@]}"
step "timing beside peers" 60 peers.txt "$bin/gpu-peers" --benchmark_out="$folder/peers.json"

echo
{ cat "$table" && sed -n '/^Ratios/,$p' "$folder/peers.txt"; } | tee "$folder/summary.txt"
exit $status
