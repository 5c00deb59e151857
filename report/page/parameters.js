// Which parameters matter: each one alone, and any two in a heat map.

/** Where each shade ends, as a multiple of the winner's time. */
const shadeLimits = [1.03, 1.1, 1.3, 2, Infinity];

function shadeOf(study, time) {
  return `heat-${shadeLimits.findIndex((limit) => time / study.winner.time[0] <= limit)}`;
}

function shadeLegend() {
  const label = (limit, i) => (limit === Infinity ? `over ${shadeLimits[i - 1]}×` : `to ${limit}×`);
  return element("div.chips.legend", {},
    shadeLimits.map((limit, i) => element(`span.chip.heat-${i}`, {}, label(limit, i))),
    muted("\u00a0of the winner's time"));
}

/** A button if its trial is on the page. */
function chip(kind, study, trial, title, ...children) {
  const made = trial ? button(`chip.${kind}`, () => openTrial(study, trial), children) :
    element(`span.chip.${kind}`, {}, children);
  return Object.assign(made, { title });
}

function valueChips(study, parameter) {
  const chips = [...parameter.values].sort(([a], [b]) => compareValues(a, b)).map(
    ([value, trials, failed, time, id]) => {
      const title = `${counted(trials, "trial")}, ${formatCount(failed)} failed`;
      if (!time) return chip("untimed", study, null, title, value, small(failed === trials ? "failed" : "no time"));
      return chip(shadeOf(study, time), study, findTrial(study, id), `${title}; fastest ${formatTime(time)}`,
        strong(value), small(formatFactor(time / study.winner.time[0])));
    });
  const more = parameter.distinct - chips.length;
  return element("div.chips", {}, chips, more > 0 && muted(`and ${formatCount(more)} slower values`));
}

function effectsTable(study, varied) {
  const share = ({ share }) => (share === null ? muted("too few trials") : [meter(share), formatPercent(share)]);
  return new Table([
    { title: "Parameter", cell: ({ name }) => code(name) },
    { title: "Variation explained", kind: "tight", cell: share },
    { title: "Fastest trial with each value", kind: "wide", cell: (parameter) => valueChips(study, parameter) },
  ], varied, { id: "effects" }).node;
}

/** The trial that stands for each pair of values: the fastest, else one that passed, else any. */
function mapCells(study, row, column) {
  const rank = ({ outcome }) => outcome.time || (outcome.status === "checked" ? Number.MAX_VALUE : Infinity);
  const cells = new Map();
  for (const trial of trialsOf(study)) {
    const key = JSON.stringify([trial.values[row.index], trial.values[column.index]]);
    if (!cells.has(key) || rank(trial) < rank(cells.get(key))) cells.set(key, trial);
  }
  return (rowValue, columnValue) => cells.get(JSON.stringify([rowValue, columnValue]));
}

function mapCell(study, trial) {
  if (!trial) return muted("·");
  const { time, status } = trial.outcome;
  if (time) return chip(shadeOf(study, time), study, trial, `Trial ${trial.id}`, formatTime(time));
  return chip(`untimed.${statusTone(status)}`, study, trial, `Trial ${trial.id}: ${status}`,
    status === "checked" ? "checked" : "failed");
}

function heatMap(study, row, column) {
  const valuesOf = ({ values }) => values.map(([value]) => value).sort(compareValues);
  const [rows, columns] = [row, column].map(valuesOf);
  const cellAt = mapCells(study, row, column);
  return element("table", { id: "heat-map" },
    element("thead", {},
      element("tr", {}, element("td"), element("th", { colSpan: columns.length }, code(column.name))),
      element("tr", {}, element("th", {}, code(row.name)),
        columns.map((value) => element("th", { scope: "col" }, value)))),
    element("tbody", {}, rows.map((rowValue) => element("tr", {},
      element("th", { scope: "row" }, rowValue),
      columns.map((value) => element("td", {}, mapCell(study, cellAt(rowValue, value))))))));
}

function heatMapChooser(study, varied) {
  const picked = [0, 1];
  const map = element("div.scroll");
  const draw = () => fill(map, heatMap(study, varied[picked[0]], varied[picked[1]]));
  const pickers = ["map-rows", "map-columns"].map((id, side) =>
    choice(id, varied.map(({ name }, i) => [i, name]), side, (value) => {
      // Choosing the other side's parameter transposes the map.
      if (Number(value) === picked[1 - side]) pickers[1 - side].value = picked[1 - side] = picked[side];
      picked[side] = Number(value);
      draw();
    }));
  return [heading("Heat map"),
    element("div.controls", {}, ["Rows ", "Columns "].map((label, i) => element("label", {}, label, pickers[i]))),
    draw(),
    varied.filter(({ distinct, values }) => distinct > values.length).map(({ name, distinct, values }) =>
      caption(`Of the ${distinct} values of `, code(name),
        `, the ${values.length} with the fastest trials are shown.`)),
    caption(study.details.exactMaps ?
      "A cell is the fastest trial with those two values; a dot means that none was tried." :
      [strong("Thinned: "), "a cell is the fastest trial on this page with those two values. " +
        "An omitted trial may be faster, or may belong in an empty cell."])];
}

function judgeParameters(varied) {
  const leading = varied.filter(({ share }) => share >= 0.1).slice(0, 3);
  if (varied[0].share === null) return answer(strong("Too few trials to tell."));
  if (leading.length === 0) return answer("No parameter alone explains a tenth of the variation in time.");
  return answer("Alone, ", leading.map(({ name, share }, i) => [
    i > 0 && (i === leading.length - 1 ? " and " : ", "), strong(name),
    i === 0 ? ` explains ${formatPercent(share)} of the variation in time` : ` ${formatPercent(share)}`]), ".");
}

function showParameters(study) {
  const parameters = study.details.parameters.map((parameter, index) => ({ ...parameter, index }));
  const weight = ({ share }) => (share === null ? -1 : share);
  const varied = parameters.filter(({ distinct }) => distinct > 1).sort((a, b) => weight(b) - weight(a));
  const fixed = parameters.filter(({ distinct }) => distinct === 1);
  if (!study.winner) return answer("No trial has a time.");
  if (varied.length === 0) return answer("No parameter was tried with more than one value.");
  return [judgeParameters(varied), effectsTable(study, varied), shadeLegend(),
    caption("The share is of the variance of log time among the trials that were timed. A search " +
      "favours good values and changes several at once, so shares overlap and need not add up to 100%. ",
    study.details.statuses.duplicate > 0 && "A duplicate counts with its original's time. ",
    fixed.length > 0 && ["Never varied: ", pairList(fixed.map(({ name, values }) => [name, values[0][0]]))]),
    varied.length > 1 && heatMapChooser(study, varied)];
}
