"""The two ways in which copy3d and pad map a tile to a GPU's threads."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, needs_ptxas, settings

pytestmark = needs_ptxas


def name_of(value):
    return "x".join(map(str, value.values())) if isinstance(value, dict) else None


@pytest.mark.parametrize(
    ("space", "problem"),
    [
        ("copy3d", {"D0": 2, "D1": 16, "D2": 512}),
        ("copy3d", {"D0": 3, "D1": 6, "D2": 1031, "T": "i8"}),
        ("copy3d", {"D0": 1, "D1": 1, "D2": 1, "T": "f64"}),
        ("pad", {"D0": 24, "D1": 200}),
        ("pad", {"D0": 13, "D1": 100, "LOW": 0, "HIGH": 28}),
        ("pad", {"D0": 5, "D1": 301, "LOW": 70, "HIGH": 7, "T": "i32"}),
        ("pad", {"D0": 1, "D1": 1, "LOW": 0, "HIGH": 0}),
    ],
    ids=name_of,
)
def test_upstream_is_right_at_any_size(bench, space, problem):
    words = ["--space", f"{space}.json", "--target", "cuda", "--budget", 4, "--jobs", 1]
    result = bench.tune("check", *words, *settings(mapping="upstream", **problem))
    assert set(result["statuses"]) <= {"checked", "duplicate"}, result["trials"]


@pytest.mark.parametrize("mapping", ["upstream", "tiletune"])
def test_both_give_the_threads_and_the_width_that_are_asked_for(bench, mapping):
    values = settings(D0=2, D1=8, mapping=mapping, total_num_threads=256, desired_bit_alignment=64)
    words = ["--space", "copy3d.json", "--target", "cuda", "--budget", 1, *values]
    (launch,) = bench.tune("check", *words)["trials"][0]["launches"]
    assert launch["block"] == [256, 1, 1]
    assert launch["load_bits"] == launch["store_bits"] == [64]


@pytest.mark.parametrize("space", ["copy3d", "pad"])
def test_stock_mlir_opt_applies_an_upstream_winner(gpu, space):
    values = settings(D0=8, D1=120, mapping="upstream")
    best = gpu.tune("--space", f"{space}.json", "--budget", 1, *values)["best"]
    assert "warning" not in gpu.run("export", space, "--format", "schedule", "-o", "s.mlir").stderr
    interpret = "--transform-interpreter=debug-payload-root-tag=payload"
    stock = shutil.which("mlir-opt-22") or "mlir-opt"
    applied = subprocess.check_output([stock, gpu.folder / "s.mlir", interpret])
    assert b"#gpu.thread<linear_dim_0>" in applied
    gpu.run("show", best["id"], "--repro", "repro")
    assert "tune-compile" not in (gpu.folder / "repro/run.sh").read_text()
    subprocess.run(["sh", gpu.folder / "repro/run.sh"], check=True)
    assert "#gpu.thread<linear_dim_0>" in (gpu.folder / "repro/scheduled.mlir").read_text()


@pytest.mark.parametrize(
    ("name", "newer"),
    [
        ("copy3d", ["mapping"]),
        ("pad", ["mapping"]),
        ("matmul", ["splits", "group_m", "blocks_per_sm"]),
        ("conv2d", ["splits", "group_m", "blocks_per_sm"]),
    ],
)
def test_the_schedules_of_earlier_spaces_need_no_newer_parameter(name, newer):
    """A user's copy of a space file may still name the shipped cuda.mlir."""
    holes = " ".join(re.findall(r"\${.*}", (ROOT / f"search-spaces/{name}/cuda.mlir").read_text()))
    assert holes
    assert [parameter for parameter in newer if parameter in holes] == []
