// The chosen study's trials, to filter, sort and open.

function roleBadges(study, trial) {
  const is = (known) => known && known.id === trial.id;
  return [is(study.winner) && [" ", badge("winner", "good")], is(study.default) && [" ", badge("default", "muted")],
    trial.verification === "screened" && [" ", badge("only screened", "muted")],
    trial.blocks && [" ", badge("in part", "warn")]];
}

function trialColumns(study) {
  const trials = trialsOf(study);
  const timeOf = (trial) => trial.time && trial.time[0];
  const remark = (trial) => (trial.original ? `same as ${trial.original.id}` : trial.reason);
  const parameters = study.details.parameters.map(({ name, distinct }, i) => distinct > 1 &&
    { title: name, kind: "number", key: (trial) => trial.values[i], cell: (trial) => trial.values[i] });
  return [
    {
      title: "Trial", key: ({ id }) => id,
      cell: (trial) => [button("link", () => openTrial(study, trial), trial.id), roleBadges(study, trial)],
    },
    {
      title: "Status", key: ({ status }) => status,
      cell: ({ status }) => element(`span.${statusTone(status)}`, {}, status),
    },
    study.winner && {
      title: study.kind === "imported" ? "Reported time" : "Time", kind: "number", key: timeOf,
      cell: (trial) => trial.time && [trial.retimed && muted("✓ "), formatTime(trial.time[0])],
    },
    ...parameters,
    trials.some(remark) && { title: "Reason", kind: "reason", key: remark, cell: remark },
  ];
}

function showTrials(study) {
  const trials = trialsOf(study);
  const columns = trialColumns(study);
  const table = new Table(columns, trials, {
    id: "trial-list", kind: "", pageSize: 20, sortBy: columns[2] || columns[0],
    open: (trial) => openTrial(study, trial),
  });
  const tally = element("span.muted", { id: "trial-count", role: "status" }, counted(trials.length, "trial"));
  const wanted = { words: [], status: "" };
  const filter = (change) => {
    const { words, status } = Object.assign(wanted, change);
    table.show(trials.filter((trial) => ["", trial.status].includes(status) &&
      matchesWords(words, [["id", trial.id], ...trial.config], `${trial.status} ${trial.reason || ""}`)));
    fill(tally, `${formatCount(table.rows.length)} of ${counted(trials.length, "trial")}`);
  };
  const statuses = [["", "Any status"], ...Object.keys(study.details.statuses).map((name) => [name, name])];
  const outside = study.stored - study.details.count;
  return [
    isThinned(study) && answer(strong("Thinned: "),
      `this page holds ${formatCount(trials.length)} of ${counted(study.details.count, "trial")}: the fastest, ` +
      "examples of failures, and an even sample. ", code("tune trials"), " lists them all."),
    element("div.controls", {},
      searchBox("trial-filter", "Filter by name=value or reason", (words) => filter({ words })),
      Object.assign(choice("trial-status", statuses, "", (status) => filter({ status })), { ariaLabel: "Status" }),
      tally),
    table.node,
    caption(trials.some(({ retimed }) => retimed) && "✓ marks a finalist, which was timed again on fresh samples. ",
      outside > 0 && `Left out: ${counted(outside, "trial")} with values that the space no longer allows.`)];
}
