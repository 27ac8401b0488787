// The queue of turns for the chat model. A turn is in it while it has `consolidateAt`, the time at
// which it is due. A worker leases a turn by moving that time on.

// name: enqueue
UNWIND $ids AS id
MATCH (m:Memory {id: id})
SET m.consolidateAt = $now, m.consolidateAttempts = null

// name: due
MATCH (m:Memory) USING INDEX m:Memory(consolidateAt)
WHERE m.consolidateAt <= $now
WITH m ORDER BY m.consolidateAt LIMIT 1
MATCH (m)-[:RECORDED_IN]->(s)
RETURN m.id AS id, properties(s) AS scope

// name: turns
// The turns that are due around one, in its thread. They share its scope, so whoever can read a
// fact could read all that the model saw.
MATCH (head:Memory {id: $id} WHERE head.consolidateAt <= $now)
MATCH (m:Memory) USING INDEX m:Memory(threadKey, position)
WHERE m.threadKey = head.threadKey
  AND m.position > head.position - 1000 AND m.position < head.position + 1000
  AND m.consolidateAt <= $now AND EXISTS { (m)-[:RECORDED_IN]->({key: $scopeKey}) }
WITH m ORDER BY m.position LIMIT $limit
RETURN
  // include: models.memory
  AS memory,
  coalesce(m.consolidateAttempts, 0) AS attempts,
  [(m)<-[:NEXT]-(before WHERE before.role = 'assistant' AND before.secret IS NULL
    AND EXISTS { (before)-[:RECORDED_IN]->({key: $scopeKey}) }) | before.text][0] AS before,
  [(m)-[:HAS_STATEMENT]->(s WHERE s.standing <> 'NONE') | [s.start, s.end]] AS standing,
  m.statementRows AS statements,
  // include: parts.outdated
  AS outdated
ORDER BY m.position

// name: lease
// Returns the current facts that are nearest to the turns, which those may have changed.
UNWIND $ids AS id
MATCH (turn:Memory {id: id})
SET turn.consolidateAt = $lease
WITH turn, turn.scopeKey AS key, turn.embedding AS vector WHERE turn.readBy = $readBy
CALL (key, vector) {
  MATCH (m:Memory)
  SEARCH m IN (
    VECTOR INDEX memory_vectors FOR vector
    WHERE m.scopeKey = key AND m.validUntil > $nowMs AND m.standalone = false LIMIT 48
  ) SCORE AS nearness
  WITH m, nearness WHERE m.derived
  RETURN m, nearness ORDER BY nearness DESC LIMIT 5
}
WITH m, max(nearness) AS nearness ORDER BY nearness DESC LIMIT $limit
RETURN
  // include: models.memory
  AS memory

// name: held
// A turn that was edited meanwhile has been queued again, and so has lost the lease.
UNWIND $ids AS id
MATCH (m:Memory {id: id} WHERE m.consolidateAt = $lease)
RETURN id

// name: release
UNWIND $ids AS id
MATCH (m:Memory {id: id} WHERE m.consolidateAt = $lease)
SET m.consolidateAt = $due, m.consolidateAttempts = CASE WHEN $due IS NOT NULL THEN $attempts END

// name: spent
MATCH (d:Duty {name: 'consolidation'} WHERE d.day = $day)
RETURN d.tokens AS tokens

// name: spend
MERGE (d:Duty {name: 'consolidation'})
SET d.lockedAt = timestamp()
WITH d, properties(d) AS seen
SET d.day = $day, d.tokens = $tokens + CASE WHEN seen.day = $day THEN seen.tokens ELSE 0 END
RETURN d.tokens AS tokens
