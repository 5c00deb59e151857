#!/bin/bash
# framework-peers.sh [OPTION...] [FUNCTION...]: tunes PyTorch functions for the CPU, and times the
# winners beside eager PyTorch, torch.compile, IREE and XLA. See --help and docs/benchmarks.md.
# With `repeat` as its first word, it compares the winners of equal runs.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

"$root/scripts/setup.sh" frameworks
# The peers' results then cost no page faults.
export MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000
# OpenMP's idle threads would otherwise spin for 200 ms, on a core that the next contender needs.
export KMP_BLOCKTIME=2 GOMP_SPINCOUNT=100000
export PYTHONDONTWRITEBYTECODE=1
program=compare
if [[ ${1:-} == repeat ]]; then program=$1 && shift; fi
exec "$cache/frameworks/bin/python" "$root/benchmarks/framework/$program.py" \
  --tune "$build/bin/tune" --output "$build/framework" "$@"
