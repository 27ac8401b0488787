// Finds the memories to read again. The Store's `backfilledUpTo` is the progress.

// name: restart
// Each restart has its own mark, which sorts before every id, so that no batch can overwrite it.
MATCH (store:Store {name: 'graphsvc'})
SET store.backfilledUpTo = ' ' + randomUUID()

// name: progress
// A replica of other models would find nothing to read, and must not move the progress on.
MATCH (s:Store {name: 'graphsvc'})
RETURN CASE WHEN s.readBy = $readBy THEN s.backfilledUpTo END AS after

// name: count
MATCH (m:Memory WHERE coalesce(m.readBy, '') <> $readBy)
RETURN count(m) AS count

// name: next
MATCH (m:Memory WHERE m.id > $after)
// include: backfill.batch

// name: in_scopes
MATCH (m:Memory) USING INDEX m:Memory(scopeKey)
WHERE m.scopeKey IN $keys AND coalesce(m.readBy, '') <> $readBy
// include: backfill.batch

// name: batch
WITH m ORDER BY m.id LIMIT $scan
RETURN m.id AS id, CASE WHEN coalesce(m.readBy, '') <> $readBy THEN {
  memory:
    // include: models.memory
  ,
  scope: [(m)-[:RECORDED_IN]->(s) | properties(s)][0],
  standalone: m.standalone,
  relates: m.derived AND EXISTS { ()-[:RELATES {memoryId: m.id}]->() },
  source: [(source)-[:TOLD_BY]->(m) | source {.gist, .kind, .names}][0]
} END AS pending
ORDER BY id

// name: left
UNWIND $ids AS id
MATCH (m:Memory {id: id} WHERE coalesce(m.readBy, '') <> $readBy)
RETURN
  // include: models.memory
  AS memory

// name: store
// A memory may have been erased, or read by another replica, meanwhile.
UNWIND $rows AS row
MATCH (m:Memory {id: row.id} WHERE coalesce(m.readBy, '') <> $readBy)
SET m += row.properties, m.readBy = $readBy
WITH m, row
CALL (m) { MATCH (m)-[:HAS_STATEMENT]->(statement) DETACH DELETE statement }
CALL db.create.setNodeVectorProperty(m, 'embedding', row.vector)
// include: write.statements

// name: advance
MATCH (s:Store {name: 'graphsvc'})
SET s.locked = true
REMOVE s.locked
WITH s, properties(s) AS seen
FILTER seen.backfilledUpTo = $after
SET s.backfilledUpTo = $upTo
