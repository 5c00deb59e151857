// How far each winner is from its device's limit, and where the time of a fused payload goes.

function intensityOf({ roofline }) {
  return roofline && roofline.operations && roofline.bytes ? roofline.operations / roofline.bytes : null;
}

function formatLimit(roofline) {
  return roofline.limit === "compute" ?
    `compute limit, ${formatRate(roofline.peak, "GFLOP/s")}` :
    `memory limit, ${formatRate(roofline.bandwidth, "GB/s")}`;
}

function limitCell(study) {
  const { roofline, winner } = study;
  if (!winner) return null;
  if (!roofline) return muted("no limit known");
  if (!roofline.share) return [muted("no limit known"), small("it may do less work than was counted")];
  return [meter(roofline.share), strong(formatPercent(roofline.share)), small(`of the ${formatLimit(roofline)}`)];
}

/** Its bar reaches up to its own limit, which depends on its size, its type and its share of writes. */
function rooflinePoint(study) {
  const { roofline, winner } = study;
  const y = roofline.operations / winner.time[0] / 1e3;
  return {
    x: intensityOf(study), y, low: y, high: y / roofline.share, open: () => chooseStudy(study),
    tip: [`${study.space} ${formatPairs(study.problem)}`,
      `${formatPercent(roofline.share)} of the ${formatLimit(roofline)}`],
  };
}

function decadeAxis(title, least, most) {
  const [first, last] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(1.2 * most))];
  const afterBuildTicks = (scale) => {
    scale.ticks = Array.from({ length: last - first + 1 }, (unused, i) => ({ value: 10 ** (first + i) }));
  };
  const ticks = { callback: (value) => String(Number(value.toPrecision(1))) };
  return axis(`${title} (log scale)`,
    { type: "logarithmic", min: 10 ** first, max: 10 ** last, afterBuildTicks, ticks });
}

function rooflineChart(study) {
  const { bandwidth, peak, type } = study.roofline;
  const alike = report.studies.filter((other) => other.kind === "measured" && other.device === study.device &&
    conditionsOf(other) === conditionsOf(study) && intensityOf(other) && other.roofline.share);
  const points = alike.map(rooflinePoint);
  const ridge = peak / bandwidth;
  const intensities = [ridge / 2, 2 * ridge, ...points.map(({ x }) => x)];
  const across = decadeAxis("Operations per byte", Math.min(...intensities), Math.max(...intensities));
  const roof = [across.min, ridge, across.max].map((x) => ({ x, y: Math.min(peak, x * bandwidth) / 1e9 }));
  const rates = [...roof, ...points].flatMap(({ y, high }) => [y, high || y]);
  return chartBox("The roofline, with each winner on this device", [
    dots("this winner", points.filter((point, i) => alike[i] === study), "good", { pointRadius: 6 }),
    dots("other winners", points.filter((point, i) => alike[i] !== study), "dot", { pointRadius: 4 }),
    lineSeries(`limit for this size and ${type}`, roof, "accent", { borderWidth: 2 }),
  ], across, decadeAxis("GFLOP/s", Math.min(...rates), Math.max(...rates)));
}

function groupsTable({ groups }) {
  const time = ({ count, time_us: micros }) =>
    (micros ? `${count > 1 ? `${count} × ` : ""}${formatTime(micros)}` : muted("not timed"));
  const limit = (group) => group.limit && [formatPercent(group.share_of_limit), small(`of the ${group.limit} limit`)];
  return new Table([
    { title: "Fusion group", kind: "wide", cell: ({ name, description }) => [strong(name), small(description)] },
    { title: "Share of the time", kind: "number", key: ({ share }) => share,
      cell: ({ share }) => [meter(share), strong(formatPercent(share))] },
    { title: "Time", kind: "number", cell: time },
    { title: "Share of limit", kind: "number", key: (group) => group.share_of_limit, cell: limit },
  ], [...groups].sort((a, b) => b.share - a.share), { id: "groups" }).node;
}

function judgeLimit(study) {
  const { roofline } = study;
  if (!roofline.share)
    return answer(strong("Not known."),
      ` The winner beats the ${formatLimit(roofline)}, so it may do less work than was counted.`);
  return answer(strong(formatPercent(roofline.share)), ` of the ${formatLimit(roofline)}`,
    intensityOf(study) && `, at ${formatIntensity(intensityOf(study))}`, ".");
}

function showRoofline(study) {
  const { roofline, groups = [] } = study;
  if (!roofline) return answer(study.winner ? "No limit was measured for this study." : "There is no winner.");
  const rate = (name) => formatRate(roofline[name], "GB/s");
  return [
    judgeLimit(study),
    roofline.peak > 0 && roofline.bandwidth > 0 && rooflineChart(study),
    caption(`At this size the device reads ${rate("read")}, writes ${rate("write")} and copies ${rate("copy")}. `,
      "Each dot's bar ends at its own limit. Kernels without arithmetic have no dot."),
    groups.length > 1 && [heading("Where the time goes"), groupsTable(study),
      caption("Each group was timed by itself, so the sum can differ from the time of the whole.")]];
}
