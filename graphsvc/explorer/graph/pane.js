// A drawn subgraph and its panel. The selection and the expansions are kept for Back.
import { keepState } from "../address.js";
import { failure, once } from "../controls.js";
import { empty, facts, fill, h, isolated, muted, patch } from "../dom.js";
import { count, shortened } from "../format.js";
import { Drawing } from "./drawing.js";
import { KINDS } from "./kinds.js";

const HEADING_CHARS = 80;
const DRAWN_AT_ONCE = 30;

export class GraphPane {
  #panel = h("aside.card.stack", { "aria-label": "Details", tabindex: -1 });
  #hidden = new Set(history.state?.hidden);
  #expanded = [];
  #expanding = new Set();
  #selected = [];

  /** `kinds` are in the legend, and the `listed` ones in the panel while nothing is selected. */
  constructor({ signal, tally, buttons, kinds, listed }) {
    Object.assign(this, { signal, listed });
    const canvas = h("div.canvas", {
      role: "group",
      "aria-label": "The graph. Arrow keys move it, and plus and minus zoom.",
    });
    this.drawing = new Drawing(canvas, {
      signal,
      onSelect: (key) => this.#select(this.graph.nodes.get(key)),
      onExpand: (key) => this.#expand(this.graph.nodes.get(key)),
    });
    const fit = h("button", { onclick: () => this.drawing.fit() }, "Fit");
    const bar = h("div.row", null, tally, h("div.row", null, buttons, fit));
    this.parts = [h("div.card.stage", null, bar, canvas, this.#legend(kinds)), this.#panel];
  }

  replace(graph) {
    this.graph = graph;
    this.#expanded = [];
    keepState({ added: [] });
    this.#draw();
    this.#select();
  }

  /** Shows the nodes' new data, and moves nothing. */
  repaint() {
    this.drawing.repaint();
    patch(this.#panel, this.#content());
  }

  /** Expands what had been expanded, from the data as it is now. */
  async restore(graph, usualSelection) {
    const { expanded = [], added = [], selected = usualSelection } = history.state ?? {};
    this.graph = graph;
    for (const id of added) if (graph.workflows.has(id)) graph.addWorkflow(graph.workflows.get(id));
    for (const key of expanded) {
      const node = graph.nodes.get(key);
      if (node) await KINDS[node.kind].expand?.(node, graph);
    }
    if (this.signal.aborted) return;
    this.#expanded = expanded;
    this.#draw();
    this.#select(graph.nodes.get(selected));
  }

  #draw() {
    const nodes = [...this.graph.nodes.values()].filter((node) => !this.#hidden.has(node.kind));
    this.drawing.draw(nodes, [...this.graph.edges.values()]);
  }

  async #expand(node) {
    const { graph } = this;
    if (this.#expanding.has(node)) return;
    this.#expanding.add(node);
    const [nodes, edges] = [graph.nodes.size, graph.edges.size];
    let outcome;
    try {
      await KINDS[node.kind].expand?.(node, graph);
      const [added, linked] = [graph.nodes.size - nodes, graph.edges.size - edges];
      const news = added ? count(added, "node") : linked && count(linked, "link");
      outcome = h(
        "p.muted",
        { role: "status" },
        news ? `Added ${news}.` : "All that lies next to it is on show.",
      );
      if (graph === this.graph) this.#expanded.push(node.key);
    } catch (error) {
      outcome = failure(error);
    }
    this.#expanding.delete(node);
    if (graph !== this.graph || this.signal.aborted) return;
    this.#draw();
    this.#select(node, outcome);
  }

  /** The panel is also the way through the graph by keyboard. */
  #select(node, outcome) {
    const panel = this.#panel;
    const hadFocus = panel.contains(document.activeElement);
    keepState({ selected: node?.key ?? null, expanded: this.#expanded });
    this.drawing.select(node?.key);
    this.#selected = [node, outcome];
    fill(panel, this.#content());
    if (!outcome) panel.scrollTop = 0;
    if (hadFocus) ((outcome && panel.querySelector(".primary")) || panel).focus();
  }

  #content() {
    const [node, outcome] = this.#selected;
    return node ? this.#details(node, outcome?.cloneNode(true)) : this.#overview();
  }

  /** Each relation's nodes, and a count of the related workflows that are not drawn. */
  #related(node) {
    const drawn = this.graph.neighbours(node);
    const all = KINDS[node.kind].workflows?.(node.data, this.graph.workflows) ?? {};
    return [...new Set([...Object.keys(all), ...drawn.keys()])].map((relation) => {
      const nodes = drawn.get(relation) ?? [];
      const rest = (all[relation] ?? []).filter((each) => !this.graph.get("workflow", each.id));
      const label = `${rest.length.toLocaleString()} ${nodes.length ? "more " : ""}not drawn. Draw ${rest.length > DRAWN_AT_ONCE ? `${DRAWN_AT_ONCE} of them` : "them"}`;
      const onclick = () => this.#add(rest.slice(0, DRAWN_AT_ONCE), node);
      const more = rest.length > 0 && h("button.link", { onclick }, label);
      const parts = [h("h3", null, relation), this.#list(nodes), more];
      return (nodes.length > 0 || more) && h("section", { "aria-label": relation }, parts);
    });
  }

  #add(workflows, selected) {
    for (const each of workflows) this.graph.addWorkflow(each);
    keepState({ added: [...(history.state?.added ?? []), ...workflows.map(({ id }) => id)] });
    this.#draw();
    this.#select(selected);
  }

  #overview() {
    const nodes = [...this.graph.nodes.values()];
    const tops = this.listed.flatMap((kind) => nodes.filter((node) => node.kind === kind));
    if (!tops.length) return empty("Nothing matches", "Shorten the search, or clear a filter.");
    const hint = h("p.muted", null, "Pick a node here or in the graph. A double click expands it.");
    return [h("h2", null, "On show"), hint, this.#list(tops)];
  }

  #details(node, outcome) {
    const kind = KINDS[node.kind];
    const expand =
      kind.expand &&
      h("button.primary", { onclick: once(() => this.#expand(node)) }, "Expand neighbours");
    return [
      h("button.link", { onclick: () => this.#select() }, "← All on show"),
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
      h("div.row", null, expand, kind.actions?.(node.data)),
      outcome,
      this.#related(node),
    ];
  }

  #list(nodes) {
    const entry = (node) => {
      const { isQuiet, flag } = KINDS[node.kind];
      const button = h(
        "button",
        { onclick: () => this.#select(node), value: node.key },
        swatch(node.kind, isQuiet ? node.health : node.kind),
        h("span.unseen", null, `${node.kind} `),
        h("span.name", null, isolated(shortened(node.label, 80))),
        flag?.(node.data, node.health),
      );
      return h("li", null, button);
    };
    return h("ul.nodes", null, nodes.map(entry));
  }

  #legend(kinds) {
    const entry = (kind) => {
      const onchange = ({ target }) => {
        this.#hidden[target.checked ? "delete" : "add"](kind);
        keepState({ hidden: [...this.#hidden] });
        this.#draw();
      };
      const box = h("input", { type: "checkbox", checked: !this.#hidden.has(kind), onchange });
      return h("li", null, h("label", null, box, swatch(kind), KINDS[kind].plural));
    };
    const rings = [h("i.ring.good"), muted("Healthy"), h("i.ring.bad"), muted("Failing")];
    const note = kinds.includes("workflow") ? rings : muted("What is dashed is no longer so");
    return h("ul.legend", null, kinds.map(entry), h("li.health", null, note));
  }
}

const swatch = (kind, colour = kind) =>
  h(`i.${KINDS[kind].shape}`, { style: { background: `var(--${colour})` } });
