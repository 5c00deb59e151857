// Whether anything got slower: the checks of `tune regress`, and the winners of successive studies.

/** The worst first. */
const verdictTones = new Map([
  ["broken", "bad"], ["slower", "bad"], ["noisy", "warn"], ["faster", "good"], ["passed", "muted"],
]);

function changeCell({ ratio: [ratio, low, high], reason }) {
  if (!ratio) return element("code.message", {}, reason);
  return [formatChange(ratio), low && high && small(`${formatChange(low)} to ${formatChange(high)}`)];
}

function verdictCell(check) {
  return [badge(check.verdict, verdictTones.get(check.verdict) || "muted"),
    check.accepted && small("accepted as the baseline")];
}

const checkColumns = [
  { title: "Verdict", cell: verdictCell },
  { title: "Change from the baseline", cell: changeCell },
  {
    title: "Checked", kind: "tight", key: (check) => check.date,
    cell: (check) => [formatDate(check.date), check.commit && small("commit ", code(check.commit))],
  },
];

/** A check of an earlier winner says nothing about the current winner. */
function latestCheck(study) {
  const own = study.checks.filter(({ trial }) => study.winner && trial === study.winner.id);
  return own.length > 0 ? { ...own[own.length - 1], study } : null;
}

function summarizeChecks(checks, unchecked) {
  const having = (verdict) => checks.filter((check) => check.verdict === verdict);
  const [broken, noisy, passed, faster] = ["broken", "noisy", "passed", "faster"].map((name) => having(name).length);
  const acceptedSlower = having("slower").filter(({ accepted }) => accepted).length;
  const slower = having("slower").length - acceptedSlower;
  const parts = [
    [broken, "broken"], [slower, "slower"], [noisy, "too noisy to tell"],
    [acceptedSlower, "slower and accepted as the new baseline"], [faster, "faster"], [passed, "passed"],
  ].filter(([number]) => number > 0).map(([number, words]) => `${formatCount(number)} ${words}`);
  const [, tone, verdict] = [
    [broken + slower, "bad", "Yes."], [noisy, "warn", "Too noisy to tell."],
    [acceptedSlower, "", "Slower, but accepted."], [1, "good", "Not at the last check."],
  ].find(([number]) => number > 0);
  return answer(element(`strong.${tone}`, {}, verdict),
    ` Of ${counted(checks.length, "winner")} checked: ${parts.join(", ")}.`,
    unchecked > 0 && ` Never checked: ${formatCount(unchecked)}.`);
}

function showLatestChecks(studies) {
  const winners = studies.filter((study) => study.kind === "measured" && study.winner);
  const verdicts = [...verdictTones.keys()];
  const rank = (check) => verdicts.indexOf(check.verdict) + (check.accepted ? verdicts.length : 0);
  const checks = winners.map(latestCheck).filter(Boolean).sort((a, b) => rank(a) - rank(b));
  if (checks.length === 0)
    return answer(strong("Not known."), " No current winner has been checked. ",
      code("tune regress --space FILE"), " rebuilds each one and times it against its stored binary.");
  const studyOf = ({ study }) => study;
  return [summarizeChecks(checks, winners.length - checks.length),
    new Table([kernelColumn(studyOf), ...checkColumns], checks,
      { id: "latest-checks", pageSize: 8, studyOf, open: ({ study }) => chooseStudy(study) }).node];
}

/** One position for each entry, labelled with its commit and date. */
function commitAxis(entries) {
  const afterBuildTicks = (scale) => {
    const stride = Math.ceil(entries.length / Math.max(1, Math.floor((scale.chart.width - 60) / 100)));
    scale.ticks = entries.map((entry, value) => ({ value }))
      .filter(({ value }) => (entries.length - 1 - value) % stride === 0);
  };
  const callback = (i) => [entries[i].commit.slice(0, 7) || "no commit", entries[i].date.slice(0, 10)];
  return axis("Commit and date (UTC), in order", {
    min: -0.5, max: entries.length - 0.5, afterBuildTicks, grid: { display: false },
    ticks: { callback, maxRotation: 0, autoSkip: false },
  });
}

function checkPoint(check, x) {
  const [y, low, high] = check.ratio.map((ratio) => (ratio ? 100 * (ratio - 1) : undefined));
  const result = y === undefined ? check.reason.slice(0, 80) : formatChange(check.ratio[0]);
  const tip = [`${check.verdict}: ${result}`, `${formatDate(check.date)} ${check.commit}`];
  if (check.time && check.baseline) tip.push(`${formatTime(check.time)} against ${formatTime(check.baseline)}`);
  return { x, y, low, high, tip, check };
}

