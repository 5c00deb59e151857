"""Tuning learns from the database's other problems and devices."""

from harness import COPY, settings
from recordings import as_csv

TILES = [1, 2, 4, 8, 16, 32, 64]


def sized(bench, **keys):
    payload = COPY.replace("64x64", "${N}x64")
    keys = {"problems": [{"N": 2}], "parameters": {"tile": TILES}, **keys}
    return [*bench.space(payload, **keys), "--budget", 3]


def test_another_size_guides_the_search_unless_turned_off(bench):
    space = sized(bench)
    first = bench.tune(*space)
    assert (first["strategy"], first["warm_start"]) == ("bayes", [])
    second = bench.tune(*space, *settings(N=4))
    assert second["reused"] == 0
    assert second["warm_start"] == [
        {"problem": {"N": 2}, "device": first["best"]["device"], "source": "measured", "trials": 3}
    ]
    fastest = min(bench.json("trials", *settings(N=2)), key=lambda trial: trial["time_us"])
    assert bench.json("trials", *settings(N=4))[0]["config"] == fastest["config"]

    run = bench.run(*space, *settings(N=8))
    assert "warm start: 6 trials of k N=4 on" in run.stderr
    assert "bayes, with a warm start" in run.stdout
    for words in ["--no-warm-start"], ["--strategy", "random"]:
        run = bench.run(*space, *settings(N=16), *words)
        assert "warm start" not in run.stdout + run.stderr


def test_imported_trials_guide_but_never_answer(bench):
    rows = [({"tile": tile}, 1e-6 * (1 + abs(tile - 30))) for tile in (2, 4, 30, 64)]
    bench.run("import", bench.write("other.csv", as_csv(rows)), "--name", "k")
    result = bench.tune(*sized(bench))
    assert (result["reused"], result["warm_start"][0]["source"]) == (0, "imported")
    assert bench.json("trials")[4]["config"] == {"tile": 32}
    assert bench.json("best") == [result["best"]]
    assert [best["source"] for best in bench.json("best", "--imported")] == ["imported", "measured"]


def test_other_spaces_and_other_parameters_are_not_used(bench):
    bench.run("import", bench.write("else.csv", "tile,time_ms\n1,1\n2,2\n"))
    bench.run("import", bench.write("k.csv", "unroll,time_ms\n1,1\n2,2\n"))
    assert bench.tune(*sized(bench))["warm_start"] == []


def test_a_duplicate_has_the_time_of_its_original(bench):
    space = sized(bench, parameters={"tile": [8], "unused": [1, 2, 3, 4]})
    assert bench.tune(*space)["statuses"] == {"ok": 1, "duplicate": 2}
    assert bench.tune(*space, *settings(N=4))["warm_start"][0]["trials"] == 3
