// The sound and the notification. Both are off until this browser's user turns them on.
import { say } from "./server.js";

const TONES_HZ = { alarm: [880, 1175, 880, 1175], status: [440, 330] };
const TONE_S = 0.16;

const sound = document.getElementById("sound");
const notify = document.getElementById("notify");
const state = document.getElementById("alerts-state");
let audio;

const blocked = () => sound.checked && audio?.state !== "running";
const notifier = () => navigator.serviceWorker.register(new URL("notifier.js", import.meta.url));

function showState() {
  state.textContent = blocked() ? "Tap for sound" : `Sound ${sound.checked ? "on" : "off"}`;
}

// A browser lets a page sound only after a tap or a key.
function wake() {
  if (!sound.checked) return;
  audio ??= Object.assign(new AudioContext(), { onstatechange: showState });
  audio.resume();
}

function play(kind) {
  TONES_HZ[kind].forEach((frequency, place) => {
    const tone = new OscillatorNode(audio, { frequency, type: "triangle" });
    tone.connect(audio.destination);
    tone.start(audio.currentTime + place * TONE_S);
    tone.stop(audio.currentTime + (place + 0.9) * TONE_S);
  });
}

/** `kind` is "alarm", or "status" for a failure. */
export async function announce(text, kind) {
  if (sound.checked && !blocked()) play(kind);
  if (!notify.checked || document.hasFocus()) return;
  const registration = await navigator.serviceWorker.getRegistration(import.meta.url);
  registration?.showNotification("watchlist", { body: text, tag: kind, renotify: true });
}

sound.addEventListener("change", () => {
  localStorage.setItem("sound", sound.checked);
  wake();
  if (sound.checked) play("alarm");
  showState();
});

notify.addEventListener("change", async () => {
  if (notify.checked && !(navigator.serviceWorker && window.Notification)) {
    notify.checked = false;
    say("This browser offers no notifications here. They need HTTPS.", "warn");
  } else if (notify.checked && (await Notification.requestPermission()) !== "granted") {
    notify.checked = false;
    say("Notifications are blocked. Allow them in the browser's settings for this site.", "warn");
  }
  localStorage.setItem("notify", notify.checked);
  if (notify.checked) notifier();
});

state.addEventListener("click", () => {
  document.getElementById("status").open = true;
  sound.focus();
});
for (const gesture of ["pointerup", "keydown"]) document.addEventListener(gesture, wake);

sound.checked = localStorage.getItem("sound") === "true";
notify.checked = localStorage.getItem("notify") === "true" && window.Notification?.permission === "granted";
document.getElementById("alerts").hidden = state.hidden = false;
wake();
showState();
