import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    """The working folder of a file's tests, with a database and caches of their own."""
    made = tmp_path_factory.mktemp("python")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(made)
        patch.setenv("TUNE_DB", str(made / "tune.db"))
        patch.setenv("TUNE_LOCK_DIR", str(made))
        patch.setenv("TUNE_CACHE_DIR", str(made / "cache"))
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        yield made


@pytest.fixture
def python():
    """Runs a program in a new interpreter, and returns what it prints."""

    def run(program, **env):
        command = [sys.executable, "-B", "-c", program]
        done = subprocess.run(
            command, env=os.environ | env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
