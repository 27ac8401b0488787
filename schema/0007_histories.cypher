// Format 7: finding the turns of a history that a client sends again.

CREATE INDEX memory_external_id IF NOT EXISTS FOR (m:Memory) ON (m.scopeKey, m.externalId);
