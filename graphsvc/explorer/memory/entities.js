// A scope's people and things, and how they are related.
import { ask } from "../api.js";
import { filter, show } from "../controls.js";
import { empty, fill, h } from "../dom.js";
import { count } from "../format.js";
import { ENTITY, RELATION } from "../graph/memory-kinds.js";
import { GraphPane } from "../graph/pane.js";
import { Subgraph } from "../graph/subgraph.js";

const DRAWN = 40;
const ENTITIES = `query($scope: ScopeInput!, $reach: Reach!, $name: String) { entities(scope: $scope, reach: $reach, nameContains: $name, first: ${DRAWN}) {
  totalCount nodes { ${ENTITY} memories(first: 1) { nodes { id } } relations(first: 30, includeSuperseded: true) { ${RELATION} } } } }`;

export async function entityGraph(asking, { signal }) {
  const [tally, trouble] = [h("span.muted", { role: "status" }), h("div")];
  let latest;
  async function read() {
    const { totalCount, nodes } = (await ask(ENTITIES, { ...asking, name: search.value || null }))
      .entities;
    const graph = new Subgraph();
    for (const { memories, relations, ...entity } of nodes) {
      graph.addEntity({
        ...entity,
        memoryId: memories.nodes[0]?.id ?? relations[0]?.source.id,
      });
    }
    for (const each of nodes.flatMap((entity) => entity.relations)) graph.addRelation(each);
    const drawn = new Set(nodes.map(({ id }) => graph.get("entity", id))).size;
    const more = totalCount > nodes.length ? ". There are more, so search for a name" : "";
    return { graph, tallied: `${count(drawn, "entity", "entities")}${more}` };
  }
  async function again() {
    const mine = (latest = read());
    const { graph, tallied } = await mine;
    if (mine !== latest || signal.aborted) return;
    fill(tally, tallied);
    pane.replace(graph);
  }
  const search = filter("name", "Search", () => show(trouble, again, { dims: true }), {
    placeholder: "Part of a name",
  });
  const { graph, tallied } = await read();
  if (signal.aborted) return;
  if (!graph.nodes.size && !search.value)
    return empty("No one and nothing is named yet", "Entities come from what the user says.");
  const pane = new GraphPane({
    signal,
    tally: fill(tally, tallied),
    kinds: ["entity", "memory"],
    listed: ["entity"],
  });
  await pane.restore(graph);
  return [trouble, h("div.graph", null, h("div.row.tools", null, search), pane.parts)];
}
