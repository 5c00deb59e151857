#!/bin/bash
# setup.sh [GROUP...]: installs what building needs, and what each group needs: test, lint, peers
# (OpenBLAS and oneDNN), frameworks (PyTorch, JAX, IREE and ONNX),
# package (the .deb, the bundle and their check), slurm.
# It takes Debian's packages where it can, else conda-forge's, into the user's cache;
# $TILETUNE_TOOLCHAIN (system or conda) decides instead.
# It does nothing where all is there, and asks nothing but sudo's password, on a terminal.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# The conda toolchain has the like of these,
packages=(ca-certificates ccache cmake g++ libboost-dev libcli11-dev libeigen3-dev
  libfmt-dev libjs-chart.js libmlir-22-dev libsqlite3-dev libsqlitecpp-dev libxxhash-dev libzstd-dev
  lld-22 llvm-22-dev make mlir-22-tools ninja-build nlohmann-json3-dev rapidjson-dev
  xz-utils zlib1g-dev)
test_packages=(chromium chromium-driver git libbenchmark-dev libgmock-dev libgtest-dev
  librapidcheck-dev llvm-22-tools python3-jsonschema python3-numpy python3-pytest
  python3-selenium python3-venv)
# but not of these.
debian_only=()
frameworks=false lint=false peers=false tests=false
for group; do
  case $group in
    test) tests=true ;;
    lint) debian_only+=(clang-format-22 clang-tidy-22 eslint python3-venv shellcheck) lint=true ;;
    peers) peers=true ;;
    frameworks) frameworks=true ;;
    package) debian_only+=(debootstrap dpkg-dev file) ;;
    slurm) debian_only+=(iproute2 munge slurm-client slurmctld slurmd) ;;
    *) say "usage: setup.sh [test] [lint] [peers] [frameworks] [package] [slurm]" && exit 2 ;;
  esac
done

mlir_version=22.1.0
# The sysroot sets the oldest glibc that the programs run on. Other builds of SQLite need ICU,
# which would not fit in the bundle.
conda_packages=(benchmark binutils ccache cli11 cmake eigen=3.4 fmt=9 gcc=14 gmock gtest gxx=14
  jsonschema libboost-devel libsqlite=3.53.3=h0c1763c_0 lit "lld=$mlir_version"
  "llvmdev=$mlir_version" ninja nlohmann_json numpy patchelf pytest rapidcheck rapidjson
  sqlitecpp sysroot_linux-64=2.28 xxhash xz zlib zstd-static)
conda=$(type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -1 || true)
conda_forge=(--override-channels --channel conda-forge)

