"""Times tiletune's kernels beside PyTorch's and JAX's. docs/benchmarks.md describes the method."""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import contenders
import numpy as np
import torch
from functions import FUNCTIONS
from lowering import payload_of

PEERS = ["eager", "inductor", "IREE", "XLA"]
CALLS_IN_A_ROUND = 3
Times = dict[str, float]


def export_winner(options: argparse.Namespace, payload: Path, label: str, budget: str) -> Path:
    """Tunes in a new database, and returns the exported C file."""
    folder = options.output / f"{payload.stem}-{label}-{options.threads}"
    source: Path = folder / f"{payload.stem}.c"
    if options.reuse and source.exists():
        return source
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    conditions = ["--target", "cpu", "--threads", str(options.threads), "--cache", "warm"]
    with (folder / "tune.log").open("w") as log:
        for words in (
            ["--space", payload, *conditions, "--budget", budget],
            ["export", payload.stem, "--format", "library", "-o", folder],
        ):
            subprocess.run([options.tune, *words], cwd=folder, stdout=log, stderr=log, check=True)
    return source


def require_agreement(label: str, result: Any, expected: Any) -> None:
    if not torch.is_tensor(result):
        result = torch.from_numpy(np.array(result, dtype=np.float64))
    limit = (
        0 if not expected.is_floating_point() else max(2e-5, 2 * torch.finfo(expected.dtype).eps)
    )
    error = (result.double() - expected.double()).abs().max() / expected.double().abs().max()
    if not error <= limit:
        raise SystemExit(f"{label} differs from eager PyTorch by {error:.1e} of the largest result")


def time_in_rounds(calls: dict[str, contenders.Call], threads: int, rounds: int = 15) -> Times:
    samples: dict[str, list[float]] = {label: [] for label in calls}
    for _ in range(rounds):
        for label in random.sample(list(calls), len(calls)):
            # The threads of the contender before spin for a while.
            time.sleep(0.005 if threads > 1 else 0)
            calls[label]()
            for _ in range(CALLS_IN_A_ROUND):
                start = time.perf_counter()
                calls[label]()
                samples[label].append(time.perf_counter() - start)
    return {label: statistics.median(times) for label, times in samples.items()}


def measure(options: argparse.Namespace, name: str) -> Times:
    function = FUNCTIONS[name]
    inputs = function.draw_inputs()
    expected = function.in_torch(*inputs)
    payload = options.output / f"{name}.mlir"
    if not (options.reuse and payload.exists()):
        payload.write_text(payload_of(name, function))
    budgets = {"default": "1"} | ({"tuned": options.budget} if options.budget else {})
    calls = {
        label: contenders.exported(export_winner(options, payload, label, budget), inputs, expected)
        for label, budget in budgets.items()
    }
    # One thread is timed on one core, where no library can start a second.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[: options.threads])
    calls["eager"] = contenders.eager(function, inputs)
    calls["inductor"] = contenders.inductor(function, inputs)
    calls["XLA"] = contenders.xla(function, inputs)
    for label, call in calls.items():
        require_agreement(f"{name}: {label}", call(), expected)
    calls["IREE"] = contenders.with_iree(payload, inputs, options.threads, tiles_data=False)
    if "matmul" in payload.read_text():
        calls["IREE, tiled"] = contenders.with_iree(
            payload, inputs, options.threads, tiles_data=True
        )
    times = time_in_rounds(calls, options.threads)
    os.sched_setaffinity(0, cores)
    times["IREE"] = min(times["IREE"], times.pop("IREE, tiled", times["IREE"]))
    return times


def ratios_of(times: Times) -> list[float]:
    ours = times.get("tuned", times["default"])
    peers = [times[peer] / ours for peer in PEERS]
    return [*peers, min(peers), times["inductor"] / times["default"]]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="FUNCTION", help="the functions to run (default: all)")
    add("--tune", type=Path, required=True, help="the program")
    add("--threads", type=int, default=1, help="of every contender")
    add("--budget", default="30s", help="for each function; empty for the default alone")
    add("--output", type=Path, required=True, help="for payloads, logs and exports")
    add("--reuse", action="store_true", help="time the exports that are there again")
    options = parser.parse_args()
    if unknown := set(options.names) - FUNCTIONS.keys():
        parser.error(f"there is no function {min(unknown)}; they are {', '.join(FUNCTIONS)}")
    options.output = options.output.resolve()
    options.tune = options.tune.resolve()
    return options


def main() -> None:
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    contenders.set_up(options.threads)
    print_row("Function", "tiletune, ms", *PEERS, "Fastest peer", "Default, against inductor")
    print_row("---", *7 * ["--:"])
    rows = []
    for name in options.names or FUNCTIONS:
        times = measure(options, name)
        print(json.dumps({name: times}), file=sys.stderr)
        rows.append(ratios_of(times))
        milliseconds = 1e3 * times.get("tuned", times["default"])
        print_row(name, f"{milliseconds:.3g}", *(f"{ratio:.2f}" for ratio in rows[-1]))
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row("Geometric mean", "", *(f"{mean:.2f}" for mean in means))


if __name__ == "__main__":
    main()
