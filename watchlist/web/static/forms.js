// Sends an admin's forms without leaving the page, so that a refusal loses nothing typed or chosen.
import { ask, say } from "./server.js";

// Enrolling many photos, or erasing from a large store, takes a while.
const TIMEOUT_MS = 120000;

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("send" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (form.dataset.ask && !confirm(form.dataset.ask))) return;
  form.ariaBusy = "true";
  const answer = await ask(form.action, { body: new FormData(form), timeoutMs: TIMEOUT_MS }).catch(() => ({
    problem: "No answer from the daemon. That may not have been saved.",
  }));
  if (answer.location) return location.assign(answer.location);
  form.ariaBusy = "false";
  const notice = form.querySelector(".problem");
  if (!notice) return say(answer.problem, "bad");
  Object.assign(notice, { textContent: answer.problem, hidden: false }).focus();
});

document.addEventListener("change", async ({ target: input }) => {
  if (!input.dataset.preview) return;
  const files = [...input.files];
  const figures = files.map(() => make("figure", { textContent: "Looking for faces…" }));
  input.form.querySelector(".previews").replaceChildren(...figures);
  for (const [place, file] of files.entries()) {
    if (figures[place].isConnected) figures[place].replaceChildren(...(await preview(input, file, place)));
  }
});

async function preview(input, file, place) {
  const body = new FormData();
  body.append("csrf_token", input.form.elements.csrf_token.value);
  body.append("photos", file);
  const answer = await ask(input.dataset.preview, { body, timeoutMs: TIMEOUT_MS }).catch(() => ({
    problem: "No answer from the daemon, so there is no preview.",
  }));
  if (answer.problem) return [make("p", { className: "notice bad", textContent: answer.problem })];

  // A canvas, since the content security policy allows no picture from a data or blob address.
  const bytes = Uint8Array.from(atob(answer.jpeg), (letter) => letter.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes]));
  const canvas = make("canvas", { width: picture.width, height: picture.height, role: "img" });
  canvas.ariaLabel = `${file.name}, with each face numbered`;
  canvas.getContext("2d").drawImage(picture, 0, 0);
  if (answer.faces === 1) return [canvas, make("figcaption", { textContent: `${file.name}: one face` })];

  const choice = make("select", { name: `face-${place}`, required: true });
  choice.add(new Option("Choose a number", ""));
  for (let number = 1; number <= answer.faces; number++) choice.add(new Option(`Face ${number}`, number));
  const label = make("label", { textContent: `Which face in ${file.name}?` });
  label.append(choice);
  return [canvas, label];
}
