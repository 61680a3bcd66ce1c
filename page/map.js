// The map: one cell for each node, in boxes for its rack and spine, filled by who has its GPUs.
import { faint, h, show } from "./dom.js";
import { colourOf, count, counted } from "./words.js";

const HINT = "Point at a node, or move with the arrow keys. Enter chooses its gang.";
const STRIPES_MAX = 16;
const ROOMY_MAX = 160; // Nodes.
const CLOSE_MAX = 1000;

let nodes = []; // In the order shown. Each knows its `row`, which is its rack.
let gangs = [];
let cursor = null; // The name of the node that the keyboard is on.
let pointed = null; // And of the one that the pointer or the keyboard was last on.

/** Returns the nodes of a domain. */
export function nodesOf(domain) {
  return domain ? (domain.nodes ?? domain.domains.flatMap(nodesOf)) : [];
}

/** Returns what a node's GPUs do. Free ones are fragments if others on the node are in use. */
export function stockOf(node) {
  const used = Math.min(node.gpus, node.use.reduce((sum, [, gpus]) => sum + gpus, 0));
  const left = node.gpus - used;
  const offline = node.outage ? left : 0;
  const held = Math.min(left - offline, node.held?.gpus ?? 0);
  const free = left - offline - held;
  return { used, held, offline, fragmented: used ? free : 0, free: used ? 0 : free };
}

// What is held is left clear, and the hatching under it shows.
function styleOf(node) {
  const stock = stockOf(node);
  const parts = [
    ...node.use.map(([turn, gpus]) => [colourOf(gangs[turn]?.key), node.gpus ? gpus : 1]),
    ["transparent", stock.held],
    ["var(--fragment)", stock.fragmented],
    ["var(--offline)", stock.offline],
    ["var(--free)", stock.free],
  ].filter(([, size]) => size > 0);
  const total = parts.reduce((sum, [, size]) => sum + size, 0);
  let edge = 0;
  const stops = parts.map(([colour, size]) => `${colour} 0 ${(100 * (edge += size)) / total}%`);
  const stripes = node.gpus > 0 && node.gpus <= STRIPES_MAX ? node.gpus : 1;
  const fill = `linear-gradient(90deg, ${stops.join() || "var(--free) 0 100%"})`;
  return `--fill: ${fill}; --gpus: ${stripes}`;
}

function cell(node, chosen) {
  const isChosen = node.use.some(([turn]) => turn === chosen) || node.held?.gang === chosen;
  const classes = [
    "node", node.held && "booked", isChosen && "chosen", node.name === cursor && "cursor"];
  return h("i", {
    class: classes.filter(Boolean).join(" "),
    style: styleOf(node),
    "data-node": node.name,
  });
}

function box(domain, chosen) {
  const name = domain.name ?? `no ${domain.level}`;
  if (domain.nodes) {
    return h("div", { class: "rack" },
      domain.level !== "cluster" && h("b", { title: `${domain.level}: ${name}` }, name),
      h("div", { class: "nodes" }, domain.nodes.map((node) => cell(node, chosen))));
  }
  const inner = h("div", { class: "domains" }, domain.domains.map((one) => box(one, chosen)));
  if (domain.level === "cluster" || (domain.domains.length === 1 && !domain.name)) return inner;
  return h("div", { class: "spine" },
    h("b", {}, domain.name && faint(`${domain.level} `), name), inner);
}

function listNodes(domain, path, rows) {
  const here = domain.name && domain.level !== "cluster" ? [...path, domain.name] : path;
  if (!domain.nodes) return domain.domains.flatMap((one) => listNodes(one, here, rows));
  const row = rows.push(domain) - 1;
  return domain.nodes.map((node, column) => ({ ...node, path: here, row, column }));
}

const nameOf = (gang) => (gang ? `${gang.namespace}/${gang.name}` : "another workload");

