// One gang: what `muster explain` says of it.
import { faint, h, show, table } from "./dom.js";
import { shares } from "./queue.js";
import { amount, badge, count, counted, duration, gangLink, relative, start } from "./words.js";

const ROWS_MAX = 8;

const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

const section = (title, ...content) => h("section", {}, h("h3", {}, title), content);

function shortTable(headings, items, cells) {
  const rest = items.length - ROWS_MAX;
  return [table(headings, items.slice(0, ROWS_MAX).map((item) => ({ cells: cells(item) }))),
    rest > 0 && faint(`and ${count(rest)} more`)];
}

function facts(gang) {
  const certainty = { Promise: ", a promise", Estimate: ", an estimate" };
  const pods = gang.kinds.slice(0, ROWS_MAX).map((kind) =>
    h("div", {}, `${count(kind.count)} ${kind.role ?? ""} with ${kind.requests}`));
  const rows = [
    [gang.expectedStart ? "Starts" : "Started",
      [start(gang, gang.time), certainty[gang.expectedStart?.certainty]]],
    ["Queue", `${gang.queue}, priority ${gang.priority}`],
    pods.length > 0 && ["Pods", pods],
    gang.minMember !== gang.members && ["Minimum", counted(gang.minMember, "pod")],
    gang.timeLimitSeconds !== null && ["Time limit", duration(gang.timeLimitSeconds)],
    gang.endsBy !== null && ["Ends", relative(gang.endsBy, gang.time)],
    ...gang.warnings.map((warning) => ["Warning", warning]),
  ];
  return h("dl", {}, rows.filter(Boolean).map(([name, value]) =>
    [h("dt", {}, name), h("dd", {}, value)]));
}

function suggestions(gang) {
  return gang.suggestions.length > 0 && section("What would start it sooner",
    h("ul", { class: "suggestions" }, gang.suggestions.map(({ advice, effect }) =>
      h("li", {}, sentence(advice), " ", h("b", {}, `It ${effect}.`)))));
}

function placement({ pods, crossing, whyCrossed }) {
  const byNode = new Map();
  for (const { name, node } of pods) byNode.set(node, [...byNode.get(node) ?? [], name]);
  return byNode.size > 0 && section("Where it is",
    crossing && h("p", {}, `It ${crossing}. `, whyCrossed && sentence(whyCrossed)),
    shortTable(["Node", "Pods"], [...byNode], ([node, [first, ...rest]]) =>
      [node, rest.length ? `${first} and ${rest.length} more` : first]));
}

function supply(gang) {
  const lines = gang.supply.filter((line) => line.resource !== "pods" || line.needs > line.free);
  return lines.length > 0 && section("What it needs",
    shortTable(["Resource", ">Needs", ">Free", ">Total"], lines, (line) => [line.resource,
      ...[line.needs, line.free, line.total].map((value) => amount(line.resource, value))]));
}

function sieve({ requests, nodes, ruledOut, left, room, needs }) {
  const row = (number, kind, text) => h("li", {}, h("b", {}, count(number)), h("span", {}, text,
    h("i", { class: kind, style: `width: ${(100 * number) / (nodes || 1)}%` })));
  return section(`Nodes for a pod with ${requests}`, h("ul", { class: "sieve" },
    ruledOut.slice(0, ROWS_MAX).map((one) => row(one.nodes, "no", `ruled out by ${one.by}`)),
    row(left, "yes", `left, with room for ${count(room)}; it needs ${count(needs)}`)));
}

function domains(gang) {
  return gang.bestDomains.length > 0 && section("The best domains",
    shortTable(["Level", "Best", ">Room for", ">Lacks"], gang.bestDomains, (best) =>
      [best.level + (best.required ? " (required)" : ""), best.name, count(best.room),
        best.lacks ? counted(best.lacks, "pod") : "–"]));
}

function others(gang) {
  const when = (time, otherwise, mark) =>
    (time ? relative(time, gang.time, mark) : faint(otherwise));
  return [
    gang.occupants.length > 0 && section(`Who has the room ${gang.occupied}`,
      shortTable(["Name", ">Holds", "Ends"], gang.occupants, (one) => [gangLink(one),
        amount(one.resource, one.amount), when(one.until, "no limit", one.byLimit ? "" : "~")])),
    gang.ahead.length > 0 && section("Who is ahead",
      shortTable(["Name", ">GPUs", "Starts"], gang.ahead, (one) =>
        [gangLink(one), count(one.gpus), when(one.start, "unknown")])),
    gang.queues.length > 0 && section("Its quota", shares(gang.queues)),
  ];
}

const closer = () => h("button", { class: "close", "data-gang": "", "aria-label": "Close" }, "×");

export function showGang(gang) {
  show("gang", closer(),
    h("h2", {}, faint(`${gang.namespace}/`), gang.name),
    h("p", { class: "verdict" }, badge(gang), " ", sentence(gang.message)),
    facts(gang), suggestions(gang), placement(gang), supply(gang), gang.constraints.map(sieve),
    domains(gang), others(gang));
}

/** Shows a line in place of a gang that is chosen. */
export function showGangNote(note) {
  show("gang", closer(), faint(note));
}

export function showNoGang() {
  const keys = [["/", "Filter the queue"], ["↑ ↓", "Move in the queue or the map"],
    ["Enter", "Choose a gang"], ["Esc", "Let go of it"]];
  show("gang",
    h("p", {}, "Choose a gang to see where it runs, or why it waits and what would help."),
    h("dl", {}, keys.map(([key, use]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, use)])));
}
