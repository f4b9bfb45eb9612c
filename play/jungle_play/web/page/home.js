// Choosing a layout and who sits where.

import { html, notify, show } from "./dom.js";
import { ask } from "./requests.js";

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
  show("home", [setupForm(offer), offer.games.length && keptGames(offer.games), howToPlay()]);
}

function setupForm({ layouts, limits }) {
  const layout = html("select", { id: "layout" }, layouts.map(({ name }) => option(name, name)));
  const players = SEATS.map((seat) => html("select", { id: `seat-${seat}` }));
  const names = SEATS.map((seat) =>
    html("input", {
      id: `name-${seat}`,
      maxlength: limits.name,
      placeholder: "Name",
      "aria-label": `Name in seat ${seat + 1}`,
    }),
  );
  const taken = (wanted) => SEATS.filter((seat) => wanted[seat] !== EMPTY);
  const chosen = () => players.map((player) => player.value);

  function offerPlayers(wanted) {
    const agents = layouts[layout.selectedIndex].agents[taken(wanted).length];
    players.forEach((player, seat) => {
      player.replaceChildren(
        ...(seat < 2 ? [] : [option(EMPTY, "Nobody")]),
        option(HUMAN, "A person"),
        ...agents.map((agent) => option(agent, agent)),
      );
      player.value = [EMPTY, HUMAN, ...agents].includes(wanted[seat]) ? wanted[seat] : agents.at(-1);
      names[seat].hidden = player.value !== HUMAN;
    });
  }

  function onsubmit(event) {
    event.preventDefault();
    const seats = taken(chosen()).map((seat) => ({
      player: players[seat].value,
      name: names[seat].hidden ? "" : names[seat].value,
    }));
    startGame({ layout: layout.value, seats }).catch((error) => notify(error.message));
  }

  for (const select of [layout, ...players]) {
    select.addEventListener("change", () => offerPlayers(chosen()));
  }
  offerPlayers([HUMAN, null, EMPTY, EMPTY]);
  return html("form", { class: "card", onsubmit },
    html("h1", {}, "New game"),
    SEATS.map((seat) => field(`Seat ${seat + 1}`, players[seat], names[seat])),
    field("Layout", layout),
    html("p", { class: "small" },
      "Seat 1 rolls first. The built-in agents are listed weakest first. ",
      "The shipped layouts are stand-ins for the printed sheet."),
    html("button", { class: "primary" }, "Start the game"));
}

const option = (value, text) => html("option", { value }, text);

const field = (label, control, extra) =>
  html("div", { class: "field" }, html("label", { for: control.id }, label), control, extra);

const keptGames = (games) =>
  html("section", { class: "card" },
    html("h2", {}, "Your games"),
    html("ul", {}, games.map(({ key, names, round, over }) =>
      html("li", {},
        html("a", { href: `#game/${key}` }, names.join(" · ")),
        html("span", { class: "small" }, over ? " over" : ` round ${round}`)))));

const howToPlay = () =>
  html("section", { class: "card" },
    html("h2", {}, "How to play"),
    html("p", {},
      "Pick a colour from the dice and cross cells with it. The others use the dice that you ",
      "leave. Crosses win stars and bonuses, and the most stars win."),
    html("p", {}, "You are only ever offered legal choices, and you can take back any move."));
