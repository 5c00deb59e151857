"""Runs under the limits of a batch system or of `ulimit`."""

import resource

import pytest
from harness import SANITIZED, needs_ptxas, settings

reserves_terabytes = pytest.mark.skipif(SANITIZED, reason="the sanitizers reserve terabytes")


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@reserves_terabytes
@pytest.mark.parametrize("megabytes", [30, 40, 50])
def test_no_room_for_a_thread_is_no_abort(bench, megabytes):
    process = bench.start(
        *["--space", "copy3d.json", "--target", "cpu", *settings(D0=2, D1=8, D2=64)],
        *["--budget", 2, "--jobs", 2],
        preexec_fn=limited(resource.RLIMIT_DATA, megabytes << 20),
    )
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 0 or (process.returncode == 3 and "tune: " in errors), errors


@needs_ptxas
@reserves_terabytes
def test_the_emulator_runs_a_block_of_1024_threads_in_little_address_space(bench):
    sizes = settings(D0=65, D1=61, AXIS=1, OP="sum", total_num_threads=1024)
    result = bench.tune(
        *["check", "--space", "reduce.json", "--target", "cuda", *sizes, "--budget", 1],
        preexec_fn=limited(resource.RLIMIT_AS, 4 << 30),
    )
    assert result["statuses"]["checked"] == 1


def test_a_limit_on_file_sizes_leaves_no_partial_report_or_reproducer(bench):
    bench.run("--space", "transpose.json", "--target", "cpu", *settings(D0=8, D1=8), "--budget", 1)
    bench.sql("PRAGMA journal_mode = DELETE")
    for words in [["report", "-o", "out/report.html"], ["show", 1, "--repro", "out"]]:
        (bench.folder / "out").mkdir(exist_ok=True)
        errors = bench.refusal(*words, status=3, preexec_fn=limited(resource.RLIMIT_FSIZE, 2000))
        assert "cannot write" in errors
        assert not list((bench.folder / "out").iterdir())
