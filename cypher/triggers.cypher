// Triggers. Whatever changes one locks it first, and several are locked in the order of their ids.

// name: locked
// One that was deleted while this waited for its lock has no properties.
WITH t ORDER BY t.id
SET t.locked = true
REMOVE t.locked
WITH properties(t) AS trigger
FILTER trigger.id IS NOT NULL
RETURN trigger, EXISTS {
  MATCH (r:Run) USING INDEX r:Run(triggerId, status, id)
  WHERE r.triggerId = trigger.id AND
    // include: runs.is_open
} AS busy, COUNT {
  MATCH (r:Run) USING INDEX r:Run(triggerId, status, id)
  WHERE r.triggerId = trigger.id AND r.status = 'PENDING' AND r.id IS NOT NULL
} AS backlog

// name: pause
// Each t that is enabled. The service then rewrites its memory.
WITH t WHERE t.enabled ORDER BY t.id
SET t.locked = true
REMOVE t.locked
SET t.enabled = false, t.nextFireAt = null, t.outdated = true, t.version = t.version + 1

// name: key_is_revoked
// The key's lock makes a revocation wait for the trigger that is being saved, and so pause it too.
MATCH (k:ApiKey {id: $id})
SET k.locked = true
REMOVE k.locked
FILTER properties(k).revokedAt IS NOT NULL
RETURN true AS isRevoked

// name: of_user
MATCH (t:Trigger {userId: $userId}) USING INDEX t:Trigger(userId)
WHERE t.workflowId = $workflowId AND t.id <> $besides
RETURN properties(t) AS trigger ORDER BY t.id

// name: lock
MATCH (t:Trigger WHERE t.id IN $ids)
// include: triggers.locked

// name: lock_listeners
// A user's trigger hears that user's events, and those with no user unless it is private.
MATCH (n:Trigger) USING INDEX n:Trigger(event)
WHERE n.event IN $names AND n.enabled
  AND (n.userId IS NULL OR n.userId = $userId OR ($userId IS NULL AND n.private IS NULL)) AND
  // include: lists.in_key_scope
WITH n AS t
// include: triggers.locked

// name: lock_due
// Only a trigger that is enabled and has a slot to come is in this index.
MATCH (t:Trigger) USING INDEX t:Trigger(nextFireAt)
WHERE t.nextFireAt <= $now
WITH t ORDER BY t.nextFireAt LIMIT $limit
// include: triggers.locked

// name: soonest
COLLECT {
  MATCH (t:Trigger) USING INDEX t:Trigger(nextFireAt) WHERE t.nextFireAt > 0
  WITH t ORDER BY t.nextFireAt LIMIT 1
  RETURN {at: t.nextFireAt, schedule: t.schedule}
}[0] AS soonest

// name: next_due
RETURN
// include: triggers.soonest

// name: fire
// A slot's deduplication key is its trigger and time, so no slot can have a second run.
UNWIND $updates AS update
MATCH (t:Trigger {id: update.id})-[:STARTS]->(w)
SET t += update.changes, t.missed = t.missed + update.missed,
  t.stopped = t.stopped + update.stopped, t.skipped = t.skipped + update.skipped,
  t.skippedKeys = (update.skippedKeys + t.skippedKeys)[..100]
WITH t, w, update
UNWIND update.starts AS start
// include: runs.merge
FILTER r.id = start.run.id
CREATE (t)-[:FIRED]->(r)
SET t.runs = t.runs + 1, t.lastRunAt = r.createdAt
RETURN properties(r) AS run

// name: earlier
MATCH (r:Run WHERE r.once IN $keys)
RETURN properties(r) AS run

// name: chain_size
// The first run's lock serialises the ends of its descendants, so the limit is exact.
OPTIONAL MATCH (first:Run {id: $origin})
SET first.locked = true
REMOVE first.locked
RETURN COUNT { (:Run {origin: $origin}) } AS count

// name: count
MATCH (t:Trigger {id: $id})
SET t.locked = true
REMOVE t.locked
SET t.successes = t.successes + toInteger($status = 'SUCCESS'),
  t.errors = t.errors + toInteger($status = 'ERROR'),
  t.cancelled = t.cancelled + toInteger($status = 'CANCELLED')
