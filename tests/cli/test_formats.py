"""T1 spaces, importing recorded trials, and exporting T4."""

import gzip
import json

import pytest
from harness import COPY, settings
from recordings import as_cache, as_csv, as_ktt_t4, as_t4

ROWS = [
    ({"block": 32, "layout": "row"}, 1.5),
    ({"block": 64, "layout": "row"}, 0.25),
    ({"block": 64, "layout": "tiled"}, None),
]
CSV, CACHE, T4 = as_csv(ROWS), as_cache(ROWS), as_t4(ROWS)
OPEN_CACHE = as_cache(ROWS, closed=False)

FORMS = {
    "csv": CSV,
    "csv-from-a-spreadsheet": "Results;;\r\n\r\n"
    + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n").replace("time_ms", "Time (ms)"),
    "csv-with-an-index": ',"block",layout,time_us\n0,32.0,"row",1.5e3\n1,64,row,250\n2,64,tiled,NaN',
    "csv-utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "cache": CACHE,
    "cache-sorted": json.dumps(json.loads(CACHE), sort_keys=True, indent=2),
    "cache-open": OPEN_CACHE,
    "cache-open-gzipped": gzip.compress(OPEN_CACHE.encode()),
    "cache-in-two-gzip-members": b"".join(
        gzip.compress(s.encode()) for s in (CACHE[:9], CACHE[9:])
    ),
    "cache-error-key": CACHE.replace('"time": "C', '"__error__": "C'),
    "cache-error-as-objective": CACHE.replace('"time": "C', '"GFLOP/s": "C'),
    "cache-sentinel": CACHE.replace('"CompilationFailedConfig"', "1e+20"),
    "cache-nan": CACHE.replace('"CompilationFailedConfig"', 'NaN, "power": -Infinity'),
    "t4": T4,
    "t4-ktt": as_ktt_t4(ROWS),
    "t4-runtimes-alone": as_t4(ROWS, name="score"),
    "t4-objective": as_t4(ROWS, name="kernel", unit="s", per_ms=1e-3, timeunit=None),
    **{
        f"t4-{unit}": as_t4(ROWS, per_ms=per_ms, timeunit=unit)
        for unit, per_ms in {
            "ms": 1,
            "Milliseconds": 1,
            "msec": 1,
            "\u00b5s": 1e3,
            "micro-seconds": 1e3,
            "NS": 1e6,
            "seconds": 1e-3,
        }.items()
    },
}


def counts(bench, *words):
    return [(entry["added"], entry["known"]) for entry in bench.json("import", *words)]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_imports_the_same_trials_once(bench, form):
    file = bench.write("recorded", FORMS[form])
    assert counts(bench, file) == [(3, 0)]
    trials = bench.json("trials")
    assert [trial["config"] for trial in trials] == [config for config, _ in ROWS]
    assert [trial["time_us"] for trial in trials] == pytest.approx([1500, 250, None])
    assert {trial["source"] for trial in trials} == {"imported"}
    assert counts(bench, file) == [(0, 3)]
    assert bench.json("trials") == trials
    assert bench.sql("SELECT count(*) FROM runs") == [(1,)]


def test_an_import_is_labelled_and_is_no_winner_of_ours(bench):
    assert "left open" in bench.run("import", bench.write("c.json", OPEN_CACHE)).stderr
    assert "--imported" in bench.refusal("best", status=1)
    assert bench.sql("SELECT * FROM best") == []
    (best,) = bench.json("best", "blur", "--imported")
    assert (best["device"], best["problem"]) == ("GPU 1", {"problem_size": [64, 32]})
    assert (best["time_us"], best["interval_us"]) == (250, [125, 375])
    assert best["date"] == "2024-01-02T02:04:05Z"
    assert bench.json("trials")[2]["status"] == "compile_error"
    assert "on GPU 1 (imported)" in bench.run("show", best["id"]).stdout
    assert "no code" in bench.refusal("show", best["id"], "--emit", "ir")


