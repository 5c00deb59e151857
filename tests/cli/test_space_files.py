"""Reading space files: untidy ones, wrong ones and huge ones."""

import gzip
import json
import resource

import pytest
from harness import COPY, SANITIZED, TILE, needs_ptxas, schedule, settings

CLEAN = """{"payload": "payload.mlir", "schedule": "schedule.mlir", "name": "größe // \\"/*𝛼",
"problems": [{"N": 64}], "parameters": {"tile": [4, 8, 16]},
"constraints": ["tile < N / 4"], "default": {"tile": 8}}
"""
UNTIDY = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16-unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "utf-32-unmarked": CLEAN.encode("utf-32-be"),
    "latin-1-comment": "/* größe **/".encode("latin-1") + CLEAN.encode(),
    "gzipped-utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "comments": ("// it's a \"space\n" + CLEAN.replace("[4,", "[4, /* 6, ] */") + "//").encode(),
    "commas": CLEAN.replace("16]}", "16, /* */ ], }").replace("8}}", "8,},\n}").encode(),
    "floats": CLEAN.replace("8", "8.0").replace("64", "6.4e1").encode(),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_file_reads_as_the_clean_one(bench, form):
    bench.space()
    bench.write("k.json", CLEAN)
    clean = bench.tune("--space", "k.json")
    bench.write("k.json", UNTIDY[form])
    bench.write("schedule.mlir", TILE.replace("\n", "\r\n").encode("utf-16"))
    assert bench.tune("--space", "k.json") == {**clean, "reused": 2}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"constraint": []}, "k.json: unknown key 'constraint'; did you mean 'constraints'?"),
        ({"targets": {"gpu": {}}}, "k.json: targets: unknown key 'gpu'"),
        ({"targets": {"cuda": {"shedule": ""}}}, "targets.cuda: unknown key 'shedule'; did you"),
        ({"constraints": ["1", "tiles > 1"]}, "constraints[1]: unknown name 'tiles'; did you mean"),
        ({"constraints": ["8 % (tile - 4)"]}, "k.json: constraints[0]: division by zero in"),
        ({"constraints": ["tile > 99"]}, "k.json: constraints[0]: the space is empty"),
        ({"constraints": "tile > 1"}, "k.json: constraints: expected a list"),
        ({"parameters": {"tile": []}}, "k.json: parameters.tile: there are no values"),
        ({"parameters": {"tile": [None]}}, "k.json: parameters.tile: expected a number"),
        ({"parameters": {"tile": [2**70]}}, "k.json: parameters.tile[0]: 1180591620717411303424"),
        ({"parameters": {"tile": [1], "b": "[tile]"}}, "parameters.b: 'tile' is a parameter"),
        ({"parameters": {"tiles": [1]}}, "schedule.mlir:5:69: unknown name 'tile'; did you mean"),
        ({"parameters": {"a b": [1]}}, "k.json: parameters.a b: a name is made of"),
        ({"default": {"tyle": 4}}, "k.json: default: unknown key 'tyle'; did you mean 'tile'?"),
        ({"problems": [{"N": 1}, {}]}, "k.json: problems[1]: 'N' has no value"),
        ({"problems": [{"tile": 1}]}, "parameters.tile: the problems have this name too"),
        ({"arguments": {"a": {}}}, "k.json: arguments.a: a key here is an argument's position"),
        ({"tolerance": -1}, "k.json: tolerance: a tolerance cannot be negative"),
    ],
)
def test_a_wrong_file_is_refused_with_the_place_and_the_fix(bench, keys, message):
    space = bench.space(**{"parameters": {"tile": [4, 8]}, **keys})
    assert message in bench.refusal("space", "k.json")
    assert message in bench.refusal(*space)
    assert not (bench.folder / "tune.db").exists()


