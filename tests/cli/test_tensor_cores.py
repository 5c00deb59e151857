"""Tensor cores truncate. The emulator does so too, and the tolerance allows for it."""

import pytest
from harness import needs_ptxas, schedule

pytestmark = needs_ptxas

# The product leaves out the term `dropped`, if there is one of that number.
MATMUL = """!a = tensor<32x${K}xf16>
!b = tensor<${K}x32xf16>
!c = tensor<32x32xf32>
func.func @f(%a: !a, %b: !b, %c: !c) -> !c {
  %zero = arith.constant 0.0 : f16
  %dropped = arith.constant ${dropped} : index
  %empty = tensor.empty() : !b
  %masked = linalg.map ins(%b : !b) outs(%empty : !b) (%x: f16, %unused: f16) {
    %k = linalg.index 0 : index
    %isDropped = arith.cmpi eq, %k, %dropped : index
    %y = arith.select %isDropped, %zero, %x : f16
    linalg.yield %y : f16
  }
  %result = linalg.matmul ins(%a, %masked : !a, !b) outs(%c : !c) -> !c
  return %result : !c
}"""
CONTRACT = schedule(
    "transform.tiletune.gpu.contract %op "
    "{tile_sizes = [32, 32, 128], warp_tile_sizes = [32, 32]} : !op",
    "linalg.matmul",
)


@pytest.mark.parametrize(("depth", "arch"), [(14336, "sm_90"), (65536, "sm_90"), (65536, "sm_80")])
def test_a_long_product_passes_but_not_with_one_term_dropped(bench, depth, arch):
    keys = {"problems": [{"K": depth}], "parameters": {"dropped": [-1, depth - 1]}}
    bench.run("check", *bench.space(MATMUL, CONTRACT, **keys), "--arch", arch)
    trials = bench.trials_by("dropped")
    assert trials[-1]["status"] == "checked", trials[-1]["reason"]
    assert "wrong on small integers" in trials[depth - 1]["reason"]


def test_the_emulators_truncation_is_beyond_what_rounding_to_nearest_needs(bench):
    keys = {"problems": [{"K": 14336}], "parameters": {"dropped": [-1]}}
    # Ten times the error of rounding to nearest, in the all-positive sums of about 3,600.
    space = bench.space(MATMUL, CONTRACT, tolerance={"relative": 2e-5, "absolute": 0.01}, **keys)
    assert bench.tune("check", *space, "--arch", "sm_75")["statuses"] == {"checked": 1}
    (trial,) = bench.tune("check", *space, "--arch", "sm_80", status=1)["trials"]
    assert "wrong on all-positive data" in trial["reason"]
