#!/bin/bash
# lint.sh: checks formatting and runs the linters. It needs a finished build, as test.sh leaves.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"
scripts/setup.sh lint

files() { git ls-files --cached --others --exclude-standard -- "$@" | xargs -r ls -d 2>/dev/null; }

# clang-tidy takes minutes, so a pass is remembered under a digest of all that could change it.
tidy() {
  local file=$1 key included
  included=$("${CXX:-c++}" -std=c++20 -MM -MG -nostdinc -I. "$file") || return
  [[ $included != *.inc* ]] || included+=" $(echo transforms/ops/*.td)"
  key=$({
    echo "$settings"
    # The headers of other projects are named too, and are not found here.
    tr -s ' \134' '\n' <<<"$included" | grep -v : | xargs sha256sum 2>/dev/null || true
  } | sha256sum | cut -c1-32)
  [[ ! -e $passed/$key ]] || return 0
  clang-tidy-22 -p "$build" --quiet "$file" 2> >(grep -v 'warnings\? generated' >&2) && touch "$passed/$key"
}

say "clang-format, shellcheck, ruff, mypy, eslint"
files '*.cpp' '*.h' '*.c' | xargs clang-format-22 --dry-run --Werror
files '*.sh' '*.bash' '*.sbatch' .ci/run | xargs shellcheck --external-sources
"$cache/lint/bin/ruff" check --quiet --no-cache
"$cache/lint/bin/ruff" format --quiet --no-cache --diff
# PyTorch and Triton are only there on a machine with a GPU.
files '*.py' '*.pyi' ':!tests/cli' ':!tests/lit' ':!tests/python' | xargs "$cache/lint/bin/mypy" --strict --no-error-summary \
  --cache-dir=/dev/null --ignore-missing-imports --allow-untyped-decorators
# The page's scripts share one scope, so they are checked as one.
cat report/page/*.js | NODE_PATH=/usr/share/nodejs eslint -f unix --stdin -c report/page/.eslintrc.json

say "clang-tidy"
passed=$cache/clang-tidy
settings=$({ clang-tidy-22 --version | grep version && files '*.clang-tidy' cmake/Compiler.cmake | xargs cat; } | sha256sum)
mkdir -p "$passed"
export -f tidy
export build passed settings
# clang's syntax trees are large, and it walks them faster in huge pages.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
# Only files that this configuration compiles have flags to be checked with. Those that include MLIR
# take longest and start first, so that no core is left idle at the end.
{ files 'transforms/*.cpp' && files '*.cpp' ':!transforms/'; } | while read -r file; do
  if grep -qF "$root/$file\"" "$build/compile_commands.json"; then echo "$file"; fi
done | xargs -P "$(nproc)" -n 1 bash -c 'tidy "$@"' tidy
say "lint passed"