HEAD = '{"payload": "payload.mlir", '
TEXTS = {
    "k.json: parameters: duplicate key 'a'": HEAD + '"parameters": {"a": [1], "a": [2]}}',
    "k.json:2:1: not valid JSON: Missing a comma": '{"payload": "payload.mlir"\n"name": "x"}',
    "k.json:1:33: a comment is not closed": HEAD + "/* }",
    "k.json: tolerance: a number must be finite": HEAD + '"tolerance": NaN}',
    "k.json: not valid UTF-16": (HEAD + '"name": "\udc00"}').encode("utf-16", "surrogatepass"),
    "k.json: not a text file": (HEAD + "\0}").encode("utf-16"),
    "k.json: the file is empty": "// nothing",
    'k.json: "payload" is missing': "{}",
    "k.json: expected an object": "[]",
    "k.json: payload: gone.mlir does not exist": '{"payload": "gone.mlir"}',
    "k.json: the file is over the limit of 4 MiB": " " * (5 << 20),
    "/dev/zero: not a text file": '{"payload": "/dev/zero"}',
    "the nesting is over the limit of 32 levels": "[" * 1_000_000,
    "parameters.a: the list is over the limit of 100000": HEAD
    + f'"parameters": {{"a": {[0] * 200_000}}}}}',
    "parameters.a: a list of 1000000000000 items": HEAD + '"parameters": {"a": "range(10**12)"}}',
}


@pytest.mark.parametrize("message", TEXTS)
def test_broken_or_huge_text_is_refused_in_bounded_memory(bench, message):
    bench.space()
    bench.write("k.json", TEXTS[message])

    def cap():
        # AddressSanitizer reserves terabytes.
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    assert message in bench.refusal("space", "k.json", "--target", "cpu", preexec_fn=cap)


def test_counts_lists_and_samples(bench):
    parameters = {"tile": "divisors(N)", "order": [[0, 1], [1, 0]], "fast": [True, False, True]}
    bench.space(problems=[{"N": 12}], parameters=parameters, constraints=["tile > 2 or fast"])
    assert bench.json("space", "k.json") == {"declared": 24, "valid": 20}
    assert bench.json("space", "k.json", *settings(N=7, order=[1, 0])) == {
        "declared": 4,
        "valid": 3,
    }
    listed = bench.json("space", "k.json", "--list")
    assert len({json.dumps(entry) for entry in listed}) == 20
    sample = bench.json("space", "k.json", "--sample", 5, "--seed", 1)
    assert len(sample) == 5
    assert all(entry in listed for entry in sample)
    assert sample != bench.json("space", "k.json", "--sample", 5, "--seed", 2)


def test_an_mlir_error_points_at_the_users_line_and_is_reported_once(bench):
    line = "%t, %l = transform.structured.tile_using_for %op tile_sizes ${[0] * tile} oops"
    text = schedule("// ${not_a_hole}\n    " + line)
    errors = bench.refusal(*bench.space(COPY, text, parameters={"tile": "range(1, 30)"}))
    assert errors.count("schedule.mlir:") == 1
    assert f"schedule.mlir:6:{4 + line.index(' oops') + 1}:" in errors
    assert "all 29 configurations fail" in errors
    assert bench.stored() == 0


def test_a_schedule_broken_for_the_default_alone_is_tuned(bench):
    space = bench.space(parameters={"tile": ["oops", 8]}, default={"tile": "oops"})
    assert bench.tune(*space)["statuses"] == {"ok": 1, "compile_error": 1}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--space", "copy3.json"], "did you mean 'copy3d.json'?"),
        (["--space", "copy3d", "--budgt", "5"], "did you mean '--budget'?"),
        (["--space", "copy3d", "--budget", "0"], "--budget: expected"),
        (["--space", "copy3d", "--budget", "5x"], "--budget: expected"),
        (["--space", "copy3d", "--threads", "-1"], "--threads: expected"),
        (["--space", "copy3d", "--timeout", "nan"], "--timeout: expected"),
        (["--space", "copy3d", "--set", "tile1=2"], "did you mean 'tile_1'?"),
        (["--space", "copy3d", "--set", "D0"], "expected NAME=VALUE"),
        (["--space", "copy3d", "--set", "D0=big"], "--set D0: expected an integer"),
        (["--space", "copy3d", "--db", "no/such.db"], "its folder does not exist"),
        (["bets"], "did you mean 'best'?"),
        ([], "nothing to do"),
    ],
)
def test_a_wrong_command_line_is_refused(bench, words, message):
    assert message in bench.refusal(*words)


@needs_ptxas
@pytest.mark.parametrize(("arch", "valid"), [("sm_75", 1), ("sm_86", 2), ("sm_90", 3)])
def test_a_constraint_reads_the_limits_of_the_architecture(bench, arch, valid):
    space = bench.space(
        parameters={"tile": [4, 8, 16]}, constraints=["tile * 12000 <= max_shared_bytes_per_block"]
    )
    assert bench.tune("check", *space, "--arch", arch, "--budget", 1)["valid"] == valid
