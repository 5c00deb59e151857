"""`tune import` of the JSON and the CSV that KTT writes, and of tiletune's own CSV."""

import json

import pytest


def result(block, status="Ok", duration=0, kernel="k", **more):
    pairs = [{"Name": name, "Value": value} for name, value in {"block": block, **more}.items()]
    return {
        "KernelName": kernel,
        "Status": status,
        "TotalDuration": duration,
        "TotalOverhead": 7000,
        "Configuration": pairs,
        "ComputationResults": [{"KernelFunction": "f", "Duration": duration / 2}],
    }


def ktt_json(*results, unit="Milliseconds"):
    metadata = {"Device": "Some GPU", "TimeUnit": unit, "Timestamp": "2024-05-06 07:08:09"}
    return json.dumps({"Metadata": metadata, "Results": results})


def imported(bench, text):
    bench.run("import", bench.write("results", text))
    return [
        (trial["space"], trial["config"], trial["status"], trial["time_us"])
        for trial in bench.json("trials")
    ]


def test_json_with_each_status_and_two_kernels(bench):
    failures = {
        "CompilationFailed": "compile_error",
        "ComputationFailed": "crashed",
        "DeviceLimitsExceeded": "over_limit",
        "ValidationFailed": "wrong_result",
    }
    text = ktt_json(
        result(32, duration=1.5),
        result(8, duration=2, kernel="other", scale=0.5, mode="fast", tiled=True),
        *(result(i, status, 3) for i, status in enumerate(failures)),
    )
    assert imported(bench, text) == [
        ("k", {"block": 32}, "ok", 1500),
        *(("k", {"block": i}, status, None) for i, status in enumerate(failures.values())),
        ("other", {"block": 8, "scale": 0.5, "mode": "fast", "tiled": True}, "ok", 2000),
    ]
    assert {trial["device"] for trial in bench.json("trials")} == {"Some GPU"}


CSV = """Kernel name,Total duration (ns),Kernel duration (ns),Global size,Local size,block,tile,\
dram__sectors_read.sum,Maximum work-group size,Local memory size,Registers count,Power
k,90500,80000,4096,32,32,2,17,1024,0,40,61
k,71250,70000,4096,64,64,1,18,1024,0,38,60

Kernel name,Error message,Global size,Local size,block,tile
k,Too many resources,4096,2048,2048,1
"""


@pytest.mark.parametrize("text", [CSV, "\ufeff" + CSV.replace("\n", "\r\n").replace(",", ";")])
def test_csv_with_measurements_beside_the_parameters_and_a_table_of_failures(bench, text):
    assert imported(bench, text) == [
        ("k", {"block": 32, "tile": 2}, "ok", 90.5),
        ("k", {"block": 64, "tile": 1}, "ok", 71.25),
        ("k", {"block": 2048, "tile": 1}, "crashed", None),
    ]
    assert bench.json("trials")[2]["reason"] == "Too many resources"


def test_the_shortest_csv(bench):
    text = "Kernel name,Computation duration (us),block\nk,90.5,32\n"
    assert imported(bench, text) == [("k", {"block": 32}, "ok", 90.5)]


MALFORMED = {
    "Results[0].Status: unknown status 'Fine'": ktt_json(result(1, "Fine")),
    "Results[0].TotalDuration: 0 cannot be": ktt_json(result(1)),
    "the parameter 'a' is missing": ktt_json(result(1, duration=1, a=1), result(2, duration=1)),
    "first result lacks": ktt_json(result(1, duration=1), result(2, duration=1, a=1)),
    "name it with --time-unit": ktt_json(result(1, duration=1), unit=None),
    "the file has no trials": ktt_json(),
    "bad:6: this table has other parameters": CSV.replace("block,tile\nk", "block,other\nk"),
    "save its results as JSON": '<?xml version="1.0"?>\n<TuningOutput/>',
}


@pytest.mark.parametrize("message", MALFORMED)
def test_a_malformed_file_names_the_place(bench, message):
    assert message in bench.refusal("import", bench.write("bad", MALFORMED[message]).name)


def test_our_own_csv_points_to_merge_and_t4(bench):
    imported(bench, CSV)
    errors = bench.refusal("import", bench.write("t.csv", bench.run("trials", "--csv").stdout))
    assert "`tune merge`, or with `tune export --format t4`" in errors
