// Building blocks for every view. Strings only ever become text nodes, never markup.
import { href } from "./address.js";

// These hold people's text, which may run from right to left.
const OWN_DIRECTION = ["a", "dd", "h1", "h2", "input", "p", "strong"];
const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  if (OWN_DIRECTION.includes(name)) element.dir = "auto";
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null)
      element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each || each === 0));
  return element;
}

export const link = (view, id, text, parameters) =>
  h("a", { href: href(view, id, parameters) }, text ?? id);
export const muted = (...text) => h("span.muted", null, text);
export const field = (label, control) => h("label", null, label, control);
/** People's text, within a line of ours. */
export const isolated = (text) => text && h("bdi", null, text);
/** People's text, with its lines and spaces. */
export const said = (text) => text && h("p.said", null, text);
export const errorText = (text) =>
  text && (text.includes("\n") ? h("pre.bad", { tabindex: 0 }, text) : h("p.bad", null, text));

export function json(value) {
  if (value == null) return null;
  if (typeof value === "string") return h("pre", { tabindex: 0 }, value);
  const text = JSON.stringify(value, null, 2);
  const parts = RIGHT_TO_LEFT.test(text) ? text.split(/("(?:[^"\\]|\\.)*")/) : [text];
  const shown = parts.map((part) => (RIGHT_TO_LEFT.test(part) ? isolated(part) : part));
  return h("pre", { tabindex: 0 }, shown);
}

export function select(options, chosen, attributes) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", attributes, options.map(option));
}

export function card(title, ...content) {
  return h("section.card.stack", { "aria-label": title }, h("h2", null, title), content);
}

/** Names and values, less those that have no value. */
export function facts(pairs) {
  const present = Object.entries(pairs).filter(([, value]) => value || value === 0);
  return h(
    "dl",
    null,
    present.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]),
  );
}

export function figures(pairs) {
  const figure = ([name, value]) =>
    h("div", null, h("dt", null, name), h("dd", null, value ?? "–"));
  return h("dl.figures", null, Object.entries(pairs).map(figure));
}

export const empty = (title, ...advice) =>
  h("div.empty", null, h("h2", null, title), h("p", null, advice));

/** Makes the element's children equal to these. Equal ones stay, with their scroll and selection. */
export function patch(element, ...children) {
  const [wanted, spare] = [[...h("div", null, children).childNodes], new Set(element.childNodes)];
  const take = (fits) => {
    const found = [...spare].find(fits);
    spare.delete(found);
    return found;
  };
  const equal = wanted.map((next) => take((old) => old.isEqualNode(next)));
  const kept = wanted.map((next, index) => {
    // A button is never reused for another, since it holds what it does.
    const isAlike = (old) =>
      next.matches?.(":not(button)") && old.cloneNode().isEqualNode(next.cloneNode());
    const alike = !equal[index] && take(isAlike);
    if (alike) patch(alike, [...next.childNodes]);
    return equal[index] || alike || next;
  });
  for (const old of spare) old.remove();
  kept.forEach((node, index) => {
    if (element.childNodes[index] !== node)
      element.insertBefore(node, element.childNodes[index] ?? null);
  });
}
