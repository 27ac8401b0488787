// Reads of workflows, triggers, runs, hooks, deliveries and keys. Those that take $ids serve the
// data loaders. A run's parts are read only for a run that the key has already read.

// name: in_key_scope
// n has all the ids of the caller's key, which are $keyScope.
all(name IN keys($keyScope) WHERE $keyScope[name] = n[CASE
  WHEN (name = 'runId' AND n:Run) OR (name = 'workflowId' AND n:Workflow)
    OR (name = 'agentId' AND n:Agent) THEN 'id'
  ELSE name END])

// name: run_in_key_scope
// The run that caused the delivery d is in the key's scope.
(size(keys($keyScope)) = 0 OR EXISTS {
  MATCH (n)-[:CAUSED]->(d)
  WHERE
    // include: lists.in_key_scope
})

// name: agents
UNWIND $ids AS id
MATCH (n:Agent {id: id})
WHERE size(keys($keyScope)) = 0 OR id = $keyScope.agentId
RETURN id, n AS node

// name: workflows
UNWIND $ids AS id
MATCH (n:Workflow {id: id})
WHERE
  // include: lists.in_key_scope
RETURN id, n AS node

// name: workflows_of
UNWIND $ids AS id
MATCH (:Agent {id: id})-[:OWNS]->(n)
WHERE
  // include: lists.in_key_scope
RETURN id, n AS node ORDER BY n.id

// name: hooks
UNWIND $ids AS id
MATCH (n)-[:HAS_HOOK]->(h:Hook {id: id})
WHERE
  // include: lists.in_key_scope
RETURN id, h AS node

// name: hooks_of
UNWIND $ids AS id
MATCH (n:Workflow {id: id})-[:HAS_HOOK]->(h {deleted: false})
WHERE
  // include: lists.in_key_scope
RETURN id, h AS node ORDER BY h.priority DESC, h.id

// name: triggers
UNWIND $ids AS id
MATCH (n:Trigger {id: id})
WHERE
  // include: lists.in_key_scope
RETURN id, n AS node

// name: triggers_of
UNWIND $ids AS id
MATCH (:Workflow {id: id})<-[:STARTS]-(n)
WHERE (n.userId IS NULL OR n.spentAt IS NULL) AND
  // include: lists.in_key_scope
RETURN id, n AS node ORDER BY n.id

// name: runs
UNWIND $ids AS id
MATCH (n:Run {id: id})
WHERE
  // include: lists.in_key_scope
RETURN id, n AS node

// name: last_runs
UNWIND $ids AS id
CALL (id) {
  MATCH (n:Run) USING INDEX n:Run(workflowId, endedAt)
  WHERE n.workflowId = id AND n.endedAt IS NOT NULL AND n.status <> 'CANCELLED' AND
    // include: lists.in_key_scope
  RETURN n ORDER BY n.workflowId DESC, n.endedAt DESC LIMIT 1
}
RETURN id, n AS node

// name: newest_runs
UNWIND $ids AS id
UNWIND ['PENDING', 'RUNNING', 'WAITING', 'SUCCESS', 'ERROR', 'CANCELLED'] AS status
CALL (id, status) {
  MATCH (n:Run) USING INDEX n:Run(workflowId, status, id)
  WHERE n.workflowId = id AND n.status = status AND n.id IS NOT NULL AND
    // include: lists.in_key_scope
  RETURN n ORDER BY n.workflowId DESC, n.status DESC, n.id DESC LIMIT 1
}
WITH id, n ORDER BY n.id DESC
RETURN id, collect(n)[0] AS node

// name: steps_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:TOOK]->(n WHERE n.index IS NULL)
RETURN id, n AS node ORDER BY n.position

// name: entries_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:TOOK]->(n WHERE n.index IS NOT NULL)
RETURN id, n AS node ORDER BY n.position

// name: checkpoints_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:NOTED]->(n)
RETURN id, n AS node ORDER BY n.position

// name: deliveries
UNWIND $ids AS id
MATCH (d:Delivery {id: id})
WHERE
  // include: lists.run_in_key_scope
RETURN id, d AS node

// name: deliveries_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:CAUSED]->(n)
RETURN id, n AS node ORDER BY n.id

// name: notifications_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:SENT]->(n)
RETURN id, n AS node ORDER BY n.sequence

// name: workflow
MATCH (n:Workflow)
WHERE n.id > $after AND ($agentId IS NULL OR n.agentId = $agentId) AND
  // include: lists.in_key_scope

// name: workflow_page
// include: lists.workflow
RETURN n AS node ORDER BY n.id LIMIT $limit

// name: workflow_count
// include: lists.workflow
RETURN count(n) AS count

// name: trigger_is_wanted
// A user's trigger that has no slot left is listed only if those are asked for.
n.id > $after AND all(key IN keys($having) WHERE n[key] = $having[key])
  AND (n.userId IS NULL OR n.spentAt IS NULL OR $includeSpent) AND
  // include: lists.in_key_scope

// name: trigger
MATCH (n:Trigger)
WHERE
  // include: lists.trigger_is_wanted

// name: user_trigger
MATCH (n:Trigger {userId: $having.userId}) USING INDEX n:Trigger(userId)
WHERE
  // include: lists.trigger_is_wanted

// name: user_trigger_page
// include: lists.user_trigger
RETURN n AS node ORDER BY n.id LIMIT $limit

// name: user_trigger_count
// include: lists.user_trigger
RETURN count(n) AS count

// name: trigger_page
// include: lists.trigger
RETURN n AS node ORDER BY n.id LIMIT $limit

// name: trigger_count
// include: lists.trigger
RETURN count(n) AS count

