// A question's block, how its budget was spent, and why each memory is in it or not.
import { ask } from "../api.js";
import { card, empty, h, isolated, link, muted, said } from "../dom.js";
import { day, shortened, words } from "../format.js";
import { changes, LISTED } from "./lists.js";
import { signalBars } from "./signals.js";

const LEFT_OUT = 4;
const LOOKED_UP = 3;
const ASKING = "$scope: ScopeInput!, $query: String!, $budget: BudgetInput";
const BLOCK = `query(${ASKING}) {
  context(scope: $scope, query: $query, budget: $budget, countAccess: false) { text
    items { text line reason continued score signals memory { ${LISTED} } } }
  search(scope: $scope, query: $query) { memory { ${LISTED} } } }`;
const BY_ID = `query($id: ID!) { memory(id: $id) { ${LISTED} } }`;
const BY_WORDS = `query($scope: ScopeInput!, $words: String!) {
  search(scope: $scope, query: $words, reach: WITHIN, limit: ${LOOKED_UP}) { memory { ${LISTED} } } }`;
const WHY = `query(${ASKING}, $id: ID!) {
  explain(scope: $scope, query: $query, budget: $budget, memoryId: $id) { outcome detail rank score signals } }`;
const SHOWN = {
  STANDING: "It stands, and is in every block.",
  MATCH: "It bears on the message.",
  REPLACEMENT: "It is what is true now, for a match that is out of date.",
};

/** `wanted` is the id, or some words, of a memory to explain as well. */
export async function answer(request, wanted) {
  const [{ context, search }, lookedUp] = await Promise.all([
    ask(BLOCK, request),
    wanted ? lookUp(request, wanted) : [],
  ]);
  const { userId, agentId } = request.scope;
  const browse =
    userId && link("users", userId, `Browse all that is known of ${userId}`, { agentId });
  if (!search.length && !context.text && !lookedUp.length) {
    return empty(
      "This scope has no memories",
      "Ids match exactly. A memory is seen only with every id that it has. ",
      browse,
    );
  }
  const items = [];
  for (const item of context.items) {
    if (item.continued) items.at(-1).text += item.text;
    else items.push({ ...item, outcome: item.reason, detail: SHOWN[item.reason] });
  }
  const nearest = search
    .map((hit) => hit.memory)
    .filter(({ id }) => !items.some((item) => item.memory.id === id));
  const others = await explained(request, nearest.slice(0, LEFT_OUT));
  const scored = [...items, ...others, ...lookedUp].filter(hasOwnScore);
  const widest = Math.max(...scored.flatMap((each) => Object.values(each.signals).map(Math.abs)));
  const list = (entries) =>
    entries.length > 0 &&
    h(
      "ol.hits",
      null,
      entries.map((each) => entry(each, widest)),
    );
  const nothing = h(
    "p",
    null,
    "It is empty: nothing relevant enough is known, or nothing fits the budget.",
  );
  return [
    card(
      "The block",
      context.text ? [blockText(context), spending(context, request.budget)] : nothing,
      browse,
    ),
    wanted &&
      card(
        "What you asked about",
        list(lookedUp) || "There is no such memory, or your key does not reach it.",
      ),
    items.length > 0 && card("Why each is in the block", list(items)),
    others.length > 0 && card("The nearest that were left out", list(others)),
  ];
}

async function lookUp(request, wanted) {
  if (!/^mem-[\da-f]+$/.test(wanted)) {
    const { search } = await ask(BY_WORDS, { scope: request.scope, words: wanted });
    return explained(
      request,
      search.map((hit) => hit.memory),
    );
  }
  // An expired memory cannot be read, but can still be explained.
  const { memory } = await ask(BY_ID, { id: wanted });
  return explained(request, [memory ?? { id: wanted, text: wanted, revises: [] }]);
}

async function explained(request, memories) {
  const why = async (memory) => ({
    memory,
    ...(await ask(WHY, { ...request, id: memory.id })).explain,
  });
  return (await Promise.all(memories.map(why))).filter((each) => each.outcome);
}

/** A replacement is given the place, and so the score, of what it replaces. */
const hasOwnScore = ({ signals }) =>
  Object.keys(signals ?? {}).length > 0 && !("replacement" in signals);

function entry(each, widest) {
  const { text, outcome, detail, rank, score, signals, memory } = each;
  const isScored = hasOwnScore(each);
  const notes = [
    isScored && `Score ${score.toFixed(2)}`,
    isScored && rank && `candidate ${rank}`,
    memory.kind,
    day(memory.occurredAt),
  ];
  const tone = outcome === "SHOWN" || outcome in SHOWN ? "good" : "idle";
  const about = h(
    "div.stack",
    null,
    said(text ?? shortened(memory.text, 300)),
    h("div", null, h(`span.badge.${tone}`, null, words(outcome)), " ", detail),
    changes(memory),
    h(
      "div",
      null,
      muted(notes.filter(Boolean).map((note) => [note, " · "])),
      link("memory", memory.id, "Open"),
    ),
  );
  return h(
    "li",
    null,
    about,
    isScored ? signalBars(signals, widest) : muted("It has no score of its own."),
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
  return h("pre.block", null, parts, text.slice(at));
}

function spending({ text, items }, { maxChars, maxItems }) {
  const total = (texts) => [...texts.join("")].length;
  const [used, lines, excerpts] = [
    [text],
    items.map((item) => (item.continued ? item.line : `\n${item.line}`)),
    items.map((item) => item.text),
  ].map(total);
  const parts = [
    ["header", "Header", used - lines],
    ["labels", "Dates and speakers", lines - excerpts],
    ["excerpts", "Excerpts", excerpts],
    ["unused", "Unused", maxChars - used],
  ];
  return [
    h(
      "p",
      null,
      h("strong", null, `${used} of ${maxChars} characters`),
      `, and ${items.length} of ${maxItems} items`,
    ),
    h(
      "div.budget",
      null,
      parts.map(([name, , size]) => h(`span.${name}`, { style: { flexGrow: size } })),
    ),
    h(
      "ul.legend",
      null,
      parts.map(([name, label, size]) => h("li", null, h(`i.${name}`), `${label} ${size}`)),
    ),
  ];
}
