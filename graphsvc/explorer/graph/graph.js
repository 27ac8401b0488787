// The graph view. It draws a few workflows at a time, the failing first, so that it stays readable.
import { debounced, empty, facts, failure, field, fill, h, muted, select } from "../dom.js";
import { Drawing } from "./drawing.js";
import { count, firesOn, shortened } from "../format.js";
import { allWorkflows, KINDS } from "./kinds.js";
import { Subgraph } from "./subgraph.js";

const HEALTH = { bad: "Failing", good: "Healthy", idle: "Not yet run" };
const HEADING_CHARS = 80;
const healthOf = KINDS.workflow.health;

export async function graphView({ id, signal }) {
  const workflows = await allWorkflows(signal);
  if (!workflows.length) {
    return empty(
      "No workflows yet",
      h("code", null, "saveWorkflow"),
      " makes one, and ",
      h("code", null, "graphsvc demo --serve"),
      " opens an example. Memories have ",
      h("a", { href: "#/memory" }, "their own view"),
      ".",
    );
  }
  return new GraphView(workflows, id, signal).element;
}

class GraphView {
  pageSize = innerWidth < 760 ? 3 : 12;
  page = 0;
  hiddenKinds = new Set();
  panel = h("aside.card.stack", { "aria-label": "Details", tabindex: -1 });
  tally = h("span.muted", { role: "status" });
  previous = h("button", { onclick: () => this.choose(this.page - 1) }, "Previous");
  next = h("button", { onclick: () => this.choose(this.page + 1) }, "Next");

  constructor(workflows, wanted, signal) {
    const order = Object.keys(HEALTH);
    this.workflows = workflows.sort(
      (a, b) =>
        order.indexOf(healthOf(a)) - order.indexOf(healthOf(b)) ||
        a.agent.id.localeCompare(b.agent.id) ||
        a.name.localeCompare(b.name, "en", { numeric: true }),
    );
    const agents = [...Map.groupBy(workflows, (each) => each.agent.id).values()].map((owned) => {
      const agent = {
        ...owned[0].agent,
        workflows: owned,
        failing: owned.filter((each) => healthOf(each) === "bad").length,
      };
      owned.forEach((each) => (each.agent = agent));
      return agent;
    });
    const again = () => signal.aborted || this.choose(0);
    const tallied = (health) => workflows.filter((each) => healthOf(each) === health).length;
    this.search = h("input", {
      type: "search",
      value: wanted,
      placeholder: "A name, an id or a schedule",
      oninput: debounced(again),
    });
    this.agent = select(
      [
        ["", `All (${agents.length})`],
        ...agents.map((each) => [
          each.id,
          `${shortened(each.name, 30)} (${each.workflows.length})`,
        ]),
      ],
      again,
    );
    this.health = select(
      [["", "Any"], ...order.map((each) => [each, `${HEALTH[each]} (${tallied(each)})`])],
      again,
    );
    const canvas = h("div.canvas", {
      role: "group",
      "aria-label": "The graph. Arrow keys move it, and plus and minus zoom.",
    });
    this.drawing = new Drawing(canvas, {
      signal,
      onSelect: (key) => this.select(this.graph.nodes.get(key)),
      onExpand: (key) => this.expand(this.graph.nodes.get(key)),
    });
    this.element = h(
      "div.graph",
      null,
      h("h1.unseen", null, "Graph"),
      h(
        "div.row.tools",
        null,
        h("label.wide", null, "Search", this.search),
        field("Agent", this.agent),
        field("Health", this.health),
      ),
      h(
        "div.card.stage",
        null,
        h(
          "div.row",
          null,
          this.tally,
          h(
            "div.row",
            null,
            this.previous,
            this.next,
            h("button", { onclick: () => this.drawing.fit() }, "Fit"),
          ),
        ),
        canvas,
        this.legend(),
      ),
      this.panel,
    );
    this.choose(0);
    this.select(this.graph.get("workflow", wanted));
  }

  choose(page) {
    const terms = this.search.value.toLowerCase().split(/\s+/);
    const found = this.workflows.filter(
      (each) =>
        ["", each.agent.id].includes(this.agent.value) &&
        ["", healthOf(each)].includes(this.health.value) &&
        terms.every((term) => (each.wording ??= wordingOf(each)).includes(term)),
    );
    const start = (this.page = page) * this.pageSize;
    const shown = found.slice(start, start + this.pageSize);
    this.graph = new Subgraph(new Map(this.workflows.map((each) => [each.id, each])));
    shown.forEach((each) => this.graph.addWorkflow(each));
    const isPaged = found.length > this.pageSize;
    fill(
      this.tally,
      isPaged && `${start + 1}–${start + shown.length} of `,
      count(found.length, "workflow"),
      isPaged && ", the failing first",
    );
    this.previous.hidden = this.next.hidden = !isPaged;
    this.previous.disabled = page === 0;
    this.next.disabled = start + this.pageSize >= found.length;
    this.draw();
    this.select();
  }

