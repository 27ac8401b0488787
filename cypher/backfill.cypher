// Gives statements to the memories that have none. The Store's `backfilledUpTo` is the progress.

// name: restart
// Each restart has its own mark, which sorts before every id, so that no batch can overwrite it.
MATCH (s:Store {name: 'graphsvc'})
SET s.backfilledUpTo = ' ' + randomUUID()

// name: progress
MATCH (s:Store {name: 'graphsvc'})
RETURN s.backfilledUpTo AS after

// name: next
// Facts, and the memories of triggers and patterns, are split whenever they are read.
MATCH (m:Memory WHERE m.id > $after)
WITH m ORDER BY m.id LIMIT $scan
RETURN m.id AS id, CASE
  WHEN m.statementRows IS NULL AND NOT (m.derived AND (NOT m.standalone OR m.kind IN $reworded))
  THEN [
    // include: models.memory
    , m.embedding
  ] END AS pending
ORDER BY id

// name: store
// A memory may have been erased, or split by another replica, since it was read.
UNWIND $rows AS row
MATCH (m:Memory {id: row.id} WHERE m.statementRows IS NULL)
SET m += row.properties
WITH m, row
CALL (m, row) {
  FILTER row.vector IS NOT NULL
  CALL db.create.setNodeVectorProperty(m, 'embedding', row.vector)
}
// include: write.statements

// name: advance
MATCH (s:Store {name: 'graphsvc'})
SET s.locked = true
REMOVE s.locked
WITH s, properties(s) AS seen
FILTER seen.backfilledUpTo = $after
SET s.backfilledUpTo = $upTo
