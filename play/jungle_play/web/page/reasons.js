// Why the win chances changed: a sentence for each frame, and totals for the whole game.

import { seatName } from "./board.js";
import { html } from "./dom.js";

const signed = (points) => `${points < 0 ? "−" : points > 0 ? "+" : ""}${Math.abs(points).toFixed(1)}`;
const level = (points) => `${points.toFixed(1)}%`;

// So many letters fit beside each other above the columns.
const HEAD_LETTERS = 22;

const ROWS = [
  ["start", "Starting chance", level],
  ["luck", "Luck", signed],
  ["own_decisions", "Own decisions", signed],
  ["rival_decisions", "Others' decisions", signed],
  ["small_costs", "Small costs", signed],
  ["unexplained", "Unexplained", signed],
  ["end", "Result", level],
];

/** The table has its full size from the start. `at(frame)` is undefined until it is known. */
export function reasons(view) {
  const texts = new Map();
  const caption = html("caption", { class: "small" }, "Waiting for the judge…");
  const rows = ROWS.map(([part, title]) =>
    html("tr", { id: `total-${part}` }, html("th", { scope: "row" }, title), view.seats.map(() => html("td", {}, "…"))));
  const table = html("table", { class: "totals" },
    caption,
    html("colgroup", {}, html("col"), view.seats.map(() => html("col"))),
    html("thead", {}, headRows(view)),
    html("tbody", {}, rows));
  const notes = html("p", { id: "notes", class: "small" });
  const waiting = new Set(view.rounds);
  const count = waiting.size;

  const annotate = (given) => notes.replaceChildren(...ROWS.flatMap(([part, title]) =>
    given[part] ? [html("b", {}, `${title}: `), `${given[part]} `] : []));

  /** A round takes a while, so the one that `shownRound()` names goes first. A second call resumes. */
  async function load(ask, shownRound, onRound) {
    while (waiting.size) {
      caption.textContent = `Weighing the dice: ${count - waiting.size} of ${count} rounds`;
      const round = [...waiting].find((one) => one >= shownRound()) ?? Math.max(...waiting);
      for (const { frame, text } of (await ask(`reasons/${round}`)).reasons) texts.set(frame, text);
      waiting.delete(round);
      onRound();
    }
    const { decided, seats } = await ask("totals");
    caption.textContent = "The whole game, in points of win chance";
    if (!decided) rows.at(-1).cells[0].textContent = "Where it stops";
    ROWS.forEach(([part, , shown], row) =>
      seats.forEach((totals, seat) => (rows[row].cells[seat + 1].textContent = shown(totals[part]))));
  }

  return { parts: [table, notes], annotate, load, at: (frame) => texts.get(frame) };
}

/** No name is cut. Long ones get a row each, from which a line leads down to their column. */
function headRows(view) {
  const seats = [...view.seats.keys()];
  if (view.seats.every(({ name }) => name.length * seats.length <= HEAD_LETTERS)) {
    return html("tr", {}, html("td"), seats.map((seat) => html("th", { scope: "col" }, seatName(view, seat))));
  }
  return seats.toReversed().map((seat) => html("tr", { class: "stair" },
    html("th", { scope: "col", class: `seat-${seat}`, colspan: seat + 2 }, seatName(view, seat)),
    seats.slice(seat + 1).map((later) => html("td", { class: `seat-${later}` }))));
}
