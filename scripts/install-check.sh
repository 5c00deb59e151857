#!/bin/bash
# install-check.sh [prefix] [deb] [bundle] [clone]: tunes copy3d outside the checkout, from each way
# of installing that is named, or from all. deb and bundle need root, for chroot.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

(($# > 0)) || set -- prefix deb bundle clone
for check; do
  case $check in
    prefix | clone) ;;
    deb | bundle) ((EUID == 0)) || fail "checking the $check needs root, for chroot" ;;
    *) say "usage: install-check.sh [prefix] [deb] [bundle] [clone]" && exit 2 ;;
  esac
done

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
copy=(--space copy3d.json --set D0=8 --set D1=16 --set D2=256 --budget 4)

# inside ROOT COMMAND...: the mounts are private, and go when the command ends.
inside() {
  mkdir -p "$1"/{dev,proc,sys,tmp}
  # shellcheck disable=SC2016  # The inner shell expands them.
  unshare --mount sh -ec 'for folder in dev proc sys; do mount --rbind "/$folder" "$1/$folder"; done
    exec env -i HOME=/tmp PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive \
      chroot "$@"' sh "$@"
}

# tunes COMMAND...: the command is a `tune`, which must verify and time kernels.
tunes() {
  "$@" "${copy[@]}" --target cpu | tee "$work/summary"
  grep -q '4 = 4 ok' "$work/summary" || fail "not every kernel passed"
}

check_prefix() { "$root/scripts/test.sh" -R '^cli.test_install$'; }

check_deb() {
  local debian=$work/debian mirror
  "$root/scripts/setup.sh" package
  [[ $(chosen_toolchain) == system ]] || fail "the .deb needs a build with Debian's packages"
  rm -f "$build"/tiletune_*.deb
  "$root/scripts/build.sh" package

  say "making a fresh Debian 12"
  # Debian's own sources, at the mirror that this machine uses.
  # shellcheck disable=SC2016  # apt expands them.
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
    sort -u >"$work/sources.list"
  mirror=$(awk '$3 == "bookworm" {print $2; exit}' "$work/sources.list")
  [[ -n $mirror ]] || fail "apt knows no mirror of Debian 12; run apt-get update"
  debootstrap --variant=minbase bookworm "$debian" "$mirror" >"$work/log" ||
    fail "debootstrap failed: $(tail -3 "$work/log")"
  cp "$work/sources.list" "$debian/etc/apt"
  cp /etc/hosts "$debian/etc"
  cp "$build"/tiletune_*.deb "$debian/tiletune.deb"
  local apt=(inside "$debian" apt-get -qq -y --no-install-recommends)
  "${apt[@]}" update
  "${apt[@]}" install /tiletune.deb >/dev/null
  tunes inside "$debian" tune
  inside "$debian" test -s /usr/share/doc/tiletune/copyright

  say "building the example there, with a compiler and no other library"
  "${apt[@]}" install cmake g++ make >/dev/null
  inside "$debian" cmake -S /usr/share/doc/tiletune/docs/examples -B /example
  inside "$debian" cmake --build /example
  inside "$debian" /example/bin/look-up tune.db copy3d D0=8
}

check_bundle() {
  local bare=$work/bare library
  TILETUNE_TOOLCHAIN=conda "$root/scripts/bundle.sh"
  mkdir -p "$bare"/{lib64,"my tools"}
  for library in ld-linux-x86-64.so.2 lib{c.so.6,m.so.6,dl.so.2,rt.so.1,pthread.so.0}; do
    cp -L "$cache/toolchain/x86_64-conda-linux-gnu/sysroot/lib64/$library" "$bare/lib64"
  done
  inside "$bare" /lib64/libc.so.6 | grep 'version 2\.28' || fail "the bare root's glibc is not 2.28"
  tar -C "$bare/my tools" -xf "$build/tiletune.tar.xz"
  local tune=(inside "$bare" "/my tools/tiletune/bin/tune")
  tunes "${tune[@]}"
  [[ -e "$bare/my tools/tiletune/libexec/tiletune/ptxas" ]] || return 0
  # ptxas, which may not be changed, looks for this among the system's libraries.
  cp "$bare/my tools/tiletune/lib/libgcc_s.so.1" "$bare/lib64"
  "${tune[@]}" check "${copy[@]}" --target cuda
}

# It has what is committed.
check_clone() {
  git clone --quiet "file://$root" "$work/clone"
  cd "$work/clone"
  tunes env -u TILETUNE_BUILD -u TUNE_DB scripts/run.sh
}

for check; do
  say "checking the $check"
  cd "$work"
  "check_$check"
done
say "passed: $*"
