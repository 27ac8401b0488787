// The two blocks of a prompt as they are sent, and how each has spent its budget.
import { ask } from "../api.js";
import { card, h, isolated, link, muted } from "../dom.js";
import { count, shortened } from "../format.js";
import { key } from "../key.js";

const MOST_LEFT_OUT = 20;
const ITEMS = "items { text line continued memory { id } }";
const PROFILE = `query($scope: ScopeInput!, $afresh: ScopeInput!, $maxChars: Int!) {
  block: profileBlock(scope: $scope, maxChars: $maxChars) { text ${ITEMS} }
  afresh: profileBlock(scope: $afresh, maxChars: $maxChars) { ${ITEMS} }
  profile(scope: $scope) { text source { id } } }`;

/** Each line, with the text of the items that continue it. */
export function joined(items) {
  const lines = [];
  for (const item of items) {
    if (item.continued) lines.at(-1).text += item.text;
    else lines.push({ ...item });
  }
  return lines;
}

export function blockCard(context, { maxChars, maxItems }, ...more) {
  const items = `, and ${context.items.length} of ${maxItems} items`;
  const nothing =
    "It is empty: nothing relevant enough is known beyond the profile, or nothing fits.";
  return card(
    "The block",
    context.text ? [blockText(context), spending(context, maxChars, items)] : h("p", null, nothing),
    context.omitted > 0 &&
      muted(`${count(context.omitted, "memory", "memories")} earned a line and had no room.`),
    more,
  );
}

export async function profileCard({ scope, profileChars: maxChars }) {
  // A key for one thread or run may not leave that id out.
  const afresh = { ...scope, threadId: null, runId: null, ...key.ids };
  const parts = await ask(PROFILE, { scope, afresh, maxChars });
  const { block } = parts;
  const isIn = ({ items }, entry) =>
    items.some(({ memory, text }) => memory.id === entry.source.id && text.includes(entry.text));
  const reason = (entry) =>
    isIn(parts.afresh, entry)
      ? "This thread keeps the profile that it began with. The block can still show it."
      : entry.text.length > maxChars - block.text.length
        ? "It had no room, since others are worth more for their length."
        : "It had no room, with its heading and any change to it.";
  const line = (entry) =>
    h(
      "li",
      null,
      link("memory", entry.source.id, shortened(entry.text, 160)),
      h("p.muted", null, reason(entry)),
    );
  const left = parts.profile.filter((entry) => !isIn(block, entry));
  const rest = left.length - MOST_LEFT_OUT;
  return card(
    "The profile block",
    block.text ? [blockText(block), spending(block, maxChars)] : h("p", null, "It is empty."),
    left.length > 0 && [
      h("h3", null, `Left out: ${left.length}`),
      h("ul.lines.left-out", null, left.slice(0, MOST_LEFT_OUT).map(line)),
      rest > 0 && muted(`And ${rest} more.`),
    ],
    muted("Repeats, and what has surely changed, are never in it."),
  );
}

/** Each excerpt is isolated, since its line starts with a date and may go on from right to left. */
function blockText({ text, items }) {
  let at = 0;
  const parts = items.flatMap((item) => {
    const start = text.indexOf(item.text, text.indexOf(item.line, at));
    if (start < at) return [];
    const before = text.slice(at, start);
    at = start + item.text.length;
    return [before, isolated(item.text)];
  });
  return h("pre.block", { tabindex: 0 }, parts, text.slice(at));
}

function spending({ text, items }, maxChars, ofItems) {
  const total = (texts) => [...texts.join("")].length;
  const [used, lines, excerpts] = [
    [text],
    items.map((item) => (item.continued ? item.line : `\n${item.line}`)),
    items.map((item) => item.text),
  ].map(total);
  const parts = [
    ["header", "Headings", used - lines],
    ["labels", "Dates and speakers", lines - excerpts],
    ["excerpts", "Excerpts", excerpts],
    ["unused", "Unused", maxChars - used],
  ];
  const bar = ([name, , size]) => h(`span.${name}`, { style: { flexGrow: size } });
  const entry = ([name, label, size]) => h("li", null, h(`i.${name}`), `${label} ${size}`);
  return [
    h("p", null, h("strong", null, `${used} of ${maxChars} characters`), ofItems),
    h("div.budget", null, parts.map(bar)),
    h("ul.legend", null, parts.map(entry)),
  ];
}
