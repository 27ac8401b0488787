// Notifications. Each has a sequence number, and is committed after all that have a lower one.

// name: add
// A step or delivery that is retried has the same id, so it notifies only once. The counter's lock
// is held until the commit. It follows the clock, so that numbers from other databases fit in.
MATCH (r:Run {id: $notification.runId})
SET r.locked = true
REMOVE r.locked
WITH r, properties(r) AS run
FILTER run.erased IS NULL
MERGE (n:Notification {id: $notification.id})
ON CREATE SET n = $notification
FILTER NOT EXISTS { (n)<-[:SENT]-() }
CREATE (r)-[:SENT]->(n)
MERGE (counter:Duty {name: 'inbox'})
SET counter.lockedAt = timestamp()
WITH n, run, counter, coalesce(properties(counter).sequence, 0) AS last
SET counter.sequence = coll.max([last + 1, timestamp() * 1000])
SET n += run {.userId, .agentId, .workflowId, sequence: counter.sequence}

// name: number_older
// Those of format 4 take their numbers from their times.
MATCH (r:Run)-[:SENT]->(n WHERE n.sequence IS NULL)
WITH r, n LIMIT $limit
SET n += r {.userId, .agentId, .workflowId, sequence: n.at.epochSeconds * 1000000 + n.at.microsecond}
RETURN count(*) AS count

// name: latest
RETURN coalesce(COLLECT { MATCH (d:Duty {name: 'inbox'}) RETURN d.sequence }[0], 0) AS sequence

// name: is_wanted
all(name IN keys($having) WHERE n[name] = $having[name]) AND
  // include: lists.in_key_scope

// name: after
MATCH (n:Notification) USING INDEX n:Notification(sequence)
WHERE n.sequence > $after AND
  // include: inbox.is_wanted
RETURN n AS node ORDER BY n.sequence LIMIT $limit

// name: of_user_after
MATCH (n:Notification) USING INDEX n:Notification(userId, sequence)
WHERE n.userId = $having.userId AND n.sequence > $after AND
  // include: inbox.is_wanted
RETURN n AS node ORDER BY n.userId, n.sequence LIMIT $limit

// name: mark_read
MATCH (n:Notification WHERE n.sequence IN $sequences)
WHERE
  // include: lists.in_key_scope
WITH n ORDER BY n.sequence
SET n.locked = true
REMOVE n.locked
FILTER properties(n).readAt IS NULL
SET n.readAt = $now
RETURN count(n) AS count
