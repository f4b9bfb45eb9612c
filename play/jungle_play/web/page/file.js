// Picking one game from a file of many.

import { announce, button, html, show } from "./dom.js";
import { ask, queue } from "./requests.js";

const ANY_AGENT_OUTCOMES = { "": "Any outcome", won: "One winner", shared: "Shared win", unfinished: "Unfinished" };
const AGENT_OUTCOMES = { "": "Any outcome", won: "Won alone", lost: "Lost", shared: "Shared win", unfinished: "Unfinished" };
const outcomesFor = (agent) => (agent ? AGENT_OUTCOMES : ANY_AGENT_OUTCOMES);

/**
 * A `place` in a list is its first game, its agent and its outcome. A replay's address ends with
 * the place that it was opened from, so that even a reload keeps the way back.
 */
export const addressOf = (...parts) => `#${parts.flat().join("/").replace(/\/+$/, "")}`;

export async function showFile(signal, key, first = 1, agent = "", outcome = "") {
  const listAt = ([from, who, how]) => ask(`files/${key}/from/${from}?agent=${who}&outcome=${how}`);
  let place = [first, agent, outcome];
  let list = await listAt(place);
  if (signal.aborted) return;
  const inTurn = queue(signal);

  async function go(target) {
    list = await listAt(target);
    place = target;
    history.pushState(null, "", addressOf("file", key, place));
    draw();
  }
  const turn = (way) => () => inTurn(() => list[way] && go(place.with(0, list[way])));
  const earlier = button("Earlier", turn("earlier"), { id: "earlier" });
  const later = button("Later", turn("later"), { id: "later" });

  const options = (entries, chosen) =>
    entries.map(([value, text]) => html("option", { value, selected: String(value) === chosen }, text));
  const outcomeOptions = (who, chosen) => options(Object.entries(outcomesFor(who)), chosen);
  function onchange() {
    outcomes.replaceChildren(...outcomeOptions(agents.value, outcomes.value));
    inTurn(() => go([1, agents.value, outcomes.value]));
  }
  const agents = html("select", { id: "agent", onchange }, options([["", "Any agent"], ...list.agents.entries()], agent));
  const outcomes = html("select", { id: "outcome", onchange }, outcomeOptions(agent, outcome));

  const replayAddress = (game) => addressOf("replay", key, game, 0, place);
  const number = html("input", { id: "number", type: "number", min: 1, max: list.count, required: true });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = replayAddress(number.valueAsNumber);
  }

  const extent = html("span", { id: "extent" });
  const rows = html("table", { class: "games" });
  const unfinished = html("p", { class: "small" }, "An unfinished game counts by its stars so far, as when a tournament cuts it off.");
  function draw() {
    const { count, games, matching, skipped } = list;
    const span = `${skipped + 1} to ${skipped + games.length} of ${matching}`;
    const filtered = matching ? `${span} that match, among ${count} games` : `None of the ${count} games matches`;
    extent.textContent = place[1] || place[2] ? filtered : `Games ${span}`;
    [earlier.disabled, later.disabled] = [!list.earlier, !list.later];
    rows.replaceChildren(...games.map((game) => row(game, replayAddress(game.number))));
    unfinished.hidden = !games.some(({ winners }) => winners?.length === 0);
    announce(extent.textContent);
  }

  show("file", [
    html("section", { class: "card" },
      html("h1", {}, list.name),
      list.damage && html("p", { id: "damage", role: "alert" }, list.damage),
      html("div", { class: "filters" },
        html("label", { for: "agent" }, "Agent"), agents, html("label", { for: "outcome" }, "Outcome"), outcomes),
      html("form", { class: "row", onsubmit },
        earlier, later, extent,
        html("span", { class: "row apart" },
          html("label", { for: "number" }, "Game"), number, html("button", {}, "Open"))),
      rows,
      unfinished),
  ]);
  draw();
}

function row({ number, error, names, stars, forfeited, winners, leaders }, href) {
  const title = `Game ${number}`;
  if (error) return html("tr", {}, html("th", { scope: "row" }, title), html("td", { class: "small" }, error));
  const [kind, alone, shared] = winners.length ? ["winner", "won", "shared win"] : ["leader", "ahead", "level"];
  const badge = () => html("span", { class: kind }, leaders.length > 1 ? shared : alone);
  const players = names.map((name, seat) =>
    html("span", { class: "player" }, name, " ", html("b", {}, `${stars[seat]} ★`), leaders.includes(seat) && [" ", badge()],
      forfeited === seat && [" ", html("span", { class: "small" }, "forfeited")]));
  return html("tr", {},
    html("th", { scope: "row" }, html("a", { href }, title)),
    html("td", {}, players, !winners.length && html("span", { class: "small" }, "unfinished")));
}
