// Where a pinned memory stands in an agent's prompt, and what it has displaced.
import { ask } from "../api.js";
import { card, h, link, muted, said } from "../dom.js";
import { badge, shortened } from "../format.js";
import { key } from "../key.js";
import { joined } from "./prompt.js";

// A greeting has no matches. Where matches fill a block, two of its items are kept for what stands.
const ITEMS = "items { key text continued memory { id } }";
const GREETING = 'scope: $scope, query: "Hello", countAccess: false';
const PLACES = `query($scope: ScopeInput!) { profile: profileBlock(scope: $scope) { ${ITEMS} }
  quiet: context(${GREETING}) { ${ITEMS} } busy: context(${GREETING}, budget: {maxItems: 2}) { ${ITEMS} } }`;
const TITLES = {
  profile: "The profile block",
  quiet: "With no profile block, a block that has no matches",
  busy: "With no profile block, a block that is full of matches",
};

/** The lines that stand, in each part of a prompt for the memory's own scope. */
export async function standingLines({ scope }) {
  const parts = await ask(PLACES, { scope: key.within(scope) });
  return Object.fromEntries(
    Object.entries(parts).map(([name, { items }]) => [name, joined(items)]),
  );
}

/** `before` are the standing lines from just before it was pinned, if that was on this page. */
export async function pinReport(memory, before) {
  const title = "Its place in the prompt";
  if (memory.supersededAt)
    return card(
      title,
      h(
        "p",
        null,
        "It is in no prompt, since a later memory has taken its place. Pin that one instead.",
      ),
    );
  const now = await standingLines(memory);
  const part = ([name, heading]) =>
    h("li.stack", null, h("h3", null, heading), placeIn(now[name], memory, before?.[name] ?? []));
  return card(title, h("ul.lines", null, Object.entries(TITLES).map(part)));
}

function placeIn(lines, memory, earlier) {
  const isOwn = (line) => line.memory.id === memory.id;
  const shown = lines
    .filter(isOwn)
    .map(({ text }) => text)
    .join(" ");
  const list = (label, some) =>
    some.map((each) =>
      h(
        "div.change",
        null,
        muted(label, ": "),
        link("memory", each.memory.id, shortened(each.text, 120)),
      ),
    );
  if (!shown) {
    const why = lines.length
      ? "These have the room. Unpin one of them, or shorten this."
      : "No line is long enough to show it faithfully. Shorten it.";
    return [h("p", null, badge("LEFT_OUT"), " ", why), list("Shown", lines.slice(0, 6))];
  }
  const words = memory.maskedText.match(/[\p{L}\p{N}]+/gu) ?? [];
  const part = [
    h("p", null, badge("IN_PART"), " There is room for only this much of it:"),
    said(shown),
  ];
  const displaced = earlier.filter(
    (old) => !isOwn(old) && !lines.some(({ key }) => key === old.key),
  );
  return [
    words.every((word) => shown.includes(word))
      ? h("p", null, h("span.badge.good", null, "Shown whole"))
      : part,
    list("It displaces", displaced),
  ];
}
