// Playing: the prompt, the legal choices, hints, undo and the final score.

import { board, heading, log, onKeys, seatName, targetsOf } from "./board.js";
import { announce, button, html, notify, percent, picture, show } from "./dom.js";
import { startGame } from "./home.js";
import { ask, openRecords } from "./requests.js";

const STALE = 409;
const NUMBER_KEYS = [..."123456789"];

export async function showGame(signal, key) {
  const path = `games/${key}`;
  const main = document.querySelector("main");
  let view = await ask(path);
  let hint = null;
  let busy = false;

  /** One request at a time, so that a second click does not land on the next decision unseen. */
  async function attempt(task) {
    if (busy) return;
    busy = true;
    main.ariaBusy = "true";
    notify("");
    try {
      await task();
    } catch (error) {
      notify(error.message);
      if (error.status === STALE) arrive(await ask(path));
    } finally {
      busy = false;
      main.ariaBusy = "false";
    }
  }

  function arrive(next) {
    [view, hint] = [next, null];
    draw();
    announce(view.headline);
  }

  const send = (verb, fields) => ask(`${path}/${verb}`, { version: view.version, ...fields });
  const play = ({ action }) => attempt(async () => {
    arrive(await send("move", { action }));
    (main.querySelector(".choice") ?? main.querySelector("#prompt"))?.focus({ preventScroll: true });
  });
  const undo = () => view.can_undo && attempt(async () => arrive(await send("undo")));
  const advise = () => view.choices.length && attempt(async () => {
    hint = await send("hint");
    draw();
  });
  const review = () => attempt(async () => {
    await openRecords(await (await fetch(`api/${path}/record`)).blob(), "This game");
  });
  const again = () => attempt(() => startGame(view.setup));

  function feature(seat) {
    view.featured = seat;
    draw();
    (main.querySelector(`#zoom-${seat}`) ?? main.querySelector(".zoom")).focus({ preventScroll: true });
  }

  function draw() {
    if (signal.aborted) return;
    const buttons = view.choices.map((choice, at) => choiceButton(choice, at, hint));
    const decision = html("section", { class: "card decision" },
      heading(view, view.stopped ? `The game has stopped: ${view.stopped}` : view.headline),
      buttons.length ? html("div", { class: "choices" }, buttons) : finalScore(view),
      hint && html("p", { class: "small" }, `Win chance after each choice, by ${hint.judge}.`),
      !buttons.length && html("div", { class: "row" },
        button("Play again", again, { class: "primary" }), button("Replay this game", review)));
    show("board", [decision, board(view, view.featured, feature), log(view)], [
      button("Hint", advise, { id: "hint", disabled: !buttons.length, title: "Key: H" }),
      button("Undo", undo, { id: "undo", disabled: !view.can_undo, title: "Key: U" }),
      html("a", { class: "button", id: "save", href: `api/${path}/record`, download: true }, "Save"),
    ]);
    view.choices.forEach((choice, at) => {
      connect(buttons[at], targetsOf(main, view, choice), () => play(choice));
    });
  }

  const numbered = NUMBER_KEYS.map((digit, at) => [digit, () => view.choices[at] && play(view.choices[at])]);
  onKeys(signal, { h: advise, u: undo, ...Object.fromEntries(numbered) });
  arrive(view);
}

function choiceButton(choice, at, hint) {
  const chance = hint?.chances[choice.action];
  const isBest = hint && chance === Math.max(...Object.values(hint.chances));
  const classes = ["choice", choice.color, isBest && "best"].filter(Boolean).join(" ");
  return html("button", { type: "button", id: `choice-${at}`, class: classes, "data-action": choice.action },
    html("kbd", { "aria-hidden": "true" }, NUMBER_KEYS[at] ?? ""),
    choice.icon && html("span", { class: "face", "aria-hidden": "true" }, picture(choice.icon)),
    html("span", { class: "label" }, choice.label, choice.wins && [" ", html("em", {}, `wins ${choice.wins}`)]),
    hint && html("span", { class: "chance" }, percent(chance)));
}

/** A choice's button, dice and cells act as one: they light up together, and any takes the click. */
function connect(control, targets, play) {
  const parts = [control, ...targets];
  const light = (isOn) => () => parts.forEach((part) => part.classList.toggle("lit", isOn));
  for (const target of targets) {
    target.classList.add("legal");
    target.classList.toggle("best", control.classList.contains("best"));
  }
  for (const part of parts) {
    part.addEventListener("click", play);
    part.addEventListener("pointerenter", light(true));
    part.addEventListener("pointerleave", light(false));
  }
  control.addEventListener("focus", () => light(control.matches(":focus-visible"))());
  control.addEventListener("blur", light(false));
}

function finalScore(view) {
  const ranked = [...view.seats.keys()].sort((a, b) => view.seats[b].stars - view.seats[a].stars);
  return html("table", { class: "score", "aria-label": "Stars" }, ranked.map((seat) =>
    html("tr", {},
      html("th", { scope: "row" }, seatName(view, seat)),
      html("td", { class: "stars", "aria-hidden": "true" }, "★".repeat(view.seats[seat].stars)),
      html("td", {}, view.seats[seat].stars))));
}
