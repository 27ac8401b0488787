// A user's threads and memories, as tables.
import { ask, PAGE } from "../api.js";
import { filter, pagedTable, show } from "../controls.js";
import { card, empty, h, isolated, link, muted } from "../dom.js";
import { badge, day, shortened, time } from "../format.js";

const HITS = 25;
const KINDS = {
  "": "Any",
  turn: "Turns",
  fact: "Facts and notes",
  summary: "Summaries",
  step_reflection: "Lessons",
};

export const LISTED = `id text kind role speaker pinned occurredAt supersededAt supersededBy { id text }
  revises { kind certain text memory { id } }`;
const MEMORIES = `query($scope: ScopeInput!, $filter: MemoryFilter, $after: String) {
  memories(scope: $scope, filter: $filter, first: 25, after: $after) { ${PAGE} nodes { ${LISTED} } } }`;
const SEARCH = `query($scope: ScopeInput!, $filter: MemoryFilter, $query: String!) {
  search(scope: $scope, filter: $filter, query: $query, reach: WITHIN, limit: ${HITS}) { memory { ${LISTED} } } }`;
const THREADS = `query($scope: ScopeInput!, $after: String) { threads(scope: $scope, first: 25, after: $after) {
  ${PAGE} nodes { turnCount lastTurnAt scope { userId agentId workflowId threadId runId haiId groupId } } } }`;
const NAMELESS = `query($scope: ScopeInput!) { thread(scope: $scope) { summary { ${LISTED} } messages { ${LISTED} } } }`;

const COLUMNS = {
  Memory: (memory) => [link("memory", memory.id, shortened(memory.text, 240)), changes(memory)],
  Source: (memory) => [isolated(memory.speaker ?? memory.role ?? memory.kind), " ", marks(memory)],
  When: (memory) => day(memory.occurredAt),
};

export const marks = ({ pinned, supersededAt }) => [
  pinned && badge("PINNED"),
  supersededAt && badge("SUPERSEDED"),
];

/** What superseded it, and what it changes. */
export function changes({ supersededBy, revises }) {
  const line = (label, id, text) =>
    h("div.change", null, muted(label, ": "), link("memory", id, shortened(text, 120)));
  const verb = ({ kind, certain }) =>
    kind === "ADDS"
      ? "Adds to"
      : !certain
        ? "May change"
        : kind === "CORRECTS"
          ? "Corrects"
          : "Replaces";
  return [
    supersededBy && line("Superseded by", supersededBy.id, supersededBy.text),
    revises.map((each) => line(verb(each), each.memory.id, each.text)),
  ];
}

export function memoryList(scope) {
  const list = h("div.stack");
  const search = filter("query", "Search", present, { placeholder: "By words or by meaning" });
  const kind = filter("kind", "Kind", present, { options: Object.entries(KINDS) });
  function present() {
    const [query, given] = [
      search.value,
      { scope, filter: kind.value ? { kinds: [kind.value] } : null },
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

export async function threadList(scope, { parameters }) {
  if (parameters.has("thread"))
    return thread(Object.fromEntries(new URLSearchParams(parameters.get("thread"))));
  const opening = ({ scope: ids }) => {
    const thread = `${new URLSearchParams(Object.entries(ids).filter(([, id]) => id))}`;
    return link("users", scope.userId, nameOf(ids), {
      tab: "threads",
      agentId: scope.agentId,
      thread,
    });
  };
  const columns = {
    Thread: opening,
    Agent: (each) => isolated(each.scope.agentId) ?? "–",
    Turns: (each) => each.turnCount.toLocaleString(),
    "Latest turn": (each) => time(each.lastTurnAt),
  };
  const load = async (after) => (await ask(THREADS, { scope, after })).threads;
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
