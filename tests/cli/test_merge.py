"""Shards, `tune merge`, and the journal on a shared filesystem."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import COPY, DATA, TILE, settings

TILES = [-1, 1, 2, 4, 8, 16, 32]


def tiles(bench, values=TILES, **keys):
    return bench.space(parameters={"tile": values}, **keys)


def dump(bench, database="tune.db"):
    with closing(sqlite3.connect(bench.folder / database)) as connection:
        return list(connection.iterdump())


def tried(bench, database="tune.db"):
    return sorted(trial["config"]["tile"] for trial in bench.json("trials", "--db", database))


def anonymous(trials):
    """Each database has measured the device's limits for itself."""
    own = {"id": 0, "duplicate_of": 0, "share_of_limit": 0}
    texts = [json.dumps({**trial, **own}) for trial in trials]
    return sorted(texts)


def merge(bench, *sources):
    """Merges, and checks that the result is sound and that a second merge changes nothing."""
    before = [(bench.folder / source).read_bytes() for source in sources]
    result = bench.run("merge", *sources)
    merged = dump(bench)
    for again in bench.json("merge", *reversed(sources), "tune.db"):
        assert (again["added"], again["updated"]) == (0, 0)
    assert dump(bench) == merged
    assert bench.sql("PRAGMA foreign_key_check") == []
    assert [(bench.folder / source).read_bytes() for source in sources] == before
    return result


def shards(bench, space, count):
    names = [f"{index}.db" for index in range(count)]
    for index, name in enumerate(names):
        bench.run(*space, "--shard", f"{index}/{count}", "--db", name)
    return names


@pytest.mark.parametrize("strategy", ["auto", "exhaustive", "random", "genetic", "bayes"])
def test_shards_cover_the_space_once_whatever_the_strategy(bench, strategy):
    space = tiles(bench, list(range(1, 15)), default={"tile": 8})
    for index in range(2):
        words = ["--shard", f"{index}/2", "--strategy", strategy, "--seed", index]
        result = bench.tune(*space, *words, "--db", f"{index}.db")
        assert (result["valid"], result["in_shard"], result["tried"]) == (14, 7, 7)
        listed = bench.json("space", "k.json", "--list", *words[:2])
        assert tried(bench, f"{index}.db") == [entry["config"]["tile"] for entry in listed]
    assert sorted(tried(bench, "0.db") + tried(bench, "1.db")) == list(range(1, 15))


def test_only_a_shards_own_trials_count_toward_its_budget(bench):
    space = tiles(bench, [1, 2, 4, 8])
    bench.run(*space, "--shard", "0/2")
    result = bench.tune(*space, "--shard", "1/2", "--budget", 2)
    assert (result["tried"], result["reused"]) == (2, 0)
    assert bench.tune(*space)["reused"] == 4


def test_an_empty_shard_succeeds_and_one_of_failures_stores_them(bench):
    space = tiles(bench, ["oops", 8])
    assert bench.tune(*space, "--shard", "2/3")["tried"] == 0
    assert bench.tune(*space, "--shard", "0/3", status=1)["statuses"] == {"compile_error": 1}


@pytest.mark.parametrize("shard", ["2/2", "0/0", "1", "-1/2", "/4", "a/b", "", "0/99999999999"])
def test_a_bad_shard(bench, shard):
    assert "--shard" in bench.refusal(*tiles(bench), f"--shard={shard}")


def test_merged_shards_are_a_whole_run(bench):
    space = bench.space(parameters={"tile": TILES, "unused": [0, 1]}, default={"tile": 8})
    names = shards(bench, space, 3)
    assert "retimes them side by side" in merge(bench, *names).stderr
    parts = [trial for name in names for trial in bench.json("trials", "--db", name)]
    trials = {trial["id"]: trial for trial in bench.json("trials")}
    assert len(trials) == 14
    assert anonymous(trials.values()) == anonymous(parts)
    for trial in trials.values():
        assert (
            trials[trial["duplicate_of"] or trial["id"]]["config"]["tile"]
            == trial["config"]["tile"]
        )
    winners = [bench.json("best", "--db", name)[0]["time_us"] for name in names]
    assert bench.json("best")[0]["time_us"] == min(winners)
    count = "SELECT count(*) FROM samples"
    assert bench.sql(count)[0][0] == sum(bench.sql(count, name)[0][0] for name in names)
    bench.run("export", "k", "--format", "library", "-o", "out")

    # A rerun tries nothing, and holds finals in which every close rival takes part.
    result = bench.tune(*space)
    assert (result["tried"], result["reused"]) == (14, 14)
    newest = "SELECT count(*) FROM samples WHERE run = (SELECT max(id) FROM runs)"
    assert bench.sql(newest)[0][0] > 0
    settled = dump(bench)
    assert "side by side" not in merge(bench, *names).stderr
    assert dump(bench) == settled
    bench.run(*space)
    assert bench.sql(newest) == [(0,)]


