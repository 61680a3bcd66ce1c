// Numbers, times and gangs, as every part of the page writes them.
import { faint, h } from "./dom.js";

const COLOURS = 12; // As many as page.css has.
const BAD_REASONS = ["Invalid", "NotAllowed", "NeverFits", "QueueUnavailable", "VolumeUnavailable"];

let colours = new Map();

export const count = new Intl.NumberFormat("en").format;

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Returns seconds in at most two units, as `muster queue` does. */
export function duration(seconds) {
  const both = (large, unit, small, lesser) =>
    `${Math.floor(large)}${unit}${small >= 1 ? Math.floor(small) + lesser : ""}`;
  if (seconds < 120) return `${Math.max(0, Math.floor(seconds))}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 172800) return both(seconds / 3600, "h", (seconds % 3600) / 60, "m");
  return both(seconds / 86400, "d", (seconds % 86400) / 3600, "h");
}

export const secondsBetween = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;

/** Returns "in 2h" or "2h ago" by the server's clock, with the local time as its tooltip. */
export function relative(time, now, mark = "") {
  const ahead = secondsBetween(now, time);
  const text = ahead > 0 ? `in ${mark}${duration(ahead)}` : `${duration(-ahead)} ago`;
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, text);
}

/** Returns when a gang started, or is expected to. A tilde marks an estimate. */
export function start(gang, now) {
  const expected = gang.expectedStart;
  if (!expected) return gang.started ? relative(gang.started, now) : "now";
  if (!expected.time) return gang.decision === "Preempt" ? "next" : faint("unknown");
  if (secondsBetween(now, expected.time) <= 0) return "now";
  return relative(expected.time, now, expected.certainty === "Estimate" ? "~" : "");
}

export function amount(resource, value) {
  if (value === null) return "–";
  if (!/memory|storage|hugepages/.test(resource) || value === 0) return count(value);
  const power = Math.min(Math.floor(Math.log2(value) / 10), 5);
  return count(+(value / 1024 ** power).toFixed(1)) + ["", "Ki", "Mi", "Gi", "Ti", "Pi"][power];
}

/** Gives each gang that has nodes, the largest first, the colour that covers the least of the map.
 * A gang keeps its colour. */
export function assignColours(gangs) {
  const placed = gangs.filter((gang) => gang.placed > 0).sort((a, b) => b.gpus - a.gpus);
  const covered = Array(COLOURS).fill(0);
  const old = colours;
  colours = new Map();
  const give = ({ key, gpus }, colour) => {
    colours.set(key, colour);
    covered[colour] += gpus + 1;
  };
  for (const gang of placed.filter(({ key }) => old.has(key))) give(gang, old.get(gang.key));
  for (const gang of placed.filter(({ key }) => !old.has(key))) {
    give(gang, covered.indexOf(Math.min(...covered)));
  }
}

export const colourOf = (key) =>
  (colours.has(key) ? `var(--gang-${colours.get(key)})` : "var(--other)");

/** Returns a gang's name, as a button that chooses it. Anything with no key is only named. */
export function gangLink({ key, namespace, name }) {
  const label = h("span", {}, faint(`${namespace}/`), name);
  const swatch = h("i", {
    class: colours.has(key) || !key ? "swatch" : "swatch empty",
    style: (colours.has(key) || !key) && `background: ${colourOf(key)}`,
  });
  return h(key ? "button" : "span", { class: "gang", "data-gang": key }, swatch, label);
}

/** Returns the state of a gang that has nodes, and the reason of one that waits. */
export function badge(gang) {
  const waits = gang.state === "Waiting";
  const tone = gang.expectedStart ? (BAD_REASONS.includes(gang.reason) ? "bad" : "wary") : "good";
  return h("span", { class: `badge ${tone}` }, (waits && gang.reason) || gang.state);
}
