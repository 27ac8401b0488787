// Triggers whose runs have failed, the most failures first.
MATCH (t:Trigger WHERE t.errors > 0)-[:STARTS]->(w:Workflow)
RETURN t.id AS trigger, w.name AS workflow, coalesce(t.description, t.event, t.type) AS fires,
  t.enabled AS enabled, t.runs AS runs, t.errors AS errors,
  round(1.0 * t.successes / (t.successes + t.errors + t.cancelled), 3) AS successRate,
  COLLECT {
    MATCH (t)-[:FIRED]->(r:Run {status: 'ERROR'}) RETURN r.error ORDER BY r.id DESC LIMIT 1
  }[0] AS lastError
ORDER BY errors DESC, trigger