def test_a_database_that_has_gone_on_brings_what_is_new(bench):
    space = [*tiles(bench), "--db", "a.db", "--strategy", "exhaustive"]
    bench.run(*space, "--budget", 3)
    merge(bench, "a.db")
    bench.run(*space)
    bench.run("regress", *space[:4], "--accept")
    assert "= 4 added" in merge(bench, "a.db").stdout
    assert bench.json("trials") == bench.json("trials", "--db", "a.db")
    assert bench.json("best") == bench.json("best", "--db", "a.db")
    holding = "SELECT count(*) FROM checks JOIN studies USING (turn) WHERE accepted"
    assert bench.sql(holding) == [(1,)]


def test_a_configuration_timed_in_both_keeps_one_trial_and_all_samples(bench):
    for name in ["a.db", "b.db"]:
        bench.run(*tiles(bench, [8]), "--db", name)
    merge(bench, "a.db", "b.db")
    (trial,) = bench.json("trials")
    assert trial["time_us"] == bench.json("trials", "--db", "b.db")[0]["time_us"]
    assert len(bench.json("show", trial["id"])["samples"]) == 4


@pytest.mark.parametrize("order", [["a.db", "b.db"], ["b.db", "a.db"]])
@pytest.mark.parametrize(
    ("status", "stands"), [("wrong_result", "wrong_result"), ("timed_out", "ok"), ("checked", "ok")]
)
def test_verdicts_that_disagree(bench, order, status, stands):
    for name in ["a.db", "b.db"]:
        bench.run(*tiles(bench, [8]), "--db", name)
    bench.sql(f"UPDATE trials SET status = '{status}', time_us = NULL, finals = NULL", "b.db")
    bench.sql("UPDATE studies SET winner = NULL", "b.db")
    bench.sql("DELETE FROM samples", "b.db")
    assert ("which stands" in merge(bench, *order).stderr) == (stands != "ok")
    assert bench.trials_by("tile")[8]["status"] == stands
    bench.run("best", status=0 if stands == "ok" else 1)


def test_a_retry_stands_against_the_verdict_that_it_replaced(bench):
    space = tiles(bench, [8])
    bench.run(*space, "--db", "a.db")
    failing = "UPDATE trials SET status = 'wrong_result', time_us = NULL"
    bench.sql(failing, "a.db")
    merge(bench, "a.db")
    bench.run(*space, "--retry", "wrong_result")
    merge(bench, "a.db")
    assert bench.trials_by("tile")[8]["status"] == "ok"


def test_a_wrong_result_stands_though_its_run_was_merged_in_part_before(bench):
    space = [*tiles(bench, [4, 8]), "--strategy", "exhaustive"]
    bench.run(*space, "--db", "a.db")
    shutil.copy(bench.folder / "a.db", bench.folder / "early.db")
    for statement in [
        "DELETE FROM samples WHERE trial = 2",
        "DELETE FROM trials WHERE id = 2",
        "UPDATE studies SET winner = 1",
    ]:
        bench.sql(statement, "early.db")
    bench.sql(
        "UPDATE trials SET status = 'wrong_result', time_us = NULL, date = '2001' WHERE id = 2",
        "a.db",
    )
    bench.run(*space, "--db", "b.db")
    merge(bench, "early.db", "b.db")
    merge(bench, "a.db", "b.db")
    assert bench.trials_by("tile")[8]["status"] == "wrong_result"


def test_the_same_command_on_two_machines_is_two_runs(bench):
    for name in ["a.db", "b.db"]:
        bench.run(*tiles(bench, [8]))
        bench.sql("UPDATE runs SET started_at = '2001-01-01T00:00:00Z'")
        (bench.folder / "tune.db").rename(bench.folder / name)
    merge(bench, "a.db", "b.db")
    assert bench.sql("SELECT count(*) FROM runs") == [(2,)]


@pytest.mark.parametrize("order", [["old.db", "new.db"], ["new.db", "old.db"]])
def test_the_baseline_that_was_accepted_last_stands(bench, order):
    bench.run(*tiles(bench, [8]), "--db", "old.db")
    shutil.copy(bench.folder / "old.db", bench.folder / "new.db")
    for name, sizes in [("old.db", "[${tile}, 0]"), ("new.db", "[2, ${tile}]")]:
        schedule = TILE.replace("[0, ${tile}]", sizes).replace("%t, %l =", "")
        if name == "new.db":
            schedule = schedule.replace("-> (!op, !op)", "-> (!op, !op, !op)")
        space = bench.space(COPY, schedule, parameters={"tile": [8]})
        bench.run("regress", *space, "--accept", "--db", name, "--budget", "1s")
    bench.sql("UPDATE checks SET date = '2001-01-01T00:00:00Z'", "old.db")
    merge(bench, *order)
    assert "the code is unchanged" in bench.run("regress", *space).stdout


