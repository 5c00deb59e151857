"""Asks `tune check` about candidates, and classifies its answers."""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from candidates import RIGHT, Candidate
from graph import Payload


class Outcome(Enum):
    CAUGHT = "caught"
    # Passed, but the trial says that the test data could not be shown to expose some fault.
    FLAGGED = "flagged"
    MISSED = "missed"
    PASSED = "passed"
    REFUSED = "refused"
    # A duplicate, or a candidate that was not compiled.
    NOT_COUNTED = "not counted"


@dataclass(frozen=True)
class Verdict:
    candidate: Candidate
    outcome: Outcome
    reason: str


class ProblemRefused(Exception):
    pass


def gaps_of(trial: dict[str, Any]) -> list[str]:
    return [gap for key, gaps in trial.items() if "gaps" in key for gap in gaps or []]


def classify(candidate: Candidate, trial: dict[str, Any]) -> Verdict:
    status, right = trial["status"], candidate.kind == RIGHT
    reason = f"{status}: {trial['reason']}" if trial["reason"] else status
    if status == "checked" and right:
        return Verdict(candidate, Outcome.PASSED, " ".join(gaps_of(trial)))
    if status == "checked":
        gaps = gaps_of(trial)
        return Verdict(candidate, Outcome.FLAGGED if gaps else Outcome.MISSED, " ".join(gaps))
    # A compiler that crashes has verified nothing.
    ran = trial["stage"] not in ("parse", "transform", "lower", "codegen", "assemble")
    if status == "wrong_result" or (status == "crashed" and ran):
        return Verdict(candidate, Outcome.REFUSED if right else Outcome.CAUGHT, reason)
    if status == "timed_out" and ran:
        return Verdict(candidate, Outcome.REFUSED if right else Outcome.MISSED, reason)
    return Verdict(candidate, Outcome.NOT_COUNTED, reason)


def write_space(folder: Path, payload: Payload, texts: Sequence[str]) -> None:
    """A space whose one parameter is the whole MLIR file. Its default is the reference."""
    arguments = {
        str(position): {"range": argument.domain}
        for position, argument in enumerate(payload.graph.arguments)
        if argument.declared
    }
    space = {
        "name": payload.name,
        "payload": "payload.mlir",
        "parameters": {"text": [payload.text, *texts]},
        "default": {"text": payload.text},
        "arguments": arguments,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "payload.mlir").write_text("${text}")
    (folder / "space.json").write_text(json.dumps(space, indent=1))


def check_options(target: str) -> list[str]:
    """With one thread a race cannot show by luck."""
    options = ["--target", target, "--strategy", "exhaustive", "--budget", "1000", "--jobs", "1"]
    return ["check", "--space", "space.json", *options, "--threads", "1"]


def judge(
    tune: Path, target: str, payload: Payload, candidates: Sequence[Candidate], folder: Path
) -> list[Verdict]:
    write_space(folder, payload, [candidate.text for candidate in candidates])
    # Nothing is timed, so the run need not wait for other runs.
    private = {name: str(folder) for name in ("TUNE_LOCK_DIR", "TUNE_CACHE_DIR")}
    command = [str(tune), *check_options(target), "--db", "tune.db", "--json"]
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, **private}, capture_output=True, text=True
    )
    if done.returncode not in (0, 1):
        raise ProblemRefused(f"exit status {done.returncode}: {done.stderr.splitlines()[-1][:500]}")
    (result,) = json.loads(done.stdout)["results"]
    trials = {trial["config"]["text"]: trial for trial in result["trials"]}
    if len(trials) <= len({candidate.text for candidate in candidates}):
        raise ProblemRefused(f"only {len(trials)} candidates were tried")
    return [classify(candidate, trials[candidate.text]) for candidate in candidates]
