// Picking one game from a file of many.

import { button, html, show } from "./dom.js";
import { ask } from "./requests.js";

export async function showFile(signal, key, first = 1) {
  const { name, count, page_size, games } = await ask(`files/${key}/from/${first}`);
  if (signal.aborted) return;
  const [start, end] = [games[0].number, games.at(-1).number];
  const turnTo = (number) => () => (location.hash = `file/${key}/${Math.max(number, 1)}`);
  const number = html("input", { id: "number", type: "number", min: 1, max: count, required: true });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = `replay/${key}/${number.valueAsNumber}`;
  }
  show("file", [
    html("section", { class: "card" },
      html("h1", {}, name),
      html("form", { class: "row", onsubmit },
        button("Earlier", turnTo(start - page_size), { id: "earlier", disabled: start === 1 }),
        html("span", {}, `Games ${start} to ${end} of ${count}`),
        button("Later", turnTo(end + 1), { id: "later", disabled: end === count }),
        html("label", { for: "number", class: "apart" }, "Game"), number, html("button", {}, "Open")),
      html("table", { class: "games" }, games.map((game) => row(key, game)))),
  ]);
}

function row(key, { number, error, names, stars, finished }) {
  const title = `Game ${number}`;
  if (error) return html("tr", {}, html("th", {}, title), html("td", { class: "small" }, error));
  const players = names.map((name, seat) =>
    html("span", { class: "player" }, name, " ", html("b", {}, `${stars[seat]} ★`)));
  return html("tr", {},
    html("th", {}, html("a", { href: `#replay/${key}/${number}` }, title)),
    html("td", {}, players, !finished && html("span", { class: "small" }, "unfinished")));
}
