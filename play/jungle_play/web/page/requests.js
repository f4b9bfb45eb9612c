// Talking to the server.

import { notify } from "./dom.js";

const SLOW_MS = 400;
const VERY_SLOW_MS = 2500;
const COMPILING = "Thinking… The first search on a machine compiles for about 20 seconds.";

let underWay = 0;

/** GET, or with a body POST. A refusal is thrown as an Error with a `status`. */
export async function ask(path, body) {
  const wait = document.getElementById("wait");
  const timers = [
    setTimeout(() => (wait.textContent = "Thinking…"), SLOW_MS),
    setTimeout(() => (wait.textContent = COMPILING), VERY_SLOW_MS),
  ];
  underWay += 1;
  try {
    return await (await exchange(path, body)).json();
  } finally {
    timers.forEach(clearTimeout);
    underWay -= 1;
    if (!underWay) wait.textContent = "";
  }
}

async function exchange(path, body) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`api/${path}`, body && { method: "POST", body: content }).catch(() => {
    throw new Error("The server does not answer. Is jungle-play still running?");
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
      .catch((error) => signal.aborted || notify(error.message))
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
  const { key, count } = await ask(`files?name=${encodeURIComponent(name)}`, content);
  location.hash = `${count > 1 ? "file" : "replay"}/${key}/1`;
}
