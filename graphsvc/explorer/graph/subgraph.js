// The part of the graph that is on show.
import { KINDS } from "./kinds.js";
import { followed } from "./workflow-kinds.js";

// How each link reads from its start and from its end, and the words on it in the drawing, if any.
const RELATIONS = {
  owns: ["Owns", "Owned by"],
  starts: ["Starts", "Started by"],
  leads: ["Its end sets off", "Waits for the end of", "then"],
  hooks: ["Its hooks", "A hook of"],
  ran: ["Its runs", "A run of"],
  fired: ["Fired", "Fired by"],
  noted: ["Noted", "Noted by"],
  became: ["Became the memory", "Learned from"],
  left: ["Left in memory", "Left by"],
  remembers: ["Remembers", "Remembered by"],
  mentions: ["Mentions", "Mentioned in"],
  supersedes: ["Supersedes", "Superseded by", "supersedes"],
  changes: ["Changes", "Changed by", "changes"],
  "may change": ["May change", "May be changed by", "may change"],
  "adds to": ["Adds to", "Added to by", "adds to"],
  "drawn from": ["Drawn from", "The source of"],
};
const ENDS = {
  succeeded: "On success",
  failed: "On failure",
  cancelled: "On cancelling",
  ended: "On any end",
};

function triggersOf({ id, lastRun, triggers }) {
  const failed = lastRun?.status === "ERROR" && lastRun.trigger?.id;
  return triggers.map((trigger) => ({
    ...trigger,
    wording: followed(trigger) && ENDS[trigger.event.match(/\.(\w+)/)[1]],
    workflowId: id,
    hasJustFailed: trigger.id === failed,
  }));
}

export class Subgraph {
  nodes = new Map();
  edges = new Map();
  /** An entity has an id in each scope, and one node for all of them. */
  #entities = new Map();

  /** `workflows` is all that there are, by id. */
  constructor(workflows = new Map()) {
    this.workflows = workflows;
  }

  get(kind, id) {
    return this.#entities.get(id) ?? this.nodes.get(`${kind}:${id}`);
  }

  add(kind, data) {
    const key = `${kind}:${data.id}`;
    const { label, health } = KINDS[kind];
    if (!this.nodes.has(key))
      this.nodes.set(key, { key, kind, data, label: label(data), health: health(data) });
    return this.nodes.get(key);
  }

  /** Its `parts` have, by the id in each scope, a memory through which the API reaches it. */
  addEntity({ memoryId, ...entity }) {
    const same = entity.sameAs
      .map((id) => this.#entities.get(id))
      .find((each) => each?.data.sameAs.includes(entity.id));
    const node =
      this.get("entity", entity.id) ?? same ?? this.add("entity", { ...entity, parts: {} });
    const names = [...node.data.aliases, entity.name, ...entity.aliases];
    node.data.aliases = [...new Set(names)].filter((name) => name !== node.data.name);
    node.data.parts[entity.id] ??= memoryId;
    this.#entities.set(entity.id, node);
    return node;
  }

  /** Gives a node that is on show its new data. */
  update(kind, data) {
    const node = this.get(kind, data?.id);
    if (!node) return;
    Object.assign(node.data, data);
    Object.assign(node, {
      label: KINDS[kind].label(node.data),
      health: KINDS[kind].health(node.data),
    });
  }

  updateWorkflow(workflow) {
    this.update("agent", workflow.agent);
    this.update("workflow", workflow);
    for (const trigger of triggersOf(workflow)) this.update("trigger", trigger);
    for (const run of [workflow.lastRun, workflow.newestRun]) this.update("run", run);
  }

  link(from, relation, to, reading = RELATIONS[relation], isPast = false) {
    const id = JSON.stringify([from?.key, relation, to?.key]);
    // What has been stated again is current, whichever statement is read last.
    if (!from || !to || this.edges.get(id)?.isPast === false) return;
    this.edges.set(id, { id, from: from.key, to: to.key, relation, reading, isPast });
  }

  attach(node, relation, kind, data) {
    this.link(node, relation, this.add(kind, data));
  }

  /** By how each is related to the node. A workflow also has those that it is chained with. */
  neighbours({ key }) {
    const edges = [...this.edges.values()];
    const [out, into] = [
      (key) => edges.filter((each) => each.from === key),
      (key) => edges.filter((each) => each.to === key),
    ];
    const only = (relation, some) => some.filter((each) => each.relation === relation);
    const earlier = only("starts", into(key)).flatMap((each) => only("leads", into(each.from)));
    const later = only("leads", out(key)).flatMap((each) => only("starts", out(each.to)));
    const pairs = [
      ...earlier.map((each) => ["Comes after", each.from]),
      ...later.map((each) => ["Leads to", each.to]),
      ...into(key).map((each) => [each.reading[1], each.from]),
      ...out(key).map((each) => [each.reading[0], each.to]),
    ];
    const nodesOf = (group) => [...new Set(group.map(([, other]) => this.nodes.get(other)))];
    return new Map(
      [...Map.groupBy(pairs, ([phrase]) => phrase)].map(([phrase, group]) => [
        phrase,
        nodesOf(group),
      ]),
    );
  }

  areLinked(node, other) {
    return [...this.neighbours(node).values()].flat().includes(other);
  }

  addWorkflow(workflow) {
    const [agent, node] = [this.add("agent", workflow.agent), this.add("workflow", workflow)];
    this.link(agent, "owns", node);
    for (const each of triggersOf(workflow)) this.link(this.add("trigger", each), "starts", node);
    for (const hook of workflow.hooks) this.attach(node, "hooks", "hook", hook);
    for (const run of [workflow.lastRun, workflow.newestRun])
      if (run) this.addRun(run, workflow.id);
    for (const each of this.nodes.values()) {
      if (each.kind === "trigger" && followed(each.data))
        this.link(this.get("workflow", followed(each.data)), "leads", each);
    }
  }

  addRun(run, workflowId) {
    const node = this.add("run", run);
    this.link(this.get("workflow", workflowId), "ran", node);
    this.link(this.get("trigger", run.trigger?.id), "fired", node);
  }

  /** Between two entities. */
  addRelation({ subject, predicate, object, source, current }) {
    const [from, to] = [subject, object].map((each) =>
      this.addEntity({ ...each, memoryId: source.id }),
    );
    const verb = predicate.toLowerCase().replaceAll("_", " ");
    const when = current ? "" : "No longer: ";
    this.link(
      from,
      predicate,
      to,
      [`${when}${subject.name} ${verb} …`, `${when}… ${verb} ${object.name}`, verb],
      !current,
    );
  }
}
