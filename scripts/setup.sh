#!/bin/bash
# setup.sh [test] [lint]: installs what building needs, and what testing and linting need if named.
# It does nothing where all is there, and asks nothing but sudo's password, on a terminal.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

packages=(ca-certificates ccache cmake g++ libboost-context-dev libcli11-dev libeigen3-dev
  libfmt-dev libmlir-22-dev libsqlite3-dev libsqlitecpp-dev libxxhash-dev libzstd-dev
  lld-22 llvm-22-dev make mlir-22-tools ninja-build nlohmann-json3-dev xz-utils zlib1g-dev)
lint=false
for group; do
  case $group in
    test) packages+=(git libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev llvm-22-tools
      python3-pytest) ;;
    lint) packages+=(clang-format-22 clang-tidy-22 python3-venv shellcheck) lint=true ;;
    *) say "usage: setup.sh [test] [lint]" && exit 2 ;;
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

# CUDA 12's cubins load on every driver from 525 on; CUDA 13's would need 580.
install_cuda() {
  local conda
  conda=$(type -P micromamba mamba conda | head -1 || true)
  if [[ -z $conda ]]; then
    say "no CUDA Toolkit, and no micromamba or conda to fetch it with: building for the CPU only"
    return
  fi
  # Offline, each attempt takes a while, so a failed one is not repeated within the hour.
  [[ -z $(find "$cache/cuda-failed" -mmin -60 2>/dev/null) ]] || return 0
  say "installing ptxas, libdevice and cuda.h from conda-forge into $cache/cuda"
  mkdir -p "$cache"
  "$conda" create --yes --quiet --prefix "$cache/cuda" --override-channels --channel conda-forge \
    cuda-version=12.9 cuda-nvcc-tools cuda-nvvm-tools cuda-cudart-dev_linux-64 >&2 </dev/null && return
  touch "$cache/cuda-failed"
  say "that failed: building for the CPU only"
}

install_ruff() {
  [[ ! -x $cache/lint/bin/ruff ]] || return 0
  say "installing ruff into $cache/lint"
  python3 -m venv "$cache/lint"
  "$cache/lint/bin/pip" install --quiet 'ruff==0.14.*' >&2
}

install_packages
has_cuda || install_cuda
if $lint; then install_ruff; fi
