"""The kernels that TMA feeds and wgmma runs, on the emulator and through the stand-in driver."""

import numpy as np
import pytest
from harness import ROOT, TARGETS, needs_ptxas, settings
from products import linear_layer, product
from test_export import link_and_run

pytestmark = needs_ptxas
FRAMEWORK = ROOT / "tests/gpu/files/framework"


def check(bench, *words, budget=1, arch="sm_90a"):
    done = bench.run("check", *words, "--arch", arch, "--budget", budget, "--jobs", 1)
    assert done.stderr.count("warning") == done.stderr.count("warning: gap")
    trials = bench.json("trials")
    assert {trial["status"] for trial in trials} <= {"checked", "duplicate"}, done.stdout
    return trials


def maps_of(trial):
    return trial["launches"][0]["tensor_maps"]


@pytest.mark.parametrize(
    "problem",
    [
        {"M": 200, "N": 136, "K": 168, "T": "f16"},
        {"M": 3, "N": 8, "K": 1032, "T": "bf16"},
        {"M": 391, "N": 264, "K": 72, "T": "f16", "persistent_blocks": 3},
    ],
    ids=str,
)
@pytest.mark.parametrize("space", ["matmul.json", "matmul-bias-relu.json"])
def test_sampled_matmuls_pass_at_ragged_sizes(bench, space, problem):
    trials = check(bench, "--space", space, *settings(**problem, tma="true"), budget=6)
    assert all(maps_of(trial) >= 2 for trial in trials)


@pytest.mark.parametrize(
    "problem",
    [
        {"H": 4, "HKV": 2, "S": 150, "L": 203, "D": 64, "CAUSAL": "true", "T": "f16"},
        {"H": 1, "HKV": 1, "S": 70, "L": 300, "D": 128, "CAUSAL": "false", "T": "bf16"},
        {"H": 2, "HKV": 2, "S": 600, "L": 600, "D": 64, "CAUSAL": "true", "T": "f16"},
        {"H": 2, "HKV": 1, "S": 200, "L": 9, "D": 80, "CAUSAL": "true", "T": "bf16"},
    ],
    ids=str,
)
def test_sampled_attention_passes_at_ragged_sizes(bench, problem):
    trials = check(bench, "--space", "attention.json", *settings(**problem, tma="true"), budget=4)
    assert all(maps_of(trial) == 3 for trial in trials)


@pytest.mark.parametrize(
    ("element", "layout"),
    [
        ("f16", {"left": "km", "right": "kn", "output": "f16"}),
        ("bf16", {"left": "bmk", "right": "bkn", "batch": 3, "output": "bf16"}),
        ("f16", {"left": "mbk", "right": "nk", "batch": 2}),
        ("i8", {}),
        ("f8E4M3FN", {}),
        ("f8E5M2", {"output": "bf16"}),
        ("f32", {}),
    ],
    ids=str,
)
def test_each_type_and_layout_runs_on_wgmma(bench, element, layout):
    (trial,) = check(bench, *linear_layer(bench, 264, 152, 400, element, **layout))
    assert (maps_of(trial), trial["launches"][0]["cluster_size"]) == (3, 2)


@pytest.mark.parametrize(
    ("arch", "element", "k", "right"),
    [
        ("sm_90a", "f16", 100, "nk"),
        ("sm_90a", "i8", 64, "kn"),
        ("sm_90", "f16", 64, "nk"),
        ("sm_75", "f16", 64, "nk"),
    ],
)
def test_what_tma_cannot_take_uses_the_older_loop(bench, arch, element, k, right):
    (trial,) = check(bench, *linear_layer(bench, 40, 48, k, element, right=right), arch=arch)
    assert maps_of(trial) == 0


@pytest.mark.parametrize("element", ["bf16", "i8", "f8E4M3FN"])
def test_a_derived_space_offers_wgmma_and_starts_with_it(bench, element):
    bench.write("layer.mlir", product(136, 200, 272, element))
    trials = check(bench, "--space", "layer.mlir", budget=8)
    assert maps_of(min(trials, key=lambda trial: trial["id"])) == 3


