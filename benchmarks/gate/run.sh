#!/bin/bash
# run.sh [RUNS] [THREADS]: how often `tune regress` is right while other programs keep every core
# busy. It exits with status 1 if a target is missed.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
tune=$here/../../build/bin/tune
runs=${1:-100}
folder=$(mktemp -d)
loads=()
trap 'kill "${loads[@]}" 2>/dev/null; rm -rf "$folder"' EXIT
cd "$folder"
export TUNE_DB=tune.db

write() { sed "s/constant FIRST/constant $1/; s/constant SECOND/constant $2/" "$here/work.mlir" >work.mlir; }

echo '{"payload": "work.mlir"}' >work.json
write 20 0
"$tune" --space work.json --target cpu --threads "${2:-1}" >/dev/null 2>&1

# For each core a program that is always ready, alternately computing and sweeping the caches.
for ((core = 0; core < $(nproc); ++core)); do
  if ((core % 2 == 0)); then exec sha256sum /dev/zero; else exec dd if=/dev/zero of=/dev/null bs=64M; fi &
  loads+=($!)
done

# count FIRST SECOND: counts[STATUS] becomes the number of runs that ended so.
count() {
  write "$1" "$2"
  counts=(0 0 0 0 0)
  local run status start=$SECONDS
  for ((run = 0; run < runs; ++run)); do
    status=0
    "$tune" regress --space work.json --seed "$run" >output 2>&1 || status=$?
    if ((status == 2 || status == 3)) || grep -q "broken\|unchanged" output; then
      cat output >&2
      exit 3
    fi
    ((++counts[status]))
  done
  echo "$3: ${counts[0]} passed, ${counts[1]} slower, ${counts[4]} too noisy, in $((SECONDS - start)) s"
}

count 10 10 "other code, the same work"
met=$((100 * counts[1] <= runs && 100 * (counts[0] + counts[1]) >= 90 * runs))
count 22 0 "10% more work"
((met && 100 * counts[1] >= 95 * runs))
