"""Tuning on the CPU from end to end, and asking for the results."""

import os
import pty
import re
import subprocess

import pytest
from harness import COPY, SMALL_COPY, TILE, schedule, settings

TILES = {"parameters": {"tile": [8, 16, 32]}, "default": {"tile": 16}}


def test_copy3d_has_a_verified_winner_that_the_store_repeats(bench):
    output = bench.json(*SMALL_COPY, "--budget", 12)
    assert (output["space"], output["target"]) == ("copy3d", "cpu")
    (result,) = output["results"]
    best = result["best"]
    assert (result["tried"], result["reused"], result["default"]["id"]) == (12, 0, 1)
    assert set(result["statuses"]) <= {"ok", "duplicate"}
    assert 0 < best["interval_us"][0] <= best["time_us"] <= best["interval_us"][1]
    assert best["gb_per_s"] == pytest.approx(2 * 8 * 16 * 256 * 2 / best["time_us"] / 1e3)
    assert (best["retimed"], best["source"], best["cache"]) == (True, "measured", "cold")
    assert "LLVM 22" in best["toolchain"]
    assert bench.json("best", "copy3d") == [best]
    assert bench.sql("SELECT id, time_us FROM best") == [(best["id"], best["time_us"])]
    assert len(bench.json("trials")) == 12
    assert bench.sql(f"SELECT phase FROM samples WHERE trial = {best['id']}")[:2] == [
        ("screen",),
        ("final",),
    ]


@pytest.mark.parametrize("shape", [(1, 1, 1, "i8"), (3, 7, 11, "f64"), (130, 6, 100, "bf16")])
def test_copy3d_takes_any_size_and_type(bench, shape):
    problem = settings(**dict(zip(("D0", "D1", "D2", "T"), shape, strict=True)))
    run = bench.run("--space", "copy3d.json", *problem, "--budget", 8)
    assert "warning" not in run.stderr
    assert {trial["status"] for trial in bench.json("trials")} <= {"ok", "duplicate"}


def test_the_summary_has_the_figures_and_a_log_has_plain_lines(bench):
    run = bench.run(*SMALL_COPY, "--budget", 6)
    for pattern in (
        r"best +total_num_threads=\d+",
        r"time +[\d.]+ [mu]s \(.* to .*\), [\d.]+ GB/s; verified",
        r"copy rate \d+% of the [\d.]+ GB/s that memcpy",
        r"ties +\S",
        r"default .*gain [\d.]+x",
        r"space +\d+ declared = \d+ valid \+ \d+ ruled out",
        r"tried +6 = \d ok",
    ):
        assert re.search(pattern, run.stdout), run.stdout
    assert "target cpu" in run.stderr
    assert re.search(r"^1 of 6, best [\d.]+ [mu]s, \d+ s left", run.stderr, re.MULTILINE)
    assert "\x1b" not in run.stderr


def test_a_terminal_gets_one_changing_line(bench):
    terminal, device = pty.openpty()
    bench.env["TERM"] = "xterm"
    bench.run(*SMALL_COPY, "--budget", 3, stderr=device)
    shown = os.read(terminal, 65536).decode()
    assert re.search(r"\r\x1b\[K2 of 3, best [\d.]+ [mu]s, \d+ s left\r", shown)
    assert shown.endswith("\r\x1b[K")


def test_a_rerun_continues_and_a_seed_repeats(bench):
    def order(*words):
        return [trial["config"] for trial in bench.json("trials", *words)]

    bench.tune(*SMALL_COPY, "--strategy", "random", "--seed", 3, "--budget", 4)
    result = bench.tune(*SMALL_COPY, "--strategy", "random", "--seed", 3, "--budget", 7)
    assert (result["tried"], result["reused"]) == (7, 4)
    bench.env["TUNE_DB"] = "other.db"
    bench.tune(*SMALL_COPY, "--strategy", "random", "--seed", 3, "--budget", 7, "--jobs", 1)
    assert order() == order("--db", "tune.db")


def test_a_time_budget_ends_a_space_that_would_never_end(bench):
    parameters = {"tile": [8], **{name: "range(1000)" for name in "abcd"}}
    result = bench.tune(*bench.space(parameters=parameters), "--budget", "0.5s")
    assert result["valid"] == 10**12
    assert result["statuses"]["ok"] == 1


@pytest.mark.parametrize(
    "change",
    [
        {"payload": COPY.replace("f32", "i16")},
        {"schedule": TILE.replace("[0, ${tile}]", "[${tile}, 0]")},
        {"tolerance": 0.5},
        {"bytes": 1000},
        {"arguments": {"0": {"range": [0, 1]}}},
    ],
)
def test_an_edit_is_never_answered_from_old_rows(bench, change):
    old = bench.tune(*bench.space(**TILES))
    new = bench.tune(*bench.space(**TILES, **change), "--budget", 1)
    assert new["reused"] == 0
    assert bench.json("best") == [new["best"]]
    assert bench.tune(*bench.space(**TILES))["reused"] == 3
    assert bench.json("best") == [old["best"]]


