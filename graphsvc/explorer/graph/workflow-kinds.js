// Agents, workflows, triggers, hooks, runs and checkpoints, as nodes.
import { ask, PAGE } from "../api.js";
import { errorText, h, link } from "../dom.js";
import { badge, count, firesOn, outcomes, time, tone, words } from "../format.js";
import { key } from "../key.js";
import { MEMORY } from "./memory-kinds.js";
import { nextPage, STEP } from "./paging.js";

export const RUN =
  "id status error createdAt scope { userId agentId workflowId } usage { totalTokens } trigger { id }";
export const STATES = {
  bad: "Failing",
  open: "First run under way",
  good: "Healthy",
  cancelled: "Only cancelled",
  idle: "Not yet run",
};

const RUN_PARTS = `query($id: ID!, $scope: ScopeInput!, $lessons: JSON) {
  run(id: $id) { checkpoints { id type text maskedText createdAt } }
  memories(scope: $scope, filter: {metadata: $lessons}) { nodes { ${MEMORY} } } }`;
const LESSONS = `query($scope: ScopeInput!, $text: String!) {
  search(scope: $scope, query: $text, filter: {kinds: ["step_reflection", "checkpoint"]}) { memory { ${MEMORY} } } }`;

export function stateOf({ lastRun, newestRun }) {
  if (lastRun) return tone(lastRun.status);
  return !newestRun ? "idle" : isOpen(newestRun) ? "open" : "cancelled";
}

/** The workflow whose end an EVENT trigger waits for. */
export const followed = (trigger) =>
  trigger.event?.match(/^run\.(?:succeeded|failed|cancelled|ended):(.+)$/s)?.[1];

const isOpen = (run) => ["PENDING", "RUNNING", "WAITING"].includes(run?.status);
const ifFailing = (health) => health === "bad" && h("span.badge.bad", null, "Failing");
const runLink = (run) => run && link("runs", run.id, badge(run.status));

function chainedWith(workflow, all) {
  const follows = (later, earlier) => later.triggers.some((each) => followed(each) === earlier.id);
  return {
    "Comes after": [...all.values()].filter((other) => follows(workflow, other)),
    "Leads to": [...all.values()].filter((other) => follows(other, workflow)),
  };
}

async function addRuns(node, graph, argument, workflowId) {
  const selection = `runs(${argument}: $id, first: ${STEP}, after: $after) { ${PAGE} nodes { ${RUN} } }`;
  for (const run of await nextPage(node, "$id: ID", selection, { id: node.data.id }))
    graph.addRun(run, workflowId);
}

function nextMemories(node, scope) {
  const selection = `memories(scope: $scope, first: ${STEP}, after: $after) { ${PAGE} nodes { ${MEMORY} } }`;
  return nextPage(node, "$scope: ScopeInput!", selection, { scope: key.within(scope) });
}

