"""Small files of recorded trials, in each of the forms that `tune` reads."""

import itertools
import json

NAMES = ["block", "tile", "layout"]


def made_up(scale=1.0):
    """Rows of a configuration and its time in milliseconds, which is None for a failure."""
    rows = []
    for x, y, layout in itertools.product(range(8), range(8), ["row", "column", "tiled"]):
        time = scale * (8 + (x - 5) ** 2 + (y - 2) ** 2 + len(layout)) / 16
        config = dict(zip(NAMES, [2**x, y + 1, layout], strict=True))
        rows.append((config, None if x + y > 11 else time))
    return rows


def as_csv(rows):
    lines = [[*rows[0][0], "time_ms"], *([*config.values(), time or ""] for config, time in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def as_cache(rows, closed=True, **header):
    """As Kernel Tuner writes it: a header, then an entry and a comma at a time."""
    header = {"device_name": "GPU 1", "kernel_name": "blur", "problem_size": [64, 32], **header}
    text = json.dumps({**header, "tune_params_keys": list(rows[0][0]), "cache": {}})[:-2]
    for config, time in rows:
        entry = {**config, "time": time or "CompilationFailedConfig"}
        if time:
            entry |= {"times": [time / 2, 1.5 * time], "timestamp": "2024-01-02 03:04:05.6+01:00"}
        text += "\n" + json.dumps({",".join(map(str, config.values())): entry})[1:-1] + ","
    return text[:-1] + "}\n}" if closed else text


def as_t4(rows, name="time", unit="", per_ms=1, timeunit="miliseconds"):
    """Kernel Tuner's dialect, unless told otherwise."""
    results = [
        {
            "configuration": config,
            "objectives": [name],
            "times": {"runtimes": [time * per_ms] if time else []},
            "invalidity": "correct" if time else "compile",
            "correctness": 1,
            "measurements": [
                {"name": "occupancy", "value": 50, "unit": ""},
                {"name": name, "value": time * per_ms if time else "failed", "unit": unit},
            ],
        }
        for config, time in rows
    ]
    metadata = {"metadata": {"timeunit": timeunit}} if timeunit else {}
    return json.dumps({"results": results, **metadata}, indent=1)


def as_ktt_t4(rows):
    return as_t4(rows, "TotalDuration", "Microseconds", 1000, None)
