// The store as a whole: its server, its format and its embedding model.

// name: version
CALL dbms.components() YIELD name, versions
WHERE name = 'Neo4j Kernel'
RETURN versions[0] AS version

// name: edition
CALL dbms.components() YIELD name, edition
WHERE name = 'Neo4j Kernel'
RETURN edition

// name: query_log
SHOW SETTINGS 'db.logs.query.enabled', 'db.logs.query.parameter_logging_enabled' YIELD name, value

// name: is_current
// A replica that still runs after the graph has moved to other models must not go on.
EXISTS { MATCH (s:Store {name: 'graphsvc'}) WHERE s.readBy = $readBy }

// name: ping
RETURN
  // include: store.is_current
  AS current

// name: indexes
SHOW INDEXES YIELD name, state

// name: describe
MATCH (s:Store {name: 'graphsvc'})
RETURN s.format AS format, s.embeddingModel AS model, s.dimensions AS dimensions,
  s.nextModel AS nextModel, s.probe AS probe, s.reader AS reader, s.readBy AS readBy

// name: make_unique
// Ahead of the migrations, so that two replicas that start together agree on one model.
CREATE CONSTRAINT store_name IF NOT EXISTS FOR (s:Store) REQUIRE s.name IS UNIQUE

// name: claim
MERGE (s:Store {name: 'graphsvc'})
ON CREATE SET s.format = 0, s.embeddingModel = $model, s.dimensions = $dimensions

// name: set_models
// From here on, writes by other models are refused, and what those have read is pending.
MATCH (s:Store {name: 'graphsvc'})
SET s.embeddingModel = $model, s.dimensions = $dimensions, s.probe = $probe, s.reader = $reader,
  s.readBy = $readBy
REMOVE s.nextModel, s.nextDimensions, s.movedUpTo
WITH s WHERE EXISTS { (:Memory) }
// include: backfill.restart

// name: set_format
MATCH (s:Store {name: 'graphsvc'})
SET s.format = CASE WHEN s.format < $format THEN $format ELSE s.format END

// name: lock
// Lock striping: writes for one owner are serialised, so merging and superseding have no races.
// Owners share a fixed set of lock nodes, so a lock is never deleted under someone who waits.
UNWIND $stripes AS stripe
MERGE (l:Lock {stripe: stripe})
SET l.takenAt = timestamp()

// name: backlog
LET statuses = ['PENDING', 'RUNNING', 'FAILED', 'WAITING']
LET runs = [status IN statuses | COUNT {
  MATCH (r:Run) USING INDEX r:Run(status, id) WHERE r.status = status AND r.id IS NOT NULL
}], deliveries = [status IN statuses | COUNT {
  MATCH (d:Delivery) USING INDEX d:Delivery(status, id) WHERE d.status = status AND d.id IS NOT NULL
}]
WITH runs, deliveries,
  // include: triggers.soonest
RETURN COUNT { (:Memory) } AS memories,
  COUNT { (m:Memory WHERE m.consolidateAt IS NOT NULL) } AS consolidation_pending,
  runs[0] AS runs_pending, runs[1] AS runs_running, runs[3] AS runs_waiting,
  deliveries[0] AS deliveries_pending, deliveries[2] AS deliveries_failed,
  CASE WHEN soonest.at < $now THEN ($now - soonest.at) / 1000.0 ELSE 0 END
    AS trigger_lateness_seconds

// name: drop_unused_properties
// Formats 3 and 4 wrote these. Some have a memory's words, which an edit must not leave behind.
MATCH (m:Memory WHERE m.id > $after)
WITH m ORDER BY m.id LIMIT $limit
CALL (m) {
  FILTER coalesce(m.subjects, m.analysed, m.slotValue, m.holds, m.replaces) IS NOT NULL
  REMOVE m.subjects, m.analysed, m.slotValue, m.holds, m.replaces
}
RETURN max(m.id) AS last
