"""Arguments and expected results from .npy and .safetensors files."""

import gzip
import io
import json
import math
import pickle
import struct
import zipfile

import pytest

CODES = {"b1": "?", "i1": "b", "u1": "B", "i4": "i", "u4": "I", "i8": "q", "V2": "H"}
CODES |= {"f2": "e", "f4": "f", "f8": "d"}


def pack(code, values):
    return struct.pack(f"<{len(values)}{CODES[code]}", *values)


def npy(values, shape, descr="<f4", fortran=False, version=1):
    """A file as numpy.save writes it. `values` may be its bytes."""
    text = f"{{'descr': {descr!r}, 'fortran_order': {fortran}, 'shape': {tuple(shape)}, }}"
    length = "<H" if version == 1 else "<I"
    text += " " * (-(len(text) + 9 + struct.calcsize(length)) % 64) + "\n"
    data = values if isinstance(values, bytes) else pack(descr[1:], values)
    return (
        b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length, len(text)) + text.encode() + data
    )


def safetensors(**tensors):
    """Each tensor is its type, its shape and its bytes."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, shape, contents) in tensors.items():
        offsets = [len(data), len(data) + len(contents)]
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        data += contents
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def copying(kind):
    return f"""func.func @f(%in: {kind}, %out: {kind}) {{
  linalg.copy ins(%in : {kind}) outs(%out : {kind})
  return
}}"""


SCALE = """!t = tensor<?x3xf32>
func.func @f(%x: !t, %a: f32) -> !t {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !t
  %empty = tensor.empty(%rows) : !t
  %y = linalg.map ins(%x : !t) outs(%empty : !t) (%v: f32, %unused: f32) {
    %p = arith.mulf %v, %a : f32
    linalg.yield %p : f32
  }
  return %y : !t
}"""
X = [1, 2, 3, 4, 5, 6]
X_FILE = npy(X, [2, 3])
CPU = ["--target", "cpu"]


def scaling(bench, x=None, y=None, **keys):
    bench.write("x.npy", X_FILE)
    bench.write("a.npy", npy([2], []))
    bench.write("y.npy", npy(y or [2 * value for value in X], [2, 3]))
    keys.setdefault("expected", {"0": {"file": "y.npy"}})
    arguments = {"0": x or {"file": "x.npy"}, "1": {"file": "a.npy"}}
    return [*bench.space(SCALE, None, arguments=arguments, **keys), *CPU]


def test_the_payload_is_checked_against_the_expected_result(bench):
    assert bench.tune(*scaling(bench))["statuses"] == {"ok": 1}
    assert "y.npy" in bench.refusal(*scaling(bench, y=[2, 4, 6, 8, 10, 13]))
    assert bench.tune(*scaling(bench))["reused"] == 1


def test_a_kernel_that_is_wrong_only_on_the_users_data_fails(bench):
    payload = """func.func @f(%in: memref<i32>, %out: memref<i32>) {
  %x = memref.load %in[] : memref<i32>
  %hash = arith.muli %x, %x : i32
  %rare = arith.constant 152399025 : i32
  %found = arith.cmpi eq, %hash, %rare : i32
  %y = arith.select %found, ${'%rare' if faulty else '%x'}, %x : i32
  memref.store %y, %out[] : memref<i32>
  return
}"""
    bench.write("x.npy", npy([12345], [], "<i4"))
    keys = {"parameters": {"faulty": [False, True]}, "arguments": {"0": {"file": "x.npy"}}}
    bench.tune(*bench.space(payload, None, **keys), *CPU)
    assert bench.trials_by("faulty")[True]["status"] == "wrong_result"
    assert "on the given data" in bench.trials_by("faulty")[True]["reason"]


def test_results_follow_the_contents_and_not_the_file(bench):
    space = scaling(bench, expected=None)
    bench.tune(*space)
    same = [
        npy([1, 4, 2, 5, 3, 6], [2, 3], fortran=True),
        npy(X, [2, 3], version=2),
        npy(X, [2, 3], version=3),
        X_FILE.replace(b"(2, 3), }  ", b"(2L, 3L), }"),
    ]
    for contents in same:
        bench.write("x.npy", contents)
        assert not bench.json("best")[0]["stale"]
    bench.write("m.safetensors", safetensors(b=("I8", [1], b"1"), w=("F32", [2, 3], pack("f4", X))))
    moved = scaling(bench, {"file": "m.safetensors", "tensor": "w"}, expected=None)
    assert bench.tune(*moved)["reused"] == 1

    scaling(bench, expected=None)
    bench.write("x.npy", npy([*X[:5], 7], [2, 3]))
    best = bench.run("best", "--json")
    assert json.loads(best.stdout)[0]["stale"]
    assert "a data file of the space 'k' has been edited" in best.stderr
    assert bench.tune(*space)["reused"] == 0
    assert [trial["stale"] for trial in bench.json("trials")] == [True, False]


def test_a_result_is_gated_with_its_data_and_exported_without(bench):
    space = scaling(bench)
    trial = bench.tune(*space)["best"]["id"]
    bench.run("regress", *space)
    (bench.folder / "x.npy").unlink()
    assert not bench.json("best")[0]["stale"]
    bench.run("show", trial, "--repro", "repro")
    assert "memref<2x3xf32>" in (bench.folder / "repro/bufferized.mlir").read_text()
    bench.run("export", "k", "--format", "library", "-o", "out")
    assert "f32[2][3], f32, f32[2][3]" in (bench.folder / "out/k.h").read_text()


def test_each_problem_may_have_its_own_file_beside_the_space(bench):
    for size in (2, 5):
        bench.write(f"sub/data/x-{size}.npy", npy(range(size), [size]))
    bench.write("sub/p.mlir", copying("memref<${N}xf32>"))
    data = {"file": "data/x-${N}.npy"}
    keys = {"arguments": {"0": data}, "targets": {"cpu": {"expected": {"1": data}}}}
    bench.write(
        "sub/k.json", json.dumps({"payload": "p.mlir", "problems": [{"N": 2}, {"N": 5}], **keys})
    )
    bench.run("--space", "sub/k.json", *CPU)
    bench.write("sub/data/x-5.npy", npy([1] * 5, [5]))
    assert [best["stale"] for best in bench.json("best")] == [False, True]
    assert bench.json("best", "k", "--set", "N=3", "--nearest")[0]["problem"] == {"N": 3}
    assert "x-3.npy does not exist" in bench.refusal("--space", "sub/k.json", *CPU, "--set", "N=3")


@pytest.mark.parametrize(
    ("element", "descr", "dtype", "values"),
    [
        ("i1", "|b1", "BOOL", [1, 0]),
        ("i8", "|u1", "I8", [255, 1]),
        ("index", "<i8", "U64", [3, 1]),
        ("f16", "<f2", "F16", [0.5, -3]),
        ("bf16", "<V2", "BF16", [0x3F80, 0xC000]),
        ("f64", "<f8", "F64", [math.pi, -1]),
    ],
)
def test_both_formats_agree_on_each_type(bench, element, descr, dtype, values):
    bench.write("x.npy", npy(values, [2], descr))
    bench.write("y.safetensors", safetensors(y=(dtype, [2], pack(descr[1:], values))))
    arguments = {"0": {"file": "x.npy"}}
    expected = {"1": {"file": "y.safetensors", "tensor": "y"}}
    space = bench.space(
        copying(f"memref<2x{element}>"), None, arguments=arguments, expected=expected
    )
    assert bench.tune("check", *space, *CPU)["statuses"] == {"checked": 1}


def test_a_strided_memref_takes_an_array_of_the_views_shape(bench):
    payload = """!in = memref<2x3xf32, strided<[1, 4], offset: 2>>
