// A move to another embedding model. While the Store has a nextModel, nothing is searched or stored.

// name: begin
// A move to the same model goes on from where it stopped.
MATCH (s:Store {name: 'graphsvc'})
LET after = CASE WHEN s.nextModel = $model AND s.nextDimensions = $dimensions
  THEN s.movedUpTo ELSE '' END
SET s.nextModel = $model, s.nextDimensions = $dimensions, s.movedUpTo = after
RETURN after

// name: left
MATCH (m:Memory WHERE m.id > $after)
RETURN count(m) AS count

// name: next
MATCH (m:Memory WHERE m.id > $after)
WITH m ORDER BY m.id LIMIT $limit
RETURN m.id AS id, m.text AS text, m.speaker AS speaker, m.role AS role,
  [(source)-[:TOLD_BY]->(m) | source {.gist, .kind, .names}][0] AS source
ORDER BY id

// name: lock_if_current
MATCH (s:Store {name: 'graphsvc'})
SET s.locked = true
REMOVE s.locked
WITH s, properties(s) AS seen
FILTER seen.nextModel = $model AND seen.nextDimensions = $dimensions

// name: store
// include: reembed.lock_if_current
SET s.movedUpTo = $upTo
CALL () {
  UNWIND $changes AS change
  MATCH (m:Memory {id: change.id})
  SET m.sketch = change.quantized
  // The backfill makes the statements again.
  REMOVE m.statementRows, m.statementTerms, m.statementVectors
  WITH m, change
  CALL (m) { MATCH (m)-[:HAS_STATEMENT]->(statement) DETACH DELETE statement }
  CALL db.create.setNodeVectorProperty(m, 'embedding', change.vector)
}
RETURN true AS stored

// name: finish
// include: reembed.lock_if_current
SET s.embeddingModel = $model, s.dimensions = $dimensions, s.backfilledUpTo = ''
REMOVE s.nextModel, s.nextDimensions, s.movedUpTo
