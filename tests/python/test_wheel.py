"""The wheel, in a virtual environment outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_wheel_runs_the_readmes_example_and_the_command(folder):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*words):
        return subprocess.run(words, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout

    # With the build's own settings, the compiler's cache has every object.
    cache = Path(os.environ["TILETUNE_BUILD"], "CMakeCache.txt").read_text()
    kept = re.findall(
        r"^(TILETUNE_WERROR|CUDAToolkit_ROOT|CMAKE_CXX_COMPILER):\w+=(.*)", cache, re.M
    )
    settings = [f"--config-settings=cmake.define.{name}={value}" for name, value in kept]
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, *settings, ROOT)
    (wheel,) = folder.glob("tiletune-*.whl")
    assert wheel.stat().st_size < 100e6

    run(sys.executable, "-m", "venv", "--system-site-packages", "venv")
    run("venv/bin/pip", "install", "--no-index", f"{wheel}[torch]")
    (package,) = folder.glob("venv/lib/python3.*/site-packages/tiletune")
    assert not re.search(
        "LLVM|MLIR|not found", run("ldd", *package.glob("bin/*"), *package.glob("lib/*.so"))
    )
    env["PATH"] = str(folder / "venv" / "bin")
    sizes = ["--set", "D0=8", "--set", "D1=16"]
    assert "verified" in run("tune", "--space", "copy3d.json", "--budget", "2", *sizes)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert "'linear', 'gelu'" in run("python", "-c", example.replace('"30s"', "2"))