FILTER $seconds IS NOT NULL
SET t.timed = t.timed + 1, t.seconds = t.seconds + $seconds, t.latest = $seconds,
  t.longest = CASE WHEN t.longest > $seconds THEN t.longest ELSE $seconds END

// name: with_workflow
MATCH (t:Trigger {id: $id})-[:STARTS]->(w)
RETURN properties(t) AS trigger, properties(w) AS workflow

// name: save
// Gives no row if the trigger, or what its memory says of the workflow, has changed since it was read.
CALL () { MATCH (t:Trigger {id: $trigger.id}) SET t.locked = true REMOVE t.locked }
MATCH (w:Workflow {id: $trigger.workflowId})
SET w.locked = true
REMOVE w.locked
WITH w, properties(w) AS seen
FILTER [seen.name, seen.agentId, coalesce(seen.description, '')] = $workflow
FOREACH (_ IN CASE WHEN $version = 0 THEN [1] ELSE [] END |
  CREATE (:Trigger {
    id: $trigger.id, version: 0, runs: 0, successes: 0, errors: 0, cancelled: 0, missed: 0,
    skipped: 0, skippedKeys: [], stopped: 0, timed: 0, seconds: 0.0
  })-[:STARTS]->(w))
MATCH (t:Trigger {id: $trigger.id})
FILTER properties(t).version = $version AND coalesce(properties(t).spentAt, 0) = $spentAt
SET t += $trigger, t.version = $version + 1, t.outdated = null, t.follows = $follows
CALL (t) { MATCH (t)-[old:FOLLOWS]->() DELETE old }
CALL (t) { MATCH (followed:Workflow {id: $follows}) CREATE (t)-[:FOLLOWS]->(followed) }
RETURN properties(t) AS trigger, EXISTS { (t)-[:FOLLOWS]->() } AS follows,
  COUNT { (n:Trigger {event: $trigger.event} WHERE n.private IS NULL) } AS listeners

// name: outdated
MATCH (:Workflow {id: $id})<-[:STARTS]-(t {outdated: true})
RETURN t.id AS id LIMIT $limit

// name: any_outdated
MATCH (t:Trigger) USING INDEX t:Trigger(outdated)
WHERE t.outdated = true
RETURN t.id AS id, t.spentAt IS NOT NULL AS isSpent LIMIT $limit

// name: mark_current
MATCH (t:Trigger WHERE t.id IN $ids)
SET t.outdated = null

// name: count_of_user
MATCH (t:Trigger {userId: $userId}) USING INDEX t:Trigger(userId)
WHERE t.agentId = $agentId AND t.spentAt IS NULL
RETURN count(t) AS count

// name: of_users
CALL () {
  MATCH (t:Trigger {userId: $userId}) RETURN t
  UNION ALL
  FILTER $userId IS NULL
  MATCH (t:Trigger WHERE t.userId IS NOT NULL) RETURN t
}
FILTER all(name IN keys($ids) WHERE t[name] = $ids[name])
RETURN t.id AS id LIMIT $limit

// name: spent
// A user's goes once its runs have ended, and an agent's once retention has deleted them.
MATCH (t:Trigger) USING INDEX t:Trigger(spentAt)
WHERE t.spentAt < $before AND CASE WHEN t.userId IS NULL
  THEN $hasRetention AND NOT EXISTS { (t)-[:FIRED]->() }
  ELSE NOT EXISTS { (t)-[:FIRED]->(r WHERE r.endedAt IS NULL) } END
RETURN t.id AS id LIMIT $limit

// name: link_memory
MATCH (t:Trigger {id: $id})
CALL (t) { MATCH (m:Memory {id: $made}) CREATE (t)-[:TOLD_BY]->(m) }
MATCH (t)-[:TOLD_BY]->(m)
SET m += $words

// name: memories
MATCH (t:Trigger WHERE t.id IN $ids)-[:TOLD_BY]->(m)-[:RECORDED_IN]->(s)
RETURN m.id AS id, s.stripe AS stripe

// name: of_workflow
MATCH (:Workflow {id: $id})<-[:STARTS]-(t)
RETURN t.id AS id LIMIT $limit

// name: delete
MATCH (t:Trigger WHERE t.id IN $ids)
DETACH DELETE t
