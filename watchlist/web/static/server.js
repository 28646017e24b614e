// Talks to the daemon, and tells the person what came of it.
const NOTICE_MS = 5000;
let noticeTimer;

/** Whether the daemon answered the last poll, and whether the session is over. */
export const link = { daemon: true, left: false };

/** Fetches JSON. Throws if there is no answer, or only a proxy's error page. */
export async function ask(url, { body, timeoutMs }) {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    body,
    headers: { Accept: "application/json" },
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (response.status === 401) leave(Promise.resolve());
  return response.json();
}

/** A notice at the foot of the screen. A bad one stays until it is tapped or replaced. */
export function say(text, tone) {
  const toast = document.getElementById("toast");
  if (!toast) return;
  Object.assign(toast, { textContent: text, className: tone, hidden: false });
  toast.onclick = () => (toast.hidden = true);
  clearTimeout(noticeTimer);
  if (tone === "good") noticeTimer = setTimeout(toast.onclick, NOTICE_MS);
}

/** Clears every name and face at once, and goes to the sign-in form if the daemon is `reached`. */
export function leave(reached) {
  if (link.left) return;
  link.left = true;
  const main = document.createElement("main");
  main.innerHTML = `<div class="card empty"><h1>You are signed out</h1>
    <p>This page shows no alarms now. <a href="/sign-in">Sign in</a></p></div>`;
  document.body.replaceChildren(main);
  document.title = "Signed out · watchlist";
  reached.then(() => location.replace("/sign-in"), () => {});
}
