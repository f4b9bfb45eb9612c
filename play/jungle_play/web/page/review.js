// The costly decisions of a recorded game: their list, and the jumps between them.

import { seatName } from "./board.js";
import { button, html } from "./dom.js";

/**
 * `fill` takes the server's review. `mark` is told the decisions of the seats that are ticked.
 * `reveal` follows a pick from the list, which on a phone lies far from the position.
 */
export function costlyDecisions(view, go, mark, reveal) {
  let all = [];
  let listed = [];
  let current = view.frame;
  const ticks = view.seats.map(() => html("input", { type: "checkbox", checked: true, onchange: list }));
  const rows = html("ol", {}, html("li", { class: "small" }, "Looking for costly decisions…"));
  const box = html("div", { class: "costly", role: "group", "aria-label": "Costly decisions", tabindex: 0 }, rows);
  const verdict = html("p", { id: "verdict", class: "small" });
  const ownMoves = html("p", { id: "own-moves", class: "small" });
  const before = (frame) => listed.findLast((decision) => decision.frame < frame);
  const after = (frame) => listed.find((decision) => decision.frame > frame);
  const jump = (find) => () => find(current) && go(find(current).frame);
  const [back, on] = [jump(before), jump(after)];
  const control = (text, name, key, move) =>
    button(text, move, { "aria-label": name, "aria-keyshortcuts": key, title: `${name} (${key})` });
  const buttons = [
    control("‹ Costly", "Previous costly decision", "P", back),
    control("Costly ›", "Next costly decision", "N", on),
  ];

  function list() {
    if (!verdict.textContent) return;
    listed = all.filter(({ seat }) => ticks[seat].checked);
    rows.replaceChildren(...listed.map(({ frame, round, seat, cost_in_words }) => html("li", {},
      button(
        [html("span", {}, `Round ${round}`), seatName(view, seat), html("span", { class: "apart" }, cost_in_words)],
        () => go(frame).then(reveal)))));
    if (!listed.length) rows.append(html("li", { class: "small" }, "There is no costly decision to list."));
    mark(listed);
    point(current);
  }

  function point(frame) {
    current = frame;
    // Not `disabled`, which would take the focus from a button at the last of its jumps.
    [before, after].forEach((find, at) => buttons[at].setAttribute("aria-disabled", !find(frame)));
    rows.querySelectorAll("button").forEach((row, at) => {
      const isCurrent = listed[at].frame === frame;
      row.setAttribute("aria-current", isCurrent);
      // Only the list scrolls, and no further than it must.
      const lowest = row.offsetTop + row.offsetHeight - box.clientHeight;
      if (isCurrent) box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), row.offsetTop);
    });
  }

  function fill(review) {
    all = review.costly;
    verdict.textContent = review.verdict;
    ownMoves.textContent = review.own_moves;
    list();
  }

  const whose = html("div", { class: "row whose", role: "group", "aria-label": "Whose costly decisions" },
    html("span", { class: "small" }, "Costly for"),
    ticks.map((tick, seat) => html("label", {}, tick, seatName(view, seat))));
  return {
    buttons, parts: [whose, box, ownMoves, verdict], back, on, fill, point,
    at: (frame) => all.find((decision) => decision.frame === frame),
  };
}
