// Stepping through a recorded game, one decision at a time.

import { board, heading, log, onKeys, targetsOf } from "./board.js";
import { announce, button, html, notify, show } from "./dom.js";
import { addressOf, showFile } from "./file.js";
import { chanceGraph } from "./graph.js";
import { reasons } from "./reasons.js";
import { ask } from "./requests.js";
import { costlyDecisions } from "./review.js";

/** `place` is where in the file's list the game was picked. */
export async function showReplay(signal, key, number = 1, frame = 0, ...place) {
  function askFor(part) {
    signal.throwIfAborted();
    return ask(`files/${key}/${number}/${part}`);
  }
  const inList = [key, ...(place.length ? place : [number])];
  let view;
  try {
    view = await askFor(frame);
  } catch (error) {
    if (!error.status) throw error;
    // The file's other games may be whole.
    history.replaceState(null, "", addressOf("file", inList));
    notify(error.message);
    return showFile(signal, ...inList);
  }
  if (signal.aborted) return;
  const { rounds } = view;
  const last = rounds.length - 1;
  let wanted = view.frame;
  let loading = false;
  let featured = null;
  let isJudging = false;

  /** While the slider is dragged, only the newest wish is fetched. */
  async function go(target) {
    notify("");
    judge();
    aim(Math.min(Math.max(target, 0), last));
    if (loading) return;
    loading = true;
    try {
      while (view.frame !== wanted) {
        view = await askFor(wanted);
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
  const review = costlyDecisions(view, go, graph.mark, () => position.scrollIntoView());
  const why = reasons(view);
  const moves = {
    Home: () => go(0),
    PageUp: () => go(rounds.indexOf(rounds[Math.max(wanted - 1, 0)])),
    ArrowLeft: () => go(wanted - 1),
    ArrowRight: () => go(wanted + 1),
    PageDown: () => go(rounds.lastIndexOf(rounds[wanted]) + 1),
    End: () => go(last),
    p: review.back,
    n: review.on,
    s: graph.toLargestSwing,
  };
  const control = (sign, name, move) => button(sign, move, { "aria-label": name, title: name });
  const slider = html("input", {
    type: "range", min: 0, max: last, value: wanted, "aria-label": "Decision",
    oninput: () => go(slider.valueAsNumber),
  });
  const counter = html("span", { id: "counter", class: "small" });
  const position = html("section", { class: "card position" });
  const reason = html("p", { id: "reason" });
  const parts = { sheets: html("section"), log: html("section") };
  const { name, count, needs_list } = view.file;
  const source = html("p", { id: "source", class: "small" }, needs_list && `Game ${number} of ${count} in `, html("b", {}, name));
  show("board replay", [
    html("div", { class: "column whole-game" },
      html("div", { class: "card controls" },
        control("«", "Previous round", moves.PageUp),
        control("‹", "Previous decision", moves.ArrowLeft),
        control("›", "Next decision", moves.ArrowRight),
        control("»", "Next round", moves.PageDown),
        review.buttons),
      html("section", { class: "card course" }, source, slider, graph.element),
      html("section", { class: "card review", tabindex: 0, "aria-label": "Review" }, why.parts, review.parts)),
    html("div", { class: "column frame" }, position, parts.sheets, parts.log),
  ], [needs_list && html("a", { class: "button", href: addressOf("file", inList) }, "All games")]);
  // A new address alone leaves the window where the list was scrolled to.
  scrollTo(0, 0);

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
    position.replaceChildren(heading(view), counter, html("p", { class: "played" }, outcome), reason);
    if (costly) position.append(html("p", { class: "advice" }, costly.advice));
    for (const [name, part] of Object.entries({ sheets: board(view, featured, feature), log: log(view) })) {
      parts[name].replaceWith(part);
      parts[name] = part;
    }
    for (const target of played ? targetsOf(document, view, played) : []) target.classList.add("lit");
    for (const target of costly ? targetsOf(document, view, costly.better) : []) target.classList.add("better");
    parts.sheets.querySelector(`[data-seat="${view.mover}"]`)?.closest(".sheet").classList.add("movers");
    counter.textContent = `${view.frame} of ${last}`;
    graph.point(view.frame);
    explain();
    remember();
  }

  function explain() {
    const text = why.at(view.frame);
    reason.textContent = text ?? (isJudging ? "Weighing the dice…" : "The review has stopped. The next step resumes it.");
    reason.className = text === undefined ? "small" : "";
    announce([view.headline, view.played?.label, text, review.at(view.frame)?.advice].filter(Boolean).join(". "));
  }

  function remember() {
    try {
      history.replaceState(null, "", addressOf("replay", key, number, view.frame, place));
    } catch {
      // Some browsers refuse to change the address as often as a held key repeats.
    }
  }

  const stagesLeft = [
    async () => {
      graph.plot((await askFor("graph")).points);
      graph.point(view.frame);
    },
    async () => {
      const answer = await askFor("review");
      review.fill(answer);
      why.annotate(answer.notes);
      if (review.at(view.frame)) draw();
    },
    () => why.load(askFor, () => rounds[wanted], () => reason.className && explain()),
  ];

  /** Load what the review still lacks. After a failed request, any step tries again. */
  async function judge() {
    if (isJudging) return;
    isJudging = true;
    try {
      for (; stagesLeft.length; stagesLeft.shift()) await stagesLeft[0]();
    } catch (error) {
      if (signal.aborted) return;
      isJudging = false;
      explain();
      notify(`The review has stopped. ${error.message}`, button("Try again", () => go(wanted)));
    }
  }

  onKeys(signal, moves);
  aim(view.frame);
  judge();
  draw();
}
