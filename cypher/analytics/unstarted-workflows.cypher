// Workflows that no trigger will start by itself: they have none, or only paused, spent or manual ones.
MATCH (w:Workflow)
WHERE NOT EXISTS {
  (w)<-[:STARTS]-(t:Trigger WHERE t.enabled AND (t.nextFireAt IS NOT NULL OR t.type = 'WEBHOOK'
    OR (t.type = 'EVENT' AND (t.follows IS NULL OR EXISTS { (t)-[:FOLLOWS]->() }))))
}
RETURN w.id AS workflow, w.name AS name, w.agentId AS agent,
  COUNT { (w)<-[:STARTS]-() } AS triggers, COUNT { (w)<-[:RUN_OF]-() } AS runs,
  COLLECT { MATCH (w)<-[:RUN_OF]-(r) RETURN max(r.createdAt) }[0] AS lastRunAt
ORDER BY runs, workflow