# Asks for a password only from those who are likely to be allowed.
can_sudo() {
  command -v sudo >/dev/null || return 1
  sudo -n true 2>/dev/null || { [[ -t 0 && " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] && sudo true; }
}

# from_apt PACKAGE...: where apt cannot provide them, returns 1 and says why in $obstacle.
from_apt() {
  obstacle="there is no apt-get here"
  command -v apt-get >/dev/null || return 1
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    obstacle="it takes root to run: apt-get install ${missing[*]}"
    can_sudo || return 1
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update >&2 </dev/null || say "the package lists could not be updated; trying the old ones"
  obstacle="apt does not offer all of ${missing[*]}"
  "${apt[@]}" install --simulate --no-install-recommends "${missing[@]}" &>/dev/null </dev/null || return 1
  say "installing ${missing[*]}"
  "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null </dev/null ||
    fail "the packages could not be installed"
}

create_prefix() { "$conda" create --yes --quiet --prefix "$1" "${conda_forge[@]}" "${@:2}" >&2 </dev/null; }

install_conda_toolchain() {
  local prefix=$cache/toolchain mlir
  mkdir -p "$cache"
  exec 9>"$prefix.lock"
  flock 9
  [[ $(cat "$prefix/.complete" 2>/dev/null) != "${conda_packages[*]}" ]] || return 0
  [[ -n $conda ]] || fail "conda-forge's packages need micromamba, mamba or conda, and none is on" \
    "the PATH. micromamba is one file and needs no root: see \"Micromamba Installation\" in" \
    "mamba's manual, or load your cluster's conda module. Then run this again."
  say "installing compilers, MLIR 22 and libraries from conda-forge into $prefix (3 GB)"
  rm -rf "$prefix"
  create_prefix "$prefix" "${conda_packages[@]}" || fail "$conda could not install them"
  # Naming MLIR's file leaves out its shared library, which not every mirror has. Its archives are
  # linked instead.
  mlir=$("$conda" search --json "${conda_forge[@]}" "mlir=$mlir_version" </dev/null |
    sed -n 's/^ *"url": *"\([^"]*\)".*/\1/p' | sort | tail -1) || true
  [[ -n $mlir ]] || fail "$conda does not find mlir $mlir_version in conda-forge"
  "$conda" install --yes --quiet --prefix "$prefix" "$mlir" >&2 </dev/null ||
    fail "$conda could not install MLIR"
  echo "${conda_packages[*]}" >"$prefix/.complete"
}

# A build folder stays with conda once it has it, since a change means building again.
choose_toolchain() {
  toolchain=${TILETUNE_TOOLCHAIN:-$(chosen_toolchain)}
  [[ $toolchain =~ ^(system|conda)$ ]] || {
    say "TILETUNE_TOOLCHAIN is '$toolchain'; it can be system or conda" && exit 2
  }
  if [[ $toolchain == system ]] && ! from_apt "${packages[@]}"; then
    if [[ -n ${TILETUNE_TOOLCHAIN:-} ]]; then
      say "$obstacle; assuming that equivalent packages are installed"
    else
      say "$obstacle; using conda-forge instead"
      toolchain=conda
    fi
  fi
  [[ $toolchain == system ]] || (install_conda_toolchain)
  mkdir -p "$build"
  [[ $toolchain == "$(chosen_toolchain)" ]] || rm -rf "$build"/{CMakeCache.txt,CMakeFiles,.configured}
  echo "$toolchain" >"$build/.toolchain"
}

has_cuda() {
  local folder ptxas
  ptxas=$(readlink -f "$(command -v ptxas)" || true)
  for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${ptxas%/bin/ptxas}" /usr/local/cuda "$cache/cuda"; do
    # Conda's compiler must not see the system's C library, which lies beside such a cuda.h.
    [[ $toolchain == conda && $folder == /usr ]] && continue
    [[ -x $folder/bin/ptxas ]] &&
      grep -qs '^#define CUDA_VERSION 1[2-9]' "$folder"/{.,targets/x86_64-linux}/include/cuda.h && return
  done
  return 1
}

# from_conda FOLDER WHAT CONSEQUENCE PACKAGE...: makes the prefix $cache/FOLDER, if it can.
from_conda() {
  local prefix=$cache/$1 what=$2 consequence=$3
  shift 3
  if [[ -z $conda ]]; then
    say "no micromamba or conda to fetch $what with: $consequence"
    return
  fi
  # Offline, each attempt takes a while, so a failed one is not repeated within the hour.
  [[ -z $(find "$prefix-failed" -mmin -60 2>/dev/null) ]] || return 0
  say "installing $what from conda-forge into $prefix"
  mkdir -p "$cache"
  create_prefix "$prefix" "$@" && return
  touch "$prefix-failed"
  say "that failed: $consequence"
}

install_python_linters() {
  [[ ! -x $cache/lint/bin/ruff || ! -x $cache/lint/bin/mypy ]] || return 0
  say "installing ruff and mypy into $cache/lint"
  python3 -m venv "$cache/lint"
  "$cache/lint/bin/pip" install --quiet 'ruff==0.14.*' 'mypy==1.18.*' >&2
}

# For the Python package, the tests of the front ends, and the benchmarks against PyTorch. PyPI's
# PyTorch would bring CUDA.
install_frameworks() {
  local prefix=$cache/frameworks
  local wheels=(torch-mlir==20261001 'jax==0.12.*' 'iree-base-compiler==3.14.*'
    'iree-base-runtime==3.14.*' 'onnx==1.24.*' 'onnxruntime==1.32.*' 'nanobind==3.1.*'
    'onnxscript==0.7.*' 'transformers==5.27.*' pytest pillow safetensors scikit-image tqdm)
  [[ -x $prefix/bin/python ]] ||
    from_conda frameworks PyTorch "the tests of the front ends and of Python will be skipped" \
      python=3.13 pip numpy 'pytorch-cpu=2.14.1=cpu_mkl*'
  [[ -x $prefix/bin/python && $(cat "$prefix/.complete" 2>/dev/null) != "${wheels[*]}" ]] || return 0
  "$prefix/bin/pip" install --quiet --root-user-action ignore "${wheels[@]}" >&2
  echo "${wheels[*]}" >"$prefix/.complete"
}

# The tests of the machine code read it with nvdisasm. That of CUDA 13 reads CUDA 12's cubins too.
install_nvdisasm() {
  local prefix=$cache/nvdisasm
  [[ ! -x $prefix/bin/nvdisasm && -z $(find "$prefix-failed" -mmin -60 2>/dev/null) ]] || return 0
  say "installing nvdisasm into $prefix"
  mkdir -p "$cache"
  # The conda toolchain brings a Python of its own.
  (use_toolchain && python3 -m venv --clear "$prefix") >&2 &&
    "$prefix/bin/pip" install --quiet --target "$prefix/wheel" 'nvidia-cuda-nvdisasm==13.*' >&2 &&
    ln -s ../wheel/nvidia/cu13/bin/nvdisasm "$prefix/bin/nvdisasm" && return
  touch "$prefix-failed"
  say "that failed: the tests that read SASS will be skipped"
}

choose_toolchain
# A missing browser is no reason to give up a toolchain that builds.
if $tests && [[ $toolchain == system ]] && ! from_apt "${test_packages[@]}"; then
  say "$obstacle; the tests that need those packages will be left out." \
    "TILETUNE_TOOLCHAIN=conda takes the test tools from conda-forge instead."
fi
((${#debian_only[@]} == 0)) || from_apt "${debian_only[@]}" ||
  fail "'$*' needs Debian 12's packages, and $obstacle"
# CUDA 12's cubins load on every driver from 525 on; CUDA 13's would need 580.
has_cuda || from_conda cuda "ptxas, libdevice and cuda.h" "building for the CPU only" \
  cuda-version=12.9 cuda-nvcc-tools cuda-nvvm-tools cuda-cudart-dev_linux-64
# Debian's are too old to be fair peers.
if $peers && [[ ! -e $cache/peers/lib/libdnnl.so ]]; then
  from_conda peers "OpenBLAS and oneDNN" "cpu-peers will not be built" \
    'openblas>=0.3.30=pthreads*' 'onednn>=3.9=omp*' libgomp
fi
if $tests && has_cuda; then install_nvdisasm; fi
if $frameworks; then install_frameworks; fi
if $lint; then install_python_linters; fi