// name: newest
// Each status is read backwards from an index, so a page costs the same however many there are.
// One whose status changes meanwhile is found under both.
WITH DISTINCT n ORDER BY n.id DESC LIMIT $limit
RETURN n AS node

// name: run_is_wanted
n.id >= $fromId AND n.id < $toId AND n.id < $after
  AND all(key IN keys($having) WHERE n[key] = $having[key])
  AND ($since IS NULL OR n.createdAt >= $since) AND ($until IS NULL OR n.createdAt <= $until)
  AND all(tag IN $inputTags WHERE tag IN n.inputTags)
  AND all(tag IN $outputTags WHERE tag IN n.outputTags) AND
  // include: lists.in_key_scope

// name: run
MATCH (n:Run) USING INDEX n:Run(status, id)
WHERE n.status = status AND
  // include: lists.run_is_wanted

// name: run_page
UNWIND $statuses AS status
CALL (status) {
  // include: lists.run
  RETURN n ORDER BY n.status DESC, n.id DESC LIMIT $limit
}
// include: lists.newest

// name: run_count
UNWIND $statuses AS status
// include: lists.run
RETURN count(DISTINCT n) AS count

// name: workflow_run
MATCH (n:Run) USING INDEX n:Run(workflowId, status, id)
WHERE n.workflowId = $having.workflowId AND n.status = status AND
  // include: lists.run_is_wanted

// name: workflow_run_page
UNWIND $statuses AS status
CALL (status) {
  // include: lists.workflow_run
  RETURN n ORDER BY n.workflowId DESC, n.status DESC, n.id DESC LIMIT $limit
}
// include: lists.newest

// name: workflow_run_count
UNWIND $statuses AS status
// include: lists.workflow_run
RETURN count(DISTINCT n) AS count

// name: trigger_run
MATCH (n:Run) USING INDEX n:Run(triggerId, status, id)
WHERE n.triggerId = $having.triggerId AND n.status = status AND
  // include: lists.run_is_wanted

// name: trigger_run_page
UNWIND $statuses AS status
CALL (status) {
  // include: lists.trigger_run
  RETURN n ORDER BY n.triggerId DESC, n.status DESC, n.id DESC LIMIT $limit
}
// include: lists.newest

// name: trigger_run_count
UNWIND $statuses AS status
// include: lists.trigger_run
RETURN count(DISTINCT n) AS count

// name: user_run
MATCH (n:Run {userId: $having.userId}) USING INDEX n:Run(userId)
WHERE n.status IN $statuses AND
  // include: lists.run_is_wanted

// name: user_run_page
// include: lists.user_run
// include: lists.newest

// name: user_run_count
// include: lists.user_run
RETURN count(n) AS count

// name: tagged
// $terms are digests, and never a caller's text.
CALL db.index.fulltext.queryNodes('run_input', $terms, {limit: $limit}) YIELD node
RETURN collect(node.id) AS ids

// name: tagged_run
UNWIND $ids AS id
MATCH (n:Run {id: id}) USING INDEX n:Run(id)
WHERE n.status IN $statuses AND
  // include: lists.run_is_wanted

// name: tagged_run_page
// include: lists.tagged_run
// include: lists.newest

// name: tagged_run_count
// include: lists.tagged_run
RETURN count(n) AS count

// name: delivery
MATCH (d:Delivery) USING INDEX d:Delivery(status, id)
WHERE d.status = status AND d.id < $after AND
  // include: lists.run_in_key_scope

// name: delivery_page
UNWIND $statuses AS status
CALL (status) {
  // include: lists.delivery
  RETURN d ORDER BY d.status DESC, d.id DESC LIMIT $limit
}
WITH d AS n
// include: lists.newest

// name: delivery_count
UNWIND $statuses AS status
// include: lists.delivery
RETURN count(DISTINCT d) AS count

// name: workflow_delivery
MATCH (d:Delivery) USING INDEX d:Delivery(workflowId, status, id)
WHERE d.workflowId = $workflowId AND d.status = status AND d.id < $after AND
  // include: lists.run_in_key_scope

// name: workflow_delivery_page
UNWIND $statuses AS status
CALL (status) {
  // include: lists.workflow_delivery
  RETURN d ORDER BY d.workflowId DESC, d.status DESC, d.id DESC LIMIT $limit
}
WITH d AS n
// include: lists.newest

// name: workflow_delivery_count
UNWIND $statuses AS status
// include: lists.workflow_delivery
RETURN count(DISTINCT d) AS count

// name: notification_is_wanted
// $after is an id, which ends in a sequence number.
n.sequence < toInteger(substring($after, 4)) AND (n.readAt IS NULL OR NOT $unread) AND
  // include: inbox.is_wanted

// name: notification
MATCH (n:Notification) USING INDEX n:Notification(sequence)
WHERE
  // include: lists.notification_is_wanted

// name: notification_page
// include: lists.notification
RETURN n AS node ORDER BY n.sequence DESC LIMIT $limit

// name: notification_count
// include: lists.notification
RETURN count(n) AS count

// name: user_notification
MATCH (n:Notification) USING INDEX n:Notification(userId, sequence)
WHERE n.userId = $having.userId AND
  // include: lists.notification_is_wanted

// name: user_notification_page
// include: lists.user_notification
RETURN n AS node ORDER BY n.userId DESC, n.sequence DESC LIMIT $limit

// name: user_notification_count
// include: lists.user_notification
RETURN count(n) AS count

// name: key
MATCH (n:ApiKey)
WHERE n.id > $after AND
  // include: lists.in_key_scope

// name: key_page
// include: lists.key
RETURN n AS node ORDER BY n.id LIMIT $limit

// name: key_count
// include: lists.key
RETURN count(n) AS count
