// Export and restore. A ${word} is a label, key or type from admin/export_schema.py, never from a
// file.

// name: page
MATCH (n:${label})
WHERE n.${key} > $after AND
  // include: lists.in_key_scope
RETURN n.${key} AS key ORDER BY key LIMIT $limit

// name: scope_ids
// The sets of ids that the memories recorded in these scopes carry.
MATCH (s:Scope WHERE s.key IN $keys)<-[:RECORDED_IN]-(m)
RETURN DISTINCT m {.userId, .agentId, .workflowId, .threadId, .runId, .haiId, .groupId} AS ids

// name: shared_scope_ids
MATCH (m:Memory {sharedBy: $keyScope.userId})
WHERE
  // include: parts.in_key_scope
RETURN DISTINCT m {.agentId, .workflowId, .haiId, .groupId} AS ids

// name: memory_ids
MATCH (m:Memory {scopeKey: $key})
WHERE
  // include: parts.in_key_scope
RETURN m.id AS id ORDER BY id

// name: lock_runs
MATCH (r:Run WHERE r.id IN $ids AND r.endedAt IS NULL)
WITH r ORDER BY r.id
SET r.locked = true
REMOVE r.locked

// name: nodes
// A relation between two entities goes with the memory that states it.
UNWIND $keys AS key
MATCH (n:${label} {${key}: key})
RETURN properties(n) AS properties, [r IN
  [(n)-[r:${outgoing}]->() | r] + [(n)<-[r:${incoming}]-() | r]
  + COLLECT { MATCH ()-[r:RELATES {memoryId: key}]->() RETURN r }
  | [type(r)] + [side IN [startNode(r), endNode(r)] | [labels(side)[0], coalesce(side.key, side.id)]]
    + [properties(r)]
] AS links,
  COLLECT {
    MATCH (n)-[r:${parts}]->(part) RETURN [type(r), properties(part)] ORDER BY part.position
  } AS parts,
  [(n)-[:${children}]->(child) | [labels(child)[0], child.id]] AS children

// name: conflicts
// A stored node that has one of the unique keys of a different node in the file.
CALL () {
  UNWIND $memories AS ours MATCH (n:Memory {identity: ours.identity}) RETURN ours, n
  UNION ALL
  UNWIND $memories AS ours
  MATCH (n:Memory {threadKey: ours.threadKey, position: ours.position}) RETURN ours, n
  UNION ALL
  UNWIND $runs AS ours MATCH (n:Run {once: ours.once}) RETURN ours, n
}
FILTER n.id <> ours.id AND NOT EXISTS { (:Memory {id: ours.id}) }
RETURN ours.id AS ours, n.id AS theirs LIMIT 1

// name: create
// A node that exists is kept, except that a thread's length is raised and an unsaved agent filled
// in.
UNWIND $rows AS row
OPTIONAL MATCH (old:${label} {${key}: row.key})
FOREACH (_ IN CASE WHEN old.length < row.properties.length OR (old:Agent AND old.name IS NULL)
  THEN [1] ELSE [] END | SET old += row.properties)
FILTER old IS NULL
CREATE (n:${label})
SET n = row.properties
CALL (n, row) {
  FILTER row.vector IS NOT NULL
  CALL db.create.setNodeVectorProperty(n, 'embedding', row.vector)
}
RETURN row.key AS key

// name: create_parts
UNWIND $parts AS part
MATCH (n:${label} {${key}: part[0]})
CREATE (n)-[:${type}]->(made:${part})
SET made = part[1].properties
WITH made, part[1].vector AS vector
FILTER vector IS NOT NULL
CALL db.create.setNodeVectorProperty(made, 'embedding', vector)

// name: link
UNWIND $links AS link
MATCH (a:${start} {${start_key}: link[0]}), (b:${end} {${end_key}: link[1]})
CREATE (a)-[r:${type}]->(b)
SET r = link[2]

// name: unmeasure_threads
UNWIND $keys AS key
MATCH (t:Thread {key: key})
REMOVE t.liveTokens, t.liveFrom
