"""The JSON Schema for space files says what the reader says."""

import json
import re

import jsonschema
import pytest
from harness import COPY, ROOT

SCHEMA = json.loads((ROOT / "packaging/space.schema.json").read_text())
SHIPPED = sorted((ROOT / "search-spaces").rglob("*.json"))
STRING = r'("(?:[^"\\]|\\.)*")'


def complaints(space):
    return [error.message for error in jsonschema.Draft7Validator(SCHEMA).iter_errors(space)]


def read_lenient(path):
    text = re.sub(STRING + r"|//[^\n]*", r"\1", path.read_text())
    return json.loads(re.sub(STRING + r"|,(?=\s*[]}])", r"\1", text))


def test_the_schema_is_one():
    jsonschema.Draft7Validator.check_schema(SCHEMA)


def test_it_has_the_readers_keys(bench):
    bench.space(schedule=None, zzzzzzzz=1)
    known = set(bench.refusal("space", "k.json").partition("one of: ")[2].strip().split(", "))
    described = set(SCHEMA["definitions"]["section"]["properties"])
    assert described == set(SCHEMA["definitions"]["key"]["enum"]) == known - {"targets", "$schema"}


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_space_is_valid(path):
    assert complaints(read_lenient(path)) == []


def test_what_init_writes_is_valid(bench):
    bench.run("init", bench.write("mine.mlir", COPY))
    assert complaints(read_lenient(bench.folder / "mine.json")) == []


GOOD = [
    {},
    {"$schema": "space.schema.json"},
    dict.fromkeys(set(SCHEMA["definitions"]["key"]["enum"]) - {"payload"} | {"targets"}),
    {"payload": None, "targets": {"cpu": {"payload": "payload.mlir"}}},
    {"schedule": "payload.mlir", "targets": {"cpu": {"schedule": None}, "cuda": {}}},
    {"name": "n", "entry": "@copy", "libraries": ["payload.mlir"]},
    {"problems": [{"N": 1, "_t": "f16", "b": True, "order": [[0], 1.5]}]},
    {"parameters": {"a": 1, "b": "range(3)", "c": [[0, 1], "x"]}, "default": {"a": None, "b": 2}},
    {"parameters": {"a": [1, 2]}, "constraints": ["a > 1"]},
    {"arguments": {"0": {"shape": [8.0, "2 * 4"]}, "999": {"value": 0.5, "range": None}}},
    {"arguments": {"1": {"range": [0, "9"]}, "2": {}}},
    {"arguments": {"0": {"file": None, "tensor": None, "value": 1}}, "expected": {}},
    {"tolerance": 0, "bytes": "2**10", "flops": 1e9},
    {"tolerance": {"relative": 1e-3}},
]
BAD = [
    {"payload": None},
    {"payload": 1},
    {"payload": ""},
    {"paylaod": "payload.mlir"},
    {"name": ""},
    {"name": 1},
    {"schedule": ["payload.mlir"]},
    {"libraries": "payload.mlir"},
    {"libraries": ["payload.mlir"] * 32},
    {"problems": {"N": 1}},
    {"problems": []},
    {"problems": [{"N": n} for n in range(10_001)]},
    {"problems": [1]},
    {"problems": [{"1N": 1}]},
    {"problems": [{"for": 1}]},
    {"problems": [{"N": None}]},
    {"problems": [{"N": [{}]}]},
    {"parameters": ["a"]},
    {"parameters": {"a": []}},
    {"parameters": {"a": ""}},
    {"parameters": {"a": {"values": [1]}}},
    {"parameters": {"a": [None]}},
    {"constraints": "True"},
    {"constraints": [True]},
    {"constraints": [""]},
    {"constraints": ["True"] * 1001},
    {"default": [1]},
    {"parameters": {"a": [1]}, "default": {"a": {}}},
    {"entry": 0},
    {"arguments": [{}]},
    {"arguments": {"a": {}}},
    {"arguments": {"01": {}}},
    {"arguments": {"1000": {}}},
    {"arguments": {"0": {"size": [1]}}},
    {"arguments": {"0": {"shape": 8}}},
    {"arguments": {"0": {"shape": [0]}}},
    {"arguments": {"0": {"shape": [1.5]}}},
    {"arguments": {"0": {"value": [1]}}},
    {"arguments": {"0": {"range": [1]}}},
    {"arguments": {"0": {"range": [1, 2, 3]}}},
    {"arguments": {"0": {"range": [1, 2], "value": 1}}},
    {"arguments": {"0": {"file": 1}}},
    {"arguments": {"0": {"tensor": "w"}}},
    {"arguments": {"0": {"file": "x.npy", "value": 1}}},
    {"expected": {"0": {}}},
    {"expected": {"y": {"file": "y.npy"}}},
    {"expected": {"0": {"file": "y.npy", "shape": [1]}}},
    {"tolerance": -1},
    {"tolerance": "1e-3"},
    {"tolerance": {"rtol": 1}},
    {"tolerance": {"absolute": -1}},
    {"bytes": -1},
    {"flops": [1]},
    {"targets": []},
    {"targets": {"rocm": {}}},
    {"targets": {"cpu": None}},
    {"targets": {"cpu": {"targets": {}}}},
    {"targets": {"cuda": {"$schema": ""}}},
    {"targets": {"cpu": {"problems": []}}},
]


@pytest.mark.parametrize("keys", GOOD + BAD, ids=lambda keys: json.dumps(keys)[:60])
def test_schema_and_reader_agree(bench, keys):
    good = any(keys is case for case in GOOD)
    space = {"payload": bench.write("payload.mlir", COPY).name, **keys}
    bench.write("k.json", json.dumps(space))
    bench.run("space", "k.json", "--target", "cpu", status=0 if good else 2)
    assert (complaints(space) == []) == good
