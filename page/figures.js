// The three figures at the top: what the GPUs do, their use over time, and waits by size.
import { faint, h, show, svg } from "./dom.js";
import { nodesOf, stockOf } from "./map.js";
import { count, duration, secondsBetween } from "./words.js";

const KINDS = [
  ["used", "Bound to pods, or about to be"],
  ["held", "Free, and held for the first blocked gang or a Reservation"],
  ["fragmented", "Free, on nodes that are partly in use"],
  ["free", "On nodes that are wholly free"],
  ["offline", "On nodes that take no pods"],
];
const BAR_SHARE = 0.45; // Of its column; the figures have the rest.

const percent = (part, whole) => (whole ? (100 * part) / whole : 0);

function showGpus(cluster) {
  const stocks = nodesOf(cluster.map).map(stockOf);
  const sums = KINDS.map(([kind]) => stocks.reduce((sum, stock) => sum + stock[kind], 0));
  const total = sums.reduce((a, b) => a + b);
  show("gpus",
    h("p", { class: "headline" }, h("b", {}, count(sums[0])), ` of ${count(total)} in use`),
    h("div", { class: "stack" }, KINDS.map(([kind], index) =>
      sums[index] > 0 && h("i", { class: kind, style: `flex: ${sums[index]}` }))),
    h("ul", { class: "key" }, KINDS.map(([kind, title], index) => index > 0 &&
      h("li", { title }, h("i", { class: `swatch ${kind}` }),
        h("b", {}, count(sums[index])), ` ${kind}`))));
}

function showUsage({ usage }) {
  const span = secondsBetween(usage[0].time, usage.at(-1).time);
  const points = usage.map((sample) => [
    percent(secondsBetween(usage[0].time, sample.time), span),
    100 - percent(sample.used, sample.total),
  ]);
  const line = [[0, points[0][1]], ...points, [100, points.at(-1)[1]]].join(" ");
  const mean = 100 - points.reduce((sum, [, y]) => sum + y, 0) / points.length;
  const caption = span ? ` now, ${Math.round(mean)}% over the last ${duration(span)}` : " now";
  show("usage",
    h("p", { class: "headline" }, h("b", {}, `${Math.round(100 - points.at(-1)[1])}%`), caption),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("path", { class: "rule", d: "M0 0H100M0 50H100M0 100H100" }),
      svg("polygon", { points: `0,100 ${line} 100,100` }),
      svg("polyline", { points: line })));
}

function sizeName(waits, index) {
  const least = index ? waits[index - 1].largest + 1 : 1;
  if (index === waits.length - 1) return `${least}+`;
  return least === waits[index].largest ? `${least}` : `${least}–${waits[index].largest}`;
}

function showWaits({ waits }) {
  const longest = Math.max(1, ...waits.flatMap((size) => [size.meanSeconds, size.longestSeconds]));
  const bar = (kind, gangs, seconds) => h("span", { class: "meter" }, gangs > 0 && [
    h("i", { class: kind, style: `width: ${percent(seconds, longest) * BAR_SHARE}%` }),
    duration(seconds), faint(` (${count(gangs)})`)]);
  const rows = waits.map((size, index) => size.started + size.waiting > 0 && [
    h("span", {}, sizeName(waits, index)),
    bar("used", size.started, size.meanSeconds),
    bar("waiting", size.waiting, size.longestSeconds)]);
  const headings = ["Pods", "Started: mean", "Waiting: longest"];
  show("waits", rows.some(Boolean)
    ? h("div", { class: "waits" }, headings.map((text) => h("small", {}, text)), rows)
    : faint("No gang has started or waited yet."));
}

export function showFigures(cluster) {
  showGpus(cluster);
  showUsage(cluster);
  showWaits(cluster);
}
