#!/bin/bash
# cpu-peers.sh [FOLDER]: tunes the shipped spaces for the CPU, at 1 thread and at 2, and times each
# winner beside OpenBLAS, oneDNN or memcpy. It leaves the database and the tables in FOLDER, and a
# rerun continues. $TRIALS is the budget of each problem, and $THREADS lists the thread counts.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
folder=${1:-cpu-peers}
read -ra thread_counts <<<"${THREADS:-1 2}"

"$root/scripts/setup.sh" test peers
"$root/scripts/build.sh"
[[ -x $build/bin/cpu-peers ]] || fail "OpenBLAS and oneDNN are missing; install micromamba, and rerun"
mkdir -p "$folder"
export TUNE_DB=$folder/tune.db

tune() {
  say "tuning $* at $threads threads"
  "$build/bin/tune" --target cpu --threads "$threads" --budget "${TRIALS:-200}" --space "$@" \
    >>"$folder/summaries.txt" 2>>"$folder/log.txt" || fail "that failed; see $folder/log.txt"
}

status=0
for threads in "${thread_counts[@]}"; do
  for sizes in 512x512x512 1024x1024x1024 2048x2048x2048 1000x1000x1000 383x769x513 64x4096x1024 \
    4096x64x1024 96x96x96; do
    IFS=x read -r m n k <<<"$sizes"
    tune matmul.json --set "M=$m" --set "N=$n" --set "K=$k"
  done
  for space in conv2d copy3d pad pack reduce transpose; do
    tune "$space.json"
  done
  "$build/bin/cpu-peers" "$threads" >"$folder/threads-$threads.txt" || status=$?
  sed -n "/^Ratios/,\${s/^Ratios/& at $threads threads/;p}" "$folder/threads-$threads.txt"
done
exit $status
