"""The manual's routes from PyTorch, JAX and ONNX, on what those front ends really emit."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, TARGETS, needs_ptxas

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
TOOLS = CACHE / "tiletune" / "frameworks" / "bin"
pytestmark = pytest.mark.skipif(
    not (TOOLS / "torch-mlir-opt").exists(), reason="needs scripts/setup.sh frameworks"
)

MODEL = """
import torch
from torch import nn
torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2),
                      nn.Flatten(), nn.Linear(512, 1200), nn.LayerNorm(1200)).eval()
inputs = (torch.randn(4, 3, 16, 16),)
"""


def blocks_of(page, heading=""):
    text = (ROOT / "docs" / page).read_text()
    section = text.split(f"## {heading}\n")[1].split("\n## ")[0] if heading else text
    return (
        "".join(re.findall(rf"```{kind}\n(.*?)```", section, re.S)) for kind in ("python", "sh")
    )


def follow(bench, program, script):
    bench.env["PATH"] = f"{bench.bin}:{bench.env['PATH']}:{TOOLS}"
    for command in ([TOOLS / "python", "-c", program], ["bash", "-euc", script]):
        subprocess.run(command, cwd=bench.folder, env=bench.env, check=True)


def assert_passes(bench, launches, *options):
    for target in TARGETS:
        result = bench.tune(
            "check", "--space", "x.json", "--target", target, "--budget", 1, *options
        )
        assert result["statuses"] == {"checked": 1}
    assert "cuda" not in TARGETS or len(result["default"]["launches"]) == launches


def derive_with_expected_result(bench):
    """The front end's own result is in y.npy, for the inputs in 0.npy and so on."""
    bench.run("init", "x.mlir")
    files = ", ".join(
        f'"{path.stem}": {{"file": "{path.name}"}}' for path in bench.folder.glob("[0-9].npy")
    )
    keys = f'"arguments": {{{files}}}, "expected": {{"0": {{"file": "y.npy"}}}}, "payload"'
    bench.write("x.json", (bench.folder / "x.json").read_text().replace('"payload"', keys))


SAVE = """
import numpy
for i, value in enumerate(inputs):
    numpy.save(f"{i}.npy", numpy.asarray(value))
numpy.save("y.npy", numpy.asarray(expected))
"""


def test_a_pytorch_model_with_its_weights(bench):
    program, script = blocks_of("front-ends.md", "PyTorch")
    follow(bench, MODEL + program + "expected = model(*inputs).detach()" + SAVE, script)
    derive_with_expected_result(bench)
    assert_passes(bench, launches=4)


def test_an_onnx_model(bench):
    program = 'torch.onnx.export(model, inputs, "x.onnx", dynamo=False)\n'
    _, script = blocks_of("front-ends.md", "ONNX")
    follow(bench, MODEL + program + "expected = model(*inputs).detach()" + SAVE, script)
    derive_with_expected_result(bench)
    assert_passes(bench, launches=4)


def test_a_jax_function(bench):
    start = """
import jax, jax.numpy as jnp
def function(q, k, v):
    scores = jnp.where(jnp.tri(40, dtype=bool), q @ k.swapaxes(1, 2) / 4, -jnp.inf)
    return jax.nn.softmax(scores) @ v
inputs = list(jax.random.normal(jax.random.key(0), (3, 2, 40, 16)))
expected = function(*inputs)
"""
    program, script = blocks_of("front-ends.md", "JAX")
    follow(bench, start + program + SAVE, script)
    derive_with_expected_result(bench)
    assert_passes(bench, launches=1)


@needs_ptxas
def test_the_tutorials_commands_run(bench):
    follow(bench, *blocks_of("tutorial.md"))
    assert bench.json("best", "dense")[0]["status"] == "ok"
    assert (bench.folder / "kernels" / "dense.c").exists()


def test_the_gpu_checks_payloads_are_those_of_its_pytorch_functions(bench):
    files = ROOT / "tests" / "gpu" / "files"
    subprocess.run([TOOLS / "python", files / "torch_functions.py", bench.folder], check=True)
    written, kept = (
        {path.name: path.read_text() for path in folder.glob("*.mlir")}
        for folder in (bench.folder, files / "framework")
    )
    assert len(kept) == 5
    assert written == kept