def test_a_comment_in_the_mlir_retimes_nothing(bench):
    old = bench.tune(*bench.space(**TILES))
    new = bench.tune(*bench.space("// A remark.\n" + COPY, TILE + "// Another.\n", **TILES))
    assert (new["tried"], new["reused"]) == (3, 3)
    for key in ["config", "time_us", "date"]:
        assert new["best"][key] == old["best"][key]
    assert bench.json("best") == [new["best"]]
    assert not new["best"]["stale"]


def test_integer_arithmetic_counts_as_operations(bench):
    bench.run("--space", "matmul.json", "--budget", 1, *settings(M=8, N=16, K=32, T="i8"))
    assert bench.sql("SELECT flops FROM studies") == [(2 * 8 * 16 * 32,)]


def test_conditions_and_problems_are_kept_apart(bench):
    space = bench.space(COPY.replace("64x64", "${N}x64"), problems=[{"N": 2}, {"N": 4}], **TILES)
    assert len(bench.json(*space, "--threads", 1, "--budget", 1)["results"]) == 2
    warm = bench.tune(*space, "--threads", 1, "--budget", 1, "--cache", "warm", *settings(N=4))
    assert warm["reused"] == 0
    assert len(bench.json("best")) == 3
    assert bench.json("best", "--cache", "warm") == [warm["best"]]
    assert len(bench.json("best", *settings(N=2))) == 1
    assert bench.json("best", "--target", "cuda", status=1) == []


def test_a_pin_may_be_outside_the_list(bench):
    result = bench.tune(*bench.space(**TILES), *settings(tile=5))
    assert (result["valid"], result["best"]["config"]) == (1, {"tile": 5})


def test_equal_code_is_a_duplicate_that_names_its_original(bench):
    space = bench.space(parameters={"tile": [8], "unused": [1, 2]})
    assert "'unused' changes nothing" in bench.run(*space).stderr
    first, second = bench.json("trials")
    assert (second["status"], second["duplicate_of"]) == ("duplicate", first["id"])
    assert second["time_us"] is None


def test_nothing_verified_is_status_1_with_the_commonest_reasons(bench):
    space = bench.space(parameters={"tile": [-1, -2, -3]})
    assert bench.tune(*space, status=1)["best"] is None
    summary = bench.run(*space, status=1).stdout
    assert re.search(r"3 rejected .* schedule.mlir:5:\d+: a tile size must be at least 0", summary)
    assert bench.json("best", status=1) == []
    assert len(bench.json("trials", "--status", "rejected")) == 3


def test_a_declined_value_is_rejected_not_crashed(bench):
    mapping = """transform.structured.gpu.map_copy_to_threads %op total_num_threads = ${threads}
      desired_bit_alignment = 32 : (!op) -> (!op, !op)"""
    bench.tune(*bench.space(COPY, schedule(mapping), parameters={"threads": [0, 32, 64]}))
    trials = bench.trials_by("threads")
    assert [trials[n]["status"] for n in (0, 32, 64)] == ["rejected", "rejected", "ok"]
    assert "too few threads" in trials[32]["reason"]


def test_the_git_commit_of_the_space_is_recorded(bench):
    space = bench.space(**TILES)
    git = ["git", "-C", bench.folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert bench.tune(*space, "--budget", 1)["best"]["git_commit"] == commit


def test_users_text_stays_text(bench):
    name = "x'; DROP TABLE trials; -- {} %s \x1b[2J"
    run = bench.run(*bench.space(name=name, **TILES), "--budget", 1)
    assert bench.json("best", name)[0]["space"] == name
    assert "\x1b" not in run.stdout + bench.run("best").stdout + bench.run("trials").stdout


def test_queries_explain_an_empty_answer_and_create_nothing(bench):
    assert "tune.db does not exist" in bench.refusal("best", status=1)
    assert bench.json("trials", status=1) == []
    assert not list(bench.folder.iterdir())
    bench.tune(*SMALL_COPY, "--budget", 1)
    assert "did you mean 'copy3d'?" in bench.refusal("best", "copy3d.json", status=1)


def test_without_a_gpu_doctor_passes_and_cuda_is_status_3(bench):
    findings = bench.json("doctor")
    assert (findings["cpu"]["ok"], findings["mlir"]["ok"], findings["gpu"]["ok"]) == (
        True,
        True,
        False,
    )
    bench.run("doctor", "--target", "cuda", status=3)
    assert "tune check" in bench.refusal(*SMALL_COPY, "--target", "cuda", status=3)


def test_a_checked_trial_never_counts_toward_timing(bench):
    space = bench.space(**TILES)
    checked = bench.tune("check", *space)
    assert (checked["statuses"], checked["best"]) == ({"checked": 3}, None)
    assert bench.tune("check", *space)["reused"] == 3
    timed = bench.tune(*space, "--budget", 2)
    assert (timed["reused"], timed["statuses"]) == (0, {"ok": 2})
    assert len(bench.json("trials")) == 3
