// What is best for each kernel, size and device.

function kernelColumn(studyOf = (study) => study) {
  const cell = (study) => [
    button("", () => chooseStudy(study), strong(study.space)), " ", pairList(study.problem),
    study.stale && badge("stale: edited since", "warn"),
    hasEarlierCheck(study) && badge("earlier, weaker check: run it again", "warn"),
    study.gaps.length > 0 && badge("verification has gaps", "warn"),
    small([study.device, conditionsOf(study)].filter(Boolean).join(", "))];
  return {
    title: "Kernel, size and device",
    key: (row) => nameOf(studyOf(row)),
    cell: (row) => cell(studyOf(row)),
  };
}

function timeCell(study) {
  const { winner } = study;
  if (!winner) return element("span.bad", {}, "none passed");
  return [strong(formatTime(winner.time[0])), winner.time[1] < winner.time[2] && small(formatInterval(winner.time)),
    study.kind === "measured" && !winner.retimed && small("not yet retimed"),
    winner.time[0] < 2 * study.floor && small("mostly launch overhead")];
}

function speedupOf(study) {
  return study.default && study.default.time ? study.default.time[0] / study.winner.time[0] : null;
}

function speedupCell(study) {
  const baseline = study.default;
  if (!study.winner) return null;
  if (!baseline) return muted("default unknown");
  if (!baseline.time) return [muted("no time"), small(`default: ${baseline.status}`)];
  if (baseline.isBest) return [formatFactor(1), small("the default is best")];
  const speedup = speedupOf(study);
  return [baseline.ties ? `${formatFactor(speedup)}, a tie` : strong(formatFactor(speedup)),
    small(`default: ${formatTime(baseline.time[0])}`), !baseline.together && small("timed separately")];
}

function winnerLine(study) {
  const { winner } = study;
  if (!winner) return muted(`${counted(study.stored, "trial")} stored`);
  return [pairList(winner.config), trialLink(study, winner.id), gapLines(study)];
}

function gapLines(study) {
  return study.gaps.map((gap) => small(`Gap in the verification: ${gap}`));
}

function rateCell(study) {
  const [first, second] = study.winner ? formatRates(study, study.winner.time[0]) : [];
  return [first, second && small(second)];
}

function checkedCell(study) {
  const count = !study.details ? counted(study.stored, "trial") :
    `${formatCount(study.details.statuses.checked || 0)} of ${counted(study.details.count, "trial")}`;
  return [count, study.partial > 0 && small(`${formatCount(study.partial)} only on a sample of the blocks`)];
}

function bestColumns(kind) {
  const time = {
    title: kind === "imported" ? "Reported time" : "Best time", kind: "number",
    key: (study) => study.winner && study.winner.time[0], cell: timeCell,
  };
  const measured = [
    time,
    { title: "Rate", kind: "number", cell: rateCell },
    { title: "Speedup over default", kind: "number", key: speedupOf, cell: speedupCell },
    { title: "Share of limit", kind: "number", cell: limitCell, key: ({ roofline }) => roofline && roofline.share },
  ];
  const checked = [
    { title: "Distinct kernels verified", kind: "number", cell: checkedCell },
    {
      title: "Last trial", kind: "number", key: ({ date }) => date,
      cell: (study) => [formatDate(study.date), small("version ", code(study.version))],
    },
  ];
  return [kernelColumn(), ...{ measured, checked, imported: [time], outdated: [] }[kind]];
}

const kindCaptions = {
  measured: "Each time is the median of a verified kernel, with its 95% interval. The limit is the " +
    "speed that the device's memory or its arithmetic allows, whichever is lower.",
  checked: "Compiled and verified, but never timed. The space may have changed since.",
  imported: "These times come from imported files. They were neither verified nor measured here.",
  outdated: "Last tuned with an earlier version of their space, so they have no current winner. Tune them again.",
};

function bestGroup(kind, studies) {
  const hasGaps = studies.some(({ gaps }) => gaps.length > 0);
  const { node } = new Table(bestColumns(kind), studies, {
    id: `best-${kind}`, pageSize: 12, open: chooseStudy, studyOf: (study) => study,
    below: { measured: winnerLine, imported: winnerLine, checked: hasGaps && gapLines }[kind],
  });
  const words = caption(kindCaptions[kind]);
  return kind === "measured" ? [node, words] : [heading(kindNames[kind]), words, node];
}

function showBest(studies) {
  const groups = div();
  const show = (words) => {
    const matching = studies.filter((study) => studyMatches(words, study));
    fill(groups, matching.length === 0 && caption("Nothing matches."),
      Object.keys(kindNames).map((kind) => {
        const ofKind = matching.filter((study) => study.kind === kind);
        return ofKind.length > 0 && bestGroup(kind, ofKind);
      }));
  };
  show([]);
  return [
    !studies.some(({ kind }) => kind === "measured") && answer("Nothing current was measured here."),
    studies.length > 1 && element("div.controls", {},
      studies.length > 5 && searchBox("best-filter", "Filter by kernel, size or device", show),
      muted("Choose a row to see it in the sections below.")),
    groups];
}
