import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import BUILD, HAS_PTXAS, Bench  # noqa: E402


def pytest_sessionfinish(session):
    """With $TILETUNE_NO_SKIPS, a missing CUDA Toolkit or browser fails, and is not passed over."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("TILETUNE_NO_SKIPS") and (reporter.stats.get("skipped") or not HAS_PTXAS):
        reporter.write_line("\nTILETUNE_NO_SKIPS is set, but tests were skipped or CUDA is missing")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def bench(tmp_path):
    made = Bench(tmp_path)
    yield made
    for process in made.started:
        process.kill()


@pytest.fixture
def gpu(bench):
    """A bench on which the stand-in driver answers. Its settings go into env["STAND_IN"]."""
    folder = BUILD / "tests" / "stand-in"
    if not (folder / "libcuda.so.1").exists() or not HAS_PTXAS:
        pytest.skip("built without CUDA")
    bench.env["LD_LIBRARY_PATH"] = str(folder)
    bench.env["STAND_IN_LOG"] = str(bench.folder / "calls.log")
    bench.env["TUNE_HOST_BUILDS"] = str(bench.folder)
    return bench
