"""Who gets the full verification, and how its level, its gaps and a partial pass are shown."""

import csv
import io
import json
import shutil
import signal
import subprocess

import pytest
from harness import DATA, needs_ptxas, schedule, wait_until

# Too large for every candidate to be verified fully.
LARGE_COPY = """!t = tensor<1024x640xf32>
func.func @copy(%a: !t, %b: !t) -> !t {
  %r = linalg.copy ins(%a : !t) outs(%b : !t) -> !t
  return %r : !t
}
"""
MAXIMUM = """!in = tensor<${N}xf32>
func.func @f(%a: !in) -> tensor<f32> {
  %start = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : tensor<f32>
  %init = linalg.fill ins(%start : f32) outs(%empty : tensor<f32>) -> tensor<f32>
  %r = linalg.reduce { arith.maxnumf } ins(%a : !in) outs(%init : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
"""
# A width that does not divide N reads past the input.
UNMASKED = schedule(
    """%t, %l = transform.structured.tile_using_for %op tile_sizes [${w}] : (!op) -> (!op, !op)
    transform.structured.vectorize %t vector_sizes [${w}] {assume_dynamic_dims_match_vec_sizes} : !op""",
    "linalg.reduce",
)
CPU = ["--target", "cpu", "--threads", 1, "--strategy", "exhaustive"]
WEAKER = "earlier, weaker check"


def large(bench, *tiles):
    return [*bench.space(LARGE_COPY, parameters={"tile": list(tiles)}), *CPU]


def maximum(bench, size, *widths):
    problems = [{"N": size}]
    return [*bench.space(MAXIMUM, UNMASKED, problems=problems, parameters={"w": widths}), *CPU]


def levels(trials):
    return {trial["verification"] for trial in trials}


def test_only_verified_trials_of_a_large_problem_are_answers(bench):
    space = large(bench, 8, 16, 20, 32, 40, 64, 80, 128, 160, 320, 640, 1, 2, 4, 5, 10)
    result = bench.tune(*space)
    trials = {trial["id"]: trial for trial in bench.json("trials")}
    screened = [trial for trial in trials.values() if trial["verification"] == "screened"]
    assert result["screened"] == len(screened) > 0
    assert levels([result["best"], *(trials[tie] for tie in result["ties"])]) == {"full"}
    assert levels(bench.json("best", "--top", 99)) == {"full"}
    assert "only screened" in bench.run("export", "k", "--format", "t4").stderr

    pin = ["--set", f"tile={screened[0]['config']['tile']}"]
    bench.run("best", "--top", 1, *pin, status=1)
    assert not bench.json("best", "k", "--nearest", *pin)[0]["exact"]
    pinned = bench.tune(*space, *pin)["best"]
    assert (pinned["id"], pinned["verification"]) == (screened[0]["id"], "full")

    assert bench.tune("check", *space)["screened"] == 0
    assert {(t["status"], t["verification"]) for t in bench.json("trials")} == {("ok", "full")}


def test_a_read_past_a_large_input_does_not_win(bench):
    result = bench.tune(*maximum(bench, 1_100_002, 64, 2))
    assert result["best"]["config"] == {"w": 2}
    assert bench.trials_by("w")[64]["status"] == "wrong_result"


