// What stands about a scope, and the record that keeps a thread's profile block the same.

// name: entries
// The memories that are pinned, and those with the statements of highest priority in each class.
CALL () {
  UNWIND $classes AS class
  UNWIND $keys AS key
  CALL (class, key) {
    // include: parts.by_priority
    WHERE NOT EXISTS {
      (m)<-[:REVISES {retires: true, start: s.start}]-(newer WHERE newer.occurredAt <= $heldAt)
    } AND
      // include: parts.filter
    RETURN m LIMIT $depth
  }
  RETURN m
  UNION
  UNWIND $classes AS class
  // include: parts.without_priority
  FILTER
    // include: parts.filter
  RETURN m
  UNION
  MATCH (m:Memory) USING INDEX m:Memory(scopeKey, pinned)
  WHERE m.scopeKey IN $keys AND m.pinned = true AND
    // include: parts.filter
  RETURN m ORDER BY m.occurredAt DESC, m.id DESC LIMIT $depth
}
RETURN
  // include: models.memory
  AS memory, m.statementRows AS statements,
  CASE WHEN m.readBy = $readBy THEN [m.sketch, m.statementVectors] END AS vectors,
  // include: parts.outdated
  AS outdated,
  [(m)<-[r:REVISES WHERE r.kind <> 'ADDS' AND r.chance > 0]-(newer WHERE newer.occurredAt <= $heldAt)
    | [r.start, newer.id, r.chance]] AS links,
  [(m)-[r:MENTIONS]->(e {type: 'PERSON'} WHERE e.folded <> 'user') | r.names] AS people
ORDER BY m.occurredAt DESC, m.id DESC

// name: kept
// A line is missing if its memory is gone, or has been corrected by a caller.
OPTIONAL MATCH (p:Profile {key: $key})
RETURN properties(p) AS profile, COLLECT {
  MATCH (:Thread {key: $threadKey})<-[:SUMMARIZES]-(summary) RETURN max(summary.id)
}[0] AS summary, COLLECT {
  MATCH (p)-[line:SHOWS]->(m)
  WHERE NOT EXISTS { (m)<-[:SUPERSEDES {given: true}]-() } AND NOT EXISTS {
    (m)<-[:DERIVED_FROM]-()<-[:SUPERSEDES {given: true}]-(n WHERE n.createdAt.epochMillis >= p.madeAt)
  } AND
    // include: parts.visible
  WITH line, m AS hit
  // include: search.surroundings
  WITH line, hit AS m, preceding, earlier, answer
  RETURN {
    line: properties(line),
    memory:
      // include: models.memory
    ,
    statements: m.statementRows, preceding: preceding, earlier: earlier, answer: answer
  } ORDER BY line.position
} AS lines

// name: keep
// The first SET takes the lock. Of two requests that found the same one outdated, the first wins.
MERGE (p:Profile {key: $profile.key})
SET p.locked = true
REMOVE p.locked
WITH p, properties(p) AS seen
FILTER coalesce(seen.madeAt, 0) = $replaces
SET p = $profile
WITH p
CALL (p) { MATCH (p)-[old:SHOWS]->() DELETE old }
CALL (p) {
  UNWIND $lines AS line
  MATCH (m:Memory {id: line.id})
  CREATE (p)-[r:SHOWS]->(m)
  SET r = line.properties
}
RETURN true AS kept

// name: delete_within
CALL () {
  MATCH (p:Profile {userId: $within.byUser}) RETURN p
  UNION ALL
  FILTER $within.byUser IS NULL
  MATCH (p:Profile) RETURN p
}
FILTER all(id IN keys($within.ids) WHERE p[id] = $within.ids[id])
DETACH DELETE p

// name: delete_old
MATCH (p:Profile WHERE p.madeAt < $before)
WITH p LIMIT $limit
DETACH DELETE p
RETURN count(p) AS count
