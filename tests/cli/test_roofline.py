"""The least work of a payload, the device's limits, and a winner's share of them."""

import pytest
from graphs import Graph

CPU = ["--target", "cpu", "--threads", 1]


def tune(bench, make, *words):
    graph = Graph()
    bench.write("f.mlir", graph.text(make(graph)))
    return bench.tune("--space", "f.mlir", *CPU, "--budget", 1, *words)


def integer_sum(g):
    return g.op("arith.addi", g.input(64, 96, element="i32"), g.input(96, element="i32"))


WORK = {
    "product": (lambda g: g.matmul(g.input(32, 48), g.input(48, 64)), 4608, 2048, 196608, "f32"),
    "integers": (integer_sum, 6240, 6144, 6144, "i32"),
    "slice": (lambda g: g.slice(g.input(512, 64), 0, 8, 16), 1024, 1024, 0, "f32"),
}


@pytest.mark.parametrize("name", WORK)
def test_the_least_work_is_counted(bench, name):
    make, read, written, operations, element = WORK[name]
    tune(bench, make)
    assert bench.sql("SELECT least_read, least_written, least_flops, flops_type FROM studies") == [
        (4 * read, 4 * written, operations, element)
    ]


def test_a_gather_counts_only_the_rows_that_it_reads(bench):
    tune(bench, lambda g: g.gather(g.input(4096, 64), 10))
    ((read, written),) = bench.sql("SELECT least_read, least_written FROM studies")
    assert written == 10 * 64 * 4
    assert written <= read <= written + 10 * 8


def test_the_share_follows_from_the_stored_limits(bench):
    result = tune(
        bench, lambda g: g.matmul(g.input(128, 128), g.input(128, 128)), "--cache", "warm"
    )
    ((peak,),) = bench.sql("SELECT peak_flops FROM studies")
    share = 2 * 128**3 / peak / (result["best"]["time_us"] * 1e-6)
    for record in (result, result["best"], *bench.json("best")):
        assert (record["limit"], record["share_of_limit"]) == ("compute", pytest.approx(share))
    text = bench.run("--space", "f.mlir", *CPU, "--budget", 1, "--cache", "warm").stdout
    assert f"{share:.0%} of the compute limit" in text


def test_the_limits_are_measured_once_and_a_kernel_that_beats_them_has_no_share(bench):
    space = [*bench.space(parameters={"tile": [1]}), *CPU]
    assert bench.tune(*space)["limit"] == "memory"
    bench.sql("UPDATE studies SET peak_read = 1e15, peak_write = 1e15, peak_copy = 1e15")
    bench.space(name="other", parameters={"tile": [1]})
    assert bench.tune(*space)["share_of_limit"] < 1e-3
    bench.sql("UPDATE studies SET peak_read = 1, peak_write = 1, peak_copy = 1")
    assert {(best["share_of_limit"], best["limit"]) for best in bench.json("best")} == {
        (None, None)
    }


def test_a_check_has_no_limit(bench):
    result = bench.tune("check", *bench.space(parameters={"tile": [8]}), "--target", "cpu")
    assert result["share_of_limit"] is None