def test_a_file_that_has_grown_adds_the_rest_and_other_times_are_kept_apart(bench):
    assert counts(bench, bench.write("c.json", as_cache(ROWS[:1], closed=False))) == [(1, 0)]
    assert counts(bench, bench.write("c.json", CACHE)) == [(2, 1)]
    again = bench.write("c.json", as_cache([(ROWS[0][0], 9.0)]))
    assert counts(bench, again, again) == [(1, 0), (0, 1)]
    assert [best["time_us"] for best in bench.json("best", "--imported")] == [250, 9000]


def test_options_say_what_a_file_does_not(bench):
    bench.run("import", bench.write("first.json", T4))
    assert counts(bench, bench.write("copy.json", T4)) == [(0, 3)]
    bench.write("bare.json", as_t4(ROWS, timeunit=None))
    words = ["--name", "k", "--device", "A100", *settings(N=4), "--time-unit", "us"]
    bench.run("import", "bare.json", *words)
    (best,) = bench.json("best", "k", "--imported")
    assert (best["device"], best["problem"], best["time_us"]) == ("A100", {"N": 4}, 0.25)


def test_cells_have_their_types_and_a_repeated_row_is_counted(bench):
    bench.write("k.csv", 'a,b,c,time_s\n"[1, 0]",True,0.5,1\n"[1, 0]",true,.5,2\n')
    assert bench.json("import", "k.csv")[0]["repeated"] == 1
    (trial,) = bench.json("trials")
    assert json.dumps(trial["config"]) == '{"a": [1, 0], "b": true, "c": 0.5}'


