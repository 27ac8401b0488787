// The run's state machine. Each transition locks the run, reads it, and writes it with runs.apply.

// name: merge
// Binds r to the run for `start`, of the workflow w. `once` is the deduplication key, and its
// constraint makes starts with the same key one run, whichever replica they come from.
MERGE (r:Run {once: start.run.once})
ON CREATE SET r = start.run, r += w {
  .agentId, .plan, workflowName: w.name, queue: CASE WHEN w.plan IS NULL THEN w.id ELSE '' END
}
FOREACH (_ IN CASE WHEN r.id = start.run.id THEN [1] ELSE [] END |
  CREATE (r)-[:RUN_OF]->(w),
    (:Update {id: start.update, at: $now, runId: r.id, status: 'PENDING', attempt: 0}))

// name: start
LET start = $start
MATCH (w:Workflow {id: start.run.workflowId})
// include: runs.merge
RETURN properties(r) AS run

// name: queued_of_user
MATCH (w:Workflow {id: $workflowId})
RETURN COUNT {
  MATCH (r:Run) USING INDEX r:Run(queue, agentId, owner, id)
  WHERE r.queue IN ['', w.id] AND r.agentId = w.agentId AND r.owner = $userId AND r.id IS NOT NULL
} AS count

// name: locked
// A write takes the lock. properties() then reads afresh, where r.status might come from a cache.
// It is empty if the run was deleted while this waited.
SET r.locked = true
REMOVE r.locked
WITH r, properties(r) AS run
FILTER run.id IS NOT NULL
RETURN run, EXISTS { (r)-[:RUN_OF]->()<-[:FOLLOWS]-() } AS followed

// name: lock
MATCH (r:Run {id: $id})
// include: runs.locked

// name: lock_all
MATCH (r:Run WHERE r.id IN $ids)
WITH r ORDER BY r.id
// include: runs.locked

// name: queued
// The service's oldest runs. If there are more, the oldest of each owner too. Those are found by a
// skip scan, one index seek for each agent and owner, so a long backlog costs no more.
LET oldest = COLLECT {
  MATCH (r:Run) USING INDEX r:Run(queue, id) WHERE r.queue = '' AND r.id IS NOT NULL
  WITH r ORDER BY r.queue, r.id LIMIT $count
  RETURN [r.id, r.agentId, coalesce(r.userId, r.workflowId)]
}
RETURN oldest + COLLECT {
  FILTER size(oldest) = $count
  UNWIND [$afterAgent, ''] AS after
  UNWIND reduce(found = [], i IN range(0, $window - 1) |
    CASE WHEN size(found) < i THEN found ELSE found + COLLECT {
      MATCH (r:Run) USING INDEX r:Run(queue, agentId, owner, id)
      WHERE r.queue = '' AND r.agentId > coalesce(found[-1], after) AND r.owner IS NOT NULL
        AND r.id IS NOT NULL
      RETURN r.agentId ORDER BY r.queue, r.agentId LIMIT 1
    } END) AS agent
  WITH DISTINCT agent
  UNWIND [coalesce($afterOwners[agent], ''), ''] AS after
  UNWIND reduce(found = [], i IN range(0, $window - 1) |
    CASE WHEN size(found) < i THEN found ELSE found + COLLECT {
      MATCH (r:Run) USING INDEX r:Run(queue, agentId, owner, id)
      WHERE r.queue = '' AND r.agentId = agent AND r.owner > coalesce(found[-1], after)
        AND r.id IS NOT NULL
      RETURN r.owner ORDER BY r.queue, r.agentId, r.owner LIMIT 1
    } END) AS owner
  WITH DISTINCT agent, owner
  CALL (agent, owner) {
    MATCH (r:Run) USING INDEX r:Run(queue, agentId, owner, id)
    WHERE r.queue = '' AND r.agentId = agent AND r.owner = owner AND r.id IS NOT NULL
    RETURN r.id AS id ORDER BY r.queue, r.agentId, r.owner, r.id LIMIT $count
  }
  RETURN [id, agent, owner]
} AS runs

