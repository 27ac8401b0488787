// Memories and entities, as nodes.
import { ask } from "../api.js";
import { link } from "../dom.js";
import { badge, time, words } from "../format.js";
import { forgetEntityButton } from "../memory/forgetting.js";
import { STEP } from "./paging.js";

export const MEMORY = "id text kind layer occurredAt supersededAt scope { userId agentId }";
export const ENTITY = "id name type aliases sameAs";
export const RELATION = `predicate current subject { ${ENTITY} } object { ${ENTITY} } source { id }`;

const AROUND_MEMORY = `query($id: ID!) { memory(id: $id) { entities { ${ENTITY} } sources { ${MEMORY} }
  supersededBy { ${MEMORY} } history { ${MEMORY} supersededBy { id } } revises { kind certain memory { ${MEMORY} } } } }`;
// The API reaches an entity through a memory, and each scope's has its own id.
const AROUND_ENTITY = `query($id: ID!, $first: Int!) { memory(id: $id) { entities { id
  memories(first: $first) { nodes { ${MEMORY} } } relations(first: $first, includeSuperseded: true) { ${RELATION} } } } }`;

export const MEMORY_KINDS = {
  memory: {
    plural: "Memories",
    shape: "square",
    size: 8,
    label: (memory) => memory.text,
    health: (memory) => (memory.supersededAt ? "off" : "idle"),
    flag: (memory) => memory.supersededAt && badge("SUPERSEDED"),
    facts: ({ id, kind, layer, scope, occurredAt, supersededAt }) => ({
      Kind: kind,
      Layer: words(layer),
      User: scope.userId && link("users", scope.userId),
      Agent: scope.agentId,
      When: time(occurredAt),
      Superseded: time(supersededAt),
      More: link("memory", id, "Its page"),
    }),
    async expand(node, graph) {
      const { id } = node.data;
      const { memory } = await ask(AROUND_MEMORY, { id });
      if (!memory) return;
      for (const each of memory.entities)
        graph.link(node, "mentions", graph.addEntity({ ...each, memoryId: id }));
      if (memory.supersededBy)
        graph.link(graph.add("memory", memory.supersededBy), "supersedes", node);
      // Its history also has its own earlier versions, whose ids start with its id.
      const older = memory.history.filter(
        (each) => each.supersededBy?.id === id && !each.id.startsWith(id),
      );
      for (const each of older) graph.attach(node, "supersedes", "memory", each);
      for (const { kind, certain, memory: earlier } of memory.revises) {
        graph.attach(
          node,
          kind === "ADDS" ? "adds to" : certain ? "changes" : "may change",
          "memory",
          earlier,
        );
      }
      const hidden = memory.sources.filter(
        (each) => !graph.areLinked(node, graph.get("memory", each.id)),
      );
      for (const each of hidden.slice(0, STEP)) graph.attach(node, "drawn from", "memory", each);
    },
  },
  entity: {
    plural: "Entities",
    shape: "star",
    size: 13,
    label: (entity) => entity.name,
    health: () => "idle",
    facts: (entity) => ({ Type: words(entity.type), "Also called": entity.aliases.join(", ") }),
    actions: forgetEntityButton,
    async expand(node, graph) {
      node.asked = (node.asked ?? 0) + STEP;
      for (const [id, memoryId] of Object.entries(node.data.parts)) {
        const { memory } = memoryId
          ? await ask(AROUND_ENTITY, { id: memoryId, first: node.asked })
          : {};
        const entity = memory?.entities.find((each) => each.id === id);
        for (const each of entity?.memories.nodes ?? [])
          graph.link(graph.add("memory", each), "mentions", node);
        for (const each of entity?.relations ?? []) graph.addRelation(each);
      }
    },
  },
};
