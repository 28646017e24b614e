// Keeps the board fresh. Cards that did not change stay in place, and so does the keyboard focus.
const board = document.getElementById("board");
const offline = document.getElementById("offline");
const SETTLE_MS = 600;
let movedAt = -Infinity;

// Form tokens differ on every render, so they do not count as a change.
const essence = (element) => element.outerHTML.replace(/name="csrf_token" value="[^"]*"/g, "");

function show(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const fresh = [...template.content.children];
  const old = new Map([...board.children].map((element) => [element.id, element]));
  const tops = new Map([...board.querySelectorAll("article")].map((card) => [card, card.offsetTop]));
  const wanted = fresh.map((element) => {
    const before = old.get(element.id);
    return before && essence(before) === essence(element) ? before : element;
  });
  old.forEach((element) => wanted.includes(element) || element.remove());
  wanted.forEach((element, place) => {
    if (board.children[place] !== element) board.insertBefore(element, board.children[place] ?? null);
  });
  if ([...tops].some(([card, top]) => card.offsetTop !== top)) movedAt = performance.now();
  const count = document.getElementById("waiting").dataset.count;
  document.title = `${count === "0" ? "" : `(${count}) `}Alarms · watchlist`;
}

// A tap that lands just after the cards moved was aimed at another alarm.
board.addEventListener("click", (event) => {
  const byPointer = event.detail > 0;
  if (byPointer && event.target.closest("button") && performance.now() - movedAt < SETTLE_MS) {
    event.preventDefault();
  }
});

async function poll() {
  try {
    const response = await fetch(board.dataset.source, { signal: AbortSignal.timeout(4000) });
    if (response.status === 401) return location.reload();
    if (response.ok) show(await response.text());
    offline.hidden = response.ok;
  } catch {
    offline.hidden = false;
  }
  setTimeout(poll, 400);
}
poll();
