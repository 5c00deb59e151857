// Puts the sections together.

function fillSection(id, ...children) {
  fill(document.getElementById(id).lastElementChild, children);
}

function explainNoDetails(study) {
  if (study.kind === "outdated")
    return caption("These trials are from an earlier version of the space, and are not on this page.");
  return caption("This study's trials did not fit. A page for one space holds more: ", code("tune report NAME"), ".");
}

function chooseStudy(study) {
  chosenStudy = study;
  document.getElementById("study").value = study.id;
  for (const row of document.querySelectorAll("tr[data-study]"))
    row.classList.toggle("chosen", row.dataset.study === String(study.id));
  fillSection("history", showHistory(study));
  fillSection("roofline", subjectOf(study), showRoofline(study));
  const sections = { search: showSearch, parameters: showParameters, failures: showFailures, trials: showTrials };
  for (const [id, show] of Object.entries(sections))
    fillSection(id, subjectOf(study), study.details ? show(study) : explainNoDetails(study));
  drawCharts();
}

function fillStudyPicker(studies) {
  const picker = document.getElementById("study");
  fill(picker, Object.entries(kindNames).map(([kind, label]) => {
    const options = studies.filter((study) => study.kind === kind)
      .map((study) => element("option", { value: study.id }, nameOf(study)));
    return options.length > 0 && element("optgroup", { label }, options);
  }));
  picker.onchange = () => chooseStudy(studies.find(({ id }) => String(id) === picker.value));
}

function showLeftOut() {
  if (report.leftOut.length === 0) return null;
  return element("details", {},
    element("summary", {},
      `This page holds ${formatCount(report.shown)} of ${counted(report.stored, "stored trial")}. `,
      element("span.link", {}, "What is left out")),
    element("ul", {}, report.leftOut.map((note) => element("li", {}, note))));
}

function start() {
  const title = [report.title, report.space].filter(Boolean).join(": ");
  document.title = `tiletune ${title}`;
  fill(document.getElementById("title"), title);
  fill(document.getElementById("about"),
    `${counted(report.stored, "trial")}, as of ${formatDate(report.date)}. Written by tiletune ${report.version}.`,
    report.revisionFile && " This page follows the database.");
  fill(document.getElementById("left-out"), showLeftOut());
  for (const part of document.querySelectorAll(report.stored === 0 ? "#empty" : "nav, #answers"))
    part.hidden = false;
  if (report.studies.length === 0) return;

  applyTheme();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", applyTheme);
  const kinds = Object.keys(kindNames);
  const studies = report.studies.map((study) => [nameOf(study), study])
    .sort(([a], [b]) => collator.compare(a, b)).map(([, study]) => study)
    .sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
  fillStudyPicker(studies);
  fillSection("best", showBest(studies));
  fill(document.querySelector("#history > div"), showLatestChecks(studies));
  // The report lists the most recently tuned study first.
  chooseStudy(report.studies.find(({ kind }) => kind === studies[0].kind));
}

start();
followRevisions();
