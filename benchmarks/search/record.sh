#!/bin/bash
# record.sh FOLDER FUNCTION...: times every configuration of these functions' derived spaces on one
# CPU thread, and writes the recordings that search-quality reads. FOLDER has their payloads, as
# scripts/framework-peers.sh leaves them in build/framework.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
(($# > 1)) || { say "usage: record.sh FOLDER FUNCTION..." && exit 2; }

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
mkdir -p "$root/benchmarks/search/spaces"
for name in "${@:2}"; do
  export TUNE_DB=$scratch/$name.db
  "$build/bin/tune" --space "$1/$name.mlir" --target cpu --threads 1 --cache warm \
    --strategy random --budget 100000
  "$build/bin/tune" export "$name" --format t4 | gzip -9n >"$root/benchmarks/search/spaces/$name.json.gz"
done