function describe(node) {
  const { held } = node;
  const facts = [
    `${count(node.gpus - stockOf(node).used)} of ${counted(node.gpus, "GPU")} free`,
    ...node.use.map(([turn, gpus]) => `${nameOf(gangs[turn])} has ${count(gpus)}`),
    held?.reservation && `held for the Reservation ${held.reservation}`,
    held && !held.reservation && `held for ${nameOf(gangs[held.gang])}`,
    node.outage,
  ];
  const path = h("b", {}, [...node.path, node.name].join(" › "));
  return [path, ` ${facts.filter(Boolean).join(" · ")}`];
}

function showPointed() {
  const node = nodes.find(({ name }) => name === pointed);
  show("node", node ? describe(node) : HINT);
}

/** Draws the map. The nodes of the gang with the key `chosen` stand out. */
export function showMap(cluster, chosen) {
  gangs = cluster.gangs;
  nodes = cluster.map ? listNodes(cluster.map, [], []) : [];
  const turn = gangs.findIndex(({ key }) => key === chosen);
  const map = document.getElementById("map");
  map.dataset.density =
    nodes.length <= ROOMY_MAX ? "roomy" : nodes.length <= CLOSE_MAX ? "close" : "dense";
  show("map", cluster.map ? box(cluster.map, turn) : faint("There are no nodes."));
  map.classList.toggle("choosing", map.querySelector(".chosen") !== null);
  showPointed();
}

/** Scrolls the map, and not the page, to the chosen gang, unless some of it can be seen. */
export function revealChosen() {
  const map = document.getElementById("map");
  const frame = map.getBoundingClientRect();
  const tops = [...map.querySelectorAll(".chosen")].map((one) => one.getBoundingClientRect().top);
  if (tops.length && !tops.some((top) => top >= frame.top && top < frame.bottom)) {
    map.scrollTop += tops[0] - frame.top - frame.height / 3;
  }
}

// Returns the key of the node's gang after `chosen`, so that choosing again goes through them all.
function nextGang(node, chosen) {
  const keys = [...node.use.map(([turn]) => turn), node.held?.gang]
    .map((turn) => gangs[turn]?.key).filter(Boolean);
  return keys[keys.indexOf(chosen) + 1] ?? null;
}

function inRow(from, step) {
  const row = nodes.filter((node) => node.row === from.row + step);
  return row[Math.min(from.column, row.length - 1)];
}

function moveCursor(key) {
  const at = nodes.findIndex(({ name }) => name === cursor);
  const moves = {
    ArrowLeft: () => nodes[at - 1],
    ArrowRight: () => nodes[at + 1],
    ArrowUp: () => inRow(nodes[at], -1),
    ArrowDown: () => inRow(nodes[at], +1),
    Home: () => nodes[0],
    End: () => nodes.at(-1),
  };
  if (!moves[key] || !nodes.length) return false;
  cursor = pointed = (at < 0 && key !== "End" ? nodes[0] : moves[key]() ?? nodes[at]).name;
  document.querySelector(".cursor")?.classList.remove("cursor");
  const element = document.querySelector(`[data-node="${CSS.escape(cursor)}"]`);
  element.classList.add("cursor");
  element.scrollIntoView({ block: "nearest" });
  showPointed();
  return true;
}

/** Follows the pointer and the keyboard. `choose` is given a gang's key, or null. */
export function watchMap(chosen, choose) {
  const map = document.getElementById("map");
  const chooseOn = (name) => {
    const node = nodes.find((one) => one.name === name);
    if (node) choose(nextGang(node, chosen()));
  };
  map.addEventListener("pointerover", ({ target }) => {
    pointed = target.dataset.node ?? pointed;
    showPointed();
  });
  map.addEventListener("click", ({ target }) => chooseOn(target.dataset.node));
  map.addEventListener("keydown", (event) => {
    if (event.key === "Enter") chooseOn(cursor);
    else if (moveCursor(event.key)) event.preventDefault();
  });
}
