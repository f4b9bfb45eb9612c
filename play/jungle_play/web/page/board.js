// The parts that a game and a replay share: the sheets, the table and the log.

import { button, html, picture } from "./dom.js";

export const cellOf = (root, seat, cell) =>
  root.querySelector(`[data-seat="${seat}"][data-cell="${CSS.escape(cell)}"]`);

export const seatName = (view, seat) =>
  html("b", { class: `name seat-${seat}` }, view.seats[seat].name);

/** The dice and the sheets. Seat `featured`'s, if any, is the largest; a click calls `feature`. */
export function board(view, featured, feature) {
  const sheets = view.seats.map(({ sheet, new_crosses }, seat) => {
    const figure = html("div", { class: "sheet" }, fitted(sheet));
    for (const cell of new_crosses) cellOf(figure, seat, cell).classList.add("new");
    const isLarge = seat === featured;
    if (!isLarge || !view.choices?.length) {
      const label = `${isLarge ? "Shrink" : "Enlarge"} the sheet of ${view.seats[seat].name}`;
      const attributes = { id: `zoom-${seat}`, class: "zoom", "aria-label": label, title: label };
      figure.append(button("", () => feature(isLarge ? null : seat), attributes));
    }
    return figure;
  });
  const kind = `sheets of-${sheets.length} ${featured === null ? "equal" : "unequal"}`;
  return html("section", { class: kind, "aria-label": "Dice and score sheets" },
    html("div", { class: "table" }, picture(view.table)),
    featured !== null && html("div", { class: "featured" }, sheets.splice(featured, 1)),
    html("div", { class: "others" }, sheets));
}

function fitted(source) {
  const drawing = picture(source);
  drawing.setAttribute("preserveAspectRatio", "xMidYMin");
  return drawing;
}

export const heading = (view, text = view.headline) =>
  html("div", { class: "heading" },
    html("p", { class: "small" }, view.over ? `Game over after round ${view.round}` : `Round ${view.round}`),
    view.last_round && html("p", { class: "last-round" }, view.last_round),
    html("h1", { id: "prompt", tabindex: -1 }, text));

/** The dice and cells that stand for a choice of the mover. */
export const targetsOf = (root, view, choice) => [
  ...choice.dice.map((die) => root.querySelector(`.table [data-die="${die}"]`)),
  ...choice.cells.map((cell) => cellOf(root, view.mover, cell)),
].filter(Boolean);

/** These turns as a list. The newest is on top, so that it is in sight without scrolling. */
export function turnList(view, turns) {
  const icons = new Map(Object.entries(view.faces).map(([face, { icon, words }]) => [
    face,
    html("span", { class: "face", role: "img", "aria-label": words, title: words }, picture(icon)),
  ]));
  const items = turns.map(({ round, seat, events, new: isNew }) =>
    html("li", { class: isNew ? "new" : null },
      html("span", { class: "round", title: `Round ${round}` }, round),
      html("p", {}, seatName(view, seat), events.map(({ text, faces, wins }, at) => [
        at ? `, ${text}` : ` ${text}`,
        faces.length > 0 && html("span", { class: "faces" }, faces.map((face) => icons.get(face).cloneNode(true))),
        wins && [" and ", html("em", {}, `wins ${wins}`)],
      ]))));
  return html("ol", { class: "turns" }, items.reverse());
}

export const log = (view) =>
  html("section", { class: "card log", id: "log", tabindex: 0, "aria-label": "Log, newest first" }, turnList(view, view.log));

/** Call `handlers[key]` on a key press, unless the key is meant for the browser or for a field. */
export function onKeys(signal, handlers) {
  addEventListener("keydown", (event) => {
    const handler = handlers[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input:not([type=range], [type=checkbox]), select")) return;
    event.preventDefault();
    handler();
  }, { signal });
}
