"""Prints the findings, and compares them with the targets."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from candidates import KINDS, RIGHT
from payloads import PAYLOADS
from verdicts import Outcome, Verdict, check_options, write_space

COLUMNS = (Outcome.CAUGHT, Outcome.FLAGGED, Outcome.MISSED)


@dataclass(frozen=True)
class Result:
    payload: str
    verdicts: list[Verdict] = field(default_factory=list)
    # Mutants that did not compile, repeated another, or changed no result.
    discarded: int = 0
    # Why `tune` refused the whole problem, if it did.
    refusal: str = ""


@dataclass(frozen=True)
class Targets:
    payloads: int = 0
    mutants: int = 1
    right: int = 1
    caught: float = 0.99


def count(results: Sequence[Result], kind: str | None = None) -> Counter[Outcome]:
    verdicts = (verdict for result in results for verdict in result.verdicts)
    return Counter(v.outcome for v in verdicts if kind in (None, v.candidate.kind))


def mutants_in(counts: Counter[Outcome]) -> int:
    return sum(counts[outcome] for outcome in COLUMNS)


def print_finding(payload: str, verdict: Verdict, folder: Path | None, target: str) -> None:
    candidate = verdict.candidate
    print(f"{verdict.outcome.value}: {payload}: {candidate.kind}: {candidate.what}")
    for line in filter(None, [candidate.evidence, verdict.reason]):
        print(f"  {line[:500]}")
    if candidate.kind != RIGHT:
        before, after = candidate.parent.splitlines(), candidate.text.splitlines()
        for line in list(difflib.unified_diff(before, after, lineterm="", n=0))[2:]:
            print(f"    {line[0]} {line[1:].strip()[:200]}" if line[0] in "+-" else f"    {line}")
    if folder:
        write_space(folder, PAYLOADS[payload], [candidate.text])
        (folder / "candidate.mlir").write_text(candidate.text)
        (folder / "tune.db").unlink(missing_ok=True)
        print(f"  (cd {folder} && tune {' '.join(check_options(target))})")


def print_findings(results: Sequence[Result], output: Path, target: str, verbose: bool) -> None:
    """Lists the candidates with a wrong verdict, and writes a space for each under `output`."""
    for result in results:
        if result.refusal:
            print(f"refused problem: {result.payload}: {result.refusal}")
        for number, verdict in enumerate(result.verdicts):
            if verdict.outcome in (Outcome.FLAGGED, Outcome.MISSED, Outcome.REFUSED):
                print_finding(
                    result.payload, verdict, output / f"{result.payload}-{number}", target
                )
            elif verbose:
                print_finding(result.payload, verdict, None, target)


def print_table(results: Sequence[Result]) -> None:
    print("\n| Fault | Mutants | Caught | Missed, flagged | Missed, not flagged |")
    print("|---|--:|--:|--:|--:|")
    for kind in (*KINDS, None):
        counts = count(results, kind)
        cells = [mutants_in(counts), *(counts[outcome] for outcome in COLUMNS)]
        print(f"| {(kind or 'all').capitalize()} | " + " | ".join(map(str, cells)) + " |")
    total, right = count(results), count(results, RIGHT)
    share = total[Outcome.CAUGHT] / max(mutants_in(total), 1)
    discarded = sum(result.discarded for result in results)
    discarded += total[Outcome.NOT_COUNTED] - right[Outcome.NOT_COUNTED]
    print(f"\nPayloads: {len(results)}, of which {sum(bool(r.refusal) for r in results)} refused")
    print(f"Mutants: {share:.1%} of {mutants_in(total)} caught; {discarded} others not counted")
    print(
        f"Right candidates: {right[Outcome.PASSED]} passed, {right[Outcome.REFUSED]} refused; "
        f"{right[Outcome.NOT_COUNTED]} others not counted"
    )


def shortfalls(results: Sequence[Result], targets: Targets) -> list[str]:
    total = count(results)
    mutants = mutants_in(total)
    payloads = sum(mutants_in(count([result])) > 0 for result in results)
    conditions = {
        f"mutants of at least {targets.payloads} payloads": payloads >= targets.payloads,
        f"at least {targets.mutants} mutants": mutants >= targets.mutants,
        f"at least {targets.right} right candidates": total[Outcome.PASSED] >= targets.right,
        f"{targets.caught:.0%} caught": total[Outcome.CAUGHT] >= targets.caught * mutants,
        "each missed mutant flagged": total[Outcome.MISSED] == 0,
        "no right candidate refused": total[Outcome.REFUSED] == 0,
        "no problem refused": not any(result.refusal for result in results),
    }
    return [target for target, met in conditions.items() if not met]
