// Numbers and dates as text. Times are in microseconds.

/** The unit that suits a time, as {name, micros}. */
function unitFor(micros) {
  if (micros < 1e3) return { name: "µs", micros: 1 };
  return micros < 1e6 ? { name: "ms", micros: 1e3 } : { name: "s", micros: 1e6 };
}

function inUnit(micros, unit) {
  const value = micros / unit.micros;
  return value.toFixed(1 + (value < 100) + (value < 10));
}

function formatTime(micros) {
  const unit = unitFor(micros);
  return `${inUnit(micros, unit)} ${unit.name}`;
}

function formatInterval([median, low, high]) {
  const unit = unitFor(median);
  return `${inUnit(low, unit)} to ${inUnit(high, unit)} ${unit.name}`;
}

function formatRate(perSecond, unit) {
  return `${(perSecond / 1e9).toFixed(perSecond < 1e10 ? 2 : 1)} ${unit}`;
}

/** The throughput and bandwidth of a study's kernel at this time, where its work is known. */
function formatRates(study, micros) {
  return [[study.flops, "GFLOP/s"], [study.bytes, "GB/s"]]
    .filter(([work]) => work)
    .map(([work, unit]) => formatRate((work / micros) * 1e6, unit));
}

function formatIntensity(operationsPerByte) {
  return `${Number(operationsPerByte.toPrecision(3))} operations per byte`;
}

function formatFactor(factor) {
  return `${factor.toFixed((factor < 100) + (factor < 10))}×`;
}

function formatPercent(fraction) {
  return fraction > 0 && fraction < 0.005 ? "<1%" : `${(100 * fraction).toFixed(0)}%`;
}

/** A ratio of times as a signed change: "+4.2%". */
function formatChange(ratio) {
  return `${ratio < 1 ? "−" : "+"}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;
}

function formatCount(count) {
  return count.toLocaleString("en-US");
}

function counted(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

function formatDate(date) {
  return `${date.slice(0, 16).replace("T", " ")} UTC`;
}

function formatPairs(pairs) {
  return pairs.map(([name, value]) => `${name}=${value}`).join(" ");
}

const collator = new Intl.Collator("en", { numeric: true });

/** Orders numbers by size, also where they are text, and before anything else. */
function compareValues(a, b) {
  if (a === b) return 0;
  const [x, y] = [a, b].map((value) => (value === "" ? NaN : Number(value)));
  if (isNaN(x) !== isNaN(y)) return isNaN(x) ? 1 : -1;
  return x - y || collator.compare(a, b);
}
