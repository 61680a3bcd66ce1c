// The queue: who waits, in order, and who runs; and what each queue uses of its share.
import { faint, h, show, table } from "./dom.js";
import { amount, badge, count, counted, duration, gangLink, relative, secondsBetween, start }
  from "./words.js";

const ROWS_AT_FIRST = 50;

const limits = { waiting: ROWS_AT_FIRST, running: ROWS_AT_FIRST };

const PARTS = {
  waiting: {
    has: (gang) => gang.expectedStart !== null,
    headings: ["Waiting", "Queue", ">Pods", ">GPUs", ">Waited", "Reason", "Starts"],
    cells: (gang, now) => [count(Math.max(gang.members, gang.minMember)), count(gang.gpus),
      duration(secondsBetween(gang.queued, now)), badge(gang), start(gang, now)],
  },
  running: {
    has: (gang) => gang.expectedStart === null,
    headings: ["Running", "Queue", ">Pods", ">GPUs", ">Run", "Placement", "Ends"],
    cells: (gang, now) => [count(gang.placed), count(gang.gpus),
      gang.started ? duration(secondsBetween(gang.started, now)) : "–",
      gang.state === "Running" ? gang.placement : badge(gang),
      gang.endsBy ? relative(gang.endsBy, now) : faint("no limit")],
  },
};

function matches(gang, words) {
  const text = [`${gang.namespace}/${gang.name}`, gang.queue, gang.state, gang.reason]
    .join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

function part(name, gangs, now, chosen) {
  const { has, headings, cells } = PARTS[name];
  const all = gangs.filter(has);
  const rows = all.slice(0, limits[name]).map((gang) => ({
    class: gang.key === chosen && "chosen",
    title: gang.message,
    cells: [gangLink(gang), gang.queue, ...cells(gang, now)],
  }));
  return h("div", { class: "gangs" }, rows.length > 0 && table(headings, rows),
    all.length > rows.length && h("button", { class: "more", "data-more": name },
      `Show more of the other ${count(all.length - rows.length)}`));
}

/** Returns a table of what these queues use of their shares. */
export function shares(queues) {
  const worthShowing = ({ resource, used, share, ceiling }) =>
    ceiling !== null || (used > 0 && resource !== "pods") || (share > 0 && resource.includes("/"));
  const rows = queues.flatMap((queue) => {
    const uses = queue.resources.filter(worthShowing);
    if (queue.problem) return { cells: [queue.name, queue.problem, "", "", ""] };
    return uses.map((use) => ({
      class: use.share !== null && use.used > use.share && "borrows",
      cells: [queue.name, use.resource + (use.flavor ? ` (${use.flavor})` : ""),
        ...[use.used, use.share, use.ceiling].map((value) => amount(use.resource, value))],
    }));
  });
  return table(["Queue", "Resource", ">Used", ">Share", ">Ceiling"], rows);
}

export function showQueue(cluster, chosen) {
  const words = document.getElementById("filter").value.toLowerCase().split(/\s+/);
  const gangs = cluster.gangs.filter((gang) => matches(gang, words));
  const none = cluster.gangs.length
    ? `None of the ${counted(cluster.gangs.length, "gang")} matches.` : "There are no gangs.";
  show("queue", Object.keys(PARTS).map((name) => part(name, gangs, cluster.time, chosen)),
    gangs.length === 0 && faint(none));
  document.getElementById("shares").hidden = cluster.queues.length === 0;
  show("shares", h("h2", {}, "Shares"), shares(cluster.queues));
}

/** Follows the filter and the keyboard. `redraw` is called when other rows are wanted. */
export function watchQueue(redraw) {
  const queue = document.getElementById("queue");
  const filter = document.getElementById("filter");
  const step = (event) => {
    const stops = [filter, ...queue.querySelectorAll("button")];
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    stops[stops.indexOf(event.target) + by]?.focus();
    event.preventDefault();
  };
  filter.addEventListener("input", redraw);
  filter.addEventListener("keydown", step);
  queue.addEventListener("keydown", step);
  queue.addEventListener("click", ({ target }) => {
    if (!target.dataset.more) return;
    limits[target.dataset.more] *= 4;
    redraw();
  });
}
