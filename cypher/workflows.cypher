// Workflows' definitions.

// name: save
// Triggers whose memories now say something else are marked, until the service has rewritten those.
// Those that users made are paused if users may no longer schedule it.
MERGE (w:Workflow {id: $workflow.id})
SET w.locked = true
WITH w, properties(w) AS seen
SET w = $workflow
SET w.userMay = CASE WHEN $keepsRights AND seen.name IS NOT NULL THEN seen.userMay ELSE w.userMay END
CALL (w) {
  FILTER NOT ($isReminders OR 'SCHEDULE' IN w.userMay)
  MATCH (w)<-[:STARTS]-(t {private: true})
  // include: triggers.pause
}
CALL (w, seen) {
  FILTER [seen.name, seen.agentId, coalesce(seen.description, '')]
    <> [w.name, w.agentId, coalesce(w.description, '')]
  MATCH (w)<-[:STARTS]-(t)
  SET t.outdated = true, t.agentId = w.agentId
}
CALL (w, seen) {
  FILTER seen.name IS NULL
  MATCH (t:Trigger {follows: w.id})
  CREATE (t)-[:FOLLOWS]->(w)
}
CALL (w) { MATCH (w)-[:HAS_STEP]->(old) DETACH DELETE old }
CALL (w) { MATCH (w)<-[old:OWNS]-() DELETE old }
MERGE (a:Agent {id: $workflow.agentId})
CREATE (a)-[:OWNS]->(w)
FOREACH (step IN $steps | CREATE (w)-[:HAS_STEP]->(s:Step) SET s = step)
RETURN properties(w) AS workflow

// name: add
// Only if there is none with its id. Gives the agent of the one that there is.
MERGE (w:Workflow {id: $workflow.id})
ON CREATE SET w = $workflow
CALL (w) {
  FILTER NOT EXISTS { (w)<-[:OWNS]-() }
  MERGE (a:Agent {id: $workflow.agentId})
  CREATE (a)-[:OWNS]->(w)
  FOREACH (step IN $steps | CREATE (w)-[:HAS_STEP]->(s:Step) SET s = step)
}
RETURN w.agentId AS agentId

// name: lock
MATCH (w:Workflow {id: $id})
SET w.locked = true
REMOVE w.locked
RETURN COUNT { (w)-[:HAS_HOOK]->({deleted: false}) } AS hooks, EXISTS {
  MATCH (r:Run) USING INDEX r:Run(workflowId, status, id)
  WHERE r.workflowId = $id AND
    // include: runs.is_open
} AS busy

// name: delete_runs
MATCH (r:Run) USING INDEX r:Run(workflowId, status, id)
WHERE r.workflowId = $id AND r.status IS NOT NULL AND r.id IS NOT NULL
WITH r LIMIT $limit
// include: runs.delete_with_parts
RETURN count(*) AS count

// name: delete
MATCH (w:Workflow {id: $id})
CALL (w) { MATCH (w)-[:HAS_STEP|HAS_HOOK]->(part) DETACH DELETE part }
DETACH DELETE w
