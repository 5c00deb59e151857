"""Running strategies on recorded spaces."""

import gzip
import json
import random

import pytest
from recordings import as_cache, as_csv, as_ktt_t4, as_t4, made_up

ROWS = made_up()
OPTIMUM = min(time for _, time in ROWS if time)


def replay(bench, *words, rows=ROWS, **options):
    return bench.json("replay", bench.write("k.csv", as_csv(rows)), *words, **options)


def orders(output):
    return [run["order"] for run in output["runs"]]


@pytest.mark.parametrize("strategy", ["auto", "exhaustive", "random", "genetic", "bayes"])
def test_the_scores_follow_from_the_rows_that_were_tried(bench, strategy):
    output = replay(bench, "--strategy", strategy, "--seeds", 3, "--budget", 60)
    assert [run["seed"] for run in output["runs"]] == [0, 1, 2]
    assert all(len(set(order)) == len(order) == 60 for order in orders(output))

    def score(order, trials):
        return OPTIMUM / min(ROWS[row][1] or 1e99 for row in order[:trials])

    assert output["mean_fraction_of_optimum"] == {
        str(trials): pytest.approx(sum(score(order, trials) for order in orders(output)) / 3)
        for trials in (25, 50, 60)
    }
    assert [file.name for file in bench.folder.iterdir()] == ["k.csv"]


@pytest.mark.parametrize("strategy", ["genetic", "bayes"])
def test_a_strategy_sees_only_the_rows_that_it_has_tried(bench, strategy):
    words = ["--strategy", strategy, "--budget", 30]
    (order,) = orders(replay(bench, *words))
    changed = [(c, t if row in order else 1e-3 * (row % 3)) for row, (c, t) in enumerate(ROWS)]
    assert orders(replay(bench, *words, rows=changed)) == [order]


@pytest.mark.parametrize("write", [as_csv, as_cache, as_t4, as_ktt_t4])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_form_gives_the_same_run(bench, write, pack):
    file = bench.write("recorded", pack(write(ROWS).encode()))
    assert orders(bench.json("replay", file, "--budget", 20)) == orders(
        replay(bench, "--budget", 20)
    )


def test_a_seed_repeats_and_batches_and_noise_change_the_run(bench):
    first, second = orders(replay(bench, "--budget", 30, "--seeds", 2))
    assert first != second
    for words, same in ([], True), (["--batch", 8], False), (["--noise", 0.3], False):
        assert (orders(replay(bench, "--budget", 30, "--seed", 1, *words)) == [second]) == same


def test_a_budget_above_the_size_tries_each_configuration_once(bench):
    output = replay(bench, rows=[*ROWS[:5], ROWS[0], ROWS[5]])
    assert orders(output) == [[0, 1, 2, 3, 4, 6]]
    assert output["mean_fraction_of_optimum"] == dict.fromkeys(["25", "50", "100", "200"], 1)


def test_a_space_that_always_fails_is_status_1(bench):
    output = replay(bench, "--budget", 25, rows=[(config, None) for config, _ in ROWS], status=1)
    assert output["mean_fraction_of_optimum"] == {"25": 0}


def test_a_prior_guides_the_search_and_says_so(bench):
    prior = ["--prior", bench.write("other.json", as_cache(made_up(scale=7)[::-1]))]
    assert replay(bench, "--budget", 1, *prior)["mean_fraction_of_optimum"] == {"1": 1}
    assert (
        "warm start: 192 trials of 1 prior"
        in bench.run("replay", "k.csv", "--budget", 1, *prior).stderr
    )
    assert replay(bench, "--budget", 9, *prior, "--no-warm-start") == replay(bench, "--budget", 9)


def test_what_cannot_be_replayed_is_refused(bench):
    bench.write("k.csv", as_csv(ROWS))
    bench.write("other.csv", "block,time_ms\n1,1\n2,2\n")
    assert "no parameter 'tile'" in bench.refusal("replay", "k.csv", "--prior", "other.csv")
    assert "give a number of trials" in bench.refusal("replay", "k.csv", "--budget", "5m")
    assert "cannot read gone.csv" in bench.refusal("replay", "gone.csv")


def test_an_automatic_budget_stops_some_trials_after_the_last_gain(bench):
    output = replay(bench, "--budget", "auto", "--seeds", 3, "--batch", 4)
    assert output["mean_fraction_of_optimum"] == {"auto": 1}
    for run in output["runs"]:
        assert run["stopped"] == "converged"
        assert 20 < len(run["order"]) < len(ROWS) / 2
    (run,) = replay(bench, "--budget", "auto", rows=ROWS[:5])["runs"]
    assert (run["stopped"], len(run["order"])) == ("exhausted", 5)


def test_each_trial_of_a_batch_is_picked_with_the_results_before_it(bench):
    words = ["--budget", 12, "--batch", 16, "--strategy", "bayes"]
    (order,) = orders(replay(bench, *words))
    changed = [(c, t and 1 / t) for c, t in ROWS]
    (other,) = orders(replay(bench, *words, rows=changed))
    assert other[:4] == order[:4]
    assert other != order


def test_the_metrics_of_the_code_guide_the_search(bench):
    """The times are unrelated to the parameters, and follow from the spills."""
    draw = random.Random(0)
    spills = draw.sample(range(len(ROWS)), len(ROWS))
    rows = [(config, 100 + count) for (config, _), count in zip(ROWS, spills, strict=True)]
    recording = json.loads(as_t4(rows))

    def score():
        file = bench.write("k.json", json.dumps(recording))
        words = ["--budget", 8, "--batch", 16, "--seeds", 30]
        return bench.json("replay", file, *words)["mean_fraction_of_optimum"]["8"]

    blind = score()
    for result, count in zip(recording["results"], spills, strict=True):
        result["tiletune"] = {"problem": {}, "threads": 1, "metrics": {"spills": count}}
    assert 1 - score() < 0.6 * (1 - blind)
