"""Triton's and CUTLASS's kernels test the emulator, and so the instructions that we may use."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, needs_ptxas, settings
from products import linear_layer

pytestmark = needs_ptxas


@pytest.fixture(scope="module")
def cases():
    folder = subprocess.check_output([ROOT / "scripts/outside-kernels.sh"], text=True).strip()
    return {case.name: case for case in sorted(Path(folder).iterdir())}


def error_of(bench, case, device):
    """In units of the case's tolerance, or 0 for an exact result."""
    facts = json.loads((case / "launch.json").read_text())
    dtype = facts["type"][0] + str(int(facts["type"][1:]) // 8)
    bench.run(device, case, "output.bin", program="run-ptx")
    got, wanted = (
        np.fromfile(f, dtype) for f in (bench.folder / "output.bin", case / "expected.bin")
    )
    assert np.abs(wanted).max() > 10 * facts["tolerance"]
    return np.abs(got.astype("f8") - wanted).max() / (facts["tolerance"] or 1e-30)


def test_the_emulator_gives_numpys_results(bench, cases):
    assert len(cases) == 21
    errors = {name: error_of(bench, case, "emulator") for name, case in cases.items()}
    assert {name: error for name, error in errors.items() if not error <= 1} == {}


@pytest.mark.parametrize("name", ["cutlass-cooperative", "triton-matmul-i8"])
def test_a_driver_gets_their_tensor_maps(gpu, cases, name):
    assert error_of(gpu, cases[name], "gpu") == 0


def test_the_gpu_check_compares_them_first(gpu, cases):
    gpu.write("plan.txt", "outside cutlass 1")
    words = ["--plan", "plan.txt", "--parts", "outside", "out"]
    output = gpu.run(*words, program="gpu-check").stdout
    assert output.count("the GPU and the emulator give the same bytes") == 2


def hopper_forms(ptx):
    """Without the widths of products, and the modifiers that are defaults or only hints."""
    forms = set()
    families = (
        r"wgmma|cp\.async\.bulk|mbarrier|barrier\.cluster|fence|stmatrix|mapa|elect|setmaxnreg"
    )
    for opcode, operands in re.findall(rf"[\s{{;]((?:{families})[\w.:]*)([^;]*);", ptx):
        opcode = re.sub(r"m64n\d+|\.L2::cache_hint|::cta\b|\.aligned|\.tile", "", opcode)
        if "mma_async" in opcode:
            transposed = re.findall(r"\b[01]\b", operands.rpartition("}")[2])[-2:]
            is_shared = operands.count("{") == 1
            opcode += " from shared memory" if is_shared else " from registers"
            # How an operand lies does not depend on which 16-bit type it has.
            if "f16" in opcode:
                forms |= {
                    f"{side} transposed: {flag}"
                    for side, flag in zip("AB", transposed, strict=True)
                    if is_shared or side == "B"
                }
        forms.add(opcode)
    return forms


def test_our_kernels_use_only_forms_that_theirs_use(bench, cases):
    known = hopper_forms("".join((case / "kernel.ptx").read_text() for case in cases.values()))
    ours = []

    def add(*words):
        (trial,) = bench.tune("check", *words, "--arch", "sm_90a", "--budget", 1)["trials"]
        ours.append(bench.run("show", trial["id"], "--emit", "ptx").stdout)
        assert "wgmma" in ours[-1]

    tiles = {"tile_m": 128, "tile_n": 256, "cluster_size": 2}
    add("--space", "matmul.json", *settings(M=136, N=64, K=64, T="f16", **tiles))
    for element in ("f16", "bf16"):
        problem = {"H": 1, "HKV": 1, "S": 16, "L": 16, "D": 64, "CAUSAL": "true", "T": element}
        add("--space", "attention.json", *settings(**problem))
    for element in ("bf16", "i8", "f8E4M3FN", "f8E5M2", "f32"):
        add(*linear_layer(bench, 24, 64, 64, element, output="bf16" if element == "bf16" else None))
    # An arrival that also releases is the relaxed one with more order.
    assert hopper_forms("".join(ours)) - known <= {"barrier.cluster.arrive"}
