"""`tune regress` and `tune compare`. No verdict here rests on a real clock: the stand-in driver's
times follow a block's threads, and `compare` gets its samples by SQL."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from harness import COPY, TILE, schedule

REGRESS = ["regress", "--space", "k.json"]


def mapped(threads):
    """The stand-in takes 10 + 6400 / threads microseconds."""
    return schedule(
        f"""transform.tiletune.gpu.map %op {{tile_sizes = [0, 0], total_num_threads = {threads},
          desired_bit_alignment = 128}} : !op"""
    )


def regress(bench, *words, **options):
    (result,) = bench.json(*REGRESS, *words, **options)["results"]
    return result


def test_a_slowdown_fails_until_it_is_accepted(gpu):
    gpu.run(*gpu.space(COPY, mapped(128), name="a<b>|c"))
    assert regress(gpu)["reason"] == "the code is unchanged"
    gpu.write("schedule.mlir", mapped(64))
    slower = regress(gpu, "--markdown", "r.md", "--junit", "r.xml", status=1)
    assert slower["verdict"] == "slower"
    assert [slower["ratio"], *slower["interval"]] == pytest.approx([110 / 60] * 3, rel=1e-3)
    case = ElementTree.parse(gpu.folder / "r.xml").find(".//testcase")
    assert case.get("classname") == "a<b>|c"
    assert case.find("failure").get("message").startswith("slower: 1.833")
    assert "| a&#60;b&#62;&#124;c  | Stand-in" in (gpu.folder / "r.md").read_text()
    for threshold in ["90%", "90", "0.9"]:
        assert regress(gpu, "--threshold", threshold)["verdict"] == "passed"
    assert regress(gpu, "--accept")["accepted"]
    assert regress(gpu)["reason"] == "the code is unchanged"
    gpu.write("schedule.mlir", mapped(128))
    assert regress(gpu)["verdict"] == "faster"
    history = gpu.sql("SELECT verdict, accepted FROM checks WHERE threshold = 0.05 ORDER BY id")
    assert history == [("passed", 0), ("slower", 0), ("slower", 1), ("passed", 0), ("faster", 0)]
    # Tuning again ends what was accepted.
    gpu.run("--space", "k.json")
    gpu.write("schedule.mlir", mapped(64))
    assert regress(gpu, status=1)["verdict"] == "slower"


def test_what_is_not_checked_or_was_built_otherwise_is_named(bench):
    bench.run(*bench.space(problems=[{"N": 1}, {"N": 2}], parameters={"tile": [8]}))
    space = bench.space(problems=[{"N": 1}, {"N": 3}], parameters={"tile": [16]})
    bench.run(*space, "--set", "N=1")
    assert "left out" in bench.run("export", "k", "--format", "library", "-o", "out").stderr
    bench.space(problems=[{"N": 1}, {"N": 3}], parameters={"tile": [16], "new": [5]})
    output = bench.json(*REGRESS, "--markdown", "r.md")
    assert output["results"][0]["reason"].endswith("so this is tile=16 new=5")
    dropped, untuned = output["unchecked"]
    assert ("N=2" in dropped, "N=3" in untuned) == (True, True)
    assert (bench.folder / "r.md").read_text().count("Not checked") == 2


@pytest.mark.parametrize(
    ("edited", "reason"),
    [
        (TILE.replace("${tile}", "-${tile}"), "rejected: "),
        (TILE.replace("tile_sizes", "sizes"), "schedule.mlir:5"),
    ],
)
def test_a_winner_that_no_longer_builds_is_broken_and_cannot_be_accepted(bench, edited, reason):
    bench.run(*bench.space(parameters={"tile": [8]}))
    bench.write("schedule.mlir", edited)
    result = regress(bench, "--accept", status=1)
    assert (result["verdict"], result["accepted"], result["ratio"]) == ("broken", False, None)
    assert reason in result["reason"]


def test_a_payload_that_computes_something_else_needs_a_new_baseline(bench):
    bench.run(*bench.space(COPY, None), "--threads", 1, "--cache", "warm")
    bench.write("payload.mlir", COPY.replace("linalg.copy", "linalg.negf"))
    result = regress(bench, status=1)
    assert "does not fit the current payload" in result["reason"]
    assert (result["threads"], result["cache"]) == (1, "warm")
    assert regress(bench, "--accept")["accepted"]
    assert regress(bench)["verdict"] == "passed"


def test_no_baseline_is_an_error(bench):
    space = bench.space(parameters={"tile": [8]})
    assert "no baseline" in bench.refusal(*REGRESS)
    assert not (bench.folder / "tune.db").exists()
    bench.run("check", *space)
    assert "no baseline" in bench.refusal(*REGRESS)
    bench.run(*space)
    assert "--threshold" in bench.refusal(*REGRESS, "--threshold", "nan")
    assert "is the database" in bench.refusal(*REGRESS, "--junit", "tune.db")
    bench.sql("UPDATE studies SET device = 'Another chip'")
    assert "Another chip" in bench.refusal(*REGRESS)


@pytest.mark.parametrize(
    ("times", "verdict", "status"),
    [
        ([100, 101, 102, 103, 104, 105], "passed", 0),
        ([120, 121, 122, 123, 124, 125], "slower", 1),
        ([80, 90, 100, 110, 120, 130], "noisy", 4),
        ([200], "noisy", 4),
    ],
)
def test_compare_judges_the_stored_samples(bench, times, verdict, status):
    bench.run(*bench.space(parameters={"tile": [8]}))
    bench.sql(f"UPDATE samples SET times_us = '{list(range(100, 106))}'")
    shutil.copy(bench.folder / "tune.db", bench.folder / "new.db")
    bench.sql(f"UPDATE samples SET times_us = '{json.dumps(times)}'", "new.db")
    bench.sql("UPDATE trials SET kernel = 'other'", "new.db")
    assert bench.json("compare", "tune.db", "new.db", status=status)["verdict"] == verdict


def test_compare_never_sets_devices_against_each_other(bench):
    bench.run(*bench.space(parameters={"tile": [8]}))
    assert "does not exist" in bench.refusal("compare", "tune.db", "new.db")
    shutil.copy(bench.folder / "tune.db", bench.folder / "new.db")
    bench.sql("UPDATE studies SET winner = NULL", "new.db")
    assert bench.json("compare", "tune.db", "new.db", status=1)["verdict"] == "broken"
    bench.sql("UPDATE studies SET device = 'Another chip'", "new.db")
    assert "no baseline" in bench.refusal("compare", "tune.db", "new.db")
