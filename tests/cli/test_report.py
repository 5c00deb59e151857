"""The dashboard, as a user sees it in Chromium."""

import json
import math
import re
import shutil
import signal
import statistics

import pytest
from graphs import Graph
from harness import needs_ptxas, schedule, settings, wait_until

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>&amp;'\"{}"

# `columns` makes the kernel. A `width` under it is rejected, and one over it changes the code.
VECTORIZE = schedule("""
    %t, %l = transform.structured.tile_using_forall %op tile_sizes [1, ${columns}] : (!op) -> (!op, !op)
    transform.structured.vectorize %t vector_sizes [1, ${width}] : !op""")


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def count(self, selector):
        return len(self.driver.find_elements("css selector", selector))

    def rows(self, table):
        """The text of each cell of a table's body."""
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0] + ' tbody tr:not(.below)')].map("
            "row => [...row.cells].map(cell => cell.innerText.replace(/\\s+/g, ' ').trim()))",
            table,
        )

    def column(self, table, index):
        return [row[index] for row in self.rows(table)]

    def click(self, selector, text=""):
        found = self.driver.find_elements("css selector", selector)
        target = next(element for element in found if text in element.get_property("textContent"))
        # Clear of the bar that stays at the top.
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
        target.click()

    def chart(self, section, expression):
        """For each chart of a section, an expression in `chart`."""
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0] + ' canvas')]"
            f".map(canvas => Chart.getChart(canvas)).map(chart => {expression})",
            section,
        )

    def series(self, section):
        pairs = "chart.data.datasets.map(set => [set.label, set.data.map(({x, y}) => [x, y])])"
        return [dict(chart) for chart in self.chart(section, pairs)]

    def emulate(self, width, scheme):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def requests(self):
        """The addresses asked for since the last call."""
        log = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        return {event["params"]["request"]["url"] for event in sent}


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    # The sandbox does not start as root, nor in most containers. No host's name resolves.
    for flag in ["headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@pytest.fixture
def view(bench, browser):
    """Writes the report and opens it. Afterwards, the page must have been silent and offline."""
    page = Page(browser)
    address = (bench.folder / "report.html").as_uri()
    browser.get("about:blank")
    page.emulate(1280, "light")
    page.requests()

    def opened(*words):
        page.summary = bench.json("report", *words)
        browser.get(address)
        return page

    yield opened
    assert browser.get_log("browser") == []
    assert page.requests() - {"data:,"} == {address}


def tune(bench, *words, text=VECTORIZE, columns=(4, 8, 16), **keys):
    parameters = {"columns": columns, "width": [4, 8, 16]}
    space = bench.space(schedule=text, parameters=parameters, **keys)
    return bench.tune(*space, "--target", "cpu", "--strategy", "exhaustive", *words)


def tune_one(bench, *words, **keys):
    return tune(bench, *words, *settings(columns=4, width=4), **keys)


def load(bench, rows, *words, heading="a,b,time_us"):
    lines = [",".join(map(str, row)) for row in rows]
    bench.write("grid.csv", "\n".join([heading, *lines]) + "\n")
    bench.run("import", "grid.csv", *words)


def add_check(bench, trial, verdict, ratio=None, accepted=0):
    result = (
        f"{ratio}, {ratio - 0.01}, {ratio + 0.01}, NULL" if ratio else "NULL, NULL, NULL, 'why'"
    )
    bench.sql(
        "INSERT INTO checks (run, trial, space_digest, toolchain, baseline, verdict, threshold, "
        f"ratio, low, high, reason, accepted) VALUES (1, {trial}, '', '', '', '{verdict}', 0.05, "
        f"{result}, {accepted})"
    )


def set_roofline(bench, operations):
    """In 10 microseconds, memory allows 1e5 bytes and arithmetic 1e6 operations."""
    bench.sql(
        f"UPDATE studies SET least_read = 4e4, least_written = 4e4, least_flops = {operations}, "
        "peak_read = 1e10, peak_write = 1e10, peak_copy = 1e10, peak_flops = 1e11"
    )


def micros(text):
    number, unit = text.removeprefix("✓ ").split()[:2]
    return float(number) * {"µs": 1, "ms": 1e3, "s": 1e6}[unit]


def test_gaps_and_weaker_checks_are_shown(bench, view):
    tune(bench)
    assert "weaker" not in view().text("#best-measured")
    gaps = json.dumps([MARKUP]).replace("'", "''")
    bench.sql(f"UPDATE trials SET gaps = '{gaps}', verification = NULL WHERE status = 'ok'")
    bench.sql(
        "UPDATE trials SET verification = 'screened' "
        "WHERE status = 'ok' AND id NOT IN (SELECT winner FROM studies)"
    )
    page = view()
    assert MARKUP in page.text("#best-measured")
    assert "earlier, weaker check" in page.text("#best-measured")
    assert "only screened" in page.text("#trial-list")
    page.click("#best-measured button", "trial ")
    assert MARKUP in page.text("#trial")


def test_without_chart_js_the_tables_still_work(bench, view):
    tune(bench)
    page = view()
    report = bench.folder / "report.html"
    report.write_text(re.sub("(?s)<script>.*?</script>", "", report.read_text(), count=1))
    page.driver.refresh()
    assert page.count("canvas") == 0
    assert "built without Chart.js" in page.text("#search")
    page.click("#best-measured button", "trial")
    assert "winner" in page.text("#trial-title")


def test_trials_can_be_filtered_sorted_and_opened(bench, view):
    best = tune(bench)["best"]
    trials = bench.json("trials")
    page = view()
    assert micros(page.rows("#best-measured")[0][1]) == pytest.approx(best["time_us"], rel=1e-3)
    assert f"trial {best['id']}" in page.text("#best-measured")
    times = [micros(time) for time in page.column("#trial-list", 2) if time]
    timed = sorted(trial["time_us"] for trial in trials if trial["time_us"])
    assert times == pytest.approx(timed, rel=1e-3)

    page.click("#trial-list th button", "width")
    assert page.column("#trial-list", 4) == ["4"] * 3 + ["8"] * 3 + ["16"] * 3
    page.click("#trial-list th button", "width")
    assert page.column("#trial-list", 4) == ["16"] * 3 + ["8"] * 3 + ["4"] * 3
    page.find("#trial-filter").send_keys("columns=16")
    assert page.column("#trial-list", 3) == ["16"] * 3
    page.click("#trial-status option", "rejected")
    assert page.column("#trial-list", 4) == ["8", "4"]
    assert page.text("#trial-count") == "2 of 9 trials"

    (rejected,) = [trial for trial in trials if trial["config"] == {"columns": 16, "width": 8}]
    page.click("#trial-list tbody tr")
    assert page.text("#trial-title") == f"Trial {rejected['id']}"
    assert page.text("#trial pre") == rejected["reason"]
    page.click("#trial button", "Close")
    assert not page.find("#trial").is_displayed()

    page.click("#best-measured button", "trial")
    assert page.text("#trial-title").startswith(f"Trial {best['id']} winner")
    samples = [time for _, time in page.series("#trial")[0]["sample"]]
    assert min(samples) <= 1.001 * best["time_us"] <= 1.002 * max(samples)
    assert "3 of 9 failed" in page.text("#failures")
    assert [row[:2] for row in page.rows("#reasons")] == [["rejected in transform", "3"]]


def test_speedup_and_limit_come_from_the_stored_times(bench, view):
    best = tune(bench)["best"]["id"]
    ((other,),) = bench.sql(f"SELECT min(id) FROM trials WHERE status = 'ok' AND id != {best}")
    for trial, time in [(best, 10), (other, 25)]:
        bench.sql(
            f"UPDATE trials SET time_us = {time}, low_us = {time - 1}, high_us = {time + 1}, "
            f"finals = (SELECT finals FROM trials WHERE id = {best}) WHERE id = {trial}"
        )
    bench.sql(f"UPDATE studies SET default_trial = {other}, bytes = 8e4")
    set_roofline(bench, operations=0)
    assert view().rows("#best-measured")[0][1:] == [
        "10.00 µs 9.000 to 11.00 µs",
        "8.00 GB/s",
        "2.50× default: 25.00 µs",
        "80% of the memory limit, 10.0 GB/s",
    ]
    bench.sql(f"UPDATE trials SET low_us = 10, finals = NULL WHERE id = {other}")
    assert view().rows("#best-measured")[0][3] == "2.50×, a tie default: 25.00 µs timed separately"
    bench.sql("UPDATE studies SET default_trial = NULL")
    assert view().rows("#best-measured")[0][3] == "default unknown"


def test_the_lower_limit_counts_and_the_roofline_shows_it(bench, view):
    tune_one(bench)
    bench.sql("UPDATE trials SET time_us = 10, low_us = 9, high_us = 11")
    for operations, limit in [
        (2e5, "80% of the memory limit, 10.0 GB/s"),
        (2e6, "no limit known it may do less work than was counted"),
        (9e5, "90% of the compute limit, 100.0 GFLOP/s"),
    ]:
        set_roofline(bench, operations)
        page = view()
        assert page.rows("#best-measured")[0][4] == limit
    (chart,) = page.series("#roofline")
    assert chart["this winner"] == [[11.25, 90]]
    assert chart["limit for this size and f32"] == [[1, 10], [10, 100], [100, 100]]
    bench.sql(
        "UPDATE studies SET footprint = NULL, peak_flops = NULL, least_read = NULL, least_written = NULL"
    )
    assert "No limit was measured" in view().text("#roofline")


def test_the_page_says_where_the_time_of_a_fused_payload_goes(bench, view):
    graph = Graph()
    product = graph.matmul(graph.input(128, 256), graph.input(256, 128))
    bench.write("f.mlir", graph.text(product, graph.softmax(graph.input(4, 64), 1)))
    groups = bench.tune("--space", "f.mlir", "--target", "cpu", "--budget", 4)["groups"]
    groups.sort(key=lambda group: -group["share"])
    page = view()
    page.click("#best-measured tbody tr")
    assert len(groups) == 2
    for row, group in zip(page.rows("#groups"), groups, strict=True):
        assert row[0] == f"{group['name']} {group['description']}"
        assert float(row[1].strip("<>%")) == pytest.approx(100 * group["share"], abs=1)
        assert row[3].endswith(f"of the {group['limit']} limit")


def test_an_open_page_follows_the_watched_database(bench, browser):
    report = bench.folder / "report.html"
    page = Page(browser)

    def shows(text):
        return text in browser.execute_script("return document.body?.innerText ?? ''")

    watcher = bench.start("report", "--watch")
    wait_until(report.with_name("report.html.revision.js").exists)
    browser.get(report.as_uri())
    assert shows("This page follows the database")
    assert page.find("#empty").is_displayed()
    tune(bench, "--budget", 4)
    wait_until(lambda: shows("4 trials, as of") and shows("of the memory limit"))
    browser.execute_script(
        "const field = document.getElementById('trial-filter');"
        "field.value = 'columns=16'; field.dispatchEvent(new Event('input'))"
    )
    tune(bench)
    wait_until(lambda: shows("9 trials, as of"))

    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(60) == 130
    wait_until(lambda: shows("9 trials, as of") and not shows("This page follows"))
    assert page.column("#trial-list", 3) == ["16"] * 3
    assert [file.name for file in bench.folder.glob("report*")] == ["report.html"]
    assert all("revision.js" in entry["message"] for entry in browser.get_log("browser"))
    assert "does not go with" in bench.refusal("report", "--watch", "-o", "-")


def test_earlier_versions_are_only_history(bench, view):
    old = tune_one(bench, problems=[{"N": 1}])["best"]["id"]
    tune_one(bench, problems=[{"N": 2}])
    add_check(bench, old, "slower", 1.2)
    new = tune_one(bench, problems=[{"N": 1}], text=VECTORIZE + "// edited\n")["best"]["id"]
    page = view()
    assert len(page.rows("#best-measured")) == 1
    assert f"trial {new}" in page.text("#best-measured")
    ((outdated,),) = page.rows("#best-outdated")
    assert "N=2" in outdated
    assert "No current winner has been checked" in page.text("#history")
    checks, winners = page.series("#history")
    assert checks["slower"] == [[0, pytest.approx(20)]]
    assert [len(winners["earlier"]), len(winners["current"])] == [1, 1]
    assert page.column("#trial-list", 0)[0].split()[0] == str(new)
    assert (page.summary["stored_trials"], page.summary["shown_trials"]) == (3, 1)
    page.click("#best-outdated tbody tr")
    assert "earlier version" in page.text("#trials")


def test_an_edited_schedule_is_labelled_and_a_real_check_is_shown(bench, view):
    tune_one(bench)
    bench.write("schedule.mlir", VECTORIZE + "// edited\n")
    bench.run("regress", "--space", "k.json")
    page = view()
    assert "stale: edited since" in page.text("#best-measured")
    assert "passed" in page.text("#history")


def test_values_that_the_space_has_dropped_are_left_out(bench, view):
    tune(bench)
    tune(bench, columns=[4])
    page = view()
    assert len(page.rows("#trial-list")) == 3
    assert "Left out: 6 trials" in page.text("#trials")


def test_the_last_check_decides_whether_it_got_slower(bench, view):
    best = tune_one(bench)["best"]["id"]
    for check, answer in [
        (("passed", 1.01), "Not at the last check."),
        (("broken",), "Yes."),
        (("noisy", 1.05), "Too noisy to tell."),
        (("slower", 1.12), "Yes."),
        (("slower", 1.12, 1), "Slower, but accepted."),
    ]:
        add_check(bench, best, *check)
        page = view()
        assert page.text("#history .answer strong") == answer
    assert page.rows("#latest-checks")[0][2] == "+12.0% +11.0% to +13.0%"
    (chart,) = page.series("#history")
    assert chart["new baseline"] == [[4, pytest.approx(12)]]
    assert {y for _, y in chart["threshold"]} == {5}


@pytest.mark.parametrize("target", ["cpu", pytest.param("cuda", marks=needs_ptxas)])
def test_checked_and_imported_trials_are_kept_apart(bench, view, target):
    tune_one(bench)
    small = settings(D0=8, D1=16, D2=256)
    bench.run("check", "--space", "copy3d.json", *small, "--target", target, "--budget", 1)
    load(bench, [(1, 1, 0.001), (2, 1, 0.002)], "--name", "k")
    page = view()
    assert len(page.rows("#best-measured")) == 1
    assert "0.001" not in page.text("#best-measured") + page.text("#trials")
    assert page.column("#best-imported", 1)[0].startswith("0.001 µs")
    assert page.column("#best-checked", 1) == ["1 of 1 trial"]
    page.click("#best-checked tbody tr")
    assert page.text("#trials .subject .badge") == "checked only"
    assert page.column("#trial-list", 1) == ["checked"]
    assert page.count("#search canvas") == 0
    page.click("#study option", "unnamed device")
    page.click("#trial-list tbody tr")
    assert "as reported, not measured here" in page.text("#trial")


def epsilon_squared(groups):
    logs = [[math.log(time) for time in group] for group in groups]
    everything = sum(logs, [])
    within = sum((len(group) - 1) * statistics.variance(group) for group in logs)
    return 1 - within / (len(everything) - len(logs)) / statistics.variance(everything)


def test_parameters_and_failures_of_a_known_grid(bench, view):
    def time(a, b, c):
        return "" if b == 16 else 10 * a + 3 * b + c

    grid = [(a, b, c, time(a, b, c)) for a in (4, 2, 1) for b in (16, 2, 1) for c in (0, 1)]
    load(bench, grid[:-2], heading="a,b,c,time_us")
    timed = [row for row in grid[:-2] if row[3]]
    share = epsilon_squared([[row[3] for row in timed if row[0] == a] for a in (1, 2, 4)])
    page = view()
    effects = page.rows("#effects")
    assert effects[0] == ["a", f"{share:.0%}", "1 1.00× 2 1.44× 4 2.69×"]
    assert ["c", "0%", "0 1.00× 1 1.06×"] in effects
    page.click("#map-columns option", "b")
    assert page.rows("#heat-map") == [
        ["1", "·", "16.00 µs", "failed"],
        ["2", "23.00 µs", "26.00 µs", "failed"],
        ["4", "43.00 µs", "46.00 µs", "failed"],
    ]
    page.click("#map-rows option", "b")
    assert page.rows("#heat-map")[1] == ["2", "16.00 µs", "26.00 µs", "46.00 µs"]
    assert page.rows("#reasons")[0][3].endswith("All have b=16")
    steps = [[3, 46], [5, 43], [9, 26], [11, 23], [15, 16], [16, 16]]
    assert page.series("#search")[0]["fastest so far"] == steps


def test_the_heat_map_says_which_values_it_leaves_out(bench, view):
    load(bench, [(a, b, 10 + a + b) for a in range(50) for b in range(2)])
    page = view()
    assert len(page.rows("#heat-map")) == 40
    assert "Of the 50 values of a, the 40 with the fastest trials" in page.text("#parameters")


def test_the_page_on_stdout_is_json_if_that_is_asked_for(bench):
    load(bench, [(1, 1, 10)])
    assert bench.json("report", "-o", "-")["text"].lower().startswith("<!doctype html")


@pytest.mark.parametrize(
    ("last_gain", "verdict"), [(5, "search converged"), (19, "still improving")]
)
def test_convergence_is_judged_by_the_last_real_gain(bench, view, last_gain, verdict):
    load(bench, [(i, 0, 100 - 4 * min(i, last_gain) - i / 1000) for i in range(1, 21)])
    assert "Not known." in view().text("#search")
    bench.sql("UPDATE studies SET source = 'measured', turn = 1")
    text = view().text("#search .answer")
    assert verdict in text
    assert f"after {last_gain} of 20 trials" in text
    bench.sql("UPDATE studies SET valid = 21")
    assert view().text("#search .answer") == text
    bench.sql("UPDATE studies SET valid = 20")
    assert view().text("#search .answer strong") == "The search is complete."


def test_the_curve_of_an_exhaustive_run_has_screening_times(bench, view):
    best = tune(bench)["best"]["id"]
    bench.sql(
        f"UPDATE samples SET times_us = '[1, 2, 9]' WHERE phase = 'screen' AND trial = {best}"
    )
    others = f"status = 'ok' AND id != {best}"
    bench.sql(f"UPDATE trials SET time_us = 50, finals = NULL WHERE {others}")
    bench.sql(f"UPDATE trials SET time_us = 0.5, low_us = 0.4, high_us = 0.6 WHERE id = {best}")
    page = view()
    (chart,) = page.series("#search")
    assert chart["fastest so far"][-1] == [9, 2]
    assert [time for _, time in chart["winner"]] == [2]
    assert page.rows("#best-measured")[0][1].startswith("0.500 µs")
    assert "tried every valid configuration, in 9 trials" in page.text("#search")


def test_thinning_is_admitted_and_changes_no_finding(bench, view):
    # Long values fill the page with few trials. The fastest with a = 9 is among the slowest.
    rows = [
        (i % 10, i % 7, f"{'x' * 2000}{i % 3}", i // 210, 1000 * (1 + i % 10) - i / 10)
        for i in range(6300)
    ]
    load(bench, rows, heading="a,b,c,d,time_us")
    page = view()
    shown = page.summary["shown_trials"]
    assert 0 < shown < 6300
    assert f"{6300 - shown:,} of 6,300" in page.summary["left_out"][0]
    page.click("#left-out summary")
    assert page.summary["left_out"][0] in page.text("#left-out")
    assert f"holds {shown:,} of 6,300 trials" in page.text("#trials")
    assert "None failed in 6,300 trials" in page.text("#failures")
    page.click("#map-columns option", "b")
    for a, *cells in page.rows("#heat-map"):
        fastest = [min(row[4] for row in rows if row[:2] == (int(a), b)) for b in range(7)]
        assert [micros(cell) for cell in cells] == pytest.approx(fastest, rel=1e-3)


def test_users_text_stays_text(bench, view):
    best = tune_one(bench)["best"]["id"]
    add_check(bench, best, "broken")
    load(bench, [(1, 1, 5), (2, 2, 6), (3, 3, "")], "--name", MARKUP, "--device", MARKUP)
    text = MARKUP.replace("'", "''")
    bench.sql(f"UPDATE checks SET reason = '{text}'")
    bench.sql(f"UPDATE runs SET git_commit = '{text}'")
    bench.sql(f"UPDATE studies SET problem = json_object('{text}', '{text}'), toolchain = '{text}'")
    bench.sql(f"UPDATE trials SET config = json_object('{text}', '{text}' || id, '__proto__', id)")
    bench.sql(f"UPDATE trials SET reason = '{text}' || CAST(x'ff' AS TEXT) WHERE status != 'ok'")
    page = view()
    assert page.rows("#latest-checks")[0][2] == MARKUP
    page.click("#best-imported tbody tr")
    assert page.rows("#best-imported")[0][0] == f"{MARKUP} {MARKUP}={MARKUP} {MARKUP}"
    assert page.column("#effects", 0) == [MARKUP, "__proto__"]
    assert page.column("#trial-list", 3) == [f"{MARKUP}{id}" for id in (2, 3, 4)]
    page.click("#reasons button")
    assert page.text("#trial pre") == MARKUP + "\ufffd"
    assert (page.count("img"), page.count("script")) == (0, 3)


def test_the_page_fits_a_narrow_window_in_light_and_dark(bench, view):
    add_check(bench, tune(bench)["best"]["id"], "passed", 1.0)
    page = view()
    titles = page.chart(
        "main", "[chart.options.scales.x, chart.options.scales.y].map(a => a.title.text)"
    )
    assert len(titles) == 3
    assert all("(" in title for pair in titles for title in pair)
    backgrounds = set()
    for scheme in ["light", "dark"]:
        page.emulate(360, scheme)
        page = view()
        root = page.find("html")
        assert root.get_property("scrollWidth") <= root.get_property("clientWidth")
        backgrounds.add(page.find("body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_an_empty_database_gives_a_helpful_page(bench, view):
    page = view()
    assert "tune --space copy3d.json" in page.text("#empty")
    assert not page.find("#answers").is_displayed()
    assert not (bench.folder / "tune.db").exists()


def test_a_name_chooses_one_space(bench):
    for name in ["first-space", "second-space"]:
        load(bench, [(1, 1, 5)], "--name", name)
    assert bench.json("report", "first-space", "-o", "one.html")["studies"] == 1
    html = (bench.folder / "one.html").read_text()
    assert "second-space" not in html
    assert str(bench.folder) not in html
    assert "Chart.js Contributors" in html
    assert "did you mean 'first-space'" in bench.refusal("report", "frist-space", status=1)
    assert not (bench.folder / "report.html").exists()


def test_the_database_is_not_overwritten(bench):
    load(bench, [(1, 1, 5)])
    assert "is the database" in bench.refusal("report", "-o", "tune.db")
    assert bench.stored() == 1
