// The report's data, and the labels of a study.

const report = JSON.parse(document.getElementById("data").textContent);
let chosenStudy = null;

/** In the page's order. */
const kindNames = {
  measured: "Measured",
  checked: "Checked only",
  imported: "Imported",
  outdated: "Out of date",
};

const statusTones = {
  ok: "good", checked: "other", duplicate: "muted", rejected: "warn", over_limit: "warn",
};

function statusTone(status) {
  return statusTones[status] || "bad";
}

/** Unpacks the rows that Details.cpp makes. */
function trialsOf(study) {
  if (!study.details) return [];
  const names = study.details.parameters.map(({ name }) => name);
  study.trials = study.trials ||
    study.details.trials.map(([id, order, status, values, time, date, commit, extras]) => {
      const config = values.map((value, i) => [names[i], value]).filter(([, value]) => value !== null);
      // A duplicate is the same code as its original, so it has the original's outcome.
      const outcome = extras.original || { status, time: time && time[0] };
      return { id, order, status, values, config, time, date, commit, outcome, ...extras };
    });
  return study.trials;
}

function findTrial(study, id) {
  return trialsOf(study).find((trial) => trial.id === id);
}

function hasEarlierCheck(study) {
  return study.winner ? study.winner.verification === "earlier" : Boolean(study.earlierCheck);
}

function isThinned(study) {
  return study.details.trials.length < study.details.count;
}

function conditionsOf(study) {
  if (study.kind === "checked") return study.arch;
  return [study.threads && counted(study.threads, "thread"), study.cache && `${study.cache} cache`]
    .filter(Boolean).join(", ");
}

function nameOf(study) {
  const conditions = conditionsOf(study);
  return [study.space, formatPairs(study.problem), "on", study.device, conditions && `(${conditions})`]
    .filter(Boolean).join(" ");
}

/** Says which study a section is about, and flags one that was not measured here. */
function subjectOf(study) {
  return element("p.muted.subject", {}, nameOf(study), " ",
    study.kind !== "measured" && badge(kindNames[study.kind].toLowerCase(), "other"));
}

function studyMatches(words, study) {
  return matchesWords(words, study.problem, `${nameOf(study)} ${study.target}`);
}