// name: to_wake
MATCH (r:Run) USING INDEX r:Run(wakeAt)
WHERE r.wakeAt <= $now
WITH r ORDER BY r.wakeAt LIMIT $limit
RETURN r.id AS id

// name: is_open
r.status IN ['PENDING', 'RUNNING', 'WAITING'] AND r.id IS NOT NULL

// name: open_of_workflow
MATCH (r:Run) USING INDEX r:Run(workflowId, status, id)
WHERE r.workflowId = $id AND
  // include: runs.is_open
RETURN r.id AS id

// name: lock_queued
MATCH (r:Run) USING INDEX r:Run(queue, id)
WHERE r.queue = $queue AND r.id IS NOT NULL
  AND ($userId IS NULL OR r.userId = $userId) AND ($runId IS NULL OR r.id = $runId)
WITH r ORDER BY r.queue, r.id LIMIT $count
// include: runs.locked

// name: apply
// Each event gets a delivery for each of its hooks, with ids in the order that they should start.
// Those that this replica has capacity for are created already claimed, and are returned.
UNWIND $transitions AS transition
MATCH (r:Run {id: transition.id})
SET r += transition.changes
FOREACH (step IN transition.steps | CREATE (r)-[:TOOK]->(s:StepResult) SET s = step)
FOREACH (checkpoint IN transition.checkpoints |
  CREATE (r)-[:NOTED]->(c:Checkpoint) SET c = checkpoint)
FOREACH (id IN [id IN [transition.update] WHERE id IS NOT NULL] |
  CREATE (:Update {id: id, at: $now, runId: r.id, status: r.status, attempt: r.attempt}))
WITH r, transition
UNWIND transition.events AS event
LET hooks = COLLECT {
  MATCH (r)-[:RUN_OF]->()-[:HAS_HOOK]->(h {event: event.name, enabled: true})
  WHERE event.step IS NULL OR coalesce(h.steps, []) = [] OR event.step IN h.steps
  RETURN h ORDER BY h.priority DESC, h.id
}
UNWIND range(0, size(hooks) - 1) AS rank
WITH r, event, rank, hooks[rank] AS h
LET tries = CASE WHEN $capacity.count > 0 AND NOT h.id IN $capacity.busy THEN 1 ELSE 0 END
CREATE (r)-[:CAUSED]->(d:Delivery {
  id: event.id + right('00' + toString(rank), 3), runId: r.id, hookId: h.id,
  workflowId: r.workflowId, event: event.name, runStatus: r.status, stepCount: r.stepCount,
  aboutStep: coalesce(event.step, '') <> '', status: 'PENDING', attempts: tries, tries: tries,
  dueAt: $now + tries * $capacity.leaseMs, createdAt: datetime({epochMillis: $now}),
  inputTokens: 0, outputTokens: 0, reasoningTokens: 0
})-[:OF_HOOK]->(h)
FILTER tries = 1
RETURN properties(d) AS delivery ORDER BY d.id

// name: claimable
MATCH (w:Workflow {id: $id})
RETURN w.plan IS NOT NULL AS hasSteps, COLLECT {
  MATCH (r:Run) USING INDEX r:Run(leaseUntil)
  WHERE r.leaseUntil <= $now AND r.workflowId = $id
  RETURN r.id LIMIT 10
} AS lapsed

