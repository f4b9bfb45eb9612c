// The address says what is shown, so a reload and the Back button lose nothing.

import { notify } from "./dom.js";
import { showFile } from "./file.js";
import { showGame } from "./game.js";
import { showHome } from "./home.js";
import { showReplay } from "./replay.js";
import { openRecords } from "./requests.js";

const SCREENS = new Map([["game", showGame], ["file", showFile], ["replay", showReplay]]);

let visit = new AbortController();

async function route() {
  // The signal tells a screen that the user has left it.
  visit.abort();
  const { signal } = (visit = new AbortController());
  notify("");
  const [screen, ...place] = location.hash.slice(1).split("/").map(encodeURIComponent);
  try {
    await (SCREENS.get(screen) ?? showHome)(signal, ...place);
  } catch (error) {
    if (signal.aborted) return;
    notify(error.message);
    if (error.status) await showHome(signal);
  }
}

const chooser = document.getElementById("file");
document.getElementById("open").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", async () => {
  const [file] = chooser.files;
  if (file) await openRecords(file, file.name).catch((error) => notify(error.message));
  chooser.value = "";
});
document.querySelector("#notice button").addEventListener("click", () => notify(""));

/** A repeat would land on the next decision unseen. Only a replay is meant to be hurried through. */
function ignoreRepeat(event) {
  if (document.querySelector("main.replay")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener("click", (event) => {
  if (event.detail > 1 && !event.target.matches("input, select")) ignoreRepeat(event);
}, { capture: true });
addEventListener("keydown", (event) => {
  const isShortcut = /^\w$/.test(event.key) && !event.target.matches("input, select");
  if (event.repeat && (isShortcut || event.key === "Enter")) ignoreRepeat(event);
}, { capture: true });
addEventListener("hashchange", route);
route();
