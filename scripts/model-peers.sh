#!/bin/bash
# model-peers.sh [OPTION...] [MODEL...]: tunes whole models for the CPU, and times them beside eager
# PyTorch, inductor and ONNX Runtime. See --help and docs/benchmarks.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

"$root/scripts/setup.sh" frameworks
[[ -d $build/python/tiletune ]] || "$root/scripts/build.sh"
# Results then cost no page faults.
export MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000
# conda-forge's PyTorch leaves SLEEF out of inductor's code, which then stays scalar. It also needs a
# newer C++ library than the system's, which ONNX Runtime would load first.
export LD_PRELOAD=$cache/frameworks/lib/libsleef.so:$cache/frameworks/lib/libstdc++.so.6
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$build/python TORCHINDUCTOR_FREEZING=1
exec "$cache/frameworks/bin/python" "$root/benchmarks/models/models.py" --output "$build/models" "$@"
