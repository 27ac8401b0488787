// Format 4: statements, pinned memories, revisions, aliases, the queue for the chat model, waiting
// runs and users' triggers. The service reads older memories again in the background.

CREATE INDEX memory_pinned IF NOT EXISTS FOR (m:Memory) ON (m.scopeKey, m.pinned);
CREATE INDEX statement_standing IF NOT EXISTS FOR (s:Statement) ON (s.scopeKey, s.standing);

// A long document adds over a thousand vectors in one commit, and other commits wait while they are
// indexed. That wait grows with ef_construction, whose default is 100. At 24, a search of 1,000
// statements still finds all of the ten nearest. One of 19,000 finds 88 to 93%, against 95%.
CREATE VECTOR INDEX statement_vectors IF NOT EXISTS
FOR (s:Statement) ON s.embedding WITH [s.scopeKey, s.standing]
OPTIONS {indexConfig: {
  `vector.dimensions`: $dimensions,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.type`: 'scalar',
  `vector.hnsw.ef_construction`: 24
}};

CREATE INDEX memory_consolidation IF NOT EXISTS FOR (m:Memory) ON (m.consolidateAt);

// One keyword index for all of a memory's tokens, since a commit pays for each index that it changes.
CREATE FULLTEXT INDEX memory_tokens IF NOT EXISTS
FOR (m:Memory) ON EACH [m.terms, m.scopeKey, m.subjects, m.tags, m.kind, m.layer, m.threadKey]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};

CREATE INDEX memory_time IF NOT EXISTS FOR (m:Memory) ON (m.scopeKey, m.occurredAt);
CREATE INDEX scope_thread IF NOT EXISTS FOR (s:Scope) ON (s.userId, s.threadId);
CREATE INDEX scope_run IF NOT EXISTS FOR (s:Scope) ON (s.userId, s.runId);

// Until the backfill gives an entity its terms, it is found by its first word.
CREATE FULLTEXT INDEX entity_terms IF NOT EXISTS
FOR (e:Entity) ON EACH [e.terms, e.firstWord, e.scopeKey]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};

CREATE INDEX run_wake IF NOT EXISTS FOR (r:Run) ON (r.wakeAt);
CREATE INDEX run_share IF NOT EXISTS FOR (r:Run) ON (r.queue, r.agentId, r.owner, r.id);
CREATE INDEX run_end IF NOT EXISTS FOR (r:Run) ON (r.workflowId, r.endedAt);
CREATE INDEX trigger_user IF NOT EXISTS FOR (t:Trigger) ON (t.userId);
CREATE INDEX trigger_outdated IF NOT EXISTS FOR (t:Trigger) ON (t.outdated);
CREATE INDEX trigger_spent IF NOT EXISTS FOR (t:Trigger) ON (t.spentAt);

DROP INDEX memory_slot IF EXISTS;
DROP INDEX memory_terms IF EXISTS;
DROP INDEX entity_first_word IF EXISTS;

MATCH (s:Store {name: 'graphsvc'}) WHERE EXISTS { (:Memory) }
SET s.backfilledUpTo = '';
