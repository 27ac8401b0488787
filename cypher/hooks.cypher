// Hooks, and the outbox of their deliveries. runs.apply creates a delivery.

// name: create
MATCH (w:Workflow {id: $hook.workflowId})
CREATE (w)-[:HAS_HOOK]->(h:Hook)
SET h = $hook

// name: lock
MATCH (h:Hook {id: $id})
SET h.locked = true
REMOVE h.locked
WITH properties(h) AS hook
FILTER NOT hook.deleted
RETURN hook

// name: replace
MATCH (h:Hook {id: $hook.id})
SET h = $hook

// name: disable
MATCH (h:Hook {id: $id})
SET h.enabled = false

// name: locked
SET d.locked = true
REMOVE d.locked
WITH d, properties(d) AS seen

// name: claim
// No hook gets more than a share of a claim, so one that hangs leaves slots for the others.
MATCH (d:Delivery) USING INDEX d:Delivery(dueAt)
WHERE d.dueAt <= $now AND NOT d.hookId IN $capacity.busy
WITH d ORDER BY d.dueAt LIMIT $capacity.count
WITH d ORDER BY d.id
WITH d.hookId AS hook, collect(d)[..$capacity.share] AS share
UNWIND share AS d
WITH d ORDER BY d.id
// include: hooks.locked
FILTER seen.dueAt <= $now
SET d.dueAt = $now + $capacity.leaseMs, d.attempts = d.attempts + 1, d.tries = d.tries + 1
RETURN properties(d) AS delivery ORDER BY d.id

// name: renew
UNWIND $held AS held
MATCH (d:Delivery {id: held[0]})
WITH d, held ORDER BY d.id
SET d.locked = true
REMOVE d.locked
WITH d, held, properties(d) AS seen
FILTER seen.status = 'PENDING' AND seen.attempts = held[1]
SET d.dueAt = $until

// name: subject
// What a delivery is about, and its hook as it is now, so that a retry uses a corrected URL.
MATCH (r)-[:CAUSED]->(d:Delivery {id: $id})-[:OF_HOOK]->(h)
RETURN properties(r) AS run, properties(h) AS hook, d.runStatus AS status, d.aboutStep AS aboutStep,
  COLLECT {
    MATCH (r)-[:TOOK]->(s WHERE s.position < d.stepCount AND s.index IS NULL)
    RETURN properties(s) ORDER BY s.position
  } AS steps

// name: record_outcome
// Tokens count even if a later attempt has been claimed, and so does a success.
MATCH (d:Delivery {id: $id})
SET d.inputTokens = d.inputTokens + $usage[0], d.outputTokens = d.outputTokens + $usage[1],
  d.reasoningTokens = d.reasoningTokens + $usage[2]
WITH d, properties(d) AS seen
FILTER $status = 'DELIVERED' OR (seen.status = 'PENDING' AND seen.attempts = $attempt)
SET d.status = $status, d.error = $error, d.dueAt = $dueAt

// name: retry
MATCH (d:Delivery {id: $id})
// include: hooks.locked
FOREACH (_ IN CASE WHEN seen.status = 'DELIVERED' THEN [] ELSE [1] END |
  SET d.status = 'PENDING', d.dueAt = $now, d.tries = 0)
RETURN properties(d) AS delivery