  draw() {
    const nodes = [...this.graph.nodes.values()].filter((node) => !this.hiddenKinds.has(node.kind));
    this.drawing.draw(nodes, [...this.graph.edges.values()]);
  }

  async expand(node) {
    const { graph } = this;
    const before = graph.nodes.size;
    let outcome;
    try {
      await KINDS[node.kind].expand?.(node, graph);
      const added = graph.nodes.size - before;
      outcome = h(
        "p.muted",
        { role: "status" },
        added ? `Added ${count(added, "node")}.` : "Nothing more lies next to it.",
      );
    } catch (error) {
      outcome = failure(error);
    }
    if (graph !== this.graph || !this.element.isConnected) return;
    this.draw();
    this.select(node, outcome);
  }

  /** The panel is also the way through the graph by keyboard. */
  select(node, outcome) {
    const hadFocus = this.panel.contains(document.activeElement);
    this.drawing.select(node?.key);
    fill(this.panel, node ? this.details(node, outcome) : this.overview());
    if (hadFocus) (outcome ? this.panel.querySelector(".primary") : this.panel).focus();
  }

  overview() {
    const tops = [...this.graph.nodes.values()].filter((node) =>
      ["agent", "workflow"].includes(node.kind),
    );
    if (!tops.length) return empty("Nothing matches", "Shorten the search, or clear a filter.");
    return [
      h("h2", null, "On show"),
      h("p.muted", null, "Pick a node here or in the graph. A double click expands it."),
      this.list(tops),
    ];
  }

  details(node, outcome) {
    const kind = KINDS[node.kind];
    return [
      h("button.link", { onclick: () => this.select() }, "← All on show"),
      h(
        "div",
        null,
        h("p.eyebrow", null, swatch(node.kind), node.kind),
        h("h2", null, shortened(node.label, HEADING_CHARS)),
      ),
      facts({
        ...kind.facts(node.data),
        Text: node.label.length > HEADING_CHARS && node.label,
        Id: h("code", null, node.data.id),
      }),
      kind.expand && h("button.primary", { onclick: () => this.expand(node) }, "Expand neighbours"),
      outcome,
      h("h3", null, "Neighbours"),
      this.list(this.graph.neighbours(node)),
    ];
  }

  list(nodes) {
    const kinds = Object.keys(KINDS);
    const entry = (node) =>
      h(
        "li",
        null,
        h(
          "button",
          { onclick: () => this.select(node) },
          swatch(node.kind, KINDS[node.kind].isQuiet ? node.health : node.kind),
          h("span.unseen", null, `${node.kind} `),
          h("span.name", null, shortened(node.label, 80)),
          node.health === "bad" &&
            node.kind !== "run" &&
            h("span.badge.bad", null, node.kind === "checkpoint" ? "Error" : "Failing"),
        ),
      );
    return h(
      "ul.nodes",
      null,
      nodes.toSorted((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind)).map(entry),
    );
  }

  legend() {
    const toggle =
      (kind) =>
      ({ target }) => {
        this.hiddenKinds[target.checked ? "delete" : "add"](kind);
        this.draw();
      };
    const entry = ([kind, { plural }]) =>
      h(
        "li",
        null,
        h(
          "label",
          null,
          h("input", { type: "checkbox", checked: true, onchange: toggle(kind) }),
          swatch(kind),
          plural,
        ),
      );
    return h(
      "ul.legend",
      null,
      Object.entries(KINDS).map(entry),
      h("li.health", null, h("i.ring.good"), muted("Healthy"), h("i.ring.bad"), muted("Failing")),
    );
  }
}

const swatch = (kind, colour = kind) =>
  h(`i.${KINDS[kind].shape}`, { style: { background: `var(--${colour})` } });

function wordingOf({ id, name, agent, triggers, hooks, lastRun }) {
  const parts = [
    ...triggers.flatMap((each) => [each.id, each.name, firesOn(each)]),
    ...hooks.flatMap((each) => [each.id, each.name]),
  ];
  return [id, name, agent.id, agent.name, lastRun?.error, ...parts].join("\n").toLowerCase();
}
