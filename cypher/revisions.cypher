// What a write reads before its transaction, to tell how its statements bear on earlier ones.

// name: pretences
// For each thread and position, the user's turn before it, if that leaves a pretence open.
UNWIND $places AS place
CALL (place) {
  MATCH (m:Memory) USING INDEX m:Memory(threadKey, position)
  WHERE m.threadKey = place[0] AND m.position < place[1]
  WITH m ORDER BY m.threadKey DESC, m.position DESC LIMIT 8
  WHERE NOT toLower(m.role) =~ $replyRole
  RETURN m ORDER BY m.position DESC LIMIT 1
}
FILTER m.pretenceLeft > 0
RETURN place[0] AS threadKey, m.pretenceLeft AS left, m.occurredAt AS at

// name: before
MATCH (m:Memory) USING INDEX m:Memory(threadKey, position)
WHERE m.threadKey = $threadKey AND m.position < $position
RETURN right(m.text, 400) AS text ORDER BY m.threadKey DESC, m.position DESC LIMIT 1

// name: candidates
// The memories that new statements may revise: those with the nearest statements that still held
// at $at, the end of the nearest one's chain of changes, and the last texts before a correction.
CALL () {
  UNWIND $vectors AS vector
  CALL (vector) {
    MATCH (s:Statement)
    SEARCH s IN (
      VECTOR INDEX statement_vectors FOR vector WHERE s.scopeKey = $scopeKey LIMIT 3 * $nearest
    ) SCORE AS nearness
    MATCH (s)<-[:HAS_STATEMENT]-(m WHERE m.readBy = $readBy AND NOT m.id IN $skipped)
    WITH m, [(m)<-[r:REVISES {retires: true, start: s.start}]-(newer)
      WHERE newer.occurredAt <= $at AND NOT newer.id IN $skipped | r][0] AS retired
    ORDER BY nearness DESC, m.id DESC
    RETURN collect(CASE WHEN retired IS NULL THEN m END)[..$nearest] AS current,
      collect([retired])[0][0] AS first
  }
  CALL (current, first) {
    UNWIND current AS m
    RETURN m
    UNION ALL
    WITH first, startNode(first) AS next
    MATCH (next) (()<-[later:REVISES {inChain: true}]-())* (m)
    WHERE
      // include: parts.same_chain
    RETURN m ORDER BY size(later) DESC LIMIT 2
  }
  RETURN m
  UNION
  UNWIND $corrections AS at
  CALL (at) {
    MATCH (m:Memory) USING INDEX m:Memory(scopeKey, occurredAt)
    WHERE m.scopeKey = $scopeKey AND m.occurredAt <= at
    RETURN m ORDER BY m.scopeKey DESC, m.occurredAt DESC, m.id DESC LIMIT 12
  }
  FILTER NOT m.derived AND (m.role IS NULL OR NOT toLower(m.role) =~ $replyRole)
  RETURN m
}
FILTER m.readBy = $readBy AND NOT m.id IN $skipped AND m.expiresAt IS NULL AND size(m.text) <= $chars
  AND (m.validUntil > $nowMs OR EXISTS { (m)<-[:REVISES {retires: true}]-() })
RETURN
  // include: models.memory
  AS memory, m.sketch AS sketch, m.statementRows AS rows, m.statementVectors AS vectors,
  COLLECT {
    MATCH (m)<-[r:REVISES {retires: true}]-(newer WHERE NOT newer.id IN $skipped)
    RETURN [r.start, newer.occurredAt] ORDER BY newer.occurredAt DESC
  } AS retired
