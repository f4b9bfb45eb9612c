// Choosing a layout and who sits where.

import { html, notify, show } from "./dom.js";
import { ask } from "./requests.js";
import { ruleSections } from "./rules.js";

const HUMAN = "human";
const EMPTY = "";
const SEATS = [0, 1, 2, 3];

export async function startGame(setup) {
  const { key } = await ask("games", setup);
  location.hash = `game/${key}`;
}

export async function showHome(signal) {
  const offer = await ask("offer");
  if (signal.aborted) return;
  const rules = html("div", { class: "prose" });
  const form = setupForm(offer, (layout) => rules.replaceChildren(...ruleSections(layout.rules).flat(2)));
  show("home", [form, offer.games.length > 0 && keptGames(offer.games), howToPlay(rules)]);
}

function setupForm({ layouts, limits, descriptions, first_opponent }, onLayout) {
  // The form is kept with its entry in the browser's history, so that Back finds it as it was left.
  const kept = history.state ?? { players: [HUMAN, first_opponent, EMPTY, EMPTY], names: [] };
  const layout = html("select", { id: "layout" },
    layouts.map(({ name }) => html("option", { value: name, selected: name === kept.layout }, name)));
  const players = SEATS.map((seat) => html("select", { id: `seat-${seat}`, "aria-describedby": `about-${seat}` }));
  const abouts = SEATS.map((seat) => html("p", { id: `about-${seat}`, class: "small about" }));
  const changes = html("p", { id: "changes", role: "status" });
  const roster = html("ul", { class: "small" });
  const names = SEATS.map((seat) =>
    html("input", {
      id: `name-${seat}`,
      value: kept.names[seat],
      maxlength: limits.name,
      placeholder: "Name",
      "aria-label": `Name in seat ${seat + 1}`,
    }),
  );
  const taken = (wanted) => SEATS.filter((seat) => wanted[seat] !== EMPTY);
  const chosen = () => players.map((player) => player.value);

  function offerPlayers(wanted) {
    const [offered, count] = [layouts[layout.selectedIndex], taken(wanted).length];
    const agents = offered.agents[count];
    const fits = (player) => [EMPTY, HUMAN, ...agents].includes(player);
    players.forEach((player, seat) => {
      player.replaceChildren(
        ...(seat < 2 ? [] : [option(EMPTY, "Nobody")]),
        option(HUMAN, "A person"),
        ...agents.map((agent) => option(agent, agent)),
      );
      player.value = fits(wanted[seat]) ? wanted[seat] : first_opponent;
      names[seat].hidden = player.value !== HUMAN;
      abouts[seat].textContent = agents.includes(player.value) ? descriptions[player.value] : "";
    });
    changes.textContent = SEATS.filter((seat) => !fits(wanted[seat])).map((seat) =>
      `Seat ${seat + 1} is now ${first_opponent}, because ${wanted[seat]} cannot play ${offered.name} with ${count} players.`,
    ).join(" ");
    roster.replaceChildren(...agents.map((agent) => html("li", {}, html("b", {}, agent), `: ${descriptions[agent]}`)));
    onLayout(offered);
  }

  function onsubmit(event) {
    event.preventDefault();
    const seats = taken(chosen()).map((seat) => ({
      player: players[seat].value,
      name: names[seat].hidden ? "" : names[seat].value,
    }));
    startGame({ layout: layout.value, seats }).catch((error) => notify(error.message));
  }

  function onchange({ target }) {
    if (target.matches("select")) offerPlayers(chosen());
    history.replaceState({ layout: layout.value, players: chosen(), names: names.map(({ value }) => value) }, "");
  }

  offerPlayers(kept.players);
  return html("form", { class: "card", onsubmit, onchange },
    html("h1", {}, "New game"),
    SEATS.map((seat) => field(`Seat ${seat + 1}`, players[seat], [names[seat], abouts[seat]])),
    field("Layout", layout),
    changes,
    html("p", { class: "small" }, "Seat 1 rolls first. The shipped layouts are stand-ins for the printed sheet."),
    html("button", { class: "primary", "data-once": true }, "Start the game"),
    html("p", { class: "small" }, "These agents can play this game. The built-in ones are listed weakest first."),
    roster);
}

const option = (value, text) => html("option", { value }, text);

const field = (label, control, extra) =>
  html("div", { class: "field" }, html("label", { for: control.id }, label), control, extra);

const keptGames = (games) =>
  html("section", { class: "card" },
    html("h2", {}, "Your games"),
    html("ul", { class: "kept" }, games.map(({ key, names, stars, layout, started, round, over, headline }) =>
      html("li", {},
        html("a", { href: `#game/${key}` }, names.map((name, seat) => `${name}: ${stars[seat]} ★`).join(" · ")),
        html("p", { class: "small" }, over ? `Over after round ${round}` : `Round ${round}`, `: ${headline}`),
        // The same six letters are in the name of the game's saved file.
        html("p", { class: "small" }, `Game ${key.slice(0, 6)} on ${layout}, started ${new Date(started).toLocaleString()}`)))));

const howToPlay = (rules) =>
  html("section", { class: "card" },
    html("h2", {}, "How to play"),
    html("p", {},
      "Each decision is explained when it comes up. You are only ever offered legal choices, ",
      "and you can take back any move."),
    html("details", {}, html("summary", {}, "The rules on this layout"), rules));
