#!/bin/bash
# bundle.sh [--without-nvidia] [OUTPUT]: makes a relocatable archive that needs no LLVM, and no CUDA
# Toolkit unless NVIDIA's files are left out. It builds with conda-forge's toolchain, for old
# systems; with TILETUNE_TOOLCHAIN=system, for those as new as Debian 12.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

nvidia=true
[[ ${1:-} != --without-nvidia ]] || { nvidia=false && shift; }
if (($# > 1)) || [[ ${1:-} == -* ]]; then
  say "usage: bundle.sh [--without-nvidia] [OUTPUT]" && exit 2
fi
output=${1:-$build/tiletune.tar.xz}
limit=$((56 << 20))
export TILETUNE_TOOLCHAIN=${TILETUNE_TOOLCHAIN:-conda}
[[ $TILETUNE_TOOLCHAIN == conda ]] && floor=2.28 || floor=2.36
mkdir -p "$(dirname "$output")"
[[ $(chosen_toolchain) == "$TILETUNE_TOOLCHAIN" ]] || build+=-$TILETUNE_TOOLCHAIN
export TILETUNE_BUILD=$build

"$root/scripts/setup.sh" test
"$root/scripts/build.sh" bundle-programs
# Only a build that found cuda.h has the CUDA runner, and with it the GPU check.
cuda=false
if grep -qx 'TILETUNE_CUDA:BOOL=ON' "$build/CMakeCache.txt" &&
  grep -q '^TILETUNE_CUDA_INCLUDE:PATH=/' "$build/CMakeCache.txt"; then cuda=true; fi
use_toolchain

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
bundle=$stage/tiletune
# Each file of others that goes in, for its licence.
third_party=$stage/third-party.txt
cp "$build/packaging/third-party.txt" "$third_party"

add_programs() {
  local program programs=(tune tune-compile tune-run)
  if $cuda; then
    programs+=(gpu-check gpu-peers gpu-tests run-ptx)
    cp -RL "$("$root/scripts/outside-kernels.sh")" "$bundle/share/tiletune/outside-kernels"
    install -D "$root/scripts/gpu-check.sh" "$bundle/scripts/gpu-check.sh"
    cp -RL "$root/tests/gpu/files" "$bundle/share/tiletune/gpu-check"
  else
    say "this build has no CUDA runner, so the bundle has no GPU check and cannot use a GPU"
  fi
  for program in "${programs[@]}"; do
    [[ -e $build/bundle-bin/$program ]] ||
      fail "$program was not built; it needs cuda.h of CUDA 12 or later, and the tests' libraries"
    install -D "$build/bundle-bin/$program" "$bundle/bin/$program"
  done
  # What they hold beyond the installed programs.
  sed -n 's|^GTest_DIR:PATH=\(/.*\)|\1/GTestConfig.cmake|p' "$build/CMakeCache.txt" >>"$third_party"
  g++ -print-file-name=libzstd.a >>"$third_party"
}

# Those that the programs load, but for the C library's.
loaded_libraries() {
  env -u LD_LIBRARY_PATH ldd "$bundle"/bin/* >"$stage/needed"
  ! grep -E 'not found|libcuda\.' "$stage/needed" >&2 || fail "the bundle cannot hold that library"
  sed -En 's|^\t([^/]* => )?(/.*) \(0x.*|\2|p' "$stage/needed" |
    grep -Ev '/(ld-linux[^/]*|lib(c|m|dl|rt|pthread))\.so[.0-9]*$' | sort -u
}

soname() { readelf --dynamic "$1" | sed -n 's/.*(SONAME).*\[\(.*\)\]/\1/p'; }

add_libraries() {
  local library file needed
  mkdir "$bundle/lib"
  loaded_libraries >"$stage/libraries"
  while IFS= read -r library; do
    strip --strip-unneeded -o "$bundle/lib/$(soname "$library")" "$library"
  done <"$stage/libraries"
  cat "$stage/libraries" >>"$third_party"
  [[ $TILETUNE_TOOLCHAIN == conda ]] || return 0
  # Conda's files name their prefix.
  for file in "$bundle"/{bin,lib}/*; do
    patchelf --print-needed "$file" | while IFS= read -r needed; do
      [[ $needed != /* ]] || patchelf --replace-needed "$needed" "$(soname "$needed")" "$file"
    done
    # shellcheck disable=SC2016  # The loader expands it.
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$file"
  done
}

add_nvidias_files() {
  if [[ ! -e $build/libexec/tiletune/ptxas ]]; then
    say "no ptxas was found, so this bundle is for the CPU only"
    return
  fi
  mkdir -p "$bundle/libexec/tiletune"
  cp -L "$build"/libexec/tiletune/* "$bundle/libexec/tiletune"
  readlink -f "$build"/libexec/tiletune/* >>"$third_party"
  say "NVIDIA's licence keeps a bundle with ptxas for internal use: see NOTICE"
}

check_libraries() {
  loaded_libraries >"$stage/libraries"
  ! grep -vF "$(readlink -f "$bundle")/" "$stage/libraries" >&2 ||
    fail "the bundle loads those from outside itself"
}

check_floor() {
  local needed
  needed=$({ find "$bundle" -type f -exec readelf --version-info {} + 2>/dev/null || true; } |
    sed -n 's/.*Name: GLIBC_\([0-9.]*\) .*/\1/p' | sort -V | tail -1)
  [[ -n $needed ]] || fail "readelf does not tell which glibc the bundle needs"
  printf '%s\n' "$needed" "$floor" | sort -VC ||
    fail "the bundle needs glibc $needed, which is newer than the $floor that it is meant for"
  say "it needs glibc $needed or later"
}

# try COMMAND...: runs it in an empty folder, with nothing of this machine's environment.
try() {
  local status=0
  mkdir -p "$stage/trial"
  env -C "$stage/trial" -i PATH=/usr/bin:/bin HOME="$stage/trial" TUNE_LOCK_DIR="$stage/trial" "$@" \
    >"$stage/log" 2>&1 || status=$?
  # The GPU check's status 4 is a missed target, and the stand-in driver's times are made up.
  ((status == 0 || status == 4)) || { tail -20 "$stage/log" >&2 && fail "the bundle does not work: $*"; }
}

check_programs() {
  say "running the bundle's programs"
  try "$bundle/bin/tune" --space copy3d.json --target cpu --budget 2 --set D0=8 --set D1=16
  $cuda && [[ -e $build/libexec/tiletune/ptxas ]] || return 0
  "$root/scripts/build.sh" stand-in-driver
  local ptxas=()
  $nvidia || ptxas=("TUNE_PTXAS=$build/libexec/tiletune/ptxas")
  try LD_LIBRARY_PATH="$build/tests/stand-in" TUNE_HOST_BUILDS="$stage/trial" "${ptxas[@]}" \
    "$bundle/scripts/gpu-check.sh" --plan small --parts basics,speed,kernels,emulator,export,faults
}

cmake --install "$build" --component data --prefix "$bundle" >/dev/null
add_programs
add_libraries
if $nvidia; then add_nvidias_files; fi
"$root/packaging/licences.sh" "$bundle/share/doc/tiletune/third-party" <"$third_party" ||
  fail "the bundle needs them all; after \`conda clean\`, remove $cache/toolchain to fetch them again"
ln -s share/doc/tiletune/{README.md,docs,LICENSE,NOTICE} "$bundle"
check_libraries
check_floor
check_programs

say "compressing"
tar -C "$stage" --owner=0 --group=0 --sort=name -cf - tiletune |
  xz --x86 --lzma2=preset=9,dict=192MiB >"$stage/archive"
size=$(stat -c %s "$stage/archive")
((size <= limit)) || fail "the bundle has $((size >> 20)) MiB, over its limit of $((limit >> 20))"
mv "$stage/archive" "$output"
say "$output: $(numfmt --to=iec-i --format=%.1f "$size")B"
