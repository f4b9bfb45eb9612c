// Stepping through a recorded game, one decision at a time.

import { board, heading, log, onKeys, targetsOf } from "./board.js";
import { announce, button, html, notify, show } from "./dom.js";
import { chanceGraph } from "./graph.js";
import { ask } from "./requests.js";

export async function showReplay(signal, key, number = 1, frame = 0) {
  const path = `files/${key}/${number}`;
  let view = await ask(`${path}/${frame}`);
  if (signal.aborted) return;
  const { rounds } = view;
  const last = rounds.length - 1;
  let wanted = view.frame;
  let loading = false;
  let graph = null;
  let featured = null;

  /** While the slider is dragged, only the newest wish is fetched. */
  async function go(target) {
    slider.value = wanted = Math.min(Math.max(target, 0), last);
    if (loading) return;
    loading = true;
    try {
      while (view.frame !== wanted) {
        view = await ask(`${path}/${wanted}`);
        draw();
      }
    } catch (error) {
      notify(error.message);
    } finally {
      loading = false;
    }
  }

  const moves = {
    Home: () => go(0),
    PageUp: () => go(rounds.indexOf(rounds[Math.max(wanted - 1, 0)])),
    ArrowLeft: () => go(wanted - 1),
    ArrowRight: () => go(wanted + 1),
    PageDown: () => go(rounds.lastIndexOf(rounds[wanted]) + 1),
    End: () => go(last),
  };
  const control = (sign, name, move) => button(sign, move, { "aria-label": name, title: name });
  const slider = html("input", {
    type: "range", min: 0, max: last, value: wanted, "aria-label": "Decision",
    oninput: () => go(slider.valueAsNumber),
  });
  const graphPlace = html("div", { class: "graph" }, html("p", { class: "small" }, "Working out the win chances…"));
  const counter = html("span", { id: "counter", class: "small apart" });
  const position = html("div");
  const parts = { sheets: html("section"), log: html("section") };
  show("board replay", [
    html("section", { class: "card decision" },
      graphPlace,
      slider,
      html("div", { class: "row" },
        control("«", "Previous round", moves.PageUp),
        control("‹", "Previous decision", moves.ArrowLeft),
        control("›", "Next decision", moves.ArrowRight),
        control("»", "Next round", moves.PageDown),
        counter),
      position),
    parts.sheets,
    parts.log,
  ], [view.games_in_file > 1 && html("a", { class: "button", href: `#file/${key}/${number}` }, "All games")]);

  function feature(seat) {
    const { id } = document.activeElement;
    featured = seat;
    draw();
    document.getElementById(id)?.focus();
  }

  function draw() {
    if (signal.aborted) return;
    const { played } = view;
    const outcome = played ? `Choice: ${played.label}` : !view.over && "The record ends here.";
    position.replaceChildren(heading(view), html("p", { class: "played" }, outcome));
    for (const [name, part] of Object.entries({ sheets: board(view, featured, feature), log: log(view) })) {
      parts[name].replaceWith(part);
      parts[name] = part;
    }
    for (const target of played ? targetsOf(document, view, played) : []) target.classList.add("lit");
    counter.textContent = `${view.frame} of ${last}`;
    graph?.point(view.frame);
    announce(view.headline);
    remember();
  }

  function remember() {
    try {
      history.replaceState(null, "", `#replay/${key}/${number}/${view.frame}`);
    } catch {
      // Some browsers refuse to change the address as often as a held key repeats.
    }
  }

  onKeys(signal, moves);
  draw();
  ask(`${path}/graph`).then((chances) => {
    graph = chanceGraph(view, chances, go);
    graphPlace.replaceChildren(...graph.parts);
    graph.point(view.frame);
  }, (error) => graphPlace.replaceChildren(error.message));
}
