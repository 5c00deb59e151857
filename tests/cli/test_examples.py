"""The shipped examples, and the docs' table of them."""

import json
import re

import pytest
from harness import DATA, ROOT, TARGETS, schedule

FOLDER = ROOT / "search-spaces" / "examples"
EXAMPLES = sorted(path.stem for path in FOLDER.glob("*.json"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_has_two_different_verified_kernels(bench, name):
    for target in TARGETS:
        result = bench.tune(
            "check", "--space", f"examples/{name}.json", "--target", target, "--budget", 3
        )
        assert set(result["statuses"]) <= {"checked", "duplicate"}, result["trials"]
        assert result["statuses"]["checked"] >= (2 if target == "cpu" else 1)


def test_the_docs_map_each_op_to_examples_that_use_it():
    listed = set()
    page = (ROOT / "docs" / "transforms.md").read_text()
    for ops, rest in re.findall(r"^\| (`[^|]+) \| (.*examples/.*)$", page, re.MULTILINE):
        for name in re.findall(r"examples/([\w-]+)\.mlir", rest):
            listed.add(name)
            for op in re.findall(r"`([\w.]+)`", ops):
                assert re.search(
                    rf"transform\.[\w.]*\b{op}\b", (FOLDER / f"{name}.mlir").read_text()
                )
    assert listed == set(EXAMPLES)


@pytest.mark.parametrize(
    "row", json.loads((DATA / "pack-shapes.json").read_text()), ids=lambda row: row["name"]
)
def test_pack_gives_the_known_shapes(bench, row):
    def tensor(shape):
        return f"tensor<{'x'.join(map(str, shape))}x{row['element_type']}>"

    types = [tensor(shape) for shape in row["operand_shapes"]]
    if row["op"] == "linalg.generic":
        reduced = row["packed_sizes"].index(4)
        kinds = ["reduction" if loop == reduced else "parallel" for loop in range(2)]
        op = f"""linalg.generic {{iterator_types = {json.dumps(kinds)},
  indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d{1 - reduced})>]}}
  ins(%a0 : {types[0]}) outs(%a1 : {types[1]}) {{
^bb0(%x: f16, %y: f16):
  %sum = arith.addf %x, %y : f16
  linalg.yield %sum : f16
}}"""
    else:
        op = f"{row['op']} ins(%a0, %a1 : {types[0]}, {types[1]}) outs(%a2 : {types[2]})"
    arguments = ", ".join(f"%a{i}: {kind}" for i, kind in enumerate(types))
    text = f"func.func @f({arguments}) -> {types[-1]} {{\n%r = {op} -> {types[-1]}\nreturn %r : {types[-1]} }}\n"
    text += schedule(
        f"transform.structured.pack %op packed_sizes = {row['packed_sizes']} : (!op) -> !op",
        row["op"],
    )
    run = bench.run(
        bench.write("k.mlir", text),
        "--emit",
        "scheduled",
        program="tune-compile",
        status=int("error" in row),
    )
    if "error" in row:
        assert row["error"] in run.stderr
        return
    packs = re.findall(
        r"linalg.pack %\w+ (padding_value\S* : \w+\) )?inner_dims_pos = (\[.*?\]) inner_tiles = (\[.*?\])",
        run.stdout,
    )
    found = [
        {"inner_dims_pos": json.loads(at), "inner_tiles": json.loads(tiles), "padded": bool(pad)}
        for pad, at, tiles in packs
    ]
    assert found == row["packs"]
    assert run.stdout.count("linalg.unpack") == row["unpacks"]
    (generic,) = [line for line in run.stdout.splitlines() if "linalg.generic" in line]
    assert json.dumps(row["iterator_types"]) in generic
    assert re.findall(r"tensor<\w+>", generic) == [tensor(shape) for shape in row["packed_shapes"]]
