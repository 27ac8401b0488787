// Reads by id, and lists. Those that take $ids serve the API's data loaders.

// name: memories
UNWIND $ids AS id
MATCH (m:Memory {id: id})
WHERE
  // include: parts.visible
RETURN id,
  // include: models.memory
  AS memory

// name: sources
UNWIND $ids AS id
MATCH (:Memory {id: id})-[:DERIVED_FROM]->(m)
WHERE
  // include: parts.visible
RETURN id,
  // include: models.memory
  AS memory
ORDER BY m.occurredAt, m.id

// name: successors
UNWIND $ids AS id
MATCH (:Memory {id: id})<-[:SUPERSEDES]-(m)
WHERE
  // include: parts.visible
RETURN id,
  // include: models.memory
  AS memory

// name: mentioned
UNWIND $ids AS id
MATCH (:Memory {id: id})-[:MENTIONS]->(e)
RETURN id, e AS entity ORDER BY e.name

// name: relations
// A relation's source is the turn that first stated it, or the memory that a caller stored.
UNWIND $ids AS id
MATCH (e:Entity {id: id})
CALL (e) {
  MATCH (e)-[r:RELATES]-()
  MATCH (m:Memory {id: r.memoryId})
  WHERE ($history OR (m.supersededAt IS NULL AND NOT
    // include: parts.stale
  )) AND
    // include: parts.visible
  RETURN r, m AS fact ORDER BY m.occurredAt DESC, m.id DESC LIMIT $first
}
WITH id, r, fact, coalesce(COLLECT {
  MATCH (fact WHERE NOT fact.standalone)-[:DERIVED_FROM]->(m)
  WHERE
    // include: parts.readable
  RETURN m ORDER BY m.occurredAt, m.id LIMIT 1
}[0], fact) AS m
RETURN id, startNode(r) AS subject, r.predicate AS predicate, endNode(r) AS object,
  fact.supersededAt IS NULL AS current,
  // include: models.memory
  AS memory

// name: page
// Newest first, from the key of the last one seen. Ids grow with time, and break ties.
FILTER $after IS NULL OR m.occurredAt < $after[0] OR (m.occurredAt = $after[0] AND m.id < $after[1])
WITH m ORDER BY m.occurredAt DESC, m.id DESC LIMIT $limit
RETURN
  // include: models.memory
  AS memory

// name: within
// include: parts.scopes_within
MATCH (s)<-[:RECORDED_IN]-(m)
WITH DISTINCT m
WHERE
  // include: parts.filter

// name: memory_page
// include: read.within
// include: read.page

// name: memory_count
// include: read.within
RETURN count(m) AS count

// name: entity_memory_pages
UNWIND $ids AS id
CALL (id) {
  MATCH (:Entity {id: id})<-[:MENTIONS]-(m)
  WHERE
    // include: parts.visible
  // include: read.page
}
RETURN id, memory

// name: entity_memory_counts
UNWIND $ids AS id
RETURN id, COUNT {
  MATCH (:Entity {id: id})<-[:MENTIONS]-(m)
  WHERE
    // include: parts.visible
} AS count

// name: entities_within
// Through the memories, so that an entity of expired memories alone is not shown.
// include: parts.scopes_within
MATCH (s)<-[:RECORDED_IN]-(m)-[:MENTIONS|SAID_BY]->(e)
WHERE ($name IS NULL OR e.folded = $name) AND ($part IS NULL OR e.folded CONTAINS $part) AND
  // include: parts.visible
WITH DISTINCT e

// name: entity_page
// include: read.entities_within
FILTER $after IS NULL OR e.folded > $after[0] OR (e.folded = $after[0] AND e.id > $after[1])
RETURN e AS entity ORDER BY e.folded, e.id LIMIT $limit

// name: entity_count
// include: read.entities_within
RETURN count(e) AS count

// name: external_ids
MATCH (m:Memory {scopeKey: $key, standalone: true})
RETURN m.externalId AS id

// name: thread
MATCH (t:Thread {key: $threadKey})
RETURN COLLECT {
  MATCH (t)<-[:IN_THREAD]-(m WHERE m.live)
  WITH m ORDER BY m.position
  RETURN [
    // include: models.memory
    ,
    // include: parts.outdated
  ]
} AS messages, COLLECT {
  MATCH (t)<-[:SUMMARIZES]-(m WHERE m.supersededAt IS NULL)
  WITH m ORDER BY m.id DESC LIMIT 1
  RETURN
    // include: models.memory
}[0] AS summary
