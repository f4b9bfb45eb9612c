// Each seat's win chance through a game.

import { seatName } from "./board.js";
import { html, percent, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [320, 112, 32, 314, 6, 96];
const MOST_ROUND_LABELS = 7;

/** `point(frame)` moves the cursor; a click on the graph calls `go(frame)`. */
export function chanceGraph(view, { judge, points }, go) {
  const last = Math.max(points.at(-1).frame, 1);
  const x = (frame) => LEFT + ((RIGHT - LEFT) * frame) / last;
  const y = (chance) => BOTTOM - (BOTTOM - TOP) * chance;
  const grid = [0, 0.5, 1].map((chance) => [
    svg("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(chance), y2: y(chance) }),
    svg("text", { x: LEFT - 4, y: y(chance) + 3, "text-anchor": "end" }, `${100 * chance}%`),
  ]);
  const every = Math.ceil(view.rounds.at(-1) / MOST_ROUND_LABELS);
  const labels = view.rounds.map((round, frame) =>
    round !== view.rounds[frame - 1] && round % every === 0 && x(frame) > LEFT + 8 &&
    svg("text", { x: x(frame), y: HEIGHT - 3, "text-anchor": "middle" }, round));
  const lines = view.seats.map((_, seat) => svg("polyline", {
    class: `seat-${seat}`,
    points: points.map(({ frame, chances }) => `${x(frame)},${y(chances[seat])}`).join(" "),
  }));
  const cursor = svg("line", { class: "cursor", y1: TOP, y2: BOTTOM });

  function onclick({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    go(Math.round((((clientX - left) * WIDTH) / width - LEFT) * last / (RIGHT - LEFT)));
  }
  const title = `Win chance, by ${judge}`;
  const plot = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title, onclick },
    grid, svg("text", { x: 0, y: HEIGHT - 3 }, "round"), labels, lines, cursor);
  const values = view.seats.map(() => html("span"));
  const legend = html("p", { class: "legend" },
    values.map((value, seat) => html("span", { class: "player" }, seatName(view, seat), " ", value)));

  function point(frame) {
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(frame));
    const { chances } = points.findLast((candidate) => candidate.frame <= frame);
    values.forEach((value, seat) => (value.textContent = percent(chances[seat])));
  }
  return { parts: [html("p", { class: "small" }, title), plot, legend], point };
}
