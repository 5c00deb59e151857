"""Tunes functions again and again, and times their winners side by side. It takes the options of
compare.py, and docs/benchmarks.md describes the method."""

import argparse

import contenders
from compare import export_winner, parse_options, print_row, time_in_rounds
from functions import FUNCTIONS
from lowering import payload_of

RUNS = 20


def losses_of(options: argparse.Namespace, name: str) -> list[float]:
    """For each run, by how much its winner is slower than the fastest of them."""
    function = FUNCTIONS[name]
    inputs = function.draw_inputs()
    expected = function.in_torch(*inputs)
    payload = options.output / f"{name}.mlir"
    payload.write_text(payload_of(name, function))
    calls = {
        str(run): contenders.exported(
            export_winner(options, payload, f"run{run}", options.budget), inputs, expected
        )
        for run in range(RUNS)
    }
    times = time_in_rounds(calls, options.threads, rounds=200).values()
    return sorted(time / min(times) - 1 for time in times)


def main() -> None:
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    print_row("Function", f"Winners within 2%, of {RUNS}", "Median loss", "Largest loss")
    print_row("---", *3 * ["--:"])
    for name in options.names or FUNCTIONS:
        losses = losses_of(options, name)
        close = sum(loss <= 0.02 for loss in losses)
        print_row(name, str(close), f"{losses[RUNS // 2]:.1%}", f"{losses[-1]:.1%}")


if __name__ == "__main__":
    main()
