#!/bin/bash
# gpu-check.sh [OPTION...] [FOLDER]: checks tiletune on a real GPU, in under nine minutes, and leaves
# summary.txt and results.tar.gz in FOLDER. It runs offline from an unpacked bundle, or from a
# checkout after test.sh. $GPU_CHECK_OPTIONS go to `tune`. $GPU_CHECK_RUNS says what to tune: on
# each line a space, the seconds for each of its problems, and options. See --help and docs/cuda.md.
set -euo pipefail
top=$(dirname "$(readlink -f "$0")")/..
bin=$top/bin
[[ -x $bin/tune ]] || bin=${TILETUNE_BUILD:-$top/build}/bin
if [[ ! -x $bin/gpu-check ]]; then
  echo "gpu-check: $bin/gpu-check is missing; scripts/test.sh builds it where cuda.h is found" >&2
  exit 3
fi
exec "$bin/gpu-check" "$@"
