// Each kind of node in the graph: what is read of it, how it is shown, and what lies next to it.
import { ask, PAGE } from "../api.js";
import { h, link } from "../dom.js";
import { badge, count, firesOn, percent, time, tone, words } from "../format.js";

const STEP = 8;
const RUN =
  "id status error createdAt scope { userId agentId workflowId } usage { totalTokens } trigger { id }";
const MEMORY = "id text kind layer occurredAt supersededAt scope { userId agentId }";
const ENTITY = "id name type aliases";
const WORKFLOWS = `query($after: String) { workflows(first: 250, after: $after) { ${PAGE} nodes {
  id name description agent { id name description } lastRun { ${RUN} }
  hooks { id name event enabled priority action { type } }
  triggers { id name type event enabled nextFireAt schedule { description } stats { runs successRate } } } } }`;

export async function allWorkflows(signal) {
  const all = [];
  for (let page; !signal.aborted && (page?.pageInfo.hasNextPage ?? true); all.push(...page.nodes)) {
    page = (await ask(WORKFLOWS, { after: page?.pageInfo.endCursor })).workflows;
  }
  return all;
}

/** The workflow whose end an EVENT trigger waits for. */
export const followed = (trigger) =>
  trigger.event?.match(/^run\.(?:succeeded|failed|cancelled|ended):(.+)$/s)?.[1];

/** One more page of the one connection in a selection. The node keeps the cursor. */
async function nextPage(node, declared, selection, variables) {
  if (node.paging?.hasNextPage === false) return [];
  const data = await ask(`query(${declared}, $after: String) { ${selection} }`, {
    ...variables,
    after: node.paging?.endCursor,
  });
  const [page] = Object.values(data);
  node.paging = page.pageInfo;
  return page.nodes;
}

async function addRuns(node, graph, argument, workflowId) {
  const selection = `runs(${argument}: $id, first: ${STEP}, after: $after) { ${PAGE} nodes { ${RUN} } }`;
  for (const run of await nextPage(node, "$id: ID", selection, { id: node.data.id })) {
    graph.addRun(run, workflowId);
  }
}

async function addMemories(node, graph, scope) {
  const selection = `memories(scope: $scope, first: ${STEP}, after: $after) { ${PAGE} nodes { ${MEMORY} } }`;
  for (const memory of await nextPage(node, "$scope: ScopeInput!", selection, { scope })) {
    graph.attach(node, "memory", memory);
  }
}

