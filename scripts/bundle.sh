#!/bin/bash
# bundle.sh [OUTPUT]: makes a relocatable archive that needs no LLVM and no CUDA Toolkit.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
output=${1:-$build/tiletune.tar.xz}
limit=$((45 << 20))

"$root/scripts/setup.sh" test
"$root/scripts/build.sh" bundle-programs

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
bundle=$stage/tiletune
mkdir -p "$bundle"/{bin,lib,libexec/tiletune,scripts,share/tiletune}
cp "$build"/bundle-bin/* "$bundle/bin"
cp -r "$root/search-spaces" "$bundle/share/tiletune"
cp -r "$root/README.md" "$root/docs" "$bundle"
cp "$root/scripts/gpu-check.sh" "$bundle/scripts"
if [[ -e $build/libexec/tiletune/ptxas ]]; then
  cp -L "$build"/libexec/tiletune/* "$bundle/libexec/tiletune"
else
  say "no ptxas was found, so this bundle is for the CPU only"
fi
# Everything but the C library travels along.
ldd "$bundle"/bin/* | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ {print $3}' | sort -u |
  xargs -r cp -L -t "$bundle/lib"

say "compressing"
tar -C "$stage" --owner=0 --group=0 --sort=name -cf - tiletune |
  xz --x86 --lzma2=preset=9,dict=192MiB >"$stage/archive"
size=$(stat -c %s "$stage/archive")
((size <= limit)) || fail "the bundle has $((size >> 20)) MiB, over its limit of $((limit >> 20))"
mv "$stage/archive" "$output"
say "$output: $(numfmt --to=iec-i --format=%.1f "$size")B"