// A kind's `workflows` gives all that are related to a node, whether they are drawn or not.
export const WORKFLOW_KINDS = {
  agent: {
    plural: "Agents",
    shape: "hexagon",
    size: 20,
    label: (agent) => agent.name,
    health: (agent) => (agent.failing ? "bad" : "idle"),
    flag: (_, health) => ifFailing(health),
    facts: (agent) => ({
      About: agent.description,
      Owns: count(agent.workflows.length, "workflow"),
      Failing: agent.failing,
    }),
    workflows: (agent) => ({ Owns: agent.workflows }),
    async expand(node, graph) {
      const hidden = node.data.workflows.filter((each) => !graph.get("workflow", each.id));
      for (const each of hidden.slice(0, STEP)) graph.addWorkflow(each);
      if (hidden.length) return;
      for (const each of await nextMemories(node, { agentId: node.data.id }))
        graph.attach(node, "remembers", "memory", each);
    },
  },
  workflow: {
    plural: "Workflows",
    shape: "dot",
    size: 15,
    label: (workflow) => workflow.name,
    health: stateOf,
    flag: ({ lastRun, newestRun }, health) =>
      ifFailing(health) ||
      ((isOpen(newestRun) || (newestRun && !lastRun)) && badge(newestRun.status)),
    facts: (workflow) => ({
      About: workflow.description,
      State: STATES[stateOf(workflow)],
      "Last to end": runLink(workflow.lastRun),
      Error: errorText(workflow.lastRun?.error),
      "Newest run": workflow.newestRun?.id !== workflow.lastRun?.id && runLink(workflow.newestRun),
      More: link("runs", "", "All its runs", { workflow: workflow.id }),
    }),
    workflows: chainedWith,
    async expand(node, graph) {
      const { id } = node.data;
      const chained = Object.values(chainedWith(node.data, graph.workflows)).flat();
      const hidden = chained.filter((each) => !graph.get("workflow", each.id));
      for (const each of hidden.slice(0, STEP)) graph.addWorkflow(each);
      await addRuns(node, graph, "workflowId", id);
    },
  },
  trigger: {
    plural: "Triggers",
    shape: "diamond",
    size: 11,
    label: (trigger) => trigger.name ?? trigger.wording ?? firesOn(trigger),
    health({ enabled, hasJustFailed, stats: { successes, errors } }) {
      if (!enabled) return "off";
      if (hasJustFailed || errors > successes) return "bad";
      return successes > 0 && successes >= 9 * errors ? "good" : "idle";
    },
    flag: ({ enabled }, health) => (enabled ? ifFailing(health) : badge("PAUSED")),
    facts: (trigger) => ({
      Fires: firesOn(trigger),
      State: !trigger.enabled && "Paused",
      Next: time(trigger.nextFireAt, trigger.schedule?.timezone),
      Runs: trigger.stats.runs,
      "Success rate": outcomes(trigger.stats).rate,
      Ended: outcomes(trigger.stats).detail,
      "Chains stopped": trigger.stats.stopped || null,
      More: link("triggers", trigger.id, "History and next fires"),
    }),
    workflows: (trigger, all) => ({
      "Waits for the end of": [all.get(followed(trigger))].filter(Boolean),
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
      Error: errorText(run.error),
      User: run.scope.userId && link("users", run.scope.userId),
      Tokens: run.usage.totalTokens,
      More: link("runs", run.id, "Its timeline"),
    }),
    async expand(node, graph) {
      const { id } = node.data;
      const scope = { ...node.data.scope, runId: id };
      const { run, memories } = await ask(RUN_PARTS, {
        id,
        scope: key.within(node.data.scope),
        lessons: { runId: id },
      });
      const hidden = run?.checkpoints.filter((each) => !graph.get("checkpoint", each.id)) ?? [];
      for (const each of hidden.slice(0, 3 * STEP))
        graph.attach(node, "noted", "checkpoint", { ...each, scope });
      for (const memory of [...memories.nodes, ...(await nextMemories(node, scope))]) {
        const source = run?.checkpoints.find((each) => each.maskedText === memory.text);
        const checkpoint = graph.get("checkpoint", source?.id);
        graph.attach(checkpoint ?? node, checkpoint ? "became" : "left", "memory", memory);
      }
    },
  },
  checkpoint: {
    plural: "Checkpoints",
    shape: "triangleDown",
    size: 8,
    label: (note) => note.text,
    health: (note) => tone(note.type),
    flag: (note) => note.type === "ERROR" && badge(note.type),
    facts: (note) => ({ Type: words(note.type), Added: time(note.createdAt) }),
    /** A lesson that several runs have learned is one memory, which names only one of them. */
    async expand(node, graph) {
      const { scope, maskedText: text } = node.data;
      for (const { memory } of (await ask(LESSONS, { scope: key.within(scope), text })).search) {
        if (memory.text === text) graph.attach(node, "became", "memory", memory);
      }
    },
  },
};
