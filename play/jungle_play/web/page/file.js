// Picking one game from a file of many.

import { announce, button, html, show } from "./dom.js";
import { ask } from "./requests.js";

const ANY_AGENT_OUTCOMES = { "": "Any outcome", won: "One winner", shared: "Shared win", unfinished: "Unfinished" };
const AGENT_OUTCOMES = { "": "Any outcome", won: "Won alone", lost: "Lost", shared: "Shared win", unfinished: "Unfinished" };

const filters = new Map();

/** The list from this game on, with the filter that the file last had. */
export const listAddress = (key, number, filter = filters.get(key) ?? []) =>
  `#${["file", key, number, ...filter].join("/").replace(/\/+$/, "")}`;

export async function showFile(signal, key, first = 1, agent = "", outcome = "") {
  const list = await ask(`files/${key}/from/${first}?agent=${agent}&outcome=${outcome}`);
  if (signal.aborted) return;
  filters.set(key, [agent, outcome]);
  const { name, count, games, matching, skipped, earlier, later } = list;
  const turnTo = (number) => () => (location.hash = listAddress(key, number));
  const number = html("input", { id: "number", type: "number", min: 1, max: count, required: true });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = `replay/${key}/${number.valueAsNumber}`;
  }

  const outcomesFor = (chosen) => (chosen ? AGENT_OUTCOMES : ANY_AGENT_OUTCOMES);
  function onchange() {
    const kept = outcomes.value in outcomesFor(agents.value) ? outcomes.value : "";
    location.hash = listAddress(key, 1, [agents.value, kept]);
  }
  const menu = (id, chosen, options) => html("select", { id, onchange },
    options.map(([value, text]) => html("option", { value, selected: String(value) === chosen }, text)));
  const agents = menu("agent", agent, [["", "Any agent"], ...list.agents.entries()]);
  const outcomes = menu("outcome", outcome, Object.entries(outcomesFor(agent)));

  const span = `${skipped + 1} to ${skipped + games.length} of ${matching}`;
  const filtered = matching ? `${span} that match, among ${count} games` : `None of the ${count} games matches`;
  const extent = agent || outcome ? filtered : `Games ${span}`;
  show("file", [
    html("section", { class: "card" },
      html("h1", {}, name),
      html("div", { class: "filters" },
        html("label", { for: "agent" }, "Agent"), agents, html("label", { for: "outcome" }, "Outcome"), outcomes),
      html("form", { class: "row", onsubmit },
        button("Earlier", turnTo(earlier), { id: "earlier", disabled: !earlier }),
        button("Later", turnTo(later), { id: "later", disabled: !later }),
        html("span", { id: "extent" }, extent),
        html("span", { class: "row apart" },
          html("label", { for: "number" }, "Game"), number, html("button", {}, "Open"))),
      html("table", { class: "games" }, games.map((game) => row(key, game)))),
  ]);
  announce(extent);
}

function row(key, { number, error, names, stars, finished, forfeited, winners }) {
  const title = `Game ${number}`;
  if (error) return html("tr", {}, html("th", { scope: "row" }, title), html("td", { class: "small" }, error));
  const badge = () => html("span", { class: "winner" }, winners.length > 1 ? "shared win" : "won");
  const players = names.map((name, seat) =>
    html("span", { class: "player" }, name, " ", html("b", {}, `${stars[seat]} ★`), winners.includes(seat) && [" ", badge()],
      forfeited === seat && [" ", html("span", { class: "small" }, "forfeited")]));
  return html("tr", {},
    html("th", { scope: "row" }, html("a", { href: `#replay/${key}/${number}` }, title)),
    html("td", {}, players, !finished && forfeited === undefined && html("span", { class: "small" }, "unfinished")));
}
