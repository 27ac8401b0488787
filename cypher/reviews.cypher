// A person's verdicts on links. $link has the two memories' ids, and the start of the span in each.

// name: link
MATCH (newer:Memory {id: $link.newer})
  -[r:REVISES {start: $link.start, newerStart: $link.newer_start}]->(older:Memory {id: $link.older})

// name: find
// include: reviews.link
WHERE all(m IN [older, newer] WHERE
  // include: parts.readable
)
RETURN all(m IN [older, newer] WHERE
  // include: parts.in_key_scope
) AS isWritable, properties(r) AS link,
  // include: read.ends

// name: changed
// The profile blocks that show either memory are made afresh.
CALL (older, newer) {
  UNWIND [older, newer] AS m
  MATCH (m)<-[:SHOWS]-(profile)
  DETACH DELETE profile
}
RETURN true AS done

// name: confirm
// It takes the place of any guess in the older statement's chain of changes.
// include: reviews.link
LET changes = r.kind <> 'ADDS'
CALL (older, r, changes) {
  MATCH (older)<-[guess:REVISES {inChain: true, start: r.start}]-()
  WHERE changes AND guess.confirmed IS NULL
  SET guess.inChain = false
}
LET isFirst = NOT EXISTS { (older)<-[:REVISES {inChain: true, start: r.start}]-() }
SET r.confirmed = true, r.certain = true, r.chance = 1.0, r.retires = changes,
  r.inChain = r.inChain OR (changes AND isFirst)
WITH older, newer
// include: reviews.changed

// name: undo
// The note, or the facts of that span, that the link has superseded.
// include: reviews.link
MATCH (older)<-[read:DERIVED_FROM*0..1]-(m WHERE m = older OR NOT m.standalone)
  <-[guess:SUPERSEDES WHERE guess.given IS NULL]-(next)
WHERE r.retires AND all(d IN read WHERE d.start < r.end AND r.start < d.end)
  AND (next = newer OR (NOT next.standalone AND EXISTS { (next)-[:DERIVED_FROM]->(newer) }))
WITH DISTINCT m, guess
DELETE guess
RETURN
  // include: models.memory
  AS memory, null AS supersededAt

// name: reject
// include: reviews.link
CREATE (newer)-[:DOES_NOT_REVISE {start: r.start, end: r.end}]->(older)
DELETE r
WITH older, newer
// include: reviews.changed

// name: of_memories
UNWIND $ids AS id
MATCH (:Memory {id: id})-[r:DOES_NOT_REVISE|REVISES]-()
WHERE type(r) = 'DOES_NOT_REVISE' OR r.confirmed
RETURN DISTINCT startNode(r).id AS newer, endNode(r).id AS older, [r.start, r.end] AS span
