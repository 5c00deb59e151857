#!/bin/bash
# slurm-check.sh [PYTEST OPTIONS]: tunes on a one-node Slurm of its own, on loopback. It needs root.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

((EUID == 0)) || fail "Slurm's daemons need root"
"$root/scripts/setup.sh" test slurm
"$root/scripts/build.sh" tune tune-compile tune-run

# In a network of its own it can meet no other Slurm. getaddrinfo wants a second address there.
unshare --net true || fail "this machine allows no network namespace"
# shellcheck disable=SC2016  # The inner shell expands it.
TILETUNE_BUILD=$build exec unshare --net bash -c \
  'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$@"' slurm-check \
  pytest-3 -v -p no:cacheprovider "$root/tests/cli/slurm_check.py" "$@"
