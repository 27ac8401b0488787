// The steps of forgetting. All but the first two run after store.lock, in one transaction.

// name: within
// All that is under the scope, less the facts read from turns, which follow their sources.
// include: parts.scopes_within
MATCH (s)<-[:RECORDED_IN]-(m WHERE m.standalone OR NOT m.derived)
RETURN m.id AS id, s.stripe AS stripe LIMIT $limit

// name: by_id
UNWIND $ids AS id
MATCH (m:Memory {id: id})-[:RECORDED_IN]->(s)
WHERE $within IS NULL OR all(key IN keys($within.ids) WHERE s[key] = $within.ids[key])
RETURN DISTINCT m.id AS id, s.stripe AS stripe

// name: mark
// A fact is erased with its last source, and any other derived memory with any of its sources. The
// nodes get a label that the next steps can test cheaply, and that is never committed.
UNWIND $ids AS id
MATCH (m:Memory {id: id})
SET m:Erasing
WITH collect(m) AS given
CALL (given) {
  UNWIND given AS m
  MATCH (m)<-[:DERIVED_FROM*]-(drawn)
  WITH DISTINCT drawn
  WHERE drawn.kind <> 'fact' OR NOT EXISTS { (drawn)-[:DERIVED_FROM]->(:!Erasing) }
  SET drawn:Erasing
  RETURN collect(drawn.id) AS derived
}
RETURN size([m IN given WHERE NOT m.derived]) AS count, [m IN given | m.id] + derived AS ids

// name: relink_threads
// Joins the turns on either side of each gap.
UNWIND $ids AS id
MATCH (before:!Erasing)-[:NEXT]->(first:Memory {id: id})
MATCH (first) (()-[:NEXT]->(:Erasing))* ()-[:NEXT]->(after:!Erasing)
CREATE (before)-[:NEXT]->(after)

// name: relink_supersessions
// What a marked memory superseded passes to the next survivor, or else becomes current again.
UNWIND $ids AS id
MATCH (marked:Memory {id: id})-[:SUPERSEDES]->(m:!Erasing)
OPTIONAL MATCH (marked) (()<-[:SUPERSEDES]-(:Erasing))* ()<-[:SUPERSEDES]-(successor:!Erasing)
FOREACH (_ IN CASE WHEN successor IS NULL THEN [] ELSE [1] END | CREATE (successor)-[:SUPERSEDES]->(m))
RETURN
  // include: models.memory
  AS memory, successor.occurredAt AS supersededAt

// name: erase
// Returns the nodes that the erased memories referred to, for forget.delete_orphans.
UNWIND $ids AS id
MATCH (m:Memory {id: id})
WITH m, id,
  [(m)-[:MENTIONS|SAID_BY|IN_THREAD|RECORDED_IN]->(n) | elementId(n)] AS holders,
  [(m)<-[:DERIVED_FROM]-(fact:!Erasing) | fact.id] AS facts
CALL (id) { MATCH ()-[r:RELATES {memoryId: id}]->() DELETE r }
CALL (m) { MATCH (m)-[:HAS_STATEMENT]->(statement) DETACH DELETE statement }
DETACH DELETE m
RETURN holders, facts

// name: update_facts
// A fact that lost a source takes its date and its scopes from those that are left.
UNWIND $ids AS id
MATCH (fact:Memory {id: id})
CALL (fact) {
  MATCH (fact)-[:DERIVED_FROM]->(turn)
  WITH turn ORDER BY turn.occurredAt LIMIT 1
  SET fact += turn {.occurredAt, .utcOffset, .day}
}
MATCH (fact)-[r:RECORDED_IN]->(s)
WHERE NOT EXISTS { (fact)-[:DERIVED_FROM]->()-[:RECORDED_IN]->(s) }
DELETE r

// name: delete_orphans
// Entities, threads, scopes and users go when nothing is left that refers to them.
UNWIND $holders AS id
MATCH (n) WHERE elementId(n) = id
FILTER NOT EXISTS { (n)<-[:MENTIONS|SAID_BY|IN_THREAD|RECORDED_IN]-() }
OPTIONAL MATCH (n)-[:OF_USER]->(user)
DETACH DELETE n
WITH collect(DISTINCT user) AS users
UNWIND users AS user
FILTER NOT EXISTS { (user)--() }
DELETE user

// name: agent
// An agent that has no memory or workflow left, and its patterns.
CALL () { MATCH (p:Pattern {agentId: $id}) DELETE p }
MATCH (a:Agent {id: $id})
DELETE a
