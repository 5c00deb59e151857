"""Runs the built programs as a user would, in a folder of the test's own."""

import json
import os
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TILETUNE_BUILD", ROOT / "build"))
DATA = ROOT / "tests" / "data"

CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M))
SANITIZED = CACHE["CMAKE_BUILD_TYPE"] == "Sanitize"
HAS_PTXAS = (BUILD / "libexec/tiletune/ptxas").exists()
TARGETS = ["cpu", "cuda"] if HAS_PTXAS else ["cpu"]
needs_ptxas = pytest.mark.skipif(not HAS_PTXAS, reason="built without CUDA")


def settings(**values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


SMALL_COPY = ["--space", "copy3d.json", *settings(D0=8, D1=16, D2=256)]


def schedule(body, matching="linalg.copy"):
    """A schedule whose `body` finds the matched ops in %op."""
    return f"""!op = !transform.any_op
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
    %op = transform.structured.match ops{{["{matching}"]}} in %root : (!op) -> !op
    {body}
    transform.yield
  }}
}}
"""


COPY = """func.func @copy(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %r = linalg.copy ins(%a : tensor<64x64xf32>) outs(%b : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %r : tensor<64x64xf32>
}
"""
TILE = schedule(
    "%t, %l = transform.structured.tile_using_for %op tile_sizes [0, ${tile}] : (!op) -> (!op, !op)"
)


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.02)
    return result


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.bin = BUILD / "bin"
        self.env = {
            **{name: value for name, value in os.environ.items() if name != "TUNE_DB"},
            "TUNE_LOCK_DIR": str(folder),
            "TUNE_CACHE_DIR": str(folder / "cache"),
            "CUDA_VISIBLE_DEVICES": "",
        }
        self.started = []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def script(self, name, body):
        """Writes a shell script, and returns its path."""
        path = self.write(name, "#!/bin/bash\n" + body + "\n")
        path.chmod(0o755)
        return path

    def space(self, payload=COPY, schedule=TILE, **keys):
        """Writes k.json with its MLIR files, and returns the options that tune it."""
        self.write("payload.mlir", payload)
        if schedule:
            keys["schedule"] = self.write("schedule.mlir", schedule).name
        self.write("k.json", json.dumps({"payload": "payload.mlir", **keys}))
        return ["--space", "k.json"]

    def start(self, *words, program="tune", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [self.bin / program, *map(str, words)]
        self.started.append(
            subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **options)
        )
        return self.started[-1]

    def run(self, *words, status=0, **options):
        process = self.start(*words, **options)
        out, err = process.communicate(timeout=300)
        assert process.returncode == status, f"{out}\n{err}"
        return subprocess.CompletedProcess(words, status, out, err)

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def tune(self, *words, **options):
        """The result for the one problem."""
        (result,) = self.json(*words, **options)["results"]
        assert sum(result["statuses"].values()) == result["tried"]
        return result

    def refusal(self, *words, status=2, **options):
        return self.run(*words, status=status, **options).stderr

    def trials_by(self, parameter):
        return {trial["config"][parameter]: trial for trial in self.json("trials")}

    def sql(self, query, database="tune.db"):
        with closing(sqlite3.connect(self.folder / database, timeout=60)) as connection, connection:
            return connection.execute(query).fetchall()

    def stored(self):
        """How many trials `tune trials` shows now."""
        return len(json.loads(self.start("trials", "--json").communicate()[0]))

    def workers(self, kind="--worker"):
        """The live workers or relays of this test's runs, as {pid: program}."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                words = (entry / "cmdline").read_text().split("\0")
                if words[1] == kind and (entry / "cwd").resolve() == self.folder.resolve():
                    found[int(entry.name)] = Path(words[0]).name
            except (OSError, UnicodeError, IndexError):
                continue
        return found
