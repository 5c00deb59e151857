#!/bin/bash
# live.sh SPACE [OPTIONS OF TUNE]: tunes one problem with auto and with random, for 50 trials and on
# a new database each time. Exits with status 1 unless auto's winners are faster on the whole.
# SEEDS lists the seeds, and BUDGET changes the trials. For example:
#   benchmarks/search/live.sh matmul.json --target cpu --set M=256 --set N=256 --set K=256 --set T=f32
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
(($# > 0)) || { say "usage: live.sh SPACE [OPTIONS OF TUNE]" && exit 2; }

export LC_ALL=C
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# best_time STRATEGY SEED SPACE [OPTIONS]: the winner's time in the finals, in microseconds.
best_time() {
  local database=$scratch/$1-$2.db times
  "$build/bin/tune" --space "${@:3}" --strategy "$1" --seed "$2" --budget "${BUDGET:-50}" \
    --db "$database" >"$scratch/log" 2>&1 || fail "tune failed: $(tail -5 "$scratch/log")"
  times=$("$build/bin/tune" best --db "$database" --json | sed -n 's/.*"time_us":\([^,]*\),.*/\1/p')
  [[ $times != *$'\n'* ]] || fail "the space has several problems; choose one with --set"
  echo "$times"
}

declare -A time
order=(auto random)
for seed in ${SEEDS:-0 1 2 3 4}; do
  for strategy in "${order[@]}"; do
    time[$strategy]=$(best_time "$strategy" "$seed" "$@")
  done
  # They take turns at going first, in case the machine drifts.
  order=("${order[1]}" "${order[0]}")
  printf 'seed %s: auto %.2f us, random %.2f us\n' "$seed" "${time[auto]}" "${time[random]}" |
    tee -a "$scratch/times"
done
awk '{ logs += log($7 / $4); wins += $4 < $7 }
     END { printf "random over auto, geometric mean: %.3f; auto is ahead for %d of %d seeds: %s\n",
                  exp(logs / NR), wins, NR, (logs > 0 ? "met" : "MISSED"); exit (logs <= 0) }' "$scratch/times"
