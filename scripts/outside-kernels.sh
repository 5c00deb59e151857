#!/bin/bash
# outside-kernels.sh: compiles Triton's and CUTLASS's kernels, which test the emulator, and prints the
# folder of the cases. It needs no GPU. The first time it fetches 1.5 GB and takes some minutes.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

prefix=$cache/outside
wheels=(triton==3.9.0 numpy ml_dtypes setuptools 'cuda-toolkit[cccl,cudart,nvcc]==13.0.*')
mkdir -p "$prefix"
exec 9>"$prefix/lock"
flock 9
if [[ $(cat "$prefix/.complete" 2>/dev/null) != "${wheels[*]}" ]]; then
  say "installing Triton, CUTLASS and nvcc into $prefix"
  python3 -m venv --clear "$prefix/tools" >&2
  "$prefix/tools/bin/pip" install --quiet "${wheels[@]}" >&2
  "$prefix/tools/bin/pip" install --quiet --no-deps nvidia-cutlass==4.2.0.0 >&2
  echo "${wheels[*]}" >"$prefix/.complete"
fi

cases=$prefix/cases-$(cat "$prefix/.complete" "$root"/tests/outside/*.{py,cu} | sha256sum | cut -c1-12)
if [[ ! -d $cases ]]; then
  say "compiling Triton's and CUTLASS's kernels"
  rm -rf "$prefix"/cases-*
  TRITON_DEFAULT_FP_FUSION=1 TRITON_CACHE_DIR=$prefix/triton "$prefix/tools/bin/python" -B "$root/tests/outside/build.py" \
    "$cases.partial" "$prefix/cutlass" >&2
  mv "$cases.partial" "$cases"
fi
# The GPU check and the bundle find them there.
mkdir -p "$build/share/tiletune"
ln -sfn "$cases" "$build/share/tiletune/outside-kernels"
echo "$cases"