@pytest.mark.parametrize("order", [["old.db", "new.db"], ["new.db", "old.db"]])
@pytest.mark.parametrize("edit", ["schedule", "values", "pin"])
def test_an_older_version_of_the_space_does_not_win(bench, order, edit):
    old = [*tiles(bench, [16]), *settings(tile=4)] if edit == "pin" else tiles(bench, [4])
    bench.run(*old, "--db", "old.db")
    bench.sql("UPDATE trials SET time_us = 1e-3, low_us = 1e-3, high_us = 1e-3", "old.db")
    schedule = TILE.replace("[0, ${tile}]", "[${tile}, 0]") if edit == "schedule" else TILE
    bench.run(*bench.space(COPY, schedule, parameters={"tile": [16]}), "--db", "new.db")
    merge(bench, *order)
    assert tried(bench) == [4, 16]
    assert anonymous(bench.json("best")) == anonymous(bench.json("best", "--db", "new.db"))


def test_other_conditions_stay_apart(bench):
    for cache in ["cold", "warm"]:
        bench.run(*tiles(bench, [8]), "--cache", cache, "--db", f"{cache}.db")
    assert "side by side" not in merge(bench, "cold.db", "warm.db").stderr
    assert [best["cache"] for best in bench.json("best")] == ["cold", "warm"]


def test_imports_that_disagree_stay_apart(bench):
    for name, time in [("a", 1), ("b", 2), ("c", 1)]:
        bench.write("k.csv", f"tile,time_ms\n8,{time}\n")
        bench.run("import", "k.csv", "--db", f"{name}.db", *settings(N=4))
    merge(bench, "a.db", "b.db", "c.db")
    assert [best["time_us"] for best in bench.json("best", "--imported")] == [1000, 2000]
    assert bench.json("import", "k.csv", *settings(N=4))[0]["added"] == 0


@pytest.mark.parametrize("fixture", sorted(DATA.glob("format-*.db")), ids=lambda path: path.name)
def test_every_released_format_merges_whole(bench, fixture):
    shutil.copy(fixture, bench.folder / "a.db")
    merge(bench, "a.db")
    for query in ["trials", "best"]:
        assert bench.json(query) == bench.json(query, "--db", "a.db")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("missing", "1.db does not exist"),
        ("text", "1.db is not a tiletune database"),
        ("PRAGMA user_version = 99", "1.db is from a newer tiletune"),
        ("DELETE FROM runs", "1.db is damaged"),
        ("UPDATE studies SET problem = '{'", "1.db is damaged"),
    ],
)
def test_a_bad_source_leaves_the_target_as_it_was(bench, fault, message):
    space = tiles(bench, [4, 8])
    names = shards(bench, space, 2)
    bench.run(*space, "--cache", "warm")
    before = dump(bench)
    if fault == "missing":
        (bench.folder / "1.db").unlink()
    elif fault == "text":
        bench.write("1.db", "notes")
    else:
        bench.sql(fault, "1.db")
    assert message in bench.refusal("merge", *names)
    assert dump(bench) == before


def test_a_merge_that_fails_halfway_leaves_nothing(bench):
    space = tiles(bench, [4, 8])
    names = shards(bench, space, 2)
    bench.run(*space, "--cache", "warm")
    bench.sql("""CREATE TRIGGER full BEFORE INSERT ON trials WHEN (SELECT count(*) FROM trials) = 3
                 BEGIN SELECT raise(FAIL, 'no room'); END""")
    before = dump(bench)
    assert "tune.db: no room" in bench.refusal("merge", *names, status=3)
    assert dump(bench) == before


AS_NFS = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/vfs.h>
int statfs(const char *path, struct statfs *out) {
  int result = ((int (*)(const char *, struct statfs *))dlsym(RTLD_NEXT, "statfs"))(path, out);
  out->f_type = 0x6969;
  return result;
}
"""


def test_a_database_on_nfs_takes_the_rollback_journal_and_keeps_it(bench):
    def journal_after(**variables):
        usual = bench.env
        bench.env = {**usual, **variables}
        bench.run(*tiles(bench, [8]))
        bench.env = usual
        return bench.sql("PRAGMA journal_mode")[0][0]

    shim = bench.folder / "nfs.so"
    source = bench.write("nfs.c", AS_NFS)
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", shim, "-ldl"], check=True)
    assert journal_after() == "wal"
    assert journal_after(LD_PRELOAD=str(shim)) == "delete"
    assert journal_after() == "delete"
    assert journal_after(TUNE_JOURNAL="wal") == "wal"
    bench.env["TUNE_JOURNAL"] = "fast"
    assert "expected wal or delete" in bench.refusal(*tiles(bench, [8]))


def test_shards_share_one_database_under_the_rollback_journal(bench):
    bench.env["TUNE_JOURNAL"] = "delete"
    space = tiles(bench, list(range(1, 13)))
    runs = [bench.start(*space, "--shard", f"{index}/3") for index in range(3)]
    assert [run.wait(200) for run in runs] == [0, 0, 0]
    assert tried(bench) == list(range(1, 13))
    assert bench.sql("PRAGMA journal_mode") == [("delete",)]
