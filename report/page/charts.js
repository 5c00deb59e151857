// Chart.js, in the page's colours.

/** tiletune is built without Chart.js if no package provides it. */
const hasCharts = typeof Chart !== "undefined";

/** A function, so that a chart follows a change between light and dark. */
function colour(name) {
  return () => currentColours[name];
}

let currentColours = {};

function applyTheme() {
  if (!hasCharts) return;
  const style = getComputedStyle(document.body);
  const names = ["accent", "bad", "card", "dot", "good", "line", "muted", "other", "text", "warn"];
  currentColours = Object.fromEntries(
    names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
  Chart.defaults.font.family = style.fontFamily;
  Chart.defaults.color = currentColours.muted;
  for (const chart of Object.values(Chart.instances)) {
    for (const scale of Object.values(chart.config.options.scales))
      scale.title.color = scale.ticks.color = currentColours.muted;
    chart.update();
  }
}

function axis(title, settings = {}) {
  const grid = { color: colour("line"), drawBorder: false, ...settings.grid };
  return { title: { display: true, text: title }, ...settings, grid };
}

/** For times from `least` to `most` microseconds; logarithmic if they are far apart. */
function timeAxis(least, most) {
  const unit = unitFor(least);
  const label = (value) => String(Number((value / unit.micros).toPrecision(5)));
  if (most < 8 * least)
    return axis(`Time (${unit.name})`, { grace: "5%", ticks: { callback: label, maxTicksLimit: 7 } });
  const [min, max] = [least / 1.15, most * 1.15];
  const steps = most < 1000 * least ? [1, 2, 5] : [1];
  const afterBuildTicks = (scale) => {
    scale.ticks = [];
    for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; ++power)
      for (const value of steps.map((step) => step * 10 ** power))
        if (value >= min && value <= max) scale.ticks.push({ value });
  };
  return axis(`Time (${unit.name}, log scale)`,
    { type: "logarithmic", min, max, afterBuildTicks, ticks: { callback: label } });
}

/** Points are {x, y}, and may have `low` and `high`, a `tip` of lines, and an `open` action. */
function dots(label, data, tone, settings = {}) {
  return { label, data, backgroundColor: colour(tone), borderColor: colour(tone), ...settings };
}

function lineSeries(label, data, tone, settings = {}) {
  return dots(label, data, tone, {
    showLine: true, pointStyle: "line", pointRadius: 0, pointHitRadius: 0, pointHoverRadius: 0,
    borderWidth: 1.5, ...settings,
  });
}

const intervalBars = {
  id: "intervalBars",
  beforeDatasetDraw({ ctx, data, scales }, { index }) {
    const dataset = data.datasets[index];
    ctx.save();
    ctx.strokeStyle = dataset.borderColor();
    ctx.lineWidth = 1.5;
    ctx.beginPath();
    for (const point of dataset.data.filter(({ low }) => Number.isFinite(low))) {
      const x = scales.x.getPixelForValue(point.x);
      ctx.moveTo(x, scales.y.getPixelForValue(point.low));
      ctx.lineTo(x, scales.y.getPixelForValue(point.high));
    }
    ctx.stroke();
    ctx.restore();
  },
};

const pendingCharts = [];

/** A box for a chart, which `drawCharts` fills once the box is in the document. */
function chartBox(description, datasets, x, y) {
  if (!hasCharts) return caption(`${description}: not drawn, since tiletune was built without Chart.js.`);
  const canvas = element("canvas", { role: "img", ariaLabel: description });
  const shown = datasets.filter((dataset) => dataset && dataset.data.length > 0);
  const onClick = (event, [hit]) => {
    const { open } = hit ? shown[hit.datasetIndex].data[hit.index] : {};
    if (open) open();
  };
  const plugins = {
    legend: {
      display: shown.length > 1, position: "bottom", onClick: null,
      labels: { usePointStyle: true, boxWidth: 8, boxHeight: 8 },
    },
    tooltip: {
      displayColors: false, filter: (item) => item.raw.tip,
      callbacks: { label: (item) => item.raw.tip },
    },
  };
  const options = { animation: false, maintainAspectRatio: false, scales: { x, y }, plugins, onClick };
  pendingCharts.push([canvas, { type: "scatter", data: { datasets: shown }, options, plugins: [intervalBars] }]);
  return element("div.chart", {}, canvas);
}

function drawCharts() {
  if (!hasCharts) return;
  for (const chart of Object.values(Chart.instances))
    if (!chart.canvas.isConnected) chart.destroy();
  for (const [canvas, settings] of pendingCharts.splice(0)) new Chart(canvas, settings);
}
