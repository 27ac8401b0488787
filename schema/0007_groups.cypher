// Format 7: clients' histories, groups, documents, loops, and finding runs by their input.

CREATE INDEX memory_external_id IF NOT EXISTS FOR (m:Memory) ON (m.scopeKey, m.externalId);

CREATE FULLTEXT INDEX run_input IF NOT EXISTS FOR (r:Run) ON EACH [r.inputTags]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};

CREATE CONSTRAINT group_id IF NOT EXISTS FOR (g:Group) REQUIRE g.id IS UNIQUE;
CREATE INDEX scope_group IF NOT EXISTS FOR (s:Scope) ON (s.groupId);
CREATE INDEX memory_sharer IF NOT EXISTS FOR (m:Memory) ON (m.sharedBy);
CREATE INDEX memory_name IF NOT EXISTS FOR (m:Memory) ON (m.scopeKey, m.name);
