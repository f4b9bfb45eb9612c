// Building elements. Strings always become text, never markup.

const SVG = "http://www.w3.org/2000/svg";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(SVG, tag), attributes, children);

/** A drawing that the server made. */
export function picture(source) {
  const drawing = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  drawing.removeAttribute("width");
  drawing.removeAttribute("height");
  return document.importNode(drawing, true);
}

export const button = (text, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, text);

export const percent = (chance) => `${(100 * chance).toFixed(1)}%`;

/** Children that are there already are left alone, so that a click on them goes through. */
function fill(parent, children) {
  const isSame = children.length === parent.children.length && children.every((child, at) => child === parent.children[at]);
  if (!isSame) parent.replaceChildren(...children);
}

/** Replace the page's content. The control that had the focus keeps it, if it is still there. */
export function show(kind, content, tools = []) {
  const focused = document.activeElement?.id;
  const main = document.querySelector("main");
  main.className = kind;
  fill(main, content.filter(Boolean));
  fill(document.getElementById("tools"), tools.filter(Boolean));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** `remedy` is a button that goes with the message. */
export function notify(message, remedy = "") {
  const notice = document.getElementById("notice");
  notice.hidden = !message;
  notice.firstElementChild.textContent = message;
  notice.querySelector("span").replaceChildren(remedy);
}

export function announce(text) {
  document.getElementById("spoken").textContent = text;
}
