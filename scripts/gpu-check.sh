#!/bin/bash
# gpu-check.sh [FOLDER]: runs the GPU tests, then tunes the shipped kernels and times each winner
# beside its peer. It runs offline from an unpacked bundle, or from a checkout after test.sh, and
# leaves the database, JSON and logs in FOLDER. $GPU_CHECK_OPTIONS go to `tune`. $GPU_CHECK_RUNS
# says what to tune: on each line a space, the seconds for each of its problems, and options.
set -euo pipefail
top=$(dirname "$(readlink -f "$0")")/..
bin=$top/bin
[[ -x $bin/tune ]] || bin=${TILETUNE_BUILD:-$top/build}/bin
folder=${1:-gpu-check-$(date +%Y%m%d-%H%M%S)}
read -ra options <<<"${GPU_CHECK_OPTIONS:-}"
runs=${GPU_CHECK_RUNS:-copy3d 45
pad 25
transpose 25
pack 25
reduce 12
matmul 90 --set M=4096 --set N=4096 --set K=4096 --set T=f16}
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
while read -ra run; do
  budget=(--budget "${run[1]}s")
  [[ ${options[*]} != *--budget* ]] || budget=()
  # The deadline allows for four problems and their references.
  step "tuning ${run[0]}" $((4 * run[1] + 120)) "${run[0]}.json" "$bin/tune" --space "${run[0]}.json" \
    --target cuda --json "${run[@]:2}" "${budget[@]}" "${options[@]}" </dev/null
done <<<"$runs"
step "timing beside peers" 120 peers.txt "$bin/gpu-peers" --benchmark_out="$folder/peers.json"

echo
{ cat "$table" && sed -n '/^Ratios/,$p' "$folder/peers.txt"; } | tee "$folder/summary.txt"
exit $status
