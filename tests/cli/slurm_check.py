"""Tuning on a real Slurm. scripts/slurm-check.sh runs this file; the default tests do not."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import DATA, ROOT, SMALL_COPY, settings, wait_until
from kernels import faulty

SPACE = [*SMALL_COPY, "--target", "cpu", *settings(streams=1, prefetch_bytes=0), "--budget", 10000]
SRUN = "srun -u -n1"


def slurm(*words, **options):
    command = list(map(str, words))
    return subprocess.run(command, capture_output=True, text=True, **options).stdout.split()


def jobs(*words):
    return slurm("squeue", "--noheader", "--array", "--format=%i", *words, check=True)


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        folder.chmod(0o755)
        for part in ["state", "spool"]:
            (folder / part).mkdir()
        (folder / "slurm.conf").write_text((DATA / "slurm.conf").read_text().replace("DIR", name))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        files = [f"--{kind}-file={name}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        daemons = [subprocess.Popen(["munged", "-F", "-S", f"{name}/munge.sock", *files])]
        try:
            wait_until((folder / "munge.sock").exists, 20)
            daemons.append(subprocess.Popen(["slurmctld", "-D"]))
            daemons.append(subprocess.Popen(["slurmd", "-D", "-N", "localhost"]))
            wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T") == ["idle"], 60)
            yield
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(60)


@pytest.fixture(autouse=True)
def no_job_is_left():
    yield
    try:
        wait_until(lambda: not jobs(), 60)
    finally:
        slurm("scancel", "--user=root")


def outcomes(bench, database):
    """Whether each configuration passed. Which of equal kernels is the duplicate may differ."""
    trials = bench.json("trials", "--db", database)
    found = {json.dumps(t["config"]): t["status"].replace("duplicate", "ok") for t in trials}
    assert len(found) == len(trials)
    return found


def single_run(bench):
    result = bench.tune(*SPACE, "--db", "single.db")
    assert result["tried"] == result["valid"] > 30
    return outcomes(bench, "single.db")


@pytest.mark.parametrize("how", [[], ["--signal=KILL"]], ids=["cancelled", "killed"])
def test_one_of_two_runners_is_cancelled_and_nothing_is_lost(bench, how):
    launchers = ["--launcher", f"{SRUN} -J runner", "--compile-launcher", SRUN, "--jobs", 1]
    process = bench.start(*SPACE, *launchers, "--runners", 2, "--json")
    wait_until(lambda: len(jobs("--name=runner", "--states=R")) == 2 and bench.stored() > 3)
    slurm("scancel", *how, jobs("--name=runner")[0], check=True)
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    runners = json.loads(out)["runners"]
    assert sum(runner["losses"] for runner in runners) == 1
    assert all(runner["kernels"] > 0 for runner in runners)
    assert outcomes(bench, "tune.db") == single_run(bench)


def test_a_job_array_merges_into_what_a_single_run_gives(bench):
    env = {**bench.env, "PATH": f"{bench.bin}:{bench.env['PATH']}"}
    here = ["--array=0-2", "--gres=none", "--cpus-per-task=1"]
    example = ROOT / "docs/examples/tune-array.sbatch"

    def submit(*words):
        return slurm("sbatch", "--parsable", *words, cwd=bench.folder, env=env, check=True)[0]

    # One task is cancelled in the middle, and run again.
    job = submit(*here, example, *SPACE)
    wait_until(lambda: bench.start("best", "--db", "shards/1-of-3.db").wait() == 0)
    slurm("scancel", f"{job}_1", check=True)
    wait_until(lambda: not jobs(), 300)
    assert "interrupted" in (bench.folder / f"slurm-{job}_1.out").read_text()
    env["SHARDS"] = "3"
    job = submit(*here, "--array=1", example, *SPACE)
    submit(f"--dependency=afterany:{job}", "--wrap", "tune merge shards/*.db")
    wait_until(lambda: not jobs(), 300)

    whole = single_run(bench)
    assert outcomes(bench, "tune.db") == whole
    assert sum(len(outcomes(bench, part)) for part in bench.folder.glob("shards/*.db")) == len(
        whole
    )


@pytest.mark.parametrize("launcher", [SRUN, "srun -n1"])
def test_a_kernels_crash_is_told_from_a_lost_job(bench, launcher):
    output = bench.json(*faulty(bench, "stray", "hang"), "--launcher", launcher, "--timeout", 2)
    assert output["results"][0]["statuses"] == {"ok": 1, "crashed": 1, "timed_out": 1}
    assert output["runners"][0]["losses"] == 0


def test_runners_that_are_still_queued_at_the_end_are_withdrawn(bench):
    words = ["--launcher", f"{SRUN} -c4", "--runners", 3, "--budget", 8]
    runners = bench.json(*SPACE, *words)["runners"]
    assert sum(runner["host"] is not None for runner in runners) == 1


def test_slurms_refusal_is_passed_on(bench):
    assert "partition" in bench.refusal(*SPACE, "--launcher", f"{SRUN} -p nowhere", status=3)
