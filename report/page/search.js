// Whether the search converged.

const fewestToJudge = 10;
const mostDots = 3000;

function judgeSearch(study) {
  const { tries, arrival, near } = study.details.progress;
  if (study.kind === "imported")
    return answer(strong("Not known."), " These are in their file's order, which may not be that of a search.");
  if (tries < fewestToJudge)
    return answer(strong("Too few trials to tell."), ` There ${tries === 1 ? "is" : "are"} only ${tries}.`);
  const margin = formatPercent(near - 1);
  const facts = arrival === 1 ? ` None of the ${formatCount(tries)} trials beat the first by over ${margin}.` :
    ` It came within ${margin} of its fastest time after ${formatCount(arrival)} of ${formatCount(tries)} trials.`;
  if (arrival <= tries / 2) return answer(element("strong.good", {}, "It levelled off."), facts);
  const verdict = arrival <= 0.75 * tries ? "Perhaps." : "It was still improving.";
  return answer(element("strong.warn", {}, verdict), facts,
    " If the space has more to try, a larger ", code("--budget"), " may find better.");
}

function trialPoint(study, trial) {
  return {
    x: trial.order, y: trial.outcome.time, open: () => openTrial(study, trial),
    tip: [`Trial ${trial.id}: ${formatTime(trial.outcome.time)}`,
      ...trial.config.map(([name, value]) => `${name}=${value}`)],
  };
}

function searchChart(study) {
  const { tries, steps } = study.details.progress;
  const timed = trialsOf(study).filter(({ outcome }) => outcome.time);
  const points = (trials) => trials.map((trial) => trialPoint(study, trial));
  const marked = (known) => points(timed.filter(({ id }) => known && id === known.id));
  const fastest = steps[steps.length - 1][1];
  const slowest = timed.reduce((most, { outcome }) => Math.max(most, outcome.time), steps[0][1]);
  const stride = Math.ceil(timed.length / mostDots);
  const drawn = timed.filter((trial, i) => i % stride === 0);
  const ring = { pointRadius: 7, pointHoverRadius: 8, borderWidth: 2, backgroundColor: "transparent" };
  return chartBox("Each trial's time, and the fastest so far", [
    dots("winner", marked(study.winner), "good", ring),
    dots("default", marked(study.default), "warn", { ...ring, pointStyle: "rectRot" }),
    guide("fastest so far", [...steps, [tries, fastest]].map(([x, y]) => ({ x, y })), "accent",
      { stepped: "before", borderWidth: 2 }),
    dots(stride === 1 ? "trial" : `one trial in ${stride}`, points(drawn), "dot",
      { pointRadius: drawn.length > 1000 ? 1.5 : 2.5, borderWidth: 0 }),
  ], axis("Trials so far (count)", { min: 0, ticks: { precision: 0, maxRotation: 0 }, grid: { display: false } }),
  timeAxis(fastest, slowest));
}

function showSearch(study) {
  const { steps } = study.details.progress;
  if (steps.length === 0) return answer("No trial has a time.");
  const lucky = study.winner && steps[steps.length - 1][1] < study.winner.time[0];
  return [judgeSearch(study), searchChart(study), caption(
    "A flat line does not prove that the space holds nothing faster. ",
    lucky && "The winner comes from retiming the finalists together, so another trial can show a lower time. ",
    isThinned(study) &&
      "The line comes from all the trials; the dots from those on this page, which favour the fast.")];
}
