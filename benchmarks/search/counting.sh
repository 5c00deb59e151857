#!/bin/bash
# counting.sh T1_FILE...: times `tune space` beside Kernel Tuner building the same space, which it
# installs into the cache folder. Exits with status 1 if the counts differ, or a ratio is under 20.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
(($# > 0)) || { say "usage: counting.sh T1_FILE..." && exit 2; }

peer=$cache/kernel-tuner
if ! "$peer/bin/pip" show --quiet kernel-tuner 2>/dev/null; then
  say "installing kernel-tuner into $peer"
  python3 -m venv "$peer"
  "$peer/bin/pip" install --quiet 'kernel-tuner==1.5.*' >&2
fi

# Ours is a whole process. The peer is only its constructor, after Python and the file have loaded.
# Kernel Tuner evaluates a T1 file's expressions as Python: give it only files that you trust.
exec "$peer/bin/python" - "$build/bin/tune" "$@" <<'PYTHON'
import json, statistics, subprocess, sys, time
from importlib.metadata import version
from kernel_tuner.searchspace import Searchspace

def timed(count):
    start = time.perf_counter()
    return count(), time.perf_counter() - start

print("Kernel Tuner", version("kernel-tuner"), "over tiletune; medians of 11 interleaved runs")
missed = False
for path in sys.argv[2:]:
    space = json.load(open(path))["ConfigurationSpace"]
    values = {entry["Name"]: eval(entry["Values"]) for entry in space["TuningParameters"]}
    conditions = [entry["Expression"] for entry in space.get("Conditions", [])]
    command = [sys.argv[1], "space", path, "--json"]
    runs = [(timed(lambda: json.loads(subprocess.check_output(command))["valid"]),
             timed(lambda: Searchspace(values, list(conditions), max_threads=1024).size))
            for _ in range(11)]
    counts = {count for run in runs for count, _ in run}
    ours, theirs = (1e3 * statistics.median(run[side][1] for run in runs) for side in (0, 1))
    met = len(counts) == 1 and theirs >= 20 * ours
    missed |= not met
    print(f"{path}: {' or '.join(map(str, counts))} valid; {theirs:.0f} ms over {ours:.1f} ms "
          f"= {theirs / ours:.1f}, target 20 or more: {'met' if met else 'MISSED'}")
sys.exit(missed)
PYTHON
