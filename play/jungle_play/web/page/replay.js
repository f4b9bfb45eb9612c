// Stepping through a recorded game, one decision at a time.

import { board, heading, log, onKeys, targetsOf } from "./board.js";
import { announce, button, html, notify, show } from "./dom.js";
import { listAddress } from "./file.js";
import { chanceGraph } from "./graph.js";
import { ask } from "./requests.js";
import { costlyDecisions } from "./review.js";

export async function showReplay(signal, key, number = 1, frame = 0) {
  const path = `files/${key}/${number}`;
  let view = await ask(`${path}/${frame}`);
  if (signal.aborted) return;
  const { rounds } = view;
  const last = rounds.length - 1;
  let wanted = view.frame;
  let loading = false;
  let featured = null;

  /** While the slider is dragged, only the newest wish is fetched. */
  async function go(target) {
    notify("");
    aim(Math.min(Math.max(target, 0), last));
    if (loading) return;
    loading = true;
    try {
      while (view.frame !== wanted) {
        view = await ask(`${path}/${wanted}`);
        draw();
      }
    } catch (error) {
      aim(view.frame);
      if (!signal.aborted) notify(error.message);
    } finally {
      loading = false;
    }
  }

  function aim(frame) {
    slider.value = wanted = frame;
    review.point(frame);
  }

  const graph = chanceGraph(view, go);
  const review = costlyDecisions(view, go, graph.mark);
  const moves = {
    Home: () => go(0),
    PageUp: () => go(rounds.indexOf(rounds[Math.max(wanted - 1, 0)])),
    ArrowLeft: () => go(wanted - 1),
    ArrowRight: () => go(wanted + 1),
    PageDown: () => go(rounds.lastIndexOf(rounds[wanted]) + 1),
    End: () => go(last),
    p: review.back,
    n: review.on,
  };
  const control = (sign, name, move) => button(sign, move, { "aria-label": name, title: name });
  const slider = html("input", {
    type: "range", min: 0, max: last, value: wanted, "aria-label": "Decision",
    oninput: () => go(slider.valueAsNumber),
  });
  const counter = html("span", { id: "counter", class: "small" });
  const position = html("div", { class: "position" });
  const parts = { sheets: html("section"), log: html("section") };
  show("board replay", [
    html("section", { class: "card steps" },
      html("div", { class: "controls" },
        control("«", "Previous round", moves.PageUp),
        control("‹", "Previous decision", moves.ArrowLeft),
        control("›", "Next decision", moves.ArrowRight),
        control("»", "Next round", moves.PageDown),
        review.buttons),
      slider,
      graph.element,
      review.parts,
      position,
      review.verdict),
    parts.sheets,
    parts.log,
  ], [view.games_in_file > 1 && html("a", { class: "button", href: listAddress(key, number) }, "All games")]);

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
    const costly = review.at(view.frame);
    position.replaceChildren(heading(view), counter, html("p", { class: "played" }, outcome));
    if (costly) position.append(html("p", { class: "advice" }, costly.advice));
    for (const [name, part] of Object.entries({ sheets: board(view, featured, feature), log: log(view) })) {
      parts[name].replaceWith(part);
      parts[name] = part;
    }
    for (const target of played ? targetsOf(document, view, played) : []) target.classList.add("lit");
    for (const target of costly ? targetsOf(document, view, costly.better) : []) target.classList.add("better");
    counter.textContent = `${view.frame} of ${last}`;
    graph.point(view.frame);
    announce(costly ? `${view.headline}. ${outcome}. ${costly.advice}` : view.headline);
    remember();
  }

  function remember() {
    try {
      history.replaceState(null, "", `#replay/${key}/${number}/${view.frame}`);
    } catch {
      // Some browsers refuse to change the address as often as a held key repeats.
    }
  }

  async function judge() {
    let points = [];
    try {
      ({ points } = await ask(`${path}/graph`));
    } finally {
      graph.plot(points);
    }
    if (signal.aborted) return;
    graph.point(view.frame);
    review.fill(await ask(`${path}/review`));
    if (review.at(view.frame)) draw();
  }

  onKeys(signal, moves);
  aim(view.frame);
  draw();
  judge().catch((error) => review.fail(error.message));
}
