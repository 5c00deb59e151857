"""Whatever ends a worker or the run, the database is whole and a rerun continues."""

import os
import resource
import shutil
import signal

import pytest
from harness import COPY, DATA, SMALL_COPY, schedule, wait_until
from kernels import FAULTY, faulty


def start_hanging(bench):
    """Starts a run, and returns once its first trial is stored and the second is about to hang."""
    process = bench.start(*faulty(bench, "hang"), "--timeout", 600)
    wait_until(bench.stored)
    return process


def assert_whole(bench):
    assert bench.sql("PRAGMA integrity_check") == [("ok",)]
    assert bench.sql("PRAGMA foreign_key_check") == []
    wait_until(lambda: not bench.workers(), 20)


def test_no_kernel_ends_the_run(bench):
    bench.tune(*faulty(bench, "stray", "hang", "abort", "unlinked"), "--timeout", 2)
    trials = bench.trials_by("fault")
    assert {fault: trial["status"] for fault, trial in trials.items()} == {
        "none": "ok",
        "stray": "crashed",
        "hang": "timed_out",
        "abort": "crashed",
        "unlinked": "compile_error",
    }
    assert "SIGSEGV" in trials["stray"]["reason"]
    assert (trials["hang"]["stage"], trials["hang"]["time_us"]) == ("verify", None)
    assert "printF32" in trials["unlinked"]["reason"]
    assert_whole(bench)


def test_a_crash_of_the_compiler_is_a_result(bench):
    tiling = (
        "transform.structured.tile_using_forall %op tile_sizes [${tile}, 0] : (!op) -> (!op, !op)"
    )
    space = bench.space(COPY, schedule(tiling), parameters={"tile": [0, 8]}, default={"tile": 0})
    assert bench.tune(*space)["statuses"] == {"ok": 1, "crashed": 1}
    assert bench.trials_by("tile")[0]["stage"] == "transform"


def test_a_payload_that_crashes_by_itself_is_bad_input(bench):
    space = bench.space(FAULTY, None, parameters={"fault": ["abort"]})
    assert "the payload, run without its schedule" in bench.refusal(*space)
    assert bench.stored() == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_stops_a_hung_kernel_and_prints_the_best_so_far(bench, stop):
    process = start_hanging(bench)
    process.send_signal(stop)
    out, _ = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "best      fault=none" in out
    assert "interrupted" in out
    assert_whole(bench)
    assert bench.stored() == 1


def test_after_kill_9_no_worker_lingers_and_a_rerun_continues(bench):
    process = start_hanging(bench)
    assert "tune-run" in bench.workers().values()
    process.kill()
    process.wait()
    assert_whole(bench)
    result = bench.tune(*faulty(bench, "hang"), "--timeout", 1)
    assert (result["reused"], result["statuses"]) == (1, {"ok": 1, "timed_out": 1})


@pytest.mark.parametrize("victim", ["tune-compile", "tune-run"])
def test_a_killed_worker_is_replaced_and_no_candidate_is_blamed(bench, victim):
    process = bench.start(*SMALL_COPY, "--budget", 80)
    wait_until(bench.stored)
    victims = [pid for pid, program in bench.workers().items() if program == victim]
    assert victims
    for pid in victims:
        os.kill(pid, signal.SIGKILL)
    assert process.wait(120) == 0
    statuses = [trial["status"] for trial in bench.json("trials")]
    assert len(statuses) == 80
    assert set(statuses) <= {"ok", "duplicate"}


def test_a_full_disk_is_status_3_and_loses_nothing(bench):
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    errors = bench.refusal(*SMALL_COPY, "--budget", 100, status=3, preexec_fn=cap)
    assert "tune.db" in errors
    assert "disk is full" in errors
    assert_whole(bench)
    stored = bench.stored()
    assert 0 < stored < 100
    assert bench.tune(*SMALL_COPY, "--budget", stored + 2)["reused"] == stored


def test_output_that_cannot_be_written_is_an_error(bench):
    with open("/dev/full", "w") as full:
        assert "cannot write" in bench.refusal("space", "copy3d.json", status=3, stdout=full)


def test_two_runs_share_a_database_that_can_be_queried_meanwhile(bench):
    runs = [bench.start(*SMALL_COPY, "--budget", 60, "--seed", seed) for seed in (1, 2)]
    wait_until(lambda: bench.start("best").wait() == 0)
    assert len(bench.json("best")) == 1
    assert [run.wait(120) for run in runs] == [0, 0]
    assert bench.sql("SELECT count(*), count(DISTINCT config) FROM trials") == [(60, 60)]
    assert bench.sql("SELECT count(DISTINCT run) FROM trials") == [(2,)]
    assert_whole(bench)


@pytest.mark.parametrize("kind", ["text", "foreign", "newer", "cut"])
@pytest.mark.parametrize("command", [SMALL_COPY, ["best"], ["trials"]])
def test_a_file_that_is_not_ours_is_refused_untouched(bench, kind, command):
    path = bench.folder / "tune.db"
    if kind == "text":
        path.write_text("my notes\n")
    elif kind == "foreign":
        bench.sql("CREATE TABLE trials (name)")
    elif kind == "cut":
        path.write_bytes((DATA / "format-1.db").read_bytes()[:5000])
    else:
        shutil.copy(DATA / "format-1.db", path)
        bench.sql("PRAGMA user_version = 99")
    before = path.read_bytes()
    message = {"newer": "is from a newer tiletune", "cut": "is damaged"}
    assert message.get(kind, "is not a tiletune database") in bench.refusal(*command)
    assert path.read_bytes() == before
    assert [file.name for file in bench.folder.glob("tune.db*")] == ["tune.db"]


@pytest.mark.parametrize("fixture", sorted(DATA.glob("format-*.db")), ids=lambda path: path.name)
def test_every_released_format_opens_whole(bench, fixture):
    shutil.copy(fixture, bench.folder / "tune.db")
    rows = bench.sql("SELECT id, status, time_us, reason FROM trials ORDER BY id")
    (winner,) = bench.sql("SELECT id FROM best")[0]
    bench.tune(*SMALL_COPY, "--budget", 1)
    trials = bench.json("trials", "fixture")
    assert [(t["id"], t["status"], t["time_us"], t["reason"]) for t in trials] == rows
    assert bench.json("best", "fixture")[0]["id"] == winner


def test_a_missing_worker_is_status_3(bench):
    shutil.copy(bench.bin / "tune", bench.folder)
    bench.bin = bench.folder
    assert "tune-run" in bench.refusal(*bench.space(), status=3)
