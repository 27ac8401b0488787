// Format 1: memories, their scopes, threads and entities, and agents.
// Every statement can run twice, so an interrupted migration is finished by the next start.

CREATE CONSTRAINT memory_id IF NOT EXISTS FOR (m:Memory) REQUIRE m.id IS UNIQUE;

// What makes a second write the same memory. A superseded memory gives its identity up.
CREATE CONSTRAINT memory_identity IF NOT EXISTS FOR (m:Memory) REQUIRE m.identity IS UNIQUE;
CREATE CONSTRAINT turn_place IF NOT EXISTS
FOR (m:Memory) REQUIRE (m.threadKey, m.position) IS UNIQUE;

CREATE CONSTRAINT scope_key IF NOT EXISTS FOR (s:Scope) REQUIRE s.key IS UNIQUE;
CREATE CONSTRAINT thread_key IF NOT EXISTS FOR (t:Thread) REQUIRE t.key IS UNIQUE;
CREATE CONSTRAINT user_id IF NOT EXISTS FOR (u:User) REQUIRE u.id IS UNIQUE;
CREATE CONSTRAINT agent_id IF NOT EXISTS FOR (a:Agent) REQUIRE a.id IS UNIQUE;
CREATE CONSTRAINT entity_id IF NOT EXISTS FOR (e:Entity) REQUIRE e.id IS UNIQUE;
CREATE CONSTRAINT entity_key IF NOT EXISTS FOR (e:Entity) REQUIRE e.key IS UNIQUE;
CREATE CONSTRAINT lock_stripe IF NOT EXISTS FOR (l:Lock) REQUIRE l.stripe IS UNIQUE;

CREATE INDEX scope_user IF NOT EXISTS FOR (s:Scope) ON (s.userId);
CREATE INDEX scope_agent IF NOT EXISTS FOR (s:Scope) ON (s.agentId);
CREATE INDEX scope_workflow IF NOT EXISTS FOR (s:Scope) ON (s.workflowId);
CREATE INDEX memory_scope IF NOT EXISTS FOR (m:Memory) ON (m.scopeKey);
CREATE INDEX memory_slot IF NOT EXISTS FOR (m:Memory) ON (m.slot);
CREATE INDEX entity_first_word IF NOT EXISTS FOR (e:Entity) ON (e.scopeKey, e.firstWord);
CREATE INDEX relation_memory IF NOT EXISTS FOR ()-[r:RELATES]-() ON (r.memoryId);

// The properties after WITH filter inside the index, ahead of the top-k cut.
// Binary quantization, the default, loses true neighbours; scalar does not.
CREATE VECTOR INDEX memory_vectors IF NOT EXISTS
FOR (m:Memory) ON m.embedding WITH [m.scopeKey, m.validUntil, m.day, m.standalone]
OPTIONS {indexConfig: {
  `vector.dimensions`: $dimensions,
  `vector.similarity_function`: 'cosine',
  `vector.quantization.type`: 'scalar'
}};

// The service makes the terms itself, since no one analyzer serves every script.
CREATE FULLTEXT INDEX memory_terms IF NOT EXISTS
FOR (m:Memory) ON EACH [m.terms, m.scopeKey]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};
