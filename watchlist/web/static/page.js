// Starts what every signed-in page does. Each page also works without it, but is not live.
import "./forms.js";
import { ask, leave } from "./server.js";
import "./watch.js";

document.getElementById("sign-out")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  // If the daemon is away, this ends the session at the browser's next request.
  document.cookie = "watchlist-left=1; path=/; max-age=86400; samesite=lax";
  const told = fetch(event.target.action, { method: "POST", redirect: "manual", keepalive: true });
  leave(told);
});

// A panel that lies over the page closes on Escape, or on a tap elsewhere.
const panels = () => document.querySelectorAll("details[open]:has(> .panel)");
document.addEventListener("click", (event) => {
  for (const panel of panels()) {
    if (panel.contains(event.target)) continue;
    panel.open = false;
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  for (const panel of panels()) {
    panel.open = false;
    panel.querySelector("summary").focus();
  }
});

// The audit page shows its table first, since checking a long chain takes a while.
const chain = document.getElementById("chain");
if (chain) {
  const address = chain.querySelector("a").href;
  chain.textContent = "Checking the chain…";
  const answer = await ask(address, { timeoutMs: 60000 }).catch(() => ({}));
  chain.textContent = answer.text ?? "The chain could not be checked. Reload to try again.";
  chain.classList.add(answer.tone ?? "warn");
}