export const KINDS = {
  agent: {
    plural: "Agents",
    shape: "hexagon",
    size: 20,
    label: (agent) => agent.name,
    health: (agent) => (agent.failing ? "bad" : "idle"),
    facts: (agent) => ({
      About: agent.description,
      Owns: count(agent.workflows.length, "workflow"),
      Failing: agent.failing,
    }),
    async expand(node, graph) {
      const hidden = node.data.workflows.filter((each) => !graph.get("workflow", each.id));
      if (hidden.length) hidden.slice(0, STEP).forEach((each) => graph.addWorkflow(each));
      else await addMemories(node, graph, { agentId: node.data.id });
    },
  },
  workflow: {
    plural: "Workflows",
    shape: "dot",
    size: 15,
    label: (workflow) => workflow.name,
    health: (workflow) => tone(workflow.lastRun?.status),
    facts: ({ id, description, lastRun }) => ({
      About: description,
      "Last run": lastRun ? badge(lastRun.status) : "None has ended",
      Error: lastRun?.error,
      More: h("a", { href: `#/runs?${new URLSearchParams({ workflow: id })}` }, "All its runs"),
    }),
    expand: (node, graph) => addRuns(node, graph, "workflowId", node.data.id),
  },
  trigger: {
    plural: "Triggers",
    shape: "diamond",
    size: 11,
    label: (trigger) => trigger.name ?? firesOn(trigger),
    health({ enabled, hasJustFailed, stats: { successRate } }) {
      if (!enabled) return "off";
      if (hasJustFailed || (successRate ?? 1) < 0.5) return "bad";
      return successRate >= 0.9 ? "good" : "idle";
    },
    facts: (trigger) => ({
      Fires: firesOn(trigger),
      State: !trigger.enabled && "Paused",
      Next: time(trigger.nextFireAt),
      Runs: trigger.stats.runs,
      "Success rate": percent(trigger.stats.successRate),
      More: link("triggers", trigger.id, "History and next fires"),
    }),
    async expand(node, graph) {
      const earlier = graph.workflows.get(followed(node.data));
      if (earlier) graph.addWorkflow(earlier);
      await addRuns(node, graph, "triggerId", node.data.workflowId);
    },
  },
  hook: {
    plural: "Hooks",
    shape: "triangle",
    size: 9,
    label: (hook) => hook.name ?? words(hook.event),
    health: (hook) => (hook.enabled ? "idle" : "off"),
    facts: (hook) => ({
      Event: words(hook.event),
      Action: words(hook.action.type),
      Priority: hook.priority,
      State: !hook.enabled && "Disabled",
    }),
  },
  run: {
    plural: "Runs",
    shape: "dot",
    size: 7,
    isQuiet: true,
    label: (run) => `${words(run.status)}, ${time(run.createdAt).textContent}`,
    health: (run) => tone(run.status),
    facts: (run) => ({
      Status: badge(run.status),
      Error: run.error,
      User: run.scope.userId,
      Tokens: run.usage.totalTokens,
      More: link("runs", run.id, "Its timeline"),
    }),
    async expand(node, graph) {
      const { id, scope } = node.data;
      const query = `query($id: ID!, $scope: ScopeInput!, $lessons: JSON) { run(id: $id) { checkpoints { id type text createdAt } }
        memories(scope: $scope, filter: {metadata: $lessons}) { nodes { ${MEMORY} } } }`;
      const { run, memories } = await ask(query, { id, scope, lessons: { runId: id } });
      const hidden = run?.checkpoints.filter((each) => !graph.get("checkpoint", each.id));
      hidden?.slice(0, 3 * STEP).forEach((each) => graph.attach(node, "checkpoint", each));
      memories.nodes.forEach((each) => graph.attach(node, "memory", each));
      await addMemories(node, graph, { ...scope, runId: id });
    },
  },
  checkpoint: {
    plural: "Checkpoints",
    shape: "triangleDown",
    size: 8,
    label: (note) => note.text,
    health: (note) => tone(note.type),
    facts: (note) => ({ Type: words(note.type), Added: time(note.createdAt) }),
  },
  memory: {
    plural: "Memories",
    shape: "square",
    size: 8,
    label: (memory) => memory.text,
    health: (memory) => (memory.supersededAt ? "off" : "idle"),
    facts: ({ kind, layer, scope, occurredAt, supersededAt }) => ({
      Kind: kind,
      Layer: words(layer),
      User: scope.userId,
      Agent: scope.agentId,
      When: time(occurredAt),
      Superseded: time(supersededAt),
    }),
    async expand(node, graph) {
      const query = `query($id: ID!) { memory(id: $id) { entities { ${ENTITY} } sources { ${MEMORY} } supersededBy { ${MEMORY} }
        revises { memory { ${MEMORY} } } } }`;
      const { memory } = await ask(query, { id: node.data.id });
      for (const entity of memory?.entities ?? [])
        graph.attach(node, "entity", { ...entity, memoryId: node.data.id });
      const revised = (memory?.revises ?? []).map((each) => each.memory);
      const others = [memory?.supersededBy, ...revised, ...(memory?.sources ?? [])].filter(
        (each) => each && !graph.areLinked(node, graph.get("memory", each.id)),
      );
      others.slice(0, STEP).forEach((each) => graph.attach(node, "memory", each));
    },
  },
  entity: {
    plural: "Entities",
    shape: "star",
    size: 9,
    label: (entity) => entity.name,
    health: () => "idle",
    facts: (entity) => ({ Type: words(entity.type), "Also called": entity.aliases.join(", ") }),
    async expand(node, graph) {
      // The API reaches an entity through a memory, and each scope's has its own id.
      const query = `query($id: ID!, $first: Int!) { memory(id: $id) { entities { id memories(first: $first) { nodes { ${MEMORY} } }
        relations(first: $first) { predicate subject { ${ENTITY} } object { ${ENTITY} } source { id } } } } }`;
      const { memory } = await ask(query, {
        id: node.data.memoryId,
        first: (node.asked = (node.asked ?? 0) + STEP),
      });
      const entity = memory?.entities.find((each) => each.id === node.data.id);
      entity?.memories.nodes.forEach((each) => graph.link(graph.add("memory", each), node));
      for (const { subject, predicate, object, source } of entity?.relations ?? []) {
        const [from, to] = [subject, object].map((each) =>
          graph.add("entity", { ...each, memoryId: source.id }),
        );
        graph.link(from, to, predicate);
      }
    },
  },
};
