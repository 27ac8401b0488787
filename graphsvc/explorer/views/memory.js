// A question's block, how its budget was spent, and why each memory ranked where it did.
import { ask } from "../api.js";
import { card, empty, field, h, muted, show } from "../dom.js";
import { shortened, time, words } from "../format.js";

const IDS = {
  userId: "User",
  agentId: "Agent",
  workflowId: "Workflow",
  threadId: "Thread",
  runId: "Run",
  haiId: "Installation",
};
const BUDGET = {
  maxChars: ["Characters", 900],
  maxItems: ["Items", 6],
  maxItemChars: ["Characters an item", 120],
};
const HIT = "score signals memory { id text kind layer occurredAt }";
const BLOCK = `query($scope: ScopeInput!, $query: String!, $budget: BudgetInput) {
  context(scope: $scope, query: $query, budget: $budget, countAccess: false) { text items { text line reason continued ${HIT} } }
  search(scope: $scope, query: $query) { ${HIT} } }`;
const LEFT_OUT =
  "They were too weak, did not fit, or have since changed and given their place to what is true now.";
const SIGNALS = {
  semantic: "Near in meaning",
  keywords: "Has the question's words",
  nearby: "Nearby turns have them",
  reply: "Answers a like question",
  thread: "Its thread matches",
  speaker: "Who said it",
  date: "The date asked about",
  saysWhen: "Says when",
  saysName: "Gives a name",
  saysCode: "Has a command",
  substance: "Its length",
  asks: "Is a question",
  statement: "The statement is near in meaning",
  statementKeywords: "The statement has the words",
  section: "Its section matches",
  novelty: "Repeated in other sections",
  identifier: "Lacks the code asked about",
  standing: "A taste, limit or instruction",
  topic: "Stands, on the same topic",
  assistant: "User's or assistant's word",
  corrects: "Corrects a match",
  newer: "Later than other matches",
  wording: "Its form and wording",
  breadth: "More of it matches",
  layer: "Its layer",
  level: "Its level",
  standalone: "Stored on purpose",
  exact: "Has every word",
  quoted: "Pasted, and not the user's word",
  replacement: "In the place of an outdated match",
  retells: "Retells others",
  confidence: "Its confidence",
  recency: "How recent it is",
  accessCount: "How often it is used",
  echo: "Echoes a better one",
};

export function memoryView({ parameters }) {
  const input = (name, more) => h("input", { name, value: parameters.get(name), ...more });
  const [user, agent, ...rare] = Object.entries(IDS).map(([name, label]) =>
    field(label, input(name)),
  );
  const limits = Object.entries(BUDGET).map(([name, [label, placeholder]]) =>
    field(label, input(name, { type: "number", min: 1, placeholder })),
  );
  const open = [...parameters.keys()].some(
    (name) => !["userId", "agentId", "query"].includes(name),
  );
  const result = h(
    "div.stack",
    null,
    empty(
      "Ask what an agent would",
      "Give a user or an agent, and a question. Looking changes nothing.",
    ),
  );
  const form = h(
    "form.card.stack",
    { onsubmit },
    h(
      "div.row",
      null,
      user,
      agent,
      h("label.wide", null, "Question", input("query", { required: true })),
      h("button.primary", null, "Ask"),
    ),
    h(
      "details",
      { open },
      h("summary", null, "More ids, and the budget"),
      h("div.row", null, rare, limits),
    ),
  );
  function onsubmit(event) {
    event?.preventDefault();
    const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `#/memory?${new URLSearchParams(given)}`);
    show(result, () => answer(given), { retries: false });
  }
  if (parameters.has("query")) onsubmit();
  return h("div.page", null, h("h1", null, "Memory"), form, result);
}

async function answer(given) {
  const scope = Object.fromEntries(Object.keys(IDS).map((name) => [name, given[name]]));
  const budget = Object.fromEntries(
    Object.entries(BUDGET).map(([name, [, usual]]) => [name, Number(given[name] ?? usual)]),
  );
  const { context, search } = await ask(BLOCK, { scope, budget, query: given.query });
  if (!search.length && !context.text)
    return empty(
      "This scope has no memories",
      "Ids match exactly. A memory is seen only with every id that it has.",
    );
  const items = [];
  for (const item of context.items)
    if (item.continued) items.at(-1).text += item.text;
    else items.push({ ...item });
  const others = search
    .filter((hit) => !items.some((item) => item.memory.id === hit.memory.id))
    .slice(0, 4);
  const widest = Math.max(
    ...[...items, ...others].flatMap((hit) => Object.values(hit.signals).map(Math.abs)),
  );
  const ranked = (hits) =>
    h(
      "ol.hits",
      null,
      hits.map((hit) => explained(hit, widest)),
    );
  return [
    card(
      "The block",
      context.text
        ? [h("pre.block", null, context.text), spending(context, budget)]
        : h(
            "p",
            null,
            "It is empty: nothing relevant enough is known, or nothing fits the budget.",
          ),
    ),
    items.length > 0 && card("Why each ranked where it did", ranked(items)),
    others.length > 0 &&
      card("The nearest that were left out", h("p.muted", null, LEFT_OUT), ranked(others)),
  ];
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

function explained({ text, reason, score, signals, memory }, widest) {
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  const weighty = Object.entries(signals)
    .filter(([, value]) => Math.abs(value) >= 0.05)
    .sort(([, a], [, b]) => b - a);
  const bar = ([name, value]) =>
    h(
      "li",
      { title: name },
      h("span", null, SIGNALS[name] ?? name),
      h(
        "span.track",
        null,
        h(`span.${value < 0 ? "down" : "up"}`, {
          style: { width: `${(100 * Math.abs(value)) / widest}%` },
        }),
      ),
      h("span.number", null, signed(value)),
    );
  return h(
    "li",
    null,
    h(
      "div.stack",
      null,
      h("p.said", null, text ?? shortened(memory.text, 300)),
      h(
        "p",
        null,
        h("strong", null, `Score ${score.toFixed(2)}`),
        reason && muted(` · ${words(reason)}`),
        muted(` · ${memory.kind} · ${words(memory.layer)} · `, time(memory.occurredAt)),
      ),
      text &&
        text !== memory.text &&
        h("details", null, h("summary", null, "The whole memory"), h("p.said", null, memory.text)),
    ),
    h("ul.signals", null, weighty.map(bar)),
  );
}
