"""`tune best` and `tune trials`: filters, formats, stale results and untuned sizes."""

import csv
import io
import shutil

import pytest
from harness import COPY, DATA, TILE, settings

SIZED = COPY.replace("64x64", "${N}x${N}")


@pytest.fixture
def tuned(bench):
    """Two sizes, whose tiles must divide them."""
    space = bench.space(
        SIZED,
        problems=[{"N": 32}, {"N": 512}],
        parameters={"tile": [-1, 3, 8, 16, 32]},
        constraints=["N % tile == 0"],
    )
    bench.run(*space, "--target", "cpu")
    return bench


def test_top_is_for_each_problem_and_starts_with_the_winner(tuned):
    leaders = tuned.json("best", "--top", 2)
    assert [trial["problem"]["N"] for trial in leaders] == [32, 32, 512, 512]
    assert leaders[::2] == tuned.json("best")
    times = [trial["time_us"] for trial in tuned.json("trials", "--top", 2, "--set", "N=512")]
    every = tuned.json("trials", "--status", "ok", "--set", "N=512")
    assert times == sorted(trial["time_us"] for trial in every)[:2]
    assert len(tuned.json("trials", "--top", 1, "--status", "rejected")) == 2


def test_a_device_is_named_whole_or_in_part(tuned):
    tuned.sql("UPDATE studies SET device = iif(problem LIKE '%32%', 'Chip A', 'Chip A2')")

    def devices(name, **options):
        return [trial["device"] for trial in tuned.json("best", "--device", name, **options)]

    assert devices("Chip A") == ["Chip A"]
    assert devices("chip") == ["Chip A", "Chip A2"]
    assert devices("%' OR 1 --", status=1) == []
    nearest = tuned.json("best", "k", "--nearest", "--set", "N=64", "--device", "A2")
    assert [(t["device"], t["tuned_problem"]) for t in nearest] == [("Chip A2", {"N": 512})]
    assert "2 results" in tuned.refusal("tune.db", "k", "N=64", program="look-up")


def test_csv_has_the_jsons_values_and_no_formulas(bench):
    texts = ["=1+1", "@x", 'a,"b"\nc', " -2"]
    bench.run(*bench.space(parameters={"tile": [-1, 8], "text": texts}), "--target", "cpu")
    text = bench.run("trials", "--csv").stdout
    assert text == bench.run("trials", "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert {row["config.text"] for row in rows} == {"'=1+1", "'@x", 'a,"b"\nc', "' -2"}
    assert {row["config.tile"] for row in rows} == {"-1", "8"}
    assert [float(row["time_us"] or 0) for row in rows] == [
        trial["time_us"] or 0 for trial in bench.json("trials")
    ]
    assert bench.run("export", "k", "--format", "csv").stdout == text


def test_the_nearest_size_answers_with_a_valid_configuration_and_no_time(tuned):
    def nearest(size):
        (answer,) = tuned.json("best", "k", "--nearest", *settings(N=size))
        return answer

    assert nearest(32)["exact"]
    assert nearest(32)["time_us"] > 0
    near = nearest(384)
    assert (near["exact"], near["adjusted"], near["time_us"]) == (False, False, None)
    assert (near["problem"], near["tuned_problem"]) == ({"N": 384}, {"N": 512})
    odd = nearest(33)
    assert (odd["adjusted"], odd["config"], odd["tuned_problem"]) == (True, {"tile": 3}, {"N": 32})
    assert "inexact" in tuned.run("best", "k", "--nearest", "--set", "N=33").stdout
    assert tuned.json("best", "k", "--set", "N=33", status=1) == []
    assert "is no size" in tuned.refusal("best", "k", "--nearest", "--set", "N=-8")
    assert "no name 'M'" in tuned.refusal("best", "k", "--nearest", "--set", "M=1")
    assert tuned.run("tune.db", "k", "N=33", program="look-up").stdout.startswith(
        "tile=3 (inexact)"
    )


def test_an_edited_schedule_makes_its_results_stale(tuned):
    assert not any(trial["stale"] for trial in tuned.json("trials"))
    tuned.write("schedule.mlir", TILE.replace("[0, ${tile}]", "[${tile}, 0]"))
    assert all(trial["stale"] for trial in tuned.json("best") + tuned.json("trials"))
    run = tuned.run("best")
    assert ", stale" in run.stdout
    assert "has been edited" in run.stderr
    tuned.run("tune.db", "k", "N=32", program="look-up", status=1)
    tuned.run("--space", "k.json", "--set", "N=32")
    assert [trial["stale"] for trial in tuned.json("best")] == [False]
    # Without the file, the version that was tuned last decides.
    (tuned.folder / "k.json").rename(tuned.folder / "moved.json")
    assert {trial["stale"] for trial in tuned.json("trials")} == {True, False}
    assert "name it with --space" in tuned.refusal("best", "k", "--nearest", "--set", "N=64")
    assert "is the space 'moved', not 'k'" in tuned.refusal("best", "k", "--space", "moved.json")


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5, 6])
def test_each_format_is_read_in_place_and_upgraded_whole_by_a_writer(bench, version):
    fixture = DATA / f"format-{version}.db"
    shutil.copy(fixture, bench.folder / "tune.db")
    before = bench.json("trials")
    assert len(before) == 6
    assert (bench.folder / "tune.db").read_bytes() == fixture.read_bytes()
    bench.run(*bench.space(parameters={"tile": [8]}), "--target", "cpu")
    assert bench.sql("PRAGMA user_version") == [(6,)]
    assert bench.json("trials", "fixture") == before
