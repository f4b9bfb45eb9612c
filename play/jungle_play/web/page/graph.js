// Each seat's win chance through a game.

import { seatName } from "./board.js";
import { button, html, percent, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [320, 100, 32, 314, 7, 84];
const MOST_ROUND_LABELS = 7;

/**
 * It has its full size from the start. `plot` draws the lines, `mark` the costly decisions on
 * them, and `point` the cursor. A click on the graph calls `go(frame)`. A frame's point comes after
 * its move, so the line that leads to it is the change that the frame explains.
 */
export function chanceGraph(view, go) {
  const last = Math.max(view.rounds.length - 1, 1);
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
  const lines = svg("g", {},
    svg("text", { x: (LEFT + RIGHT) / 2, y: y(0.7), "text-anchor": "middle" }, "Working out the win chances…"));
  const marks = svg("g");
  const cursor = svg("line", { class: "cursor", y1: TOP, y2: BOTTOM });
  let points = [];
  const chancesAt = (frame) => points[frame]?.after;

  function onclick({ clientX, target }) {
    const { left, width } = drawing.getBoundingClientRect();
    const nearest = Math.round((((clientX - left) * WIDTH) / width - LEFT) * last / (RIGHT - LEFT));
    go(Number(target.dataset.frame ?? nearest));
  }
  const title = `${view.warning ? "Rough win" : "Win"} chance, by ${view.judge}`;
  const drawing = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title, onclick },
    grid, svg("text", { x: 0, y: HEIGHT - 3 }, "round"), labels, lines, cursor, marks);
  const values = view.seats.map(() => html("span", { class: "value" }));
  const legend = html("p", { class: "legend" },
    values.map((value, seat) => html("span", { class: "player" }, seatName(view, seat), " ", value)));

  function plot(given) {
    points = given;
    lines.replaceChildren(...view.seats.map((_, seat) => svg("polyline", {
      class: `seat-${seat}`,
      points: points.map(({ frame, after }) => `${x(frame)},${y(after[seat])}`).join(" "),
    })));
  }

  function mark(decisions) {
    marks.replaceChildren(...decisions.map(({ frame, seat, cost, cost_in_words }) => svg("circle", {
      class: `seat-${seat}`, "data-frame": frame,
      cx: x(frame), cy: y(chancesAt(frame)[seat]), r: Math.min(1.8 + 8 * cost, 5),
    }, svg("title", {}, cost_in_words))));
  }

  function point(frame) {
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(frame));
    const chances = chancesAt(frame);
    values.forEach((value, seat) => (value.textContent = chances ? percent(chances[seat]) : "…"));
  }

  function toLargestSwing() {
    const swings = points.map(({ after }, frame) =>
      Math.max(...after.map((chance, seat) => Math.abs(chance - chancesAt(Math.max(frame - 1, 0))[seat]))));
    if (points.length) go(swings.indexOf(Math.max(...swings)));
  }
  const swing = button("Largest swing", toLargestSwing, { "aria-keyshortcuts": "S", title: "Largest swing (S)" });
  const element = html("div", { class: "graph" }, drawing, html("p", { class: "small" }, title), swing, legend);
  return { element, plot, mark, point, toLargestSwing };
}
