// Errors that have come, word for word, in two or more runs of a workflow.
CALL () {
  MATCH (r:Run)-[:TOOK]->(s:StepResult WHERE s.error IS NOT NULL)
  RETURN r, s.name AS step, s.error AS error
  UNION ALL
  MATCH (r:Run {status: 'ERROR'})
  WHERE NOT EXISTS { (r)-[:TOOK]->(s WHERE s.error IS NOT NULL) }
  RETURN r, null AS step, r.error AS error
}
WITH r.workflowId AS workflow, step, error, count(DISTINCT r) AS runs, max(r.createdAt) AS lastAt
WHERE runs > 1 AND error <> '[erased]'
RETURN workflow, step, error, runs, lastAt
ORDER BY runs DESC, workflow, step
