// Building blocks for every view. Strings only ever become text nodes, never markup.

export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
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

export const link = (view, id, text) =>
  h("a", { href: `#/${view}/${encodeURIComponent(id)}` }, text ?? id);
export const muted = (...text) => h("span.muted", null, text);
export const field = (label, control) => h("label", null, label, control);
export const json = (value) =>
  value != null &&
  h("pre", { tabindex: 0 }, typeof value === "string" ? value : JSON.stringify(value, null, 2));

export function select(options, onchange) {
  return h(
    "select",
    { onchange },
    options.map(([value, text]) => h("option", { value }, text)),
  );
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

export function failure(error, retry) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h("div.failure", { role: "alert" }, h("p", null, error.message), again);
}

/** Fills the element with what `make` gives, or with its error. A later call outdates an earlier. */
export async function show(element, make, { retries = true } = {}) {
  const turn = (element.turn = Symbol());
  element.ariaBusy = "true";
  let content;
  try {
    content = await make();
  } catch (error) {
    content = failure(error, retries && (() => show(element, make)));
  }
  if (element.turn !== turn) return;
  element.ariaBusy = "false";
  fill(element, content);
}

/** A table that grows by a page at a time. `load` takes a cursor, and gives a connection. */
export async function pagedTable(columns, load, ifEmpty) {
  const page = await load(null);
  if (!page.nodes.length) return ifEmpty;
  const [body, foot] = [h("tbody"), h("div.row")];
  const cell =
    (node) =>
    ([name, make]) =>
      h("td", { "data-name": name }, h("div", null, make(node)));
  const add = ({ nodes, pageInfo }) => {
    const rows = nodes.map((node) => h("tr", null, Object.entries(columns).map(cell(node))));
    body.append(...rows);
    if (foot.contains(document.activeElement)) rows[0]?.querySelector("a")?.focus();
    const more = () => show(foot, async () => add(await load(pageInfo.endCursor)));
    return pageInfo.hasNextPage && h("button", { onclick: more }, "Show more");
  };
  const head = h(
    "tr",
    null,
    Object.keys(columns).map((name) => h("th", { scope: "col" }, name)),
  );
  return h(
    "div.stack",
    null,
    h("table", null, h("thead", null, head), body),
    fill(foot, add(page)),
  );
}

export function debounced(action, milliseconds = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
