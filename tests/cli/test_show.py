"""tune show: one trial, its stages, and a folder that reproduces it."""

import subprocess

import pytest
from harness import COPY, SMALL_COPY, schedule

FORALL = schedule(
    "transform.structured.tile_using_forall %op tile_sizes [${tile}, 0] : (!op) -> (!op, !op)"
)


@pytest.fixture
def trials(bench):
    """One that passed and one that crashed. The files are gone: the database is enough."""
    bench.tune(*bench.space(COPY, FORALL, parameters={"tile": [8, 0]}))
    for path in bench.folder.glob("*.mlir"):
        path.unlink()
    return bench.trials_by("tile")


def reproduce(bench, trial):
    bench.run("show", trial["id"], "--repro", "bug report")
    return subprocess.run(
        [bench.folder / "bug report/run.sh"], capture_output=True, text=True, check=False
    )


def test_a_trial_is_shown_with_its_reason_and_samples(bench, trials):
    shown = bench.json("show", trials[8]["id"])
    assert {**trials[8], "samples": shown["samples"]} == shown
    assert [occasion["phase"] for occasion in shown["samples"]] == ["screen", "final"]
    assert min(shown["samples"][1]["times_us"]) <= shown["time_us"]
    assert "SIGSEGV" in bench.run("show", trials[0]["id"]).stdout
    assert "no trial 99" in bench.refusal("show", 99, status=1)


def test_each_stage_can_be_printed(bench, trials):
    stages = bench.run("show", trials[8]["id"], "--emit", "ir").stdout.split("// -----")
    for stage, op in zip(
        stages, ["linalg.copy", "scf.forall", "memref.subview", "llvm.func"], strict=True
    ):
        assert op in stage
    assert (
        "define void @tiletune_entry" in bench.run("show", trials[8]["id"], "--emit", "llvm").stdout
    )
    assert "tiletune_entry:" in bench.run("show", trials[8]["id"], "--emit", "asm").stdout
    assert "has no PTX" in bench.refusal("show", trials[8]["id"], "--emit", "ptx")
    crashed = bench.run("show", trials[0]["id"], "--emit", "ir")
    assert crashed.stdout.count("// Stage") == 1
    assert "stops in transform" in crashed.stderr


def test_a_repro_crashes_stock_mlir_opt_too(bench, trials):
    run = reproduce(bench, trials[0])
    assert run.returncode == 139
    assert "tile_sizes [0, 0]" in (bench.folder / "bug report/schedule.mlir").read_text()
    assert "exists" in bench.refusal("show", trials[8]["id"], "--repro", "bug report")


def test_a_repro_of_a_good_trial_runs_through(bench, trials):
    assert reproduce(bench, trials[8]).returncode == 0
    assert "scf.forall" in (bench.folder / "bug report/scheduled.mlir").read_text()


def test_a_repro_has_its_knobs_closed(bench):
    trial = bench.tune("--space", "examples/knobs.json", "--budget", 1)["best"]
    assert reproduce(bench, trial).returncode == 0
    assert (
        f"= {trial['config']['width']} from"
        in (bench.folder / "bug report/payload.mlir").read_text()
    )


def test_a_repro_of_our_own_ops_applies_them_with_tune_compile(bench):
    bench.run("check", *SMALL_COPY, "--budget", 1)
    bench.run("show", 1, "--repro", "out")
    scheduled = bench.folder / "out" / "scheduled.mlir"
    shipped = scheduled.read_text()
    scheduled.unlink()
    path = {"PATH": f"{bench.bin}:{bench.env['PATH']}"}
    subprocess.run([bench.folder / "out" / "run.sh"], env=path, check=True)
    assert scheduled.read_text().strip() == shipped.strip()
