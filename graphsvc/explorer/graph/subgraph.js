// The part of the graph that is on show.
import { followed, KINDS } from "./kinds.js";

export class Subgraph {
  nodes = new Map();
  edges = new Map();

  /** `workflows` is all that there are, by id. */
  constructor(workflows) {
    this.workflows = workflows;
  }

  get(kind, id) {
    return this.nodes.get(`${kind}:${id}`);
  }

  add(kind, data) {
    const key = `${kind}:${data.id}`;
    const { label, health } = KINDS[kind];
    if (!this.nodes.has(key))
      this.nodes.set(key, { key, kind, data, label: label(data), health: health(data) });
    return this.nodes.get(key);
  }

  link(from, to, label) {
    const id = JSON.stringify([from?.key, to?.key, label]);
    if (from && to) this.edges.set(id, { id, from: from.key, to: to.key, label });
  }

  attach(node, kind, data) {
    this.link(node, this.add(kind, data));
  }

  neighbours({ key }) {
    const keys = [...this.edges.values()].flatMap(({ from, to }) =>
      from === key ? [to] : to === key ? [from] : [],
    );
    return [...new Set(keys)].map((each) => this.nodes.get(each));
  }

  areLinked(node, other) {
    return this.neighbours(node).includes(other);
  }

  addWorkflow(workflow) {
    const [agent, node] = [this.add("agent", workflow.agent), this.add("workflow", workflow)];
    const failed = workflow.lastRun?.status === "ERROR" && workflow.lastRun.trigger?.id;
    this.link(agent, node);
    for (const trigger of workflow.triggers) {
      this.link(
        this.add("trigger", {
          ...trigger,
          workflowId: workflow.id,
          hasJustFailed: trigger.id === failed,
        }),
        node,
      );
    }
    for (const hook of workflow.hooks) this.attach(node, "hook", hook);
    if (workflow.lastRun) this.addRun(workflow.lastRun, workflow.id);
    for (const each of this.nodes.values()) {
      if (each.kind === "trigger" && followed(each.data))
        this.link(this.get("workflow", followed(each.data)), each, "then");
    }
  }

  addRun(run, workflowId) {
    const node = this.add("run", run);
    this.link(this.get("workflow", workflowId), node);
    this.link(this.get("trigger", run.trigger?.id), node);
  }
}
