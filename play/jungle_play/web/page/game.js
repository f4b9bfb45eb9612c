// Playing: the prompt, the legal choices, hints, undo and the final score.

import { board, heading, log, onKeys, seatName, targetsOf, turnList } from "./board.js";
import { announce, button, html, notify, percent, picture, show } from "./dom.js";
import { startGame } from "./home.js";
import { ask, fetchFile, openRecords, queue } from "./requests.js";
import { paragraphs, showRules } from "./rules.js";

const STALE = 409;
const NUMBER_KEYS = [..."123456789"];
// So much of a choice may be cut off while it can still be read.
const BORDER_PX = 6;

export async function showGame(signal, key) {
  const path = `games/${key}`;
  const main = document.querySelector("main");
  show("starting", [html("section", { class: "card" },
    html("h1", {}, "Getting the game ready"),
    html("p", {}, "You can play another game meanwhile. This one is kept under ", html("a", { href: "#" }, "New game"), "."))]);
  let view = await ask(path);
  let hint = null;
  let advising = Promise.resolve();
  let isExplaining = true;

  const inTurn = queue(signal);
  const attempt = (task) => inTurn(() => {
    notify("");
    return task();
  });
  // An outdated tab catches up only when asked to, or a second press would land on an unseen position.
  const catchUp = button("Show the game as it is now", () => attempt(async () => arrive(await ask(path))), { id: "catch-up" });

  function arrive(next) {
    [view, hint] = [next, null];
    draw();
    announce([view.last_round, view.headline].filter(Boolean).join(" "));
  }

  const send = (verb, fields) => ask(`${path}/${verb}`, { version: view.version, ...fields }).catch((error) => {
    throw Object.assign(error, error.status === STALE && { remedy: catchUp });
  });
  const play = ({ action }, seen = view) => attempt(async () => {
    // A choice is for the decision that was on the screen, and must not land on the next.
    if (view !== seen) return;
    const next = await send("move", { action });
    if (signal.aborted) return;
    const sheetTop = () => main.querySelector(".sheet").getBoundingClientRect().top;
    const before = sheetTop();
    arrive(next);
    // In a narrow window the text above the sheet changes in height, but the sheet should stay put.
    if (!view.choices.length) scrollTo(0, 0);
    else if (scrollY) scrollBy(0, sheetTop() - before);
    (main.querySelector(".choice") ?? main.querySelector("#prompt"))?.focus({ preventScroll: true });
  });
  const undo = () => attempt(async () => view.can_undo && arrive(await send("undo")));
  // A first hint may have to solve the layout. So hints wait for each other, and no move waits for one.
  const advise = () => attempt(() => {
    const seen = view;
    advising = advising.then(async () => {
      if (signal.aborted || view !== seen || !view.choices.length) return;
      const answer = send("hint");
      await Promise.allSettled([answer]);
      inTurn(async () => {
        if (view !== seen) return;
        hint = await answer;
        draw();
      });
    });
  });
  const review = () => attempt(async () => {
    await openRecords(await fetchFile(`${path}/record`), "This game");
  });
  async function save() {
    notify("");
    try {
      const file = await fetchFile(`${path}/record`);
      html("a", { href: URL.createObjectURL(file), download: file.name }).click();
    } catch (error) {
      notify(`The game was not saved. ${error.message}`);
    }
  }
  const again = () => attempt(() => startGame(view.setup));
  const tools = {
    rules: button("Rules", () => showRules(signal, view.setup.layout, view.rules), { id: "rules" }),
    hint: button("Hint", advise, { id: "hint", title: "Key: H" }),
    undo: button("Undo", undo, { id: "undo", title: "Key: U" }),
    save: button("Save", save, { id: "save", "data-once": true }),
  };

  function feature(seat) {
    view.featured = seat;
    draw();
    (main.querySelector(`#zoom-${seat}`) ?? main.querySelector(".zoom")).focus({ preventScroll: true });
  }

  function draw() {
    if (signal.aborted) return;
    const buttons = view.choices.map((choice, at) => choiceButton(choice, at, hint));
    const decision = html("section", { class: buttons.length ? "card decision asking" : "card decision" },
      buttons.length > 0 && view.empty_turns.length > 0 && turnList(view, view.empty_turns),
      heading(view, view.stopped ? `The game has stopped: ${view.stopped}` : view.headline),
      view.ending && html("p", { id: "ending" }, view.ending),
      buttons.length ? choiceList(buttons, view.unusable) : finalScore(view),
      hint && html("p", { class: "small" }, `${hint.warning ? "Rough win" : "Win"} chance after each choice, by ${hint.judge}.`),
      hint?.warning && html("p", { id: "rough", class: "small" }, hint.warning),
      !buttons.length && html("div", { class: "row" },
        button("Play again", again, { class: "primary" }), button("Replay this game", review)));
    const lesson = buttons.length > 0 && html("details",
      { class: "card lesson", open: isExplaining, ontoggle: ({ target }) => (isExplaining = target.open) },
      html("summary", {}, "How this works"), paragraphs([...view.explanation, view.active]));
    tools.hint.disabled = !buttons.length;
    tools.undo.disabled = !view.can_undo;
    show("board game", [decision, lesson, board(view, view.featured, feature), log(view)], Object.values(tools));
    const targets = view.choices.map((choice) => targetsOf(main, view, choice));
    const shared = new Set(targets.flat().filter((target, at, all) => all.indexOf(target) !== at));
    view.choices.forEach((choice, at) => connect(buttons[at], targets[at], shared, () => play(choice)));
    for (const joker of shared) {
      joker.classList.add("shared");
      joker.addEventListener("click", () => notify("Several choices use this die. Pick one by its button."));
    }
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

/** A long list scrolls, at first to a hint's best choice. A button counts those that are out of sight. */
function choiceList(buttons, colors) {
  const list = html("div", { class: "choices" }, buttons, colors.map(unusable));
  const box = (element) => element.getBoundingClientRect();
  const below = () => buttons.filter((one) => box(one).bottom > box(list).bottom + BORDER_PX);
  const above = () => buttons.filter((one) => box(one).top < box(list).top - BORDER_PX);
  const offset = (one) => box(one).top - box(list).top - BORDER_PX;
  // A choice that is taller than the list is at its top and still below, and must be passed over.
  const turnPage = () => list.scrollBy(0, offset(below().find((one) => offset(one) > 1) ?? buttons[0]));
  const more = button("", turnPage, { id: "more", class: "more", hidden: true });
  function count() {
    const [later, earlier] = [below().length, above().length];
    more.textContent = later ? `↓ ${later} more below` : `↑ ${earlier} more above`;
    more.hidden = !later && !earlier;
  }
  list.addEventListener("scroll", count);
  // Counting can change the list's size, which an observer must not do in its own turn.
  new ResizeObserver(() => requestAnimationFrame(() => {
    count();
    const best = list.querySelector(".best");
    if (below().includes(best)) list.scrollBy(0, offset(best));
  })).observe(list);
  return [list, more];
}

const unusable = ({ color, label, reason }) =>
  html("p", { class: `unusable ${color}` }, html("b", {}, label), html("span", { class: "unseen" }, " cannot be chosen."), " ", reason);

/** A choice's button, dice and cells light up together, and any that is not `shared` takes the click. */
function connect(control, targets, shared, play) {
  const own = targets.filter((target) => !shared.has(target));
  const parts = [control, ...own];
  const light = (isOn) => () => [control, ...targets].forEach((part) => part.classList.toggle("lit", isOn));
  for (const target of own) {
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
  return html("table", { class: "score" }, html("caption", { class: "small" }, "Stars, and where they are on each sheet"), ranked.map((seat) =>
    html("tr", {},
      html("th", { scope: "row" }, seatName(view, seat), html("ul", {}, view.scores[seat].map(scorePart))),
      html("td", {}, view.seats[seat].stars))));
}

const scorePart = ({ category, stars, places }) =>
  html("li", {}, `${category}: `, html("b", {}, stars), places && html("span", { class: "small" }, ` (${places})`));
