// Reads of workflows, triggers, runs, hooks and deliveries. Those that take $ids serve the data loaders.

// name: agents
UNWIND $ids AS id
MATCH (n:Agent {id: id})
RETURN id, n AS node

// name: workflows
UNWIND $ids AS id
MATCH (n:Workflow {id: id})
RETURN id, n AS node

// name: workflows_of
UNWIND $ids AS id
MATCH (:Agent {id: id})-[:OWNS]->(n)
RETURN id, n AS node ORDER BY n.id

// name: hooks
UNWIND $ids AS id
MATCH (n:Hook {id: id})
RETURN id, n AS node

// name: hooks_of
UNWIND $ids AS id
MATCH (:Workflow {id: id})-[:HAS_HOOK]->(n {deleted: false})
RETURN id, n AS node ORDER BY n.priority DESC, n.id

// name: triggers
UNWIND $ids AS id
MATCH (n:Trigger {id: id})
RETURN id, n AS node

// name: triggers_of
UNWIND $ids AS id
MATCH (:Workflow {id: id})<-[:STARTS]-(n)
RETURN id, n AS node ORDER BY n.id

// name: runs
UNWIND $ids AS id
MATCH (n:Run {id: id})
RETURN id, n AS node

// name: steps_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:TOOK]->(n)
RETURN id, n AS node ORDER BY n.position

// name: checkpoints_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:NOTED]->(n)
RETURN id, n AS node ORDER BY n.position

// name: deliveries_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:CAUSED]->(n)
RETURN id, n AS node ORDER BY n.id

// name: notifications_of
UNWIND $ids AS id
MATCH (:Run {id: id})-[:SENT]->(n)
RETURN id, n AS node ORDER BY n.at

// name: workflow
MATCH (n:Workflow)
WHERE n.id > $after AND ($agentId IS NULL OR n.agentId = $agentId)

// name: workflow_page
// include: lists.workflow
RETURN n AS node ORDER BY n.id LIMIT $limit

// name: workflow_count
// include: lists.workflow
RETURN count(n) AS count

// name: trigger
MATCH (n:Trigger)
WHERE n.id > $after AND all(key IN keys($having) WHERE n[key] = $having[key])

// name: trigger_page
// include: lists.trigger
RETURN n AS node ORDER BY n.id LIMIT $limit

// name: trigger_count
// include: lists.trigger
RETURN count(n) AS count

// name: newest
// Each status is read backwards from an index, so a page costs the same however many there are.
WITH n ORDER BY n.id DESC LIMIT $limit
RETURN n AS node

// name: run
MATCH (n:Run) USING INDEX n:Run(status, id)
WHERE n.status = status AND n.id < $after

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
RETURN count(n) AS count

// name: workflow_run
MATCH (n:Run) USING INDEX n:Run(workflowId, status, id)
WHERE n.workflowId = $workflowId AND n.status = status AND n.id < $after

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
RETURN count(n) AS count

// name: trigger_run
MATCH (n:Run) USING INDEX n:Run(triggerId, status, id)
WHERE n.triggerId = $triggerId AND n.status = status AND n.id < $after
  AND n.workflowId = coalesce($workflowId, n.workflowId)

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
RETURN count(n) AS count

// name: delivery
MATCH (n:Delivery) USING INDEX n:Delivery(status, id)
WHERE n.status = status AND n.id < $after

// name: delivery_page
UNWIND $statuses AS status
CALL (status) {
  // include: lists.delivery
  RETURN n ORDER BY n.status DESC, n.id DESC LIMIT $limit
}
// include: lists.newest

// name: delivery_count
UNWIND $statuses AS status
// include: lists.delivery
RETURN count(n) AS count

// name: workflow_delivery
MATCH (n:Delivery) USING INDEX n:Delivery(workflowId, status, id)
WHERE n.workflowId = $workflowId AND n.status = status AND n.id < $after

// name: workflow_delivery_page
UNWIND $statuses AS status
CALL (status) {
  // include: lists.workflow_delivery
  RETURN n ORDER BY n.workflowId DESC, n.status DESC, n.id DESC LIMIT $limit
}
// include: lists.newest

// name: workflow_delivery_count
UNWIND $statuses AS status
// include: lists.workflow_delivery
RETURN count(n) AS count
