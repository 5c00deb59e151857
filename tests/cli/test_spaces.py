"""The shipped spaces: right at any size on both targets, and well formed for a GPU."""

import re

import pytest
from harness import ROOT, TARGETS, needs_ptxas, settings

CONV = {"N": 2, "H": 9, "W": 7, "C": 24, "F": 40, "R": 3, "S": 3, "STRIDE": 2}
ATTENTION = {"B": 2, "H": 2, "HKV": 1, "S": 37, "L": 53, "D": 24}
RAGGED = [
    ("attention", {**ATTENTION, "CAUSAL": "true", "T": "f16"}),
    ("attention", {**ATTENTION, "CAUSAL": "false", "T": "f32"}),
    ("copy3d", {"D0": 3, "D1": 5, "D2": 1031}),
    ("pad", {"D0": 13, "D1": 1000, "LOW": 3, "HIGH": 5}),
    ("pad", {"D0": 5, "D1": 301, "LOW": 2, "HIGH": 7, "T": "i32"}),
    ("transpose", {"D0": 67, "D1": 131}),
    ("transpose", {"D0": 200, "D1": 136, "T": "f16"}),
    ("pack", {"D0": 45, "D1": 100}),
    ("pack", {"D0": 9, "D1": 23, "P0": 4, "P1": 7, "T": "f16"}),
    ("reduce", {"D0": 19, "D1": 1203, "AXIS": 1, "OP": "max"}),
    ("reduce", {"D0": 1100, "D1": 88, "AXIS": 0, "OP": "sum", "T": "f16"}),
    ("matmul", {"M": 37, "N": 83, "K": 141, "T": "f32"}),
    ("matmul", {"M": 70, "N": 72, "K": 136, "T": "f16"}),
    ("matmul-bias-relu", {"M": 29, "N": 35, "K": 531, "T": "bf16"}),
    ("conv2d", {**CONV, "T": "f16"}),
    ("conv2d", {**CONV, "C": 3, "F": 17, "R": 4, "STRIDE": 1, "T": "f32"}),
]


def ones(names, **others):
    return {**dict.fromkeys(names.split(), 1), **others}


SINGLE = [
    ("attention", ones("B H HKV S L D", CAUSAL="false", T="f32")),
    ("copy3d", ones("D0 D1 D2")),
    ("pad", ones("D0 D1", LOW=0, HIGH=0)),
    ("transpose", ones("D0 D1")),
    ("pack", ones("D0 D1")),
    ("reduce", ones("D0 D1", OP="max")),
    ("matmul", ones("M N K")),
    ("matmul-bias-relu", ones("M N K")),
    ("conv2d", ones("N H W C F R S STRIDE")),
]


def name_of(value):
    return "x".join(map(str, value.values())) if isinstance(value, dict) else None


def check(bench, space, target, problem, *options, budget=1):
    """The results, once every trial has passed and nothing has been warned of."""
    words = ["--space", f"{space}.json", "--target", target, "--budget", budget, "--jobs", 1]
    done = bench.run("check", *words, *options, *settings(**problem))
    # A softmax does not change with its maximum, or when a number is added to every score.
    assert done.stderr.count("warning") == done.stderr.count("no test data exposes") * (
        space == "attention"
    )
    trials = bench.json("trials")
    assert {trial["status"] for trial in trials} <= {"checked", "duplicate"}, done.stdout
    return trials


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("space", "problem"), RAGGED, ids=name_of)
def test_ragged_sizes_pass_for_the_default_and_others(bench, space, target, problem):
    assert len(check(bench, space, target, problem, budget=3)) == 3


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("space", "problem"), SINGLE, ids=name_of)
def test_size_one_passes(bench, space, target, problem):
    assert check(bench, space, target, problem)


def test_every_shipped_space_is_tested():
    shipped = {path.stem for path in (ROOT / "search-spaces").glob("*.json")}
    assert shipped == {space for space, _ in RAGGED} == {space for space, _ in SINGLE}


def test_the_fused_matmul_has_the_plain_ones_parameters():
    plain, fused = (
        (ROOT / "search-spaces" / name).read_text().partition('"schedule"')[2]
        for name in ["matmul.json", "matmul-bias-relu.json"]
    )
    assert plain == fused