!out = memref<2x3xf32, strided<[8, 2]>>
func.func @f(%in: !in, %out: !out) {
  linalg.copy ins(%in : !in) outs(%out : !out)
  return
}"""
    bench.write("x.npy", X_FILE)
    keys = {"arguments": {"0": {"file": "x.npy"}}, "expected": {"1": {"file": "y.npy"}}}
    space = [*bench.space(payload, None, **keys), *CPU]
    bench.write("y.npy", X_FILE)
    assert bench.tune("check", *space)["statuses"] == {"checked": 1}
    bench.write("y.npy", npy(X, [2, 3], fortran=True))
    assert "does not give y.npy" in bench.refusal("check", *space)


def archive():
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as file:
        file.writestr("x.npy", X_FILE)
    return contents.getvalue()


WEIGHTS = safetensors(weight=("F32", [2, 3], pack("f4", X)), scale=("F8_E8M0", [1], b"1"))
UNREADABLE = [
    (npy(X, [2, 3], ">f4"), None, "the byte order is big-endian"),
    (npy(pickle.dumps(X), [2, 3], "|O"), None, "a pickled array"),
    (pickle.dumps(X), None, "this is a pickle"),
    (npy(bytes(24), [2, 3], [("shape", "<f4")]), None, "a structured array"),
    (npy(bytes(48), [2, 3], "<c8"), None, "the element type '<c8' is not supported"),
    (archive(), None, "a NumPy .npz or a PyTorch .pt file"),
    (gzip.compress(X_FILE), None, "gzipped"),
    (b"version https://git-lfs.github.com/spec/v1\n", None, "a Git LFS pointer"),
    (b"1,2,3\n4,5,6\n", None, "neither a .npy nor a .safetensors file"),
    (b"", None, "the file is empty"),
    (X_FILE[:-1], None, "truncated: it has 151 bytes, and needs at least 152"),
    (X_FILE[:30], None, "truncated"),
    (X_FILE.replace(b"shape", b"sh\0pe"), None, "the header is damaged"),
    (npy(X, [2, 3], version=4), None, "version 4"),
    (npy([], [0, 3]), None, "the shape [0, 3] has no elements"),
    (npy(X, [2**40, 2**40]), None, "over the limit of 1000 MiB"),
    (X_FILE, "weight", 'leave out "tensor"'),
    (WEIGHTS, None, 'name one of its tensors under "tensor": scale, weight'),
    (WEIGHTS, "weights", "it has no tensor 'weights'; did you mean 'weight'?"),
    (WEIGHTS, "scale", "the element type 'F8_E8M0' is not supported"),
    (WEIGHTS[:-2], "weight", "truncated"),
    (WEIGHTS.replace(b"[2, 3]", b"[2, 4]"), "weight", "offsets do not fit its shape and type"),
    (WEIGHTS.replace(b"[2, 3]", b"[2, 3,"), "weight", "the header is damaged"),
]


@pytest.mark.parametrize(("contents", "tensor", "cause"), UNREADABLE, ids=range(len(UNREADABLE)))
def test_a_file_that_cannot_be_read_gets_its_cause(bench, contents, tensor, cause):
    bench.write("data", contents)
    scaling(bench, {"file": "data", "tensor": tensor})
    message = bench.refusal("space", "k.json", *CPU)
    assert "k.json: arguments.0: data: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("x.npy", npy(X, [3, 2]), "x.npy has the shape [3, 2], which does not fit argument 0"),
        ("x.npy", npy(X, [2, 3], "<f8"), "x.npy has the element type f64, but argument 0 has f32"),
        ("a.npy", npy([2, 2], [2]), "a.npy has the shape [2], which does not fit argument 1"),
        ("y.npy", npy(X, [6]), "y.npy has the shape [6], but result 0 has [2, 3]"),
        ("y.npy", npy(X, [2, 3], "<i4"), "y.npy has the element type i32, but result 0 has f32"),
    ],
    ids=range(5),
)
def test_an_array_must_fit_its_operand(bench, name, contents, cause):
    space = scaling(bench)
    bench.write(name, contents)
    assert cause in bench.refusal(*space)


def test_the_space_must_fit_its_files(bench):
    assert 'but "shape" gives [4, 3]' in bench.refusal(
        *scaling(bench, {"file": "x.npy", "shape": [4, 3]})
    )
    assert "has no result 1" in bench.refusal(*scaling(bench, expected={"1": {"file": "y.npy"}}))
    varying = scaling(bench, {"file": "${p}.npy"}, parameters={"p": ["x"]})
    assert "'p' is a parameter" in bench.refusal(*varying)
