// The graph view. It draws a few workflows at a time, the failing first, so that it stays readable.
import { keepParameters } from "../address.js";
import { ask, askAll, PAGE } from "../api.js";
import { filter } from "../controls.js";
import { empty, fill, h, link } from "../dom.js";
import { count, firesOn, shortened } from "../format.js";
import { key } from "../key.js";
import { followRuns } from "../live.js";
import { ranked } from "../search.js";
import { GraphPane } from "./pane.js";
import { Subgraph } from "./subgraph.js";
import { RUN, STATES, stateOf } from "./workflow-kinds.js";

const WORKFLOW = `id name description agentId
  lastRun { ${RUN} } newestRun { ${RUN} } hooks { id name event enabled priority action { type } }
  triggers { id name type event enabled nextFireAt schedule { description timezone }
             stats { runs successes errors cancelled stopped } }`;
const WORKFLOWS = `query($after: String, $withAgent: Boolean!) { workflows(first: 250, after: $after) { ${PAGE}
  nodes { ${WORKFLOW} agent @include(if: $withAgent) { name description } } } }`;
const ONE = `query($id: ID!) { workflow(id: $id) { ${WORKFLOW} } }`;
const READ_SINGLY = 10;

const failingOf = (workflows) => workflows.filter((each) => stateOf(each) === "bad").length;

export async function graphView({ id, parameters, signal }) {
  if (!key.seesWorkflows) {
    const [runs, triggers, memory] = ["runs", "triggers", "memory"].map((view) =>
      link(view, "", view),
    );
    return empty(
      "This key names no agent or workflow",
      "So it can read no workflow. See its ",
      runs,
      ", its ",
      triggers,
      " or its ",
      memory,
      ".",
    );
  }
  const workflows = await askAll(
    WORKFLOWS,
    { withAgent: key.hasOnly() || "agentId" in key.ids },
    signal,
  );
  if (signal.aborted) return;
  if (id && !workflows.some((each) => each.id === id)) {
    return empty("There is no such workflow", "It was deleted, or your key does not reach it.");
  }
  if (!workflows.length) {
    const [call, demo] = ["saveWorkflow", "graphsvc demo --serve"].map((text) =>
      h("code", null, text),
    );
    return empty(
      "No workflows yet",
      call,
      " makes one, and ",
      demo,
      " opens an example. Memories have ",
      link("memory", "", "their own view"),
      ".",
    );
  }
  const view = new WorkflowGraph(workflows, signal);
  await view.open(id, parameters);
  followRuns(signal, async (ids) => {
    const read = await readAgain(ids, signal);
    if (!signal.aborted) view.update(read);
  });
  return view.element;
}

async function readAgain(ids, signal) {
  if (!ids || ids.length > READ_SINGLY) return askAll(WORKFLOWS, { withAgent: false }, signal);
  const read = await Promise.all(ids.map(async (id) => (await ask(ONE, { id })).workflow));
  return read.filter(Boolean);
}

class WorkflowGraph {
  pageSize = innerWidth < 760 ? 3 : 12;
  page = 0;
  tally = h("span.muted", { role: "status" });
  previous = h("button", { onclick: () => this.turnTo(this.page - 1) }, "Previous");
  next = h("button", { onclick: () => this.turnTo(this.page + 1) }, "Next");

  constructor(workflows, signal) {
    const order = Object.keys(STATES);
    this.workflows = workflows.sort(
      (a, b) =>
        order.indexOf(stateOf(a)) - order.indexOf(stateOf(b)) ||
        a.agentId.localeCompare(b.agentId) ||
        a.name.localeCompare(b.name, "en", { numeric: true }),
    );
    const agents = [...Map.groupBy(workflows, (each) => each.agentId)].map(([id, owned]) => {
      const agent = {
        id,
        name: id,
        ...owned[0].agent,
        workflows: owned,
        failing: failingOf(owned),
      };
      for (const each of owned) each.agent = agent;
      return agent;
    });
    const again = () => this.turnTo(0);
    const named = agents.map((each) => [
      each.id,
      `${shortened(each.name, 30)} (${each.workflows.length})`,
    ]);
    const states = order.map((each) => [each, this.tallied(each)]);
    this.search = filter("search", "Search", again, { placeholder: "A name, an id or a schedule" });
    this.agent = filter("agent", "Agent", again, {
      options: [["", `All (${agents.length})`], ...named],
    });
    this.health = filter("health", "Health", again, { options: [["", "Any"], ...states] });
    this.pane = new GraphPane({
      signal,
      tally: this.tally,
      buttons: [this.previous, this.next],
      listed: ["agent", "workflow"],
      kinds: ["agent", "workflow", "trigger", "hook", "run", "checkpoint", "memory", "entity"],
    });
    const tools = h("div.row.tools", null, this.search, this.agent, this.health);
    this.element = h("div.graph", null, h("h1.unseen", null, "Graph"), tools, this.pane.parts);
  }

  tallied(state) {
    return `${STATES[state]} (${this.workflows.filter((each) => stateOf(each) === state).length})`;
  }

  /** The page keeps its workflows and their places, so that nothing moves under the reader. */
  update(read) {
    const { graph } = this.pane;
    const known = read.filter(({ id }) => graph.workflows.has(id));
    const changed = known.map((each) => Object.assign(graph.workflows.get(each.id), each));
    for (const agent of new Set(changed.map((each) => each.agent)))
      agent.failing = failingOf(agent.workflows);
    for (const each of changed) graph.updateWorkflow(each);
    for (const option of this.health.querySelectorAll("option:not(:first-child)"))
      option.textContent = this.tallied(option.value);
    this.pane.repaint();
  }

  /** As it was left, or else on the page that has the workflow with this id. */
  open(id, parameters) {
    const place = this.found().findIndex((each) => each.id === id);
    const page = parameters.has("page")
      ? Number(parameters.get("page")) - 1
      : place / this.pageSize;
    return this.pane.restore(this.graphOf(Math.floor(page)), `workflow:${id}`);
  }

  turnTo(page) {
    keepParameters({ page: page + 1 });
    this.pane.replace(this.graphOf(page));
  }

  found() {
    const chosen = this.workflows.filter(
      (each) =>
        ["", each.agentId].includes(this.agent.value) &&
        ["", stateOf(each)].includes(this.health.value),
    );
    return ranked(chosen, this.search.value, wordingOf);
  }

  graphOf(page) {
    const found = this.found();
    const pages = Math.ceil(found.length / this.pageSize);
    this.page = Math.max(0, Math.min(page || 0, pages - 1));
    const start = this.page * this.pageSize;
    const shown = found.slice(start, start + this.pageSize);
    const order = this.search.value ? ", the best match first" : ", the failing first";
    const range = `${start + 1}–${start + shown.length} of `;
    fill(this.tally, pages > 1 && range, count(found.length, "workflow"), pages > 1 && order);
    this.previous.hidden = this.next.hidden = pages < 2;
    this.previous.disabled = this.page === 0;
    this.next.disabled = this.page === pages - 1;
    const graph = new Subgraph(new Map(this.workflows.map((each) => [each.id, each])));
    for (const each of shown) graph.addWorkflow(each);
    return graph;
  }
}

function wordingOf({ id, name, agent, triggers, hooks, lastRun }) {
  const parts = [...triggers, ...hooks];
  // An agent with no name of its own is shown by its id.
  const named = agent.name !== agent.id && agent.name;
  return {
    name,
    texts: [
      named || "",
      lastRun?.error,
      ...parts.map((each) => each.name),
      ...triggers.map(firesOn),
    ],
    ids: [id, agent.id, ...parts.map((each) => each.id)],
  };
}
