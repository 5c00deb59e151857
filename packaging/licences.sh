#!/bin/bash
# licences.sh FOLDER: reads a file's path from each line of stdin, and writes the licence of the
# package that the file belongs to into FOLDER. It exits with status 1 if one is not found.
set -euo pipefail
shopt -s nullglob
folder=$1

field() { sed -n "s/^ *\"$1\": \"\(.*\)\",\?\$/\1/p" "$2" | head -1; }

# Each of these sets $name and $heading, and lists the licence's files in $texts.

from_conda() {
  local prefix=$1 record unpacked licence
  until [[ -d $prefix/conda-meta ]]; do
    [[ -n $prefix ]] || return 1
    prefix=${prefix%/*}
  done
  record=$(grep -lF "\"${1#"$prefix"/}\"" "$prefix"/conda-meta/*.json /dev/null | head -1)
  [[ -n $record ]] || return 1
  name=$(field name "$record") licence=$(field license "$record")
  heading="$name $(field version "$record"), from conda-forge: $licence"
  unpacked=$(field extracted_package_dir "$record")
  mapfile -t texts < <(find "$unpacked"/{info,share}/licenses -type f 2>/dev/null | sort)
  # These packages leave the text out.
  case $licence in
    blessing) preface=$(sed '/^\*\*\*\*/q' "$prefix/include/sqlite3.h") ;;
    GPL-3*) texts+=("$(field extracted_package_dir "$prefix"/conda-meta/ld_impl*.json)/info/licenses/COPYING3") ;;
  esac
}

from_dpkg() {
  name=$(dpkg-query --search "$1" "${1#/usr}" 2>/dev/null | head -1 | cut -d: -f1 | cut -d, -f1)
  [[ -n $name && -f /usr/share/doc/$name/copyright ]] || return 1
  heading="$name $(dpkg-query -W -f '${Version}\n' "$name" | head -1), from the system's packages"
  mapfile -t texts < <(grep -o '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' \
    "/usr/share/doc/$name/copyright" | sort -u | xargs -r ls 2>/dev/null)
  texts=("/usr/share/doc/$name/copyright" "${texts[@]}")
}

# As NVIDIA's installer or its wheels leave it.
from_cuda_toolkit() {
  [[ $1 =~ ^(.*)/(bin/ptxas|nvvm/libdevice/libdevice.10.bc)$ ]] || return 1
  local toolkit=${BASH_REMATCH[1]} text
  name=cuda-toolkit heading="NVIDIA CUDA Toolkit"
  for text in "$toolkit"/{EULA.txt,LICENSE} \
    "$toolkit"/{dist-info,../..}/nvidia_cuda_nvcc*.dist-info/{licenses/,}License.txt; do
    [[ -f $text ]] && texts=("$text") && return
  done
  return 1
}

mkdir -p "$folder"
status=0
while IFS= read -r file; do
  file=$(readlink -f "$file") preface='' texts=()
  if { from_conda "$file" || from_dpkg "$file" || from_cuda_toolkit "$file"; } &&
    [[ -n $preface${texts[*]} ]] && text=$(cat /dev/null "${texts[@]}"); then
    printf '%s\n\n%s\n' "$heading" "$preface$text" >"$folder/$name.txt"
  else
    echo "tiletune: no licence was found for $file" >&2
    status=1
  fi
done
exit $status