DAMAGED = {
    "bad: the file is empty": "\n",
    "bad: the file has no trials": "block,time_ms\n",
    "bad: neither JSON, nor a table": "block,speed\n1,2\n",
    "bad: neither a Kernel Tuner cache": "{}",
    "bad: expected an object": "[1]",
    "bad: this describes a space": '{"ConfigurationSpace": {}}',
    "bad:5: the row has 2 cells, and the header 3": CSV + "128,row",
    "bad:2: time_ms is 'fast'": CSV.replace("1.5", "fast"),
    "bad:2: -1.5 cannot be a kernel's time": CSV.replace("1.5", "-1.5"),
    "bad:2: 'block' has no value": CSV.replace("32", ""),
    "bad:2: a quote is not closed": CSV.replace("32", '"32'),
    "bad:2: block is '1,024', which can be read in two ways": CSV.replace("32", '"1,024"'),
    "bad:1: 'block' repeats": CSV.replace("layout", "block"),
    "bad:1: the file does not say which unit": CSV.replace("time_ms", "time"),
    "bad: the gzip data is cut short": gzip.compress(CSV.encode())[:-6],
    "bad: the gzip data is damaged": gzip.compress(CSV.encode())[:-8] + bytes(8),
    "bad:4:58: the file is cut short": OPEN_CACHE[:-23],
    "the file is cut short": T4[: T4.rindex("},\n  {") + 2],
    "bad:2:24: not valid JSON": CACHE.replace("32, ", "32 ").replace("[64, 32]", "1"),
    "nesting is over the limit": '{"cache":' + "[" * 100_000,
    "a number is too large": CACHE.replace("1.5,", "1e999,"),
    'bad: "tune_params_keys" is missing': '{"cache": {}}',
    'cache["64,tiled"]: "layout" is missing': CACHE.replace('"layout": "tiled", ', ""),
    'cache["32,row"].time: expected a number': CACHE.replace("1.5,", '"soon",'),
    "results[0]: expected an object": '{"results": [1]}',
    "results[2].invalidity: unknown word 'compil'": T4.replace("compile", "compil"),
    "metadata.timeunit: 'ticks' is not a unit of time": as_t4(ROWS, timeunit="ticks"),
    "results[0]: the file does not say which unit": as_t4(ROWS, timeunit=None),
    'results[0]: it is "correct", but has neither': as_t4(ROWS, "score").replace("runtimes", "x"),
    "results[1].configuration.b: the first result has no": as_t4([({}, 1), ({"b": 1}, 1)]),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_damaged_file_names_its_fault_and_nothing_is_imported(bench, message):
    bench.write("good.csv", CSV)
    bench.write("bad", DAMAGED[message])
    assert message in bench.refusal("import", "good.csv", "bad")
    assert not (bench.folder / "tune.db").exists()


def test_an_export_is_t4_that_imports_as_the_same_results(bench):
    parameters = {"tile": [8, -1], "unused": [[0, 1], "x"]}
    payload = COPY.replace("64x64", "${N}x64")
    bench.run(
        *bench.space(payload, problems=[{"N": 2}, {"N": 4}], parameters=parameters), "--budget", 9
    )
    assert (
        "2 problems or devices" in bench.run("export", "k", "--format", "t4", "-o", "k.t4").stderr
    )
    exported = json.loads((bench.folder / "k.t4").read_text())
    assert exported == bench.json("export", "k", "--format", "t4")
    assert exported["schema_version"] == "1.0.0"
    results = exported["results"]
    verdicts = [("correct", 1)] * 2 + [("constraints", 0)] * 2
    assert [(result["invalidity"], result["correctness"]) for result in results] == verdicts * 2
    first = bench.json("trials")[0]
    time = {"name": "time", "value": pytest.approx(first["time_us"] / 1e3), "unit": "ms"}
    assert results[0]["configuration"] == first["config"]
    assert results[0]["measurements"] == results[1]["measurements"] == [time]
    assert min(results[0]["times"]["runtimes"]) <= first["interval_us"][0] / 1e3

    def winners(*words):
        keys = "space", "problem", "device", "config"
        return [
            [*map(best.get, keys), round(best["time_us"], 6)] for best in bench.json("best", *words)
        ]

    assert counts(bench, "k.t4", "--db", "other.db") == [(4, 0), (4, 0)]
    assert winners("--db", "other.db", "--imported") == winners()
    assert "holds 2 problems" in bench.refusal("replay", "k.t4")
    bench.run("export", "k", "--format", "t4", "-o", "k.t4", *settings(N=4))
    assert bench.json("replay", "k.t4")["runs"][0]["order"] == [0, 1, 2, 3]


def test_an_export_leaves_out_old_versions_and_imports_and_spares_the_database(bench):
    bench.run(*bench.space(parameters={"tile": [8, 16]}))
    bench.run(*bench.space(parameters={"tile": [8]}))
    bench.run("import", bench.write("k.csv", CSV))
    export = ["export", "k", "--format", "t4"]
    assert len(bench.json(*export)["results"]) == 1
    assert len(bench.json(*export, "--imported")["results"]) == 4
    assert "is the database" in bench.refusal(*export, "-o", "./tune.db")
    assert "its folder does not exist" in bench.refusal(*export, "-o", "no/k.json")
    assert bench.json("export", "kk", "--format", "t4", "-o", "none.json", status=1) is None
    assert not (bench.folder / "none.json").exists()


T1 = {
    "General": {"BenchmarkName": "blur"},
    "ConfigurationSpace": {
        "TuningParameters": [
            {"Name": "x", "Type": "int", "Values": "[1] + list(range(2, 9, 2))", "Default": [3]},
            {"Name": "mode", "Type": "string", "Values": "['a', 'b']"},
            {"Name": "fast", "Type": "bool", "Values": "[true, false]"},
        ],
        "Conditions": [{"Parameters": ["x"], "Expression": "8 % (x / 2) == 0 or mode == 'a'"}],
    },
}


def test_a_t1_file_is_counted_and_listed_but_not_tuned(bench):
    bench.write("t1.json", json.dumps(T1))
    assert bench.json("space", "t1.json") == {"declared": 20, "valid": 18}
    (entry,) = bench.json("space", "t1.json", "--list", *settings(x=6, fast="true"))
    assert entry["config"] == {"x": 6, "mode": "a", "fast": True}
    assert "a T1 file, which has no MLIR" in bench.refusal("--space", "t1.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mode ==", "mod ==", "Conditions[0].Expression: unknown name 'mod'; did you mean 'mode'?"),
        ("['a', 'b']", "open('f')", "TuningParameters[1].Values: unknown function 'open'"),
        ('"fast"', '"x"', "TuningParameters[2].Name: another parameter is named 'x' too"),
        ("TuningParameters", "Tuning", 'ConfigurationSpace: "TuningParameters" is missing'),
    ],
)
def test_a_wrong_t1_file_is_refused_with_the_place(bench, old, new, message):
    assert message in bench.refusal(
        "space", bench.write("t1.json", json.dumps(T1).replace(old, new))
    )
