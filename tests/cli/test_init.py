"""tune init, and through it payloads of every kind."""

import random
import shutil

import pytest
from harness import COPY, DATA, TARGETS


def assert_all_pass(bench, stem, *words):
    bench.run("init", f"{stem}.mlir")
    for target in TARGETS:
        run = bench.run(
            "check", "--space", f"{stem}.json", "--target", target, "--budget", 4, *words
        )
        assert "warning: the default" not in run.stderr
    assert {trial["status"] for trial in bench.json("trials")} <= {"checked", "duplicate"}, (
        run.stdout
    )


@pytest.mark.parametrize("path", sorted((DATA / "payloads").iterdir()), ids=lambda path: path.stem)
def test_the_written_space_works_as_it_stands(bench, path):
    shutil.copy(path, bench.folder)
    assert_all_pass(bench, path.stem)


@pytest.mark.parametrize("path", sorted((DATA / "payloads").iterdir()), ids=lambda path: path.stem)
def test_the_cuda_runner_passes_every_kind_of_argument(gpu, path):
    shutil.copy(path, gpu.folder)
    gpu.run("init", path.name)
    assert gpu.tune("--space", f"{path.stem}.json", "--target", "cuda", "--budget", 1)[
        "statuses"
    ] == {"ok": 1}


@pytest.mark.parametrize("seed", range(16))
def test_drawn_shapes_types_and_configurations_agree_with_the_reference(bench, seed):
    draw = random.Random(seed)
    m, n, k = (draw.choice([1, 2, 3, 7, 13, 16, 37, 64, 67]) for _ in range(3))
    element = draw.choice(["f16", "bf16", "f32", "f64", "i8", "i16", "i32", "i64"])
    kind = draw.choice(["tensor", "memref"])
    combine = draw.choice(
        ["addi", "minsi", "muli"] if element[0] == "i" else ["addf", "maximumf", "mulf"]
    )
    op, shapes, suffix = [
        ("add", [(m, n, k)] * 3, ""),
        ("transpose", [(m, n, k), (k, m, n)], "permutation = [2, 0, 1]"),
        (f"reduce {{ arith.{combine} }}", [(m, n, k), (m, k)], "dimensions = [1]"),
        ("matmul", [(m, k), (k, n), (m, n)], ""),
    ][seed % 4]
    types = [f"{kind}<{'x'.join(map(str, shape))}x{element}>" for shape in shapes]
    names = [f"%a{i}" for i in range(len(types))]
    call = f"linalg.{op} ins({', '.join(names[:-1])} : {', '.join(types[:-1])}) outs({names[-1]} : {types[-1]})"
    arguments = ", ".join(f"{name}: {kind}" for name, kind in zip(names, types, strict=True))
    if kind == "memref":
        text = f"func.func @f({arguments}) {{\n{call} {suffix}\nreturn }}"
    else:
        result = f"-> {types[-1]}"
        text = f"func.func @f({arguments}) {result} {{\n%r = {call} {suffix or result}\nreturn %r : {types[-1]} }}"
    bench.write("drawn.mlir", text)
    assert_all_pass(bench, "drawn", "--seed", seed)


def test_nothing_is_overwritten_unasked(bench):
    bench.write("sub dir/x.mlir", COPY)
    mine = bench.write("sub dir/x.cuda.mlir", "mine")
    assert "x.cuda.mlir exists" in bench.refusal("init", "sub dir/x.mlir")
    assert sorted(path.name for path in mine.parent.iterdir()) == ["x.cuda.mlir", "x.mlir"]
    assert mine.read_text() == "mine"
    assert bench.json("init", "sub dir/x.mlir", "--force")["space"] == "sub dir/x.json"
    assert bench.tune("--space", "sub dir/x.json", "--budget", 1)["statuses"] == {"ok": 1}


def test_a_broken_payload_is_refused_at_its_line(bench):
    bench.write("x.mlir", COPY.replace("linalg.copy", "linalg.cpy"))
    assert "x.mlir:2:" in bench.refusal("init", "x.mlir")
    assert [path.name for path in bench.folder.iterdir()] == ["x.mlir"]