function checksChart(checks) {
  const points = checks.map(checkPoint);
  const ends = points.flatMap(({ y, low, high, check }) => [y || 0, low || 0, high || 0, 100 * check.threshold]);
  const [least, most] = [Math.min(0, ...ends), Math.max(...ends)];
  // A check without a time goes above all those that have one.
  for (const point of points.filter(({ y }) => y === undefined)) point.y = most + 0.15 * (most - least);
  const where = (test) => points.filter(({ check }) => test(check));
  const verdicts = [...verdictTones].map(([verdict, tone]) =>
    verdict === "broken" ?
      dots("broken (no time)", where((check) => check.verdict === verdict), tone,
        { pointStyle: "crossRot", pointRadius: 6, borderWidth: 2 }) :
      dots(verdict, where((check) => check.verdict === verdict), tone, { pointRadius: 3.5 }));
  const accepted = dots("new baseline", where((check) => check.accepted).map(({ x, y }) => ({ x, y })),
    "accent", { pointRadius: 8, borderWidth: 1.5, backgroundColor: "transparent" });
  const limits = checks.flatMap((check, i) => [i - 0.5, i + 0.5].map((x) => ({ x, y: 100 * check.threshold })));
  return div(heading("Each check against its baseline"),
    chartBox("The change in time at each check",
      [...verdicts, accepted, lineSeries("threshold", limits, "bad", { borderDash: [4, 4], borderWidth: 1 })],
      commitAxis(checks), axis("Change in time (%)", { suggestedMin: least, suggestedMax: most, grace: "10%" })),
    caption("The rebuilt kernel and the baseline's binary were timed alternately, so a slower machine " +
      "does not show as slower code. Bars are 99% intervals."));
}

function winnersChart(study) {
  const points = study.winners.map((winner, x) => {
    const [y, low, high] = winner.time;
    const tip = [`${formatTime(y)}, trial ${winner.trial}`, `${formatDate(winner.date)} ${winner.commit}`];
    return { x, y, low, high, tip, isCurrent: Boolean(study.winner) && winner.trial === study.winner.id };
  });
  const y = timeAxis(Math.min(...points.map(({ low }) => low)), Math.max(...points.map(({ high }) => high)));
  return div(heading("The winner of each version and toolchain"),
    chartBox("The time of each study's winner", [
      dots("earlier", points.filter(({ isCurrent }) => !isCurrent), "dot", { pointRadius: 4 }),
      dots("current", points.filter(({ isCurrent }) => isCurrent), "accent", { pointRadius: 4 }),
    ], commitAxis(study.winners), {
      ...y, beginAtZero: y.type !== "logarithmic", suggestedMax: Math.max(...points.map(({ high }) => high)),
    }),
    caption("These winners were timed in separate runs, so a difference may come from the machine. " +
      "Bars are 95% intervals."));
}

function historyTables(study) {
  const earlier = (trial) => !(study.winner && trial === study.winner.id) && small("an earlier winner");
  const trial = { title: "Trial", cell: (entry) => [entry.trial, earlier(entry.trial)] };
  const winnerColumns = [
    trial,
    { title: "Time", kind: "tight", cell: ({ time }) => [formatTime(time[0]), small(formatInterval(time))] },
    { ...checkColumns[2], title: "Tuned" },
    {
      title: "Version and toolchain", kind: "wide",
      cell: (winner) => [code(winner.version), small([winner.toolchain, winner.driver].filter(Boolean).join("; "))],
    },
  ];
  const list = (id, columns, entries) => entries.length > 0 &&
    new Table(columns, [...entries].reverse(), { id, pageSize: 10 }).node;
  return element("details", {}, element("summary.link", {}, "As tables"),
    list("checks", [trial, ...checkColumns], study.checks), list("winners", winnerColumns, study.winners));
}

function showHistory(study) {
  const charts = [study.checks.length > 0 && checksChart(study.checks),
    study.winners.length > (study.winner ? 1 : 0) && winnersChart(study)].filter(Boolean);
  const older = study.olderHistory > 0 &&
    caption(`Left out to limit the page's size: ${counted(study.olderHistory, "older entry", "older entries")}.`);
  const none = study.kind === "measured" ? "This study has no checks and no earlier winners." :
    "Only studies that were measured here have a history.";
  return [heading("History of the chosen study"), subjectOf(study),
    charts.length > 0 ? [element("div.charts", {}, charts), historyTables(study)] : !older && caption(none),
    older];
}
