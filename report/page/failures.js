// Why candidates failed.

function statusBar(statuses) {
  const entries = Object.entries(statuses);
  return [
    element("div.stack", {}, entries.map(([status, count]) =>
      element(`i.${statusTone(status)}`, { style: `flex: ${count}`, title: status }))),
    element("div.controls", { id: "statuses" }, entries.map(([status, count]) =>
      element("span", {}, `${formatCount(count)} `, badge(status, statusTone(status)))))];
}

function failuresTable(study) {
  const status = (group) => [badge(group.status, statusTone(group.status)), group.stage && small(`in ${group.stage}`)];
  const reason = (group) => [
    group.message ? element("code.message", {}, group.message) : muted("No reason was recorded."),
    group.shared.length > 0 && small("All have ", pairList(group.shared))];
  return new Table([
    { title: "Status", kind: "tight", cell: status },
    { title: "Trials", kind: "number", cell: ({ count }) => formatCount(count) },
    { title: "Example", kind: "tight", cell: ({ example }) => trialLink(study, example) },
    { title: "Reason", kind: "wide", cell: reason },
  ], study.details.failures, { id: "reasons" }).node;
}

function showFailures(study) {
  const { statuses, count, failures } = study.details;
  const failed = count - (statuses.ok || 0) - (statuses.checked || 0) - (statuses.duplicate || 0);
  const unlisted = failures.reduce((rest, group) => rest - group.count, failed);
  return [
    failed === 0 ? answer(strong("None failed"), ` in ${counted(count, "trial")}.`) :
      answer(strong(`${formatCount(failed)} of ${formatCount(count)} failed`), ` (${formatPercent(failed / count)}).`),
    statusBar(statuses),
    failed > 0 && failuresTable(study),
    caption(failed > 0 && "Reasons that differ only in their numbers are counted together. ",
      unlisted > 0 && `Rarer reasons, not listed, account for ${counted(unlisted, "trial")}. `,
      statuses.duplicate > 0 && "A duplicate compiled to the same code as another trial, and shares its result.")];
}
