// Keeps the page up to date. The chosen gang is in the address, after the #, so it can be linked.
import { show } from "./dom.js";
import { showFigures } from "./figures.js";
import { showGang, showGangNote, showNoGang } from "./gang.js";
import { nodesOf, revealChosen, showMap, watchMap } from "./map.js";
import { showQueue, watchQueue } from "./queue.js";
import { assignColours, count, counted } from "./words.js";

const REST_LEAST = 2000;
const REST_FACTOR = 3; // A large cluster is asked less often.
const PATIENCE = 90000;

let cluster = null;

const chosen = () => new URLSearchParams(location.hash.slice(1)).get("gang");

// An empty hash would scroll to the top.
function choose(key) {
  location.hash = key ? new URLSearchParams({ gang: key }) : "all";
}

async function ask(path) {
  const reply = await fetch(path, { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
  const answer = await reply?.json().catch(() => null);
  if (!reply?.ok || !answer) throw new Error(answer?.problem ?? "Muster does not answer.");
  return answer;
}

function showSummary() {
  const waiting = cluster.gangs.filter((gang) => gang.expectedStart).length;
  const parts = [counted(nodesOf(cluster.map).length, "node"),
    `${count(cluster.gangs.length - waiting)} running`, `${count(waiting)} waiting`,
    cluster.dryRun && "dry run: nothing is bound"];
  show("summary", parts.filter(Boolean).join(" · "));
  show("freshness", `Updated ${new Date(cluster.time).toLocaleTimeString()}`);
}

function showLists() {
  if (!cluster) return;
  showMap(cluster, chosen());
  showQueue(cluster, chosen());
}

// What was last known stays, greyed.
function showProblem(text) {
  document.getElementById("problem").hidden = !text;
  document.body.classList.toggle("stale", Boolean(text));
  show("problem", text && `${text} Trying again.`);
}

async function refreshCluster() {
  try {
    cluster = await ask("api/cluster");
  } catch (error) {
    showProblem(error.message);
    return;
  }
  showProblem(null);
  document.querySelector("main").hidden = false;
  assignColours(cluster.gangs);
  showSummary();
  showFigures(cluster);
  showLists();
}

async function refreshGang() {
  const key = chosen();
  if (!key) return;
  const answer = await ask(`api/gang?key=${encodeURIComponent(key)}`).catch((error) => error);
  if (key !== chosen()) return;
  if (answer instanceof Error) showGangNote(answer.message);
  else showGang(answer);
}

async function keepRefreshing() {
  const began = performance.now();
  try {
    if (!document.hidden || !cluster) {
      await refreshCluster();
      await refreshGang();
    }
  } finally {
    setTimeout(keepRefreshing, Math.max(REST_LEAST, REST_FACTOR * (performance.now() - began)));
  }
}

function onChoice() {
  document.body.classList.toggle("explaining", Boolean(chosen()));
  if (chosen()) showGangNote("Asking the scheduler…");
  else showNoGang();
  showLists();
  revealChosen();
  if (cluster) refreshGang();
}

function onKey(event) {
  const filter = document.getElementById("filter");
  if (event.key === "Escape") {
    choose(null);
  } else if (event.key === "/" && event.target !== filter) {
    filter.focus();
    event.preventDefault();
  }
}

// A click anywhere in a gang's row counts as one on its name.
function onClick({ target }) {
  const named = target.closest("[data-gang]") ?? target.closest("tr")?.querySelector("[data-gang]");
  if (named) choose(named.dataset.gang);
}

watchMap(chosen, choose);
watchQueue(() => showQueue(cluster, chosen()));
addEventListener("hashchange", onChoice);
addEventListener("keydown", onKey);
addEventListener("click", onClick);
onChoice();
keepRefreshing();
