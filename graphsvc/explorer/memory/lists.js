// Threads and memories, as tables.
import { ask, PAGE } from "../api.js";
import { filter, show } from "../controls.js";
import { card, empty, h, isolated, link, muted } from "../dom.js";
import { badge, day, shortened, time } from "../format.js";
import { pagedTable } from "../table.js";

const HITS = 25;
const KINDS = {
  "": "Any",
  turn: "Turns",
  fact: "Facts and notes",
  summary: "Summaries",
  step_reflection: "Lessons",
};

export const SCOPE = "scope { userId groupId agentId workflowId threadId runId haiId }";
export const LISTED = `id text name kind role speaker sharedBy pinned occurredAt supersededAt ${SCOPE}
  supersededBy { id text } source { id text }
  revises { kind certain text memory { id } } revisedBy { kind certain newerText newer { id } }`;
const ASKING = "$scope: ScopeInput!, $reach: Reach! = WITHIN";
const MEMORIES = `query(${ASKING}, $filter: MemoryFilter, $after: String) {
  memories(scope: $scope, reach: $reach, filter: $filter, first: 25, after: $after) { ${PAGE} nodes { ${LISTED} } } }`;
const SEARCH = `query(${ASKING}, $filter: MemoryFilter, $query: String!) {
  search(scope: $scope, reach: $reach, filter: $filter, query: $query, limit: ${HITS}) { memory { ${LISTED} } } }`;
const THREADS = `query(${ASKING}, $after: String) { threads(scope: $scope, reach: $reach, first: 25, after: $after) {
  ${PAGE} nodes { turnCount lastTurnAt ${SCOPE} } } }`;
const NAMELESS = `query($scope: ScopeInput!) { thread(scope: $scope) { summary { ${LISTED} } messages { ${LISTED} } } }`;

const COLUMNS = {
  Memory: (memory) => [link("memory", memory.id, shortened(memory.text, 240)), changes(memory)],
  Source: (memory) => [
    isolated(memory.name ?? memory.speaker ?? memory.role ?? memory.kind),
    " ",
    marks(memory),
    h("div.muted", null, audience(memory.scope)),
  ],
  When: (memory) => day(memory.occurredAt),
};
// How a link reads from the newer statement, and from the older.
const VERBS = {
  ADDS: ["Adds to", "Added to by"],
  GUESS: ["May change", "May be changed by"],
  CORRECTS: ["Corrects", "Corrected by"],
  REPLACES: ["Replaces", "Replaced by"],
};

const verbsOf = ({ kind, certain }) => VERBS[certain || kind === "ADDS" ? kind : "GUESS"];
export const verbOf = (link) => verbsOf(link)[0];

/** Whose requests see what has these ids. */
export function audience({ userId, groupId, agentId, workflowId }) {
  const who = userId ? ["Only ", isolated(userId)] : groupId ? "Everyone" : "All users";
  const where = Object.entries({ in: groupId, with: agentId, for: workflowId });
  return [who, where.map(([word, id]) => id && [` ${word} `, isolated(id)])];
}

export function marks({ pinned, supersededAt, revisedBy }) {
  const later = revisedBy.filter((each) => each.kind !== "ADDS");
  const changed = later.some((each) => each.certain) ? "CHANGED" : "MAY_HAVE_CHANGED";
  return [
    pinned && badge("PINNED"),
    supersededAt ? badge("SUPERSEDED") : later.length > 0 && badge(changed),
  ];
}

/** What it was drawn from, what has changed it, and what it changes. */
export function changes({ source, supersededBy, revisedBy = [], revises = [] }) {
  const line = (label, id, text) =>
    h("div.change", null, muted(label, ": "), link("memory", id, shortened(text, 120)));
  return [
    supersededBy && line("Superseded by", supersededBy.id, supersededBy.text),
    revisedBy
      .filter((each) => each.newer.id !== supersededBy?.id)
      .map((each) => line(verbsOf(each)[1], each.newer.id, each.newerText)),
    revises.map((each) => line(verbOf(each), each.memory.id, each.text)),
    source && line("Drawn from", source.id, source.text),
  ];
}

export function memoryList(asking) {
  const list = h("div.stack");
  const search = filter("query", "Search", present, { placeholder: "By words or by meaning" });
  const kind = filter("kind", "Kind", present, { options: Object.entries(KINDS) });
  function present() {
    const [query, given] = [
      search.value,
      { ...asking, filter: kind.value ? { kinds: [kind.value] } : null },
    ];
    const load = query
      ? async () => ({
          nodes: (await ask(SEARCH, { ...given, query })).search.map((hit) => hit.memory),
        })
      : async (after) => (await ask(MEMORIES, { ...given, after })).memories;
    const order = query
      ? `Up to ${HITS} that are not superseded, the nearest first, however weak the match.`
      : "Newest first.";
    const none = empty("No memories", "None is within these ids and filters.");
    show(list, async () => [h("p.muted", null, order), await pagedTable(COLUMNS, load, none)]);
  }
  present();
  return card("Memories", h("div.row", null, search, kind), list);
}

export async function threadList(asking, { parameters, hrefOf }) {
  if (parameters.has("thread"))
    return thread(Object.fromEntries(new URLSearchParams(parameters.get("thread"))));
  const opening = ({ scope: ids }) => {
    const thread = `${new URLSearchParams(Object.entries(ids).filter(([, id]) => id))}`;
    return h("a", { href: hrefOf({ tab: "threads", thread }) }, nameOf(ids));
  };
  const columns = {
    Thread: opening,
    "Seen by": (each) => audience(each.scope),
    Turns: (each) => each.turnCount.toLocaleString(),
    "Latest turn": (each) => time(each.lastTurnAt),
  };
  const load = async (after) => (await ask(THREADS, { ...asking, after })).threads;
  return card(
    "Threads",
    await pagedTable(columns, load, empty("No threads", "No turn is within these ids.")),
  );
}

const nameOf = (scope) => scope.threadId ?? scope.runId ?? "With no name";

/** Listing by the ids of a thread with no name would give every other thread's turns too. */
async function thread(scope) {
  async function load(after) {
    if (scope.threadId || scope.runId)
      return (await ask(MEMORIES, { scope, after, filter: { kinds: ["turn", "summary"] } }))
        .memories;
    const { summary, messages = [] } = (await ask(NAMELESS, { scope })).thread ?? {};
    return { nodes: [summary, ...messages].filter(Boolean).reverse() };
  }
  return card(
    nameOf(scope),
    h("p.muted", null, "Newest first."),
    await pagedTable(COLUMNS, load, empty("No turns", "They have been forgotten.")),
  );
}