def test_f32_is_not_rounded_unless_the_schedule_asks(bench):
    space = linear_layer(bench, 24, 64, 64, "f32")
    bench.write(
        "schedule.mlir",
        (bench.folder / "schedule.mlir").read_text().replace("tf32 = true", "tf32 = false"),
    )
    (trial,) = check(bench, *space)
    assert maps_of(trial) == 0


@pytest.mark.parametrize("name", ["torch_linear_gelu", "torch_attention"])
def test_pytorchs_payloads_reach_wgmma_with_no_edit(bench, name):
    text = (FRAMEWORK / f"{name}.mlir").read_text()
    for large, small in {"1024": "72", "768": "96", "3072": "200", "512": "136"}.items():
        text = text.replace(large, small)
    bench.write("torch.mlir", text.replace("f16", "bf16") if "linear" in name else text)
    (trial,) = check(bench, "--space", "torch.mlir")
    assert [launch["tensor_maps"] for launch in trial["launches"]] == [3]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("element", "largest"), [("f8E4M3FN", 448), ("f8E5M2", 57344)])
def test_every_byte_float_converts_as_its_format_says(bench, target, element, largest):
    fraction, bias = (3, 7) if element == "f8E4M3FN" else (2, 15)
    values = [
        (code % 2**fraction + (code >= 2**fraction) * 2**fraction)
        * 2.0 ** (max(code >> fraction, 1) - bias - fraction)
        for code in range(128)
    ]
    values = np.array([value for value in values if value <= largest], "f4")
    # A tie goes to the neighbour with the even code.
    ties = (values[:-1] + values[1:]) / 2
    given = np.concatenate([values, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    even = values[(np.arange(len(ties)) + 1) // 2 * 2]
    wanted = np.concatenate([values, even, values[:-1], values[1:]])
    np.save(bench.folder / "x.npy", np.concatenate([given, -given]).astype("f4"))
    np.save(bench.folder / "y.npy", np.concatenate([wanted, -wanted]).astype("f4"))
    wide, narrow = (f"tensor<{2 * len(given)}x{of}>" for of in ("f32", element))
    payload = f"""func.func @round(%x: {wide}) -> {wide} {{
  %narrow = arith.truncf %x : {wide} to {narrow}
  %wide = arith.extf %narrow : {narrow} to {wide}
  return %wide : {wide}
}}"""
    files = {"arguments": {"0": {"file": "x.npy"}}, "expected": {"0": {"file": "y.npy"}}}
    result = bench.tune(
        "check", *bench.space(payload, None, tolerance=0, **files), "--target", target
    )
    assert result["statuses"] == {"checked": 1}


def test_byte_floats_are_multiplied_on_the_cpu(bench):
    bench.write("layer.mlir", product(37, 50, 70, "f8E4M3FN", output="f8E5M2"))
    assert bench.tune("--space", "layer.mlir", "--target", "cpu", "--budget", 3)[
        "statuses"
    ].keys() <= {"ok", "duplicate"}


def test_an_h100_gets_sm_90a_and_an_export_makes_the_tensor_maps(gpu):
    sizes = settings(M=136, N=72, K=88, T="f16", cluster_size=2)
    gpu.tune("--space", "matmul.json", "--budget", 1, *sizes)
    (trial,) = gpu.json("trials")
    assert (trial["status"], trial["arch"], maps_of(trial)) == ("ok", "sm_90a", 3)
    gpu.run("export", "matmul", "--format", "library", "-o", "out")
    main = gpu.write("main.c", (ROOT / "tests/data/half-matmul.c").read_text())
    assert link_and_run(gpu, main) == "status 0, 0 wrong\n"


def test_attention_is_not_refused_over_the_rounding_of_large_scores(bench):
    sizes = settings(T="f16", H=2, HKV=1, S=150, L=150, D=128, CAUSAL="false")
    words = ["--space", "attention.json", "--target", "cuda", "--arch", "sm_90a", *sizes]
    assert bench.tune("check", *words, "--budget", 2)["statuses"] == {"checked": 2}