// name: due
// All that a replica polls for, in the one query that it repeats while idle.
RETURN EXISTS {
  MATCH (r:Run) USING INDEX r:Run(queue, id) WHERE r.queue = '' AND r.id IS NOT NULL
} AS runs, EXISTS {
  MATCH (d:Delivery) USING INDEX d:Delivery(dueAt) WHERE d.dueAt <= $now
} AS deliveries, EXISTS {
  MATCH (r:Run) USING INDEX r:Run(wakeAt) WHERE r.wakeAt <= $now
} AS waits, EXISTS {
  MATCH (t:Trigger) USING INDEX t:Trigger(outdated) WHERE t.outdated = true
} AS outdated, COLLECT {
  MATCH (r:Run) USING INDEX r:Run(leaseUntil) WHERE r.leaseUntil <= $now RETURN r.id LIMIT 50
} AS lapsed, COLLECT {
  MATCH (r:Run) USING INDEX r:Run(learnAt) WHERE r.learnAt <= $now RETURN r.id LIMIT 50
} AS unlearned, [held IN $held WHERE NOT EXISTS {
  MATCH (r:Run {id: held[0]}) WHERE r.status = 'RUNNING' AND r.attempt = held[1]
}] AS lost,
// include: triggers.soonest

// name: renew
UNWIND $held AS held
MATCH (r:Run {id: held[0]})
SET r.locked = true
REMOVE r.locked
WITH r, held, properties(r) AS seen
FILTER seen.status = 'RUNNING' AND seen.attempt = held[1]
SET r.leaseUntil = $until

// name: update_count
// Tells whether anything is new, without the ids that runs.updates must be sent.
MATCH (u:Update WHERE u.at >= $since)
RETURN count(u) AS count

// name: updates
// A commit can land after a later one, so subscribers look back, and skip what they have seen.
MATCH (u:Update WHERE u.at >= $since)
WITH u WHERE NOT u.id IN $seen
OPTIONAL MATCH (r:Run {id: u.runId})
RETURN properties(u) AS update, properties(r) AS run
ORDER BY u.at, u.id

// name: prune_updates
MATCH (u:Update WHERE u.at < $before)
WITH u ORDER BY u.at LIMIT 5000
DELETE u
RETURN count(*) AS count

// name: delete_with_parts
CALL (r) { MATCH (r)-[:TOOK|NOTED|CAUSED|SENT]->(part) DETACH DELETE part }
DETACH DELETE r

// name: delete
MATCH (r:Run {id: $id})
LET deleted = r.endedAt IS NOT NULL
CALL (r, deleted) {
  FILTER deleted
  // include: runs.delete_with_parts
}
RETURN deleted

// name: within
// A run has no thread or installation id, so a scope with either holds none.
CALL () {
  MATCH (r:Run {userId: $within.byUser}) RETURN r
  UNION ALL
  MATCH (r:Run {agentId: $within.byAgent}) RETURN r
  UNION ALL
  MATCH (:Workflow {id: $within.byWorkflow})<-[:RUN_OF]-(r) RETURN r
}
FILTER r.id > $after AND all(id IN keys($within.ids)
  WHERE r[CASE id WHEN 'runId' THEN 'id' ELSE id END] = $within.ids[id])
RETURN r.id AS id, r.status = 'RUNNING' AS isRunning ORDER BY id LIMIT 20000

// name: erase
// A step's name stays only if the workflow declares it, since a worker's may hold a user's words.
// A run that is open is cancelled, since it would store more. `each` has its id and an Update's.
UNWIND $runs AS each
MATCH (r:Run {id: each[0]})
SET r.locked = true
REMOVE r.locked
WITH r, each, properties(r) AS seen
FILTER seen.id IS NOT NULL
CALL (r, each, seen) {
  FILTER seen.endedAt IS NULL
  SET r.status = 'CANCELLED', r.endedAt = datetime({epochMillis: $now})
  REMOVE r.plan, r.queue, r.leaseUntil, r.wakeAt, r.loop, r.answers
  CREATE (:Update {id: each[1], at: $now, runId: r.id, status: r.status, attempt: r.attempt})
  WITH r
  MATCH (r)<-[:FIRED]-(t)
  SET t.cancelled = t.cancelled + 1
}
CALL (r) {
  MATCH (r)-[:SENT]->(n)
  SET n.readAt = coalesce(n.readAt, datetime({epochMillis: $now})), n.userId = null
}
LET declared = [(r)-[:RUN_OF]->()-[:HAS_STEP]->(step) | step.name]
SET r.learnAt = null, r.private = true, r.erased = true, r.event = null, r.userId = null,
  r.bounds = null, r.inputTags = null, r.outputTags = null, r.owner = r.workflowId,
  r.path = [name IN r.path WHERE name IN declared],
  r.failed = [name IN r.failed | CASE WHEN name IN declared THEN name ELSE $gone END]
