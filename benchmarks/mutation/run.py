"""Mutation testing of tiletune's verification. docs/benchmarks.md describes the method."""

import argparse
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

from candidates import mutants, right_candidates
from payloads import PAYLOADS
from summary import Result, Targets, print_findings, print_table, shortfalls
from verdicts import ProblemRefused, judge
from witness import Witness

BUILD = Path(__file__).resolve().parents[2] / "build"
FULL = Targets(payloads=40, mutants=500, right=500)
QUICK = ["clip_gradient", "floor_divide", "long_max", "argmin_i32", "sum_bf16"]


def run_payload(options: argparse.Namespace, name: str) -> Result:
    payload = PAYLOADS[name]
    right, wrong = (4, 8) if options.quick else (10, 11)
    # Each payload has its own streams, so a subset draws what the full run draws.
    streams = (Random(f"{options.seed} {name} {use}") for use in ("right", "mutants"))
    candidates = right_candidates(payload, options.target, right, next(streams))
    with tempfile.TemporaryDirectory(prefix="tiletune-mutation-") as temporary:
        folder, random = Path(temporary), next(streams)
        witness = Witness(
            payload, options.tune.with_name("tune-compile"), folder, random.getrandbits(32)
        )
        faulty, discarded = mutants(payload, options.target, wrong, witness, random)
        try:
            verdicts = judge(options.tune, options.target, payload, candidates + faulty, folder)
        except ProblemRefused as refusal:
            return Result(name, refusal=str(refusal))
    print(f"{name}: {len(candidates)} right candidates, {len(faulty)} mutants", file=sys.stderr)
    return Result(name, verdicts, discarded)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("payloads", nargs="*", metavar="PAYLOAD", help="the payloads to run (default: all)")
    add("--tune", default=str(BUILD / "bin/tune"), help="the program, with tune-compile beside it")
    add("--target", choices=["cpu", "cuda"], default="cpu", help="cuda runs on the emulator")
    add("--seed", type=int, default=0, help="the seed of schedules, faults and the witness")
    add("--quick", action="store_true", help="run a slice, in which all mutants must be caught")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="payloads run at once")
    add("--output", type=Path, default=BUILD / "mutation", help="the folder for reproducers")
    add("--verbose", action="store_true", help="list every candidate")
    options = parser.parse_args()
    if unknown := [name for name in options.payloads if name not in PAYLOADS]:
        parser.error(f"there is no payload {unknown[0]}; the payloads are {', '.join(PAYLOADS)}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    tune = shutil.which(options.tune)
    if not tune or not Path(tune).resolve().with_name("tune-compile").exists():
        parser.error(f"--tune: {options.tune} is not a program with tune-compile beside it")
    options.tune = Path(tune).resolve()
    return options


def main() -> int:
    options = parse_options()
    names = options.payloads or (QUICK if options.quick else list(PAYLOADS))
    with ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(partial(run_payload, options), names))
    print_findings(results, options.output, options.target, options.verbose)
    print_table(results)
    targets = Targets(caught=1) if options.quick else Targets() if options.payloads else FULL
    missed = shortfalls(results, targets)
    print("Targets missed: " + "; ".join(missed) if missed else "All targets met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
