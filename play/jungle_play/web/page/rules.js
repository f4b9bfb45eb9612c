// The rules of the layout in play, in the server's words.

import { button, html } from "./dom.js";

export const paragraphs = (texts) => texts.map((text) => html("p", {}, text));

export const ruleSections = (rules) =>
  Object.entries(rules).map(([title, texts]) => [html("h3", {}, title), paragraphs(texts)]);

export function showRules(signal, layout, rules) {
  const dialog = html("dialog", {
    class: "card rules",
    "aria-labelledby": "rules-title",
    onclose: () => dialog.remove(),
    // A key must not play a move behind the rules.
    onkeydown: (event) => event.stopPropagation(),
  },
    html("div", { class: "row" },
      html("h2", { id: "rules-title" }, `The rules on ${layout}`),
      button("Close", () => dialog.close(), { class: "apart" })),
    html("div", { class: "prose", tabindex: 0, autofocus: true }, ruleSections(rules)));
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
}
