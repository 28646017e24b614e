// Polls the daemon, and keeps the status and the bar true.
import { announce } from "./alerts.js";
import * as cards from "./cards.js";
import { ask, leave, link, say } from "./server.js";

const POLL_MS = 700;
// A page that has heard nothing for this long must not go on looking healthy.
const STALE_MS = 4000;
// Longer than the daemon waits for the store, so that its answer can name the store.
const TIMEOUT_MS = 12000;
const NO_DAEMON = "No connection to the daemon. New alarms are not shown.";
const NO_STORE = "The store cannot be reached. New alarms are not shown.";
const NO_ANSWER = "The daemon is slow to answer. New alarms may not be shown.";

const part = (id) => document.getElementById(id);
const title = document.title;
const sessionEnd = Date.now() + 1000 * (parseFloat(document.body.dataset.sessionLeft) || Infinity);
const announced = new Set();
let since = part("queue")?.dataset.since ?? "";
let heardAt = Date.now();
let busy = false;
let details;

function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

function showStatus(level, text) {
  if (level === "bad" && part("status").className !== "bad") announce(text, "status");
  part("status").className = level;
  write("status-text", text);
}

function showFailure(text) {
  showStatus("bad", text);
  write("cameras", "The cameras' state is not known. This page keeps trying.");
  write("bar-text", "Trying again…");
  part("bar").classList.remove("news");
  part("show").hidden = true;
  details = null;
  document.title = `(!) ${title}`;
}

function showQueue({ status, arrivals, more }) {
  const names = [...new Set(arrivals.map((alarm) => alarm.name))].join(", ");
  const count = `${arrivals.length}${more ? "+" : ""} new alarm${arrivals.length > 1 ? "s" : ""}`;
  write("bar-text", arrivals.length ? `${count}: ${names}` : status.queue);
  part("bar").classList.toggle("news", arrivals.length > 0);
  const elsewhere = status.waiting > 0 && (!part("queue") || cards.allDone());
  part("show").hidden = !(arrivals.length || elsewhere);
  document.title = status.waiting ? `(${status.waiting}) ${title}` : title;

  const unheard = arrivals.filter((alarm) => !announced.has(alarm.id));
  unheard.forEach((alarm) => announced.add(alarm.id));
  // A notification can show on a locked screen, so it names nobody.
  if (unheard.length) announce(`Alarm on ${unheard[0].camera}`, "alarm");
}

async function poll() {
  const query = new URLSearchParams({ since });
  const apply = cards.describe(query);
  const answer = await ask(`/live?${query}`, { timeoutMs: TIMEOUT_MS }).catch(() => null);
  if (link.left) return;
  link.daemon = answer !== null;
  heardAt = Date.now();
  if (!answer?.status) return showFailure(answer ? NO_STORE : NO_DAEMON);
  if ("retry" in document.body.dataset) return location.reload();

  since ||= answer.since;
  showStatus(answer.status.level, answer.status.text);
  if (details !== answer.status.details) part("cameras").innerHTML = details = answer.status.details;
  apply(answer.cards);
  showQueue(answer);
  // With no card on the page, there is nothing that could move.
  if (part("queue") && cards.none() && answer.arrivals.length) await showNewest();
}

async function showNewest() {
  const response = await fetch("/", { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  const queue = page.getElementById("queue");
  if (!queue || link.left) return;
  part("queue").replaceWith(queue);
  since = queue.dataset.since;
  history.replaceState(null, "", "/");
  scrollTo(0, 0);
  cards.settle();
}

async function tick() {
  if (Date.now() > sessionEnd) leave(fetch("/sign-in"));
  if (link.left) return;
  const healthy = part("status").className !== "bad";
  if (busy && healthy && Date.now() - heardAt > STALE_MS) showFailure(NO_ANSWER);
  if (busy) return;
  busy = true;
  await poll().finally(() => (busy = false));
}

// The queue is replaced in place, since a new page would need another tap before it may sound.
part("show").addEventListener("click", async (event) => {
  if (!part("queue") || !link.daemon) return;
  event.preventDefault();
  await showNewest();
  part("main")?.focus({ preventScroll: true });
});

// While the daemon is away, a link or a filter would lead to the browser's error page.
function stay(event) {
  event.preventDefault();
  say("No connection to the daemon. Try again when it is back.", "warn");
}
document.addEventListener("click", (event) => {
  if (!link.daemon && !link.left && event.target.closest("a[href]:not(.skip)")) stay(event);
});
document.addEventListener("submit", (event) => {
  if (!link.daemon && event.target.method === "get") stay(event);
});

// A hidden page's own timers slow to one a minute. A worker's do not.
const clock = new Worker(new URL("clock.js", import.meta.url));
clock.onmessage = tick;
clock.postMessage(POLL_MS);
tick();
