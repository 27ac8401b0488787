// Upkeep: its lease, what has expired, and what is old enough to digest.

// name: claim
// The first SET takes the lock, so only one of the replicas that find upkeep due gets the lease.
MERGE (d:Duty {name: 'upkeep'})
ON CREATE SET d.doneAt = $now, d.heldUntil = 0
SET d.lockedAt = $now
WITH d, properties(d) AS seen
FILTER seen.heldUntil <= $now AND seen.doneAt <= $doneBy
SET d.holder = $holder, d.heldUntil = $until
RETURN true AS claimed

// name: lock_if_holder
MATCH (d:Duty {name: 'upkeep'})
SET d.lockedAt = timestamp()
WITH d, properties(d) AS seen
FILTER seen.holder = $holder

// name: renew
// include: upkeep.lock_if_holder
SET d.heldUntil = $until

// name: release
// include: upkeep.lock_if_holder
SET d.holder = null, d.heldUntil = 0, d.doneAt = $doneAt

// name: expired
MATCH (m:Memory WHERE m.expiresAt <= $now)-[:RECORDED_IN]->(s)
RETURN m.id AS id, s.stripe AS stripe LIMIT $limit

// name: stale_digests
// These are made again from what is left.
MATCH (m:Memory {layer: 'ARCHIVES'})-[:RECORDED_IN]->(s)
WHERE
  // include: parts.stale
RETURN m.id AS id, s.stripe AS stripe LIMIT $limit

// name: digestible
// What will expire is left out, since its digest would outlive it until the next round.
MATCH (s)<-[:RECORDED_IN]-(m)
WHERE m.occurredAt < $before AND NOT m.derived AND m.layer <> 'ARCHIVES'
  AND (m.accessedAt IS NULL OR m.accessedAt < $before)
  AND m.supersededAt IS NULL AND m.expiresAt IS NULL
  AND NOT EXISTS { (m)<-[:DERIVED_FROM]-({layer: 'ARCHIVES'}) }

// name: scopes
MATCH (s:Scope WHERE s.key > $after)
WITH s ORDER BY s.key LIMIT $limit
RETURN properties(s) AS scope, COUNT {
  // include: upkeep.digestible
  RETURN m LIMIT $least
} >= $least AS due
ORDER BY s.key

// name: to_digest
// The oldest that carry the same ids, so that a digest is seen by just those who see its sources.
MATCH (s:Scope {key: $key})
// include: upkeep.digestible
WITH m ORDER BY m.occurredAt, m.id
WITH m.scopeKey AS key, collect(m)[..$most] AS group
FILTER size(group) >= $least
LIMIT 1
UNWIND group AS m
RETURN
  // include: models.memory
  AS memory,
  // include: parts.outdated
  AS outdated

// name: undigested
UNWIND keys($versions) AS id
MATCH (m:Memory {id: id})
WHERE coalesce(m.version, 1) = $versions[id] AND NOT EXISTS { (m)<-[:DERIVED_FROM]-({layer: 'ARCHIVES'}) }
RETURN count(m) AS count
