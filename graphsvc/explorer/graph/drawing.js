// Draws a subgraph with vis-network. A node's fill is its kind, and its ring its health.
import { shortened } from "../format.js";
import { KINDS } from "./kinds.js";
import { spread } from "./spacing.js";

// Points that are placed in turn at this angle never line up.
const GOLDEN_ANGLE = 2.4;

export class Drawing {
  #nodes = new vis.DataSet();
  #edges = new vis.DataSet();
  #network;
  #drawn = [];

  constructor(element, { onSelect, onExpand, signal }) {
    const network = (this.#network = new vis.Network(
      element,
      { nodes: this.#nodes, edges: this.#edges },
      {
        layout: { randomSeed: 1, improvedLayout: false },
        interaction: {
          hover: true,
          keyboard: { enabled: true, bindToWindow: false, autoFocus: false },
        },
        physics: {
          solver: "forceAtlas2Based",
          forceAtlas2Based: {
            gravitationalConstant: -45,
            centralGravity: 0.014,
            springLength: 62,
            springConstant: 0.16,
          },
          stabilization: { fit: false },
        },
        edges: edgeLook(),
      },
    ));
    network.on("click", ({ nodes }) => onSelect(nodes[0]));
    network.on("doubleClick", ({ nodes }) => nodes.length && onExpand(nodes[0]));
    network.on("resize", () => setTimeout(() => signal.aborted || this.fit()));
    network.on("stabilizationIterationsDone", () => {
      network.setOptions({ physics: { enabled: false } });
      const boxes = this.#nodes.map(({ id, size, label, font }) => ({
        id,
        ...network.getPosition(id),
        width: Math.max(2 * size, 0.56 * font.size * (label ? label.length - 2 : 0)) + 14,
        height: 2 * size + (label ? 1.9 * font.size : 0) + 12,
      }));
      this.#nodes.update(
        spread(boxes, element.clientWidth / element.clientHeight || 1).map(({ id, x, y }) => ({
          id,
          x,
          y,
        })),
      );
      this.fit();
      element.ariaBusy = "false";
    });
    this.element = element;
    // The canvas holds colours, where the rest of the page holds their names.
    const repaint = () => {
      network.setOptions({ edges: edgeLook() });
      this.repaint();
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint, { signal });
    signal.addEventListener("abort", () => network.destroy());
  }

  /** A new node starts on the far side of a neighbour, so that clusters do not tangle. */
  draw(nodes, edges) {
    this.#drawn = nodes;
    const keys = new Set(nodes.map((node) => node.key));
    const among = edges.filter(({ from, to }) => keys.has(from) && keys.has(to));
    this.#edges.clear();
    this.#nodes.remove(this.#nodes.getIds({ filter: ({ id }) => !keys.has(id) }));
    const places = this.#network.getPositions();
    let clusters = 0;
    const placed = (node, turn) => {
      const near = among
        .map(({ from, to }) => places[from === node.key ? to : to === node.key ? from : ""])
        .find(Boolean);
      const outward =
        near?.heading == null
          ? turn * GOLDEN_ANGLE
          : near.heading + 1.2 * Math.sin(turn * GOLDEN_ANGLE);
      const [{ x, y }, reach, angle] = near
        ? [near, 80, outward]
        : [{ x: 0, y: 0 }, 300 * Math.sqrt(clusters + 0.5), clusters++ * GOLDEN_ANGLE];
      places[node.key] = {
        x: x + reach * Math.cos(angle),
        y: y + reach * Math.sin(angle),
        heading: near && angle,
      };
      return { ...look(node), ...places[node.key] };
    };
    this.#nodes.add(nodes.filter((node) => !places[node.key]).map(placed));
    // Edges between the same two nodes are curved apart, or a past one would look current.
    const parallels = new Map();
    const curve = (...ends) => {
      const pair = JSON.stringify(ends.sort());
      const earlier = parallels.get(pair) ?? 0;
      parallels.set(pair, earlier + 1);
      const type = earlier % 2 ? "curvedCW" : "curvedCCW";
      return { enabled: earlier > 0, type, roundness: Math.min(1, 0.2 * Math.ceil(earlier / 2)) };
    };
    this.#edges.add(
      among.map(({ id, from, to, reading, isPast }) => ({
        id,
        from,
        to,
        label: reading[2] && caption(reading[2], 20),
        dashes: isPast,
        smooth: curve(from, to),
        // Between entities there are many labels, which need the room.
        length: from.startsWith("entity:") ? 230 : undefined,
      })),
    );
    if (!nodes.length) return;
    this.element.ariaBusy = "true";
    this.#network.setOptions({ physics: { enabled: true } });
    this.#network.stabilize(250);
  }

  repaint() {
    this.#nodes.update(this.#drawn.map(look));
  }

  select(key) {
    this.#network.selectNodes(this.#nodes.get(key ?? "") ? [key] : []);
  }

  fit() {
    this.#network.fit({ maxZoomLevel: 1.1 });
  }
}

const edgeLook = () => ({
  smooth: false,
  arrows: { to: { enabled: true, scaleFactor: 0.5 } },
  color: { color: colour("edge"), highlight: colour("muted"), hover: colour("muted") },
  selectionWidth: 0.4,
  font: { size: 12, color: colour("muted"), strokeColor: colour("card"), align: "middle" },
  labelHighlightBold: false,
});

function look({ key, kind, label, health }) {
  const { shape, size, isQuiet } = KINDS[kind];
  const isRinged = !isQuiet && ["good", "bad"].includes(health);
  const background = colour(health === "off" ? "edge" : isQuiet ? health : kind);
  const paint = { background, border: isRinged ? colour(health) : background };
  const halo = { shadow: true, shadowColor: colour("text"), shadowSize: 16 };
  return {
    id: key,
    shape,
    size,
    label: isQuiet ? undefined : caption(label, 22),
    borderWidth: isRinged ? (health === "bad" ? 4 : 2.5) : 1,
    color: paint,
    shadow: { enabled: false, x: 0, y: 0 },
    // A selected node keeps its ring, which shows its health.
    chosen: { node: (drawn, _, isSelected) => isSelected && Object.assign(drawn, halo) },
    font: {
      face: "system-ui, sans-serif",
      size: size > 12 ? 16 : 13,
      strokeWidth: 4,
      strokeColor: colour("card"),
      color: colour(size <= 12 ? "muted" : health === "bad" ? "bad" : "text"),
    },
  };
}

/** Isolated, so that the canvas takes its direction from the text. */
const caption = (text, most) => `\u2068${shortened(text, most)}\u2069`;

const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
