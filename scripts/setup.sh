#!/bin/bash
# setup.sh [test] [lint] [peers]: installs what building needs, and what testing, linting and
# the comparison with OpenBLAS and oneDNN need if named.
# It does nothing where all is there, and asks nothing but sudo's password, on a terminal.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

packages=(ca-certificates ccache cmake g++ libboost-context-dev libcli11-dev libeigen3-dev
  libfmt-dev libjs-chart.js libmlir-22-dev libsqlite3-dev libsqlitecpp-dev libxxhash-dev libzstd-dev
  lld-22 llvm-22-dev make mlir-22-tools ninja-build nlohmann-json3-dev xz-utils zlib1g-dev)
lint=false peers=false
for group; do
  case $group in
    test) packages+=(chromium chromium-driver git libbenchmark-dev libgmock-dev libgtest-dev
      librapidcheck-dev llvm-22-tools python3-pytest python3-selenium) ;;
    lint) packages+=(clang-format-22 clang-tidy-22 eslint python3-venv shellcheck) lint=true ;;
    peers) peers=true ;;
    *) say "usage: setup.sh [test] [lint] [peers]" && exit 2 ;;
  esac
done

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "no apt-get here; going on in the hope that the equivalents of these are installed: ${packages[*]}"
    return
  fi
  local package missing=() as_root=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  if ((EUID != 0)); then
    as_root=(sudo)
    [[ -t 0 ]] || as_root+=(-n)
    "${as_root[@]}" true || fail "that needs root; as root, run: apt-get install ${missing[*]}"
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2 </dev/null || say "the package lists could not be updated; trying the old ones"
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null </dev/null ||
    fail "the packages could not be installed; the LLVM 22 ones are in Debian 12's updates"
}

has_cuda() {
  local folder ptxas
  ptxas=$(readlink -f "$(command -v ptxas)" || true)
  for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${ptxas%/bin/ptxas}" /usr/local/cuda "$cache/cuda"; do
    [[ -x $folder/bin/ptxas ]] &&
      grep -qs '^#define CUDA_VERSION 1[2-9]' "$folder"/{.,targets/x86_64-linux}/include/cuda.h && return
  done
  return 1
}

# from_conda FOLDER WHAT CONSEQUENCE PACKAGE...: makes the prefix $cache/FOLDER, if it can.
from_conda() {
  local prefix=$cache/$1 what=$2 consequence=$3 conda
  shift 3
  conda=$(type -P micromamba mamba conda | head -1 || true)
  if [[ -z $conda ]]; then
    say "no micromamba or conda to fetch $what with: $consequence"
    return
  fi
  # Offline, each attempt takes a while, so a failed one is not repeated within the hour.
  [[ -z $(find "$prefix-failed" -mmin -60 2>/dev/null) ]] || return 0
  say "installing $what from conda-forge into $prefix"
  mkdir -p "$cache"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" \
    >&2 </dev/null && return
  touch "$prefix-failed"
  say "that failed: $consequence"
}

install_ruff() {
  [[ ! -x $cache/lint/bin/ruff ]] || return 0
  say "installing ruff into $cache/lint"
  python3 -m venv "$cache/lint"
  "$cache/lint/bin/pip" install --quiet 'ruff==0.14.*' >&2
}

install_packages
# CUDA 12's cubins load on every driver from 525 on; CUDA 13's would need 580.
has_cuda || from_conda cuda "ptxas, libdevice and cuda.h" "building for the CPU only" \
  cuda-version=12.9 cuda-nvcc-tools cuda-nvvm-tools cuda-cudart-dev_linux-64
# Debian's are too old to be fair peers.
if $peers && [[ ! -e $cache/peers/lib/libdnnl.so ]]; then
  from_conda peers "OpenBLAS and oneDNN" "cpu-peers will not be built" \
    'openblas>=0.3.30=pthreads*' 'onednn>=3.9=omp*' libgomp
fi
if $lint; then install_ruff; fi
