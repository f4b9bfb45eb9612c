// The address says what is shown, so a reload and the Back button lose nothing.

import { notify } from "./dom.js";
import { showFile } from "./file.js";
import { showGame } from "./game.js";
import { showHome } from "./home.js";
import { showReplay } from "./replay.js";
import { nextVisit, openRecords } from "./requests.js";

const SCREENS = new Map([["game", showGame], ["file", showFile], ["replay", showReplay]]);

async function route() {
  // The signal tells a screen that the user has left it.
  const signal = nextVisit();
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
document.getElementById("close").addEventListener("click", () => notify(""));

function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// Every press counts, but in a game the second half of a double click would decide unseen.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("main.game, [data-once]") && event.target.id !== "more") ignore(event);
}, { capture: true });
// So would a held key. Only a replay is meant to be hurried through.
addEventListener("keydown", (event) => {
  const isShortcut = /^\w$/.test(event.key) && !event.target.matches("input, select");
  if (event.repeat && (isShortcut || event.key === "Enter") && !document.querySelector("main.replay")) ignore(event);
}, { capture: true });
addEventListener("hashchange", route);
route();
