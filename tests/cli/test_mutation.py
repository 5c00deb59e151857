"""A slice of the mutation benchmark, and checks that the benchmark itself can fail."""

import importlib
import re
import subprocess
import sys

import pytest
from harness import BUILD, ROOT

pytest.importorskip("numpy")

FOLDER = ROOT / "benchmarks" / "mutation"

# Answers `tune check` with one verdict for every candidate.
MOCK = """import json
texts = json.load(open("space.json"))["parameters"]["text"]
trials = [{"config": {"text": text}, "stage": None, "reason": None, **%r} for text in texts]
print(json.dumps({"results": [{"trials": trials}]}))
"""


def mutate(bench, tune, *words):
    command = [sys.executable, "-B", FOLDER / "run.py", "--tune", tune, "--output", "found", *words]
    return subprocess.run(command, cwd=bench.folder, env=bench.env, capture_output=True, text=True)


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def test_every_mutant_of_the_slice_is_caught_and_no_right_candidate_is_refused(bench):
    done = mutate(bench, BUILD / "bin/tune", "--quick")
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"100.0% of (\d+) caught", done.stdout)[1]) >= 35
    assert int(re.search(r"(\d+) passed, 0 refused", done.stdout)[1]) >= 15


def test_a_verifier_that_passes_everything_misses_the_targets(bench):
    bench.write("mock/tune.py", MOCK % {"status": "checked"})
    tune = bench.script("mock/tune", f'exec "{sys.executable}" "$0.py"')
    (bench.folder / "mock/tune-compile").symlink_to(BUILD / "bin/tune-compile")
    done = mutate(bench, tune, "--quick", "hash_bucket")
    assert done.returncode == 1, done.stderr
    assert "Targets missed: 100% caught; each missed mutant flagged" in done.stdout
    assert (
        len(list(bench.folder.glob("found/*/space.json"))) == done.stdout.count("missed: hash") > 0
    )


@pytest.mark.parametrize(
    ("kind", "status", "stage", "gaps", "outcome"),
    [
        ("mask", "crashed", "run", [], "caught"),
        ("mask", "crashed", "lower", [], "not counted"),
        ("mask", "checked", None, ["The data may not expose a dropped element."], "flagged"),
        ("mask", "duplicate", None, [], "not counted"),
        ("right", "wrong_result", "verify", [], "refused"),
    ],
)
def test_verdicts_are_classified(module, kind, status, stage, gaps, outcome):
    candidate = module("candidates").Candidate(kind, "", "")
    trial = {"status": status, "stage": stage, "reason": None, "gaps": gaps}
    assert module("verdicts").classify(candidate, trial).outcome.value == outcome


def test_the_witness_tells_a_fault_from_an_equivalent_mutant(module, tmp_path):
    payload = module("payloads").PAYLOADS["argmin_i32"]
    witness = module("witness").Witness(payload, BUILD / "bin/tune-compile", tmp_path, seed=0)

    def difference(old, new):
        assert old in payload.text
        kernel = witness.build(re.sub(old, new, payload.text))
        return witness.difference(kernel, witness.stable_datasets(payload.text))

    # Only a tie tells these apart.
    assert "gives another result" in difference("cmpi slt", "cmpi sle")
    assert difference("index_cast", "index_castui") == ""
