// Why the win chances changed: a sentence for each frame, and totals for the whole game.

import { seatName } from "./board.js";
import { html } from "./dom.js";

const signed = (points) => `${points < 0 ? "−" : points > 0 ? "+" : ""}${Math.abs(points).toFixed(1)}`;
const level = (points) => `${points.toFixed(1)}%`;

const ROWS = [
  ["start", "Starting chance", level],
  ["luck", "Luck", signed],
  ["own_decisions", "Own decisions", signed],
  ["rival_decisions", "Others' decisions", signed],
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
    html("thead", {}, html("tr", {}, html("td"), view.seats.map(({ name }, seat) =>
      html("th", { scope: "col", title: name }, seatName(view, seat))))),
    html("tbody", {}, rows));

  /** A round takes a while, so the one that `shownRound()` names goes first. */
  async function load(ask, shownRound, onRound) {
    const waiting = new Set(view.rounds);
    const count = waiting.size;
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

  return { table, load, at: (frame) => texts.get(frame), fail: () => (caption.textContent = "The game could not be judged.") };
}
