// Finds the memories to read again. The Store's `backfilledUpTo` is the progress.

// name: restart
// Each restart has its own mark, which sorts before every id, so that no batch can overwrite it.
MATCH (s:Store {name: 'graphsvc'})
SET s.backfilledUpTo = ' ' + randomUUID()

// name: progress
MATCH (s:Store {name: 'graphsvc'})
RETURN s.backfilledUpTo AS after

// name: next
// The rules' facts, and the memories of triggers and patterns, are split whenever they are read.
MATCH (m:Memory WHERE m.id > $after)
WITH m ORDER BY m.id LIMIT $scan
RETURN m.id AS id, CASE
  WHEN (m.statementRows IS NULL OR m.analysed IS NULL)
    AND NOT (m.derived AND ((NOT m.standalone AND m.standing IS NULL) OR m.kind IN $reworded))
  THEN {
    memory:
      // include: models.memory
    ,
    vector: m.embedding,
    scope: [(m)-[:RECORDED_IN]->(s) | properties(s)][0],
    analysed: m.analysed IS NOT NULL,
    relates: m.derived AND EXISTS { ()-[:RELATES {memoryId: m.id}]->() }
  } END AS pending
ORDER BY id

// name: left
UNWIND $ids AS id
MATCH (m:Memory {id: id} WHERE m.analysed IS NULL)
RETURN
  // include: models.memory
  AS memory

// name: store
// A memory may have been erased, or split by another replica, since it was read.
UNWIND $rows AS row
MATCH (m:Memory {id: row.id} WHERE m.statementRows IS NULL)
SET m += row.properties
WITH m, row
// include: write.statements

// name: advance
MATCH (s:Store {name: 'graphsvc'})
SET s.locked = true
REMOVE s.locked
WITH s, properties(s) AS seen
FILTER seen.backfilledUpTo = $after
SET s.backfilledUpTo = $upTo