def test_regress_verifies_a_large_problem_fully(bench):
    space = maximum(bench, 1_100_002, 2)
    bench.tune(*space)
    bench.write("schedule.mlir", UNMASKED.replace("${w}", "${32 * w}"))
    run = bench.run("regress", "--space", "k.json", "--target", "cpu", "--accept", status=1)
    assert "wrong_result" in run.stdout + run.stderr
    assert bench.sql("SELECT accepted FROM checks") == [(0,)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_cut_short_leaves_a_verified_winner(bench, stop):
    process = bench.start(*large(bench, *range(1, 640)))
    wait_until(lambda: bench.stored() >= 4)
    process.send_signal(stop)
    process.communicate()
    assert "screened" in levels(bench.json("trials"))
    assert levels(bench.json("best")) == {"full"}
    assert bench.sql("SELECT verification FROM best") == [("full",)]


def test_a_merge_keeps_a_verification_and_makes_no_screened_trial_win(bench):
    bench.tune(*bench.space(parameters={"tile": [8, 16]}), *CPU, "--db", "verified.db")
    shutil.copy(bench.folder / "verified.db", bench.folder / "killed.db")
    bench.sql("UPDATE trials SET verification = 'screened'", "killed.db")
    bench.sql("UPDATE studies SET winner = NULL", "killed.db")
    bench.run("merge", "killed.db")
    bench.run("best", status=1)
    bench.run("export", "k", "--format", "library", "-o", "lib", status=1)
    for source in ["verified.db", "killed.db"]:
        bench.run("merge", source)
        assert levels(bench.json("trials")) == levels(bench.json("best")) == {"full"}


def test_gaps_are_shown_wherever_the_winner_is(bench):
    space = [*bench.space(parameters={"tile": [8]}), *CPU]
    bench.tune(*space)
    gap = "a dropped term */ may pass\n#error @NAME@ </script> \\"
    bench.sql(f"UPDATE trials SET gaps = '{json.dumps([gap])}'")
    rerun = bench.run(*space)
    assert rerun.stderr.count("a dropped term") == rerun.stdout.count("a dropped term") == 1
    assert bench.tune(*space)["gaps"] == bench.json("best")[0]["gaps"] == [gap]
    assert bench.json("show", 1)["gaps"] == [gap]
    for command in [["best"], ["show", 1]]:
        assert "a dropped term" in bench.run(*command).stdout

    def exported(kind):
        return bench.run("export", "k", "--format", kind).stdout

    assert json.loads(exported("t4"))["results"][0]["tiletune"]["gaps"] == [gap]
    assert json.loads(exported("benchmark"))["benchmarks"][0]["gaps"] == [gap]
    assert json.loads(next(csv.DictReader(io.StringIO(exported("csv"))))["gaps"]) == [gap]
    (line,) = [line for line in exported("schedule").splitlines() if "#error" in line]
    assert line.startswith("// gap in the verification: a dropped term")
    bench.run("export", "k", "--format", "library", "-o", "lib")
    assert "a dropped term" in (bench.folder / "lib/k.h").read_text()
    subprocess.run(["cc", "-fsyntax-only", "-Werror", "lib/k.c"], cwd=bench.folder, check=True)


@pytest.mark.parametrize("version", [3, 4])
def test_a_result_of_the_weaker_check_is_marked_and_not_taken_over(bench, version):
    shutil.copy(DATA / f"format-{version}.db", bench.folder / "old.db")
    bench.run("merge", "old.db")
    (old,) = bench.json("best")
    assert old["verification"] == "earlier"
    assert WEAKER in bench.run("best").stdout
    export = bench.run("export", "fixture", "--format", "library", "-o", "lib")
    assert WEAKER in export.stderr
    assert WEAKER in (bench.folder / "lib/fixture.h").read_text()

    space = bench.space(name="fixture", parameters={"tile": [8, 16], "unused": [0, 1]})
    result = bench.tune(*space, *CPU)
    assert (result["reused"], result["best"]["verification"]) == (0, "full")
    assert bench.json("show", old["id"])["verification"] == "earlier"


def test_stored_code_that_cannot_be_built_again_for_its_check_does_not_win(bench):
    bench.tune(*maximum(bench, 1000, 8, 4))
    other = bench.trials_by("w")[4]["id"]
    space = maximum(bench, 1000, 8)
    bench.tune(*space)
    bench.sql(
        f"UPDATE trials SET verification = NULL, kernel = (SELECT kernel FROM trials WHERE id = {other})"
    )
    bench.sql(f"DELETE FROM trials WHERE id = {other}")
    assert WEAKER in bench.run("best").stdout
    assert bench.tune(*space, status=1)["best"] is None
    assert "gave other code" in bench.trials_by("w")[8]["reason"]


def test_an_imported_time_is_not_called_verified(bench):
    bench.run("import", bench.write("k.csv", "tile,time_ms\n8,1.5\n"))
    assert bench.json("best", "--imported")[0]["verification"] == "none"
    assert "not verified by tiletune" in bench.run("show", 1).stdout


def test_a_compile_warning_stays_with_its_trial(bench):
    tiling = (
        "%t, %l = transform.structured.tile_using_forall %op tile_sizes [500] : (!op) -> (!op, !op)"
    )
    space = bench.space(MAXIMUM, schedule(tiling, "linalg.reduce"), problems=[{"N": 1000}])
    bench.start(*space, *CPU).communicate()
    assert "not thread safe" in bench.json("trials")[0]["note"]


# With "hole", one thread deep inside the grid stores nothing.
GRID = """!t = memref<${B * 256}xi8>
func.func @f(%in: !t, %out: !t) {
  %hole = arith.constant ${12345 * 256 + 7 if v == 'hole' else -1} : index
  %c256 = arith.constant 256 : index
  scf.forall (%b) in (${B}) {
    scf.forall (%t) in (256) {
      %base = arith.muli %b, %c256 : index
      %i = arith.addi %base, %t : index
      %stores = arith.cmpi ne, %i, %hole : index
      %x = memref.load %in[%i] : !t
      scf.if %stores { memref.store %x, %out[%i] : !t }
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>]}
  return
}
"""


def check_grid(bench, blocks, variant):
    parameters = {"v": ["right", "hole"]}
    space = bench.space(GRID, None, problems=[{"B": blocks}], parameters=parameters)
    return ["check", *space, "--target", "cuda", "--set", f"v={variant}"]


@needs_ptxas
def test_a_partial_check_says_so_and_a_full_one_finds_the_fault(bench):
    check = check_grid(bench, 49152, "hole")
    text = bench.run(*check).stdout
    (trial,) = bench.json("trials")
    assert 0 < trial["blocks_run"] == trial["coverage"] < 0.2
    assert text.count(f"{100 * (1 - trial['blocks_run']):.3g}% never ran") == 2
    assert "passed" not in text
    assert bench.tune(*check, "--full", status=1)["statuses"] == {"wrong_result": 1}


@needs_ptxas
def test_a_full_check_looks_for_races_in_every_block(bench):
    check = check_grid(bench, 6144, "right")
    assert "all blocks ran, but only" in bench.run(*check).stdout
    assert "all blocks ran, with race detection" in bench.run(*check, "--full").stdout
    result = bench.tune(*check, "--full")
    assert (result["reused"], result["trials"][0]["coverage"]) == (1, 1)
