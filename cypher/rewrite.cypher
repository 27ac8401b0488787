// The steps of storing a memory again under its id. All but the first run after store.lock.

// name: stored
// With no $now, an expired memory counts too.
UNWIND $ids AS id
MATCH (m:Memory {id: id} WHERE coalesce(m.expiresAt > $now, true))
RETURN
  // include: models.memory
  AS memory, [(m)-[:RECORDED_IN]->(s) | properties(s)][0] AS scope

// name: keep_version
MATCH (m:Memory {id: $id})
LET last = coalesce(coll.max([(m)-[:HAD_VERSION]->(old) | old.position]), 0)
CREATE (m)-[:HAD_VERSION]->(version:Version)
SET version = $version, version.position = last + 1

// name: mark_edited
// A call to the chat model that has the old text loses its lease.
MATCH (m:Memory {id: $id})
SET m.editedAt = $now
REMOVE m.consolidateAt, m.consolidateAttempts

// name: undo_guesses
// The notes and facts that a link to or from these memories has superseded, or a rule of format 3.
// Reading them again supersedes those again if it is as sure. A caller's choice of a turn is left.
UNWIND $ids AS id
MATCH (own:Memory {id: id})
CALL (own) {
  MATCH (own)-[link:REVISES {retires: true} WHERE $isEdit OR link.confirmed IS NULL]-()
  WITH startNode(link) AS newer, endNode(link) AS older
  WHERE older.threadKey IS NULL OR older.supersededAt IS NULL
  MATCH (older)<-[:DERIVED_FROM*0..1]-(m WHERE m = older OR NOT m.standalone)<-[r:SUPERSEDES]-(next)
  WHERE next = newer OR (NOT next.standalone AND EXISTS { (next)-[:DERIVED_FROM]->(newer) })
  RETURN m, r
  UNION
  MATCH (own WHERE own.readBy IS NULL AND own.supersededAt IS NULL)
    <-[:DERIVED_FROM]-(m WHERE NOT m.standalone)<-[r:SUPERSEDES]-(next WHERE next.slot = m.slot)
  RETURN m, r
}
WITH DISTINCT m, r WHERE r.given IS NULL
DELETE r
RETURN
  // include: models.memory
  AS memory, null AS supersededAt

// name: detach
// Returns the facts that were read from it, those that the chat model wrote, and its entities.
UNWIND $ids AS id
MATCH (m:Memory {id: id})
WITH m, id, [(m)<-[:DERIVED_FROM]-(fact WHERE NOT fact.standalone) | fact] AS facts,
  [(m)-[:MENTIONS|SAID_BY]->(e) | elementId(e)] AS holders
CALL (m) {
  MATCH (m)<-[r:DERIVED_FROM]-(fact WHERE NOT fact.standalone AND ($isEdit OR fact.standing IS NULL))
  DELETE r
}
CALL (m) {
  MATCH (m)-[r:MENTIONS|SAID_BY|REVISES|DOES_NOT_REVISE]-()
  WHERE $isEdit OR (type(r) <> 'DOES_NOT_REVISE' AND r.confirmed IS NULL)
  DELETE r
}
CALL (id) { MATCH ()-[r:RELATES {memoryId: id}]->() DELETE r }
CALL (m) { MATCH (m)-[:HAS_STATEMENT]->(statement) DETACH DELETE statement }
CALL (m) { MATCH (m WHERE m.live)-[:IN_THREAD]->(t) REMOVE t.liveTokens }
RETURN id, holders, [fact IN facts WHERE fact.standing IS NULL | fact.id] AS facts,
  [fact IN facts WHERE fact.standing IS NOT NULL | fact.id] AS written

// name: unlink_entities
UNWIND $ids AS id
MATCH (m:Memory {id: id})
WITH m, id, [(m)-[:MENTIONS]->(e) | elementId(e)] AS holders
CALL (m) { MATCH (m)-[r:MENTIONS]->() DELETE r }
CALL (id) { MATCH ()-[r:RELATES {memoryId: id}]->() DELETE r }
RETURN holders

// name: unsupported
UNWIND $ids + $written AS id
MATCH (m:Memory {id: id} WHERE id IN $written OR NOT EXISTS { (m)-[:DERIVED_FROM]->() })
RETURN id

// name: purge
// Deletes the turns' earlier versions, and returns the summaries and digests that drew on them.
UNWIND $ids AS id
MATCH (m:Memory {id: id})
CALL (m) { MATCH (m)-[:HAD_VERSION]->(version) DETACH DELETE version }
// include: rewrite.drawn_from

// name: summaries
MATCH (m:Memory {id: $id})
// include: rewrite.drawn_from

// name: drawn_from
MATCH (m)<-[:DERIVED_FROM]-(drawn WHERE drawn.standalone)-[:RECORDED_IN]->(s)
RETURN DISTINCT drawn.id AS id, s.stripe AS stripe

// name: unsummarised
// The thread's last turns that have left its window, and that no summary draws on.
MATCH (m:Memory) USING INDEX m:Memory(threadKey, position)
WHERE m.threadKey = $threadKey AND m.position >= 0 AND NOT m.live
  AND NOT EXISTS { (m)<-[:DERIVED_FROM]-()-[:SUMMARIZES]->() }
WITH m ORDER BY m.position DESC LIMIT $limit
RETURN
  // include: models.memory
  AS memory,
  // include: parts.outdated
  AS outdated
ORDER BY m.position

// name: summarises
MATCH (t:Thread {key: $threadKey}), (summary:Memory {id: $summary})
CREATE (summary)-[:SUMMARIZES]->(t)