@needs_ptxas
@pytest.mark.parametrize(
    ("space", "problem"),
    [
        ("copy3d", {"D0": 3, "D1": 37, "D2": 1000}),
        ("copy3d", {"D0": 300, "D1": 3, "D2": 16, "T": "i8"}),
        ("transpose", {"D0": 48, "D1": 1040, "T": "f16"}),
        ("pack", {"D0": 131, "D1": 1040, "P0": 16, "P1": 4}),
        ("pad", {"D0": 100, "D1": 1000}),
        ("pad", {"D0": 100, "D1": 1000, "LOW": 0, "HIGH": 24}),
        ("transpose", {"D0": 500, "D1": 1004}),
        ("transpose", {"D0": 520, "D1": 1000, "T": "f16"}),
        ("pack", {"D0": 100, "D1": 1004}),
        ("pack", {"D0": 100, "D1": 1000, "T": "f16"}),
        ("reduce", {"D0": 500, "D1": 1004, "AXIS": 1, "OP": "sum"}),
        ("reduce", {"D0": 1100, "D1": 1004, "AXIS": 0, "OP": "max"}),
        ("reduce", {"D0": 300, "D1": 1000, "AXIS": 0, "OP": "sum", "T": "f16"}),
    ],
    ids=name_of,
)
def test_data_movement_is_wide_dense_and_free_of_conflicts(bench, space, problem):
    (trial,) = check(bench, space, "cuda", problem)
    for launch in trial["launches"]:
        assert launch["load_bits"] == launch["store_bits"] == [128]
        assert min(launch["load_sector_use"], launch["store_sector_use"]) >= 0.9
        assert launch["spill_bytes"] == 0
        assert not launch.get("bank_conflicts_per_request")


@needs_ptxas
@pytest.mark.parametrize(
    ("sizes", "arch"), [((1500, 1424, 112), "sm_80"), ((200, 136, 168), "sm_90")]
)
def test_the_half_matmul_is_a_pipeline_of_tensor_cores(bench, sizes, arch):
    problem = {**dict(zip("MNK", sizes, strict=True)), "T": "f16"}
    (trial,) = check(bench, "matmul", "cuda", problem, "--arch", arch)
    (launch,) = trial["launches"]
    assert (launch["spill_bytes"], launch["bank_conflicts_per_request"]) == (0, 0)
    ptx = bench.run("show", trial["id"], "--emit", "ptx").stdout
    assert "ldmatrix" in ptx
    assert "cp.async.cg.shared.global" in ptx
    # Three stages: one in use, one that may be unfinished, and one being started.
    assert re.findall(r"cp\.async\.wait_group\s+(\d+)", ptx)[0] == "1"
    assert not re.search(r"(ld|st)\.global", ptx[: ptx.rindex("mma.sync")])


SMALL_TILES = {"tile_m": 32, "tile_n": 32, "tile_k": 32, "pack_m": 16, "pack_n": 32}


@needs_ptxas
@pytest.mark.parametrize(
    ("space", "problem", "splits", "blocks"),
    [
        # Seven rows of tiles are two groups of three and one row more.
        ("matmul", {"M": 200, "N": 72, "K": 520, "T": "f16"}, 3, 3 * 7 * 3),
        ("matmul", {"M": 150, "N": 35, "K": 141, "T": "f32"}, 2, 2 * 5 * 2),
        # Parts are whole tiles, so K = 136 has only five.
        ("matmul", {"M": 33, "N": 40, "K": 136, "T": "i8"}, 64, 5 * 2 * 2),
        ("matmul-bias-relu", {"M": 170, "N": 35, "K": 531, "T": "bf16"}, 4, 4 * 6 * 2),
        ("conv2d", {**CONV, "STRIDE": 1, "T": "f16"}, 2, 2 * 4 * 2),
        # Here the tile divides the channels, and a part ends within a pixel of the filter.
        ("conv2d", {**CONV, "C": 64, "T": "f16"}, 4, 4 * 2 * 2),
    ],
    ids=name_of,
)
def test_split_k_and_grouped_blocks_pass_at_ragged_sizes(bench, space, problem, splits, blocks):
    values = {**problem, **SMALL_TILES, "splits": splits, "group_m": 3}
    (trial,) = check(bench, space, "cuda", values)
    parts, _ = trial["launches"]
    assert parts["grid"] == [blocks, 1, 1]


@needs_ptxas
def test_the_default_splits_a_long_k(bench):
    (trial,) = check(bench, "matmul", "cuda", {"M": 40, "N": 24, "K": 4104, "T": "f16"})
    assert (trial["config"]["splits"], len(trial["launches"])) == (8, 2)


@needs_ptxas
def test_an_older_gpu_gets_plain_copies_and_multiply_adds(bench):
    assert check(
        bench, "matmul", "cuda", {"M": 70, "N": 64, "K": 136, "T": "f16"}, "--arch", "sm_75"
    )


@needs_ptxas
def test_more_than_48_kib_of_shared_memory_comes_from_the_launch(bench):
    values = {"M": 70, "N": 72, "K": 520, "T": "f16", "tile_k": 128, "stages": 4}
    (trial,) = check(bench, "matmul", "cuda", values)
    assert trial["launches"][0]["shared_bytes"] == 4 * (64 + 64) * 128 * 2


@pytest.mark.parametrize("packed", ["right", "both", "neither"])
def test_a_cpu_convolution_takes_no_memory_from_malloc(bench, packed):
    (trial,) = check(bench, "conv2d", "cpu", {**CONV, "packed": packed})
    assert "malloc" not in bench.run("show", trial["id"], "--emit", "asm").stdout
