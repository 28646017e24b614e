// Decides alarms, and keeps their cards up to date without ever moving one.
import { ask, link, say } from "./server.js";

// A tap this soon after the buttons changed their meaning was aimed at what was there before.
const SETTLE_MS = 700;
const TIMEOUT_MS = 15000;

const all = () => [...document.querySelectorAll("article.alarm")];
const unsure = new Map(); // Cards whose decision got no answer, with their version at the time.
let settledAt = 0;
let decisions = 0;

export const none = () => all().length === 0;
export const allDone = () => !document.querySelector("article.alarm.open");

/** Call when new cards appear. */
export function settle() {
  settledAt = performance.now() + SETTLE_MS;
}

/** Adds the cards to a poll's query, and returns the function that applies its answer. */
export function describe(query) {
  all().forEach(({ dataset }) => query.append("card", `${dataset.key}:${dataset.version}`));
  if (document.querySelector("[data-part=votes]")) query.append("votes", "1");
  const before = decisions;
  const doubts = [...unsure];
  return (changed) => {
    // An answer that set out before a decision came back would undo what that showed.
    if (decisions !== before) return;
    update(changed);
    doubts.forEach(([card, doubt]) => resolve(card, doubt));
  };
}

function update(changed) {
  for (const card of all()) {
    const html = changed[card.dataset.key];
    if (html === undefined) continue;
    if (document.getElementById("queue")) freeze(card);
    if (html === null) card.textContent = "This alarm is no longer kept.";
    else replaceParts(card, document.createRange().createContextualFragment(html).querySelector("article"));
  }
}

// Whatever a card comes to hold, it and its parts keep the heights that they had.
function freeze(card) {
  const parts = card.querySelectorAll("[data-part=name], [data-part=photos], [data-part=sightings]");
  const heights = [card, ...parts].map((each) => [each, each.getBoundingClientRect().height]);
  for (const [each, height] of heights) {
    Object.assign(each.style, { height: `${height}px`, overflowY: "auto" });
    each.classList.add("frozen");
  }
}

let width = innerWidth;
addEventListener("resize", () => {
  if (width === innerWidth) return;
  width = innerWidth;
  document.querySelectorAll(".frozen").forEach((each) => (each.style.height = ""));
});

function replaceParts(card, fresh) {
  const focused = card.contains(document.activeElement) && document.activeElement;
  const unticked = [...card.querySelectorAll("[type=checkbox]:enabled:not(:checked)")];
  const wasOpen = card.classList.contains("open");
  card.className = fresh.className;
  card.dataset.version = fresh.dataset.version;
  for (const part of fresh.querySelectorAll("[data-part]")) {
    const old = card.querySelector(`[data-part=${part.dataset.part}]`);
    if (old.innerHTML !== part.innerHTML) old.replaceChildren(...part.childNodes);
  }
  for (const { id } of unticked) document.getElementById(id).checked = false;
  if (!wasOpen && card.classList.contains("open")) settle();
  if (focused && !focused.isConnected) {
    const next = document.getElementById(focused.id) ?? card.querySelector("summary, [data-part=facts]");
    next.focus({ preventScroll: true });
  }
}

function resolve(card, { version, name }) {
  unsure.delete(card);
  const outcome = card.querySelector(".outcome")?.textContent.trim();
  if (card.dataset.version !== version && outcome) say(`${name}: ${outcome}.`, "good");
  else say(`${name}: your decision was not saved. Decide again.`, "bad");
}

async function decide(card, button) {
  const doubt = { version: card.dataset.version, name: card.querySelector("h2 bdi")?.textContent };
  if (!link.daemon) return say(`Not saved for ${doubt.name}: no connection to the daemon.`, "bad");
  const body = new URLSearchParams(new FormData(button.form));
  card.ariaBusy = "true";
  const answer = await ask(button.formAction, { body, timeoutMs: TIMEOUT_MS }).catch(() => ({
    problem: "No answer from the daemon. That may not have been saved.",
    unsure: true,
  }));
  card.ariaBusy = "false";
  if (answer.unsure) unsure.set(card, doubt);
  if (answer.problem) return say(`${doubt.name}: ${answer.problem}`, "bad");
  decisions += 1;
  unsure.delete(card);
  update(answer.cards);
  card.querySelectorAll("[name=note]").forEach((note) => (note.value = ""));
  say(answer.notice, answer.refused ? "bad" : "good");
}

document.addEventListener("submit", (event) => {
  const card = event.target.closest("article.alarm");
  if (!card) return;
  event.preventDefault();
  if (card.ariaBusy === "true" || performance.now() < settledAt) return;
  if (event.submitter.ariaDisabled !== "true") decide(card, event.submitter);
});

document.addEventListener("click", (event) => {
  const thumb = event.target.closest(".thumb");
  if (!thumb) return;
  const large = thumb.closest("article").querySelector(`[data-part=${thumb.dataset.view}] img`);
  large.src = thumb.querySelector("img").src;
});

settle();
