// Talking to the server.

import { html, notify } from "./dom.js";

const SLOW_MS = 400;

let visit = new AbortController();
const slow = new Set();

/** Leave the present screen, and give up its requests. Returns the signal for the next one. */
export function nextVisit() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

/** GET, or with a body POST. A refusal is thrown as an Error with a `status`. */
export async function ask(path, body) {
  const request = { path, isOver: false };
  const timer = setTimeout(() => explainWait(request), SLOW_MS);
  try {
    return await (await exchange(path, body)).json();
  } finally {
    request.isOver = true;
    clearTimeout(timer);
    if (slow.delete(request) && !slow.size) showWait("");
  }
}

/** Say what the server is doing about the request's game or file, for as long as it takes. */
async function explainWait(request) {
  if (!slow.size) showWait("Thinking…");
  slow.add(request);
  while (!request.isOver) {
    const answer = await exchange(`waiting/${request.path}`).then((response) => response.json()).catch(() => ({}));
    if (!request.isOver) showWait(answer.reason ?? "Thinking…", answer.progress);
    await new Promise((resume) => setTimeout(resume, SLOW_MS));
  }
}

/** A screen reader is told each reason once, and not every change of the figure. */
function showWait(reason, progress = null) {
  const wait = document.getElementById("wait");
  if (wait.firstChild?.data !== reason) wait.textContent = reason;
  wait.firstElementChild?.remove();
  if (progress === null) return;
  wait.append(html("span", { "aria-hidden": "true" }, html("progress", { value: progress }), `${Math.floor(100 * progress)}%`));
}

async function exchange(path, body) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  // A browser has few connections to a server, and slow answers that nobody wants would hold them.
  const { signal } = visit;
  const response = await fetch(`api/${path}`, { signal, ...(body && { method: "POST", body: content }) }).catch(() => {
    throw new Error(signal.aborted ? "" : "The server does not answer. Is jungle play still running?");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(refusal.error), { status: response.status });
}

/**
 * A function that runs the tasks it is given one after another, so that no quick press is lost.
 * A task must read the screen's state when it runs, and not when it is given. Its button must
 * outlast a redraw, since a browser drops a click whose button is replaced while it is down.
 */
export function queue(signal) {
  const main = document.querySelector("main");
  let last = Promise.resolve();
  signal.addEventListener("abort", () => (main.ariaBusy = "false"));
  return (task) => {
    main.ariaBusy = "true";
    const mine = (last = last
      .then(() => signal.aborted || task())
      .catch((error) => signal.aborted || notify(error.message, error.remedy))
      .then(() => {
        if (mine === last && !signal.aborted) main.ariaBusy = "false";
      }));
  };
}

/** A file that the server offers, under the name that it gives. */
export async function fetchFile(path) {
  const response = await exchange(path);
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  return new File([await response.blob()], name);
}

/** Hand the server a file of records, and go to its one game or to the list of its games. */
export async function openRecords(content, name) {
  const offer = await ask("offer");
  if (content.size > offer.limits.upload) throw new Error(`${name}: ${offer.too_large}`);
  const { key, needs_list } = await ask(`files?name=${encodeURIComponent(name)}`, content);
  location.hash = `${needs_list ? "file" : "replay"}/${key}/1`;
}
