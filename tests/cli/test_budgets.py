"""Automatic budgets, and lists of starting configurations."""

CPU = ["--target", "cpu", "--threads", 1]


def test_an_automatic_budget_says_why_it_stopped_and_a_rerun_tries_nothing(bench):
    space = bench.space(parameters={"tile": [8], "unused": "range(500)"})
    first = bench.tune(*space, *CPU, "--budget", "auto")
    assert first["stopped"] in {"converged", "at_limit"}
    assert first["tried"] < 50
    again = bench.run(*space, *CPU, "--budget", "auto")
    assert bench.stored() == first["tried"]
    assert "has become unlikely" in again.stdout or "at the device's limit" in again.stdout
    assert bench.tune(*space, *CPU, "--budget", 60)["stopped"] == "budget"


def test_a_check_has_no_automatic_budget(bench):
    assert "auto" in bench.refusal(
        "check", *bench.space(parameters={"tile": [8]}), "--budget", "auto"
    )


def test_a_list_of_defaults_is_tried_first_and_its_first_item_is_the_default(bench):
    parameters = {"tile": [2, 4, 8, 16, 32], "unused": [0, 1, 2]}
    starts = [{"tile": 16, "unused": 2}, {"tile": 4}, {"unused": 1}]
    result = bench.tune(*bench.space(parameters=parameters, default=starts), *CPU, "--budget", 3)
    assert result["default"]["config"] == starts[0]
    trials = sorted(bench.json("trials"), key=lambda trial: trial["id"])
    assert [tuple(trial["config"].values()) for trial in trials] == [(16, 2), (4, 2), (16, 1)]


def test_a_bad_list_of_defaults_is_named(bench):
    for starts, message in [
        ([], "the list is empty"),
        ([{"tile": 8}, {"tiel": 8}], "tiel"),
        ([{"tile": 8}, 4], "default"),
    ]:
        assert message in bench.refusal(*bench.space(parameters={"tile": [4, 8]}, default=starts))
    space = bench.space(parameters={"tile": [4, 8]}, default=[{"tile": 8}, {"tile": 5}])
    assert "item 2 of the default is not valid here" in bench.run(*space, *CPU).stderr
