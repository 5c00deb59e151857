// One trial, opened.

/** Plain text if the trial is not on the page. */
function trialLink(study, id) {
  if (!study.details || !study.details.trials.some(([known]) => known === id)) return muted(`trial ${id}`);
  return button("link.tight", () => openTrial(study, findTrial(study, id)), `trial ${id}`);
}

function describeTime(study, trial) {
  const [median, low, high] = trial.time;
  // Fewer than six samples cannot give a 95% interval, and an import has only their range.
  const isRange = study.kind === "imported" || trial.sampleCount < 6;
  const span = isRange ? "range" : trial.sampleCount ? "95% interval" : "interval";
  const origin = study.kind === "imported" ? "as reported, not measured here" :
    trial.retimed ? "from the finals" : "from screening";
  const against = study.winner && study.winner.id !== trial.id &&
    `${formatFactor(median / study.winner.time[0])} the winner's time`;
  return [strong(formatTime(median)), low < high && ` (${span} ${formatInterval(trial.time)})`, `, ${origin}`,
    small([...formatRates(study, median), against].filter(Boolean).join(", "))];
}

function describeVerification(study, trial) {
  if (study.kind === "imported") return "not by tiletune";
  if (trial.verification === "screened") return "only on the screening datasets, which is not enough to win";
  if (trial.verification === "full") return trial.blocks ? `in part: ${trial.blocks}` : "fully";
  return ["by an earlier, weaker check; run it again", trial.blocks && small(trial.blocks)];
}

function trialFacts(study, trial) {
  const { original } = trial;
  const passed = ["ok", "checked"].includes(trial.status);
  const facts = [
    ["Configuration", trial.config.length > 0 ? pairList(trial.config) : "no parameters"],
    ["Status", [badge(trial.status, statusTone(trial.status)), trial.stage && ` in ${trial.stage}`]],
    ["Same code as", original &&
      [trialLink(study, original.id), `: ${original.time ? formatTime(original.time) : original.status}`]],
    ["Reason", trial.reason && element("pre", {}, trial.reason)],
    ["Time", trial.time && describeTime(study, trial)],
    ["Verified", passed && describeVerification(study, trial)],
    ...(passed ? study.gaps : []).map((gap) => ["Gap", gap]),
    ...(trial.launches || []).map((launch) => ["Launch", launch]),
    ["Note", trial.note],
    ["Date", [formatDate(trial.date), trial.commit && [", at commit ", code(trial.commit)]]],
    ["Toolchain", [study.toolchain, study.arch, study.driver].filter(Boolean).join("; ")],
    ["More", code(`tune show ${trial.id}`)],
  ];
  return element("dl", {}, facts.filter(([, content]) => content)
    .map(([name, content]) => [element("dt", {}, name), element("dd", {}, content)]));
}

function samplesChart({ samples, sampleCount, time }) {
  const points = samples.map((y, i) =>
    ({ x: 1 + Math.floor((i * sampleCount) / samples.length), y, tip: formatTime(y) }));
  const median = [0.5, sampleCount + 0.5].map((x) => ({ x, y: time[0] }));
  const title = samples.length < sampleCount ? `${samples.length} of its ${formatCount(sampleCount)} samples` :
    `Its ${counted(sampleCount, "sample")}`;
  return [heading(title),
    chartBox("The time of each sample", [lineSeries("median", median, "accent"), dots("sample", points, "dot")],
      axis("Sample (number)",
        { min: 0, max: sampleCount + 1, ticks: { precision: 0, includeBounds: false }, grid: { display: false } }),
      timeAxis(Math.min(...samples), Math.max(...samples)))];
}

function openTrial(study, trial) {
  const dialog = document.getElementById("trial");
  fill(dialog, div(
    element("div.controls", {},
      element("h2", { id: "trial-title" }, `Trial ${trial.id}`, roleBadges(study, trial)),
      button("button", () => dialog.close(), "Close")),
    subjectOf(study), trialFacts(study, trial), trial.samples && samplesChart(trial)));
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  if (!dialog.open) dialog.showModal();
  drawCharts();
}
