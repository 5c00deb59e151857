// Whether the search converged.

const fewestToJudge = 10;
const mostDots = 3000;

function judgeSearch(study) {
  const { tries, exhausted, convergedAt, near } = study.details.progress;
  if (study.kind === "imported")
    return answer(strong("Not known."), " The trials are in file order, which may not be search order.");
  if (exhausted)
    return answer(element("strong.good", {}, "The search is complete."),
      ` It tried every valid configuration, in ${counted(tries, "trial")}.`);
  if (tries < fewestToJudge)
    return answer(strong("Too few trials to tell."), ` There ${tries === 1 ? "is" : "are"} only ${tries}.`);
  const margin = formatPercent(near - 1);
  const facts = convergedAt === 1 ? ` None of the ${formatCount(tries)} trials beat the first by over ${margin}.` :
    ` It came within ${margin} of its fastest time after ${formatCount(convergedAt)} of ${formatCount(tries)} trials.`;
  if (convergedAt <= tries / 2) return answer(element("strong.good", {}, "The search converged."), facts);
  const verdict = convergedAt <= 0.75 * tries ? "The search may have converged." : "The search was still improving.";
  return answer(element("strong.warn", {}, verdict), facts,
    " If the space has untried configurations, a larger ", code("--budget"), " may find a faster one.");
}

/** The time that the search saw. The finals replace a finalist's time, and its duplicates'. */
function screeningTime(trial) {
  return trial.screening || trial.outcome.time;
}

function trialPoint(study, trial) {
  return {
    x: trial.order, y: screeningTime(trial), open: () => openTrial(study, trial),
    tip: [`Trial ${trial.id}: ${formatTime(screeningTime(trial))}`,
      ...trial.config.map(([name, value]) => `${name}=${value}`)],
  };
}

function searchChart(study) {
  const { tries, steps } = study.details.progress;
  const timed = trialsOf(study).filter(({ outcome }) => outcome.time);
  const points = (trials) => trials.map((trial) => trialPoint(study, trial));
  const marked = (known) => points(timed.filter(({ id }) => known && id === known.id));
  const fastest = steps[steps.length - 1][1];
  const slowest = timed.reduce((most, trial) => Math.max(most, screeningTime(trial)), steps[0][1]);
  const stride = Math.ceil(timed.length / mostDots);
  const drawn = timed.filter((trial, i) => i % stride === 0);
  const ring = { pointRadius: 7, pointHoverRadius: 8, borderWidth: 2, backgroundColor: "transparent" };
  return chartBox("Each trial's time, and the fastest so far", [
    dots("winner", marked(study.winner), "good", ring),
    dots("default", marked(study.default), "warn", { ...ring, pointStyle: "rectRot" }),
    lineSeries("fastest so far", [...steps, [tries, fastest]].map(([x, y]) => ({ x, y })), "accent",
      { stepped: "before", borderWidth: 2 }),
    dots(stride === 1 ? "trial" : `one trial in ${stride}`, points(drawn), "dot",
      { pointRadius: drawn.length > 1000 ? 1.5 : 2.5, borderWidth: 0 }),
  ], axis("Trials so far (count)", { min: 0, ticks: { precision: 0, maxRotation: 0 }, grid: { display: false } }),
  timeAxis(fastest, slowest));
}

function showSearch(study) {
  const { steps, exhausted } = study.details.progress;
  if (steps.length === 0) return answer("No trial has a time.");
  const retimed = study.winner && study.winner.retimed;
  return [judgeSearch(study), searchChart(study), caption(
    !exhausted && "A flat line does not prove that the space holds nothing faster. ",
    retimed && "These are screening times. The finals choose the winner, so it may not be the lowest dot. ",
    isThinned(study) &&
      "The line uses all the trials. The dots are the trials on this page, a sample biased towards fast ones.")];
}