CALL (r, declared) {
  MATCH (r)-[:TOOK]->(step WHERE NOT step.name IN declared)
  SET step.name = $gone
}
WITH r
UNWIND [r] + [(r)-[:TOOK|NOTED|CAUSED|SENT]->(part) | part] AS n
SET n.input = null, n.output = null, n.resumedBy = null
SET n.error = CASE WHEN n.error IS NOT NULL THEN $gone END,
  n.text = CASE WHEN n.text IS NOT NULL THEN $gone END

// name: naming
// The user's runs and triggers whose text matches. A run's parts count as its text.
CALL () {
  MATCH (n:Run {userId: $userId}) USING INDEX n:Run(userId) RETURN n
  UNION ALL
  MATCH (n:Trigger {userId: $userId}) USING INDEX n:Trigger(userId) RETURN n
}
FILTER any(part IN [n] + [(n)-[:TOOK|NOTED|SENT]->(part) | part] WHERE
  any(text IN [part.input, part.output, part.error, part.text, part.name, part.answers]
    WHERE replace(text, '\\n', ' ') =~ $pattern)) AND
  // include: lists.in_key_scope
RETURN n.id AS id, n:Run AS isRun, n.workflowId AS workflowId, n.agentId AS agentId,
  [(n)-[:TOLD_BY]->(m) | m.id][0] AS memory
ORDER BY id

// name: untagged
MATCH (r:Run) USING INDEX r:Run(id)
WHERE r.id > $after AND coalesce(r.inputTags, r.outputTags) IS NULL
  AND coalesce(r.input, r.output) IS NOT NULL
RETURN r.id AS id, r.input AS input, r.output AS output ORDER BY r.id LIMIT $limit

// name: tag
UNWIND $runs AS each
MATCH (r:Run {id: each[0]} WHERE r.erased IS NULL)
SET r.inputTags = each[1], r.outputTags = each[2]

// name: retention_cutoffs
// For each workflow, the time before which its runs must have ended to be deleted.
MATCH (w:Workflow)
LET byCount = COLLECT {
  FILTER COUNT { (w)<-[:RUN_OF]-() } > $count
  MATCH (r:Run) USING INDEX r:Run(workflowId, endedAt)
  WHERE r.workflowId = w.id AND r.endedAt IS NOT NULL
  RETURN r.endedAt + duration({nanoseconds: 1})
  ORDER BY r.workflowId DESC, r.endedAt DESC SKIP $count LIMIT 1
}[0]
LET before = CASE WHEN $before IS NULL OR byCount > $before THEN byCount ELSE $before END
FILTER EXISTS {
  MATCH (r:Run) USING INDEX r:Run(workflowId, endedAt)
  WHERE r.workflowId = w.id AND r.endedAt < before
}
RETURN w.id AS id, before

// name: delete_old
// A run stays until its lessons are stored and its deliveries have ended.
MATCH (r:Run) USING INDEX r:Run(workflowId, endedAt)
WHERE r.workflowId = $id AND r.endedAt < $before AND r.learnAt IS NULL
  AND NOT EXISTS { (r)-[:CAUSED]->({status: 'PENDING'}) }
WITH r LIMIT $limit
// include: runs.delete_with_parts
RETURN count(*) AS count
